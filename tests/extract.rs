//! The pipeline with an extractor that a person wrote, and `trommel test`.

use serde_json::json;

use crate::support::script::extractor;
use crate::support::stock::{self, code, report};
use crate::support::{CommandExt, Project, repository};

#[test]
fn every_input_is_extracted_skipped_or_quarantined_and_no_invalid_record_is_written() {
    let project = stock::project();
    let body = r#"
    match input.text() {
        "skip" => return out.skip("a comment"),
        "nothing" => return Ok(()),
        _ => out.emit(record! { "item": input.text(), "count": 1 })?,
    }
    match input.text() {
        "two" => out.emit(record! { "item": "second", "count": 2 }),
        "invalid" => out.emit(record! { "item": "second", "count": "two" }),
        "extra" => out.emit(record! { "item": "second", "count": 2, "colour": "red" }),
        "late" => bail!("failed after emitting"),
        _ => Ok(()),
    }"#;
    project.write("mine.rs", extractor(body));
    let mut command = project.command("extract - --as lines --schema stock.json --extractor mine.rs --origin --report report.json");
    let ran = command.input("one\nskip\nnothing\ninvalid\ntwo\nextra\nlate\n").ran().exits(3);
    let records = ran.records();
    let items: Vec<_> = records.iter().map(|record| record["item"].as_str().unwrap()).collect();
    assert_eq!(items, ["one", "two", "second"]);
    assert!(records[2]["_origin"].as_str().unwrap().ends_with(":5"));
    let report = report(&project);
    let counts =
        ["inputs", "extracted", "skipped", "quarantined", "records"].map(|name| &report[name]);
    assert_eq!(json!(counts), json!([7, 2, 1, 4, 3]));
    ran.says("3 records from 7 inputs (2 extracted, 1 skipped, 4 quarantined)");
}

#[test]
fn output_is_the_same_for_any_number_of_jobs_even_from_a_guest_with_state() {
    let project = Project::new();
    let body = r#"
    static SEEN: std::sync::atomic::AtomicU32 = std::sync::atomic::AtomicU32::new(0);
    out.emit(record! { "line": input.text(), "seen": SEEN.fetch_add(1, std::sync::atomic::Ordering::Relaxed) })"#;
    let lines: String = (0..60_000).map(|number| format!("{number}\n")).collect();
    project.write("mine.rs", extractor(body)).write("numbers.log", &lines);
    let [one, many] = [1, 5].map(|jobs| {
        project.run(&format!("extract numbers.log --fields 'line, seen:integer' --extractor mine.rs --jobs {jobs}")).exits(0)
    });
    assert!(one.stdout == many.stdout);
    assert!(many.records().iter().map(|record| record["line"].as_str().unwrap()).eq(lines.lines()));
}

#[test]
fn wrong_usage_exits_with_2_and_a_hint() {
    let project = stock::project();
    project.run("extract stock.log").exits(2).says("hint: pass `--schema FILE`");
    project.run("extract stock.log --extractor stock.json").exits(2).says("not an extractor");
    project.run("extract stock.log --fields a --direct --extractor x").exits(2);
}

#[test]
fn a_schemas_title_cannot_lead_out_of_the_extractors_folder() {
    let project = stock::project();
    project.write("stock.json", stock::SCHEMA.replace("Stock", "../../My StockList"));
    project
        .run("extract stock.log --schema stock.json")
        .exits(1)
        .says("`extractors/my-stock-list-lines`");
}

fn folder() -> Project {
    let project = stock::project();
    project.write("mine/extractor.rs", code("' '")).write("mine/schema.json", stock::SCHEMA);
    project.run("extract stock.log --extractor mine").exits(0);
    project
}

#[test]
fn a_folder_is_rebuilt_when_its_source_was_edited_or_its_component_replaced() {
    let project = folder();
    project.write("mine/extractor.wasm", "not this");
    assert_eq!(
        project.run("extract stock.log --extractor mine").exits(0).says("building").records(),
        stock::records(60)
    );

    project.write("mine/extractor.rs", code("' '").replace('\n', "\r\n"));
    assert!(
        !project.run("extract stock.log --extractor mine").exits(0).stderr.contains("building")
    );

    project.write("mine/extractor.rs", code("' '").replace("count.parse", "1 + count.parse"));
    assert_eq!(project.run("extract stock.log --extractor mine").records()[0]["count"], 11);
    project.run("test mine").exits(1).prints("0 of ");
    project.run("test mine --update").exits(0);
    project.run("test mine").exits(0);
}

