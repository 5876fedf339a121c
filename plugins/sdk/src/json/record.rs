//! An object that is JSON text from the start.

use std::cell::Cell;
use std::fmt;

use serde::ser::{Error as _, Serialize, SerializeStruct as _, Serializer};

use super::serializer::{RAW, write};

thread_local! {
    /// The buffer of the last record that was dropped, which the next one reuses.
    static SPARE: Cell<Vec<u8>> = const { Cell::new(Vec::new()) };
}

/// What [`record!`](crate::record) makes. It can be emitted, or nested in another record.
#[derive(Clone)]
pub struct Record {
    json: Vec<u8>,
    /// Why a field could not be written, which is reported when the record is used.
    fault: Option<String>,
}

impl Record {
    #[inline]
    fn text(&self) -> Result<&str, &str> {
        match &self.fault {
            Some(fault) => Err(fault),
            // SAFETY: the buffer holds only keys and the serializer's output, which are UTF-8.
            None => Ok(unsafe { std::str::from_utf8_unchecked(&self.json) }),
        }
    }
}

impl Drop for Record {
    #[inline]
    fn drop(&mut self) {
        SPARE.set(std::mem::take(&mut self.json));
    }
}

impl Serialize for Record {
    #[inline]
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let mut raw = serializer.serialize_struct(RAW, 1)?;
        raw.serialize_field(RAW, self.text().map_err(S::Error::custom)?)?;
        raw.end()
    }
}

impl fmt::Debug for Record {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.text().unwrap_or_else(|fault| fault))
    }
}

/// A [`Record`] that is still open.
pub struct RecordBuilder(Record);

impl Default for RecordBuilder {
    #[inline]
    fn default() -> Self {
        let mut json = SPARE.take();
        json.clear();
        Self(Record { json, fault: None })
    }
}

impl RecordBuilder {
    /// Adds a field. `key` comes from [`key`](super::key).
    #[inline]
    pub fn field<const N: usize, T: Serialize + ?Sized>(&mut self, key: &[u8; N], value: &T) {
        self.0.json.extend_from_slice(key);
        if let Err(error) = write(&mut self.0.json, value) {
            self.fail(&key[1..], &error);
        }
    }

    #[cold]
    fn fail(&mut self, key: &[u8], error: &serde_json::Error) {
        self.0.fault.get_or_insert_with(|| format!("{} {error}", String::from_utf8_lossy(key)));
    }

    /// Closes the object, whose first comma becomes the opening brace.
    #[inline]
    pub fn finish(mut self) -> Record {
        match self.0.json.first_mut() {
            Some(comma) => *comma = b'{',
            None => self.0.json.push(b'{'),
        }
        self.0.json.push(b'}');
        self.0
    }
}

/// Makes a [`Record`] from `"key": value` pairs, without building a tree.
///
/// A value is anything `Serialize`, `null`, or a nested `{…}` or `[…]`. Values are only borrowed.
#[macro_export]
macro_rules! record {
    ($($entries:tt)*) => {{
        #[allow(unused_mut)]
        let mut record = $crate::__private::RecordBuilder::default();
        $crate::json!(@entries field record $($entries)*);
        record.finish()
    }};
}
