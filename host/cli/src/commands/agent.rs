//! `trommel agent`

mod console;
mod input;

use std::io::{self, IsTerminal};
use std::sync::Arc;

use anyhow::{Result, anyhow};
use serde_json::json;
use trommel_agent::{Agent, Answer, Bounds, Reflection, Setup};
use trommel_error::{Hint, counted, usage};
use trommel_journal::Run;
use trommel_model::{Error, Usage, no_model};
use trommel_session::{ExtractionTool, Session, finish_run};

pub(super) use self::console::Console;
use self::console::Unattended;
use self::input::{Messages, with_piped};
use crate::flags::checks::{CheckFlags, checker, text_or_file};
use crate::flags::grants::GrantFlags;
use crate::flags::limits::LimitFlags;
use crate::flags::model::ModelFlags;
use crate::flags::schema::SchemaFlags;
use crate::{Exit, interrupt, terminal};

#[derive(clap::Args)]
pub(crate) struct Args {
    /// What to do; anything that is piped in goes with it [default: a conversation]
    #[arg(value_name = "TASK")]
    task: Option<String>,
    /// Go on with the last conversation in this folder
    #[arg(long = "continue")]
    resume: bool,
    /// Your own instructions, added to the system prompt
    #[arg(long, value_name = "TEXT|FILE")]
    instructions: Option<String>,
    /// Offer only these tools, plugins and MCP servers
    #[arg(long, value_name = "NAME,...", value_delimiter = ',')]
    tools: Option<Vec<String>>,
    #[command(flatten)]
    schema: SchemaFlags,
    /// Let the agent write tools that it lacks. They have no grants, and are kept only if you say so
    #[arg(long)]
    write_tools: bool,
    /// Type-check the code in each answer before it is shown. The flags under Checks imply this
    #[arg(long)]
    check: bool,
    #[command(flatten)]
    checks: CheckFlags,
    #[command(flatten)]
    agent: AgentFlags,
}

impl Args {
    fn checks_code(&self) -> bool {
        self.check || self.checks != CheckFlags::default()
    }
}

/// What every command that runs the agent takes.
#[derive(clap::Args)]
pub(super) struct AgentFlags {
    #[command(flatten)]
    model: ModelFlags,
    /// The most replies that the model may take over one message
    #[arg(long, value_name = "N", default_value_t = 30, help_heading = "Model")]
    #[arg(value_parser = clap::value_parser!(u32).range(1..))]
    steps: u32,
    /// The most tokens in one request; beyond that, old turns are summarised
    #[arg(long, value_name = "N", default_value_t = 64_000, help_heading = "Model")]
    context_tokens: u64,
    #[command(flatten)]
    grants: GrantFlags,
    #[command(flatten)]
    pub(super) limits: LimitFlags,
}

impl AgentFlags {
    /// An agent with no instructions or checks of its own, which writes no tools.
    pub(super) fn setup(
        &self,
        session: &Session,
        run: &Run,
        console: &Arc<Console>,
    ) -> Result<Setup> {
        let (grants, limits, tries) =
            (self.grants.grants()?, self.limits.limits(), self.model.tries);
        let model = session.model(&self.model.choice(), run)?.ok_or_else(no_model)?;
        let observer = Arc::new(Unattended(console.clone()));
        let unattended = Session { observer, ..session.clone() };
        let extraction = ExtractionTool {
            host: unattended.host(run, Some(model.clone()))?,
            session: unattended,
            settings: trommel_extract::Settings { limits, tries, ..Default::default() },
        };
        Ok(Setup {
            model,
            toolbox: session.toolbox(limits, grants, vec![Arc::new(extraction)])?,
            run: run.clone(),
            operator: console.clone(),
            bounds: Bounds { steps: self.steps, tries, context_tokens: self.context_tokens },
            instructions: String::new(),
            schema: None,
            check: None,
            tool_compiler: None,
        })
    }
}

