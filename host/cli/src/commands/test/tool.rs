//! A tool's example calls.

use std::path::{Path, PathBuf};

use anyhow::{Context as _, Result, anyhow};
use serde::{Deserialize, Deserializer, Serialize};
use serde_json::{Value, json};
use trommel_compile::Role;
use trommel_error::{clip, counted, hinted};
use trommel_session::Session;
use trommel_toolbox::Observation;

use super::Args;
use crate::commands::plugin::{Plugin, Projects, read_component, read_text};
use crate::{Exit, terminal};

pub(in crate::commands) const EXAMPLES: &str = "examples.jsonl";

/// With neither `data` nor `error`, the call only has to succeed.
#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct Example {
    #[serde(skip_serializing_if = "Option::is_none")]
    tool: Option<String>,
    #[serde(default)]
    arguments: serde_json::Map<String, Value>,
    #[serde(default, skip_serializing_if = "Option::is_none", deserialize_with = "present")]
    data: Option<Value>,
    /// A part of the message.
    #[serde(skip_serializing_if = "Option::is_none")]
    error: Option<String>,
}

/// Keeps `null` apart from no value.
fn present<'de, D: Deserializer<'de>>(from: D) -> Result<Option<Value>, D::Error> {
    Value::deserialize(from).map(Some)
}

pub(super) fn is_at(path: &Path) -> bool {
    match Plugin::read(path) {
        Ok(plugin) => plugin.role == Role::Tool,
        Err(_) => path.is_file() && examples_of(path).exists(),
    }
}

fn examples_of(path: &Path) -> PathBuf {
    match path.file_stem() {
        _ if path.is_dir() => path.join(EXAMPLES),
        Some(stem) if stem == "tool" => path.with_file_name(EXAMPLES),
        // What `build` has made of the tool in its folder.
        Some(stem)
            if path.extension().is_some_and(|it| it == "wasm")
                && path.parent().and_then(Path::file_name) == Some(stem)
                && !path.with_extension(EXAMPLES).exists() =>
        {
            path.with_file_name(EXAMPLES)
        }
        _ => path.with_extension(EXAMPLES),
    }
}

pub(super) async fn test(args: &Args, session: &Session) -> Result<Exit> {
    let file = examples_of(&args.extractor);
    let mut examples = read(&file)?;
    let (toolbox, grants) = (session.plain_toolbox(args.limits.limits())?, args.grants.grants()?);
    let component = read_component(session, &args.extractor, Projects::UseAsBuilt).await?;
    let mut passed = 0;
    for (line, example) in &mut examples {
        let arguments = json!(example.arguments);
        let observation =
            toolbox.try_out(&component, example.tool.as_deref(), &arguments, &grants).await?;
        terminal::printed(&observation.printed);
        // A failure is never recorded: it would hide a broken tool, or a missing grant.
        if args.update && !observation.is_error() {
            (example.data, example.error) = (Some(observation.data.clone()), None);
        }
        match example.fault(&observation) {
            Some(fault) => terminal::print(format!("{}:{line}: {fault}", file.display()))?,
            None => passed += 1,
        }
    }
    if args.update {
        let lines = examples.iter().map(|(_, example)| format!("{}\n", json!(example)));
        trommel_files::replace(&file, lines.collect::<String>().as_bytes())?;
        terminal::status("the examples that succeed now hold what the tool gives");
    }
    terminal::print(format!("{passed} of {} passed", counted(examples.len(), "example")))?;
    Ok(if passed == examples.len() { Exit::Done } else { Exit::Failed })
}

/// Each example with its line.
fn read(file: &Path) -> Result<Vec<(usize, Example)>> {
    let text = if file.exists() { read_text(file)? } else { String::new() };
    let lines = (1..).zip(text.lines()).filter(|(_, text)| !text.trim().is_empty());
    let examples = lines.map(|(line, text)| {
        let example = serde_json::from_str(text)
            .with_context(|| format!("{}:{line} is no example", file.display()))?;
        Ok((line, example))
    });
    let examples = examples.collect::<Result<Vec<_>>>()?;
    if examples.is_empty() {
        let hint =
            r#"each line is a call, such as {"arguments": {"text": "a b"}, "data": {"words": 2}}"#;
        return Err(hinted(anyhow!("there are no examples in `{}`", file.display()), hint));
    }
    Ok(examples)
}

impl Example {
    fn fault(&self, observation: &Observation) -> Option<String> {
        let Observation { message, data, .. } = observation;
        let shown = |value: &Value| clip(&value.to_string(), 500).into_owned();
        match (&self.error, &self.data) {
            (Some(part), _) if observation.is_error() && message.contains(part) => None,
            (Some(part), _) if !observation.is_error() => {
                Some(format!("expected an error with `{part}`, got {}", shown(data)))
            }
            _ if observation.is_error() => Some(format!("failed: {message}")),
            (_, Some(expected)) if !is_same(expected, data) => {
                Some(format!("expected {}, got {}", shown(expected), shown(data)))
            }
            _ => None,
        }
    }
}

/// Equal, with `2` the same as `2.0`.
fn is_same(a: &Value, b: &Value) -> bool {
    match (a, b) {
        (Value::Number(a), Value::Number(b)) if a.is_f64() || b.is_f64() => {
            a.as_f64() == b.as_f64()
        }
        (Value::Array(a), Value::Array(b)) => {
            a.len() == b.len() && a.iter().zip(b).all(|(a, b)| is_same(a, b))
        }
        (Value::Object(a), Value::Object(b)) => {
            a.len() == b.len() && a.iter().all(|(key, a)| b.get(key).is_some_and(|b| is_same(a, b)))
        }
        _ => a == b,
    }
}
