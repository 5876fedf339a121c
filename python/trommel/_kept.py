"""The records that have come, kept on disk so that memory does not grow with the job."""

from __future__ import annotations

import io
import pickle
from collections.abc import Callable, Iterator
from typing import IO, Any

# A model may be local to a function or defined twice, so pickle cannot find it by name.
_CLASSES: dict[int, type] = {}


def _class_of(number: int) -> type:
    return _CLASSES[number]


class _Pickler(pickle.Pickler):
    def reducer_override(self, value: object) -> Any:
        if not isinstance(value, type):
            return NotImplemented
        _CLASSES[id(value)] = value
        return _class_of, (id(value),)


class Kept:
    """Each is kept as its line, for `parse`. Without that it is pickled, which is slower."""

    def __init__(
        self, file: IO[bytes], parse: Callable[[bytes], tuple[Any, str | None]] | None
    ) -> None:
        self._file, self._parse = file, parse
        self.end = 0

    def add(self, line: bytes, record: object, origin: str | None) -> None:
        if not self._parse:
            pickled = io.BytesIO()
            _Pickler(pickled).dump((record, origin))
            line = pickled.getvalue()
        self.end += self._file.write(line)

    def __iter__(self) -> Iterator[tuple[Any, str | None]]:
        position = 0
        while position < self.end:
            record, origin, position = self.read(position)
            yield record, origin

    def read(self, position: int) -> tuple[Any, str | None, int]:
        """The record at `position`, an instance's origin, and where the next one is."""
        self._file.seek(position)
        file = self._file
        record, origin = self._parse(file.readline()) if self._parse else pickle.load(file)
        position = self._file.tell()
        self._file.seek(self.end)
        return record, origin, position
