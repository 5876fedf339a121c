//! Keeps credentials out of what is stored and shown.
//!
//! They are recognised where their place gives them away, in arguments and variables, and then
//! removed wherever else the same text turns up: in a prompt, an error or a report.

/// Stands in for a credential.
pub const MASK: &str = "***";

/// Pieces of text, each with what stands in for it.
#[derive(Default)]
pub struct Secrets(Vec<(String, String)>);

impl Secrets {
    pub fn in_environment() -> Self {
        let mut secrets = Self::default();
        for (name, value) in std::env::vars_os() {
            if let (Some(name), Some(value)) = (name.to_str(), value.to_str())
                && is_sensitive(name)
            {
                secrets.learn_value(value);
            }
        }
        secrets
    }

    /// `arguments` without credentials, which are remembered for [`Self::scrub`].
    pub fn redact_arguments(&mut self, arguments: &[String]) -> Vec<String> {
        let mut redacted = Vec::with_capacity(arguments.len());
        let mut previous = "";
        for argument in arguments {
            redacted.push(if matches!(previous, "--header" | "-H") {
                self.redact_header(argument)
            } else if let Some(header) = argument.strip_prefix("--header=") {
                format!("--header={}", self.redact_header(header))
            } else {
                self.learn_from(argument);
                argument.clone()
            });
            previous = argument;
        }
        redacted.iter_mut().for_each(|argument| self.scrub(argument));
        redacted
    }

    pub fn scrub(&self, text: &mut String) {
        for (secret, mask) in &self.0 {
            if text.contains(secret) {
                *text = text.replace(secret, mask);
            }
        }
    }

    /// Also masks the credentials of URLs that no argument named, such as those from a list. Not
    /// for a model's replies, where code may only look like a URL and must replay as it was.
    pub fn scrub_with_urls(&self, text: &mut String) {
        self.scrub(text);
        let mut found = Self::default();
        let words = text.split(|c: char| c.is_whitespace() || c == '`');
        words.filter(|word| word.contains("://")).for_each(|url| found.learn_from(url));
        found.scrub(text);
    }

    fn redact_header(&mut self, header: &str) -> String {
        if header.starts_with('@') {
            return header.into();
        }
        let Some((name, value)) = header.split_once(':') else { return MASK.into() };
        if is_sensitive(name) {
            // The last word is the credential in `Bearer abc`.
            self.learn_value(value.trim());
            self.learn_value(value.split_whitespace().last().unwrap_or_default());
        }
        format!("{name}: {MASK}")
    }

    /// Finds `//user:password@`, `token=abc`, `"token": "abc"` and `--api-key abc`, the last within a command line.
    fn learn_from(&mut self, argument: &str) {
        for after_scheme in argument.split("://").skip(1) {
            let authority = after_scheme.split(['/', '?', '#', ' ']).next().unwrap_or_default();
            if let Some((user, _)) = authority.rsplit_once('@') {
                self.learn(format!("//{user}@"), format!("//{MASK}@"));
            }
        }
        // A database's password is often pasted with its `/` or `#` as they are.
        let database =
            ["postgres://", "postgresql://"].iter().find_map(|it| argument.split_once(it));
        if let Some((user, _)) = database.and_then(|(_, rest)| rest.rsplit_once('@')) {
            self.learn(format!("//{user}@"), format!("//{MASK}@"));
        }
        let strings: Vec<_> = argument.split('"').collect();
        for [name, between, value] in strings.array_windows() {
            if is_sensitive(name) && between.trim() == ":" && !value.is_empty() {
                self.learn(
                    format!("{name}\"{between}\"{value}\""),
                    format!("{name}\"{between}\"{MASK}\""),
                );
                self.learn_value(value);
            }
        }
        let mut previous = "";
        for word in argument.split(['?', '&', '#', ' ', '"', '\'']).filter(|word| !word.is_empty())
        {
            match word.split_once('=') {
                // `--key` names a column, and `--secret` a variable.
                Some(("--key" | "--secret", _)) => {}
                Some((name, value)) if is_sensitive(name) && !value.is_empty() => {
                    self.learn(word.into(), format!("{name}={MASK}"));
                    self.learn_value(value);
                }
                _ if previous == "Bearer" || is_sensitive_flag(previous) => {
                    self.learn_value(word);
                }
                _ => {}
            }
            previous = if word.contains('=') { "" } else { word };
        }
    }

    /// A value like `postgres` is masked only in its place: elsewhere it is an ordinary word.
    fn learn_value(&mut self, value: &str) {
        let is_word = value.bytes().all(|byte| byte.is_ascii_lowercase());
        if value.len() >= if is_word { 16 } else { 8 } {
            self.learn(value.into(), MASK.into());
        }
    }

    fn learn(&mut self, secret: String, mask: String) {
        // Longest first, so that a secret which contains another is removed whole.
        let place = self.0.partition_point(|(known, _)| known.len() > secret.len());
        self.0.insert(place, (secret, mask));
    }
}

/// `text` with the credentials of the URLs in it masked.
pub fn without_credentials(text: &str) -> String {
    let mut text = text.to_owned();
    Secrets::default().scrub_with_urls(&mut text);
    text
}

/// Whether a header, parameter or variable of this name usually holds a credential.
fn is_sensitive(name: &str) -> bool {
    const WORDS: &[&str] = &["key", "auth", "sig", "pass", "jwt"];
    const ENDINGS: &[&str] = &[
        "apikey",
        "accesskey",
        "token",
        "secret",
        "password",
        "passwd",
        "signature",
        "credential",
        "credentials",
        "authorization",
        "cookie",
        "sessionid",
    ];
    let name = name.trim().to_ascii_lowercase();
    let last_word = name.rsplit(['_', '-', '.', ':']).next().unwrap_or_default();
    WORDS.contains(&last_word) || ENDINGS.iter().any(|ending| last_word.ends_with(ending))
}

fn is_sensitive_flag(word: &str) -> bool {
    word.starts_with("--") && is_sensitive(word)
}
