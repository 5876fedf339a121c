//! Unpacks a batch into calls of the author's function, and packs what comes of them.

use std::cell::OnceCell;
use std::fmt::{self, Display};
use std::io::Write as _;

use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::bindings::extractor_world::exports::trommel::plugin::extractor as wire;
use crate::bindings::extractor_world::trommel::plugin::meter;
use crate::{Context as _, Error, Page, Result, json, log};

/// One feed entry, page, line, row or document.
#[derive(Clone, Copy)]
pub struct Input<'a> {
    text: &'a str,
    index: usize,
    context: &'a BatchContext,
}

impl<'a> Input<'a> {
    /// The input as it is. A line comes without its line end.
    #[inline]
    pub fn text(&self) -> &'a str {
        self.text
    }

    /// The input as JSON, which is how feed entries and table rows arrive.
    #[track_caller]
    pub fn json(&self) -> Result<Value> {
        serde_json::from_str(self.text).context("the input is not JSON")
    }

    /// The input as a page.
    pub fn html(&self) -> Page {
        Page::parse(self.text)
    }

    /// The entry of the listing that `--follow` came to this page by. It is empty if there is none.
    pub fn listing(&self) -> Page {
        Page::parse(listing_html(self))
    }

    /// Where the input came from, if that is known.
    pub fn url(&self) -> Option<&'a str> {
        self.context.url(self.index)
    }

    /// `link` as the absolute URL that a browser would make of it. It stays as it is if the input
    /// has neither a URL nor a base.
    pub fn resolve(&self, link: &str) -> String {
        let (base, encoding) = link_settings(self);
        let resolved = base.and_then(|_| trommel_text::resolve(base, link, encoding));
        resolved.map_or_else(|| link.to_owned(), String::from)
    }
}

/// The base and the encoding of an input's links.
pub fn link_settings<'a>(input: &Input<'a>) -> (Option<&'a str>, Option<&'a str>) {
    let Origins { bases, encodings, .. } = input.context.origins();
    let own = |values: &'a [Option<String>]| values.get(input.index)?.as_deref();
    (own(bases).or(input.url()), own(encodings))
}

/// The HTML of an input's entry in its listing.
pub fn listing_html<'a>(input: &Input<'a>) -> &'a str {
    input.context.origins().listings.get(input.index).map_or("", String::as_str)
}

impl fmt::Debug for Input<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Input").field("text", &self.text).field("url", &self.url()).finish()
    }
}

/// Takes the records of one input, or the reason why it has none.
pub struct Output {
    /// The slices of the whole batch so far.
    data: Vec<u8>,
    state: State,
}

enum State {
    Untouched,
    Emitted,
    Skipped,
    /// Kept, so that the input fails even if the author drops the error.
    Refused(Error),
}

impl Output {
    /// Adds a record: a [`record!`](crate::record), or anything else that serializes as an object.
    #[track_caller]
    #[inline]
    pub fn emit(&mut self, record: impl Serialize) -> Result<()> {
        let start = self.data.len();
        if let Err(error) = json::write(&mut self.data, &record) {
            return self.refuse(&format!("cannot emit this record: {error}"));
        }
        if self.data.get(start) != Some(&b'{') {
            return self.refuse("a record must be a JSON object; call `emit` once for each");
        }
        self.data.push(b'\n');
        match self.state {
            State::Untouched => self.state = State::Emitted,
            State::Skipped => return self.refuse("`emit` was called after `skip`"),
            State::Emitted | State::Refused(_) => {}
        }
        Ok(())
    }

    /// Says that the input holds no record, and why.
    #[track_caller]
    pub fn skip(&mut self, reason: impl Display) -> Result<()> {
        match self.state {
            State::Untouched => {
                self.state = State::Skipped;
                Ok(write!(self.data, "{reason}")?)
            }
            State::Emitted => self.refuse("`skip` was called after `emit`; it skips a whole input"),
            State::Skipped | State::Refused(_) => Ok(()),
        }
    }

    #[track_caller]
    #[cold]
    fn refuse(&mut self, why: &str) -> Result<()> {
        let error = Error::msg(why);
        self.state = State::Refused(error.clone());
        Err(error)
    }

    /// Closes the slice that began at `start`, given what the author's function returned.
    fn finish_input(&mut self, start: usize, result: Result<()>) -> wire::Status {
        let reason = match (result, std::mem::replace(&mut self.state, State::Untouched)) {
            (Ok(()), State::Emitted) => return wire::Status::Extracted,
            (Ok(()), State::Skipped) => return wire::Status::Skipped,
            (Err(error), _) | (_, State::Refused(error)) => error.report(),
            (Ok(()), State::Untouched) => {
                "the extractor emitted nothing and gave no reason to skip".to_owned()
            }
        };
        self.data.truncate(start);
        self.data.extend_from_slice(reason.as_bytes());
        wire::Status::Failed
    }
}

/// Parsed on first use, so that an extractor that never asks is built without a JSON parser.
struct BatchContext {
    json: String,
    origins: OnceCell<Origins>,
}

#[derive(Deserialize)]
struct Origins {
    url: Option<String>,
    urls: Option<Vec<Option<String>>>,
    #[serde(default)]
    bases: Vec<Option<String>>,
    #[serde(default)]
    encodings: Vec<Option<String>>,
    #[serde(default)]
    listings: Vec<String>,
}

impl BatchContext {
    fn origins(&self) -> &Origins {
        let parse = || serde_json::from_str(&self.json).expect("the host sends a JSON context");
        self.origins.get_or_init(parse)
    }

    fn url(&self, index: usize) -> Option<&str> {
        let Origins { url, urls, .. } = self.origins();
        urls.as_ref().map_or(url, |urls| &urls[index]).as_deref()
    }
}

/// Calls `extract` for each input of `batch`.
pub fn run_batch(
    batch: wire::Batch,
    extract: fn(&Input<'_>, &mut Output) -> Result<()>,
) -> wire::Output {
    log::report_panics();
    let context = &BatchContext { json: batch.context, origins: OnceCell::new() };
    // SAFETY: the contract has the host send UTF-8, and checking it again would be paid per byte.
    let texts = unsafe { std::str::from_utf8_unchecked(&batch.data) };
    let mut out = Output { data: Vec::with_capacity(4096), state: State::Untouched };
    let mut outcomes = Vec::with_capacity(batch.ends.len());
    let mut from = 0;
    for (index, &to) in batch.ends.iter().enumerate() {
        meter::begin(index as u32);
        let input = Input { text: &texts[from..to as usize], index, context };
        let start = out.data.len();
        let result = extract(&input, &mut out);
        let status = out.finish_input(start, result);
        outcomes.push(wire::Outcome { status, end: out.data.len() as u32 });
        from = to as usize;
    }
    wire::Output { data: out.data, outcomes }
}

/// Makes the crate a component that extracts with the given function.
#[macro_export]
macro_rules! export_extractor {
    ($extract:path) => {
        const _: () = {
            use __world::exports::trommel::plugin::extractor as __wire;
            use $crate::__private::extractor_world as __world;

            struct __Plugin;

            impl __wire::Guest for __Plugin {
                fn extract(batch: __wire::Batch) -> __wire::Output {
                    $crate::__private::run_batch(batch, $extract)
                }
            }

            __world::export_extractor_world!(__Plugin);
        };
    };
}
