//! A TypeScript plugin with modules and npm packages.

use std::path::Path;

use anyhow::{Context, Result};

use super::SDK;
use crate::interpreted::Step;
use crate::programs::succeed;
use crate::project::Layout;
use crate::{Confined, Installed, Program, Project, Role, Runtime, Source};

pub(super) const LAYOUT: Layout = Layout {
    manifests: &["package.json"],
    template,
    sdk,
    ignored: "/node_modules\n",
    test_command: "npm install && npm test",
};

pub(super) const STEPS: &[Step] = &[
    Step { program: Program::Esbuild, command: bundle },
    Step { program: Program::Tsc, command: check },
];

fn template(role: Role) -> Vec<(&'static str, &'static str)> {
    let (main, test) = match role {
        Role::Extractor => {
            (include_str!("project/extractor.ts"), include_str!("project/extractor.test.ts"))
        }
        Role::Tool | Role::Reader => {
            (include_str!("project/tool.ts"), include_str!("project/tool.test.ts"))
        }
    };
    vec![
        ("package.json", include_str!("project/manifest.json")),
        ("tsconfig.json", include_str!("project/settings.json")),
        ("src/ROLE_NAME.ts", main),
        ("src/words.ts", include_str!("project/words.ts")),
        ("test/ROLE_NAME.test.ts", test),
    ]
}

fn sdk(_: Role) -> Vec<(&'static str, &'static str)> {
    let sources = SDK.iter().filter_map(|(path, text)| Some((path.strip_prefix("src/")?, *text)));
    sources.filter(|(name, _)| *name != "bridge.d.ts").collect()
}

pub(super) fn prepare(project: &Project, node: &Runtime, _: &Path) -> Result<()> {
    let folder = project.folder.canonicalize()?;
    if folder.join("package.json").exists() {
        succeed(node.installer(&folder)?.current_dir(&folder))
            .context("cannot install the project's packages")?;
    }
    Ok(())
}

/// Packages are looked for in every folder above the project, so these two may read anything.
fn bundle(esbuild: &Installed, source: &Source<'_>, scratch: &Path) -> Confined {
    esbuild.script("build/bundle.mjs", scratch).read("/").args([source.name])
}

fn check(typescript: &Installed, source: &Source<'_>, scratch: &Path) -> Confined {
    super::check(typescript, source, scratch).read("/").args([source.name])
}
