"""The `trommel` command as a child process."""

import os
import shutil
import subprocess
import sys
import threading
from collections.abc import Iterable, Mapping
from functools import cache
from importlib import metadata
from pathlib import Path
from typing import IO

from ._errors import Error, UsageError

StrPath = str | os.PathLike[str]
USAGE = 2
ATTENTION = 3


@cache
def program() -> str:
    """The one that was installed with this package, whatever the `PATH` has."""
    files = (it for it in metadata.files("trommel") or [] if it.name in ("trommel", "trommel.exe"))
    # `pip install --target` records it where it is not.
    places = [*(str(it.locate()) for it in files), str(Path(__file__).parents[1] / "bin/trommel")]
    for place in places:
        if found := shutil.which(place):
            return found
    raise Error("the `trommel` command is missing", "install the package again")


def flags(options: Mapping[str, object]) -> list[str]:
    """`as_="page", frozen=True, header=[a, b]` as the command line has them."""
    arguments = []
    for name, value in options.items():
        flag = "--" + name.rstrip("_").replace("_", "-")
        if isinstance(value, Mapping):
            value = [f"{key}: {item}" for key, item in value.items()]
        if value is True:
            arguments.append(flag)
        elif value is not None and value is not False:
            values = value if isinstance(value, list | tuple) else [value]
            arguments += [f"{flag}={it}" for it in values]
    return arguments


class Command:
    """Its messages go to `sys.stderr`, except the error that it ends with."""

    def __init__(self, arguments: Iterable[str], cwd: Path, *, quiet: bool = True) -> None:
        # Writing an extractor in Python needs an interpreter, and this one may be the only one.
        path = os.pathsep.join([*os.get_exec_path(), os.path.dirname(sys.executable)])
        self._process = subprocess.Popen(
            [program(), *arguments],
            cwd=cwd,
            env={**os.environ, "PATH": path},
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
        )
        assert self._process.stdin and self._process.stdout and self._process.stderr
        self.stdin: IO[bytes] = self._process.stdin
        self.stdout: IO[bytes] = self._process.stdout
        self._owner = os.getpid()
        self._error: list[str] = []
        self._listener = threading.Thread(
            target=self._listen, args=(self._process.stderr, quiet), daemon=True
        )
        self._listener.start()

    def _listen(self, stderr: IO[bytes], quiet: bool) -> None:
        with stderr:
            for line in (it.decode(errors="replace") for it in stderr):
                if self._error or line.startswith("error: "):
                    self._error.append(line.rstrip())
                elif not quiet:
                    print(line, end="", file=sys.stderr)

    @property
    def is_ours(self) -> bool:
        """Not after a fork."""
        return self._owner == os.getpid()

    def wait(self) -> int:
        """The exit code of a command that did not fail."""
        code = self._process.wait()
        self._listener.join()
        if code in (0, ATTENTION):
            return code
        lines = [it for it in self._error if not it.startswith(("Usage: ", "For more information"))]
        hints = [it.removeprefix("hint: ") for it in lines if it.startswith("hint: ")]
        message = "\n".join(it for it in lines if not it.startswith("hint: ")).strip()
        message = message.removeprefix("error: ") or f"trommel ended with exit code {code}"
        raise (UsageError if code == USAGE else Error)(message, "\n".join(hints) or None)

    def stop(self) -> None:
        """As Ctrl-C does: an earlier output stays, and an incremental job can go on later."""
        if self.is_ours:
            self._process.terminate()
            self._process.wait()
        self.stdout.close()
        try:
            self.stdin.close()
        except BrokenPipeError:
            pass
