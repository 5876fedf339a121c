//! The page helpers.

use serde_json::{Value, json};

use super::extract;
use crate::support::Project;

/// Runs `fields` of a `record!` over each page, which they know as `page`.
fn ask(fields: &str, pages: &[&str]) -> Vec<Value> {
    let body = format!(
        r#"let page = Page::parse(input.json()?["html"].as_str().unwrap());
        out.emit(record! {{ {fields} }})"#
    );
    let inputs: Vec<_> = pages.iter().map(|html| json!({"html": html})).collect();
    extract(&Project::new(), &body, &inputs).exits(0).records()
}

#[test]
fn helpers_read_what_a_person_sees() {
    let html = r#"<title>Shop</title>
        <script type="application/ld+json">{"@context": "x", "@graph": [{"name": "A
B"}, {"name": "C"}]}</script><script type="application/ld+json">{broken</script>
        <h1> Fish&nbsp;&amp;
           <b>ch</b>ips <script>x()</script><i hidden>a</i><i style="display: none">b</i></h1>
        <address>1 Quay<br>Hull</address><p id="empty"> </p>
        <ul><li><a>none</a><a href=" /one ">One</a><ul><li>Inner</li></ul></li><li>Two</li></ul>"#;
    let fields = r##"
        "title": page.text("title"), "text": page.text("h1"), "own": page.own_text("h1"),
        "glued": page.text("address"), "lines": page.lines("address"), "words": page.word_count(""),
        "absent": [page.text("h2"), page.text("#empty"), page.attr("h1", "id")],
        "href": page.attr("a", "href"), "texts": page.texts("address, #empty, b"),
        "children": page.first("ul").unwrap().all("> li"),
        "nested": page.all("li").iter().map(|item| item.text("li")).collect::<Vec<_>>(),
        "next": page.first("h1").and_then(|it| it.next()),
        "closest": page.first("li li").and_then(|it| it.parent()?.closest("li")?.attr("a", "href")),
        "ld": page.json_ld(),
    "##;
    let expected = json!({
        "title": "Shop", "text": "Fish & chips", "own": "Fish & ips",
        "glued": "1 Quay Hull", "lines": ["1 Quay", "Hull"], "words": 9,
        "absent": [null, null, null],
        "href": "/one", "texts": ["ch", "1 Quay Hull"],
        "children": ["noneOne Inner", "Two"],
        "nested": ["Inner", null, null],
        "next": "1 Quay Hull",
        "closest": "/one",
        "ld": [{"name": "A B"}, {"name": "C"}],
    });
    assert_eq!(ask(fields, &[html]), [expected]);
}

#[test]
fn a_label_finds_its_own_value_and_never_the_next_ones() {
    let cases = [
        ("<p>Phone: 12 34<br>Fax: 9</p>", Some("12 34")),
        ("<p><b>PHONE</b>: 12 <i>34</i> <b>Fax:</b> 9</p>", Some("12 34")),
        ("<p><b>Phone:</b><br>12 34<br>Hull</p>", Some("12 34")),
        ("<table><tr><th><b>Phone</b><td>12 34<td>other</table>", Some("12 34")),
        ("<dl><dt>Phone :</dt> <dd>12 34</dd></dl>", Some("12 34")),
        ("<div><a>Phone</a> <a>Shop</a></div><p>Phone: 12 34</p>", Some("12 34")),
        ("<table><tr><td>Phone:<td><tr><td>Fax:<td>9</table>", None),
        ("<ul><li>Phone:</li><li>Hull</li></ul>", None),
        ("<div><b>Phone:</b></div><div><b>Fax:</b> 9</div>", None),
        ("<p>Phone:<br>Fax: 9</p>", None),
        ("<p>Phone:</p><p>Fax: 9</p>", None),
        ("<h3>Phone:</h3><p>Desk: 12 34</p>", Some("Desk: 12 34")),
        ("<p>Phone:</p><p>9:30 to 5</p>", Some("9:30 to 5")),
        ("<p>Phones: 12 34</p><script>Phone: 1</script>", None),
    ];
    let records = ask(r#""phone": page.labelled("Phone:")"#, &cases.map(|(html, _)| html));
    let found: Vec<_> =
        cases.iter().zip(&records).map(|((html, _), it)| (*html, it["phone"].as_str())).collect();
    assert_eq!(found, cases);
}

#[test]
fn article_counts_visible_words_and_falls_back_on_updated() {
    let feed = r#"<feed xmlns="http://www.w3.org/2005/Atom"><title>Log</title>
        <entry><id>1</id><title>Tides</title><link href="https://example.com/tides"/>
          <updated>2024-05-01T12:00:00+02:00</updated><author><name>Ada</name></author>
          <category term="sea"/><summary>short</summary>
          <content type="html"><![CDATA[<p>one</p><p>two<br>three</p><style>p {}</style>]]></content>
        </entry><entry><id>2</id></entry></feed>"#;
    let ran =
        Project::new().write("feed.xml", feed).run("extract feed.xml --extractor article").exits(0);
    let full = json!({
        "title": "Tides", "url": "https://example.com/tides", "published": "2024-05-01T10:00:00Z",
        "authors": ["Ada"], "tags": ["sea"], "word_count": 3, "feed": "Log",
    });
    let bare = json!({
        "title": null, "url": null, "published": null,
        "authors": [], "tags": [], "word_count": null, "feed": "Log",
    });
    assert_eq!(ran.records(), [full, bare]);
}

#[test]
fn json_ld_may_be_a_little_malformed() {
    let blocks = [
        r#"{"name": "a // b", /* note */ "n": [1,],}"#,
        "{&quot;name&quot;: &quot;a // b&quot;}",
        r#"<!-- plugin {v2} --><![CDATA[ {"name": "a // b"} ]]>"#,
        r#"{"name": "a // b"}; {broken: {"name": "inner"}}"#,
    ];
    let pages = blocks.map(|it| format!("<script type=application/ld+json>{it}</script><p>Text"));
    let names =
        r#""names": page.json_ld().iter().map(|it| it["name"].clone()).collect::<Vec<_>>()"#;
    for record in ask(names, &pages.each_ref().map(String::as_str)) {
        assert_eq!(record["names"], json!(["a // b"]));
    }
}

#[test]
fn any_value_is_read_back_from_a_script_in_any_spelling() {
    fn value(random: &mut fastrand::Rng, depth: u32) -> (Value, String) {
        let (count, comma) =
            (random.usize(..4), random.choice([",", " , // ]\n", ",/* } */"]).unwrap());
        match if depth == 0 { 0 } else { random.u8(u8::from(depth > 3) * 2..5) } {
            kind @ (0 | 1) => {
                let (values, texts): (Vec<_>, Vec<_>) =
                    (0..count).map(|_| value(random, depth + 1)).unzip();
                let key = |at: usize| [format!("k{at}:"), format!("'k{at}' : ")][at % 2].clone();
                let members = texts.iter().enumerate().map(|(at, it)| key(at) + it + comma);
                let object =
                    values.iter().enumerate().map(|(at, it)| (format!("k{at}"), it.clone()));
                match kind {
                    0 => (object.collect(), format!("{{{}}}", members.collect::<String>())),
                    _ => (values.into(), format!("[{}]", texts.join(comma))),
                }
            }
            2 => {
                let pieces = [
                    ("'", "\\'"),
                    ("\"", "\""),
                    ("\n", "\\n"),
                    ("😀", "\\ud83d\\ude00"),
                    ("é", "\\xe9"),
                    ("//]", "//]"),
                ];
                let (text, written): (String, String) =
                    (0..count).map(|_| random.choice(pieces).unwrap()).unzip();
                (text.into(), format!("'{written}'"))
            }
            3 => Some(random.i64(..)).map(|it| (it.into(), it.to_string())).unwrap(),
            _ => {
                let words = [
                    (json!(true), "!0"),
                    (json!(false), "false"),
                    (json!(null), "undefined"),
                    (json!(0.5), ".5"),
                ];
                random.choice(words).map(|(value, word)| (value, word.into())).unwrap()
            }
        }
    }
    let page = |seed| {
        let (value, text) = value(&mut fastrand::Rng::with_seed(seed), 0);
        (
            json!({ "data": value }),
            format!("<script>if (a == b) f(1); window.data = {text};</script>"),
        )
    };
    let (expected, pages): (Vec<_>, Vec<_>) = (0..300).map(page).unzip();
    let pages: Vec<_> = pages.iter().map(String::as_str).collect();
    assert_eq!(ask(r#""data": page.script_data("data")"#, &pages), expected);
}

#[test]
fn a_table_is_read_by_its_headings_and_a_quoted_scope_stays_text() {
    let html = "<table title=':scope'><tr><th rowspan=2>Day<th colspan=2>Class<th><tr><th>Early<th>Late\
        <tr><td rowspan=2>Mon<td>Judo<td><table><tr><td>Yoga</table><td>4<tr><td colspan=2>Chess</table>";
    let fields = r#"
        "rows": page.rows("table"), "none": page.rows("ul"),
        "tag": page.first("body").and_then(|it| it.first("> [title=':scope']")).map(|it| it.tag()),
        "decoded": [decode_base64("w6k/Pw=="), decode_base64("w6k_Pw"), decode_base64("!")],
    "#;
    let expected = json!({
        "rows": [
            {"Day": "Mon", "Class Early": "Judo", "Class Late": "Yoga", "column_4": "4"},
            {"Day": "Mon", "Class Early": "Chess", "Class Late": "Chess"},
        ],
        "none": [], "tag": "table", "decoded": ["é??", "é??", null],
    });
    assert_eq!(ask(fields, &[html]), [expected]);
}

#[test]
fn a_span_ends_with_its_group_of_rows_and_each_selector_of_a_list_may_be_relative() {
    let html = "<table><tr><th>A<th>B<tbody><tr><td rowspan=0>a<td>1<tr><td>2\
        <tbody><tr><td rowspan=5>b<td>3<tbody><tr><td>c<td>4</table>\
        <div><p>p<b>deep</b></p><b>b</b><u><i>i</i></u></div>";
    let fields = r#""rows": page.rows("table"), "own": page.first("div").map(|it| it.texts("i, > b, :has(> i, > s)"))"#;
    let rows =
        [["a", "1"], ["a", "2"], ["b", "3"], ["c", "4"]].map(|[a, b]| json!({ "A": a, "B": b }));
    assert_eq!(ask(fields, &[html]), [json!({ "rows": rows, "own": ["b", "i", "i"] })]);
}
