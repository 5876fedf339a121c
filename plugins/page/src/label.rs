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
    let mut new_line = false;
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
        new_line |= flow(&next) == Flow::Block && !next.has_name("td") && !next.has_name("dd");
        match flow(&next) {
            Flow::Hidden => {}
            Flow::Block if started => return value.finish(),
            _ if is_label(next, new_line.then_some(mention.node)) => return value.finish(),
            Flow::Block if !next.has_name("br") => return Text::of(next, ' ').finish(),
            _ => value.push_visible(next, ' '),
        }
    }
}

/// Whether `node` opens with the label of some other value: an element of its own that ends in a
/// colon or, on a line below the label `above`, words and a colon that are marked up like it.
fn is_label(node: NodeRef<'_>, above: Option<NodeRef<'_>>) -> bool {
    let mut verdict = None;
    walk(node, |inner| {
        let Some(inner) = inner.filter(|_| verdict.is_none()) else { return };
        verdict = with_text(&inner, |text| match text.trim() {
            "" => None,
            ":" => Some(false),
            text if text.ends_with(':') => Some(above.is_some() || node.is_element()),
            text => Some(text.contains(": ") && above.is_some_and(|it| style(it) == style(inner))),
        })
        .flatten();
    });
    node.has_name("th") || node.has_name("dt") || verdict == Some(true)
}

/// The tag and class around a text node.
fn style(text: NodeRef<'_>) -> impl PartialEq + use<> {
    text.parent().map(|parent| (parent.node_name(), parent.class()))
}
