"""Frames are read from Parquet, so that the schema's types have one meaning everywhere."""

from __future__ import annotations

import json
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Any

from ._command import flags

if TYPE_CHECKING:
    from pydantic import BaseModel


def as_parquet(
    records: Iterable[Any], model: type[BaseModel] | None, options: dict[str, Any], file: Path
) -> tuple[list[str], Iterator[bytes]]:
    """The arguments of the command that writes `file`, and the lines that it reads."""
    kept = {name: options.get(name) for name in ("schema", "fields", "extractor", "origin")}
    lines: Iterator[str] = map(json.dumps, records)
    if model:
        # A row is what the instance holds, after its validators.
        schema = file.with_suffix(".json")
        schema.write_text(json.dumps(model.model_json_schema(mode="serialization")), "utf-8")
        kept, lines = {"schema": schema}, (it.model_dump_json(by_alias=True) for it in records)
    return ["binding", "write", str(file), *flags(kept)], (f"{it}\n".encode() for it in lines)
