//! A model writes an extractor, and is told what is wrong with it until it passes.

use serde_json::json;

use crate::support::script::Task::{Read, Write};
use crate::support::script::{Script, extractor, fenced};
use crate::support::site::{Reply, Site};
use crate::support::stock::{self, EXTRACT, FOLDER, code, report};
use crate::support::{CommandExt, Project, repository};

fn right() -> String {
    fenced(&code("' '"))
}

#[test]
fn an_extractor_is_written_once_and_then_needs_no_model_or_compiler() {
    let project = stock::project();
    let model = Script::new(&project);
    model.on(Write, &[right()]);
    assert_eq!(project.run(EXTRACT).exits(0).records(), stock::records(60));
    model.was_told(Write, 1, &["\"minimum\": 0", "record!", "<input"]);
    assert!(model.prompts(Write)[0].matches("<input").count() < 30, "most inputs stay unseen");
    assert_eq!(report(&project)["model_calls"], 1);

    std::fs::remove_file(project.home().join("config.toml")).unwrap();
    for arguments in [EXTRACT, &format!("extract stock.log --extractor {FOLDER} --frozen")] {
        let mut bare = project.command(arguments);
        let again = bare.env("PATH", "").env("TROMMEL_RUSTC", "/nowhere").ran();
        assert_eq!(again.exits(0).says("0 model calls").records(), stock::records(60));
    }
    project.run(&format!("test {FOLDER}")).exits(0).prints("exactly right");
}

#[test]
fn each_kind_of_failure_is_named_and_repaired_on_the_next_try() {
    let with = |old: &str, new: &str| fenced(&code("' '").replace(old, new));
    let cases: [(String, &[&str]); 5] = [
        ("I would split each line.".into(), &["holds no code"]),
        (with("split_once", "split_twice"), &["does not compile", "split_twice", "extractor.rs:4"]),
        (
            with("out.emit", "assert!(item != \"rivet\", \"no rivets\"); out.emit"),
            &["no rivets", "extractor.rs:7", "rivet "],
        ),
        (with("count.parse", "-count.parse"), &["$.count", "minimum", "60 of the 60"]),
        (fenced(&extractor("let _ = (input, out); Ok(())")), &["emitted nothing"]),
    ];
    for (wrong, feedback) in cases {
        let project = stock::project();
        let model = Script::new(&project);
        model.on(Write, &[wrong, right()]);
        assert_eq!(project.run(EXTRACT).exits(0).says("try 1: ").records(), stock::records(60));
        model.was_told(Write, 2, feedback);
        assert_eq!(report(&project)["model_calls"], 2);
    }
}

#[test]
fn code_is_tried_on_inputs_that_its_author_has_not_seen() {
    let project = stock::project();
    let many = (0..3000)
        .map(|n| if n == 2500 { "bolt 99\n".into() } else { format!("bolt {}\n", 10 + n % 80) });
    project.write("stock.log", many.collect::<String>() + &stock::lines(5));
    let model = Script::new(&project);
    let wrong = code("' '").replace(
        "out.emit",
        "assert!(count.len() < 2 || count.bytes().min() < Some(b'9')); out.emit",
    );
    model.on(Write, &[fenced(&wrong), right()]);
    assert_eq!(project.run(EXTRACT).exits(0).records().len(), 3005);
    assert!(!model.prompts(Write)[0].contains("bolt 99"));
    model.was_told(Write, 2, &["1 of the 3005", "bolt 99"]);
}

#[test]
fn when_tries_run_out_the_best_attempt_is_kept_for_a_person() {
    let project = stock::project();
    project.write("out.jsonl", "{\"kept\":true}\n");
    let nearly =
        code("' '").replace("out.emit", "assert!(item != \"rivet\", \"no rivets\"); out.emit");
    Script::new(&project).on(Write, &["No.".into(), fenced(&nearly), fenced("fn extract(")]);
    let ran = project.run(&format!("{EXTRACT} --out out.jsonl")).exits(1);
    ran.says("1. the reply held no code")
        .says("no rivets")
        .says("3. it does not compile")
        .says("draft.rs");
    assert_eq!(project.read(&format!("{FOLDER}/draft.rs")), nearly);
    assert_eq!(project.read("out.jsonl"), "{\"kept\":true}\n");

    project.write(&format!("{FOLDER}/extractor.rs"), code("' '"));
    assert_eq!(project.run(EXTRACT).exits(0).says("0 model calls").records(), stock::records(60));
}

#[test]
fn a_few_refused_inputs_may_be_answered_for_and_are_not_healed_afterwards() {
    let project = stock::project();
    project.write("stock.log", stock::lines(60) + "###\n");
    let model = Script::new(&project);
    model.on(Write, &[right(), "ANSWER failures: that line is corrupt".into()]);
    for _ in 0..2 {
        assert_eq!(project.run(EXTRACT).exits(3).records(), stock::records(60));
        assert_eq!(report(&project)["quarantined"], 1);
    }
    assert_eq!(model.prompts(Write).len(), 2);
    project.run(&format!("history {FOLDER}")).prints("answer: that line is corrupt");
}

