//! What trommel's Rust plugins are written against. `docs/sdk.md` is the guide.
//!
//! An extractor is a function from an [`Input`] to an [`Output`]. A tool is a function from one
//! typed value to another, which reaches outside through [`http`], [`fs`] and [`env`](mod@env).
//! A [`reader`] turns a document into inputs. Each fails with an [`Error`] that remembers the
//! author's line. trommel appends the export to the author's file; a plugin that cargo builds calls
//! [`export_extractor!`], [`export_tools!`] or [`export_reader!`].

#![warn(missing_docs)]

mod bindings;
mod error;
mod extractor;
mod json;
mod log;
mod pattern;
pub mod reader;
#[cfg(target_feature = "simd128")]
mod simd;
mod tool;

pub use error::{Context, Error, Result};
pub use extractor::{Input, Output};
pub use json::Record;
pub use pattern::{Captures, Match, Pattern};
pub use tool::{Part, Reply, clock, env, feeds, fs, http, random};
pub use trommel_page::{Element, Page, decode_base64};

/// Everything that a plugin usually needs.
pub mod prelude {
    pub use schemars::JsonSchema;
    pub use serde::{Deserialize, Serialize};
    pub use serde_json::Value;

    pub use crate::{
        Context, Element, Error, Input, Output, Page, Part, Record, Reply, Result, bail, clock,
        decode_base64, ensure, env, feeds, fs, http, json, random, record, regex,
    };
}

/// What the macros expand to.
#[doc(hidden)]
pub mod __private {
    pub use serde_json::{Map, Value};

    pub use crate::bindings::{extractor_world, reader_world, tool_world};
    pub use crate::extractor::{link_settings, listing_html, run_batch};
    pub use crate::json::{RecordBuilder, key, key_len, to_value};
    pub use crate::log::{log, report_panics};
    pub use crate::tool::{call, describe};
}
