//! Rust guests: the author's file and an export, compiled against the prebuilt SDK.

mod component;
mod export;
mod messages;
pub(crate) mod project;
mod rustc;
mod sdk;
mod tokens;
mod toolchain;
mod wit;
mod workspace;

use std::path::Path;
use std::process::Command;
use std::sync::Arc;

use anyhow::{Context, Result, ensure};
use messages::Unit;
use rustc::Goal;
use sdk::Sdk;
use tokens::Survey;
use tokio::sync::OnceCell;
use tokio::task::spawn_blocking;
use toolchain::{TARGET, Toolchain};
use trommel_error::Hint;

use crate::context::BuildContext;
use crate::texts::Texts;
use crate::{Built, Diagnostic, Diagnostics, Project, Requirement, Source};
pub(crate) use workspace::lock;

pub(crate) const TEXTS: Texts = Texts {
    name: "rust",
    extension: "rs",
    extractor_guide: concat!(include_str!("texts/extractor.md"), include_str!("../feed_entry.md")),
    tool_guide: include_str!("texts/tool.md"),
    extractor_template: include_str!("texts/extractor.rs"),
    tool_template: include_str!("texts/tool.rs"),
    keywords: "abstract as async await become box break const continue crate do dyn else enum \
        extern false final fn for gen if impl in let loop macro match mod move mut override priv \
        pub ref return self static struct super trait true try type typeof unsafe unsized use \
        virtual where while yield",
    extractor_signs: &["fn extract("],
    tool_sign: "pub fn ",
    caveat: None,
    recipe: None,
    layout: project::LAYOUT,
};

/// See [`Language::skeleton`](crate::Language::skeleton).
pub(crate) fn skeleton(wit: &str, name: &str) -> Result<String> {
    Ok(format!("{}\n{}", wit::HEADER, wit::Package::parse(wit, name)?.skeleton()?))
}

const FIX: &str = "`trommel doctor --fix` gets what is missing";

pub(crate) struct Rust {
    context: Arc<BuildContext>,
    sdk: OnceCell<Sdk>,
}

impl Rust {
    pub(crate) fn new(context: Arc<BuildContext>) -> Self {
        Self { context, sdk: OnceCell::new() }
    }

    /// Whether there is a compiler, or the user has named one.
    pub(crate) fn is_expected(&self) -> bool {
        self.sdk.initialized()
            || toolchain::chosen().is_some()
            || Toolchain::find(&self.context.cache).is_ok()
    }

    pub(crate) async fn ready(&self) -> Result<()> {
        self.built_sdk().await.map(drop)
    }

    pub(crate) async fn build(&self, source: &Source<'_>) -> Result<Built> {
        let wit_name = Path::new(source.name).with_extension("wit").display().to_string();
        let docs =
            match source.wit.map(|wit| wit::Package::parse(wit, &wit_name)?.docs()).transpose() {
                Ok(docs) => docs,
                Err(error) => return Ok(Err(Diagnostic::general(error.to_string()).into())),
            };
        let (module, role) = (self.compile(source, Goal::Build).await?, source.role);
        Ok(spawn_blocking(move || component::encode(&module?, role, docs)).await?)
    }

    pub(crate) async fn build_project(&self, project: &Project) -> Result<Built> {
        let (toolchain, owned) = (self.sdk().await?.toolchain.clone(), project.clone());
        let work = spawn_blocking(move || project::build(&owned, &toolchain));
        self.context
            .step(&format!("building `{}` with cargo", project.folder.display()), work)
            .await?
    }

    pub(crate) async fn check(&self, source: &Source<'_>) -> Result<Diagnostics> {
        Ok(self.compile(source, Goal::Check).await?.err().unwrap_or_default())
    }

    pub(crate) async fn check_program(&self, text: &str, name: &str) -> Result<Diagnostics> {
        match self.admit(text, name).await? {
            Ok(_) => {
                rustc::program(&self.sdk().await?.toolchain, &Unit { text, name, export: None })
                    .await
            }
            Err(errors) => Ok(errors),
        }
    }

