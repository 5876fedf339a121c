//! Records as rows of a database's table, changed only in whole transactions.

use std::collections::{HashMap, HashSet};

use anyhow::Result;

use crate::checkpoint::{Checkpoint, Resumed, unique_name};
use crate::database::{Database, Rows};
use crate::edits::Edits;
use crate::identity::fingerprint;
use crate::options::Options;
use crate::record::each_field;
use crate::respelling::Respelling;
use crate::sink::{Changes, Sink, Visit};

/// The numbers of the rows that have each fingerprint.
type RowsByFingerprint = HashMap<u64, Vec<i64>>;

pub(crate) struct TableSink<D> {
    db: D,
    key: Option<String>,
    /// Each is the input as JSON, a tab and the record.
    edits: Edits,
    /// The fingerprints of the rows whose key is null, once a record's is.
    keyless: Option<HashSet<u64>>,
    /// The rows that no input has, once an input's rows are replaced.
    unclaimed: Option<RowsByFingerprint>,
    identity: String,
    /// The old rows go when the run ends.
    replaces: bool,
    changes: Changes,
}

impl<D: Database> TableSink<D> {
    /// `cleared` counts the rows that `db` has deleted, if the run replaces some.
    pub(crate) fn new(db: D, options: &Options, edits: Edits, cleared: Option<u64>) -> Self {
        Self {
            db,
            key: options.key.clone(),
            edits,
            keyless: None,
            unclaimed: None,
            identity: String::new(),
            replaces: cleared.is_some(),
            changes: Changes { removed: cleared.unwrap_or(0), ..Changes::default() },
        }
    }

    /// Brings the table up to date, in an open transaction.
    fn flush(&mut self) -> Result<()> {
        self.db.begin()?;
        self.db.flush(&mut self.changes)
    }

    fn has_reached(&mut self, checkpoint: &Checkpoint) -> Result<bool> {
        Ok(self.db.commits(&checkpoint.identity)?.is_some_and(|it| it >= checkpoint.position))
    }

    fn by_fingerprint(&mut self, rows: Rows<'_>) -> Result<RowsByFingerprint> {
        let mut found = RowsByFingerprint::new();
        self.db.each_row(rows, &mut |row, record, _| {
            found.entry(fingerprint(record, None)).or_default().push(row);
            Ok(())
        })?;
        Ok(found)
    }

    /// Null equals no key, so without this each run would add such a record once more.
    fn is_known_keyless(&mut self, record: &str) -> Result<bool> {
        let Some(key) = &self.key else { return Ok(false) };
        let mut has_key = false;
        each_field(record, |name, value| has_key |= name == *key && value.get() != "null")?;
        if has_key {
            return Ok(false);
        }
        if self.keyless.is_none() {
            let key = key.clone();
            self.flush()?;
            self.keyless = Some(self.by_fingerprint(Rows::WithNull(&key))?.into_keys().collect());
        }
        let keyless = self.keyless.get_or_insert_default();
        Ok(self.db.respelling().is_some_and(|it| keyless.contains(&it.fingerprint(record)))
            || !keyless.insert(fingerprint(record, None)))
    }

    fn apply_edits(&mut self) -> Result<()> {
        self.flush()?;
        if self.edits.is_empty() {
            return Ok(());
        }
        // Rows are changed after the scan, which might otherwise meet them twice.
        let (mut pass, mut by_row) = (self.edits.pass()?, Vec::new());
        self.db.each_row(Rows::ALL, &mut |row, record, _| {
            let old = fingerprint(record, None);
            if let Some(edit) = pass.take(|| old)? {
                self.edits.push(row as u64, &edit)?;
                by_row.push((row, old));
            }
            Ok(())
        })?;
        let mut pass = self.edits.pass()?;
        for (row, old) in by_row {
            let edit = pass.take(|| row as u64)?.unwrap_or_default();
            let (input, record) = edit.split_once('\t').unwrap_or_default();
            if record.is_empty() {
                self.db.delete(row)?;
                self.changes.removed += 1;
            } else {
                self.db.update(row, &serde_json::from_str::<String>(input)?, record)?;
                self.changes.updated += u64::from(fingerprint(record, None) != old);
            }
        }
        (self.keyless, self.unclaimed) = (None, None);
        Ok(())
    }
}

impl<D: Database> Sink for TableSink<D> {
    fn add(&mut self, input: &str, lines: &str) -> Result<()> {
        self.db.begin()?;
        for record in lines.lines() {
            if !self.is_known_keyless(record)? {
                self.db.add(input, record, &mut self.changes)?;
            }
        }
        Ok(())
    }

