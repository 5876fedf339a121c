//! The bundled `article` extractor: a feed entry as a record of `schemas/article.json`.

use trommel_sdk::prelude::*;

trommel_sdk::export_extractor!(extract);

#[derive(Deserialize)]
struct Entry {
    title: Option<String>,
    url: Option<String>,
    published: Option<String>,
    updated: Option<String>,
    authors: Vec<String>,
    categories: Vec<String>,
    summary: Option<String>,
    content: Option<String>,
    feed: Option<String>,
}

fn extract(input: &Input, out: &mut Output) -> Result<()> {
    let entry: Entry = serde_json::from_str(input.text()).context("expected a feed entry")?;
    let body = entry.content.or(entry.summary);
    out.emit(record! {
        "title": entry.title,
        "url": entry.url,
        "published": entry.published.or(entry.updated),
        "authors": entry.authors,
        "tags": entry.categories,
        "word_count": body.map(|html| Page::parse(&html).word_count("")),
        "feed": entry.feed,
    })
}
