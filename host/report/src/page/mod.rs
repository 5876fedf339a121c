//! A run as one self-contained page.
//!
//! Nearly all of its text was scraped or written by a model. Nothing here builds markup: values go
//! to a template that escapes them, and the page forbids scripts and requests besides.

mod cost;
mod highlight;
mod timeline;

use anyhow::Result;
use minijinja::value::Serde;
use minijinja::{Environment, escape_formatter};
use serde_json::{Value, json};
use trommel_error::{clip, printable};

use crate::details::Details;
use crate::text;

const MAX_SAMPLES: usize = 12;
const MAX_SITES: usize = 1000;
const MAX_QUARANTINE_KINDS: usize = 50;
const MAX_INPUT_CHARS: usize = 2000;

pub fn render(details: &Details) -> Result<String> {
    let run = &details.run;
    let samples = details.samples().take(MAX_SAMPLES).map(highlight::sample);
    let page = json!({
        "run": run,
        "command": text::command_line(run),
        "started": text::started(run),
        "took": text::took(run),
        "cost": cost::cost(details),
        "fields": fields(details),
        "sites": sites(details),
        "timeline": timeline::steps(details),
        "samples": samples.collect::<Vec<_>>(),
        "quarantine": quarantine(details),
        "version": env!("CARGO_PKG_VERSION"),
    });
    Ok(environment()?.get_template("page.html")?.render(Serde(page))?)
}

fn environment() -> Result<Environment<'static>> {
    let mut environment = Environment::new();
    environment.add_template("page.html", include_str!("page.html"))?;
    environment.add_template("timeline.html", include_str!("timeline.html"))?;
    environment.add_template("page.css", include_str!("page.css"))?;
    environment.add_filter("grouped", |count: Option<u64>| text::grouped(count.unwrap_or(0)));
    // Characters that are invisible, or reorder the text around them, are spelled out.
    environment.set_formatter(|out, state, value| match value.as_str() {
        Some(text) if !value.is_safe() => {
            escape_formatter(out, state, &printable(&text.replace("\r\n", "\n")).as_ref().into())
        }
        _ => escape_formatter(out, state, value),
    });
    Ok(environment)
}

/// Rounding must not hide the one record that has a value, or the one that lacks it.
fn percent(rate: &Value) -> u8 {
    let rate = rate.as_f64().unwrap_or_default();
    (if rate > 0.0 && rate < 1.0 { (rate * 100.0).clamp(1.0, 99.0) } else { rate * 100.0 }).round()
        as u8
}

fn sites(details: &Details) -> Vec<Value> {
    let site = |site: &Value| {
        let percents = site["fields"]
            .as_object()
            .into_iter()
            .flatten()
            .map(|(name, rate)| (name, percent(rate)));
        json!({ "name": site["site"], "inputs": site["inputs"], "checked": site["checked"], "percents": percents.collect::<Value>() })
    };
    details.run.report["sites"].as_array().into_iter().flatten().take(MAX_SITES).map(site).collect()
}

fn fields(details: &Details) -> Vec<Value> {
    let report = &details.run.report;
    let judged = report["judged"].as_array();
    let field = |(name, rate): (&String, &Value)| {
        let common = report["values"][name].as_array().into_iter().flatten();
        json!({
            "name": name,
            "percent": percent(rate),
            "common": common.map(|it| json!({ "value": it["value"], "percent": percent(&it["share"]) })).collect::<Value>(),
            "judged": judged.is_some_and(|judged| judged.iter().any(|field| field == name)),
            "audit": report["audit"][name],
        })
    };
    // A report sorts them by name. A record has them in the order that its reader knows.
    let record = details.samples().find_map(|sample| sample.records.first()?.as_object());
    let place = |name| record.and_then(|record| record.keys().position(|key| key == name));
    let mut rates: Vec<_> = report["fields"].as_object().into_iter().flatten().collect();
    rates.sort_by_key(|(name, _)| place(*name).unwrap_or(usize::MAX));
    rates.into_iter().map(field).collect()
}

fn quarantine(details: &Details) -> Vec<Value> {
    let groups = details.quarantine.iter().take(MAX_QUARANTINE_KINDS).map(|group| {
        let failure = &group.example.failure;
        json!({
            "kind": group.error_kind,
            "count": group.count,
            "id": group.example.id,
            "origin": failure.origin,
            "error": clip(&failure.error, MAX_INPUT_CHARS),
            "input": clip(&failure.input, MAX_INPUT_CHARS),
        })
    });
    groups.collect()
}
