use proptest::prelude::*;
use serde_json::json;
use trommel_vet::{Focus, Format, Input, choose, excerpt, render_content, render_samples};

use crate::{SOUP, inputs, seeded};

fn shop_page(name: &str, price: &str) -> String {
    let many = |item: fn(usize) -> String| (0..200).map(item).collect::<String>();
    let specs = ["Weight", "Height", "Colour", "Origin", "Fabric", "Season", "Warranty", "Poles"];
    format!(
        r#"<title>{name}</title><script>var tracking = 1;</script>
        <script type="application/ld+json">{{"sku": "{name}-sku"}}</script>
        <div id="cookie-banner">{}</div><nav>{}</nav>
        <h1 class="name" onclick="zoom()">{name}</h1><b itemprop="price">{price}</b>
        <table>{}</table><ul class="reviews">{}</ul><p>Delivered by bicycle</p>"#,
        many(|n| format!("<p>Partner {n} wants your data</p>")),
        many(|n| format!("<a href='/{n}'>Department {n}</a>")),
        specs.map(|spec| format!("<tr><td>{spec}</td><td>{spec} of {name}</td></tr>")).concat(),
        many(|n| format!("<li>Review number {n}</li>")),
    )
}

#[test]
fn rare_lines_are_among_the_first_chosen() {
    let mut lines: Vec<String> =
        (0..5000).map(|n| format!("10:{n} INFO app[{n}]: job {n} done")).collect();
    lines[1234] = "10:7 INFO app: job 7 done".into();
    lines[4321] = "    at Worker.run(Worker.java:8)".into();
    assert_eq!(choose(&inputs(Format::Text, &lines), 3), [0, 4321, 1234]);
}

#[test]
fn a_row_with_an_empty_cell_is_chosen() {
    let row = |n| json!({ "id": n, "price": if n == 77 { "" } else { "4.50" } }).to_string();
    assert_eq!(choose(&inputs(Format::Json, &(0..99).map(row).collect::<Vec<_>>()), 2), [0, 77]);
}

