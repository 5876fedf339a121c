//! The authoring loop as three tools, so that a client's own model can write an extractor.

use std::collections::HashMap;
use std::sync::Arc;

use anyhow::{Context, Result, bail};
use futures::future::BoxFuture;
use serde::Deserialize;
use serde_json::{Value, json};
use tokio::sync::Mutex;
use trommel_compile::Language;
use trommel_extract::{Draft, Host, Settings, Target, Tried};
use trommel_session::{Session, SourceArguments};
use trommel_toolbox::{Grants, NativeTool, Reply, ToolSpec};

/// Each holds up to 32 MB of samples.
const MOST_DRAFTS: usize = 16;

pub fn authoring_tools(
    session: &Session,
    host: &Host,
    settings: &Settings,
) -> Vec<Arc<dyn NativeTool>> {
    let drafts = Arc::new(Drafts {
        session: session.clone(),
        host: host.clone(),
        settings: settings.clone(),
        open: Mutex::default(),
    });
    let [brief, attempt, save]: [ToolSpec; 3] =
        serde_json::from_str(include_str!("authoring.json")).expect("the descriptions are valid");
    let steps = [SourceArguments::with_reach(brief), attempt, save].into_iter().zip([
        Step::Brief,
        Step::Try,
        Step::Save,
    ]);
    steps.map(|(spec, step)| Arc::new(Tool { spec, step, drafts: drafts.clone() }) as _).collect()
}

enum Step {
    Brief,
    Try,
    Save,
}

struct Tool {
    spec: ToolSpec,
    step: Step,
    drafts: Arc<Drafts>,
}

impl NativeTool for Tool {
    fn spec(&self) -> ToolSpec {
        self.spec.clone()
    }

    fn call<'a>(&'a self, arguments: Value, grants: &'a Grants) -> BoxFuture<'a, Result<Reply>> {
        Box::pin(async move {
            match self.step {
                Step::Brief => self.drafts.brief(serde_json::from_value(arguments)?, grants).await,
                Step::Try => self.drafts.try_code(serde_json::from_value(arguments)?).await,
                Step::Save => self.drafts.save(serde_json::from_value(arguments)?).await,
            }
        })
    }
}

struct Drafts {
    session: Session,
    host: Host,
    settings: Settings,
    /// By the folder that each will be saved as.
    open: Mutex<HashMap<String, Draft>>,
}

#[derive(Deserialize)]
struct BriefArguments {
    #[serde(flatten)]
    source: SourceArguments,
    lang: Option<Language>,
}

#[derive(Deserialize)]
struct DraftArguments {
    extractor: String,
    code: Option<String>,
    notes: Option<String>,
}

impl Drafts {
    async fn brief(&self, arguments: BriefArguments, grants: &Grants) -> Result<Reply> {
        let BriefArguments { source, lang } = arguments;
        let schema = source.schema()?.context("give `schema` or `fields`")?;
        let sources = source.sources(&self.session, self.settings.limits, grants).await?;
        let settings = Settings { language: lang, ..self.settings.clone() };
        let mut draft =
            Draft::open(&self.host, sources, schema, Target::default(), settings).await?;
        let data = json!({ "extractor": draft.name(), "brief": draft.brief().await? });

        let mut open = self.open.lock().await;
        anyhow::ensure!(
            open.len() < MOST_DRAFTS,
            "{MOST_DRAFTS} extractors are unsaved; save one first"
        );
        open.insert(draft.name(), draft);
        Ok(Reply { message: "write the code, then call `extractor_try`".into(), data })
    }

    async fn try_code(&self, arguments: DraftArguments) -> Result<Reply> {
        let mut open = self.open.lock().await;
        let draft = open.get_mut(&arguments.extractor).context(UNKNOWN)?;
        match draft.try_code(arguments.code, &arguments.notes.unwrap_or_default()).await? {
            Tried::Passed(records) => {
                let message = "it passed; look at these records, then call `extractor_save`".into();
                Ok(Reply { message, data: json!({ "records": records }) })
            }
            Tried::Rejected(feedback) => bail!(feedback),
        }
    }

    async fn save(&self, arguments: DraftArguments) -> Result<Reply> {
        let name = arguments.extractor;
        let mut open = self.open.lock().await;
        open.get_mut(&name).context(UNKNOWN)?.save().await?;
        open.remove(&name);
        let message = format!(
            "saved; the tool `extract` runs it with this `extractor`, as does `trommel extract SOURCE --extractor {name}`"
        );
        Ok(Reply { message, data: json!({ "extractor": name }) })
    }
}

const UNKNOWN: &str = "no such extractor is being written; call `extractor_brief` first";
