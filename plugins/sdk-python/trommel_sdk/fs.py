"""The folders that `--allow-read` and `--allow-write` grant. A failure is an `OSError`."""

import builtins

from wit_world.imports import access

from ._body import body_of
from ._bridge import ask, string


def read(path: str) -> bytes:
    """The contents of a file."""
    return ask(OSError, access.read, string(path))


def read_to_string(path: str) -> str:
    """The text of a file: UTF-8, unless a byte order mark or XML declaration says otherwise."""
    return ask(OSError, access.read_to_string, string(path))


def list(folder: str) -> builtins.list[str]:
    """The names in a folder, sorted. Those of folders end in `/`."""
    return ask(OSError, access.names, string(folder))


def write(path: str, contents: str | bytes) -> None:
    """Creates or replaces a file, and creates the folders that it is in."""
    ask(OSError, access.write, string(path), body_of(contents))
