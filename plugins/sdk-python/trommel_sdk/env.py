"""The environment variables that `--allow-env` grants."""

from wit_world.imports import access

from ._bridge import ask, string


def var(name: str) -> str:
    """The value of the variable `name`. Raises `OSError` if it is not granted or not set."""
    return ask(OSError, access.variable, string(name))
