use std::path::PathBuf;
use std::sync::Arc;

use anyhow::Result;
use serde_json::{Value, json};
use trommel_compile::Compiler;
use trommel_error::Observer;
use trommel_extract::Host;
use trommel_fetch::Access;
use trommel_journal::{Journal, Run, Status};
use trommel_model::Model;
use trommel_net::Client;
use trommel_read::Plugins;
use trommel_sandbox::{Limits, Precompiler, Sandbox};
use trommel_source::{Options, Sources};
use trommel_toolbox::{Grants, NativeTool, ServerClient, Settings, Toolbox};

#[derive(Clone)]
pub struct Session {
    /// Holds the journal and `extractors/`, and is where relative paths start. Empty for the
    /// working folder of the process.
    pub root: PathBuf,
    /// Holds `config.toml`, the grants, `tools/` and `readers/`.
    pub home: PathBuf,
    /// Holds what can be made again: toolchains, the built SDK, compiled code.
    pub cache: PathBuf,
    pub observer: Arc<dyn Observer>,
    pub precompiler: Option<Precompiler>,
    /// Without it, the toolbox leaves MCP servers out.
    pub servers: Option<Arc<dyn ServerClient>>,
    /// The command line, for the journal.
    pub arguments: Vec<String>,
}

impl Session {
    pub fn sandbox(&self) -> Result<Sandbox> {
        Ok(Sandbox::new(&self.cache, self.precompiler.clone())?
            .with_observer(self.observer.clone()))
    }

    pub fn compiler(&self) -> Compiler {
        Compiler::new(&self.cache, self.observer.clone())
    }

    /// What extraction works with.
    pub fn host(&self, run: &Run, model: Option<Model>) -> Result<Host> {
        Ok(Host {
            root: self.root.clone(),
            sandbox: self.sandbox()?,
            compiler: self.compiler(),
            run: run.clone(),
            model,
            observer: self.observer.clone(),
        })
    }

    /// The operator's own sources, which may open anything.
    pub fn sources(&self, names: Vec<String>, options: Options, plugins: Plugins) -> Sources {
        let access =
            Access::everything(self.root.clone(), Client::open(), self.cache.join("fetched"));
        Sources { names, options, access, plugins }
    }

    /// The operator's toolbox. `grants` go to the bundled tools and the `native` ones.
    pub fn toolbox(
        &self,
        limits: Limits,
        grants: Grants,
        native: Vec<Arc<dyn NativeTool>>,
    ) -> Result<Toolbox> {
        let (home, cache, sandbox) = (self.home.clone(), self.cache.clone(), self.sandbox()?);
        Toolbox::new(Settings {
            home,
            cache,
            sandbox,
            limits,
            grants,
            native,
            servers: self.servers.clone(),
        })
    }

    pub async fn start_run(&self, command: &str) -> Result<Run> {
        let arguments = self.arguments.iter().skip_while(|it| *it != command).skip(1);
        Journal::open(&self.root)?.start_run(command, &arguments.cloned().collect::<Vec<_>>()).await
    }
}

/// Ends `run` as `result` says, and passes that on. `report` is an object, or null.
pub async fn finish_run<T: Copy + Into<Status>>(
    run: &Run,
    result: Result<T>,
    mut report: Value,
) -> Result<T> {
    if let Err(error) = &result {
        report["error"] = json!(format!("{error:#}"));
    }
    let finished =
        run.finish(result.as_ref().map_or(Status::Failed, |&it| it.into()), report).await;
    result.and_then(|ending| finished.map(|()| ending))
}
