//! `--incremental`: every record exactly once, however a run ends.

use std::fs;
use std::io::Write;
use std::ops::Range;
use std::process::{Child, Stdio};
use std::time::{Duration, Instant};

use rustix::process::{Pid, Signal, kill_process};
use serde_json::{Value, json};

use crate::feeds::rss;
use crate::sinks::query;
use crate::support::provider::{Answer, Api, Provider};
use crate::support::{ECHO, Project};

const OUTPUTS: [&str; 3] = ["o.jsonl", "o.csv", "o.db"];

fn project() -> Project {
    let project = Project::new();
    project.write("echo.rs", ECHO).write("app.log", "");
    project.run("build echo.rs -o echo.wasm").exits(0);
    project
}

fn extract(out: &str) -> String {
    format!(
        "extract app.log --as lines --fields text --extractor echo.wasm --incremental --out {out}"
    )
}

fn lines(numbers: Range<usize>) -> Vec<String> {
    numbers.map(|number| format!("event {number}")).collect()
}

fn log(project: &Project, text: &str) {
    let mut log =
        fs::File::options().append(true).create(true).open(project.path("app.log")).unwrap();
    log.write_all(text.as_bytes()).unwrap();
}

fn log_lines(project: &Project, numbers: Range<usize>) {
    log(project, &(lines(numbers).join("\n") + "\n"));
}

fn spawn(project: &Project, arguments: &str) -> Child {
    project.command(arguments).stdout(Stdio::null()).stderr(Stdio::piped()).spawn().unwrap()
}

/// Waits until `is_ready`, or until `child` has ended.
fn wait_until(child: &mut Child, is_ready: impl Fn() -> bool) {
    let start = Instant::now();
    while !is_ready() && child.try_wait().unwrap().is_none() {
        assert!(start.elapsed() < Duration::from_secs(300), "the run is stuck");
        std::thread::sleep(Duration::from_micros(200));
    }
}

#[track_caller]
fn assert_holds(project: &Project, out: &str, expected: &[String]) {
    let text = |value: &Value| value.as_str().unwrap().to_owned();
    let found: Vec<String> = match out.rsplit('.').next() {
        Some("db") => {
            let rows = query(project, out, "SELECT text FROM records ORDER BY rowid");
            rows.as_array().unwrap().iter().map(|row| text(&row[0])).collect()
        }
        Some("csv") => {
            project.read(out).strip_prefix("text\n").unwrap().lines().map(String::from).collect()
        }
        _ => project
            .read(out)
            .lines()
            .map(|line| text(&line.parse::<Value>().unwrap()["text"]))
            .collect(),
    };
    let difference = found.iter().zip(expected).find(|(found, expected)| found != expected);
    assert_eq!((found.len(), difference), (expected.len(), None), "{out}");
}

/// Stops run after run over a growing log: some as they start, most while they write.
fn survives_kills(out: &str) {
    const ROUNDS: usize = 24;
    const LINES: usize = 5_000;
    let project = project();
    let size = || fs::metadata(project.path(out)).map_or(0, |file| file.len());
    let mut random = fastrand::Rng::with_seed(4);
    let mut stopped = 0;
    for round in 0..ROUNDS {
        log_lines(&project, round * LINES..(round + 1) * LINES);
        let before = size();
        let mut child = spawn(&project, &extract(out));
        if round % 4 != 0 {
            wait_until(&mut child, || size() > before);
        }
        // Not a wait: it spreads the moment of the signal from microseconds to 65 ms.
        std::thread::sleep(Duration::from_micros(1 << random.u32(4..=16)));
        if child.try_wait().unwrap().is_none() {
            let signal = if round % 5 == 4 { Signal::INT } else { Signal::KILL };
            kill_process(Pid::from_child(&child), signal).unwrap();
        }
        let output = child.wait_with_output().unwrap();
        let stderr = String::from_utf8_lossy(&output.stderr);
        assert!(!stderr.contains("cannot"), "round {round}: {stderr}");
        stopped += usize::from(!output.status.success());
    }
    assert!(stopped > 0, "no signal came in time");
    for _ in 0..2 {
        project.run(&extract(out)).exits(0);
        assert_holds(&project, out, &lines(0..ROUNDS * LINES));
    }
}

