"""The extractors that a model wrote for logs of many shapes and for pages of many sites."""

import os
import shlex
import sys
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from timing import Command, Figure, Program, check_equal, faster, race, slower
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


def on_tasks(name: str, bench: Bench, tasks: list[Task]) -> Program:
    return Program(name, [it.command(bench) for it in tasks], Path(f"{name}.jsonl"))


def older(bench: Bench, tasks: list[Task]) -> list[Program]:
    return [on_tasks("the baseline", bench.baseline, tasks)] if bench.baseline else []


def events(bench: Bench) -> Iterator[Figure]:
    tasks = list(event_tasks(bench))
    ours, baselines = on_tasks("trommel", bench, tasks), older(bench, tasks)
    program = bench.native / "events"
    commands: list[Command] = [[program, it.code.stem, it.source, *it.flags] for it in tasks]
    native = Program("native Rust", commands, Path("native.jsonl"))
    race([ours, native, *baselines], rounds=5)
    check_equal(ours, native, *baselines)
    yield from (faster("events", ours, it, 3) for it in baselines)
    yield slower("events", ours, native, 1.3)


def sites(bench: Bench) -> Iterator[Figure]:
    tasks = list(site_tasks(bench))
    ours, baselines = on_tasks("trommel", bench, tasks), older(bench, tasks)
    folders = [it.source for it in tasks]
    parser = bench.peer("selectolax, only parsing", "parse_selectolax.py", *folders)
    race([ours, parser, *baselines], rounds=5)
    check_equal(ours, *baselines)
    if len(list(ours.records())) != len(list(parser.records())):
        sys.exit("not every page gave a record")
    yield from (faster("sites", ours, it, 2) for it in baselines)
    yield slower("sites", ours, parser, None)
