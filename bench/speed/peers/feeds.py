"""Feeds to records of `schemas/article.json`. Usage: feeds.py [--raw] FOLDER

`--raw` turns off feedparser's sanitising of HTML and its resolving of links inside HTML.
"""

import sys
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

import feedparser
from lxml import html
from pydantic import AwareDatetime, BaseModel, NonNegativeInt


class Article(BaseModel):  # type: ignore[misc, unused-ignore]
    title: str | None
    url: str | None
    published: AwareDatetime | None
    authors: list[str]
    tags: list[str]
    word_count: NonNegativeInt | None
    feed: str | None


def words(markup: str) -> list[str]:
    text: str = html.fragment_fromstring(markup, create_parent=True).text_content()
    return text.split()


def title(owner: Any) -> str | None:
    text = owner.get("title", "")
    is_html = text and "html" in owner.title_detail.type
    return " ".join(words(text) if is_html else text.split()) or None


def names(owner: Any) -> list[str]:
    found = (it.get("name") or it.get("email") for it in owner.get("authors", []))
    return list(dict.fromkeys(filter(None, found)))


def article(entry: Any, feed: Any) -> Article:
    when = entry.get("published_parsed") or entry.get("updated_parsed")
    body = entry.get("content", [{}])[0].get("value") or entry.get("summary")
    return Article(
        title=title(entry),
        url=entry.get("link") or None,
        published=datetime(*when[:6]).replace(tzinfo=UTC) if when else None,
        authors=names(entry) or names(feed),
        tags=list(dict.fromkeys(tag.term for tag in entry.get("tags", []) if tag.term)),
        word_count=len(words(body)) if body else None,
        feed=title(feed),
    )


cleans = "--raw" not in sys.argv
for path in sorted(Path(sys.argv[-1]).iterdir()):
    parsed = feedparser.parse(path, sanitize_html=cleans, resolve_relative_uris=cleans)
    for entry in parsed.entries:
        print(article(entry, parsed.feed).model_dump_json())
