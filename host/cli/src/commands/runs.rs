//! `trommel runs`: the journal, for people and for programs.

use std::io::{self, Write};
use std::path::PathBuf;

use anyhow::{Result, anyhow};
use trommel_error::hinted;
use trommel_journal::{Journal, RunId};
use trommel_model::{Key, Replay};
use trommel_report::{Details, page, text};
use trommel_session::Session;

use crate::{Exit, terminal};

#[derive(clap::Args)]
pub(crate) struct Args {
    #[command(subcommand)]
    action: Option<Action>,
    /// List this many runs, newest first
    #[arg(long, value_name = "N", default_value_t = 20, value_parser = clap::value_parser!(u32).range(1..))]
    limit: u32,
    /// Print the list as JSON
    #[arg(long)]
    json: bool,
}

#[derive(clap::Subcommand)]
enum Action {
    /// Show what happened in a run
    Show {
        /// A run's number, or `last`
        #[arg(value_parser = Which::parse)]
        id: Which,
        /// Print everything that was recorded, as JSON
        #[arg(long, conflicts_with = "html")]
        json: bool,
        /// Write a self-contained page with prompts, code diffs and samples
        #[arg(long, value_name = "FILE")]
        html: Option<PathBuf>,
    },
    /// Print a run's model replies as a file for `--model replay:FILE`
    #[command(after_help = "Example:\n  trommel runs export last > replies.json")]
    Export {
        /// A run's number, or `last`
        #[arg(value_parser = Which::parse)]
        id: Which,
    },
}

#[derive(Clone, Copy)]
enum Which {
    Last,
    Numbered(RunId),
}

impl Which {
    fn parse(text: &str) -> Result<Self, &'static str> {
        match text {
            "last" => Ok(Self::Last),
            _ => text.parse().map(Self::Numbered).map_err(|_| "expected a run's number, or `last`"),
        }
    }
}

pub(crate) async fn run(args: Args, session: &Session) -> Result<Exit> {
    let journal = Journal::open_existing(&session.root)?;
    match args.action {
        None => list(journal, args.limit, args.json).await?,
        Some(Action::Show { id, json, html }) => show(&find(journal, id).await?, json, html)?,
        Some(Action::Export { id }) => export(&find(journal, id).await?)?,
    }
    Ok(Exit::Done)
}

async fn list(journal: Option<Journal>, limit: u32, json: bool) -> Result<()> {
    let runs = match journal {
        Some(journal) => journal.runs(limit).await?,
        None => Vec::new(),
    };
    if json {
        terminal::print_json(&runs)?;
    } else if runs.is_empty() {
        terminal::status("no runs in this folder yet");
    } else {
        terminal::print(text::list(&runs))?;
    }
    Ok(())
}

async fn find(journal: Option<Journal>, which: Which) -> Result<Details> {
    let none_yet = || {
        hinted(anyhow!("there are no runs in this folder"), "`-C DIR` reads another folder's runs")
    };
    let journal = journal.ok_or_else(none_yet)?;
    let run = match which {
        Which::Last => journal.runs(1).await?.pop().ok_or_else(none_yet)?,
        Which::Numbered(id) => journal.run(id).await?.ok_or_else(|| {
            hinted(anyhow!("there is no run {id}"), "`trommel runs` lists the runs that are kept")
        })?,
    };
    Details::read(&journal, run).await
}

fn show(details: &Details, json: bool, html: Option<PathBuf>) -> Result<()> {
    if let Some(path) = html {
        trommel_files::write_named("".as_ref(), &path, page::render(details)?)?;
        terminal::status(format_args!("wrote `{}`", path.display()));
    } else if json {
        terminal::print_json(details)?;
    } else {
        terminal::print(text::show(details))?;
    }
    Ok(())
}

fn export(details: &Details) -> Result<()> {
    let answered: Vec<_> =
        details.exchanges().filter_map(|call| Some((call, call.replay.clone()?))).collect();
    let Some((first, _)) = answered.first() else {
        let error = anyhow!("run {} has no model replies to export", details.run.id);
        return Err(hinted(error, "`trommel runs` shows which runs spent tokens"));
    };
    let (model, day) =
        (trommel_model::shareable_name(&first.model), details.run.started.strftime("%F"));
    let about = format!("A recording of `{model}`, made on {day}");
    let replies = answered.into_iter().map(|(call, reply)| {
        (
            Key { purpose: call.purpose.clone(), input: call.input.clone(), attempt: call.attempt },
            reply,
        )
    });
    Ok(io::stdout().write_all(Replay::export(&about, replies)?.as_bytes())?)
}
