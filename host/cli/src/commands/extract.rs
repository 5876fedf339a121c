//! `trommel extract`

use std::io::IsTerminal;
use std::num::NonZero;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::{Context as _, Result, ensure};
use serde_json::json;
use trommel_compile::Language;
use trommel_error::usage;
use trommel_extract::{Answers, Job, Output, Report, Settings, Target};
use trommel_journal::{Run, without_credentials};

use crate::context::Context;
use crate::flags::limits::LimitFlags;
use crate::flags::model::ModelFlags;
use crate::flags::schema::SchemaFlags;
use crate::flags::source::SourceFlags;
use crate::progress::Progress;
use crate::{Exit, journal, terminal};

const OUTPUT: &str = "Output";
const CODE: &str = "Writing and healing code";

#[derive(clap::Args)]
pub(crate) struct Args {
    /// A URL, file, folder or glob; `@FILE` for a list of them; `-` for stdin
    #[arg(value_name = "SOURCE", required = true)]
    sources: Vec<String>,
    #[command(flatten)]
    schema: SchemaFlags,
    /// A source file, a .wasm, a bundled name (article), or a folder, which is written if missing
    /// [default: a folder under extractors/]
    #[arg(long, value_name = "X")]
    extractor: Option<PathBuf>,
    /// Use no extractor: the model fills each record
    #[arg(long, conflicts_with_all = ["extractor", "lang", "approve", "examples"])]
    direct: bool,
    /// Write to a .jsonl, .json, .csv, .yaml, .xml or .db file [default: JSON Lines on stdout]
    #[arg(long, short, value_name = "FILE", help_heading = OUTPUT)]
    out: Option<PathBuf>,
    /// The table of a .db file [default: records]
    #[arg(long, value_name = "NAME", help_heading = OUTPUT)]
    table: Option<String>,
    /// Update the rows of a .db file that have the same value in this field
    #[arg(long, value_name = "FIELD", help_heading = OUTPUT)]
    key: Option<String>,
    /// Add `_origin` to each record: its path or URL, with the line or entry
    #[arg(long, help_heading = OUTPUT)]
    origin: bool,
    /// Handle only inputs that are new or have changed, and add to the output
    #[arg(long, help_heading = OUTPUT)]
    incremental: bool,
    /// Write the run's counts and each source's status as JSON
    #[arg(long, value_name = "FILE", help_heading = OUTPUT)]
    report: Option<PathBuf>,
    /// Afterwards, have the model read N random inputs and say how far it agrees
    #[arg(long, value_name = "N", default_value_t = 0, hide_default_value = true, help_heading = OUTPUT)]
    audit: usize,
    #[command(flatten)]
    reading: SourceFlags,
    #[command(flatten)]
    model: ModelFlags,
    /// The language to write: rust, python or typescript [default: rust]
    #[arg(long, value_name = "LANGUAGE", help_heading = CODE)]
    lang: Option<Language>,
    /// Never write or heal code; judged fields are still filled
    #[arg(long, help_heading = CODE)]
    frozen: bool,
    /// New code waits for your yes, here or in `trommel review`
    #[arg(long, conflicts_with = "frozen", help_heading = CODE)]
    approve: bool,
    /// Inputs that the model reads for itself before code is accepted; 0 for none [default: 4
    /// pages or entries, 12 lines or rows]
    #[arg(long, value_name = "N", help_heading = CODE)]
    cross_check: Option<usize>,
    /// Known answers as JSON Lines, which the code must meet
    #[arg(long, value_name = "FILE", help_heading = CODE)]
    examples: Option<PathBuf>,
    #[command(flatten)]
    limits: LimitFlags,
    /// How many batches run at once [default: one for each core]
    #[arg(long, short, value_name = "N", help_heading = "Limits")]
    jobs: Option<NonZero<u16>>,
}

