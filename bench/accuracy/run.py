"""Has a model write an extractor for every task of a corpus, and scores the records.

The model sees only trommel's prompts. A task with `input-after/` is then run on that too.
"""

import argparse
import json
import re
import shlex
import shutil
import statistics
import subprocess
import tarfile
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import urlsplit

from scores import Record, Score, score

GROUPS = ["logs", "pages", "hard/documents", "hard/events", "hard/pages", "hard/sites"]


@dataclass
class Result:
    group: str
    name: str
    score: Score
    report: Record
    again: Record
    """The report of a second run over the same source."""


def rows(path: Path) -> list[Record]:
    lines = path.read_text(encoding="utf-8").split("\n") if path.exists() else []
    return [json.loads(line) for line in lines if line]


@dataclass
class Task:
    folder: Path
    group: str
    options: argparse.Namespace

    @property
    def work(self) -> Path:
        return Path(self.options.work).resolve() / self.group / self.folder.name

    @property
    def flags(self) -> list[str]:
        file = self.folder / "flags.txt"
        return shlex.split(file.read_text("utf-8")) if file.exists() else []

    def extract(self, source: Path, name: str) -> Record:
        command = [self.options.trommel.resolve(), "extract", source, *self.flags, "--origin"]
        command += ["--schema", self.folder / "schema.json", "--model", self.options.model]
        command += ["--report", f"{name}.json", "--out", f"{name}.jsonl"]
        with (self.work / f"{name}.log").open("wb") as log:
            subprocess.run(command, cwd=self.work, stderr=log)
        report: Record = json.loads((self.work / f"{name}.json").read_bytes())
        return report

    def starts(self, log: Path) -> list[int]:
        """The number of the line at which each entry starts."""
        pattern = (self.flags[-1] if self.flags else r".*\S").encode()
        lines = enumerate(log.read_bytes().split(b"\n"), 1)
        return [number for number, line in lines if re.match(pattern, line)]

    def measure(self, source: Path, expected: list[Record], suffix: str = "") -> Result:
        report = self.extract(source, f"run{suffix}")
        actual = rows(self.work / f"run{suffix}.jsonl")
        if source.is_file():
            starts = zip(self.starts(source), expected, strict=True)
            expected = [{**row, "file": f"{source.name}:{line}"} for line, row in starts]
        for record in actual:
            record["file"] = Path(record.pop("_origin")).name
        also, unscored = (rows(self.folder / f"{it}.jsonl") for it in ("also-accepted", "unscored"))
        scored = score(expected, actual, also, unscored, self.group == "hard/sites")
        (self.work / f"wrong{suffix}.txt").write_text("\n".join(scored.wrong), "utf-8")
        again = self.extract(source, f"again{suffix}")
        return Result(self.group, self.folder.name + suffix, scored, report, again)

    def halves(self, source: Path, expected: list[Record]) -> tuple[Path, Path, list[Record]]:
        """Every other site and the rest, or a log's halves, with the answers for the second."""
        first, second = self.work / "first", self.work / "second"
        if source.is_file():
            lines, middle = source.read_bytes().splitlines(keepends=True), len(expected) // 2
            cut = self.starts(source)[middle] - 1
            first.write_bytes(b"".join(lines[:cut]))
            second.write_bytes(b"".join(lines[cut:]))
            return first, second, expected[middle:]
        site = {row["file"]: urlsplit(row["url"]).netloc for row in expected}
        later = sorted(set(site.values()))[1::2]
        for file, host in site.items():
            (second if host in later else first).mkdir(exist_ok=True)
            shutil.copy(source / file, second if host in later else first)
        return first, second, [row for row in expected if site[row["file"]] in later]

    def run(self) -> list[Result]:
        self.work.mkdir(parents=True, exist_ok=True)
        if (self.folder / "input.tar.gz").exists():
            with tarfile.open(self.folder / "input.tar.gz") as archive:
                archive.extractall(self.work, filter="data")
        places = (self.folder / "input.log", self.folder / "input", self.work / "input")
        source, after = next(it for it in places if it.exists()), self.folder / "input-after"
        expected = rows(self.folder / "expected.jsonl")
        if self.options.halves:
            first, source, expected = self.halves(source, expected)
            self.extract(first, "first")
        results = [self.measure(source, expected)]
        if after.exists():
            results += [self.measure(after, rows(self.folder / "expected-after.jsonl"), "-after")]
        return results


def show(results: list[Result]) -> None:
    print(f"{'task':40}     F1   exact   wrong calls  tokens  direct exit, again: calls alarms")
    for it in results:
        report, tokens = it.report, it.report["input_tokens"] + it.report["output_tokens"]
        code = 1 if "error" in report else 3 if report["attention"] else 0
        wrong = len(it.score.wrong) / max(it.score.values, 1)
        print(
            f"{it.group + '/' + it.name:40} {it.score.mean_f1:.4f} {it.score.exact:7.2%}"
            f" {wrong:7.2%} {report['model_calls']:5} {tokens:7} {report['direct_tokens']:7}"
            f" {code:4} {it.again['model_calls']:13} {len(it.again['drift']):6}"
        )
    for group in GROUPS:
        if own := [it for it in results if it.group == group and not it.name.endswith("-after")]:
            f1 = statistics.mean(it.score.mean_f1 for it in own)
            wrong = sum(len(it.score.wrong) for it in own) / sum(it.score.values for it in own)
            calls = statistics.median(it.report["model_calls"] for it in own)
            print(f"{group}: mean F1 {f1:.4f}, {wrong:.2%} wrong, a median of {calls} calls")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("trommel", type=Path)
    parser.add_argument("corpus", type=Path, help="holds logs/, pages/ and hard/")
    parser.add_argument("model", help="as --model takes it")
    parser.add_argument("work", type=Path, help="an empty folder for the extractors and journals")
    parser.add_argument("--only", nargs="*", help="groups or tasks, such as hard/sites/products")
    parser.add_argument(
        "--halves", action="store_true", help="write on half the sites or lines, and score the rest"
    )
    options = parser.parse_args()
    corpus: Path = options.corpus.resolve()
    groups = ["hard/events", "hard/sites"] if options.halves else GROUPS
    schemas = ((group, sorted(corpus.glob(f"{group}/*/schema.json"))) for group in groups)
    tasks = [Task(it.parent, group, options) for group, found in schemas for it in found]
    if options.only:
        tasks = [it for it in tasks if {it.group, f"{it.group}/{it.folder.name}"} & {*options.only}]
    with ThreadPoolExecutor(len(tasks)) as pool:
        show([result for results in pool.map(Task.run, tasks) for result in results])


if __name__ == "__main__":
    main()
