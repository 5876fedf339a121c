//! The bundled `fetch_page` tool.

use htmd::HtmlToMarkdown;
use trommel_sdk::prelude::*;
use trommel_text::{Declares, Labels, resolve};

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
        let labels = Labels { stated: None, content_type: Some(&media_type) };
        let encoding = labels.encoding(response.bytes(), Declares::AsPage);
        text = to_markdown(&text, response.url(), encoding.name())?;
    }
    ensure!(!text.trim().is_empty(), "`{url}` shows no text; it may need JavaScript");
    Part::reply(&url, &text, part)
}

fn to_markdown(html: &str, url: &str, encoding: &str) -> Result<String> {
    let page = Page::parse(html);
    let base = page.attr("base", "href").and_then(|base| resolve(Some(url), &base, None));
    let base = Some(base.as_ref().map_or(url, |base| base.as_str()));
    let document = page.document();
    document.select(CLUTTER).remove();
    // A model can follow only an absolute link.
    for (css, name) in [("a", "href"), ("img", "src")] {
        for node in document.select(css).nodes() {
            if let Some(link) =
                node.attr(name).and_then(|link| resolve(base, &link, Some(encoding)))
            {
                node.set_attr(name, link.as_str());
            }
        }
    }
    let content = page.inner_html("main").or_else(|| page.inner_html("body")).unwrap_or_default();
    Ok(HtmlToMarkdown::new().convert(content.as_str())?)
}
