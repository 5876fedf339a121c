use std::error::Error;
use std::path::Path;

use serde_json::json;
use trommel::{Extractor, Outcome, Toolbox};

/// Runs a saved extractor over two lines, then calls a tool.
pub(crate) async fn embed(
    folder: &Path,
    home: &Path,
    cache: &Path,
) -> Result<Vec<String>, Box<dyn Error>> {
    let mut said = Vec::new();

    let extractor = Extractor::open(folder, cache).await?;
    for outcome in extractor.extract(["bolt 12", "nonsense"]).await {
        match outcome {
            Outcome::Extracted(records) => said.extend(records.iter().map(|it| it.to_string())),
            other => said.push(format!("{other:?}")),
        }
    }

    let toolbox = Toolbox::open(home, cache)?;
    said.extend(toolbox.tools().await?.into_iter().map(|tool| tool.name));
    said.push(toolbox.call("read_file", &json!({ "path": "Cargo.toml" })).await.message);
    Ok(said)
}
