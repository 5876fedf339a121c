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

fn write_form(line: &str, form: &mut String) {
    form.clear();
    let mut rest = line.trim_ascii();
    for _ in 0..MOST_TOKENS {
        // A quoted request or user agent is one value.
        let quoted = rest
            .strip_prefix('"')
            .and_then(|it| it.split_once('"'))
            .filter(|(it, _)| it.contains('/'));
        let end = rest.bytes().position(|it| it.is_ascii_whitespace()).unwrap_or(rest.len());
        let (token, after) = quoted.map_or(rest.split_at(end), |(_, after)| ("#", after));
        write_token(token, form);
        rest = after.trim_ascii_start();
        if rest.is_empty() {
            break;
        }
        form.push(' ');
    }
    form.truncate(form.trim_end().len());
}

fn write_token(mut token: &str, form: &mut String) {
    const CALENDAR: &str =
        "Jan Feb Mar Apr May Jun Jul Aug Sep Oct Nov Dec Mon Tue Wed Thu Fri Sat Sun ";
    let is_word = |piece: &str| {
        let is_letter =
            |it: u8| it.is_ascii_alphabetic() || !it.is_ascii() || b"_-'!".contains(&it);
        let is_date = || CALENDAR.as_bytes().chunks(4).any(|it| &it[..3] == piece.as_bytes());
        piece.trim_end_matches('.').bytes().all(is_letter) && !(piece.len() == 3 && is_date())
    };
    let mut is_value = false;
    loop {
        let mut end =
            token.bytes().position(|it| b"[]()<>{},;=\"".contains(&it)).unwrap_or(token.len());
        // A colon within a time or an address is a part of it.
        if let Some((word, after)) = token[..end].split_once(':')
            && (after.is_empty() || (is_word(word) && !after.contains([':', '/'])))
        {
            end = word.len();
        }
        let (piece, rest) = token.split_at(end);
        form.push_str(if piece.is_empty() || (!is_value && is_word(piece)) { piece } else { "#" });
        let Some((mark, rest)) = rest.split_at_checked(1) else { return };
        form.push_str(mark);
        is_value = mark == "=" || (is_value && piece.is_empty());
        token = rest;
    }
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
