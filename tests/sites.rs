//! Many sites in one table, and logs of many message shapes.

mod shapes;

use serde_json::{Value, json};

use crate::support::Project;
use crate::support::script::Task::{Read, Write};
use crate::support::script::{Script, extractor, fenced};
use crate::support::site::Site;

const EXTRACT: &str =
    "extract pages --fields 'name, price:number?' --extractor shops --report report.json";

fn code(selector: &str) -> String {
    fenced(&extractor(&format!(
        r#"let page = input.html();
        let price = page.text("{selector}").map(|text| text.parse::<f64>()).transpose()?;
        out.emit(record! {{ "name": page.text("h1"), "price": price }})"#
    )))
}

fn record(site: &str, number: usize) -> Value {
    let name = ["Saw", "Axe", "Awl", "Rasp", "File", "Vice", "Plane"][number % 7];
    json!({ "name": format!("{name} of {site}"), "price": 10.5 + number as f64 })
}

/// `price` is the markup around `{}`.
fn add_site(project: &Project, site: &str, pages: usize, price: &str) {
    for number in 0..pages {
        let record = record(site, number);
        let (name, price) =
            (record["name"].as_str().unwrap(), price.replace("{}", &record["price"].to_string()));
        let head = format!("<html><link rel=canonical href='https://www.{site}.test/{number}'>");
        project.write(
            &format!("pages/{site}-{number:02}.html"),
            format!("{head}<h1>{name}</h1><p>Sent today.</p>{price}"),
        );
    }
}

const PLAIN: &str = "<b class=price>{}</b>";
const REDUCED: &str = "<s class=price>99.5</s> <b class=now>{}</b>";

fn reading(records: impl IntoIterator<Item = Value>) -> String {
    let inputs = records
        .into_iter()
        .zip(1..)
        .map(|(record, input)| json!({ "input": input, "records": [record] }));
    json!({ "inputs": inputs.collect::<Value>() }).to_string()
}

/// A folder that was written and checked on the site `a`.
fn written() -> (Project, Script) {
    let project = Project::new();
    add_site(&project, "a", 4, PLAIN);
    let model = Script::new(&project);
    model.on(Write, &[code(".price")]).on(Read, &[reading((0..4).map(|it| record("a", it)))]);
    project.run(EXTRACT).exits(0).says("2 model calls");
    (project, model)
}

fn records(sites: &[(&str, usize)]) -> Vec<Value> {
    sites.iter().flat_map(|(site, pages)| (0..*pages).map(|it| record(site, it))).collect()
}

fn sites(project: &Project) -> Vec<String> {
    let line =
        |it: &Value| format!("{} {} {}", it["site"].as_str().unwrap(), it["inputs"], it["checked"]);
    project.read_json("report.json")["sites"].as_array().unwrap().iter().map(line).collect()
}

#[test]
fn new_sites_are_checked_in_one_call_and_each_is_mended_apart() {
    let (project, model) = written();
    let general = project.read("shops/extractor.rs");
    add_site(&project, "b", 3, PLAIN);
    add_site(&project, "c", 7, REDUCED);
    add_site(&project, "d", 2, REDUCED);
    let expected = records(&[("a", 4), ("b", 3), ("c", 7), ("d", 2)]);
    project
        .run(&format!("{EXTRACT} --frozen"))
        .exits(3)
        .says("`b.test` may be wrong")
        .says("16 records");
    assert_eq!(
        sites(&project),
        ["c.test 7 false", "a.test 4 true", "b.test 3 false", "d.test 2 false"]
    );

    model.on(Read, &[reading(["b", "c", "d"].map(|it| record(it, 0))), reading([record("d", 1)])]);
    model.on(Write, &[code(".now")]);
    assert_eq!(project.run(EXTRACT).exits(0).says("3 model calls").records(), expected);
    assert_eq!(project.read("shops/extractor.rs"), general);
    assert!(project.read("shops/sites/c.test/extractor.rs").contains(".now"));
    assert!(
        !project.path("shops/sites/b.test").exists()
            && !project.path("shops/sites/d.test/extractor.rs").exists()
    );

    std::fs::remove_dir_all(project.path(".trommel")).unwrap();
    project.write("pages/d-00.html", project.read("pages/d-00.html") + "<!-- a new token -->");
    for flags in ["", "--frozen"] {
        assert_eq!(
            project.run(&format!("{EXTRACT} {flags}")).exits(0).says("0 model calls").records(),
            expected
        );
    }
    assert!(sites(&project).iter().all(|it| it.ends_with("true")));
    project.run("runs show last --html r.html").exits(0);
    assert!(project.read("r.html").contains("d.test</td>"));
    project.write("expected.json", json!(expected).to_string());
    project.run("test shops pages --expected expected.json").exits(0);

    add_site(&project, "d", 3, REDUCED);
    project.run(&format!("{EXTRACT} --frozen")).exits(3).says("`d.test` may be wrong");
}

