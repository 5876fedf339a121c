//! A model's plan. It is text that a page may have steered, so it can name no file, no other site
//! and nothing that is sent.

use anyhow::{Context, Result, ensure};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use trommel_fetch::{SourceRef, is_same_site};
use trommel_read::Kind;
use trommel_schema::Schema;
use trommel_source::{Sources, is_logout};
use url::Url;

pub(super) struct Plan {
    pub schema: Schema,
    pub flags: Flags,
    /// The user's, with the flags.
    pub sources: Sources,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Reply {
    schema: Value,
    #[serde(default)]
    sources: Vec<String>,
    #[serde(default)]
    flags: Flags,
}

/// The flags that a plan may add.
#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Flags {
    #[serde(rename = "as")]
    kind: Option<Kind>,
    items: Option<String>,
    grep: Option<String>,
    starts: Option<String>,
    sheet: Option<String>,
    follow: Vec<String>,
    next: Option<String>,
    crawl: bool,
    depth: Option<u32>,
    #[serde(rename = "match")]
    matching: Option<String>,
    render: bool,
    wait: Option<String>,
    click: Option<String>,
    scroll: bool,
}

impl Flags {
    /// As words of a command line.
    pub fn arguments(&self) -> Vec<String> {
        let Value::Object(flags) = json!(self) else { return Vec::new() };
        let words = |(name, value): (String, Value)| {
            let values = if let Value::Array(values) = value { values } else { vec![value] };
            values.into_iter().flat_map(move |value| match value {
                Value::Null | Value::Bool(false) => Vec::new(),
                Value::Bool(true) => vec![format!("--{name}")],
                // Or it would be taken for a flag of its own.
                Value::String(text) if text.starts_with('-') => vec![format!("--{name}={text}")],
                Value::String(text) => vec![format!("--{name}"), text],
                other => vec![format!("--{name}"), other.to_string()],
            })
        };
        flags.into_iter().flat_map(words).collect()
    }

    fn of(Sources { options, .. }: &Sources) -> Self {
        let (reach, read) = (options.reach.clone(), options.read.clone());
        Self {
            kind: options.kind,
            items: read.items,
            grep: read.grep.map(|it| it.to_string()),
            starts: read.starts.map(|it| it.to_string()),
            sheet: read.sheet,
            follow: reach.follow,
            next: reach.next,
            crawl: reach.crawl,
            depth: reach.depth,
            matching: options.matching.as_ref().map(ToString::to_string),
            render: reach.render,
            wait: reach.wait,
            click: reach.click,
            scroll: reach.scroll,
        }
    }

    /// Those that `given` does not have.
    fn without(&self, given: &Self) -> Result<Self> {
        let (mut own, given, unset) = (json!(self), json!(given), json!(Self::default()));
        for (name, value) in own.as_object_mut().into_iter().flatten() {
            if given[name] != unset[name] {
                *value = unset[name].clone();
            }
        }
        Ok(serde_json::from_value(own)?)
    }

    fn add_to(&self, Sources { options, .. }: &mut Sources) -> Result<()> {
        let (own, reach, read) = (self.clone(), &mut options.reach, &mut options.read);
        options.kind = options.kind.or(own.kind);
        options.matching =
            options.matching.take().or(own.matching.map(|it| it.parse()).transpose()?);
        read.items = read.items.take().or(own.items);
        read.grep = read.grep.take().or(own.grep.map(|it| it.parse()).transpose()?);
        read.starts = read.starts.take().or(own.starts.map(|it| it.parse()).transpose()?);
        read.sheet = read.sheet.take().or(own.sheet);
        reach.follow.extend(own.follow);
        reach.next = reach.next.take().or(own.next);
        reach.depth = reach.depth.or(own.depth);
        reach.wait = reach.wait.take().or(own.wait);
        reach.click = reach.click.take().or(own.click);
        reach.crawl |= own.crawl;
        reach.render |= own.render;
        reach.scroll |= own.scroll;
        Ok(())
    }
}

/// The flags that the user has given, of those that a plan may add.
pub(super) fn given(sources: &Sources) -> String {
    Flags::of(sources).arguments().join(" ")
}

impl Plan {
    /// `sites` are where the user's own URLs were answered from.
    pub(super) fn parse(reply: Value, given: &Sources, sites: &[Url]) -> Result<Self> {
        let Reply { schema, sources: names, flags } =
            serde_json::from_value(reply).context("the plan is not in the form asked for")?;
        let schema = Schema::from_value(schema).context("its schema is not valid")?;
        ensure!(!schema.fields().is_empty(), "its schema has no properties");
        let fetch = &given.options.fetch;
        let is_logged_in = !fetch.cookies.is_empty() || !fetch.headers.is_empty();
        ensure!(
            flags.click.is_none() || !is_logged_in,
            "a plan may not click while the user is logged in"
        );
        let (flags, mut sources) = (flags.without(&Flags::of(given))?, given.clone());
        flags.add_to(&mut sources)?;
        sources.options.is_confined = true;
        if !names.is_empty() {
            ensure!(
                given.options.reach.data.is_none(),
                "the user's request has a body, so the sources must stay"
            );
            sources.options.are_sources_chosen = true;
            sources.names = names.iter().map(|name| on_site(name, sites)).collect::<Result<_>>()?;
        }
        Ok(Self { schema, flags, sources })
    }
}

/// `name` as an absolute URL on one of `sites`.
fn on_site(name: &str, sites: &[Url]) -> Result<String> {
    let url = sites.first().and_then(|base| SourceRef::link(name, Some(base)).ok()?.url().cloned());
    // Over http, a login that was given for https would be open to read.
    let stays = |url: &Url| {
        sites.iter().any(|site| is_same_site(site, url) && site.scheme() == url.scheme())
    };
    let url = url.filter(|url| stays(url) && !is_logout(url));
    let url = url.with_context(|| {
        format!("`{name}` is no URL on the user's site, so it cannot be a source")
    })?;
    Ok(url.as_str().replace("%7Bpage%7D", "{page}"))
}
