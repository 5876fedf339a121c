from dataclasses import dataclass
from typing import Annotated


@dataclass
class Count:
    words: Annotated[int, "How many words the text has."]


def TOOL_NAME(text: Annotated[str, "The text to count the words of."]) -> Count:
    """Count the words of a text."""
    # With a grant, a tool can also use `http`, `fs` or `env` from `trommel_sdk`.
    return Count(words=len(text.split()))
