use super::*;

#[test]
fn a_table_gives_the_same_rows_however_it_was_saved() {
    let expected =
        [json!({"name": "Café, bar", "price": "1,5"}), json!({"name": "Tea", "price": ""})];
    for (name, saved) in [
        ("a.csv", "name,price\n\"Café, bar\",\"1,5\"\nTea,\n".into()),
        ("a.CSV", "\u{feff}name;price\r\nCafé, bar;1,5\r\n;\r\nTea;\r\n;\r\n".into()),
        ("a.csv", "sep=;\rname;price;\rCafé, bar;1,5;\rTea;;".into()),
        ("a.csv", "Prices, March;\n;\nname;price\nCafé, bar;1,5\nTea;\n".into()),
        ("a.csv", "Prices\nname , price\n\"Café, bar\", \"1,5\" \n  \nTea, \n".into()),
        ("a.csv", ",,\n,name,price\n,\"Café, bar\",\"1,5\"\n,Tea,\n".into()),
        ("a.tsv", utf16("name\tprice\r\nCafé, bar\t1,5\r\nTea\t\r\n")),
    ] {
        assert_eq!(values(&echo_file(name, saved, "").exits(0)), expected);
    }
}

#[test]
fn what_stands_above_the_header_is_named() {
    let ran = echo_file("a.csv", "Exported,Monday\nBy,Ann\n\na,b,c\n1,2,3\n", "").exits(0);
    let ran = ran.says("line 4 is taken as the header, passing over `Exported,Monday`");
    assert_eq!(values(&ran), [json!({"a": "1", "b": "2", "c": "3"})]);
}

#[test]
fn a_table_that_seems_to_lack_a_header_is_pointed_out() {
    echo_file("a.csv", "Tea,1.5\nMilk,2\n", "").says("though it looks like data");
    assert!(!echo_file("a.csv", "name,2024\nTea,2\n", "").exits(0).stderr.contains("warning"));
}

#[test]
fn no_value_is_lost_to_a_missing_or_repeated_name() {
    let ran = echo_file("a.csv", ",a,a,a_2\n0,1,2,3\n", "").exits(0);
    assert_eq!(values(&ran), [json!({"column_1": "0", "a": "1", "a_3": "2", "a_2": "3"})]);
}

#[test]
fn a_malformed_row_spoils_no_other() {
    let table = "a,b\n1,\"open\n2,\"two\r\nlines\"\n3\n4,5,6\n5,5\" disk\n6,end\n";
    let ran = echo_file("a.csv", table, "").exits(3).says("quote that is not closed");
    assert_eq!(origins(&ran), ["a.csv:3", "a.csv:7", "a.csv:8"]);
    assert_eq!(
        values(&ran)[..2],
        [json!({"a": "2", "b": "two\nlines"}), json!({"a": "5", "b": "5\" disk"})]
    );
}

#[test]
fn a_table_without_rows_is_said_aloud() {
    echo_file("a.csv", "a,b\n", "").says("`a.csv` has no rows");
}

#[test]
fn json_gives_the_same_elements_in_any_layout() {
    for (name, saved) in [
        ("a.json", r#"[{"a":"],\""},{"a":[1]}]"#),
        ("a.json", "\u{feff}[\r\n {\r\n  \"a\": \"],\\\"\"\r\n },\r\n {\"a\":[1]},\r\n]\r\n"),
        ("a.json", "{\"a\":\"],\\\"\"}\n{\"a\":[1]}\n"),
        ("a.jsonl", "{\"a\":\"],\\\"\"}\r\n\r\n{\"a\":[1]}"),
        ("a.jsonl", r#"[{"a":"],\""},{"a":[1]}]"#),
        ("export", r#"[{"a":"],\""},{"a":[1]}]"#),
    ] {
        assert_eq!(
            texts(&echo_file(name, saved, "").exits(0)),
            [r#"{"a":"],\""}"#, r#"{"a":[1]}"#]
        );
    }
}

#[test]
fn malformed_json_spoils_no_other_element_or_line() {
    let ran = echo_file("a.json", r#"[{"a":1},{"a":NaN},3]"#, "").exits(3).says("not valid JSON");
    assert_eq!(origins(&ran), ["a.json#1", "a.json#3"]);
    let deep = format!("{}{}", "[".repeat(200), "]".repeat(200));
    let ran = echo_file("a.jsonl", format!("{{}}\n{deep}\n{{\"a\":\n{{}}\n"), "").exits(3);
    assert_eq!(origins(&ran.says("levels deep")), ["a.jsonl:1", "a.jsonl:4"]);
}

#[test]
fn an_array_that_is_cut_short_fails_after_its_whole_elements() {
    let ran = echo_file("a.json", r#"[{"a":1},{"a":2},"#, "").says("never closed");
    assert_eq!(texts(&ran), [r#"{"a":1}"#, r#"{"a":2}"#]);
    assert_ne!(ran.code, Some(0));
}

#[test]
fn a_row_of_totals_is_kept_and_pointed_out() {
    let ran =
        echo_file("a.csv", "a,b\nx,1\nTotal,1\n", "").exits(0).says("line 3 looks like a total");
    assert_eq!(origins(&ran), ["a.csv:2", "a.csv:3"]);
}
