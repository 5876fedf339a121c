//! A feed's entries as inputs.

use std::char::REPLACEMENT_CHARACTER;

use anyhow::Result;
use jiff::{SignedDuration, Timestamp};
use serde::Serialize;
use serde_json::json;
use trommel_error::{MASK, counted};
use trommel_text::Labels;

use crate::batch::{Names, Origin, Provenance};
use crate::bookmark::short_hash;
use crate::document::Document;
use crate::event::Gap;
use crate::feed::{self, Entry, Feed};
use crate::reader::{Ending, Reader, Reading};

const DAY: SignedDuration = SignedDuration::from_hours(24);

pub(crate) struct Entries;

#[derive(Serialize)]
struct WithPage<'a> {
    #[serde(flatten)]
    entry: &'a Entry,
    page: Option<&'a str>,
}

impl Reader for Entries {
    fn read(&mut self, document: Document<'_>, reading: &mut Reading<'_>) -> Result<Ending> {
        let provenance = document.provenance();
        let labels =
            Labels { stated: document.encoding, content_type: document.content_type.as_deref() };
        let bytes = document.stream.into_document()?;
        let Feed { mut entries, mut warnings, is_cut_short, flaw } =
            feed::parse(&bytes, provenance.url.as_deref(), labels)?;
        // Each entry that holds the damage says so itself.
        warnings.retain(|warning| Some(warning) != flaw.as_ref());
        if let Some(flaw) = &flaw
            && entries.iter().all(|entry| !is_damaged(entry))
            && entries
                .first()
                .and_then(|entry| entry.feed.as_ref())
                .is_some_and(|it| it.contains(REPLACEMENT_CHARACTER))
        {
            let warning = format!("the title of `{}`: {flaw}", provenance.origin);
            reading.sender.report_gap(Gap { warning, summary: "text that does not decode" });
        }

        let has_any = !entries.is_empty();
        if !has_any {
            // The source's status says so.
            warnings.retain(|warning| !warning.ends_with("no entries"));
        }
        if let Some(since) = reading.options.since {
            let date = |entry: &Entry| entry.published.or(entry.updated);
            entries.retain(|entry| date(entry).is_none_or(|date| may_be_since(date, since)));
            let undated = entries.iter().filter(|entry| date(entry).is_none()).count();
            if undated > 0 {
                warnings
                    .push(format!("`--since` keeps {} with no date", counted(undated, "input")));
            }
        }
        let mut warnings = warnings.iter().map(|it| format!("`{}`: {it}", provenance.origin));
        if is_cut_short && let Some(warning) = warnings.next() {
            reading.sender.report_gap(Gap { warning, summary: "a source that is cut short" });
        }
        warnings.for_each(|warning| reading.sender.warn(warning));
        let is_empty = entries.is_empty();
        // Here, so that no page is fetched for an entry that is not wanted.
        if reading.sender.grep.is_some() {
            entries.retain(|it| reading.sender.admits(&json!(it).to_string()));
        }
        entries.truncate(usize::try_from(reading.allowance).unwrap_or(usize::MAX));
        send(&entries, &provenance, flaw.as_deref(), reading)?;
        Ok(match (is_empty, has_any) {
            (false, _) => Ending::Read,
            (true, true) => Ending::Unselected("has no entries that recent"),
            (true, false) => Ending::Empty("has no entries"),
        })
    }
}

/// Whether any text of its own was replaced in decoding.
fn is_damaged(entry: &Entry) -> bool {
    json!(Entry { feed: None, ..entry.clone() }).to_string().contains(REPLACEMENT_CHARACTER)
}

