"""Times whole processes, taking turns, and holds the ratios against their targets."""

import json
import os
import subprocess
import sys
import time
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import zip_longest
from pathlib import Path
from typing import Any, Literal

Command = Sequence[str | Path]
# A program that has had this many seconds sits out the remaining rounds.
PATIENCE = 10


@dataclass(order=True)
class Timing:
    seconds: float = 0
    cpu_seconds: float = 0
    peak_mb: float = 0


@dataclass
class Program:
    """Commands that run one after another, and write JSON Lines to `output`."""

    name: str
    commands: Sequence[Command]
    output: Path
    cores: int = 1
    prepare: Callable[[], object] = lambda: None
    timings: list[Timing] = field(default_factory=list)

    @property
    def best(self) -> Timing:
        return min(self.timings)

    def run(self) -> Timing:
        self.prepare()
        cores = ",".join(map(str, sorted(os.sched_getaffinity(0))[-self.cores :]))
        total = Timing()
        with self.output.open("wb") as output, open("stderr", "w+b") as errors:
            for command in self.commands:
                started = time.perf_counter()
                pinned = ["taskset", "--cpu-list", cores, *map(str, command)]
                child = subprocess.Popen(pinned, stdout=output, stderr=errors)
                _, status, usage = os.wait4(child.pid, 0)
                total.seconds += time.perf_counter() - started
                total.cpu_seconds += usage.ru_utime + usage.ru_stime
                total.peak_mb = max(total.peak_mb, usage.ru_maxrss * 1024 / 1e6)
                child.returncode = os.waitstatus_to_exitcode(status)
                if child.returncode != 0:
                    errors.seek(0)
                    sys.exit(f"`{' '.join(pinned)}` failed:\n{errors.read().decode()}")
        return total

    def records(self) -> Iterator[Any]:
        with self.output.open("rb") as lines:
            yield from map(json.loads, lines)


def race(programs: Sequence[Program], rounds: int) -> None:
    """Taking turns gives all of them the same share of whatever else the machine is doing."""
    for _ in range(rounds):
        for program in programs:
            if sum(timing.seconds for timing in program.timings) < PATIENCE:
                program.timings.append(program.run())
    for program in programs:
        best, runs = program.best, len(program.timings)
        figures = f"{best.seconds:8.3f} s {best.cpu_seconds:8.3f} s CPU {best.peak_mb:5.0f} MB"
        print(f"  {program.name:34}{figures}  best of {runs}", flush=True)


def check_equal(ours: Program, *peers: Program) -> None:
    """Ends the benchmark unless all wrote the same records, and at least one."""
    if ours.output.stat().st_size == 0:
        sys.exit(f"{ours.name} wrote nothing")
    for peer in peers:
        with ours.output.open("rb") as own_lines, peer.output.open("rb") as peer_lines:
            for own, other in zip_longest(own_lines, peer_lines, fillvalue=b"null"):
                if own != other and json.loads(own) != json.loads(other):
                    sys.exit(f"{ours.name} and {peer.name} differ:\n{own!r}\n{other!r}")


@dataclass
class Figure:
    name: str
    value: float
    bound: Literal["at least", "at most"]
    target: float | None

    def __str__(self) -> str:
        if self.target is None:
            return f"{self.name:56}{self.value:8.2f}"
        is_met = (
            self.value >= self.target if self.bound == "at least" else self.value <= self.target
        )
        target = f"{self.bound} {self.target:g}"
        return f"{self.name:56}{self.value:8.2f}  {target:14}{'met' if is_met else 'MISSED'}"


def faster(work: str, ours: Program, peer: Program, target: float) -> Figure:
    ratio = peer.best.seconds / ours.best.seconds
    return Figure(f"{work}: times as fast as {peer.name}", ratio, "at least", target)


def slower(work: str, ours: Program, peer: Program, target: float | None) -> Figure:
    ratio = ours.best.seconds / peer.best.seconds
    return Figure(f"{work}: times as slow as {peer.name}", ratio, "at most", target)
