//! The page helpers as a component, for guests in other languages.

use std::cell::RefCell;

use trommel_page::{Element, Page, check_selector};

wit_bindgen::generate!({ path: "../wit", world: "page-bridge" });
export!(Bridge);

type Answer<T> = Result<T, String>;

/// The elements that the guest holds numbers for. No number is given out twice.
struct Held {
    forgotten: u32,
    elements: Vec<Element>,
}

thread_local! {
    static HELD: RefCell<Held> = const { RefCell::new(Held { forgotten: 0, elements: Vec::new() }) };
}

fn hold(element: Element) -> u32 {
    HELD.with_borrow_mut(|held| {
        held.elements.push(element);
        held.forgotten + held.elements.len() as u32 - 1
    })
}

fn held(number: u32) -> Answer<Element> {
    HELD.with_borrow(|held| {
        held.elements.get(number.checked_sub(held.forgotten)? as usize).cloned()
    })
    .ok_or_else(|| "this element belongs to an earlier input".to_owned())
}

/// The element to search for `css`. A panic over the selector could not name the author's line.
fn scope(number: u32, css: &str) -> Answer<Element> {
    check_selector(css)?;
    held(number)
}

struct Bridge;

impl exports::trommel::bridge::page::Guest for Bridge {
    fn parse(html: String) -> u32 {
        hold(Element::clone(&Page::parse(&html)))
    }

    fn forget() {
        HELD.with_borrow_mut(|held| held.forgotten += held.elements.drain(..).count() as u32);
    }

    fn resolve(base: String, link: String, encoding: String) -> String {
        let resolve = || trommel_text::resolve(Some(&base), &link, Some(&encoding));
        (!base.is_empty()).then(resolve).flatten().map_or(link, String::from)
    }

    fn decode_base64(encoded: String) -> Option<String> {
        trommel_page::decode_base64(&encoded)
    }

    fn text(of: u32, css: String) -> Answer<Option<String>> {
        Ok(scope(of, &css)?.text(&css))
    }

    fn own_text(of: u32, css: String) -> Answer<Option<String>> {
        Ok(scope(of, &css)?.own_text(&css))
    }

    fn texts(of: u32, css: String) -> Answer<Vec<String>> {
        Ok(scope(of, &css)?.texts(&css))
    }

    fn lines(of: u32, css: String) -> Answer<Vec<String>> {
        Ok(scope(of, &css)?.lines(&css))
    }

    fn word_count(of: u32, css: String) -> Answer<u32> {
        Ok(scope(of, &css)?.word_count(&css) as u32)
    }

    fn attr(of: u32, css: String, name: String) -> Answer<Option<String>> {
        Ok(scope(of, &css)?.attr(&css, &name))
    }

    fn inner_html(of: u32, css: String) -> Answer<Option<String>> {
        Ok(scope(of, &css)?.inner_html(&css))
    }

    fn labelled(of: u32, label: String) -> Answer<Option<String>> {
        Ok(held(of)?.labelled(&label))
    }

    fn json_ld(of: u32) -> Answer<String> {
        Ok(serde_json::Value::Array(held(of)?.json_ld()).to_string())
    }

    fn script_data(of: u32, name: String) -> Answer<String> {
        Ok(held(of)?.script_data(&name).unwrap_or_default().to_string())
    }

    fn rows(of: u32, css: String) -> Answer<Vec<Vec<(String, u32)>>> {
        let rows = scope(of, &css)?.rows(&css).into_iter();
        Ok(rows
            .map(|row| row.into_iter().map(|(name, cell)| (name, hold(cell))).collect())
            .collect())
    }

    fn tag(of: u32) -> Answer<String> {
        Ok(held(of)?.tag())
    }

    fn first(of: u32, css: String) -> Answer<Option<u32>> {
        Ok(scope(of, &css)?.first(&css).map(hold))
    }

    fn all(of: u32, css: String) -> Answer<Vec<u32>> {
        Ok(scope(of, &css)?.all(&css).into_iter().map(hold).collect())
    }

    fn matches(of: u32, css: String) -> Answer<bool> {
        Ok(scope(of, &css)?.is(&css))
    }

    fn closest(of: u32, css: String) -> Answer<Option<u32>> {
        Ok(scope(of, &css)?.closest(&css).map(hold))
    }

    fn parent(of: u32) -> Answer<Option<u32>> {
        Ok(held(of)?.parent().map(hold))
    }

    fn next(of: u32) -> Answer<Option<u32>> {
        Ok(held(of)?.next().map(hold))
    }

    fn previous(of: u32) -> Answer<Option<u32>> {
        Ok(held(of)?.previous().map(hold))
    }
}
