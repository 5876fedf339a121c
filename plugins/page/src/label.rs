//! Finds the value that stands after a label.

use dom_query::NodeRef;

use crate::text::{Flow, Text, flow, walk, with_text};

/// A text node that starts with the label.
struct Mention<'a> {
    node: NodeRef<'a>,
    /// What follows the colon in the same node, if there is a colon.
    rest: Option<String>,
}

pub(crate) fn value(scope: NodeRef<'_>, label: &str) -> Option<String> {
    let label = normal(label.trim().trim_end_matches(':'));
    let mut mentions = Vec::new();
    walk(scope, |node| mentions.extend(node.and_then(|node| mention(node, &label))));
    // The bare word may be a menu entry, so it counts only where none has a colon.
    if mentions.iter().any(|mention| mention.rest.is_some()) {
        mentions.retain(|mention| mention.rest.is_some());
    }
    mentions.into_iter().find_map(|mention| {
        let value = text_after(mention, scope)?;
        let value = value.trim_start_matches([':', ' ']);
        (!value.is_empty()).then(|| value.to_owned())
    })
}

fn normal(text: &str) -> String {
    text.split_whitespace().collect::<Vec<_>>().join(" ").to_lowercase()
}

fn mention<'a>(node: NodeRef<'a>, label: &str) -> Option<Mention<'a>> {
    with_text(&node, |text| {
        let initial = text.trim_start().chars().next()?.to_lowercase().next()?;
        if !label.starts_with(initial) {
            return None;
        }
        // The label itself may hold colons.
        let colon = text.match_indices(':').nth(label.matches(':').count());
        let (head, rest) = match colon {
            Some((at, _)) => (&text[..at], Some(&text[at + 1..])),
            None => (text, None),
        };
        (normal(head) == label).then(|| Mention { node, rest: rest.map(str::to_owned) })
    })?
}

/// The rest of the label's line, or else the block or line that comes next.
fn text_after(mention: Mention<'_>, scope: NodeRef<'_>) -> Option<String> {
    let mut value = Text::default();
    value.push(&mention.rest.unwrap_or_default());
    let mut at = mention.node;
    loop {
        let started = !matches!(value.as_str(), "" | ":");
        let Some(next) = at.next_sibling() else {
            at = at.parent()?;
            let ends_row = ["tr", "li", "dd"].iter().any(|tag| at.has_name(tag));
            if at.id == scope.id || ends_row || (started && flow(&at) == Flow::Block) {
                return value.finish();
            }
            continue;
        };
        at = next;
        match flow(&next) {
            Flow::Hidden => {}
            Flow::Block if started => return value.finish(),
            _ if is_label(next) => return value.finish(),
            Flow::Block if !next.has_name("br") => return Text::of(next, ' ').finish(),
            _ => value.push_visible(next, ' '),
        }
    }
}

/// Whether `node` is, or opens with, the label of some other value.
fn is_label(node: NodeRef<'_>) -> bool {
    let mut opening = None;
    walk(node, |inner| {
        if opening.is_none() {
            let last = inner.and_then(|inner| with_text(&inner, |text| text.trim().chars().last()));
            opening = last.flatten().map(|last| (last, inner));
        }
    });
    let has_words = |node| Text::of(node, ' ').as_str() != ":";
    node.has_name("th")
        || node.has_name("dt")
        || (node.is_element() && matches!(opening, Some((':', Some(text))) if has_words(text)))
}
