//! What makes a paragraph a heading or an item of a list.

use std::collections::HashMap;

use crate::xml::{self, Node};

/// How far a style's ancestry is followed, as it may be a circle.
const MOST_ANCESTORS: usize = 16;

/// What a paragraph or a style says for itself.
#[derive(Clone, Default)]
pub(crate) struct Style {
    based_on: Option<String>,
    /// From 0. At 9, it is body text.
    pub outline: Option<usize>,
    /// The list 0 is none.
    pub list: Option<usize>,
    pub level: Option<usize>,
}

#[derive(Default)]
pub(crate) struct Styles(HashMap<String, Style>);

impl Style {
    fn of(node: Node<'_>, based_on: &[&str]) -> Self {
        Self {
            based_on: xml::value(node, based_on).map(String::from),
            outline: xml::number(node, &["pPr", "outlineLvl"]),
            list: xml::number(node, &["pPr", "numPr", "numId"]),
            level: xml::number(node, &["pPr", "numPr", "ilvl"]),
        }
    }
}

impl Styles {
    pub(crate) fn new(root: Node<'_>) -> Self {
        let styles = xml::children(root, "style").filter_map(|node| {
            let mut style = Style::of(node, &["basedOn"]);
            // Built-in styles have their English names in every language.
            let name = xml::value(node, &["name"]).unwrap_or_default().to_lowercase();
            let rank = name.strip_prefix("heading ").and_then(|it| it.parse::<usize>().ok());
            let by_name =
                if name == "title" { Some(0) } else { rank.and_then(|it| it.checked_sub(1)) };
            style.outline = by_name.or(style.outline);
            Some((xml::attribute(node, "styleId")?.to_owned(), style))
        });
        Self(styles.collect())
    }

    /// With all that `paragraph` inherits.
    pub(crate) fn of(&self, paragraph: Node<'_>) -> Style {
        let own = Style::of(paragraph, &["pPr", "pStyle"]);
        let ancestry = std::iter::successors(Some(&own), |it| self.0.get(it.based_on.as_ref()?));
        ancestry.take(MOST_ANCESTORS).fold(Style::default(), |known, style| Style {
            based_on: None,
            outline: known.outline.or(style.outline),
            list: known.list.or(style.list),
            level: known.level.or(style.level),
        })
    }
}
