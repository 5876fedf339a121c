//! Guests in Python and TypeScript. A component is slow to build, so each language has one guest
//! for each role, which does many things, and both languages must do them alike.

mod pydantic;

use std::sync::Once;

use serde_json::{Value, json};

use crate::support::site::{Reply, Site};
use crate::support::{CommandExt, Project};

struct Language {
    name: &'static str,
    extension: &'static str,
    extractor: &'static str,
    tool: &'static str,
    installed: Once,
}

static PYTHON: Language = Language {
    name: "python",
    extension: "py",
    extractor: include_str!("extractor.py"),
    tool: include_str!("tool.py"),
    installed: Once::new(),
};

static TYPESCRIPT: Language = Language {
    name: "typescript",
    extension: "ts",
    extractor: include_str!("extractor.ts"),
    tool: include_str!("tool.ts"),
    installed: Once::new(),
};

impl Language {
    fn project(&self) -> Project {
        let project = Project::new();
        self.installed.call_once(|| {
            project.run(&format!("doctor --fix --lang {}", self.name)).exits(0);
        });
        project
    }

    /// How an error names the line of `source` that ends in the comment `mark`.
    fn place(&self, role: &str, source: &str, mark: &str) -> String {
        let line = source.lines().position(|line| line.ends_with(&format!(" {mark}"))).unwrap();
        format!("(at {role}.{}:{})", self.extension, line + 1)
    }

    /// Asserts that building `source` fails, and says each of `expected`.
    #[track_caller]
    fn refuses(&self, role: &str, source: &str, expected: &[&str]) {
        let (project, file) = (self.project(), format!("{role}.{}", self.extension));
        let ran = project.write(&file, source).run(&format!("build {file}")).exits(1);
        expected.iter().fold(ran.says("does not compile"), |ran, text| ran.says(text));
    }
}

fn extracts(language: &Language) {
    let project = language.project();
    // More elements than a component may have handles.
    let items: String = (0..5000).map(|number| format!("<li>{number}")).collect();
    let html = format!(
        r#"<h1>Big <b>news</b></h1><p>a<br>b</p><a href=" /x ">link</a><div>Phone: 12</div>
        <script type="application/ld+json">{{"@type": "T"}}</script>
        <script>var shop = {{open: !0}}</script><table><tr><th>Size<tr><td>4</table><ul>{items}"#
    );
    let tasks = "raise selector nan null nothing loop half skip echo long late page".split(' ');
    let task = |name| json!({"do": name, "id": i64::MAX - 1, "text": "é😀\n", "html": (name == "page").then_some(&html)});
    let file = format!("extractor.{}", language.extension);
    project
        .write(&file, language.extractor)
        .write("tasks.jsonl", tasks.map(|name| format!("{}\n", task(name))).collect::<String>())
        .write(
            "open.json",
            r#"{"properties": {"text": {}}, "additionalProperties": true, "type": "object"}"#,
        );
    let extract = format!(
        "extract tasks.jsonl --schema open.json --extractor {file} --frozen --fuel 1000000000 --timeout 5m"
    );

    let ran = project.run(&extract).exits(3).says("1 skipped, 7 quarantined");
    let page = json!({
        "texts": ["Big news", "Big", null, "0"],
        "lists": [["0", "1"], ["a", "b"]],
        "counts": [5000, 2],
        "values": ["/x", "12", "news"],
        "data": [{"@type": "T"}, {"open": true}, null],
        "moves": [true, null, "2", true],
        "cell": ["4", "li", "é"],
        "link": "https://example.com/a",
    });
    let expected = [
        json!({"text": "é😀\n"}),
        json!({"big": i64::MAX, "none": null, "set": ["only"]}),
        json!({"id": i64::MAX - 1}),
        json!({"cells": ["a", "b"], "day": true}),
        page,
    ];
    assert_eq!(ran.records(), expected, "{ran}");

    let review = project.run("review --json").json();
    let place = |mark| language.place("extractor", language.extractor, mark);
    let causes = [
        ("gave up", place("raise")),
        ("not a valid CSS selector", place("selector")),
        ("JSON", place("nan")),
        ("expected a string", place("null")),
        ("emitted nothing", String::new()),
        ("fuel", "about to loop".to_owned()),
        ("character", format!("(at extractor.{}:", language.extension)),
    ];
    for (index, (cause, detail)) in causes.iter().enumerate() {
        let error = review["quarantine"][index]["error"].as_str().unwrap();
        assert!(error.contains(cause) && error.contains(detail), "{error}");
    }

    let again = project.run(&format!("build {file}")).exits(0);
    assert!(!again.stderr.contains("building"), "{again}");
    assert_eq!(again.stderr.contains("20 MB"), language.name == "python", "{again}");
}

#[test]
fn python_extracts() {
    extracts(&PYTHON);
}

#[test]
fn typescript_extracts() {
    extracts(&TYPESCRIPT);
}

