"""Keeps the time zones in memory, as a component has no files to read them from."""

import io
import sys
import zoneinfo
from pathlib import Path


def embed() -> None:
    """Reads the zones of the `tzdata` package, which trommel puts on the path while it builds."""
    folder = next(Path(entry) for entry in sys.path if Path(entry, "tzdata.zi").exists())
    files = (file for file in folder.rglob("*") if file.is_file() and not file.suffix)
    zones = {str(file.relative_to(folder)): file.read_bytes() for file in files}

    def load(key: str) -> io.BytesIO:
        if key not in zones:
            raise zoneinfo.ZoneInfoNotFoundError(f"there is no time zone `{key}`")
        return io.BytesIO(zones[key])

    zoneinfo._common.load_tzdata = load  # type: ignore[assignment]
    zoneinfo.available_timezones = lambda: {it for it in zones if zones[it].startswith(b"TZif")}
