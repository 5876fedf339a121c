//! `--out postgres://…`, on a real server. The nights cover what a killed run leaves.

use std::path::PathBuf;

use serde_json::{Value, json};

use super::COPY;
use crate::support::postgres::{PASSWORD, Postgres};
use crate::support::{CommandExt, Project, Ran};

const FIELDS: &str = "id:int?, note?, price:number?, ok:bool?, day:date?, at:datetime?, tags:list?";

fn extract(project: &Project, records: &[Value], flags: &str) -> Ran {
    let lines: String = records.iter().map(|record| format!("{record}\n")).collect();
    project.write("copy.rs", COPY).write("in.jsonl", lines);
    project.run(&format!("extract in.jsonl --extractor copy.rs --fields '{FIELDS}' {flags}"))
}

#[test]
fn columns_are_typed_and_text_stays_text() {
    let (project, server) = (Project::new(), Postgres::start());
    let note = "\\N\t'); DROP TABLE x; --\n\\.\n\0é";
    let first = json!({ "id": 1.0, "note": note, "price": 0.1, "ok": true, "day": "0000-01-02",
        "at": "2026-02-03T04:05:06+02:00", "tags": ["\0", "\\u0000"] });
    server.run("CREATE SCHEMA shop");
    let out = format!("--out {} --table 'shop.a \"b'", server.url());
    let table = "shop.\"a \"\"b\"";
    extract(&project, &[json!({ "id": 7 }), json!({})], &out).exits(0);
    extract(&project, &[first], &out).exits(0).says("output: `postgres://127.0.0.1:");
    let expected = json!({ "id": 1, "note": note.replace('\0', "\u{fffd}"), "price": 0.1, "ok": true,
        "day": "0001-01-02 BC", "at": "2026-02-03T02:05:06+00:00", "tags": ["\u{fffd}", "\\u0000"] });
    assert_eq!(server.rows(table), [expected]);
    let types = "SELECT string_agg(udt_name, ' ' ORDER BY ordinal_position) FROM information_schema.columns WHERE table_schema = 'shop'";
    assert_eq!(server.run(types), "int8 text float8 bool date timestamptz jsonb");

    let too_big = json!({ "id": u64::MAX });
    extract(&project, &[too_big], &out).exits(1).says("`id`").says("does not fit 64 bits");
    assert_eq!(server.rows(table).len(), 1);
    server.run("CREATE TABLE records (note integer)");
    extract(&project, &[json!({})], &format!("--out {}", server.url())).exits(1).says("needs text");
}

#[test]
fn a_record_is_known_again_however_its_columns_spell_it() {
    let (project, server) = (Project::new(), Postgres::start());
    let at = json!({ "at": "2026-02-03T04:05:06+02:00", "tags": ["a", "b"], "note": "\0" });
    let records = [json!({ "id": 1, "note": "old" }), at, json!({ "id": 1, "note": "new" })];
    for (flags, rows) in [("--key id --table keyed", 2), ("--incremental --table plain", 3)] {
        for _ in 0..2 {
            extract(&project, &records, &format!("--out {} {flags}", server.url())).exits(0);
            std::fs::remove_dir_all(project.path(".trommel")).unwrap();
        }
        assert_eq!(server.rows(&flags[flags.len() - 5..]).len(), rows, "{flags}");
    }
    assert_eq!(server.run("SELECT note FROM keyed WHERE id = 1"), "new");
}

#[test]
fn the_rows_of_a_plain_run_are_known_to_a_later_job() {
    let (project, server) = (Project::new(), Postgres::start());
    let records = [json!({ "at": "2026-02-03T04:05:06.5+16:00", "tags": ["a", "b"] })];
    for flags in ["--incremental --table a", "--key id --table b"] {
        let out = format!("--out {} {}", server.url(), &flags[flags.len() - 9..]);
        extract(&project, &records, &out).exits(0);
        extract(&project, &records, &format!("--out {} {flags}", server.url())).exits(0);
        let rows = server.rows(&flags[flags.len() - 1..]);
        assert_eq!((rows.len(), &rows[0]["at"]), (1, &json!("2026-02-02T12:05:06.5+00:00")));
    }
}

