//! `--want`: from a sentence to a job, with a scripted model.

use serde_json::{Value, json};

use crate::support::Project;
use crate::support::script::{Script, Task, extractor, fenced};
use crate::support::site::Site;
use crate::support::stock;

fn plan(rest: Value) -> String {
    let mut plan = json!({ "schema": stock::SCHEMA.parse::<Value>().unwrap() });
    plan.as_object_mut().unwrap().extend(rest.as_object().cloned().unwrap());
    plan.to_string()
}

/// Two pages of a listing, with four items on each.
fn shop() -> Site {
    let site = Site::start();
    site.page("/", "<html><h1>Ironmonger</h1><a class=all href=/list>All items</a>");
    for (path, numbers, rest) in
        [("/list", 0..4, "<a rel=next href=?page=2>Next</a>"), ("/list?page=2", 4..8, "")]
    {
        let entries: String =
            numbers.map(|it| format!("<li class=item><a href=/item/{it}>See</a>")).collect();
        site.page(path, &format!("<html><ul>{entries}</ul>{rest}"));
    }
    for (number, record) in stock::records(8).iter().enumerate() {
        let (item, count) = (record["item"].as_str().unwrap(), &record["count"]);
        site.page(
            &format!("/item/{number}"),
            &format!("<html><h1>{item}</h1><p>In stock: {count}"),
        );
    }
    site
}

/// Runs the command that `stderr` gives for repeating the job, with no model.
fn repeat(project: &Project, stderr: &str) -> Vec<Value> {
    std::fs::remove_file(project.home().join("config.toml")).unwrap();
    let command = stderr.lines().find_map(|line| line.strip_prefix("  trommel ")).unwrap();
    project.run(command).exits(0).records()
}

#[test]
fn a_plan_is_tried_mended_shown_and_repeated_with_no_model() {
    let (site, project) = (shop(), Project::new());
    let code = r#"let page = input.html();
        let count = page.labelled("In stock:").context("no count")?;
        out.emit(record! { "item": page.text("h1"), "count": count.parse::<i64>()? })"#;
    let plans = [
        json!({ "follow": [".card a"] }),
        json!({ "follow": [".item a"] }),
        json!({ "follow": [".item a"], "next": "auto" }),
    ];
    let script = Script::new(&project);
    script
        .on(Task::Plan, &plans.map(|flags| plan(json!({ "sources": ["/list"], "flags": flags }))));
    script.on(Task::Write, &[fenced(&extractor(code))]);

    let ran =
        project.run(&format!("extract {} --want 'every item' --cross-check 0", site.url("/")));

    let ran = ran
        .exits(0)
        .says("item    count\nbolt    10\nwasher  17\nhinge   24\nrivet   31\nspring  38\n\n");
    assert_eq!(ran.records(), stock::records(8));
    script.was_told(Task::Plan, 1, &["every item", "/item/0", "In stock: 10"]);
    script.was_told(Task::Plan, 2, &["`--follow .card a` selects no link"]);
    script.was_told(Task::Plan, 3, &["goes on in a next page"]);
    assert_eq!(script.prompts(Task::Write).len(), 1);
    assert_eq!(repeat(&project, &ran.stderr), stock::records(8));
}

#[test]
fn a_log_is_planned_too() {
    let project = stock::project();
    let script = Script::new(&project);
    script.on(Task::Plan, &[plan(json!({ "flags": { "grep": "^bolt " } }))]);
    script.on(Task::Write, &[fenced(&stock::code("' '"))]);
    let ran = project.run("extract stock.log --want 'the bolts' --cross-check=0").exits(0);
    assert_eq!(ran.records(), stock::records(60).into_iter().step_by(7).collect::<Vec<_>>());
    assert_eq!(project.read_json(&format!("{}/schema.json", stock::FOLDER))["title"], "Stock");
    assert_eq!(repeat(&project, &ran.stderr), ran.records());
}

#[test]
fn a_plan_cannot_leave_the_site_or_name_a_file() {
    let (site, other, project) = (shop(), Site::start(), stock::project());
    site.page("/out", &format!("<html><a href={}>Partner</a>", other.url("/a")));
    site.serve("/moved", crate::support::site::Reply::redirect(&other.url("/b")));
    let file = project.path("stock.log");
    let plans = [
        json!({ "sources": [other.url("/c")] }),
        json!({ "sources": [format!("file://{}", file.display())] }),
        json!({ "sources": [file] }),
        json!({ "sources": ["@stock.log"] }),
        json!({ "sources": ["/moved"] }),
        json!({ "sources": ["/out"], "flags": { "follow": ["a"] } }),
        json!({ "flags": { "cookies": "stock.log" } }),
    ];
    let script = Script::new(&project);
    script.on(Task::Plan, &plans.map(plan));

    project
        .run(&format!("extract {} --want all --tries 7", site.url("/")))
        .exits(1)
        .says("no plan worked in 7");

    assert!(other.visits().is_empty() && script.prompts(Task::Write).is_empty());
}

#[test]
fn a_planner_may_say_that_the_source_does_not_have_it() {
    let project = stock::project();
    Script::new(&project).on(Task::Plan, &[r#"{"decline": "there are no prices"}"#]);
    project.run("extract stock.log --want prices").exits(1).says("there are no prices");
    project.run("extract - --want prices").exits(2).says("save stdin to a file");
}
