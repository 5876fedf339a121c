"""A job that has started: its records as they come, and how it ended."""

from __future__ import annotations

import json
import warnings
import weakref
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING, Any, Generic, TypeVar, cast

from ._command import Command, flags
from ._errors import Error, IncompleteWarning, UsageError
from ._frames import as_parquet
from ._kept import Kept
from ._models import parse, runs_code

if TYPE_CHECKING:
    import pandas
    import polars
    import pyarrow
    from pydantic import BaseModel

Record = TypeVar("Record")


@dataclass(frozen=True)
class Quarantined:
    """An input that failed, or a record that the model's validators refused."""

    input: str
    error: str
    origin: str | None


class Run(Generic[Record]):
    """Iterate over it, as often as you like. All else waits for the job to end."""

    def __init__(
        self,
        sources: list[str],
        options: dict[str, Any],
        model: type[BaseModel] | None,
        scratch: TemporaryDirectory[str],
        quiet: bool,
    ) -> None:
        self._options, self._model = options, model
        self._folder, self._cwd = Path(scratch.name), Path.cwd()
        self._report_file = self._cwd / (options.get("report") or self._folder / "report.json")
        resources = ExitStack()
        self._release = weakref.finalize(self, resources.close)
        resources.callback(scratch.cleanup)
        file = resources.enter_context((self._folder / "records").open("w+b"))
        self._parse = partial(parse, model, bool(options.get("origin")))
        self._kept = Kept(file, None if model and runs_code(model) else self._parse)
        self._refused: list[Quarantined] = []
        self._end: dict[str, Any] | Error | None = None
        # Progress must not be saved for records that are only on their way here.
        acknowledged = bool(options.get("incremental") or options.get("redo"))
        acknowledged &= "-" not in sources
        given = flags({**options, "report": self._report_file, "acknowledged": acknowledged})
        self._command = Command(["extract", *given, "--", *sources], self._cwd, quiet=quiet)
        resources.callback(self._command.stop)
        if not acknowledged:
            self._command.stdin.close()

    def __iter__(self) -> Iterator[Record]:
        position = 0
        while True:
            if position < self._kept.end:
                record, _, position = self._kept.read(position)
            elif (new := self._next()) is not None:
                record, position = new, self._kept.end
            else:
                return
            yield record

    def _next(self) -> Record | None:
        try:
            while self._end is None and (line := self._command.stdout.readline()):
                if line == b"\n":
                    self._command.stdin.write(line)
                    self._command.stdin.flush()
                    continue
                try:
                    record, origin = self._parse(line)
                except ValueError as error:
                    # Half a line is what a killed command leaves.
                    if line.endswith(b"\n"):
                        origin = json.loads(line).get("_origin")
                        self._refused.append(Quarantined(line.decode().strip(), str(error), origin))
                    continue
                self._kept.add(line, record, origin)
                return cast(Record, record)
            if self._end is None:
                self._conclude()
        except BaseException as error:
            if self._end is None:
                self._end = error if isinstance(error, Error) else Error("the run was stopped")
                self._command.stop()
            raise
        if isinstance(self._end, Error):
            raise self._end
        return None

    def _conclude(self) -> None:
        self._command.wait()
        self._end = report = json.loads(self._report_file.read_bytes())
        if self._refused:
            report["attention"].append("records that the model's validators refused")
        if report["attention"]:
            message = "the run needs attention: " + ", ".join(report["attention"])
            warnings.warn(message, IncompleteWarning, stacklevel=4)

    def wait(self) -> Run[Record]:
        """Lets the job end, and raises its error if it fails."""
        while self._next() is not None:
            pass
        return self

    @property
    def report(self) -> dict[str, Any]:
        """What `--report` writes."""
        return cast("dict[str, Any]", self.wait()._end)

    @property
    def complete(self) -> bool:
        """Nothing is missing. Otherwise `report["attention"]` says what is."""
        return not self.report["attention"]

    @property
    def quarantined(self) -> list[Quarantined]:
        if not self.report["quarantined"]:
            return list(self._refused)
        with self._running(["review", "--json"]) as review:
            listed = review.stdout.read()
            review.wait()
        own = (it for it in json.loads(listed)["quarantine"] if it["run"] == self.report["run"])
        return [
            *(Quarantined(it["input"], it["error"], it["origin"]) for it in own),
            *self._refused,
        ]

    def to_arrow(self) -> pyarrow.Table:
        import pyarrow.parquet

        return pyarrow.parquet.read_table(self._parquet())

    def to_pandas(self) -> pandas.DataFrame:
        """With Arrow's types, so that a column of integers may have nulls."""
        import pandas

        return self.to_arrow().to_pandas(types_mapper=pandas.ArrowDtype)

    def to_polars(self) -> polars.DataFrame:
        import polars

        return polars.read_parquet(self._parquet())

    def _parquet(self) -> Path:
        if self._options.get("out") not in (None, "-"):
            raise UsageError("the records went to `out`", "read that, or leave it out")
        file, options = self._folder / "records.parquet", dict(self._options)
        options["extractor"] = options.get("extractor") or self.report["extractor"]
        arguments, lines = as_parquet(self.wait()._kept, self._model, options, file)
        with self._running(arguments) as writer:
            try:
                with writer.stdin:
                    writer.stdin.writelines(lines)
            except BrokenPipeError:
                pass  # `wait` raises the cause.
            writer.wait()
        return file

    @contextmanager
    def _running(self, arguments: list[str]) -> Iterator[Command]:
        command = Command(arguments, self._cwd)
        try:
            yield command
        finally:
            command.stop()

    def close(self) -> None:
        """Stops the job if it is still running, and drops its records."""
        self._end = self._end or Error("the run was closed")
        self._release()

    def __enter__(self) -> Run[Record]:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()
