from wit_world.imports.access import Body, Body_Bytes, Body_Text

from ._bridge import string


def body_of(contents: str | bytes) -> Body:
    return Body_Bytes(contents) if isinstance(contents, bytes) else Body_Text(string(contents))
