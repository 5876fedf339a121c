//! Which evaluators to run on code.

use std::fs::File;
use std::io::{self, Read};
use std::path::Path;

use anyhow::{Context as _, Result, ensure};
use trommel_check::{Checker, Find, Limits, Options};
use trommel_compile::Language;
use trommel_model::Model;
use trommel_session::Session;

const MAX_TEXT_BYTES: u64 = 1 << 20;

#[derive(clap::Args, Clone, Debug, Default, PartialEq)]
pub(crate) struct CheckFlags {
    /// How to find the code: fenced, model or whole [default: whole for a source file, else fenced]
    #[arg(long, value_name = "HOW", help_heading = "Checks")]
    pub(crate) find: Option<Find>,
    /// Install what Python or TypeScript imports into the cache, and check against the real library
    #[arg(long, help_heading = "Checks")]
    install: bool,
    /// Run the code under bubblewrap, within `--timeout` and `--memory`. Implies `--install`
    #[arg(long, help_heading = "Checks")]
    run: bool,
    /// Have a model review the code
    #[arg(long, help_heading = "Checks")]
    judge: bool,
    /// What the judge is to ask of the code. Implies `--judge`
    #[arg(long, value_name = "TEXT_OR_FILE", help_heading = "Checks")]
    rubric: Option<String>,
}

impl CheckFlags {
    pub(crate) fn options(
        &self,
        language: Option<Language>,
        limits: trommel_sandbox::Limits,
        tries: u32,
    ) -> Result<Options> {
        let rubric = self.rubric.as_deref().map(text_or_file).transpose()?;
        Ok(Options {
            find: self.find.unwrap_or(Find::Fenced),
            language,
            one_program: false,
            heeds_ignore: false,
            install: self.install || self.run,
            run: self.run.then_some(Limits { timeout: limits.timeout, memory: limits.memory }),
            judge: rubric.or_else(|| self.judge.then(String::new)),
            tries,
        })
    }
}

pub(crate) async fn checker(
    session: &Session,
    options: Options,
    model: Option<Model>,
) -> Result<Checker> {
    Checker::new(options, session.compiler(), &session.cache, model, session.observer.clone()).await
}

/// A file of at most 1 MiB, or stdin for `-`.
pub(crate) fn read_text(path: &Path) -> Result<String> {
    let read = || {
        let source: Box<dyn Read> =
            if path == "-" { Box::new(io::stdin()) } else { Box::new(File::open(path)?) };
        let mut bytes = Vec::new();
        let length = source.take(MAX_TEXT_BYTES + 1).read_to_end(&mut bytes)?;
        ensure!(length as u64 <= MAX_TEXT_BYTES, "it is larger than the limit of 1 MiB");
        let (text, _, is_malformed) = encoding_rs::UTF_8.decode(&bytes);
        ensure!(!is_malformed && !text.contains('\0'), "it is not text in UTF-8");
        Ok(text.into_owned())
    };
    read().with_context(|| format!("cannot read `{}`", path.display()))
}

/// The text of the file that `given` names, or else `given` itself.
pub(crate) fn text_or_file(given: &str) -> Result<String> {
    let path = Path::new(given);
    if path.is_file() {
        return read_text(path);
    }
    if !given.contains(' ') && path.extension().is_some_and(|it| !it.is_empty()) {
        crate::terminal::warn(format!("there is no file `{given}`, so that is taken as text"));
    }
    Ok(given.into())
}
