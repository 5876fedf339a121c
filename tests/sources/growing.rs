//! Sources that change between incremental runs.

use std::fs::File;
use std::time::{Duration, SystemTime};

use super::*;

/// Saves the file, and gives what an incremental run then finds new in it.
fn after_saving(project: &Project, name: &str, contents: impl AsRef<[u8]>, flags: &str) -> Ran {
    echo(project.write(name, contents), &format!("{name} --incremental {flags}"))
}

#[test]
fn a_log_resumes_after_its_last_whole_line() {
    let project = project();
    let run = |contents: &str| after_saving(&project, "a.log", contents, "").exits(0);
    assert_eq!(texts(&run("one\ntw").says("line 2 is left for a later run")), ["one"]);
    let ran = run("one\ntwo\none\n");
    assert_eq!(texts(&ran), ["two", "one"]);
    assert_eq!(origins(&ran), ["a.log:2", "a.log:3"]);
    assert_eq!(run("one\ntwo\none\n").stdout, "");
    assert_eq!(statuses(&project), ["ok 0"]);
}

#[test]
fn a_rotated_log_starts_over() {
    let project = project();
    let run = |contents: &str| after_saving(&project, "a.log", contents, "").exits(0);
    run("one\ntwo\n");
    assert_eq!(texts(&run("one\n").says("rotated")), ["one"]);
    assert_eq!(texts(&run("uno\ndos\n").says("rotated")), ["uno", "dos"]);
}

#[test]
fn a_settled_log_needs_no_final_line_break() {
    let project = project();
    let log = File::options().write(true).open(project.write("a.log", "one\ntwo").path("a.log"));
    log.unwrap().set_modified(SystemTime::now() - Duration::from_secs(2 * 3600)).unwrap();
    assert_eq!(texts(&echo(&project, "a.log --incremental").exits(0)), ["one", "two"]);
    let ran = after_saving(&project, "a.log", "one\ntwo more\nthree\n", "").exits(3);
    assert_eq!(texts(&ran.says("had read as complete")), ["three"]);
}

#[test]
fn an_entry_is_not_split_by_an_unfinished_line() {
    let project = project();
    let run = |contents: &str| after_saving(&project, "a.log", contents, r"--starts '^\d'");
    assert_eq!(texts(&run("1\n a\n2\n b")), ["1\n a"]);
    assert_eq!(texts(&run("1\n a\n2\n bc\n")), ["2\n bc"]);
}

#[test]
fn rows_are_known_by_their_content_wherever_they_move() {
    let project = project();
    let run = |contents: &str| values(&after_saving(&project, "a.csv", contents, "").exits(0));
    assert_eq!(run("n\n1\n2\n").len(), 2);
    assert_eq!(run("n\n3\n2\n1\n2\n"), [json!({"n": "3"}), json!({"n": "2"})]);
}
