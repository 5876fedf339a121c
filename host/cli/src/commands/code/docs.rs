//! The documentation that goes into the system prompt.

use std::path::Path;

use anyhow::{Context, Result, anyhow, ensure};
use serde::Deserialize;
use serde_json::json;
use trommel_agent::Setup;
use trommel_error::Hint;
use trommel_model::estimate_tokens;
use trommel_net::{Grant, Url};
use trommel_toolbox::{Grants, Toolbox};

use crate::flags::checks::read_text;
use crate::terminal;

const FETCH: &str = "fetch_page";

/// What that tool gives.
#[derive(Deserialize)]
struct Part {
    text: String,
    parts: usize,
}

/// The text of `places`, for a prompt. A URL's host is granted to `fetch_page`. A file grants
/// nothing, whatever it links to, since it may have come with a cloned repository.
pub(super) async fn gather(places: &[String], setup: &Setup) -> Result<String> {
    if places.is_empty() {
        return Ok(String::new());
    }
    // The other half is for the conversation.
    let room = setup.bounds.context_tokens / 2 / places.len() as u64;
    let mut prompt = include_str!("docs.txt").to_owned();
    for place in places {
        let text = match Url::parse(place).ok().as_ref().and_then(Grant::for_url) {
            Some(host) => fetch(place, host, room, &setup.toolbox).await,
            None => read(place, room),
        };
        let text = text.context("cannot use the docs")?.replace("</docs>", "<\\/docs>");
        let from = setup.model.redact(place);
        prompt += &format!("\n<docs from={from:?}>\n{}\n</docs>\n", text.trim());
    }
    Ok(prompt)
}

fn read(file: &str, room: u64) -> Result<String> {
    let text = read_text(Path::new(file))?;
    ensure!(!text.trim().is_empty(), "`{file}` is empty");
    let tokens = estimate_tokens(&text);
    if tokens > room {
        return Err(anyhow!("`{file}` has about {tokens} tokens, and {room} fit"))
            .hint("raise `--context-tokens`, or give a shorter file");
    }
    Ok(text)
}

/// As much of the page as there is `room` for, and at least its first part.
async fn fetch(url: &str, host: Grant, room: u64, toolbox: &Toolbox) -> Result<String> {
    let grants = Grants { http: [host].into(), ..Grants::default() };
    toolbox.grant_for_session(FETCH, &grants).await?;
    let mut whole = String::new();
    for part in 1.. {
        let observation = toolbox.call(FETCH, &json!({ "url": url, "part": part })).await;
        ensure!(!observation.is_error(), "{}", observation.message);
        let Part { text, parts } = serde_json::from_value(observation.data)?;
        if part > 1 && estimate_tokens(&whole) + estimate_tokens(&text) > room {
            terminal::warn(
                "the docs do not all fit `--context-tokens`; the model may fetch the rest",
            );
            return Ok(format!("{whole}\n[`{FETCH}` has the rest, in parts {part} to {parts}]"));
        }
        whole += &text;
        if part >= parts {
            break;
        }
    }
    Ok(whole)
}
