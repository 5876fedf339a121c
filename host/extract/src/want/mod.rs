//! From a sentence to a job: a model surveys the sources, and plans a schema and how to reach the
//! inputs. Each plan is tried, as far as an extractor that passes.

mod plan;
mod survey;

use anyhow::{Result, anyhow, ensure};
use serde_json::{Value, json};
use tokio::sync::Mutex;
use trommel_error::{cause, counted, hinted, render, usage};
use trommel_model::{End, Key, Request, Submission, Verdict};
use trommel_read::{Event, Finished, Kind, Status};
use trommel_source::Sources;

pub use self::plan::Flags;
use self::plan::Plan;
use crate::author::NotInPages;
use crate::inputs::Inputs;
use crate::route::{Subject, unused_folder};
use crate::run::reporting;
use crate::supervisor::Supervisor;
use crate::{Host, Job, Output, Report, Settings, Target, prompt};

/// Enough pages to get past the first of a listing, and to write an extractor from.
const TRIAL_PAGES: u64 = 60;
const TRIAL_ROWS: u64 = 20_000;
const SHOWN_RECORDS: usize = 5;

/// A job that has been tried.
pub struct Planned {
    pub sources: Sources,
    pub schema: trommel_schema::Schema,
    pub target: Target,
    /// What the plan adds to the user's own flags.
    pub flags: Flags,
    /// Its first records, as a table.
    pub preview: String,
}

struct Planner<'a> {
    host: &'a Host,
    sources: &'a Sources,
    /// Where the user's URLs were answered from.
    sites: Vec<url::Url>,
    target: &'a Target,
    settings: &'a Settings,
}

/// Plans the job that gives what the sentence `want` asks for, and writes its extractor.
pub async fn plan(
    host: &Host,
    want: &str,
    sources: &Sources,
    target: &Target,
    settings: &Settings,
    report: &mut Report,
) -> Result<Planned> {
    let mut planned = None;
    reporting(host, report, async |report: &mut Report| {
        check_start(host, sources, target).map_err(usage)?;
        let model = host.model("for `--want`")?;
        host.note("looking at the sources");
        let survey = survey::survey(sources).await?;
        let brief = prompt::render(
            "plan",
            json!({ "want": want, "survey": survey, "given": plan::given(sources) }),
        );
        let request = Request::new(
            Key::new("plan", "first"),
            prompt::render("plan-system", json!({})),
            brief,
        );
        let planner = &Planner { host, sources, sites: survey.sites, target, settings };
        let report = &Mutex::new(report);
        let check = move |Submission { attempt, text }| async move {
            Ok(match planner.try_reply(&text, *report.lock().await).await? {
                Ok(planned) => Verdict::Pass(planned),
                Err(fault) => {
                    host.note(format!(
                        "plan {attempt}: {}",
                        fault.lines().next().unwrap_or_default()
                    ));
                    Verdict::fail(prompt::render("plan-feedback", json!({ "fault": fault })))
                }
            })
        };
        match model.repair(request, check, settings.tries).await.end {
            End::Passed(passed) => planned = Some(passed),
            End::Stopped(error) => return Err(error),
            End::OutOfTries => {
                let error = anyhow!("no plan worked in {}", counted(settings.tries, "attempt"));
                return Err(hinted(
                    error,
                    "say more in `--want`, or give `--follow`, `--next` or `--crawl` yourself",
                ));
            }
        }
        Ok(())
    })
    .await?;
    planned.ok_or_else(|| anyhow!("planning was cut off"))
}

fn check_start(host: &Host, sources: &Sources, target: &Target) -> Result<()> {
    ensure!(
        !sources.names.iter().any(|name| name == "-"),
        "`--want` reads its sources several times, so save stdin to a file"
    );
    let is_free = match target {
        Target::Folder(path) => host.folder(path).contents()?.is_none(),
        other => matches!(other, Target::Within(_) | Target::Direct),
    };
    ensure!(
        is_free,
        "`--want` writes a new extractor, and `{}` is one already",
        target.name().unwrap_or_default()
    );
    Ok(())
}

