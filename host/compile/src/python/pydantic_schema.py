"""Writes the JSON Schema of a Pydantic model, or why there is none, to a file.

Arguments: the model's file, its name, and the file for the answer.
"""

import sys

# The working folder must not stand in for the standard library.
if "" in sys.path:
    sys.path.remove("")

import importlib.util
import json
import os
import traceback
from pathlib import Path

given, name, answer_file = sys.argv[1:]
file = Path(os.path.abspath(given))


class Problem(Exception):
    """A message and a hint."""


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
    return isinstance(value, type) and any(
        base.__name__ == "BaseModel" for base in value.__mro__[1:]
    )


def schema_in(module):
    model = getattr(module, name, None)
    if is_model(model):
        return model.model_json_schema() if hasattr(model, "model_json_schema") else model.schema()
    models = ", ".join(f"`{key}`" for key, value in vars(module).items() if is_model(value))
    hint = f"write `{given}:NAME` with one of {models}" if models else "it defines no `BaseModel`"
    if not name:
        raise Problem("no model is named", hint)
    raise Problem(
        f"it has no `{name}`" if model is None else f"`{name}` is not a Pydantic model", hint
    )


def explain(error):
    if isinstance(error, Problem):
        return {"message": error.args[0], "hint": error.args[1]}
    lines = [
        frame.lineno
        for frame in traceback.extract_tb(error.__traceback__)
        if frame.filename == str(file)
    ]
    place = f" (at {given}:{lines[-1]})" if lines else ""
    problem = {"message": f"{type(error).__name__}: {error}{place}"}
    if isinstance(error, ModuleNotFoundError):
        problem["hint"] = f"install it for `{sys.executable}`, or activate an environment with it"
    return problem


try:
    answer = json.dumps({"schema": schema_in(load())})
except BaseException as error:
    answer = json.dumps({"error": explain(error)})
Path(answer_file).write_text(answer)
