//! The entry point, which hands each job to the module of its language.

use std::path::PathBuf;
use std::sync::Arc;

use anyhow::{Result, anyhow};
use trommel_error::Observer;

use crate::context::{BuildContext, Requirement};
use crate::python::shared;
use crate::rust::Rust;
use crate::source::{Built, Source, without_bom};
use crate::{Diagnostic, Diagnostics, Installed, Language, Program, Project, Role, project};

const MAX_SOURCE_BYTES: usize = 1 << 20;

/// Compiles plugins. Creating or cloning one is free: toolchains are looked for on first use.
#[derive(Clone)]
pub struct Compiler {
    context: Arc<BuildContext>,
    rust: Arc<Rust>,
}

impl Compiler {
    /// A compiler that keeps toolchains and built SDKs under `cache`.
    pub fn new(cache: impl Into<PathBuf>, observer: Arc<dyn Observer>) -> Self {
        let cache = cache.into();
        // Compilers run in other folders.
        let cache = std::path::absolute(&cache).unwrap_or(cache);
        let context = Arc::new(BuildContext { cache, observer });
        Self { rust: Arc::new(Rust::new(Arc::clone(&context))), context }
    }

    /// Makes sure that `language` can be built, so that no tokens are spent on code that cannot.
    /// Builds its SDK if need be, but installs no toolchain.
    pub async fn ready(&self, language: Language) -> Result<()> {
        match language.recipe() {
            None => self.rust.ready().await,
            Some(recipe) => recipe.ready(&self.context.cache),
        }
    }

    /// Type-checks `source`, then builds it. The same source gives the same bytes: in Rust always,
    /// and in other languages for as long as they stay in the cache.
    pub async fn build(&self, source: &Source<'_>) -> Result<Built> {
        if let Some(refusal) = refuse_oversized(source.text) {
            return Ok(Err(refusal));
        }
        let _waiting = self.context.observer.wait("building");
        match source.language.recipe() {
            None => self.rust.build(source).await,
            Some(_) if source.role == Role::Reader => Ok(Err(reader_in_rust())),
            Some(recipe) => recipe.build(&self.context, source).await,
        }
    }

    /// Like [`Self::build`], for one of several attempts: an extractor in Python is ready much
    /// sooner, and starts a little slower.
    pub async fn build_attempt(&self, source: &Source<'_>) -> Result<Built> {
        let is_script = source.language == Language::Python && source.role == Role::Extractor;
        if !(is_script && shared::suits(source.text)) {
            return self.build(source).await;
        }
        let _waiting = self.context.observer.wait("building");
        let interpreter = Source { text: shared::SOURCE, ..*source };
        let (errors, built) = tokio::try_join!(self.check(source), self.build(&interpreter))?;
        let built = built.map_err(|errors| anyhow!("the interpreter does not build\n{errors}"))?;
        Ok(if errors.is_empty() {
            Ok(shared::with_script(built, source.text))
        } else {
            Err(errors)
        })
    }

    /// Gets the dependencies of `project` and builds it, which runs their build scripts.
    pub async fn build_project(&self, project: &Project) -> Result<Built> {
        project.write_sdk()?;
        let hash = project.hash()?;
        let built = match project.language.recipe() {
            None => self.rust.build_project(project).await?,
            Some(_) if project.role == Role::Reader => return Ok(Err(reader_in_rust())),
            Some(recipe) => recipe.build_project(&self.context, project).await?,
        };
        Ok(built.map(|component| project::with_hash(component, hash)))
    }

    /// The language of new code, unless one is asked for: Rust, if there is a compiler for it.
    pub fn default_language(&self) -> Language {
        if self.rust.is_expected() { Language::Rust } else { Language::Python }
    }

    /// Gets only what building `language` needs.
    pub async fn install_for_building(&self, language: Language) -> Result<()> {
        match language.recipe() {
            None => self.rust.install().await,
            Some(recipe) => recipe.install_for_building(&self.context).await,
        }
    }

    /// Only type-checks `source`.
    pub async fn check(&self, source: &Source<'_>) -> Result<Diagnostics> {
        if let Some(refusal) = refuse_oversized(source.text) {
            return Ok(refusal);
        }
        match source.language.recipe() {
            None => self.rust.check(source).await,
            Some(recipe) => recipe.check(&self.context.cache, source).await,
        }
    }

    /// Type-checks an ordinary Rust program, which has the standard library and no SDK.
    pub async fn check_rust_program(&self, text: &str, name: &str) -> Result<Diagnostics> {
        if let Some(refusal) = refuse_oversized(text) {
            return Ok(refusal);
        }
        self.rust.check_program(without_bom(text), name).await
    }

    /// `program`, or an error that says how to install it.
    pub fn program(&self, program: Program) -> Result<Installed> {
        program.find(&self.context.cache)
    }

    /// What `language` needs and whether it is there. Changes nothing.
    pub async fn requirements(&self, language: Language) -> Vec<Requirement> {
        match language.recipe() {
            None => self.rust.requirements().await,
            Some(recipe) => {
                recipe.programs().map(|program| program.requirement(&self.context.cache)).collect()
            }
        }
    }

    /// Gets whatever `language` lacks.
    pub async fn install(&self, language: Language) -> Result<()> {
        match language.recipe() {
            None => self.rust.install().await,
            Some(recipe) => recipe.install(&self.context).await,
        }
    }
}

fn reader_in_rust() -> Diagnostics {
    Diagnostic::general("a reader is written in Rust").into()
}

fn refuse_oversized(text: &str) -> Option<Diagnostics> {
    (text.len() > MAX_SOURCE_BYTES)
        .then(|| Diagnostic::general("the source file is larger than the limit of 1 MiB").into())
}