#[test]
fn a_new_site_s_page_that_shows_its_number_elsewhere_is_read_too() {
    let (project, model) = written();
    add_site(&project, "b", 3, PLAIN);
    let sale = project.read("pages/b-02.html").replace("<b class=price>12.5</b>", REDUCED);
    let sale = sale.replace("{}", "12.5").replace("class=price", "class='old price'");
    project.write("pages/b-02.html", sale);
    model.on(Read, &[reading([0, 2].map(|it| record("b", it))), reading([record("b", 1)])]);
    assert_eq!(project.run(EXTRACT).exits(0).records(), records(&[("a", 4), ("b", 3)]));
}

#[test]
fn a_site_that_was_read_for_the_code_has_its_other_sort_of_page_read() {
    let project = Project::new();
    add_site(&project, "a", 2, PLAIN);
    add_site(&project, "b", 1, PLAIN);
    project
        .write("pages/a-01.html", project.read("pages/a-01.html").replace("=price", "='price x'"));
    let model = Script::new(&project);
    model.on(Write, &[code(".price")]);
    model.on(Read, &[reading([record("a", 1), record("b", 0)]), reading([record("a", 0)])]);
    project.run(EXTRACT).exits(0).says("cross-checking 1 input\n").says("3 model calls");
}

#[test]
fn a_reading_that_the_page_does_not_bear_out_is_not_kept() {
    let (project, model) = written();
    add_site(&project, "b", 1, PLAIN);
    model.on(Read, &[reading([json!({ "name": "Saw of b", "price": 777 })])]);
    assert_eq!(
        project.run(EXTRACT).exits(3).says("not in the page").records(),
        records(&[("a", 4), ("b", 1)])
    );
    project.run(EXTRACT).exits(3).says("not in the page").says("0 model calls");
    project.run(&format!("{EXTRACT} --cross-check 0")).exits(0);
    project.run(EXTRACT).exits(0).says("0 model calls");
}

