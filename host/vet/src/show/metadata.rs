//! What a page says to machines and does not show.

use std::collections::HashSet;

use super::focus::Focus;
use super::json;
use super::rank::piece;
use crate::page::{Node, Page, Region};
use crate::text::{fit, shorten};

pub(super) const HEADING: &str = "\n\nMetadata, not shown on the page:";
pub(super) const SCRIPTS_HEADING: &str = "\n\nData in its scripts:";
/// Those after these are of related items.
const MOST_ATTRIBUTES: usize = 12;

fn is_json_ld(node: &Node) -> bool {
    node.tag == "script" && node.attribute("type").is_some_and(|it| it.contains("ld+"))
}

/// In `room` characters, with what `focus` asks for first.
pub(super) fn metadata(page: &Page, focus: &Focus, room: usize) -> String {
    let is_wanted =
        |node: &Node| focus.names(node) || (is_json_ld(node) && json::has_focus(&node.text, focus));
    let line = |node: &Node| match node.tag.as_str() {
        "meta" => Some(format!("\n{}: {}", node.property()?, shorten(piece(node)?, 200))),
        "link" => Some(format!("\n{}: {}", node.property().unwrap_or("canonical"), piece(node)?)),
        "script" if is_json_ld(node) => Some(match serde_json::from_str(&node.text) {
            Ok(value) if !focus.is_empty() => {
                format!("\nJSON-LD: {}", json::focused(&value, focus, room, room * 3 / 4))
            }
            _ => format!("\nJSON-LD: {}", json::sample(&node.text, room / 2)),
        }),
        _ => None,
    };
    let (mut wanted, others): (Vec<_>, Vec<_>) = page.nodes.iter().partition(|it| is_wanted(it));
    wanted.sort_by_key(|it| is_json_ld(it));
    let wanted = attributes(page, focus).chain(wanted.into_iter().filter_map(line));
    let others: String = others.into_iter().filter_map(line).collect();
    let lines = wanted.collect::<String>()
        + &if focus.is_empty() { others } else { shorten(&others, 1500) };
    if lines.is_empty() || room < 4 * HEADING.len() {
        return String::new();
    }
    fit(&format!("{HEADING}{lines}"), room)
}

/// Values that elements of the content hold in attributes, under names that `focus` asks for.
fn attributes<'a>(page: &'a Page, focus: &'a Focus) -> impl Iterator<Item = String> {
    let of_node = |node: &'a Node| {
        let is_named = !matches!(&*node.tag, "meta" | "link")
            && node.property().is_some_and(|it| focus.matches(it));
        let own = node
            .property()
            .zip(node.attribute("content").or(node.attribute("value")))
            .filter(|_| is_named);
        let all = own.into_iter().chain(focus.data(node).map(|(name, value)| (&**name, &**value)));
        all.map(|(name, value)| format!("\n{name}: {}", shorten(value, 100)))
    };
    let mut said = HashSet::new();
    let content = page.nodes.iter().filter(|it| it.region <= Region::Hidden);
    content.flat_map(of_node).filter(move |it| said.insert(it.clone())).take(MOST_ATTRIBUTES)
}

/// The data in its scripts, other than JSON-LD.
pub(super) fn script_data(page: &Page) -> String {
    let scripts = page.nodes.iter().filter(|it| it.tag == "script" && !is_json_ld(it));
    let scripts: String = scripts.flat_map(|it| ["\n", &it.text]).collect();
    if scripts.is_empty() { scripts } else { format!("{SCRIPTS_HEADING}{scripts}") }
}
