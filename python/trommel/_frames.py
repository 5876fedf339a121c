"""Frames are read from Parquet, so that the schema's types have one meaning everywhere."""

from __future__ import annotations

import json
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Any

from ._command import flags
from ._kept import Kept
from ._models import json_schema

if TYPE_CHECKING:
    from pydantic import BaseModel


def as_parquet(
    records: Kept, model: type[BaseModel] | None, options: dict[str, Any], file: Path
) -> tuple[list[str], Iterator[bytes]]:
    """The arguments of the command that writes `file`, and the lines that it reads."""
    kept = {name: options.get(name) for name in ("schema", "fields", "extractor", "origin")}
    lines: Iterator[str] = (json.dumps(record) for record, _ in records)
    if model:
        # A row is what the instance holds, after its validators.
        schema = file.with_suffix(".json")
        schema.write_text(json.dumps(json_schema(model, "serialization")), "utf-8")
        kept = {"schema": schema, "origin": kept["origin"]}
        lines = (row_of(instance, origin) for instance, origin in records)
    return ["binding", "write", str(file), *flags(kept)], (f"{it}\n".encode() for it in lines)


def row_of(instance: BaseModel, origin: str | None) -> str:
    row = instance.model_dump_json(by_alias=True)
    return row if origin is None else json.dumps({**json.loads(row), "_origin": origin})
