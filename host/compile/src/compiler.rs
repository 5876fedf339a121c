//! The entry point, which hands each job to the module of its language.

use std::path::PathBuf;
use std::sync::Arc;

use anyhow::Result;

use crate::rust::Rust;
use crate::{Diagnostic, Diagnostics, Installed, Language, Program, Role};

const MAX_SOURCE_BYTES: usize = 1 << 20;

/// The one file that an author writes.
#[derive(Clone, Copy, Debug)]
pub struct Source<'a> {
    pub text: &'a str,
    /// What diagnostics call the file. Only its last part goes into the component.
    pub name: &'a str,
    pub language: Language,
    pub role: Role,
    /// The author's own WIT package, for a tool that exports its world.
    pub wit: Option<&'a str>,
}

impl<'a> Source<'a> {
    /// A file that is written against the SDK alone.
    pub fn new(text: &'a str, name: &'a str, language: Language, role: Role) -> Self {
        Self { text: without_bom(text), name, language, role, wit: None }
    }

    /// The last part of its name, which is what errors at run time call it.
    pub(crate) fn bare_name(&self) -> &str {
        self.name.rsplit(['/', '\\']).next().unwrap_or_default()
    }
}

/// The bytes of a component, or why the source does not make one.
pub type Built = Result<Vec<u8>, Diagnostics>;

/// A slow, one-time step that someone who is waiting should hear of.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Progress<'a> {
    /// The step began. The text reads like `building the Rust SDK`.
    Started(&'a str),
    /// The step ended, well or not.
    Finished,
}

/// Something that compiling needs, as `doctor` reports it.
#[derive(Debug)]
pub struct Requirement {
    pub name: &'static str,
    /// What was found, or why nothing was, with a hint.
    pub found: Result<String>,
}

/// What the modules of all languages work with.
pub(crate) struct Workshop {
    pub(crate) cache: PathBuf,
    observer: Box<dyn Fn(Progress<'_>) + Send + Sync>,
}

impl Workshop {
    /// Awaits `work`, telling the observer that it is under way.
    pub(crate) async fn step<T>(&self, what: &str, work: impl Future<Output = T>) -> T {
        (self.observer)(Progress::Started(what));
        let result = work.await;
        (self.observer)(Progress::Finished);
        result
    }
}

/// Compiles plugins. Creating or cloning one is free: toolchains are looked for on first use.
#[derive(Clone)]
pub struct Compiler {
    workshop: Arc<Workshop>,
    rust: Arc<Rust>,
}

impl Compiler {
    /// A compiler that keeps toolchains and built SDKs under `cache`.
    pub fn new(
        cache: impl Into<PathBuf>,
        observer: impl Fn(Progress<'_>) + Send + Sync + 'static,
    ) -> Self {
        let cache = cache.into();
        // Compilers run in other folders.
        let cache = std::path::absolute(&cache).unwrap_or(cache);
        let workshop = Arc::new(Workshop { cache, observer: Box::new(observer) });
        Self { rust: Arc::new(Rust::new(Arc::clone(&workshop))), workshop }
    }

    /// Makes sure that `language` can be built, so that no tokens are spent on code that cannot.
    /// Builds its SDK if need be, but installs no toolchain.
    pub async fn ready(&self, language: Language) -> Result<()> {
        match language.recipe() {
            None => self.rust.ready().await,
            Some(recipe) => recipe.ready(&self.workshop.cache),
        }
    }

    /// Type-checks `source`, then builds it. The same source gives the same bytes: in Rust always,
    /// and in other languages for as long as they stay in the cache.
    pub async fn build(&self, source: &Source<'_>) -> Result<Built> {
        if let Some(refusal) = refuse_oversized(source.text) {
            return Ok(Err(refusal));
        }
        match source.language.recipe() {
            None => self.rust.build(source).await,
            Some(recipe) => recipe.build(&self.workshop, source).await,
        }
    }

    /// Only type-checks `source`.
    pub async fn check(&self, source: &Source<'_>) -> Result<Diagnostics> {
        if let Some(refusal) = refuse_oversized(source.text) {
            return Ok(refusal);
        }
        match source.language.recipe() {
            None => self.rust.check(source).await,
            Some(recipe) => recipe.check(&self.workshop.cache, source).await,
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
        program.find(&self.workshop.cache)
    }

    /// What `language` needs and whether it is there. Changes nothing.
    pub async fn requirements(&self, language: Language) -> Vec<Requirement> {
        match language.recipe() {
            None => self.rust.requirements().await,
            Some(recipe) => {
                recipe.programs().map(|program| program.requirement(&self.workshop.cache)).collect()
            }
        }
    }

    /// Gets whatever `language` lacks.
    pub async fn install(&self, language: Language) -> Result<()> {
        match language.recipe() {
            None => self.rust.install().await,
            Some(recipe) => recipe.install(&self.workshop).await,
        }
    }
}

fn without_bom(text: &str) -> &str {
    text.strip_prefix('\u{feff}').unwrap_or(text)
}

fn refuse_oversized(text: &str) -> Option<Diagnostics> {
    (text.len() > MAX_SOURCE_BYTES)
        .then(|| Diagnostic::general("the source file is larger than the limit of 1 MiB").into())
}
