//! `trommel code`

mod docs;

use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::{Result, anyhow};
use serde_json::json;
use trommel_agent::{Agent, Answer, Reflection, Setup};
use trommel_check::Options;
use trommel_compile::Language;
use trommel_error::{counted, usage};
use trommel_session::{Session, finish_run};

use super::agent::{AgentFlags, Console, conclude};
use crate::flags::checks::{CheckFlags, checker};
use crate::{Exit, terminal};

#[derive(clap::Args)]
pub(crate) struct Args {
    /// What the code is to do
    #[arg(value_name = "TASK")]
    task: String,
    /// The language to write [default: that of `--out`, or else rust]
    #[arg(long, value_name = "LANGUAGE")]
    lang: Option<Language>,
    /// Documentation for the model, such as an llms.txt. It may fetch more from a URL's host
    #[arg(long, value_name = "FILE_OR_URL")]
    docs: Vec<String>,
    /// Write the code to this file, once it has passed
    #[arg(long, value_name = "FILE")]
    out: Option<PathBuf>,
    #[command(flatten)]
    checks: CheckFlags,
    #[command(flatten)]
    agent: AgentFlags,
}

pub(crate) async fn run(args: Args, session: &Session) -> Result<Exit> {
    if args.task.trim().is_empty() {
        return Err(usage(anyhow!("the task is empty")));
    }
    args.out.as_deref().map(ensure_place).transpose()?;
    let run = session.start_run("code").await?;
    let console = Arc::new(Console::new(false));
    let setup = match args.agent.setup(session, &run, &console) {
        Ok(setup) => setup,
        Err(error) => return finish_run(&run, Err(error), json!({})).await,
    };
    let model = setup.model.clone();
    let result = write(&args, setup, &console, session).await;
    conclude(&run, result, model.usage()).await
}

/// Refuses, before any tokens are spent, a path that cannot be a file.
fn ensure_place(out: &Path) -> Result<()> {
    let has_folder = std::path::absolute(out)?.parent().is_some_and(Path::is_dir);
    if has_folder && !out.is_dir() {
        return Ok(());
    }
    let why = if has_folder { "it is a folder" } else { "its folder does not exist" };
    Err(usage(anyhow!("cannot write `{}`: {why}", out.display())))
}

async fn write(args: &Args, setup: Setup, console: &Console, session: &Session) -> Result<Exit> {
    let language = args.lang.or_else(|| Language::of_path(args.out.as_ref()?)).unwrap_or_default();
    let tries = setup.bounds.tries;
    let options = args.checks.options(Some(language), args.agent.limits.limits(), tries)?;
    let options = Options { one_program: true, ..options };
    let mut instructions = instructions(language, &options);
    let checker = checker(session, options, Some(setup.model.clone())).await?;
    let reflection = Arc::new(Reflection::new(checker, Some(&args.task), &setup));
    instructions += &docs::gather(&args.docs, &setup).await?;

    let mut agent = Agent::new(Setup { instructions, check: Some(reflection.clone()), ..setup });
    let answer = agent.ask(&args.task).await;
    console.end_line();
    let Answer { text, findings } = answer?;
    let code = reflection.accepted_code(language);
    // The file comes first, as whoever reads stdout may have gone.
    let saved = args.out.as_deref().map(|out| save(out, code.as_deref(), language)).transpose();
    console.deliver(&text)?;
    match findings {
        None => saved.map(|_| Exit::Done),
        Some(findings) => {
            let tries = counted(tries, "attempt");
            Err(anyhow!("the answer still fails its checks after {tries}\n{findings}"))
        }
    }
}

fn instructions(language: Language, options: &Options) -> String {
    let mut text = format!(include_str!("code/instructions.txt"), language = language);
    if options.run.is_some() {
        text += include_str!("code/running.txt");
    }
    text
}

fn save(out: &Path, code: Option<&str>, language: Language) -> Result<()> {
    let name = out.display();
    let Some(code) = code else {
        terminal::warn(format!("`{name}` is not written, as no {language} code has passed"));
        return Ok(());
    };
    trommel_files::write_named("".as_ref(), out, code)?;
    terminal::status(format!("wrote `{name}`"));
    Ok(())
}
