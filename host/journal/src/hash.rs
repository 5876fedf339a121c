//! Short hashes of inputs.

/// Tells whether the input behind a key has changed.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct ContentHash(pub(crate) i64);

impl ContentHash {
    pub fn of(content: impl AsRef<[u8]>) -> Self {
        let mut bytes = [0; 8];
        blake3::Hasher::new().update(content.as_ref()).finalize_xof().fill(&mut bytes);
        Self(i64::from_le_bytes(bytes))
    }
}
