//! What the journal keeps of an incremental job as a whole. This is a stored format.

use std::collections::HashMap;

use serde::{Deserialize, Serialize};
use trommel_journal::Extent;
use trommel_read::Unended;

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub(super) struct State {
    pub hashes: Extent,
    /// How many records the hash log has that no row is known to have given.
    pub loose_records: u64,
    pub key: Option<String>,
    /// Counts the keyed records and failures since the quarantine was last empty.
    pub position: u64,
    /// Keyed rows were written, and those that they outdate are not yet forgotten.
    pub has_stale_rows: bool,
    /// The extractor and schema that the whole quarantine was last tried with.
    pub extractor: Option<String>,
    pub encoding: Option<String>,
    pub has_output: bool,
    /// The schema's fields.
    pub fields: Vec<String>,
    /// The fewer fields that older records have, newest first.
    pub shapes: Vec<Vec<String>>,
    /// The same, as told from an output that the journal did not know. They last until a run has
    /// extracted every input.
    pub guessed_shapes: Vec<Vec<String>>,
    /// Leads from the output's folder to the root, so that two folders' files of one name differ.
    pub path_prefix: String,
    /// By the id of their source.
    pub last_rows: HashMap<String, LastRow>,
}

/// A row that may have been half written, and what came of it.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct LastRow {
    pub unended: Unended,
    pub hash: u64,
    pub fingerprints: Vec<u64>,
    /// Its key, if it was quarantined.
    pub held: Option<String>,
}
