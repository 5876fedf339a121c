//! What a job remembers of the records in its output, and the ways in which it adds to them.

use std::collections::HashMap;

use anyhow::Result;
use trommel_journal::{Entry, EntryKind, HashLog};
use trommel_schema::Schema;
use trommel_sink::{Multiset, Respelling, fingerprint, key_hash};

use super::shapes::ShapeFinder;
use super::state::State;
use super::store::Store;
use super::twins::Twins;

pub(super) struct Memory {
    pub state: State,
    pub log: HashLog,
    /// Set if records have judged fields, and the code's part tells the output's rows apart.
    pub twins: Option<Twins>,
    /// This run has taken over rows that the journal did not know.
    has_adopted: bool,
    /// Set if a plain run's rows come back in another spelling.
    respelling: Option<Respelling>,
    /// The fingerprints of the loose records, once they are needed.
    loose: Option<Multiset>,
    /// The fingerprints of all rows of the output, once `--redo` has to look among them.
    scanned: Option<Multiset>,
    /// For each key, the latest position at which it was written, once a failure is retried.
    latest: Option<HashMap<u64, u64>>,
}

impl Memory {
    pub(super) fn new(state: State, log: HashLog, store: &Store) -> Self {
        Self {
            state,
            log,
            twins: None,
            has_adopted: false,
            respelling: store.sink.respelling(),
            loose: None,
            scanned: None,
            latest: None,
        }
    }

    /// Learns the rows after `position`, which this job did not write or has forgotten. They are
    /// loose: no input is known to have given them.
    pub(super) fn adopt(
        &mut self,
        store: &mut Store,
        position: u64,
        schema: &Schema,
        only: Option<&[String]>,
    ) -> Result<()> {
        let mut shapes = ShapeFinder::new(schema);
        store.sink.scan(position, &mut |record, _| {
            shapes.see(record);
            self.remember_loose(fingerprint(record, only))
        })?;
        shapes.add_to(&mut self.state);
        self.has_adopted = true;
        Ok(())
    }

    pub(super) fn loose(&mut self) -> Result<&mut Multiset> {
        if self.loose.is_none() {
            let mut loose = Multiset::default();
            self.each_loose(|record| loose.add(record))?;
            self.loose = Some(loose);
        }
        Ok(self.loose.get_or_insert_default())
    }

    /// Visits the loose records in the order of the output.
    pub(super) fn each_loose(&mut self, mut visit: impl FnMut(u64)) -> Result<()> {
        self.log.for_each(|entry| {
            if entry.kind == EntryKind::Record {
                visit(entry.value);
            }
            Ok(())
        })
    }

    pub(super) fn remember_loose(&mut self, record: u64) -> Result<()> {
        self.state.loose_records += 1;
        self.log.push(Entry { kind: EntryKind::Record, hash: 0, value: record })
    }

    /// Takes the loose record `old` for an input's own, if it is there.
    pub(super) fn claim(&mut self, old: u64) -> Result<bool> {
        let is_there = self.state.loose_records > 0 && self.loose()?.remove_unmet(old);
        if is_there {
            self.state.loose_records -= 1;
            self.log.remove(Entry { kind: EntryKind::Record, hash: 0, value: old })?;
        }
        Ok(is_there)
    }

    /// Claims the first of `candidates` that is there.
    pub(super) fn claim_any(
        &mut self,
        candidates: impl IntoIterator<Item = u64>,
    ) -> Result<Option<u64>> {
        for old in candidates {
            if self.claim(old)? {
                return Ok(Some(old));
            }
        }
        Ok(None)
    }

    /// The fingerprints that a row may have if it is `record`, as it is or before it had all its fields.
    pub(super) fn forms(&self, record: &str) -> Vec<u64> {
        let shapes = self.state.shapes.iter().chain(&self.state.guessed_shapes);
        let earlier = shapes.map(|shape| fingerprint(record, Some(shape)));
        let respelt = self.respelling.iter().map(|it| it.fingerprint(record));
        let twin = self.twins.iter().filter(|_| self.has_adopted).filter_map(|it| it.of(record));
        [fingerprint(record, None)].into_iter().chain(earlier).chain(respelt).chain(twin).collect()
    }

    /// The row of the output that a redone `record` is a form of. No row is found twice.
    pub(super) fn find_in_output(
        &mut self,
        store: &mut Store,
        record: &str,
    ) -> Result<Option<u64>> {
        if self.scanned.is_none() {
            let mut scanned = Multiset::default();
            store.sink.scan(0, &mut |row, _| {
                scanned.add(fingerprint(row, None));
                Ok(())
            })?;
            self.scanned = Some(scanned);
        }
        let forms = self.forms(record);
        Ok(forms.into_iter().find(|old| self.scanned.get_or_insert_default().remove_unmet(*old)))
    }

    /// Where a failure stands among the keyed records.
    pub(super) fn next_position(&mut self) -> u64 {
        self.state.position += u64::from(self.state.key.is_some());
        self.state.position
    }

    /// Writes records by their key. Those of an input that had failed at the position `retried` do
    /// not replace what was read after it, so keys are noted for as long as any input has failed.
    pub(super) fn write_keyed(
        &mut self,
        store: &mut Store,
        input: &str,
        lines: &str,
        retried: Option<u64>,
    ) -> Result<()> {
        if store.open_failures == 0 && retried.is_none() {
            return store.sink.add(input, lines);
        }
        if retried.is_some() && self.latest.is_none() {
            let latest = self.latest.insert(HashMap::new());
            self.log.for_each(|Entry { kind, hash, value }| {
                if kind == EntryKind::Key {
                    latest.insert(hash, value);
                }
                Ok(())
            })?;
        }
        for line in lines.split_inclusive('\n') {
            if let Some(hash) = self.state.key.as_ref().and_then(|key| key_hash(line, key)) {
                let position = retried.unwrap_or_else(|| self.next_position());
                if let Some(latest) = &mut self.latest {
                    let latest = latest.entry(hash).or_default();
                    if *latest > position {
                        continue;
                    }
                    *latest = position;
                }
                self.log.push(Entry { kind: EntryKind::Key, hash, value: position })?;
            }
            store.sink.add(input, line)?;
        }
        Ok(())
    }
}

/// Writes the record on `line`, in the place of the row with the fingerprint `old` if there is one.
pub(super) fn write_over(
    store: &mut Store,
    old: Option<u64>,
    input: &str,
    line: &str,
) -> Result<()> {
    match old {
        Some(old) if store.output.redo && store.is_stream() || old != fingerprint(line, None) => {
            store.sink.supersede(old, input, line.trim_end())
        }
        Some(_) => Ok(()),
        None => store.sink.add(input, line),
    }
}
