"""Log lines to validated JSON Lines, with no sandbox. Usage: lines_cpython.py LOG"""

import sys
from collections.abc import Iterable
from typing import Any

from hdfs import extract
from pydantic import BaseModel, ConfigDict


class Record(BaseModel):  # type: ignore[misc, unused-ignore]
    model_config = ConfigDict(extra="forbid")

    Date: str
    Time: str
    Pid: int
    Level: str
    Component: str
    Content: str


def write(records: Iterable[dict[str, Any]]) -> None:
    sys.stdout.writelines(Record.model_validate(it).model_dump_json() + "\n" for it in records)


if __name__ == "__main__":
    with open(sys.argv[1], encoding="utf-8") as log:
        write(extract(line.rstrip("\n")) for line in log)
