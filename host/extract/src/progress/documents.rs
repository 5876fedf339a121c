//! Entries, pages and documents, which keep their key when their content changes.

use std::collections::{HashMap, HashSet, VecDeque};
use std::path::Path;

use anyhow::Result;
use trommel_journal::{ContentHash, Done};
use trommel_read::{Batch, Names};

use super::memory::{Memory, write_over};
use super::store::Store;
use crate::pipeline::{BatchResult, InputResult, Row};

const REPEAT: &str = "it gives the records that it gave before";

#[derive(Default)]
pub(super) struct Documents {
    /// The keys and the exact names of this run's entries.
    claimed: HashSet<String>,
    exact_names: HashSet<String>,
    /// What the journal has on each key that this run extracts.
    extracted: HashMap<String, Option<Done>>,
    /// How many of those have changed, as opposed to being new.
    pub changed: u64,
}

/// The alias of a key as journal format 1 spelt it.
pub(super) fn former_alias(key: &str) -> String {
    format!("1:{key}")
}

impl Documents {
    /// The inputs of `batch` that are to be extracted: new and changed ones, and those that are `due`.
    pub(super) async fn filter(
        &mut self,
        batch: &mut Batch,
        store: &mut Store,
        due: &HashSet<String>,
    ) -> Result<Vec<usize>> {
        let mut distinct = Vec::new();
        for index in 0..batch.len() {
            let key = match batch.names(index) {
                Some(names) if !self.exact_names.insert(names.exact.clone()) => continue,
                Some(names) => self.key_of_entry(store, names, batch.key(index)).await?,
                None => {
                    let former =
                        store.job.keys(vec![former_alias(batch.source(index))]).await?.remove(0);
                    former.unwrap_or_else(|| batch.key(index))
                }
            };
            batch.set_key(index, key);
            distinct.push(index);
        }
        let done = store.job.done(distinct.iter().map(|index| batch.key(*index)).collect()).await?;
        let mut wanted = Vec::new();
        for (index, mut done) in distinct.into_iter().zip(done) {
            let key = batch.key(index);
            // An entry has not changed by gaining `extra` in an upgrade.
            let former = batch.names(index).map(|names| names.former_content.into());
            if let Some(done) = done.as_mut().filter(|done| Some(done.content) == former) {
                done.content = batch.hash(index).into();
                store.commit.done.push((key.clone(), Some(done.clone())));
            }
            let is_same = done.as_ref().map(|it| it.content == batch.hash(index).into());
            if is_same != Some(true) || store.output.redo || due.contains(&key) {
                self.changed += u64::from(is_same == Some(false));
                self.extracted.insert(key, done);
                wanted.push(index);
            }
        }
        Ok(wanted)
    }

    /// The key that the entry had before, or else `new`. All its names lead there from now on.
    async fn key_of_entry(
        &mut self,
        store: &mut Store,
        names: &Names,
        new: String,
    ) -> Result<String> {
        let former = former_alias(&names.former);
        let aliases: Vec<_> =
            [&names.exact].into_iter().chain(&names.lasting).chain([&former]).cloned().collect();
        let mut keys = store.job.keys(aliases.clone()).await?;
        let mut key = keys.pop().flatten();
        if keys.iter().any(Option::is_some) {
            key = keys.iter().flatten().next().cloned();
        } else if let Some(old) = key.take() {
            let done = store.job.done(vec![old.clone()]).await?.remove(0);
            if names.is_former_sure
                || done.is_some_and(|it| it.content == names.former_content.into())
            {
                store.commit.aliases.push((former, None));
                key = Some(old);
            }
        }
        let mut key = key.unwrap_or(new);
        while !self.claimed.insert(key.clone()) {
            key = format!("{key}#{}", names.exact);
        }
        let outdated = aliases.into_iter().zip(keys).filter(|(_, old)| old.as_ref() != Some(&key));
        store.commit.aliases.extend(outdated.map(|(alias, _)| (alias, Some(key.clone()))));
        Ok(key)
    }

    /// Whether this run has the input from its source, so that a kept copy is not needed.
    pub(super) fn is_extracted(&self, key: &str) -> bool {
        self.extracted.contains_key(key)
    }

