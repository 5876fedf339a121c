//! `trommel mcp`, with the official Python SDK as its client.

use std::fs::{self, File};
use std::io::{BufRead, BufReader, Write};
use std::net::TcpStream;
use std::path::PathBuf;
use std::process::{Child, Command, Stdio};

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

#[test]
fn a_huge_result_is_paged_and_a_recursive_one_fits_its_schema() {
    let project = Project::new();
    project.write("open/tree.rs", include_str!("tree.rs")).run("tools add open/tree.rs").exits(0);
    client(&project, &["results", "auto"]);
}

/// `trommel mcp --http`, until it is dropped.
pub(crate) struct HttpServer {
    pub(crate) host: String,
    child: Child,
}

impl HttpServer {
    pub(crate) const TOKEN: &str = "tok-7c1e55d0";

    pub(crate) fn start(project: &Project, flags: &str) -> Self {
        let mut command = project.command(&format!("mcp --http 127.0.0.1:0 {flags}"));
        let mut child =
            command.env("TROMMEL_MCP_TOKEN", Self::TOKEN).stderr(Stdio::piped()).spawn().unwrap();
        let mut lines = BufReader::new(child.stderr.as_mut().unwrap()).lines().map(Result::unwrap);
        let host = lines.find_map(|line| Some(line.split_once("http://")?.1.replace("/mcp", "")));
        Self { host: host.expect("it says where it listens"), child }
    }
}

impl Drop for HttpServer {
    fn drop(&mut self) {
        let _ = self.child.kill().and_then(|()| self.child.wait());
    }
}

#[test]
fn http_needs_the_token_and_this_servers_host_and_origin() {
    let project = Project::new();
    project.run("mcp --http 127.0.0.1:0").exits(2).says("TROMMEL_MCP_TOKEN");
    let server = HttpServer::start(&project, "");
    let hello = r#"{"jsonrpc":"2.0","id":1,"method":"initialize","params":{"protocolVersion":"2025-06-18","capabilities":{},"clientInfo":{"name":"a","version":"1"}}}"#;
    let (ours, token) = (server.host.as_str(), HttpServer::TOKEN);
    for (host, origin, token, status) in [
        (ours, "", token, "200"),
        ("localhost", "http://localhost:3000", token, "200"),
        (ours, "", "", "401"),
        (ours, "", &token[1..], "401"),
        ("shop.test", "", token, "403"),
        ("shop.test", "http://shop.test", token, "403"),
        (ours, "https://shop.test", token, "403"),
        (ours, "http://localhost.shop.test", token, "403"),
        (ours, "null", token, "403"),
    ] {
        let origin =
            if origin.is_empty() { String::new() } else { format!("Origin: {origin}\r\n") };
        let request = format!(
            "POST /mcp HTTP/1.1\r\nHost: {host}\r\n{origin}Authorization: Bearer {token}\r\n\
             Accept: application/json, text/event-stream\r\nContent-Type: application/json\r\n\
             Content-Length: {}\r\n\r\n{hello}",
            hello.len()
        );
        let mut stream = TcpStream::connect(ours).unwrap();
        stream.write_all(request.as_bytes()).unwrap();
        let answer = BufReader::new(stream).lines().next().unwrap().unwrap();
        assert!(answer.contains(status), "{answer}\n{request}");
    }
}
