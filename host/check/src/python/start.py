"""Runs a file as `python FILE` would, with the packages beside it and no others.

Its sessions, and then those in its docstrings, must print what they show.
"""

import __future__

import ast
import builtins
import doctest
import os
import site
import sys
import traceback
import types

FLAGS = doctest.ELLIPSIS | doctest.NORMALIZE_WHITESPACE | doctest.IGNORE_EXCEPTION_DETAIL
DOCUMENTED = (ast.Module, ast.ClassDef, ast.FunctionDef, ast.AsyncFunctionDef)


class Checker(doctest.OutputChecker):
    def check_output(self, want, got, optionflags):
        # Writers leave out the output that does not matter.
        return not want or super().check_output(want, got, optionflags)


def run_session(text, line, names=None):
    test = doctest.DocTestParser().get_doctest(text, {}, "the example", file, line - 1)
    test.globs = vars(main) if names is None else names
    runner = doctest.DocTestRunner(Checker(), verbose=False, optionflags=FLAGS)
    if runner.run(test, out=sys.stderr.write, clear_globs=False).failed:
        sys.exit(1)


def is_session(statement):
    return ast.unparse(statement).startswith("__session__(")


def execute(tree):
    """A block that exits well does not excuse the sessions after it."""
    flags = 0
    while True:
        code = compile(tree, file, "exec", flags)
        try:
            return exec(code, vars(main))
        except SystemExit as ending:
            if ending.code:
                raise
            line = ending.__traceback__.tb_next.tb_lineno
        tree = ast.Module([it for it in tree.body if it.lineno > line], [])
        flags = code.co_flags & __future__.annotations.compiler_flag
        if not any(map(is_session, tree.body)):
            return


def run(tree):
    execute(tree)
    for node in ast.walk(tree):
        if isinstance(node, DOCUMENTED) and (text := ast.get_docstring(node, clean=False)):
            run_session(text, node.body[0].lineno, dict(vars(main)))


del sys.argv[0]
file = sys.argv[0]
# Numerical libraries start a thread for each core, and threads count as processes.
os.sched_setaffinity(0, sorted(os.sched_getaffinity(0))[:2])
site.setquit()
site.addsitedir(os.path.abspath("site-packages"))
builtins.__session__ = run_session
main = sys.modules["__main__"] = types.ModuleType("__main__")
main.__file__ = file
try:
    with open(file) as source:
        tree = ast.parse(source.read(), file)
    run(tree)
except Exception as error:
    frames = error.__traceback__
    while frames and frames.tb_frame.f_code.co_filename != file:
        frames = frames.tb_next
    traceback.print_exception(type(error), error, frames)
    sys.exit(1)
