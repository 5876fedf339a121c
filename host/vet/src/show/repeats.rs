//! Finds the siblings that only repeat the ones before them.

use std::collections::{BTreeSet, HashMap};

use crate::page::Page;
use crate::text::{has_digit, has_letter, hash};

/// How many of a kind are shown, besides the last.
const KEPT: usize = 3;
/// Label and value rows each say something new, up to a point.
const KEPT_LABELLED: usize = 60;

/// For each node, whether it is, or is inside, one sibling too many.
pub(super) fn repeats(page: &Page) -> Vec<bool> {
    let structures = structures(page);
    let mut repeated = vec![false; page.nodes.len()];
    for parent in 0..page.nodes.len() {
        let is_prose =
            |child: usize| page.nodes[child].is_text() && has_letter(&page.nodes[child].text);
        if repeated[parent] || page.children(parent).any(is_prose) {
            continue;
        }
        let mut kinds: HashMap<u64, Vec<usize>> = HashMap::new();
        for child in page.children(parent).filter(|&child| !page.nodes[child].is_text()) {
            kinds.entry(structures[child]).or_default().push(child);
        }
        for siblings in kinds.values().filter(|siblings| siblings.len() > KEPT + 2) {
            let labelled = siblings.iter().filter(|&&row| is_labelled(page, row)).count();
            let kept = if labelled * 2 >= siblings.len() { KEPT_LABELLED } else { KEPT };
            for &sibling in siblings[..siblings.len() - 1].iter().skip(kept) {
                repeated[page.span(sibling)].fill(true);
            }
        }
    }
    repeated
}

/// A hash of each node's selector and of the kinds of node under it, however many of each.
fn structures(page: &Page) -> Vec<u64> {
    let mut structures = vec![0; page.nodes.len()];
    for index in (0..page.nodes.len()).rev() {
        let kinds: BTreeSet<u64> = page.children(index).map(|child| structures[child]).collect();
        let below = kinds.into_iter().fold(0, u64::wrapping_add);
        structures[index] = hash(below, &page.nodes[index].selector());
    }
    structures
}

/// Whether the element is a label with its value, or a cell whose place gives it its meaning.
fn is_labelled(page: &Page, row: usize) -> bool {
    if matches!(page.nodes[row].tag.as_str(), "td" | "th" | "dt" | "dd" | "script") {
        return true;
    }
    let texts: Vec<_> = page.nodes[page.span(row)].iter().filter(|n| n.is_text()).take(5).collect();
    let Some(first) = texts.first() else { return false };
    let holder = page.nodes[first.parent].tag.as_str();
    let is_name = first.text.len() <= 40 && has_letter(&first.text) && holder != "a";
    let has_colon = first.text.split_once(':').is_some_and(|(l, _)| l.len() <= 40 && has_letter(l));
    has_colon
        || (is_name && texts.len() == 2 && !has_digit(&first.text))
        || (is_name && texts.len() < 5 && matches!(holder, "th" | "dt" | "b" | "strong" | "label"))
}
