//! Runs as plain text.

use std::time::Duration;

use jiff::tz::TimeZone;
use serde_json::Value;
use trommel_error::{clip, counted};
use trommel_journal::{Event, RunSummary};

use crate::details::Details;

const MAX_LINE_CHARS: usize = 160;
const MAX_FEEDBACK_LINES: usize = 12;

/// What stands before an event's text: its time and a gap.
const INDENT: &str = "           ";

pub fn list(runs: &[RunSummary]) -> String {
    let row = |cells: [&str; 7]| {
        let [id, started, status, took, records, tokens, command] = cells;
        format!(
            "{id:>4}  {started:16}  {status:11}  {took:>8}  {records:>9}  {tokens:>9}  {command}"
        )
    };
    let mut lines = vec![row(["ID", "STARTED", "STATUS", "TOOK", "RECORDS", "TOKENS", "COMMAND"])];
    for run in runs {
        let count = |key: &str| run.report[key].as_u64();
        let tokens = count("input_tokens").zip(count("output_tokens")).map(|(i, o)| i + o);
        let or_dash = |cell: Option<String>| cell.unwrap_or_else(|| "-".into());
        lines.push(row([
            &run.id.to_string(),
            &run.started.to_zoned_datetime(TimeZone::system()).strftime("%F %R").to_string(),
            run.status.as_str(),
            &or_dash(took(run)),
            &or_dash(count("records").map(grouped)),
            &or_dash(tokens.map(grouped)),
            &clip(&one_line(&command_line(run)), 60),
        ]));
    }
    lines.join("\n")
}

pub fn show(details: &Details) -> String {
    let run = &details.run;
    let took = took(run).map(|took| format!(", took {took}")).unwrap_or_default();
    let heading = vec![
        format!("run {}: {}, started {}{took}", run.id, run.status, started(run)),
        format!("trommel {}", command_line(run)),
    ];
    let sections = [heading, outcome(details), timeline(details), quarantine(details)];
    let sections = sections.iter().filter(|lines| !lines.is_empty()).map(|lines| lines.join("\n"));
    sections.collect::<Vec<_>>().join("\n\n")
}

fn outcome(details: &Details) -> Vec<String> {
    let report = &details.run.report;
    let count = |key: &str| report[key].as_u64().unwrap_or_default();
    let mut lines = Vec::new();
    if report["inputs"].is_u64() {
        lines.push(format!(
            "{} from {} ({} extracted, {} skipped, {} quarantined)",
            counted(count("records"), "record"),
            counted(count("inputs"), "input"),
            count("extracted"),
            count("skipped"),
            count("quarantined"),
        ));
    }
    lines.push(format!(
        "{}, {} tokens in, {} out",
        counted(details.exchanges().count(), "model call"),
        grouped(details.exchanges().map(|exchange| exchange.input_tokens).sum()),
        grouped(details.exchanges().map(|exchange| exchange.output_tokens).sum()),
    ));
    let attention = report["attention"].as_array().into_iter().flatten().filter_map(Value::as_str);
    lines.extend(attention.map(|what| format!("needs attention: {what}")));
    lines.extend(report["error"].as_str().map(|error| format!("error: {error}")));
    lines
}

fn timeline(details: &Details) -> Vec<String> {
    let timeline = details.timeline();
    let mut lines = Vec::new();
    for timed in timeline.events {
        let (headline, more) = describe(&timed.event);
        let headline = clip(&one_line(&headline), MAX_LINE_CHARS).into_owned();
        lines.push(format!("{:>9}  {headline}", duration(details.offset(timed))));
        let shown = more.lines().take(MAX_FEEDBACK_LINES);
        lines.extend(shown.map(|line| format!("{INDENT}| {}", clip(line, MAX_LINE_CHARS))));
        if more.lines().count() > MAX_FEEDBACK_LINES {
            lines.push(format!("{INDENT}| …"));
        }
    }
    if timeline.left_out > 0 {
        lines.push(format!("{INDENT}and {} more, which `--json` prints", timeline.left_out));
    }
    lines
}

/// A line, and the text that goes under it.
fn describe(event: &Event) -> (String, &str) {
    match event {
        Event::Exchange(call) => {
            let (model, purpose, took) = (&call.model, &call.purpose, duration(call.duration));
            let tokens = grouped(call.input_tokens + call.output_tokens);
            let line = format!("model call ({purpose}): {tokens} tokens, {took}, {model}");
            (line, call.error.as_deref().unwrap_or_default())
        }
        Event::Attempt(attempt) => {
            let verdict = if attempt.passed { "passed" } else { "failed" };
            (
                format!("attempt {} ({}) {verdict}", attempt.number, attempt.purpose),
                &attempt.feedback,
            )
        }
        Event::ToolCall(call) => {
            let part = |key: &str| call.observation[key].as_str().unwrap_or_default();
            (format!("{} {}: {}", call.tool, call.arguments, part("status")), part("message"))
        }
        Event::Sample(sample) => (format!("sample of {}", sample.origin), ""),
        Event::Note { message } => split_first_line("", message),
        Event::Warning { message } => split_first_line("warning: ", message),
    }
}

fn split_first_line<'a>(label: &str, message: &'a str) -> (String, &'a str) {
    let (first, rest) = message.split_once('\n').unwrap_or((message, ""));
    (format!("{label}{first}"), rest)
}

fn quarantine(details: &Details) -> Vec<String> {
    let groups = details.quarantine.iter().map(|group| {
        let (kind, example) = (one_line(&group.error_kind), group.example.id);
        format!("{:>9}  {kind} (`trommel review show {example}`)", group.count)
    });
    let heading = (!details.quarantine.is_empty()).then(|| "still in quarantine:".to_owned());
    heading.into_iter().chain(groups).collect()
}

fn one_line(text: &str) -> String {
    text.replace(['\n', '\t'], " ")
}

/// The command and its arguments, quoted for a shell.
pub(crate) fn command_line(run: &RunSummary) -> String {
    let words = std::iter::once(&run.command).chain(&run.arguments).map(String::as_str);
    shlex::try_join(words).unwrap_or_else(|_| run.command.clone())
}

pub(crate) fn started(run: &RunSummary) -> String {
    run.started.to_zoned_datetime(TimeZone::system()).strftime("%F %T %Z").to_string()
}

pub(crate) fn took(run: &RunSummary) -> Option<String> {
    Some(duration(run.finished?.duration_since(run.started).try_into().ok()?))
}

pub(crate) fn duration(duration: Duration) -> String {
    match duration.as_secs() {
        0 => format!("{} ms", duration.as_millis()),
        1..120 => format!("{:.1} s", duration.as_secs_f64()),
        seconds @ 120..7200 => format!("{} min", seconds / 60),
        seconds => format!("{:.1} h", seconds as f64 / 3600.0),
    }
}

/// `1,234,567`.
pub(crate) fn grouped(count: u64) -> String {
    indicatif::HumanCount(count).to_string()
}
