//! Valid but wrong code is questioned before it is saved.

use crate::support::{Project, Ran};

const SCHEMA: &str = r#"{
  "title": "product",
  "properties": { "name": { "type": "string" }, "phone": { "type": "string" } },
  "required": ["name", "phone"]
}"#;

const RIGHT: &str = r#"
    let phone = page.text(".phone").context("no phone")?;
    out.emit(record! { "name": page.text("h1"), "phone": phone.split(" |").next() })"#;

/// Keeps each conversation as `heard.N`, and answers with `reply.N`.
const MODEL: &str = r#"n=$(ls | grep -c '^heard'); cat > "heard.$n"; cat "reply.$n""#;

fn code(body: &str) -> String {
    format!(
        "```rust\nuse trommel_sdk::prelude::*;\n\n\
         fn extract(input: &Input, out: &mut Output) -> Result<()> {{\n\
         let page = input.html();{body}\n}}\n```\n"
    )
}

/// Twelve pages, of which one has more than a number in its phone element.
fn shop(replies: &[&str]) -> (Project, Ran) {
    let project = Project::new();
    project.write("schema.json", SCHEMA).write("model.sh", MODEL);
    for (number, reply) in replies.iter().enumerate() {
        project.write(&format!("reply.{number}"), reply);
    }
    for number in 10..22 {
        let extra = if number == 17 { " | Book online" } else { "" };
        let page = format!(
            "<html><body><b>Fellside</b><h1>Stove mark {number}</h1>\
             <p class=phone>555-01{number}{extra}</p></body></html>"
        );
        project.write(&format!("pages/{number}.html"), page);
    }
    let ran = project
        .run("extract pages --schema schema.json --model 'exec:sh model.sh' --cross-check 0");
    (project, ran)
}

#[test]
fn right_code_costs_one_call() {
    let (project, ran) = shop(&[&code(RIGHT)]);
    assert_eq!(ran.exits(0).records().len(), 12);
    assert!(!project.path("heard.1").exists());
}

#[test]
fn an_outlier_goes_back_to_the_model_with_its_value() {
    let wrong = code(&RIGHT.replace(r#".split(" |").next()"#, ""));
    let (project, ran) = shop(&[&wrong, &code(RIGHT)]);
    assert_eq!(ran.exits(0).records()[7]["phone"], "555-0117");
    let heard = project.read("heard.1");
    assert!(
        heard.contains("`outlier:phone`") && heard.contains(r#""555-0117 | Book online""#),
        "{heard}"
    );
}

#[test]
fn an_answered_question_is_shown_to_the_user() {
    let constant = code(&RIGHT.replace("h1", "b"));
    let (_, ran) = shop(&[&constant, "ANSWER constant:name: all are the shop's own make"]);
    assert_eq!(ran.exits(0).says("all are the shop's own make").records()[0]["name"], "Fellside");
}

#[test]
fn order_dependence_cannot_be_answered_away() {
    let stateful = code(
        r#"
    static SEEN: std::sync::atomic::AtomicBool = std::sync::atomic::AtomicBool::new(false);
    let is_later = SEEN.swap(true, std::sync::atomic::Ordering::Relaxed);
    let name = page.text(if is_later { "h1" } else { "b" });
    out.emit(record! { "name": name, "phone": page.text(".phone") })"#,
    );
    let (project, ran) = shop(&[&stateful, "ANSWER order: it is fine", &code(RIGHT)]);
    assert!(project.read("heard.1").contains("Error `order`"));
    assert_eq!(ran.exits(0).records()[0]["name"], "Stove mark 10");
}