/// `undecodable` is the flaw of the entries that hold bytes which did not decode.
fn send(
    entries: &[Entry],
    feed: &Provenance,
    undecodable: Option<&str>,
    reading: &mut Reading<'_>,
) -> Result<()> {
    let links = || entries.iter().filter_map(|entry| entry.url.clone()).collect();
    let mut pages = reading.options.fetch_links.then(|| reading.linked.pages(links()));
    for entry in entries {
        if reading.sender.is_closed() {
            break;
        }
        let page = pages.as_mut().map(|pages| entry.url.as_ref().and_then(|_| pages.next()));
        let (page, flaw) = match page.map(Option::transpose).transpose() {
            Ok(page) => (page, None),
            Err(error) => {
                (Some(None), Some(format!("cannot read the page it links to: {error:#}")))
            }
        };
        let json = |entry: &Entry| match &page {
            Some(page) => serde_json::to_string(&WithPage { entry, page: page.as_deref() }),
            None => serde_json::to_string(entry),
        };
        let origin = Origin { entry: Some(entry.id.clone()), ..feed.origin.clone() };
        let mut provenance =
            Provenance { origin, key: format!("{}#{}", feed.key, entry.id), ..feed.clone() };
        if reading.options.resume.is_some() {
            let plain = Entry { id: entry.plain_id.clone(), ..entry.clone() };
            let exact = short_hash(serde_json::to_string(&plain)?.as_bytes());
            let lasting = lasting_names(&plain, entry.id != entry.plain_id, feed);
            let text = json(&plain)?;
            // A feed's title may count its entries, which is no change to any.
            let own = json(&Entry { feed: None, ..plain })?;
            let key = lasting.first().cloned().unwrap_or_else(|| name(entry, feed, exact));
            provenance.names = Some(Box::new(Names {
                content: short_hash(own.as_bytes()),
                former_content: short_hash(feed::without_extra(&text).unwrap_or(text).as_bytes()),
                exact: format!("{exact:016x}"),
                lasting,
                former: std::mem::replace(&mut provenance.key, key),
                is_former_sure: !entry.is_known_by_link
                    || page.is_some()
                    || entry.id != entry.plain_id,
            }));
        }
        let flaw = undecodable.filter(|_| is_damaged(entry)).map(String::from).or(flaw);
        reading.sender.push_whole(provenance, &json(entry)?, flaw);
    }
    Ok(())
}

/// An entry with an id of its own is the same while its date or its title is. One that has only a
/// link is the same while its time is, or its title if it has no date; a mere day needs its title or
/// its text too. Nothing tells an edit from a new entry among those that share an id, unless it is
/// only to `extra`.
fn lasting_names(entry: &Entry, shares_id: bool, feed: &Provenance) -> Vec<String> {
    let (date, title) = (entry.published, &entry.title);
    let text = entry.summary.as_ref().or(entry.content.as_ref());
    let parts = match (entry.is_known_by_link, date) {
        _ if shares_id => {
            vec![json!(Entry { extra: Default::default(), feed: None, ..entry.clone() })]
        }
        (false, _) if title.is_some() => vec![json!(date), json!([title])],
        (true, None) => vec![json!([title])],
        (true, Some(day)) if is_day(day) => {
            [json!([day, title])].into_iter().chain(text.map(|it| json!([day, [it]]))).collect()
        }
        _ => vec![json!(date)],
    };
    let parts: Vec<_> = parts.iter().map(|it| short_hash(it.to_string().as_bytes())).collect();
    // With a token, a feed's title may change for as long as that does not.
    let by_address = |part| format!("{}#{}#{part:016x}", feed.key, entry.plain_id);
    let mut names: Vec<_> = parts.iter().map(|part| name(entry, feed, *part)).collect();
    names.extend(parts.iter().map(by_address).filter(|it| !names.contains(it)).collect::<Vec<_>>());
    names
}

/// A feed whose address holds a token is known by the rest of that, and by its title.
fn name(entry: &Entry, feed: &Provenance, distinction: u64) -> String {
    let (address, id) = (&feed.origin.source, &entry.plain_id);
    match feed.key.split_once('?').filter(|_| address.contains(MASK)) {
        Some((path, _)) => {
            let rest = short_hash(json!([address, entry.feed]).to_string().as_bytes());
            format!("{path}?{rest:016x}#{id}#{distinction:016x}")
        }
        None => format!("{}#{id}#{distinction:016x}", feed.key),
    }
}

/// Midnight is what a date without a time reads as, and stands for all of that day.
fn is_day(date: Timestamp) -> bool {
    date.as_second() % DAY.as_secs() == 0
}

fn may_be_since(date: Timestamp, since: Timestamp) -> bool {
    date >= since || (is_day(date) && since.duration_since(date) < DAY)
}
