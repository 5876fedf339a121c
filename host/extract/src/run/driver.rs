//! Takes each window from its verdict to its commit, and decides how the run ends.

use std::sync::Arc;

use anyhow::{Error, Result, anyhow};
use tokio::sync::Mutex;
use trommel_error::{ErrorKind, hinted, of_kind};
use trommel_schema::Schema;

use super::tally::Tally;
use crate::audit::Audit;
use crate::inputs::Inputs;
use crate::job::Rerun;
use crate::judge::Judge;
use crate::pipeline::Window;
use crate::progress::Committer;
use crate::route::Code;
use crate::scheduler::{Delivery, Scheduler};
use crate::supervisor::{Supervisor, Verdict};
use crate::{Host, Report, Settings};

/// A run fails if this many inputs have, in windows where nine in ten did, and none gave a record.
const MAX_FAILURE_STREAK: usize = 1000;
/// Any run stops after this many, so that a wrong extractor does not copy a source into the
/// quarantine. An incremental run has committed them, and the next goes on from there.
const MAX_QUARANTINED_STREAK: usize = 250_000;
/// How many of the last window's failures a plain run keeps when it stops.
const KEPT_WHEN_STOPPED: usize = 100;

/// Which of a job's inputs a run is given.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Scope {
    Whole {
        encoding: Option<&'static str>,
    },
    Part,
    /// Some of its quarantine.
    Retry,
}

pub(super) struct Driver {
    host: Host,
    /// Shared with the inputs, which it filters.
    committer: Arc<Mutex<Committer>>,
    supervisor: Supervisor,
    judge: Judge,
    audit: Audit,
    tally: Tally,
    jobs: usize,
    scope: Scope,
    /// Failures in the latest windows in a row where nearly everything failed, and the first of them.
    failure_streak: (usize, String),
}

impl Driver {
    pub(super) fn new(
        host: &Host,
        committer: Arc<Mutex<Committer>>,
        schema: Schema,
        Rerun { kind, target, .. }: Rerun,
        settings: Settings,
        scope: Scope,
    ) -> Self {
        Self {
            host: host.clone(),
            committer,
            judge: Judge::new(host, &schema, kind, settings.tries),
            audit: Audit::new(settings.audit, &schema, kind),
            tally: Tally::new(host, &schema),
            jobs: settings.jobs,
            supervisor: Supervisor::new(host, settings, schema, kind, target),
            scope,
            failure_streak: Default::default(),
        }
    }

    pub(super) async fn drive(mut self, mut inputs: Inputs, report: &mut Report) -> Result<()> {
        self.audit.check(&self.host)?;
        if self.scope == Scope::Retry {
            self.supervisor.force_heal();
        }
        report.extractor = self.supervisor.route.target.name();
        let started = self.supervisor.start(&mut inputs, report).await;
        if !started.map_err(of_kind(ErrorKind::Extractor))? {
            return Ok(());
        }
        let route = &self.supervisor.route;
        (report.extractor, report.judged) = (route.target.name(), route.judged());
        let is_direct = matches!(route.code, Code::Direct);
        if is_direct || !report.judged.is_empty() {
            let fields = route.schema.fields().iter().map(|field| field.name.clone());
            let by_code = fields.filter(|it| !is_direct && !report.judged.contains(it)).collect();
            self.committer.lock().await.begin_judged(route.kind, by_code, report)?;
        }
        // With no code there was nothing new to write it from, and nothing can be retried.
        let (extractor, mut retries) = (route.hash(), false);
        if self.scope != Scope::Retry
            && !matches!(route.code, Code::Unwritten)
            && let Some(due) = self.committer.lock().await.due(&extractor).await?
        {
            inputs.retry(due);
            retries = true;
        }
        self.judge.announce(&report.judged, inputs.total_bytes());

        let mut scheduler = Scheduler::new(inputs, &route.runner, self.jobs);
        while let Some(delivery) = scheduler.next(&self.supervisor.route.runner).await? {
            self.settle(delivery, report).await?;
            let Report { records, quarantined, .. } = report;
            let message = format_args!("{records} records, {quarantined} quarantined");
            self.host.observer.progress(message, scheduler.inputs.share_read());
            if self.judge.has_halted() {
                break;
            }
        }
        let mut committer = self.committer.lock().await;
        report.unchanged = committer.unchanged();
        let (is_redo, has_halted) = (committer.output().redo, self.judge.has_halted());
        let has_tried_all = retries || (is_redo && !committer.has_open_failures(0));
        if has_tried_all && !has_halted && committer.tried_with(&extractor) && !is_redo {
            self.host.note(
                "inputs that were read before keep their records; `--redo` extracts them again",
            );
        }
        drop(committer);
        self.finish(report).await
    }