pub(crate) async fn run(args: Args, context: &Context) -> Result<Exit> {
    args.check_files().map_err(usage)?;
    let mut report = Report::default();
    // First, so that the last run's report never passes for this one's.
    args.save(&Report { error: Some("the run did not finish".into()), ..Report::default() })?;
    let result = extract(&args, context, &mut report).await;
    report.error = result.as_ref().err().map(|error| format!("{error:#}"));
    args.save(&report).and(result)
}

async fn extract(args: &Args, context: &Context, report: &mut Report) -> Result<Exit> {
    let job = args.job(context).await?;
    if args.out.is_some()
        && !args.incremental
        && args.sources == ["-"]
        && std::io::stderr().is_terminal()
    {
        terminal::status("the file appears when stdin ends; `--incremental` writes as it goes");
    }
    let run = journal::start("extract").await?;
    let progress = Arc::new(Progress::default());
    let result = async {
        let host = context.host(&run, args.model.model(context, &run)?, progress.clone())?;
        trommel_extract::extract(&host, job, report).await
    };
    let result = result.await;
    progress.clear();
    conclude(&run, result, report).await
}

/// Prints the summary line and ends the run.
pub(super) async fn conclude(run: &Run, result: Result<()>, report: &Report) -> Result<Exit> {
    let has_news = result.is_ok() || report.inputs + report.model_calls > 0;
    if has_news && !report.closed_pipe {
        terminal::status(report);
    }
    let is_fine = report.attention.is_empty() || report.closed_pipe;
    let exit = result.map(|()| if is_fine { Exit::Done } else { Exit::Attention });
    journal::finish(run, exit, json!(report)).await
}

impl Args {
    /// Refuses to write over a source, or two things to one file.
    fn check_files(&self) -> Result<()> {
        ensure!(
            self.report.as_deref().is_none_or(|path| path != "-"),
            "`--report` takes a file, as stdout is for records"
        );
        let real = |path: &Path| path.canonicalize().or_else(|_| std::path::absolute(path)).ok();
        let written: Vec<_> =
            self.out.iter().filter(|path| *path != "-").chain(&self.report).collect();
        for (nth, path) in written.iter().enumerate() {
            let mut others = self
                .sources
                .iter()
                .map(Path::new)
                .chain(written[..nth].iter().map(|it| it.as_path()));
            let target = real(path);
            ensure!(
                !others.any(|other| real(other) == target),
                "`{}` is named twice, and would be overwritten",
                path.display()
            );
        }
        Ok(())
    }

    fn save(&self, report: &Report) -> Result<()> {
        let Some(path) = &self.report else { return Ok(()) };
        let mut report = report.clone();
        let sources =
            report.sources.iter_mut().flat_map(|it| it.error.iter_mut().chain([&mut it.source]));
        sources.chain(&mut report.error).for_each(|text| *text = without_credentials(text));
        let text = format!("{:#}\n", json!(report));
        std::fs::write(path, text).with_context(|| format!("cannot write `{}`", path.display()))
    }

    async fn job(&self, context: &Context) -> Result<Job> {
        let target = match &self.extractor {
            Some(name) => Target::named(name)?,
            None if self.direct => Target::Direct,
            None => Target::default(),
        };
        let schema = target.schema(self.schema.schema().await?)?;
        let defaults = Settings::default();
        let answers = self.examples.as_deref().map(|path| Answers::load(path, &schema));
        let settings = Settings {
            limits: self.limits.limits(),
            jobs: self.jobs.map_or(defaults.jobs, |jobs| jobs.get().into()),
            tries: self.model.tries,
            language: self.lang,
            frozen: self.frozen,
            approve: self.approve,
            cross_check: self.cross_check,
            audit: self.audit,
            answers: answers.transpose()?.unwrap_or_default(),
        };
        let output = Output {
            path: self.out.clone(),
            table: self.table.clone(),
            key: self.key.clone(),
            origin: self.origin,
            incremental: self.incremental,
        };
        let (sources, reading) = (self.sources.clone(), self.reading.options());
        Ok(Job { sources, reading, access: context.access(), schema, target, output, settings })
    }
}
