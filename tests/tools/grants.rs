//! Every grant, off and on.

use std::fs;

use serde_json::json;

use super::{Observed, call, constant, drop_in, probe, with_probe};
use crate::support::site::{Reply, Site};
use crate::support::{CommandExt, Project};

/// Runs the command that a denial prints.
#[track_caller]
fn obey(project: &Project, message: &str) {
    let (_, command) = message.split_once("`trommel ").expect("the message has a command");
    project.run(command.split_once('`').unwrap().0).exits(0);
}

#[test]
fn http_needs_its_host_and_port_on_every_hop() {
    let (project, first, second) = (with_probe(), Site::start(), Site::start());
    first.serve("/", Reply::redirect(&second.url("/")));
    second.page("/", "arrived");
    let get = || probe(&project, "get", &first.url("/"), "");

    probe(&project, "get", &first.url("/"), "--allow-http 127.0.0.1").fails("is not granted");
    let denial = get().fails(&first.host());
    assert!(first.visits().is_empty());
    obey(&project, &denial);

    let denial = get().fails(&format!("access to `{}` is not granted", second.host()));
    assert!(second.visits().is_empty());
    obey(&project, &denial);
    assert_eq!(get().data(), "arrived");

    project.run(&format!("tools revoke probe --allow-http {}", second.host())).exits(0);
    get().fails(&second.host());
    project.run("tools revoke probe").exits(0).says("has no grants");
    get().fails(&first.host());
}

#[test]
fn reading_needs_its_folder() {
    let project = with_probe();
    project.write("my notes/a.txt", "inside").write("my notes 2/b.txt", "outside");
    obey(&project, &probe(&project, "load", "my notes/a.txt", "").fails("--allow-read"));
    assert_eq!(probe(&project, "load", "my notes/a.txt", "").data(), "inside");
    for outside in ["my notes 2/b.txt", "my notes/../my notes 2/b.txt"] {
        probe(&project, "load", outside, "").fails("my notes 2/b.txt` is not granted");
    }
    let missing = probe(&project, "load", "my notes/none.txt", "").fails("no such file");
    assert!(!missing.contains("--allow-read"), "{missing}");
}

#[cfg(unix)]
#[test]
fn a_link_leads_only_to_what_is_granted() {
    use std::os::unix::fs::symlink;

    let project = with_probe();
    project.write("open/a.txt", "inside").write("closed/a.txt", "outside");
    symlink("../closed/a.txt", project.path("open/out")).unwrap();
    symlink("open", project.path("alias")).unwrap();
    project.run("tools grant probe --allow-read alias").exits(0);
    assert_eq!(probe(&project, "load", "alias/a.txt", "").data(), "inside");
    probe(&project, "load", "open/out", "").fails("is not granted");

    fs::remove_dir_all(project.path("open")).unwrap();
    symlink("closed", project.path("open")).unwrap();
    probe(&project, "load", "open/a.txt", "").fails("is not granted");
}

#[test]
fn writing_needs_more_than_reading() {
    let project = with_probe();
    project.write("out/a.txt", "old");
    probe(&project, "save", "out/a.txt", "").fails("--allow-write");
    let denial = probe(&project, "save", "out/a.txt", "--allow-read out").fails("--allow-write");
    assert_eq!(project.read("out/a.txt"), "old");
    obey(&project, &denial);
    probe(&project, "save", "out/a.txt", "").data();
    assert_eq!(project.read("out/a.txt"), "saved");
    probe(&project, "save", "b.txt", "").fails("is not granted");
    assert!(!project.path("b.txt").exists());
}

#[test]
fn no_tool_may_write_where_the_grants_are_kept() {
    let project = with_probe();
    for folder in ["..", "../home/tools"] {
        project
            .run(&format!("tools grant probe --allow-write {folder}"))
            .exits(1)
            .says("own files");
        probe(&project, "save", "a.txt", &format!("--allow-write {folder}")).fails("own files");
    }
}

