//! The tokens that a run spent, beside what a model reading every input would have.

use serde::Serialize;

use crate::details::Details;

const BYTES_PER_TOKEN: u64 = 4;

#[derive(Serialize)]
pub(super) struct Cost<'a> {
    calls: usize,
    spent: u64,
    purposes: Vec<Purpose<'a>>,
    /// Absent when the run read no input.
    estimate: Option<u64>,
    bytes_per_token: u64,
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
        bytes_per_token: BYTES_PER_TOKEN,
    }
}

/// Every input read once, and every record written at the samples' mean size.
fn estimate(details: &Details) -> Option<u64> {
    let report = &details.run.report;
    let read = report["input_bytes"].as_u64().filter(|bytes| *bytes > 0)?;
    let records = details.samples().flat_map(|sample| &sample.records);
    let sizes: Vec<u64> = records.map(|record| record.to_string().len() as u64).collect();
    let mean = sizes.iter().sum::<u64>().checked_div(sizes.len() as u64).unwrap_or(0);
    let written = mean * report["records"].as_u64().unwrap_or(0);
    let tokens = (read + written).div_ceil(BYTES_PER_TOKEN);
    // More than two significant digits would claim too much.
    Some(tokens - tokens % 10_u64.pow(tokens.ilog10().saturating_sub(1)))
}
