//! Finding the code in a text.

mod block;
mod code;
mod language;

use std::str::FromStr;

use anyhow::{Error, Result, bail};
use trommel_compile::Language;
use trommel_model::{CodeBlock, Model, Request, Submission, Verdict, code_blocks};

pub(crate) use self::block::Block;
pub(crate) use self::code::Code;
use crate::judge::{accepted, key, tagged};

/// How the code is told from the rest of a text.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Find {
    /// It is in fenced blocks.
    Fenced,
    /// A model copies it out.
    Model,
    /// All of the text is code.
    Whole,
}

impl FromStr for Find {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self> {
        match name {
            "fenced" => Ok(Self::Fenced),
            "model" => Ok(Self::Model),
            "whole" => Ok(Self::Whole),
            _ => bail!("choose from fenced, model, whole"),
        }
    }
}

/// `None` if the language is neither `expected` nor plain to see.
pub(crate) fn whole(text: &str, expected: Option<Language>) -> Option<Vec<Block>> {
    if text.trim().is_empty() {
        return Some(Vec::new());
    }
    let language = expected.or_else(|| language::evident(text, None))?;
    Some(vec![Block { language, code: text.to_owned(), session: None, is_ignored: false, line: 1 }])
}

pub(crate) fn fenced(text: &str, expected: Option<Language>) -> Vec<Block> {
    let blocks = code_blocks(text);
    let tagged = blocks.iter().find_map(|block| language::of_tag(&block.language, expected));
    let evident = || blocks.iter().find_map(|block| language::evident(&block.code, expected));
    let usual = expected.or(tagged).or_else(evident);
    let read = |CodeBlock { language: tag, is_ignored, code, line }: &CodeBlock| {
        let language = match tag.as_str() {
            // Where code is tagged, a block that is not is output, unless it is plainly code.
            "" if tagged.is_some() => language::evident(code, usual),
            "" => language::evident(code, usual).or_else(|| language::plausible(code, usual)),
            tag => language::of_tag(tag, expected),
        }?;
        let is_session = language == Language::Python && code.trim_start().starts_with(">>>");
        let session = is_session.then(|| code.clone());
        let code = if is_session { without_prompts(code) } else { code.clone() };
        (!code.trim().is_empty()).then_some(Block {
            language,
            code,
            session,
            is_ignored: *is_ignored,
            line: *line,
        })
    };
    blocks.iter().filter_map(read).collect()
}

/// What was typed in a session at Python's prompt, with blank lines for what it printed.
fn without_prompts(code: &str) -> String {
    let typed = |line| str::strip_prefix(line, ">>> ").or_else(|| line.strip_prefix("... "));
    code.lines().flat_map(|line| [typed(line).unwrap_or_default(), "\n"]).collect()
}

pub(crate) async fn by_model(
    model: &Model,
    text: &str,
    expected: Option<Language>,
    tries: u32,
) -> Result<Vec<Block>> {
    let system = include_str!("../prompts/find.txt");
    let request = Request::new(key("find-code", text), system, tagged("text", text));
    let validate = |proposal: Submission| {
        std::future::ready(Ok(locate(fenced(&proposal.text, expected), text)))
    };
    accepted(model.repair(request, validate, tries).await, "faithful copy of the code")
}

/// Gives `blocks` their lines in `text`. A model that mends as it copies would hide the faults.
fn locate(mut blocks: Vec<Block>, text: &str) -> Verdict<Vec<Block>> {
    let mut from = 0;
    for block in &mut blocks {
        if let Some(line) = block.code.lines().find(|line| !text.contains(line.trim())) {
            return Verdict::fail(format!("This line is not in the text. Copy exactly.\n{line}"));
        }
        let first = block.code.lines().next().unwrap_or_default().trim();
        from += text.lines().skip(from).position(|line| line.contains(first)).unwrap_or(0);
        block.line = from + 1;
        from += block.code.lines().count();
    }
    Verdict::Pass(blocks)
}

#[cfg(test)]
mod tests {
    use Language::{Python, Rust, TypeScript};

    use super::*;

    fn languages(text: &str) -> Vec<Language> {
        fenced(text, None).iter().map(|block| block.language).collect()
    }

    #[test]
    fn a_block_without_a_tag_is_known_by_its_looks() {
        for (code, expected) in [
            ("import os, sys", Some(Python)),
            ("from a.b import c", Some(Python)),
            ("def f(x):\n    return x", Some(Python)),
            ("print(1 + 'a')", Some(Python)),
            ("x: int = 'a'", Some(Python)),
            (">>> 1 + 1\n2", Some(Python)),
            ("import fs from \"node:fs\";", Some(TypeScript)),
            ("const n: number = 1;", Some(TypeScript)),
            ("let n: string = 1;", Some(TypeScript)),
            ("const N: u8 = 1;\nfn main() {\n    let x = N;\n}", Some(Rust)),
            ("use std::fs;", Some(Rust)),
            ("pip install requests", None),
            ("$ python -c '\nimport os\n'", None),
            ("Traceback (most recent call last):\n  File \"a.py\"\n    import nope", None),
            ("{\"a\": 1}", None),
            ("Hello, world (again)\n42", None),
            ("[package]\nname = \"a\"", None),
        ] {
            assert_eq!(languages(&format!("```\n{code}\n```")).pop(), expected, "{code}");
        }
    }

    #[test]
    fn output_beside_tagged_code_is_not_code() {
        assert_eq!(languages("```py\nprint(p)\n```\n```\nPoint(x=1)\ntotal = 3\n```"), [Python]);
    }

    #[test]
    fn code_keeps_its_lines_in_any_mix_of_blocks() {
        let mut random = fastrand::Rng::with_seed(1);
        for _ in 0..500 {
            let (mut text, mut count) = (String::new(), 0);
            for _ in 0..random.usize(1..6) {
                let fence = ["```", "~~~", "````"][random.usize(..3)];
                let tag = ["py", "Python3", "sh", "text"][random.usize(..4)];
                text += &format!("Prose.\n{}{fence}{tag}\n", "\n".repeat(random.usize(..3)));
                for _ in 0..random.usize(1..4) {
                    text += &format!("line = {}\n", text.lines().count() + 1);
                    count += usize::from(!matches!(tag, "sh" | "text"));
                }
                text += &format!("{fence}\n");
            }
            let subject = crate::Subject { text: &text, name: "a.md", folder: None, task: None };
            let code = Code::by_language(&fenced(&text, None), None, subject).pop();
            let program = code.map(|code| code.text).unwrap_or_default();
            let lines: Vec<_> = (1..).zip(program.lines()).filter(|it| !it.1.is_empty()).collect();
            assert_eq!(lines.len(), count, "{text}");
            assert!(lines.iter().all(|(at, line)| *line == format!("line = {at}")), "{text}");
        }
    }
}
