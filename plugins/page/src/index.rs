//! Finds the few elements that a selector could match, so that it is not tried on all.

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::ops::Range;

use dom_query::{Document, NodeData, NodeId};
use html5ever::LocalName;
use html5ever::tendril::StrTendril;

use crate::keys::{Key, TAG};

/// The elements of a page, each known by its place in page order.
pub(crate) struct Index {
    elements: Vec<NodeId>,
    /// The places of the elements within the root and within each element, sorted by node.
    contents: Vec<(NodeId, Range<u32>)>,
    tags: Vec<LocalName>,
    attributes: Vec<(u32, LocalName, StrTendril)>,
    /// By the name of an attribute, or [`TAG`]. Each is made when it is first needed.
    columns: RefCell<BTreeMap<String, Column>>,
}

/// The values that elements have for one name, end to end in lower case.
#[derive(Default)]
struct Column {
    text: Vec<u8>,
    places: Vec<u32>,
    starts: Vec<usize>,
}

impl Index {
    pub(crate) fn new(document: &Document) -> Self {
        let (mut elements, mut tags, mut attributes) = (Vec::new(), Vec::new(), Vec::new());
        let root = document.root();
        let mut contents = vec![(root.id, 0..0)];
        // For each open node, its entry in `contents` and the node that follows it.
        let mut open = vec![(0, None)];
        let mut next = root.first_child().map(|it| it.id);
        while let Some(&(entry, after)) = open.last() {
            let place = elements.len() as u32;
            let Some(id) = next else {
                (contents[entry].1.end, next) = (place, after);
                open.pop();
                continue;
            };
            next = document.tree.query_node_or(&id, None, |node| {
                let NodeData::Element(element) = &node.data else { return node.next_sibling };
                elements.push(id);
                tags.push(element.name.local.clone());
                attributes.extend(
                    element.attrs.iter().map(|it| (place, it.name.local.clone(), it.value.clone())),
                );
                open.push((contents.len(), node.next_sibling));
                contents.push((id, place + 1..place + 1));
                node.first_child
            });
        }
        contents.sort_by_key(|(id, _)| *id);
        Self { elements, contents, tags, attributes, columns: RefCell::default() }
    }

    /// The elements within `scope` that have any of `keys`, in page order.
    pub(crate) fn candidates(
        &self,
        scope: NodeId,
        keys: &[Key],
    ) -> Option<impl Iterator<Item = NodeId>> {
        let within = &self.contents[self.contents.binary_search_by_key(&scope, |it| it.0).ok()?].1;
        let (mut columns, mut places) = (self.columns.borrow_mut(), Vec::new());
        for key in keys.iter().filter(|_| !within.is_empty()) {
            if !columns.contains_key(&key.name) {
                columns.insert(key.name.clone(), self.column(&key.name));
            }
            columns[&key.name].search(key, within, &mut places);
        }
        places.sort_unstable();
        places.dedup();
        Some(places.into_iter().map(|place| self.elements[place as usize]))
    }

    fn column(&self, name: &str) -> Column {
        let mut column = Column::default();
        if name == TAG {
            (0..).zip(&self.tags).for_each(|(place, tag)| column.push(place, tag));
        } else {
            let named = self.attributes.iter().filter(|it| (*it.1).eq_ignore_ascii_case(name));
            named.for_each(|(place, _, value)| column.push(*place, value));
        }
        column.starts.push(column.text.len());
        column.text.make_ascii_lowercase();
        column
    }
}

impl Column {
    /// A space on each side lets a key ask for a whole tag.
    #[inline]
    fn push(&mut self, place: u32, value: &str) {
        self.places.push(place);
        self.starts.push(self.text.len());
        self.text.push(b' ');
        self.text.extend_from_slice(value.as_bytes());
        self.text.push(b' ');
    }

    fn search(&self, key: &Key, within: &Range<u32>, found: &mut Vec<u32>) {
        let [mut row, end] =
            [within.start, within.end].map(|it| self.places.partition_point(|place| *place < it));
        while row < end
            && let Some(offset) = key.part.find(&self.text[self.starts[row]..self.starts[end]])
        {
            let at = self.starts[row] + offset;
            row += self.starts[row + 1..end].partition_point(|start| *start <= at);
            found.push(self.places[row]);
            row += 1;
        }
    }
}
