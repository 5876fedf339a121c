//! Guests that carry an interpreter: type-check, componentize, then compose with the bridges.

mod compose;
mod findings;
mod store;

use std::path::Path;
use std::{fs, slice};

use anyhow::{Result, bail};
use store::Stored;
use tempfile::TempDir;
use tokio::task::spawn_blocking;
use trommel_error::clip;

use crate::context::BuildContext;
use crate::{
    Built, Confined, Diagnostic, Diagnostics, Ending, Installed, Program, Project, Runtime, Source,
};

/// The worlds to build against, laid out as the componentizers want them.
const WIT: [(&str, &str); 3] = [
    ("wit/guests.wit", include_str!("../../../../plugins/bridge/guests.wit")),
    ("wit/deps/bridge.wit", include_str!("../../../../plugins/bridge/wit/bridge.wit")),
    ("wit/deps/plugin.wit", include_str!("../../../../wit/plugin.wit")),
];

/// The path and text of each file in the scratch folder.
pub(crate) type Files = Vec<(&'static str, String)>;

/// How one language is built. Both steps report errors as [`findings`].
pub(crate) struct Recipe {
    /// The SDK, the author's file as `guest.*`, and what joins them.
    pub(crate) files: fn(&Source<'_>) -> Files,
    pub(crate) check: Step,
    /// Leaves `guest.wasm` in the scratch folder.
    pub(crate) componentize: Step,
    /// What `doctor` looks after besides the programs of the steps.
    pub(crate) extras: &'static [Program],
    /// Gets a project's dependencies with this runtime, and adds to the scratch folder.
    pub(crate) prepare_project: fn(&Project, &Runtime, &Path) -> Result<()>,
    /// What a project goes through in place of `check`. The source's name is its main file.
    pub(crate) project_steps: &'static [Step],
}

/// One run of a program in the scratch folder.
pub(crate) struct Step {
    pub(crate) program: Program,
    pub(crate) command: fn(&Installed, &Source<'_>, &Path) -> Confined,
}

/// The path and text of files in `plugins/$folder`.
macro_rules! sdk_files {
    ($folder:literal: $($path:literal),+ $(,)?) => {
        &[$(($path, include_str!(concat!("../../../../plugins/", $folder, "/", $path)))),+]
    };
}
pub(crate) use sdk_files;

/// The world in `guests.wit` that `source` is built against.
pub(crate) fn world(source: &Source<'_>) -> String {
    format!("{}-guest", source.role.name())
}

impl Recipe {
    pub(crate) fn programs(&self) -> impl Iterator<Item = Program> + use<> {
        [self.check.program, self.componentize.program]
            .into_iter()
            .chain(self.extras.iter().copied())
    }

    pub(crate) async fn install(&self, context: &BuildContext) -> Result<()> {
        for program in self.programs() {
            program.install(context).await?;
        }
        Ok(())
    }

    pub(crate) async fn install_for_building(&self, context: &BuildContext) -> Result<()> {
        self.check.program.install(context).await?;
        self.componentize.program.install(context).await
    }

    pub(crate) fn ready(&self, cache: &Path) -> Result<()> {
        self.check.program.find(cache)?;
        self.componentize.program.find(cache).map(drop)
    }

    pub(crate) async fn check(&self, cache: &Path, source: &Source<'_>) -> Result<Diagnostics> {
        let scratch = lay_out(&self.all_files(source))?;
        self.check.run(cache, source, scratch.path()).await
    }

    pub(crate) async fn build(&self, context: &BuildContext, source: &Source<'_>) -> Result<Built> {
        if source.wit.is_some() {
            let refusal = Diagnostic::general("only a tool in Rust can export a WIT file's world");
            return Ok(Err(refusal.help("remove the `.wit` file to offer typed functions").into()));
        }
        let files = self.all_files(source);
        let stored = Stored::new(&context.cache, self, source, &files);
        if let Some(component) = stored.load() {
            return Ok(Ok(component));
        }
        self.ready(&context.cache)?;
        let scratch = lay_out(&files)?;
        let work = self.run(slice::from_ref(&self.check), &context.cache, source, scratch.path());
        let built = context.step(&format!("building `{}`", source.name), work).await?;
        if let Ok(component) = &built {
            // Without a usable cache, the next build is only slower.
            let _ = stored.save(component);
        }
        Ok(built)
    }

    pub(crate) async fn build_project(
        &self,
        context: &BuildContext,
        project: &Project,
    ) -> Result<Built> {
        for step in self.project_steps.iter().chain([&self.componentize]) {
            step.program.install(context).await?;
        }
        let main = project.main_file().canonicalize()?;
        let (text, name) = (fs::read_to_string(&main)?, main.to_string_lossy());
        let source = Source::new(&text, &name, project.language, project.role);
        let scratch = lay_out(&self.all_files(&source))?;
        let work = async {
            let runtime = self.componentize.program.find(&context.cache)?.runtime;
            let (prepare, project, folder) =
                (self.prepare_project, project.clone(), scratch.path().to_owned());
            spawn_blocking(move || prepare(&project, &runtime, &folder)).await??;
            self.run(self.project_steps, &context.cache, &source, scratch.path()).await
        };
        context.step(&format!("building `{}`", project.folder.display()), work).await
    }

    /// Takes `steps`, then makes the component.
    async fn run(
        &self,
        steps: &[Step],
        cache: &Path,
        source: &Source<'_>,
        scratch: &Path,
    ) -> Result<Built> {
        for step in steps.iter().chain([&self.componentize]) {
            let errors = step.run(cache, source, scratch).await?;
            if !errors.is_empty() {
                return Ok(Err(errors));
            }
        }
        let (guest, role) = (fs::read(scratch.join("guest.wasm"))?, source.role);
        spawn_blocking(move || compose::with_bridges(&guest, role)).await?.map(Ok)
    }

    fn all_files(&self, source: &Source<'_>) -> Files {
        let mut files = (self.files)(source);
        files.extend(WIT.map(|(path, text)| (path, text.to_owned())));
        files
    }
}

impl Step {
    async fn run(&self, cache: &Path, source: &Source<'_>, scratch: &Path) -> Result<Diagnostics> {
        let command = (self.command)(&self.program.find(cache)?, source, scratch);
        let finished = command.run().await?;
        let output = format!("{}\n{}", finished.stdout, finished.stderr);
        let (program, errors) = (self.program.name(), findings::read(&output, source));
        let trouble = match finished.ending {
            Ending::Exited(0) => return Ok(Diagnostics::default()),
            _ if !errors.is_empty() => return Ok(errors),
            Ending::TimedOut => format!("{program} ran out of time"),
            Ending::Killed => format!("{program} ran out of memory or stack"),
            // WebAssembly only runs here in order to run the author's top level.
            Ending::Exited(_) if output.contains("wasm backtrace") => {
                "the top level of the file crashed, or called the SDK".to_owned()
            }
            Ending::Exited(_) => bail!("{program} failed: {}", clip(output.trim(), 2000)),
        };
        let help =
            "the top level runs once, while the component is built: do the work in functions";
        Ok(Diagnostic::general(trouble).help(help).into())
    }
}

fn lay_out(files: &Files) -> Result<TempDir> {
    let scratch = TempDir::new()?;
    for (name, text) in files {
        let path = scratch.path().join(name);
        fs::create_dir_all(path.parent().unwrap_or(scratch.path()))?;
        fs::write(path, text)?;
    }
    Ok(scratch)
}
