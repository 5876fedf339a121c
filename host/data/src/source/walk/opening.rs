//! How the walk gets from a place to a document.

use std::sync::Arc;

use anyhow::Result;
use trommel_error::{cause, hinted};

use super::Walker;
use crate::source::document::Document;
use crate::source::fetch::{Disallowed, Expected, Pending};
use crate::source::group::Source;
use crate::source::place::Place;
use crate::source::{Kind, sniff};

impl Walker {
    /// Marks the sites of `sources` as named by the user.
    pub(super) fn trust(&self, sources: &[Source]) {
        for url in sources.iter().filter_map(|source| source.place()?.url()) {
            self.fetcher.trust(url);
        }
    }

    pub(super) fn start(&self, source: &Source) -> Option<Pending> {
        match source {
            Source::Single(place) => self.start_as(place, self.expected(place)),
            Source::List(place) => self.start_as(place, Expected::Data),
            Source::Group(_) | Source::Broken { .. } => None,
        }
    }

    pub(super) fn start_as(&self, place: &Place, expected: Expected) -> Option<Pending> {
        place.url().map(|url| Pending::start(&self.fetcher, &self.runtime, url, expected))
    }

    fn expected(&self, place: &Place) -> Expected {
        let is_named_as_data = || {
            let path = place.url().map_or("", |url| url.path()).trim_end_matches('/');
            let by_name = sniff::by_extension(&place.extension());
            by_name.is_some_and(|kind| kind != Kind::Page)
                || ["/feed", "/rss", "/atom"].iter().any(|end| path.ends_with(end))
        };
        match self.kind {
            Some(Kind::Page) => Expected::Page,
            None if !is_named_as_data() => Expected::Unknown,
            _ => Expected::Data,
        }
    }

    pub(super) fn open(&self, place: Place, pending: Option<Pending>) -> Result<Document> {
        let download = match pending.map(Pending::wait).transpose() {
            Err(error) if cause::<Disallowed>(&error).is_none() => Err(error),
            Err(error) if self.kind.is_none() => {
                Err(hinted(error, "if it is not a page, say what it is with `--as`"))
            }
            download => download,
        }?;
        Document::open(place, download, &self.access, &self.progress)
    }

    /// Starts a download again if it was held back as a possible page, and the run turned out
    /// to be about something else.
    pub(super) fn open_source(&self, place: Place, pending: Option<Pending>) -> Result<Document> {
        match self.open(place.clone(), pending) {
            Err(error)
                if cause::<Disallowed>(&error).is_some()
                    && self.kind.is_some_and(|kind| kind != Kind::Page) =>
            {
                let pending = self.start_as(&place, Expected::Data);
                self.open(place, pending)
            }
            document => document,
        }
    }

    /// Takes the run's kind from a folder's usual files, as a README may sort before them.
    pub(super) fn settle_by_folder(&mut self, members: &[Source], usual_extension: &str) {
        let places = members.iter().filter_map(Source::place);
        let shape = places.filter(|place| place.extension() == usual_extension).find_map(|place| {
            let document = Document::open(place.clone(), None, &self.access, &Arc::default());
            document.ok()?.shape(&self.options).ok()?
        });
        if let Some(shape) = shape {
            self.settle(shape.kind());
        }
    }
}
