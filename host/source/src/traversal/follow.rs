//! Reads what a listing links to.

use anyhow::{Context, Result, anyhow, bail};
use trommel_error::{cause, counted, without_credentials};
use trommel_fetch::{Group, OffSite, Source, SourceRef};
use trommel_read::{Document, Html, ListingEntry};

use super::{Level, Traversal};
use crate::accounts::SourceEnd;
use crate::frontier::is_logout;
use crate::link::Referrer;

/// Fails for a page that stands in for the one that was asked for.
pub(super) fn refuse_unreadable(html: &Html<'_>) -> Result<()> {
    html.flaw().map_or(Ok(()), |flaw| Err(anyhow!(flaw)))?;
    match trommel_vet::obstacle(&html.text) {
        None | Some(trommel_vet::Obstacle::Login) => Ok(()),
        Some(obstacle) => bail!("it is {obstacle}"),
    }
}

impl Traversal {
    /// Whether the sources at `level` are listings, rather than inputs.
    pub(super) fn are_listings(&self, level: Level<'_>) -> bool {
        level.followed < self.links.follow.len()
    }

    /// The sources that `listing` links to.
    pub(super) fn entries(
        &mut self,
        listing: &mut Document<'_>,
        from: Referrer<'_>,
        level: Level<'_>,
    ) -> Result<Vec<Source>> {
        self.opener.permit(listing)?;
        let own = listing.id.clone();
        let html = listing.html().context("it cannot be read whole")?;
        let entries = html.entries(&self.links.follow[level.followed]);
        if entries.is_empty() {
            refuse_unreadable(&html)?;
            trommel_vet::obstacle(&html.text).map_or(Ok(()), |it| Err(anyhow!("it is {it}")))?;
        }
        let (mut sources, mut elsewhere) = (Vec::new(), 0_u64);
        for ListingEntry { href, html: entry } in entries {
            match from.link(&href, html.resolve(&href)) {
                Ok(linked) if linked.url().is_some_and(is_logout) => {
                    let name = linked.name;
                    self.sender.warn(format!("`{name}` seems to log out, so it is not followed"));
                }
                // A route, as in `#/p/1`, is a page of its own only to a browser.
                Ok(linked) if href.contains('#') && self.opener.access.id(&linked) == own => {}
                Ok(linked) => {
                    sources.push(Source::Single(SourceRef { listing: Some(entry), ..linked }))
                }
                Err(error) if cause::<OffSite>(&error).is_some() => elsewhere += 1,
                Err(error) => {
                    sources.push(Source::Broken { name: without_credentials(&href), error })
                }
            }
        }
        if elsewhere > 0 {
            let warning = format!(
                "`{}` has {} to other sites, which `--want` does not follow",
                from.source.name,
                counted(elsewhere, "link")
            );
            self.sender.report_gap(trommel_read::Gap { warning, summary: "links to other sites" });
        }
        let css = &self.options.reach.follow[level.followed];
        self.doubts.expect(from.source, !sources.is_empty(), "links that were not found", |site| {
            format!("`--follow {css}` selects no link in {site}")
        });
        Ok(sources)
    }

    pub(super) fn read_entries(
        &mut self,
        listing: &SourceRef,
        members: Vec<Source>,
        level: Level<'_>,
        allowance: u64,
    ) -> Result<SourceEnd> {
        if members.is_empty() {
            return Ok(SourceEnd::Empty("has no link that `--follow` selects"));
        }
        if self.sender.inputs() == 0 && self.sender.outline.host.is_none() {
            self.sender.outline.host = listing.url().and_then(url::Url::host_str).map(String::from);
        }
        let followed = level.followed + 1;
        let level = Level { followed, is_reached: followed == self.links.follow.len(), ..level };
        self.read_group(
            Group { name: listing.name.clone(), members, is_folder: false },
            false,
            level,
            allowance,
        )
    }
}
