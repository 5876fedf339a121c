//! Taking a model's reply apart: its code, and the lines in which it says something about it.

use std::sync::LazyLock;

use regex::Regex;
use trommel_compile::Language;

use super::edit::{Edit, edits};

#[derive(Debug, Default, PartialEq, Eq)]
pub(super) struct Reply {
    pub(super) code: Option<String>,
    /// Changes to the last code, in place of `code`.
    pub(super) edits: Vec<Edit>,
    /// The properties that it leaves to a model, if it says.
    pub(super) judged: Option<Vec<String>>,
    /// What follows `ANSWER` or `AMBIGUOUS`, and whether it was the latter.
    answers: Vec<(String, bool)>,
    /// Why it thinks that the inputs call for no change.
    pub(super) declined: Option<String>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) struct Answer {
    pub(super) text: String,
    /// The schema's wording allows both readings.
    pub(super) ambiguous: bool,
}

impl Reply {
    pub(super) fn parse(text: &str, language: Language) -> Self {
        // Models dress these lines as list items, in bold, as code or as comments.
        static DIRECTIVE: LazyLock<Regex> = LazyLock::new(|| {
            Regex::new(r"(?m)^[ \t>*`/#-]*(JUDGED|ANSWER|AMBIGUOUS|DECLINE)\b[*`:]*(.*)$")
                .expect("the pattern is valid")
        });
        let edits = edits(text);
        let code = code_of(text, language).filter(|_| edits.is_empty());
        let mut reply = Self { code, edits, ..Self::default() };
        for (_, [word, rest]) in DIRECTIVE.captures_iter(text).map(|found| found.extract()) {
            match word {
                "JUDGED" => {
                    let names = rest.split(',').map(undressed).filter(|name| !name.is_empty());
                    let names = names.filter(|name| !name.eq_ignore_ascii_case("none"));
                    reply.judged.get_or_insert_default().extend(names.map(str::to_owned));
                }
                "DECLINE" => reply.declined = Some(undressed(rest).to_owned()),
                _ => reply.answers.push((undressed(rest).to_owned(), word == "AMBIGUOUS")),
            }
        }
        reply
    }

    pub(super) fn has_answers(&self) -> bool {
        !self.answers.is_empty()
    }

    /// Its answer to the question `id`. An id may hold a colon, so lines are not split at one.
    pub(super) fn answer_to(&self, id: &str) -> Option<Answer> {
        self.answers.iter().find_map(|(line, ambiguous)| {
            let text =
                line.strip_prefix(id)?.trim_start_matches(['`', '*', ' ']).strip_prefix(':')?;
            let text = text.trim_start_matches(['*', ' ']);
            (!text.is_empty()).then(|| Answer { text: text.to_owned(), ambiguous: *ambiguous })
        })
    }
}

fn undressed(text: &str) -> &str {
    text.trim_matches(|c: char| c.is_whitespace() || matches!(c, '`' | '*'))
}

/// The last block that defines the function, as a model may quote the old code before the new.
fn code_of(text: &str, language: Language) -> Option<String> {
    static DEFINITION: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r"\b(fn|def|function|const) extract\b").expect("the pattern is valid")
    });
    let blocks = trommel_model::code_blocks(text);
    let defining = blocks.iter().rfind(|block| DEFINITION.is_match(&block.code));
    let tagged = || {
        blocks
            .iter()
            .rfind(|block| [language.name(), language.extension()].contains(&&*block.language))
    };
    defining.or_else(tagged).map(|block| block.code.clone())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn directives_are_read_however_they_are_dressed() {
        for dress in ["{}", "    {}", "- {}", "**{}**", "`{}`", "// {}", "> {}"] {
            let lines = ["JUDGED: mood, `gist`", "ANSWER `constant:year`: one year: 2026"];
            let text = lines.map(|line| dress.replace("{}", line)).join("\n");
            let reply = Reply::parse(&text, Language::Rust);
            assert_eq!(
                reply.judged.as_deref(),
                Some(&["mood".into(), "gist".into()][..]),
                "{text}"
            );
            assert_eq!(reply.answer_to("constant:year").unwrap().text, "one year: 2026", "{text}");
            assert_eq!(reply.answer_to("constant:yea"), None);
        }
    }

    #[test]
    fn the_last_definition_is_the_code() {
        let text = "```rust\nfn extract() { 1 }\n```\nbecomes\n```\nfn extract() { 2 }\n```\n```sh\nls\n```";
        assert_eq!(Reply::parse(text, Language::Rust).code.unwrap().trim(), "fn extract() { 2 }");
    }
}
