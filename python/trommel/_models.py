"""What trommel needs to know of a Pydantic model."""

from __future__ import annotations

import json
from typing import TYPE_CHECKING, Any, Literal

if TYPE_CHECKING:
    from pydantic import BaseModel

NAIVE_TIME = r"^\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d(\.\d+)?$"


def json_schema(
    model: type[BaseModel], mode: Literal["validation", "serialization"] = "validation"
) -> dict[str, Any]:
    from pydantic.json_schema import GenerateJsonSchema

    class Generator(GenerateJsonSchema):
        def datetime_schema(self, schema: Any) -> dict[str, Any]:
            # The format `date-time` demands the offset that such a field forbids.
            if schema.get("tz_constraint") == "naive":
                return {"type": "string", "pattern": NAIVE_TIME}
            return super().datetime_schema(schema)

    return model.model_json_schema(schema_generator=Generator, mode=mode)


def has_validators(model: type[BaseModel]) -> bool:
    found = model.__pydantic_decorators__
    return bool(found.field_validators or found.model_validators)


def runs_code(model: type[BaseModel]) -> bool:
    """Whether it has validators or default factories, which must run once for a record."""
    schema = repr(model.__pydantic_core_schema__)
    return any(sign in schema for sign in ("'function-", "'default_factory'", "'post_init'"))


def parse(model: type[BaseModel] | None, has_origin: bool, line: bytes) -> tuple[Any, str | None]:
    """The record on `line`, and the origin that an instance cannot hold."""
    if not model:
        return json.loads(line), None
    origin = None
    if has_origin:
        fields = json.loads(line)
        origin, line = fields.pop("_origin"), json.dumps(fields).encode()
    return model.model_validate_json(line), origin
