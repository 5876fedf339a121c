//! `trommel review`

use std::collections::BTreeMap;
use std::path::Path;

use anyhow::{Context as _, Result, anyhow};
use serde_json::json;
use trommel_error::{Hint, clip, counted, usage};
use trommel_extract::{Proposal, Report, Settings};
use trommel_journal::{Journal, QuarantineFilter, Quarantined};
use trommel_session::{Session, finish_run};

use crate::flags::limits::LimitFlags;
use crate::flags::model::ModelFlags;
use crate::{Exit, terminal};

#[derive(clap::Args)]
pub(crate) struct Args {
    #[command(subcommand)]
    action: Option<Action>,
    /// List every quarantined input and every proposal as JSON
    #[arg(long)]
    json: bool,
}

#[derive(clap::Subcommand)]
enum Action {
    /// Show a quarantined input with its error, or the code that is proposed for an extractor
    Show {
        #[arg(value_name = "ID|EXTRACTOR")]
        what: String,
    },
    /// Run quarantined inputs again; all of them, unless some are named
    ///
    /// The records of an incremental job join its output. Those of any other go to stdout.
    Retry {
        #[arg(value_name = "ID")]
        id: Option<i64>,
        /// Only the inputs with this kind of error, as `review` lists it
        #[arg(long, conflicts_with = "id")]
        kind: Option<String>,
        /// Do not heal the extractor
        #[arg(long)]
        frozen: bool,
        #[command(flatten)]
        model: ModelFlags,
        #[command(flatten)]
        limits: LimitFlags,
    },
    /// Put proposed code to use
    Accept {
        /// Needed only if several extractors have a proposal
        extractor: Option<String>,
    },
    /// Drop a proposal, or stop being told of inputs until they change
    #[group(required = true, multiple = false)]
    Dismiss {
        #[arg(value_name = "ID|EXTRACTOR")]
        what: Option<String>,
        /// The inputs with this kind of error, as `review` lists it
        #[arg(long)]
        kind: Option<String>,
        /// Every quarantined input
        #[arg(long)]
        all: bool,
    },
}

pub(crate) async fn run(args: Args, session: &Session) -> Result<Exit> {
    let journal = Journal::open_existing(&session.root)?;
    let Some(action) = args.action else { return list(journal.as_ref(), args.json).await };
    let journal = journal.context("nothing has run in this folder")?;
    match action {
        Action::Show { what } => show(&journal, &what).await,
        Action::Retry { id, kind, frozen, model, limits } => {
            let filter = QuarantineFilter { id, error_kind: kind, ..Default::default() };
            let settings = Settings {
                limits: limits.limits(),
                tries: model.tries,
                frozen,
                ..Default::default()
            };
            retry(session, filter, &model, settings).await
        }
        Action::Accept { extractor } => {
            accept(session, proposal(&journal, extractor.as_deref()).await?).await
        }
        Action::Dismiss { what, kind, .. } => dismiss(&journal, what.as_deref(), kind).await,
    }
}

async fn list(journal: Option<&Journal>, as_json: bool) -> Result<Exit> {
    let all = QuarantineFilter::default;
    let (groups, proposals) = match journal {
        Some(journal) => (journal.quarantine_groups(all()).await?, Proposal::list(journal).await?),
        None => Default::default(),
    };
    if as_json {
        let quarantine = match journal {
            Some(journal) => journal.quarantine(all(), u32::MAX).await?,
            None => Vec::new(),
        };
        let proposals = proposals.iter().map(|it| {
            json!({ "extractor": it.name(), "reason": it.manifest.reason, "diff": it.diff, "records": it.records })
        });
        terminal::print_json(
            &json!({ "quarantine": quarantine, "proposals": proposals.collect::<Vec<_>>() }),
        )?;
        return Ok(Exit::Done);
    }
    for group in &groups {
        let Quarantined { id, failure, .. } = &group.example;
        let first_line =
            |text: &str| clip(text.lines().next().unwrap_or_default(), 200).into_owned();
        terminal::print(format!(
            "{}: {}\n  such as {id}, from {}\n  error: {}\n  input: {}\n",
            counted(group.count, "input"),
            group.error_kind,
            origin(&group.example),
            first_line(&failure.error),
            first_line(&failure.input),
        ))?;
    }
    for proposal in &proposals {
        terminal::print(format!("{proposal}\n"))?;
    }
    terminal::status(match (groups.is_empty(), proposals.is_empty()) {
        (true, true) => "nothing to review",
        (false, true) => "next: `trommel review show ID`, `retry`, or `dismiss ID`",
        (_, false) => "next: `trommel review accept EXTRACTOR`, or `dismiss EXTRACTOR`",
    });
    Ok(Exit::Done)
}

