//! `trommel mcp`, with the official Python SDK as its client.

use std::fs::{self, File};
use std::path::PathBuf;
use std::process::Command;

use crate::support::stock::{self, FOLDER, code};
use crate::support::{CommandExt, Project, cache, repository};

const SDK: &str = "mcp==2.4.1";

/// A Python that has the SDK, installed once.
fn python() -> PathBuf {
    let folder = cache().join("tests").join(SDK);
    fs::create_dir_all(&folder).unwrap();
    let lock = File::create(folder.join("lock")).unwrap();
    lock.lock().unwrap();
    let python = folder.join("venv/bin/python");
    if !folder.join("ready").exists() {
        Command::new("python3").args(["-m", "venv"]).arg(folder.join("venv")).ran().exits(0);
        Command::new(&python)
            .args(["-m", "pip", "install", "--only-binary=:all:", SDK])
            .ran()
            .exits(0);
        File::create(folder.join("ready")).unwrap();
    }
    python
}

/// Runs a function of `client.py`, which starts `trommel mcp` in the project.
fn client(project: &Project, arguments: &[&str]) {
    let trommel = project.command("");
    let mut command = Command::new(python());
    command.arg(repository("tests/mcp/client.py")).arg(trommel.get_program()).args(arguments);
    let variables = trommel.get_envs().filter_map(|(name, value)| Some((name, value?)));
    command.current_dir(project.path("")).env_clear().envs(variables).ran().exits(0);
}

#[test]
fn tools_are_served_with_structure_progress_cancellation_and_change_notices() {
    for protocol in ["legacy", "auto"] {
        let project = Project::new();
        project.write("open/note.txt", "hello").write("secret.txt", "hidden");
        project.write("spare.wasm", trommel_compile::bundled("read_file").unwrap().component);
        client(&project, &["toolbox", protocol]);
        project.run("runs show last").exits(0).prints("read_file");
    }
}

#[test]
fn a_clients_own_model_can_write_an_extractor_with_no_key() {
    let project = stock::project();
    project.write("open/stock.log", stock::lines(60));
    project.write("wrong.rs", code("'='")).write("right.rs", code("' '"));
    client(&project, &["authoring", "auto"]);
    let ran = project.run(&format!("extract stock.log --extractor {FOLDER} --frozen")).exits(0);
    assert_eq!(ran.records(), stock::records(60));
}
