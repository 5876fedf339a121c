//! CSS selectors, parsed once and matched relative to an element.

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::rc::Rc;

use dom_query::{Matcher, NodeRef, Selection};

use crate::keys::{self, Key};
use crate::tree::Tree;

/// dom_query has no `:scope`, so the element wears this attribute while it is searched.
const SCOPE_MARK: &str = "data-trommel-scope";
/// Selectors that are made from the input must not pile up.
const MAX_CACHED: usize = 1024;

thread_local! {
    static CACHE: RefCell<BTreeMap<Box<str>, Rc<Selector>>> = const { RefCell::new(BTreeMap::new()) };
}

pub(crate) struct Selector {
    pub(crate) matcher: Matcher,
    keys: Option<Vec<Key>>,
}

/// The descendants of `scope` that match `css`, in page order; `scope` itself if `css` is empty.
#[track_caller]
pub(crate) fn all<'a>(tree: &Tree, scope: NodeRef<'a>, css: &str) -> Vec<NodeRef<'a>> {
    search(tree, scope, css, usize::MAX)
}

/// The first of [`all`].
#[track_caller]
pub(crate) fn first<'a>(tree: &Tree, scope: NodeRef<'a>, css: &str) -> Option<NodeRef<'a>> {
    search(tree, scope, css, 1).pop()
}

#[track_caller]
fn search<'a>(tree: &Tree, scope: NodeRef<'a>, css: &str, most: usize) -> Vec<NodeRef<'a>> {
    let css = css.trim();
    if css.is_empty() || css == ":scope" {
        return vec![scope];
    }
    let is_relative =
        || css.split(',').any(|it| it.trim_start().starts_with('>')) || css.contains(":scope");
    if !scope.is_element() || !is_relative() {
        return of(css).select(tree, scope, most);
    }
    if let Some(compound) = of_children(css) {
        let (selector, mut children) = (of(compound), scope.element_children());
        children.retain(|it| it.is_match(&selector.matcher));
        children.truncate(most);
        return children;
    }
    let marked = of(&marked(css));
    scope.set_attr(SCOPE_MARK, "");
    let found = marked.select(tree, scope, most);
    scope.remove_attr(SCOPE_MARK);
    found
}

/// The `li` of `> li`, which needs no search of all descendants.
fn of_children(css: &str) -> Option<&str> {
    let compound = css.strip_prefix(":scope").unwrap_or(css).trim_start().strip_prefix('>')?.trim();
    let is_more = |c: char| c.is_whitespace() || ",>+~".contains(c);
    (!compound.is_empty() && !compound.contains(is_more) && !compound.contains(":scope"))
        .then_some(compound)
}

impl Selector {
    fn select<'a>(&self, tree: &Tree, scope: NodeRef<'a>, most: usize) -> Vec<NodeRef<'a>> {
        let Some(candidates) =
            self.keys.as_ref().and_then(|keys| tree.index(keys.len())?.candidates(scope.id, keys))
        else {
            return Selection::from(scope).select_matcher_iter(&self.matcher).take(most).collect();
        };
        let mut caches = Default::default();
        let nodes = candidates.map(|id| NodeRef::new(id, scope.tree));
        nodes
            .filter(|node| self.matcher.match_element_with_caches(node, &mut caches))
            .take(most)
            .collect()
    }
}

/// Says why `css` would make a search panic, if it would.
pub fn check_selector(css: &str) -> Result<(), String> {
    match css.trim() {
        "" => Ok(()),
        css => parsed(&marked(css)).map(drop).ok_or_else(|| invalid(css)),
    }
}

/// `css` with the mark in place of `:scope`, which a `>` at the start of any of its selectors implies.
fn marked(css: &str) -> String {
    let (mut chars, mut marked, mut quote, mut depth) = (css.chars(), String::new(), None, 0);
    while let Some(c) = chars.next() {
        if c == ':'
            && quote.is_none()
            && let Some(rest) = chars.as_str().strip_prefix("scope")
        {
            marked.extend(["[", SCOPE_MARK, "]"]);
            chars = rest.chars();
            continue;
        }
        let is_first = || marked.trim_end().is_empty() || marked.trim_end().ends_with(',');
        if c == '>' && quote.is_none() && depth == 0 && is_first() {
            marked.extend(["[", SCOPE_MARK, "] "]);
        }
        marked.push(c);
        match c {
            '\\' => marked.extend(chars.next()),
            '"' | '\'' if quote.is_none() => quote = Some(c),
            _ if quote == Some(c) => quote = None,
            '(' if quote.is_none() => depth += 1,
            ')' if quote.is_none() => depth -= 1,
            _ => {}
        }
    }
    marked
}

/// Panics at the caller's line if `css` is not a selector, as that is a fault of the code.
#[track_caller]
pub(crate) fn of(css: &str) -> Rc<Selector> {
    let Some(selector) = parsed(css) else { panic!("{}", invalid(css)) };
    selector
}

fn invalid(css: &str) -> String {
    format!(
        "`{css}` is not a valid CSS selector; quote attribute values, and write an id or class \
         with a leading digit or punctuation as `[id='…']` or `[class~='…']`"
    )
}

fn parsed(css: &str) -> Option<Rc<Selector>> {
    if let Some(selector) = CACHE.with_borrow(|cache| cache.get(css).cloned()) {
        return Some(selector);
    }
    let selector =
        Rc::new(Selector { matcher: Matcher::new(css).ok()?, keys: keys::of(css, SCOPE_MARK) });
    CACHE.with_borrow_mut(|cache| {
        if cache.len() == MAX_CACHED {
            cache.clear();
        }
        cache.insert(css.into(), Rc::clone(&selector));
    });
    Some(selector)
}
