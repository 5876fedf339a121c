"""Counts the valid but wrong extractors that vetting catches, and the right ones it holds up.

Usage: python3 -B bench/vetting/run.py TROMMEL [--seed N] [--job JOB]...
"""

import argparse
import json
import random
import re
import subprocess
import sys
import tempfile
import tomllib
from dataclasses import dataclass
from pathlib import Path

from fixtures import JOBS, Fixture

HERE = Path(__file__).resolve().parent
# Stands in for the model: keeps what it is told, and gives the same code every time.
MODEL = "cat >> heard.txt; cat reply.md"
FINDING = re.compile(r"^# (?:Question|Error) `(.+)`$", re.MULTILINE)


@dataclass
class Result:
    is_right: bool
    findings: list[str]


def edited(code: str, edits: list[list[str]]) -> str:
    for old, new in edits:
        if code.count(old) != 1:
            sys.exit(f"`{old}` is not in the extractor exactly once")
        code = code.replace(old, new)
    return code


def examine(trommel: Path, job: str, fixture: Fixture, code: str) -> Result:
    """Runs `code` as it is, to learn whether it is right; then offers it as a model's reply."""
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        own = {"given.rs": code, "reply.md": f"```rust\n{code}```\n", "model.sh": MODEL}
        for name, text in (fixture.files | own).items():
            (folder / name).parent.mkdir(exist_ok=True)
            (folder / name).write_text(text, encoding="utf-8")

        def extract(*flags: str) -> subprocess.CompletedProcess[str]:
            schema = HERE / "schemas" / f"{job}.json"
            command = [str(trommel), "extract", *fixture.source, "--schema", str(schema), *flags]
            return subprocess.run(command, cwd=folder, capture_output=True, text=True, check=False)

        plain = extract("--extractor", "given.rs", "--frozen")
        if plain.returncode != 0:
            sys.exit(f"the extractor is not even valid:\n{code}\n{plain.stderr}")
        offered = extract("--model", "exec:sh model.sh", "--cross-check", "0", "--tries", "2")
        if not (folder / "heard.txt").exists():
            sys.exit(f"the model was never asked:\n{offered.stderr}")
        findings = FINDING.findall((folder / "heard.txt").read_text(encoding="utf-8"))
        records = [json.loads(line) for line in plain.stdout.splitlines()]
        return Result(records == fixture.records, list(dict.fromkeys(findings)))


def verdict(result: Result) -> str:
    if result.is_right:
        return "HELD UP" if result.findings else "passed"
    return "caught" if result.findings else "MISSED"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("trommel", type=Path, help="the binary")
    parser.add_argument("--seed", type=int, default=1, help="for the generated inputs")
    parser.add_argument("--job", action="append", choices=JOBS, help="default: all")
    arguments = parser.parse_args()

    verdicts: list[str] = []
    for job, variants in tomllib.loads((HERE / "variants.toml").read_text("utf-8")).items():
        if job not in (arguments.job or JOBS):
            continue
        fixture = JOBS[job](random.Random(arguments.seed))
        base = (HERE / "extractors" / f"{job}.rs").read_text("utf-8")
        false_alarms: list[str] = []
        for variant in variants:
            result = examine(
                arguments.trommel.resolve(), job, fixture, edited(base, variant["edits"])
            )
            if result.is_right:
                false_alarms += result.findings
            else:
                # A question that a right extractor gets too has caught nothing.
                result.findings = [found for found in result.findings if found not in false_alarms]
            verdicts.append(verdict(result))
            name = f"{job}: {variant['name']}"
            print(f"{verdicts[-1]:8} {name:56} {' '.join(result.findings)}", flush=True)

    caught, missed, held, passed = map(verdicts.count, ["caught", "MISSED", "HELD UP", "passed"])
    print(f"caught {caught} of {caught + missed} wrong; held up {held} of {held + passed} right")


if __name__ == "__main__":
    main()
