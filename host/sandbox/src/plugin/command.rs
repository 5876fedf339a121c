//! A program that exports `wasi:cli/run`, as one tool.

use serde::Deserialize;
use serde_json::{Value, json};
use trommel_error::clip;
use wasmtime::component::ComponentExportIndex;
use wasmtime_wasi::p2::pipe::MemoryInputPipe;

use super::{Reply, ToolSpec};
use crate::access::Permissions;
use crate::failure::output_limit;
use crate::guest::Guest;
use crate::streams::Streams;
use crate::{Failure, FailureKind, Limits};

/// How much of stderr explains a crash.
const EXPLAINING_CHARS: usize = 2048;

pub(super) struct Command(ComponentExportIndex);

#[derive(Default, Deserialize)]
#[serde(default)]
struct Arguments {
    args: Vec<String>,
    stdin: String,
}

impl Command {
    pub(super) fn find(guest: &Guest) -> Option<Self> {
        guest.export(Some("wasi:cli/run@0.2.0"), "run").map(Self)
    }

    pub(super) fn spec(plugin: &str) -> ToolSpec {
        let text = |description| json!({ "type": "string", "description": description });
        ToolSpec {
            name: plugin.replace('-', "_"),
            description: format!(
                "Run the command-line program `{plugin}`. Most explain themselves with `--help`."
            ),
            input_schema: json!({
                "type": "object",
                "properties": {
                    "args": {
                        "type": "array", "items": { "type": "string" },
                        "description": "Its arguments, without its own name.",
                    },
                    "stdin": text("What it reads on standard input."),
                },
                "additionalProperties": false,
            }),
            output_schema: Some(json!({
                "type": "object",
                "properties": {
                    "stdout": text("What it wrote to standard output."),
                    "stderr": text("What it wrote to standard error."),
                    "exit_code": { "type": "integer" },
                },
                "required": ["stdout", "stderr", "exit_code"],
            })),
            annotations: None,
        }
    }

    /// Any exit code is a result: to `grep` or `diff`, 1 is an answer.
    pub(super) async fn call(
        &self,
        guest: &Guest,
        name: &str,
        arguments: &Value,
        mut access: Permissions,
        limits: &Limits,
    ) -> Result<Reply, Failure> {
        let fail = |kind, message: &str| Failure::new(kind, message, String::new());
        let Arguments { args, stdin } = Arguments::deserialize(arguments)
            .map_err(|error| fail(FailureKind::Error, &format!("bad arguments: {error}")))?;
        let (size, streams) = (stdin.len(), Streams::new(limits.output()));
        access.wasi.arg(name).args(&args).stdin(MemoryInputPipe::new(stdin));
        access.streams = Some(streams.clone());

        let exit_code = guest.start(limits, access).await?.call_command(self.0, size).await;
        let written = [streams.stdout.contents(), streams.stderr.contents()];
        if written.iter().any(|bytes| bytes.len() >= limits.output()) {
            return Err(fail(FailureKind::Output, &output_limit(limits)));
        }
        let [stdout, stderr] = written.each_ref().map(|bytes| String::from_utf8_lossy(bytes));
        let exit_code = exit_code.map_err(|failure| Failure {
            log: clip(stderr.trim_end(), EXPLAINING_CHARS).into_owned(),
            ..failure
        })?;
        let mut message = format!("exited with status {exit_code}");
        if stdout.as_bytes() != written[0] {
            message += "; its output is not UTF-8, so some bytes were replaced";
        }
        let data = json!({ "stdout": stdout, "stderr": stderr, "exit_code": exit_code });
        Ok(Reply { message, data })
    }
}