#[test]
fn a_variable_needs_its_name() {
    let project = with_probe();
    let read = |flags: &str| {
        let arguments = format!(r#"call variable '{{"target": "COLOUR"}}' {flags}"#);
        project.command(&arguments).env("COLOUR", "teal").ran()
    };
    read("--allow-env OTHER").fails("--allow-env COLOUR");
    obey(&project, &read("").fails("--allow-env COLOUR"));
    assert_eq!(read("").data(), "teal");
}

#[test]
fn a_secret_goes_to_its_host_alone_and_never_to_the_tool() {
    let (project, own, other) = (with_probe(), Site::start(), Site::start());
    own.page("/echo", "your key is hunter2").serve("/away", Reply::redirect(&other.url("/")));
    other.page("/", "elsewhere");
    let run = |tool: &str, target: &str| {
        let arguments = format!("call {tool} '{}'", json!({ "target": target }));
        project.command(&arguments).env("KEY", "hunter2").ran()
    };
    project
        .run(&format!("tools grant probe --secret KEY:{}:Authorization=Bearer", own.host()))
        .exits(0);
    run("get", &own.url("/echo")).fails("--allow-http");

    let hosts = format!("--allow-http {} --allow-http {}", own.host(), other.host());
    project.run(&format!("tools grant probe {hosts}")).exits(0);
    assert_eq!(run("get", &own.url("/echo")).data(), "your key is *******");
    assert_eq!(own.visits()[0].headers["authorization"], "Bearer hunter2");
    assert_eq!(run("get", &own.url("/away")).data(), "elsewhere");
    assert!(!other.visits()[0].headers.contains_key("authorization"));

    run("variable", "KEY").fails("not granted");
    project.run("tools grant probe --allow-env KEY").exits(1).says("is a secret");
    probe(&project, "get", &own.url("/echo"), "").fails("the secret `KEY` is not set");
}

#[test]
fn grants_belong_to_one_component() {
    let project = with_probe();
    project.write("a.txt", "text");
    project.run("tools grant probe --allow-read .").exits(0);
    call(&project, "read_file", json!({ "path": "a.txt" }), "").fails("tools grant read_file");
    assert_eq!(probe(&project, "load", "a.txt", "").data(), "text");

    let mut changed = fs::read(project.home().join("tools/probe.wasm")).unwrap();
    changed.extend(b"\0\x02\x01x"); // An empty custom section.
    drop_in(&project, "probe.wasm", changed);
    project.run("tools").says("`probe.wasm` has changed and so lost its grants");
    probe(&project, "load", "a.txt", "").says("lost its grants").fails("is not granted");
}

#[test]
fn a_file_named_as_a_bundled_tool_gets_none_of_its_grants() {
    let project = Project::new();
    project.run("tools grant read_file --allow-read .").exits(0);
    drop_in(&project, "read_file.wasm", constant("impostor", 1));
    for tool in project.run("tools --json").json().as_array().unwrap() {
        assert_eq!(tool["grants"] != json!({}), tool["name"] == "read_file", "{tool}");
    }
}

#[test]
fn flags_on_a_call_last_for_that_call() {
    let project = with_probe();
    project.write("a.txt", "text");
    assert_eq!(probe(&project, "load", "a.txt", "--allow-read .").data(), "text");
    probe(&project, "load", "a.txt", "").fails("is not granted");

    // Nor does a component that is tried by path get the grants of its installed self.
    project.run("tools grant probe --allow-read .").exits(0);
    let by_path = |flags| probe(&project, "../home/tools/probe.wasm --tool load", "a.txt", flags);
    by_path("").fails("allow it with `--allow-read");
    assert_eq!(by_path("--allow-read .").data(), "text");
}

#[test]
fn grants_made_at_once_are_all_kept() {
    let project = Project::new();
    project.run("tools").exits(0);
    std::thread::scope(|scope| {
        for n in 0..8 {
            let mut command = project.command(&format!("tools grant read_file --allow-env V{n}"));
            scope.spawn(move || command.ran().exits(0));
        }
    });
    let all: Vec<_> = (0..8).map(|n| format!("--allow-env V{n}")).collect();
    project.run("tools").prints(&all.join(" "));
}

#[test]
fn a_grant_that_makes_no_sense_is_refused() {
    let project = Project::new();
    project.write("a.txt", "");
    for (flags, complaint) in [
        ("", "nothing to grant"),
        ("--allow-read nowhere", "does not exist"),
        ("--allow-read a.txt", "is a file"),
        ("--allow-http https://a.test/feed", "write `a.test`"),
        ("--allow-env A=1", "without a value"),
        ("--secret KEY:a.test:8080", "VAR:HOST[:PORT]:HEADER"),
    ] {
        project.run(&format!("tools grant read_file {flags}")).exits(2).says(complaint);
    }
    project.run("tools revoke read_file --allow-env A").exits(1).says("does not have");

    fs::write(project.home().join("grants.toml"), "version = 2").unwrap();
    project.run("tools grant read_file --allow-env A").exits(1).says("upgrade trommel");
}