    fn check(&self, record: &str) -> Result<()> {
        self.db.check(record)
    }

    fn respelling(&self) -> Option<Respelling> {
        self.db.respelling().cloned()
    }

    fn keeps_inputs(&self) -> bool {
        true
    }

    /// A row that is there already stays, with whatever a person has put in it.
    fn replace_input(&mut self, input: &str, former: Option<&str>, lines: &str) -> Result<()> {
        self.flush()?;
        if self.unclaimed.is_none() {
            self.db.index_inputs()?;
            self.unclaimed = Some(self.by_fingerprint(Rows::OfInput(None))?);
        }
        let (mut old, mut new) = (self.by_fingerprint(Rows::OfInput(Some(input)))?, Vec::new());
        let mut former = match former.filter(|former| *former != input) {
            None => RowsByFingerprint::new(),
            former => self.by_fingerprint(Rows::OfInput(former))?,
        };
        for record in lines.lines() {
            let (hash, unclaimed) =
                (fingerprint(record, None), self.unclaimed.get_or_insert_default());
            let row = [&mut old, &mut former, &mut *unclaimed]
                .into_iter()
                .find_map(|rows| rows.get_mut(&hash)?.pop());
            let respelt = || unclaimed.get_mut(&self.db.respelling()?.fingerprint(record))?.pop();
            match row.or_else(respelt) {
                Some(row) => self.db.update(row, input, record)?,
                None => new.push(record),
            }
        }
        let (gone, mut uncounted) =
            (old.into_values().flatten().collect::<Vec<_>>(), Changes::default());
        gone.iter().try_for_each(|row| self.db.delete(*row))?;
        new.iter().try_for_each(|record| self.db.add(input, record, &mut uncounted))?;
        self.db.flush(&mut uncounted)?;
        let updated = gone.len().min(new.len());
        self.changes.updated += updated as u64;
        self.changes.added += (new.len() - updated) as u64;
        self.changes.removed += (gone.len() - updated) as u64;
        Ok(())
    }

    fn supersede(&mut self, old: u64, input: &str, record: &str) -> Result<()> {
        self.db.begin()?;
        self.edits.push(old, &format!("{}\t{record}", serde_json::to_string(input)?))?;
        if self.edits.is_full() { self.apply_edits() } else { Ok(()) }
    }

    fn scan(&mut self, position: u64, visit: Visit<'_>) -> Result<()> {
        self.db.flush(&mut self.changes)?;
        let rows = if position == 0 { Rows::ALL } else { Rows::After(position as i64) };
        self.db.each_row(rows, &mut |_, record, input| visit(record, input))
    }

    fn resume(
        &mut self,
        done: Option<&Checkpoint>,
        staged: Option<&Checkpoint>,
    ) -> Result<Resumed> {
        let is_staged_done = staged.map_or(Ok(false), |it| self.has_reached(it))?;
        let stored = if is_staged_done { staged } else { done };
        let starts_over = !stored.map_or(Ok(true), |it| self.has_reached(it))?;
        let last = stored.filter(|_| !starts_over);
        self.identity = last.map_or_else(unique_name, |last| last.identity.clone());
        self.db.recall_columns(stored.map_or(&[], |it| &it.columns))?;
        let known = last.map_or(Some(0), |last| last.last_row);
        let unaccounted = known.zip(self.db.last_row()?).filter(|(old, new)| new > old);
        Ok(Resumed { is_staged_done, starts_over, unaccounted: unaccounted.map(|(old, _)| old) })
    }

    fn prepare(&mut self) -> Result<Checkpoint> {
        self.apply_edits()?;
        let commits = self.db.count_commit(&self.identity)?;
        Ok(Checkpoint {
            last_row: self.db.last_row()?,
            columns: self.db.record_columns(),
            ..Checkpoint::new(commits, self.identity.clone())
        })
    }

    fn commit(&mut self) -> Result<()> {
        self.db.commit()
    }

    fn changes(&self) -> Changes {
        self.changes
    }

    fn would_shrink(&mut self) -> Result<Option<bool>> {
        self.db.flush(&mut self.changes)?;
        Ok(self.replaces.then_some(self.changes.added < self.changes.removed))
    }

    fn finish(&mut self) -> Result<()> {
        self.db.flush(&mut self.changes)?;
        self.db.finish()
    }
}
