//! Extraction as a tool, for an agent or an MCP client.

use std::io::{BufRead, BufReader};
use std::path::Path;
use std::sync::Arc;

use anyhow::{Context as _, Result};
use futures::future::BoxFuture;
use serde::Deserialize;
use serde_json::{Value, json};
use trommel_agent::toolbox::{Grants, NativeTool, Reply, ToolSpec};
use trommel_data::{Access, Kind};
use trommel_extract::{Host, Job, Output, Report, Settings, Target};
use trommel_sandbox::Limits;
use trommel_schema::Schema;

use crate::context::Context;
use crate::flags::model::ModelFlags;
use crate::progress::Progress;
use crate::{Exit, journal};

const DEFAULT_INPUTS: u64 = 100;
const MOST_RECORDS: usize = 1000;

/// Reads only what the bundled tools may. The extractors that it writes stay beside the journal,
/// since it has no grant to write anywhere else.
pub(crate) struct ExtractionTool {
    pub(crate) host: Host,
    pub(crate) settings: Settings,
}

/// How a tool's caller names a source and the records that it wants.
#[derive(Deserialize)]
pub(crate) struct SourceArguments {
    pub(crate) source: String,
    fields: Option<String>,
    schema: Option<Value>,
    #[serde(rename = "as")]
    pub(crate) kind: Option<Kind>,
    limit: Option<u64>,
}

impl SourceArguments {
    pub(crate) fn schema(&self) -> Result<Option<Schema>> {
        let whole = self.schema.clone().map(Schema::from_value);
        whole.or_else(|| self.fields.as_deref().map(Schema::from_fields)).transpose()
    }
}

impl NativeTool for ExtractionTool {
    fn spec(&self) -> ToolSpec {
        spec()
    }

    fn call<'a>(&'a self, arguments: Value, grants: &'a Grants) -> BoxFuture<'a, Result<Reply>> {
        Box::pin(async move { self.extract(serde_json::from_value(arguments)?, grants).await })
    }
}

/// The same tool for commands that have no run of their own. Each call is one.
pub(crate) struct StandaloneExtraction {
    pub(crate) context: Context,
    pub(crate) limits: Limits,
}

impl NativeTool for StandaloneExtraction {
    fn spec(&self) -> ToolSpec {
        spec()
    }

    fn call<'a>(&'a self, arguments: Value, grants: &'a Grants) -> BoxFuture<'a, Result<Reply>> {
        Box::pin(async move {
            let run = journal::start("call").await?;
            let model = ModelFlags::default().model(&self.context, &run)?;
            let host = self.context.host(&run, model, Arc::new(Progress::default()))?;
            let settings = Settings { limits: self.limits, ..Settings::default() };
            let reply = ExtractionTool { host, settings }.call(arguments, grants).await;
            let exit = if reply.is_ok() { Exit::Done } else { Exit::Failed };
            journal::finish(&run, Ok(exit), Value::Null).await?;
            reply
        })
    }
}

fn spec() -> ToolSpec {
    serde_json::from_str(include_str!("extraction_tool.json")).expect("the description is valid")
}

impl ExtractionTool {
    async fn extract(&self, arguments: SourceArguments, grants: &Grants) -> Result<Reply> {
        let schema = arguments.schema()?;
        let SourceArguments { source, kind, limit, .. } = arguments;
        let target = match schema {
            Some(_) => Target::Within(".trommel/extractors".into()),
            None => Target::Bundled("article".into()),
        };
        let scratch = tempfile::tempdir()?;
        let path = scratch.path().join("records.jsonl");
        let job = Job {
            access: granted_access(&source, grants)?,
            sources: vec![source],
            reading: trommel_data::Options {
                kind,
                limit: limit.or(Some(DEFAULT_INPUTS)),
                ..Default::default()
            },
            schema: target.schema(schema)?,
            target,
            output: Output { path: Some(path.clone()), ..Output::default() },
            settings: self.settings.clone(),
        };
        let mut report = Report::default();
        trommel_extract::extract(&self.host, job, &mut report).await?;

        let file = std::fs::File::open(path).with_context(|| report.to_string())?;
        let lines = BufReader::new(file).lines().take(MOST_RECORDS);
        let records =
            lines.map(|line| Ok(serde_json::from_str(&line?)?)).collect::<Result<Vec<Value>>>()?;
        let mut message = report.to_string();
        if report.records > MOST_RECORDS as u64 {
            message += &format!("; only the first {MOST_RECORDS} are given");
        }
        for error in report
            .sources
            .iter()
            .filter_map(|source| source.error.as_ref())
            .chain(report.errors.keys())
        {
            message += &format!("\n{error}");
        }
        Ok(Reply { message, data: json!(records) })
    }
}

/// What `grants` let a tool open. Checking `source` here gives a denial that names its grant.
pub(crate) fn granted_access(source: &str, grants: &Grants) -> Result<Access> {
    let client = grants.client()?;
    match source.parse::<url::Url>() {
        Ok(url) if url.has_host() => client.check(&url)?,
        _ => _ = grants.check_read(Path::new(source.trim_start_matches('@')))?,
    }
    Ok(Access::granted(client, grants.readable().map(Path::to_owned)))
}
