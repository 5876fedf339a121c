//! Recognises a page that only its scripts would fill.

use trommel_text::markup::{self, Token, is_among};

/// The most text that a notice such as "Loading…" or "Please enable JavaScript" has.
const NOTICE_BYTES: usize = 160;
/// How the names of `<meta>` start that are about the browser, the crawler or the site's software.
const SETTINGS: &[&str] = &[
    "viewport",
    "theme-color",
    "color-scheme",
    "generator",
    "robots",
    "google",
    "referrer",
    "format-detection",
    "csrf",
    "msapplication",
    "apple-",
    "mobile-web-app",
    "application-name",
    "next-",
    "fragment",
];

/// Whether the page has scripts to run, but nothing to read in its body, metadata or embedded data.
pub(super) fn is_shell(html: &[u8]) -> bool {
    is_bare(html, true) && markup::tokens(html).any(|token| token.attributes_of("script").is_some())
}

/// Whether `html` holds no data, and says no more than a notice.
fn is_bare(html: &[u8], is_whole: bool) -> bool {
    let mut text = Vec::new();
    for token in markup::tokens(html) {
        match token {
            Token::Text(run) if text.len() + run.trim_ascii().len() > NOTICE_BYTES => return false,
            Token::Text(run) => text.extend_from_slice(run.trim_ascii()),
            Token::Open { name, attributes, content } => {
                if holds_data(name, attributes, content, is_whole) {
                    return false;
                }
                // A gallery has no text either.
                if is_among(name, &["a", "img"]) {
                    text.extend(attributes.iter().take(NOTICE_BYTES / 8).map(|_| b' '));
                }
            }
            Token::Close { .. } => {}
        }
    }
    let is_short = text.len() <= NOTICE_BYTES;
    let text = String::from_utf8_lossy(&text).to_lowercase().replace("&nbsp;", "");
    let text = text.trim();
    let is_wait = ["loading", "please wait"].iter().any(|start| text.starts_with(start));
    let is_notice = (is_wait && text.len() < NOTICE_BYTES / 4)
        || (text.contains("javascript")
            && (!is_whole || ["enable", "requir"].iter().any(|word| text.contains(word))));
    is_short && (text.is_empty() || is_notice)
}

fn holds_data(name: &[u8], attributes: &[u8], content: &[u8], looks_inside: bool) -> bool {
    let attribute = |name| markup::attribute(attributes, name).map(<[u8]>::to_ascii_lowercase);
    let content = content.trim_ascii();
    if is_among(name, &["script"]) {
        let is_json = attribute("type").is_some_and(|ty| ty.ends_with(b"json"));
        (is_json && content.len() > "{}".len())
            || trommel_text::script::data(&String::from_utf8_lossy(content)).next().is_some()
    } else if is_among(name, &["meta"]) {
        let Some(name) = ["property", "itemprop", "name"].into_iter().find_map(attribute) else {
            return false;
        };
        // The second is what a new React project says of itself.
        let is_said = |it: Vec<u8>| !it.is_empty() && !it.ends_with(b"create-react-app");
        attribute("content").is_some_and(is_said)
            && !SETTINGS.iter().any(|start| name.starts_with(start.as_bytes()))
    } else if is_among(name, &["noscript", "template", "textarea"]) {
        looks_inside && !is_bare(content, false)
    } else {
        markup::attributes(attributes).any(|(name, value)| {
            name.starts_with(b"data-") && matches!(value, [b'{' | b'[', _, _, ..])
        })
    }
}
