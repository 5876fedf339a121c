//! Tool plugins: installing, listing and calling them.

mod authoring;
mod commands;
mod foreign;
mod grants;
mod installing;
mod interfaces;
mod projects;
mod registry;
mod servers;

use std::fs;
use std::sync::LazyLock;

use serde_json::{Value, json};

use crate::support::site::{Reply, Site};
use crate::support::{Project, Ran};

/// A project with `tools/probe.rs` installed.
fn with_probe() -> Project {
    static PROBE: LazyLock<Vec<u8>> = LazyLock::new(|| {
        let project = Project::new();
        project.write("probe.rs", include_str!("tools/probe.rs")).run("build probe.rs").exits(0);
        fs::read(project.path("probe.wasm")).unwrap()
    });
    let project = Project::new();
    drop_in(&project, "probe.wasm", &*PROBE);
    project
}

fn drop_in(project: &Project, name: &str, contents: impl AsRef<[u8]>) {
    fs::create_dir_all(project.home().join("tools")).unwrap();
    fs::write(project.home().join("tools").join(name), contents).unwrap();
}

/// A component whose one function, `name`, returns `number`.
fn constant(name: &str, number: u32) -> Vec<u8> {
    let text = format!(
        r#"(component
             (core module $m (func (export "f") (result i32) (i32.const {number})))
             (core instance $i (instantiate $m))
             (func (export "{name}") (result u32) (canon lift (core func $i "f"))))"#
    );
    wat::parse_str(text).unwrap()
}

fn call(project: &Project, tool: &str, arguments: Value, flags: &str) -> Ran {
    project.run(&format!("call {tool} '{arguments}' {flags}"))
}

/// Calls one of the probe's tools.
fn probe(project: &Project, tool: &str, target: &str, flags: &str) -> Ran {
    call(project, tool, json!({ "target": target }), flags)
}

trait Observed {
    /// The data of a success.
    fn data(self) -> Value;
    /// Asserts an error whose message holds `text`, and gives the message.
    fn fails(self, text: &str) -> String;
}

impl Observed for Ran {
    #[track_caller]
    fn data(self) -> Value {
        let observation = self.exits(0).json();
        assert_eq!(observation["status"], "success");
        observation["data"].clone()
    }

    #[track_caller]
    fn fails(self, text: &str) -> String {
        let observation = self.exits(1).json();
        assert_eq!((&observation["status"], &observation["data"]), (&json!("error"), &Value::Null));
        let message = observation["message"].as_str().unwrap();
        assert!(message.contains(text), "the message lacks {text:?}: {message}");
        message.into()
    }
}

fn names(listed: &Ran) -> Vec<String> {
    let tools = listed.json();
    let installed = tools.as_array().unwrap().iter().filter(|tool| tool["origin"] == "installed");
    installed.map(|tool| tool["name"].as_str().unwrap().into()).collect()
}

#[test]
fn an_author_gets_to_a_called_tool_in_four_commands() {
    let project = Project::new();
    project.run("new tool counter").exits(0);
    project.run("build counter").exits(0);
    let arguments = json!({ "text": "one two" });
    let tried = call(&project, "counter/tool.rs", arguments.clone(), "").data();
    assert!(names(&project.run("tools --json")).is_empty());

    project.run("tools add counter/counter.wasm").exits(0).says("added `counter`");
    fs::remove_dir_all(project.path("counter")).unwrap();
    assert_eq!(call(&project, "counter", arguments, "").data(), tried);

    project.run("tools remove counter").exits(0);
    project.run("call counter").fails("there is no tool called `counter`");
    project.run("tools remove read_file").exits(1).says("part of trommel");
}

#[test]
fn a_file_that_is_dropped_in_or_replaced_is_what_gets_called() {
    let project = Project::new();
    let folder = project.run("tools path").exits(0).stdout;
    for number in [1, 2] {
        fs::write(format!("{}/a.wasm", folder.trim_end()), constant("lucky-number", number))
            .unwrap();
        assert_eq!(project.run("call lucky_number").data(), number);
    }
    project.run("tools").exits(0).prints("lucky_number").prints("[a.wasm; no grants]");
}

