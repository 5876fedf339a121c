//! A folder for each schema, kind of source and site.

use std::path::Path;

use anyhow::Result;

use super::router::{Router, Subject};
use crate::Target;

pub(super) struct ByName<'a> {
    pub parent: &'a Path,
}

impl Router for ByName<'_> {
    fn route(&self, subject: &Subject<'_>) -> Result<Target> {
        Ok(Target::Folder(self.parent.join(folder_name(subject))))
    }
}

/// Two sites never share a folder, however alike their jobs.
fn folder_name(Subject { schema, kind, site }: &Subject<'_>) -> String {
    let title = match schema.title() {
        // Nothing says that two nameless schemas are versions of one.
        "record" => format!("record-{:.6}", schema.hash()),
        title => slug(title),
    };
    let title: String = title.chars().take(60).collect();
    match site {
        Some(host) => format!("{title}-{kind}-{}", host.replace([':', '[', ']'], "_")),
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
