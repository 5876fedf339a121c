//! How recorded runs are shown, as text and as a page.

use std::io::ErrorKind;
use std::net::TcpListener;
use std::process::Command;
use std::time::Duration;

use serde_json::{Value, json};
use trommel_journal::{
    Attempt, Commit, Event, Exchange, Failure, Journal, Sample, Status, ToolCall,
};

use crate::support::Project;

/// Records a run with `events`, and quarantines `failure`.
fn record(
    project: &Project,
    arguments: &[&str],
    events: Vec<Event>,
    failure: Option<Failure>,
    report: Value,
) {
    let journal = Journal::open(&project.path("")).unwrap();
    let arguments: Vec<_> = arguments.iter().map(|&argument| argument.to_owned()).collect();
    futures::executor::block_on(async {
        let run = journal.start_run("extract", &arguments).await?;
        events.into_iter().for_each(|event| run.record(event));
        let commit =
            Commit { quarantined: failure.into_iter().zip(0..).collect(), ..Commit::default() };
        journal.job("job").await?.commit(&run, commit).await?;
        run.finish(Status::Attention, report).await
    })
    .unwrap();
}

fn page(project: &Project) -> String {
    project.run("runs show last --html page.html").exits(0);
    project.read("page.html")
}

#[test]
fn a_folder_without_runs_is_left_alone() {
    let project = Project::new();
    project.run("runs").exits(0).says("no runs in this folder yet");
    assert_eq!(project.run("runs --json").exits(0).json(), json!([]));
    project.run("runs show last").exits(1).says("there are no runs in this folder");
    project.run("runs show first").exits(2).says("a run's number, or `last`");
    assert!(!project.path(".trommel").exists());
}

#[test]
fn a_newer_or_damaged_journal_is_refused_and_kept() {
    let project = Project::new();
    record(&project, &[], Vec::new(), None, Value::Null);
    let database = rusqlite::Connection::open(project.path(".trommel/journal.db")).unwrap();
    database.execute_batch("PRAGMA user_version = 99").unwrap();
    drop(database);
    project.run("runs").exits(1).says("it has format 99").says("hint: a newer trommel");

    let notes = "These are somebody's notes. ".repeat(20);
    project.write(".trommel/journal.db", &notes);
    project.run("runs").exits(1).says("not a database").says("hint: move `.trommel` aside");
    assert_eq!(project.read(".trommel/journal.db"), notes);
}

#[test]
fn the_page_marks_values_however_the_input_spells_them() {
    let project = Project::new();
    let filler = "<p>Nothing to see here.</p>".repeat(500);
    let input = format!(
        "<a title='Nuts'>Peanuts</a>{filler}<h1>Salt &amp;\n <b>Pepper</b></h1>{filler}<i>112</i> 12 Nuts €1.024,50"
    );
    let records = vec![
        json!({ "name": "Salt & Pepper", "stock": 12, "tags": ["Nuts", "Invented"], "price": 1024.5 }),
    ];
    let sample = Event::Sample(Sample { origin: "shop.html".into(), input, records });
    let report =
        json!({ "direct_tokens": 10_400, "records": 0, "fields": { "name": 0.999, "tags": 0.5 } });
    record(&project, &[], vec![sample], None, report);

    let page = page(&project);
    for expected in [
        "title=\"name\">Salt &amp;amp;\n &lt;b&gt;Pepper</mark>",
        "i&gt; <mark class=\"c1\" title=\"stock\">12</mark> <mark class=\"c2\" title=\"tags\">Nuts</mark>",
        "<span class=\"absent\">Invented</span>",
        "title=\"price\">1.024,50</mark>",
        "about 10,000",
        ">99%<",
        ">50%<",
    ] {
        assert!(page.contains(expected), "the page lacks {expected:?}\n{page}");
    }
    assert!(page.matches("Nothing to see").count() < 20);
}

#[test]
fn a_call_for_every_record_does_not_flood_the_timeline() {
    let project = Project::new();
    let call = |n| Exchange {
        purpose: "judge".into(),
        input_tokens: 10,
        error: (n == 90).then(|| "overloaded".into()),
        ..Exchange::default()
    };
    record(&project, &[], (0..100).map(call).map(Event::Exchange).collect(), None, Value::Null);
    project
        .run("runs show 1")
        .prints("100 model calls, 1,000 tokens in")
        .prints("overloaded")
        .prints("and 91 more");
    assert_eq!(project.run("runs show 1 --json").json()["events"].as_array().unwrap().len(), 100);
    project.run("runs show 2").exits(1).says("there is no run 2");
}

