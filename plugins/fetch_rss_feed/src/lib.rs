//! The bundled `fetch_rss_feed` tool.

use std::time::Duration;

use trommel_sdk::prelude::*;

trommel_sdk::export_tools! {
    /// Fetch an RSS, Atom or JSON feed and list its first entries, which are usually the newest.
    fetch_rss_feed
}

const TIMEOUT: Duration = Duration::from_secs(10);

#[derive(Deserialize, JsonSchema)]
struct Arguments {
    /// The address of the feed.
    url: String,
    /// The most entries to list.
    #[serde(default = "default_limit")]
    #[schemars(range(min = 1))]
    limit: usize,
}

fn default_limit() -> usize {
    5
}

#[derive(Serialize, JsonSchema)]
struct Entry {
    title: Option<String>,
    /// The address of the entry's page.
    link: Option<String>,
    /// When it was published, or else updated, as RFC 3339 in UTC.
    published: Option<String>,
}

fn fetch_rss_feed(Arguments { url, limit }: Arguments) -> Result<Reply<Vec<Entry>>> {
    let response = http::Request::new("GET", &url).timeout(TIMEOUT).send()?.error_for_status()?;
    let entries = feeds::parse_response(&response)?;
    ensure!(!entries.is_empty(), "the feed at `{url}` has no entries; try another feed");
    let listed: Vec<_> = entries.iter().take(limit).map(summarise).collect();
    Ok(Reply::new(format!("fetched {} of {} entries", listed.len(), entries.len()), listed))
}

fn summarise(entry: &Value) -> Entry {
    let field = |name: &str| entry[name].as_str().map(str::to_owned);
    Entry {
        title: field("title"),
        link: field("url"),
        published: field("published").or_else(|| field("updated")),
    }
}
