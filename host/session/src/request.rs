//! An extraction as it is asked for, from its first check to its saved report.

use std::ffi::{OsStr, OsString};
use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};
use futures::FutureExt;
use serde_json::json;
use trommel_error::{ErrorKind, of_kind, usage};
use trommel_extract::{Answers, Job, Output, Planned, Report, Settings, Target};
use trommel_files::{named_file, write_named};
use trommel_journal::Status;
use trommel_schema::Schema;

use crate::model::ModelChoice;
use crate::schema::SchemaSource;
use crate::session::{Session, finish_run};

/// Its paths start from the session's root, and none has been opened yet.
pub struct Request {
    pub sources: Vec<String>,
    pub reading: trommel_source::Options,
    pub reader: Option<PathBuf>,
    pub schema: Option<SchemaSource>,
    /// What the user wants, in place of a schema.
    pub want: Option<String>,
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
        let file = request.report.clone();
        let save = |report: &Report| file.as_ref().map_or(Ok(()), |file| self.save(report, file));
        // First, so that the last run's report never passes for this one's.
        save(&Report { error: Some("the run did not finish".into()), ..Report::default() })?;
        let result = self.run_request(request, report).await;
        report.error = result.as_ref().err().map(|error| format!("{error:#}"));
        save(report).and(result)
    }

    async fn run_request(&self, request: Request, report: &mut Report) -> Result<Status> {
        let Request { sources, mut reading, model, mut settings, mut output, .. } = request;
        output.incremental |= output.redo;
        reading.written = self.written(output.file().into_iter().chain(request.report.as_deref()));
        let schema_file = match &request.schema {
            Some(SchemaSource::File(path)) => Some(path.clone()),
            _ => None,
        };
        let target = match &request.extractor {
            Some(name) => Target::named(&self.root, name)?,
            None if request.direct => Target::Direct,
            None => Target::default(),
        };
        let schema = match &request.want {
            Some(_) => Ok(None),
            None => self
                .schema(request.schema)
                .await
                .and_then(|it| target.schema(&self.root, it))
                .map(Some),
        };
        let schema = schema.map_err(of_kind(ErrorKind::Schema))?;
        if let Some((path, schema)) = request.examples.as_ref().zip(schema.as_ref()) {
            settings.answers = Answers::load(&self.root.join(path), schema)?;
        }
        let readers = self.readers(request.reader.as_deref(), settings.limits).boxed().await;
        let sources = self.sources(sources, reading, readers.map_err(of_kind(ErrorKind::Source))?);

        let run = self.start_run("extract").await?;
        let result = async {
            for format in schema.iter().flat_map(Schema::ignored_formats) {
                self.observer.warn(&format!(
                    "the format `{format}` is not known, so any text passes for it\nhint: add a `pattern`"
                ));
            }
            let model = self.model(&model, &run).map_err(of_kind(ErrorKind::Model))?;
            let host = self.host(&run, model)?;
            let (sources, schema, target) = match schema {
                Some(schema) => (sources, schema, target),
                None => {
                    let want = request.want.as_deref().unwrap_or_default();
                    match self
                        .plan(&host, want, &sources, &target, &settings, report)
                        .boxed()
                        .await?
                    {
                        Some(Planned { sources, schema, target, .. }) => (sources, schema, target),
                        None => {
                            report.flag("a job that was not run");
                            return Ok(());
                        }
                    }
                }
            };
            let job = Job { sources, schema, schema_file, target, output, settings };
            // Boxed, or a caller's future is too deep for the compiler's default limit.
            trommel_extract::extract(&host, job, report).boxed().await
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

    /// The real paths of `files`, and of those that SQLite keeps beside a database.
    fn written<'a>(&self, files: impl Iterator<Item = &'a Path>) -> Vec<PathBuf> {
        let files = files.filter_map(|file| named_file(&self.root, file).ok());
        let with_ending = |file: &Path, ending| {
            OsString::from_iter([file.as_os_str(), OsStr::new(ending)]).into()
        };
        files
            .flat_map(|file| ["", "-journal", "-wal", "-shm"].map(|it| with_ending(&file, it)))
            .collect()
    }

    fn save(&self, report: &Report, path: &Path) -> Result<()> {
        write_named(&self.root, path, format!("{:#}\n", report.to_json()))
            .map_err(of_kind(ErrorKind::Output))
    }
}
