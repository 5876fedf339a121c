//! Finding the code or the JSON in what a model wrote.

use pulldown_cmark::{CodeBlockKind, Event, Parser, Tag, TagEnd};
use serde_json::Value;

/// Stands in for `<` while parsing. A line like `<answer>` would open an HTML block, and hide the
/// fence below it. Unicode keeps this character out of texts for just such uses.
const ANGLE: &str = "\u{fdd0}";

/// How often code is looked for inside a block that is itself Markdown.
const MAX_NESTING: usize = 4;

/// A fenced block of code.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct CodeBlock {
    /// The first word after the fence, in lower case. Empty if there is none.
    pub language: String,
    /// Whether `ignore` follows the language.
    pub is_ignored: bool,
    pub code: String,
    /// The line of the text, from 1, on which the code starts.
    pub line: usize,
}

/// The fenced blocks of `text` in order, those in lists, quotes and blocks of Markdown included.
pub fn code_blocks(text: &str) -> Vec<CodeBlock> {
    let blocks = blocks_in(text, 1, 0);
    if blocks.iter().any(|block| !block.code.trim().is_empty()) {
        return blocks;
    }
    // To Markdown, a deeply indented fence straight below a sentence is more of that sentence.
    let Some(fence) = text.lines().find(|line| is_fence(line)) else { return blocks };
    let indent = &fence[..fence.len() - fence.trim_start().len()];
    let lines = text.split_inclusive('\n').map(|line| line.strip_prefix(indent).unwrap_or(line));
    blocks_in(&lines.collect::<String>(), 1, 0)
}

fn is_fence(line: &str) -> bool {
    ["```", "~~~"].iter().any(|fence| line.trim_start().starts_with(fence))
}

fn blocks_in(text: &str, first_line: usize, nesting: usize) -> Vec<CodeBlock> {
    let text = text.trim_start_matches('\u{feff}').replace('<', ANGLE);
    let (mut blocks, mut line, mut counted) = (Vec::new(), first_line, 0);
    let mut events = Parser::new(&text).into_offset_iter();
    while let Some((event, place)) = events.next() {
        let Event::Start(Tag::CodeBlock(kind)) = event else { continue };
        line += text[counted..place.start].matches('\n').count();
        counted = place.start;
        let mut code = String::new();
        for (event, _) in events.by_ref() {
            match event {
                Event::Text(piece) => code.push_str(&piece.replace(ANGLE, "<")),
                Event::End(TagEnd::CodeBlock) => break,
                _ => {}
            }
        }
        let (language, line) = match &kind {
            CodeBlockKind::Fenced(info) => (language(info), line + 1),
            CodeBlockKind::Indented => (String::new(), line),
        };
        let is_ignored =
            matches!(&kind, CodeBlockKind::Fenced(info) if words(info).any(|it| it == "ignore"));
        let may_wrap = matches!(&*language, "markdown" | "md")
            || (language.is_empty() && (kind.is_indented() || is_fence(&code)));
        let inner =
            (may_wrap && nesting < MAX_NESTING).then(|| blocks_in(&code, line, nesting + 1));
        match inner.filter(|inner| !inner.is_empty()) {
            Some(inner) => blocks.extend(
                inner
                    .into_iter()
                    .map(|it| CodeBlock { is_ignored: is_ignored || it.is_ignored, ..it }),
            ),
            None if kind.is_fenced() => blocks.push(CodeBlock { language, is_ignored, code, line }),
            None => {}
        }
    }
    blocks
}

/// The language in tags like `Rust`, `rust,no_run`, `{.python}` and `ts title="a.ts"`.
fn language(info: &str) -> String {
    words(info).next().unwrap_or_default().to_lowercase()
}

fn words(info: &str) -> impl Iterator<Item = &str> {
    let words = info.split([' ', '\t', ',', ':', '{', '}']).map(|it| it.trim_start_matches('.'));
    words.filter(|word| !word.is_empty())
}

/// The JSON in a reply: all of it, its last block of JSON, or the longest stretch amid prose.
/// The error is worded as feedback for the model.
pub fn find_json(reply: &str) -> Result<Value, String> {
    if let Ok(value) = serde_json::from_str(reply) {
        return Ok(value);
    }
    // What a model thinks aloud holds drafts. Some servers leave out the opening tag.
    let thought_end = ["</think>", "</thinking>", "</reasoning>"]
        .into_iter()
        .find_map(|tag| reply.split_once(tag));
    if let Some((thought, answer)) = thought_end
        && (thought.trim_start().starts_with('<') || thought.ends_with('\n'))
    {
        return find_answer(answer);
    }
    find_answer(reply)
}

