//! How a document goes on in another: by a link, a URL in its JSON, a cursor or a counter.

mod announced;
mod counts;
mod json;

use anyhow::{Context, Result, anyhow};
use serde_json::Value;
use trommel_error::{hinted, usage};
use trommel_fetch::SourceRef;
use trommel_read::{Document, Selector};
use url::form_urlencoded;

pub(crate) use self::announced::{Announced, announced};
pub(crate) use self::counts::{is_second, promises_more};
pub(crate) use self::json::{is_json, records};
use crate::link::Referrer;

const COUNTER: &str = "{page}";

/// What `--next` says.
#[derive(Clone, Debug)]
pub(crate) enum Next {
    None,
    Auto,
    Link(Selector),
    Url(String),
    Cursor { parameter: String, pointer: String },
}

/// What a page says of the one after it.
pub(crate) enum After {
    Page(SourceRef),
    Last,
    /// It has nothing that `--next` selects.
    Unsaid,
}

impl Next {
    pub(crate) fn parse(text: &str) -> Result<Self> {
        Ok(match (text, text.split_once("=/")) {
            ("none", _) => Self::None,
            ("auto", _) => Self::Auto,
            _ if text.starts_with('/') => Self::Url(text.into()),
            (_, Some((parameter, pointer)))
                if parameter.matches('[').count() == parameter.matches(']').count() =>
            {
                if parameter.is_empty() {
                    return Err(usage(anyhow!("`--next {text}` names no parameter")));
                }
                Self::Cursor { parameter: parameter.into(), pointer: format!("/{pointer}") }
            }
            _ => Self::Link(Selector::parse("--next", text)?),
        })
    }

    /// Whether `page` has a cursor that is no number.
    pub(crate) fn has_token(&self, page: &mut Document<'_>) -> bool {
        let Self::Cursor { pointer, .. } = self else { return false };
        let envelope = json::parse(page).unwrap_or_default();
        let cursor = json::at(&envelope, pointer).and_then(Value::as_str);
        cursor.is_some_and(|it| it.contains(|c: char| !c.is_ascii_digit()))
    }

    pub(crate) fn after(&self, page: &mut Document<'_>, from: Referrer<'_>) -> Result<After> {
        let by_url =
            |href: &str| from.url.and_then(|url| url.join(href).ok()).or(href.parse().ok());
        let (target, href) = match self {
            Self::None => return Ok(After::Last),
            Self::Auto if let Some(href) = page.next.clone() => (by_url(&href), href),
            Self::Auto if is_json(page) => match json::parse(page).and_then(json::feed_next) {
                Some(href) => (by_url(&href), href),
                None => return Ok(After::Unsaid),
            },
            Self::Auto | Self::Link(_) => {
                let found = page.html().and_then(|html| {
                    let href = if let Self::Link(css) = self {
                        html.selected_link(css)
                    } else {
                        html.rel_next()
                    }?;
                    Some((html.resolve(&href), href))
                });
                let Some(found) = found else { return Ok(After::Unsaid) };
                found
            }
            Self::Url(pointer) | Self::Cursor { pointer, .. } => {
                let value = json::parse(page).ok_or_else(|| {
                    hinted(
                        anyhow!("it is not one JSON value of at most 64 MB"),
                        "for HTML, `--next` takes a CSS selector",
                    )
                })?;
                let next = match json::at(&value, pointer) {
                    _ if json::has_more(&value) == Some(false) => return Ok(After::Last),
                    // Many APIs leave the key out on the last page, but so does a wrong pointer.
                    None => return Ok(After::Unsaid),
                    Some(Value::Null | Value::Bool(false)) => return Ok(After::Last),
                    Some(Value::String(text)) if text.is_empty() => return Ok(After::Last),
                    Some(next) => next,
                };
                match (self, next) {
                    (Self::Cursor { parameter, .. }, Value::String(_) | Value::Number(_)) => {
                        return with_cursor(from.source, parameter, next).map(After::Page);
                    }
                    (Self::Url(_), Value::String(href)) if json::is_link(href) => {
                        (by_url(href), href.clone())
                    }
                    _ => {
                        let hint = format!(
                            "if it is a cursor, name its parameter: `--next 'NAME={pointer}'`"
                        );
                        return Err(hinted(
                            anyhow!("what is at `{pointer}` does not name a next page"),
                            hint,
                        ));
                    }
                }
            }
        };
        let next = from
            .link(&href, target)
            .with_context(|| format!("cannot follow its link to `{href}`"))?;
        Ok(After::Page(next.posting(from.source.location.body().cloned())))
    }
}

/// The same request with `cursor` as its `parameter`: in the body if that has one, else in the query.
fn with_cursor(source: &SourceRef, parameter: &str, cursor: &Value) -> Result<SourceRef> {
    let mut url = source.url().context("a cursor needs a URL to be added to")?.clone();
    let text = cursor.as_str().map_or_else(|| cursor.to_string(), String::from);
    let mut body = source.location.body().cloned();
    let as_json = body.as_deref().and_then(|body| serde_json::from_str::<Value>(body).ok());
    let has_it =
        |form: &str| form_urlencoded::parse(form.as_bytes()).any(|(name, _)| name == parameter);
    if let Some(mut value) = as_json.filter(|_| !has_it(url.query().unwrap_or_default())) {
        json::set(&mut value, parameter, cursor);
        body = Some(value.to_string());
    } else if let Some(form) = body.as_mut().filter(|form| has_it(form)) {
        *form = with_pair(form, parameter, &text);
    } else {
        url.set_query(Some(&with_pair(url.query().unwrap_or_default(), parameter, &text)));
    }
    Ok(SourceRef {
        is_confined: source.is_confined,
        ..SourceRef::link(url.as_str(), None)?.posting(body)
    })
}

/// The other pairs stay as they were written.
fn with_pair(form: &str, name: &str, value: &str) -> String {
    let is_other =
        |pair: &&str| form_urlencoded::parse(pair.as_bytes()).any(|(other, _)| other != name);
    let others = form.split('&').filter(is_other).collect::<Vec<_>>().join("&");
    form_urlencoded::Serializer::for_suffix(others, 0).append_pair(name, value).finish()
}

/// Page `number` of `pattern`, if that has a counter.
pub(crate) fn numbered(pattern: &SourceRef, number: u64) -> Option<SourceRef> {
    let url = pattern.url()?.as_str().replace("%7Bpage%7D", COUNTER);
    let body = pattern.location.body();
    if !url.contains(COUNTER) && !body.is_some_and(|body| body.contains(COUNTER)) {
        return None;
    }
    let fill = |text: &str| text.replace(COUNTER, &number.to_string());
    let page = SourceRef::link(&fill(&url), None).ok()?.posting(body.map(|body| fill(body)));
    Some(SourceRef { is_confined: pattern.is_confined, ..page })
}

/// Whether the server says that there is no such page.
pub(crate) fn is_missing(error: &anyhow::Error) -> bool {
    matches!(status(error), Some(404 | 410))
}

pub(crate) fn status(error: &anyhow::Error) -> Option<u16> {
    match trommel_error::cause(error)? {
        trommel_net::Error::Status { status, .. } => Some(status.as_u16()),
        _ => None,
    }
}
