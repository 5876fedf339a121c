//! Each fast path agrees with the library that it stands in for. The comparison runs in the guest,
//! where the SIMD code is.

use fastrand::Rng;
use serde_json::{Value, json};

use super::extract;
use crate::support::Project;

fn pick<'a>(rng: &mut Rng, choices: &[&'a str]) -> &'a str {
    choices[rng.usize(..choices.len())]
}

fn soup(rng: &mut Rng, pieces: &[&str], most: usize) -> String {
    (0..rng.usize(..=most)).map(|_| pick(rng, pieces)).collect()
}

/// Runs `body`, which emits `ours` and `theirs`, over `count` seeded cases.
fn agree(body: &str, count: usize, mut case: impl FnMut(&mut Rng) -> Value) {
    let mut rng = Rng::with_seed(1);
    let cases: Vec<_> = (0..count).map(|_| case(&mut rng)).collect();
    let records = extract(&Project::new(), body, &cases).exits(0).records();
    assert_eq!(records.len(), count);
    for (case, record) in cases.iter().zip(records) {
        assert!(!record["theirs"].is_null());
        assert_eq!(record["ours"], record["theirs"], "for {case}");
    }
}

fn pattern(rng: &mut Rng, depth: u8) -> String {
    const ATOMS: &[&str] = &["a", "b", " ", "ab", "é", ".", r"\d", r"\S", "[ab]", "[^a]", "(?i:A)"];
    const COUNTS: &[&str] =
        &["", "", "", "*", "+", "?", "*?", "+?", "??", "{2}", "{1,3}", "{0,2}?"];
    let piece = |rng: &mut Rng| match rng.u8(..if depth == 0 { 7 } else { 11 }) {
        0 => pick(rng, &["^", "$", r"\b", r"\B", "(?m:^)", "(?m:$)"]).to_owned(),
        1..7 => format!("{}{}", pick(rng, ATOMS), pick(rng, COUNTS)),
        7..9 => format!("({}){}", pattern(rng, depth - 1), pick(rng, COUNTS)),
        _ => format!(
            "({}|{}){}",
            pattern(rng, depth - 1),
            pattern(rng, depth - 1),
            pick(rng, COUNTS)
        ),
    };
    (0..rng.usize(1..4)).map(|_| piece(rng)).collect()
}

#[test]
fn patterns_capture_what_the_regex_crate_does() {
    let body = r#"
        let case = input.json()?;
        let source = case["pattern"].as_str().unwrap().to_owned().leak();
        let ours = &*Box::leak(Box::new(trommel_sdk::Pattern::new(source)));
        let theirs = regex::Regex::new(source)?;
        let texts = || case["texts"].as_array().unwrap().iter().flat_map(Value::as_str);
        macro_rules! answers {
            ($regex:expr) => {
                Vec::from_iter(texts().map(|text| {
                    let groups = $regex.captures(text).into_iter().chain($regex.captures_iter(text));
                    let groups = groups.map(|all| Vec::from_iter(all.iter().map(|one| one.map(|it| it.range()))));
                    let found = $regex.find(text).into_iter().chain($regex.find_iter(text));
                    let found = found.map(|it: regex::Match| (it.range(), it.as_str()));
                    (Vec::from_iter(groups), Vec::from_iter(found), $regex.is_match(text), $regex.replace_all(text, "<$0>"))
                }))
            };
        }
        out.emit(record! { "ours": answers!(ours), "theirs": answers!(theirs) })"#;
    agree(body, 3000, |rng| {
        let pieces = ["a", "a", "b", "b", " ", "1", "A", "\n", "\0", "aaaaaaaaaaaaaaaaaa"];
        let mut texts: Vec<_> = (0..12).map(|_| soup(rng, &pieces, 10)).collect();
        texts.push(soup(rng, &["a", "é", "٣", " "], 6));
        json!({"pattern": pattern(rng, 2), "texts": texts})
    });
}

#[test]
fn a_pattern_that_backtracks_badly_stays_within_its_fuel() {
    let body =
        r#"out.emit(record! { "found": regex!(r"(a+)+b").captures(input.text()).is_some() })"#;
    let ran = extract(&Project::new(), body, &[json!({"text": "a".repeat(500)})]).exits(0);
    assert_eq!(ran.records(), [json!({"found": false})]);
}

