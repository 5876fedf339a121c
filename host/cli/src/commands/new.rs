//! `trommel new`: a folder with a plugin that works as it is.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context as _, Result, anyhow};
use serde_json::json;
use trommel_compile::{Language, Project, Role};
use trommel_error::{hinted, usage};
use trommel_session::Session;

use super::build::mention_caveat;
use super::plugin::read_text;
use super::test::EXAMPLES;
use crate::{Exit, terminal};

#[derive(clap::Args)]
pub(crate) struct Args {
    #[command(subcommand)]
    kind: Kind,
    /// Make a Cargo, Python or npm project, which can have modules and dependencies
    #[arg(long, global = true)]
    project: bool,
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
        /// Export the functions of the world in this WIT file; in a project, also a folder with `deps/`
        #[arg(long, value_name = "PATH")]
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

pub(crate) async fn run(Args { kind, project }: Args, session: &Session) -> Result<Exit> {
    let common = match kind {
        Kind::Extractor(common) => extractor(&common, project).map(|()| common),
        Kind::Tool { common, wit } => tool(&common, project, wit.as_deref()).map(|()| common),
        Kind::Reader { folder } => {
            let common = Common { folder, lang: Language::Rust };
            reader(&common, project, session).map(|()| common)
        }
    }?;
    if !project {
        mention_caveat(common.lang);
    }
    Ok(Exit::Done)
}

impl Common {
    /// Makes the folder, with `extra` beside the code. Gives it as a shell would need it.
    fn create(
        &self,
        role: Role,
        is_project: bool,
        wit: Option<&Path>,
        extra: Option<(&str, String)>,
    ) -> Result<String> {
        let Self { folder, lang } = self;
        let (name, file) = (name_of(folder)?, lang.file_name(role));
        let project = Project { folder: folder.clone(), language: *lang, role };
        let files = match wit {
            _ if is_project => project.template(name, wit),
            Some(path) if path.is_dir() => Err(usage(anyhow!("a folder of WIT needs `--project`"))),
            Some(path) => read_text(path).and_then(|wit| {
                Ok(vec![
                    (file, lang.skeleton(&wit, &path.to_string_lossy())?),
                    ("tool.wit".into(), wit),
                ])
            }),
            None => Ok(vec![(file, lang.template(role, name))]),
        };
        let mut files = files.with_context(|| {
            format!("cannot make a tool of `{}`", wit.unwrap_or(folder).display())
        })?;
        files.extend(extra.map(|(name, text)| (name.into(), text)));
        let shown = create(folder, &files)?;
        if is_project {
            project.write_sdk()?;
            let command = project.test_command();
            terminal::status(format_args!(
                "test it:\n  (cd {shown} && {command})\nbuild it:\n  trommel build {shown}"
            ));
        }
        Ok(shown)
    }
}

fn extractor(common: &Common, is_project: bool) -> Result<()> {
    let name = name_of(&common.folder)?;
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
    let shown = common.create(
        Role::Extractor,
        is_project,
        None,
        Some(("schema.json", format!("{schema:#}\n"))),
    )?;
    terminal::status(format_args!(
        "try it:\n  echo 'apples 3' | trommel extract - --as lines --extractor {shown}"
    ));
    Ok(())
}

fn tool(common: &Common, is_project: bool, wit: Option<&Path>) -> Result<()> {
    let name = name_of(&common.folder)?;
    let is_plain = |c: char| c.is_ascii_alphanumeric() || c == '-' || c == '_';
    if !name.starts_with(|c: char| c.is_ascii_alphabetic()) || !name.chars().all(is_plain) {
        let hint = "start with a letter, and go on with letters, digits, `-` and `_`";
        return Err(usage(hinted(anyhow!("`{name}` cannot name a tool"), hint)));
    }
    let example = json!({ "arguments": { "text": "one two" }, "data": { "words": 2 } });
    let examples = wit.is_none().then(|| (EXAMPLES, format!("{example}\n")));
    let shown = common.create(Role::Tool, is_project, wit, examples)?;
    if wit.is_none() {
        terminal::status(format_args!(
            "try it:\n  trommel call {shown} '{{\"text\": \"one two\"}}'\n  trommel test {shown}"
        ));
    }
    terminal::status(format_args!(
        "install it:\n  trommel build {shown}\n  trommel tools add {shown}/{name}.wasm"
    ));
    Ok(())
}

fn reader(common: &Common, is_project: bool, session: &Session) -> Result<()> {
    let name = name_of(&common.folder)?;
    let shown = common.create(Role::Reader, is_project, None, None)?;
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
        trommel_files::replace(&path, text.as_bytes())?;
        terminal::status(format_args!("created `{}`", path.display()));
    }
    // A bare name could be taken for that of a bundled or installed plugin.
    Ok(shlex::try_quote(&Path::new(".").join(folder.components().as_path()).to_string_lossy())?
        .into_owned())
}
