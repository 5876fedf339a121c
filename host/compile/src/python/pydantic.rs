//! The JSON Schema of a Pydantic model, from the user's own Python.

use std::env;
use std::path::{Path, PathBuf};
use std::process::Stdio;
use std::time::Duration;

use anyhow::{Context, Result, anyhow, bail};
use serde::Deserialize;
use serde_json::Value;
use tokio::process::Command;
use trommel_error::{Hint, clip, hinted};

const SCRIPT: &str = include_str!("pydantic_schema.py");
const TIMEOUT: Duration = Duration::from_secs(120);

/// A model as `--schema` names it: `models.py:BlogPost`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct PydanticModel {
    pub file: PathBuf,
    /// Empty if only the file was named.
    pub name: String,
}

#[derive(Deserialize)]
#[serde(rename_all = "lowercase")]
enum Answer {
    Schema(Value),
    Error { message: String, hint: Option<String> },
}

impl PydanticModel {
    /// `None` if `argument` does not point into a Python file.
    pub fn parse(argument: &str) -> Option<Self> {
        let is_python = |file: &str| Path::new(file).extension().is_some_and(|end| end == "py");
        let whole = is_python(argument).then_some((argument, ""));
        let (file, name) =
            whole.or(argument.rsplit_once(':').filter(|(file, _)| is_python(file)))?;
        Some(Self { file: file.into(), name: name.to_owned() })
    }

    /// Imports the file, and so runs it, unconfined: it is the user's own, named on the command line.
    pub async fn schema(&self) -> Result<Value> {
        self.ask_python()
            .await
            .with_context(|| format!("cannot take a schema from `{}`", self.file.display()))
    }

    async fn ask_python(&self) -> Result<Value> {
        std::fs::File::open(&self.file)?;
        // A file, since the user's code may print.
        let answer = tempfile::NamedTempFile::new()?;
        let python = users_python();
        let mut command = Command::new(&python);
        command.args(["-B", "-c", SCRIPT]).arg(&self.file).arg(&self.name).arg(answer.path());
        let output = command.stdin(Stdio::null()).kill_on_drop(true).output();
        let output = tokio::time::timeout(TIMEOUT, output)
            .await
            .map_err(|_| anyhow!("importing it took more than {} seconds", TIMEOUT.as_secs()))?
            .with_context(|| format!("cannot run `{}`", python.display()))
            .hint("activate the virtual environment that has your models' packages")?;
        match serde_json::from_slice(&std::fs::read(answer.path())?) {
            Ok(Answer::Schema(schema)) => Ok(schema),
            Ok(Answer::Error { message, hint }) => {
                Err(hint.into_iter().fold(anyhow!(message), hinted))
            }
            Err(_) => {
                let log = String::from_utf8_lossy(&output.stderr);
                bail!(
                    "`{}` ended with {}: {}",
                    python.display(),
                    output.status,
                    clip(log.trim(), 2000)
                )
            }
        }
    }
}

/// That of the active virtual environment, or else the one on the `PATH`.
fn users_python() -> PathBuf {
    let (inside, on_path) =
        if cfg!(windows) { ("Scripts/python.exe", "python") } else { ("bin/python", "python3") };
    let active = env::var_os("VIRTUAL_ENV").filter(|folder| !folder.is_empty());
    active.map_or(on_path.into(), |folder| Path::new(&folder).join(inside))
}
