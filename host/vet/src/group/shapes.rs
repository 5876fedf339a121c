//! The shapes of a log's messages.
//!
//! A line's *form* has `#` for whatever is plainly a value. A *shape* is a form with `*` wherever
//! several words were seen in one place.

use std::collections::{HashMap, HashSet};

use crate::text::hash;

/// A log with more is free text, and the rest of its lines have no shape.
const MOST_SHAPES: usize = 500;
const MOST_TOKENS: usize = 48;
/// So many words in one place are values. Two or three, such as `opened` and `closed`, are messages.
const VARIABLE_FROM: usize = 4;
const MOST_REMEMBERED: usize = 20_000;

#[derive(Default)]
pub struct Shapes {
    names: Vec<String>,
    /// The shape of each form that was met lately.
    found: HashMap<String, Option<usize>>,
}

impl Shapes {
    pub fn new(names: impl IntoIterator<Item = String>) -> Self {
        Self { names: names.into_iter().collect(), found: HashMap::new() }
    }

    pub fn name(&self, shape: usize) -> &str {
        &self.names[shape]
    }

    /// The shape of each of `lines`. Those that are new are added.
    pub fn sort<'a>(&mut self, lines: impl IntoIterator<Item = &'a str>) -> Vec<Option<usize>> {
        let (mut shapes, mut new, mut form) = (Vec::new(), Vec::new(), String::new());
        for line in lines {
            write_form(line, &mut form);
            let shape = self.find(&form);
            if shape.is_none() && self.names.len() < MOST_SHAPES {
                new.push((shapes.len(), form.clone()));
            }
            shapes.push(shape);
        }
        if !new.is_empty() {
            let all = self.names.iter().chain(new.iter().map(|(_, form)| form));
            let mut added = generalised(all.map(String::as_str));
            added.retain(|it| !self.names.contains(it));
            self.names.extend(added.into_iter().take(MOST_SHAPES - self.names.len()));
            self.found.retain(|_, shape| shape.is_some());
            new.into_iter().for_each(|(at, form)| shapes[at] = self.find(&form));
        }
        shapes
    }

    fn find(&mut self, form: &str) -> Option<usize> {
        if let Some(shape) = self.found.get(form) {
            return *shape;
        }
        if self.found.len() == MOST_REMEMBERED {
            self.found.clear();
        }
        let fits = |name: &String| {
            let mut tokens = form.split(' ');
            name.split(' ').all(|own| tokens.next().is_some_and(|it| own == it || own == "*"))
                && tokens.next().is_none()
        };
        *self.found.entry(form.into()).or_insert(self.names.iter().position(fits))
    }
}

const SPACE: u8 = 1;
const MARK: u8 = 2;
const COLON: u8 = 4;
const NO_LETTER: u8 = 8;
/// The kinds that each byte is of. This is on the way of every line, so each is looked at once.
static KINDS: [u8; 256] = {
    let (mut kinds, mut byte) = ([0; 256], 0_u8);
    while byte < 128 {
        kinds[byte as usize] = match byte {
            b'a'..=b'z' | b'A'..=b'Z' | b'_' | b'-' | b'\'' | b'!' => 0,
            b'[' | b']' | b'(' | b')' | b'<' | b'>' | b'{' | b'}' | b',' | b';' | b'=' | b'"' => {
                MARK
            }
            b':' => COLON | NO_LETTER,
            _ if byte.is_ascii_whitespace() => SPACE,
            _ => NO_LETTER,
        };
        byte += 1;
    }
    kinds
};

fn write_form(line: &str, form: &mut String) {
    form.clear();
    let mut rest = line.trim_ascii();
    for _ in 0..MOST_TOKENS {
        // A quoted request or user agent is one value.
        let quoted = rest.strip_prefix('"').and_then(|it| it.split_once('"'));
        rest = match quoted.filter(|(it, _)| it.contains('/')) {
            Some((_, after)) => {
                form.push('#');
                after
            }
            None => write_token(rest, form),
        }
        .trim_ascii_start();
        if rest.is_empty() {
            break;
        }
        form.push(' ');
    }
    form.truncate(form.trim_end().len());
}

