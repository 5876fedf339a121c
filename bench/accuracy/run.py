"""Has a model write an extractor for every task of a corpus, and scores the records.

The model sees only trommel's prompts. A task with `input-after/` is then run on that too.
"""

import argparse
import json
import statistics
import subprocess
import tarfile
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from typing import Any

Record = dict[str, Any]


@dataclass
class Result:
    name: str
    is_log: bool
    score: float
    """For a log, the share of lines exactly right; for other tasks, the mean F1 of the fields."""
    report: Record
    alarms_again: int
    """Drift that a second, frozen run over the same source reported."""


def rows(path: Path) -> list[Record]:
    lines = path.read_text(encoding="utf-8").split("\n") if path.exists() else []
    return [json.loads(line) for line in lines if line]


def exact_share(expected: list[Record], actual: list[Record]) -> float:
    by_line = {int(record.pop("_origin").rsplit(":", 1)[1]): record for record in actual}
    return sum(by_line.get(n) == record for n, record in enumerate(expected, 1)) / len(expected)


def canonical(value: object) -> str:
    """As JSON has it, 3 and 3.0 are one number, and an object's keys have no order."""
    return json.dumps(json.loads(json.dumps(value), parse_int=float), sort_keys=True)


def mean_f1(expected: list[Record], actual: list[Record], also: list[Record]) -> float:
    """Compares the values of each field page by page. A list is right only as a whole."""
    for record in actual:
        record["file"] = Path(record.pop("_origin")).name
        for other in (row for row in also if row["file"] == record["file"]):
            first = next(row for row in expected if row["file"] == record["file"])
            record.update({k: first[k] for k in other if k != "file" and record[k] in other[k]})

    def values(records: list[Record], field: str) -> Counter[tuple[str, str]]:
        present = (record for record in records if record.get(field) is not None)
        return Counter((record["file"], canonical(record[field])) for record in present)

    def f1(field: str) -> float:
        right, found = values(expected, field), values(actual, field)
        both = right.total() + found.total()
        return 2 * (right & found).total() / both if both else 1.0

    return statistics.mean(f1(field) for field in expected[0] if field != "file")


def run(task: Path, options: argparse.Namespace) -> list[Result]:
    work: Path = options.work.resolve() / task.name
    work.mkdir(parents=True, exist_ok=True)
    if (task / "input.tar.gz").exists():
        with tarfile.open(task / "input.tar.gz") as archive:
            archive.extractall(work, filter="data")

    def extract(source: Path, name: str, *flags: str) -> Record:
        files = ["--schema", str(task / "schema.json"), "--report", f"{name}.json"]
        command = [options.trommel.resolve(), "extract", source, *files, "--out", f"{name}.jsonl"]
        with (work / f"{name}.log").open("wb") as log:
            subprocess.run([*command, "--origin", *flags], cwd=work, stderr=log)
        report: Record = json.loads((work / f"{name}.json").read_text(encoding="utf-8"))
        return report

    def score(source: Path, suffix: str) -> Result:
        report = extract(source, f"run{suffix}", "--model", options.model)
        expected, actual = rows(task / f"expected{suffix}.jsonl"), rows(work / f"run{suffix}.jsonl")
        is_log = source.is_file()
        also = rows(task / "also-accepted.jsonl")
        value = exact_share(expected, actual) if is_log else mean_f1(expected, actual, also)
        again = extract(source, f"again{suffix}", "--frozen")
        return Result(task.name + suffix, is_log, value, report, len(again["drift"]))

    first = next(it for it in (task / "input.log", task / "input", work / "input") if it.exists())
    after = task / "input-after"
    return [score(first, "")] + ([score(after, "-after")] if after.exists() else [])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("trommel", type=Path)
    parser.add_argument("corpus", type=Path, help="holds logs/, pages/ and hard/documents/")
    parser.add_argument("model", help="as --model takes it")
    parser.add_argument("work", type=Path, help="an empty folder for the extractors and journals")
    parser.add_argument("--only", nargs="*", help="names of tasks")
    options = parser.parse_args()
    corpus: Path = options.corpus.resolve()
    groups = ["logs", "pages", "hard/documents"]
    tasks = sorted(it.parent for group in groups for it in corpus.glob(f"{group}/*/schema.json"))
    tasks = [task for task in tasks if not options.only or task.name in options.only]
    with ThreadPoolExecutor(len(tasks)) as pool:
        results = [it for both in pool.map(lambda task: run(task, options), tasks) for it in both]

    print(f"{'task':26} score  calls  tokens  heals  quarantined  alarms again")
    for it in results:
        calls, heals, failed = (it.report[key] for key in ("model_calls", "heals", "quarantined"))
        tokens = it.report["input_tokens"] + it.report["output_tokens"]
        counts = f"{calls:5} {tokens:7} {heals:6} {failed:12} {it.alarms_again:13}"
        print(f"{it.name:25} {it.score:.4f} {counts}")
    firsts = [it for it in results if not it.name.endswith("-after")]
    for is_log, label in ((True, "log lines exactly right"), (False, "mean field F1")):
        if scores := [it.score for it in firsts if it.is_log == is_log]:
            print(f"{label}: {statistics.mean(scores):.4f}")
    print(f"median model calls: {statistics.median(it.report['model_calls'] for it in firsts)}")


if __name__ == "__main__":
    main()
