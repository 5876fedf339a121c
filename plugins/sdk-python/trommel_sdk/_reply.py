from dataclasses import dataclass


@dataclass(frozen=True)
class Reply[T]:
    """A tool's result with a line that sums it up. A tool may also return the bare data."""

    message: str
    data: T
