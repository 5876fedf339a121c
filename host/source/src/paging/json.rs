//! The envelope in which an API sends a page of records.

use serde_json::Value;
use trommel_read::Document;

/// How deep in objects an envelope keeps its records and its links. GraphQL goes deepest.
const DEPTH: usize = 5;

/// A member of an envelope.
pub(super) struct Member<'a> {
    pub pointer: String,
    /// In lower case, and only its letters.
    pub name: String,
    pub value: &'a Value,
}

impl Member<'_> {
    /// Whether it stands where an envelope keeps such things.
    pub(super) fn is_about_paging(&self) -> bool {
        let parent = self.pointer.rsplit('/').nth(1).unwrap_or_default().to_lowercase();
        let signs = ["pag", "meta", "cursor", "link", "info", "data", "result", "response"];
        parent.is_empty() || signs.iter().any(|sign| parent.contains(sign))
    }
}

pub(crate) fn is_json(document: &Document<'_>) -> bool {
    matches!(without_mark(document.head()).trim_ascii_start(), [b'{' | b'[', ..])
}

fn without_mark(bytes: &[u8]) -> &[u8] {
    bytes.strip_prefix("\u{feff}".as_bytes()).unwrap_or(bytes)
}

pub(super) fn parse(document: &mut Document<'_>) -> Option<Value> {
    serde_json::from_str(&String::from_utf8_lossy(without_mark(document.whole()?))).ok()
}

/// As [`Value::pointer`], but `-` is an array's last element.
pub(super) fn at<'a>(value: &'a Value, pointer: &str) -> Option<&'a Value> {
    pointer.trim_end_matches('/').split('/').skip(1).try_fold(value, |value, step| match value {
        Value::Array(items) if step == "-" => Some(items.last().unwrap_or(&Value::Null)),
        Value::Null => Some(value),
        _ => value.pointer(&format!("/{step}")),
    })
}

/// All that can be reached through objects alone, the outermost first.
pub(super) fn members(envelope: &Value) -> Vec<Member<'_>> {
    let mut members = vec![Member { pointer: String::new(), name: String::new(), value: envelope }];
    let mut done = 0;
    while let Some(Member { pointer, value, .. }) = members.get(done) {
        let (parent, object) = (pointer.clone(), value.as_object());
        for (key, value) in
            object.into_iter().flatten().filter(|_| parent.matches('/').count() < DEPTH)
        {
            let pointer = format!("{parent}/{}", key.replace('~', "~0").replace('/', "~1"));
            let name = key.to_lowercase().replace(|c: char| !c.is_alphabetic(), "");
            members.push(Member { pointer, name, value });
        }
        done += 1;
    }
    members
}

/// What the page says of whether there is another.
pub(super) fn has_more(envelope: &Value) -> Option<bool> {
    let is_flag = |it: &&Member<'_>| matches!(&*it.name, "hasmore" | "hasnext" | "hasnextpage");
    // A `false` elsewhere may be about another list, such as that of the facets.
    let said = |it: &Member<'_>| it.value.as_bool().filter(|&more| more || it.is_about_paging());
    members(envelope).iter().filter(is_flag).filter_map(said).max()
}

/// The page's lists, or what is at `items`, as text. Empty if they hold nothing.
pub(crate) fn records(page: &mut Document<'_>, items: Option<&str>) -> Option<String> {
    let envelope = parse(page)?;
    let lists: Vec<_> = match items {
        Some(pointer) => vec![at(&envelope, pointer)?],
        None => {
            members(&envelope).into_iter().map(|it| it.value).filter(|it| it.is_array()).collect()
        }
    };
    let is_filled =
        |list: &&&Value| !list.is_null() && list.as_array().is_none_or(|it| !it.is_empty());
    (!lists.is_empty()).then(|| lists.iter().filter(is_filled).map(ToString::to_string).collect())
}

/// That of a JSON Feed.
pub(super) fn feed_next(feed: Value) -> Option<String> {
    Some(feed.get("next_url")?.as_str()?.into())
}

pub(super) fn is_link(text: &str) -> bool {
    ["http://", "https://", "/", "?", "./"].iter().any(|start| text.starts_with(start))
        || text.split_once('?').is_some_and(|(_, query)| query.contains('='))
}

/// Replaces the member called `name`, wherever it is, or else adds it at the top.
pub(super) fn set(body: &mut Value, name: &str, value: &Value) {
    let step = format!("/{name}");
    let place = members(body).into_iter().map(|it| it.pointer).find(|it| it.ends_with(&step));
    if let Some(member) = place.and_then(|place| body.pointer_mut(&place)) {
        *member = value.clone();
    } else if let Some(object) = body.as_object_mut() {
        object.insert(name.into(), value.clone());
    }
}
