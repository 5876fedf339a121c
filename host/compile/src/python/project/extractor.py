from trommel_sdk import Input, Output
from words import split


def extract(input: Input, out: Output) -> None:
    """Reads lines such as `apples 3`. Each input must be emitted, skipped or fail."""
    name, count = split(input.text())
    out.emit({"name": name, "count": int(count)})
