"""Implements shop.wit, knowing nothing of trommel."""

import dataclasses

import wit_world
from componentize_py_types import Err, Ok
from wit_world import exports
from wit_world.imports import outgoing_handler, poll, types


class Orders(exports.Orders):
    def double_order(self, lines):
        if not lines:
            raise Err("the order is empty")
        return [dataclasses.replace(line, count=line.count * 2) for line in lines]


class WitWorld(wit_world.WitWorld):
    def slurp(self, path):
        with open(path) as file:
            return file.read()

    def ping(self, authority):
        request = types.OutgoingRequest(types.Fields.from_list([]))
        request.set_scheme(types.Scheme_Http())
        request.set_authority(authority)
        request.set_path_with_query("/")
        pending = outgoing_handler.handle(request, None)
        with pending.subscribe() as ready:
            poll.poll([ready])
        response = pending.get().value
        if not isinstance(response, Ok):
            raise Err(type(response.value).__name__)
        return response.value.status()
