use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Context, Error, Result, ensure};
use trommel_extract::{Output, Settings};
use trommel_read::TableOptions;
use trommel_session::{ModelChoice, Request, SchemaSource, values};
use trommel_source::Reach;

use super::limits::Limits;

/// What to extract. Each field is the flag of `trommel extract` with that name, and has its default.
/// Paths start from the session's root.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Job {
    /// URLs, files, folders or globs; `@FILE` for a list of them; `-` for stdin.
    pub sources: Vec<String>,
    /// A JSON Schema, as JSON or YAML; or a Pydantic model, as `models.py:Name`.
    pub schema: Option<PathBuf>,
    /// A schema in short, such as `title, price:number`.
    pub fields: Option<String>,
    /// A sentence, in place of a schema: the model proposes one, and how to reach the inputs.
    pub want: Option<String>,
    /// A source file, a `.wasm`, a bundled name, or a folder, which is written if missing.
    pub extractor: Option<PathBuf>,
    /// Use no extractor: the model fills each record.
    pub direct: bool,
    /// The output, whose extension names its format.
    pub out: Option<PathBuf>,
    /// The table of a database.
    pub table: Option<String>,
    /// Keep one row for each value of this field, with the latest record.
    pub key: Option<String>,
    /// Add `_origin` to each record.
    pub origin: bool,
    /// Handle only inputs that are new or have changed, and add to the output.
    pub incremental: bool,
    /// Like `incremental`, but extract all that the sources still hold again.
    pub redo: bool,
    /// Where the report is saved as JSON.
    pub report: Option<PathBuf>,
    /// How many random inputs the model reads afterwards.
    pub audit: usize,
    /// `--as`: how to cut the sources into inputs.
    pub kind: Option<String>,
    /// A reader plugin for the sources: a source file or a `.wasm`.
    pub reader: Option<PathBuf>,
    /// The name of the XML elements that are the inputs, or a JSON Pointer to their array.
    pub items: Option<String>,
    /// Extract only the inputs that match this regular expression.
    pub grep: Option<String>,
    /// Take only this many inputs of each source.
    pub limit: Option<u64>,
    /// An input starts at each line that matches this regular expression.
    pub starts: Option<String>,
    /// `--match`: a regular expression for the URLs or paths of a sitemap, list or folder.
    pub matching: Option<String>,
    /// How to go on to next pages: a CSS selector, `auto`, `/pointer`, `NAME=/pointer` or `none`.
    pub next: Option<String>,
    /// CSS selectors for the links from a listing to the inputs, one for each level of listings.
    pub follow: Vec<String>,
    /// Read every page of the site that links reach.
    pub crawl: bool,
    /// How many links far a crawl goes.
    pub depth: Option<u32>,
    /// The body of a POST, or `@FILE`.
    pub data: Option<String>,
    /// A Netscape cookie file.
    pub cookies: Option<PathBuf>,
    /// Read pages as the installed Chromium or Chrome shows them.
    pub render: bool,
    /// A CSS selector for what a rendered page must have.
    pub wait: Option<String>,
    /// A CSS selector for what to click until nothing new comes.
    pub click: Option<String>,
    /// Scroll down until nothing new comes.
    pub scroll: bool,
    /// A date, or an age like `7d`, before which entries and pages are left out.
    pub since: Option<String>,
    /// Add to each feed entry the page that it links to.
    pub fetch_links: bool,
    /// The encoding of sources that are not UTF-8 and do not say so.
    pub encoding: Option<String>,
    /// What separates the cells of a table.
    pub delimiter: Option<char>,
    /// The line that a table's header is on, or 0 if it has none.
    pub header_row: Option<u64>,
    /// How a table writes a quote in a quoted cell: `double`, `backslash` or `none`.
    pub quoting: Option<String>,
    /// The only sheet of a workbook to read.
    pub sheet: Option<String>,
    /// `--header`: each is `NAME: VALUE` or `@FILE`, and goes to the sites that `sources` name.
    pub headers: Vec<String>,
    /// The least time between two requests to one site.
    pub delay: Duration,
    /// Fetch nothing, and read what earlier runs fetched.
    pub offline: bool,
    /// Such as `anthropic:NAME`. Without it, the environment and `config.toml` decide.
    pub model: Option<String>,
    /// The most tokens that the run may use.
    pub token_budget: Option<u64>,
    /// How often the model may try at one thing.
    pub tries: Option<u32>,
    /// The language to write: `rust`, `python` or `typescript`.
    pub lang: Option<String>,
    /// Never write or heal code.
    pub frozen: bool,
    /// New code waits in `trommel review`.
    pub approve: bool,
    /// How many inputs the model reads for itself before code is accepted.
    pub cross_check: Option<usize>,
    /// Known answers as JSON Lines, which the code must meet.
    pub examples: Option<PathBuf>,
    /// `--fuel`, `--memory` and `--timeout`.
    pub limits: Limits,
    /// How many batches run at once.
    pub jobs: Option<usize>,
}