/// A log of one line, so that a scripted reading knows which input it is given.
fn cross_checked(reading: i64) -> (Project, Script) {
    let project = stock::project();
    project.write("stock.log", "bolt 12\n");
    let model = Script::new(&project);
    let reply =
        json!({ "inputs": [{ "input": 1, "records": [{ "item": "bolt", "count": reading }] }] });
    model.on(Read, &[reply.to_string()]);
    (project, model)
}

const CROSS_CHECKED: &str = "extract stock.log --schema stock.json";

#[test]
fn the_cross_check_sees_no_code_and_its_disagreement_is_settled_before_saving() {
    let (project, model) = cross_checked(12);
    let wrong = fenced(&code("' '").replace("count.parse", "count[1..].parse"));
    model.on(Write, &[wrong, right()]);
    let ran = project.run(CROSS_CHECKED).exits(0);
    assert_eq!(ran.records(), [json!({ "item": "bolt", "count": 12 })]);
    model.was_told(Write, 2, &["cross-check:count", "the reading has 12, the code gives 2"]);
    let [reading] = &model.prompts(Read)[..] else { panic!("one call reads the inputs") };
    assert!(reading.contains("bolt 12") && !reading.contains("fn extract"));
}

#[test]
fn a_disagreement_needs_an_answer_and_an_ambiguous_schema_is_told_to_the_user() {
    let (project, model) = cross_checked(144);
    model.on(Write, &[right()]);
    project.run(CROSS_CHECKED).exits(1).says("disagrees about `count`");
    assert!(!project.path(&format!("{FOLDER}/extractor.rs")).exists());

    model.on(Write, &[right(), "AMBIGUOUS cross-check:count: pieces or dozens; pieces".into()]);
    project.run(CROSS_CHECKED).exits(0).says("allows two readings: pieces or dozens");
}

#[test]
fn known_answers_win_over_saved_code() {
    let project = stock::project();
    let model = Script::new(&project);
    let shouting = code("' '").replace("\"item\": item", "\"item\": item.to_uppercase()");
    model.on(Write, &[right(), right(), fenced(&shouting)]);
    project.run(EXTRACT).exits(0);

    project.write("known.jsonl", "{\"item\": \"BOLT\"}\n{\"item\": \"WASHER\"}\n");
    let with_examples = format!("{EXTRACT} --examples known.jsonl");
    project.run(&format!("{with_examples} --frozen")).exits(3).says("departs from 2 known answers");
    assert_eq!(project.run(&with_examples).exits(0).records()[2]["item"], "HINGE");
    model.was_told(Write, 3, &["known-answers", "BOLT"]);
}

#[test]
fn without_a_model_or_when_frozen_nothing_is_written_and_the_hint_says_how() {
    let project = stock::project();
    project.run(EXTRACT).exits(1).says("hint:").says("ANTHROPIC_API_KEY").says("ollama:");
    let model = Script::new(&project);
    project.run(&format!("{EXTRACT} --frozen")).exits(1).says("`--frozen` forbids");
    assert!(model.prompts(Write).is_empty() && !project.path("extractors").exists());
}

#[test]
fn with_approve_new_code_waits_for_review() {
    let project = stock::project();
    let model = Script::new(&project);
    model.on(Write, &[right()]);
    for _ in 0..2 {
        let ran = project.run(&format!("{EXTRACT} --approve")).exits(3);
        assert!(ran.says("+fn extract").says("\"item\"").says("review accept").stdout.is_empty());
    }
    assert_eq!(
        project.run("review --json").json()["proposals"][0]["records"].as_array().unwrap().len(),
        10
    );
    project.run("review accept stock-lines").exits(0);
    assert_eq!(project.run(&format!("{EXTRACT} --approve")).exits(0).records(), stock::records(60));
    assert_eq!(model.prompts(Write).len(), 1);
}

#[test]
fn the_readme_example_runs_from_its_recording() {
    let project = Project::new();
    let [feed, schema, recording] =
        ["examples/blog.xml", "schemas/blog-post.json", "examples/blog.replay.json"]
            .map(repository);
    let mut command = project.command("extract --schema");
    command.arg(schema).arg(feed).arg(format!("--model=replay:{}", recording.display()));
    let records = command.ran().exits(0).records();
    let case_studies: Vec<_> =
        records.iter().map(|record| record["is_case_study"].as_bool().unwrap()).collect();
    assert_eq!(case_studies, [true, false, true, false]);
    assert_eq!(records[0]["estimated_read_time_minutes"], 4);
}

#[test]
fn nothing_that_is_meant_for_git_holds_a_key_or_a_path() {
    let (project, site) = (stock::project(), Site::start());
    site.serve("/stock.log?token=hunter22", Reply::ok("text/plain", stock::lines(60)));
    Script::new(&project).on(Write, &[right()]);
    project.run(&EXTRACT.replace("stock.log", &site.url("/stock.log?token=hunter22"))).exits(0);
    let saved = ["manifest.json", "examples/examples.jsonl"]
        .map(|it| project.read(&format!("{FOLDER}/{it}")));
    for text in saved
        .into_iter()
        .chain([project.read("report.json"), project.run("runs export last").exits(0).stdout])
    {
        assert!(!text.contains("hunter22") && !text.contains("model.sh"), "{text}");
    }
}
