//! The bundled `fetch_page` tool.

use htmd::HtmlToMarkdown;
use trommel_sdk::prelude::*;
use url::Url;

trommel_sdk::export_tools! {
    /// Fetch a web page as Markdown, or a text file such as llms.txt as it is. Long text comes in
    /// parts.
    fetch_page
}

/// What a reader does not come for.
const CLUTTER: &str = "script, style, noscript, template, iframe, svg, nav, dialog, [hidden], \
                       body > footer, img[src^='data:']";

#[derive(Deserialize, JsonSchema)]
struct Arguments {
    /// The address of the page.
    url: String,
    /// Which part of a long page to read.
    #[serde(default = "Part::first")]
    #[schemars(range(min = 1))]
    part: usize,
}

fn fetch_page(Arguments { url, part }: Arguments) -> Result<Reply<Part>> {
    let response = http::get(&url)?;
    let media_type = response.header("content-type").unwrap_or("text/html").to_ascii_lowercase();
    let mut text = response.text();
    ensure!(
        !text.contains('\0') && !media_type.contains("pdf"),
        "`{url}` is not a page or a text file, but `{media_type}`"
    );
    if media_type.contains("html") {
        text = to_markdown(&text, &Url::parse(response.url())?)?;
    }
    ensure!(!text.trim().is_empty(), "`{url}` shows no text; it may need JavaScript");
    Part::reply(&url, &text, part)
}

fn to_markdown(html: &str, url: &Url) -> Result<String> {
    let page = Page::parse(html);
    let base = page.attr("base", "href").and_then(|base| url.join(&base).ok());
    let base = base.as_ref().unwrap_or(url);
    let document = page.document();
    document.select(CLUTTER).remove();
    // A model can follow only an absolute link.
    for (css, name) in [("a", "href"), ("img", "src")] {
        for node in document.select(css).nodes() {
            if let Some(link) = node.attr(name).and_then(|link| base.join(&link).ok()) {
                node.set_attr(name, link.as_str());
            }
        }
    }
    let content = page.inner_html("main").or_else(|| page.inner_html("body")).unwrap_or_default();
    Ok(HtmlToMarkdown::new().convert(content.as_str())?)
}
