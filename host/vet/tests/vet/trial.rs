use proptest::prelude::*;
use serde_json::{Map, Value, json};
use trommel_vet::{Case, Format, Input, Outcome, Severity, Trial};

use crate::{SOUP, seeded};

const NAMES: [&str; 10] = [
    "Alder",
    "Birch & Co",
    "Cedar",
    "Damson",
    "Elder",
    "Fir Tree",
    "Gorse",
    "Hazel",
    "Ivy Leaf",
    "Juniper",
];

/// Ten inputs with their right records.
struct Job {
    format: Format,
    texts: Vec<String>,
    records: Vec<Value>,
}

impl Job {
    fn new(format: Format, make: impl Fn(usize, &str) -> (String, Value)) -> Self {
        let (texts, records) = NAMES.iter().enumerate().map(|(n, name)| make(n, name)).unzip();
        Self { format, texts, records }
    }

    fn pages() -> Self {
        Self::new(Format::Html, |n, name| {
            let (price, phone) = (12.25 + n as f64, format!("555-010{n}"));
            let page = format!(
                "<b>Orchard</b><h1>{}</h1><dl><dt>Price</dt><dd>${price}</dd><dt>Postage</dt><dd>${n}.40</dd></dl>
                 <p>Phone: <span>{phone}</span> | Book online</p><ul class=tags><li>t{n}<li>u{n}</ul>",
                name.replace('&', "&amp;")
            );
            (
                page,
                json!({ "name": name, "price": price, "phone": phone, "tags": [format!("t{n}"), format!("u{n}")] }),
            )
        })
    }

    fn lines() -> Self {
        Self::new(Format::Text, |n, name| {
            let message = format!("planted {name}{}", if n % 3 == 0 { ": too late" } else { "" });
            let record = json!({ "day": "2025-03-04", "host": "shed", "pid": 700 + n, "tid": 90 + n, "message": message });
            (format!("4 Mar 2025 shed [{}] {} {message}", 700 + n, 90 + n), record)
        })
    }

    fn schema(&self) -> Value {
        let names = self.records[0].as_object().unwrap().iter();
        let property =
            |value: &Value| if value.is_array() { json!({ "items": {} }) } else { json!({}) };
        json!({ "properties": names.map(|(name, value)| (name.clone(), property(value))).collect::<Map<_, _>>() })
    }

    fn cases(&self, change: impl Fn(usize, &mut Value)) -> Vec<Case<'_>> {
        let mut cases = Vec::new();
        for (n, (text, mut record)) in self.texts.iter().zip(self.records.clone()).enumerate() {
            change(n, &mut record);
            let outcome = match record {
                Value::Null => Outcome::Skipped("odd".into()),
                record => Outcome::Extracted(vec![record]),
            };
            cases.push(Case { input: Input { format: self.format, text }, outcome, shown: n < 3 });
        }
        cases
    }

    fn ids(&self, change: impl Fn(usize, &mut Value)) -> Vec<String> {
        let findings = Trial::new(&self.schema(), &self.cases(change)).findings("");
        findings.into_iter().map(|finding| finding.id).collect()
    }
}

#[test]
fn right_records_raise_nothing() {
    assert_eq!([Job::pages().ids(|_, _| {}), Job::lines().ids(|_, _| {})].concat(), [""; 0]);
}

#[test]
fn a_slip_in_one_page_is_named() {
    for (field, case, value, kind) in [
        ("name", 1, json!("Birch &amp; Co"), "markup"),
        ("name", 9, json!("Junip"), "cut"),
        ("name", 4, json!("Unknown"), "defaulted"),
        ("name", 4, json!("Sycamore"), "invented"),
        ("name", 4, json!("Elder |"), "separator"),
        ("name", 5, json!("FirTree"), "spacing"),
        ("name", 5, json!("Fir"), "elsewhere"),
        ("price", 5, json!(5.4), "elsewhere"),
        ("price", 5, Value::Null, "missed"),
        ("phone", 6, json!("555-0106 | Book online"), "outlier"),
        ("phone", 6, json!("Phone: 555-0106"), "label"),
        ("tags", 7, json!(["t7"]), "short"),
        ("tags", 7, json!(["t7", "u7", "t7", "u7"]), "repeated"),
    ] {
        let job = Job::pages();
        let cases = job.cases(|n, record| {
            if n == case {
                record[field] = value.clone();
            }
        });
        let trial = Trial::new(&job.schema(), &cases);
        let found: Vec<_> = trial.findings("").into_iter().map(|it| (it.id, it.inputs)).collect();
        assert_eq!(found, [(format!("{kind}:{field}"), vec![case])], "{value}");
        assert_eq!(trial.worth_checking(1), [case], "{value}");
    }
}

#[test]
fn a_slip_in_every_page_is_named() {
    let job = Job::pages();
    assert_eq!(job.ids(|_, r| r["name"] = json!("Orchard")), ["constant:name"]);
    assert_eq!(job.ids(|_, r| r["price"] = Value::Null), ["empty:price"]);
    assert_eq!(job.ids(|n, r| r["price"] = json!(1225 + 100 * n)), ["scale:price"]);
    assert_eq!(job.ids(|n, r| r["price"] = json!(n as f64 + 0.4)), ["misplaced:price"]);
    assert_eq!(
        job.ids(|n, r| r["name"] = json!(format!("{} | Orchard", NAMES[n]))),
        ["suffix:name"]
    );
    assert_eq!(job.ids(|n, r| r["tags"] = json!([format!("t{n}; u{n}")])), ["unsplit:tags"]);
    assert_eq!(
        job.ids(|n, r| r["price"] = if n < 6 { json!(0) } else { r["price"].take() }),
        ["defaulted:price"]
    );
    assert_eq!(job.ids(|_, r| r["name"] = r["phone"].clone())[0], "kind:name");
}

