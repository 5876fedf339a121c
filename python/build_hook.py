"""Puts the command into the wheel.

`TROMMEL_BINARY` names one that is built already. Otherwise cargo builds it, with the profile in
`TROMMEL_PROFILE`.
"""

import os
import shutil
import subprocess
from pathlib import Path
from typing import Any

from hatchling.builders.hooks.plugin.interface import BuildHookInterface
from packaging.tags import platform_tags

PROGRAM = "trommel.exe" if os.name == "nt" else "trommel"


def build(root: Path) -> Path:
    if not shutil.which("cargo"):
        raise SystemExit("building trommel from source needs Rust: see https://rustup.rs")
    profile = os.environ.get("TROMMEL_PROFILE", "release")
    command = ["sh", "scripts/cargo", "build", "--locked", "--profile", profile]
    subprocess.run(command, cwd=root, check=True)
    target = root / os.environ.get("CARGO_TARGET_DIR", "target")
    return target / ("debug" if profile == "dev" else profile) / PROGRAM


class CommandHook(BuildHookInterface):  # type: ignore[misc]
    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        root = Path(self.root)
        packed = root / "target" / "wheel" / PROGRAM
        packed.parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(os.environ.get("TROMMEL_BINARY") or build(root), packed)
        if os.name != "nt" and shutil.which("strip"):
            subprocess.run(["strip", packed], check=True)
        # The first that names this machine's libc, since an index takes no plain `linux`.
        platform = min(platform_tags(), key=lambda tag: tag.startswith("linux"))
        build_data.update(pure_python=False, tag=f"py3-none-{platform}")
        build_data["shared_scripts"][str(packed)] = PROGRAM
