//! Documents that list sources: sitemaps, OPML and plain lists.

use anyhow::{Context, Result};
use html_escape::decode_html_entities;
use jiff::Timestamp;
use jiff::civil::Time;
use jiff::tz::TimeZone;
use quick_xml::Reader;
use quick_xml::events::Event;
use trommel_text::{Declares, Labels};

use crate::document::{Document, Text};
use crate::feed::{self, parse_date};
use crate::kind::Kind;
use crate::sniff::Shape;

#[derive(Default)]
pub struct Index {
    pub links: Vec<Listed>,
    /// The links lead to further sitemaps.
    pub is_nested: bool,
    pub is_cut_short: bool,
}

impl Index {
    /// What `document` lists. Any `shape` that is not made to list sources is a plain list.
    pub fn read(document: Document<'_>, shape: Shape) -> Result<Self> {
        if shape == Shape::Inputs(Kind::Feed) {
            return feed_links(document);
        }
        let Text { text, flaw, .. } = document.into_text(Declares::AtStart)?;
        let mut index = match shape {
            Shape::Opml => opml(&text)?,
            Shape::Sitemap => sitemap(&text)?,
            Shape::Inputs(_) => list(&text),
        };
        for link in &mut index.links {
            link.flaw = flaw.clone().filter(|_| link.target.contains(char::REPLACEMENT_CHARACTER));
        }
        Ok(index)
    }
}

#[derive(Default)]
pub struct Listed {
    pub target: String,
    /// At the latest.
    pub modified: Option<Timestamp>,
    /// Why `target` could not be read.
    pub flaw: Option<String>,
}

impl Listed {
    fn to(target: &str) -> Self {
        Self { target: target.trim().into(), ..Self::default() }
    }
}

/// A source on each line. `#` starts a comment line.
fn list(text: &str) -> Index {
    // Excel and "Copy as path" add the quotes.
    let lines = text.lines().map(|line| line.trim().trim_matches('"'));
    let links = lines.filter(|line| !line.is_empty() && !line.starts_with('#')).map(Listed::to);
    Index { links: links.collect(), ..Index::default() }
}

fn opml(xml: &str) -> Result<Index> {
    let mut index = Index { is_cut_short: true, ..Index::default() };
    each_event(xml, |event| match event {
        Event::Start(tag) => {
            let mut attributes = tag.html_attributes().flatten();
            let url =
                attributes.find(|found| found.key.into_inner().eq_ignore_ascii_case("xmlUrl"));
            let link = url.map(|url| Listed::to(&decode_html_entities(&url.value)));
            index.links.extend(link.filter(|link| !link.target.is_empty()));
        }
        Event::End(tag) if tag.local_name().into_inner().eq_ignore_ascii_case("opml") => {
            index.is_cut_short = false;
        }
        _ => {}
    })?;
    Ok(index)
}

/// The sitemap protocol lets a feed stand for one.
fn feed_links(document: Document<'_>) -> Result<Index> {
    let labels =
        Labels { stated: document.encoding, content_type: document.content_type.as_deref() };
    let url = document.url.as_ref().map(|url| url.as_str());
    let feed = feed::parse(&document.stream.into_document()?, url, labels)?;
    let links = feed.entries.into_iter().filter_map(|entry| {
        Some(Listed { modified: entry.updated.or(entry.published), ..Listed::to(&entry.url?) })
    });
    Ok(Index { links: links.collect(), is_nested: false, is_cut_short: feed.is_cut_short })
}

fn sitemap(xml: &str) -> Result<Index> {
    let mut index = Index::default();
    let (mut depth, mut text, mut link) = (0, String::new(), Listed::default());
    // That of the `url` or `sitemap` that is open. Generators nest whole sitemaps in each other.
    let mut entry_depth = None;
    each_event(xml, |event| match event {
        Event::Start(tag) => {
            depth += 1;
            match &*tag.local_name().into_inner().to_ascii_lowercase() {
                "sitemapindex" => index.is_nested = true,
                "url" | "sitemap" => _ = entry_depth.get_or_insert(depth),
                _ => {}
            }
            text.clear();
        }
        Event::Text(run) => text += &run,
        Event::CData(run) => text += &run,
        Event::GeneralRef(name) => text += &decode_html_entities(&format!("&{};", &*name)),
        Event::End(tag) => {
            // Images and videos have a `loc` of their own, further down.
            let name = tag.local_name().into_inner().to_ascii_lowercase();
            match (entry_depth.map(|entry| depth - entry), &*name) {
                (Some(1), "loc") if link.target.is_empty() => link.target = text.trim().into(),
                (Some(1), "lastmod") => link.modified = last_moment(text.trim()),
                (Some(0), _) => {
                    index.links.push(std::mem::take(&mut link));
                    entry_depth = None;
                }
                _ => {}
            }
            depth -= 1;
        }
        _ => {}
    })?;
    index.links.retain(|link| !link.target.is_empty());
    index.is_cut_short = depth > 0;
    Ok(index)
}

/// The last moment that a W3C date may mean, as `2025-03` is all of that month.
fn last_moment(text: &str) -> Option<Timestamp> {
    let first =
        parse_date(&format!("{text}{}", "0000-01-01".get(text.len()..).unwrap_or_default()))
            .ok()?;
    let day = first.to_zoned_datetime(TimeZone::UTC).date();
    let last_day = match text.len() {
        4 => day.last_of_year(),
        7 => day.last_of_month(),
        _ if text.contains(':') => return Some(first),
        _ => day,
    };
    TimeZone::UTC.to_timestamp(last_day.to_datetime(Time::MAX)).ok()
}

/// Visits `xml` up to its end, even if that comes in the middle of a tag.
fn each_event(xml: &str, mut visit: impl FnMut(Event)) -> Result<()> {
    let mut reader = Reader::from_str(xml);
    let config = reader.config_mut();
    config.allow_dangling_amp = true;
    config.expand_empty_elements = true;
    config.check_end_names = false;
    loop {
        match reader.read_event() {
            Ok(Event::Eof) => return Ok(()),
            Err(_) if reader.buffer_position() >= xml.len() as u64 => return Ok(()),
            event => visit(event.context("it is not well-formed XML")?),
        }
    }
}