/// Records a run that has `text` in every place that holds text.
fn record_everywhere(project: &Project, text: &str) {
    let t = || text.to_owned();
    let duration = Duration::from_secs(1);
    let attempt =
        |code| Attempt { purpose: t(), language: t(), code, feedback: t(), ..<_>::default() };
    let observation = json!({ "status": text, "message": text, "data": text });
    let events = vec![
        Event::Exchange(Exchange {
            purpose: t(),
            model: t(),
            prompt: t(),
            reply: t(),
            error: Some(t()),
            ..Exchange::default()
        }),
        Event::Attempt(attempt(t())),
        Event::Attempt(attempt(format!("{text}\n{text}"))),
        Event::ToolCall(ToolCall {
            tool: t(),
            arguments: json!({ text: text }),
            observation,
            duration,
        }),
        Event::Sample(Sample { origin: t(), input: t(), records: vec![json!({ text: text })] }),
        Event::Note { message: t() },
        Event::Warning { message: t() },
    ];
    let failure =
        Failure { origin: t().into(), input: t(), error_kind: t(), error: t(), ..<_>::default() };
    let report = json!({
        "inputs": 1,
        "error": text,
        "attention": [text],
        "fields": { text: 1.0 },
        "drift": [{ "message": text }],
        "sources": [{ "source": text, "error": text }],
    });
    record(project, &[text], events, Some(failure), report);
}

#[test]
fn recorded_text_cannot_steer_a_terminal() {
    let project = Project::new();
    record_everywhere(&project, "red\u{1b}[31m\r\u{202e}");
    for command in ["runs", "runs show last"] {
        let shown = project.run(command).exits(0).prints("red\\u{1b}[31m");
        assert!(!shown.stdout.contains(['\u{1b}', '\r', '\u{202e}']), "{shown}");
    }
    assert!(!page(&project).contains(['\u{1b}', '\u{202e}']));
}

#[test]
fn recorded_text_stays_text_in_the_page() {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    listener.set_nonblocking(true).unwrap();
    let address = listener.local_addr().unwrap();
    let markup = format!(
        "\"' data-leak=1></pre></style></title><img src=http://{address}/>\
         <script>document.title='ran'</script>{{{{ 6 * 7 }}}}"
    );
    let (plain, hostile) = (Project::new(), Project::new());
    record_everywhere(&plain, "plain");
    record_everywhere(&hostile, &markup);
    let (plain_page, hostile_page) = (page(&plain), page(&hostile));
    assert_eq!(tags(&hostile_page), tags(&plain_page));
    assert!(hostile_page.contains("{{ 6 * 7 }}"));

    let Some(document) = as_chromium_reads(&hostile, "page.html") else { return };
    assert_eq!(tags(&document), tags(&as_chromium_reads(&plain, "page.html").unwrap()));
    assert!(document.contains("&lt;script&gt;document.title='ran'&lt;/script&gt;"));

    // Were the escaping ever to fail, the page's own policy would still hold.
    hostile.write("unescaped.html", hostile_page.replace("<body>", &format!("<body>{markup}")));
    let document = as_chromium_reads(&hostile, "unescaped.html").unwrap();
    assert!(document.contains("<script>") && document.contains("<title>trommel run 1</title>"));
    assert_eq!(listener.accept().unwrap_err().kind(), ErrorKind::WouldBlock);
}

/// Each tag with the names of its attributes.
fn tags(html: &str) -> Vec<String> {
    let tag = regex::Regex::new(r#"<(?:[^>"]|"[^"]*")*>"#).unwrap();
    let value = regex::Regex::new(r#""[^"]*""#).unwrap();
    tag.find_iter(html).map(|tag| value.replace_all(tag.as_str(), "").into_owned()).collect()
}

/// The document once it has loaded. `None` without Chromium, which only CI must have.
fn as_chromium_reads(project: &Project, name: &str) -> Option<String> {
    let Ok(chromium) = which::which("chromium") else {
        assert!(std::env::var_os("CI").is_none(), "`chromium` is not on the PATH");
        eprintln!("`chromium` is not on the PATH, so the page was checked only as text");
        return None;
    };
    let profile = tempfile::tempdir().unwrap();
    let output = Command::new(chromium)
        .args(["--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-sync"])
        .args(["--disable-background-networking", "--disable-component-update", "--dump-dom"])
        .args(rustix::process::geteuid().is_root().then_some("--no-sandbox"))
        .arg(format!("--user-data-dir={}", profile.path().display()))
        .arg(url::Url::from_file_path(project.path(name)).unwrap().as_str())
        .output()
        .unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    Some(String::from_utf8(output.stdout).unwrap())
}
