//! One run, from its first input to its report.

mod tally;

use std::time::Instant;

use anyhow::{Context, Result, anyhow};
use trommel_error::{cause, counted, hinted};
use trommel_journal::Quarantined;
use trommel_schema::Schema;
use trommel_sink::ClosedPipe;

use self::tally::Tally;
use crate::audit::Audit;
use crate::job::Rerun;
use crate::judge::Judge;
use crate::pipeline::{Committer, Delivery, Inputs, Scheduler, Window};
use crate::route::{self, Code, Subject};
use crate::supervisor::Supervisor;
use crate::{Host, Job, Output, Report, Settings, SourceReport, SourceStatus, Target};

/// A run stops once this many inputs have failed in windows where nine in ten did.
const MAX_FAILURE_STREAK: usize = 1000;
/// How many of the last window's failures are kept to look at.
const KEPT_WHEN_STOPPED: usize = 100;

/// Does `job`. `report` says how far it got, also if it fails.
pub async fn extract(host: &Host, job: Job, report: &mut Report) -> Result<()> {
    reporting(host, report, async |report: &mut Report| {
        let name = Committer::name_for(host, &job)?;
        let Job { mut sources, schema, target, output, settings } = job;
        let mut committer = Committer::open(host, name, &schema, output).await?;
        let options = &mut sources.options;
        options.kind = options.kind.or(target.kind(&host.root)?);
        options.read.resume = committer.bookmarks().await?;
        let scope = if options.limit.is_none() && options.read.since.is_none() {
            Scope::Whole
        } else {
            Scope::Part
        };
        let reader = trommel_source::open(sources.clone()).await.inspect_err(|error| {
            let (status, error) = (SourceStatus::Failed, Some(format!("{error:#}")));
            let failed = |source: &String| SourceReport {
                source: source.clone(),
                status,
                inputs: 0,
                error: error.clone(),
            };
            report.sources.extend(sources.names.iter().map(failed));
        })?;
        let inputs = Inputs::new(reader, committer.progress());

        let target = route::resolve(
            &target,
            &Subject { schema: &schema, kind: inputs.kind, site: inputs.host() },
        )?;
        let rerun = Rerun {
            schema: schema.json().clone(),
            target: target.clone(),
            kind: inputs.kind,
            output: committer.output().clone(),
            approve: settings.approve,
            cross_check: settings.cross_check,
        };
        committer.describe(&rerun).await?;
        let run = Run::new(host, committer, schema, inputs.kind, target, settings);
        run.drive(inputs, scope, report).await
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
        let Rerun { schema, target, kind, mut output, approve, cross_check } =
            serde_json::from_value(stored)?;
        let settings = Settings { approve, cross_check, ..settings };
        // A folder's schema may have been mended since.
        let schema = match &target {
            Target::Folder(_) => {
                target.schema(&host.root, None).or_else(|_| Schema::from_value(schema))?
            }
            _ => Schema::from_value(schema)?,
        };
        if !output.incremental {
            output = Output { origin: output.origin, ..Output::default() };
        }
        let committer = Committer::open(host, name.into(), &schema, output).await?;
        let left = entries.extract_if(.., |entry| !committer.can_retry(entry)).count();
        if left > 0 {
            host.warn(format!(
                "only `trommel extract` can try {} again, from the source",
                counted(left, "input")
            ));
            report.flag("inputs that were not retried");
        }
        let mut inputs = Inputs::empty(kind);
        inputs.retry(entries);
        let mut run = Run::new(host, committer, schema, kind, target, settings);
        run.supervisor.force_heal();
        run.drive(inputs, Scope::Retry, report).await
    })
    .await
}

/// Completes the report however `work` ends.
async fn reporting(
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
    report.seconds += started.elapsed().as_secs_f64();
    match result {
        Err(error) if cause::<ClosedPipe>(&error).is_some() => {
            report.closed_pipe = true;
            Ok(())
        }
        other => other,
    }
}

/// Which of a job's inputs a run is given.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Scope {
    Whole,
    Part,
    /// Some of its quarantine.
    Retry,
}

struct Run {
    host: Host,
    committer: Committer,
    supervisor: Supervisor,
    judge: Judge,
    audit: Audit,
    tally: Tally,
    jobs: usize,
    /// Failures in the latest windows in a row where nearly everything failed.
    failure_streak: usize,
}

impl Run {
    fn new(
        host: &Host,
        committer: Committer,
        schema: Schema,
        kind: trommel_read::Kind,
        target: Target,
        settings: Settings,
    ) -> Self {
        Self {
            host: host.clone(),
            committer,
            judge: Judge::new(host, &schema, kind, settings.tries),
            audit: Audit::new(settings.audit, &schema, kind),
            tally: Tally::new(host, &schema),
            jobs: settings.jobs,
            supervisor: Supervisor::new(host, settings, schema, kind, target),
            failure_streak: 0,
        }
    }

