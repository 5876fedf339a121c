//! Which language a block is in.

use std::sync::LazyLock;

use regex::{Regex, RegexBuilder};
use trommel_compile::Language::{self, Python, Rust, TypeScript};

/// Lines that one language has, and that output and shell commands do not.
static SIGNS: LazyLock<[(Language, Regex); 3]> = LazyLock::new(|| {
    let python = r"import\ [\w.]+(\ as\ \w+|,\ ?[\w.]+)*\s*(\#|$) | from\ [\w.]+\ import\s
        | (async\ )?def\ \w+[(\[] | class\ \w+(\(.*\))?:\s*$ | print\(.*[^;]$ | >>>\s
        | (for\ .+\ in|with|while|if)\ .+:\s*$ | \w+:\ [\w\[\],.|\ ]+\ =\ .*[^;,]$";
    let typescript = r#"import\ .*["'] | export\ (const|default|function|async|class|type|interface)\s
        | (const|var)\ [\w{\[].*= | let\ \w+:\ (string|number|boolean) | console\.\w+\(
        | (async\ )?function\*?\ \w+[(<] | interface\ \w+.*\{"#;
    let rust = r"use\ \w+:: | (pub\ )?(async\ )?fn\ \w+[(<] | let\ mut\s | \w+!\( | \#\[\w+
        | impl[\ <] | (pub\ )?struct\ \w+ | let\ \w+:\ ([iuf]\d+|usize|&|String|Vec<)";
    [(TypeScript, typescript), (Python, python), (Rust, rust)].map(|(it, signs)| (it, lines(signs)))
});
/// An assignment or a call, in any of the languages.
static STATEMENT: LazyLock<Regex> =
    LazyLock::new(|| lines(r"(let\ \w.*|[\w.]+)\ =\ \S | [\w.:]+\(.*\);?$"));
/// How a shell session, a failure or a file of settings begins.
static NOT_CODE: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"\A\s*([$%] |#!.*sh\b|Traceback |error[\[:]|\w*Error\b|\[[\w.-]+\]\n)")
        .expect("the pattern is valid")
});

fn lines(starts: &str) -> Regex {
    let mut builder = RegexBuilder::new(&format!(r"^[\ \t]*({starts})"));
    builder.multi_line(true).ignore_whitespace(true).build().expect("the pattern is valid")
}

pub(super) fn of_tag(tag: &str, expected: Option<Language>) -> Option<Language> {
    // A tag may be a file's name.
    match tag.rsplit('.').next()?.trim_start_matches("language-") {
        "python" | "python3" | "py" | "py3" | "pyi" | "pycon" | "ipython" => Some(Python),
        "typescript" | "ts" | "tsx" | "mts" | "cts" => Some(TypeScript),
        "rust" | "rs" => Some(Rust),
        "javascript" | "js" => expected.filter(|&expected| expected == TypeScript),
        version if version.parse::<u8>().is_ok() && tag.starts_with("python3") => Some(Python),
        _ => None,
    }
}

/// The language that most lines of `code` point to. The `usual` one wins a tie.
pub(super) fn evident(code: &str, usual: Option<Language>) -> Option<Language> {
    let counts = SIGNS.iter().map(|(language, signs)| (*language, signs.find_iter(code).count()));
    let best = counts.max_by_key(|&(language, count)| (count, Some(language) == usual));
    best.filter(|&(_, count)| count > 0 && !NOT_CODE.is_match(code)).map(|(language, _)| language)
}

/// The `usual` language, if `code` could be code at all.
pub(super) fn plausible(code: &str, usual: Option<Language>) -> Option<Language> {
    usual.filter(|_| STATEMENT.is_match(code) && !NOT_CODE.is_match(code))
}
