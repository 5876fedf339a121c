//! A plugin on disk: a component, a source file, or a project.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context as _, Result, anyhow};
use trommel_compile::{Language, Project, Role, Source, WANTED_GRANTS};
use trommel_error::{Hint, hinted};
use trommel_session::Session;
use trommel_toolbox::Component;

/// What a person wrote.
pub(super) struct Plugin {
    pub language: Language,
    pub role: Role,
    form: Form,
}

enum Form {
    File {
        file: PathBuf,
        text: String,
        /// The `.wit` file of the same name, if there is one.
        wit: Option<String>,
    },
    Project(Project),
}

/// What to do about a project, as building one runs its build scripts.
#[derive(Clone, Copy)]
pub(super) enum Projects {
    Build,
    UseAsBuilt,
}

impl Plugin {
    pub(super) fn read(path: &Path) -> Result<Self> {
        if let Some(project) = Project::find(path) {
            return Ok(Self {
                language: project.language,
                role: project.role,
                form: Form::Project(project),
            });
        }
        let file = if path.is_dir() { source_in(path)? } else { path.to_owned() };
        let language = Language::of_path(&file)
            .with_context(|| format!("`{}` is neither a folder nor a source file", file.display()))
            .hint("`trommel new` makes a folder to start from")?;
        let text = read_text(&file)?;
        let wit = file.with_extension("wit");
        let wit = wit.exists().then(|| read_text(&wit)).transpose()?;
        let role =
            match Role::ALL.into_iter().find(|role| file.ends_with(language.file_name(*role))) {
                Some(role) => role,
                None if wit.is_some() => Role::Tool,
                None => language.role_of(&text),
            };
        let wit = wit.filter(|_| role == Role::Tool);
        Ok(Self { language, role, form: Form::File { file, text, wit } })
    }

    pub(super) async fn compile(&self, session: &Session, projects: Projects) -> Result<Vec<u8>> {
        let (name, built, wanted) = match (&self.form, projects) {
            (Form::Project(project), Projects::UseAsBuilt) => return project.built(),
            (Form::Project(project), Projects::Build) => {
                let built = session.compiler().build_project(project).await?;
                (project.folder.display(), built, project.folder.join(WANTED_GRANTS))
            }
            (Form::File { file, text, wit }, _) => {
                let name = file.to_string_lossy();
                let source = Source {
                    wit: wit.as_deref(),
                    ..Source::new(text, &name, self.language, self.role)
                };
                (file.display(), session.compiler().build(&source).await?, wanted_beside(file))
            }
        };
        let mut wasm = built.map_err(|diagnostics| {
            let error = anyhow!("`{name}` does not compile\n\n{diagnostics}");
            if matches!(self.form, Form::File { .. }) && diagnostics.want_more_files() {
                return hinted(
                    error,
                    "`trommel new --project` starts a plugin that can have modules and packages",
                );
            }
            error
        })?;
        Component::declare_wanted(&mut wasm, &wanted)?;
        Ok(wasm)
    }

    /// Tools and readers share a folder once installed, so `weather/tool.rs` is `weather.wasm`.
    pub(super) fn default_output(&self) -> Result<PathBuf> {
        let file = match &self.form {
            Form::Project(project) => return project.component_path(),
            Form::File { file, .. } => file,
        };
        let real = file.canonicalize()?;
        Ok(match real.parent().and_then(Path::file_name) {
            Some(folder)
                if self.role != Role::Extractor
                    && real.ends_with(self.language.file_name(self.role)) =>
            {
                file.with_file_name(folder).with_added_extension("wasm")
            }
            _ => file.with_extension("wasm"),
        })
    }
}

fn wanted_beside(file: &Path) -> PathBuf {
    file.with_extension("grants.toml")
}

/// The component at `path`, built first if that is source.
pub(super) async fn read_component(
    session: &Session,
    path: &Path,
    projects: Projects,
) -> Result<Component> {
    if path.extension().is_some_and(|extension| extension == "wasm") {
        let component = Component::read(path)?;
        let mut wasm = component.wasm.into();
        Component::declare_wanted(&mut wasm, &wanted_beside(path))?;
        return Ok(Component { wasm: wasm.into(), ..component });
    }
    let wasm = Plugin::read(path)?.compile(session, projects).await?;
    // Every tool that `trommel new` starts is `NAME/tool.rs`.
    let path = path.canonicalize()?;
    let named = match path.file_stem() {
        Some(stem) if path.is_file() && stem != "tool" => Some(stem),
        _ if path.is_file() => path.parent().and_then(Path::file_name),
        _ => path.file_name(),
    };
    Ok(Component::new(named.unwrap_or_default().to_string_lossy(), wasm))
}

fn source_in(folder: &Path) -> Result<PathBuf> {
    let names =
        Language::ALL.iter().flat_map(|language| Role::ALL.map(|role| language.file_name(role)));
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
