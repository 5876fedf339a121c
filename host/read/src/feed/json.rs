//! Mends JSON Feed: any version or none, and fields of any sensible type.

use anyhow::{Context, Result, anyhow};
use serde::de::IgnoredAny;
use serde_json::Value;
use trommel_error::Hint;

use super::atom::Atom;
use super::text;

/// Whether the JSON that starts with `text` names the format as its version, or has fields that
/// only the format has.
pub(super) fn looks_like_feed(text: &str) -> bool {
    let has_version = text.split("\"version\"").skip(1).any(|after| {
        after.split('"').nth(1).is_some_and(|version| version.contains("jsonfeed.org"))
    });
    let has_any = |names: &[&str]| names.iter().any(|name| text.contains(&format!("\"{name}\"")));
    let has_fields =
        has_any(&["items"]) && has_any(&["home_page_url", "content_html", "content_text"]);
    text.starts_with('{') && (has_version || has_fields)
}

pub(super) fn mend(text: &str) -> Result<Atom> {
    let mut atom = Atom::default();
    let feed: Value = match serde_json::Deserializer::from_str(text).into_iter().next() {
        Some(Ok(feed)) => feed,
        Some(Err(error)) if !error.is_eof() => return Err(error).context("it is not valid JSON"),
        _ => {
            atom.is_cut_short = true;
            whole_items(text).context("the JSON is cut short before its first item")?
        }
    };
    if feed.get("items").is_none() && !looks_like_feed(text.trim_start()) {
        return Err(anyhow!("it is JSON, but has no `items` as a feed would"))
            .hint("read it with `--as json`");
    }
    atom.nest("feed", None, |atom| {
        atom.text("title", first(&feed, &["title"]).map(|title| text::line(&title)));
        authors(&feed, atom);
        for item in list(&feed["items"]) {
            atom.nest("entry", None, |atom| entry(item, atom));
        }
    });
    Ok(atom)
}

/// A feed that breaks off, closed after its last whole item.
fn whole_items(text: &str) -> Option<Value> {
    let (mut end, _) = text.match_indices("\"items\"").take(16).find_map(|(at, _)| {
        let start = at + text[at..].find('[')? + 1;
        let feed: IgnoredAny = serde_json::from_str(&format!("{}]}}", &text[..start])).ok()?;
        Some((start, feed))
    })?;
    loop {
        let rest = text[end..].trim_start_matches(|c: char| c == ',' || c.is_whitespace());
        let mut items = serde_json::Deserializer::from_str(rest).into_iter::<IgnoredAny>();
        if !matches!(items.next(), Some(Ok(_))) {
            return serde_json::from_str(&format!("{}]}}", &text[..end])).ok();
        }
        end = text.len() - rest.len() + items.byte_offset();
    }
}

fn entry(item: &Value, atom: &mut Atom) {
    let id = first(item, &["id"]);
    let plain = |name| first(item, &[name]).map(|plain| text::escape(&plain));
    atom.text("id", id.as_ref());
    atom.text("title", first(item, &["title"]).map(|title| text::line(&title)));
    atom.date("published", first(item, &["date_published"]));
    atom.date("updated", first(item, &["date_modified"]));
    atom.html("summary", plain("summary"));
    atom.html("content", first(item, &["content_html"]).or_else(|| plain("content_text")));
    authors(item, atom);
    list(&item["tags"]).iter().filter_map(scalar).for_each(|tag| atom.category(&text::line(&tag)));
    if let Some(url) =
        first(item, &["url", "external_url"]).or(id.filter(|id| super::is_web_address(id)))
    {
        atom.link(&url, None);
    }
    for file in list(&item["attachments"]) {
        if let Some(url) = first(file, &["url"]) {
            let (media_type, length) = (scalar(&file["mime_type"]), scalar(&file["size_in_bytes"]));
            atom.enclosure(&url, media_type.as_deref(), length.as_deref());
        }
    }
}

fn authors(owner: &Value, atom: &mut Atom) {
    for author in list(&owner["authors"]).iter().chain(list(&owner["author"])) {
        if let Some(name) = scalar(author).or_else(|| first(author, &["name"])) {
            atom.author(&text::line(&name));
        }
    }
}

fn first(object: &Value, names: &[&str]) -> Option<String> {
    names.iter().find_map(|name| scalar(&object[name]))
}

/// A string that is not blank, or a number.
fn scalar(value: &Value) -> Option<String> {
    match value {
        Value::String(text) if !text.trim().is_empty() => Some(text.trim().to_owned()),
        Value::Number(number) => Some(number.to_string()),
        _ => None,
    }
}

/// A list, or one value in place of a list.
fn list(value: &Value) -> &[Value] {
    match value {
        Value::Array(items) => items,
        Value::Null => &[],
        single => std::slice::from_ref(single),
    }
}
