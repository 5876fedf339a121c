"""Calls the components that are composed with the interpreter."""

from collections.abc import Callable
from typing import TypeVar

from componentize_py_types import Err

T = TypeVar("T")


def ask(error: type[Exception], function: Callable[..., T], *arguments: object) -> T:
    """Calls an import, and raises its failure as `error`."""
    try:
        return function(*arguments)
    except Err as failure:
        raise error(failure.value) from None


def string(value: object) -> str:
    """`value`, which must be a string. The bindings would abort over anything else."""
    if not isinstance(value, str):
        raise TypeError(f"expected a string, not {type(value).__name__}")
    value.encode()
    return value
