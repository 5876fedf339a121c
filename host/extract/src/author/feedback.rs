//! What can be held against a trial, besides what vetting finds, and how it is put to the author.

use std::collections::BTreeMap;
use std::fmt::Write;
use std::sync::LazyLock;

use regex::Regex;
use serde_json::{Value, json};
use trommel_error::clip;
use trommel_vet::{Difference, Finding, Focus, Severity, excerpt};

use super::AuthoringTask;
use crate::example::{Example, place};
use crate::pipeline::{Fault, Row, Window, input};
use crate::prompt;

/// The id of the finding about inputs that failed.
pub(crate) const FAILURES: &str = "failures";

const MOST_KINDS: usize = 6;
const MOST_EXAMPLES: usize = 3;
const EXCERPT_CHARS: usize = 700;
/// How much of the inputs that the author has not seen goes into one round of feedback.
const INPUT_CHARS: usize = 20_000;

/// The inputs that failed, grouped by kind. A few that the code refused on purpose may be right
/// to fail: a source can hold an input that lacks a required value. So may the pages of some sites
/// among many, as those are mended apart.
pub(super) fn failures(trial: &Window, is_across_sites: bool) -> Option<Finding> {
    let mut by_kind: BTreeMap<&str, Vec<(usize, &Fault)>> = BTreeMap::new();
    for (number, row) in trial.rows().enumerate() {
        if let Some(fault) = row.fault().filter(|fault| fault.blames_code()) {
            by_kind.entry(&fault.kind).or_default().push((number, fault));
        }
    }
    let mut groups: Vec<_> = by_kind.into_iter().collect();
    groups.sort_by_key(|(_, faults)| std::cmp::Reverse(faults.len()));
    let all = || groups.iter().flat_map(|(_, faults)| faults);
    let (failed, tried) = (all().count(), trial.len());
    if failed == 0 {
        return None;
    }

    let listed = || groups.iter().take(MOST_KINDS);
    let described = listed().map(|(kind, faults)| {
        let examples = faults.iter().take(MOST_EXAMPLES);
        let examples = examples
            .map(|(n, fault)| json!({ "number": n, "message": clip(&fault.message, 1500) }));
        json!({ "kind": kind, "count": faults.len(), "examples": examples.collect::<Value>() })
    });
    let more = groups.len().saturating_sub(MOST_KINDS);
    let values = json!({ "failed": failed, "tried": tried, "groups": described.collect::<Value>(), "more": more });
    let is_rare = failed < tried && failed <= tried.div_ceil(10);
    let is_deliberate = all().all(|(_, fault)| fault.is_refusal());
    // One input of each kind comes before the second of any.
    let inputs =
        (0..MOST_EXAMPLES).flat_map(|nth| listed().filter_map(move |(_, faults)| faults.get(nth)));
    Some(Finding {
        id: FAILURES.into(),
        severity: if (is_rare && is_deliberate) || (is_across_sites && failed * 2 <= tried) {
            Severity::Question
        } else {
            Severity::Error
        },
        message: prompt::render("author-failures", values),
        inputs: inputs.map(|(number, _)| *number).collect(),
    })
}

/// The `examples` that `results`, one for each, do not meet. `what` names them.
pub(super) fn unmet(
    id: &str,
    what: &str,
    examples: &[Example],
    results: &Window,
) -> Option<Finding> {
    let pairs = examples.iter().zip(results.rows());
    let missed: Vec<_> =
        pairs.filter(|(example, row)| !example.is_met_by(&row.outcome())).collect();
    if missed.is_empty() {
        return None;
    }
    let mut message =
        format!("The code departs from {} of the {} {what}.", missed.len(), examples.len());
    for (example, row) in missed.iter().take(MOST_EXAMPLES) {
        let _ = write!(message, "\n\nFor `{}`:", example.origin);
        if let Some(fault) = row.fault() {
            let _ = write!(message, "\n- it fails: {}", clip(&fault.message, 1000));
        } else {
            for difference in example.differences(&row.outcome()).iter().take(MOST_KINDS) {
                let _ = write!(message, "\n- {difference}{}", whereabouts(*row, difference));
            }
        }
        if row.text().len() <= EXCERPT_CHARS {
            let _ = write!(message, "\n<input>\n{}\n</input>", row.text());
        }
    }
    Some(Finding { id: id.into(), severity: Severity::Error, message, inputs: Vec::new() })
}