#[test]
fn json_lines_survive_kills() {
    survives_kills("o.jsonl");
}

#[test]
fn csv_survives_kills() {
    survives_kills("o.csv");
}

#[test]
fn sqlite_survives_kills() {
    survives_kills("o.db");
}

#[test]
fn a_log_is_followed_as_it_grows_and_rotates() {
    let project = project();
    let run_all = |expected: Range<usize>| {
        for out in OUTPUTS {
            project.run(&extract(out)).exits(0);
            assert_holds(&project, out, &lines(expected.clone()));
        }
    };
    log(&project, "event 0\nevent 1\neve");
    run_all(0..2);
    log(&project, "nt 2\n");
    run_all(0..3);

    fs::rename(project.path("app.log"), project.path("app.log.1")).unwrap();
    log_lines(&project, 3..9);
    run_all(0..9);

    project.write("app.log", "event 9\n");
    run_all(0..10);
}

#[test]
fn a_deleted_output_is_made_again() {
    let project = project();
    log_lines(&project, 0..3);
    for out in OUTPUTS {
        project.run(&extract(out)).exits(0);
        fs::remove_file(project.path(out)).unwrap();
        project.run(&extract(out)).exits(0).says("read again");
        assert_holds(&project, out, &lines(0..3));
    }
}

#[test]
fn only_new_and_changed_entries_are_read() {
    let project = Project::new();
    let run = |entries: &[(u32, &str)]| {
        let item = |(id, title): &(u32, &str)| {
            format!("<item><guid>{id}</guid><title>{title}</title></item>")
        };
        project.write("feed.xml", rss(&entries.iter().map(item).collect::<String>()));
        let command = "extract feed.xml --extractor article --incremental";
        project.run(&format!("{command} --out o.db")).exits(0);
        let records = project.run(command).exits(0).records();
        records.iter().map(|record| record["title"].clone()).collect::<Value>()
    };
    assert_eq!(run(&[(2, "b"), (1, "a")]), json!(["b", "a"]));
    assert_eq!(run(&[(2, "b"), (1, "a")]), json!([]));
    assert_eq!(run(&[(3, "c"), (2, "b, corrected")]), json!(["c", "b, corrected"]));
    let titles = query(&project, "o.db", "SELECT title FROM records ORDER BY title");
    assert_eq!(titles, json!([["a"], ["b, corrected"], ["c"]]));
}

#[test]
fn runs_in_one_folder_do_not_corrupt_each_other() {
    let project = project();
    log_lines(&project, 0..20_000);
    let runs: Vec<_> =
        OUTPUTS.iter().chain(&OUTPUTS).map(|out| spawn(&project, &extract(out))).collect();
    for run in runs {
        let output = run.wait_with_output().unwrap();
        let stderr = String::from_utf8_lossy(&output.stderr);
        assert!(output.status.success() || stderr.contains("another run is writing"), "{stderr}");
    }
    for out in OUTPUTS {
        assert_holds(&project, out, &lines(0..20_000));
    }
}

#[test]
fn finished_model_calls_are_not_repeated() {
    let project = project();
    let schema = json!({"type": "object", "required": ["text", "gist"], "properties": {
        "text": {"type": "string", "x-by": "code"},
        "gist": {"type": "string", "x-by": "model"},
    }});
    project.write("schema.json", schema.to_string());
    // One call at a time, so that the fourth shows the first three to be finished.
    fs::write(project.home().join("config.toml"), "providers.openai.concurrency = 1").unwrap();
    log_lines(&project, 0..5);
    let answer = || Answer::text(json!({"gist": "an event"}));
    let script = [answer(), answer(), answer(), answer().stalled()];
    let provider = Provider::start(Api::OpenAi, script).then(move |_| answer());
    let arguments = extract("o.jsonl").replace("--fields text", "--schema schema.json");

    let mut child = provider.command(&project, &arguments).stderr(Stdio::null()).spawn().unwrap();
    wait_until(&mut child, || provider.asked().len() == 4);
    child.kill().unwrap();
    child.wait().unwrap();
    assert_eq!(provider.asked().len(), 4);

    provider.run(&project, &arguments).exits(0);
    assert_eq!(provider.asked().len(), 4 + 2);
    assert_holds(&project, "o.jsonl", &lines(0..5));
}