    async fn settle(&mut self, delivery: Delivery, report: &mut Report) -> Result<()> {
        let Delivery { window, news, pauses } = delivery;
        self.tally.hear(news, report);
        let committer = self.committer.clone();
        let mut committer = committer.lock().await;
        let Verdict { mut window, groups, is_in_doubt } =
            self.supervisor.verdict(window, committer.is_selective(), report).await?;
        self.count_failures(&window);
        let has_record = || window.rows().any(|row| !row.lines().is_empty());
        if !committer.output().incremental && self.is_failing(report) && !has_record() {
            let kept: Vec<_> = window.faults().take(KEPT_WHEN_STOPPED).collect();
            committer.hold(&kept).await?;
            kept.iter().for_each(|(_, fault)| report.count_failure(&fault.kind));
            return Err(self.failure("stopped early, because nearly everything fails"));
        }
        let route = &self.supervisor.route;
        self.judge
            .fill(&mut window, &route.judged(), matches!(route.code, Code::Direct), report)
            .await?;
        committer.write(&mut window, is_in_doubt || !report.drift.is_empty(), pauses).await?;
        self.tally.count(&window, &groups, report);
        self.audit.consider(&window);
        if self.failure_streak.0 >= MAX_QUARANTINED_STREAK {
            committer.commit().await?;
            return Err(self.failure("stopped early, because nearly everything fails"));
        }
        Ok(())
    }

    /// Inputs that fail again when they are retried say nothing of the sources.
    fn count_failures(&mut self, window: &Window) {
        let fresh = || window.rows().filter(|row| !row.batch_result.batch.marks.is_retry);
        let mut faults = fresh().filter_map(|row| Some((row, row.fault()?)));
        let (failed, (streak, first)) = (faults.clone().count(), &mut self.failure_streak);
        if failed * 10 < fresh().count() * 9 {
            *streak = 0;
        } else if let Some((row, fault)) = faults.next() {
            if *streak == 0 {
                *first = format!("`{}`: {}", row.origin(), fault.message);
            }
            *streak += failed;
        }
    }

    fn is_failing(&self, report: &Report) -> bool {
        self.failure_streak.0 >= MAX_FAILURE_STREAK && report.extracted == 0
    }

    fn failure(&self, what: &str) -> Error {
        let (streak, first) = &self.failure_streak;
        let error = anyhow!("{what}: {streak} of the last inputs\n{first}");
        let hint = "`trommel review` shows some of them; check `--as` and the extractor";
        of_kind(ErrorKind::Extractor)(hinted(error, hint))
    }

    async fn finish(self, report: &mut Report) -> Result<()> {
        let failure = self.is_failing(report).then(|| self.failure("nearly everything fails"));
        let Self { host, committer, judge, audit, tally, scope, .. } = self;
        let mut committer = committer.lock().await;
        let (has_halted, has_gap) = (judge.has_halted(), tally.has_gap);
        let all_failed =
            report.failed_sources() > 0 && report.failed_sources() == report.sources.len();
        let is_whole = matches!(scope, Scope::Whole { .. })
            && !has_halted
            && !has_gap
            && report.failed_sources() == 0;
        let why_kept = match committer.would_shrink()? {
            None => None,
            Some(_) if has_halted || all_failed => Some("the run is not complete"),
            Some(true) if has_gap => Some("the run may have missed records"),
            Some(_)
                if report.records == 0
                    && (report.quarantined > 0 || report.failed_sources() > 0) =>
            {
                Some("there are no records")
            }
            Some(_) if report.inputs == 0 && scope != Scope::Part => Some("there are no records"),
            Some(true)
                if report.quarantined as usize >= MAX_FAILURE_STREAK
                    && report.quarantined * 10 >= report.inputs * 9 =>
            {
                Some("nearly everything fails")
            }
            Some(_) => None,
        };
        let halt = judge.conclude(report);
        let has_nothing = all_failed && report.inputs + report.unchanged == 0;
        let output = committer.output();
        report.keeps_rows = output.incremental || output.key.is_some();
        if let Some(why) = why_kept.filter(|_| halt.is_ok() && !has_nothing) {
            host.warn(format!("{why}, so the earlier output is left as it is"));
            report.flag("an output that was not replaced");
        } else if output.incremental || (halt.is_ok() && !has_nothing) {
            let encoding = if let Scope::Whole { encoding } = scope { encoding } else { None };
            committer.finish(is_whole, encoding, report).await?;
        }
        let has_open_failures = match scope {
            Scope::Retry => report.quarantined > 0,
            _ => committer.has_open_failures(report.quarantined),
        };
        tally.conclude(has_open_failures, report);
        halt?;
        if has_nothing {
            return Err(of_kind(ErrorKind::Source)(anyhow!("no source could be read")));
        }
        audit.conduct(&host, report).await;
        failure.map_or(Ok(()), Err)
    }
}
