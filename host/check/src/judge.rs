//! A model's review of the code.

use anyhow::{Result, anyhow};
use serde::Deserialize;
use serde_json::json;
use trommel_error::{Hint, counted};
use trommel_model::{End, Key, Model, Repaired, Request, Submission, Verdict, find_json};
use trommel_schema::Schema;

use crate::{Evaluation, Subject};

#[derive(Deserialize)]
struct Review {
    reason: String,
    passed: bool,
}

pub(crate) async fn review(
    model: &Model,
    subject: Subject<'_>,
    rubric: &str,
    tries: u32,
) -> Result<Evaluation> {
    // The reason comes first, so that the verdict follows from it.
    let schema = Schema::from_value(json!({
        "type": "object",
        "properties": {
            "reason": { "type": "string", "pattern": "\\S" },
            "passed": { "type": "boolean" },
        },
        "required": ["reason", "passed"],
    }))?;
    let parts = [
        ("task", subject.task.unwrap_or_default()),
        ("rubric", rubric),
        ("submission", subject.text),
    ];
    let parts = parts.iter().filter(|(_, text)| !text.is_empty());
    let prompt: String = parts.map(|(tag, text)| tagged(tag, text)).collect();
    let request =
        Request::new(key("judge-code", &prompt), include_str!("prompts/judge.txt"), prompt);
    let validate = |Submission { text, .. }| {
        let valid = find_json(&text).and_then(|value| {
            schema.check_value(value).map_err(|why| format!("The verdict is not valid:\n{why}"))
        });
        std::future::ready(Ok(valid.map_or_else(Verdict::fail, Verdict::Pass)))
    };
    let repaired = model.repair(request.with_schema(schema.json().clone()), validate, tries).await;
    let Review { reason, passed } = serde_json::from_value(accepted(repaired, "valid verdict")?)?;
    Ok(Evaluation::new("judge", passed, reason.trim()))
}

/// `text` in an element that it cannot close.
pub(crate) fn tagged(tag: &str, text: &str) -> String {
    let text = text.trim_end().replace(&format!("</{tag}>"), &format!("<\\/{tag}>"));
    format!("<{tag}>\n{text}\n</{tag}>\n")
}

pub(crate) fn key(purpose: &str, input: &str) -> Key {
    Key::new(purpose, &blake3::hash(input.as_bytes()).to_hex()[..16])
}

/// What passed, or an error that says the model gave no `wanted`.
pub(crate) fn accepted<T>(repaired: Repaired<T>, wanted: &str) -> Result<T> {
    let Repaired { end, mut attempts } = repaired;
    match end {
        End::Passed(value) => Ok(value),
        End::Stopped(error) => Err(error),
        End::OutOfTries => {
            let tries = counted(attempts.len(), "attempt");
            let why = attempts.pop().and_then(|last| last.feedback).map(|it| it.text);
            let error = anyhow!(why.unwrap_or_default());
            Err(error.context(format!("the model gave no {wanted} in {tries}")))
                .hint("raise `--tries`, or choose another `--model`")
        }
    }
}
