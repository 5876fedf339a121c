//! The quarantine: listing, showing, retrying and dismissing.

use crate::support::Project;
use crate::support::stock::{self, code, report};

const EXTRACT: &str =
    "extract stock.log --schema stock.json --extractor mine.rs --report report.json";

/// Twenty good lines, one with another separator, and one with a count below zero.
fn project() -> Project {
    let project = stock::project();
    project
        .write("mine.rs", code("' '"))
        .write("stock.log", stock::lines(20) + "nut=4\ncog\x1b[2J -1\n");
    project
}

#[test]
fn inputs_are_listed_by_kind_and_shown_as_text_and_do_not_pile_up() {
    let project = project();
    project.run("review").exits(0).says("nothing to review");
    project.run(EXTRACT).exits(3).says("2 quarantined").says("trommel review");
    project.run(EXTRACT).exits(3);
    let listed = project
        .run("review")
        .exits(0)
        .prints("1 input: error: mine.rs:5")
        .prints("1 input: invalid record");
    assert!(!listed.stdout.contains('\x1b'));

    let entries = project.run("review --json").json()["quarantine"].take();
    assert_eq!(entries.as_array().unwrap().len(), 2);
    project
        .run(&format!("review show {}", entries[0]["id"]))
        .prints("stock.log:21")
        .prints("nut=4");
    project.run("review show 999").exits(1).says("no input 999");
}

#[test]
fn a_dismissed_input_is_still_counted_but_needs_no_attention() {
    let project = project();
    project.run(EXTRACT).exits(3);
    project.run("review dismiss").exits(2);
    project.run("review dismiss --all").exits(0).says("dismissed 2 inputs");
    project.run(EXTRACT).exits(0);
    assert_eq!(report(&project)["quarantined"], 2);
}

#[test]
fn a_retry_adds_to_an_incremental_output_once() {
    let project = project();
    let arguments = format!("{EXTRACT} --incremental --origin --out out.jsonl");
    project.run(&arguments).exits(3);
    project.write("mine.rs", code("[' ', '=']"));
    project.run("review retry").exits(3).says("1 extracted");
    project.run("review retry").exits(3).says("0 extracted");
    project.run(&arguments).says("0 extracted");
    let output = project.read("out.jsonl");
    assert_eq!(
        output.lines().skip(20).collect::<Vec<_>>(),
        [r#"{"item":"nut","count":4,"_origin":"stock.log:21"}"#]
    );
}

#[test]
fn a_run_where_nearly_everything_fails_stops_early_and_keeps_the_old_output() {
    let project = project();
    project.write("stock.log", "nonsense\n".repeat(100_000)).write("out.jsonl", "{}\n");
    let ran = project.run(&format!("{EXTRACT} --out out.jsonl")).exits(1);
    ran.says("nearly everything fails").says("expected an item and a count");
    assert_eq!(project.run("review --json").json()["quarantine"].as_array().unwrap().len(), 100);
    assert_eq!(
        (&report(&project)["quarantined"], project.read("out.jsonl")),
        (&100.into(), "{}\n".into())
    );
}

#[test]
fn an_incremental_run_retries_its_quarantine_once_the_extractor_has_changed() {
    let project = project();
    let arguments = format!("{EXTRACT} --incremental --out out.jsonl");
    project.run(&arguments).exits(3);
    project.run(&arguments).exits(3).says("from 0 inputs");
    project.write("mine.rs", code("[' ', '=']"));
    project.run(&arguments).exits(3).says("1 extracted");
    project.run("review dismiss --all").exits(0);
    project.run(&arguments).exits(0).says("from 0 inputs");
    assert_eq!(project.read("out.jsonl").lines().count(), 21);
}

#[test]
fn an_incremental_run_in_which_all_fails_can_be_retried_whole() {
    let project = project();
    let arguments = format!("{EXTRACT} --incremental --out out.jsonl");
    project.write("stock.log", "nut=4\n".repeat(3000));
    project.run(&arguments).exits(1);
    project.write("mine.rs", code("[' ', '=']"));
    project.run("review retry").exits(0).says("3000 extracted");
    project.run(&arguments).exits(0);
    assert_eq!(project.read("out.jsonl").lines().count(), 3000);
    project.run("review").says("nothing to review");
}