fn offers_tools(language: &Language) {
    let project = language.project();
    project.write(&format!("kit/tool.{}", language.extension), language.tool).write("notes/a", "");
    project.run("build kit").exits(0);
    project.run("tools add kit/kit.wasm").exits(0).says("added `save`, `titles`");
    let tools = project.run("tools --json").json();
    let save = tools.as_array().unwrap().iter().find(|tool| tool["name"] == "save").unwrap();
    assert_eq!(save["description"], "Save a note.");
    assert_eq!(save["inputSchema"]["required"], json!(["path"]));
    let path = json!({"type": "string", "description": "Where to keep it."});
    assert_eq!(save["inputSchema"]["properties"]["path"], path);
    assert_eq!(save["outputSchema"], json!({"type": "string"}));
    if language.name == "python" {
        let style = &save["inputSchema"]["properties"]["style"]["anyOf"][0]["properties"];
        assert_eq!(style["margin"]["anyOf"][0]["required"], json!([]));
        assert_eq!(style["width"], json!({"type": "integer"}));
    }

    let call = |tool: &str, arguments: Value, grants: &str| {
        project.command(&format!("call {tool} '{arguments}' {grants}")).env("NOTE", "é").ran()
    };
    let note = |case| json!({"path": "notes/a", "style": {"repeat": 2, "case": case}});
    call("save", note("title"), "").prints("style");
    call("save", note("upper"), "--allow-write notes").prints("--allow-env NOTE");
    call("save", note("upper"), "--allow-env NOTE").prints("--allow-write");
    assert_eq!(project.read("notes/a"), "");
    let saved = call("save", note("upper"), "--allow-env NOTE --allow-write notes").json();
    assert_eq!(saved, json!({"status": "success", "message": "4 bytes in a", "data": "ÉÉ"}));

    let site = Site::start();
    let feed = r#"<rss version="2.0"><channel><item><title>Hi</title></item></channel></rss>"#;
    site.serve("/feed", Reply::ok("application/rss+xml", feed)).serve("/gone", Reply::status(404));
    let titles = |path, grant| call("titles", json!({"url": site.url(path)}), grant);
    let grant = format!("--allow-http {}", site.host());
    titles("/feed", "").prints("--allow-http");
    assert!(site.visits().is_empty());
    assert_eq!(titles("/feed", &grant).json()["data"], json!(["Hi", "Hi"]));
    assert_eq!(site.visits_to("/feed")[0].headers["x-key"], "k");
    let place = language.place("tool", language.tool, "status");
    titles("/gone", &grant).prints(&format!("HTTP status 404 {place}"));
}

#[test]
fn python_offers_tools() {
    offers_tools(&PYTHON);
}

#[test]
fn typescript_offers_tools() {
    offers_tools(&TYPESCRIPT);
}

/// The template with `mistake` added, so the only errors are those of the mistake.
fn template(language: &Language, role: &str, mistake: &str) -> (String, usize) {
    let project = Project::new();
    project.run(&format!("new {role} import --lang {}", language.name)).exits(0);
    let template = project.read(&format!("import/{role}.{}", language.extension));
    (format!("{template}{mistake}"), template.lines().count() + 1)
}

#[test]
fn python_errors_point_at_the_line() {
    let (source, line) = template(&PYTHON, "extractor", "import bs4\nOutput().emitt({})\n");
    let (first, second) = (format!("extractor.py:{line}:"), format!("extractor.py:{}:", line + 1));
    PYTHON.refuses("extractor", &source, &[&first, "only the standard library", &second, "emitt"]);

    let (source, line) = template(&PYTHON, "tool", "def keep(data: complex) -> None: ...\n");
    PYTHON.refuses("tool", &source, &["`complex` has no JSON form", &format!("tool.py:{line}:")]);
}

#[test]
fn typescript_errors_point_at_the_line() {
    for (role, mistake, cause) in [
        ("extractor", "new URL('x');", "Cannot find name 'URL'"),
        ("extractor", "JSON.parse('{');", "Expected property name"),
        ("extractor", "(1.5).toLocaleString('de');", "has no locales"),
        ("tool", "export function when(_: { day: Date }) {}", "`Date` has no JSON form"),
    ] {
        let (source, line) = template(&TYPESCRIPT, role, mistake);
        TYPESCRIPT.refuses(role, &source, &[cause, &format!("{role}.ts:{line}:")]);
    }
}

#[cfg(target_os = "linux")]
#[test]
fn the_type_checker_cannot_read_a_neighbouring_file() {
    let project = TYPESCRIPT.project();
    let private = project.write("private.ts", "export const key = 'hunter2';").path("private");
    project.write("extractor.ts", format!("import {{ key }} from {private:?};\nconst n: 1 = key;"));
    let ran = project.run("build extractor.ts").exits(1);
    let is_confined = project.run("doctor --lang typescript").stdout.contains("ok       Landlock");
    assert_eq!(ran.stderr.contains("hunter2"), !is_confined, "{ran}");
}

#[test]
fn a_missing_toolchain_says_how_to_get_it() {
    for Language { name, .. } in [&PYTHON, &TYPESCRIPT] {
        let project = Project::new();
        project.run(&format!("new extractor lines --lang {name}")).exits(0);
        let run = |arguments: &str| {
            let mut command = project.command(arguments);
            command.env("TROMMEL_CACHE", project.path("cache")).env("PATH", "").ran()
        };
        run("build lines").exits(1).says(&format!("trommel doctor --fix --lang {name}"));
        run(&format!("doctor --fix --lang {name}")).exits(1).says("or later").prints("missing");
    }
}
