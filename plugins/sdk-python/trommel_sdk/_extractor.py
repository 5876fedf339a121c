"""Exports the author's `extract`."""

import inspect
from types import ModuleType

from wit_world.exports.author import Outcome, Outcome_Failed, Outcome_Records, Outcome_Skipped

from ._blame import Refusal, report, well_formed
from ._input import Input, Output
from ._page import forget_pages


def export(guest: ModuleType) -> type:
    extract = guest.extract
    if inspect.iscoroutinefunction(extract) or inspect.isgeneratorfunction(extract):
        message = "`extract` must be a plain function, without `async` or `yield`"
        raise Refusal(message, extract.__code__.co_firstlineno)

    class Author:
        def extract(
            self, text: str, url: str | None, base: str, encoding: str, listing: str
        ) -> Outcome:
            out = Output()
            try:
                extract(Input(text, url, base, encoding, listing), out)
            except BaseException as error:
                return Outcome_Failed(report(error))
            finally:
                forget_pages()
            if out._reason is None:
                return Outcome_Records(out._records)
            return Outcome_Skipped(well_formed(out._reason))

    return Author
