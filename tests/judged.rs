//! Properties that a model fills for each record.

use serde_json::{Value, json};

use crate::support::Project;
use crate::support::script::Task::{Fill, Read, Refill, Support, Write};
use crate::support::script::{Script, fenced};
use crate::support::stock::{self, EXTRACT, FOLDER, code, report};

const USEFUL: &str = r#"{"use": "Holds things together."}"#;

/// The stock job over `lines` lines, with a property `use` that is marked `by`.
fn project(lines: usize, by: Option<&str>) -> (Project, Script) {
    let project = stock::project();
    let mut schema: Value = serde_json::from_str(stock::SCHEMA).unwrap();
    schema["properties"]["use"] =
        json!({ "type": "string", "minLength": 5, "description": "What it is for." });
    schema["required"] = json!(["item", "count", "use"]);
    if let Some(by) = by {
        schema["properties"]["use"]["x-by"] = json!(by);
    }
    project.write("stock.json", schema.to_string()).write("stock.log", stock::lines(lines));
    let model = Script::new(&project);
    model.on(Write, &[fenced(&code("' '"))]).on(Fill, &[USEFUL]);
    (project, model)
}

fn completed(count: usize) -> Vec<Value> {
    let mut records = stock::records(count);
    records.iter_mut().for_each(|record| record["use"] = json!("Holds things together."));
    records
}

#[test]
fn a_marked_property_is_filled_for_each_record_and_cached() {
    let (project, model) = project(12, Some("model"));
    let ran = project.run(EXTRACT).exits(0).says("judged by a model: use").says("tokens projected");
    assert_eq!(ran.records(), completed(12));
    assert_eq!(report(&project)["model_calls"], 13);
    model.was_told(Fill, 1, &["What it is for."]);

    project.write("stock.log", stock::lines(13));
    assert_eq!(project.run(&format!("{EXTRACT} --frozen")).exits(0).records(), completed(13));
    assert_eq!(report(&project)["model_calls"], 1);

    project
        .write("stock.json", project.read("stock.json").replace("What it is for.", "Its purpose."));
    project.run(EXTRACT).exits(0);
    assert_eq!((model.prompts(Fill).len(), model.prompts(Write).len()), (26, 1));

    project.run(&format!("{EXTRACT} --model exec:false")).exits(1);
    std::fs::remove_file(project.home().join("config.toml")).unwrap();
    assert_eq!(project.run(EXTRACT).exits(0).records(), completed(13));
}

