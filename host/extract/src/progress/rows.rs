//! Rows, elements and piped lines, which are known by their content and how often it occurs.
//!
//! Without a key, a job knows every row that it has ever read, from whichever source. A new row
//! whose record is that of a row which has gone is that row in another spelling. Only the end of
//! the run shows which rows have gone, so until then new records wait.
//!
//! With a key, a job knows the rows that each source had when it was last read, so that a value
//! which comes back is written again.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::fmt::Write;

use anyhow::Result;
use trommel_journal::{Entry, EntryKind};
use trommel_read::{Batch, Marks, Unended};
use trommel_sink::{Multiset, Taken, fingerprint};
use xxhash_rust::xxh3::xxh3_64;

use super::deferred::Deferred;
use super::memory::{Memory, write_over};
use super::state::LastRow;
use super::store::{REDONE, Store};
use crate::pipeline::{Row, UNREADABLE};

/// The value of a row's entry if it gave no record, and if the journal does not say which.
const NO_RECORD: u64 = 0;
pub(super) const UNKNOWN_RECORD: u64 = u64::MAX;

#[derive(Default)]
pub(super) struct Rows {
    /// Those in the hash log and those in quarantine. Each source is a round.
    known: Multiset,
    /// The new rows of this source, by batch. They join the known ones if another source follows.
    fresh: Vec<Vec<u64>>,
    is_keyed: bool,
    /// The source that is being filtered, and the hashes of all so far.
    source: String,
    sources: HashSet<u64>,
    /// Set if known rows are extracted again.
    earlier: Option<Earlier>,
    deferred: Option<Deferred>,
    /// The source and end of each deferred row that may be half written, by its number.
    deferred_last_rows: HashMap<u64, (String, Unended)>,
    /// Sources whose last row is no longer the one that the state has.
    outdated_last_rows: HashSet<String>,
    /// Names the row that is being written, if the sink keeps that.
    label: String,
}

/// What came of each known row before.
#[derive(Default)]
struct Earlier {
    /// By hash, and then in the order of the log.
    entries: BTreeMap<(u64, usize), Entry>,
    held: HashMap<u64, Vec<String>>,
}

/// The source and the hash in the key of a row.
pub(super) fn parse_key(key: &str) -> Option<(&str, u64)> {
    let (source, digits) = key.rsplit_once('#').filter(|(_, digits)| digits.len() == 32)?;
    Some((source, (u128::from_str_radix(digits, 16).ok()? >> 64) as u64))
}

/// What a row is known by: in a job with a key, its source counts too.
pub(super) fn identity(is_keyed: bool, source: &str, hash: u64) -> u64 {
    if is_keyed { hash ^ xxh3_64(source.as_bytes()) } else { hash }
}

pub(super) fn keyed_entry(source: &str, hash: u64) -> Entry {
    Entry { kind: EntryKind::Row, hash, value: xxh3_64(source.as_bytes()) }
}

/// The entries of a row that gave these records.
pub(super) fn entries(
    hash: u64,
    records: impl IntoIterator<Item = u64>,
) -> impl Iterator<Item = Entry> {
    let mut records = records.into_iter();
    let first = Entry { kind: EntryKind::Row, hash, value: records.next().unwrap_or(NO_RECORD) };
    std::iter::once(first).chain(records.map(move |value| Entry {
        kind: EntryKind::More,
        hash,
        value,
    }))
}

impl Rows {
    pub(super) fn load(store: &Store, memory: &mut Memory) -> Result<Self> {
        let is_keyed = memory.state.key.is_some();
        let mut earlier = (store.output.redo || memory.state.has_stale_rows).then(Earlier::default);
        let mut known = Multiset::default();
        memory.log.for_each(|entry| {
            if entry.kind == EntryKind::Row {
                known.add(entry.hash);
            }
            if let (Some(earlier), EntryKind::Row | EntryKind::More) = (&mut earlier, entry.kind) {
                earlier.entries.insert((entry.hash, earlier.entries.len()), entry);
            }
            Ok(())
        })?;
        for key in store.held.keys() {
            let Some((source, hash)) = parse_key(key) else { continue };
            let hash = identity(is_keyed, source, hash);
            known.add(hash);
            earlier.iter_mut().for_each(|it| it.held.entry(hash).or_default().push(key.clone()));
        }
        Ok(Self { known, is_keyed, earlier, ..Self::default() })
    }

