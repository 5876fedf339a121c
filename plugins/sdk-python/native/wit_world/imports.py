"""Stands in for the sandbox's imports, so that a project's tests can import its plugin."""

from typing import Any, NoReturn


class _Absent:
    def __getattr__(self, name: str) -> NoReturn:
        raise AttributeError(f"the SDK's `{name}` needs the sandbox; run it with `trommel test`")


access: Any = _Absent()
page: Any = _Absent()
