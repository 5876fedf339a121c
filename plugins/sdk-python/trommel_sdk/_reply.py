from dataclasses import dataclass
from typing import Generic, TypeVar

T = TypeVar("T", covariant=True)


@dataclass(frozen=True)
class Reply(Generic[T]):
    """A tool's result with a line that sums it up. A tool may also return the bare data."""

    message: str
    data: T
