import re

from trommel_sdk import Input, Output

LINE = re.compile(r"(\S+) (\d+)")


def extract(input: Input, out: Output) -> None:
    """Reads lines such as `apples 3`. Each input must be emitted, skipped or fail."""
    if input.text().startswith("#"):
        return out.skip("comment")
    parts = LINE.fullmatch(input.text())
    if parts is None:
        raise ValueError("expected a name and a count")
    out.emit({"name": parts[1], "count": int(parts[2])})
