from typing import Annotated

from trommel_sdk import Reply
from words import split


def TOOL_NAME(text: Annotated[str, "The text to count the words of."]) -> Reply[dict[str, int]]:
    """Count the words of a text."""
    return Reply("counted", {"words": len(split(text))})