/// Writes the form of `text` up to its first space, and gives the rest.
fn write_token<'a>(mut text: &'a str, form: &mut String) -> &'a str {
    let mut is_value = false;
    loop {
        let (mut end, mut kinds) = (0, 0);
        while let Some(kind) = text.as_bytes().get(end).map(|&it| KINDS[usize::from(it)])
            && kind & (SPACE | MARK) == 0
        {
            (end, kinds) = (end + 1, kinds | kind);
        }
        // A colon within a time or an address is a part of it.
        if kinds & COLON != 0
            && let Some(colon) = text.bytes().position(|it| it == b':')
            && let after = &text.as_bytes()[colon + 1..end]
            && (after.is_empty()
                || (is_word(&text[..colon], kinds) && !after.iter().any(|it| b":/".contains(it))))
        {
            end = colon;
        }
        let (piece, rest) = text.split_at(end);
        if piece.is_empty() || (!is_value && is_word(piece, kinds)) {
            form.push_str(piece);
        } else {
            form.push('#');
        }
        let Some(mark) = rest.bytes().next().filter(|it| !it.is_ascii_whitespace()) else {
            return rest;
        };
        form.push(mark.into());
        is_value = mark == b'=' || (is_value && piece.is_empty());
        text = &rest[1..];
    }
}

/// `kinds` are at least those of its bytes.
#[inline]
fn is_word(piece: &str, kinds: u8) -> bool {
    const CALENDAR: &[u8] = b"JanFebMarAprMayJunJulAugSepOctNovDecMonTueWedThuFriSatSun";
    let mut tail = piece.bytes().skip_while(|&it| KINDS[usize::from(it)] == 0);
    let is_date =
        |word: &[u8; 3]| word[0].is_ascii_uppercase() && CALENDAR.as_chunks().0.contains(word);
    (kinds == 0 || tail.all(|it| it == b'.')) && !piece.as_bytes().try_into().is_ok_and(is_date)
}

/// `forms` with those as one that differ only in a variable word, in the order met.
fn generalised<'a>(forms: impl Iterator<Item = &'a str>) -> Vec<String> {
    let mut met = HashSet::new();
    let mut forms: Vec<Vec<&str>> =
        forms.filter(|it| met.insert(*it)).map(|it| it.split(' ').collect()).collect();
    let weight = |place: usize, token: &str| hash(place as u64, token);
    let whole = |form: &[&str]| {
        form.iter().enumerate().fold(0_u64, |sum, (at, it)| sum.wrapping_add(weight(at, it)))
    };
    let mut sums: Vec<u64> = forms.iter().map(|it| whole(it)).collect();
    for place in (0..MOST_TOKENS).rev().chain((0..MOST_TOKENS).rev()) {
        let mut alike: HashMap<u64, Vec<usize>> = HashMap::new();
        for (index, form) in forms.iter().enumerate().filter(|(_, form)| place < form.len()) {
            alike
                .entry(sums[index].wrapping_sub(weight(place, form[place])))
                .or_default()
                .push(index);
        }
        for (others, group) in alike.into_iter().filter(|(_, group)| group.len() > 1) {
            let words: HashSet<&str> = group.iter().map(|&index| forms[index][place]).collect();
            if words.len() >= VARIABLE_FROM || words.contains("*") {
                for index in group {
                    (forms[index][place], sums[index]) =
                        ("*", others.wrapping_add(weight(place, "*")));
                }
            }
        }
    }
    let mut met = HashSet::new();
    forms
        .into_iter()
        .zip(sums)
        .filter(|(_, sum)| met.insert(*sum))
        .map(|(form, _)| form.join(" "))
        .collect()
}
