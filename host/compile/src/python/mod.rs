//! Python guests: mypy, then componentize-py.

mod project;
mod pydantic;
pub(crate) mod shared;

use std::path::Path;
use std::time::Duration;

use serde_json::json;

use crate::interpreted::{Files, Recipe, Step, sdk_files, world};
use crate::texts::Texts;
use crate::{Confined, Installed, Program, Role, Source};
pub use pydantic::PydanticModel;

pub(crate) const TEXTS: Texts = Texts {
    name: "python",
    extension: "py",
    extractor_guide: concat!(include_str!("texts/extractor.md"), include_str!("../feed_entry.md")),
    tool_guide: include_str!("texts/tool.md"),
    extractor_template: include_str!("texts/extractor.py"),
    tool_template: include_str!("texts/tool.py"),
    keywords: "and as assert async await break class continue def del elif else except finally \
        for from global if import in is lambda nonlocal not or pass raise return try while with \
        yield",
    extractor_signs: &["def extract("],
    tool_sign: "def ",
    caveat: Some(
        "a Python component holds its interpreter and is about 20 MB; to keep it out of git, add \
         `*.wasm` to `.gitignore`, and it is rebuilt from the source where it is missing",
    ),
    recipe: Some(&Recipe {
        files,
        check: Step { program: Program::Mypy, command: check },
        componentize: Step { program: Program::ComponentizePy, command: componentize },
        extras: &[Program::Pyright],
        prepare_project: project::prepare,
        project_steps: &[],
    }),
    layout: project::LAYOUT,
};

const COMMON: &[(&str, &str)] = sdk_files!("sdk-python":
    "_project.py",
    "start.py",
    "trommel_sdk/__init__.py",
    "trommel_sdk/_blame.py",
    "trommel_sdk/_bridge.py",
    "trommel_sdk/_input.py",
    "trommel_sdk/_json.py",
    "trommel_sdk/_page.py",
    "trommel_sdk/_reply.py",
    "trommel_sdk/_zones.py",
);
const FOR_EXTRACTORS: &[(&str, &str)] =
    sdk_files!("sdk-python": "signature.py", "trommel_sdk/_extractor.py");
const FOR_TOOLS: &[(&str, &str)] = sdk_files!("sdk-python":
    "trommel_sdk/_body.py",
    "trommel_sdk/_shape.py",
    "trommel_sdk/_tool.py",
    "trommel_sdk/env.py",
    "trommel_sdk/feeds.py",
    "trommel_sdk/fs.py",
    "trommel_sdk/http.py",
);

fn files(source: &Source<'_>) -> Files {
    let for_role = match source.role {
        Role::Extractor => FOR_EXTRACTORS,
        Role::Tool | Role::Reader => FOR_TOOLS,
    };
    let (name, role) = (json!(source.bare_name()), json!(source.role.name()));
    let sdk = COMMON.iter().chain(for_role).map(|&(path, text)| (path, text.to_owned()));
    sdk.chain([
        ("guest.py", source.text.to_owned()),
        ("settings.py", format!("FILE_NAME = {name}\nROLE = {role}\n")),
    ])
    .collect()
}

fn check(mypy: &Installed, source: &Source<'_>, scratch: &Path) -> Confined {
    mypy.command(scratch)
        .args(["--output=json", "--config-file=", "--cache-dir=/dev/null", "--no-site-packages"])
        .args(["--python-version=3.14", "--follow-imports=silent", "--check-untyped-defs"])
        // What is sound at run time should not cost a round of repair.
        .args(["--allow-redefinition", "--disable-error-code=var-annotated", "guest.py"])
        .args((source.role == Role::Extractor).then_some("signature.py"))
}

fn componentize(componentize_py: &Installed, source: &Source<'_>, scratch: &Path) -> Confined {
    componentize_py
        .command(scratch)
        // Without one it would look for packages through pipenv and the system's Python.
        .env("VIRTUAL_ENV", scratch.join("wit"))
        // It compiles CPython in order to run the top level, which a busy machine drags out.
        .timeout(Duration::from_secs(480))
        .args(["--quiet", "--wit-path=wit", "--world", &world(source)])
        .args(["componentize", "start", "--output=guest.wasm", "--python-path=.", "--python-path"])
        .args([componentize_py.package().with_file_name("tzdata").join("zoneinfo")])
}
