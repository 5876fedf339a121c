//! Incremental outputs stopped at chosen moments, which a signal could only hit by chance.

use std::fs;
use std::io::Write;

use anyhow::Result;
use serde_json::json;
use trommel_schema::DataType;
use trommel_sink::{Checkpoint, Column, Destination, Options, Resumed, Sink};

use super::query;
use crate::support::Project;

fn open(
    project: &Project,
    name: &str,
    done: Option<&Checkpoint>,
) -> Result<(Box<dyn Sink>, Resumed)> {
    open_staged(project, name, done, None)
}

fn open_staged(
    project: &Project,
    name: &str,
    done: Option<&Checkpoint>,
    staged: Option<&Checkpoint>,
) -> Result<(Box<dyn Sink>, Resumed)> {
    let options = Options {
        destination: Destination::File(name.into()),
        columns: vec![Column { name: "n".into(), ty: DataType::Integer }],
        incremental: true,
        ..Options::default()
    };
    let mut sink = trommel_sink::open(&project.path(""), &options)?;
    let resumed = sink.resume(done, staged)?;
    Ok((sink, resumed))
}

/// Adds a record, and stops short of the commit.
fn prepare(sink: &mut Box<dyn Sink>, n: u32) -> Checkpoint {
    sink.add(&n.to_string(), &format!("{{\"n\":{n}}}\n")).unwrap();
    sink.prepare().unwrap()
}

fn add(sink: &mut Box<dyn Sink>, n: u32) -> Checkpoint {
    let checkpoint = prepare(sink, n);
    sink.commit().unwrap();
    checkpoint
}

/// A run that commits one input, and dies before it has staged the second.
fn crash(project: &Project, name: &str) -> Checkpoint {
    let (mut sink, _) = open(project, name, None).unwrap();
    let stored = add(&mut sink, 1);
    prepare(&mut sink, 2);
    stored
}

fn rows(sink: &mut Box<dyn Sink>) -> Vec<String> {
    let mut rows = Vec::new();
    let mut keep = |row: &str, _: Option<&str>| {
        rows.push(row.to_owned());
        Ok(())
    };
    sink.scan(0, &mut keep).unwrap();
    rows
}

fn refusal(project: &Project, name: &str, stored: &Checkpoint) -> String {
    let before = project.read(name);
    let error = open(project, name, Some(stored)).err().expect("a refusal");
    assert_eq!(project.read(name), before);
    trommel_error::render(&error)
}

fn append(project: &Project, name: &str, text: &str) {
    let mut file = fs::File::options().append(true).open(project.path(name)).unwrap();
    file.write_all(text.as_bytes()).unwrap();
}

#[test]
fn a_write_torn_at_any_byte_is_undone() {
    for (name, header, whole) in
        [("o.jsonl", 0, "{\"n\":1}\n{\"n\":2}\n"), ("o.csv", 2, "n\n1\n2\n")]
    {
        for torn in header..=whole.len() {
            let project = Project::new();
            let (mut sink, _) = open(&project, name, None).unwrap();
            let start = sink.prepare().unwrap();
            sink.commit().unwrap();
            prepare(&mut sink, 1);
            prepare(&mut sink, 2);
            drop(sink);
            project.write(name, &whole[..torn]);

            let (mut sink, _) = open(&project, name, Some(&start)).unwrap();
            add(&mut sink, 1);
            add(&mut sink, 2);
            drop(sink);
            assert_eq!(project.read(name), whole);
            assert_eq!(fs::read_dir(project.path("")).unwrap().count(), 1);
        }
    }
}

#[test]
fn what_others_wrote_is_never_cut() {
    let project = Project::new();
    let stored = crash(&project, "crashed.jsonl");
    append(&project, "crashed.jsonl", "{\"mine\":1}\n");
    assert!(refusal(&project, "crashed.jsonl", &stored).contains("something was added"));

    let (mut sink, _) = open(&project, "finished.jsonl", None).unwrap();
    let stored = add(&mut sink, 1);
    sink.finish().unwrap();
    drop(sink);
    append(&project, "finished.jsonl", "x");
    assert!(refusal(&project, "finished.jsonl", &stored).contains("first 8 bytes"));

    let stored = crash(&project, "edited.jsonl");
    for edited in ["{\"n\":7}\n{\"n\":2}\n", "{}\n"] {
        project.write("edited.jsonl", edited);
        assert!(refusal(&project, "edited.jsonl", &stored).contains("replaced or edited"));
    }
}

#[test]
fn a_file_from_elsewhere_is_added_to_on_a_new_line() {
    let project = Project::new();
    project.write("o.csv", "\u{feff}n\r\n0");
    let (mut sink, resumed) = open(&project, "o.csv", None).unwrap();
    assert_eq!(resumed.unaccounted, Some(0));
    add(&mut sink, 1);
    assert_eq!(project.read("o.csv"), "\u{feff}n\r\n0\n1\n");
}

