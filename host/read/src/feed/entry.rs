//! The entries that extractors receive.

use std::collections::{HashMap, HashSet};
use std::time::{Duration, SystemTime};

use anyhow::{Result, ensure};
use feed_rs::model;
use jiff::Timestamp;
use serde::Serialize;
use serde_json::{Map, Value};

/// Bounds the one way in which entries can outgrow their feed.
const MAX_REPEATED: usize = 256 << 20;
/// The key in `extra` for the base of the links in an entry's HTML.
pub(super) const BASE: &str = "xml:base";
/// Stands in for `@` while feed-rs reads a name, as it panics on some that hold an address.
const AT: &str = "\u{fdd0}";
/// Precedes a relative enclosure while feed-rs reads it, as it would drop that.
const RELATIVE: &str = "relative:.";

/// One post, episode or item. What the feed leaves out or empty is `None` or an empty list.
#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct Entry {
    /// Unique in its feed: the feed's own id, else the URL, else a hash.
    pub id: String,
    /// Plain text on one line.
    pub title: Option<String>,
    /// Absolute, unless the feed gives a relative link and nothing to resolve it against.
    pub url: Option<String>,
    /// In whole seconds; serialised as RFC 3339 in UTC.
    pub published: Option<Timestamp>,
    /// Likewise.
    pub updated: Option<Timestamp>,
    /// Names, or an address where there is no name. The feed's authors if the entry names none.
    pub authors: Vec<String>,
    /// Plain text.
    pub categories: Vec<String>,
    /// HTML, not sanitised. Many RSS feeds put the whole post here.
    pub summary: Option<String>,
    /// HTML, not sanitised.
    pub content: Option<String>,
    pub enclosures: Vec<Enclosure>,
    /// The feed's title, as plain text.
    pub feed: Option<String>,
    /// The elements that no other field holds, by name.
    pub extra: Map<String, Value>,
    /// What `id` would be if no other entry shared it.
    #[serde(skip)]
    pub plain_id: String,
    /// The id is the entry's link, for want of another.
    #[serde(skip)]
    pub is_known_by_link: bool,
}

/// A file attached to an entry.
#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct Enclosure {
    pub url: String,
    /// Such as `audio/mpeg`.
    #[serde(rename = "type")]
    pub media_type: Option<String>,
    /// In bytes.
    pub length: Option<u64>,
}

/// What feed-rs is given for a date that is missing or cannot be read. No [`Timestamp`] is as late.
pub(super) fn no_date() -> SystemTime {
    SystemTime::UNIX_EPOCH + Duration::from_secs(400_000_000_000)
}

/// For feed-rs, the name in `ada@example.org (Ada)` or `Ada <ada@example.org>`, or else all of it.
pub(super) fn person(text: &str) -> String {
    let is_address =
        |text: &str| text.contains('@') && !text.trim().contains(' ') && !text.starts_with('@');
    let split = |open, close| text.strip_suffix(close).and_then(|text| text.split_once(open));
    let name = match split('(', ')').or_else(|| split('<', '>')) {
        Some((outside, inside)) if is_address(outside) => inside,
        Some((outside, inside)) if is_address(inside) => outside,
        _ => text,
    };
    let name = Some(name.trim().trim_matches('"')).filter(|name| !name.is_empty());
    name.unwrap_or(text).replace('@', AT)
}

/// An enclosure's address, for feed-rs.
pub(super) fn file_url(url: String) -> String {
    if url::Url::parse(&url).is_ok() { url } else { format!("{RELATIVE}{url}") }
}

/// The base that the text of an entry gives for the links in its HTML.
pub(crate) fn base(input: &str) -> Option<String> {
    let entry: Value = input.contains(BASE).then(|| serde_json::from_str(input).ok())??;
    entry["extra"][BASE].as_str().map(String::from)
}

/// The text of an entry as it was before entries had `extra`.
pub fn without_extra(input: &str) -> Option<String> {
    let mut entry: Map<String, Value> = serde_json::from_str(input).ok()?;
    entry.shift_remove("extra")?;
    Some(Value::Object(entry).to_string())
}

