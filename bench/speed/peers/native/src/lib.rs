//! As much of the SDK as the extractors for events use, on the regex crate and serde_json.

use std::io::{BufWriter, StdoutLock, Write};

pub mod prelude {
    pub use anyhow::{Context, Result, bail, ensure};
    pub use serde_json::{Value, json};

    pub use crate::{Input, Output, record, regex};
}

pub struct Input<'a>(pub &'a str);

impl<'a> Input<'a> {
    pub fn text(&self) -> &'a str {
        self.0
    }
}

pub struct Output(pub BufWriter<StdoutLock<'static>>);

impl Output {
    pub fn emit(
        &mut self,
        record: impl FnOnce(&mut Self) -> anyhow::Result<()>,
    ) -> anyhow::Result<()> {
        record(self)?;
        Ok(self.0.write_all(b"\n")?)
    }

    pub fn skip(&mut self, _reason: &str) -> anyhow::Result<()> {
        Ok(())
    }
}

/// Writes its fields one by one, as a derived `Serialize` would.
#[macro_export]
macro_rules! record {
    ($($key:literal: $value:expr),+ $(,)?) => {
        |out: &mut $crate::Output| {
            use serde::ser::{SerializeMap, Serializer};
            let mut json = serde_json::Serializer::new(&mut out.0);
            let mut record = json.serialize_map(None)?;
            $(record.serialize_entry($key, &$value)?;)+
            Ok(record.end()?)
        }
    };
}

#[macro_export]
macro_rules! regex {
    ($source:expr $(,)?) => {{
        static PATTERN: std::sync::LazyLock<::regex::Regex> =
            std::sync::LazyLock::new(|| ::regex::Regex::new($source).unwrap());
        &*PATTERN
    }};
}