#[test]
fn broken_plugins_are_named_and_stop_nothing() {
    let project = Project::new();
    let good = constant("good", 7);
    let needy = r#"(component (import "acme:db/query" (instance (export "run" (func)))))"#;
    drop_in(&project, "good.wasm", &good);
    drop_in(&project, "text.wasm", "not WebAssembly");
    drop_in(&project, "cut.wasm", &good[..good.len() / 2]);
    drop_in(&project, "core.wasm", wat::parse_str("(module)").unwrap());
    drop_in(&project, "bare.wasm", wat::parse_str("(component)").unwrap());
    drop_in(&project, "needy.wasm", wat::parse_str(needy).unwrap());
    drop_in(&project, "article.wasm", trommel_compile::bundled("article").unwrap().component);

    let listed = (project.run("tools --json").exits(0))
        .says("`text.wasm` cannot be used: this is not a WebAssembly component")
        .says("`cut.wasm` cannot be used: the component cannot be compiled")
        .says("`core.wasm` cannot be used: this is a core WebAssembly module")
        .says("`bare.wasm` cannot be used: it offers no tool")
        .says("`needy.wasm` cannot be used")
        .says("acme:db/query")
        .says("`article.wasm` cannot be used: it is an extractor");
    assert_eq!(names(&listed), ["good"]);
    project.run("call core").fails("core WebAssembly module");
    project.run("tools remove text").exits(0);

    project.write("junk.wasm", "junk").run("tools add junk.wasm").exits(1);
    assert!(!project.home().join("tools/junk.wasm").exists());
}

#[test]
fn no_plugin_takes_a_name_from_another() {
    let project = Project::new();
    drop_in(&project, "a.wasm", constant("same", 1));
    drop_in(&project, "b c.wasm", constant("same", 2));
    drop_in(&project, "d.wasm", constant("read-file", 3));
    let listed = project.run("tools --json").says("several tools want the name `same`");
    assert_eq!(names(&listed), ["a_same", "b_c_same", "d_read_file"]);
    assert_eq!(project.run("call b_c_same").data(), 2);
    project.run("call same").fails("`a_same`, `b_c_same`");
    project.run("call read_file").fails("path");
}

#[test]
fn bad_arguments_are_an_observation() {
    let project = with_probe();
    project.run("call load '{'").fails("not JSON");
    project.run("call load '{}'").fails("target");
    project.run("call load '[]'").fails("bad arguments");
    call(&project, "load", json!({ "target": 5 }), "").fails("string");
    call(&project, "load", json!({ "target": "a", "tagret": "b" }), "").fails("tagret");
}

#[test]
fn each_limit_ends_a_call_by_name() {
    let project = with_probe();
    let misbehave = |how, flags| probe(&project, "misbehave", how, flags);
    misbehave("panic", "").fails("probe.rs:50");
    misbehave("loop", "--fuel 50000000").fails("fuel limit of 50000000 (`--fuel`)");
    misbehave("loop", "--fuel 1000000000000000 --timeout 200ms").fails("`--timeout`");
    misbehave("allocate", "--memory 64MiB").fails("memory limit of 64.0 MiB (`--memory`)");
    misbehave("flood", "--memory 64MiB").fails("output limit");

    let site = Site::start();
    site.page("/", "hello").serve("/never", Reply::status(200).once_open(usize::MAX));
    site.serve("/huge", Reply::ok("text/plain", vec![b'x'; 17 << 20]));
    let fetch = |tool, path, flags| {
        probe(&project, tool, &site.url(path), &format!("--allow-http {} {flags}", site.host()))
    };
    fetch("get", "/never", "--timeout 300ms").fails("`--timeout`");
    fetch("get", "/huge", "--memory 64MiB").fails("`--memory`");
    fetch("hammer", "/", "").fails("limit of 100 requests");
    assert_eq!(site.visits_to("/").len(), 100);
}

#[test]
fn the_bundled_tools_fetch_feeds_and_pages() {
    let feed = |items: usize| {
        let item =
            |n| format!("<item><title>Post {n}</title><link>https://a.test/{n}</link></item>");
        let items: String = (0..items).map(item).collect();
        Reply::ok(
            "application/rss+xml",
            format!("<rss version='2.0'><channel>{items}</channel></rss>"),
        )
    };
    let (project, site) = (Project::new(), Site::start());
    site.serve("/full", feed(8)).serve("/empty", feed(0)).page("/page", "<html><h1>Title</h1>");
    let fetch = |tool, path| {
        call(
            &project,
            tool,
            json!({ "url": site.url(path) }),
            &format!("--allow-http {}", site.host()),
        )
    };
    let entries = fetch("fetch_rss_feed", "/full").data();
    assert_eq!(entries.as_array().unwrap().len(), 5);
    assert_eq!(
        entries[0],
        json!({ "title": "Post 0", "link": "https://a.test/0", "published": null })
    );
    fetch("fetch_rss_feed", "/empty").fails("no entries");
    fetch("fetch_rss_feed", "/missing").fails("404");
    fetch("fetch_rss_feed", "/page").fails("web page");
    assert!(fetch("fetch_page", "/page").data().to_string().contains("# Title"));
}
