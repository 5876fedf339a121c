//! Text formats, and what happens to the file that was there.

use std::fs;
use std::io::{BufRead, BufReader};
use std::os::unix::fs::{PermissionsExt, symlink};
use std::process::Stdio;

use serde_json::{Value, json};
use trommel_sink::{Destination, Options, Sink};

use super::{EXTRACT, extract, project};
use crate::support::Project;

fn open(project: &Project, name: &str) -> Box<dyn Sink> {
    let options = Options { destination: Destination::File(name.into()), ..Options::default() };
    trommel_sink::open(&project.path(""), &options).unwrap()
}

fn awkward() -> Value {
    json!([
        {"name": "no", "count": 1, "price": 1e21, "ok": true, "tags": ["2024-01-02", "a: b"]},
        {"name": " \"x\",\r\n</a>&\u{2028}", "count": null, "1 <odd\">": {"a": [], "b": "!!str"}},
    ])
}

#[test]
fn json_and_yaml_hold_the_same_records() {
    let project = project();
    for name in ["o.jsonl", "o.JSON", "o.yaml"] {
        extract(&project, &awkward(), &format!("--out {name}")).exits(0);
    }
    let lines: Value =
        project.read("o.jsonl").lines().map(|line| line.parse::<Value>().unwrap()).collect();
    assert_eq!(lines, awkward());
    assert_eq!(project.read_json("o.JSON"), awkward());
    assert_eq!(serde_saphyr::from_str::<Value>(&project.read("o.yaml")).unwrap(), awkward());
}

#[test]
fn no_records_still_make_a_valid_file() {
    let project = project();
    for name in ["o.json", "o.yaml"] {
        open(&project, name).finish().unwrap();
        assert_eq!(project.read(name), "[]\n");
    }
}

#[test]
fn xml_keeps_markup_as_text() {
    let project = project();
    let records =
        json!([{"name": "</name>&\u{1}", "count": null, "tags": ["a"], "1 <\">": {"b": []}}]);
    extract(&project, &records, "--out o.xml").exits(0);
    insta::assert_snapshot!(project.read("o.xml"), @r#"
    <?xml version="1.0" encoding="UTF-8"?>
    <records>
      <record>
        <name>&lt;/name&gt;&amp;�</name>
        <count null="true"/>
        <tags>
          <item>a</item>
        </tags>
        <field name="1 &lt;&quot;&gt;">
          <b/>
        </field>
      </record>
    </records>
    "#);
}

#[test]
fn csv_has_no_live_formula_and_loses_no_field() {
    let project = project();
    let records = json!([
        {"count": -1, "name": "=1+1", "tags": ["a", "b"]},
        {"name": " @SUM(A1)", "ok": false},
        {"name": "-2+3", "=late": "a,\n\"b\""},
        {"name": "-2.5", "price": 0.1},
    ]);
    extract(&project, &records, "--out o.csv").exits(0);
    insta::assert_snapshot!(project.read("o.csv"), @r#"
    name,count,price,ok,tags,'=late
    '=1+1,-1,,,"[""a"",""b""]",
    ' @SUM(A1),,,false,,
    '-2+3,,,,,"a,
    ""b"""
    -2.5,,0.1,,,
    "#);
}

#[test]
fn csv_gains_columns_but_is_not_added_to_under_a_foreign_header() {
    let project = project();
    project.write("o.csv", "colour,size\nred,1\n");
    extract(&project, &json!([{"name": "a"}]), "--out o.csv --incremental")
        .exits(1)
        .says("its header is `colour,size`");
    assert_eq!(project.read("o.csv"), "colour,size\nred,1\n");

    project.write("new.csv", "size,name\n1,old\n");
    extract(&project, &json!([{"name": "a", "late": 1}]), "--out new.csv --incremental").exits(0);
    assert_eq!(
        project.read("new.csv"),
        "size,name,count,price,ok,tags,late\n1,old,,,,,\n,a,,,,,1\n"
    );
}

#[test]
fn mistakes_are_found_before_any_work() {
    let project = project();
    for (flags, message) in [
        ("--out o.xlsx", "cannot tell a format"),
        ("--out o.json --incremental", "cannot add to"),
        ("--out o.json --key name", "rows can be updated"),
        ("--out o.db --key nmae", "its fields are `name`"),
        ("--out o.db --table sqlite_master", "cannot be named"),
    ] {
        extract(&project, &awkward(), flags).exits(2).says(message);
    }
    assert!(!project.path("o.db").exists());
    extract(&project, &awkward(), "--out missing/o.csv").exits(1).says("folder does not exist");
}

#[test]
fn a_failed_run_leaves_the_old_file_and_no_litter() {
    let project = project();
    project.write("in.jsonl", "{\"name\": 1}\n");
    for name in ["o.jsonl", "o.json", "o.csv", "o.yaml", "o.xml"] {
        project.write(&format!("out/{name}"), "good");
        project.run(&format!("{EXTRACT} --out out/{name}")).exits(3);
        assert_eq!(project.read(&format!("out/{name}")), "good");
    }
    let clash = json!([{"name": "a"}, {"name": "b", "NAME": "c"}]);
    extract(&project, &clash, "--out out/new.db").exits(1);
    assert_eq!(fs::read_dir(project.path("out")).unwrap().count(), 5);
}

#[test]
fn a_replaced_file_keeps_its_mode_and_links() {
    let project = project();
    project.write("real.jsonl", "old");
    fs::set_permissions(project.path("real.jsonl"), fs::Permissions::from_mode(0o600)).unwrap();
    symlink("real.jsonl", project.path("link.jsonl")).unwrap();
    extract(&project, &json!([{"name": "a"}]), "--out link.jsonl").exits(0);
    assert_eq!(project.read_json("real.jsonl"), json!({"name": "a"}));
    assert_eq!(
        fs::metadata(project.path("real.jsonl")).unwrap().permissions().mode() & 0o777,
        0o600
    );
}

#[test]
fn a_second_run_on_one_output_is_refused() {
    let project = project();
    let first = open(&project, "o.csv");
    extract(&project, &awkward(), "--out ./o.csv").exits(1).says("another run is writing to it");
    drop(first);
    extract(&project, &awkward(), "--out ./o.csv").exits(0);
}

#[test]
fn a_closed_pipe_is_a_quiet_stop() {
    let project = project();
    project.write("in.jsonl", "{\"name\":\"a\"}\n".repeat(100_000));
    let mut child =
        project.command(EXTRACT).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    let first = BufReader::new(child.stdout.take().unwrap()).lines().next().unwrap().unwrap();
    assert_eq!(first, "{\"name\":\"a\"}");
    let output = child.wait_with_output().unwrap();
    let stderr = String::from_utf8(output.stderr).unwrap();
    assert!(output.status.success() && !stderr.contains("error"), "{stderr}");
}
