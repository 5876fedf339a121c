"""Tries trommel with others' tools, which are too slow to get for the ordinary tests.

Usage: python3 tests/ecosystem/run.py TROMMEL [PART...]
"""

import contextlib
import json
import os
import shlex
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

HERE = Path(__file__).resolve().parent
ROOT = HERE.parent.parent
TOOLS = ROOT / "target/ecosystem"
NPM = [
    "node@22",
    "@bytecodealliance/jco@1.42.0",
    "@modelcontextprotocol/conformance@0.1.16",
    "@modelcontextprotocol/server-filesystem@2026.8.31",
]
# The others are of what trommel does not offer: resources, prompts, logging, sampling,
# elicitation, completion, and results that are not JSON.
SCENARIOS = """server-initialize ping tools-list tools-call-simple-text tools-call-error
    tools-call-with-progress json-schema-2020-12 server-sse-polling server-sse-multiple-streams
    dns-rebinding-protection""".split()
TROMMEL = Path(sys.argv[1]).resolve()


def run(command, code=0):
    words = shlex.split(command.replace("trommel ", f"{TROMMEL} ", 1))
    done = subprocess.run(words, capture_output=True, text=True, stdin=subprocess.DEVNULL)
    assert done.returncode == code, f"{command}\n{done.stdout}\n{done.stderr}"
    return done


def data(command):
    return json.loads(run(f"trommel call {command}").stdout)["data"]


def try_notes():
    run("trommel tools add notes.wasm")
    assert "--set" in run("trommel call greet", 1).stdout
    assert "--allow-store" in run("trommel call visit", 1).stdout
    run("trommel tools grant notes --set greeting=hello --allow-store")
    assert "warn greet: about to greet" in run("trommel call greet").stderr
    assert [data("greet"), data("visit"), data("visit")] == ["hello", 1, 2]
    assert data("""keep '{"key": "a", "value": "aGk=", "times": 1}'""") == ["a", "visits"]


def componentize_py():
    folder = run(f"{ROOT}/scripts/venv ecosystem componentize-py==0.25.1").stdout.strip()
    wit = ROOT / "tests/tools/notes.wit"
    run(f"{folder}/componentize-py -d {wit} -w notes componentize -p {HERE} notes -o notes.wasm")
    try_notes()


def jco():
    run(f"jco componentize {HERE}/notes.js --wit {ROOT}/tests/tools/notes.wit --out notes.wasm")
    try_notes()


def filesystem():
    Path("a.txt").write_text("hello")
    run("trommel tools add --mcp 'mcp-server-filesystem .' --name files")
    assert data("""read_text_file '{"path": "a.txt"}'""") == {"content": "hello"}
    assert "denied" in run("""trommel call read_text_file '{"path": "/"}'""", 1).stdout


@contextlib.contextmanager
def started(*command):
    """Runs a server, and gives the last word of its first line."""
    output = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "text": True}
    with subprocess.Popen(command, **output) as server:
        try:
            yield server.stdout.readline().split()[-1]
        finally:
            server.terminate()


def conformance():
    shutil.copy(HERE / "fixtures.mjs", TOOLS)
    run(f"trommel tools add --mcp 'node {TOOLS}/fixtures.mjs' --name fixtures")
    os.environ["TROMMEL_MCP_TOKEN"] = "for-the-suite"
    with (
        started(TROMMEL, "mcp", "--http", "127.0.0.1:0") as url,
        started("node", HERE / "proxy.mjs", url) as port,
    ):
        for name in SCENARIOS:
            suite = run(f"conformance server --url http://127.0.0.1:{port}/mcp --scenario {name}")
            print(f"  {name}: {suite.stdout.strip().splitlines()[-1]}")


def own_tests():
    """A new project passes its language's own tests and type checks, unedited."""
    folder = run(f"{ROOT}/scripts/venv ecosystem pytest mypy==2.5.0").stdout.strip()
    os.environ["CARGO_TARGET_DIR"] = str(TOOLS / "cargo")
    for language, commands in {
        "rust": ["cargo test"],
        "python": [f"{folder}/pytest", f"{folder}/mypy src tests"],
        "typescript": ["npm install typescript@6", "npm test", "npx tsc"],
    }.items():
        for role in ["tool", "extractor"]:
            run(f"trommel new {role} {language}-{role} --project --lang {language}")
            with contextlib.chdir(f"{language}-{role}"):
                for command in commands:
                    run(command)


PARTS = {it.__name__: it for it in [componentize_py, jco, filesystem, conformance, own_tests]}

run(f"npm install --prefix {TOOLS} {' '.join(NPM)}")
os.environ["PATH"] = f"{TOOLS}/node_modules/.bin:{os.environ['PATH']}"
for name in sys.argv[2:] or PARTS:
    with tempfile.TemporaryDirectory() as work, tempfile.TemporaryDirectory() as home:
        os.environ["TROMMEL_HOME"] = home
        with contextlib.chdir(work):
            PARTS[name]()
    print(f"{name}: passed", flush=True)
