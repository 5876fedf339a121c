from __future__ import annotations

from wit_world.imports import access

from ._bridge import string


def body_of(contents: str | bytes) -> access.Body:
    if isinstance(contents, bytes):
        return access.Body_Bytes(contents)
    return access.Body_Text(string(contents))
