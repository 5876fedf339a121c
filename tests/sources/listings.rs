//! `--follow`: from listings to the pages that they link to.

use super::*;
use crate::support::script::{Script, Task, extractor, fenced};
use crate::support::site::{Reply, Site};

const PRODUCT: &str = r#"out.emit(record! {
    "name": input.html().text("h1"),
    "price": input.listing().text(".price"),
})"#;

fn listing(entries: &[(&str, u32)], rest: &str) -> String {
    let entry = |(name, price): &(&str, u32)| {
        format!(
            "<li><a href='/p/{name}'><img></a><a href='/p/{name}#top'>More</a><b class=price>{price}</b>"
        )
    };
    html(&format!("<ul>{}</ul>{rest}", entries.iter().map(entry).collect::<String>()))
}

fn shop() -> Site {
    let site = Site::start();
    site.page(
        "/",
        &html("<nav><a href=/tools>Tools</a><a href=/toys>Toys</a><a href=/logout>Leave</a></nav>"),
    );
    site.page(
        "/tools",
        &listing(&[("saw", 9), ("axe", 14)], "<a rel=next href='?page=2'>Next</a>"),
    );
    site.page("/tools?page=2", &listing(&[("awl", 3)], ""));
    site.page("/toys", &listing(&[("top", 2), ("axe", 14)], ""));
    for name in ["saw", "axe", "awl", "top"] {
        site.page(&format!("/p/{name}"), &html(&format!("<h1>{name}</h1>")));
    }
    site
}

fn products(project: &Project, arguments: &str) -> Ran {
    project.write("product.rs", extractor(PRODUCT));
    project.run(&format!("extract --extractor product.rs --fields name,price {arguments}"))
}

fn rows(records: &[Value]) -> Vec<String> {
    records.iter().map(|it| format!("{} {}", it["name"], it["price"]).replace('"', "")).collect()
}

#[test]
fn a_record_has_fields_of_its_page_and_of_its_entry_in_the_listing() {
    let site = shop();
    let ran = products(&project(), &site.url("/ --follow 'nav a' --follow 'li a' --next auto"));
    assert_eq!(rows(&ran.records()), ["saw 9", "axe 14", "awl 3", "top 2"]);
    assert_eq!(site.visits_to("/p/axe").len(), 1);
    assert!(site.visits_to("/logout").is_empty());
    ran.exits(0).says("/logout` seems to log out");
}

#[test]
fn the_page_itself_stays_as_it_was_served() {
    let site = shop();
    let ran = echo(&project(), &site.url("/toys --follow li --match top")).exits(0);
    assert_eq!(texts(&ran), [html("<h1>top</h1>")]);
}

#[test]
fn a_change_in_the_listing_alone_updates_the_record() {
    let (site, project) = (shop(), project());
    let arguments = site.url("/toys --follow 'li a' --key name --incremental --out shop.jsonl");
    products(&project, &arguments).exits(0);
    site.page("/toys", &listing(&[("saw", 9), ("top", 5), ("axe", 14)], ""));
    products(&project, &arguments).exits(0).says("1 unchanged");
    let records: Vec<Value> =
        project.read("shop.jsonl").lines().map(|it| it.parse().unwrap()).collect();
    let mut rows = rows(&records);
    rows.sort();
    assert_eq!(rows, ["axe 14", "saw 9", "top 5"]);
}

#[test]
fn whatever_a_listing_does_not_give_needs_attention() {
    let (site, project) = (shop(), project());
    echo(&project, &site.url("/tools --follow 'li a'")).exits(3).says("pass `--next auto`");
    echo(&project, &site.url("/tools --follow 'li a' --next none")).exits(0);
    echo(&project, &site.url("/toys --follow .card"))
        .exits(3)
        .says("`--follow .card` selects no link");
    echo(&project, &site.url("/toys --follow 'li >'")).exits(2).says("not a valid CSS selector");
    site.serve("/p/top", Reply::status(404));
    assert_eq!(
        texts(&echo(&project, &site.url("/toys --follow li")).exits(3).says("/p/top")).len(),
        1
    );
}

#[test]
fn a_listing_cannot_name_a_file() {
    let (site, project) = (Site::start(), project());
    let file = project.write("private.html", html("private")).path("private.html");
    site.page("/", &html(&format!("<a href='file://{}'>Open</a>", file.display())));
    assert_eq!(echo(&project, &site.url("/ --follow a")).stdout, "");
}

#[test]
fn the_author_is_shown_the_entry() {
    let project = project();
    let script = Script::new(&project);
    script.on(Task::Write, &[fenced(&extractor(PRODUCT))]);
    let site = shop();
    let arguments =
        site.url("/tools --follow 'li a' --next auto --fields name,price --cross-check 0");
    assert_eq!(project.run(&format!("extract {arguments}")).exits(0).records().len(), 3);
    script.was_told(Task::Write, 1, &["input.listing()", r#"<b class="price">14</b>"#]);
}
