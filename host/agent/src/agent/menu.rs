//! Which tools the model is shown, and how it finds the rest.

use std::sync::LazyLock;

use anyhow::Result;
use serde::Deserialize;
use serde_json::{Value, json};
use trommel_error::counted;
use trommel_model::{Tool, estimate_tokens};
use trommel_toolbox::{Observation, Origin};

use super::Context;

pub(super) const READ_OBSERVATION: &str = "read_observation";
pub(super) const SEARCH_TOOLS: &str = "search_tools";
pub(super) const CALL_TOOL: &str = "call_tool";
pub(super) const WRITE_TOOL: &str = "write_tool";

/// The tools that belong to the agent and not to the toolbox.
pub(super) static OWN_TOOLS: LazyLock<Vec<Tool>> = LazyLock::new(|| {
    serde_json::from_str(include_str!("prompts/tools.json")).expect("the file lists tools")
});

/// Models choose badly among more installed tools than this.
const MOST_SHOWN: usize = 20;

const MOST_FOUND: usize = 5;

#[derive(Default)]
pub(super) struct Menu {
    pub(super) offered: Vec<Tool>,
    /// Reached by searching, and through `call_tool`.
    hidden: Vec<Tool>,
}

impl Context {
    pub(super) async fn menu(&self) -> Result<Menu> {
        let (setup, mut menu) = (&self.setup, Menu::default());
        if !setup.model.serves_tools() {
            return Ok(menu);
        }
        let tools = self.listing().await?.tools;
        let installed = tools.iter().filter(|tool| tool.origin.is_added());
        let tokens: u64 =
            installed.clone().map(|tool| estimate_tokens(&json!(tool.spec).to_string())).sum();
        let is_crowded = installed.count() > MOST_SHOWN || tokens > setup.bounds.context_tokens / 4;
        for tool in tools {
            let is_shown = match tool.origin {
                Origin::Bundled => true,
                Origin::Installed | Origin::Mcp => {
                    !is_crowded && OWN_TOOLS.iter().all(|own| own.name != tool.spec.name)
                }
                // Showing it would change the offer, and with that cost the conversation its cache.
                Origin::Temporary => false,
            };
            let (name, description) = (tool.spec.name, tool.spec.description);
            let list = if is_shown { &mut menu.offered } else { &mut menu.hidden };
            list.push(Tool { name, description, parameters: tool.spec.input_schema });
        }
        let writes = setup.tool_compiler.is_some();
        let own = OWN_TOOLS.iter().filter(|tool| match &*tool.name {
            SEARCH_TOOLS | CALL_TOOL => writes || !menu.hidden.is_empty(),
            WRITE_TOOL => writes,
            _ => true,
        });
        menu.offered.extend(own.cloned());
        Ok(menu)
    }
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Search {
    query: String,
}

impl Menu {
    pub(super) fn offers(&self, name: &str) -> bool {
        self.offered.iter().any(|tool| tool.name == name)
    }

    pub(super) fn search(&self, Search { query }: Search) -> Observation {
        let found = rank(&self.hidden, &query);
        if found.is_empty() {
            let names = self.hidden.iter().map(|tool| &*tool.name).collect::<Value>();
            return Observation::success("no tool matches; these are the names of all", names);
        }
        let message = format!("found {}; use `{CALL_TOOL}`", counted(found.len(), "tool"));
        Observation::success(message, json!(found))
    }
}

/// The best matches first. A word counts for more the fewer tools have it, and most in a name.
fn rank<'a>(tools: &'a [Tool], query: &str) -> Vec<&'a Tool> {
    let texts: Vec<_> = (tools.iter())
        .map(|it| (words(&it.name), words(&format!("{} {}", it.description, it.parameters))))
        .collect();
    let mut scored: Vec<_> = tools.iter().map(|tool| (0.0, tool)).collect();
    for wanted in words(query) {
        let has = |words: &[String]| words.iter().any(|word| are_akin(word, &wanted));
        let weights: Vec<_> = texts
            .iter()
            .map(|(name, rest)| 2 * u8::from(has(name)) + u8::from(has(rest)))
            .collect();
        let holders = weights.iter().filter(|weight| **weight > 0).count().max(1);
        let rarity = (tools.len() as f64 / holders as f64).ln_1p();
        for ((score, _), weight) in scored.iter_mut().zip(weights) {
            *score += rarity * f64::from(weight);
        }
    }
    scored.retain(|(score, _)| *score > 0.0);
    scored.sort_by(|(a, _), (b, _)| b.total_cmp(a));
    scored.into_iter().take(MOST_FOUND).map(|(_, tool)| tool).collect()
}

fn words(text: &str) -> Vec<String> {
    let words = text.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty());
    words.map(str::to_lowercase).collect()
}

/// Whether two words are the same but for a short ending, as `currency` and `currencies` are.
fn are_akin(a: &str, b: &str) -> bool {
    let shared = a.bytes().zip(b.bytes()).take_while(|(a, b)| a == b).count();
    a == b || (shared >= 4 && shared + 3 >= a.len().max(b.len()))
}
