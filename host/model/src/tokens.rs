use std::ops::AddAssign;

use serde::{Deserialize, Serialize};

/// What calls have cost. Cached input counts as input, and thinking as output.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Usage {
    /// Calls that the model answered. Those turned away by a rate limit or an outage are left out.
    #[serde(skip)]
    pub calls: u64,
    pub input_tokens: u64,
    pub output_tokens: u64,
    /// In millionths, of the calls whose model has a price.
    #[serde(skip)]
    pub cost: u64,
}

impl Usage {
    pub fn tokens(&self) -> u64 {
        self.input_tokens.saturating_add(self.output_tokens)
    }
}

impl AddAssign for Usage {
    fn add_assign(&mut self, other: Self) {
        self.calls += other.calls;
        self.cost = self.cost.saturating_add(other.cost);
        self.input_tokens = self.input_tokens.saturating_add(other.input_tokens);
        self.output_tokens = self.output_tokens.saturating_add(other.output_tokens);
    }
}

/// Roughly how many tokens `text` is: a quarter of one for a letter or a space, half for a digit
/// or punctuation, and a whole one for anything outside ASCII.
pub fn estimate_tokens(text: &str) -> u64 {
    let quarters = text.chars().map(|c| match c {
        'a'..='z' | 'A'..='Z' | ' ' => 1,
        _ if c.is_ascii() => 2,
        _ => 4,
    });
    quarters.sum::<u64>().div_ceil(4)
}