/// Where the disputed values stand, if the input is too long to quote.
pub(super) fn whereabouts(
    row: Row<'_>,
    Difference { field, expected, actual }: &Difference,
) -> String {
    if row.text().len() <= EXCERPT_CHARS {
        return String::new();
    }
    let own = |value: &'_ Value, other: &Value| match value {
        Value::Array(items) => {
            items.iter().find(|it| other.as_array().is_none_or(|all| !all.contains(it))).cloned()
        }
        _ => Some(value.clone()),
    };
    let values =
        [own(expected, actual), own(actual, expected)].into_iter().flatten().filter_map(|value| {
            match value {
                Value::String(text) => Some(text),
                Value::Number(number) => Some(number.to_string()),
                _ => None,
            }
        });
    let mut found: Vec<_> =
        values.filter_map(|value| excerpt(row.input(), &value, EXCERPT_CHARS)).collect();
    found.dedup();
    // A yes or no is not written as such.
    let by_name =
        || Focus::of(&json!({ "properties": { field: {} } })).excerpt(row.input(), EXCERPT_CHARS);
    found.extend(found.is_empty().then(by_name).flatten());
    found.iter().map(|text| format!("\n  <excerpt>{text}</excerpt>")).collect()
}

/// The message of a finding of vetting, with the markup around what its examples quote.
fn with_evidence(task: &AuthoringTask, finding: &Finding) -> String {
    static EXAMPLE: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r"^  input ([0-9]+): ").expect("it is valid"));
    static QUOTE: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r#""(?:[^"\\]|\\.)+""#).expect("it is valid"));
    let evidence = |line: &str| {
        let item = task.inputs.get(EXAMPLE.captures(line)?[1].parse::<usize>().ok()?)?;
        let quoted: String = serde_json::from_str(QUOTE.find_iter(line).last()?.as_str()).ok()?;
        let start = quoted.split('…').next().filter(|_| item.text.len() > EXCERPT_CHARS)?;
        excerpt(input(task.kind, &item.text), start, EXCERPT_CHARS)
    };
    let line = |line| {
        evidence(line).map_or(line.into(), |it| format!("{line}\n  <excerpt>{it}</excerpt>"))
    };
    finding.message.lines().map(line).collect::<Vec<String>>().join("\n")
}

/// `findings` as the author's next message, with the inputs that they are about.
pub(super) fn feedback(
    task: &AuthoringTask,
    findings: &[Finding],
    summary: Option<String>,
) -> String {
    let mut numbers = Vec::new();
    for nth in 0..MOST_KINDS * MOST_EXAMPLES {
        for &number in findings.iter().filter_map(|finding| finding.inputs.get(nth)) {
            let is_long = task.inputs[number].text.len() > EXCERPT_CHARS;
            let is_wanted = if is_long {
                number >= task.shown && numbers.len() < 3
            } else {
                numbers.len() < 60
            };
            if is_wanted && !numbers.contains(&number) {
                numbers.push(number);
            }
        }
    }
    let items = || numbers.iter().map(|&number| &task.inputs[number]);
    let texts: Vec<_> = items().map(|item| input(task.kind, &item.text)).collect();
    let inputs = numbers.iter().zip(items()).zip(task.focus().samples(&texts, INPUT_CHARS));
    let inputs = inputs.map(
        |((number, item), text)| json!({ "number": number, "origin": place(item), "text": text }),
    );
    let is_question = |finding: &Finding| finding.severity == Severity::Question;
    let listed = findings
        .iter()
        .map(|it| json!({ "id": it.id, "message": with_evidence(task, it), "question": is_question(it) }));
    let values = json!({
        "findings": listed.collect::<Value>(),
        "questions": findings.iter().any(is_question),
        "inputs": inputs.collect::<Value>(),
        "summary": summary,
    });
    prompt::render("author-feedback", values)
}
