//! Mends JSON Feed: any version or none, and fields of any sensible type.

use anyhow::{Context, Result, anyhow};
use serde::de::IgnoredAny;
use serde_json::{Map, Value, json};
use trommel_error::Hint;

use super::date::Dates;
use super::{Mended, absolute, entry, is_web_address, text};

pub(super) fn mend(text: &str, url: Option<&str>) -> Result<Mended> {
    let mut out = Mended::default();
    let mut feed: Map<String, Value> = match serde_json::Deserializer::from_str(text)
        .into_iter()
        .next()
    {
        Some(Ok(feed)) => feed,
        Some(Err(error)) if !error.is_eof() => return Err(error).context("it is not valid JSON"),
        _ => {
            out.is_cut_short = true;
            whole_items(text).context("the JSON is cut short before its first item")?
        }
    };
    let version = take(&mut feed, &["version"]).unwrap_or_default();
    if !feed.contains_key("items") && !version.contains("jsonfeed.org") {
        return Err(anyhow!("it is JSON, but has no `items` as a feed would"))
            .hint("read it with `--as json`");
    }
    let mut items = Vec::new();
    for mut own in take_list(&mut feed, "items").into_iter().map(object) {
        items.push(item(&mut own, url, &mut out.dates));
        out.extras.push(own);
    }
    let title = text::line(&take(&mut feed, &["title"]).unwrap_or_default());
    let (version, authors) = ("https://jsonfeed.org/version/1.1", authors(&mut feed));
    // feed-rs would copy the feed's authors into each item without a bound.
    entry::check_repeated(items.len(), authors.iter().map(|it| it.to_string().len()).sum())?;
    out.text = json!({ "version": version, "title": title, "authors": authors, "items": items })
        .to_string();
    Ok(out)
}

/// A feed that breaks off, closed after its last whole item.
fn whole_items(text: &str) -> Option<Map<String, Value>> {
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

/// Takes from `item` what feed-rs reads, in the types that it demands.
fn item(item: &mut Map<String, Value>, url: Option<&str>, dates: &mut Dates) -> Value {
    let id = take(item, &["id"]);
    let link = take(item, &["url", "external_url"]).or(id.clone().filter(|id| is_web_address(id)));
    let plain = |item: &mut _, name| take(item, &[name]).map(|plain| text::escape(&plain));
    let tags: Vec<_> =
        take_list(item, "tags").iter().filter_map(scalar).map(|it| text::line(&it)).collect();
    let file = |file: Value| {
        let length = scalar(&file["size_in_bytes"]).and_then(|length| length.parse::<u64>().ok());
        let (url, ty) = (absolute(url, &scalar(&file["url"])?), scalar(&file["mime_type"]));
        Some(json!({ "url": url, "mime_type": ty.unwrap_or_default(), "size_in_bytes": length }))
    };
    json!({
        "id": id,
        "url": link.map(|link| absolute(url, &link)),
        "title": take(item, &["title"]).map(|title| text::line(&title)),
        "date_published": dates.note(take(item, &["date_published"])),
        "date_modified": dates.note(take(item, &["date_modified"])),
        "summary": plain(item, "summary"),
        "content_html": take(item, &["content_html"]).or_else(|| plain(item, "content_text")),
        "authors": authors(item),
        "tags": tags,
        "attachments": take_list(item, "attachments").into_iter().filter_map(file).collect::<Value>(),
    })
}

fn authors(owner: &mut Map<String, Value>) -> Vec<Value> {
    let authors = ["authors", "author"].into_iter().flat_map(|name| take_list(owner, name));
    let names = authors.filter_map(|author| scalar(&author).or_else(|| scalar(&author["name"])));
    // feed-rs compares each with all before it.
    names.take(1000).map(|name| json!({ "name": entry::person(&text::line(&name)) })).collect()
}

/// Takes the first of these members that has a value.
fn take(object: &mut Map<String, Value>, names: &[&str]) -> Option<String> {
    names.iter().find_map(|name| scalar(&object.shift_remove(*name)?))
}

/// Takes a list, or one value in place of a list.
fn take_list(object: &mut Map<String, Value>, name: &str) -> Vec<Value> {
    match object.shift_remove(name) {
        Some(Value::Array(items)) => items,
        None | Some(Value::Null) => Vec::new(),
        Some(single) => vec![single],
    }
}

fn object(value: Value) -> Map<String, Value> {
    if let Value::Object(object) = value { object } else { Map::new() }
}

/// A string that is not blank, or a number.
fn scalar(value: &Value) -> Option<String> {
    match value {
        Value::String(text) if !text.trim().is_empty() => {
            Some(text::without_controls(text).trim().to_owned())
        }
        Value::Number(number) => Some(number.to_string()),
        _ => None,
    }
}
