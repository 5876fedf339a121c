//! Extraction as a tool, for an agent or an MCP client.

use std::path::{Component, Path, PathBuf};
use std::sync::Arc;

use anyhow::{Result, ensure};
use futures::future::BoxFuture;
use serde::Deserialize;
use serde_json::{Map, Value, json};
use trommel_extract::{Folder, Host, Job, Output, Report, Settings, Target};
use trommel_fetch::Access;
use trommel_journal::Status;
use trommel_read::Kind;
use trommel_sandbox::Limits;
use trommel_schema::Schema;
use trommel_source::{Options, Reach, Sources};
use trommel_toolbox::{Grants, NativeTool, Reply, ToolSpec, Toolbox};

use crate::model::ModelChoice;
use crate::session::Session;

const DEFAULT_INPUTS: u64 = 100;
const MOST_RECORDS: usize = 1000;
const SAVED: &str = "extractors";
const OWN: &str = ".trommel/extractors";

/// Reads only what the bundled tools may. The extractors that it writes stay beside the journal,
/// since it has no grant to write anywhere else.
pub struct ExtractionTool {
    pub session: Session,
    pub host: Host,
    pub settings: Settings,
}

/// How a tool's caller names a source and the records that it wants.
#[derive(Deserialize)]
pub struct SourceArguments {
    source: String,
    fields: Option<String>,
    schema: Option<Value>,
    #[serde(rename = "as")]
    kind: Option<Kind>,
    limit: Option<u64>,
    items: Option<String>,
    #[serde(rename = "match")]
    matching: Option<String>,
    #[serde(flatten)]
    reach: Reach,
}

impl SourceArguments {
    /// `spec` with the arguments that say how the inputs are reached.
    pub fn with_reach(mut spec: ToolSpec) -> ToolSpec {
        let reach: Map<_, _> =
            serde_json::from_str(include_str!("reach.json")).expect("it is valid");
        reach
            .into_iter()
            .for_each(|(name, argument)| spec.input_schema["properties"][name] = argument);
        spec
    }

    pub fn schema(&self) -> Result<Option<Schema>> {
        let whole = self.schema.clone().map(Schema::from_value);
        whole.or_else(|| self.fields.as_deref().map(Schema::from_fields)).transpose()
    }

    /// The source, within `grants`. Checking it here gives a denial that names its grant.
    pub async fn sources(
        &self,
        session: &Session,
        limits: Limits,
        grants: &Grants,
    ) -> Result<Sources> {
        let (root, client) = (session.root.as_path(), grants.client()?);
        match self.source.parse::<url::Url>() {
            Ok(url) if url.has_host() => client.check(&url)?,
            _ => _ = grants.check_read(&root.join(self.source.trim_start_matches('@')))?,
        }
        Ok(Sources {
            names: vec![self.source.clone()],
            options: Options {
                kind: self.kind,
                matching: self.matching.as_deref().map(str::parse).transpose()?,
                reach: self.reach.clone(),
                read: trommel_read::Options { items: self.items.clone(), ..Default::default() },
                ..Options::default()
            },
            access: Access::granted(root.into(), client, grants.readable().map(Path::to_owned)),
            plugins: session.readers(None, limits).await?,
        })
    }
}

#[derive(Deserialize)]
struct Arguments {
    extractor: Option<PathBuf>,
    #[serde(flatten)]
    source: SourceArguments,
}

impl NativeTool for ExtractionTool {
    fn spec(&self) -> ToolSpec {
        spec()
    }

    fn call<'a>(&'a self, arguments: Value, grants: &'a Grants) -> BoxFuture<'a, Result<Reply>> {
        Box::pin(async move { self.extract(serde_json::from_value(arguments)?, grants).await })
    }
}

impl Session {
    /// The toolbox of a command that has no run of its own.
    pub fn plain_toolbox(&self, limits: Limits) -> Result<Toolbox> {
        let extraction = StandaloneExtraction { session: self.clone(), limits };
        self.toolbox(limits, Grants::default(), vec![Arc::new(extraction)])
    }
}

/// Makes a run of each call.
struct StandaloneExtraction {
    session: Session,
    limits: Limits,
}