#[test]
fn samples_keep_what_code_needs_and_drop_the_rest() {
    let pages = [shop_page("Tent", "$90"), shop_page("Stove", "$35")];
    let [first, second] = render_samples(&inputs(Format::Html, &pages), 3000).try_into().unwrap();
    for kept in
        [r#"<h1 class="name">Tent</h1>"#, r#"itemprop="price">$90"#, "Tent-sku", "Warranty of Tent"]
    {
        assert!(first.contains(kept), "{kept} is not in {first}");
    }
    assert!(first.contains("<!-- 196 more <li> alike -->"), "{first}");
    for dropped in ["Partner", "Department", "tracking", "zoom"] {
        assert!(!first.contains(dropped), "{dropped} is in {first}");
    }
    assert!(second.contains("$35") && !second.contains("Review number"), "{second}");
}

#[test]
fn long_json_strings_are_clipped_visibly() {
    let entry = [json!({ "content": "word ".repeat(9000), "title": "Last" }).to_string()];
    let sample = render_samples(&inputs(Format::Json, &entry), 500).remove(0);
    assert!(sample.contains("chars cut]") && sample.ends_with(r#""title":"Last"}"#), "{sample}");
}

#[test]
fn content_keeps_whole_lists_and_says_when_it_is_cut() {
    let page = Input { format: Format::Html, text: &shop_page("Tent", "$90") };
    let whole = render_content(page, 6000);
    assert!(!whole.cut && whole.text.contains("- Review number 117\n"), "{}", whole.text);
    assert!(render_content(page, 1000).cut);
}

#[test]
fn content_keeps_structure() {
    let text = "<h2>Times</h2><table><tr><td>a<td><td><p>c</tr><tr><td><td>e</table>x<br><a href=/y>y</a> <s>z</s>";
    let content = render_content(Input { format: Format::Html, text }, 500);
    assert_eq!(content.text, "## Times\n| a | | c\n| | e\nx\ny </y> ~~z~~");
}

#[test]
fn an_excerpt_shows_the_markup_around_a_value() {
    let page = Input { format: Format::Html, text: &shop_page("Tent", "$90") };
    assert!(excerpt(page, "$90", 200).unwrap().contains(r#"<b itemprop="price">$90</b>"#));
    assert_eq!(excerpt(page, "$91", 200), None);
}

#[test]
fn deep_nesting_does_not_overflow_the_stack() {
    let page = ["<span>".repeat(20_000) + "core"];
    assert_eq!(render_content(inputs(Format::Html, &page)[0], 100).text, "core");
    assert!(render_samples(&inputs(Format::Html, &page), 1000)[0].len() <= 1000);
}

proptest! {
    #![proptest_config(seeded())]

    #[test]
    fn a_smaller_choice_starts_a_larger(texts in prop::collection::vec(SOUP, 0..40), n in 0..50_usize) {
        let inputs = inputs(Format::Text, &texts);
        let mut all = choose(&inputs, usize::MAX);
        prop_assert_eq!(&choose(&inputs, n), &all[..n.min(texts.len())]);
        all.sort_unstable();
        prop_assert!(all.into_iter().eq(0..texts.len()));
    }

    #[test]
    fn budgets_hold(texts in prop::collection::vec(SOUP, 1..4), budget in 0..400_usize) {
        let as_json: Vec<String> = texts.iter().map(|text| json!([text, text]).to_string()).collect();
        for inputs in [inputs(Format::Text, &texts), inputs(Format::Html, &texts), inputs(Format::Json, &as_json)] {
            prop_assert!(render_samples(&inputs, budget).concat().chars().count() <= budget);
            prop_assert!(render_content(inputs[0], budget).text.chars().count() <= budget);
            prop_assert!(excerpt(inputs[0], "é", budget).unwrap_or_default().chars().count() <= budget);
        }
    }
}

#[test]
fn a_table_keeps_its_columns() {
    let table = ["<table><tr><th rowspan=2>Day<th colspan=2>Class<th>Room\
                  <tr><th>Early<th>Late<th>\
                  <tr><td>Mon<td><td>Judo<td>4</table>"
        .to_owned()];
    let table = inputs(Format::Html, &table);
    let lines = ["| Day | Class | | Room", "| | Early | Late", "| Mon | | Judo | 4"];
    assert_eq!(render_content(table[0], 1000).text, lines.join("\n"));
    let sample = render_samples(&table, 3000).remove(0);
    assert!(sample.contains("<td>Mon</td><td></td><td>Judo</td>"), "{sample}");
}

#[test]
fn what_the_schema_asks_for_is_kept() {
    let crumbs: Vec<_> =
        (0..40).map(|n| json!({ "@type": "ListItem", "name": format!("Aisle {n}") })).collect();
    let data = json!({ "@graph": [
        { "@type": "BreadcrumbList", "itemListElement": crumbs },
        { "@type": "Product", "review": vec![json!({ "text": "Good. ".repeat(90) }); 60], "offers": { "price": "63.07" } },
    ] });
    let menu: String = (0..900).map(|n| format!("<li><a href=/{n}>Department {n}</a>")).collect();
    let pages = ["Tent", "Stove"].map(|name| {
        let main = format!("<div><div><div><div><h1>{name}</h1></div></div></div></div><b>63<sup>07</sup></b>");
        format!("<script type=application/ld+json>{data}</script><ul>{menu}</ul>{main}<br><br><p>Ships soon<p>Free<p>Fast<p class=stock>In stock")
    });
    let (pages, focus) = (
        inputs(Format::Html, &pages),
        Focus::of(&json!({ "properties": { "price": {}, "in_stock": {} } })),
    );
    let content = focus.content(pages[0], 3000);
    assert!(
        !content.cut
            && ["63^07", r#""price":"63.07""#, "cut: BreadcrumbList"]
                .iter()
                .all(|it| content.text.contains(it)),
        "{}",
        content.text
    );
    let samples = focus.samples(&pages, 6000);
    assert!(
        samples
            .iter()
            .all(|it| it.contains("63.07") && it.contains("In stock") && !it.contains("Aisle")),
        "{samples:?}"
    );
    assert!(samples[1].contains("<…><div><div><h1>Stove"), "{}", samples[1]);
    assert!(excerpt(pages[0], "63.07", 200).unwrap().contains("63<sup>07</sup>"));
}