impl Planner<'_> {
    /// The inner error is what is wrong with the plan.
    async fn try_reply(&self, reply: &str, report: &mut Report) -> Result<Result<Planned, String>> {
        let plan = trommel_model::find_json(reply).map_err(|it| anyhow!(it)).and_then(|json| {
            match json.get("decline").and_then(Value::as_str) {
                Some(why) => Ok(Err(why.to_owned())),
                None => Plan::parse(json, self.sources, &self.sites).map(Ok),
            }
        });
        let Plan { schema, flags, sources } = match plan {
            Ok(Ok(plan)) => plan,
            Ok(Err(why)) => {
                return Err(anyhow!("the model does not find that in the sources: {why}"));
            }
            Err(error) => return Ok(Err(render(&error))),
        };
        let mut inputs = match reach(&sources).await {
            Ok(inputs) => inputs,
            Err(error) => return Ok(Err(render(&error))),
        };
        let (kind, hosts) = (inputs.kind, &inputs.hosts());
        let target = match self.target {
            Target::Within(parent) => {
                let subject = Subject { schema: &schema, schema_file: None, kind, hosts };
                Target::Folder(unused_folder(self.host, parent, &subject)?)
            }
            named => named.clone(),
        };
        let mut supervisor =
            Supervisor::new(self.host, self.settings.clone(), schema.clone(), kind, target.clone());
        match supervisor.start(&mut inputs, report).await {
            Err(error) if cause::<NotInPages>(&error).is_some() => {
                return Ok(Err(error.to_string()));
            }
            started => started?,
        };
        drop(inputs);
        let mut planned = Planned { sources, schema, target, flags, preview: String::new() };
        planned.preview = crate::table::table(&self.first_records(&planned).await?);
        Ok(Ok(planned))
    }

    async fn first_records(
        &self,
        Planned { sources, schema, target, .. }: &Planned,
    ) -> Result<Vec<Value>> {
        let (sender, mut receiver) = tokio::sync::mpsc::channel(SHOWN_RECORDS);
        let job = Job {
            sources: on_trial(sources, SHOWN_RECORDS as u64),
            schema: schema.clone(),
            schema_file: None,
            target: target.clone(),
            output: Output::to_channel(sender),
            settings: Settings { frozen: true, audit: 0, ..self.settings.clone() },
        };
        let mut records = Vec::new();
        let collecting = async {
            while let Some(record) = receiver.recv().await {
                records.extend((records.len() < SHOWN_RECORDS).then_some(record));
            }
        };
        // The whole run says again whatever is worth saying.
        let quiet = Host { observer: std::sync::Arc::new(Silent), ..self.host.clone() };
        let mut unused = Report::default();
        tokio::join!(Box::pin(crate::extract(&quiet, job, &mut unused)), collecting).0?;
        Ok(records)
    }
}

struct Silent;

impl trommel_error::Observer for Silent {}

/// `sources`, cut down to `limit` inputs.
fn on_trial(sources: &Sources, limit: u64) -> Sources {
    let mut sources = sources.clone();
    sources.options.limit = Some(sources.options.limit.map_or(limit, |own| own.min(limit)));
    sources.options.is_trial = true;
    sources
}

/// The first inputs of `sources`, unless anything says that they are the wrong ones or too few.
async fn reach(sources: &Sources) -> Result<Inputs> {
    let reach = &sources.options.reach;
    let is_fetched_singly = reach.crawl || !reach.follow.is_empty() || reach.next.is_some();
    let mut stream = trommel_source::open(on_trial(
        sources,
        if is_fetched_singly { TRIAL_PAGES } else { TRIAL_ROWS },
    ))
    .await?;
    let most = if stream.kind() == Kind::Page { TRIAL_PAGES } else { TRIAL_ROWS };
    let (mut events, mut faults, mut count) = (Vec::new(), Vec::new(), 0);
    let mut failed = Vec::new();
    while count <= most
        && let Some(event) = stream.next().await
    {
        match event {
            Event::Gap(gap) => faults.push(gap.warning),
            Event::Finished(Finished { status: Status::Failed(error), .. }) => {
                failed.push(render(&error))
            }
            Event::Finished(Finished { status: Status::Empty(why), .. }) if count == 0 => {
                failed.push(why)
            }
            Event::Batch(batch) => {
                count += batch.len() as u64;
                failed.extend((0..batch.len()).filter_map(|index| {
                    Some(format!("`{}`: {}", batch.origin(index), batch.flaw(index)?))
                }));
                events.push(Event::Batch(batch));
            }
            _ => {}
        }
    }
    // A few dead links are the site's fault, and no plan mends them.
    if failed.len() as u64 * 2 >= count {
        faults.push(format!(
            "it reaches {}, with {}",
            counted(count, "input"),
            counted(failed.len(), "failure")
        ));
        faults.extend(failed.into_iter().take(3));
    }
    ensure!(faults.is_empty(), "{}", faults.join("\n"));
    Ok(Inputs::of_events(stream, events))
}
