//! `trommel new`: a folder with a plugin that works as it is.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context as _, Result, anyhow};
use serde_json::json;
use trommel_compile::{Language, Role};
use trommel_error::{hinted, usage};
use trommel_session::Session;

use super::build::{mention_caveat, read_text};
use crate::{Exit, terminal};

#[derive(clap::Args)]
pub(crate) struct Args {
    #[command(subcommand)]
    kind: Kind,
}

#[derive(clap::Subcommand)]
enum Kind {
    /// An extractor and its schema
    #[command(after_help = "Example:\n  trommel new extractor access-log")]
    Extractor(Common),
    /// A tool for agents
    #[command(after_help = "Example:\n  trommel new tool weather")]
    Tool {
        #[command(flatten)]
        common: Common,
        /// Export the functions of this WIT file's world
        #[arg(long, value_name = "FILE")]
        wit: Option<PathBuf>,
    },
    /// A reader for a format of your own, in Rust
    #[command(after_help = "Example:\n  trommel new reader vcard")]
    Reader {
        /// The folder to make, which also names the plugin
        #[arg(value_name = "NAME")]
        folder: PathBuf,
    },
}

#[derive(clap::Args)]
struct Common {
    /// The folder to make, which also names the plugin
    #[arg(value_name = "NAME")]
    folder: PathBuf,
    /// The language to write it in
    #[arg(long, value_name = "LANGUAGE", default_value_t)]
    lang: Language,
}

pub(crate) async fn run(args: Args, session: &Session) -> Result<Exit> {
    let common = match args.kind {
        Kind::Extractor(common) => extractor(&common).map(|()| common),
        Kind::Tool { common, wit } => tool(&common, wit.as_deref()).map(|()| common),
        Kind::Reader { folder } => return reader(&folder, session).map(|()| Exit::Done),
    }?;
    mention_caveat(common.lang);
    Ok(Exit::Done)
}

fn extractor(Common { folder, lang }: &Common) -> Result<()> {
    let name = name_of(folder)?;
    let schema = json!({
        "$schema": "https://json-schema.org/draft/2020-12/schema",
        "title": name,
        "type": "object",
        "properties": {
            "name": { "type": "string", "description": "The first word of the line." },
            "count": { "type": "integer", "minimum": 0, "description": "The number after it." },
        },
        "required": ["name", "count"],
        "additionalProperties": false,
    });
    let source = (lang.file_name(Role::Extractor), lang.template(Role::Extractor, name));
    let shown = create(folder, &[source, ("schema.json".to_owned(), format!("{schema:#}\n"))])?;
    terminal::status(format_args!(
        "try it:\n  echo 'apples 3' | trommel extract - --as lines --extractor {shown}"
    ));
    Ok(())
}

fn tool(Common { folder, lang }: &Common, wit: Option<&Path>) -> Result<()> {
    let name = name_of(folder)?;
    let is_plain = |c: char| c.is_ascii_alphanumeric() || c == '-' || c == '_';
    if !name.starts_with(|c: char| c.is_ascii_alphabetic()) || !name.chars().all(is_plain) {
        let hint = "start with a letter, and go on with letters, digits, `-` and `_`";
        return Err(usage(hinted(anyhow!("`{name}` cannot name a tool"), hint)));
    }
    let file = lang.file_name(Role::Tool);
    let shown = if let Some(path) = wit {
        let wit = read_text(path)?;
        let skeleton = lang.skeleton(&wit, &path.to_string_lossy());
        let skeleton =
            skeleton.with_context(|| format!("cannot make a tool of `{}`", path.display()))?;
        create(folder, &[(file, skeleton), ("tool.wit".to_owned(), wit)])?
    } else {
        let shown = create(folder, &[(file, lang.template(Role::Tool, name))])?;
        terminal::status(format_args!(
            "try it:\n  trommel call {shown} '{{\"text\": \"one two\"}}'"
        ));
        shown
    };
    terminal::status(format_args!(
        "install it:\n  trommel build {shown}\n  trommel tools add {shown}/{name}.wasm"
    ));
    Ok(())
}

fn reader(folder: &Path, session: &Session) -> Result<()> {
    let (name, lang) = (name_of(folder)?, Language::Rust);
    let shown =
        create(folder, &[(lang.file_name(Role::Reader), lang.template(Role::Reader, name))])?;
    terminal::status(format_args!(
        "try it:\n  echo 'name: Ada' | trommel extract - --reader {shown} --fields name\n\
         install it:\n  trommel build {shown} --out {}",
        shlex::try_quote(
            &session.home.join("readers").join(name).with_added_extension("wasm").to_string_lossy()
        )?
    ));
    Ok(())
}

fn name_of(folder: &Path) -> Result<&str> {
    let name = folder.file_name().and_then(|name| name.to_str());
    name.with_context(|| format!("`{}` does not end in a name", folder.display())).map_err(usage)
}

/// Makes `folder` with `files` in it, and returns it as a shell would need it.
fn create(folder: &Path, files: &[(String, String)]) -> Result<String> {
    let shown = folder.to_string_lossy();
    if fs::read_dir(folder).is_ok_and(|mut entries| entries.next().is_some()) {
        return Err(hinted(anyhow!("`{shown}` already exists"), "choose another name"));
    }
    trommel_files::refuse_links(folder.parent().unwrap_or(folder), folder)?;
    fs::create_dir_all(folder).with_context(|| format!("cannot create `{shown}`"))?;
    for (name, text) in files {
        let path = folder.join(name);
        fs::write(&path, text).with_context(|| format!("cannot write `{}`", path.display()))?;
        terminal::status(format_args!("created `{}`", path.display()));
    }
    // A bare name could be taken for that of a bundled or installed plugin.
    Ok(shlex::try_quote(&Path::new(".").join(folder.components().as_path()).to_string_lossy())?
        .into_owned())
}
