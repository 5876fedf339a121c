"""Turns a type hint into a JSON Schema, and JSON into a value of that type."""

import dataclasses
import inspect
import typing
from collections.abc import Callable, Mapping, Sequence
from datetime import date, datetime
from enum import Enum
from types import NoneType
from typing import Annotated, Any, Literal, NamedTuple, NotRequired, Required, Union


class Shape(NamedTuple):
    schema: dict[str, Any]
    # Takes JSON that the host has checked against the schema.
    read: Callable[[Any], Any] = lambda value: value
    # What such JSON is parsed as, which tells the members of a union apart.
    parsed_as: type | tuple[type, ...] = object


BYTE = {"type": "integer", "minimum": 0, "maximum": 255}
SIMPLE = {
    Any: Shape({}),
    object: Shape({}),
    NoneType: Shape({"type": "null"}, parsed_as=NoneType),
    bool: Shape({"type": "boolean"}, bool, bool),
    int: Shape({"type": "integer"}, int, int),
    float: Shape({"type": "number"}, float, (int, float)),
    str: Shape({"type": "string"}, str, str),
    bytes: Shape({"type": "array", "items": BYTE}, bytes, list),
    date: Shape({"type": "string", "format": "date"}, date.fromisoformat, str),
    datetime: Shape({"type": "string", "format": "date-time"}, datetime.fromisoformat, str),
}


def shape_of(hint: Any, within: tuple[Any, ...] = ()) -> Shape:
    """Raises `TypeError` for a type that JSON cannot hold. `within` are the types around it."""
    if hint in within:
        raise TypeError(f"the type `{hint.__name__}` contains itself")
    origin, parts = typing.get_origin(hint) or hint, typing.get_args(hint)

    def inner(part: Any) -> Shape:
        return shape_of(NoneType if part is None else part, (*within, hint))

    if isinstance(hint, typing.TypeAliasType):
        return inner(hint.__value__)
    if origin in (Annotated, Required, NotRequired):
        shape = inner(parts[0])
        note = " ".join(part for part in parts[1:] if isinstance(part, str))
        return shape._replace(schema=shape.schema | {"description": note}) if note else shape
    if origin in SIMPLE:
        return SIMPLE[origin]
    if origin is Literal:
        return Shape({"enum": list(parts)}, parsed_as=tuple(map(type, parts)))
    if origin is Union:
        return _union([inner(part) for part in parts])
    if origin in (list, Sequence):
        item = inner(parts[0] if parts else Any)
        schema = {"type": "array", "items": item.schema}
        return Shape(schema, lambda items: [item.read(each) for each in items], list)
    if origin in (dict, Mapping) and parts[:1] in ((), (str,)):
        item = inner(parts[1] if parts else Any)
        schema = {"type": "object", "additionalProperties": item.schema}
        return Shape(schema, lambda items: {key: item.read(items[key]) for key in items}, dict)
    if isinstance(hint, type) and issubclass(hint, Enum):
        return inner(Literal[tuple(member.value for member in hint)])._replace(read=hint)
    if typing.is_typeddict(hint):
        hints = typing.get_type_hints(hint, include_extras=True)
        fields = {name: inner(field) for name, field in hints.items()}
        return _object(fields, [name for name in hints if _is_required(hint, name, hints[name])])
    if isinstance(hint, type) and dataclasses.is_dataclass(hint):
        members = shape_of_parameters(hint, (*within, hint))
        given, hints = set(members.schema["properties"]), typing.get_type_hints(hint)
        for computed in (it.name for it in dataclasses.fields(hint) if not it.init):
            members.schema["properties"][computed] = inner(hints[computed]).schema
        return members._replace(
            read=lambda value: hint(**members.read({it: value[it] for it in value if it in given}))
        )
    raise TypeError(f"the type `{inspect.formatannotation(hint)}` has no JSON form")


def shape_of_parameters(function: Callable[..., Any], within: tuple[Any, ...] = ()) -> Shape:
    """An object with a property for each parameter."""
    hints = typing.get_type_hints(function, include_extras=True)
    fields, required = {}, []
    for name, parameter in inspect.signature(function).parameters.items():
        if parameter.kind not in (parameter.POSITIONAL_OR_KEYWORD, parameter.KEYWORD_ONLY):
            raise TypeError(f"`{name}` cannot be passed by name")
        if name not in hints:
            raise TypeError(f"`{name}` has no type hint")
        shape = shape_of(hints[name], within)
        if parameter.default is parameter.empty:
            required.append(name)
        elif isinstance(parameter.default, (str, int, float)):
            shape = shape._replace(schema=shape.schema | {"default": parameter.default})
        fields[name] = shape
    return _object(fields, required)


def _is_required(typed_dict: Any, name: str, hint: Any) -> bool:
    """`__required_keys__` does not see into annotations that are postponed."""
    marked = {Required: True, NotRequired: False}
    return marked.get(typing.get_origin(hint), name in typed_dict.__required_keys__)


def _object(fields: dict[str, Shape], required: list[str]) -> Shape:
    properties = {name: field.schema for name, field in fields.items()}
    schema = {"properties": properties, "required": required, "additionalProperties": False}
    return Shape(
        {"type": "object"} | schema,
        lambda value: {name: fields[name].read(value[name]) for name in value},
        dict,
    )


def _union(members: list[Shape]) -> Shape:
    def read(value: Any) -> Any:
        for member in members:
            if isinstance(value, member.parsed_as):
                try:
                    return member.read(value)
                except (KeyError, TypeError, ValueError):
                    continue
        return value

    return Shape({"anyOf": [member.schema for member in members]}, read)
