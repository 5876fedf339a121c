"""Words an exception, with the author's line."""

import traceback

file_name = ""


class Refusal(Exception):
    """The file does not make a plugin."""

    def __init__(self, message: str, lineno: int | None = None) -> None:
        super().__init__(message)
        self.lineno = lineno


def describe(error: BaseException) -> str:
    text = str(error) if isinstance(error, Refusal) else f"{type(error).__name__}: {error}"
    return well_formed(text.removesuffix(": "))


def line_of(error: BaseException) -> int | None:
    """The innermost line of the author's file that the exception passed through."""
    frames = traceback.walk_tb(error.__traceback__)
    lines = [line for frame, line in frames if frame.f_globals.get("__name__") == "guest"]
    if lines:
        return lines[-1]
    return error.lineno if isinstance(error, (Refusal, SyntaxError)) else None


def report(error: BaseException) -> str:
    line = line_of(error)
    return describe(error) + (f" (at {file_name}:{line})" if line else "")


def well_formed(text: str) -> str:
    """`text` without lone surrogates, which cannot leave a component."""
    return text.encode(errors="backslashreplace").decode()
