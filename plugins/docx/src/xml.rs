//! Word's XML by local names, as its strict and its usual form have different namespaces.

use std::collections::HashMap;

pub(crate) type Node<'a> = roxmltree::Node<'a, 'a>;

pub(crate) fn name(node: Node<'_>) -> &str {
    node.tag_name().name()
}

pub(crate) fn children<'a>(node: Node<'a>, tag: &str) -> impl Iterator<Item = Node<'a>> {
    node.children().filter(move |child| name(*child) == tag)
}

/// The element at `path` below `node`.
pub(crate) fn find<'a>(node: Node<'a>, path: &[&str]) -> Option<Node<'a>> {
    path.iter().try_fold(node, |node, tag| children(node, tag).next())
}

pub(crate) fn attribute<'a>(node: Node<'a>, name: &str) -> Option<&'a str> {
    node.attributes().find(|found| found.name() == name).map(|found| found.value())
}

/// The `val` of the element at `path`.
pub(crate) fn value<'a>(node: Node<'a>, path: &[&str]) -> Option<&'a str> {
    attribute(find(node, path)?, "val")
}

pub(crate) fn number(node: Node<'_>, path: &[&str]) -> Option<usize> {
    value(node, path)?.parse().ok()
}

/// Whether the switch at `path` is on.
pub(crate) fn is_on(node: Node<'_>, path: &[&str]) -> bool {
    find(node, path).is_some() && !matches!(value(node, path), Some("0" | "false" | "off"))
}

/// The targets of a part's relationships, by id.
pub(crate) fn links(root: Node<'_>) -> HashMap<String, String> {
    let link = |node| Some((attribute(node, "Id")?.into(), attribute(node, "Target")?.into()));
    root.children().filter_map(link).collect()
}

pub(crate) fn escape(text: &str) -> String {
    text.replace('&', "&amp;").replace('<', "&lt;").replace('"', "&quot;")
}
