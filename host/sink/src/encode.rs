//! JSON Lines turned into the syntax of a text file.

use std::io::Write;

use anyhow::Result;

use crate::csv::Csv;
use crate::options::Syntax;
use crate::{Column, xml, yaml};

/// Bytes gathered before a write to the system.
pub(crate) const BUFFER: usize = 64 * 1024;

pub(crate) enum Encoder {
    JsonLines,
    Json { is_empty: bool },
    Csv(Box<Csv>),
    Yaml { is_empty: bool },
    Xml,
}

impl Encoder {
    pub(crate) fn new(syntax: Syntax, columns: &[Column]) -> Self {
        match syntax {
            Syntax::JsonLines => Self::JsonLines,
            Syntax::Json => Self::Json { is_empty: true },
            Syntax::Csv => Self::Csv(Csv::new(columns).into()),
            Syntax::Yaml => Self::Yaml { is_empty: true },
            Syntax::Xml => Self::Xml,
        }
    }

    pub(crate) fn open(&mut self, out: &mut impl Write) -> Result<()> {
        match self {
            Self::JsonLines | Self::Yaml { .. } => {}
            Self::Json { .. } => out.write_all(b"[")?,
            Self::Csv(csv) => csv.declare(out)?,
            Self::Xml => out.write_all(xml::OPENING.as_bytes())?,
        }
        Ok(())
    }

    pub(crate) fn write(&mut self, lines: &str, out: &mut impl Write) -> Result<()> {
        match self {
            Self::JsonLines => out.write_all(lines.as_bytes())?,
            Self::Json { is_empty } => {
                for line in lines.lines() {
                    write!(out, "{}\n  {line}", if *is_empty { "" } else { "," })?;
                    *is_empty = false;
                }
            }
            Self::Csv(csv) => csv.write(lines, out)?,
            Self::Yaml { is_empty } => {
                for line in lines.lines() {
                    yaml::write(line, out)?;
                    *is_empty = false;
                }
            }
            Self::Xml => lines.lines().try_for_each(|line| xml::write(line, out))?,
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

    /// Whether records brought fields that a header line lacks.
    pub(crate) fn is_outgrown(&self) -> bool {
        matches!(self, Self::Csv(csv) if csv.is_outgrown())
    }
}
