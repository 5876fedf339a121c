from __future__ import annotations

from dataclasses import dataclass, field
from typing import Annotated, Any, Literal, NotRequired, TypedDict

from trommel_sdk import Reply, env, feeds, fs, http


class Margin(TypedDict):
    left: NotRequired[int]


@dataclass
class Style:
    repeat: float
    case: Literal["upper", "lower"] = "lower"
    margin: Margin | None = None
    width: int = field(init=False, default=80)


def save(path: Annotated[str, "Where to keep it."], style: Style | None = None) -> Reply[str]:
    """Save a note."""
    fs.write(path, _styled(env.var("NOTE"), style or Style(1)))
    return Reply(f"{len(fs.read(path))} bytes in {fs.list('notes')[0]}", fs.read_to_string(path))


def titles(url: str) -> list[Any]:
    response = http.Request("GET", url).header("x-key", "k").timeout(60).send()
    response.error_for_status()  # status
    return [feeds.parse_response(response)[0]["title"], feeds.parse(response.bytes())[0]["title"]]


def _styled(text: str, style: Style) -> str:
    return (text.upper() if style.case == "upper" else text) * int(style.repeat)
