//! TypeScript guests: the TypeScript compiler, then componentize-qjs.

mod project;

use std::path::Path;

use crate::interpreted::{Files, Recipe, Step, sdk_files, world};
use crate::texts::Texts;
use crate::{Confined, Installed, Program, Source};

pub(crate) const TEXTS: Texts = Texts {
    name: "typescript",
    extension: "ts",
    extractor_guide: concat!(include_str!("texts/extractor.md"), include_str!("../feed_entry.md")),
    tool_guide: include_str!("texts/tool.md"),
    extractor_template: include_str!("texts/extractor.ts"),
    tool_template: include_str!("texts/tool.ts"),
    keywords: "arguments await break case catch class const continue debugger default delete do \
        else enum eval export extends false finally for function if implements import in \
        instanceof interface let new null package private protected public return static super \
        switch this throw true try typeof var void while with yield",
    extractor_signs: &["function extract(", "const extract ", "const extract:"],
    tool_sign: "export ",
    caveat: None,
    recipe: Some(&Recipe {
        files,
        check: Step { program: Program::Tsc, command: check },
        componentize: Step { program: Program::ComponentizeQjs, command: componentize },
        extras: &[],
        prepare_project: project::prepare,
        project_steps: project::STEPS,
    }),
    layout: project::LAYOUT,
};

const SDK: &[(&str, &str)] = sdk_files!("sdk-typescript":
    "build/bundle.mjs",
    "build/compile.mjs",
    "build/componentize.mjs",
    "build/findings.mjs",
    "build/tools.mjs",
    "src/access.ts",
    "src/bridge.d.ts",
    "src/extractor.ts",
    "src/for-extractor.ts",
    "src/for-tool.ts",
    "src/json.ts",
    "src/native.ts",
    "src/page.ts",
    "src/random.ts",
    "src/runtime.ts",
    "src/tool.ts",
);

fn files(source: &Source<'_>) -> Files {
    let files = SDK.iter().copied().chain([("guest.ts", source.text)]);
    files.map(|(path, text)| (path, text.to_owned())).collect()
}

fn check(typescript: &Installed, source: &Source<'_>, scratch: &Path) -> Confined {
    typescript.script("build/compile.mjs", scratch).args([source.role.name(), source.bare_name()])
}

fn componentize(componentize_qjs: &Installed, source: &Source<'_>, scratch: &Path) -> Confined {
    componentize_qjs
        .script("build/componentize.mjs", scratch)
        .args([&world(source), source.bare_name()])
}
