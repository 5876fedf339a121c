//! The evaluators in their order.

use std::path::Path;
use std::sync::Arc;

use anyhow::{Result, anyhow};
use trommel_compile::{Compiler, Language};
use trommel_error::{Hint, Observer, usage};
use trommel_model::{Model, no_model};

use crate::find::{self, Block, Code, Find};
use crate::jail::{Jail, Limits};
use crate::packages::{Packages, Store};
use crate::python::Python;
use crate::rust::Rust;
use crate::subject::Subject;
use crate::toolchain::Toolchain;
use crate::typescript::TypeScript;
use crate::{Evaluation, Report, judge};

/// Beyond this many blocks, checking each by itself would take minutes.
const MAX_BLOCKS_APART: usize = 12;

/// Which evaluators run, besides the type checkers.
#[derive(Clone, Debug)]
pub struct Options {
    pub find: Find,
    /// That of code which does not say. Where there is code in it, other code is left alone.
    pub language: Option<Language>,
    /// The blocks of a language must make one program, and may not be separate examples.
    pub one_program: bool,
    /// Leaves out the blocks that are marked `ignore`, which a model may not do with its own.
    pub heeds_ignore: bool,
    pub install: bool,
    pub run: Option<Limits>,
    /// The judge's rubric, which may be empty.
    pub judge: Option<String>,
    /// How often the model may try at finding the code, or at a verdict.
    pub tries: u32,
}

impl Options {
    pub fn needs_model(&self) -> bool {
        self.judge.is_some() || self.find == Find::Model
    }
}

/// Runs the evaluators.
pub struct Checker {
    options: Options,
    compiler: Compiler,
    store: Store,
    model: Option<Model>,
    jail: Option<Jail>,
}

impl Checker {
    /// Fails now, before any tokens are spent, if `options` ask for what this machine lacks.
    /// Packages go under `cache`, and `observer` is told before any are fetched.
    pub async fn new(
        options: Options,
        compiler: Compiler,
        cache: &Path,
        model: Option<Model>,
        observer: Arc<dyn Observer>,
    ) -> Result<Self> {
        let jail = match options.run {
            Some(limits) => Some(Jail::new(limits).await?),
            None => None,
        };
        match options.language {
            Some(Language::Python) => drop(Python::new(&compiler)?),
            Some(Language::TypeScript) => drop(TypeScript::new(&compiler)?),
            Some(Language::Rust) => drop(compiler.check_rust_program("", "empty.rs").await?),
            None => {}
        }
        let store = Store::new(cache, observer);
        let checker = Self { options, compiler, store, model, jail };
        if checker.options.needs_model() {
            checker.model()?;
        }
        Ok(checker)
    }

    pub async fn check(&self, subject: Subject<'_>) -> Result<Report> {
        let mut blocks = self.blocks(subject.text).await?;
        let ignored =
            blocks.extract_if(.., |it| it.is_ignored && self.options.heeds_ignore).count();
        let mut report = Report { ignored, ..Report::default() };
        for code in Code::by_language(&blocks, self.options.language, subject) {
            let evaluations = match code.language {
                Language::Python => self.evaluate(&Python::new(&self.compiler)?, &code).await?,
                Language::Rust => self.evaluate(&Rust(&self.compiler), &code).await?,
                Language::TypeScript => {
                    self.evaluate(&TypeScript::new(&self.compiler)?, &code).await?
                }
            };
            let language = Some(code.language);
            report
                .evaluations
                .extend(evaluations.into_iter().map(|it| Evaluation { language, ..it }));
            report.code.push((code.language, code.compact()));
        }
        if let Some(rubric) = self.options.judge.as_ref().filter(|_| !report.code.is_empty()) {
            let verdict = judge::review(self.model()?, subject, rubric, self.options.tries);
            report.evaluations.push(verdict.await?);
        }
        Ok(report)
    }

    async fn blocks(&self, text: &str) -> Result<Vec<Block>> {
        let Options { find, language, tries, .. } = self.options;
        match find {
            Find::Fenced => Ok(find::fenced(text, language)),
            Find::Model => find::by_model(self.model()?, text, language, tries).await,
            Find::Whole => find::whole(text, language)
                .ok_or_else(|| usage(anyhow!("cannot tell which language the text is in")))
                .hint("name it with `--lang`"),
        }
    }

    async fn evaluate(&self, tools: &impl Toolchain, code: &Code<'_>) -> Result<Vec<Evaluation>> {
        let mut packages = Packages::default();
        let mut evaluations = Vec::new();
        if self.options.install {
            packages = tools.install(code, &self.store).await?;
            evaluations.extend(packages.evaluation(code));
        }
        let (programs, types) = self.check_types(tools, code, &packages).await?;
        evaluations.extend(types);
        if let Some(jail) = &self.jail {
            for program in &programs {
                evaluations.push(tools.run(program, &packages, jail).await?);
            }
        }
        Ok(evaluations)
    }

    /// Blocks usually build on each other. They are separate programs if that reading has fewer
    /// errors, as when two examples each define `main`.
    async fn check_types<'a>(
        &self,
        tools: &impl Toolchain,
        code: &Code<'a>,
        packages: &Packages,
    ) -> Result<(Vec<Code<'a>>, Vec<Evaluation>)> {
        let errors = |all: &[Evaluation]| all.iter().map(|it| it.findings.len()).sum::<usize>();
        let together = tools.check(code, packages).await?;
        let parts = code.apart();
        let may_part = !self.options.one_program && (2..=MAX_BLOCKS_APART).contains(&parts.len());
        if may_part && errors(&together) > 0 {
            let mut apart = Vec::new();
            for part in &parts {
                if errors(&apart) < errors(&together) {
                    apart.extend(tools.check(part, packages).await?);
                }
            }
            if errors(&apart) < errors(&together) {
                return Ok((parts, apart));
            }
        }
        Ok((vec![code.clone()], together))
    }

    fn model(&self) -> Result<&Model> {
        self.model.as_ref().ok_or_else(no_model)
    }
}
