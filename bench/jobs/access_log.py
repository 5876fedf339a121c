"""A large access log into CSV, and then the lines that were added to it.

The log is one minute of requests over and over, each time with the next minute's stamp, so that
writing it and checking every byte of the output are both cheap.
"""

import random
from datetime import datetime, timedelta
from itertools import zip_longest

from harness import Project, expect

LINES_A_MINUTE = 5000
# In every so many minutes, the log has one line that was cut short.
TORN_EVERY = 100
STAMP = b"<minute>"
AGENT = "Mozilla/5.0 (X11; Linux x86_64) AppleWebKit/537.36 (KHTML, like Gecko) Chrome/140.0"
COMMAND = "access.log --extractor request --out requests.csv --incremental"


def templates() -> tuple[bytes, bytes]:
    """One minute of the log, and the CSV that it must give."""
    rng = random.Random(0)
    lines, rows = [], []
    for nth in range(LINES_A_MINUTE):
        time = f"{STAMP.decode()}:{nth * 60 // LINES_A_MINUTE:02}Z"
        client = ".".join(str(rng.randrange(1, 255)) for _ in range(4))
        method = rng.choice(["GET", "GET", "GET", "POST"])
        path = f"/{rng.choice(['product', 'category', 'basket'])}/{rng.randrange(5000)}"
        status, size = rng.choice([200, 200, 200, 302, 404, 500]), rng.randrange(100_000)
        request = f'"{method} {path} HTTP/1.1" {status} {size}'
        lines.append(f'{client} - - [{time}] {request} "https://shop.example/" "{AGENT}"\n')
        rows.append(f"{time},{client},{method},{path},{status},{size}\n")
    return "".join(lines).encode(), "".join(rows).encode()


def stamped(template: bytes, minute: int) -> bytes:
    time = datetime(2026, 1, 1) + timedelta(minutes=minute)
    return template.replace(STAMP, time.isoformat(timespec="minutes").encode())


def run(project: Project, size: int) -> None:
    lines, rows = templates()
    (project.folder / "sample.log").write_bytes(stamped(lines, 0))
    project.prepare("sample.log --extractor request")

    def append_and_extract(name: str, minutes: range) -> None:
        torn = [minute for minute in minutes if minute % TORN_EVERY == 0]
        with (project.folder / "access.log").open("ab") as log:
            for minute in minutes:
                log.write(stamped(lines, minute))
                if minute in torn:
                    log.write(b"203.0.113.9 - - [2026-\n")
        records = len(minutes) * LINES_A_MINUTE
        is_later = minutes.start > 0
        project.extract(
            name, COMMAND, records=records, quarantined=len(torn), quarantined_before=is_later
        )

    minutes = -(-size // len(stamped(lines, 0)))
    append_and_extract(f"log, {size / 1e9:g} GB", range(minutes))
    append_and_extract("log, ten minutes later", range(minutes, minutes + 10))

    with (project.folder / "requests.csv").open("rb") as output:
        expect("the header", output.readline(), b"time,client,method,path,status,bytes\n")
        for minute in range(minutes + 10):
            expected = stamped(rows, minute)
            actual = output.read(len(expected))
            if actual != expected:
                for row, wanted in zip_longest(actual.split(b"\n"), expected.split(b"\n")):
                    expect("a row of requests.csv", row, wanted)
        expect("the end of requests.csv", output.readline(), b"")
