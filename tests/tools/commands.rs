//! Programs as tools.

use serde_json::json;

use super::{Observed, call, drop_in};
use crate::support::Project;

#[test]
fn a_preview_1_module_takes_arguments_and_stdin_and_gives_its_exit_code() {
    let project = Project::new();
    drop_in(&project, "my-echo.wasm", wat::parse_str(include_str!("echo.wat")).unwrap());
    let echoed =
        call(&project, "my_echo", json!({ "args": ["a", "b c", "d"], "stdin": "é\n" }), "");
    assert_eq!(
        echoed.data(),
        json!({ "stdout": "é\n", "stderr": "my_echo\0a\0b c\0d\0", "exit_code": 3 })
    );
    assert_eq!(project.run("call my_echo").data()["exit_code"], 0);
    call(&project, "my_echo", json!({ "argv": [] }), "").fails("argv");
}

#[test]
fn a_command_is_held_to_the_limits() {
    let project = Project::new();
    let endless = r#"(module (memory (export "memory") 1) (func (export "_start") (loop br 0)))"#;
    project.write("endless.wasm", wat::parse_str(endless).unwrap());
    project.run("call endless.wasm --fuel 1000000").fails("fuel limit");
}
