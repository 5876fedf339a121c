"""tests/tools/notes.wit, for componentize-py."""

import wit_world
from componentize_py_types import Err
from wit_world.imports import atomics, batch, logging, wasi_config_store, wasi_keyvalue_store


def bucket():
    try:
        return wasi_keyvalue_store.open("")
    except Err as error:
        raise Err(repr(error.value)) from None


class WitWorld(wit_world.WitWorld):
    def greet(self):
        logging.log(logging.Level.WARN, "greet", "about to greet")
        greeting = wasi_config_store.get("greeting")
        if greeting is None:
            raise Err("no greeting")
        return greeting

    def visit(self):
        return atomics.increment(bucket(), "visits", 1)

    def keep(self, key, value, times):
        batch.set_many(kept := bucket(), [(key, value * times)])
        return kept.list_keys(None).keys
