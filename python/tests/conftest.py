import json
import shutil

import pytest
import trommel

CODE = """use trommel_sdk::prelude::*;

fn extract(input: &Input, out: &mut Output) -> Result<()> {
    out.emit(input.json()?)
}
"""


@pytest.fixture(autouse=True)
def project(tmp_path, monkeypatch):
    """A working folder with `copy.rs`, an extractor whose record is its input, and no model."""
    for name in ("TROMMEL_MODEL", "ANTHROPIC_API_KEY", "OPENAI_API_KEY"):
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setenv("TROMMEL_HOME", str(tmp_path / "home"))
    monkeypatch.chdir(tmp_path)
    (tmp_path / "copy.rs").write_text(CODE)
    return tmp_path


@pytest.fixture
def copy():
    """Passes records through trommel."""

    def run(records, **options):
        texts = [it if isinstance(it, str) else json.dumps(it) for it in records]
        return trommel.extract(texts=texts, extractor="copy.rs", **options)

    return run


@pytest.fixture
def folder(project):
    """A saved extractor for records with a `name`."""
    (project / "saved").mkdir()
    shutil.copy("copy.rs", "saved/extractor.rs")
    schema = {"type": "object", "properties": {"name": {"type": "string"}}, "required": ["name"]}
    (project / "saved/schema.json").write_text(json.dumps(schema))
    assert trommel.extract(texts=['{"name": "a"}'], extractor="saved").complete
    return "saved"
