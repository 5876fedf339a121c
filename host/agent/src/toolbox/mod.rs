//! The tools that an agent can call, and what each may reach.
//!
//! A [`Toolbox`] draws on four places: the bundled plugins, [`NativeTool`]s, the components in the
//! tools folder, and components that exist for this session only. [`Toolbox::list`] looks at them
//! afresh each time, so a file that is dropped in needs no restart. [`Toolbox::call`] always
//! yields an [`Observation`].

mod call;
mod catalog;
mod grants;
mod install;
mod listing;
mod names;
mod native;
mod observation;
mod provider;

use std::collections::HashMap;
use std::path::PathBuf;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use anyhow::{Result, ensure};
pub use trommel_sandbox::{Denial, Grants, Reply, ToolSpec};
use trommel_sandbox::{Limits, Sandbox};

use self::catalog::Catalog;
use self::grants::{GrantsFile, Holder};
pub use self::listing::{Listing, Tool};
pub use self::native::NativeTool;
pub use self::observation::{Observation, Refusal, Status};
use self::provider::Provider;
pub use self::provider::{Component, Origin};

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
}

/// Every tool there is. Clones share one session, and calls can run concurrently.
#[derive(Clone)]
pub struct Toolbox(Arc<Shared>);

struct Shared {
    settings: Settings,
    catalog: Catalog,
    stored: GrantsFile,
    session: Mutex<Session>,
}

#[derive(Default)]
struct Session {
    grants: HashMap<Holder, Grants>,
    temporary: Vec<Arc<Provider>>,
}

impl Toolbox {
    /// Loads nothing yet. Fails if no tool may have `settings.grants`.
    pub fn new(settings: Settings) -> Result<Self> {
        let catalog = Catalog::new(&settings);
        let stored = GrantsFile::new(&settings.home);
        let toolbox =
            Self(Arc::new(Shared { settings, catalog, stored, session: Mutex::default() }));
        toolbox.vet(&toolbox.0.settings.grants)?;
        Ok(toolbox)
    }

    /// Where plugins are dropped in. It may not exist yet.
    pub fn folder(&self) -> PathBuf {
        self.0.catalog.folder.clone()
    }

    /// The tools as of now. Only a plugin that is new or has changed is loaded to find out.
    pub async fn list(&self) -> Result<Listing> {
        let (mut providers, mut warnings) = self.0.catalog.scan().await?;
        let stored = self.0.stored.read()?;
        let session = self.session();
        providers.extend(session.temporary.iter().cloned());
        warnings.extend(providers.iter().filter_map(|provider| stored.lapsed(provider)));
        Ok(Listing::new(&providers, warnings, |provider| {
            let mut grants = Grants::default();
            if provider.origin == Origin::Bundled {
                grants.add(&self.0.settings.grants);
            }
            if let Some(holder) = Holder::of(provider) {
                let held = stored.held_by(&holder).into_iter().chain(session.grants.get(&holder));
                held.for_each(|held| grants.add(held));
            }
            grants
        }))
    }

    /// Gives the plugin behind the tool `name` more `grants`, until this toolbox is dropped.
    pub async fn grant_for_session(&self, name: &str, grants: &Grants) -> Result<()> {
        let listing = self.list().await?;
        let tool = listing.find(name)?;
        self.vet(grants)?;
        self.session().grants.entry(tool.holder()?).or_default().add(grants);
        Ok(())
    }

    /// Stores more `grants` for the plugin that is, or has the tool, `name`. Gives all it now has.
    pub async fn grant(&self, name: &str, grants: &Grants) -> Result<Grants> {
        let holder = self.list().await?.find_plugin(name)?.holder()?;
        self.0.stored.update(&holder, |held| {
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

    fn vet(&self, grants: &Grants) -> Result<()> {
        grants::vet(grants, [&self.0.settings.home, &self.0.settings.cache])
    }

    fn session(&self) -> MutexGuard<'_, Session> {
        self.0.session.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
