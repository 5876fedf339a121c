"""What componentize-py runs. It loads the author's file, and the result is snapshotted.

trommel writes `settings.py` and the author's `guest.py` beside it, and a project's other
modules into `modules/`.
"""

import ast
import importlib
import json
import sys
from contextlib import suppress
from pathlib import Path

from settings import FILE_NAME, ROLE
from trommel_sdk import _blame

# A component has no files to import from, and the standard library imports these on first use.
LATE_IMPORTS = """
    _strptime copy difflib heapq string traceback unicodedata warnings
    encodings.ascii encodings.cp437 encodings.cp1251 encodings.cp1252 encodings.idna
    encodings.latin_1
    encodings.punycode encodings.raw_unicode_escape encodings.unicode_escape encodings.utf_8_sig
    encodings.utf_16 encodings.utf_16_be encodings.utf_16_le encodings.utf_32
""".split()
LATE_IMPORTS_OF_EMAIL = ["email.generator", "email.parser", "email.policy"]


def imported_anywhere(source: bytes):
    """The modules that `source` imports, be it inside a function."""
    for node in ast.walk(ast.parse(source)):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom) and node.module and not node.level:
            yield node.module
            yield from (f"{node.module}.{alias.name}" for alias in node.names)


def standard_imports(sources: list[bytes]):
    """What `sources` may want of the standard library. Two of its modules act when imported."""
    for source in sources:
        with suppress(SyntaxError):
            for name in imported_anywhere(source):
                if name.partition(".")[0] in sys.stdlib_module_names - {"antigravity", "this"}:
                    yield name


def load():
    imported = list(imported_anywhere(Path(__file__).with_name("guest.py").read_bytes()))
    if (modules := Path(__file__).with_name("modules")).exists():
        sources = importlib.import_module("_project").install(modules)
        imported += sorted(set(standard_imports(sources.modules())))
    if "zoneinfo" in imported:
        importlib.import_module("trommel_sdk._zones").embed()
    guest = importlib.import_module("guest")
    if "email" in imported:
        imported += LATE_IMPORTS_OF_EMAIL
    for name in LATE_IMPORTS + imported:
        with suppress(ImportError):
            importlib.import_module(name)
    # Without its own zones in memory, it finds none and says nothing.
    if "dateutil.tz" in sys.modules:
        importlib.import_module("dateutil.zoneinfo").get_zonefile_instance()
    return importlib.import_module(f"trommel_sdk._{ROLE}").export(guest)


_blame.file_name = FILE_NAME
sys.stdout.reconfigure(line_buffering=True)
try:
    # componentize-py looks for the class that is named after the exported interface.
    Author = Tool = load()
except BaseException as error:
    finding = {"message": _blame.describe(error), "line": _blame.line_of(error)}
    print("\n" + json.dumps(finding), file=sys.stderr, flush=True)
    raise
