//! Keeping a command's work in the working folder's journal.

use std::path::Path;

use anyhow::Result;
use serde_json::{Value, json};
use trommel_journal::{Journal, Run, Status};

use crate::Exit;

/// Starts the run of this process, whose command is `command`.
pub(crate) async fn start(command: &str) -> Result<Run> {
    let arguments = std::env::args_os().map(|argument| argument.to_string_lossy().into_owned());
    let arguments: Vec<String> = arguments.skip_while(|it| it != command).skip(1).collect();
    Journal::open(Path::new("."))?.start_run(command, &arguments).await
}

/// Ends `run` as `result` says, and passes that on. `report` is an object, or null.
pub(crate) async fn finish(run: &Run, result: Result<Exit>, mut report: Value) -> Result<Exit> {
    let status = match &result {
        Ok(Exit::Done) => Status::Done,
        Ok(Exit::Attention) => Status::Attention,
        Ok(Exit::Interrupted) => Status::Interrupted,
        Ok(Exit::Failed | Exit::Usage) => Status::Failed,
        Err(error) => {
            report["error"] = json!(format!("{error:#}"));
            Status::Failed
        }
    };
    let finished = run.finish(status, report).await;
    result.and_then(|exit| finished.map(|()| exit))
}
