//! zip and tar, whose members are read one by one and never unpacked.

use std::fs::File;
use std::io::{BufReader, Read};

use anyhow::{Context, Result, anyhow, ensure};
use zip::ZipArchive;
use zip::result::ZipError;

use crate::compression::Expansion;
use crate::limits::{ARCHIVE_MEMBERS, MB};
use crate::stream::{Stream, StreamReader};

/// How much of a tar archive is looked at to tell what it holds.
const PREVIEW_BYTES: usize = 8 * MB;

pub struct Archive<'a> {
    contents: Contents<'a>,
    expansion: Expansion,
}

enum Contents<'a> {
    Zip(ZipArchive<BufReader<File>>),
    Tar(Stream<'a>),
}

/// Is given a member's path and bytes, and says whether to go on.
type Visit<'v> = &'v mut dyn FnMut(&str, Result<Stream<'_>>) -> bool;

pub(crate) fn is_zip(head: &[u8]) -> bool {
    head.starts_with(b"PK\x03\x04") || head.starts_with(b"PK\x05\x06")
}

pub(crate) fn is_tar(head: &[u8]) -> bool {
    head.get(257..).is_some_and(|it| it.starts_with(b"ustar\0") || it.starts_with(b"ustar  \0"))
}

impl<'a> Archive<'a> {
    pub fn open(mut stream: Stream<'a>) -> Result<Self> {
        let expansion = stream.expansion().clone();
        if !is_zip(stream.buffer()) {
            stream.fill_to(PREVIEW_BYTES);
            return Ok(Self { contents: Contents::Tar(stream), expansion });
        }
        let zip = ZipArchive::new(BufReader::new(stream.into_file()?));
        let zip = zip.context("the zip archive is damaged or cut short")?;
        check_count(zip.len())?;
        Ok(Self { contents: Contents::Zip(zip), expansion })
    }

    /// Visits the members that can be seen without using the archive up: of a tar, the first ones.
    pub fn preview(&mut self, visit: Visit<'_>) {
        // What is wrong will be met again.
        let _ = match &mut self.contents {
            Contents::Zip(zip) => zip_members(zip, &self.expansion, visit),
            Contents::Tar(stream) => tar_members(stream.buffer(), &self.expansion, visit),
        };
    }

    /// Visits every file that is not hidden: those of a zip by name, and those of a tar as stored.
    pub fn read(self, visit: Visit<'_>) -> Result<()> {
        match self.contents {
            Contents::Zip(mut zip) => zip_members(&mut zip, &self.expansion, visit),
            Contents::Tar(stream) => tar_members(StreamReader::new(stream), &self.expansion, visit),
        }
    }
}

fn check_count(members: usize) -> Result<()> {
    ensure!(members <= ARCHIVE_MEMBERS, "it has more than {ARCHIVE_MEMBERS} members, the limit");
    Ok(())
}

/// As a folder's files are named, unless it is a folder or hidden.
fn visible(path: &str) -> Option<String> {
    let parts: Vec<_> =
        path.split(['/', '\\']).filter(|it| !matches!(*it, "" | "." | "..")).collect();
    let is_hidden = parts
        .iter()
        .any(|part| part.starts_with('.') || part.starts_with("~$") || *part == "__MACOSX");
    (!is_hidden && !path.ends_with(['/', '\\'])).then(|| parts.join("/"))
}

fn zip_members(
    zip: &mut ZipArchive<BufReader<File>>,
    expansion: &Expansion,
    visit: Visit<'_>,
) -> Result<()> {
    let named = |index| Some((visible(zip.name_for_index(index)?)?, index));
    let mut members: Vec<_> = (0..zip.len()).filter_map(named).collect();
    members.sort_by(|(a, _), (b, _)| a.split('/').cmp(b.split('/')));
    for (path, index) in members {
        let stream = match zip.by_index(index) {
            Ok(member) if member.is_symlink() => continue,
            Ok(member) => Stream::of_member(member, expansion),
            Err(ZipError::UnsupportedArchive(ZipError::PASSWORD_REQUIRED)) => {
                Err(anyhow!("it is protected by a password"))
            }
            Err(error) => Err(error.into()),
        };
        if !visit(&path, stream) {
            break;
        }
        expansion.check()?;
    }
    Ok(())
}

fn tar_members(bytes: impl Read, expansion: &Expansion, visit: Visit<'_>) -> Result<()> {
    const DAMAGED: &str = "the tar archive is damaged or cut short";
    let mut tar = tar::Archive::new(bytes);
    for (member, count) in tar.entries()?.zip(1..) {
        check_count(count)?;
        let member = member.or_else(|error| expansion.check().and(Err(error))).context(DAMAGED)?;
        let kind = member.header().entry_type();
        let is_file = kind.is_file() || kind.is_contiguous() || kind.is_gnu_sparse();
        let path = visible(&String::from_utf8_lossy(&member.path_bytes()));
        if let Some(path) = path.filter(|_| is_file)
            && !visit(&path, Stream::of_member(Exact { left: member.size(), member }, expansion))
        {
            return Ok(());
        }
    }
    // Two empty blocks end it, and one has been read. After them comes any checksum.
    let rest = std::io::copy(&mut tar.into_inner(), &mut std::io::sink()).context(DAMAGED)?;
    ensure!(rest > 0, DAMAGED);
    Ok(())
}

/// A member that fails if it is shorter than its header says.
struct Exact<R> {
    member: R,
    left: u64,
}

impl<R: Read> Read for Exact<R> {
    fn read(&mut self, buffer: &mut [u8]) -> std::io::Result<usize> {
        let count = self.member.read(buffer)?;
        if count == 0 && self.left > 0 && !buffer.is_empty() {
            return Err(std::io::Error::other("it is cut short"));
        }
        self.left = self.left.saturating_sub(count as u64);
        Ok(count)
    }
}
