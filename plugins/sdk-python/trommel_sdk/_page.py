"""Reads HTML the way a person sees it, through the helpers of the Rust SDK."""

from __future__ import annotations

import json
from collections.abc import Callable
from typing import Any

from wit_world.imports import page

from ._bridge import T, ask, string

_parsed = False


class Element:
    """A place in a page. `css` selects among its descendants, and `""` the element itself."""

    __slots__ = ("_number",)

    def __init__(self, number: int) -> None:
        self._number = number

    def _ask(self, function: Callable[..., T], *arguments: str) -> T:
        return ask(ValueError, function, self._number, *map(string, arguments))

    def _find(self, function: Callable[..., int | None], *arguments: str) -> Element | None:
        number = self._ask(function, *arguments)
        return None if number is None else Element(number)

    def text(self, css: str = "") -> str | None:
        """The visible text of the first match, with whitespace collapsed."""
        return self._ask(page.text, css)

    def own_text(self, css: str = "") -> str | None:
        """Like `text`, without the text of child elements."""
        return self._ask(page.own_text, css)

    def texts(self, css: str) -> list[str]:
        """The visible text of each match that has any."""
        return self._ask(page.texts, css)

    def lines(self, css: str = "") -> list[str]:
        """The visible text of the first match, cut at each `<br>` and block."""
        return self._ask(page.lines, css)

    def word_count(self, css: str = "") -> int:
        """How many words the first match shows."""
        return self._ask(page.word_count, css)

    def attr(self, css: str, name: str) -> str | None:
        """The attribute `name` of the first match that has it."""
        return self._ask(page.attr, css, name)

    def inner_html(self, css: str = "") -> str | None:
        """The markup inside the first match; for a `<script>`, its code."""
        return self._ask(page.inner_html, css)

    def labelled(self, label: str) -> str | None:
        """The value after `label`: the rest of its line, or else the next cell, block or line."""
        return self._ask(page.labelled, label)

    def json_ld(self) -> list[dict[str, Any]]:
        """Every JSON-LD object, with arrays and `@graph`s unpacked."""
        return list(json.loads(self._ask(page.json_ld)))

    def script_data(self, name: str) -> Any:
        """The object or array that a script gives this name, or None. No script is run."""
        return json.loads(self._ask(page.script_data, name))

    def rows(self, css: str = "") -> list[dict[str, Element]]:
        """The rows of the first matching table, each with its cells by their headings."""
        return [{name: Element(it) for name, it in row} for row in self._ask(page.rows, css)]

    def tag(self) -> str:
        """This element's name, in lower case."""
        return self._ask(page.tag)

    def first(self, css: str) -> Element | None:
        """The first match."""
        return self._find(page.first, css)

    def all(self, css: str) -> list[Element]:
        """Every match, in page order."""
        return [Element(number) for number in self._ask(page.all, css)]

    def is_(self, css: str) -> bool:
        """Whether this element matches `css`."""
        return self._ask(page.matches, css)

    def closest(self, css: str) -> Element | None:
        """This element or its nearest ancestor that matches `css`."""
        return self._find(page.closest, css)

    def parent(self) -> Element | None:
        """The element that holds this one."""
        return self._find(page.parent)

    def next(self) -> Element | None:
        """The sibling element after this one."""
        return self._find(page.next)

    def previous(self) -> Element | None:
        """The sibling element before this one."""
        return self._find(page.previous)

    def __str__(self) -> str:
        return self.text() or ""


class Page(Element):
    """A parsed HTML document or fragment."""

    __slots__ = ()

    @staticmethod
    def parse(html: str) -> Page:
        """Parses `html` as a browser with scripts turned off would."""
        global _parsed
        _parsed = True
        return Page(page.parse(string(html)))


def forget_pages() -> None:
    global _parsed
    if _parsed:
        _parsed = False
        page.forget()
