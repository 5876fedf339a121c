//! Long text, handed to a model a piece at a time.

use schemars::JsonSchema;
use serde::Serialize;

use crate::{Context as _, Reply, Result};

/// About 3,000 tokens.
const MAX_BYTES: usize = 12_000;

/// One part of a text.
#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct Part {
    /// The text of this part.
    pub text: String,
    /// The number of this part, from 1.
    pub part: usize,
    /// How many parts the whole text has.
    pub parts: usize,
}

impl Part {
    /// The number of the first part, for `#[serde(default = "Part::first")]`.
    pub fn first() -> usize {
        1
    }

    /// Part number `part` of `text`, with a message that calls the text `name`.
    #[track_caller]
    pub fn reply(name: &str, text: &str, part: usize) -> Result<Reply<Self>> {
        let pieces = split(text);
        let parts = pieces.len();
        let piece = pieces
            .get(part.wrapping_sub(1))
            .with_context(|| format!("`part` must be from 1 to {parts} for `{name}`"))?;
        let message = match parts - part {
            0 if parts == 1 => format!("read all of `{name}`"),
            0 => format!("read the last of {parts} parts of `{name}`"),
            _ => format!("read part {part} of {parts} of `{name}`; set `part` to read on"),
        };
        Ok(Reply::new(message, Self { text: (*piece).to_owned(), part, parts }))
    }
}

/// Cuts after a paragraph, else a line, else a word, if that fills at least half of a part.
fn split(mut text: &str) -> Vec<&str> {
    let mut pieces = Vec::new();
    while text.len() > MAX_BYTES {
        let room = &text[..text.floor_char_boundary(MAX_BYTES)];
        let mut ends =
            ["\n\n", "\n", " "].into_iter().filter_map(|gap| Some(room.rfind(gap)? + gap.len()));
        let (piece, rest) =
            text.split_at(ends.find(|&end| end > MAX_BYTES / 2).unwrap_or(room.len()));
        pieces.push(piece);
        text = rest;
    }
    pieces.push(text);
    pieces
}
