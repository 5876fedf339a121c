#!/usr/bin/env python3
"""Scores how trommel reads a corpus of feeds against the reference answers beside them."""

import argparse
import html
import json
import re
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any
from urllib.parse import unquote, urlsplit

Row = dict[str, Any]


def words(text: str | None) -> list[str]:
    return (text or "").split()


def same_title(found: str | None, reference: str | None) -> bool:
    """The reference keeps the markup of a title that it takes for HTML."""
    visible = html.unescape(re.sub(r"</?[A-Za-z][^>]*>", "", reference or ""))
    return words(found) in (words(reference), words(visible))


def address(url: str | None) -> tuple[str, ...]:
    """What stays the same in every spelling of a URL."""
    scheme, host, path, query, fragment = urlsplit((url or "").strip())
    return scheme, host.lower(), unquote(path) or "/", unquote(query), unquote(fragment)


def differences(records: list[Row], reference: Row) -> Iterator[str]:
    if len(records) != reference["count"]:
        yield f"{len(records)} entries, expected {reference['count']}"
    for number, (record, entry) in enumerate(zip(records, reference["entries"], strict=False), 1):
        date = entry["published"] or entry["updated"]
        if not same_title(record["title"], entry["title"]):
            yield f"entry {number}: title {record['title']!r}, expected {entry['title']!r}"
        if address(record["url"]) != address(entry["link"]):
            yield f"entry {number}: link {record['url']!r}, expected {entry['link']!r}"
        if "caution" not in reference and record["published"] != date:
            yield f"entry {number}: date {record['published']}, expected {date}"


def first_fault(binary: Path, feed: Path, reference: Row) -> str | None:
    with tempfile.TemporaryDirectory() as folder:
        command = [str(binary), "extract", str(feed), "--extractor", "article"]
        run = subprocess.run(command, cwd=folder, capture_output=True, check=False)
    if run.returncode != 0:
        return " ".join(words(run.stderr.decode().replace(str(feed), feed.name)))
    records = [json.loads(line) for line in run.stdout.splitlines()]
    return next(differences(records, reference), None)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("binary", type=Path, help="the trommel executable")
    parser.add_argument("corpus", type=Path, help="a folder with feeds/*/expected.jsonl")
    arguments = parser.parse_args()

    answers = sorted(arguments.corpus.resolve().glob("feeds/*/expected.jsonl"))
    if not answers:
        sys.exit(f"error: `{arguments.corpus}` has no `feeds/*/expected.jsonl`")
    matched = total = 0
    for path in answers:
        references = [json.loads(line) for line in path.read_bytes().splitlines()]
        missed = 0
        for reference in references:
            feed = path.with_name(reference["file"])
            if fault := first_fault(arguments.binary.resolve(), feed, reference):
                print(f"miss {path.parent.name}/{feed.name}: {fault}")
                missed += 1
        print(f"{path.parent.name}: {len(references) - missed} of {len(references)}")
        matched += len(references) - missed
        total += len(references)
    print(f"all feeds: {matched} of {total}")


if __name__ == "__main__":
    main()