    async fn drive(mut self, mut inputs: Inputs, scope: Scope, report: &mut Report) -> Result<()> {
        self.audit.check(&self.host)?;
        report.extractor = self.supervisor.route.target.name();
        if !self.supervisor.start(&mut inputs, report).await? {
            return Ok(());
        }
        report.extractor = self.supervisor.route.target.name();
        report.judged = self.supervisor.route.judged();
        // Only a run that keeps progress leaves inputs behind.
        let extractor = (scope != Scope::Retry && self.committer.output().incremental)
            .then(|| self.supervisor.route.hash());
        if let Some(extractor) = &extractor {
            inputs.retry(self.committer.worth_retrying(extractor).await?);
        }
        self.judge.announce(&report.judged, inputs.total_bytes());

        let mut scheduler = Scheduler::new(inputs, &self.supervisor.route.runner, self.jobs);
        while let Some(Delivery { window, news }) =
            scheduler.next(&self.supervisor.route.runner).await?
        {
            self.tally.hear(news, report);
            self.settle(window, report).await?;
            let Report { records, quarantined, .. } = report;
            let message = format_args!("{records} records, {quarantined} quarantined");
            self.host.observer.progress(message, scheduler.inputs.share_read());
            if self.judge.has_halted() {
                break;
            }
        }
        report.unchanged = scheduler.inputs.unchanged;
        if let Some(extractor) = extractor.filter(|_| !self.judge.has_halted())
            && self.committer.tried_with(&extractor).await?
            && report.unchanged > 0
        {
            self.host.note(
                "unchanged inputs keep the records of the earlier extractor or schema; \
                 delete the output to redo them",
            );
        }
        self.finish(scope, report).await
    }

    /// Takes one window from its verdict to its commit.
    async fn settle(&mut self, window: Window, report: &mut Report) -> Result<()> {
        let mut window = self.supervisor.verdict(window, report).await?;
        self.stop_if_failing(&window, report).await?;
        let is_direct = !matches!(self.supervisor.route.code, Code::Loaded(_));
        self.judge.fill(&mut window, &self.supervisor.route.judged(), is_direct).await?;
        self.committer.skip_repeats(&mut window).await?;
        let dismissed = self.committer.commit(&window, !report.drift.is_empty()).await?;
        self.tally.count(&window, dismissed, report);
        self.audit.consider(&window);
        Ok(())
    }

    async fn stop_if_failing(&mut self, window: &Window, report: &mut Report) -> Result<()> {
        let failed = window.faults().count();
        self.failure_streak =
            if failed * 10 >= window.len() * 9 { self.failure_streak + failed } else { 0 };
        if self.failure_streak < MAX_FAILURE_STREAK {
            return Ok(());
        }
        let kept: Vec<_> = window.faults().take(KEPT_WHEN_STOPPED).collect();
        self.committer.quarantine(&kept).await?;
        kept.iter().for_each(|(_, fault)| report.count_failure(&fault.kind));
        let (row, fault) = kept[0];
        let error = anyhow!(
            "stopped early, because nearly everything fails: {failed} of the last {} inputs\n`{}`: {}",
            window.len(),
            row.origin(),
            fault.message,
        );
        Err(hinted(error, "`trommel review` shows some of them; check `--as` and the extractor"))
    }

    async fn finish(self, scope: Scope, report: &mut Report) -> Result<()> {
        let Self { host, committer, judge, audit, tally, .. } = self;
        tally.conclude(report);
        let has_halted = judge.has_halted();
        judge.conclude(report)?;
        let all_failed =
            report.failed_sources() > 0 && report.failed_sources() == report.sources.len();
        if all_failed && report.inputs + report.unchanged == 0 {
            return Err(anyhow!("no source could be read"));
        }
        let lost_inputs = report.quarantined > 0 || report.failed_sources() > 0;
        let found_nothing = report.inputs == 0 && scope == Scope::Whole;
        let is_cut_short = has_halted || all_failed;
        let is_worse = is_cut_short || found_nothing || (report.records == 0 && lost_inputs);
        if is_worse && committer.replaces_a_file() {
            let why = if is_cut_short { "the run is not complete" } else { "there are no records" };
            host.warn(format!("{why}, so the earlier output is left as it is"));
            report.flag("an output that was not replaced");
        } else {
            committer
                .finish(scope == Scope::Whole && !has_halted && report.failed_sources() == 0)
                .await?;
        }
        audit.conduct(&host, report).await;
        Ok(())
    }
}
