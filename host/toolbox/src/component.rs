//! A plugin's file, and what lies beside it.

use std::fs;
use std::io::ErrorKind;
use std::path::Path;

use anyhow::{Context, Result, ensure};
use bytes::Bytes;
use bytesize::ByteSize;
use trommel_compile::{add_section, section};
use trommel_sandbox::{Grants, MAX_COMPONENT_BYTES, Plugin, Sandbox};

const WANTED_SECTION: &str = "trommel:grants";
const WIT_SECTION: &str = "trommel:wit";

/// A plugin's code.
#[derive(Clone)]
pub struct Component {
    /// What its file is called, without `.wasm`.
    pub name: String,
    pub wasm: Bytes,
    /// A WIT file with doc comments for it.
    pub wit: Option<String>,
}

impl Component {
    pub fn new(name: impl Into<String>, wasm: impl Into<Bytes>) -> Self {
        Self { name: name.into(), wasm: wasm.into(), wit: None }
    }

    /// Reads `NAME.wasm`, and `NAME.wit` if that lies beside it.
    pub fn read(path: &Path) -> Result<Self> {
        let metadata = fs::metadata(path).with_context(|| cannot_read(path))?;
        ensure!(metadata.is_file(), "`{}` is not a file", path.display());
        let limit = ByteSize(MAX_COMPONENT_BYTES);
        ensure!(metadata.len() <= limit.0, "`{}` is larger than {limit}", path.display());
        let wasm = fs::read(path).with_context(|| cannot_read(path))?;
        let wit = read_if_present(&path.with_extension("wit"))?;
        Ok(Self { wit, ..Self::new(stem(path), wasm) })
    }

    pub(crate) fn hash(&self) -> String {
        blake3::hash(&self.wasm).to_string()
    }

    /// The grants that it says it wants, which it has only if they are given.
    pub fn wanted(&self) -> Result<Grants> {
        let declared = section(&self.wasm, WANTED_SECTION).unwrap_or_default();
        parse_wanted(str::from_utf8(declared)?).context("the grants that it wants cannot be read")
    }

    /// Adds to `wasm` the grants that the file at `path` asks for, if there is such a file.
    pub fn declare_wanted(wasm: &mut Vec<u8>, path: &Path) -> Result<()> {
        if let Some(text) = read_if_present(path)? {
            parse_wanted(&text).with_context(|| cannot_read(path))?;
            add_section(wasm, WANTED_SECTION, text.as_bytes());
        }
        Ok(())
    }

    /// Its code, with its WIT file in it.
    pub fn as_one_file(&self) -> Vec<u8> {
        let mut wasm = self.wasm.to_vec();
        self.wit.iter().for_each(|wit| add_section(&mut wasm, WIT_SECTION, wit.as_bytes()));
        wasm
    }

    pub(crate) async fn load(&self, sandbox: &Sandbox) -> Result<Plugin> {
        let carried = || str::from_utf8(section(&self.wasm, WIT_SECTION)?).ok();
        sandbox.load_plugin(&self.wasm, self.wit.as_deref().or_else(carried), read_feed).await
    }
}

pub(crate) fn stem(path: &Path) -> String {
    path.file_stem().unwrap_or_default().to_string_lossy().into_owned()
}

fn read_feed(body: &[u8], url: Option<&str>, content_type: Option<&str>) -> Result<String> {
    let feed =
        trommel_read::feed::parse(body, url, trommel_read::Labels { stated: None, content_type })?;
    Ok(serde_json::to_string(&feed.entries)?)
}

fn parse_wanted(text: &str) -> Result<Grants> {
    const KEYS: [&str; 7] = ["http", "read", "write", "env", "secrets", "store", "config"];
    let table: toml::Table = text.parse()?;
    for key in table.keys() {
        ensure!(KEYS.contains(&key.as_str()), "`{key}` is none of `{}`", KEYS.join("`, `"));
    }
    Ok(table.try_into()?)
}

pub(crate) fn read_if_present(path: &Path) -> Result<Option<String>> {
    match fs::read_to_string(path) {
        Err(error) if error.kind() == ErrorKind::NotFound => Ok(None),
        read => read.map(Some).with_context(|| cannot_read(path)),
    }
}

pub(crate) fn cannot_read(path: &Path) -> String {
    format!("cannot read `{}`", path.display())
}