#[test]
fn slips_in_lines_are_named() {
    let job = Job::lines();
    assert_eq!(job.ids(|n, r| r["message"] = json!(format!("planted {}", NAMES[n]))), ["leftover"]);
    assert_eq!(
        job.ids(|n, r| (r["pid"], r["tid"]) = (json!(90 + n), json!(700 + n))),
        ["swapped:pid"]
    );
    assert_eq!(job.ids(|_, r| r["tid"] = r["pid"].clone()), ["duplicate:tid"]);
    assert_eq!(job.ids(|_, r| r["day"] = json!("2024-03-04")), ["year:day"]);
    assert_eq!(job.ids(|n, r| *r = if n == 3 { Value::Null } else { r.take() }), ["skipped"]);
}

#[test]
fn an_old_price_is_missed_only_where_there_is_one() {
    let job = Job::new(Format::Html, |n, _| {
        let (tag, old) = (if n == 4 { "s" } else { "del" }, (n % 2 == 0).then_some(50 + n));
        let was = old.map(|old| format!("<{tag} class=was>${old}</{tag}>")).unwrap_or_default();
        (format!("<p>{was} <b>${}</b></p>", 20 + n), json!({ "old": old }))
    });
    assert_eq!(job.ids(|_, _| {}), [""; 0]);
    assert_eq!(
        job.ids(|n, r| r["old"] = if n == 4 { Value::Null } else { r["old"].take() }),
        ["missed:old"]
    );
}

#[test]
fn a_field_may_be_empty_where_its_key_is() {
    let feed = |categories: Value| {
        let entry = |name: &str| json!({ "title": name, "categories": categories }).to_string();
        Job::new(Format::Json, |_, name| (entry(name), json!({ "title": name, "tags": [] })))
    };
    assert_eq!(feed(json!([])).ids(|_, _| {}), [""; 0]);
    assert_eq!(feed(json!(["trees"])).ids(|_, _| {}), ["empty:tags"]);
}

#[test]
fn the_schema_can_make_a_value_legitimate() {
    let job = Job::pages();
    let cases = job.cases(|_, record| record["name"] = json!("tree"));
    let definitions = json!({ "Kind": { "const": "tree" } });
    for name in [json!({ "anyOf": [{ "$ref": "#/$defs/Kind" }] }), json!({ "x-by": "model" })] {
        let schema = json!({ "$defs": definitions, "properties": { "name": name, "next": { "$ref": "#/$defs/none" } } });
        let findings = Trial::new(&schema, &cases).findings("");
        assert_eq!(findings.iter().map(|it| &it.id).collect::<Vec<_>>(), ["empty:next"]);
    }
}

#[test]
fn sample_values_in_code_are_an_error_but_not_in_comments() {
    let job = Job::pages();
    let cases = job.cases(|_, _| {});
    let trial = Trial::new(&job.schema(), &cases);
    let finding = trial.findings(r#"for name in ["Alder", 'Cedar'] {}"#).remove(0);
    assert_eq!(
        (&*finding.id, finding.severity, finding.inputs),
        ("copied:name", Severity::Error, vec![0, 2])
    );
    assert_eq!(trial.findings("// such as \"Alder\"\n# or \"Cedar\"\n"), []);
}

#[test]
fn the_summary_shows_common_and_rare_shapes() {
    let job = Job::lines();
    let cases = job.cases(|_, _| {});
    let summary = Trial::new(&job.schema(), &cases).summary();
    assert!(summary.contains("`pid`: 10 of 10 filled, 10 distinct, 700 to 709\n"), "{summary}");
    assert!(summary.contains(r#"1 like "planted Birch & Co" (input 1)"#), "{summary}");
}

proptest! {
    #![proptest_config(seeded())]

    #[test]
    fn findings_point_at_cases(texts in prop::collection::vec((SOUP, 0..9_usize, 0..30_usize), 0..8), code in SOUP) {
        let schema = json!({ "properties": { "name": {}, "tags": { "items": {} }, "n": {}, "more": { "$ref": "#" } } });
        for format in [Format::Text, Format::Json, Format::Html] {
            let cases: Vec<Case> = texts.iter().map(|(text, from, length)| {
                let part: String = text.chars().skip(*from).take(*length).collect();
                let record = json!({ "name": part, "tags": part.split(' ').collect::<Vec<_>>(), "n": from });
                Case { input: Input { format, text }, outcome: Outcome::Extracted(vec![record]), shown: true }
            }).collect();
            let trial = Trial::new(&schema, &cases);
            for finding in trial.findings(&code) {
                prop_assert!(!finding.inputs.is_empty() && finding.inputs.iter().all(|&case| case < cases.len()));
            }
            prop_assert_eq!(trial.worth_checking(3).len(), cases.len().min(3));
            prop_assert!(trial.summary().contains("`tags`"));
        }
    }
}