    /// Whether known rows are extracted again, those in quarantine included.
    pub(super) fn rereads(&self) -> bool {
        self.earlier.is_some()
    }

    /// Whether some known rows have not turned up, so that new ones may be changed ones.
    pub(super) fn has_unmet(&self) -> bool {
        self.known.unmet() > 0
    }

    /// The rows of `batch` that are to be extracted.
    pub(super) fn filter(&mut self, batch: &Batch, memory: &Memory) -> Vec<usize> {
        let (mut wanted, mut fresh) = (Vec::with_capacity(batch.len()), Vec::new());
        for index in 0..batch.len() {
            let source = batch.source(index);
            if source != self.source {
                source.clone_into(&mut self.source);
                self.sources.insert(xxh3_64(source.as_bytes()));
                let earlier = self.fresh.drain(..).flatten().chain(fresh.drain(..));
                earlier.for_each(|hash| self.known.add_taken(hash));
                self.known.next_round();
                self.outdated_last_rows
                    .extend(memory.state.last_rows.get(source).map(|_| source.into()));
            }
            let hash = identity(self.is_keyed, source, batch.hash(index));
            match self.known.take(hash) {
                Some(Taken::FirstTime) if self.rereads() => {}
                Some(_) => continue,
                // A pipe may never end.
                None if !self.is_keyed && !batch.marks.is_piped => fresh.push(hash),
                None => {}
            }
            wanted.push(index);
        }
        fresh.shrink_to_fit();
        self.fresh.extend((!fresh.is_empty()).then_some(fresh));
        let last_row = memory.state.last_rows.get(&self.source);
        if batch.marks.unended.is_some_and(|now| last_row.is_some_and(|it| it.unended == now)) {
            self.outdated_last_rows.remove(&self.source);
        }
        wanted
    }

    /// Takes back what came of the half-written row in `source`. `whole` is what it gives now.
    pub(super) fn retract(
        &mut self,
        store: &mut Store,
        memory: &mut Memory,
        source: &str,
        whole: &str,
    ) -> Result<()> {
        let Some(LastRow { hash, fingerprints, held, .. }) = memory.state.last_rows.remove(source)
        else {
            return Ok(());
        };
        self.known.remove_unmet(hash);
        if held.is_some_and(|key| store.release(&key).is_some()) {
            return Ok(());
        }
        if self.is_keyed {
            memory.state.has_stale_rows = true;
            memory.log.remove(keyed_entry(source, hash))?;
        } else {
            entries(hash, fingerprints.iter().copied()).try_for_each(|it| memory.log.remove(it))?;
        }
        let stays = |old| self.is_keyed && whole.lines().any(|it| fingerprint(it, None) == old);
        fingerprints
            .into_iter()
            .filter(|old| !stays(*old))
            .try_for_each(|old| store.sink.supersede(old, "", ""))
    }