#[test]
fn a_column_that_would_change_values_is_refused() {
    let (project, server) = (Project::new(), Postgres::start());
    for (column, needed) in
        [("note date", "text"), ("at date", "timestamptz"), ("at timestamp", "timestamptz")]
    {
        server.run(&format!("DROP TABLE IF EXISTS records; CREATE TABLE records ({column})"));
        let out = format!("--out {}", server.url());
        extract(&project, &[json!({})], &out).exits(1).says(&format!("needs {needed}"));
    }
}

#[test]
fn a_record_that_the_table_cannot_hold_blocks_no_other() {
    let (project, server) = (Project::new(), Postgres::start());
    let long = json!({ "note": "x".repeat(3000) });
    let records = [json!({ "note": "a" }), long, json!({ "id": u64::MAX }), json!({ "note": "b" })];
    let out = format!("--out {} --key note --incremental", server.url());
    extract(&project, &records, &out).exits(3).says("2 quarantined");
    assert_eq!(server.run("SELECT note FROM records ORDER BY note"), "a\nb");
    project.run("review").prints("the output cannot hold its record");
}

#[test]
fn a_table_that_was_renamed_is_made_anew() {
    let (project, server) = (Project::new(), Postgres::start());
    let records = [json!({ "id": 1 })];
    let run =
        |out: &str| extract(&project, &records, &format!("--out {out} --key id --incremental"));
    let rename = "ALTER TABLE records RENAME TO old";
    run(&server.url()).exits(0);
    server.run(rename);
    run(&server.url()).exits(0);
    assert_eq!([server.rows("records").len(), server.rows("old").len()], [1, 1]);
    run("o.db").exits(0);
    rusqlite::Connection::open(project.path("o.db")).unwrap().execute(rename, []).unwrap();
    run("o.db").exits(0);
    assert_eq!(
        super::query(&project, "o.db", "SELECT id FROM records, (SELECT 1 FROM old)"),
        json!([[1]])
    );
}

#[test]
fn pages_of_one_name_in_two_folders_keep_their_rows() {
    let server = Postgres::start();
    for name in ["ada", "ben"] {
        let project = crate::repeats::project();
        project.write("p.html", format!("<html><body><ul><li>{name}</li></ul></body></html>"));
        let job = crate::repeats::STRICT;
        project.run(&format!("extract p.html {job} --incremental --out {}", server.url())).exits(0);
    }
    assert_eq!(server.run("SELECT name FROM records ORDER BY name"), "ada\nben");
}

#[test]
fn the_password_is_never_stored_or_shown() {
    let (project, server) = (Project::new(), Postgres::start());
    let (url, records) = (server.url(), [json!({ "id": 1 }), json!({ "id": "bad" })]);
    let in_query = format!("{}?password={PASSWORD}", url.replace(&format!(":{PASSWORD}"), ""));
    let odd = |password| url.replace(PASSWORD, &format!("{password}{PASSWORD}"));
    for (url, exit) in [
        (&url, 3),
        (&in_query, 3),
        (&odd("x"), 1),
        (&odd("1/"), 2),
        (&odd("1?"), 2),
        (&odd("#"), 2),
    ] {
        let ran =
            extract(&project, &records, &format!("-v --out '{url}' --incremental --report r"));
        assert!(!ran.exits(exit).stderr.contains(PASSWORD), "{url}");
        assert_eq!(project.files_with(PASSWORD), [] as [PathBuf; 0], "{url}");
    }
    assert_eq!(server.rows("records").len(), 1);

    project.run("review retry").exits(1).says("PGPASSWORD");
    project.write("copy.rs", COPY.replace("input.json()?", "record! { \"id\": 2 }"));
    project.command("review retry").env("PGPASSWORD", PASSWORD).ran().exits(0);
    assert_eq!(server.run("SELECT id FROM records ORDER BY id"), "1\n2");
}
