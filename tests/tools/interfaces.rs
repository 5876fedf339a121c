//! `wasi:config`, `wasi:keyvalue` and `wasi:logging`, and what is said of all that is refused.

use serde_json::json;

use super::{Observed, call};
use crate::support::{CommandExt, Project};

fn with_notes() -> Project {
    let project = Project::new();
    project
        .write("notes.rs", include_str!("notes.rs"))
        .write("notes.wit", include_str!("notes.wit"));
    project.run("build notes.rs").exits(0);
    project.run("tools add notes.wasm").exits(0);
    project
}

#[test]
fn a_setting_is_there_only_while_it_is_set_and_the_log_is_shown() {
    let project = with_notes();
    let unset = || project.command("call greet").env("greeting", "leaked").ran();
    unset().fails("trommel tools grant greet --set 'greeting=VALUE'");
    project.run("tools grant notes --set greeting=a=b").exits(0);
    assert_eq!(project.run("call greet").says("tool: warn greet: about to greet").data(), "a=b");
    assert_eq!(project.run("call greet --set greeting=once").data(), "once");
    project.run("tools grant notes --set greeting").exits(2).says("lacks its `=VALUE`");
    project.run("tools revoke notes --set greeting").exits(0).says("no grants");
    unset().fails("no greeting");
}

#[test]
fn a_store_needs_its_grant_has_a_quota_and_is_one_plugins_own() {
    let project = with_notes();
    project.run("call visit").fails("trommel tools grant visit --allow-store");
    assert!(!project.home().join("stores").exists());
    project.run("tools grant notes --allow-store").exits(0);
    assert_eq!([1, 2].map(|_| project.run("call visit").data()), [1, 2]);

    let keep = |key, times| {
        call(&project, "keep", json!({ "key": key, "value": "aGk=", "times": times }), "")
    };
    assert_eq!(keep("small", "5").data(), json!(["small"]));
    keep("big", "9000000").fails("the store is full");
    assert_eq!(keep("next", "1").data(), json!(["next", "small"]));

    project.run("tools add notes.wasm --name other --allow-store").exits(0);
    assert_eq!(project.run("call other_visit").data(), 1);
    project.run("tools revoke notes --allow-store").exits(0);
    project.run("call visit").fails("a store is not granted");
    project.run("tools remove notes").exits(0);
    project.run("tools add notes.wasm --allow-store").exits(0);
    assert_eq!(project.run("call visit").data(), 1);
}

#[test]
fn what_cannot_run_here_is_named_in_plain_words() {
    let imports =
        |name: &str| format!(r#"(component (import "{name}" (instance (export "f" (func)))))"#);
    let exports =
        |name: &str| format!(r#"(component (instance $i) (export "{name}" (instance $i)))"#);
    let module =
        |from: &str| format!(r#"(module (import "{from}" "f" (func)) (func (export "_start")))"#);
    let project = Project::new();
    for (text, expected) in [
        (exports("wasi:http/incoming-handler@0.2.0"), "it is an HTTP handler"),
        (exports("trommel:plugin/tool@2.0.0"), "trommel has version 1.0"),
        (imports("wasi:cli/stdout@0.3.0"), "it uses WASI 0.3"),
        (imports("wasi:io/poll@0.2.0-rc-2023-11-10"), "and trommel has version 0.2"),
        (imports("wasi:keyvalue/store@0.2.0-draft2"), "and trommel has version 0.2.0-draft"),
        (imports("wasi:io/poll@0.2.0"), "in a form that trommel does not provide"),
        (imports("fermyon:spin/redis@2.0.0"), "an application for Spin"),
        (module("extism:host/env"), "an Extism plugin"),
        (module("__wbindgen_placeholder__"), "wasm-bindgen"),
        (module("wasi_unstable"), "preview 0"),
    ] {
        let ran = project.write("a.wasm", wat::parse_str(text).unwrap()).run("tools add a.wasm");
        let ran = ran.exits(1).says(expected);
        assert!(!ran.stderr.contains("wrong type"), "{ran}");
    }
}
