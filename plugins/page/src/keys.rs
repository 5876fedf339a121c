//! What an element must have for a selector to match it.

use memchr::memmem::Finder;

/// Stands for an element's name among those of attributes.
pub(crate) const TAG: &str = "";

/// An attribute or the tag, and a part of its value, both in lower case.
pub(crate) struct Key {
    pub(crate) name: String,
    pub(crate) part: Finder<'static>,
}

impl Key {
    fn new(name: &str, part: &str) -> Self {
        Self {
            name: name.to_ascii_lowercase(),
            part: Finder::new(&part.to_ascii_lowercase()).into_owned(),
        }
    }

    /// A value tells more than a tag, and the longer the more.
    fn worth(&self) -> usize {
        if self.name == TAG { 1 } else { 2 * self.part.needle().len() }
    }
}

/// Keys of which whatever matches `css`, a valid selector, has one. `ignored` is no key.
pub(crate) fn of(css: &str, ignored: &str) -> Option<Vec<Key>> {
    // Escapes, namespaces, comments and NUL are too rare to be worth reading.
    if css.contains(['\\', '|', '\0']) || css.contains("/*") {
        return None;
    }
    let best =
        |keys: Vec<Key>| keys.into_iter().filter(|it| it.name != ignored).max_by_key(Key::worth);
    let (mut all, mut subject, mut is_ended, mut rest) = (Vec::new(), Vec::new(), false, css);
    while let Some(first) = rest.chars().next() {
        let (piece, after) = rest.split_at(piece_length(rest)?);
        rest = after;
        if first == ',' {
            all.push(best(std::mem::take(&mut subject))?);
        } else if first.is_ascii_whitespace() || ">+~".contains(first) {
            is_ended = true;
        } else {
            // Only the last compound is about the element itself.
            if std::mem::take(&mut is_ended) {
                subject.clear();
            }
            subject.extend(match first {
                '.' => Some(Key::new("class", &piece[1..])),
                '#' => Some(Key::new("id", &piece[1..])),
                '[' => Some(attribute(piece[1..piece.len() - 1].trim_ascii())),
                _ => is_in_name(first).then(|| Key::new(TAG, &format!(" {piece} "))),
            });
        }
    }
    all.push(best(subject)?);
    Some(all)
}

fn is_in_name(c: char) -> bool {
    c.is_ascii_alphanumeric() || c == '-' || c == '_' || !c.is_ascii()
}

fn name_length(text: &str) -> usize {
    text.find(|c| !is_in_name(c)).unwrap_or(text.len())
}

/// Of the name, the brackets or the one character that `css` starts with.
fn piece_length(css: &str) -> Option<usize> {
    if css.starts_with(['.', '#', ':']) {
        return Some(1 + name_length(&css[1..]));
    } else if !css.starts_with(['[', '(']) {
        return Some(name_length(css).max(1));
    }
    let (mut depth, mut quote) = (0, None);
    let end = css.find(|c| {
        match c {
            _ if quote.is_some() => quote = quote.filter(|open| *open != c),
            '"' | '\'' => quote = Some(c),
            '[' | '(' => depth += 1,
            ']' | ')' => depth -= 1,
            _ => {}
        }
        depth == 0
    });
    Some(end? + 1)
}

fn attribute(inside: &str) -> Key {
    let value = inside.split_once('=').map_or("", |(_, value)| value.trim_ascii_start());
    let part = match value.chars().next() {
        Some(quote @ ('"' | '\'')) => value[1..].split(quote).next().unwrap_or_default(),
        _ => &value[..name_length(value)],
    };
    Key::new(&inside[..name_length(inside)], part)
}