#[test]
fn a_lost_output_starts_over_until_that_is_stored() {
    for name in ["o.jsonl", "o.csv", "o.db"] {
        let project = Project::new();
        let stored = crash(&project, name);
        assert!(!open(&project, name, Some(&stored)).unwrap().1.starts_over);
        fs::remove_file(project.path(name)).unwrap();
        assert!(open(&project, name, Some(&stored)).unwrap().1.starts_over);
        let (mut sink, resumed) = open(&project, name, Some(&stored)).unwrap();
        assert!(resumed.starts_over);
        let stored = add(&mut sink, 1);
        drop(sink);
        assert!(!open(&project, name, Some(&stored)).unwrap().1.starts_over);
    }
}

#[test]
fn an_input_replaces_its_rows_even_with_none() {
    let project = Project::new();
    let stored = crash(&project, "o.db");
    let (mut sink, _) = open(&project, "o.db", Some(&stored)).unwrap();
    add(&mut sink, 2);
    sink.replace_input("1", None, "").unwrap();
    sink.commit().unwrap();
    sink.replace_input("2", None, "{\"n\":9}\n").unwrap();
    drop(sink);
    assert_eq!(query(&project, "o.db", "SELECT n FROM records"), json!([[2]]));
}

#[test]
fn a_database_restored_from_a_backup_starts_over() {
    let project = Project::new();
    let (mut sink, _) = open(&project, "o.db", None).unwrap();
    add(&mut sink, 1);
    let backup = fs::read(project.path("o.db")).unwrap();
    let stored = add(&mut sink, 2);
    drop(sink);
    project.write("o.db", backup);
    assert!(open(&project, "o.db", Some(&stored)).unwrap().1.starts_over);
}

#[test]
fn a_staged_edit_has_happened_whole_or_not_at_all() {
    for name in ["o.jsonl", "o.csv", "o.db"] {
        for commits in [false, true] {
            let project = Project::new();
            let (mut sink, _) = open(&project, name, None).unwrap();
            let done = add(&mut sink, 1);
            sink.supersede(trommel_sink::fingerprint(r#"{"n":1}"#, None), "", r#"{"n":7}"#)
                .unwrap();
            let staged = prepare(&mut sink, 2);
            if commits {
                sink.commit().unwrap();
            }
            drop(sink);

            let (mut sink, resumed) =
                open_staged(&project, name, Some(&done), Some(&staged)).unwrap();
            let expected: &[_] =
                if commits { &[r#"{"n":7}"#, r#"{"n":2}"#] } else { &[r#"{"n":1}"#] };
            assert_eq!(resumed.is_staged_done, commits, "{name}");
            assert_eq!(rows(&mut sink), expected, "{name}");
        }
    }
}

#[test]
fn a_newer_checkpoint_is_refused() {
    let newer: Checkpoint = serde_json::from_value(json!({ "version": 3 })).unwrap();
    assert!(newer.check().unwrap_err().to_string().contains("newer trommel"));
}

#[test]
fn a_record_has_the_same_fingerprint_when_any_sink_gives_it_back() {
    let texts = [
        "",
        "a",
        "=1+1",
        "'=1",
        "'",
        "007",
        "1.0",
        "-",
        " x ",
        "a,\"b\"\n",
        "true",
        "null",
        "[1]",
        "é\u{0}",
    ];
    let numbers = ["0", "-7", "2.0", "0.10", "1e21", "1E2", "9007199254740992", "null"];
    let mut random = fastrand::Rng::with_seed(1);
    let records: Vec<String> = (0..300)
        .map(|_| {
            let (text, number) = (json!(random.choice(texts)), random.choice(numbers).unwrap());
            let integer = random.choice(["1", "-3", "18446744073709551615", "null"]).unwrap();
            let (flag, any) = (
                json!(random.choice([Some(true), Some(false), None])),
                json!([text, random.u8(..)]),
            );
            format!(
                r#"{{"t":{text},"n":{number},"i":{integer},"b":{flag},"j":{any},"late":{text}}}"#
            )
        })
        .collect();
    let types = [
        ("t", DataType::Text),
        ("n", DataType::Number),
        ("i", DataType::Integer),
        ("b", DataType::Boolean),
        ("j", DataType::Json),
    ];
    for name in ["o.jsonl", "o.csv", "o.db"] {
        let project = Project::new();
        let columns = types.clone().map(|(name, ty)| Column { name: name.into(), ty }).into();
        let options = Options {
            destination: Destination::File(name.into()),
            columns,
            incremental: true,
            ..Options::default()
        };
        let mut sink = trommel_sink::open(&project.path(""), &options).unwrap();
        sink.resume(None, None).unwrap();
        sink.add("", &(records.join("\n") + "\n")).unwrap();
        sink.prepare().unwrap();
        let rows = rows(&mut sink);
        assert_eq!(rows.len(), records.len());
        for (row, record) in rows.iter().zip(&records) {
            let [kept, given] = [row, record].map(|it| trommel_sink::fingerprint(it, None));
            assert_eq!(kept, given, "{name}: {record} came back as {row}");
        }
    }
}
