//! A folder for each schema, kind of source and site.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::Result;
use futures::future::BoxFuture;
use serde_json::json;
use trommel_files::{refuse_links, within};
use trommel_journal::Memo;
use trommel_schema::Schema;

use super::router::{Router, Subject};
use crate::sites::KnownSites;
use crate::{Author, Host, Target};

/// For each folder, the file that its schema was last read from.
const SCHEMA_FILES: &str = "schema-files";
/// A bigger file beside a schema is not looked at.
const MOST_SCHEMA_BYTES: u64 = 1 << 20;

pub(super) struct ByName<'a> {
    pub host: &'a Host,
    pub parent: &'a Path,
}

impl Router for ByName<'_> {
    fn route<'a>(&'a self, subject: &'a Subject<'a>) -> BoxFuture<'a, Result<Target>> {
        Box::pin(async {
            let file = subject.schema_file.map(|file| within(&self.host.root, file));
            let folder = self.folder_for(subject, file.as_deref()).await?;
            self.refuse_links(&folder)?;
            log::debug!("the inputs go to `{}` (--extractor)", folder.display());
            if let Some(file) = file {
                let file = json!(file.to_string_lossy());
                self.schema_files().put(&folder.to_string_lossy(), &file).await?;
            }
            Ok(Target::Folder(folder))
        })
    }
}

/// A folder in `parent` that holds no extractor for another schema.
pub(crate) fn unused_folder(host: &Host, parent: &Path, subject: &Subject<'_>) -> Result<PathBuf> {
    let (name, mut number) = (folder_name(subject, subject.only_host()), 1);
    while let Some(manifest) = host.folder(&numbered(parent, &name, number)).manifest()?
        && manifest.schema_hash() != subject.schema.hash()
    {
        number += 1;
    }
    let folder = numbered(parent, &name, number);
    ByName { host, parent }.refuse_links(&folder).map(|()| folder)
}

fn numbered(parent: &Path, name: &str, number: usize) -> PathBuf {
    if number == 1 { parent.join(name) } else { parent.join(format!("{name}+{number}")) }
}

impl ByName<'_> {
    /// An edited schema takes over its folder. An edited copy gets the next one, `NAME+2` and so
    /// on, which starts with the original's code.
    async fn folder_for(&self, subject: &Subject<'_>, file: Option<&Path>) -> Result<PathBuf> {
        // The first release named the folder of several sites for one of them.
        let mut former = subject.hosts.iter().map(|host| folder_name(subject, Some(host)));
        let former = former.find(|name| {
            let folder = self.host.folder(&self.parent.join(name));
            folder.manifest().is_ok_and(|it| it.is_some()) && !KnownSites::exist_in(&folder)
        });
        let name = former.unwrap_or_else(|| folder_name(subject, subject.only_host()));
        let path = |number| numbered(self.parent, &name, number);
        let mut saved = Vec::new();
        while let Some(manifest) = self.host.folder(&path(saved.len() + 1)).manifest()? {
            if manifest.schema_hash() == subject.schema.hash() {
                return Ok(path(saved.len() + 1));
            }
            saved.push(manifest);
        }
        let mut free = Vec::new();
        for (number, manifest) in (1..).zip(&saved) {
            let stored = self.schema_files().get(&path(number).to_string_lossy()).await?;
            let used_by = stored.as_ref().and_then(|it| it.as_str()).map(Path::new);
            let is_in_use = match used_by {
                Some(_) if used_by == file => return Ok(path(number)),
                Some(other) => self.may_hold(other, manifest.schema_hash()),
                None => file.is_some_and(|file| self.is_beside(file, manifest.schema_hash())),
            };
            // No run changes a person's code unasked.
            if !is_in_use || manifest.author == Author::Person {
                free.push(path(number));
            }
        }
        if let Some(free) = free.into_iter().next() {
            return Ok(free);
        }
        let (first, next) = (path(1), path(saved.len() + 1));
        if !saved.is_empty() {
            self.host.note(format!(
                "another schema with this title uses `{}`, so this one gets `{}`",
                first.display(),
                next.display()
            ));
            self.refuse_links(&next)?;
            self.host.folder(&first).copy_to(&self.host.folder(&next))?;
            if KnownSites::exist_in(&self.host.folder(&first)) {
                KnownSites::new(subject.schema).save(&self.host.folder(&next))?;
            }
        }
        Ok(next)
    }

    /// A Pydantic model, `models.py:Name`, is taken to be as it was.
    fn may_hold(&self, file: &Path, hash: &str) -> bool {
        let file = self.host.root.join(file);
        let is_model = file.to_str().and_then(trommel_compile::PydanticModel::parse).is_some();
        is_model || holds(&file, hash)
    }

    /// Whether a neighbour of `file` holds the schema with this hash.
    fn is_beside(&self, file: &Path, hash: &str) -> bool {
        let folder = self.host.root.join(file).with_file_name(".");
        let mut neighbours = fs::read_dir(folder).into_iter().flatten().flatten();
        neighbours.any(|it| it.path().extension() == file.extension() && holds(&it.path(), hash))
    }

    /// The user named no part of this path, so a link in it must lead to a saved extractor.
    fn refuse_links(&self, folder: &Path) -> Result<()> {
        match self.host.folder(folder).manifest()? {
            Some(_) => Ok(()),
            None => refuse_links(&self.host.root, &self.host.root.join(folder)),
        }
    }

    fn schema_files(&self) -> Memo {
        self.host.run.journal().memo(SCHEMA_FILES)
    }
}

fn holds(file: &Path, hash: &str) -> bool {
    fs::metadata(file).is_ok_and(|it| it.is_file() && it.len() <= MOST_SCHEMA_BYTES)
        && Schema::from_file(file).is_ok_and(|schema| schema.hash() == hash)
}

/// The jobs of two sites never share a folder, however alike they are.
fn folder_name(Subject { schema, kind, .. }: &Subject<'_>, site: Option<&String>) -> String {
    let title = match schema.title() {
        // Nothing says that two nameless schemas are versions of one.
        "record" => format!("record-{:.6}", schema.hash()),
        title => slug(title),
    };
    let title: String = title.chars().take(60).collect();
    match site {
        Some(host) => format!("{title}-{kind}-{}", host.replace([':', '[', ']', '/', '\\'], "_")),
        None => format!("{title}-{kind}"),
    }
}

/// Lower-case words joined by `-`, so that no title can lead out of the folder.
fn slug(text: &str) -> String {
    let mut spaced = String::new();
    for c in text.chars() {
        if c.is_uppercase() && spaced.ends_with(char::is_lowercase) {
            spaced.push('-');
        }
        spaced.push(c);
    }
    let words = spaced.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty());
    words.collect::<Vec<_>>().join("-").to_lowercase()
}
