"""Records against reference answers. Both have `file`, which names their input."""

import json
import statistics
from collections import Counter
from dataclasses import dataclass
from typing import Any

Record = dict[str, Any]
NO_FIELDS = ("file", "url")
# Where a step or a paragraph ends is a matter of taste.
BY_WORDS = ("instructions", "paragraphs")
# A list that has less of its items or words right is a wrong value.
RIGHT_FROM = 0.9


@dataclass
class Score:
    f1: dict[str, float]
    exact: float
    """The share of inputs whose records are all right."""
    wrong: list[str]
    """Each wrong value that was written."""
    values: int

    @property
    def mean_f1(self) -> float:
        return statistics.mean(self.f1.values())


def canonical(value: object) -> str:
    """As JSON has it, 3 and 3.0 are one number, and an object's keys have no order."""
    return json.dumps(json.loads(json.dumps(value), parse_int=float), sort_keys=True)


def parts(records: list[Record], field: str, splits_lists: bool) -> Counter[str]:
    found: Counter[str] = Counter()
    for value in (it[field] for it in records if it.get(field) is not None):
        if not (splits_lists and isinstance(value, list)):
            found[canonical(value)] += 1
        elif field in BY_WORDS:
            found.update(" ".join(value).split())
        else:
            found.update(map(canonical, value))
    return found


def by_file(records: list[Record]) -> dict[str, list[Record]]:
    files: dict[str, list[Record]] = {}
    for record in records:
        files.setdefault(record["file"], []).append(record)
    return files


def score(
    expected: list[Record],
    actual: list[Record],
    also: list[Record],
    unscored: list[Record],
    splits_lists: bool,
) -> Score:
    """Compares the values of each field, input by input."""
    wanted, got = by_file(expected), by_file(actual)
    for other in (it for it in also if it["file"] in wanted):
        for record in got.get(other["file"], []):
            accepted = (k for k in other if k != "file" and record.get(k) in other[k])
            record.update({k: wanted[other["file"]][0][k] for k in accepted})
    left_out = {(it["file"], field) for it in unscored for field in it["fields"]}

    f1, wrong, values, inexact = {}, [], 0, set()
    for field in (it for it in expected[0] if it not in NO_FIELDS):
        shared = total = 0
        for file in (it for it in wanted | got if (it, field) not in left_out):
            right, found = (parts(it.get(file, []), field, splits_lists) for it in (wanted, got))
            own_shared, own_total = 2 * (right & found).total(), right.total() + found.total()
            shared, total = shared + own_shared, total + own_total
            if right != found:
                inexact.add(file)
            written = got.get(file, [])
            values += len(written)
            if len(written) > 1:
                wrong += [f"{file} {field}: {it}" for it in (found - right).elements()]
            elif written and own_shared < RIGHT_FROM * own_total:
                wrong.append(f"{file} {field}: {[*found - right]}, not {[*right - found]}")
        f1[field] = shared / total if total else 1.0
    return Score(f1, 1 - len(inexact) / len(wanted | got), wrong, values)