#[test]
fn a_site_is_not_checked_until_a_value_was_compared() {
    for ending in [r#"return out.skip("no product")"#, r#"bail!("no product")"#] {
        let project = Project::new();
        add_site(&project, "a", 4, PLAIN);
        let ends = format!(r#"if page.first(".about").is_some() {{ {ending}; }} let price"#);
        let model = Script::new(&project);
        model.on(Write, &[code(".price").replace("let price", &ends)]);
        project.run(&format!("{EXTRACT} --cross-check 0")).exits(0);
        add_site(&project, "b", 1, "<p class=about>Since 1900</p>");
        let nothing = json!({ "inputs": [{ "input": 1, "records": [] }] }).to_string();
        model.on(Read, &[nothing, reading([json!({})]), reading([record("b", 0)])]);
        project.run(EXTRACT).exits(0);

        add_site(&project, "b", 1, REDUCED);
        project.run(EXTRACT).exits(3).says("its second reading failed");
        assert_eq!(project.run(EXTRACT).exits(0).records(), records(&[("a", 4), ("b", 1)]));
    }
}

#[test]
fn small_sites_show_drift_together() {
    let (project, _) = written();
    let add_all = |price| ["b", "c", "d", "e", "f"].map(|it| add_site(&project, it, 2, price));
    add_all(PLAIN);
    project.run(&format!("{EXTRACT} --cross-check 0")).exits(0);
    project.run(&format!("{EXTRACT} --frozen")).exits(0);
    add_all("<b class=cost>{}</b>");
    project.run(&format!("{EXTRACT} --frozen")).exits(3).says("`price` is empty in 10 of 10");
}

#[test]
fn a_field_that_some_pages_newly_lack_has_one_of_them_read() {
    let (project, model) = written();
    add_site(&project, "b", 2, PLAIN);
    project.run(&format!("{EXTRACT} --cross-check 0")).exits(0);
    add_site(&project, "b", 4, PLAIN);
    add_site(&project, "b", 2, "<b class=cost>{}</b>");
    let rest = reading((1..4).map(|it| record("b", it)));
    model.on(Read, &[reading([record("b", 0)]), rest]);
    assert_eq!(project.run(EXTRACT).exits(0).records(), records(&[("a", 4), ("b", 4)]));
}

#[test]
fn a_stuck_value_is_not_cleared_by_two_pages_that_have_it() {
    let (project, model) = written();
    add_site(&project, "b", 12, PLAIN);
    project.run(&format!("{EXTRACT} --cross-check 0")).exits(0);
    add_site(&project, "b", 12, "<s class=price>10.5</s> <b class=now>{}</b>");
    // For both calls, which are made at once.
    let six = reading([10.5, 10.5, 10.5, 10.5, 10.5, 21.5].map(|price| json!({ "price": price })));
    model.on(Read, &[six.clone(), six]);
    model.on(Write, &["I cannot."]);
    let ran = project.run(EXTRACT).exits(0).says("cross-checking 12 inputs");
    assert_eq!(ran.records()[15]["price"], 21.5);
}

#[test]
fn code_that_cannot_be_had_for_a_site_is_paid_for_once() {
    let (project, model) = written();
    add_site(&project, "c", 7, REDUCED);
    model.on(Read, &[reading([record("c", 0)])]).on(Write, &["I cannot."]);
    project.run(EXTRACT).exits(3).says("gets no code of its own");
    project.run(EXTRACT).exits(3).says("sites that the extractor gets wrong").says("0 model calls");
}

#[test]
fn drift_in_one_site_is_not_hidden_by_the_others() {
    let (project, model) = written();
    add_site(&project, "a", 90, PLAIN);
    add_site(&project, "b", 6, PLAIN);
    project.run(&format!("{EXTRACT} --cross-check 0")).exits(0).says("0 model calls");
    add_site(&project, "b", 6, "<b class=cost>{}</b>");
    project.run(&format!("{EXTRACT} --frozen")).exits(3).says("in `b.test`, `price` is empty");

    model.on(Read, &[reading((0..2).map(|it| record("b", it)))]).on(Write, &[code(".cost")]);
    assert_eq!(project.run(EXTRACT).exits(0).records(), records(&[("a", 90), ("b", 6)]));
}

#[test]
fn an_incremental_run_comes_back_to_a_site_that_was_not_checked() {
    let (project, model) = written();
    let nightly = format!("{EXTRACT} --incremental --key name --out all.jsonl");
    add_site(&project, "d", 1, REDUCED);
    project.run(&format!("{nightly} --frozen")).exits(3);
    model.on(Read, &[reading([record("d", 0)])]);
    project.run(&nightly).exits(0);
    assert!(!project.read("all.jsonl").contains("99.5"));
}

#[test]
fn saved_pages_with_no_canonical_link_group_by_layout() {
    let (project, _) = written();
    for (file, design) in [("x1", "old"), ("x2", "new"), ("x3", "old")] {
        let parts: String =
            ('a'..'m').map(|it| format!("<div class={0}{design}-{it}{0}></div>", '"')).collect();
        project.write(
            &format!("pages/{file}.html"),
            format!("<html><h1>{file}</h1><b class=price>1</b>{parts}"),
        );
    }
    project.run(&format!("{EXTRACT} --frozen")).exits(3);
    let sizes: Vec<_> = sites(&project)
        .iter()
        .filter(|it| it.starts_with("layout-"))
        .map(|it| it[14..].to_owned())
        .collect();
    assert_eq!(sizes, ["2 false", "1 false"]);
}

#[test]
fn the_folder_does_not_depend_on_which_site_answers_first() {
    let (project, site) = (Project::new(), Site::start());
    site.page("/1", "<html><h1>Saw</h1><b class=price>4</b>")
        .page("/2", "<html><h1>Axe</h1><b class=price>7</b>");
    let other = |path| site.url(path).replace("127.0.0.1", "localhost");
    Script::new(&project).on(Write, &[code(".price")]);
    for (urls, exit) in [
        ([site.url("/1"), other("/2")], 0),
        ([other("/2"), site.url("/1")], 0),
        ([site.url("/gone"), other("/2")], 3),
    ] {
        project.write("urls.txt", urls.join("\n"));
        project.run("extract @urls.txt --fields 'name, price:number?' --cross-check 0").exits(exit);
        assert_eq!(project.path("extractors").read_dir().unwrap().count(), 1);
    }
}
