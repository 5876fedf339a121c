import os
import re
import signal
import subprocess
import sys
import time
from datetime import date, datetime
from pathlib import Path
from uuid import UUID, uuid4

import pytest
import trommel
from pydantic import BaseModel, Field, IPvAnyAddress, NaiveDatetime, field_validator
from trommel._command import program
from trommel._options import Options


class Visit(BaseModel):
    name: str
    day: date
    address: IPvAnyAddress | None = None

    @field_validator("name")
    @classmethod
    def known(cls, name):
        if name == "nobody":
            raise ValueError("who is that?")
        return name.title()


def visit(name, **more):
    return {"name": name, "day": "2026-02-03", **more}


def test_models_go_in_and_come_out_with_their_validators_run(copy):
    run = copy([visit("ada", address="::1"), visit("bob")], schema=Visit)
    assert run.report["records"] == 2 and run.complete and run.quarantined == []
    assert [(it.name, it.day) for it in run] == [
        ("Ada", date(2026, 2, 3)),
        ("Bob", date(2026, 2, 3)),
    ]
    assert len(list(run)) == 2
    assert run.to_polars()["name"].to_list() == ["Ada", "Bob"]


def test_partial_success_warns_and_lists_what_is_missing(copy):
    run = copy([visit("ada"), visit("nobody"), visit("eve", address="banana")], schema=Visit)
    with pytest.warns(trommel.IncompleteWarning, match="quarantine.*validators"):
        assert [it.name for it in run] == ["Ada"]
    invalid, refused = run.quarantined
    assert not run.complete
    assert "banana" in invalid.input and invalid.origin.endswith(":3")
    assert "who is that?" in refused.error


def test_validators_and_default_factories_run_once_for_a_record(copy):
    seen = []

    class Row(BaseModel, extra="forbid"):
        at: NaiveDatetime
        id: UUID = Field(default_factory=uuid4)

        @field_validator("at")
        @classmethod
        def note(cls, at):
            seen.append(at)
            return at

    run = copy([{"at": "2026-02-03T04:05:06"}], schema=Row, origin=True)
    [first], [again], frame = list(run), list(run), run.to_polars()
    assert first == again and seen == [datetime(2026, 2, 3, 4, 5, 6)]
    assert frame["id"].to_list() == [str(first.id)] and frame["_origin"][0].endswith(":1")


def test_a_plain_model_is_read_again_and_keeps_its_origin(copy):
    class Row(BaseModel):
        n: int

    run = copy([{"n": 1}, {"n": 2}], schema=Row, origin=True)
    assert list(run) == list(run) == [Row(n=1), Row(n=2)]
    assert run.to_polars()["_origin"][1].endswith(":2")


def test_an_incremental_run_that_is_stopped_gives_its_records_again():
    Path("a.jsonl").write_text("".join(f'{{"n": {number}}}\n' for number in range(100)))
    job = {"fields": "n:int", "extractor": "copy.rs", "incremental": True}
    with trommel.extract("a.jsonl", **job) as run:
        assert next(iter(run)) == {"n": 0}
        # Long enough for a job that did not wait to have saved its progress.
        time.sleep(1)
    assert [len(list(trommel.extract("a.jsonl", **job))) for _ in range(2)] == [100, 0]


def test_texts_need_a_key_to_add_to_a_table(copy):
    job = {"fields": "a", "incremental": True, "out": "o.db"}
    with pytest.raises(trommel.UsageError, match="have none"):
        copy(['{\n"a": "x"}'], **job)
    assert [copy(['{\n"a": "x"}'], key="a", **job).report["rows_added"] for _ in "12"] == [1, 0]


def test_errors_have_their_hint():
    Path("a.log").write_text("a\n")
    with pytest.raises(trommel.Error, match="no extractor") as failed:
        list(trommel.extract("a.log", fields="a", frozen=True))
    assert "without `--frozen`" in failed.value.hint
    with pytest.raises(trommel.UsageError, match="--frosen"):
        trommel.extract("a.log", fields="a", frosen=True).wait()


