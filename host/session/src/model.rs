//! Choosing a model, and recording what it is asked.

use anyhow::Result;
use trommel_error::Observer;
use trommel_journal::{Event, Run};
use trommel_model::{Exchange, Model, Settings, Spec};

use crate::config::Config;
use crate::session::Session;

const DEFAULT_TOKEN_BUDGET: u64 = 2_000_000;

/// What is left out comes from the environment and the configuration.
#[derive(Clone, Debug, Default)]
pub struct ModelChoice {
    pub spec: Option<Spec>,
    pub token_budget: Option<u64>,
}

impl Session {
    /// The chosen model, if there is one. Its exchanges go into `run`.
    pub fn model(&self, choice: &ModelChoice, run: &Run) -> Result<Option<Model>> {
        let config = Config::load(&self.home)?;
        let chosen = match choice.spec.clone() {
            Some(spec) => Some(spec),
            None => from_variable()?.or(config.model.clone()).or_else(Spec::from_keys),
        };
        let budget = choice.token_budget.or(config.token_budget).unwrap_or(DEFAULT_TOKEN_BUDGET);
        let (run, observer) = (run.clone(), self.observer.clone());
        let model = |spec: Spec| {
            let price = config.prices.get(&spec.to_string()).copied();
            Model::new(
                spec.clone(),
                Settings { price, ..config.providers.settings(&spec) },
                &self.root,
            )
        };
        Ok(chosen.map(|spec| {
            // A recording has the replies of both.
            let reader = config.reading_model.clone().filter(|_| !matches!(spec, Spec::Replay(_)));
            model(spec)
                .with_reader(reader.map(model))
                .with_budget(budget)
                .with_observer(self.observer.clone())
                .with_recorder(move |it| record(&run, &*observer, it))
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

fn record(run: &Run, observer: &dyn Observer, exchange: Exchange) {
    let Exchange { key, model, prompt, reply, replay, usage, duration, error, warnings } = exchange;
    for message in warnings {
        observer.warn(&message);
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
