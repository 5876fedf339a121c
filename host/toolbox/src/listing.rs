//! The tools at one moment, under their final names.

use std::sync::Arc;

use anyhow::{Context, Result, anyhow};
use serde::Serialize;
use trommel_error::{clip, hinted};
use trommel_sandbox::{Grants, ToolSpec};

use crate::grants::Holder;
use crate::names::{self, Claim, Held};
use crate::provider::{Code, Origin, Provider};
use crate::{Endpoint, describe};

/// How many names an error about an unknown one offers.
const SUGGESTIONS: usize = 20;

/// The tools at one moment.
#[derive(Clone)]
pub struct Listing {
    /// By name.
    pub tools: Vec<Tool>,
    /// For the operator: broken plugins, changed names, lapsed grants.
    pub warnings: Vec<String>,
}

#[derive(Clone, Serialize)]
pub struct Tool {
    /// Its name is unique, and valid for every provider of models.
    #[serde(flatten)]
    pub spec: ToolSpec,
    /// The name of the plugin that it belongs to. A plugin's tools share its grants.
    pub plugin: String,
    pub origin: Origin,
    pub grants: Grants,
    /// The URL or command that it came from.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub source: Option<String>,
    /// What that URL was pinned to.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub digest: Option<String>,
    /// What its plugin calls it.
    #[serde(skip)]
    pub(crate) own_name: String,
    #[serde(skip)]
    pub(crate) provider: Arc<Provider>,
}

impl Tool {
    pub(crate) fn answers_to(&self, name: &str) -> bool {
        self.plugin == name || [name, &name.replace('-', "_")].contains(&self.spec.name.as_str())
    }

    /// Its server, if it has one.
    pub fn endpoint(&self) -> Option<&Endpoint> {
        match &self.provider.code {
            Code::Server(endpoint) => Some(endpoint),
            _ => None,
        }
    }

    pub(crate) fn holder(&self) -> Result<Holder> {
        let name = &self.spec.name;
        Holder::of(&self.provider)
            .with_context(|| format!("`{name}` can have no grants until it is kept"))
    }
}

impl Listing {
    pub(crate) fn new(
        providers: &[Arc<Provider>],
        mut warnings: Vec<String>,
        held: &mut Held,
        grants: impl Fn(&Provider) -> Grants,
    ) -> Self {
        let mut tools = Vec::new();
        for provider in providers {
            let (plugin, description) = (&provider.name, &provider.summary.description);
            warnings.extend(
                description.omissions.iter().map(|why| format!("in `{plugin}.wasm`, {why}")),
            );
            let grants = grants(provider);
            let pulled = provider.summary.receipt.as_ref().filter(|it| it.digest.is_some());
            let source = match &provider.code {
                Code::Server(endpoint) => Some(endpoint.to_string()),
                _ => pulled.map(|it| trommel_error::without_credentials(&it.source)),
            };
            tools.extend(description.tools.iter().map(|spec| Tool {
                spec: describe::complete(spec.clone(), provider, &grants),
                plugin: plugin.clone(),
                origin: provider.origin,
                grants: grants.clone(),
                source: source.clone(),
                digest: pulled.and_then(|it| it.digest.clone()),
                own_name: spec.name.clone(),
                provider: provider.clone(),
            }));
        }
        let claims: Vec<_> = (tools.iter())
            .map(|tool| Claim { plugin: &tool.plugin, tool: &tool.own_name, origin: tool.origin })
            .collect();
        let (names, renamed) = names::assign(&claims, held);
        warnings.extend(renamed);
        tools.iter_mut().zip(names).for_each(|(tool, name)| tool.spec.name = name);
        tools.sort_by(|a, b| a.spec.name.cmp(&b.spec.name));
        Self { tools, warnings }
    }

    /// The tool called `name`. WIT writes `-` where tool names have `_`, so either will do.
    pub fn find(&self, name: &str) -> Result<&Tool> {
        let named = |name: &str| self.tools.iter().find(|tool| tool.spec.name == name);
        named(name).or_else(|| named(&name.replace('-', "_"))).ok_or_else(|| self.unknown(name))
    }

    /// The tool called `name`, or else a tool of the plugin called that.
    pub fn find_plugin(&self, name: &str) -> Result<&Tool> {
        self.find(name)
            .or_else(|error| self.tools.iter().find(|tool| tool.plugin == name).ok_or(error))
    }

    /// The tools of the plugin or server `name` in the tools folder.
    pub(crate) fn added(&self, name: &str) -> impl Iterator<Item = &Tool> {
        self.tools.iter().filter(move |tool| tool.plugin == name && tool.origin.is_added())
    }

    pub(crate) fn grants_of(&self, name: &str) -> Grants {
        self.added(name).next().map(|tool| tool.grants.clone()).unwrap_or_default()
    }

    /// A warning if these tools together could send the contents of files elsewhere.
    pub fn exposure(&self) -> Option<String> {
        let reader = self.tools.iter().find_map(|tool| tool.grants.readable().next())?;
        let host = self.tools.iter().find_map(|tool| tool.grants.http.first())?;
        Some(format!(
            "the agent may both read files (`{}`) and reach the network (`{host}`), so text that \
             it reads could talk it into sending files out",
            reader.display()
        ))
    }

    fn unknown(&self, name: &str) -> anyhow::Error {
        let error = anyhow!("there is no tool called `{}`", clip(name, 100));
        let broken = format!("`{name}.wasm` cannot be used");
        if let Some(warning) = self.warnings.iter().find(|warning| warning.starts_with(&broken)) {
            return anyhow!("{warning}");
        }
        let mut tools: Vec<_> = self.tools.iter().collect();
        tools.sort_by_key(|tool| !(tool.spec.name.contains(name) || tool.plugin == name));
        let names = tools.iter().take(SUGGESTIONS).map(|tool| format!("`{}`", tool.spec.name));
        let more = if tools.len() > SUGGESTIONS { " and more" } else { "" };
        hinted(error, format!("the tools are {}{more}", names.collect::<Vec<_>>().join(", ")))
    }
}
