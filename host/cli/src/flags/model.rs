//! Which model to use, and how much of it.

use anyhow::Result;
use trommel_journal::{Event, Run};
use trommel_model::{Exchange, Model, Spec};

use crate::config::Config;
use crate::context::Context;
use crate::terminal;

const DEFAULT_TOKEN_BUDGET: u64 = 2_000_000;

#[derive(clap::Args, Clone, Debug, Default)]
pub(crate) struct ModelFlags {
    /// anthropic:NAME, openai:NAME, ollama:NAME, exec:COMMAND or replay:FILE [default:
    /// TROMMEL_MODEL, the config, or the provider whose key is set]
    #[arg(long, value_name = "MODEL", help_heading = "Model")]
    model: Option<Spec>,
    /// The most tokens that this run may use [default: 2000000]
    #[arg(long, value_name = "N", help_heading = "Model")]
    token_budget: Option<u64>,
    /// How often the model may try at one thing, such as an extractor or a record
    #[arg(long, value_name = "N", default_value_t = 3, help_heading = "Model")]
    #[arg(value_parser = clap::value_parser!(u32).range(1..))]
    pub(crate) tries: u32,
}

impl ModelFlags {
    /// The chosen model, if there is one. Its exchanges go into `run`.
    pub(crate) fn model(&self, context: &Context, run: &Run) -> Result<Option<Model>> {
        let config = Config::load(&context.home)?;
        let chosen = match self.model.clone() {
            Some(spec) => Some(spec),
            None => from_variable()?.or(config.model).or_else(Spec::from_keys),
        };
        let budget = self.token_budget.or(config.token_budget).unwrap_or(DEFAULT_TOKEN_BUDGET);
        let run = run.clone();
        Ok(chosen.map(|spec| {
            let settings = config.providers.settings(&spec);
            Model::new(spec, settings).with_budget(budget).with_observer(move |it| record(&run, it))
        }))
    }
}

fn from_variable() -> Result<Option<Spec>> {
    let text = std::env::var("TROMMEL_MODEL").ok().filter(|text| !text.is_empty());
    let spec = text.map(|text| text.parse::<Spec>()).transpose();
    spec.map_err(|error| {
        trommel_error::usage(anyhow::anyhow!("`TROMMEL_MODEL` is not valid: {error}"))
    })
}

fn record(run: &Run, exchange: Exchange) {
    let Exchange { key, model, prompt, reply, replay, usage, duration, error, warning } = exchange;
    if let Some(message) = warning {
        terminal::warn(&message);
        run.record(Event::Warning { message });
    }
    run.record(Event::Exchange(trommel_journal::Exchange {
        purpose: key.purpose,
        input: key.input,
        attempt: key.attempt,
        model,
        prompt,
        reply,
        replay,
        input_tokens: usage.input_tokens,
        output_tokens: usage.output_tokens,
        duration,
        error,
    }));
}