    async fn compile(&self, source: &Source<'_>, goal: Goal) -> Result<Built> {
        let Source { text, name, .. } = *source;
        let export = self.admit(text, name).await?.and_then(|survey| export::of(source, &survey));
        match export {
            Ok(export) => {
                let unit = Unit { text, name, export: Some(export) };
                rustc::plugin(self.built_sdk().await?, &unit, goal).await
            }
            Err(errors) => Ok(Err(errors)),
        }
    }

    /// Decides by its tokens whether rustc may expand a file.
    async fn admit(&self, text: &str, name: &str) -> Result<Result<Survey, Diagnostics>> {
        /// Leaves rustc nothing to do but parse.
        const DISABLE: &str = "#![cfg(false)] ";
        match tokens::survey(text, name) {
            Some(survey) if survey.refusals.is_empty() => return Ok(Ok(survey)),
            Some(survey) => return Ok(Err(Diagnostics(survey.refusals))),
            None => {}
        }
        // Only rustc can say well why a file does not lex.
        let unit = Unit { text: &format!("{DISABLE}{text}"), name, export: None };
        let mut errors = rustc::program(&self.sdk().await?.toolchain, &unit).await?;
        for error in &mut errors.0 {
            error.rendered = error.rendered.replace(DISABLE, "");
        }
        if errors.is_empty() {
            errors = Diagnostic::general("the file cannot be read as Rust tokens").into();
        }
        Ok(Err(errors))
    }

    pub(crate) async fn requirements(&self) -> Vec<Requirement> {
        let sdk = match self.sdk().await {
            Ok(sdk) => sdk,
            Err(error) => return vec![Requirement { name: "rustc", found: Err(error) }],
        };
        let Toolchain { sysroot, version } = &sdk.toolchain;
        let state =
            if sdk.is_built() { "built" } else { "not built yet; first use or `--fix` builds it" };
        vec![
            Requirement {
                name: "rustc",
                found: Ok(format!("{version} in `{}`", sysroot.display())),
            },
            Requirement { name: "Rust SDK", found: Ok(state.to_owned()) },
        ]
    }

    pub(crate) async fn install(&self) -> Result<()> {
        // No installation could mend a wrong `TROMMEL_RUSTC`.
        if toolchain::chosen().is_none() && self.sdk().await.is_err() {
            let cache = self.context.cache.clone();
            let work = spawn_blocking(move || install_toolchain(&cache));
            self.context.step("installing the Rust compiler", work).await??;
        }
        self.ready().await
    }

    async fn sdk(&self) -> Result<&Sdk> {
        let cache = self.context.cache.clone();
        let locate = move || match Toolchain::find(&cache) {
            Ok(toolchain) => {
                let sdk = Sdk::locate(toolchain, &cache);
                sdk.remove_if_damaged().map(|()| sdk)
            }
            Err(error) if toolchain::chosen().is_some() => {
                Err(error).hint(toolchain::remedy(&cache))
            }
            Err(error) => Err(error).hint(toolchain::remedy(&cache)).hint(FIX),
        };
        self.sdk.get_or_try_init(|| async { spawn_blocking(locate).await? }).await
    }

    async fn built_sdk(&self) -> Result<&Sdk> {
        let sdk = self.sdk().await?;
        if !sdk.is_built() {
            let owned = sdk.clone();
            let work = spawn_blocking(move || owned.build());
            let built =
                self.context.step("building the Rust SDK, which is done once", work).await?;
            built.hint(
                "this needs a writable `TROMMEL_CACHE`, a C linker and access to crates.io",
            )?;
        }
        Ok(sdk)
    }
}

/// From conda-forge where micromamba is present, and else through rustup.
fn install_toolchain(cache: &Path) -> Result<()> {
    let _lock = lock(&cache.join("toolchains"))?;
    if Toolchain::find(cache).is_ok() {
        return Ok(());
    }
    let (program, arguments) = match which::which("micromamba") {
        Ok(_) => ("micromamba", toolchain::micromamba_arguments(cache)),
        Err(_) => ("rustup", ["target", "add", TARGET].map(String::from).into()),
    };
    let output = Command::new(program).args(arguments).current_dir("/").output();
    let output = output
        .context("installing a Rust compiler needs micromamba or rustup")
        .hint("get rustup from https://rustup.rs, then run this again")?;
    let log = String::from_utf8_lossy(&output.stderr);
    ensure!(output.status.success(), "{program} could not install the compiler:\n{}", log.trim());
    Ok(())
}
