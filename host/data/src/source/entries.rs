//! A feed's entries as inputs.

use anyhow::Result;
use serde::Serialize;
use trommel_error::counted;

use super::batch::Provenance;
use super::document::Document;
use super::outlet::Outlet;
use super::{Options, Origin};
use crate::feed::{self, Entry};

/// The entries that were asked for, ready to be pushed.
pub(crate) struct Entries {
    pub entries: Vec<Entry>,
    /// The feed has entries, whether or not any was asked for.
    pub has_any: bool,
    provenance: Provenance,
}

#[derive(Serialize)]
struct WithPage<'a> {
    #[serde(flatten)]
    entry: &'a Entry,
    page: Option<&'a str>,
}

impl Entries {
    pub(crate) fn read(
        document: Document,
        options: &Options,
        allowance: u64,
        outlet: &Outlet,
    ) -> Result<Self> {
        let provenance = document.provenance();
        let content_type = document.content_type.as_ref().map(AsRef::as_ref);
        let encoding = options.encoding.map(|encoding| encoding.name());
        let bytes = document.stream.into_document()?;
        let feed = feed::parse(&bytes, provenance.url.as_deref(), content_type, encoding)?;
        let (mut entries, mut warnings) = (feed.entries, feed.warnings);

        let has_any = !entries.is_empty();
        if !has_any {
            // The source's status says so.
            warnings.retain(|warning| !warning.ends_with("no entries"));
        }
        if let Some(since) = options.since {
            let date = |entry: &Entry| entry.published.or(entry.updated);
            entries.retain(|entry| date(entry).is_none_or(|date| date >= since));
            let undated = entries.iter().filter(|entry| date(entry).is_none()).count();
            if undated > 0 {
                warnings
                    .push(format!("`--since` keeps {} with no date", counted(undated, "input")));
            }
        }
        for warning in warnings {
            outlet.warn(format!("`{}`: {warning}", provenance.origin));
        }
        entries.truncate(usize::try_from(allowance).unwrap_or(usize::MAX));
        Ok(Self { entries, has_any, provenance })
    }

    pub(crate) fn push(&self, entry: &Entry, outlet: &mut Outlet) -> Result<()> {
        outlet.push_whole(self.provenance(entry), &serde_json::to_string(entry)?, None);
        Ok(())
    }

    /// Pushes `entry` with the page that it links to, or as flawed if that could not be read.
    pub(crate) fn push_with_page(
        &self,
        entry: &Entry,
        page: Result<Option<String>>,
        outlet: &mut Outlet,
    ) -> Result<()> {
        let (page, flaw) = match page {
            Ok(page) => (page, None),
            Err(error) => (None, Some(format!("cannot read the page it links to: {error:#}"))),
        };
        let json = serde_json::to_string(&WithPage { entry, page: page.as_deref() })?;
        outlet.push_whole(self.provenance(entry), &json, flaw);
        Ok(())
    }

    fn provenance(&self, entry: &Entry) -> Provenance {
        let Provenance { origin, url, key } = &self.provenance;
        let origin = Origin { entry: Some(entry.id.clone()), ..origin.clone() };
        Provenance { origin, url: url.clone(), key: format!("{key}#{}", entry.id) }
    }
}
