//! A real Postgres server on loopback, for as long as a test holds it.

use std::net::TcpListener;
use std::os::unix::process::CommandExt as _;
use std::path::PathBuf;
use std::process::Command;

use serde_json::Value;
use tempfile::TempDir;

use super::CommandExt;

pub(crate) const PASSWORD: &str = "hunter2";
/// Postgres refuses to run as root.
const NOBODY: u32 = 65534;

pub(crate) struct Postgres {
    folder: TempDir,
    port: u16,
}

impl Postgres {
    pub(crate) fn start() -> Self {
        let port = TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap().port();
        let server = Self { folder: TempDir::new().unwrap(), port };
        std::fs::write(server.folder.path().join("password"), PASSWORD).unwrap();
        if rustix::process::getuid().is_root() {
            std::os::unix::fs::chown(server.folder.path(), Some(NOBODY), Some(NOBODY)).unwrap();
        }
        let init = "data -U ada -A scram-sha-256 --pwfile password -E UTF8 --no-locale --no-sync";
        server.program("initdb").args(init.split(' ')).ran().exits(0);
        let options = format!("-h 127.0.0.1 -p {port} -k '' -F");
        let start = ["start", "-D", "data", "-l", "log", "-o", &options];
        server.program("pg_ctl").args(start).ran().exits(0);
        server
    }

    fn program(&self, name: &str) -> Command {
        // Debian keeps a server's programs off the `PATH`.
        let debian = std::fs::read_dir("/usr/lib/postgresql").into_iter().flatten().flatten();
        let debian = debian.map(|it| it.path().join("bin").join(name)).find(|it| it.exists());
        let mut command = Command::new(debian.unwrap_or(PathBuf::from(name)));
        if rustix::process::getuid().is_root() {
            command.uid(NOBODY).gid(NOBODY);
        }
        command.current_dir(self.folder.path());
        command
    }

    pub(crate) fn url(&self) -> String {
        format!("postgres://ada:{PASSWORD}@127.0.0.1:{}/postgres", self.port)
    }

    /// What psql prints, one row to a line and `|` between cells.
    #[track_caller]
    pub(crate) fn run(&self, sql: &str) -> String {
        let mut psql = self.program("psql");
        psql.env("PGTZ", "UTC").env("PGCLIENTENCODING", "UTF8");
        psql.args(["-XAtc", sql, &self.url()]).ran().exits(0).stdout.trim_end().into()
    }

    pub(crate) fn rows(&self, table: &str) -> Vec<Value> {
        let rows = self.run(&format!("SELECT to_json(t) FROM {table} t"));
        rows.lines().map(|line| line.parse().unwrap()).collect()
    }
}

impl Drop for Postgres {
    fn drop(&mut self) {
        self.program("pg_ctl").args(["stop", "-D", "data", "-m", "immediate"]).ran();
    }
}
