//! Rows with judged fields. A model that is asked again words its answer otherwise, so such a
//! record is known by the code's part of it.

use std::collections::HashMap;

use anyhow::Result;
use trommel_sink::fingerprint;

use super::store::Store;

pub(super) struct Twins {
    by_code: Vec<String>,
    /// For the code's part of each row, the row's fingerprint. `None` if rows share that part.
    rows: HashMap<u64, Option<u64>>,
}

impl Twins {
    /// `by_code` names the fields that are not judged.
    pub(super) fn of_output(store: &mut Store, by_code: Vec<String>) -> Result<Self> {
        let mut rows = HashMap::new();
        store.sink.scan(0, &mut |record, _| {
            let whole = Some(fingerprint(record, None)).filter(|_| !by_code.is_empty());
            let known = rows.entry(fingerprint(record, Some(&by_code))).or_insert(whole);
            *known = whole.filter(|_| *known == whole);
            Ok(())
        })?;
        Ok(Self { by_code, rows })
    }

    /// Whether the code's part tells all rows apart. Otherwise it says nothing of any.
    pub(super) fn are_distinct(&self) -> bool {
        self.rows.values().all(Option::is_some)
    }

    /// The fingerprint of the row that is `record` in another wording.
    pub(super) fn of(&self, record: &str) -> Option<u64> {
        *self.rows.get(&fingerprint(record, Some(&self.by_code)))?
    }
}
