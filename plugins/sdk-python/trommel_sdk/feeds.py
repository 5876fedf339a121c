"""The host's reader of RSS, Atom and JSON Feed."""

import json
from typing import Any

from wit_world.imports import access

from ._body import body_of
from ._bridge import ask
from .http import Response


def parse(body: str | bytes) -> list[dict[str, Any]]:
    """The entries of a feed, in the shape that extractors receive them."""
    return list(json.loads(ask(ValueError, access.entries, body_of(body))))


def parse_response(response: Response) -> list[dict[str, Any]]:
    """Like `parse`, but also heeds the response's encoding and resolves links against its URL."""
    return list(json.loads(ask(ValueError, response._received.entries)))
