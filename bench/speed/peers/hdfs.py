"""`extractors/HDFS.rs` in Python. Monty runs this very file."""

import re

LINE = re.compile(r"^(\d{6}) (\d{6}) (\d+) (\w+) ([^\s:]+): (.*)$")


def extract(line: str) -> dict[str, str | int]:
    parts = LINE.match(line)
    if parts is None:
        raise ValueError("expected a date, a time, a pid, a level and a component")
    date, time, pid, level, component, content = parts.groups()
    return {
        "Date": date,
        "Time": time,
        "Pid": int(pid),
        "Level": level,
        "Component": component,
        "Content": content.strip(),
    }
