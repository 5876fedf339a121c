//! One run, from its first input to its report.

mod tally;

use std::time::Instant;

use anyhow::{Context, Result, anyhow};
use trommel_data::sink::ClosedPipe;
use trommel_error::{cause, counted, hinted};
use trommel_journal::Quarantined;
use trommel_schema::Schema;

use self::tally::Tally;
use crate::audit::Audit;
use crate::job::Rerun;
use crate::judge::Judge;
use crate::pipeline::{Conveyor, Delivery, Inputs, Ledger, Window};
use crate::supervisor::Supervisor;
use crate::{Host, Job, Output, Report, Settings, SourceReport, SourceStatus, Target};

/// A run stops once this many inputs have failed in windows where nine in ten did.
const HOPELESS: usize = 1000;
/// How many of a hopeless window's failures are kept to look at.
const KEPT_WHEN_HOPELESS: usize = 100;

/// Does `job`. `report` says how far it got, also if it fails.
pub async fn extract(host: &Host, job: Job, report: &mut Report) -> Result<()> {
    reporting(host, report, async |report: &mut Report| {
        let name = Ledger::name_for(&job)?;
        let Job { sources, mut reading, access, schema, target, output, settings } = job;
        let mut ledger = Ledger::open(host, name, &schema, output).await?;
        reading.kind = reading.kind.or(target.kind()?);
        reading.resume = ledger.bookmarks().await?;
        let scope = if reading.limit.is_none() && reading.since.is_none() {
            Scope::Whole
        } else {
            Scope::Part
        };
        let reader = trommel_data::open(&sources, reading, access).await.inspect_err(|error| {
            let (status, error) = (SourceStatus::Failed, Some(format!("{error:#}")));
            let failed = |source: &String| SourceReport {
                source: source.clone(),
                status,
                inputs: 0,
                error: error.clone(),
            };
            report.sources.extend(sources.iter().map(failed));
        })?;
        let inputs = Inputs::new(reader, ledger.progress());

        let target = target.located(&schema, inputs.kind, inputs.host());
        let rerun = Rerun {
            schema: schema.json().clone(),
            target: target.clone(),
            kind: inputs.kind,
            output: ledger.output().clone(),
            approve: settings.approve,
            cross_check: settings.cross_check,
        };
        ledger.describe(&rerun).await?;
        let run = Run::new(host, ledger, schema, inputs.kind, target, settings);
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
            Target::Folder(_) => target.schema(None).or_else(|_| Schema::from_value(schema))?,
            _ => Schema::from_value(schema)?,
        };
        if !output.incremental {
            output = Output { origin: output.origin, ..Output::default() };
        }
        let ledger = Ledger::open(host, name.into(), &schema, output).await?;
        let left = entries.extract_if(.., |entry| !ledger.can_retry(entry)).count();
        if left > 0 {
            host.warn(format!(
                "only `trommel extract` can try {} again, from the source",
                counted(left, "input")
            ));
            report.flag("inputs that were not retried");
        }
        let mut inputs = Inputs::empty(kind);
        inputs.retry(entries);
        let mut run = Run::new(host, ledger, schema, kind, target, settings);
        run.supervisor.insist();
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
    ledger: Ledger,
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
        ledger: Ledger,
        schema: Schema,
        kind: trommel_data::Kind,
        target: Target,
        settings: Settings,
    ) -> Self {
        Self {
            host: host.clone(),
            ledger,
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
        report.extractor = self.supervisor.target().name();
        if !self.supervisor.start(&mut inputs, report).await? {
            return Ok(());
        }
        report.extractor = self.supervisor.target().name();
        report.judged = self.supervisor.judged();
        // Only a run that keeps progress leaves inputs behind.
        let extractor = (scope != Scope::Retry && self.ledger.output().incremental)
            .then(|| self.supervisor.hash());
        if let Some(extractor) = &extractor {
            inputs.retry(self.ledger.worth_retrying(extractor).await?);
        }
        self.judge.announce(&report.judged, inputs.total_bytes());

        let mut conveyor = Conveyor::new(inputs, self.supervisor.sifter(), self.jobs);
        while let Some(Delivery { window, news }) = conveyor.next(self.supervisor.sifter()).await? {
            self.tally.hear(news, report);
            self.settle(window, report).await?;
            self.host.observer.progress(report, conveyor.inputs.share_read());
            if self.judge.has_halted() {
                break;
            }
        }
        report.unchanged = conveyor.inputs.unchanged;
        if let Some(extractor) = extractor.filter(|_| !self.judge.has_halted())
            && self.ledger.tried_with(&extractor).await?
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
        self.stop_if_hopeless(&window, report).await?;
        let is_direct = self.supervisor.sifter().is_direct();
        self.judge.fill(&mut window, &self.supervisor.judged(), is_direct).await?;
        self.ledger.skip_repeats(&mut window).await?;
        let dismissed = self.ledger.commit(&window, !report.drift.is_empty()).await?;
        self.tally.count(&window, dismissed, report);
        self.audit.consider(&window);
        Ok(())
    }

    async fn stop_if_hopeless(&mut self, window: &Window, report: &mut Report) -> Result<()> {
        let failed = window.faults().count();
        self.failure_streak =
            if failed * 10 >= window.len() * 9 { self.failure_streak + failed } else { 0 };
        if self.failure_streak < HOPELESS {
            return Ok(());
        }
        let kept: Vec<_> = window.faults().take(KEPT_WHEN_HOPELESS).collect();
        self.ledger.quarantine(&kept).await?;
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
        let Self { host, ledger, judge, audit, tally, .. } = self;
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
        if is_worse && ledger.replaces_a_file() {
            let why = if is_cut_short { "the run is not complete" } else { "there are no records" };
            host.warn(format!("{why}, so the earlier output is left as it is"));
            report.flag("an output that was not replaced");
        } else {
            ledger
                .finish(scope == Scope::Whole && !has_halted && report.failed_sources() == 0)
                .await?;
        }
        audit.conduct(&host, report).await;
        Ok(())
    }
}