    pub(super) fn write(
        &mut self,
        store: &mut Store,
        memory: &mut Memory,
        row: Row<'_>,
        lines: &str,
    ) -> Result<()> {
        let batch = &*row.batch_result.batch;
        let Marks { is_retry, is_piped, unended, .. } = batch.marks;
        let mut key = is_retry.then(|| row.key());
        let (source, content) = match key.as_deref().and_then(parse_key) {
            Some((source, content)) => (&batch.source(row.index)[..source.len()], content),
            None => (batch.source(row.index), batch.hash(row.index)),
        };
        let hash = identity(self.is_keyed, source, content);
        let old = self.earlier.as_mut().map(|it| it.take(hash, &mut key)).unwrap_or_default();
        let failed_at = key
            .as_ref()
            .filter(|_| is_retry)
            .and_then(|key| store.held.get(key))
            .map(|it| it.position);
        let last_row = |held, fingerprints| {
            Some((source.to_owned(), LastRow { unended: unended?, hash, fingerprints, held }))
        };

        if let Some(fault) = row.fault() {
            // Equal rows need keys of their own.
            let redone = if old.is_empty() { "" } else { REDONE };
            let mut keys = (batch.number(row.index)..)
                .map(|it| format!("{source}#{content:016x}{it:016x}{redone}"));
            let key =
                key.or_else(|| keys.find(|it| !store.held.contains_key(it))).unwrap_or_default();
            if unended.is_some() && old.is_empty() {
                self.note_last_row(memory, last_row(Some(key.clone()), Vec::new()));
            }
            store.hold(key, row, fault, failed_at.unwrap_or_else(|| memory.next_position()));
            return Ok(());
        }
        let records = || lines.lines().map(|record| fingerprint(record, None)).collect();
        if let Some(key) = &key {
            store.release(key);
            let was_last =
                memory.state.last_rows.get_mut(source).filter(|it| it.held.as_ref() == Some(key));
            was_last.into_iter().for_each(|it| (it.held, it.fingerprints) = (None, records()));
        }
        self.label.clear();
        if store.sink.keeps_inputs() {
            write!(self.label, "{}", row.origin())?;
        }
        old.iter().try_for_each(|entry| memory.log.remove(*entry))?;
        if self.is_keyed {
            memory.state.has_stale_rows |= self.has_unmet();
            memory.write_keyed(store, &self.label, lines, failed_at)?;
            memory.log.push(keyed_entry(source, hash))?;
        } else if !old.is_empty() {
            self.rewrite(store, memory, &old, lines)?;
        } else if key.is_none() && !is_piped && (self.deferred.is_some() || self.has_unmet()) {
            let deferred = match &mut self.deferred {
                Some(deferred) => deferred,
                none => none.insert(Deferred::new(store.job.folder())?),
            };
            let number = deferred.push(hash, &self.label, lines)?;
            self.deferred_last_rows.extend(unended.map(|it| (number, (source.to_owned(), it))));
            return Ok(());
        } else {
            add(store, memory, hash, &self.label, lines, None)?;
        }
        if unended.is_some() {
            self.note_last_row(memory, last_row(None, records()));
        }
        Ok(())
    }

    fn note_last_row(&mut self, memory: &mut Memory, last_row: Option<(String, LastRow)>) {
        if let Some((source, last_row)) = last_row {
            self.outdated_last_rows.remove(&source);
            memory.state.last_rows.insert(source, last_row);
        }
    }

    /// Puts the records of a redone row in the place of those in its `old` entries.
    fn rewrite(
        &self,
        store: &mut Store,
        memory: &mut Memory,
        old: &[Entry],
        lines: &str,
    ) -> Result<()> {
        let mut values =
            old.iter().map(|it| it.value).filter(|it| ![NO_RECORD, UNKNOWN_RECORD].contains(it));
        for line in lines.split_inclusive('\n') {
            let old = match old[0].value {
                UNKNOWN_RECORD => memory.find_in_output(store, line)?,
                _ => values.next(),
            };
            write_over(store, old, &self.label, line)?;
        }
        values.try_for_each(|surplus| store.sink.supersede(surplus, "", ""))?;
        let records = lines.lines().map(|record| fingerprint(record, None));
        entries(old[0].hash, records).try_for_each(|entry| memory.log.push(entry))
    }

    /// Releases the unreadable rows that no longer read the same, after a change of encoding.
    pub(super) fn release_reread(&mut self, store: &mut Store) {
        let unreadable = store.held.iter().filter(|(_, held)| held.error_kind == UNREADABLE);
        let gone = unreadable.map(|(key, _)| key).filter(|key| {
            parse_key(key).is_some_and(|(source, hash)| {
                self.sources.contains(&xxh3_64(source.as_bytes()))
                    && self.known.remove_unmet(identity(self.is_keyed, source, hash))
            })
        });
        for key in gone.cloned().collect::<Vec<_>>() {
            store.release(&key);
        }
    }

    /// Writes what waited, and forgets the rows that were replaced. `is_whole` says that every row
    /// of the sources was read.
    pub(super) fn conclude(
        mut self,
        store: &mut Store,
        memory: &mut Memory,
        is_whole: bool,
    ) -> Result<()> {
        if let Some(deferred) = self.deferred.take() {
            self.write_deferred(store, memory, deferred, is_whole)?;
        } else if std::mem::take(&mut memory.state.has_stale_rows)
            || (self.is_keyed && self.has_unmet())
        {
            memory.log.retain(|Entry { kind, hash, value }| {
                let was_read =
                    self.sources.contains(&value) || (self.rereads() && !store.output.redo);
                !(kind == EntryKind::Row && was_read && self.known.remove_unmet(hash))
            })?;
            // A half-written key may have overwritten another row, which the next run mends.
            memory.state.has_stale_rows = store.sink.changes().removed > 0;
        }
        if is_whole {
            memory.state.last_rows.retain(|source, _| !self.outdated_last_rows.contains(source));
        }
        Ok(())
    }

