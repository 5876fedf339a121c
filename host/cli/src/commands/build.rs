//! `trommel build`: a source file or a plugin's folder, to a component.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context as _, Result, anyhow};
use bytesize::ByteSize;
use trommel_compile::{Language, Role, Source};
use trommel_error::{Hint, usage};
use trommel_session::Session;

use crate::{Exit, terminal};

const ROLES: [Role; 3] = [Role::Extractor, Role::Tool, Role::Reader];

#[derive(clap::Args)]
pub(crate) struct Args {
    /// A source file, or a folder that `trommel new` made
    path: PathBuf,
    /// Where to write the component [default: beside the source]
    #[arg(short, long, value_name = "FILE.wasm")]
    out: Option<PathBuf>,
}

pub(crate) async fn run(args: Args, session: &Session) -> Result<Exit> {
    let plugin = Plugin::read(&args.path)?;
    let out = args.out.map_or_else(|| plugin.default_output(), Ok)?;
    if out.extension().is_none_or(|extension| extension != "wasm") {
        return Err(usage(anyhow!("the output `{}` must end in `.wasm`", out.display())));
    }
    let component = plugin.compile(session).await?;
    trommel_files::replace(&out, &component)?;
    let size = ByteSize(component.len() as u64);
    terminal::status(format_args!("built {} `{}` ({size})", plugin.role.name(), out.display()));
    mention_caveat(plugin.language);
    Ok(Exit::Done)
}

pub(super) fn mention_caveat(language: Language) {
    if let Some(caveat) = language.caveat() {
        terminal::status(format_args!("note: {caveat}"));
    }
}

/// The component that a source file or a plugin's folder compiles to.
pub(crate) async fn compile_path(session: &Session, path: &Path) -> Result<Vec<u8>> {
    Plugin::read(path)?.compile(session).await
}

/// A plugin's source on disk.
struct Plugin {
    file: PathBuf,
    text: String,
    language: Language,
    role: Role,
    /// The `.wit` file of the same name, if there is one.
    wit: Option<String>,
}

impl Plugin {
    fn read(path: &Path) -> Result<Self> {
        let file = if path.is_dir() { source_in(path)? } else { path.to_owned() };
        let language = Language::of_path(&file)
            .with_context(|| format!("`{}` is neither a folder nor a source file", file.display()))
            .hint("`trommel new` makes a folder to start from")?;
        let text = read_text(&file)?;
        let wit = file.with_extension("wit");
        let wit = wit.exists().then(|| read_text(&wit)).transpose()?;
        let role = match ROLES.into_iter().find(|role| file.ends_with(language.file_name(*role))) {
            Some(role) => role,
            None if wit.is_some() => Role::Tool,
            None => language.role_of(&text),
        };
        Ok(Self { wit: wit.filter(|_| role == Role::Tool), file, text, language, role })
    }

    async fn compile(&self, session: &Session) -> Result<Vec<u8>> {
        let name = self.file.to_string_lossy();
        let source = Source::new(&self.text, &name, self.language, self.role);
        let built =
            session.compiler().build(&Source { wit: self.wit.as_deref(), ..source }).await?;
        built.map_err(|diagnostics| anyhow!("`{name}` does not compile\n\n{diagnostics}"))
    }

    /// Tools and readers share a folder once installed, so `weather/tool.rs` is `weather.wasm`.
    fn default_output(&self) -> Result<PathBuf> {
        let file = self.file.canonicalize()?;
        Ok(match file.parent().and_then(Path::file_name) {
            Some(folder)
                if self.role != Role::Extractor
                    && file.ends_with(self.language.file_name(self.role)) =>
            {
                self.file.with_file_name(folder).with_added_extension("wasm")
            }
            _ => self.file.with_extension("wasm"),
        })
    }
}

fn source_in(folder: &Path) -> Result<PathBuf> {
    let names =
        Language::ALL.iter().flat_map(|language| ROLES.map(|role| language.file_name(role)));
    let found: Vec<_> = names.map(|name| folder.join(name)).filter(|file| file.exists()).collect();
    match &found[..] {
        [file] => Ok(file.clone()),
        [] => Err(anyhow!(
            "`{}` holds no `extractor`, `tool` or `reader` source file",
            folder.display()
        )),
        _ => Err(anyhow!("`{}` holds more than one plugin", folder.display())),
    }
    .hint("name the source file instead")
}

/// The text of a file, without a byte order mark.
pub(super) fn read_text(path: &Path) -> Result<String> {
    let text =
        fs::read_to_string(path).with_context(|| format!("cannot read `{}`", path.display()))?;
    Ok(text.trim_start_matches('\u{feff}').to_owned())
}
