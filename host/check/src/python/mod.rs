//! Python: packages from PyPI, pyright and mypy.

mod pypi;

use std::collections::BTreeSet;
use std::fs;
use std::path::Path;

use anyhow::Result;
use serde::Deserialize;
use serde_json::json;
use trommel_compile::{Compiler, Diagnostic, Installed, Program};

use crate::Evaluation;
use crate::find::Code;
use crate::jail::{Cell, Jail};
use crate::packages::{Packages, Store, Wanted};
use crate::toolchain::{Toolchain, ask, scratch};

const FILE: &str = "main.py";

pub(crate) struct Python {
    pyright: Installed,
    mypy: Installed,
}

/// What `survey.py` prints.
#[derive(Deserialize)]
struct Survey {
    version: String,
    /// Those from outside the standard library.
    imports: Vec<Import>,
}

#[derive(Deserialize)]
struct Import {
    /// In full: `a.b.c` for `from a.b import c`. A relative one starts with a dot.
    path: String,
    line: usize,
    /// The code is ready for it to fail.
    optional: bool,
}

/// An error as either type checker reports it.
struct Complaint {
    error: Diagnostic,
    about: About,
}

enum About {
    Code,
    MissingModule,
    UntypedModule,
}

impl Python {
    pub(crate) fn new(compiler: &Compiler) -> Result<Self> {
        Ok(Self {
            pyright: compiler.program(Program::Pyright)?,
            mypy: compiler.program(Program::Mypy)?,
        })
    }

    async fn survey(&self, code: &Code<'_>) -> Result<Survey> {
        let folder = scratch(&[(FILE, &code.text)])?;
        let python = self.mypy.runtime.command(folder.path());
        ask("Python", python.args(["-c", include_str!("survey.py"), FILE])).await
    }

    async fn pyright(
        &self,
        code: &Code<'_>,
        version: &str,
        site: Option<&Path>,
    ) -> Result<Vec<Complaint>> {
        #[derive(Deserialize)]
        #[serde(rename_all = "camelCase")]
        struct Output {
            general_diagnostics: Vec<Entry>,
        }
        #[derive(Deserialize)]
        struct Entry {
            severity: String,
            message: String,
            rule: Option<String>,
            #[serde(default)]
            range: Range,
        }
        #[derive(Default, Deserialize)]
        struct Range {
            start: Place,
        }
        #[derive(Default, Deserialize)]
        struct Place {
            line: usize,
            character: usize,
        }

        let settings = json!({
            "pythonVersion": version,
            // Unlike `extraPaths`, this lets its stubs win over a library that has no types.
            "venvPath": ".",
            "venv": ".venv",
            "reportMissingModuleSource": "error",
            // Many libraries are meant to be used so, and it works.
            "reportPrivateImportUsage": false,
        });
        let folder = scratch(&[(FILE, &code.text), ("pyrightconfig.json", &settings.to_string())])?;
        let environment = folder.path().join(".venv/lib/site-packages");
        fs::create_dir_all(&environment)?;
        if let Some(site) = site {
            fs::write(environment.join("packages.pth"), site.as_os_str().as_encoded_bytes())?;
        }
        // It is to find no Python, whose packages it would take for installed.
        let pyright = self.pyright.command(folder.path()).env("PATH", folder.path());
        let pyright = site.into_iter().fold(pyright, |pyright, site| pyright.read(site));
        let output: Output = ask("pyright", pyright.args(["--outputjson", FILE])).await?;
        let errors = output.general_diagnostics.into_iter().filter(|it| it.severity == "error");
        let complaint = |Entry { message, rule, range: Range { start }, .. }| {
            let about = match rule.as_deref() {
                Some("reportMissingImports") => About::MissingModule,
                Some("reportMissingModuleSource") => About::UntypedModule,
                _ => About::Code,
            };
            let error = code.error(&message, start.line + 1, start.character + 1);
            Complaint { error: Diagnostic { code: rule, ..error }, about }
        };
        Ok(errors.map(complaint).collect())
    }

