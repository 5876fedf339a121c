//! Documents that list sources: sitemaps, OPML and plain lists.

use anyhow::{Context, Result};
use html_escape::decode_html_entities;
use jiff::Timestamp;
use jiff::civil::Time;
use jiff::tz::TimeZone;
use quick_xml::Reader;
use quick_xml::events::Event;

use crate::feed::parse_date;

#[derive(Default)]
pub struct Index {
    pub links: Vec<Listed>,
    /// The links lead to further sitemaps.
    pub is_nested: bool,
    pub is_cut_short: bool,
}

#[derive(Default)]
pub struct Listed {
    pub target: String,
    /// At the latest.
    pub modified: Option<Timestamp>,
}

impl Listed {
    fn to(target: &str) -> Self {
        Self { target: target.trim().into(), modified: None }
    }
}

/// A source on each line. `#` starts a comment line.
pub fn list(text: &str) -> Index {
    // Excel and "Copy as path" add the quotes.
    let lines = text.lines().map(|line| line.trim().trim_matches('"'));
    let links = lines.filter(|line| !line.is_empty() && !line.starts_with('#')).map(Listed::to);
    Index { links: links.collect(), ..Index::default() }
}

pub fn opml(xml: &str) -> Result<Index> {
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

pub fn sitemap(xml: &str) -> Result<Index> {
    let mut index = Index::default();
    let (mut depth, mut text, mut link) = (0, String::new(), Listed::default());
    each_event(xml, |event| match event {
        Event::Start(tag) => {
            index.is_nested |= tag.local_name().into_inner() == "sitemapindex";
            depth += 1;
            text.clear();
        }
        Event::Text(run) => text += &run,
        Event::CData(run) => text += &run,
        Event::GeneralRef(name) => text += &decode_html_entities(&format!("&{};", &*name)),
        Event::End(tag) => {
            // Images and videos have a `loc` of their own, further down.
            match (depth, tag.local_name().into_inner()) {
                (3, "loc") => link.target = text.trim().into(),
                (3, "lastmod") => link.modified = last_moment(text.trim()),
                (2, _) => index.links.push(std::mem::take(&mut link)),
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
