use std::error::Error;
use std::path::Path;

use serde_json::Value;
use trommel::{Job, Session};

/// The records of the lines that `stock.log` has gained since the last call.
pub(crate) async fn new_records(
    root: &Path,
    home: &Path,
    cache: &Path,
) -> Result<Vec<Value>, Box<dyn Error>> {
    let session = Session::open(root, home, cache)?;
    let mut job = Job::new(["stock.log"]);
    job.schema = Some("stock.json".into());
    job.incremental = true;

    let (sender, mut receiver) = tokio::sync::mpsc::channel(1024);
    let run = tokio::spawn(async move { session.extract_to(job, sender).await });
    let mut records = Vec::new();
    while let Some(record) = receiver.recv().await {
        records.push(record);
    }
    let report = run.await??;
    if !report.attention().is_empty() {
        eprintln!("{report}");
    }
    Ok(records)
}
