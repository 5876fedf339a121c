//! An archive is read as the folder that it would unpack to.

use std::collections::HashMap;

use anyhow::{Result, ensure};
use trommel_fetch::{extension_of, usual_extension};
use trommel_read::{Archive, Document, Stream};

use super::{GROUP_DEPTH, Level, MATCH, Traversal};
use crate::accounts::{Siblings, SourceEnd};

impl Traversal {
    pub(super) fn read_archive(
        &mut self,
        document: Document<'_>,
        level: Level<'_>,
        allowance: u64,
    ) -> Result<SourceEnd> {
        ensure!(level.depth < GROUP_DEPTH, "archives nest more than {GROUP_DEPTH} deep, the limit");
        self.idle_flags.retain(|flag| *flag != MATCH);
        self.sender.outline.total_bytes = None;
        let Document { name, id, encoding, stream, .. } = document;
        let mut archive = Archive::open(stream)?;
        let matching = self.options.matching.clone();
        let is_wanted =
            |path: &str| matching.as_ref().is_none_or(|it| it.is_match(&format!("{name}/{path}")));

        let (mut extensions, mut kinds) = (Vec::new(), HashMap::new());
        archive.preview(&mut |path, stream| {
            if is_wanted(path) {
                let extension = extension_of(path);
                if self.kind.is_none()
                    && !kinds.contains_key(&extension)
                    && let Ok(member) = member(&name, &id, path, encoding, stream)
                    && let Some(kind) = self.content(&member, false).ok().and_then(|it| it.kind())
                {
                    kinds.insert(extension.clone(), kind);
                }
                extensions.push(extension);
            }
            true
        });
        let count = extensions.len();
        let mut usual = (count > 0).then(|| usual_extension(extensions));
        if let Some(usual) = &usual
            && let Some(kind) = kinds.remove(usual)
        {
            self.settle(kind);
            self.doubt_lines(&name, usual, count);
        }

        let (mut siblings, mut has_any) = (Siblings::new(allowance, &self.sender), false);
        let read = archive.read(&mut |path, stream| {
            if !is_wanted(path) {
                return true;
            }
            has_any = true;
            let Some(allowance) = siblings.begin(true, &self.sender) else { return false };
            let usual = usual.get_or_insert_with(|| extension_of(path)).as_str();
            let level =
                Level { depth: level.depth + 1, usual_extension: Some(usual), ..Level::default() };
            let may_stray = usual != extension_of(path);
            let member = member(&name, &id, path, encoding, stream);
            let end =
                member.and_then(|it| self.read_document(None, it, may_stray, level, allowance));
            siblings.end(format!("{name}/{path}"), end, true, &mut self.sender);
            true
        });
        let end = siblings.finish(&self.sender);
        read?;
        if matching.is_some() {
            *self.has_matched.get_or_insert(false) |= has_any;
        }
        Ok(match (has_any, &matching) {
            (true, _) => end,
            (false, Some(_)) => SourceEnd::Unselected("holds nothing that `--match` selects"),
            (false, None) => SourceEnd::Empty("holds nothing to read"),
        })
    }
}

/// The member at `path` of the archive with this `name` and `id`.
fn member<'a>(
    name: &str,
    id: &str,
    path: &str,
    encoding: Option<&'static encoding_rs::Encoding>,
    stream: Result<Stream<'a>>,
) -> Result<Document<'a>> {
    let document = Document {
        name: format!("{name}/{path}"),
        id: format!("{id}/{path}"),
        extension: extension_of(path),
        url: None,
        content_type: None,
        modified: None,
        encoding,
        is_converted: false,
        listing: None,
        next: None,
        stream: stream?,
    };
    document.read_head()
}
