"""Writes the JSON Schema of a Pydantic model, or why there is none, to a file.

Arguments: the model's file, its name, and the file for the answer.
"""

import sys

# The working folder must not stand in for the standard library.
sys.path = [folder for folder in sys.path if folder]

import importlib.util
import json
import os
import traceback
from pathlib import Path

given, name, answer_file = sys.argv[1:]
file = Path(os.path.abspath(given))


class Problem(Exception):
    """A message, and maybe a hint."""


def load():
    """Imports the file as part of its package, so that its own imports work."""
    root, parts = file.parent, [file.stem]
    while (root / "__init__.py").exists():
        root, parts = root.parent, [root.name, *parts]
    sys.path += [str(root), os.getcwd()]
    package = ".".join(parts[:-1])
    if package:
        return importlib.import_module(package if file.stem == "__init__" else ".".join(parts))
    # By its path and under a name of its own, since it may be called `types.py`.
    spec = importlib.util.spec_from_file_location("_trommel_" + file.stem, file)
    module = sys.modules[spec.name] = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    return module


def is_model(value):
    return isinstance(value, type) and any(base.__name__ == "BaseModel" for base in value.__mro__[1:])


def schema_in(module):
    model = getattr(module, name, None)
    if is_model(model):
        return model.model_json_schema() if hasattr(model, "model_json_schema") else model.schema()
    models = ", ".join("`%s`" % key for key, value in vars(module).items() if is_model(value))
    hint = "write `%s:NAME` with one of %s" % (given, models) if models else "it has no subclass of `BaseModel`"
    if not name:
        raise Problem("no model is named", hint)
    raise Problem(("it has no `%s`" if model is None else "`%s` is not a Pydantic model") % name, hint)


def explain(error):
    if isinstance(error, Problem):
        return dict(zip(["message", "hint"], error.args))
    lines = [frame.lineno for frame in traceback.extract_tb(error.__traceback__) if frame.filename == str(file)]
    place = " (at %s:%d)" % (given, lines[-1]) if lines else ""
    problem = {"message": "%s: %s%s" % (type(error).__name__, error, place)}
    if isinstance(error, ModuleNotFoundError):
        problem["hint"] = "install it for `%s`, or activate the virtual environment that has it" % sys.executable
    return problem


try:
    answer = json.dumps({"schema": schema_in(load())})
except BaseException as error:
    answer = json.dumps({"error": explain(error)})
Path(answer_file).write_text(answer)
