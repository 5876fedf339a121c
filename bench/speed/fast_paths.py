"""What each of the SDK's own fast paths saves, against the library that it stands in for."""

import shutil
import sys
from collections.abc import Iterator
from pathlib import Path

from timing import Command, Figure, Program, check_equal, race
from workbench import HERE, ROOT, Bench, call
from written import Task, event_tasks, site_tasks

# A file under `plugins/`, a text in it, and what takes its place.
Edit = tuple[str, str, str]
WITHOUT: dict[str, list[Edit]] = {
    "regex matcher": [
        ("sdk/src/pattern/mod.rs", "Program::compile(&hir)", "None"),
        ("sdk/Cargo.toml", "regex.workspace = true", 'regex = "1"'),
    ],
    "JSON serializer": [
        (
            "sdk/src/json/serializer.rs",
            "value.serialize(Json { out, raw: false })\n}\n\nstruct",
            "serde_json::to_writer(out, value)\n}\n\nstruct",
        ),
        (
            "sdk/src/json/record.rs",
            "self.0.json.extend_from_slice(key);",
            """self.0.json.push(b',');
            let name = unsafe { str::from_utf8_unchecked(&key[2..N - 2]) };
            let _ = serde_json::to_writer(&mut self.0.json, name);
            self.0.json.push(b':');""",
        ),
    ],
    "HTML tokenizer": [("page/src/parse/mod.rs", "memchr(0, html.as_bytes()).is_none()", "false")],
}
EXPORT = """
trommel_sdk::export_extractor!(extract);
#[unsafe(link_section = "trommel:stateless")] static STATELESS: [u8; 1] = [1];
"""


def built(bench: Bench, name: str, edits: list[Edit], tasks: list[Task]) -> Program:
    """Each task as a project on a copy of the SDK with those edits."""
    sdk = Path(name, "sdk").resolve()
    for part in ["plugins", "wit"]:
        shutil.copytree(ROOT / part, sdk / part, ignore=shutil.ignore_patterns("target"))
    for file, old, new in edits:
        text = (sdk / "plugins" / file).read_text("utf-8")
        if old not in text:
            sys.exit(f"`plugins/{file}` no longer has `{old}`")
        (sdk / "plugins" / file).write_text(text.replace(old, new), "utf-8")
    manifest = (HERE / "peers/project.toml").read_text("utf-8").replace("ROOT", str(sdk))
    commands: list[Command] = []
    for task in tasks:
        project = Path(name, task.code.stem)
        (project / "src").mkdir(parents=True)
        (project / "src/lib.rs").write_text(task.code.read_text("utf-8") + EXPORT, "utf-8")
        (project / "Cargo.toml").write_text(manifest, "utf-8")
        shutil.copyfile(ROOT / "plugins/Cargo.lock", project / "Cargo.lock")
        shutil.copyfile(task.schema, project / "schema.json")
        call(
            "env", f"CARGO_TARGET_DIR={bench.builds / 'projects'}", bench.trommel, "build", project
        )
        call(*bench.extract(task.source, project, task.flags))
        commands.append([*bench.extract(task.source, project), *task.flags])
    return Program(name, commands, Path(f"{name}.jsonl"))


def fast_paths(bench: Bench) -> Iterator[Figure]:
    folder = bench.corpus / "logs/HDFS"
    lines = Task(HERE / "extractors/HDFS.rs", folder / "schema.json", bench.log(1_000_000), [])
    works = {
        "lines": ([lines], ["regex matcher", "JSON serializer"]),
        "events": (list(event_tasks(bench)), ["regex matcher", "JSON serializer"]),
        "sites": (list(site_tasks(bench)), ["HTML tokenizer"]),
    }
    for work, (tasks, paths) in works.items():
        ours = built(bench, work, [], tasks)
        others = [built(bench, f"{work} without the {it}", WITHOUT[it], tasks) for it in paths]
        race([ours, *others], rounds=9)
        check_equal(ours, *others)
        for path, other in zip(paths, others, strict=True):
            saved = 100 * (1 - ours.best.seconds / other.best.seconds)
            yield Figure(f"{work}: % saved by the {path}", saved, "at least", 20)
