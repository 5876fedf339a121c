//! Many feeds carry only the first lines of each post.

use serde::Deserialize;
use trommel_text::markup::{self, Token};

/// WordPress cuts an excerpt at 55 words, and few posts are shorter than this many bytes.
const POST_BYTES: usize = 600;

#[derive(Deserialize)]
struct Entry {
    url: Option<String>,
    summary: Option<String>,
    content: Option<String>,
    page: Option<String>,
}

/// Whether a feed entry, given as its input's text, holds only the start of the post it links to.
pub fn is_teaser(input: &str) -> bool {
    let Ok(Entry { url: Some(_), page: None, summary, content }) = serde_json::from_str(input)
    else {
        return false;
    };
    let html = content.as_deref().or(summary.as_deref()).unwrap_or_default();
    let runs = markup::tokens(html.as_bytes()).filter_map(|token| match token {
        Token::Text(run) => Some(run),
        Token::Open { .. } | Token::Close { .. } => None,
    });
    let text = String::from_utf8_lossy(&runs.collect::<Vec<_>>().concat()).to_lowercase();
    let text = html_escape::decode_html_entities(&text);
    let end = text.trim_end_matches([' ', '\n', ']', '»', '→']);
    let is_cut = ["…", "...", "read more", "continue reading"].iter().any(|cut| end.ends_with(cut));
    is_cut || (content.is_none() && text.len() < POST_BYTES)
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn a_short_summary_or_a_cut_post_is_a_teaser() {
        let (url, post) = ("https://blog.test/1", "<p>A whole sentence.</p>".repeat(50));
        for (entry, expected) in [
            (json!({ "url": url, "summary": "It began well." }), true),
            (json!({ "url": url, "content": format!("{post} and then [&#8230;]") }), true),
            (json!({ "url": url, "summary": post }), false),
            (json!({ "url": url, "content": "A short note." }), false),
            (json!({ "url": url, "summary": "It began well.", "page": post }), false),
            (json!({ "summary": "There is nothing more to fetch." }), false),
        ] {
            assert_eq!(is_teaser(&entry.to_string()), expected, "{entry}");
        }
    }
}
