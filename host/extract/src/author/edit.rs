//! A reply that changes a few lines of the code, in place of giving all of it.

use std::sync::LazyLock;

use regex::Regex;
use trommel_error::clip;

#[derive(Debug, PartialEq, Eq)]
pub(super) struct Edit {
    old: String,
    new: String,
}

pub(super) fn edits(reply: &str) -> Vec<Edit> {
    static BLOCK: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r"(?ms)^ *<{5,} SEARCH *\n(.*?)^ *={5,} *\n(.*?)^ *>{5,} REPLACE")
            .expect("the pattern is valid")
    });
    let reply = reply.replace("\r\n", "\n");
    let edit = |(_, [old, new]): (&str, [&str; 2])| Edit {
        old: old.trim().into(),
        new: new.trim().into(),
    };
    BLOCK.captures_iter(&reply).map(|found| edit(found.extract())).collect()
}

/// `code` with each of `edits` made in turn, or what to tell their author.
pub(super) fn apply(edits: &[Edit], code: &str) -> Result<String, String> {
    edits.iter().try_fold(code.replace("\r\n", "\n"), |code, Edit { old, new }| match code.matches(old).count() {
        1 if !old.is_empty() => Ok(code.replace(old, new)),
        count => Err(format!(
            "This text of your edit is in the last code {count} times, not once:\n\n{}\n\nReply with the complete file.",
            clip(old, 500)
        )),
    })
}