    /// Skips the inputs that changed but give the records that they gave before, as a page with a
    /// fresh token does.
    pub(super) async fn skip_repeats(
        &mut self,
        store: &mut Store,
        result: &mut BatchResult,
    ) -> Result<()> {
        let keys: Vec<_> = result.rows().map(|row| row.key()).collect();
        if result.batch.marks.is_retry {
            self.extracted.extend(keys.iter().cloned().zip(store.job.done(keys.clone()).await?));
        }
        let is_repeat = |row: &Row<'_>| {
            let before = self.extracted.get(&keys[row.index]).and_then(|it| it.as_ref()?.records);
            !store.output.redo
                && !row.lines().is_empty()
                && before == Some(ContentHash::of(row.lines()))
        };
        let repeats: Vec<_> = result.rows().filter(is_repeat).map(|row| row.index).collect();
        let reason = result.append(REPEAT);
        repeats
            .into_iter()
            .for_each(|index| result.results[index] = InputResult::Skipped(reason.clone()));
        Ok(())
    }

    /// An input that is `in_doubt` is written, but the next run looks at it again.
    pub(super) fn write(
        &mut self,
        store: &mut Store,
        memory: &mut Memory,
        row: Row<'_>,
        lines: &str,
        in_doubt: bool,
    ) -> Result<()> {
        let (batch, key) = (&*row.batch_result.batch, row.key());
        let mut done = self.extracted.get_mut(&key).and_then(Option::take).unwrap_or_default();
        let was_same = batch.marks.is_retry || done.content == batch.hash(row.index).into();
        let failed_at =
            store.held.get(&key).filter(|_| was_same && !store.output.redo).map(|it| it.position);
        // What a changed input gave before is history. What the same input gave was wrong.
        if !was_same {
            done.fingerprints.clear();
        }
        // A block page must not stand in for the page that comes back tomorrow.
        if in_doubt || row.fault().is_some_and(|it| it.blames_input()) {
            done.content = ContentHash::default();
        } else if !batch.marks.is_retry {
            done.content = batch.hash(row.index).into();
        }
        match row.result() {
            InputResult::Failed(fault) => store.hold(
                key.clone(),
                row,
                fault,
                failed_at.unwrap_or_else(|| memory.next_position()),
            ),
            InputResult::Skipped(reason) if row.batch_result.text[reason.clone()] == *REPEAT => {
                _ = store.release(&key)
            }
            _ => {
                store.release(&key);
                let is_whole = key.contains("://") || Path::new(&key).is_absolute();
                let prefix = if is_whole { "" } else { &memory.state.path_prefix };
                let label = format!("{prefix}{key}");
                let old = std::mem::take(&mut done.fingerprints);
                if memory.state.key.is_some() {
                    memory.write_keyed(store, &label, lines, failed_at)?;
                } else if store.sink.keeps_inputs() {
                    let former = batch.names(row.index).map(|names| &*names.former);
                    store.sink.replace_input(&label, former, lines)?;
                } else {
                    done.fingerprints = add_unwritten(store, memory, lines, old)?;
                }
                done.records = Some(ContentHash::of(row.lines()));
            }
        }
        store.commit.done.push((key, Some(done)));
        Ok(())
    }
}

/// Adds the records that the job has not written, in the place of any `outdated` ones. Gives the
/// fingerprints of all.
fn add_unwritten(
    store: &mut Store,
    memory: &mut Memory,
    lines: &str,
    outdated: Vec<u64>,
) -> Result<Vec<u64>> {
    // The items of a listing are judged anew whenever it shifts.
    let twins = memory.twins.as_ref().filter(|_| lines.lines().count() > 1);
    let forms =
        |line| [memory.forms(line), Vec::from_iter(twins.and_then(|it| it.of(line)))].concat();
    let records: Vec<_> = lines.split_inclusive('\n').map(|line| (line, forms(line))).collect();
    let current: HashSet<u64> = records.iter().flat_map(|(_, forms)| forms).copied().collect();
    let mut outdated: VecDeque<u64> =
        outdated.into_iter().filter(|it| !current.contains(it)).collect();
    memory.loose()?.next_round();
    for (line, forms) in &records {
        let old = match memory.loose()?.take(forms[0]) {
            Some(_) => Some(forms[0]),
            None => {
                let old = memory.claim_any(
                    forms[1..].iter().copied().chain(std::iter::from_fn(|| outdated.pop_front())),
                )?;
                memory.loose()?.add_taken(forms[0]);
                memory.remember_loose(forms[0])?;
                old
            }
        };
        write_over(store, old, "", line)?;
    }
    Ok(records.iter().map(|(_, forms)| forms[0]).collect())
}
