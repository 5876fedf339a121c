//! What the release 74510e6 stored, and a program that was written against it.
//!
//! `released/make` had that binary store these files. Never edit them, nor `program.rs`.

#[path = "released/program.rs"]
mod program;

use std::fs;
use std::io::Write;

use rusqlite::Connection;
use serde_json::json;

use crate::sinks::query;
use crate::support::site::{Reply, Site};
use crate::support::{CommandExt, Project, Ran, cache, repository};

const JOBS: &str = include_str!("released/jobs.txt");
const FEED: &str = "http://news.test/feed.xml?token=MADEUP0001";

/// Every output of [`JOBS`], with the number of records that the release wrote to it.
const OUTPUTS: [(&str, usize); 12] = [
    ("log.jsonl", 5),
    ("log.csv", 5),
    ("log.db", 5),
    ("piped.jsonl", 5),
    ("rows.jsonl", 3),
    ("rows.db", 3),
    ("keyed.db", 2),
    ("events.csv", 2),
    ("pages.jsonl", 3),
    ("pages.db", 3),
    ("feed.jsonl", 2),
    ("feed.db", 2),
];

/// The stored project, on the day after it was stored.
fn upgraded() -> Project {
    let (project, stored) = (Project::new(), repository("tests/released/74510e6"));
    for entry in walkdir::WalkDir::new(&stored) {
        let entry = entry.unwrap();
        let copy = project.home().with_file_name(entry.path().strip_prefix(&stored).unwrap());
        match entry.file_type().is_dir() {
            true => fs::create_dir_all(copy).unwrap(),
            false => _ = fs::copy(entry.path(), copy).unwrap(),
        }
    }
    let yesterday = "(unixepoch() - 86400) * 1000";
    let sql = format!("UPDATE memos SET used = {yesterday}; UPDATE runs SET started = {yesterday}");
    Connection::open(project.path(".trommel/journal.db")).unwrap().execute_batch(&sql).unwrap();
    project
}

fn append(project: &Project, name: &str, text: &str) {
    let mut file = fs::File::options().append(true).open(project.path(name)).unwrap();
    file.write_all(text.as_bytes()).unwrap();
}

/// Runs every job with `flags`, and returns the one that writes to stdout.
fn run_jobs(project: &Project, flags: &str) -> Ran {
    let proxy = Site::start();
    proxy.serve(FEED, Reply::ok("text/xml", project.read("feed.xml")));
    let ran = JOBS.lines().map(|job| {
        let mut command = project.command(&format!("{job} --frozen {flags}"));
        let ran = command.env("http_proxy", proxy.url("")).input(project.read("stock.log")).ran();
        assert!(matches!(ran.code, Some(0 | 3)) && !ran.stderr.contains("failed source"), "{ran}");
        ran
    });
    ran.collect::<Vec<_>>().remove(3)
}

fn count(project: &Project, output: &str) -> usize {
    match output.rsplit('.').next() {
        Some("db") => query(project, output, "SELECT 1 FROM records").as_array().unwrap().len(),
        extension => project.read(output).lines().count() - usize::from(extension == Some("csv")),
    }
}

#[track_caller]
fn assert_gained(project: &Project, added: usize) {
    let expected = OUTPUTS.map(|(output, stored)| (output, stored + added));
    assert_eq!(OUTPUTS.map(|(output, _)| (output, count(project, output))), expected);
}

fn model_calls(project: &Project) -> usize {
    fs::read_to_string(project.home().join("calls")).unwrap_or_default().lines().count()
}

#[test]
fn every_job_goes_on_where_it_was() {
    let project = upgraded();
    assert_eq!(run_jobs(&project, "").stdout, "");
    assert_gained(&project, 0);

    append(&project, "stock.log", "bolt 12\n");
    append(&project, "prices.csv", "C,30\n");
    append(&project, "events.jsonl", "{\"sku\":\"C\",\"price\":\"3\"}\n");
    project.write("pages/c.html", "<html><body><li>stool");
    let entry = "<item><guid>3</guid><title>Third</title></item></channel>";
    project.write("feed.xml", project.read("feed.xml").replace("</channel>", entry));
    assert_eq!(run_jobs(&project, "").records(), [json!({"item": "bolt", "count": 12})]);
    assert_gained(&project, 1);
    assert_eq!(model_calls(&project), 0);
}

#[test]
fn its_quarantine_is_retried_into_each_output() {
    let project = upgraded();
    let source = "extractors/stock-lines/extractor.rs";
    project.write(source, project.read(source).replace("(\" \")", "([' ', '='])"));
    assert_eq!(run_jobs(&project, "").records(), [json!({"item": "nut", "count": 4})]);
    for output in ["log.jsonl", "log.csv", "log.db", "piped.jsonl"] {
        assert_eq!(count(&project, output), 6, "{output}");
    }
    project.run("extract stopped.log --schema stock.json --incremental --out stopped.jsonl");
    assert_eq!(count(&project, "stopped.jsonl"), 1100);
}

#[test]
fn redoing_its_jobs_repeats_no_record() {
    let project = upgraded();
    run_jobs(&project, "--redo");
    assert_gained(&project, 0);
    assert_eq!(run_jobs(&project, "").stdout, "");
    assert_gained(&project, 0);
}

#[test]
fn its_outputs_repeat_no_record_without_its_journal() {
    let project = upgraded();
    fs::remove_dir_all(project.path(".trommel")).unwrap();
    run_jobs(&project, "");
    assert_gained(&project, 0);
}

#[test]
fn a_run_that_it_left_half_written_is_completed() {
    let project = upgraded();
    project.run("extract killed.log --schema stock.json --frozen --incremental --out killed.jsonl");
    let expected = project.read("log.jsonl") + "{\"item\":\"clamp\",\"count\":9}\n";
    assert_eq!(project.read("killed.jsonl"), expected);
}

#[test]
fn no_judged_answer_is_paid_for_again() {
    let project = upgraded();
    for _ in 0..2 {
        let ran = project.run("extract pages --extractor items/extractor.wasm --schema mood.json");
        assert_eq!(ran.exits(0).records()[2], json!({"name": "sofa", "mood": "calm"}));
    }
    assert_eq!(model_calls(&project), 0);
}

#[test]
fn its_runs_grants_proposal_and_recording_are_whole() {
    let project = upgraded();
    project.run("runs show 1").exits(0).prints("attempt 1 (write) passed");
    project.run("tools").exits(0).prints("--allow-http news.test --allow-env NEWS_TOKEN");
    project.run("history extractors/stock-lines").exits(0).prints("version 1 (current)");
    project.run("review accept proposed").exits(0);

    project.write("stock.log", project.read("stock.log").replace("nut=4\n", ""));
    let replay = "--model replay:stock.replay.json --cross-check 0 --extractor replayed";
    let ran = project.run(&format!("extract stock.log --schema stock.json {replay}"));
    assert_eq!(ran.exits(0).stdout, project.read("log.jsonl"));
}

#[tokio::test]
async fn its_program_runs_its_extractor() {
    let project = upgraded();
    let folder = project.path("extractors/stock-lines");
    let said = program::embed(&folder, &project.home(), &cache()).await.unwrap();
    assert_eq!(said[0], r#"{"item":"bolt","count":12}"#);
    assert!(said[1].starts_with("Failed(\"expected an item"), "{said:?}");
    assert!(said.last().unwrap().contains("--allow-read"), "{said:?}");
}
