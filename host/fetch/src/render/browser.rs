//! Finds Chromium, starts it cut off from the network, and ends it.

use std::path::{Path, PathBuf};
use std::process::Stdio;
use std::time::Duration;

use anyhow::{Context, Result, anyhow, ensure};
use serde_json::json;
use tokio::io::AsyncReadExt;
use tokio::process::{Child, Command};
use tokio::sync::Mutex;
use tokio::time::timeout;
use trommel_error::{Hint, clip};

use super::connection::Connection;

const PROGRAMS: &[&str] = &[
    "chromium",
    "chromium-browser",
    "google-chrome",
    "google-chrome-stable",
    "/Applications/Chromium.app/Contents/MacOS/Chromium",
    "/Applications/Google Chrome.app/Contents/MacOS/Google Chrome",
];

const FLAGS: &[&str] = &[
    "--headless",
    "--remote-debugging-pipe",
    // Every connection would go to a proxy whose name does not resolve.
    "--proxy-server=http://none.invalid",
    "--proxy-bypass-list=<-loopback>",
    "--host-resolver-rules=MAP * ~NOTFOUND",
    "--webrtc-ip-handling-policy=disable_non_proxied_udp",
    "--force-webrtc-ip-handling-policy=disable_non_proxied_udp",
    "--disable-quic",
    "--disable-features=MediaRouter,LocalNetworkAccessChecks,BlockInsecurePrivateNetworkRequests,HttpsUpgrades",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--disable-extensions",
    "--disable-breakpad",
    "--disable-gpu",
    "--disable-dev-shm-usage",
    "--block-new-web-contents",
    "--no-first-run",
    "--password-store=basic",
    "--use-mock-keychain",
    // Only one tab is in front.
    "--disable-background-timer-throttling",
    "--disable-backgrounding-occluded-windows",
    "--disable-renderer-backgrounding",
    "--window-size=1366,900",
];

/// Chromium talks on descriptors 3 and 4, and exits when they close, so even after `kill -9`. The
/// shell outlives it to remove the profile, and to end whatever is left of its process group.
const WRAPPER: &str = r#"profile=$1; shift
"$@" 3<&0 4>&1 </dev/null >/dev/null
trap '' TERM; kill -TERM 0; sleep 0.1; rm -rf "$profile"; kill -KILL 0"#;

const START_TIMEOUT: Duration = Duration::from_secs(60);
const CLOSE_TIMEOUT: Duration = Duration::from_secs(5);

pub(super) struct Browser {
    pub connection: Connection,
    shell: Mutex<Child>,
}

/// The program that `TROMMEL_CHROMIUM` names, or else an installed Chromium or Chrome.
pub fn find_browser() -> Result<PathBuf> {
    ensure!(cfg!(unix), "rendering needs Linux or macOS");
    if let Some(named) = std::env::var_os("TROMMEL_CHROMIUM").filter(|it| !it.is_empty()) {
        return which::which(named).context("`TROMMEL_CHROMIUM` names no program");
    }
    (PROGRAMS.iter().find_map(|program| which::which(program).ok()))
        .context("neither Chromium nor Chrome is installed")
        .hint(
            "install one, as with `apt install chromium`, or set `TROMMEL_CHROMIUM` to its program",
        )
}

impl Browser {
    /// With a warning, if the system has not let it use its own sandbox.
    pub(super) async fn start() -> Result<(Self, Option<String>)> {
        let program = find_browser()?;
        // It refuses to start its sandbox as root.
        #[cfg(unix)]
        let is_root = rustix::process::geteuid().is_root();
        #[cfg(not(unix))]
        let is_root = false;
        match Self::launch(&program, !is_root).await {
            Err(error) if !is_root && format!("{error:#}").to_lowercase().contains("sandbox") => {
                let warning =
                    "this system does not let Chromium use its own sandbox, so it runs without";
                Ok((Self::launch(&program, false).await?, Some(warning.into())))
            }
            started => Ok((started?, None)),
        }
    }

    async fn launch(program: &Path, has_sandbox: bool) -> Result<Self> {
        let profile = tempfile::Builder::new().prefix("trommel-browser-").tempdir()?;
        let mut command = Command::new("sh");
        command.args(["-c", WRAPPER, "sh"]).args([profile.path(), program]).args(FLAGS);
        command.arg(format!("--user-data-dir={}", profile.path().display()));
        command.args((!has_sandbox).then_some("--no-sandbox"));
        // It needs none of the user's keys and settings.
        command.env_clear().envs(std::env::var_os("PATH").map(|path| ("PATH", path)));
        // It puts a socket under `TMPDIR`, whose path may have only about 100 bytes.
        command.env("HOME", profile.path()).env("TMPDIR", ".").current_dir(profile.path());
        #[cfg(unix)]
        command.process_group(0);
        let mut shell =
            command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn()?;
        let _ = profile.keep();
        let pipes = shell.stdin.take().zip(shell.stdout.take()).zip(shell.stderr.take());
        let ((to, from), mut errors) = pipes.context("its pipes are missing")?;
        let said = tokio::spawn(async move {
            let mut start = Vec::new();
            let _ = (&mut errors).take(4096).read_to_end(&mut start).await;
            let _ = tokio::io::copy(&mut errors, &mut tokio::io::sink()).await;
            String::from_utf8_lossy(&start).into_owned()
        });

        let browser = Self { connection: Connection::new(to, from), shell: shell.into() };
        let ready = browser.connection.call(
            None,
            "Browser.setDownloadBehavior",
            json!({ "behavior": "deny" }),
        );
        if let Ok(Ok(_)) = timeout(START_TIMEOUT, ready).await {
            return Ok(browser);
        }
        browser.close().await;
        let said = timeout(CLOSE_TIMEOUT, said).await.ok().and_then(Result::ok).unwrap_or_default();
        Err(anyhow!("`{}` did not start\n{}", program.display(), clip(said.trim(), 1000)))
    }

    pub(super) async fn close(&self) {
        self.connection.close();
        let mut shell = self.shell.lock().await;
        if timeout(CLOSE_TIMEOUT, shell.wait()).await.is_err() {
            #[cfg(unix)]
            if let Some(group) = shell.id().and_then(|id| rustix::process::Pid::from_raw(id as i32))
            {
                let _ = rustix::process::kill_process_group(group, rustix::process::Signal::KILL);
            }
        }
    }
}
