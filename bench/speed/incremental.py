"""What `--incremental` costs on its first run, when every input is new."""

import json
import os
import shutil
import sys
from collections.abc import Iterator
from pathlib import Path

from timing import Command, Figure, Program, race, slower
from workbench import HERE, Bench, call

SIZES = [500_000, 5_000_000]
FIELDS = "id, name, city, price"
# The name of a job, its source and its output.
JOBS = [("rows", "csv", "o.jsonl"), ("rows to SQLite", "csv", "o.db"), ("pipe", "-", "o.jsonl")]


def incremental(bench: Bench) -> Iterator[Figure]:
    call(bench.trommel, "build", HERE / "extractors/orders.rs", "-o", "orders.wasm")
    for name, source, output in JOBS:
        runs = []
        for size in SIZES:
            plain = program(bench, size, source, output, [])
            ours = program(bench, size, source, output, ["--incremental"])
            race([plain, ours], rounds=5)
            if json.loads(Path("run/report.json").read_bytes())["rows_added"] != size:
                sys.exit("not every input gave a row")
            yield slower(f"{size:,} {name}, incremental", ours, plain, 2)
            runs.append(ours.best)
        small, large = runs
        yield Figure(f"{name}: ten times as many", large.seconds / small.seconds, "at most", 11)
        yield Figure(f"{name}: peak MB", large.peak_mb, "at most", 200)


def program(bench: Bench, size: int, source: str, output: str, flags: list[str]) -> Program:
    def start_afresh() -> None:
        shutil.rmtree("run", ignore_errors=True)
        Path("run").mkdir()
        os.sync()

    orders = table(size).resolve()
    command: Command = [bench.trommel, "-C", "run", "extract", "--extractor", "../orders.wasm"]
    command = [*command, "--fields", FIELDS, "--out", output, "--report", "report.json", *flags]
    if source == "-":
        command = ["sh", "-c", 'tail -n +2 "$0" | "$@" - --as lines', orders, *command]
    else:
        command = [*command, orders]
    name = "incremental" if flags else "plain"
    return Program(name, [command], Path(os.devnull), cores=2, prepare=start_afresh)


def table(rows: int) -> Path:
    """No two rows are equal."""
    path = Path(f"{rows}.csv")
    if not path.exists():
        with path.open("w", encoding="utf-8") as file:
            file.write(FIELDS.replace(" ", "") + "\n")
            file.writelines(
                f"{n},Customer {n * 7919 % 100_003},City {n % 997},{n % 9973}.50\n"
                for n in range(rows)
            )
    return path
