//! The data that a script holds as literals, read without running it.

/// Deeper than JSON parsers go.
const MOST_DEPTH: usize = 120;
const DATA_BYTES: usize = 100;
const DATA_KEYS: usize = 4;

/// Each object or array that `code` gives a name, as that name and JSON. The name is the word
/// before `=`, `:` or `(`, so `data` for `window.data = […]` and for `data = JSON.parse('[…]')`.
pub fn literals(code: &str) -> impl Iterator<Item = (&str, String)> {
    let mut at = 0;
    // A failed attempt goes on inside what it read, so attempts may read the code this often.
    let mut budget = code.len().saturating_mul(8);
    std::iter::from_fn(move || {
        while budget > 0 {
            let sign = at + code[at..].find(['=', ':', '('])?;
            at = sign + 1;
            let mut parser = Parser { rest: &code[at..], json: String::new() };
            let is_read = parser.named().is_some();
            let used = code.len() - at - parser.rest.len();
            if is_read && let Some(name) = name_before(&code[..sign]) {
                at += used;
                return Some((name, parser.json));
            }
            budget = budget.saturating_sub(used);
        }
        None
    })
}

/// The [`literals`] that are data: a list of records, or more than a library's settings come to.
pub fn data(code: &str) -> impl Iterator<Item = (&str, String)> {
    literals(code).filter(|(_, json)| {
        json.contains("},{")
            || (json.len() >= DATA_BYTES && json.matches("\":").count() >= DATA_KEYS)
    })
}

fn is_word(c: char) -> bool {
    c.is_alphanumeric() || c == '_' || c == '$'
}

fn name_before(code: &str) -> Option<&str> {
    let code = code.trim_end().trim_end_matches(['"', '\'', ']']);
    Some(&code[code.trim_end_matches(is_word).len()..]).filter(|name| !name.is_empty())
}

/// Turns JavaScript's literals into JSON.
struct Parser<'a> {
    rest: &'a str,
    json: String,
}

impl<'a> Parser<'a> {
    fn skip_blanks(&mut self) {
        loop {
            self.rest = self.rest.trim_start();
            let end = match self.rest.as_bytes() {
                [b'/', b'/', ..] => "\n",
                [b'/', b'*', ..] => "*/",
                _ => return,
            };
            self.rest =
                self.rest[2..].split_once(end).map_or(&self.rest[self.rest.len()..], |it| it.1);
        }
    }

    fn take(&mut self, start: &str) -> bool {
        self.skip_blanks();
        self.rest.strip_prefix(start).map(|rest| self.rest = rest).is_some()
    }

    fn take_while(&mut self, belongs: impl Fn(char) -> bool) -> &'a str {
        let taken;
        (taken, self.rest) =
            self.rest.split_at(self.rest.find(|c| !belongs(c)).unwrap_or(self.rest.len()));
        taken
    }

    fn named(&mut self) -> Option<()> {
        if self.take("JSON.parse(") {
            self.skip_blanks();
            let text = self.string()?;
            let mut inner = Parser { rest: &text, json: String::new() };
            inner.value(0)?;
            self.json = inner.json;
        } else if self.rest.starts_with(['{', '[']) {
            self.value(0)?;
        }
        self.json.starts_with(['{', '[']).then_some(())
    }

    fn value(&mut self, depth: usize) -> Option<()> {
        self.skip_blanks();
        match self.rest.as_bytes().first()? {
            b'{' | b'[' if depth < MOST_DEPTH => self.members(depth)?,
            b'"' | b'\'' | b'`' => {
                let text = self.string()?;
                self.write_string(&text);
            }
            _ => match self.take_while(|c| is_word(c) || "+-.!".contains(c)) {
                "true" | "!0" => self.json += "true",
                "false" | "!1" => self.json += "false",
                "null" | "undefined" | "NaN" => self.json += "null",
                number => match number.parse::<i128>() {
                    Ok(whole) => self.json += &whole.to_string(),
                    Err(_) => {
                        self.json += &format!(
                            "{:?}",
                            number.parse::<f64>().ok().filter(|it| it.is_finite())?
                        )
                    }
                },
            },
        }
        Some(())
    }

    fn members(&mut self, depth: usize) -> Option<()> {
        let is_object = self.rest.starts_with('{');
        let (open, close) = if is_object { ("{", "}") } else { ("[", "]") };
        self.take(open);
        self.json += open;
        let mut separator = "";
        while !self.take(close) {
            self.json += std::mem::replace(&mut separator, ",");
            if is_object {
                let key = match self.take_while(is_word) {
                    "" => self.string()?,
                    word => word.into(),
                };
                self.write_string(&key);
                self.take(":").then(|| self.json.push(':'))?;
            }
            self.value(depth + 1)?;
            if !self.take(",") && !self.rest.starts_with(close) {
                return None;
            }
        }
        self.json += close;
        Some(())
    }

    fn string(&mut self) -> Option<String> {
        let quote = self.rest.chars().next().filter(|c| "\"'`".contains(*c))?;
        self.rest = &self.rest[1..];
        // As UTF-16, since escapes give characters in halves.
        let mut units = Vec::new();
        loop {
            let plain = self.take_while(|c| c != quote && c != '\\');
            if quote == '`' && plain.contains("${") {
                return None;
            }
            units.extend(plain.encode_utf16());
            let mut chars = self.rest.chars();
            if chars.next()? == quote {
                self.rest = chars.as_str();
                return Some(String::from_utf16_lossy(&units));
            }
            let escape = chars.next()?;
            self.rest = chars.as_str();
            let code = match escape {
                'u' if self.rest.starts_with('{') => {
                    let digits = self.take_while(|c| c == '{' || c.is_ascii_hexdigit());
                    self.rest = self.rest.strip_prefix('}')?;
                    u32::from_str_radix(&digits[1..], 16).ok()?
                }
                'u' | 'x' => {
                    let digits;
                    (digits, self.rest) =
                        self.rest.split_at_checked(if escape == 'u' { 4 } else { 2 })?;
                    u32::from_str_radix(digits, 16).ok()?
                }
                '\n' => continue,
                '0' => 0,
                'b' => 8,
                't' => 9,
                'n' => 10,
                'v' => 11,
                'f' => 12,
                'r' => 13,
                other => other.into(),
            };
            match u16::try_from(code) {
                Ok(unit) => units.push(unit),
                Err(_) => units.extend(char::from_u32(code)?.encode_utf16(&mut [0; 2]).iter()),
            }
        }
    }

    fn write_string(&mut self, text: &str) {
        self.json.push('"');
        for c in text.chars() {
            match c {
                '"' | '\\' => self.json.extend(['\\', c]),
                '\0'..' ' => self.json += &format!("\\u{:04x}", u32::from(c)),
                _ => self.json.push(c),
            }
        }
        self.json.push('"');
    }
}
