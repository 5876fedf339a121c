//! A server that is a child process.

use std::env;
use std::path::Path;
use std::process::Stdio;
use std::sync::{Arc, Mutex, PoisonError};
use std::time::Duration;

use anyhow::{Context, Result};
use process_wrap::tokio::{ChildWrapper, CommandWrap};
use tokio::io::AsyncReadExt;
use tokio::process::{ChildStdin, ChildStdout, Command};
use tokio::task::JoinHandle;
use trommel_toolbox::Grants;

/// What programs need in order to start and to reach the network. Keys are not among them.
const INHERITED: &str = "HOME LANG LC_ALL LOGNAME PATH SHELL TMPDIR TZ USER \
    HTTP_PROXY HTTPS_PROXY NO_PROXY NODE_EXTRA_CA_CERTS SSL_CERT_DIR SSL_CERT_FILE \
    APPDATA COMSPEC LOCALAPPDATA PATHEXT PROGRAMFILES SYSTEMROOT TEMP USERPROFILE";
/// How much of the end of stderr is kept to explain a failure.
const KEPT_BYTES: usize = 2048;
/// How long a server has to end once its input has.
const GRACE: Duration = Duration::from_secs(2);

/// Ends, with all that it started, when dropped.
pub(crate) struct Process {
    child: Box<dyn ChildWrapper>,
    stderr: Arc<Mutex<Vec<u8>>>,
    reading: JoinHandle<()>,
}

impl Process {
    pub(crate) fn start(
        words: &[String],
        folder: &Path,
        grants: &Grants,
    ) -> Result<(Self, (ChildStdout, ChildStdin))> {
        let (program, arguments) = words.split_first().context("the command is empty")?;
        let found = which::which_in(program, env::var_os("PATH"), folder);
        let mut command =
            Command::new(found.ok().with_context(|| format!("there is no program `{program}`"))?);
        let inherited =
            INHERITED.split(' ').flat_map(|name| [name.to_owned(), name.to_lowercase()]);
        command.args(arguments).current_dir(folder).env_clear();
        command.envs(inherited.filter_map(|name| Some((name.clone(), env::var_os(name)?))));
        command.envs(grants.variables()).envs(&grants.config);
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());

        let mut command = CommandWrap::from(command);
        // In a group of its own it also outlives a Ctrl-C that is meant for one step.
        #[cfg(unix)]
        command.wrap(process_wrap::tokio::ProcessGroup::leader());
        #[cfg(windows)]
        command.wrap(process_wrap::tokio::JobObject);
        let mut child = command
            .spawn()
            .with_context(|| format!("cannot run `{program}` in `{}`", folder.display()))?;
        let pipes = child.stdout().take().zip(child.stdin().take()).context("it has no pipes")?;
        let mut stream = child.stderr().take().context("it has no pipes")?;

        let stderr = Arc::<Mutex<Vec<u8>>>::default();
        let kept = stderr.clone();
        let reading = tokio::spawn(async move {
            let mut buffer = [0; KEPT_BYTES];
            while let Ok(count @ 1..) = stream.read(&mut buffer).await {
                let mut kept = kept.lock().unwrap_or_else(PoisonError::into_inner);
                kept.extend(&buffer[..count]);
                let excess = kept.len().saturating_sub(KEPT_BYTES);
                kept.drain(..excess);
            }
        });
        Ok((Self { child, stderr, reading }, pipes))
    }

    /// Lets it end by itself, and gives the last that it said.
    pub(crate) async fn finish(mut self) -> String {
        let _ = tokio::time::timeout(GRACE, &mut self.reading).await;
        let stderr = self.stderr.lock().unwrap_or_else(PoisonError::into_inner);
        String::from_utf8_lossy(&stderr).trim().to_owned()
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        // This fails only if they have all ended.
        let _ = self.child.start_kill();
    }
}