    fn write_deferred(
        &mut self,
        store: &mut Store,
        memory: &mut Memory,
        deferred: Deferred,
        is_whole: bool,
    ) -> Result<()> {
        let (mut gone, mut is_gone) = (Multiset::default(), Vec::new());
        let mut last = (0, false);
        memory.log.for_each(|Entry { kind, hash, value }| {
            if kind == EntryKind::Row {
                last = (hash, self.known.remove_unmet(hash));
            }
            // A further record whose first was taken over belongs to no row any more.
            if matches!(kind, EntryKind::Row | EntryKind::More) {
                is_gone.push(last.1 || last.0 != hash);
                if last.1 || last.0 != hash {
                    gone.add(value);
                }
            }
            Ok(())
        })?;
        (self.known, self.fresh) = Default::default();
        let mut taken_over = Multiset::default();
        for (number, row) in (0..).zip(deferred.drain()?) {
            let (hash, label, lines) = row?;
            let has_twin = |record| memory.forms(record).iter().any(|it| gone.count(*it) > 0);
            if !is_whole && lines.lines().any(has_twin) {
                // Its twin may only be unread, so the next run decides.
                continue;
            }
            let before = taken_over.unmet();
            let mut take_over = |forms: &[u64]| {
                let old = forms.iter().copied().find(|it| gone.remove_unmet(*it));
                old.inspect(|old| taken_over.add(*old))
            };
            add(store, memory, hash, &label, &lines, Some(&mut take_over))?;
            if let Some((source, unended)) =
                self.deferred_last_rows.remove(&number).filter(|_| taken_over.unmet() == before)
            {
                let fingerprints = lines.lines().map(|it| fingerprint(it, None)).collect();
                self.note_last_row(
                    memory,
                    Some((source, LastRow { unended, hash, fingerprints, held: None })),
                );
            }
        }
        if taken_over.unmet() == 0 {
            return Ok(());
        }
        let mut is_gone = is_gone.into_iter();
        memory.log.retain(|Entry { kind, value, .. }| {
            let is_row = matches!(kind, EntryKind::Row | EntryKind::More);
            !(is_row && is_gone.next() == Some(true) && taken_over.remove_unmet(value))
        })
    }
}

impl Earlier {
    /// The entries of one row with this hash. If it has none, its `key` in the quarantine is set.
    fn take(&mut self, hash: u64, key: &mut Option<String>) -> Vec<Entry> {
        let mut taken: Vec<Entry> = Vec::new();
        while let Some((&at, &entry)) = self.entries.range((hash, 0)..=(hash, usize::MAX)).next()
            && (taken.is_empty() || entry.kind == EntryKind::More)
        {
            taken.extend(self.entries.remove(&at));
        }
        if taken.is_empty() {
            *key = self.held.get_mut(&hash).and_then(Vec::pop);
        }
        taken
    }
}

type Find<'a> = &'a mut dyn FnMut(&[u64]) -> Option<u64>;

/// Writes the records of a new row, but for those that are loose or that `find` finds a form of.
fn add(
    store: &mut Store,
    memory: &mut Memory,
    hash: u64,
    label: &str,
    lines: &str,
    mut find: Option<Find<'_>>,
) -> Result<()> {
    let mut kind = EntryKind::Row;
    for line in lines.split_inclusive('\n') {
        let (value, mut old) = (fingerprint(line, None), None);
        if memory.state.loose_records > 0 || find.is_some() {
            let forms = memory.forms(line);
            old = memory.claim_any(forms.iter().copied())?.or_else(|| find.as_mut()?(&forms));
        }
        write_over(store, old, label, line)?;
        memory.log.push(Entry { kind, hash, value })?;
        kind = EntryKind::More;
    }
    if lines.is_empty() { memory.log.push(Entry { kind, hash, value: NO_RECORD }) } else { Ok(()) }
}