    async fn mypy(&self, code: &Code<'_>, site: Option<&Path>) -> Result<Vec<Complaint>> {
        #[derive(Deserialize)]
        struct Entry {
            message: String,
            code: Option<String>,
            line: isize,
            column: isize,
        }

        let folder = scratch(&[(FILE, &code.text)])?;
        let package = self.mypy.package();
        let folders = || package.parent().into_iter().chain(site);
        let python = self.mypy.runtime.command(folder.path());
        let python = folders().fold(python, |python, folder| python.read(folder));
        let mypy = python.args(["-c", include_str!("run_mypy.py"), FILE]).args(folders());
        let complaint = |entry: Entry| {
            let about = match entry.code.as_deref() {
                Some("import-not-found") => About::MissingModule,
                Some("import-untyped") => About::UntypedModule,
                _ => About::Code,
            };
            let [line, column] = [entry.line, entry.column + 1].map(|it| it.max(1).unsigned_abs());
            let error = Diagnostic { code: entry.code, ..code.error(&entry.message, line, column) };
            Complaint { error, about }
        };
        Ok(ask::<Vec<Entry>>("mypy", mypy).await?.into_iter().map(complaint).collect())
    }
}

impl Toolchain for Python {
    async fn install(&self, code: &Code<'_>, store: &Store) -> Result<Packages> {
        let is_own = |module: &str| {
            let files = [format!("{module}.py"), format!("{module}/__init__.py")];
            module.is_empty() || files.iter().any(|file| code.has_own(file))
        };
        let imports = self.survey(code).await?.imports.into_iter();
        let wanted = imports.filter(|import| !is_own(root(&import.path))).map(|import| Wanted {
            package: pypi::distribution(&import.path),
            line: (!import.optional).then_some(import.line),
        });
        store.install(&pypi::REGISTRY, &self.mypy.runtime, &wanted.collect::<Vec<_>>()).await
    }

    async fn check(&self, code: &Code<'_>, packages: &Packages) -> Result<Vec<Evaluation>> {
        let Survey { version, imports } = self.survey(code).await?;
        let site = packages.folder.as_deref();
        let (pyright, mypy) =
            tokio::try_join!(self.pyright(code, &version, site), self.mypy(code, site))?;
        let is_absent = |module: &str| {
            let is_there = |site: &Path| {
                [module, &format!("{module}.py")].iter().any(|it| site.join(it).exists())
            };
            module.is_empty() || !site.is_some_and(is_there)
        };
        let evaluate = |name, complaints: Vec<Complaint>| {
            let (mut findings, mut unchecked) = (Vec::new(), BTreeSet::new());
            for Complaint { error, about } in complaints {
                let module = error.message.split('"').nth(1).unwrap_or(".");
                // A module that the standard library or an installed package lacks is a mistake.
                let mut foreign = imports.iter().filter(|it| root(&it.path) == root(module));
                let is_excused = match about {
                    About::Code => false,
                    About::MissingModule => {
                        foreign.any(|it| it.optional || is_absent(root(module)))
                    }
                    About::UntypedModule => true,
                };
                if is_excused {
                    unchecked.insert(module.to_owned());
                } else {
                    findings.push(error)
                }
            }
            Evaluation::of_types(name, findings, unchecked)
        };
        Ok(vec![evaluate("pyright", pyright), evaluate("mypy", mypy)])
    }

    async fn run(&self, code: &Code<'_>, packages: &Packages, jail: &Jail) -> Result<Evaluation> {
        let folder = scratch(&[(FILE, &code.with_sessions("__session__"))])?;
        let runtime = &self.mypy.runtime;
        let mut cell = Cell::new(&runtime.executable, runtime.readable());
        cell.arguments =
            vec!["-I", "-S", "-B", "-u", "-X", "utf8", "-c", include_str!("start.py"), FILE];
        cell.files.push((FILE, folder.path().join(FILE)));
        cell.files.extend(packages.folder.clone().map(|site| ("site-packages", site)));
        jail.run(cell).await
    }
}

/// The top-level module of a dotted path. Empty for a relative one.
fn root(path: &str) -> &str {
    path.split('.').next().unwrap_or_default()
}
