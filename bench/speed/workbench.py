"""What the rows are made of: inputs from the corpus, saved extractors, and the peers."""

import json
import os
import shutil
import subprocess
import sys
import tarfile
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from timing import Command, Program

HERE = Path(__file__).resolve().parent
ROOT = HERE.parent.parent
GUEST_TARGET = "wasm32-unknown-unknown"


def call(*command: str | Path) -> None:
    """Runs a step that is not timed."""
    done = subprocess.run(command, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, check=False)
    if done.returncode != 0:
        sys.exit(f"`{' '.join(map(str, command))}` failed:\n{done.stderr.decode()}")


@dataclass
class Bench:
    """Inputs and outputs go in the working folder. What is slow to build is kept in `builds`."""

    trommel: Path
    corpus: Path
    builds: Path
    # The same with an older binary, which needs a folder of its own for its journal.
    baseline: "Bench | None" = None
    folder: Path = Path()

    def extract(
        self, source: Path, extractor: Path, flags: Sequence[str] = ("--frozen",)
    ) -> Command:
        what: Command = [source.resolve(), "--extractor", extractor.resolve()]
        return [self.trommel, "-C", self.folder, "extract", *what, *flags]

    def saved(self, code: Path, schema: Path, source: Path, flags: Sequence[str] = ()) -> Path:
        """An extractor folder that has run once, and so has a profile to detect drift by."""
        folder = self.folder / "extractors" / schema.parent.name
        if not folder.exists():
            folder.mkdir(parents=True)
            # A bundled plugin spells out the export that trommel adds to an author's file.
            text = code.read_text("utf-8").replace("trommel_sdk::export_extractor!(extract);", "")
            (folder / "extractor.rs").write_text(text, "utf-8")
            shutil.copyfile(schema, folder / "schema.json")
            call(*self.extract(source, folder, flags))
            if not json.loads((folder / "manifest.json").read_bytes())["profile"]:
                sys.exit(f"`{folder}` has no profile")
        return folder

    def saved_for(self, task: Path, source: Path) -> Path:
        return self.saved(HERE / "extractors" / f"{task.name}.rs", task / "schema.json", source)

    def log(self, lines: int) -> Path:
        """The HDFS log, repeated to so many lines."""
        path = Path(f"{lines}.log")
        if not path.exists():
            sample = (self.corpus / "logs/HDFS/input.log").read_bytes()
            with path.open("wb") as log:
                log.writelines(sample for _ in range(lines // sample.count(b"\n")))
                os.fsync(log.fileno())
        return path

    def pages(self, task: Path, copies: int) -> Path:
        pages = task / "input"
        if not pages.exists():
            with tarfile.open(task / "input.tar.gz") as archive:
                archive.extractall(Path("unpacked", task.name), filter="data")
            pages = Path("unpacked", task.name, "input")
        return repeated(
            [it for it in pages.rglob("*") if it.is_file()], copies, Path("pages", task.name)
        )

    def peer(self, name: str, script: str, *arguments: str | Path) -> Program:
        command = [self.python, "-B", HERE / "peers" / script, *arguments]
        return Program(name, [command], Path(f"{name}.jsonl"))

    @cached_property
    def python(self) -> Path:
        python = self.builds / "venv/bin/python"
        if not python.exists():
            call(sys.executable, "-m", "venv", self.builds / "venv")
        call(python, "-m", "pip", "install", "--requirement", HERE / "requirements.txt")
        return python

    @cached_property
    def native(self) -> Path:
        """The folder of the native programs."""
        manifest, target = HERE / "peers/native/Cargo.toml", self.builds / "native"
        call("cargo", "build", "--release", "--manifest-path", manifest, "--target-dir", target)
        return target / "release"

    def guest_crate(self) -> tuple[Path, Command]:
        """The source file of a crate that uses the SDK, and the command that builds the crate."""
        crate = self.builds / "guest"
        crate.mkdir(parents=True, exist_ok=True)
        template = (HERE / "peers/guest.toml").read_text("utf-8")
        (crate / "Cargo.toml").write_text(template.replace("ROOT", str(ROOT)), "utf-8")
        shutil.copyfile(ROOT / "plugins/Cargo.lock", crate / "Cargo.lock")
        rustc = f"RUSTC={os.environ.get('TROMMEL_RUSTC', 'rustc')}"
        cargo = ["env", rustc, "RUSTFLAGS=-Ctarget-feature=+simd128", "cargo", "build", "--release"]
        flags = [f"--target={GUEST_TARGET}", f"--target-dir={crate / 'target'}"]
        return crate / "lib.rs", [*cargo, *flags, f"--manifest-path={crate / 'Cargo.toml'}"]


def repeated(files: list[Path], copies: int, folder: Path) -> Path:
    folder.mkdir(parents=True)
    for index, file in enumerate(sorted(files) * copies):
        shutil.copyfile(file, folder / f"{index:05}{file.suffix}")
    return folder
