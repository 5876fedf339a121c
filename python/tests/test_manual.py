"""Runs the commands of the README and the guides, and follows the manual's links.

With `UPDATE_MANUAL=1`, what the commands print is written into the pages.
"""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
BLOCK = re.compile(r"^```console\n(.*?)^```", re.MULTILINE | re.DOTALL)
STEP = re.compile(r"^\$ ((?:.*\\\n)*.*\n)((?:(?!\$ ).*\n)*)", re.MULTILINE)
# Whether these come up depends on what the cache holds.
ONCE = re.compile(r"^(building the Rust SDK|compiling).*\n", re.MULTILINE)
# Durations, and the starts of runs.
VARYING = re.compile(r"( +\d[\d.]* m?s\b|\d{4}-\d\d-\d\d \d\d:\d\d(?= ))")


def guides():
    """Each of the short guides starts afresh, so that they can be read in any order."""
    yield pytest.param(ROOT / "README.md", "", id="README")
    yield pytest.param(ROOT / "docs/start.md", "", id="start")
    for title in re.findall(r"^## .*", (ROOT / "docs/guides.md").read_text(), re.MULTILINE):
        yield pytest.param(ROOT / "docs/guides.md", title, id=title[3:])


@pytest.fixture(scope="module")
def shop():
    """On the guide's own port, since that is a part of what the model read."""
    command = [sys.executable, ROOT / "examples/shop.py"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        assert server.stdout.readline(), "port 8000 is taken"
        yield
        server.kill()


def run(commands):
    """What each prints in one shell, and its exit code."""
    script = "".join(f"(exit $code)\n{it}code=$?; printf '\\0%s\\0' $code\n" for it in commands)
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    shell = subprocess.run(
        ["bash", "-c", script],
        env={**os.environ, "PATH": path},
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
    )
    parts = ONCE.sub("", shell.stdout).replace(os.getcwd(), "/src/trommel").split("\0")
    return list(zip(parts[0:-1:2], parts[1::2], strict=True))


def pattern(shown):
    pieces = VARYING.split(shown)
    pieces[0::2] = map(re.escape, pieces[0::2])
    pieces[1::2] = [VARYING.pattern for _ in pieces[1::2]]
    return "".join(pieces)


@pytest.mark.parametrize(("page", "title"), list(guides()))
def test_a_guide_prints_what_it_shows(page, title, request):
    if "shop" in title:
        request.getfixturevalue("shop")
    for folder in ["examples", "schemas"]:
        shutil.copytree(ROOT / folder, folder, ignore=shutil.ignore_patterns("extractors", ".*"))
    text = page.read_text()
    start = text.index(title)
    end = (text + "\n## ").index("\n## ", start) if title else len(text)
    steps = [
        step for it in BLOCK.finditer(text, start, end) for step in STEP.finditer(text, *it.span(1))
    ]
    assert steps
    commands = [step[1] for step in steps]
    results = zip(steps, run(commands), [*commands[1:], ""], strict=True)
    faults = []
    for step, (printed, code), following in reversed(list(results)):
        if not re.fullmatch(pattern(step[2]), printed):
            text = text[: step.start(2)] + printed + text[step.end(2) :]
            faults.append(f"$ {step[1]}{printed}")
        elif code != "0" and following != "echo $?\n":
            faults.append(f"$ {step[1]}exited with {code}")
    if os.environ.get("UPDATE_MANUAL"):
        page.write_text(text)
    assert not faults, "\n".join(reversed(faults))


@pytest.mark.parametrize("page", PAGES, ids=lambda it: it.name)
def test_links_lead_somewhere(page):
    def prose(path):
        return re.sub(r"^```.*?^```", "", path.read_text(), flags=re.MULTILINE | re.DOTALL)

    for file, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", prose(page)):
        target = page.parent / file if file else page
        assert target.exists()
        if anchor:
            titles = re.findall(r"^#+ (.*)", prose(target), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", it).lower().replace(" ", "-") for it in titles]
