//! The tokens that a run spent, beside what `--direct` would have.

use serde::Serialize;

use crate::details::Details;

#[derive(Serialize)]
pub(super) struct Cost<'a> {
    calls: usize,
    spent: u64,
    purposes: Vec<Purpose<'a>>,
    /// Absent when the run read no input.
    estimate: Option<u64>,
}

#[derive(Default, Serialize)]
struct Purpose<'a> {
    name: &'a str,
    calls: u64,
    input_tokens: u64,
    output_tokens: u64,
}

pub(super) fn cost(details: &Details) -> Cost<'_> {
    let mut purposes: Vec<Purpose> = Vec::new();
    for exchange in details.exchanges() {
        let index = purposes.iter().position(|known| known.name == exchange.purpose);
        let index = index.unwrap_or_else(|| {
            purposes.push(Purpose { name: &exchange.purpose, ..Purpose::default() });
            purposes.len() - 1
        });
        purposes[index].calls += 1;
        purposes[index].input_tokens += exchange.input_tokens;
        purposes[index].output_tokens += exchange.output_tokens;
    }
    Cost {
        calls: details.exchanges().count(),
        spent: purposes.iter().map(|purpose| purpose.input_tokens + purpose.output_tokens).sum(),
        purposes,
        estimate: estimate(details),
    }
}

fn estimate(details: &Details) -> Option<u64> {
    let tokens = details.run.report["direct_tokens"].as_u64().filter(|it| *it > 0)?;
    // More than two significant digits would claim too much.
    Some(tokens - tokens % 10_u64.pow(tokens.ilog10().saturating_sub(1)))
}