#[test]
fn an_invalid_answer_is_repaired_and_cannot_change_what_the_code_gave() {
    let (project, model) = project(3, Some("model"));
    model
        .on(Fill, &[r#"{"use": "No"}"#])
        .on(Refill, &[r#"Here: {"use": "Holds things together.", "count": 0}"#]);
    assert_eq!(project.run(EXTRACT).exits(0).records(), completed(3));
    model.was_told(Refill, 1, &["$.use", "minLength"]);
}

#[test]
fn a_record_that_cannot_be_judged_is_quarantined_and_tried_by_the_next_run() {
    for flags in ["", "--incremental"] {
        let (project, model) = project(3, Some("model"));
        let arguments = format!("{EXTRACT} --tries 1 --out out.jsonl {flags}");
        model.on(Fill, &[USEFUL, "{}", USEFUL]);
        project.run(&arguments).exits(3).says("no valid answer");
        assert_eq!(report(&project)["quarantined"], 1);
        project.run(&arguments).exits(0).says("1 model call,");
        assert_eq!(project.read("out.jsonl").lines().count(), 3);
        project.run("review").says("nothing to review");
    }
}

#[test]
fn a_spent_budget_stops_the_run_cleanly_and_the_next_one_goes_on() {
    let (project, model) = project(40, Some("model"));
    project.write(&format!("{FOLDER}/extractor.rs"), code("' '"));
    let ran =
        project.run(&format!("{EXTRACT} --token-budget 4000")).exits(3).says("spent token budget");
    let report = report(&project);
    assert!((1..40).contains(&ran.records().len()), "{ran}");
    assert!(
        report["input_tokens"].as_u64().unwrap() + report["output_tokens"].as_u64().unwrap()
            <= 4000
    );
    project.write("out.jsonl", "{}\n");
    project.run(&format!("{EXTRACT} --token-budget 10 --out out.jsonl")).exits(3);
    assert_eq!(project.read("out.jsonl"), "{}\n");
    assert_eq!(project.run(EXTRACT).exits(0).records(), completed(40));
    assert_eq!(model.prompts(Fill).len(), 40);
}

#[test]
fn the_author_may_hand_over_an_unmarked_property_but_not_one_marked_for_code() {
    let handing_over = format!("JUDGED: use\n\n{}", fenced(&code("' '")));
    let (unmarked, model) = project(3, None);
    model.on(Write, &[&handing_over]);
    for _ in 0..2 {
        let ran =
            unmarked.run(EXTRACT).exits(0).says("by code: item, count; judged by a model: use");
        assert_eq!(ran.records(), completed(3));
    }
    assert_eq!(unmarked.read_json(&format!("{FOLDER}/manifest.json"))["judged"], json!(["use"]));

    let (forced, model) = project(3, Some("code"));
    model.on(Write, &[&handing_over]);
    forced.run(EXTRACT).exits(1);
    model.was_told(Write, 2, &["Your code must fill it"]);
}

#[test]
fn direct_fills_every_property_and_finds_the_records_of_a_page() {
    let project = Project::new();
    project.write("list.html", "<html><body><ul><li>Ada</li><li>Grace</li></ul></body></html>");
    let model = Script::new(&project);
    model.on(Fill, &[r#"{"records": [{"name": "Ada"}, {"name": "Grace"}]}"#]);
    let ran = project.run("extract list.html --fields name --direct").exits(0);
    assert_eq!(ran.records(), [json!({ "name": "Ada" }), json!({ "name": "Grace" })]);
    assert!(model.prompts(Write).is_empty() && !project.path("extractors").exists());
}

#[test]
fn judging_from_a_teaser_is_warned_of() {
    let project = Project::new();
    let item = "<item><title>Gears</title><link>https://example.com/gears</link><description>Read on.</description></item>";
    project.write(
        "feed.xml",
        format!("<rss version=\"2.0\"><channel><title>Shop</title>{item}</channel></rss>"),
    );
    Script::new(&project).on(Fill, &[r#"{"gist": "About gears."}"#]);
    project
        .run("extract feed.xml --fields gist --direct")
        .exits(0)
        .says("teaser")
        .says("--fetch-links");
}

#[test]
fn an_audit_reports_agreement_and_support_for_each_property() {
    let (project, model) = project(1, Some("model"));
    let reading =
        json!({ "inputs": [{ "input": 1, "records": [{ "item": "bolt", "count": 11 }] }] });
    model.on(Read, &[reading.to_string()]).on(Support, &[r#"{"supported": [true]}"#]);
    project
        .run(&format!("{EXTRACT} --audit 5"))
        .exits(3)
        .says("the model reads 11 and the record has 10");
    let agreement = |agreed| json!({ "checked": 1, "agreed": agreed });
    assert_eq!(
        report(&project)["audit"],
        json!({ "count": agreement(0), "item": agreement(1), "use": agreement(1) })
    );
    model.was_told(Support, 1, &["Holds things together."]);
}

/// A reply for each of so many calls, as a model words each otherwise.
fn worded(calls: usize) -> Vec<String> {
    (0..calls).map(|it| json!({ "use": format!("Wording {it}") }).to_string()).collect()
}

#[test]
fn a_lost_journal_repeats_no_judged_record() {
    let (project, model) = project(3, Some("model"));
    model.on(Fill, &worded(9));
    let nightly = format!("{EXTRACT} --incremental --out o.jsonl");
    for _ in 0..2 {
        project.run(&nightly).exits(0);
        assert_eq!(project.read("o.jsonl").lines().count(), 3);
        std::fs::remove_dir_all(project.path(".trommel")).unwrap();
    }
    // Now the code's part does not tell the rows apart.
    let twin = json!({ "item": "bolt", "count": 10, "use": "Another" });
    project.write("o.jsonl", format!("{}{twin}\n", project.read("o.jsonl")));
    project.run(&nightly).exits(3).says("may be added again in other words");
}

#[test]
fn a_listing_that_shifts_repeats_no_judged_record() {
    let project = crate::repeats::project();
    let properties =
        json!({ "name": { "type": "string" }, "use": { "type": "string", "x-by": "model" } });
    project.write("s.json", json!({ "properties": properties }).to_string());
    Script::new(&project).on(Fill, &worded(7));
    for pages in [["<li>c<li>b", "<li>a"], ["<li>d<li>c", "<li>b<li>a"]] {
        for (file, items) in ["1.html", "2.html"].into_iter().zip(pages) {
            project.write(file, format!("<html><ul>{items}</ul>"));
        }
        let job = "1.html 2.html --schema s.json --extractor strict.wasm --incremental";
        project.run(&format!("extract {job} --out o.jsonl")).exits(0);
    }
    assert_eq!(project.read("o.jsonl").lines().count(), 4);
}

#[test]
fn a_first_judged_field_needs_no_new_code() {
    let (project, model) = project(3, Some("model"));
    let wider = project.read("stock.json");
    project.write("stock.json", stock::SCHEMA).run(EXTRACT).exits(0);
    assert_eq!(project.write("stock.json", wider).run(EXTRACT).exits(0).records(), completed(3));
    assert_eq!(model.prompts(Write).len(), 1);
}

#[test]
fn a_direct_reading_of_a_list_that_was_cut_needs_attention() {
    let project = Project::new();
    let items =
        |count| (0..count).map(|it| json!({ "name": format!("item-{it}") })).collect::<Value>();
    let name = json!({ "type": "string" });
    let schema =
        json!({ "properties": { "name": name, "alias": { "$ref": "#/properties/name" } } });
    project.write("s.json", schema.to_string());
    let model = Script::new(&project);
    model.on(Fill, &[json!({ "records": items(20) }).to_string()]);
    for (count, exit) in [(20, 0), (2000, 3)] {
        let prose = "We sell fine things. ".repeat(200);
        project.write(
            "a.html",
            format!("<html><p>{prose}<script>var all = {}</script>", items(count)),
        );
        project.run("extract a.html --direct --schema s.json").exits(exit);
    }
    model.was_told(Fill, 1, &["#/properties/records/items/properties/name"]);
}
