//! Records as rows.

use rusqlite::Connection;
use serde_json::json;

use super::{extract, project, query};

#[test]
fn columns_are_typed_and_names_stay_names() {
    let project = project();
    let records = json!([
        {"name": "007", "count": 3, "price": 2, "ok": true, "tags": ["a"]},
        {"name": "'); DROP TABLE x; --", "count": u64::MAX, "a\" TEXT); --": {"b": 1}},
    ]);
    extract(&project, &records, r#"--out o.db --table 'my "x"'"#).exits(0);
    assert_eq!(
        query(&project, "o.db", r#"SELECT name, type FROM pragma_table_info('my "x"')"#),
        json!([
            ["name", "TEXT"],
            ["count", "INTEGER"],
            ["price", "REAL"],
            ["ok", "BOOLEAN"],
            ["tags", "TEXT"],
            ["a\" TEXT); --", ""]
        ])
    );
    assert_eq!(
        query(&project, "o.db", r#"SELECT * FROM "my ""x""""#),
        json!([
            ["007", 3, 2.0, 1, "[\"a\"]", null],
            ["'); DROP TABLE x; --", "18446744073709551615", null, null, null, "{\"b\":1}"],
        ])
    );
}

#[test]
fn a_plain_run_replaces_only_its_own_rows() {
    let project = project();
    let setup =
        "CREATE TABLE records (name TEXT, mine TEXT); INSERT INTO records VALUES ('old', 'x');
                 CREATE TABLE other (n); INSERT INTO other VALUES (1);";
    Connection::open(project.path("o.db")).unwrap().execute_batch(setup).unwrap();

    extract(&project, &json!([{"name": "a"}, {"name": "b", "NAME": "c"}]), "--out o.db")
        .exits(1)
        .says("ignores case");
    assert_eq!(query(&project, "o.db", "SELECT * FROM records"), json!([["old", "x"]]));

    extract(&project, &json!([{"name": "new", "count": 2}]), "--out o.db").exits(0);
    assert_eq!(
        query(&project, "o.db", "SELECT name, mine, count, n FROM records, other"),
        json!([["new", null, 2, 1]])
    );
}

#[test]
fn a_key_upserts_and_keeps_columns_added_by_hand() {
    let project = project();
    let rows = || query(&project, "o.db", "SELECT count, name, seen FROM records ORDER BY name");
    let first = json!([{"count": 1, "name": "a"}, {"count": 2, "name": "b"}, {"name": "keyless"}]);
    extract(&project, &first, "--out o.db --key count").exits(0);
    let mark = "ALTER TABLE records ADD seen; UPDATE records SET seen = 1 WHERE count";
    Connection::open(project.path("o.db")).unwrap().execute_batch(mark).unwrap();

    let second = json!([{"count": 2, "name": "c"}, {"count": 3, "name": "c"}, {"name": "keyless"}]);
    extract(&project, &second, "--out o.db --key count").exits(0);
    assert_eq!(rows(), json!([[1, "a", 1], [2, "c", 1], [3, "c", null], [null, "keyless", null]]));

    extract(&project, &second, "--out o.db --key name").exits(1).says("already share a `name`");
    extract(&project, &json!([{"count": 1, "name": "x"}, {"count": 1, "name": "y"}]), "--out o.db")
        .exits(0);
    assert_eq!(rows(), json!([[1, "x", null], [1, "y", null]]));
}

#[test]
fn what_would_be_damaged_is_refused() {
    let project = project();
    let records = json!([{"name": "007"}]);
    Connection::open(project.path("o.db"))
        .unwrap()
        .execute_batch("CREATE TABLE records (name INTEGER)")
        .unwrap();
    extract(&project, &records, "--out o.db")
        .exits(1)
        .says("`name` is INTEGER, but the schema needs TEXT");

    project.write("notes.db", "these are my notes");
    extract(&project, &records, "--out notes.db").exits(1).says("not a database");
    assert_eq!(project.read("notes.db"), "these are my notes");
}
