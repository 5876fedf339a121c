//! `trommel check`

use std::path::PathBuf;

use anyhow::Result;
use serde_json::json;
use trommel_check::{Find, Options, Subject};
use trommel_compile::Language;
use trommel_error::counted;
use trommel_model::{Model, no_model};
use trommel_session::{Session, finish_run};

use super::agent::conclude;
use crate::flags::checks::{CheckFlags, checker, read_text};
use crate::flags::limits::LimitFlags;
use crate::flags::model::ModelFlags;
use crate::{Exit, terminal};

#[derive(clap::Args)]
#[command(mut_arg("fuel", |fuel| fuel.hide(true).conflicts_with("file")))]
#[command(mut_arg("memory", |memory| memory.help("Memory for `--run` [default: 512MiB]")))]
#[command(mut_arg("timeout", |timeout| timeout.help("Time for `--run` [default: 30s]")))]
pub(crate) struct Args {
    /// A source file, or Markdown that holds code; `-` for stdin
    #[arg(value_name = "FILE")]
    file: PathBuf,
    /// The language to check, and that of code which does not say
    #[arg(long, value_name = "LANGUAGE")]
    lang: Option<Language>,
    /// Print a score and a comment for each evaluator as JSON
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    checks: CheckFlags,
    #[command(flatten)]
    limits: LimitFlags,
    #[command(flatten)]
    model: ModelFlags,
}

pub(crate) async fn run(args: Args, session: &Session) -> Result<Exit> {
    let text = read_text(&args.file)?;
    let source = Language::of_path(&args.file);
    let mut options =
        args.checks.options(args.lang.or(source), args.limits.limits(), args.model.tries)?;
    options.heeds_ignore = true;
    if source.is_some() && args.checks.find.is_none() {
        options.find = Find::Whole;
    }
    if !options.needs_model() {
        return check(&args, &text, options, None, session).await;
    }
    let run = session.start_run("check").await?;
    let model =
        match session.model(&args.model.choice(), &run).and_then(|it| it.ok_or_else(no_model)) {
            Ok(model) => model,
            Err(error) => return finish_run(&run, Err(error), json!({})).await,
        };
    let result = check(&args, &text, options, Some(model.clone()), session).await;
    conclude(&run, result, model.usage()).await
}

async fn check(
    args: &Args,
    text: &str,
    options: Options,
    model: Option<Model>,
    session: &Session,
) -> Result<Exit> {
    let (find, installs) = (options.find, options.install);
    let name = &args.file.display().to_string();
    let subject = Subject { text, name, folder: args.file.parent(), task: None };
    let report = checker(session, options, model).await?.check(subject).await?.requiring_code();
    if args.json {
        terminal::print_json(
            &json!({ "passed": report.passed(), "evaluators": report.evaluations }),
        )?;
    } else {
        report.evaluations.iter().try_for_each(terminal::print)?;
    }
    if report.ignored > 0 {
        terminal::status(format!("left out {} marked `ignore`", counted(report.ignored, "block")));
    }
    let mut installable =
        report.evaluations.iter().filter(|it| it.language != Some(Language::Rust));
    if !installs && installable.any(|it| !it.unchecked.is_empty()) {
        terminal::status("hint: `--install` checks against the real libraries");
    }
    if report.code.is_empty() && find == Find::Fenced {
        terminal::status("hint: for code outside fences, use `--find whole` or `--find model`");
    }
    Ok(if report.passed() { Exit::Done } else { Exit::Failed })
}
