"""From arguments to a running job."""

from __future__ import annotations

import json
import os
import warnings
from collections.abc import Iterable, Mapping
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING, Any, TypeVar, overload

from ._command import StrPath
from ._errors import UsageError
from ._models import has_validators, json_schema
from ._run import Run

if TYPE_CHECKING:
    from pydantic import BaseModel
    from typing_extensions import Unpack

    from ._options import Options

Model = TypeVar("Model", bound="BaseModel")
# A longer list of sources goes through a file, as a command line has a limit.
MOST_ARGUMENTS = 50


@overload
def extract(
    sources: StrPath | Iterable[StrPath] = (),
    *,
    schema: type[Model],
    texts: Iterable[str] | None = None,
    quiet: bool = False,
    **options: Unpack[Options],
) -> Run[Model]: ...
@overload
def extract(
    sources: StrPath | Iterable[StrPath] = (),
    *,
    schema: StrPath | Mapping[str, Any] | None = None,
    texts: Iterable[str] | None = None,
    quiet: bool = False,
    **options: Unpack[Options],
) -> Run[dict[str, Any]]: ...
def extract(
    sources: StrPath | Iterable[StrPath] = (),
    *,
    schema: type[BaseModel] | StrPath | Mapping[str, Any] | None = None,
    texts: Iterable[str] | None = None,
    quiet: bool = False,
    **options: Unpack[Options],
) -> Run[Any]:
    """Starts `trommel extract`, whose flags are the keyword arguments.

    `schema` is a Pydantic model, a JSON Schema or its file. Each of `texts` is an input. With
    `out`, this returns when the job has ended.
    """
    scratch = TemporaryDirectory(prefix="trommel-")
    folder, given = Path(scratch.name), dict[str, Any](options)
    model = schema if isinstance(schema, type) else None
    if model and not hasattr(model, "model_json_schema"):
        raise UsageError(f"`{model.__name__}` is not a model of Pydantic 2")
    given["schema"] = schema
    if model or isinstance(schema, Mapping):
        given["schema"] = folder / "schema.json"
        declared = json_schema(model) if model else schema
        given["schema"].write_text(json.dumps(declared), "utf-8")

    names = [
        os.fspath(it) for it in ([sources] if isinstance(sources, str | os.PathLike) else sources)
    ]
    if (texts is None) == (not names):
        raise UsageError("there must be either sources or `texts`")
    if texts is not None:
        names = [save_texts([texts] if isinstance(texts, str) else list(texts), folder, given)]
    elif len(names) > MOST_ARGUMENTS:
        whole = (it if "://" in it else os.path.abspath(it) for it in names)
        (folder / "sources").write_text("\n".join(whole), "utf-8")
        names = [f"@{folder / 'sources'}"]

    writes = given.get("out") not in (None, "-")
    if writes and model and has_validators(model):
        message = f"records that go to `out` do not pass the validators of `{model.__name__}`"
        warnings.warn(message, stacklevel=2)
    run = Run[Any](names, given, model, scratch, quiet)
    return run.wait() if writes else run


def save_texts(texts: list[str], folder: Path, options: dict[str, Any]) -> str:
    """The source that has `texts`. Sets the kind that makes each one input, unless one is set."""
    source = folder / "texts"
    are_pages = bool(texts) and all(it.lstrip().startswith("<") for it in texts)
    if options.get("as_") is None:
        are_lines = not any("\n" in it.rstrip("\r\n") for it in texts)
        options["as_"] = "page" if are_pages else "lines" if are_lines else "text"
    # The text is decoded already, whatever its markup says.
    options["encoding"] = "utf-8"
    if options["as_"] == "lines":
        source.write_bytes("".join(it.rstrip("\r\n") + "\n" for it in texts).encode())
    else:
        is_repeated = options.get("incremental") or options.get("redo")
        is_table = not str(options.get("out") or "-").endswith(("-", ".jsonl", ".ndjson", ".csv"))
        if is_repeated and is_table and not options.get("key"):
            message = "a table knows an input by its name, and `texts` have none"
            raise UsageError(message, "pass `key`, so that a record finds its row")
        source.mkdir()
        for number, text in enumerate(texts, 1):
            (source / f"{number:09}").write_bytes(text.encode())
    return str(source)
