//! CSS selectors, parsed once and matched relative to an element.

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::rc::Rc;

use dom_query::{Matcher, NodeRef, Selection};

/// dom_query has no `:scope`, so the element wears this attribute while it is searched.
const SCOPE_MARK: &str = "data-trommel-scope";
/// Selectors that are made from the input must not pile up.
const MAX_CACHED: usize = 256;

thread_local! {
    static CACHE: RefCell<BTreeMap<Box<str>, Rc<Matcher>>> = const { RefCell::new(BTreeMap::new()) };
}

/// The descendants of `scope` that match `css`, in page order; `scope` itself if `css` is empty.
#[track_caller]
pub(crate) fn all<'a>(scope: NodeRef<'a>, css: &str) -> Vec<NodeRef<'a>> {
    search(scope, css, Selection::select_matcher)
}

/// The first of [`all`].
#[track_caller]
pub(crate) fn first<'a>(scope: NodeRef<'a>, css: &str) -> Option<NodeRef<'a>> {
    search(scope, css, Selection::select_single_matcher).pop()
}

#[track_caller]
fn search<'a>(
    scope: NodeRef<'a>,
    css: &str,
    select: fn(&Selection<'a>, &Matcher) -> Selection<'a>,
) -> Vec<NodeRef<'a>> {
    let css = css.trim();
    if css.is_empty() || css == ":scope" {
        return vec![scope];
    }
    if !scope.is_element() || !(css.starts_with('>') || css.contains(":scope")) {
        return select(&scope.into(), &matcher(css)).nodes().to_vec();
    }
    let marked = matcher(&marked(css));
    scope.set_attr(SCOPE_MARK, "");
    let found = select(&scope.into(), &marked);
    scope.remove_attr(SCOPE_MARK);
    found.nodes().to_vec()
}

/// Says why `css` would make a search panic, if it would.
pub fn check_selector(css: &str) -> Result<(), String> {
    match css.trim() {
        "" => Ok(()),
        css => parsed(&marked(css)).map(drop).ok_or_else(|| invalid(css)),
    }
}

/// `css` with the mark in place of `:scope`, which a leading `>` implies.
fn marked(css: &str) -> String {
    let prefix = if css.starts_with('>') { ":scope " } else { "" };
    let (css, mut marked) = (format!("{prefix}{css}"), String::new());
    let (mut chars, mut quote) = (css.chars(), None);
    while let Some(c) = chars.next() {
        if c == ':'
            && quote.is_none()
            && let Some(rest) = chars.as_str().strip_prefix("scope")
        {
            marked.extend(["[", SCOPE_MARK, "]"]);
            chars = rest.chars();
            continue;
        }
        marked.push(c);
        match c {
            '\\' => marked.extend(chars.next()),
            '"' | '\'' if quote.is_none() => quote = Some(c),
            _ if quote == Some(c) => quote = None,
            _ => {}
        }
    }
    marked
}

/// Panics at the caller's line if `css` is not a selector, as that is a fault of the code.
#[track_caller]
pub(crate) fn matcher(css: &str) -> Rc<Matcher> {
    let Some(matcher) = parsed(css) else { panic!("{}", invalid(css)) };
    matcher
}

fn invalid(css: &str) -> String {
    format!(
        "`{css}` is not a valid CSS selector; quote attribute values, and write an id or class \
         with a leading digit or punctuation as `[id='…']` or `[class~='…']`"
    )
}

fn parsed(css: &str) -> Option<Rc<Matcher>> {
    if let Some(matcher) = CACHE.with_borrow(|cache| cache.get(css).cloned()) {
        return Some(matcher);
    }
    let matcher = Rc::new(Matcher::new(css).ok()?);
    CACHE.with_borrow_mut(|cache| {
        if cache.len() == MAX_CACHED {
            cache.clear();
        }
        cache.insert(css.into(), Rc::clone(&matcher));
    });
    Some(matcher)
}
