//! Whatever may have cost data needs attention.

use super::*;
use crate::support::script::{Script, Task};
use crate::support::site::{Reply, Site};

#[test]
fn a_renamed_next_link_leaves_the_old_output() {
    for out in OUTPUTS {
        let (project, site) = (project(), Site::start());
        for (class, exit) in [("next", 0), ("onward", 3)] {
            for page in 0..5 {
                let link = if page < 4 {
                    format!("<a class={class} href=/{}>more</a>", page + 1)
                } else {
                    String::new()
                };
                site.page(&format!("/{page}"), &list(page * 10..page * 10 + 10, &link));
            }
            project
                .run(&format!("extract {} {STRICT} --next a.next --out {out}", site.url("/0")))
                .exits(exit);
            assert_eq!(column(&project, out, "name").len(), 50, "{out}");
        }
    }
}

#[test]
fn a_feed_or_sitemap_that_is_cut_short_gives_what_it_has() {
    let (project, site) = (project(), Site::start());
    project.write("feed.xml", "<rss><channel><item><title>a</title></item><item><ti");
    project.run(&format!("extract feed.xml {STRICT}")).exits(3).says("cut short").prints("\"a\"");
    let page = site.page("/a", &list(["a"], "")).url("/a");
    project.write("map.xml", format!("<urlset><url><loc>{page}</loc></url><url><loc>ht"));
    project.run(&format!("extract map.xml {STRICT}")).exits(3).says("cut short").prints("\"a\"");
}

#[test]
fn a_pattern_that_matches_nothing_is_named() {
    let project = project();
    project.write("a.log", "one\ntwo\n").write("in/a.log", "one\n");
    project
        .run(&format!("extract a.log {STRICT} --starts '^\\d'"))
        .exits(3)
        .says("no line of `a.log` matches");
    project.run(&format!("extract a.log in {STRICT} --match nothing")).exits(3).says("--match");
}

#[test]
fn a_redirect_to_a_login_page_is_named_and_starts_no_heal() {
    let (project, site) = (project(), Site::start());
    let script = Script::new(&project);
    project.write(
        "mine/extractor.rs",
        extractor(r#"out.emit(record! { "name": input.html().text("li").context("no name")? })"#),
    );
    let form = format!(
        "<html><title>Acme</title><body><h1>Welcome back</h1><p>{}</p><input type=password>",
        "We value you. ".repeat(200)
    );
    site.page("/a", &list(["a"], ""))
        .serve("/b", Reply::redirect("/login?next=/b"))
        .page("/login?next=/b", &form);
    let ran = project.run(&format!(
        "extract {} {} --extractor mine --fields name",
        site.url("/a"),
        site.url("/b")
    ));
    ran.exits(3).says("login page").prints("\"a\"");
    assert!(script.prompts(Task::Write).is_empty());
}

#[test]
fn a_long_input_is_read_in_parts() {
    let project = project();
    let script = r#"printf '{"records":[%s]}' "$(grep -o 'N[0-9]\{4\}' | sed 's/.*/{"name":"&"}/' | paste -sd,)""#;
    let items = (0..2500).map(|number| format!("N{number:04} and a few words that make it long"));
    project.write("model.sh", script).write("long.html", list(items, ""));
    let ran =
        project.run("extract long.html --direct --fields name --model 'exec:sh model.sh'").exits(0);
    let expected: Vec<_> =
        (0..2500).map(|it| serde_json::json!({ "name": format!("N{it:04}") })).collect();
    assert_eq!(ran.says("3 model calls").records(), expected);
}

#[test]
fn an_input_that_is_cut_for_the_model_needs_attention() {
    let project = project();
    Script::new(&project).on(Task::Fill, &[r#"{"name": "a"}"#]);
    project.write("a.log", "word ".repeat(10_000));
    project
        .run("extract a.log --direct --fields name")
        .exits(3)
        .says("cut for the model")
        .prints("\"a\"");
}

#[test]
fn every_guess_is_logged_with_its_flag() {
    let project = project();
    project.write("t.csv", "Stock\nname;note\na;b,c\nd;e,f\n");
    let ran = project.run("extract t.csv --extractor strict.wasm --fields name,note -v").exits(0);
    ran.says("(--as)")
        .says("UTF-8 (--encoding)")
        .says("`;` (--delimiter)")
        .says("line 2 (--header-row)");
    project.write("t.csv", "a;b|c\nd;e|f\n");
    let flags = "--fields column_1,column_2 --delimiter '|' --header-row 0";
    let ran = project.run(&format!("extract t.csv --extractor strict.wasm {flags}")).exits(0);
    assert_eq!(ran.records()[0], serde_json::json!({ "column_1": "a;b", "column_2": "c" }));
}
