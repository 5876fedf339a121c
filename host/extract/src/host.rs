//! What extraction is given to work with, and how it talks to whoever started it.

use std::sync::Arc;

use anyhow::{Context, Result};
use trommel_compile::{Compiler, Language, Role, Source};
use trommel_journal::{Event, Run};
use trommel_model::Model;
use trommel_sandbox::Sandbox;

use crate::Report;

#[derive(Clone)]
pub struct Host {
    pub sandbox: Sandbox,
    pub compiler: Compiler,
    pub run: Run,
    pub model: Option<Model>,
    pub observer: Arc<dyn Observer>,
}

/// Hears of a run as it goes. By default nobody is listening.
pub trait Observer: Send + Sync {
    fn note(&self, _message: &str) {}

    fn warn(&self, _message: &str) {}

    /// `share` is how much of the sources has been read, from 0 to 1, if that is known.
    fn progress(&self, _report: &Report, _share: Option<f64>) {}

    /// How many of a window's records a model has filled.
    fn judging(&self, _done: usize, _total: usize) {}

    /// Asks a person for a yes or a no. `None` if there is nobody to ask.
    fn confirm(&self, _question: &str) -> Option<bool> {
        None
    }
}

impl Host {
    pub(crate) fn note(&self, message: impl Into<String>) {
        let message = message.into();
        self.observer.note(&message);
        self.run.record(Event::Note { message });
    }

    pub(crate) fn warn(&self, message: impl Into<String>) {
        let message = message.into();
        self.observer.warn(&message);
        self.run.record(Event::Warning { message });
    }

    /// The model, which is needed `for_what`.
    pub(crate) fn model(&self, for_what: &str) -> Result<&Model> {
        let model = self.model.as_ref().ok_or_else(trommel_model::no_model);
        model.with_context(|| format!("a model is needed {for_what}"))
    }

    /// Builds code that is expected to compile, from the file that a person knows as `name`.
    pub(crate) async fn build(
        &self,
        code: &str,
        name: &str,
        language: Language,
    ) -> Result<Vec<u8>> {
        let built =
            self.compiler.build(&Source::new(code, name, language, Role::Extractor)).await?;
        built.map_err(|errors| anyhow::anyhow!("`{name}` does not compile\n{errors}"))
    }
}