impl Job {
    /// A job that reads `sources`.
    pub fn new(sources: impl IntoIterator<Item = impl Into<String>>) -> Self {
        Self { sources: sources.into_iter().map(Into::into).collect(), ..Self::default() }
    }

    pub(super) fn into_request(self, root: &Path) -> Result<Request> {
        self.check()?;
        let (reading, settings) = (self.reading(root)?, self.settings()?);
        let spec = parsed("model", &self.model, str::parse)?;
        let Self { sources, extractor, direct, examples, report, token_budget, .. } = self;
        let Self { table, key, origin, incremental, redo, .. } = self;
        Ok(Request {
            sources,
            reading,
            want: self.want,
            reader: self.reader,
            schema: self.schema.map(SchemaSource::File).or(self.fields.map(SchemaSource::Fields)),
            extractor,
            direct,
            examples,
            model: ModelChoice { spec, token_budget },
            settings,
            output: Output {
                path: self.out,
                table,
                key,
                origin,
                incremental,
                redo,
                ..Output::default()
            },
            report,
        })
    }

    fn check(&self) -> Result<()> {
        ensure!(!self.sources.is_empty(), "the job has no `sources`");
        ensure!(
            self.schema.is_none() || self.fields.is_none(),
            "set `schema` or `fields`, not both"
        );
        ensure!(!(self.frozen && self.approve), "set `frozen` or `approve`, not both");
        let is_about_code = self.extractor.is_some()
            || self.lang.is_some()
            || self.approve
            || self.examples.is_some();
        ensure!(
            !(self.direct && is_about_code),
            "`direct` rules out `extractor`, `lang`, `approve` and `examples`"
        );
        let is_planned = self.schema.is_some() || self.fields.is_some() || self.examples.is_some();
        ensure!(
            self.want.is_none() || !(is_planned || self.direct || self.frozen || self.approve),
            "`want` rules out `schema`, `fields`, `direct`, `frozen`, `approve` and `examples`"
        );
        let has_zero = self.limit == Some(0) || self.tries == Some(0) || self.jobs == Some(0);
        ensure!(!has_zero, "`limit`, `tries` and `jobs` must be at least 1");
        Ok(())
    }

    fn reading(&self, root: &Path) -> Result<trommel_source::Options> {
        let Self { limit, fetch_links, header_row, delay, offline, .. } = *self;
        let Self { next, follow, crawl, depth, render, wait, click, scroll, .. } = self.clone();
        let data = parsed("data", &self.data, |body| values::inline_or_file(root, body))?;
        let delimiter = parsed("delimiter", &self.delimiter.map(String::from), values::delimiter)?;
        Ok(trommel_source::Options {
            kind: parsed("kind", &self.kind, str::parse)?,
            limit,
            matching: parsed("matching", &self.matching, str::parse)?,
            reach: Reach { next, follow, crawl, depth, data, render, wait, click, scroll },
            fetch: trommel_fetch::Options {
                headers: values::headers(root, &self.headers)?,
                cookies: values::cookies(root, self.cookies.as_deref())?,
                delay,
                offline,
                ..Default::default()
            },
            read: trommel_read::Options {
                starts: parsed("starts", &self.starts, str::parse)?,
                since: parsed("since", &self.since, values::since)?,
                fetch_links,
                encoding: parsed("encoding", &self.encoding, values::encoding)?,
                items: self.items.clone(),
                grep: parsed("grep", &self.grep, str::parse)?,
                sheet: self.sheet.clone(),
                table: TableOptions {
                    delimiter,
                    header_row,
                    quoting: parsed("quoting", &self.quoting, str::parse)?,
                },
                ..Default::default()
            },
            ..Default::default()
        })
    }

    fn settings(&self) -> Result<Settings> {
        let Self { frozen, approve, cross_check, audit, .. } = *self;
        let defaults = Settings::default();
        Ok(Settings {
            limits: self.limits.to_sandbox(),
            jobs: self.jobs.unwrap_or(defaults.jobs),
            tries: self.tries.unwrap_or(defaults.tries),
            language: parsed("lang", &self.lang, str::parse)?,
            frozen,
            approve,
            cross_check,
            audit,
            ..defaults
        })
    }
}

fn parsed<T, E: Into<Error>>(
    field: &str,
    text: &Option<String>,
    parse: impl FnOnce(&str) -> Result<T, E>,
) -> Result<Option<T>> {
    let value = text.as_deref().map(parse).transpose().map_err(Into::into);
    value.with_context(|| format!("`{field}` is not valid"))
}
