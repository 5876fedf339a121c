//! Picks the inputs that differ most in structure.

use std::collections::HashMap;

use serde_json::Value;

use crate::input::{Format, Input};
use crate::text::{TAG, hash, pattern, shape};

/// After this many picks, every other one is spread evenly, so that common shapes keep their share.
const MOST_DIFFERENT_ONLY: usize = 12;
/// The leading tokens of a line, where its header is.
const HEADER_TOKENS: usize = 12;
/// How much of one input is looked at.
const SCANNED_BYTES: usize = 256 * 1024;
const WORDS: usize = 32;

/// The indices of up to `n` inputs: a typical one, then each time the one least like those before.
///
/// The choice for a smaller `n` is the start of that for a larger.
pub fn choose(inputs: &[Input], n: usize) -> Vec<usize> {
    let mut groups = group(inputs);
    let mut taken = vec![false; inputs.len()];
    let mut spread = spread(inputs.len());
    let mut chosen = Vec::new();
    while chosen.len() < n.min(inputs.len()) {
        let by_structure = chosen.len() < MOST_DIFFERENT_ONLY || chosen.len() % 2 == 0;
        let group = match chosen.len() {
            0 => typical(&groups),
            _ if by_structure => farthest(&groups),
            _ => None,
        };
        let index = match group {
            Some(group) => cover(&mut groups, group),
            None => spread.find(|&index| !taken[index]).expect("fewer are chosen than exist"),
        };
        if !std::mem::replace(&mut taken[index], true) {
            chosen.push(index);
        }
    }
    chosen
}

/// Inputs of one structure.
struct Group {
    sketch: Sketch,
    first: usize,
    size: usize,
    /// To the nearest group that was chosen.
    distance: u32,
}

fn group(inputs: &[Input]) -> Vec<Group> {
    let mut groups = Vec::new();
    let mut known = HashMap::new();
    for (first, input) in inputs.iter().enumerate() {
        let sketch = Sketch::of(*input);
        let index = *known.entry(sketch).or_insert(groups.len());
        if index == groups.len() {
            groups.push(Group { sketch, first, size: 0, distance: u32::MAX });
        }
        groups[index].size += 1;
    }
    groups
}

/// The group nearest to all others, judged by an even sample of them.
fn typical(groups: &[Group]) -> Option<usize> {
    let jury: Vec<&Group> = spread(groups.len()).take(64).map(|index| &groups[index]).collect();
    (0..groups.len()).min_by_key(|&index| {
        let to =
            |other: &&Group| groups[index].sketch.distance(&other.sketch) as usize * other.size;
        jury.iter().map(to).sum::<usize>()
    })
}

fn farthest(groups: &[Group]) -> Option<usize> {
    let uncovered = (0..groups.len()).rev().filter(|&index| groups[index].distance > 0);
    uncovered.max_by_key(|&index| (groups[index].distance, groups[index].size))
}

/// Marks a group as chosen, and gives the input that stands for it.
fn cover(groups: &mut [Group], chosen: usize) -> usize {
    let sketch = groups[chosen].sketch;
    for group in groups.iter_mut().filter(|group| group.distance > 0) {
        group.distance = group.distance.min(group.sketch.distance(&sketch));
    }
    groups[chosen].first
}

/// Every index below `length`, in an order whose every start is spread evenly.
fn spread(length: usize) -> impl Iterator<Item = usize> {
    let slots = length.next_power_of_two().max(2);
    let unused_bits = usize::BITS - slots.ilog2();
    (0..slots).map(move |slot| slot.reverse_bits() >> unused_bits).filter(move |&at| at < length)
}

/// A set of features, each of which flips a bit. Shared ones cancel out, so the bits in which two
/// sketches differ count the features that only one of them has.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Sketch([u64; WORDS]);

impl Sketch {
    fn of(input: Input) -> Self {
        let text = &input.text[..input.text.floor_char_boundary(SCANNED_BYTES)];
        let mut features = Vec::new();
        match input.format {
            Format::Html => page_features(text, &mut features),
            Format::Json if let Ok(value) = serde_json::from_str(text) => {
                json_features(&value, 0, &mut features);
            }
            Format::Json | Format::Text => line_features(text, &mut features),
        }
        features.sort_unstable();
        features.dedup();
        let mut bits = [0; WORDS];
        for feature in features {
            bits[(feature >> 6) as usize % WORDS] ^= 1 << (feature & 63);
        }
        Self(bits)
    }

    fn distance(&self, other: &Self) -> u32 {
        self.0.iter().zip(&other.0).map(|(a, b)| (a ^ b).count_ones()).sum()
    }
}

fn weighted(feature: u64, weight: u64) -> impl Iterator<Item = u64> {
    (0..weight).map(move |copy| hash(feature.wrapping_add(copy), ""))
}

/// Each token's feature covers all before it, so the earlier two lines part, the farther they are.
fn line_features(text: &str, features: &mut Vec<u64>) {
    let mut tokens = text.split_whitespace();
    let mut prefix = 0;
    for _ in 0..HEADER_TOKENS {
        let token = tokens.next().unwrap_or_default();
        // Parts of an identifier are digits or letters by chance.
        let is_identifier = token.len() > 20 && token.contains(|c: char| c.is_ascii_digit());
        let form = if is_identifier { shape(token).replace(['a', '9'], "x") } else { shape(token) };
        prefix = hash(prefix, &form);
        features.extend(weighted(prefix, 4));
        if token.bytes().all(|byte| byte.is_ascii_uppercase()) {
            features.push(hash(1, token));
        }
    }
    let traits = [
        ("padded", text.contains("  ")),
        ("tabs", text.contains('\t')),
        ("lines", text.contains('\n')),
        ("escapes", text.contains('\\')),
        ("indented", text.starts_with(char::is_whitespace)),
        ("trailing space", text.ends_with(char::is_whitespace)),
        ("beyond ASCII", !text.is_ascii()),
    ];
    features.extend(traits.iter().filter(|t| t.1).flat_map(|t| weighted(hash(2, t.0), 6)));
}

fn json_features(value: &Value, path: u64, features: &mut Vec<u64>) {
    let kind = match value {
        Value::Object(members) => {
            members.iter().for_each(|(key, item)| json_features(item, hash(path, key), features));
            "object"
        }
        Value::Array(items) => {
            items.iter().for_each(|item| json_features(item, hash(path, "[]"), features));
            ["no items", "one item", "items"][items.len().min(2)]
        }
        Value::String(text) if text.trim().is_empty() => "blank",
        Value::String(text) if TAG.is_match(text) => "markup",
        Value::String(text) if text.len() > 32 => "long",
        Value::String(text) => {
            features.extend(weighted(hash(path, &shape(text)), 2));
            "short"
        }
        Value::Number(number) => {
            features.push(hash(path, &shape(&number.to_string())));
            "number"
        }
        Value::Bool(_) => "boolean",
        Value::Null => "null",
    };
    features.extend(weighted(hash(path, kind), 3));
}

/// Class names and labels, found without parsing: thousands of pages go through here.
fn page_features(html: &str, features: &mut Vec<u64>) {
    let names = pattern!(r#"(?-u: (?:class|id|itemprop)=["'])[A-Za-z_ -]+|>[A-Za-z ]{2,30}:"#);
    features.extend(names.find_iter(html).map(|name| hash(0, name.as_str())));
}
