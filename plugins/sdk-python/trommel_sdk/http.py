"""Requests to the hosts that `--allow-http` grants. A failure is an `OSError`."""

from __future__ import annotations

import builtins
import json
from typing import Any, Self

from wit_world.imports import access

from ._body import body_of
from ._bridge import ask, string
from ._json import dumps


class Response:
    """A response that has been read to its end."""

    def __init__(self, received: access.Response) -> None:
        self._received = received

    def url(self) -> str:
        """Where it came from, after redirects."""
        return self._received.url()

    def status(self) -> int:
        """The status code."""
        return self._received.status()

    def header(self, name: str) -> str | None:
        """The first header called `name`."""
        return self._received.header(string(name))

    def bytes(self) -> builtins.bytes:
        """The body."""
        return self._received.bytes()

    def text(self) -> str:
        """The body as text, in the encoding that it or `Content-Type` names, or else UTF-8."""
        return self._received.text()

    def json(self) -> Any:
        """The body as JSON."""
        return json.loads(self.text())

    def error_for_status(self) -> Self:
        """Raises for a status of 400 or more."""
        if self.status() >= 400:
            raise OSError(f"`{self.url()}` answered with HTTP status {self.status()}")
        return self


class Request:
    """A request with more to it than `get` allows."""

    def __init__(self, method: str, url: str) -> None:
        self._request = access.Request(string(method), string(url), [], None, None)

    def header(self, name: str, value: str) -> Self:
        """Adds a header."""
        self._request.headers.append((string(name), string(value)))
        return self

    def body(self, body: str | bytes) -> Self:
        """Sets the body."""
        self._request.body = body_of(body)
        return self

    def json(self, value: object) -> Self:
        """Sets the body to `value` as JSON."""
        return self.header("content-type", "application/json").body(dumps(value))

    def timeout(self, seconds: float) -> Self:
        """Limits the whole exchange, which otherwise may take 20 seconds."""
        self._request.timeout_seconds = float(seconds)
        return self

    def send(self) -> Response:
        """Sends the request and follows redirects. Any status is a response."""
        return Response(ask(OSError, access.send, self._request))


def get(url: str) -> Response:
    """Fetches `url`. A status of 400 or more is an error."""
    return Request("GET", url).send().error_for_status()
