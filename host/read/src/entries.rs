//! A feed's entries as inputs.

use anyhow::Result;
use serde::Serialize;
use trommel_error::counted;

use crate::batch::{Origin, Provenance};
use crate::document::Document;
use crate::feed::{self, Entry, Feed};
use crate::reader::{Ending, Reader, Reading};

pub(crate) struct Entries;

#[derive(Serialize)]
struct WithPage<'a> {
    #[serde(flatten)]
    entry: &'a Entry,
    page: Option<&'a str>,
}

impl Reader for Entries {
    fn read(&self, document: Document, reading: &mut Reading<'_>) -> Result<Ending> {
        let provenance = document.provenance();
        let content_type = document.content_type.as_ref().map(AsRef::as_ref);
        let encoding = document.encoding.map(|encoding| encoding.name());
        let bytes = document.stream.into_document()?;
        let Feed { mut entries, mut warnings } =
            feed::parse(&bytes, provenance.url.as_deref(), content_type, encoding)?;

        let has_any = !entries.is_empty();
        if !has_any {
            // The source's status says so.
            warnings.retain(|warning| !warning.ends_with("no entries"));
        }
        if let Some(since) = reading.options.since {
            let date = |entry: &Entry| entry.published.or(entry.updated);
            entries.retain(|entry| date(entry).is_none_or(|date| date >= since));
            let undated = entries.iter().filter(|entry| date(entry).is_none()).count();
            if undated > 0 {
                warnings
                    .push(format!("`--since` keeps {} with no date", counted(undated, "input")));
            }
        }
        for warning in warnings {
            reading.sender.warn(format!("`{}`: {warning}", provenance.origin));
        }
        entries.truncate(usize::try_from(reading.allowance).unwrap_or(usize::MAX));
        send(&entries, &provenance, reading)?;
        Ok(match (entries.is_empty(), has_any) {
            (false, _) => Ending::Read,
            (true, true) => Ending::Empty("has no entries that recent"),
            (true, false) => Ending::Empty("has no entries"),
        })
    }
}

fn send(entries: &[Entry], feed: &Provenance, reading: &mut Reading<'_>) -> Result<()> {
    let links = || entries.iter().filter_map(|entry| entry.url.clone()).collect();
    let mut pages = reading.options.fetch_links.then(|| reading.linked.pages(links()));
    for entry in entries {
        if reading.sender.is_closed() {
            break;
        }
        let (json, flaw) = match &mut pages {
            None => (serde_json::to_string(entry)?, None),
            Some(pages) => with_page(entry, entry.url.as_ref().and_then(|_| pages.next()))?,
        };
        let origin = Origin { entry: Some(entry.id.clone()), ..feed.origin.clone() };
        let key = format!("{}#{}", feed.key, entry.id);
        reading.sender.push_whole(Provenance { origin, url: feed.url.clone(), key }, &json, flaw);
    }
    Ok(())
}

/// The JSON of `entry` with the page that it links to, and its flaw if that could not be read.
fn with_page(entry: &Entry, page: Option<Result<String>>) -> Result<(String, Option<String>)> {
    let (page, flaw) = match page.transpose() {
        Ok(page) => (page, None),
        Err(error) => (None, Some(format!("cannot read the page it links to: {error:#}"))),
    };
    Ok((serde_json::to_string(&WithPage { entry, page: page.as_deref() })?, flaw))
}
