//! A scratch project to run `trommel` in, cut off from the user's configuration and keys.

pub(crate) mod postgres;
pub(crate) mod provider;
pub(crate) mod script;
pub(crate) mod site;
pub(crate) mod stock;

use std::fmt;
use std::fs;
use std::io::{Seek, Write};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use serde_json::Value;
use tempfile::TempDir;

/// What finding a compiler or installing a package needs. No key or model is among them.
const INHERITED: &[&str] = &[
    "PATH",
    "HOME",
    "TROMMEL_RUSTC",
    "CARGO_HOME",
    "RUSTUP_HOME",
    "RUSTUP_TOOLCHAIN",
    "SSL_CERT_FILE",
    "PIP_CERT",
    "NODE_EXTRA_CA_CERTS",
];

/// An extractor that emits each input's text.
pub(crate) const ECHO: &str = r#"use trommel_sdk::prelude::*;

fn extract(input: &Input, out: &mut Output) -> Result<()> {
    out.emit(record! { "text": input.text() })
}
"#;

/// A file of this repository.
pub(crate) fn repository(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../..").join(path)
}

/// The cache that all tests share, so that the SDK and toolchains are built once.
pub(crate) fn cache() -> PathBuf {
    std::env::var_os("TROMMEL_CACHE")
        .map_or_else(|| Path::new(env!("CARGO_TARGET_TMPDIR")).join("cache"), PathBuf::from)
}

pub(crate) struct Project {
    root: TempDir,
}

impl Project {
    pub(crate) fn new() -> Self {
        let root = TempDir::new().unwrap();
        fs::create_dir(root.path().join("work")).unwrap();
        fs::create_dir(root.path().join("home")).unwrap();
        Self { root }
    }

    /// A path inside the working folder.
    pub(crate) fn path(&self, name: &str) -> PathBuf {
        self.root.path().join("work").join(name)
    }

    /// `TROMMEL_HOME`, which lies outside the working folder.
    pub(crate) fn home(&self) -> PathBuf {
        self.root.path().join("home")
    }

    pub(crate) fn write(&self, name: &str, contents: impl AsRef<[u8]>) -> &Self {
        let path = self.path(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, contents).unwrap();
        self
    }

    #[track_caller]
    pub(crate) fn read(&self, name: &str) -> String {
        fs::read_to_string(self.path(name)).unwrap()
    }

    #[track_caller]
    pub(crate) fn read_json(&self, name: &str) -> Value {
        serde_json::from_str(&self.read(name)).unwrap()
    }

    /// `trommel` with `arguments`, which are split as a shell would.
    pub(crate) fn command(&self, arguments: &str) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_trommel"));
        command
            .args(shlex::split(arguments).expect("quotes are balanced"))
            .current_dir(self.path(""))
            .stdin(Stdio::null())
            .env_clear()
            .envs(INHERITED.iter().filter_map(|name| Some((name, std::env::var_os(name)?))))
            .env("TROMMEL_HOME", self.home())
            .env("TROMMEL_CACHE", cache());
        command
    }

    /// Every file that it has and that holds `text`.
    pub(crate) fn files_with(&self, text: &str) -> Vec<PathBuf> {
        let paths = walkdir::WalkDir::new(self.root.path()).sort_by_file_name().into_iter();
        let holds = |path: &PathBuf| {
            fs::read(path).is_ok_and(|it| String::from_utf8_lossy(&it).contains(text))
        };
        paths.map(|entry| entry.unwrap().into_path()).filter(holds).collect()
    }

    pub(crate) fn run(&self, arguments: &str) -> Ran {
        self.command(arguments).ran()
    }
}

pub(crate) trait CommandExt {
    /// Gives the command `bytes` on stdin.
    fn input(&mut self, bytes: impl AsRef<[u8]>) -> &mut Self;
    /// Runs the command to its end.
    fn ran(&mut self) -> Ran;
}

impl CommandExt for Command {
    fn input(&mut self, bytes: impl AsRef<[u8]>) -> &mut Self {
        let mut file = tempfile::tempfile().unwrap();
        file.write_all(bytes.as_ref()).unwrap();
        file.rewind().unwrap();
        self.stdin(file)
    }

    fn ran(&mut self) -> Ran {
        let output = self.output().unwrap();
        Ran {
            arguments: format!("{:?}", self.get_args().collect::<Vec<_>>()),
            code: output.status.code(),
            stdout: String::from_utf8(output.stdout).unwrap(),
            stderr: String::from_utf8(output.stderr).unwrap(),
        }
    }
}

/// A finished command. Its assertions chain, and print the whole of it when they fail.
pub(crate) struct Ran {
    arguments: String,
    pub(crate) code: Option<i32>,
    pub(crate) stdout: String,
    pub(crate) stderr: String,
}

impl Ran {
    #[track_caller]
    pub(crate) fn exits(self, code: i32) -> Self {
        assert_eq!(self.code, Some(code), "{self}");
        self
    }

    /// Asserts that stderr holds `text`.
    #[track_caller]
    pub(crate) fn says(self, text: &str) -> Self {
        assert!(self.stderr.contains(text), "stderr lacks {text:?}\n{self}");
        self
    }

    /// Asserts that stdout holds `text`.
    #[track_caller]
    pub(crate) fn prints(self, text: &str) -> Self {
        assert!(self.stdout.contains(text), "stdout lacks {text:?}\n{self}");
        self
    }

    /// Stdout as one JSON value.
    #[track_caller]
    pub(crate) fn json(&self) -> Value {
        serde_json::from_str(&self.stdout).unwrap_or_else(|error| panic!("{error}\n{self}"))
    }

    /// Stdout as JSON Lines.
    #[track_caller]
    pub(crate) fn records(&self) -> Vec<Value> {
        let parse = |line| serde_json::from_str(line).unwrap_or_else(|e| panic!("{e}\n{self}"));
        self.stdout.lines().map(parse).collect()
    }
}

impl fmt::Display for Ran {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { arguments, code, stdout, stderr } = self;
        let stdout = trommel_error::clip(stdout, 4000);
        write!(f, "trommel {arguments}\nexit: {code:?}\n--- stdout\n{stdout}\n--- stderr\n{stderr}")
    }
}
