"""Validated records from messy sources, through sandboxed extractors that a model writes once."""

from ._errors import Error, IncompleteWarning, InputError, UsageError
from ._extract import extract
from ._extractor import Extractor
from ._run import Quarantined, Run

__all__ = [
    "Error",
    "Extractor",
    "IncompleteWarning",
    "InputError",
    "Quarantined",
    "Run",
    "UsageError",
    "extract",
]
