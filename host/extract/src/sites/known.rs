//! `sites.json`. A folder without one, as a person or the first release wrote it, knows no sites.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use serde_json::json;
use trommel_schema::Schema;
use trommel_vet::{Layout, Profile};

use crate::Folder;
use crate::folder::{read_text, write};

const FILE: &str = "sites.json";
const FORMAT: u32 = 1;

#[derive(Default, Serialize, Deserialize)]
pub(crate) struct KnownSites {
    format: u32,
    /// The hash of the schema that the code fills. Under another, every site is new.
    schema: String,
    pub(crate) sites: BTreeMap<String, Site>,
}

#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct Site {
    /// A second reading has been held against its records.
    pub(crate) checked: bool,
    /// The general extractor gets it wrong.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub(crate) disputed: bool,
    /// A second reading has neither confirmed nor refuted its records.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub(crate) doubted: bool,
    /// The fields that a message shape is known to leave empty at times.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) empty: Option<BTreeSet<String>>,
    /// The version of the code that misreads a message shape.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) misread_by: Option<u32>,
    /// When code of its own could not be had.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) failed: Option<Timestamp>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) layout: Option<Layout>,
    /// Of what the general extractor gives for it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) profile: Option<Profile>,
}

/// Where the folder at `parent` keeps what belongs to one site.
pub(crate) fn site_path(parent: &Path, site: &str) -> PathBuf {
    parent.join("sites").join(site)
}

impl KnownSites {
    pub(crate) fn new(schema: &Schema) -> Self {
        Self { format: FORMAT, schema: schema.hash().into(), sites: BTreeMap::new() }
    }

    pub(crate) fn exist_in(folder: &Folder) -> bool {
        folder.path().join(FILE).exists()
    }

    pub(crate) fn is_for(&self, schema: &Schema) -> bool {
        self.schema == schema.hash()
    }

    /// `schema` is what the code fills.
    pub(crate) fn load(folder: &Folder, schema: &Schema) -> Result<Option<Self>> {
        Ok(Self::read(folder)?
            .map(|known| if known.is_for(schema) { known } else { Self::new(schema) }))
    }

    fn read(folder: &Folder) -> Result<Option<Self>> {
        let path = folder.path().join(FILE);
        if !path.exists() {
            return Ok(None);
        }
        let parse = |text: &str| {
            let known: Self = serde_json::from_str(text)?;
            ensure!(
                known.format <= FORMAT,
                "it has format {}, which needs a newer trommel",
                known.format
            );
            Ok(known)
        };
        parse(&read_text(&path)?)
            .map(Some)
            .with_context(|| format!("cannot read `{}`", path.display()))
    }

    /// Keeps the sites that another run has added meanwhile.
    pub(crate) fn save(&self, folder: &Folder) -> Result<()> {
        let _lock = folder.lock()?;
        let mut sites =
            Self::read(folder)?.filter(|it| it.schema == self.schema).unwrap_or_default().sites;
        sites.extend(self.sites.clone());
        // A line for each site keeps a diff short.
        let lines: Vec<_> =
            sites.iter().map(|(name, site)| format!("{}: {}", json!(name), json!(site))).collect();
        let head = format!(r#""format": {FORMAT}, "schema": "{}""#, self.schema);
        write(
            &folder.path().join(FILE),
            format!("{{{head}, \"sites\": {{\n{}\n}}}}\n", lines.join(",\n")).as_bytes(),
        )
    }
}
