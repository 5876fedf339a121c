//! The lines of logs. A bookmark says which are new, and every new line is written.
//!
//! Only records that the journal does not account for are compared with lines, as a log's start may
//! be in the output already.

use anyhow::Result;
use trommel_read::Batch;

use super::memory::{Memory, write_over};
use super::store::{REDONE, Store};
use crate::pipeline::{Row, UNREADABLE};

#[derive(Default)]
pub(super) struct Logs {
    /// The loose records in the order of the output, if there are any.
    loose: Option<Vec<u64>>,
    /// Nine in ten of those have no equal, as when records hold a time.
    are_distinct: bool,
    /// Some line was taken for one of those, though it is not in their order.
    has_guessed: bool,
    /// The log that is being written.
    log: String,
    /// Where among the loose records its next line may be. `None` once its lines are new.
    cursor: Option<usize>,
    /// For each log that began with loose records, the one that follows the last of those.
    followers: Vec<usize>,
    /// How many redone records were added, as the file has no form of them.
    pub unmatched: u64,
}

/// The lines of `batch` that are to be extracted. An old line comes again if it may decode now.
pub(super) fn filter(batch: &Batch, lines_read: u64, store: &Store) -> Vec<usize> {
    let was_unreadable =
        |index| store.held.get(&batch.key(index)).is_some_and(|it| it.error_kind == UNREADABLE);
    let is_wanted = |&index: &usize| {
        store.output.redo || batch.number(index) > lines_read || was_unreadable(index)
    };
    (0..batch.len()).filter(is_wanted).collect()
}

impl Logs {
    pub(super) fn write(
        &mut self,
        store: &mut Store,
        memory: &mut Memory,
        row: Row<'_>,
        lines: &str,
    ) -> Result<()> {
        let batch = &*row.batch_result.batch;
        let is_old =
            batch.marks.is_retry || Some(batch.number(row.index)) <= batch.marks.log_lines_read;
        let (is_table, is_keyed) = (store.sink.keeps_inputs(), memory.state.key.is_some());
        let key =
            if is_old || is_table || row.fault().is_some() { row.key() } else { String::new() };
        let held = store.held.get(&key).filter(|_| is_old).map(|it| it.position);
        let failed_at = held.filter(|_| !store.output.redo);
        if let Some(fault) = row.fault() {
            let redone = if is_old && held.is_none() { REDONE } else { "" };
            store.hold(
                key + redone,
                row,
                fault,
                failed_at.unwrap_or_else(|| memory.next_position()),
            );
            return Ok(());
        }
        if held.is_some() {
            store.release(&key);
        }
        if is_keyed {
            return memory.write_keyed(store, &key, lines, failed_at);
        }
        if is_old && held.is_none() {
            return if is_table {
                store.sink.replace_input(&key, None, lines)
            } else {
                self.redo(store, memory, lines)
            };
        }
        if is_old || memory.state.loose_records == 0 {
            return store.sink.add(&key, lines);
        }
        for line in lines.split_inclusive('\n') {
            match self.find_loose(memory, batch.source(row.index), line)? {
                // The row takes the line's key, by which `--redo` finds it.
                Some(old) if is_table => store.sink.supersede(old, &key, line.trim_end())?,
                old => write_over(store, old, &key, line)?,
            }
        }
        Ok(())
    }

    /// A file does not say which line a row came from, so only a form of the record finds it.
    fn redo(&mut self, store: &mut Store, memory: &mut Memory, lines: &str) -> Result<()> {
        for line in lines.split_inclusive('\n') {
            let old = memory.find_in_output(store, line)?;
            self.unmatched += u64::from(old.is_none() && !store.is_stream());
            write_over(store, old, "", line)?;
        }
        Ok(())
    }

    /// The loose record that a line of `log` gave before. Retries upset the order of the output, so
    /// that counts only where equal records are common.
    fn find_loose(&mut self, memory: &mut Memory, log: &str, record: &str) -> Result<Option<u64>> {
        if self.loose.is_none() {
            let loose = self.loose.insert(Vec::new());
            memory.each_loose(|record| loose.push(record))?;
            let all = memory.loose()?;
            self.are_distinct =
                loose.iter().filter(|it| all.count(**it) > 1).count() * 10 <= loose.len();
        }
        let forms = memory.forms(record);
        let mut found = self.find_in_order(memory, log, forms.clone())?;
        if found.is_none() && self.are_distinct {
            found = memory.claim_any(forms)?;
            self.has_guessed |= found.is_some();
        }
        Ok(found)
    }

    /// A log's written lines are its first ones, and stand in the output in their order. So an
    /// equal line of an older log is not taken for this one's.
    fn find_in_order(
        &mut self,
        memory: &mut Memory,
        log: &str,
        mut forms: Vec<u64>,
    ) -> Result<Option<u64>> {
        if log != self.log {
            (self.log, self.cursor) = (log.into(), Some(0));
        }
        let Some(cursor) = self.cursor else { return Ok(None) };
        let unclaimed = memory.loose()?;
        forms.retain(|form| unclaimed.count(*form) > 0);
        if forms.is_empty() && cursor > 0 {
            // It may have failed when the lines around it were written.
            return Ok(None);
        }
        let rest = &self.loose.get_or_insert_default()[cursor..];
        let found = rest.iter().position(|it| forms.contains(it));
        self.cursor = found.map(|at| cursor + at + 1);
        let (Some(at), Some(next)) = (found, self.cursor) else { return Ok(None) };
        if cursor > 0 {
            self.followers.pop();
        }
        self.followers.push(next);
        memory.claim_any([rest[at]])
    }

    /// Whether a log that began like the output then went another way, so that it may only have
    /// had equal lines.
    pub(super) fn is_doubtful(&self, memory: &mut Memory) -> Result<bool> {
        let Some(loose) = &self.loose else { return Ok(false) };
        let unclaimed = memory.loose()?;
        let mut followers = self.followers.iter().filter_map(|at| loose.get(*at));
        Ok(followers.any(|it| unclaimed.count(*it) > 0)
            || (self.has_guessed && unclaimed.unmet() > 0))
    }
}
