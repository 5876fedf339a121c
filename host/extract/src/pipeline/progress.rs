//! What an incremental run notes of each input, so that the next run can leave it out.

use anyhow::Result;
use serde_json::json;
use trommel_data::Kind;
use trommel_journal::{Commit, ContentHash, Job};

use super::{Fate, Row, Sifted, Window};

const REPEAT: &str = "it gives the records that it gave before";

/// Skips the entries and pages that changed but give the records that they gave before, as a
/// page with a fresh token does.
pub(super) async fn skip_repeats(job: &Job, window: &mut Window) -> Result<()> {
    for sifted in window.0.iter_mut().filter(|sifted| is_revisited(sifted.kind)) {
        let (keys, now): (_, Vec<_>) = sifted.rows().map(records_entry).unzip();
        let before = job.hashes(keys).await?;
        let reason = sifted.append(REPEAT);
        for ((fate, now), before) in sifted.fates.iter_mut().zip(now).zip(before) {
            if before == Some(now) && matches!(fate, Fate::Extracted(_)) {
                *fate = Fate::Skipped(reason.clone());
            }
        }
    }
    Ok(())
}

/// Adds to `commit` how far the job is once `sifted` is done.
pub(super) fn advance(commit: &mut Commit, sifted: &Sifted, in_doubt: bool) {
    if let Some(mark) = sifted.batch.bookmark() {
        return commit.bookmarks.push((mark.source.clone(), json!(mark)));
    }
    for row in sifted.rows() {
        // A block page must not stand in for the page that comes back tomorrow.
        if !is_revisited(sifted.kind)
            || (!in_doubt && row.fault().is_none_or(|it| !it.blames_input()))
        {
            commit.done.push((row.key(), ContentHash::of(row.text())));
        }
        if is_revisited(sifted.kind) && stands_for_itself(row) {
            commit.done.push(records_entry(row));
        }
    }
}

/// Whether an input of this kind keeps its key when its content changes.
pub(super) fn is_revisited(kind: Kind) -> bool {
    matches!(kind, Kind::Feed | Kind::Page | Kind::Text)
}

/// Otherwise the input keeps the rows that it gave before.
pub(super) fn stands_for_itself(row: Row<'_>) -> bool {
    match row.fate() {
        Fate::Extracted(_) => true,
        Fate::Skipped(reason) => row.sifted.text[reason.clone()] != *REPEAT,
        Fate::Failed(_) => false,
    }
}

/// Where the journal keeps which records an input last gave.
fn records_entry(row: Row<'_>) -> (String, ContentHash) {
    (format!("records of {}", row.key()), ContentHash::of(row.lines()))
}
