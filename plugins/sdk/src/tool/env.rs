//! The environment variables that `--allow-env` grants.

use crate::{Result, bail, log};

/// The value of the variable `name`.
#[track_caller]
pub fn var(name: &str) -> Result<String> {
    let granted = wasip2::cli::environment::get_environment();
    if let Some((_, value)) = granted.into_iter().find(|(key, _)| key == name) {
        return Ok(value);
    }
    // WASI cannot tell the host which variable was wanted. This line lets it name the grant.
    log::log(format_args!("denied: env {name}"));
    bail!("the variable `{name}` is not granted or not set")
}
