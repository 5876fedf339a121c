//! `--items` and `--grep`.

use serde_json::{Value, json};

use super::{echo, echo_file, origins, project, texts, values};
use crate::support::script::{Script, Task};

#[test]
fn each_element_of_a_name_is_an_input_that_parses_alone() {
    let xml = b"<?xml version='1.0' encoding='latin1'?>\r\n<!DOCTYPE shop [<!ENTITY e 'x'>]>\n\
        <shop xmlns:g='urn:g' xmlns:u='urn:u'><!-- <item>no</item> --><items>\n\
        <item a='>'><g:price>caf\xe9</g:price><item/>\r\n<![CDATA[</item>]]></item><g:item/></items></shop>";
    let ran = echo_file("a.xml", xml, "--items item").exits(0);
    assert_eq!(
        texts(&ran),
        [
            "<item xmlns:g=\"urn:g\" a='>'><g:price>café</g:price><item/>\n<![CDATA[</item>]]></item>",
            "<g:item xmlns:g=\"urn:g\"/>"
        ]
    );
    assert_eq!(origins(&ran), ["a.xml#1", "a.xml#2"]);
    echo_file("a.xml", xml, "--items product")
        .exits(3)
        .says("nothing that `--items product` selects");
}

#[test]
fn damaged_xml_costs_its_own_elements_and_is_never_taken_for_whole() {
    let ran =
        echo_file("a.xml", "<r><i>1</i><i>2<i>3</i></r>", "--items i").exits(3).says("no end tag");
    assert_eq!(texts(&ran), ["<i>1</i>", "<i>3</i>"]);
    for cut in ["<r><i>1</i>", "<r><i>1</i><i", "<r><i>1</i><i>2"] {
        assert_eq!(
            texts(&echo_file("a.xml", cut, "--items i").exits(3).says("cut short")),
            ["<i>1</i>"]
        );
    }
}

/// Any JSON, with keys and strings that look like the way to the items.
fn noise(random: &mut fastrand::Rng, depth: u8) -> Value {
    const WORDS: [&str; 6] = ["rows", "a/b", "\"]}", "\\", "[{", "é,"];
    let count = random.usize(..4);
    match random.u8(..if depth == 0 { 2 } else { 4 }) {
        0 => json!(random.i16(..)),
        1 => json!(random.choice(WORDS)),
        2 => (0..count).map(|_| noise(random, depth - 1)).collect(),
        _ => {
            (0..count).map(|_| (random.choice(WORDS).unwrap(), noise(random, depth - 1))).collect()
        }
    }
}

#[test]
fn a_pointer_selects_what_serde_json_selects() {
    let (mut random, pointer) = (fastrand::Rng::with_seed(3), "/a~1b/1/rows");
    let (mut text, mut expected) = (String::new(), Vec::new());
    // Enough to cross many buffers.
    while text.len() < 1 << 20 {
        let [a, b, c, d, e] = [0; 5].map(|_| noise(&mut random, 4));
        let document =
            json!({ "rows": a, "a/b": [b, { "x": c, "rows": [d, { "rows": [1] }] }, e] });
        expected.extend(document.pointer(pointer).unwrap().as_array().unwrap().clone());
        text += &if random.bool() { format!("{document:#}") } else { format!("{document}\n") };
    }
    assert!(
        values(&echo_file("a.json", &text, &format!("--items {pointer}")).exits(0)) == expected
    );
    echo_file("a.json", r#"{"data": [1]}"#, "--items /rows").exits(3).says("nothing that");
    echo_file("a.json", r#"{"rows": [1], "more": ["#, "--items /rows").exits(3).says("cut short");
}

#[test]
fn grep_counts_the_rest_as_skipped() {
    let project = project();
    project.write("a.log", b"INFO caf\xe9\nERROR one\n  at a\nINFO fine\nERROR two\n");
    assert_eq!(origins(&echo(&project, "a.log --grep ^ERROR").exits(0)), ["a.log:2", "a.log:5"]);
    let report = project.read_json("report.json");
    assert_eq!(json!([report["inputs"], report["skipped"]]), json!([5, 3]));
    let entries = echo(&project, r"a.log --grep 'at a' --starts '^\w' --limit 1").exits(0);
    assert_eq!(texts(&entries), ["ERROR one\n  at a"]);
    echo(&project, "a.log --grep FATAL").exits(3).says("`--grep` selects nothing");
    echo(&project, "a.log --grep FATAL --incremental --out o.jsonl").exits(0);
}

#[test]
fn a_folder_of_txt_files_mentions_the_other_reading_before_the_model_is_asked() {
    let project = project();
    Script::new(&project).on(Task::Write, &["No."]);
    project.write("notes/a.txt", "Dear Ada,\nthanks.").write("notes/b.txt", "Dear Bo,\nno.");
    // This run ends with the model's failure, before any input is run.
    project.run("extract notes --fields name --tries 1").exits(1).says("`--as text`");
    assert!(!echo(&project, "notes --as lines").exits(0).stderr.contains("--as text"));
}
