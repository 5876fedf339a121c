"""Exports each public function of the author's file as a tool."""

import inspect
import json
from collections.abc import Callable
from types import ModuleType
from typing import Any, get_args, get_origin, get_type_hints

from componentize_py_types import Err
from wit_world.exports import tool

from ._blame import Refusal, report, well_formed
from ._json import dumps
from ._page import forget_pages
from ._reply import Reply
from ._shape import Shape, shape_of, shape_of_parameters


class Offer:
    """A function, and what its type hints say."""

    def __init__(self, name: str, function: Callable[..., Any]) -> None:
        self.function = function
        try:
            if inspect.iscoroutinefunction(function):
                raise TypeError("it is `async`")
            self.arguments: Shape = shape_of_parameters(function)
            returned = get_type_hints(function, include_extras=True).get("return", Any)
            data = get_args(returned)[0] if get_origin(returned) is Reply else returned
            output = shape_of(Any if data is Reply else data)
        except TypeError as error:
            line = inspect.unwrap(function).__code__.co_firstlineno
            advice = "start its name with `_` if it is a helper"
            raise Refusal(f"`{name}` cannot be a tool, as {error}; {advice}", line) from None
        self.description = {
            "name": name,
            "description": inspect.getdoc(function) or "",
            "inputSchema": self.arguments.schema,
            "outputSchema": output.schema,
        }

    def call(self, arguments: str) -> tool.Reply:
        result = self.function(**self.arguments.read(json.loads(arguments)))
        reply = result if isinstance(result, Reply) else Reply("", result)
        return tool.Reply(well_formed(reply.message), dumps(reply.data))


def export(guest: ModuleType) -> type:
    offers = {
        name: Offer(name, value)
        for name, value in vars(guest).items()
        if callable(value) and inspect.isfunction(inspect.unwrap(value))
        if value.__module__ == guest.__name__ and not name.startswith("_")
    }
    if not offers:
        raise Refusal("a tool needs a function whose name does not start with `_`")
    described = dumps([offer.description for offer in offers.values()])

    class Tool:
        def describe(self) -> str:
            return described

        def call(self, name: str, arguments: str) -> tool.Reply:
            if name not in offers:
                raise Err(f"there is no tool `{name}`")
            try:
                return offers[name].call(arguments)
            except BaseException as error:
                raise Err(report(error)) from None
            finally:
                forget_pages()

    return Tool
