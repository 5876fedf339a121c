//! `trommel extract`

use std::io::IsTerminal;
use std::num::NonZero;
use std::path::{Path, PathBuf};

use anyhow::Result;
use trommel_compile::Language;
use trommel_extract::{Output, Report, Settings};
use trommel_journal::Status;
use trommel_session::{Request, Session};
use trommel_sink::Destination;

use crate::flags::limits::LimitFlags;
use crate::flags::model::ModelFlags;
use crate::flags::schema::SchemaFlags;
use crate::flags::source::SourceFlags;
use crate::{Exit, progress, terminal};

const OUTPUT: &str = "Output";
const CODE: &str = "Writing and healing code";

#[derive(clap::Args)]
pub(crate) struct Args {
    /// A URL, file, folder or glob; `@FILE` for a list of them; `-` for stdin
    #[arg(value_name = "SOURCE", required = true)]
    sources: Vec<String>,
    #[command(flatten)]
    schema: SchemaFlags,
    /// In place of a schema, say what you want: the model proposes one, and how to reach the inputs
    #[arg(long, value_name = "TEXT")]
    #[arg(conflicts_with_all = ["schema", "fields", "direct", "frozen", "approve", "examples"])]
    want: Option<String>,
    /// A source file, a .wasm, a bundled name (article), or a folder, which is written if missing
    /// [default: a folder under extractors/]
    #[arg(long, value_name = "X")]
    extractor: Option<PathBuf>,
    /// Use no extractor: the model fills each record
    #[arg(long, conflicts_with_all = ["extractor", "lang", "approve", "examples"])]
    direct: bool,
    /// Write to a .jsonl(.gz, .zst), .json, .csv, .parquet, .yaml, .xml or .db file, or to a
    /// postgres:// URL [default: JSON Lines on stdout]
    #[arg(long, short, value_name = "FILE", help_heading = OUTPUT)]
    out: Option<PathBuf>,
    /// The table of a database [default: records]
    #[arg(long, value_name = "NAME", help_heading = OUTPUT)]
    table: Option<String>,
    /// Keep one row for each value of this field, with the latest record; no row is deleted
    #[arg(long, value_name = "FIELD", help_heading = OUTPUT)]
    key: Option<String>,
    /// Add `_origin` to each record: its path or URL, with the line or entry
    #[arg(long, help_heading = OUTPUT)]
    origin: bool,
    /// Handle only inputs that are new or have changed, and add to the output
    #[arg(long, help_heading = OUTPUT)]
    incremental: bool,
    /// Like --incremental, but extract all that the sources still hold again; other rows stay
    #[arg(long, help_heading = OUTPUT)]
    redo: bool,
    /// For the Python package, and so not public
    #[arg(long, hide = true)]
    acknowledged: bool,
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
    /// The language to write: rust, python or typescript [default: rust if it is installed, or
    /// else python]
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

pub(crate) async fn run(args: Args, session: &Session) -> Result<Exit> {
    if args.out.is_some()
        && !(args.incremental || args.redo)
        && args.sources == ["-"]
        && std::io::stderr().is_terminal()
    {
        terminal::status("the file appears when stdin ends; `--incremental` writes as it goes");
    }
    let mut report = Report::default();
    let result = session.extract(args.into_request(&session.root)?, &mut report).await;
    conclude(result, &report)
}

/// Prints the summary line.
pub(super) fn conclude(result: Result<Status>, report: &Report) -> Result<Exit> {
    progress::clear();
    let has_news = result.is_ok() || report.inputs + report.model_calls > 0;
    if has_news && !report.closed_pipe {
        terminal::summary(&report.to_string());
    }
    Ok(if result? == Status::Done { Exit::Done } else { Exit::Attention })
}

impl Args {
    fn into_request(self, root: &Path) -> Result<Request> {
        let Self { sources, want, extractor, direct, examples, report, .. } = self;
        let Self { table, key, origin, incremental, frozen, approve, cross_check, audit, .. } =
            self;
        let defaults = Settings::default();
        Ok(Request {
            sources,
            want,
            reader: self.reading.reader.clone(),
            reading: self.reading.options(root)?,
            schema: self.schema.source(),
            extractor,
            direct,
            examples,
            model: self.model.choice(),
            settings: Settings {
                limits: self.limits.limits(),
                jobs: self.jobs.map_or(defaults.jobs, |jobs| jobs.get().into()),
                tries: self.model.tries,
                language: self.lang,
                frozen,
                approve,
                cross_check,
                audit,
                ..defaults
            },
            output: Output {
                path: self.out,
                table,
                key,
                origin,
                incremental,
                redo: self.redo,
                stream: match self.acknowledged {
                    true => Destination::AcknowledgedStdout,
                    false => Destination::Stdout,
                },
            },
            report,
        })
    }
}
