use trommel_sdk::prelude::*;

#[derive(Deserialize, JsonSchema)]
pub struct Arguments {
    /// The text to count the words of.
    text: String,
}

#[derive(Serialize, JsonSchema)]
pub struct Count {
    /// How many words the text has.
    words: usize,
}

/// Count the words of a text.
pub fn TOOL_NAME(arguments: Arguments) -> Result<Count> {
    // With a grant, a tool can also call `http::get`, `fs::read_to_string` or `env::var`.
    Ok(Count { words: arguments.text.split_whitespace().count() })
}
