//! TypeScript: packages from npm, and tsc.

mod npm;

use std::collections::BTreeSet;
use std::path::Path;

use anyhow::Result;
use serde::Deserialize;
use serde::de::DeserializeOwned;
use trommel_compile::{Compiler, Diagnostic, Installed, Program};

use crate::Evaluation;
use crate::find::Code;
use crate::jail::{Cell, Jail};
use crate::packages::{Packages, Store, Wanted};
use crate::toolchain::{Toolchain, ask, scratch};

pub(crate) struct TypeScript {
    tsc: Installed,
}

#[derive(Deserialize)]
struct Import {
    specifier: String,
    line: usize,
}

#[derive(Deserialize)]
struct Complaint {
    message: String,
    code: u32,
    line: usize,
    column: usize,
}

#[derive(Deserialize)]
struct Script {
    is_module: bool,
    text: String,
}

impl TypeScript {
    pub(crate) fn new(compiler: &Compiler) -> Result<Self> {
        Ok(Self { tsc: compiler.program(Program::Tsc)? })
    }

    /// Has `tsc.cjs` do one of its jobs.
    async fn tsc<T: DeserializeOwned>(
        &self,
        job: &str,
        code: &Code<'_>,
        packages: Option<&Path>,
    ) -> Result<T> {
        let folder = scratch(&[("main.ts", &code.text), ("tsc.cjs", include_str!("tsc.cjs"))])?;
        let package = self.tsc.package();
        let folders = || [package.as_path()].into_iter().chain(packages);
        let node =
            folders().fold(self.tsc.runtime.command(folder.path()), |node, it| node.read(it));
        ask("tsc", node.args(["tsc.cjs", job]).args(folders())).await
    }
}

impl Toolchain for TypeScript {
    async fn install(&self, code: &Code<'_>, store: &Store) -> Result<Packages> {
        let imports: Vec<Import> = self.tsc("imports", code, None).await?;
        let wanted = imports.iter().filter_map(|Import { specifier, line }| {
            Some(Wanted { package: npm::package(specifier)?.to_owned(), line: Some(*line) })
        });
        let optional = |package| Wanted { package, line: None };
        let mut wanted: Vec<_> = wanted.chain([optional(npm::NODE_TYPES.to_owned())]).collect();
        let packages = store.install(&npm::REGISTRY, &self.tsc.runtime, &wanted).await?;
        let Some(folder) = &packages.folder else { return Ok(packages) };
        let types: Vec<_> =
            wanted.iter().filter_map(|it| npm::separate_types(folder, &it.package)).collect();
        if types.is_empty() {
            return Ok(packages);
        }
        wanted.extend(types.into_iter().map(optional));
        store.install(&npm::REGISTRY, &self.tsc.runtime, &wanted).await
    }

    async fn check(&self, code: &Code<'_>, packages: &Packages) -> Result<Vec<Evaluation>> {
        let folder = packages.folder.as_deref();
        let (mut errors, mut unchecked) = (Vec::new(), BTreeSet::new());
        for complaint in self.tsc::<Vec<Complaint>>("check", code, folder).await? {
            match complaint.unchecked_import(folder) {
                Some(name) => drop(unchecked.insert(name.to_owned())),
                None => errors.push(complaint),
            }
        }
        // These are about an implicit `any` or `unknown`, which is all that an unchecked import yields.
        errors.retain(|it| unchecked.is_empty() || !matches!(it.code, 7005..=7053 | 18046));
        let findings = errors.into_iter().map(|it| Diagnostic {
            code: Some(format!("TS{}", it.code)),
            ..code.error(&it.message, it.line, it.column)
        });
        Ok(vec![Evaluation::of_types("tsc", findings.collect(), unchecked)])
    }

    async fn run(&self, code: &Code<'_>, packages: &Packages, jail: &Jail) -> Result<Evaluation> {
        let Script { is_module, text } = self.tsc("emit", code, None).await?;
        let file = if is_module { "main.mjs" } else { "main.cjs" };
        let folder = scratch(&[(file, &text)])?;
        let runtime = &self.tsc.runtime;
        let mut cell = Cell::new(&runtime.executable, runtime.readable());
        cell.arguments = vec!["--openssl-config=/dev/null", "--enable-source-maps", file];
        cell.files.push((file, folder.path().join(file)));
        cell.files.extend(packages.folder.as_ref().map(|it| (npm::MODULES, it.join(npm::MODULES))));
        jail.run(cell).await
    }
}

impl Complaint {
    /// The import whose types are not there, if that is all that is wrong.
    fn unchecked_import(&self, packages: Option<&Path>) -> Option<&str> {
        let name = self.message.split('\'').nth(1)?;
        let is_installed =
            |package| packages.is_some_and(|it| it.join(npm::MODULES).join(package).exists());
        let is_excused = match self.code {
            // There is no such module. If its package is there, the path into that is wrong.
            2307 | 2882 => !npm::package(name).is_some_and(is_installed),
            // A name of Node.js, whose types are a package too.
            2580 | 2591 => !is_installed(npm::NODE_TYPES),
            2304 => {
                matches!(name, "__dirname" | "__filename" | "global" | "setImmediate")
                    && !is_installed(npm::NODE_TYPES)
            }
            2503 => name == "NodeJS" && !is_installed(npm::NODE_TYPES),
            // The package has no types.
            7016 => true,
            _ => false,
        };
        is_excused.then_some(name)
    }
}
