"""What a crawl costs, from the first address to the records."""

import json
import shutil
import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from timing import Command, Figure, Program, race
from workbench import HERE, ROOT, Bench, call

FIELDS = "sku, name, price:number, stock:integer"


@contextmanager
def shop(products: int) -> Iterator[str]:
    command = [sys.executable, str(ROOT / "examples/shop.py"), "--port=0", f"--products={products}"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        try:
            yield next(iter(server.stdout or [])).strip()
        finally:
            server.terminate()


def crawler(bench: Bench, url: str) -> Program:
    """Every run starts with no page in its cache."""
    call(bench.trommel, "build", HERE / "extractors/shop.rs", "-o", "shop.wasm")
    command: Command = ["env", f"TROMMEL_CACHE={Path('cache').resolve()}", bench.trommel, "extract"]
    command = [*command, url, "--crawl", "--match", "/p/", "--extractor", "shop.wasm"]
    command = [*command, "--fields", FIELDS, "--frozen"]
    call(*command, "--limit", "1")

    def forget_pages() -> None:
        shutil.rmtree("cache/fetched")

    return Program("trommel", [command], Path("crawl.jsonl"), prepare=forget_pages)


def crawl(bench: Bench) -> Iterator[Figure]:
    with shop(5000) as url:
        ours, peer = crawler(bench, url), bench.peer("Scrapy", "crawl_scrapy.py", url)
        race([ours, peer], rounds=3)
    own, other = (sorted(map(json.dumps, it.records())) for it in (ours, peer))
    if own != other or len(own) != 5000:
        sys.exit(f"{ours.name} and {peer.name} do not give the same 5,000 records")
    ratio = peer.best.cpu_seconds / ours.best.cpu_seconds
    yield Figure("crawl: times Scrapy's pages per processor second", ratio, "at least", 5)

    with shop(100_000) as url:
        large = crawler(bench, url)
        race([large], rounds=1)
    if len({record["sku"] for record in large.records()}) != 100_000:
        sys.exit("not every product gave a record")
    yield Figure("crawl of 100,000 pages: peak MB", large.best.peak_mb, "at most", 300)
