"""Writes values as JSON, the way the Rust SDK does."""

import dataclasses
import json
from collections.abc import Mapping
from datetime import date, time
from decimal import Decimal
from enum import Enum
from typing import Any

from ._page import Element


def _plain(value: Any) -> object:
    if dataclasses.is_dataclass(value):
        return {field.name: getattr(value, field.name) for field in dataclasses.fields(value)}
    match value:
        case Element():
            return value.text()
        case date() | time():
            return value.isoformat().replace("+00:00", "Z")
        case bytes():
            return list(value)
        case Decimal():
            # A float would round an id.
            is_long = value.is_finite() and abs(value) > 2**53 and value == value.to_integral()
            return int(value) if is_long else float(value)
        case Enum():
            return value.value
        case Mapping():
            return dict(value)
        case set() | frozenset():
            return sorted(value)
    raise TypeError(f"a value of type {type(value).__name__} cannot be written as JSON")


_encoder = json.JSONEncoder(
    ensure_ascii=False, allow_nan=False, separators=(",", ":"), default=_plain
)


def dumps(value: object) -> str:
    text = _encoder.encode(value)
    if not text.isascii():
        text.encode()  # Fails on a lone surrogate while the author's line is still known.
    return text
