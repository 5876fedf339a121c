//! Chooses how one document is read.

use std::sync::Arc;

use anyhow::{Result, anyhow};
use trommel_error::hinted;
use trommel_fetch::SourceRef;
use trommel_read::{Document, Ending, Kind, Plugin, Reading, Shape};
use url::Url;

use super::{Level, SHEET, SINCE, Traversal};
use crate::accounts::SourceEnd;

/// What a document turns out to be.
pub(super) enum Content {
    Empty,
    Text(Shape),
    Archive,
    Converted(Arc<Plugin>),
}

impl Content {
    pub(super) fn kind(&self) -> Option<Kind> {
        match self {
            Self::Text(shape) => Some(shape.kind()),
            Self::Converted(plugin) => Some(plugin.format.kind),
            Self::Empty | Self::Archive => None,
        }
    }
}

impl Traversal {
    /// One that `may_stray` has an unusual extension for its folder, so no flag is taken to mean it.
    pub(super) fn content(&self, document: &Document<'_>, may_stray: bool) -> Result<Content> {
        if document.is_empty() {
            return Ok(Content::Empty);
        }
        let fits = |plugin: &&Arc<Plugin>| {
            self.options.stated_kind().is_none_or(|it| it == plugin.format.kind)
        };
        let taking = self.plugins.taking(document);
        let named = self.plugins.named().filter(|_| !may_stray && !document.is_archive());
        if let Some(plugin) = named.or(taking.filter(fits)) {
            return Ok(Content::Converted(plugin.clone()));
        }
        if taking.is_none() && document.is_archive() {
            return Ok(Content::Archive);
        }
        match (document.shape(self.options.kind.is_some() && !may_stray), taking) {
            (Err(_), Some(plugin)) => {
                let (found, run) =
                    (plugin.format.kind, self.options.stated_kind().unwrap_or_default());
                let (name, found, run) = (&plugin.name, found.described(), run.described());
                let error =
                    anyhow!("the reader `{name}` makes {found} of it, while the run reads {run}");
                Err(hinted(error, "read it in a run of its own"))
            }
            (shape, _) => Ok(shape?.map_or(Content::Empty, Content::Text)),
        }
    }

    /// `source` is none for a member of an archive.
    pub(super) fn read_document(
        &mut self,
        source: Option<&SourceRef>,
        document: Document<'_>,
        may_stray: bool,
        level: Level<'_>,
        allowance: u64,
    ) -> Result<SourceEnd> {
        let content = self.content(&document, may_stray);
        if may_stray && !content.as_ref().is_ok_and(|content| self.belongs(content)) {
            return Ok(SourceEnd::Stray);
        }
        let (found, plugin) = match content? {
            Content::Empty => return Ok(self.empty(&document)),
            Content::Archive => return self.read_archive(document, level, allowance),
            Content::Text(shape) if self.is_index(shape, &document, level) => {
                return self.read_index(document, Some(shape), level, allowance);
            }
            Content::Text(shape) => (shape.kind(), None),
            Content::Converted(plugin) => (plugin.format.kind, Some(plugin)),
        };
        let kind = self.settle(found);
        let name = &document.name;
        match &plugin {
            Some(plugin) => log::debug!("`{name}` is read by `{}` (--reader)", plugin.name),
            None => log::debug!(
                "`{name}` looks like {}, and is read as `{kind}` (--as)",
                found.described()
            ),
        }
        // The feed reader has better words for what is not a feed, and JSON may be laid out either way.
        let is_alike = plugin.is_none()
            && matches!((kind, found), (Kind::Feed, _) | (Kind::Lines | Kind::Json, Kind::Jsonl));
        if self.options.stated_kind().is_none() && found != kind && !is_alike {
            let (found, run) = (found.described(), kind.described());
            let error = anyhow!("it is {found}, while the first source is {run}");
            let flag =
                if plugin.is_none() { format!(", or pass `--as {kind}`") } else { String::new() };
            return Err(hinted(error, format!("read it in a run of its own{flag}")));
        }
        self.idle_flags.retain(|flag| {
            !(*flag == SINCE && kind == Kind::Feed || *flag == SHEET && plugin.is_some())
        });

        let Self { options, opener, sender, reader, .. } = self;
        let mut reading = Reading { options: &options.read, allowance, sender, linked: opener };
        let ending = match (plugin, source) {
            (Some(plugin), _) => {
                if kind.is_page() {
                    opener.permit(&document)?;
                }
                // Its size says little about that of its inputs.
                reading.sender.outline.total_bytes = None;
                plugin.read(document, &mut **reader, &mut reading)?
            }
            (None, Some(source)) if kind.is_page() => {
                opener.permit(&document)?;
                if reading.sender.inputs() == 0 && !level.is_reached {
                    reading.sender.outline.host =
                        source.url().and_then(Url::host_str).map(String::from);
                }
                reader.read(document, &mut reading)?
            }
            (None, _) => reader.read(document, &mut reading)?,
        };
        Ok(match ending {
            Ending::Empty(reason) => SourceEnd::Empty(reason),
            Ending::Unselected(reason) => SourceEnd::Unselected(reason),
            Ending::Read => SourceEnd::Read,
        })
    }

    /// Whether a file with an unusual extension is still what its folder is read for.
    fn belongs(&self, content: &Content) -> bool {
        let takes_any_text = matches!(self.options.stated_kind(), Some(Kind::Lines | Kind::Text));
        match content {
            Content::Text(shape) => takes_any_text || self.kind.map(Shape::Inputs) == Some(*shape),
            Content::Converted(plugin) => self.kind == Some(plugin.format.kind),
            Content::Empty | Content::Archive => false,
        }
    }

    /// Whether `document` lists the sources that the run is about, rather than being one.
    fn is_index(&mut self, shape: Shape, document: &Document<'_>, level: Level<'_>) -> bool {
        let is_text_sitemap = || {
            let file = document.url.as_ref().and_then(|url| url.path().rsplit('/').next());
            file.is_some_and(|file| file.starts_with("sitemap")) && document.extension == "txt"
        };
        let listed = match shape {
            Shape::Sitemap | Shape::Opml => shape.kind(),
            Shape::Inputs(Kind::Lines | Kind::Feed) if level.holds_sitemaps => Kind::Page,
            Shape::Inputs(Kind::Lines) if is_text_sitemap() => Kind::Page,
            Shape::Inputs(_) => return false,
        };
        let is_index = self.settle(listed) == listed;
        self.idle_flags.retain(|flag| !(*flag == SINCE && is_index));
        is_index
    }

    fn empty(&mut self, document: &Document<'_>) -> SourceEnd {
        let by_plugin = self.plugins.taking(document).map(|plugin| plugin.format.kind);
        if let (None, Some(kind)) = (self.kind, by_plugin.or(document.label(false))) {
            self.sender.outline.kind = kind;
        }
        SourceEnd::Empty("is empty")
    }
}
