use std::path::Path;

use serde_json::Value;
use trommel_sandbox::{Limits, Sandbox};
use trommel_toolbox as toolbox;

use super::error::Error;

/// The bundled tools and the plugins in a tools folder. Clones can call them at once.
#[derive(Clone)]
pub struct Toolbox(toolbox::Toolbox);

/// A tool, as a model is told of it.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Tool {
    /// Unique in its toolbox.
    pub name: String,
    /// What it does.
    pub description: String,
    /// The JSON Schema of its arguments.
    pub input_schema: Value,
}

/// The result of a call, whatever happened in it.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Observation {
    /// Whether the call failed.
    pub is_error: bool,
    /// For an error, what to change.
    pub message: String,
    /// What the tool returned.
    pub data: Value,
}

impl Toolbox {
    /// The tools and grants in `home`, which is laid out like `TROMMEL_HOME`. Compiled code is kept
    /// under `cache`.
    pub fn open(home: impl AsRef<Path>, cache: impl AsRef<Path>) -> Result<Self, Error> {
        let settings = toolbox::Settings {
            home: home.as_ref().into(),
            cache: cache.as_ref().into(),
            sandbox: Sandbox::new(cache.as_ref(), None).map_err(Error)?,
            limits: Limits::default(),
            grants: toolbox::Grants::default(),
            native: Vec::new(),
            servers: None,
        };
        toolbox::Toolbox::new(settings).map(Self).map_err(Error)
    }

    /// The tools as of now. A broken plugin is left out.
    pub async fn tools(&self) -> Result<Vec<Tool>, Error> {
        let specs = self.0.list().await.map_err(Error)?.tools.into_iter().map(|tool| tool.spec);
        Ok(specs
            .map(|it| Tool {
                name: it.name,
                description: it.description,
                input_schema: it.input_schema,
            })
            .collect())
    }

    /// Calls the tool `name`. Dropping the future stops the call.
    pub async fn call(&self, name: &str, arguments: &Value) -> Observation {
        let observation = self.0.call(name, arguments).await;
        Observation {
            is_error: observation.is_error(),
            message: observation.message,
            data: observation.data,
        }
    }
}
