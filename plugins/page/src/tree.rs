//! A page's document, with an index once that is worth making.

use std::cell::{Cell, OnceCell};

use dom_query::Document;

use crate::index::Index;

/// Making the index costs about as much as searching for so many selectors without it.
const PLAIN_SEARCHES: usize = 8;

pub(crate) struct Tree {
    pub(crate) document: Document,
    index: OnceCell<Index>,
    searches: Cell<usize>,
    may_change: Cell<bool>,
}

impl Tree {
    pub(crate) fn new(document: Document) -> Self {
        Self {
            document,
            index: OnceCell::new(),
            searches: Cell::new(0),
            may_change: Cell::new(false),
        }
    }

    /// Whoever has the document can change it, which would make the index wrong.
    pub(crate) fn lend(&self) -> &Document {
        self.may_change.set(true);
        &self.document
    }

    /// The index for a search for a list of so many `selectors`, if it is to have one.
    pub(crate) fn index(&self, selectors: usize) -> Option<&Index> {
        self.searches.set(self.searches.get().saturating_add(selectors));
        let is_due = self.searches.get() > PLAIN_SEARCHES && !self.may_change.get();
        is_due.then(|| self.index.get_or_init(|| Index::new(&self.document)))
    }
}