#[test]
fn pages_parse_to_the_tree_that_html5ever_builds() {
    const PIECES: &str = "<p|<P|<div|<b|<a|<table|<td|<pre|<svg|<select|<template|</p|</b|</a|</svg|\
        <script>|</script|</SCRIPT>|<script|<style>|</style>|<title>|</title>|<textarea>|\
        </textarea>|<plaintext>|>|>|>|>|/>|/|<|</|<!|<?|<!--|-->|--!>|-|<!DOCTYPE html>|<![CDATA[|]]>| |\
        \x20|\n|\r\n|\r|\x0c| id=| ID='| x=\"|'|\"|=|text|é|&|&amp;|&amp|&ampx|&copy=|&notit;|&nbsp;|\
        &#65;|&#x41|&#150;|&#0;|&#xD800;|&#99999999999;|&#;|&nvlt;|&bogus;|;";
    let body = r#"
        let case = input.json()?;
        let html = case["html"].as_str().unwrap();
        out.emit(record! {
            "ours": &*Page::parse(html).document().html(),
            "theirs": &*dom_query::Document::from(html).html(),
        })"#;
    let pieces: Vec<_> = PIECES.split('|').collect();
    agree(body, 5000, |rng| {
        let nul = if rng.u8(..50) == 0 { "\0" } else { "" };
        json!({"html": soup(rng, &pieces, 15) + nul + &soup(rng, &pieces, 15)})
    });
}

#[test]
fn indexed_searches_find_what_dom_query_does() {
    const MARKUP: &str = "<p>|<div>|<P class='a b'>|<b class=ab id=A>|<i class=A data-x='a]b'>|<li data-x>|\
        <svg viewBox=a><foreignObject>|<table>|<template>|</p>|</div>|</b>|</i>|a|<!--a-->";
    const TAGS: &[&str] = &["", "", "", "p", "DIV", "b", "i", "li", "*", "foreignObject"];
    const PARTS: &str = ".a|.A|.ab|#A|#a|[class]|[ class ~= b ]|[class*='A' i]|[data-x$=\"]b\"]|[data-x='']|\
        [viewBox=a]|:not(.a, b)|:has(> i)|:is(p, .b)|:nth-child(2n + 1)|:contains('a')";
    let body = r#"
        let case = input.json()?;
        let html = case["html"].as_str().unwrap();
        let (ours, theirs) = (Page::parse(html), Page::parse(html));
        // Lending the document turns the index off, and a list is never looked for among children alone.
        theirs.document();
        let found = |page: &Page, more: &str| {
            let selectors = || case["selectors"].as_array().unwrap().iter().flat_map(Value::as_str);
            let mut searches = Vec::from_iter(selectors().filter(|css| !css.starts_with('>')).map(|css| ((**page).clone(), css)));
            for scope in page.all("div, b") {
                searches.extend(selectors().map(|css| (scope.clone(), css)));
            }
            let searches = searches.iter().map(|(scope, css)| (scope, format!("{css}{more}")));
            Vec::from_iter(searches.map(|(scope, css)| format!("{:?} {:?}", scope.all(&css), scope.first(&css))))
        };
        out.emit(record! { "ours": found(&ours, ""), "theirs": found(&theirs, ", absent") })"#;
    let (markup, parts) = (Vec::from_iter(MARKUP.split('|')), Vec::from_iter(PARTS.split('|')));
    let compound = |rng: &mut Rng| {
        let compound = pick(rng, TAGS).to_owned() + &soup(rng, &parts, 2);
        if compound.is_empty() { "p".into() } else { compound }
    };
    let selector = |rng: &mut Rng| {
        let first = pick(rng, &["", "", "", "> "]).to_owned() + &compound(rng);
        (0..rng.u8(..3)).fold(first, |css, _| {
            css + pick(rng, &[" ", ">", " + ", "~", ",", " , "]) + &compound(rng)
        })
    };
    agree(
        body,
        300,
        |rng| json!({"html": soup(rng, &markup, 30), "selectors": Vec::from_iter((0..20).map(|_| selector(rng)))}),
    );
}

#[test]
fn strings_are_escaped_as_serde_json_escapes_them() {
    let body = r#"
        let case = input.json()?;
        out.emit(record! {
            "ours": format!("{:?}", record! { "k\"\\\u{1}é": case["text"] }),
            "theirs": serde_json::json!({ "k\"\\\u{1}é": case["text"] }).to_string(),
        })"#;
    let pieces =
        ["a", "b", "cde", "0123456789abc", "\"", "\\", "\n", "\0", "\x1f", "\x7f", "é", "🦀"];
    agree(body, 2000, |rng| json!({"text": soup(rng, &pieces, 12)}));
}

#[test]
fn text_is_collapsed_as_split_whitespace_would() {
    let body = r#"
        let case = input.json()?;
        let html = case["html"].as_str().unwrap();
        out.emit(record! {
            "ours": Page::parse(html).to_string(),
            "theirs": html.replace("<b>", "").split_whitespace().collect::<Vec<_>>().join(" "),
        })"#;
    let pieces = [" ", " ", " ", "a", "bc de", "seventeen letters", "\n", "\u{a0}", "é", "<b>"];
    agree(body, 3000, |rng| json!({"html": soup(rng, &pieces, 20)}));
}
