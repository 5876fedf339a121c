//! The command line that confines a program.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use tokio::process::Command;

use super::{Cell, Limits, MAX_PROCESSES};

const FOLDER: &str = "/program";
/// Of each folder that it can write to. They are held in memory.
const FOLDER_BYTES: u64 = 64 << 20;
/// Not all of `/usr` or `/etc`, where projects and secrets also live.
const SYSTEM: [&str; 12] = [
    "/bin",
    "/etc/alternatives",
    "/etc/ld.so.cache",
    "/lib",
    "/lib64",
    "/nix/store",
    "/usr/bin",
    "/usr/lib",
    "/usr/lib64",
    "/usr/local/lib",
    "/usr/share/nodejs",
    "/usr/share/zoneinfo",
];
/// User ids that neither distributions nor systemd hand out.
const SPARE_USERS: std::ops::Range<u32> = 60706..61184;

pub(super) struct Walls {
    bwrap: PathBuf,
    pub(super) prlimit: PathBuf,
    /// Only for root, whom the limit on processes does not bind, not even in a user namespace.
    setpriv: Option<PathBuf>,
}

impl Walls {
    pub(super) fn find() -> Result<Self> {
        let find = |program: &str, package: &str| {
            let found = which::which_global(program).ok().and_then(|path| path.canonicalize().ok());
            found.with_context(|| format!("`{program}`, from {package}, is not on the `PATH`"))
        };
        Ok(Self {
            bwrap: find("bwrap", "bubblewrap")?,
            prlimit: find("prlimit", "util-linux")?,
            setpriv: is_root().then(|| find("setpriv", "util-linux")).transpose()?,
        })
    }

    pub(super) fn around(&self, cell: &Cell<'_>, limits: Limits) -> Command {
        let mut command = Command::new(&self.bwrap);
        command.env_clear().current_dir("/");
        command.args(["--unshare-net", "--unshare-pid", "--unshare-ipc", "--unshare-uts"]);
        command.args(["--unshare-cgroup-try", "--die-with-parent", "--new-session"]);
        command.args(["--hostname", "trommel", "--cap-drop", "ALL"]);
        match self.setpriv {
            Some(_) => command.args(["--cap-add", "CAP_SETUID", "--cap-add", "CAP_SETGID"]),
            None => command.args(["--unshare-user", "--disable-userns"]),
        };
        self.mount(&mut command, cell);
        command.args(["--chdir", FOLDER, "--"]);
        if let Some(setpriv) = &self.setpriv {
            // Processes are counted by user, so runs side by side should not share one.
            let user =
                SPARE_USERS.start + std::process::id() % (SPARE_USERS.end - SPARE_USERS.start);
            command.arg(setpriv).args([format!("--reuid={user}"), format!("--regid={user}")]);
            command.args(["--clear-groups", "--inh-caps=-all", "--"]);
        }
        command.arg(&self.prlimit).args(["--core=0", &format!("--nproc={MAX_PROCESSES}")]);
        command.args([&format!("--data={}", limits.memory), "--"]);
        command.arg(cell.executable).args(&cell.arguments);
        command
    }

    fn mount(&self, command: &mut Command, cell: &Cell<'_>) {
        command.args(["--proc", "/proc", "--dev", "/dev"]);
        for folder in [FOLDER, "/tmp", "/dev/shm"] {
            command.args([
                "--perms",
                "1777",
                "--size",
                &FOLDER_BYTES.to_string(),
                "--tmpfs",
                folder,
            ]);
        }
        let own = cell.readable.iter().chain([&self.prlimit]).chain(&self.setpriv);
        for path in SYSTEM.map(Path::new).into_iter().chain(own.map(PathBuf::as_path)) {
            // Left to itself, bubblewrap would make folders that only their owner can enter.
            if let Some(parent) = path.parent() {
                command.arg("--dir").arg(parent);
            }
            command.arg("--ro-bind-try").args([path, path]);
        }
        for (name, path) in &cell.files {
            command.arg("--ro-bind").arg(path).arg(Path::new(FOLDER).join(name));
        }
        command.args(["--remount-ro", "/dev", "--remount-ro", "/"]);
    }
}

fn is_root() -> bool {
    #[cfg(unix)]
    return rustix::process::getuid().is_root();
    #[cfg(not(unix))]
    false
}
