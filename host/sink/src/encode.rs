//! JSON Lines turned into the syntax of a text file.

use std::io::Write;

use anyhow::Result;

use crate::csv::Csv;
use crate::options::Syntax;
use crate::{Column, record, xml, yaml};

/// Bytes gathered before a write to the system.
pub(crate) const BUFFER: usize = 64 * 1024;

pub(crate) enum Encoder {
    JsonLines,
    Json { is_empty: bool },
    Csv(Csv),
    Yaml { is_empty: bool },
    Xml,
}

impl Encoder {
    pub(crate) fn new(syntax: Syntax, columns: &[Column]) -> Self {
        match syntax {
            Syntax::JsonLines => Self::JsonLines,
            Syntax::Json => Self::Json { is_empty: true },
            Syntax::Csv => Self::Csv(Csv::new(columns)),
            Syntax::Yaml => Self::Yaml { is_empty: true },
            Syntax::Xml => Self::Xml,
        }
    }

    pub(crate) fn opening(&self) -> Result<Vec<u8>> {
        Ok(match self {
            Self::JsonLines | Self::Yaml { .. } => Vec::new(),
            Self::Json { .. } => "[".into(),
            Self::Csv(csv) => csv.header_line()?,
            Self::Xml => xml::OPENING.into(),
        })
    }

    pub(crate) fn write(&mut self, lines: &[u8], out: &mut impl Write) -> Result<()> {
        match self {
            Self::JsonLines => out.write_all(lines)?,
            Self::Json { is_empty } => {
                for line in record::lines(lines)? {
                    write!(out, "{}\n  {line}", if *is_empty { "" } else { "," })?;
                    *is_empty = false;
                }
            }
            Self::Csv(csv) => csv.write(lines, out)?,
            Self::Yaml { is_empty } => {
                for line in record::lines(lines)? {
                    yaml::write(line, out)?;
                    *is_empty = false;
                }
            }
            Self::Xml => record::lines(lines)?.try_for_each(|line| xml::write(line, out))?,
        }
        Ok(())
    }

    pub(crate) fn closing(&self) -> &'static str {
        match self {
            Self::JsonLines | Self::Csv(_) | Self::Yaml { is_empty: false } => "",
            Self::Json { is_empty: true } => "]\n",
            Self::Json { is_empty: false } => "\n]\n",
            Self::Yaml { is_empty: true } => "[]\n",
            Self::Xml => xml::CLOSING,
        }
    }

    /// The CSV encoder, if records brought fields that its header line lacks.
    pub(crate) fn outgrown_csv(&self) -> Option<&Csv> {
        match self {
            Self::Csv(csv) if csv.is_outgrown() => Some(csv),
            _ => None,
        }
    }
}
