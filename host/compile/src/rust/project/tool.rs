// Sends `println!` and `dbg!` to trommel.
#[macro_use]
extern crate trommel_sdk;

mod words;

use trommel_sdk::prelude::*;

export_tools! {
    /// Count the words of a text.
    TOOL_NAME
}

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

pub fn TOOL_NAME(arguments: Arguments) -> Result<Count> {
    Ok(Count { words: words::split(&arguments.text).len() })
}

#[test]
fn two_words_are_counted() {
    let count = TOOL_NAME(Arguments { text: "one two".into() });
    assert_eq!(count.unwrap().words, 2);
}
