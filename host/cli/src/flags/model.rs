//! Which model to use, and how much of it.

use trommel_model::Spec;
use trommel_session::ModelChoice;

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
    pub(crate) fn choice(&self) -> ModelChoice {
        ModelChoice { spec: self.model.clone(), token_budget: self.token_budget }
    }
}
