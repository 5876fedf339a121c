"""The extractors that a model wrote for logs of many shapes and for pages of many sites."""

import os
import shlex
import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from timing import Command, Figure, Program, Timing, check_equal, faster, race, slower
from workbench import HERE, Bench

LOG_BYTES = 20_000_000
COPIES = 5


@dataclass
class Task:
    code: Path
    schema: Path
    source: Path
    flags: list[str]

    def command(self, bench: Bench) -> Command:
        extractor = bench.saved(self.code, self.schema, self.source, self.flags)
        return [*bench.extract(self.source, extractor), *self.flags]


def event_tasks(bench: Bench) -> Iterator[Task]:
    for code in sorted((HERE / "extractors/events").iterdir()):
        folder, log = bench.corpus / "hard/events" / code.stem, Path(f"{code.stem}.log")
        sample = (folder / "input.log").read_bytes().rstrip() + b"\n"
        with log.open("wb") as file:
            file.write(sample * (LOG_BYTES // len(sample)))
            os.fsync(file.fileno())
        flags = [word for it in folder.glob("flags.txt") for word in shlex.split(it.read_text())]
        yield Task(code, folder / "schema.json", log, flags)


def site_tasks(bench: Bench) -> Iterator[Task]:
    for code in sorted((HERE / "extractors/sites").iterdir()):
        folder = bench.corpus / "hard/sites" / code.stem
        yield Task(code, folder / "schema.json", bench.pages(folder, COPIES), [])


def on_task(name: str, bench: Bench, task: Task) -> Program:
    return Program(name, [task.command(bench)], Path(f"{name}.jsonl"))


def compared(
    bench: Bench, tasks: Iterable[Task], peer: Callable[[Task], Program], are_equal: bool
) -> list[Program]:
    """trommel, the peer and any baseline, each with the sum of its best times."""
    races = []
    for task in tasks:
        print(f" {task.code.stem}")
        ours, other = on_task("trommel", bench, task), peer(task)
        older = [on_task("the baseline", bench.baseline, task)] if bench.baseline else []
        race([ours, other, *older], rounds=7)
        check_equal(ours, *older, *([other] if are_equal else []))
        # A list would grow this process, whose memory counts towards each child's peak.
        if sum(1 for _ in ours.records()) != sum(1 for _ in other.records()):
            sys.exit(f"{ours.name} and {other.name} differ in the number of records")
        races.append([ours, other, *older])
    return [total(column) for column in zip(*races, strict=True)]


def total(programs: Sequence[Program]) -> Program:
    return replace(programs[0], timings=[Timing(sum(it.best.seconds for it in programs))])


def events(bench: Bench) -> Iterator[Figure]:
    def natively(task: Task) -> Program:
        command: Command = [bench.native / "events", task.code.stem, task.source, *task.flags]
        return Program("native Rust", [command], Path("native.jsonl"))

    ours, native, *older = compared(bench, event_tasks(bench), natively, are_equal=True)
    yield from (faster("events", ours, it, 3) for it in older)
    yield slower("events", ours, native, 1.3)


def sites(bench: Bench) -> Iterator[Figure]:
    def parsing(task: Task) -> Program:
        return bench.peer("selectolax, only parsing", "parse_selectolax.py", task.source)

    ours, parser, *older = compared(bench, site_tasks(bench), parsing, are_equal=False)
    yield from (faster("sites", ours, it, 2) for it in older)
    yield slower("sites", ours, parser, None)
