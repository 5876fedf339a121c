"""A saved extractor that stays open."""

from __future__ import annotations

import json
import threading
import weakref
from pathlib import Path
from typing import TYPE_CHECKING, Any, Generic, TypeVar, overload

from ._command import Command, StrPath, flags
from ._errors import Error, InputError

if TYPE_CHECKING:
    from pydantic import BaseModel
    from typing_extensions import Unpack

    from ._options import Limits

Record = TypeVar("Record")
Model = TypeVar("Model", bound="BaseModel")


class Extractor(Generic[Record]):
    """The extractor in `folder`, to be called with one text at a time. It needs no model.

    Threads may share one, and it may be pickled or inherited by a fork.
    """

    @overload
    def __init__(
        self: Extractor[Model], folder: StrPath, schema: type[Model], **limits: Unpack[Limits]
    ) -> None: ...
    @overload
    def __init__(
        self: Extractor[dict[str, Any]],
        folder: StrPath,
        schema: None = None,
        **limits: Unpack[Limits],
    ) -> None: ...
    def __init__(
        self, folder: StrPath, schema: type[BaseModel] | None = None, **limits: Unpack[Limits]
    ) -> None:
        self.__setstate__((Path(folder).absolute(), schema, flags(limits)))
        self._open()

    def __getstate__(self) -> tuple[Path, type[BaseModel] | None, list[str]]:
        return self._folder, self._model, self._flags

    def __setstate__(self, state: tuple[Path, type[BaseModel] | None, list[str]]) -> None:
        self._folder, self._model, self._flags = state
        self._lock = threading.Lock()
        self._command: Command | None = None

    def _open(self) -> Command:
        if self._command is None or not self._command.is_ours:
            arguments = ["binding", "outcomes", str(self._folder), *self._flags]
            self._command = Command(arguments, Path.cwd())
            weakref.finalize(self, self._command.stop)
            self._ask(self._command, b"")
        return self._command

    def _ask(self, command: Command, question: bytes) -> dict[str, Any]:
        try:
            command.stdin.write(question)
            command.stdin.flush()
            if not (line := command.stdout.readline()):
                command.wait()
                raise Error("trommel ended without an answer")
        except BaseException:
            # Otherwise the next call would get this one's answer.
            self.close()
            raise
        answer: dict[str, Any] = json.loads(line)
        return answer

    def __call__(self, text: str, url: str | None = None) -> list[Record]:
        """The records of `text`, whose links resolve against `url`. None if it is skipped."""
        question = json.dumps([text, url], ensure_ascii=False).encode() + b"\n"
        with self._lock:
            answer = self._ask(self._open(), question)
        if "error" in answer:
            raise InputError(answer["error"])
        records: list[Any] = answer["records"]
        if self._model:
            try:
                records = [self._model.model_validate_json(json.dumps(it)) for it in records]
            except ValueError as error:
                raise InputError(str(error)) from error
        return records

    def close(self) -> None:
        """Ends its process. A later call starts another."""
        command, self._command = self._command, None
        if command:
            command.stop()

    def __enter__(self) -> Extractor[Record]:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()
