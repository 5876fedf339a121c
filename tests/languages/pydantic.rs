//! `--schema models.py:Name`, with the real Pydantic in a virtual environment.

use std::path::PathBuf;
use std::process::Command;

use serde_json::json;

use crate::support::{CommandExt, ECHO, Project, cache};

const MODELS: &str = r#"from __future__ import annotations
from pydantic import BaseModel, Field
from .limits import LONGEST

print("importing may print")
count = 3

class Line(BaseModel):
    text: str = Field(max_length=LONGEST)
"#;

/// Made once, in the shared cache.
fn environment() -> PathBuf {
    let folder = cache().join("pydantic-for-tests");
    let python = folder.join("bin/python");
    let succeeds = |command: &mut Command| command.output().is_ok_and(|ran| ran.status.success());
    if !succeeds(Command::new(&python).args(["-c", "import pydantic"])) {
        assert!(succeeds(Command::new("python3").args(["-m", "venv"]).arg(&folder)));
        assert!(succeeds(Command::new(&python).args(["-m", "pip", "install", "pydantic>=2,<3"])));
    }
    folder
}

#[test]
fn a_model_is_the_schema_and_what_is_wrong_with_one_is_named() {
    let (project, environment) = (Project::new(), environment());
    project
        .write("app/__init__.py", "")
        .write("app/limits.py", "LONGEST = 5")
        .write("app/models.py", MODELS)
        .write("broken.py", "import json\nimport no_such_package\n")
        .write("echo.rs", ECHO)
        .write("lines.txt", "short\nfar too long\n");
    let extract = |schema: &str| {
        let arguments =
            format!("extract lines.txt --as lines --extractor echo.rs --frozen --schema {schema}");
        project.command(&arguments).env("VIRTUAL_ENV", &environment).ran()
    };

    assert_eq!(extract("app/models.py:Line").exits(3).records(), [json!({"text": "short"})]);
    extract("app/models.py:Lime").says("it has no `Lime`").says("one of `Line`");
    extract("app/models.py").says("no model is named");
    extract("app/models.py:count").says("`count` is not a Pydantic model");
    extract("broken.py:Line").says("no_such_package").says("broken.py:2").says("install it for");
    extract("absent.py:Line").says("cannot take a schema from `absent.py`");
}