pub(super) fn entries(feed: model::Feed, extras: Vec<Map<String, Value>>) -> Result<Vec<Entry>> {
    let title = feed.title.map(|title| title.content).filter(|title| !title.is_empty());
    let authors = names(feed.authors);
    let shared = authors.iter().chain(&title).map(|text| text.len() + size_of::<String>());
    check_repeated(feed.entries.len(), shared.sum())?;
    let mut entries: Vec<_> = (feed.entries.into_iter().zip(extras))
        .map(|(entry, extra)| Entry { extra, ..convert(entry, &title, &authors) })
        .collect();
    separate_ids(&mut entries);
    Ok(entries)
}

/// Refuses to give each of so many entries a copy of so many bytes.
pub(super) fn check_repeated(entries: usize, bytes: usize) -> Result<()> {
    ensure!(
        entries.saturating_mul(bytes) <= MAX_REPEATED,
        "the feed's title and authors, repeated in each entry, come to more than 256 MiB"
    );
    Ok(())
}

fn convert(entry: model::Entry, feed: &Option<String>, feed_authors: &[String]) -> Entry {
    let (files, pages): (Vec<_>, Vec<_>) = entry
        .links
        .into_iter()
        .partition(|link| link.rel.as_deref() == Some("enclosure") || link.media_type.is_some());
    let files = files.into_iter().map(|link| enclosure(&link.href, link.media_type, link.length));
    let media = entry.media.into_iter().flat_map(|media| media.content).filter_map(|file| {
        Some(enclosure(file.url?.as_str(), file.content_type.map(|it| it.to_string()), file.size))
    });
    let authors = names(entry.authors);
    let mut entry = Entry {
        id: entry.id,
        title: entry.title.map(|title| title.content),
        url: pages.into_iter().next().map(|link| link.href),
        published: entry.published.and_then(|date| Timestamp::from_second(date.timestamp()).ok()),
        updated: entry.updated.and_then(|date| Timestamp::from_second(date.timestamp()).ok()),
        authors: if authors.is_empty() { feed_authors.to_vec() } else { authors },
        categories: distinct(
            entry.categories.into_iter().map(|category| category.term),
            String::clone,
        ),
        summary: entry.summary.map(|summary| summary.content),
        content: entry.content.and_then(|content| content.body),
        enclosures: distinct(files.chain(media), |file| file.url.clone()),
        feed: feed.clone(),
        extra: Map::new(),
        plain_id: String::new(),
        is_known_by_link: false,
    };
    if entry.id.is_empty() {
        entry.is_known_by_link = entry.url.is_some();
        entry.id = entry.url.clone().unwrap_or_else(|| entry.fingerprint());
    }
    entry.plain_id.clone_from(&entry.id);
    entry
}

fn enclosure(url: &str, media_type: Option<String>, length: Option<u64>) -> Enclosure {
    Enclosure {
        url: url.strip_prefix(RELATIVE).unwrap_or(url).into(),
        media_type: media_type.filter(|media_type| !media_type.is_empty()),
        length: length.filter(|length| *length > 0),
    }
}

impl Entry {
    /// Tells entries apart by what an edit is least likely to change.
    fn fingerprint(&self) -> String {
        let body = self.summary.as_ref().or(self.content.as_ref());
        let is_named = self.title.is_some() && self.published.is_some();
        let file = self.enclosures.first().map(|file| &file.url);
        let parts = serde_json::json!([
            self.title,
            self.url,
            self.published,
            file,
            body.filter(|_| !is_named)
        ]);
        blake3::hash(parts.to_string().as_bytes()).to_hex()[..32].to_owned()
    }
}

/// Some feeds give several entries one id or link.
fn separate_ids(entries: &mut [Entry]) {
    let mut uses = HashMap::<String, usize>::new();
    for entry in &*entries {
        *uses.entry(entry.id.clone()).or_default() += 1;
    }
    let mut copies = HashMap::<String, usize>::new();
    for entry in entries.iter_mut().filter(|entry| uses[&entry.id] > 1) {
        let id = format!("{}#{}", entry.id, entry.fingerprint());
        let copy = copies.entry(id.clone()).and_modify(|copy| *copy += 1).or_insert(1);
        entry.id = if *copy == 1 { id } else { format!("{id}-{copy}") };
    }
}

fn names(people: Vec<model::Person>) -> Vec<String> {
    distinct(
        people.into_iter().filter_map(|person| Some(person.name?.replace(AT, "@"))),
        String::clone,
    )
}

fn distinct<T>(items: impl Iterator<Item = T>, key: impl Fn(&T) -> String) -> Vec<T> {
    let mut seen = HashSet::new();
    items.filter(|item| seen.insert(key(item))).collect()
}
