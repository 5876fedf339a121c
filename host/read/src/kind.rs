use std::fmt::{self, Display};
use std::str::FromStr;

use anyhow::{Context, Error, Result};
use serde::{Deserialize, Serialize};

/// How a source is cut into inputs.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Kind {
    /// Each entry of an RSS, Atom or JSON feed, as a JSON object.
    Feed,
    /// A whole HTML page.
    Page,
    /// Each line, or each entry that spans lines.
    #[default]
    Lines,
    /// Each row of a table, as a JSON object keyed by the header.
    Csv,
    /// Each line of JSON Lines.
    Jsonl,
    /// Each element of a JSON array.
    Json,
    /// A whole text or XML document.
    Text,
    /// Each message of a file or an mbox, decoded, as a JSON object.
    Mail,
    /// Each element of one name in XML.
    Xml,
}

/// What the text of an input is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Syntax {
    Text,
    Json,
    Html,
}

impl Kind {
    pub const ALL: [Self; 9] = [
        Self::Feed,
        Self::Page,
        Self::Lines,
        Self::Csv,
        Self::Jsonl,
        Self::Json,
        Self::Text,
        Self::Mail,
        Self::Xml,
    ];

    /// The word that `--as` takes.
    pub fn name(self) -> &'static str {
        match self {
            Self::Feed => "feed",
            Self::Page => "page",
            Self::Lines => "lines",
            Self::Csv => "csv",
            Self::Jsonl => "jsonl",
            Self::Json => "json",
            Self::Text => "text",
            Self::Mail => "mail",
            Self::Xml => "xml",
        }
    }

    /// Whether its inputs are long, and a file is often a single one.
    pub fn is_document(self) -> bool {
        matches!(self, Self::Page | Self::Text | Self::Mail)
    }

    /// Whether its inputs are short and many, with no name of their own.
    pub fn is_rows(self) -> bool {
        matches!(self, Self::Lines | Self::Csv | Self::Jsonl | Self::Json | Self::Xml)
    }

    /// Whether each input is a web page, with an address of its own.
    pub fn is_page(self) -> bool {
        self == Self::Page
    }

    /// Whether its inputs are as long as they were in their file.
    pub fn is_verbatim(self) -> bool {
        matches!(self, Self::Page | Self::Text | Self::Lines | Self::Jsonl)
    }

    pub fn syntax(self) -> Syntax {
        match self {
            Self::Page => Syntax::Html,
            Self::Lines | Self::Text | Self::Xml => Syntax::Text,
            Self::Feed | Self::Csv | Self::Jsonl | Self::Json | Self::Mail => Syntax::Json,
        }
    }

    /// What a file of this kind is called in a sentence.
    pub fn described(self) -> &'static str {
        match self {
            Self::Feed => "a feed",
            Self::Page => "a page",
            Self::Lines => "lines of text",
            Self::Csv => "a table",
            Self::Jsonl => "JSON Lines",
            Self::Json => "JSON",
            Self::Text => "a text document",
            Self::Mail => "mail",
            Self::Xml => "the elements of XML",
        }
    }
}

impl Display for Kind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name())
    }
}

impl FromStr for Kind {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self> {
        let kind = Self::ALL.into_iter().find(|kind| kind.name() == name);
        kind.with_context(|| format!("`{name}` is not a kind of source"))
    }
}
