//! From a link in a document to the source that it names.

use anyhow::Result;
use trommel_fetch::{Location, OffSite, SourceRef, is_same_site};
use url::Url;

/// The document that a link stands in.
#[derive(Clone, Copy)]
pub(crate) struct Referrer<'a> {
    pub source: &'a SourceRef,
    /// Where it was answered from.
    pub url: Option<&'a Url>,
    /// Whether its links must stay on its site.
    pub confines: bool,
}

impl Referrer<'_> {
    /// `target` is where `href` leads, if that is an absolute URL.
    pub(crate) fn link(self, href: &str, target: Option<Url>) -> Result<SourceRef> {
        let linked = match (target, &self.source.location) {
            // A saved listing goes on in the files beside it, and in no others.
            (None, Location::Path(path)) if !self.confines && !href.contains([':', '/', '\\']) => {
                let file = href.split(['#', '?']).next().unwrap_or_default();
                SourceRef::file(path.with_file_name(file))
            }
            (target, _) => SourceRef::link(target.as_ref().map_or(href, Url::as_str), None)?,
        };
        let stays = self.url.zip(linked.url()).is_some_and(|(from, to)| is_same_site(from, to));
        if self.confines && !stays {
            return Err(OffSite.into());
        }
        Ok(SourceRef { is_confined: self.confines, ..linked })
    }
}
