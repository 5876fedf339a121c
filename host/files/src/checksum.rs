//! Cache entries that end with a hash of themselves.

use std::fs::{self, File};
use std::io::{self, ErrorKind, Read, Seek};
use std::path::Path;

use anyhow::Result;

use crate::whole::replace;

pub fn write_checked(path: &Path, bytes: &[u8]) -> Result<()> {
    replace(path, &[bytes, blake3::hash(bytes).as_bytes()].concat())
}

/// What [`write_checked`] was given. `None` if the file is missing or damaged.
pub fn read_checked(path: &Path) -> Option<Vec<u8>> {
    let mut bytes = fs::read(path).ok()?;
    let checksum = bytes.split_off(bytes.len().checked_sub(blake3::OUT_LEN)?);
    (blake3::hash(&bytes) == *checksum).then_some(bytes)
}

/// Fails unless `file` is whole, without holding it in memory.
pub fn verify(mut file: &File) -> io::Result<()> {
    let length = file.metadata()?.len().saturating_sub(blake3::OUT_LEN as u64);
    file.rewind()?;
    let hash = blake3::Hasher::new().update_reader(file.take(length))?.finalize();
    let mut checksum = [0; blake3::OUT_LEN];
    file.read_exact(&mut checksum)?;
    file.rewind()?;
    if hash == checksum { Ok(()) } else { Err(ErrorKind::InvalidData.into()) }
}