fn find_answer(reply: &str) -> Result<Value, String> {
    let invalid = |error| format!("The reply is not valid JSON: {error}.");
    if let Some(block) = code_blocks(reply).iter().rfind(|block| block.language == "json") {
        return serde_json::from_str(&block.code).map_err(invalid);
    }
    // A broken value competes too, or a sound piece of it would pass for the whole.
    let (mut rest, mut longest) = (reply, None);
    let mut objects = Vec::new();
    while let Some(start) = rest.find(['{', '[']) {
        let (stretch, after) = rest[start..].split_at(bracketed_length(&rest[start..]));
        longest = longest.filter(|it: &&str| it.len() > stretch.len()).or(Some(stretch));
        objects.extend(serde_json::from_str(stretch).ok().filter(Value::is_object));
        rest = after;
    }
    let found =
        serde_json::from_str(longest.ok_or("The reply holds no JSON.")?).map_err(invalid)?;
    // Length does not tell a draft from its correction.
    let is_rival = |other: &Value| {
        let mut keys = other.as_object().into_iter().flat_map(|members| members.keys());
        *other != found && keys.any(|key| Value::get(&found, key).is_some())
    };
    if objects.iter().any(is_rival) {
        return Err("The reply holds more than one answer. Give only the final JSON.".into());
    }
    Ok(found)
}

/// How far it is to the bracket that closes the one which opens `text`, or else to the end.
fn bracketed_length(text: &str) -> usize {
    let (mut depth, mut quoted, mut escaped) = (0, false, false);
    let end = text.bytes().position(|byte| {
        match byte {
            _ if escaped => escaped = false,
            b'\\' if quoted => escaped = true,
            b'"' => quoted = !quoted,
            b'{' | b'[' if !quoted => depth += 1,
            b'}' | b']' if !quoted => depth -= 1,
            _ => {}
        }
        depth == 0
    });
    end.map_or(text.len(), |end| end + 1)
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn code_is_found_however_it_is_fenced() {
        for (text, line) in [
            ("```rust\nif a < b {\n\n    c\n}\n```", 2),
            ("\u{feff}```Rust,no_run\r\nif a < b {\r\n\r\n    c\r\n}\r\n```\r\n", 2),
            ("So:\n~~~ {.rust}\nif a < b {\n\n    c\n}\n~~~\nDone.", 3),
            ("<answer>\n```rust\nif a < b {\n\n    c\n}\n```\n</answer>", 3),
            ("1. So:\n   ```rust\n   if a < b {\n\n       c\n   }\n   ```", 3),
            ("So:\n\n    ```rust\n    if a < b {\n\n        c\n    }\n    ```", 4),
            ("So:\n    ```rust\n    if a < b {\n\n        c\n    }\n    ```", 3),
            ("> ```rust\n> if a < b {\n>\n>     c\n> }\n> ```", 2),
            ("````markdown\nSo:\n```rust\nif a < b {\n\n    c\n}\n```\n````", 4),
            ("```rust\nif a < b {\n\n    c\n}\n", 2),
        ] {
            let code = "if a < b {\n\n    c\n}\n".into();
            assert_eq!(
                code_blocks(text),
                [CodeBlock { language: "rust".into(), is_ignored: false, code, line }],
                "{text}"
            );
        }
        assert_eq!(code_blocks("Use `x`.\n\n    indented prose"), []);
    }

    #[test]
    fn any_mix_of_markup_is_read_without_losing_its_place() {
        let pieces = [
            "```", "~~~", "````", "\n", "\n", "\r\n", "    ", "\t", "> ", "- ", "md", "é", "<a>",
            "{", "\"", "]",
        ];
        let mut random = fastrand::Rng::with_seed(1);
        for _ in 0..5000 {
            let text: String = (0..24).map(|_| pieces[random.usize(..pieces.len())]).collect();
            for block in code_blocks(&text) {
                let fence = text.lines().nth(block.line - 2).unwrap();
                assert!(fence.contains("```") || fence.contains("~~~"), "{text:?}");
            }
            assert!(find_json(&text).is_err() || text.contains(['{', '"']), "{text:?}");
        }
    }

    #[test]
    fn json_is_found_amid_prose() {
        for text in [
            r#" {"a": ["}"]} "#,
            "First\n```json\n{}\n```\nbut really\n```json\n{\"a\": [\"}\"]}\n```",
            "```\n{\"a\": [\"}\"]}\n```",
            r#"As [1] says: {"a": ["}"]}. Done {sic}."#,
        ] {
            assert_eq!(find_json(text), Ok(json!({ "a": ["}"] })), "{text}");
        }
    }

    #[test]
    fn a_draft_does_not_pass_for_the_answer() {
        let (draft, answer) = (r#"{"name": "Bartholomew"}"#, r#"{"name": "Bo"}"#);
        for thought in
            [format!("<think>{draft}</think>"), format!("```json\n{draft}\n```\n</think>")]
        {
            assert_eq!(find_json(&format!("{thought}\n{answer}")), Ok(json!({ "name": "Bo" })));
        }
        assert!(
            find_json(&format!("{draft}, no: {answer}")).unwrap_err().contains("more than one")
        );
    }

    #[test]
    fn a_piece_of_broken_json_does_not_pass_for_the_whole() {
        for text in [r#"{a: 1, "b": {"c": 2}}"#, r#"{"b": {"c": 2}, "d": "#] {
            assert!(find_json(text).unwrap_err().contains("not valid JSON"), "{text}");
        }
        assert_eq!(find_json("Sorry."), Err("The reply holds no JSON.".into()));
    }
}
