//! What runs leave in the journal, read back through `trommel runs`.

mod display;

use std::fs;
use std::io::{BufRead, BufReader, Write};
use std::process::Stdio;

use serde_json::{Value, json};

use crate::support::site::{Reply, Site};
use crate::support::{CommandExt, ECHO, Project};

const ECHOING: &str = "--as lines --fields text --extractor echo.rs";

fn echoing() -> Project {
    let project = Project::new();
    project.write("echo.rs", ECHO).write("in.txt", "apple\npear\nplum\n");
    project
}

fn statuses(project: &Project) -> Vec<Value> {
    let runs = project.run("runs --json").exits(0).json();
    runs.as_array().unwrap().iter().map(|run| run["status"].clone()).collect()
}

#[test]
fn an_authoring_run_is_shown_and_can_be_replayed() {
    let project = echoing();
    let reply = |code: &str| format!("```rust\n{code}```\n");
    project
        .write("first.md", reply(&ECHO.replace("input.text()", "input.text().len()")))
        .write("second.md", reply(ECHO))
        .write("model.sh", "cat >/dev/null; cat first.md; cp second.md first.md");
    let job = "extract in.txt --as lines --fields text --cross-check 0";
    let original = project.run(&format!("{job} --model 'exec:sh model.sh'")).exits(0);

    project.run("runs").prints("done").prints("extract in.txt");
    project
        .run("runs show 1")
        .prints("3 records from 3 inputs")
        .prints("2 model calls")
        .prints(") failed")
        .prints("is not of type \"string\"")
        .prints(") passed");
    project.run("runs show 1 --html page.html").exits(0);
    let page = project.read("page.html");
    for expected in
        ["class=\"removed\"", "class=\"added\"", "title=\"text\">apple</mark>", ">100%<"]
    {
        assert!(page.contains(expected), "the page lacks {expected:?}\n{page}");
    }

    let elsewhere = echoing();
    elsewhere.write("replies.json", project.run("runs export 1").exits(0).stdout);
    let replayed = elsewhere.run(&format!("{job} --model replay:replies.json")).exits(0);
    assert_eq!(replayed.stdout, original.stdout);

    project.run(job).exits(0);
    project.run("runs export last").exits(1).says("run 2 has no model replies");
}

#[test]
fn a_failed_run_keeps_its_error() {
    let project = echoing();
    project.write("echo.rs", ECHO.replace("text()", "txet()"));
    project.run(&format!("extract in.txt {ECHOING}")).exits(1);
    project.run("runs show last").prints("run 1: failed").prints("error: ").prints("echo.rs");
}

#[test]
fn a_killed_run_shows_as_interrupted() {
    let project = echoing();
    let mut command = project.command(&format!("extract - {ECHOING}"));
    let mut child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
    writeln!(child.stdin.as_ref().unwrap(), "apple").unwrap();
    let mut first = String::new();
    BufReader::new(child.stdout.as_mut().unwrap()).read_line(&mut first).unwrap();
    let while_alive = statuses(&project);
    child.kill().unwrap();
    child.wait().unwrap();

    assert_eq!(first, "{\"text\":\"apple\"}\n");
    assert_eq!(while_alive, ["running"]);
    assert_eq!(statuses(&project), ["interrupted"]);
}

#[test]
fn runs_that_start_together_share_a_new_journal() {
    let project = echoing();
    project.run("build echo.rs -o echo.wasm").exits(0);
    let job = "extract in.txt --as lines --fields text --extractor echo.wasm";
    std::thread::scope(|scope| {
        for _ in 0..6 {
            scope.spawn(|| assert_eq!(project.run(job).exits(0).records().len(), 3));
        }
    });
    assert_eq!(statuses(&project), ["done"; 6]);
    assert_eq!(project.read(".trommel/.gitignore"), "*\n");
}

#[test]
fn no_credential_reaches_the_journal() {
    let (project, site) = (echoing(), Site::start());
    site.serve("/log?token=in-the-query-1", Reply::ok("text/plain", "apple\n"));
    let url = site.url("/log?token=in-the-query-1").replace("://", "://ann:in-the-url-2@");
    let header = "--header 'Authorization: Bearer in-a-header-3'";
    // A wrong type fills the quarantine, and a right one the samples.
    for fields in ["text:int", "text --incremental"] {
        let job =
            format!("extract {url} {header} --as lines --extractor echo.rs --fields {fields}");
        project.command(&job).ran();
    }
    let events = project.run("runs show 2 --json").json();
    assert_eq!(events["report"]["records"], json!(1));
    project.run("runs show 1").prints("type at $.text").prints("Authorization: ***");

    for entry in fs::read_dir(project.path(".trommel")).unwrap().map(Result::unwrap) {
        let bytes = fs::read(entry.path()).unwrap_or_default();
        for secret in ["in-the-query-1", "in-the-url-2", "in-a-header-3"] {
            assert!(!String::from_utf8_lossy(&bytes).contains(secret), "{secret} is in {entry:?}");
        }
    }
}
