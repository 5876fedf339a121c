"""Times trommel against its peers, checks that their outputs agree, and prints the ratios.

Usage: python3 -B bench/speed/run.py TROMMEL CORPUS [ROW...] [--baseline TROMMEL]
"""

import argparse
import contextlib
import json
import os
import shutil
import sys
import tempfile
import uuid
from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from crawl import crawl
from documents import pdf
from fast_paths import fast_paths
from incremental import incremental
from timing import Command, Figure, Program, check_equal, faster, race, slower
from workbench import HERE, ROOT, Bench, call, repeated
from written import events, sites

MILLION = 1_000_000
# The corpus is repeated, so that an interpreter's start is not what is measured.
COPIES = 5


def on_log(bench: Bench, name: str, lines: int, cores: int = 1) -> Program:
    task = bench.corpus / "logs/HDFS"
    command = bench.extract(bench.log(lines), bench.saved_for(task, task / "input.log"))
    return Program(name, [command], Path(f"{name}.jsonl"), cores)


def lines(bench: Bench) -> Iterator[Figure]:
    log = bench.log(MILLION)
    ours = on_log(bench, "trommel", MILLION)
    cpython = bench.peer("CPython with Pydantic", "lines_cpython.py", log)
    native = Program("native Rust", [[bench.native / "native", log]], Path("native.jsonl"))
    monty = bench.peer("pydantic-monty", "lines_monty.py", log)
    duckdb = bench.peer("DuckDB", "lines_duckdb.py", log)
    race([ours, cpython, native, monty, duckdb], rounds=7)
    check_equal(ours, cpython, native, monty, duckdb)
    yield faster("lines", ours, cpython, 2.5)
    yield slower("lines", ours, native, 2)
    yield faster("lines", ours, monty, 10)
    yield faster("lines", ours, duckdb, 3)


def cores(bench: Bench) -> Iterator[Figure]:
    one, two = on_log(bench, "one core", MILLION), on_log(bench, "two cores", MILLION, cores=2)
    race([one, two], rounds=9)
    check_equal(one, two)
    yield faster("two cores", two, one, 1.7)


def pages(bench: Bench) -> Iterator[Figure]:
    """trommel starts once for each site, and a peer once for all of them."""
    sites = {task: bench.pages(task, COPIES) for task in sorted(bench.corpus.glob("pages/*/"))}
    commands = [bench.extract(it, bench.saved_for(task, it)) for task, it in sites.items()]
    ours = Program("trommel", commands, Path("pages.jsonl"))
    lxml = bench.peer("lxml", "pages_lxml.py", *sites.values())
    soup = bench.peer("Beautiful Soup", "pages_soup.py", *sites.values())
    race([ours, lxml, soup], rounds=5)
    check_equal(ours, lxml, soup)
    yield slower("pages", ours, lxml, 1.5)
    yield faster("pages", ours, soup, 10)


def on_feeds(bench: Bench, source: Path) -> Program:
    code, schema = ROOT / "plugins/article/src/lib.rs", ROOT / "schemas/article.json"
    command = bench.extract(source, bench.saved(code, schema, source))
    return Program("trommel", [command], Path("articles.jsonl"))


def feeds(bench: Bench) -> Iterator[Figure]:
    # feedparser does not read JSON Feed.
    files = [it for it in bench.corpus.glob("feeds/real/*") if not it.suffix.startswith(".json")]
    folder = repeated(files, COPIES, Path("feeds"))
    ours = on_feeds(bench, folder)
    usual = bench.peer("feedparser with Pydantic", "feeds.py", folder)
    raw = bench.peer("feedparser, not sanitising", "feeds.py", "--raw", folder)
    race([ours, usual, raw], rounds=5)
    check_agreement(ours, usual)
    check_agreement(ours, raw)
    yield faster("feeds", ours, usual, 15)
    yield faster("feeds", ours, raw, 15)


def check_agreement(ours: Program, peer: Program) -> None:
    """Feed readers differ on bylines, odd dates and where a word ends, so equal is too much."""
    pairs = list(zip(ours.records(), peer.records(), strict=True))
    same = Counter(name for own, other in pairs for name in own if own[name] == other[name])
    shares = {name: same[name] / len(pairs) for name in pairs[0][0]}
    listed = ", ".join(f"{name} {share:.1%}" for name, share in shares.items())
    print(f"  {len(pairs)} records from both; equal to {peer.name} in {listed}")
    if min(shares["title"], shares["url"], shares["published"]) < 0.95:
        sys.exit(f"{ours.name} and {peer.name} do not read the same entries")


