"""The two arguments of `extract`."""

import json
from typing import Any

from wit_world.imports import page

from ._bridge import string
from ._json import dumps
from ._page import Page


class Input:
    """One feed entry, page, line, row or document."""

    __slots__ = ("_base", "_encoding", "_listing", "_text", "_url")

    def __init__(
        self, text: str, url: str | None, base: str = "", encoding: str = "", listing: str = ""
    ) -> None:
        self._text = text
        self._url = url
        self._base = base or url or ""
        self._encoding = encoding
        self._listing = listing

    def text(self) -> str:
        """The input as it is. A line comes without its line end."""
        return self._text

    def json(self) -> Any:
        """The input as JSON, which is how feed entries and table rows arrive."""
        return json.loads(self._text)

    def html(self) -> Page:
        """The input as a page."""
        return Page.parse(self._text)

    def listing(self) -> Page:
        """The entry of the listing that `--follow` came by. It is empty if there is none."""
        return Page.parse(self._listing)

    def url(self) -> str | None:
        """Where the input came from, if that is known."""
        return self._url

    def resolve(self, link: str) -> str:
        """`link` as an absolute URL. It stays as it is if the input has no URL."""
        return page.resolve(self._base, string(link), self._encoding)


class Output:
    """Takes the records of one input, or the reason why it has none."""

    __slots__ = ("_reason", "_records")

    def __init__(self) -> None:
        self._records: list[str] = []
        self._reason: str | None = None

    def emit(self, record: object) -> None:
        """Adds a record: a dict or a dataclass."""
        if self._reason is not None:
            raise RuntimeError("`emit` was called after `skip`")
        text = dumps(record)
        if text[0] != "{":
            raise TypeError("a record must be a JSON object; call `emit` once for each")
        self._records.append(text)

    def skip(self, reason: str) -> None:
        """Says that the input holds no record, and why."""
        if self._records:
            raise RuntimeError("`skip` was called after `emit`; it skips a whole input")
        if self._reason is None:
            self._reason = str(reason)
