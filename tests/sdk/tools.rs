//! The tool side of the SDK, and the bundled tools that are written with it.

use std::net::TcpListener;

use serde_json::{Value, json};

use crate::support::site::{Reply, Site};
use crate::support::{CommandExt, Project};

const TOOLS: &str = r#"use trommel_sdk::prelude::*;

#[derive(Deserialize, JsonSchema)]
pub struct Note {
    /// Where to keep it.
    path: String,
    repeat: Option<usize>,
}

/// Save a "note".
pub fn save(note: Note) -> Result<Reply<usize>> {
    fs::write(&note.path, env::var("NOTE")?.repeat(note.repeat.unwrap_or(1)))?;
    Ok(Reply::new("saved", fs::read(&note.path)?.len()))
}

#[derive(Deserialize, JsonSchema)]
pub struct Target { url: String }

pub fn ask(Target { url }: Target) -> Result<u16> {
    let request = http::Request::new("get", &url).header("X-Key", "k").json(&[1, 2]);
    Ok(request.timeout(std::time::Duration::from_secs(3)).send()?.status())
}
"#;

fn with_tools() -> Project {
    let project = Project::new();
    project.write("notes/tool.rs", TOOLS).run("build notes").exits(0);
    project.run("tools add notes/notes.wasm").exits(0);
    project
}

fn call(project: &Project, tool: &str, arguments: Value, grants: &str) -> Value {
    let mut command = project.command(&format!("call {tool} '{arguments}' {grants}"));
    command.env("NOTE", "hi").ran().json()
}

#[track_caller]
fn assert_fails(observation: &Value, cause: &str) {
    let message = observation["message"].as_str().unwrap();
    assert!(observation["status"] == "error" && message.contains(cause), "{observation}");
}

#[test]
fn public_functions_become_tools_that_use_files_and_variables() {
    let project = with_tools();
    project.run("tools --json").exits(0).prints(r#"Save a \"note\"."#).prints("Where to keep it.");
    let save = |arguments, grants| call(&project, "save", arguments, grants);
    let note = json!({"path": "notes/../notes/a.txt", "repeat": 100_000});

    assert_fails(&save(json!({"path": "a", "repeet": 1}), ""), "repeet");
    assert_fails(&save(note.clone(), "--allow-write notes"), "--allow-env NOTE");
    let denied = save(note.clone(), "--allow-env NOTE --allow-read notes");
    assert_fails(&denied, "--allow-write");
    assert_fails(&denied, "tool.rs:12");
    let saved = save(note, "--allow-env NOTE --allow-write notes");
    assert_eq!(saved, json!({"status": "success", "message": "saved", "data": 200_000}));
    assert_eq!(project.read("notes/a.txt"), "hi".repeat(100_000));
}

#[test]
fn requests_follow_redirects_without_leaking_headers_and_time_out() {
    let (project, first, second) = (with_tools(), Site::start(), Site::start());
    first.serve("/", Reply::redirect(&second.url("/there")));
    second.serve("/there", Reply::status(418));
    let grants = format!("--allow-http {} --allow-http {}", first.host(), second.host());
    assert_eq!(call(&project, "ask", json!({"url": first.url("/")}), &grants)["data"], 418);
    assert_eq!(first.visits()[0].headers["x-key"], "k");
    assert_eq!(first.visits()[0].headers["content-length"], "5");
    assert!(!second.visits()[0].headers.contains_key("x-key"));

    let silent = TcpListener::bind("127.0.0.1:0").unwrap();
    let host = silent.local_addr().unwrap();
    let url = json!({"url": format!("http://{host}/")});
    assert_fails(
        &call(&project, "ask", url, &format!("--allow-http {host}")),
        "timed out after 3s",
    );
}

#[test]
fn fetch_rss_feed_lists_five_entries_unless_told_otherwise() {
    let (project, site) = (Project::new(), Site::start());
    let feed = |items: &str| {
        let xml = format!("<rss version='2.0'><channel><title>T</title>{items}</channel></rss>");
        Reply::ok("application/rss+xml", xml)
    };
    let date = "<pubDate>Wed, 01 May 2024 10:00:00 GMT</pubDate>";
    let item = |n| format!("<item><title>Post {n}</title><link>/{n}</link>{date}</item>");
    site.serve("/full", feed(&String::from_iter((1..=7).map(item)))).serve("/empty", feed(""));
    let grant = format!("--allow-http {}", site.host());
    let fetch = |arguments| call(&project, "fetch_rss_feed", arguments, &grant);

    assert_eq!(fetch(json!({"url": site.url("/full")}))["data"].as_array().unwrap().len(), 5);
    let first =
        json!({"title": "Post 1", "link": site.url("/1"), "published": "2024-05-01T10:00:00Z"});
    assert_eq!(fetch(json!({"url": site.url("/full"), "limit": 1}))["data"], json!([first]));
    assert_fails(&fetch(json!({"url": site.url("/empty")})), "no entries");
    assert_fails(&fetch(json!({"url": site.url("/gone")})), "404");
    assert_fails(&fetch(json!({"url": "feed.xml"})), "is not a URL");
}

#[test]
fn fetch_page_gives_markdown_with_absolute_links_and_text_as_it_is() {
    let (project, site) = (Project::new(), Site::start());
    let html = b"<nav>Menu</nav><h1>Caf\xe9</h1><script>x()</script><p>See <a href='b'>this</a>";
    site.serve("/docs/a", Reply::ok("text/html; charset=ISO-8859-1", html))
        .serve("/llms.txt", Reply::ok("text/plain", "# <b>raw</b>\n"))
        .serve("/logo", Reply::ok("image/png", b"\x89PNG\0"));
    let grant = format!("--allow-http {}", site.host());
    let fetch = |path| call(&project, "fetch_page", json!({"url": site.url(path)}), &grant);

    let markdown = format!("# Café\n\nSee [this]({})", site.url("/docs/b"));
    assert_eq!(fetch("/docs/a")["data"], json!({"text": markdown, "part": 1, "parts": 1}));
    assert_eq!(fetch("/llms.txt")["data"]["text"], "# <b>raw</b>\n");
    assert_fails(&fetch("/logo"), "image/png");
}

#[test]
fn read_file_gives_parts_that_add_up_to_the_file() {
    let project = Project::new();
    let text = "a line of naïve text\n".repeat(700) + &"é".repeat(7000);
    project.write("docs/long.txt", format!("\u{feff}{text}")).write("docs/sub/data", b"\xff\x00");
    let read = |arguments| call(&project, "read_file", arguments, "--allow-read docs");

    let part = |part| read(json!({"path": "docs/long.txt", "part": part}));
    let parts = [1, 2, 3].map(|n| part(n)["data"]["text"].as_str().unwrap().to_owned());
    assert!(parts[0].ends_with('\n') && parts.concat() == text);
    assert_fails(&part(4), "from 1 to 3");
    assert_eq!(read(json!({"path": "docs"}))["data"]["text"], "long.txt\nsub/");
    assert_fails(&read(json!({"path": "docs/sub/data"})), "not UTF-8 text");
    assert_fails(&read(json!({"path": "docs/none"})), "no such file");
}
