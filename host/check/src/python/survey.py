"""Prints this Python's version, and what a file imports from outside the standard library."""

import ast
import json
import sys
from contextlib import suppress

UNREADABLE = (SyntaxError, ValueError, RecursionError)
# In the standard library of some versions only. On PyPI these names are anybody's.
STANDARD = sys.stdlib_module_names | {
    *"_typeshed annotationlib compression tomllib aifc asynchat asyncore audioop cgi".split(),
    *"cgitb chunk crypt distutils imghdr imp lib2to3 mailcap nntplib pipes smtpd".split(),
    *"sndhdr sunau telnetlib uu xdrlib".split(),
}


def expects_failure(node):
    caught = [ast.unparse(it.type) for it in getattr(node, "handlers", []) if it.type]
    return any("ImportError" in it or "ModuleNotFoundError" in it for it in caught)


def imports(node, optional):
    if isinstance(node, (ast.Import, ast.ImportFrom)):
        module = getattr(node, "module", None)
        prefix = "." * getattr(node, "level", 0) + (f"{module}." if module else "")
        for path in (prefix + alias.name for alias in node.names):
            if path.partition(".")[0] not in STANDARD:
                yield {"path": path, "line": node.lineno, "optional": optional}
    for child in ast.iter_child_nodes(node):
        is_guarded = expects_failure(node) and child in node.body
        yield from imports(child, optional or is_guarded)


def imports_by_line(text):
    """For a file that does not parse. The type checkers say what is wrong with it."""
    for number, line in enumerate(text.split("\n"), 1):
        statement = line.partition("#")[0].strip()
        if statement.startswith("from ") and "(" in statement:
            statement = statement.partition("(")[0] + "*"
        with suppress(*UNREADABLE):
            # An indented import may be one that is allowed to fail.
            for found in imports(ast.parse(statement), line[:1].isspace()):
                yield found | {"line": number}


with open(sys.argv[1]) as file:
    text = file.read()
try:
    found = list(imports(ast.parse(text), False))
except UNREADABLE:
    found = list(imports_by_line(text))
print(json.dumps({"version": "{}.{}".format(*sys.version_info), "imports": found}))
