//! One interpreter for many extractors, each of which is only a script at its end.
//!
//! Building CPython into a component, and compiling that, takes half a minute. A model's attempts
//! cannot wait for it, so they pay instead by running their top level in each instance.

use crate::add_section;

/// The source of that interpreter's extractor.
pub(crate) const SOURCE: &str = include_str!("../../../../plugins/sdk-python/shared.py");
/// The sandbox passes this section to the guest, and caches the compiled code of the rest.
const SECTION: &str = "trommel:script";

/// Whether the interpreter has all that `script` imports.
pub(crate) fn suits(script: &str) -> bool {
    imports(script).all(|module| imports(SOURCE).any(|it| it == module))
}

pub(crate) fn with_script(mut interpreter: Vec<u8>, script: &str) -> Vec<u8> {
    add_section(&mut interpreter, SECTION, script.as_bytes());
    interpreter
}

/// A line of a string that looks like an import costs only a slower build.
fn imports(source: &str) -> impl Iterator<Item = &str> {
    let lines = source.lines().map(|line| line.split('#').next().unwrap_or_default());
    let statements = lines.flat_map(|line| line.split([';', ':'])).map(str::trim);
    let lists = statements.filter_map(|it| match it.split_once(' ')? {
        ("import", modules) => Some(modules),
        ("from", rest) => Some(rest.split_once(" import")?.0),
        _ => None,
    });
    lists.flat_map(|list| list.split(',')).filter_map(|it| it.split_whitespace().next())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_script_suits_unless_it_imports_something_else() {
        assert!(suits("import re, json as j  # a, b\nfrom urllib.parse import (\n  quote,\n)"));
        for other in [
            "import re, zlib",
            "def f():\n  from xml import dom",
            "if x: import zlib",
            "from email import policy",
        ] {
            assert!(!suits(other), "{other}");
        }
    }
}
