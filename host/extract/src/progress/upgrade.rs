//! Takes over a job that was last run with journal format 1.

use std::collections::{HashMap, HashSet};

use anyhow::Result;
use serde_json::Value;
use trommel_read::{Bookmark, Kind};
use trommel_schema::Schema;
use trommel_sink::{Multiset, fingerprint};

use super::documents::former_alias;
use super::memory::Memory;
use super::rows::{UNKNOWN_RECORD, entries, identity, keyed_entry, parse_key};
use super::store::Store;
use crate::Host;
use crate::job::Rerun;

/// That format's memo of the extractor that each job's quarantine was last tried with.
const EXTRACTORS: &str = "job-extractors";
/// It ended the kind of a failure at which a run stopped, whether or not that had been read before.
const STOPPED: &str = " (the run stopped here)";

pub(super) async fn upgrade(
    host: &Host,
    name: &str,
    store: &mut Store,
    memory: &mut Memory,
    bookmarks: &[Bookmark],
) -> Result<()> {
    let journal = host.run.journal();
    // A job that never got as far as its sources has nothing to take over.
    let Ok(rerun) = serde_json::from_value::<Rerun>(journal.rerun(name).await?.unwrap_or_default())
    else {
        return Ok(());
    };
    let state = &mut memory.state;
    let schema = Schema::from_value(rerun.schema)?;
    state.fields = schema.fields().iter().map(|it| it.name.clone()).collect();
    state.extractor = journal
        .memo(EXTRACTORS)
        .get(name)
        .await?
        .as_ref()
        .and_then(Value::as_str)
        .map(String::from);
    (state.key, state.has_output) = (rerun.output.key, true);
    state.path_prefix.clear();

    let mut unread = unread_failures(store, bookmarks);
    let (is_keyed, is_table) = (state.key.is_some(), store.sink.keeps_inputs());
    let mut known = Multiset::default();
    if rerun.kind.is_rows() && is_table && !is_keyed {
        learn_rows(store, memory, &mut known)?;
    } else if !rerun.kind.is_rows() && !is_table && !is_keyed {
        memory.adopt(store, 0, &schema, None)?;
    }
    let (mut keys, mut last_source) = (store.job.keys_after(String::new()).await?, String::new());
    while let Some(last) = keys.last().cloned() {
        for key in keys {
            unread.remove(&key);
            let plain = without_user(&key);
            let Some((source, hash)) = parse_key(&plain).filter(|_| rerun.kind.is_rows()) else {
                if rerun.kind == Kind::Feed || plain != key {
                    store.commit.aliases.push((former_alias(&plain), Some(key)));
                }
                continue;
            };
            if source != last_source {
                source.clone_into(&mut last_source);
                known.next_round();
            }
            let hash = identity(is_keyed, source, hash);
            if !store.held.contains_key(&key) && known.take(hash).is_none() {
                known.add_taken(hash);
                let entry = entries(hash, [UNKNOWN_RECORD]).next().filter(|_| !is_keyed);
                memory.log.push(entry.unwrap_or_else(|| keyed_entry(source, hash)))?;
            }
            store.commit.done.push((key, None));
        }
        keys = store.job.keys_after(last).await?;
    }
    for key in unread {
        store.release(&key);
    }
    Ok(())
}

/// The failures at which a run stopped, but for the lines that lie before a bookmark.
fn unread_failures(store: &Store, bookmarks: &[Bookmark]) -> HashSet<String> {
    let read: HashMap<&str, u64> = bookmarks.iter().map(|it| (&*it.log, it.line)).collect();
    let is_read = |key: &str| {
        let (log, line) = key.rsplit_once(':')?;
        Some(line.parse::<u64>().ok()? <= *read.get(log)?)
    };
    let stopped = store.held.iter().filter(|(_, held)| held.error_kind.contains(STOPPED));
    stopped.map(|(key, _)| key.clone()).filter(|key| is_read(key) != Some(true)).collect()
}

/// A table says which row gave each record, which the journal did not.
fn learn_rows(store: &mut Store, memory: &mut Memory, known: &mut Multiset) -> Result<()> {
    let mut last = String::new();
    store.sink.scan(0, &mut |record, input| {
        let Some((input, (_, hash))) = input.zip(input.and_then(parse_key)) else { return Ok(()) };
        let value = fingerprint(record, None);
        let is_further = input == last;
        if !is_further {
            input.clone_into(&mut last);
            known.add(hash);
        }
        entries(hash, [value; 2]).nth(is_further.into()).map_or(Ok(()), |it| memory.log.push(it))
    })
}

/// Those keys kept the user's part of a URL, which may be a token.
fn without_user(key: &str) -> String {
    let Some((scheme, rest)) = key.split_once("://") else { return key.into() };
    let host = rest.split('/').next().unwrap_or_default();
    format!("{scheme}://{}", &rest[host.rfind('@').map_or(0, |at| at + 1)..])
}
