//! A page's links, grouped by where they stand in its markup.

use crate::page::{Page, Region};

/// Links that one selector picks.
pub struct LinkGroup {
    pub selector: String,
    /// They are in a menu or a footer.
    pub is_chrome: bool,
    /// The text and the `href` of each.
    pub links: Vec<(String, String)>,
}

/// In the order of their first links.
pub fn link_groups(html: &str) -> Vec<LinkGroup> {
    let page = Page::parse(html);
    let mut groups: Vec<LinkGroup> = Vec::new();
    let mut places = std::collections::HashMap::new();
    for at in page.tagged("a") {
        let node = &page.nodes[at];
        let Some(href) = node.attribute("href").filter(|it| !it.starts_with('#')) else { continue };
        let holders = page.ancestors(at).take(2).map(|holder| page.nodes[holder].selector());
        let mut selector =
            holders.fold(node.selector(), |inner, outer| format!("{outer} > {inner}"));
        if let Some(rel) = node.attribute("rel") {
            selector += &format!("[rel=\"{rel}\"]");
        }
        let place = *places.entry(selector.clone()).or_insert_with(|| {
            let is_chrome = node.region >= Region::Chrome;
            groups.push(LinkGroup { selector, is_chrome, links: Vec::new() });
            groups.len() - 1
        });
        groups[place].links.push((page.text(at), href.into()));
    }
    groups
}
