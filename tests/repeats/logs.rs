use std::process::Stdio;

use super::*;
use crate::support::CommandExt;
use crate::support::site::{Reply, Site};

#[test]
fn rotated_logs_give_every_line_once() {
    for out in OUTPUTS {
        let project = project();
        let rotations =
            ["true", "mv app.log app.log.1", "gzip app.log.1", "cp app.log app.log.2; : > app.log"];
        for (number, rotation) in rotations.iter().enumerate() {
            append(&project, "app.log", &format!("{number}a\nsame\n"));
            let mut shell = std::process::Command::new("sh");
            shell.args(["-c", rotation]).current_dir(project.path("")).ran().exits(0);
            append(&project, "app.log", &format!("{number}b\n"));
            night(&project, out, &format!("'app.log*' {STRICT}")).exits(0);
        }
        assert_eq!(names(&project, out), "0a 0b 1a 1b 2a 2b 3a 3b same same same same", "{out}");
    }
}

#[test]
fn a_log_that_begins_like_the_one_before_is_no_copy_of_it() {
    let project = project();
    night(project.write("a.log", "up\ndown\n"), "o.db", &format!("a.log {STRICT}")).exits(0);
    project.write("a.log.1", "up\ndown\n").write("a.log", "up\n");
    night(&project, "o.db", &format!("a.log.1 a.log {STRICT}")).exits(0);
    assert_eq!(names(&project, "o.db"), "down up up");
}

#[test]
fn a_burst_of_failures_blocks_no_later_line_and_stays_retryable() {
    let project = project();
    project.write("a.log", format!("first\n{}last\n", "bad\n".repeat(5000)));
    for _ in 0..2 {
        night(&project, "o.jsonl", &format!("a.log {STRICT}")).exits(3).says("the quarantine");
        assert_eq!(names(&project, "o.jsonl"), "first last");
    }
    night(&project, "o.jsonl", &format!("a.log {MENDED}")).exits(0);
    assert_eq!(column(&project, "o.jsonl", "name").len(), 5002);
}

#[test]
fn another_encoding_reads_only_the_lines_that_failed() {
    let project = project();
    project.write("a.log", b"a\nb\xe5t\nc\n");
    night(&project, "o.db", &format!("a.log {STRICT}")).exits(3).says("--encoding");
    night(&project, "o.db", &format!("a.log {STRICT} --encoding windows-1252")).exits(0);
    assert_eq!(names(&project, "o.db"), "a båt c");
}

#[test]
fn a_lost_journal_or_a_second_folder_destroys_no_row() {
    for out in OUTPUTS {
        let project = project();
        night(project.write("a.log", "a\nb\n"), out, &format!("a.log {STRICT}")).exits(0);
        fs::remove_dir_all(project.path(".trommel")).unwrap();
        night(project.write("a.log", "c\nd\n"), out, &format!("a.log {STRICT}")).exits(0);
        project.write("other/a.log", "e\n");
        let other = format!(
            "-C other extract a.log --extractor ../strict.wasm --fields name --incremental --out ../{out}"
        );
        project.run(&other).exits(0);
        append(&project, "a.log", "f\n");
        night(&project, out, &format!("a.log {STRICT}")).exits(0);
        assert_eq!(names(&project, out), "a b c d e f", "{out}");
    }
}

#[test]
fn equal_lines_outlive_a_lost_journal() {
    for out in OUTPUTS {
        let project = project();
        for log in ["up\nup\nold\n", "start\ndown\ndown\n"] {
            night(project.write("a.log", log), out, &format!("a.log {STRICT}")).exits(0);
        }
        fs::remove_dir_all(project.path(".trommel")).unwrap();
        append(&project, "a.log", "up\ndown\n");
        night(&project, out, &format!("a.log {STRICT}")).exits(0);
        assert_eq!(names(&project, out), "down down down old start up up up", "{out}");
    }
}

#[test]
fn the_last_line_of_a_url_is_read() {
    let (project, site) = (project(), Site::start());
    site.serve("/a.log", Reply::ok("text/plain", "a\nb"));
    for _ in 0..2 {
        night(&project, "o.jsonl", &format!("{} {STRICT}", site.url("/a.log"))).exits(0);
        assert_eq!(names(&project, "o.jsonl"), "a b");
    }
}

#[test]
fn an_output_that_is_moved_away_under_a_stream_starts_anew() {
    let project = project();
    let mut command =
        project.command(&format!("extract - --as lines {STRICT} --incremental --out o.jsonl"));
    let mut child = command.stdin(Stdio::piped()).stderr(Stdio::null()).spawn().unwrap();
    let mut stdin = child.stdin.take().unwrap();
    stdin.write_all(b"a\n").unwrap();
    while fs::metadata(project.path("o.jsonl")).map_or(0, |it| it.len()) == 0 {
        assert!(child.try_wait().unwrap().is_none());
        std::thread::sleep(std::time::Duration::from_millis(10));
    }
    fs::rename(project.path("o.jsonl"), project.path("old.jsonl")).unwrap();
    stdin.write_all(b"b\n").unwrap();
    drop(stdin);
    assert!(child.wait().unwrap().success());
    assert_eq!([names(&project, "old.jsonl"), names(&project, "o.jsonl")], ["a", "b"]);
}

#[test]
fn rotated_copies_that_a_shell_has_listed_are_read_oldest_first() {
    let project = project();
    project.write("app.log.1", "{\"name\":\"a\",\"length\":1}\n");
    project.write("app.log", "{\"name\":\"a\",\"length\":2}\n");
    night(&project, "o.csv", &format!("app.log app.log.1 {WIDER} --key name")).exits(0);
    assert_eq!(column(&project, "o.csv", "length"), ["2"]);
}

#[test]
fn a_dropped_field_and_a_lost_journal_repeat_no_line() {
    for out in OUTPUTS {
        let project = project();
        project.write("app.log", "a\nbb\n");
        night(&project, out, &format!("app.log {WIDER}")).exits(0);
        std::fs::remove_dir_all(project.path(".trommel")).unwrap();
        night(&project, out, &format!("app.log {MENDED}")).exits(0);
        assert_eq!(names(&project, out), "a bb", "{out}");
    }
}
