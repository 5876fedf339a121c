//! One spelling for the values that typed columns do not give back as they were written.

use serde_json::Value;
use trommel_schema::DataType;

use crate::identity::fingerprint;
use crate::options::Column;
use crate::record::{self, Cell};
use crate::typed;

/// The columns that lose something: a timestamp its offset, and JSON its order and spaces.
#[derive(Clone)]
pub struct Respelling(Vec<Column>);

impl Respelling {
    /// `None` if all `columns` give back what they were given.
    pub(crate) fn of(columns: &[Column]) -> Option<Self> {
        use DataType::{Json, List, Struct, Timestamp};

        let loses = |it: &&Column| matches!(it.ty, Timestamp | List(_) | Struct(_) | Json);
        Some(Self(columns.iter().filter(loses).cloned().collect())).filter(|it| !it.0.is_empty())
    }

    /// The fingerprint of the row that a plain run made of `record`.
    pub fn fingerprint(&self, record: &str) -> u64 {
        let mut respelt = String::new();
        for (name, value) in record::fields(record).unwrap_or_default() {
            let json = self.value(&name, value.get());
            record::push_field(&mut respelt, &name, json.as_deref().unwrap_or(value.get()));
        }
        fingerprint(&record::close(respelt), None)
    }

    /// `json` in the one spelling, if the column `name` is one that needs it.
    pub(crate) fn value(&self, name: &str, json: &str) -> Option<String> {
        let column = self.0.iter().find(|column| column.name == name)?;
        if let (DataType::Timestamp, Cell::Text(text)) = (&column.ty, Cell::of_json(json).ok()?) {
            return Some(typed::microseconds(&text).ok()?.to_string());
        }
        let mut value: Value = serde_json::from_str(json).ok()?;
        value.sort_all_objects();
        Some(value.to_string())
    }
}
