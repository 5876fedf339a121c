//! The tools of MCP servers.

use std::path::Path;

use serde_json::json;

use super::{Observed, call};
use crate::mcp::HttpServer;
use crate::support::provider::{Answer, Api, Provider};
use crate::support::{CommandExt, Project};

fn with_server() -> Project {
    let project = Project::new();
    project.write("server.py", include_str!("server.py"));
    let added = project.run("tools add --mcp 'python3 server.py' --name old").exits(0);
    added.says("outside the sandbox").says("`old_read_file`");
    project
}

#[test]
fn a_server_starts_where_it_was_added_with_only_the_variables_it_is_given() {
    let project = with_server();
    project.write("cloned/server.py", "raise SystemExit('the wrong one')");
    let place = |flags: &str| {
        project.command(&format!("-C cloned call where {flags}")).env("MY_KEY", "1").ran().data()
    };
    let plain = place("");
    assert_eq!(
        Path::new(plain["folder"].as_str().unwrap()),
        project.path("").canonicalize().unwrap()
    );
    assert!(plain["variables"].get("MY_KEY").is_none(), "{plain}");
    let variables = &place("--allow-env MY_KEY --set MODE=x")["variables"];
    assert_eq!([&variables["MY_KEY"], &variables["MODE"]], ["1", "x"]);
    project.run("tools grant old --allow-read .").exits(1).says("outside the sandbox");
}

#[test]
fn whatever_a_server_does_is_an_observation() {
    let project = with_server();
    assert_eq!(project.run("call old_read_file").data(), "from read_file");
    project.run("call refuse").fails("from refuse");
    project.write("terse", "").run("call refuse").fails("out of paper");
    project.run("call crash").fails("out of ink");
    project.run("call hang --timeout 300ms").fails("`--timeout`");
    project.run("tools add --mcp 'python3 none.py' --name new").exits(1).says("none.py");
    project.run("tools add --mcp 'python3 ./server.py' --name old").exits(1).says("--name");
    project.run("tools remove where").exits(0);
    project.run("call refuse").fails("no tool called");
}

#[test]
fn the_agent_keeps_a_server_running_and_starts_it_again_after_a_crash() {
    let project = with_server();
    let calls = ["where", "where", "crash", "where"].map(|tool| Answer::call(tool, json!({})));
    let provider =
        Provider::start(Api::Anthropic, calls.into_iter().chain([Answer::text("Done.")]));
    provider.run(&project, "agent go").exits(0);
    let asked = provider.asked();
    let [first, second, last] =
        [1, 2, 4].map(|step| asked[step].observations()[0]["data"]["process"].as_u64().unwrap());
    assert!(first == second && second != last);
    assert!(!Path::new(&format!("/proc/{last}/cwd")).exists());
}

#[test]
fn a_server_over_http_gets_its_token_from_a_variable() {
    let (project, remote) = (Project::new(), Project::new());
    let server = HttpServer::start(remote.write("note.txt", "hello"), "--allow-read .");
    let add = format!("tools add --mcp http://{}/mcp --name far", server.host);
    project.run(&add).exits(1).says("--secret");
    let mut add =
        project.command(&format!("{add} --secret FAR:{}:Authorization=Bearer", server.host));
    add.env("FAR", HttpServer::TOKEN).ran().exits(0);
    assert!(project.files_with(HttpServer::TOKEN).is_empty());

    let mut read = project.command(r#"call far_read_file '{"path": "note.txt"}'"#);
    assert!(read.env("FAR", HttpServer::TOKEN).ran().data().to_string().contains("hello"));
    call(&project, "far_read_file", json!({ "path": "note.txt" }), "").fails("FAR");
}
