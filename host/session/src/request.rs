//! An extraction as it is asked for, from its first check to its saved report.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use serde_json::json;
use trommel_error::usage;
use trommel_extract::{Answers, Job, Output, Report, Settings, Target};
use trommel_journal::{Status, without_credentials};

use crate::model::ModelChoice;
use crate::schema::SchemaSource;
use crate::session::{Session, finish_run};

/// Its paths start from the session's root, and none has been opened yet.
pub struct Request {
    pub sources: Vec<String>,
    pub reading: trommel_source::Options,
    pub schema: Option<SchemaSource>,
    pub extractor: Option<PathBuf>,
    pub direct: bool,
    /// A file of known answers.
    pub examples: Option<PathBuf>,
    pub model: ModelChoice,
    pub settings: Settings,
    pub output: Output,
    /// Where the report is saved.
    pub report: Option<PathBuf>,
}

impl Session {
    /// Does `request` as one run of the journal. `report` says how far it got, also if it fails.
    pub async fn extract(&self, request: Request, report: &mut Report) -> Result<Status> {
        self.check_files(&request).map_err(usage)?;
        let file = request.report.as_ref().map(|path| self.root.join(path));
        let save = |report: &Report| file.as_ref().map_or(Ok(()), |file| save(report, file));
        // First, so that the last run's report never passes for this one's.
        save(&Report { error: Some("the run did not finish".into()), ..Report::default() })?;
        let result = self.run_request(request, report).await;
        report.error = result.as_ref().err().map(|error| format!("{error:#}"));
        save(report).and(result)
    }

    async fn run_request(&self, request: Request, report: &mut Report) -> Result<Status> {
        let Request { sources, reading, model, mut settings, output, .. } = request;
        let target = match &request.extractor {
            Some(name) => Target::named(&self.root, name)?,
            None if request.direct => Target::Direct,
            None => Target::default(),
        };
        let schema = target.schema(&self.root, self.schema(request.schema).await?)?;
        if let Some(path) = &request.examples {
            settings.answers = Answers::load(&self.root.join(path), &schema)?;
        }
        let job = Job { sources: self.sources(sources, reading), schema, target, output, settings };

        let run = self.start_run("extract").await?;
        let result = async {
            let host = self.host(&run, self.model(&model, &run)?)?;
            trommel_extract::extract(&host, job, report).await
        };
        let result = result.await.map(|()| report.status());
        finish_run(&run, result, json!(report)).await
    }

    /// Refuses to write over a source, or two things to one file.
    fn check_files(&self, Request { sources, output, report, .. }: &Request) -> Result<()> {
        ensure!(
            report.as_deref().is_none_or(|path| path != "-"),
            "`--report` takes a file, as stdout is for records"
        );
        let real = |path: &Path| {
            let path = self.root.join(path);
            path.canonicalize().or_else(|_| std::path::absolute(path)).ok()
        };
        let written = output.path.iter().filter(|path| *path != "-").chain(report);
        let mut taken: Vec<_> = sources.iter().map(|source| real(source.as_ref())).collect();
        for path in written {
            let name = path.display();
            ensure!(
                !taken.contains(&real(path)),
                "`{name}` is named twice, and would be overwritten"
            );
            taken.push(real(path));
        }
        Ok(())
    }
}

fn save(report: &Report, path: &Path) -> Result<()> {
    let mut report = report.clone();
    let sources =
        report.sources.iter_mut().flat_map(|it| it.error.iter_mut().chain([&mut it.source]));
    sources.chain(&mut report.error).for_each(|text| *text = without_credentials(text));
    let text = format!("{:#}\n", json!(report));
    std::fs::write(path, text).with_context(|| format!("cannot write `{}`", path.display()))
}
