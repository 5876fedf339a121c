//! Incremental outputs stopped at chosen moments, which a signal could only hit by chance.

use std::fs;
use std::io::Write;

use anyhow::Result;
use serde_json::json;
use trommel_sink::{Checkpoint, Column, ColumnType, Options, Resumed, Sink};

use super::query;
use crate::support::Project;

fn open(
    project: &Project,
    name: &str,
    stored: Option<&Checkpoint>,
) -> Result<(Box<dyn Sink>, Resumed)> {
    let mut sink = trommel_sink::open(Options {
        path: Some(project.path(name)),
        columns: vec![Column { name: "n".into(), ty: ColumnType::Integer }],
        incremental: true,
        ..Options::default()
    })?;
    let resumed = sink.resume(stored)?;
    Ok((sink, resumed))
}

fn add(sink: &mut Box<dyn Sink>, n: u32) -> Checkpoint {
    sink.write(Some(&n.to_string()), format!("{{\"n\":{n}}}\n").as_bytes()).unwrap();
    sink.commit().unwrap()
}

/// A run that commits two inputs, and dies having stored only the first checkpoint.
fn crash(project: &Project, name: &str) -> Checkpoint {
    let (mut sink, _) = open(project, name, None).unwrap();
    let stored = add(&mut sink, 1);
    add(&mut sink, 2);
    stored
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
    for (name, whole) in [("o.jsonl", "{\"n\":1}\n{\"n\":2}\n"), ("o.csv", "n\n1\n2\n")] {
        for torn in 0..=whole.len() {
            let project = Project::new();
            let (mut sink, start) = open(&project, name, None).unwrap();
            add(&mut sink, 1);
            add(&mut sink, 2);
            drop(sink);
            project.write(name, &whole[..torn]);

            let (mut sink, _) = open(&project, name, Some(&start.checkpoint)).unwrap();
            add(&mut sink, 1);
            add(&mut sink, 2);
            sink.finish().unwrap();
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
    assert!(resumed.has_other_records);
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
        let (_, resumed) = open(&project, name, Some(&stored)).unwrap();
        assert!(resumed.starts_over);
        assert!(!open(&project, name, Some(&resumed.checkpoint)).unwrap().1.starts_over);
    }
}

#[test]
fn an_input_replaces_its_rows_even_with_none() {
    let project = Project::new();
    let stored = crash(&project, "o.db");
    let (mut sink, _) = open(&project, "o.db", Some(&stored)).unwrap();
    add(&mut sink, 2);
    sink.write(Some("1"), b"").unwrap();
    sink.commit().unwrap();
    sink.write(Some("2"), b"{\"n\":9}\n").unwrap();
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
    sink.finish().unwrap();
    project.write("o.db", backup);
    assert!(open(&project, "o.db", Some(&stored)).unwrap().1.starts_over);
}

#[test]
fn a_newer_checkpoint_is_refused() {
    let project = Project::new();
    let mut stored = json!(crash(&project, "o.jsonl"));
    stored["version"] = json!(2);
    assert!(
        refusal(&project, "o.jsonl", &serde_json::from_value(stored).unwrap())
            .contains("newer trommel")
    );
}
