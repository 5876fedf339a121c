//! When a source or a schema changes: drift, healing, history and proposals.

use serde_json::json;

use crate::support::Project;
use crate::support::script::Task::Write;
use crate::support::script::{Script, extractor, fenced};
use crate::support::stock::{self, EXTRACT, FOLDER, code, report};

/// A project whose extractor a model has written, for lines that are split by a space.
fn written() -> (Project, Script) {
    let project = stock::project();
    let model = Script::new(&project);
    model.on(Write, &[fenced(&code("' '"))]);
    project.run(EXTRACT).exits(0);
    (project, model)
}

/// `count` lines, of which those that `is_new` picks are split by `=`.
fn changed(count: usize, is_new: impl Fn(usize) -> bool) -> String {
    (0..count).map(|number| stock::line(number, if is_new(number) { '=' } else { ' ' })).collect()
}

fn healed() -> String {
    code("[' ', '=']")
}

#[test]
fn a_rare_shape_far_into_a_log_is_healed_and_the_output_is_whole_and_in_order() {
    let (project, model) = written();
    project.write("stock.log", changed(70_000, |number| number % 30_000 == 29_999));
    model.on(Write, &[fenced(&healed())]);
    assert!(project.run(EXTRACT).exits(0).records() == stock::records(70_000));
    model.was_told(
        Write,
        2,
        &["split_once(' ')", stock::line(29_999, '=').trim(), "expected an item"],
    );
    assert_eq!((&report(&project)["heals"], model.prompts(Write).len()), (&json!(1), 2));
}

#[test]
fn a_heal_must_pass_the_old_examples_and_can_be_rolled_back() {
    let (project, model) = written();
    let examples = project.read(&format!("{FOLDER}/examples/examples.jsonl"));
    project.write("stock.log", changed(60, |_| true));
    model.on(Write, &[fenced(&code("'='")), fenced(&healed())]);
    assert_eq!(project.run(EXTRACT).exits(0).records(), stock::records(60));
    model.was_told(Write, 3, &["saved-examples"]);
    let grown = project.read(&format!("{FOLDER}/examples/examples.jsonl"));
    assert!(grown.starts_with(&examples) && grown.contains('='));

    let history = project.run(&format!("history {FOLDER}")).exits(0);
    history
        .prints("version 2 (current)")
        .prints("60 inputs failed")
        .prints("+    let Some((item, count)) = input.text().split_once([' ', '='])");
    project.run(&format!("rollback {FOLDER}")).exits(0).says("version 1");
    assert_eq!(project.read(&format!("{FOLDER}/extractor.rs")), code("' '"));
    project.run(&format!("test {FOLDER}")).exits(0);
    project.run(EXTRACT).exits(3).says("0 model calls");
    project.run(&format!("rollback {FOLDER}")).exits(1).says("no earlier version");
}

#[test]
fn a_failed_heal_is_not_paid_for_again_until_a_person_asks() {
    let (project, model) = written();
    project.write("stock.log", changed(60, |number| number >= 30));
    model.on(Write, &["I cannot."]);
    for _ in 0..2 {
        assert_eq!(project.run(EXTRACT).exits(3).records(), stock::records(30));
        assert_eq!(model.prompts(Write).len(), 4);
    }
    model.on(Write, &[fenced(&healed())]);
    let ran = project.run("review retry").exits(0);
    assert_eq!(ran.records(), stock::records(60)[30..]);
}

#[test]
fn code_that_a_person_edited_is_never_overwritten() {
    let (project, model) = written();
    let (path, edited) = (format!("{FOLDER}/extractor.rs"), format!("// Mine.\n{}", code("' '")));
    project.write(&path, &edited).write("stock.log", changed(60, |number| number >= 30));
    model.on(Write, &[fenced(&healed())]);
    for _ in 0..2 {
        project.run(EXTRACT).exits(3).says("-// Mine.").says("review accept");
        assert_eq!((project.read(&path), model.prompts(Write).len()), (edited.clone(), 2));
    }
    project.run("review accept").exits(0);
    assert_eq!(project.run(EXTRACT).exits(0).records(), stock::records(60));
    project
        .run(&format!("history {FOLDER}"))
        .prints("edited by hand")
        .prints("version 3 (current)");
}

#[test]
fn a_proposal_for_a_file_is_refused_once_the_file_has_changed() {
    let project = stock::project();
    project.write("mine.rs", code("' '")).write("stock.log", changed(60, |number| number >= 30));
    let model = Script::new(&project);
    model.on(Write, &[fenced(&healed())]);
    let arguments = format!("{EXTRACT} --extractor mine.rs");
    project.run(&arguments).exits(3);
    project.write("mine.rs", code("'='"));
    project.run("review accept mine.rs").exits(1).says("has changed since");

    project.write("mine.rs", code("' '"));
    project.run("review dismiss mine.rs").exits(0);
    project.run(&arguments).exits(3);
    assert_eq!((project.read("mine.rs"), model.prompts(Write).len()), (code("' '"), 1));
}

