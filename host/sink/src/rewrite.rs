//! Reading the rows of a JSON Lines or CSV file back, and changing some of them.

use std::borrow::Cow;
use std::fs::File;
use std::io::{BufRead, BufReader, BufWriter, Seek, SeekFrom, Write};
use std::path::Path;

use anyhow::{Result, anyhow};
use csv::ByteRecord;
use trommel_error::Hint;

use crate::edits::Edits;
use crate::encode::{BUFFER, Encoder};
use crate::identity::{fingerprint, key_hash};
use crate::multiset::Multiset;
use crate::sink::Changes;

/// The rows of a file, one after another.
pub(crate) enum Rows<'a> {
    Lines(BufReader<&'a File>, Vec<u8>),
    Csv(Box<csv::Reader<&'a File>>, ByteRecord),
}

impl<'a> Rows<'a> {
    /// Starts at the byte `position`, where a row or the header starts.
    pub(crate) fn new(mut file: &'a File, position: u64, encoder: &Encoder) -> Result<Self> {
        file.seek(SeekFrom::Start(position))?;
        let Encoder::Csv(_) = encoder else {
            return Ok(Self::Lines(BufReader::with_capacity(BUFFER, file), Vec::new()));
        };
        let reader =
            csv::ReaderBuilder::new().flexible(true).has_headers(position == 0).from_reader(file);
        Ok(Self::Csv(reader.into(), ByteRecord::new()))
    }

    /// Moves to the next row, and says whether there is one.
    pub(crate) fn advance(&mut self) -> Result<bool> {
        match self {
            Self::Csv(reader, row) => Ok(reader.read_byte_record(row)?),
            Self::Lines(reader, line) => loop {
                line.clear();
                if reader.read_until(b'\n', line)? == 0 || !line.trim_ascii().is_empty() {
                    return Ok(!line.is_empty());
                }
            },
        }
    }

    pub(crate) fn record(&self, encoder: &Encoder) -> Cow<'_, str> {
        match (self, encoder) {
            (Self::Csv(_, row), Encoder::Csv(csv)) => csv.record(row).into(),
            (Self::Lines(_, line), _) => {
                let line = line.strip_prefix("\u{feff}".as_bytes()).unwrap_or(line);
                String::from_utf8_lossy(line.trim_ascii())
            }
            (Self::Csv(..), _) => unreachable!("rows follow their encoder"),
        }
    }

    fn replace(&self, record: String, encoder: &mut Encoder, out: &mut impl Write) -> Result<()> {
        match (self, encoder) {
            (Self::Csv(_, row), Encoder::Csv(csv)) => csv.update(row, &record, out),
            (_, encoder) => encoder.write(&(record + "\n"), out),
        }
    }

    fn copy(&self, encoder: &mut Encoder, out: &mut impl Write) -> Result<()> {
        match (self, encoder) {
            (Self::Csv(_, row), Encoder::Csv(csv)) => csv.copy(row, out),
            (Self::Lines(_, line), _) => {
                out.write_all(line.trim_ascii_end())?;
                Ok(out.write_all(b"\n")?)
            }
            (Self::Csv(..), _) => unreachable!("rows follow their encoder"),
        }
    }
}

/// What waits to be changed in a file.
pub(crate) struct Rewrite {
    key: Option<String>,
    /// Each row's key, or its fingerprint where that is empty. Read when it is first needed.
    pub keys: Option<Multiset>,
    by_key: Edits,
    by_fingerprint: Edits,
}

impl Rewrite {
    pub(crate) fn new(output: &Path, key: Option<String>) -> Self {
        let (by_key, by_fingerprint) = (Edits::beside(output), Edits::beside(output));
        Self { key, keys: None, by_key, by_fingerprint }
    }

    pub(crate) fn is_keyed(&self) -> bool {
        self.key.is_some()
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.by_key.is_empty() && self.by_fingerprint.is_empty()
    }

    pub(crate) fn is_full(&self) -> bool {
        self.by_key.is_full() || self.by_fingerprint.is_full()
    }

    pub(crate) fn read_keys(&mut self, file: &File, encoder: &Encoder) -> Result<()> {
        let (mut rows, mut keys) = (Rows::new(file, 0, encoder)?, Multiset::default());
        while rows.advance()? {
            let record = rows.record(encoder);
            let key = self.key_of(&record);
            if let (Some(key), Some(name)) = (key, &self.key)
                && keys.count(key) > 0
            {
                return Err(anyhow!("its rows already share a `{name}`"))
                    .hint("remove the duplicates, or choose another `--key`");
            }
            keys.add(key.unwrap_or_else(|| fingerprint(&record, None)));
        }
        self.keys = Some(keys);
        Ok(())
    }

    /// Whether the file has the row of `record` already, which is then brought up to date.
    pub(crate) fn updates(&mut self, record: &str) -> Result<bool> {
        let key = self.key_of(record);
        let identity = key.unwrap_or_else(|| fingerprint(record, None));
        let keys = self.keys.get_or_insert_default();
        if keys.count(identity) == 0 {
            keys.add(identity);
            return Ok(false);
        }
        if let Some(key) = key {
            self.by_key.withdraw(key);
            self.by_key.push(key, record)?;
        }
        Ok(true)
    }

    pub(crate) fn supersede(&mut self, old: u64, record: &str) -> Result<()> {
        self.by_fingerprint.push(old, record)
    }

    /// Copies `old` to `new`, with every edit and under a header that has every column.
    pub(crate) fn apply(
        &mut self,
        old: &File,
        new: &File,
        encoder: &mut Encoder,
    ) -> Result<Changes> {
        let (mut by_key, mut by_fingerprint) = (self.by_key.pass()?, self.by_fingerprint.pass()?);
        let (mut rows, mut out) =
            (Rows::new(old, 0, encoder)?, BufWriter::with_capacity(BUFFER, new));
        let (mut changes, mut before, mut after) = (Changes::default(), Vec::new(), Vec::new());
        encoder.open(&mut out)?;
        while rows.advance()? {
            let edit = match by_key.take(|| self.key_of(&rows.record(encoder)).unwrap_or(0))? {
                None => by_fingerprint.take(|| fingerprint(&rows.record(encoder), None))?,
                edit => edit,
            };
            match edit {
                None => rows.copy(encoder, &mut out)?,
                Some(record) if record.is_empty() => {
                    changes.removed += 1;
                    self.keys = None;
                }
                Some(record) => {
                    before.clear();
                    after.clear();
                    rows.copy(encoder, &mut before)?;
                    rows.replace(record, encoder, &mut after)?;
                    changes.updated += u64::from(before != after);
                    out.write_all(&after)?;
                }
            }
        }
        out.flush()?;
        Ok(changes)
    }

    fn key_of(&self, record: &str) -> Option<u64> {
        key_hash(record, self.key.as_deref()?)
    }
}
