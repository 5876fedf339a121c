//! The crate's functions, one module to a topic.

mod compare;
mod drift;
mod group;
mod obstacle;
mod show;
mod trial;

use proptest::test_runner::{Config, RngSeed};
use trommel_vet::{Format, Input};

fn seeded() -> Config {
    Config {
        cases: 64,
        rng_seed: RngSeed::Fixed(7),
        failure_persistence: None,
        ..Config::default()
    }
}

fn inputs(format: Format, texts: &[String]) -> Vec<Input<'_>> {
    texts.iter().map(|text| Input { format, text }).collect()
}

/// Text made of the pieces that the crate's parsers look for.
const SOUP: &str = r#"(<(table|tr|td|th|ul|li|h1|a href=x|del|br|p class=k|script type=json)>|</(td|li|p|a)>|[a-cé語ß0-9]{1,4}|[ :=,.\n"\[\]{}$-]|&amp;|\\u00e5){0,60}"#;
