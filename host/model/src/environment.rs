//! The variables that providers read.

pub(crate) const ANTHROPIC_KEYS: &[&str] = &["ANTHROPIC_API_KEY", "ANTHROPIC_AUTH_TOKEN"];

pub(crate) const OPENAI_KEYS: &[&str] = &["OPENAI_API_KEY"];

/// The value of the first of these variables that is not blank.
pub(crate) fn first_set(variables: &[&str]) -> Option<String> {
    let values = variables.iter().filter_map(|name| std::env::var(name).ok());
    values.map(|value| value.trim().to_owned()).find(|value| !value.is_empty())
}

pub(crate) const OLLAMA_KEYS: &[&str] = &["OLLAMA_API_KEY"];