#[test]
fn a_changed_schema_updates_the_extractor() {
    let (project, model) = written();
    let added = r#""letters": { "type": "integer", "description": "The length of the item's name." }, "item":"#;
    project.write("stock.json", stock::SCHEMA.replacen("\"item\":", added, 1));
    project.run(&format!("{EXTRACT} --frozen")).exits(3).says("schema has changed");

    model.on(
        Write,
        &[fenced(&code("' '").replace("record! {", "record! { \"letters\": item.len(),"))],
    );
    assert_eq!(project.run(EXTRACT).exits(0).records()[1]["letters"], 6);
    model.was_told(Write, 2, &["the schema changed", "+    \"letters\""]);
    assert!(project.read(&format!("{FOLDER}/schema.json")).contains("letters"));
    project.run(EXTRACT).exits(0).says("0 model calls");
}

const SHOP: &str = "extract pages --fields 'name, price:number?' --extractor shop --cross-check 0";

fn shop_code(selector: &str) -> String {
    extractor(&format!(
        r#"    let page = input.html();
    let price = page.text("{selector}").map(|text| text.parse::<f64>()).transpose()?;
    out.emit(record! {{ "name": page.text("h1"), "price": price }})"#
    ))
}

fn write_pages(project: &Project, class: &str) {
    for number in 0..12 {
        let (name, price) =
            (stock::record(number)["item"].as_str().unwrap().to_owned(), 10 + number * 3);
        let body = format!(
            "<h1>{name}</h1><p>In stock, and sent within a week.</p><b class={class}>{price}.5</b>"
        );
        project
            .write(&format!("pages/{number:02}.html"), format!("<html><body>{body}</body></html>"));
    }
}

fn shop() -> (Project, Script) {
    let project = Project::new();
    write_pages(&project, "price");
    let model = Script::new(&project);
    model.on(Write, &[fenced(&shop_code(".price"))]);
    project.run(SHOP).exits(0);
    (project, model)
}

#[test]
fn an_optional_field_that_turns_null_is_reported_when_frozen_and_healed_otherwise() {
    let (project, model) = shop();
    project.run(&format!("{SHOP} --frozen")).exits(0);
    write_pages(&project, "cost");
    project.run(&format!("{SHOP} --frozen")).exits(3).says("drift in `price`");
    assert_eq!(model.prompts(Write).len(), 1);

    model.on(Write, &[fenced(&shop_code(".price, .cost"))]);
    assert_eq!(project.run(SHOP).exits(0).records()[1], json!({ "name": "washer", "price": 13.5 }));
    model.was_told(Write, 2, &["drift:price", "cost"]);
}

#[test]
fn a_block_page_is_quarantined_and_never_healed_from() {
    let (project, model) = shop();
    let blocked = "<html><head><title>Access denied</title></head><body><h1>Access denied</h1>\
        <p>Please verify that you are a human to continue.</p></body></html>";
    for number in 2..12 {
        project.write(&format!("pages/{number:02}.html"), blocked);
    }
    let ran = project.run(SHOP).exits(3).says("not the page that was asked for");
    assert_eq!((ran.records().len(), model.prompts(Write).len()), (2, 1));
}

#[test]
fn a_folder_from_a_newer_release_is_refused() {
    let (project, _) = written();
    let path = format!("{FOLDER}/manifest.json");
    project.write(&path, project.read(&path).replace("\"format\": 1", "\"format\": 2"));
    project.run(EXTRACT).exits(1).says("format 2").says("upgrade trommel");
}

#[test]
fn a_retry_waits_for_approval_if_its_job_did() {
    let (project, model) = written();
    project.write("stock.log", changed(60, |number| number >= 30));
    model.on(Write, &["No.", "No.", "No.", &fenced(&healed())]);
    project.run(&format!("{EXTRACT} --approve")).exits(3);
    project.run("review retry").exits(3).says("review accept");
    assert_eq!(project.read(&format!("{FOLDER}/extractor.rs")), code("' '"));
}

#[test]
fn an_incremental_run_repeats_no_page_and_comes_back_to_those_that_drifted() {
    let (project, model) = shop();
    let nightly = format!("{SHOP} --incremental --out out.jsonl");
    let count = || project.read("out.jsonl").lines().count();
    project.run(&nightly).exits(0);
    let page = project.read("pages/03.html");
    project.write(
        "pages/03.html",
        "<html><title>Access denied</title><body>Please verify that you are a human.</body></html>",
    );
    project.run(&nightly).exits(3);
    project.run(&nightly).exits(3);
    project.write("pages/03.html", page.replace("<body>", "<meta name=token content=x81><body>"));
    project.run(&nightly).exits(0).says("1 skipped");
    assert_eq!(count(), 12);

    write_pages(&project, "cost");
    for _ in 0..2 {
        project.run(&format!("{nightly} --frozen")).exits(3).says("drift in `price`");
        // Twelve pages, but seven names: without their prices, five records are repeats.
        assert_eq!(count(), 12 + 7);
    }
    model.on(Write, &[fenced(&shop_code(".price, .cost"))]);
    project.run(&nightly).exits(0).says("12 extracted");
    assert_eq!(
        project.read("out.jsonl").matches("{\"name\":\"spring\",\"price\":43.5}").count(),
        1
    );
}
