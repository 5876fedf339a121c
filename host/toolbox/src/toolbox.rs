use std::collections::HashMap;
use std::path::PathBuf;
use std::sync::{Arc, Mutex, MutexGuard, OnceLock, PoisonError};

use anyhow::{Context, Result, ensure};
use trommel_sandbox::{Grants, Limits, Sandbox};

use crate::catalog::Catalog;
use crate::grants::{self, GrantsFile, Holder};
use crate::listing::Listing;
use crate::names::Held;
use crate::native_tool::NativeTool;
use crate::provider::{Origin, Provider};
use crate::receipt::{read_versioned, write_versioned};
use crate::source::{InMemory, ToolSource};
use crate::{ServerClient, Tool, server};

const FOLDER: &str = "tools";
const STORES: &str = "stores";
const NAMES: &str = "names.json";

/// What a [`Toolbox`] is made from.
pub struct Settings {
    /// Holds the grants and `tools/`.
    pub home: PathBuf,
    pub cache: PathBuf,
    pub sandbox: Sandbox,
    /// For each call.
    pub limits: Limits,
    /// What the bundled and native tools get, on top of their stored grants.
    pub grants: Grants,
    pub native: Vec<Arc<dyn NativeTool>>,
    /// Without it, MCP servers are left out.
    pub servers: Option<Arc<dyn ServerClient>>,
}

/// Every tool there is. Clones share one session, and calls can run concurrently.
#[derive(Clone)]
pub struct Toolbox(pub(crate) Arc<Shared>);

pub(crate) struct Shared {
    pub settings: Settings,
    sources: Vec<Arc<dyn ToolSource>>,
    pub temporary: Arc<InMemory>,
    pub stored: GrantsFile,
    session_grants: Mutex<HashMap<Holder, Grants>>,
    /// The only tools and plugins on offer, if some were chosen.
    chosen: OnceLock<Vec<String>>,
}

impl Toolbox {
    /// Loads nothing yet. Fails if no tool may have `settings.grants`.
    pub fn new(settings: Settings) -> Result<Self> {
        let Settings { home, cache, sandbox, native, servers, .. } = &settings;
        let native = native.iter().map(|tool| Provider::native(tool.clone()).into());
        let temporary = Arc::<InMemory>::default();
        let toolbox = Self(Arc::new(Shared {
            sources: vec![
                Arc::new(InMemory(Mutex::new(native.collect()))),
                Arc::new(Catalog::new(home.join(FOLDER), cache, sandbox, servers.is_some())),
                temporary.clone(),
            ],
            temporary,
            stored: GrantsFile::new(home),
            session_grants: Mutex::default(),
            chosen: OnceLock::new(),
            settings,
        }));
        toolbox.vet(&toolbox.0.settings.grants)?;
        Ok(toolbox)
    }

    /// Where plugins are dropped in. It may not exist yet.
    pub fn folder(&self) -> PathBuf {
        self.0.settings.home.join(FOLDER)
    }

    /// The tools as of now. Only a plugin that is new or has changed is loaded to find out.
    pub async fn list(&self) -> Result<Listing> {
        let (mut providers, mut warnings) = (Vec::new(), Vec::new());
        for source in &self.0.sources {
            for found in source.scan().await? {
                match found {
                    Ok(provider) => providers.push(provider),
                    Err(warning) => warnings.push(warning),
                }
            }
        }
        let stored = self.0.stored.read()?;
        let session = self.session_grants();
        warnings.extend(providers.iter().filter_map(|provider| stored.lapsed(provider)));
        let file = self.0.settings.home.join(NAMES);
        let saved: Held = read_versioned(&file)?.unwrap_or_default();
        let mut held = saved.clone();
        held.retain(|name| self.is_added(name));
        let mut listing = Listing::new(&providers, warnings, &mut held, |provider| {
            let mut grants = Grants::default();
            if provider.origin == Origin::Bundled {
                grants.add(&self.0.settings.grants);
            }
            if let Some(holder) = Holder::of(provider) {
                let held = stored.held_by(&holder).into_iter().chain(session.get(&holder));
                held.for_each(|held| grants.add(held));
            }
            grants
        });
        if held != saved && self.folder().exists() {
            // Nothing can be added to a home that is read-only, so its names stay as they are.
            let _ = write_versioned(&file, &held);
        }
        if let Some(chosen) = self.0.chosen.get() {
            listing.tools.retain(|tool| {
                tool.origin == Origin::Temporary || chosen.iter().any(|name| tool.answers_to(name))
            });
        }
        Ok(listing)
    }

    /// Leaves only the tools and plugins called `names`, and those that are written later.
    pub async fn choose(&self, names: Vec<String>) -> Result<()> {
        let listing = self.list().await?;
        names.iter().try_for_each(|name| listing.find_plugin(name).map(drop))?;
        ensure!(self.0.chosen.set(names).is_ok(), "the tools are chosen already");
        Ok(())
    }

    /// Gives the plugin behind the tool `name` more `grants`, until this toolbox is dropped.
    pub async fn grant_for_session(&self, name: &str, grants: &Grants) -> Result<()> {
        let listing = self.list().await?;
        let tool = listing.find(name)?;
        self.vet(grants)?;
        if tool.origin == Origin::Mcp {
            server::vet(grants)?;
        }
        self.session_grants().entry(tool.holder()?).or_default().add(grants);
        Ok(())
    }

    /// Stores more `grants` for the plugin that is, or has the tool, `name`. Gives all it now has.
    pub async fn grant(&self, name: &str, grants: &Grants) -> Result<Grants> {
        self.store_grants(self.list().await?.find_plugin(name)?, grants)
    }

    /// Like [`Self::grant`] for the file `name`, even if another's tool is called that.
    pub async fn grant_to_plugin(&self, name: &str, grants: &Grants) -> Result<Grants> {
        let listing = self.list().await?;
        self.store_grants(listing.added(name).next().context("the plugin is gone")?, grants)
    }

    fn store_grants(&self, tool: &Tool, grants: &Grants) -> Result<Grants> {
        if tool.origin == Origin::Mcp {
            server::vet(grants)?;
        }
        self.0.stored.update(&tool.holder()?, |held| {
            held.add(grants);
            self.vet(held)
        })
    }

    /// Takes `grants` away from a plugin, or all of them if none are named. Gives what is left.
    pub async fn revoke(&self, name: &str, grants: &Grants) -> Result<Grants> {
        let holder = self.list().await?.find_plugin(name)?.holder()?;
        self.0.stored.update(&holder, |held| {
            let absent = grants.without(held);
            ensure!(absent.is_empty(), "`{name}` does not have `{}`", absent.flags());
            *held = if grants.is_empty() { Grants::default() } else { held.without(grants) };
            Ok(())
        })
    }

    pub(crate) fn store_path(&self, plugin: &str) -> PathBuf {
        self.0.settings.home.join(STORES).join(format!("{plugin}.db"))
    }

    pub fn vet(&self, grants: &Grants) -> Result<()> {
        grants::vet(grants, [&self.0.settings.home, &self.0.settings.cache])
    }

    fn session_grants(&self) -> MutexGuard<'_, HashMap<Holder, Grants>> {
        self.0.session_grants.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