impl NativeTool for StandaloneExtraction {
    fn spec(&self) -> ToolSpec {
        spec()
    }

    fn call<'a>(&'a self, arguments: Value, grants: &'a Grants) -> BoxFuture<'a, Result<Reply>> {
        Box::pin(async move {
            let run = self.session.start_run("call").await?;
            let host =
                self.session.host(&run, self.session.model(&ModelChoice::default(), &run)?)?;
            let settings = Settings { limits: self.limits, ..Settings::default() };
            let reply = ExtractionTool { session: self.session.clone(), host, settings }
                .call(arguments, grants)
                .await;
            run.finish(if reply.is_ok() { Status::Done } else { Status::Failed }, Value::Null)
                .await?;
            reply
        })
    }
}

fn spec() -> ToolSpec {
    let spec = serde_json::from_str(include_str!("extraction_tool.json"));
    SourceArguments::with_reach(spec.expect("the description is valid"))
}

impl ExtractionTool {
    /// Only a folder in [`SAVED`], since any other path would be read without a grant.
    fn saved(&self, name: &Path) -> Result<Target> {
        let name = name.strip_prefix(SAVED).unwrap_or(name);
        let path = Path::new(SAVED).join(name);
        let is_plain = matches!(Vec::from_iter(name.components())[..], [Component::Normal(_)]);
        ensure!(
            is_plain && self.host.root.join(&path).is_dir(),
            "there is no extractor `{}` in `{SAVED}/`",
            name.display()
        );
        Target::named(&self.host.root, &path)
    }

    /// The folders in `parent` that hold an extractor for `schema`.
    fn written_for(&self, schema: &Schema, parent: &str) -> Vec<PathBuf> {
        let folders =
            std::fs::read_dir(self.host.root.join(parent)).into_iter().flatten().flatten();
        let fits = |path| {
            Folder::new(path).saved_manifest().is_ok_and(|it| it.schema_hash() == schema.hash())
        };
        folders
            .filter(|it| fits(it.path()))
            .map(|it| Path::new(parent).join(it.file_name()))
            .collect()
    }

    fn target(&self, named: Option<&Path>, schema: Option<&Schema>) -> Result<Target> {
        Ok(match (named, schema) {
            (Some(name), _) => self.saved(name)?,
            (None, None) => Target::Bundled("article".into()),
            // Without a model nothing can be written, but the caller may have done that itself.
            (None, Some(schema)) => match &self.written_for(schema, SAVED)[..] {
                [only] if self.host.model.is_none() && self.written_for(schema, OWN).is_empty() => {
                    Target::Folder(only.clone())
                }
                _ => Target::Within(OWN.into()),
            },
        })
    }

    async fn extract(&self, arguments: Arguments, grants: &Grants) -> Result<Reply> {
        let Arguments { extractor, source: arguments } = arguments;
        let schema = arguments.schema()?;
        let mut sources = arguments.sources(&self.session, self.settings.limits, grants).await?;
        let limit = arguments.limit.unwrap_or(DEFAULT_INPUTS);
        sources.options.limit = Some(limit);
        let target = self.target(extractor.as_deref(), schema.as_ref())?;
        let frozen = self.settings.frozen || matches!(target, Target::Folder(_));
        let (sender, mut receiver) = tokio::sync::mpsc::channel(MOST_RECORDS);
        let job = Job {
            sources,
            schema: target.schema(&self.host.root, schema)?,
            schema_file: None,
            target,
            output: Output::to_channel(sender),
            settings: Settings { frozen, ..self.settings.clone() },
        };
        let mut report = Report::default();
        let mut records = Vec::new();
        let collecting = async {
            while let Some(record) = receiver.recv().await {
                records.extend((records.len() < MOST_RECORDS).then_some(record));
            }
        };
        tokio::join!(trommel_extract::extract(&self.host, job, &mut report), collecting).0?;

        let mut message = report.to_string();
        if report.sources.iter().any(|source| source.inputs >= limit) {
            message +=
                &format!("; reading stopped at the `limit` of {limit}, so there may be more");
        }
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
        message.extend(report.gaps.iter().flat_map(|gap| ["\n", gap]));
        Ok(Reply { message, data: json!(records) })
    }
}
