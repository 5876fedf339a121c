//! What can be told from a file's tokens, before any compiler reads it.

use proc_macro2::{Delimiter, Ident, Spacing, TokenStream, TokenTree};

use crate::{Diagnostic, Position};

const READS_OUTSIDE: &str = "reads a file or a variable at compile time, which is not allowed";

/// What the tokens of a file say.
pub(super) struct Survey {
    /// Each attempt to reach outside the file.
    pub(super) refusals: Vec<Diagnostic>,
    /// Each top-level `pub fn` as `export_tools!` takes it: its doc attributes, then its name.
    pub(super) public_functions: Vec<String>,
    /// Whether one input could change what the code makes of a later one.
    pub(super) may_keep_state: bool,
}

/// Surveys `text`, which is shown as the file `name`. `None` if it does not even lex.
///
/// Landlock is what keeps the compiler from reading. Refusing by token covers systems without it,
/// and gives the author a clearer message.
pub(super) fn survey(text: &str, name: &str) -> Option<Survey> {
    let survey = text.parse().ok().map(|tokens: TokenStream| Survey {
        public_functions: public_functions(&Vec::from_iter(tokens.clone())),
        may_keep_state: may_keep_state(tokens.clone()),
        refusals: refusals(tokens, text, name),
    });
    // Otherwise the thread would keep the text of every file that it has seen.
    proc_macro2::extra::invalidate_current_thread_spans();
    survey
}

fn refusals(tokens: TokenStream, text: &str, name: &str) -> Vec<Diagnostic> {
    let mut found = Vec::new();
    let mut pending = vec![tokens];
    while let Some(stream) = pending.pop() {
        let tokens = Vec::from_iter(stream);
        for (index, token) in tokens.iter().enumerate() {
            if let TokenTree::Group(group) = token {
                pending.push(group.stream());
            } else if let Some(message) = refusal(&tokens[index..]) {
                let start = token.span().start();
                let position = Position { line: start.line, column: start.column + 1 };
                let diagnostic = Diagnostic::at(message, name, text, position);
                found.push(diagnostic.help("put everything that the code needs in this one file"));
            }
        }
    }
    found.sort_by_key(|diagnostic| diagnostic.position.map(|at| (at.line, at.column)));
    found
}

/// Why the construct that `tokens` start with is refused, if it is.
fn refusal(tokens: &[TokenTree]) -> Option<String> {
    match tokens {
        [TokenTree::Punct(sign), TokenTree::Ident(_), rest @ ..] if sign.as_char() == '$' => {
            is_bang(rest).then(|| "a macro may not call a macro that is passed to it".to_owned())
        }
        [TokenTree::Punct(sign), TokenTree::Group(attribute), ..] if sign.as_char() == '#' => {
            let first = attribute.stream().into_iter().next();
            first
                .is_some_and(|first| is_word(&first, "path"))
                .then(|| format!("`#[path]` {READS_OUTSIDE}"))
        }
        [TokenTree::Ident(word), rest @ ..] => refusal_of_word(word, rest),
        _ => None,
    }
}

fn refusal_of_word(word: &Ident, rest: &[TokenTree]) -> Option<String> {
    let is_renamed = rest.first().is_some_and(|next| is_word(next, "as"));
    let has_body = matches!(rest, [TokenTree::Ident(_), TokenTree::Group(body), ..]
        if body.delimiter() == Delimiter::Brace);
    let spelt = word.to_string();
    let what = match spelt.trim_start_matches("r#") {
        name @ ("include_str" | "include_bytes" | "option_env") => format!("{name}!"),
        name @ ("include" | "env") if is_bang(rest) || is_renamed => format!("{name}!"),
        name @ ("debugger_visualizer" | "wit_bindgen") => name.to_owned(),
        "mod" if word == "mod" && !has_body => "mod NAME;".to_owned(),
        _ => return None,
    };
    Some(format!("`{what}` {READS_OUTSIDE}"))
}

/// Whether `tokens` start with the `!` of a macro call, rather than that of `!=`.
fn is_bang(tokens: &[TokenTree]) -> bool {
    let is = |index: usize, sign: char| matches!(tokens.get(index), Some(TokenTree::Punct(punct)) if punct.as_char() == sign);
    let is_joint =
        matches!(tokens, [TokenTree::Punct(punct), ..] if punct.spacing() == Spacing::Joint);
    is(0, '!') && !(is_joint && is(1, '='))
}

fn is_word(token: &TokenTree, word: &str) -> bool {
    matches!(token, TokenTree::Ident(ident) if ident == word)
}

/// The order of a hash table counts, as it depends on how many were made before.
fn may_keep_state(tokens: TokenStream) -> bool {
    const SIGNS: [&str; 7] =
        ["static", "thread_local", "unsafe", "HashMap", "HashSet", "RandomState", "__private"];
    let mut pending = vec![tokens];
    while let Some(stream) = pending.pop() {
        let mut is_lifetime = false;
        for token in stream {
            match &token {
                TokenTree::Group(group) => pending.push(group.stream()),
                _ if !is_lifetime && SIGNS.iter().any(|sign| is_word(&token, sign)) => return true,
                _ => {}
            }
            is_lifetime = matches!(token, TokenTree::Punct(sign) if sign.as_char() == '\'');
        }
    }
    false
}

fn public_functions(mut tokens: &[TokenTree]) -> Vec<String> {
    let mut functions = Vec::new();
    let mut docs = String::new();
    loop {
        tokens = match tokens {
            [TokenTree::Punct(sign), TokenTree::Group(attribute), rest @ ..]
                if sign.as_char() == '#' =>
            {
                if let [doc, _, TokenTree::Literal(text)] = &Vec::from_iter(attribute.stream())[..]
                    && is_word(doc, "doc")
                {
                    docs += &format!("#[doc = {text}] ");
                }
                rest
            }
            [public, function, name, rest @ ..]
                if is_word(public, "pub") && is_word(function, "fn") =>
            {
                functions.push(format!("{}{name}", std::mem::take(&mut docs)));
                rest
            }
            [_, rest @ ..] => {
                docs.clear();
                rest
            }
            [] => return functions,
        };
    }
}