fn origin(entry: &Quarantined) -> &str {
    entry.failure.origin.as_str().unwrap_or_default()
}

async fn show(journal: &Journal, what: &str) -> Result<Exit> {
    let Ok(id) = what.parse() else {
        terminal::print(proposal(journal, Some(what)).await?)?;
        return Ok(Exit::Done);
    };
    let entry =
        journal.quarantined(id).await?.with_context(|| format!("no input {id} is in quarantine"));
    let entry = entry.hint("`trommel review` lists them")?;
    let Quarantined { run, failure, .. } = &entry;
    terminal::print(format!(
        "from: {}\nrun: {run}\nerror: {}\n\n{}",
        origin(&entry),
        failure.error,
        failure.input
    ))?;
    Ok(Exit::Done)
}

async fn retry(
    session: &Session,
    filter: QuarantineFilter,
    model: &ModelFlags,
    settings: Settings,
) -> Result<Exit> {
    let run = session.start_run("review").await?;
    let mut report = Report::default();
    let result = async {
        let is_chosen = filter.id.is_some() || filter.error_kind.is_some();
        let mut by_job: BTreeMap<String, Vec<Quarantined>> = BTreeMap::new();
        for entry in run.journal().quarantine(filter, u32::MAX).await? {
            by_job.entry(entry.job.clone()).or_default().push(entry);
        }
        anyhow::ensure!(!is_chosen || !by_job.is_empty(), "no such input is in quarantine");
        let host = session.host(&run, session.model(&model.choice(), &run)?)?;
        for (job, entries) in by_job {
            trommel_extract::retry(&host, &job, entries, settings.clone(), &mut report).await?;
        }
        Ok(())
    };
    let result = result.await.map(|()| report.status());
    super::extract::conclude(finish_run(&run, result, json!(report)).await, &report)
}

async fn accept(session: &Session, proposal: Proposal) -> Result<Exit> {
    let run = session.start_run("review").await?;
    let host = session.host(&run, None)?;
    let result = proposal.accept(&host).await.map(|()| {
        terminal::status(format!("`{}` now has the proposed code", proposal.name()));
        Exit::Done
    });
    finish_run(&run, result, json!(null)).await
}

async fn dismiss(
    journal: &Journal,
    what: Option<&str>,
    error_kind: Option<String>,
) -> Result<Exit> {
    let Ok(id) = what.map(str::parse).transpose() else {
        proposal(journal, what).await?.dismiss(journal).await?;
        terminal::status("dismissed the proposal");
        return Ok(Exit::Done);
    };
    let is_chosen = id.is_some() || error_kind.is_some();
    let count = journal.dismiss(QuarantineFilter { id, error_kind, ..Default::default() }).await?;
    anyhow::ensure!(count > 0 || !is_chosen, "no such input is in quarantine");
    terminal::status(format!("dismissed {}", counted(count, "input")));
    Ok(Exit::Done)
}

/// The proposal for `extractor`, or the only one.
async fn proposal(journal: &Journal, extractor: Option<&str>) -> Result<Proposal> {
    let mut proposals = Proposal::list(journal).await?;
    proposals.retain(|it| {
        extractor.is_none_or(|name| Path::new(&it.name()).ends_with(name.trim_start_matches("./")))
    });
    match proposals.len() {
        0 => Err(anyhow!("there is no such proposal")).hint("`trommel review` lists them"),
        1 => Ok(proposals.remove(0)),
        _ => Err(usage(anyhow!("several extractors have a proposal, so name one"))),
    }
}
