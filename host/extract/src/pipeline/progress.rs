//! What an incremental run notes of each input, so that the next run can leave it out.

use anyhow::Result;
use serde_json::json;
use trommel_journal::{Commit, ContentHash, Job};

use super::{BatchResult, InputResult, Row, Window};

const REPEAT: &str = "it gives the records that it gave before";

/// Skips the entries and pages that changed but give the records that they gave before, as a
/// page with a fresh token does.
pub(super) async fn skip_repeats(job: &Job, window: &mut Window) -> Result<()> {
    for batch_result in window.0.iter_mut().filter(|batch_result| !batch_result.kind.is_rows()) {
        let (keys, now): (_, Vec<_>) = batch_result.rows().map(records_entry).unzip();
        let before = job.hashes(keys).await?;
        let reason = batch_result.append(REPEAT);
        for ((result, now), before) in batch_result.results.iter_mut().zip(now).zip(before) {
            if before == Some(now) && matches!(result, InputResult::Extracted(_)) {
                *result = InputResult::Skipped(reason.clone());
            }
        }
    }
    Ok(())
}

/// Adds to `commit` how far the job is once `batch_result` is done.
pub(super) fn advance(commit: &mut Commit, batch_result: &BatchResult, in_doubt: bool) {
    if let Some(mark) = batch_result.batch.bookmark() {
        return commit.bookmarks.push((mark.source.clone(), json!(mark)));
    }
    for row in batch_result.rows() {
        // A block page must not stand in for the page that comes back tomorrow.
        if batch_result.kind.is_rows()
            || (!in_doubt && row.fault().is_none_or(|it| !it.blames_input()))
        {
            commit.done.push((row.key(), ContentHash::of(row.text())));
        }
        if !batch_result.kind.is_rows() && stands_for_itself(row) {
            commit.done.push(records_entry(row));
        }
    }
}

/// Otherwise the input keeps the rows that it gave before.
pub(super) fn stands_for_itself(row: Row<'_>) -> bool {
    match row.result() {
        InputResult::Extracted(_) => true,
        InputResult::Skipped(reason) => row.batch_result.text[reason.clone()] != *REPEAT,
        InputResult::Failed(_) => false,
    }
}

/// Where the journal keeps which records an input last gave.
fn records_entry(row: Row<'_>) -> (String, ContentHash) {
    (format!("records of {}", row.key()), ContentHash::of(row.lines()))
}
