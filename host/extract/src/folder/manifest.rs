//! `manifest.json`, which binds the files of an extractor folder and says where they came from.

use anyhow::{Result, anyhow};
use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use trommel_compile::Language;
use trommel_error::hinted;
use trommel_read::Kind;
use trommel_vet::Profile;

/// The version of the folder's layout, and of every file in it.
pub(super) const FORMAT: u32 = 1;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Manifest {
    pub(super) format: u32,
    /// Counts from 1, and is never used twice in a folder.
    pub version: u32,
    /// The version that this one replaced.
    pub parent: Option<u32>,
    pub created: Timestamp,
    pub author: Author,
    /// Why this version was made.
    pub reason: String,
    pub language: Language,
    /// The kind of source that it reads. Unknown until it has run.
    pub kind: Option<Kind>,
    /// The properties that the code leaves to a model.
    pub judged: Vec<String>,
    pub(super) hashes: Hashes,
    /// Questions that were raised about the code, with their answers.
    pub notes: Vec<Note>,
    /// What its records normally look like.
    pub(crate) profile: Option<Profile>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Author {
    /// A person wrote or edited it, so it is never overwritten unasked.
    Person,
    Model(String),
}

/// BLAKE3, in hex.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(super) struct Hashes {
    pub(super) source: String,
    pub(super) component: String,
    pub(super) schema: String,
    pub(super) examples: String,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Note {
    pub id: String,
    pub question: String,
    /// Absent if the question stayed open.
    pub answer: Option<String>,
}

impl Manifest {
    /// The manifest of a version that is not saved yet. Saving numbers it and binds its files.
    pub(crate) fn new(author: Author, reason: impl Into<String>, language: Language) -> Self {
        Self {
            format: FORMAT,
            version: 0,
            parent: None,
            created: Timestamp::from_second(Timestamp::now().as_second()).unwrap_or_default(),
            author,
            reason: reason.into(),
            language,
            kind: None,
            judged: Vec::new(),
            hashes: Hashes::default(),
            notes: Vec::new(),
            profile: None,
        }
    }

    /// The manifest of a version that takes over from this one.
    pub(crate) fn successor(&self, author: Author, reason: &str, language: Language) -> Self {
        let Self { kind, judged, notes, profile, .. } = self.clone();
        Self { kind, judged, notes, profile, ..Self::new(author, reason, language) }
    }

    /// Of the schema that the code was made for.
    pub fn schema_hash(&self) -> &str {
        &self.hashes.schema
    }

    pub(super) fn parse(text: &str) -> Result<Self> {
        #[derive(Deserialize)]
        struct Head {
            format: u32,
        }
        let Head { format } = serde_json::from_str(text)?;
        if format > FORMAT {
            let error = anyhow!("it has format {format}, and this trommel reads up to {FORMAT}");
            return Err(hinted(error, "upgrade trommel"));
        }
        Ok(serde_json::from_str(text)?)
    }
}

impl std::fmt::Display for Author {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self {
            Self::Person => f.write_str("a person"),
            Self::Model(name) => f.write_str(name),
        }
    }
}

pub(super) fn hash_bytes(bytes: &[u8]) -> String {
    blake3::hash(bytes).to_hex().to_string()
}

/// Git may change line ends on checkout, which is no edit.
pub(crate) fn hash_text(text: &str) -> String {
    hash_bytes(text.replace("\r\n", "\n").as_bytes())
}