pub(crate) async fn run(args: Args, session: &Session) -> Result<Exit> {
    if args.task.as_ref().is_some_and(|task| task.trim().is_empty()) {
        return Err(usage(anyhow!("the task is empty"))).hint("leave it out for a conversation");
    }
    let schema = session.schema(args.schema.source()).await?;
    let run = session.start_run("agent").await?;
    let is_live = io::stdout().is_terminal() && schema.is_none() && !args.checks_code();
    let console = Arc::new(Console::new(is_live));
    let setup = match args.agent.setup(session, &run, &console) {
        Ok(setup) => {
            Setup { schema, tool_compiler: args.write_tools.then(|| session.compiler()), ..setup }
        }
        Err(error) => return finish_run(&run, Err(error), json!({})).await,
    };
    let model = setup.model.clone();
    if !model.serves_tools() {
        terminal::warn("an `exec:` model cannot call tools, so the agent has none");
    }
    let result = work(&args, setup, &console, session).await;
    conclude(&run, result, model.usage()).await
}

async fn work(args: &Args, mut setup: Setup, console: &Console, session: &Session) -> Result<Exit> {
    setup.instructions =
        args.instructions.as_deref().map(text_or_file).transpose()?.unwrap_or_default();
    if let Some(names) = &args.tools {
        let names = names.iter().map(|name| name.trim().to_owned()).filter(|name| !name.is_empty());
        setup.toolbox.choose(names.collect()).await.map_err(usage)?;
    }
    if args.checks_code() {
        let options = args.checks.options(None, args.agent.limits.limits(), setup.bounds.tries)?;
        let checker = checker(session, options, Some(setup.model.clone())).await?;
        let reflection = Reflection::new(checker, args.task.as_deref(), &setup);
        setup.check = Some(Arc::new(reflection));
    }
    let mut agent = if args.resume { Agent::resume(setup).await? } else { Agent::new(setup) };
    let result = match &args.task {
        Some(task) => answer(&mut agent, &with_piped(task).await?, console).await,
        None => converse(&mut agent, Messages::open(&session.home)?, console).await,
    };
    agent.finish().await;
    result
}

async fn answer(agent: &mut Agent, message: &str, console: &Console) -> Result<Exit> {
    let answer = agent.ask(message).await;
    console.end_line();
    let Answer { text, findings } = answer?;
    if let Some(findings) = findings {
        // What the schema refused must not reach a program that reads stdout.
        terminal::status(text);
        return Err(anyhow!("no answer passed its checks\n{findings}")).hint("raise `--tries`");
    }
    console.deliver(&text)?;
    Ok(Exit::Done)
}

/// A message that fails is reported and the talk goes on, unless no other could succeed either.
async fn converse(agent: &mut Agent, mut messages: Messages, console: &Console) -> Result<Exit> {
    let (mut exit, mut is_silent) = (Exit::Done, matches!(messages, Messages::Piped));
    if terminal::is_interactive() {
        terminal::status(
            "Type a message and press Enter. Ctrl-C stops a step, and Ctrl-D ends the conversation.",
        );
    }
    while let Some((message, rest)) = messages.next().await? {
        (messages, is_silent) = (rest, false);
        let answering = answer(agent, &message, console);
        let answered = match messages {
            Messages::Typed { .. } => interrupt::stoppable(answering).await,
            Messages::Piped => Some(answering.await),
        };
        let Some(answered) = answered else {
            terminal::status("\nstopped");
            agent.note_stop().await?;
            continue;
        };
        let Err(error) = answered else { continue };
        let is_final =
            matches!(Error::of(&error), Some(Error::BudgetSpent { .. } | Error::Permanent(_)));
        if is_final || terminal::is_closed_pipe(&error) {
            return Err(error);
        }
        terminal::error(&error);
        exit = Exit::Failed;
    }
    if is_silent {
        terminal::warn("nothing was asked\nhint: give a task, or pipe one in");
    }
    Ok(exit)
}

/// Prints the summary line and ends the run.
pub(super) async fn conclude(run: &Run, result: Result<Exit>, usage: Usage) -> Result<Exit> {
    let Usage { calls, input_tokens, output_tokens, .. } = usage;
    let mut report = json!({ "model_calls": calls, "input_tokens": input_tokens, "output_tokens": output_tokens });
    let result = match result {
        Err(error) if matches!(Error::of(&error), Some(Error::BudgetSpent { .. })) => {
            terminal::error(&error);
            report["error"] = json!(error.to_string());
            Ok(Exit::Attention)
        }
        result => result,
    };
    if calls > 0 {
        let (calls, tokens) = (counted(calls, "model call"), counted(usage.tokens(), "token"));
        terminal::status(format!("{calls}, {tokens} (run {})", run.id()));
    }
    finish_run(run, result, report).await
}
