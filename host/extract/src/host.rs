//! What extraction is given to work with, and how it talks to whoever started it.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::{Context, Result};
use trommel_compile::{Compiler, Language, Role, Source};
use trommel_error::{ErrorKind, Observer, of_kind};
use trommel_journal::{Event, Run};
use trommel_model::Model;
use trommel_sandbox::Sandbox;

use crate::folder::Folder;

#[derive(Clone)]
pub struct Host {
    /// Where relative paths start.
    pub root: PathBuf,
    pub sandbox: Sandbox,
    pub compiler: Compiler,
    pub run: Run,
    pub model: Option<Model>,
    pub observer: Arc<dyn Observer>,
}

impl Host {
    pub(crate) fn folder(&self, path: &Path) -> Folder {
        Folder::new(self.root.join(path))
    }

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
        let model = self
            .model
            .as_ref()
            .ok_or_else(trommel_model::no_model)
            .map_err(of_kind(ErrorKind::Model));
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