def start(bench: Bench) -> Iterator[Figure]:
    feed = ROOT / "examples/blog.xml"
    ours = on_feeds(bench, feed)
    imports: Command = [bench.python, "-c", "import pydantic, feedparser"]
    python = Program("Python's imports", [imports], Path(os.devnull))
    peer = bench.peer("feedparser", "feeds.py", repeated([feed], 1, Path("feed")))
    race([ours, python], rounds=30)
    peer.run()
    check_agreement(ours, peer)
    yield faster("start", ours, python, 5)


def attempt(bench: Bench) -> Iterator[Figure]:
    """The whole command is timed, from sampling the source to writing its records."""
    task = bench.corpus / "logs/HDFS"
    code = (HERE / "extractors/HDFS.rs").read_text("utf-8")
    file, cargo = bench.guest_crate()

    def unseen() -> str:
        """The code with a new message in it, so that no cache knows it."""
        return code.replace('bail!("', f'bail!("{uuid.uuid4()}: ')

    def reply() -> None:
        shutil.rmtree("written", ignore_errors=True)
        Path("reply.md").write_text(f"```rust\n{unseen()}```\n", "utf-8")

    def edit() -> None:
        file.write_text(unseen() + "trommel_sdk::export_extractor!(extract);\n", "utf-8")

    source: Command = [
        task / "input.log",
        "--schema",
        task / "schema.json",
        "--extractor",
        "written",
    ]
    model = ["--model", "exec:cat reply.md", "--cross-check", "0", "--tries", "1"]
    command: Command = [bench.trommel, "extract", *source, *model]
    ours = Program("trommel", [command], Path("written.jsonl"), cores=2, prepare=reply)
    peer = Program("cargo build", [cargo], Path(os.devnull), cores=2, prepare=edit)
    ours.run()
    edit()
    call(*cargo)
    race([ours, peer], rounds=5)
    check_equal(ours, Program("the corpus's answers", [], task / "expected.jsonl"))
    yield slower("attempt", ours, peer, 2)


def scale(bench: Bench) -> Iterator[Figure]:
    """The records are counted and not kept, or the disk would be what is measured."""
    sizes = [MILLION, 10 * MILLION]
    small, large = programs = [on_log(bench, f"{it // MILLION}M lines", it, 2) for it in sizes]
    for size, program in zip(sizes, programs, strict=True):
        program.commands = [[*program.commands[0], "--report", f"{size}.json"]]
        program.output = Path(os.devnull)
    race(programs, rounds=3)
    if [json.loads(Path(f"{it}.json").read_bytes())["records"] for it in sizes] != sizes:
        sys.exit("not every line gave a record")
    yield slower("10M lines", large, small, 11)
    growth = large.best.peak_mb / small.best.peak_mb
    yield Figure("10M lines: times the memory of 1M lines", growth, "at most", 1.1)
    yield Figure("10M lines: peak MB", large.best.peak_mb, "at most", 200)


USUAL = [lines, cores, events, pages, sites, feeds, pdf, crawl, start, attempt, scale, incremental]
ROWS = {row.__name__: row for row in [*USUAL, fast_paths]}


def main() -> None:
    parser = argparse.ArgumentParser(description="Times trommel against its peers.")
    parser.add_argument("trommel", type=Path, help="the binary")
    parser.add_argument("corpus", type=Path, help="the folder with logs/, pages/ and feeds/")
    parser.add_argument(
        "rows", nargs="*", metavar="row", help=f"{', '.join(ROWS)} [default: all but the last]"
    )
    parser.add_argument("--baseline", type=Path, help="an older binary, for events and sites")
    arguments = parser.parse_args()
    if unknown := set(arguments.rows) - set(ROWS):
        parser.error(f"there is no row `{unknown.pop()}`")
    if not (arguments.corpus / "logs/HDFS").is_dir():
        parser.error(f"`{arguments.corpus}` is not the corpus: it has no `logs/HDFS`")

    bench = Bench(arguments.trommel.resolve(), arguments.corpus.resolve(), ROOT / "target/speed")
    if arguments.baseline:
        older = arguments.baseline.resolve()
        bench.baseline = replace(bench, trommel=older, folder=Path("baseline"))
    figures: list[Figure] = []
    for name in arguments.rows or [row.__name__ for row in USUAL]:
        print(name, flush=True)
        with tempfile.TemporaryDirectory() as scratch, contextlib.chdir(scratch):
            figures += ROWS[name](bench)
    print("", *figures, sep="\n")


if __name__ == "__main__":
    main()