def test_with_an_output_the_job_has_ended_on_return(copy):
    run = copy([{"a": "x"}], fields="a", out=Path("o.csv"))
    assert Path("o.csv").read_text().split() == ["a", "x"]
    with pytest.raises(trommel.UsageError):
        run.to_arrow()


def test_each_text_is_one_input(copy):
    assert list(copy(['{\n"a": "é"}', '{"a":\n"y"}'], fields="a")) == [{"a": "é"}, {"a": "y"}]


def test_many_sources_and_odd_names():
    names = [f"-{number} x.jsonl" for number in range(60)]
    for number, name in enumerate(names):
        Path(name).write_text(f'{{"n": {number}}}\n')
    for some in (names[:2], names):
        run = trommel.extract(some, fields="n:int", extractor="copy.rs")
        assert sorted(it["n"] for it in run) == list(range(len(some)))


def test_records_come_before_the_source_ends_and_ctrl_c_stops_the_job():
    os.mkfifo("pipe")
    script = """
import trommel
run = trommel.extract("pipe", fields="a", extractor="copy.rs", as_="lines")
try:
    for record in run:
        print(record["a"], run._command._process.pid, flush=True)
except KeyboardInterrupt:
    print("interrupted", flush=True)
    input()
"""
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with (
        subprocess.Popen([sys.executable, "-c", script], **pipes) as child,
        open("pipe", "w") as pipe,
    ):
        print('{"a": "first"}', file=pipe, flush=True)
        first, pid = child.stdout.readline().split()
        time.sleep(0.2)
        child.send_signal(signal.SIGINT)
        assert (first, child.stdout.readline()) == ("first", "interrupted\n")
        with pytest.raises(ProcessLookupError):
            os.kill(int(pid), 0)
        child.stdin.write("\n")


def test_every_flag_has_a_typed_keyword():
    text = subprocess.check_output([program(), "extract", "--help"], text=True)
    found = set(re.findall(r"^ {2}(?:-\w, | {4})--([a-z-]+)", text, re.M)) - {"help", "schema"}
    assert found == {it.rstrip("_").replace("_", "-") for it in Options.__annotations__}


def test_with_no_rust_the_model_writes_python(project, monkeypatch, capfd):
    code = """import re
LINE = re.compile(r"(\\w+) (\\d+)")
def extract(input, out):
    name, count = LINE.findall(input.text())[0]
    out.emit({"name": name, "count": int(count)})
"""
    (project / "reply").write_text(f"```python\n{code}```")
    # The tests' own cache may hold a Rust, and this one starts with nothing.
    monkeypatch.setenv("TROMMEL_CACHE", str(project / "cache"))
    monkeypatch.delenv("TROMMEL_RUSTC", raising=False)
    monkeypatch.setenv(
        "PATH", os.pathsep.join([os.path.dirname(sys.executable), "/usr/bin", "/bin"])
    )
    job = {"fields": "name, count:int", "model": "exec:cat reply", "cross_check": 0}
    run = trommel.extract(texts=["ada 1", "bob 22"], **job)
    assert list(run) == [{"name": "ada", "count": 1}, {"name": "bob", "count": 22}]
    assert "so the language is python" in capfd.readouterr().err
    with pytest.raises(trommel.InputError, match="extractor.py:4"):
        trommel.Extractor(run.report["extractor"])("no count")


def test_a_text_is_not_decoded_again_by_what_its_markup_says():
    code = Path("copy.rs").read_text()
    Path("title.rs").write_text(
        code.replace("input.json()?", 'record! { "a": input.html().text("p") }')
    )
    page = '<html><meta charset="windows-1252"><p>é€</p>'
    assert list(trommel.extract(texts=[page], fields="a", extractor="title.rs")) == [{"a": "é€"}]
