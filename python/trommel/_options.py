"""The keyword arguments, for type checkers. Each is the flag of that name."""

from collections.abc import Mapping
from typing import Literal, TypedDict

from ._command import StrPath


class Limits(TypedDict, total=False):
    fuel: int
    memory: str
    timeout: str


class Options(Limits, total=False):
    fields: str
    want: str
    extractor: StrPath
    direct: bool

    out: StrPath
    table: str
    key: str
    origin: bool
    incremental: bool
    redo: bool
    report: StrPath
    audit: int

    as_: str
    reader: StrPath
    items: str
    grep: str
    limit: int
    starts: str
    match: str | list[str]
    since: str
    fetch_links: bool
    encoding: str
    delimiter: str
    header_row: int
    quoting: str
    sheet: str

    follow: str | list[str]
    next: str
    crawl: bool
    depth: int
    data: str
    header: str | list[str] | Mapping[str, str]
    cookies: StrPath
    render: bool
    wait: str
    click: str
    scroll: bool
    delay: str
    offline: bool

    model: str
    token_budget: int
    tries: int
    lang: Literal["rust", "python", "typescript"]
    frozen: bool
    approve: bool
    cross_check: int
    examples: StrPath
    jobs: int
