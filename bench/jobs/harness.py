"""What the jobs share: a working folder in which runs are measured, and a web server."""

import hashlib
import json
import os
import sqlite3
import subprocess
import sys
import threading
import time
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass
from http import HTTPStatus
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from itertools import zip_longest
from pathlib import Path

COUNTS = ("records", "unchanged", "quarantined")
HEADER = f"{'':24}" + "".join(f"{it:>12}" for it in (*COUNTS, "wall s", "CPU s", "peak MB"))


def expect(what: str, actual: object, expected: object) -> None:
    if actual != expected:
        sys.exit(f"{what}: expected {expected!r}, got {actual!r}")


@dataclass
class Project:
    trommel: Path
    folder: Path

    @property
    def environment(self) -> dict[str, str]:
        """Keeps what is fetched out of the user's cache."""
        return os.environ | {"TROMMEL_CACHE": str(self.folder / "cache")}

    def command(self, arguments: str) -> list[str | Path]:
        return [self.trommel, "-C", self.folder, "extract", *arguments.split(), "--frozen"]

    def prepare(self, arguments: str) -> None:
        """Builds an extractor and its profile, then compiles it into this folder's cache."""
        for environment in (os.environ, self.environment):
            done = subprocess.run(self.command(arguments), env=environment, capture_output=True)
            if done.returncode != 0:
                sys.exit(done.stderr.decode())

    def extract(
        self,
        name: str,
        arguments: str,
        *,
        records: int,
        unchanged: int = 0,
        quarantined: int = 0,
        quarantined_before: bool = False,
        failed_sources: Iterable[str] = (),
    ) -> None:
        """Measures one run, whose report and exit code must be as the keywords say."""
        command = self.command(f"{arguments} --report report.json")
        errors = self.folder / "stderr"
        started = time.perf_counter()
        with errors.open("wb") as stderr:
            child = subprocess.Popen(command, env=self.environment, stderr=stderr)
        _, status, usage = os.wait4(child.pid, 0)
        seconds = time.perf_counter() - started
        child.returncode = os.waitstatus_to_exitcode(status)

        failures = list(failed_sources)
        if child.returncode != (3 if failures or quarantined or quarantined_before else 0):
            sys.exit(f"{name}: exit code {child.returncode}\n{errors.read_text('utf-8')}")
        report = json.loads((self.folder / "report.json").read_bytes())
        counts = [report[key] for key in COUNTS]
        expect(f"{name}: {', '.join(COUNTS)}", counts, [records, unchanged, quarantined])
        failed = [it["source"] for it in report["sources"] if it["status"] == "failed"]
        expect(f"{name}: failed sources", failed, failures)
        expect(f"{name}: drift", report["drift"], [])

        cpu_seconds, peak_mb = usage.ru_utime + usage.ru_stime, usage.ru_maxrss * 1024 / 1e6
        cost = f"{seconds:12.2f}{cpu_seconds:12.2f}{peak_mb:12.0f}"
        print(f"{name:24}{''.join(f'{count:12,}' for count in counts)}{cost}", flush=True)

    def expect_rows(self, database: str, query: str, expected: Iterable[object]) -> None:
        with closing(sqlite3.connect(self.folder / database)) as connection:
            for row, wanted in zip_longest(connection.execute(query), expected):
                expect(f"a row of {database}", row, wanted)


class Site(ThreadingHTTPServer):
    """Serves on loopback what `content` gives for a path, with an ETag."""

    def __init__(self, content: Callable[[str], str | HTTPStatus]) -> None:
        super().__init__(("127.0.0.1", 0), Handler)
        self.content = content
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.answers: dict[str, HTTPStatus] = {}

    def expect_answers(self, *, whole: int, not_modified: int) -> None:
        """Checks how the paths asked for since the last call were answered."""
        counts = Counter(self.answers.values())
        self.answers.clear()
        actual = counts[HTTPStatus.OK], counts[HTTPStatus.NOT_MODIFIED]
        expect("answers with 200 and 304", actual, (whole, not_modified))


class Handler(BaseHTTPRequestHandler):
    server: Site
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def do_GET(self) -> None:
        content = self.server.content(self.path)
        status, body = (
            (HTTPStatus.OK, content.encode()) if isinstance(content, str) else (content, b"")
        )
        tag = f'"{hashlib.sha256(body).hexdigest()}"'
        if self.headers["If-None-Match"] == tag:
            status = HTTPStatus.NOT_MODIFIED
        self.server.answers[self.path] = status
        self.send_response(status)
        self.send_header("ETag", tag)
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        if status == HTTPStatus.OK:
            self.wfile.write(body)

    def log_message(self, format: str, *args: object) -> None:
        pass


@contextmanager
def serving(content: Callable[[str], str | HTTPStatus]) -> Iterator[Site]:
    with Site(content) as site:
        threading.Thread(target=site.serve_forever, daemon=True).start()
        try:
            yield site
        finally:
            site.shutdown()
