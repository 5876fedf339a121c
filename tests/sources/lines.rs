use std::io::{BufRead, BufReader};
use std::process::Stdio;

use super::*;

#[test]
fn a_log_gives_the_same_lines_however_it_was_saved() {
    let clean = "one é\ntwo\n";
    let joined = [gzip("one é\n"), gzip("two\n")].concat();
    for (name, saved) in [
        ("a.log", clean.as_bytes()),
        ("a.log", b"\xef\xbb\xbfone \xc3\xa9\r\ntwo"),
        ("a.log", "one é\rtwo\r".as_bytes()),
        ("a.log", "\0\0\0\0\0\0\0\0\0one é\n \t\n\ntwo\n\n".as_bytes()),
        ("a.txt", &utf16("one é\r\ntwo\r\n")),
        ("a.log.2.gz", &joined),
        ("compressed", &gzip(clean)),
    ] {
        assert_eq!(texts(&echo_file(name, saved, "").exits(0)), ["one é", "two"]);
    }
}

#[test]
fn origins_count_blank_lines() {
    assert_eq!(origins(&echo_file("a.log", "one\n\nthree\n", "")), ["a.log:1", "a.log:3"]);
}

#[test]
fn an_undecodable_line_is_quarantined_alone_until_its_encoding_is_named() {
    let saved = b"one\ncaf\xe9\nthree\n";
    assert_eq!(texts(&echo_file("a.log", saved, "").exits(3).says("--encoding")), ["one", "three"]);
    let ran = echo_file("a.log", saved, "--encoding latin1").exits(0);
    assert_eq!(texts(&ran), ["one", "café", "three"]);
}

#[test]
fn an_overlong_line_is_quarantined_alone() {
    for megabytes in [17, 40] {
        let log = format!("one\n{}\nthree\n", "x".repeat(megabytes << 20));
        let ran = echo_file("a.log", log, "").exits(3).says("longer than 16 MB");
        assert_eq!(origins(&ran), ["a.log:1", "a.log:3"]);
    }
}

#[test]
fn starts_gathers_the_lines_of_an_entry() {
    let log = "banner\r\n1 failed\r\n  at a\r\n\r\n  at b\r\n\r\n2 fine\r\n3 last\r\n  at c";
    let ran = echo_file("a.log", log, r"--starts '^\d'").exits(0);
    assert_eq!(texts(&ran), ["banner", "1 failed\n  at a\n\n  at b", "2 fine", "3 last\n  at c"]);
    assert_eq!(origins(&ran), ["a.log:1", "a.log:2", "a.log:7", "a.log:8"]);
}

#[test]
fn gzip_that_is_cut_short_gives_its_whole_lines_and_fails() {
    let lines: Vec<_> = (0..5000).map(|number| format!("line {number} end")).collect();
    let packed = gzip(lines.join("\n"));
    let ran = echo_file("a.log.gz", &packed[..packed.len() / 2], "").says("cut short");
    let read = texts(&ran);
    assert!(read.len() > 1000 && lines.starts_with(&read) && ran.code != Some(0), "{ran}");
}

#[test]
fn a_pipe_is_answered_while_it_stays_open() {
    for (flags, sent, expected) in [
        ("", ["one\n", "two\n"], ["one", "two"]),
        (r"--starts '^\d'", ["1\n a\n", "2\n"], ["1\n a", "2"]),
        ("--as csv", ["n,m\n1,2\n", "3,4\n"], [r#"{"n":"1","m":"2"}"#, r#"{"n":"3","m":"4"}"#]),
    ] {
        let project = project();
        let mut command = command(&project, &format!("- {flags}"));
        let mut child = command
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .stderr(Stdio::null())
            .spawn()
            .unwrap();
        let mut records = BufReader::new(child.stdout.take().unwrap()).lines();
        for (sent, expected) in sent.into_iter().zip(expected) {
            child.stdin.as_ref().unwrap().write_all(sent.as_bytes()).unwrap();
            let record: Value = serde_json::from_str(&records.next().unwrap().unwrap()).unwrap();
            assert_eq!(record["text"], expected);
        }
        assert!(child.wait().unwrap().success());
    }
}
