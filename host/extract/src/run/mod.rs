//! One run, from its first input to its report.

mod driver;
mod site_tally;
mod tally;

use std::sync::Arc;
use std::time::Instant;

use anyhow::{Context, Result};
use tokio::sync::Mutex;
use trommel_error::{ErrorKind, cause, counted, of_kind};
use trommel_journal::Quarantined;
use trommel_schema::Schema;
use trommel_sink::ClosedPipe;

use self::driver::{Driver, Scope};
use crate::inputs::Inputs;
use crate::job::Rerun;
use crate::progress::Committer;
use crate::route::{self, Subject};
use crate::{Host, Job, Output, Report, Settings, SourceReport, SourceStatus, Target};

/// Does `job`. `report` says how far it got, also if it fails.
pub async fn extract(host: &Host, job: Job, report: &mut Report) -> Result<()> {
    reporting(host, report, async |report: &mut Report| {
        let name = Committer::name_for(host, &job);
        let Job { mut sources, schema, schema_file, target, output, settings } = job;
        let options = &mut sources.options;
        options.oldest_first = output.key.is_some();
        let mut committer = Committer::open(host, name, &schema, output).await?;
        options.expected_kind = target.kind(&host.root)?;
        options.read.resume = committer.reading();
        let scope = match (options.limit, options.read.since) {
            (None, None) => Scope::Whole { encoding: options.read.encoding.map(|it| it.name()) },
            _ => Scope::Part,
        };
        let stream = trommel_source::open(sources.clone()).await.map_err(|error| {
            let (status, cause) = (SourceStatus::Failed, Some(format!("{error:#}")));
            let failed = |source| SourceReport { source, status, inputs: 0, error: cause.clone() };
            report.sources.extend(sources.names.into_iter().map(failed));
            of_kind(ErrorKind::Source)(error)
        })?;

        stream.doubt().into_iter().for_each(|doubt| host.warn(doubt.to_owned()));
        let (kind, schema_file) = (stream.kind(), schema_file.as_deref());
        let subject = Subject { schema: &schema, schema_file, kind, hosts: &stream.hosts() };
        let rerun = Rerun {
            schema: schema.json().clone(),
            target: route::resolve(host, &target, &subject).await?,
            kind,
            output: committer.output().clone(),
            approve: settings.approve,
            cross_check: settings.cross_check,
        };
        committer.begin(&rerun, &schema, report).await?;
        let committer = Arc::new(Mutex::new(committer));
        let inputs = Inputs::new(stream, Some(committer.clone()));
        Driver::new(host, committer, schema, rerun, settings, scope).drive(inputs, report).await
    })
    .await
}

/// Runs `entries`, which are all of the job called `name`, again. The records of an incremental
/// job join its output; those of any other go to stdout.
pub async fn retry(
    host: &Host,
    name: &str,
    mut entries: Vec<Quarantined>,
    settings: Settings,
    report: &mut Report,
) -> Result<()> {
    reporting(host, report, async |report: &mut Report| {
        let stored = host.run.journal().rerun(name).await?.context("the job is no longer known")?;
        let mut rerun: Rerun = serde_json::from_value(stored)?;
        let settings =
            Settings { approve: rerun.approve, cross_check: rerun.cross_check, ..settings };
        // A folder's schema may have been mended since.
        let mended = matches!(rerun.target, Target::Folder(_))
            .then(|| rerun.target.schema(&host.root, None).ok());
        let schema =
            mended.flatten().map_or_else(|| Schema::from_value(rerun.schema.clone()), Ok)?;
        let output = match rerun.output.clone() {
            Output { incremental: false, origin, .. } => Output { origin, ..Output::default() },
            output => output,
        };
        rerun.schema = schema.json().clone();
        let mut committer = Committer::open(host, name.into(), &schema, output).await?;
        committer.begin(&rerun, &schema, report).await?;
        let left = entries.extract_if(.., |entry| !committer.can_retry(entry)).count();
        if left > 0 {
            host.warn(format!(
                "only `trommel extract` can try {} again, from the source",
                counted(left, "input")
            ));
            report.flag("inputs that were not retried");
        }
        let mut inputs = Inputs::empty(rerun.kind);
        inputs.retry(entries);
        let committer = Arc::new(Mutex::new(committer));
        Driver::new(host, committer, schema, rerun, settings, Scope::Retry)
            .drive(inputs, report)
            .await
    })
    .await
}

/// Completes the report however `work` ends.
pub(crate) async fn reporting(
    host: &Host,
    report: &mut Report,
    work: impl AsyncFnOnce(&mut Report) -> Result<()>,
) -> Result<()> {
    let started = Instant::now();
    let usage = || host.model.as_ref().map(|model| model.usage()).unwrap_or_default();
    let before = usage();
    report.run = host.run.id();
    let result = work(report).await;
    let after = usage();
    report.model_calls += after.calls - before.calls;
    report.input_tokens += after.input_tokens - before.input_tokens;
    report.output_tokens += after.output_tokens - before.output_tokens;
    if after.cost > before.cost {
        *report.cost.get_or_insert(0.0) += (after.cost - before.cost) as f64 / 1e6;
    }
    report.seconds += started.elapsed().as_secs_f64();
    match result {
        Err(error) if cause::<ClosedPipe>(&error).is_some() => {
            report.closed_pipe = true;
            Ok(())
        }
        other => other,
    }
}
