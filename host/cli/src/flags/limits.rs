//! What guest code may spend.

use std::time::Duration;

use anyhow::{Result, ensure};
use bytesize::ByteSize;
use trommel_sandbox::Limits;

/// No component starts in less.
const LEAST_MEMORY: ByteSize = ByteSize::kib(64);

#[derive(clap::Args, Clone, Debug, Default)]
pub(crate) struct LimitFlags {
    /// WebAssembly instructions for each input or tool call [default: a billion, plus 10,000 for
    /// each byte of input; ten times that for WASI components]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u64).range(1..))]
    #[arg(help_heading = "Limits")]
    fuel: Option<u64>,
    /// Memory for each input or tool call [default: 512MiB]
    #[arg(long, value_name = "SIZE", value_parser = memory, help_heading = "Limits")]
    memory: Option<u64>,
    /// Time for each input or tool call [default: 30s]
    #[arg(long, value_name = "TIME", value_parser = timeout, help_heading = "Limits")]
    timeout: Option<Duration>,
}

impl LimitFlags {
    pub(crate) fn limits(&self) -> Limits {
        let default = Limits::default();
        Limits {
            fuel: self.fuel,
            memory: self.memory.unwrap_or(default.memory),
            timeout: self.timeout.unwrap_or(default.timeout),
        }
    }
}

fn memory(text: &str) -> Result<u64> {
    let size = text.parse().ok().filter(|size| *size >= LEAST_MEMORY);
    let expected =
        || anyhow::anyhow!("expected a size of at least {LEAST_MEMORY}, such as `256MB`");
    size.map(|size: ByteSize| size.0).ok_or_else(expected)
}

/// A bare number is seconds.
fn timeout(text: &str) -> Result<Duration> {
    let time = match text.parse() {
        Ok(seconds) => Duration::try_from_secs_f64(seconds)?,
        Err(_) => humantime::parse_duration(text)?,
    };
    ensure!(!time.is_zero(), "expected a time above zero, such as `10s`");
    Ok(time)
}
