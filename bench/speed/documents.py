"""What reading PDF costs, from the file to a record."""

import sys
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

from timing import Command, Figure, Program, faster, race
from workbench import HERE, Bench, call, repeated

PAGES = 1000


def pdf(bench: Bench) -> Iterator[Figure]:
    call(bench.trommel, "build", HERE / "extractors/documents.rs", "-o", "documents.wasm")

    def program(folder: Path) -> Program:
        command: Command = [*bench.extract(folder, Path("documents.wasm")), "--fields"]
        return Program("trommel", [[*command, "pages:integer, text"]], Path("documents.jsonl"))

    files = list(bench.corpus.glob("hard/documents/*/input/*.pdf"))
    once = program(repeated(files, 1, Path("once")))
    once.run()
    copies = -(-PAGES // sum(record["pages"] for record in once.records()))
    folder = repeated(files, copies, Path("documents"))
    ours, peer = program(folder), bench.peer("pdfplumber", "pdf_plumber.py", folder)
    race([ours, peer], rounds=3)
    check_words(ours, peer)
    yield faster(f"{sum(it['pages'] for it in ours.records()):,} PDF pages", ours, peer, 5)


def check_words(ours: Program, peer: Program) -> None:
    """Readers differ on where a word ends, so equal is too much."""
    own, other = (
        Counter(word for record in it.records() for word in record["text"].split())
        for it in (ours, peer)
    )
    share = (own & other).total() / other.total()
    print(f"  {ours.name} finds {share:.1%} of the words that {peer.name} finds")
    if share < 0.95:
        sys.exit(f"{ours.name} and {peer.name} do not read the same text")
