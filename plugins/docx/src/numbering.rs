//! The numbers that Word shows before items and headings, which are not in their text.

use std::collections::HashMap;

use crate::xml::{self, Node};

pub(crate) const LEVELS: usize = 9;

#[derive(Clone, Default)]
struct Level {
    format: String,
    /// Such as `%1.%2.`.
    pattern: String,
    start: usize,
}

#[derive(Default)]
struct List {
    levels: [Level; LEVELS],
    /// Lists of one definition go on from each other.
    definition: usize,
    /// The levels that start again when this list is first met.
    restarts: Vec<usize>,
}

#[derive(Default)]
pub(crate) struct Numbering {
    lists: HashMap<usize, List>,
    counts: HashMap<usize, [Option<usize>; LEVELS]>,
}

impl Numbering {
    pub(crate) fn new(root: Node<'_>) -> Self {
        let id = |node, name| xml::attribute(node, name)?.parse::<usize>().ok();
        let depth = |node| id(node, "ilvl").filter(|depth| *depth < LEVELS);
        let definitions: HashMap<_, _> = xml::children(root, "abstractNum")
            .filter_map(|node| Some((id(node, "abstractNumId")?, node)))
            .collect();
        let lists = xml::children(root, "num").filter_map(|node| {
            let definition = xml::number(node, &["abstractNumId"])?;
            let mut list = List { definition, ..List::default() };
            let overrides = || xml::children(node, "lvlOverride");
            let own = overrides().filter_map(|it| xml::find(it, &["lvl"]));
            for level in xml::children(*definitions.get(&definition)?, "lvl").chain(own) {
                list.levels[depth(level)?] = Level {
                    format: xml::value(level, &["numFmt"]).unwrap_or("decimal").into(),
                    pattern: xml::value(level, &["lvlText"]).unwrap_or_default().into(),
                    start: xml::number(level, &["start"]).unwrap_or(1),
                };
            }
            for restart in overrides() {
                if let Some(start) = xml::number(restart, &["startOverride"]) {
                    list.levels[depth(restart)?].start = start;
                    list.restarts.push(depth(restart)?);
                }
            }
            Some((id(node, "numId")?, list))
        });
        Self { lists: lists.collect(), counts: HashMap::new() }
    }

    /// Counts an item. Gives its label, which is empty for a bullet, or `None` if it is in no list.
    pub(crate) fn next(&mut self, list: usize, depth: usize) -> Option<String> {
        let List { levels, definition, restarts } = self.lists.get_mut(&list)?;
        let counts = self.counts.entry(*definition).or_default();
        restarts.drain(..).for_each(|depth| counts[depth] = None);
        counts[depth] = Some(counts[depth].map_or(levels[depth].start, |it| it.saturating_add(1)));
        counts[depth + 1..].fill(None);
        if levels[depth].format == "bullet" {
            return Some(String::new());
        }
        let numbered = (1..).zip(levels.iter().zip(counts));
        Some(numbered.fold(levels[depth].pattern.clone(), |label, (nth, (level, count))| {
            label.replace(&format!("%{nth}"), &spelt(count.unwrap_or(level.start), &level.format))
        }))
    }
}

fn spelt(number: usize, format: &str) -> String {
    let letters =
        || char::from(b'a' + ((number - 1) % 26) as u8).to_string().repeat(number.div_ceil(26));
    match (format, number) {
        ("none", _) => String::new(),
        ("lowerLetter", 1..4000) => letters(),
        ("upperLetter", 1..4000) => letters().to_uppercase(),
        ("lowerRoman", 1..4000) => roman(number),
        ("upperRoman", 1..4000) => roman(number).to_uppercase(),
        ("decimalZero", _) => format!("{number:02}"),
        _ => number.to_string(),
    }
}

fn roman(mut number: usize) -> String {
    let signs = "m cm d cd c xc l xl x ix v iv i".split(' ');
    let mut text = String::new();
    for (sign, worth) in signs.zip([1000, 900, 500, 400, 100, 90, 50, 40, 10, 9, 5, 4, 1]) {
        text += &sign.repeat(number / worth);
        number %= worth;
    }
    text
}
