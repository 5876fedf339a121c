#!/usr/bin/env python3
"""Times `trommel tools --json` over 200 installed plugins, once they are cached.

Usage: time-tool-listing.py TROMMEL
"""

import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

PLUGINS = 200
RUNS = 21


def main(trommel: str) -> None:
    with tempfile.TemporaryDirectory() as scratch:
        env = {**os.environ, "TROMMEL_HOME": f"{scratch}/home"}

        def run(*arguments: str) -> str:
            command = [trommel, *arguments]
            return subprocess.run(
                command, cwd=scratch, env=env, text=True, capture_output=True, check=True
            ).stdout

        run("new", "tool", "sample")
        run("build", "sample")
        component = Path(scratch, "sample/sample.wasm").read_bytes()
        folder = Path(run("tools", "path").strip())
        for number in range(PLUGINS):
            (folder / f"copy_{number}.wasm").write_bytes(component)

        tools = json.loads(run("tools", "--json"))
        assert sum(tool["origin"] == "installed" for tool in tools) == PLUGINS
        times, before = [], processor_time()
        for _ in range(RUNS):
            start = time.perf_counter()
            run("tools", "--json")
            times.append((time.perf_counter() - start) * 1000)
        processor = (processor_time() - before) * 1000 / RUNS
        median = statistics.median(times)
        print(f"{len(tools)} tools: median {median:.0f} ms, {processor:.0f} ms of processor time")


def processor_time() -> float:
    spent = os.times()
    return spent.children_user + spent.children_system


if __name__ == "__main__":
    main(os.path.abspath(sys.argv[1]))
