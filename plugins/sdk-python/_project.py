"""Keeps a project's modules importable in a component, which has no files."""

import importlib.util
import sys
from collections.abc import Sequence
from importlib.abc import MetaPathFinder, SourceLoader
from importlib.machinery import ModuleSpec
from pathlib import Path
from types import ModuleType


class Sources(MetaPathFinder, SourceLoader):
    """Every file of a folder, in memory."""

    def __init__(self, root: Path) -> None:
        self.root = root
        self.files = {str(it): it.read_bytes() for it in root.rglob("*") if it.is_file()}

    def modules(self) -> list[bytes]:
        return [source for path, source in self.files.items() if path.endswith(".py")]

    def find_spec(
        self, name: str, path: Sequence[str] | None, target: ModuleType | None = None
    ) -> ModuleSpec | None:
        try:
            return importlib.util.spec_from_loader(name, self) if self.get_filename(name) else None
        except ImportError:
            return None

    def get_filename(self, name: str) -> str:
        stem = self.root.joinpath(*name.split("."))
        for path in (f"{stem}/__init__.py", f"{stem}.py"):
            if path in self.files:
                return path
        raise ImportError(name)

    def get_data(self, path: str) -> bytes:
        if path not in self.files:
            raise FileNotFoundError(path)
        return self.files[path]


def install(root: Path) -> Sources:
    """While the component is built the files are there, and Python's own finder comes first."""
    sys.path.append(str(root))
    sys.meta_path.append(sources := Sources(root))
    return sources