#[test]
fn test_scores_each_field_against_answers_in_order_or_by_origin() {
    let project = folder();
    let mut expected = stock::records(60);
    expected.iter_mut().take(6).for_each(|record| record["count"] = json!(1));
    project.write(
        "in-order.jsonl",
        expected.iter().map(|record| format!("{record}\n")).collect::<String>(),
    );
    (1..)
        .zip(&mut expected)
        .for_each(|(line, record)| record["_origin"] = json!(format!("stock.log:{line}")));
    expected.reverse();
    project.write("by-origin.json", json!(expected).to_string());

    for answers in ["in-order.jsonl", "by-origin.json"] {
        let ran = project.run(&format!("test mine stock.log --expected {answers}")).exits(1);
        ran.prints("item      1.0000  1.0000  1.0000")
            .prints("count     0.9000  0.9000  0.9000")
            .prints("stock.log:6")
            .prints("54 of 60");
    }
    project.write("stock.log", stock::lines(30));
    project
        .run("test mine stock.log --expected in-order.jsonl")
        .exits(1)
        .prints("item      1.0000  0.5000");
}

#[test]
fn every_command_has_an_example_and_completions_know_them() {
    let project = Project::new();
    let (help, completions) =
        (project.run("--help").stdout, project.run("completions bash").exits(0).stdout);
    let listed = help
        .lines()
        .skip_while(|line| *line != "Commands:")
        .skip(1)
        .take_while(|line| !line.is_empty());
    let commands = listed
        .filter(|line| !line.starts_with("   "))
        .filter_map(|line| line.split_whitespace().next());
    let commands: Vec<_> = commands.filter(|command| *command != "help").collect();
    assert!(commands.contains(&"extract"));
    for command in commands {
        project
            .run(&format!("{command} --help"))
            .exits(0)
            .prints(&format!("Example:\n  trommel {command}"));
        assert!(completions.contains(command));
    }
}

#[test]
fn extraction_is_a_tool_that_keeps_to_its_grants() {
    let project = Project::new();
    project.write("open/blog.xml", std::fs::read(repository("examples/blog.xml")).unwrap());
    project
        .write("secret.xml", project.read("open/blog.xml"))
        .write("open/list.txt", "../secret.xml\nsecret.xml\n");
    let call = |source: &str| project.run(&format!(r#"call extract '{{"source": "{source}"}}'"#));
    call("open/blog.xml").exits(1).prints("trommel tools grant extract --allow-read");
    project.run("tools grant extract --allow-read open").exits(0);
    assert_eq!(call("open/blog.xml").exits(0).json()["data"].as_array().unwrap().len(), 4);
    assert!(call("@open/list.txt").exits(1).json()["data"].is_null());
}

#[test]
fn a_failed_run_says_so_in_its_report_and_no_file_is_written_over_by_mistake() {
    let project = folder();
    project
        .write("report.json", r#"{"records": 5}"#)
        .write("out.jsonl", "{}\n")
        .write("empty.log", "");
    for arguments in ["stock.log --schema missing.json", "missing.log --extractor mine"] {
        project.run(&format!("extract {arguments} --report report.json")).exits(1);
        assert!(report(&project)["error"].as_str().unwrap().contains("missing"));
    }
    let extract = |arguments: &str| {
        project.run(&format!("extract --extractor mine --out out.jsonl {arguments}"))
    };
    extract("./out.jsonl").exits(2).says("overwritten");
    extract("stock.log --report out.jsonl").exits(2);
    extract("stock.log --report missing/report.json").exits(1);
    extract("empty.log").exits(3).says("left as it is");
    assert_eq!(project.read("out.jsonl"), "{}\n");
}

#[test]
fn trying_another_schema_leaves_a_persons_own_alone() {
    let project = folder();
    project
        .run("extract stock.log --extractor mine --fields 'item, count:integer, note?'")
        .exits(0);
    assert_eq!(project.read("mine/schema.json"), stock::SCHEMA);
    project.run("test mine").exits(0);
}

#[test]
fn a_source_that_breaks_midway_does_not_replace_a_whole_output() {
    let project = folder();
    let mut packed = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::none());
    std::io::Write::write_all(&mut packed, stock::lines(60_000).as_bytes()).unwrap();
    project.write("cut.log.gz", &packed.finish().unwrap()[..400_000]).write("out.jsonl", "{}\n");
    project
        .run("extract cut.log.gz --extractor mine --out out.jsonl")
        .exits(3)
        .says("left as it is");
    assert_eq!(project.read("out.jsonl"), "{}\n");
}

#[test]
fn progress_does_not_depend_on_how_the_extractor_is_spelt() {
    let project = folder();
    let run = |name: &str| {
        project.run(&format!("extract stock.log --incremental --extractor {name}")).exits(0)
    };
    assert_eq!((run("mine").records().len(), run("./mine/").records().len()), (60, 0));
}
