//! Short hashes of inputs.

use serde::{Deserialize, Serialize};

/// Tells whether the input behind a key has changed. The default is that of no content.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct ContentHash(pub(crate) i64);

impl ContentHash {
    pub fn of(content: impl AsRef<[u8]>) -> Self {
        let mut bytes = [0; 8];
        blake3::Hasher::new().update(content.as_ref()).finalize_xof().fill(&mut bytes);
        Self(i64::from_le_bytes(bytes))
    }
}

/// From the first bytes of a BLAKE3 hash, read as a big-endian number.
impl From<u64> for ContentHash {
    fn from(start: u64) -> Self {
        Self(i64::from_le_bytes(start.to_be_bytes()))
    }
}
