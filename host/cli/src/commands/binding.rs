//! What the Python package needs beyond `extract`. The two ship together, so this is not public.

use std::io::{self, BufRead, Write};
use std::path::PathBuf;

use anyhow::Result;
use serde_json::json;
use trommel_extract::{Folder, SavedExtractor, Target};
use trommel_read::Item;
use trommel_session::Session;
use trommel_sink::{Column, Destination, Options};
use trommel_vet::Outcome;

use crate::Exit;
use crate::flags::limits::LimitFlags;
use crate::flags::schema::SchemaFlags;

#[derive(clap::Subcommand)]
pub(crate) enum Action {
    /// Print a line when ready, and then the outcome of each line `[text, url]` on stdin
    Outcomes {
        folder: PathBuf,
        #[command(flatten)]
        limits: LimitFlags,
    },
    /// Write the JSON Lines on stdin to a file, with the schema's types
    Write {
        out: PathBuf,
        #[command(flatten)]
        schema: SchemaFlags,
        #[arg(long)]
        extractor: Option<PathBuf>,
        #[arg(long)]
        origin: bool,
    },
}

pub(crate) async fn run(action: Action, session: &Session) -> Result<Exit> {
    match action {
        Action::Outcomes { folder, limits } => {
            let extractor = SavedExtractor::open(&Folder::new(folder), &session.sandbox()?).await?;
            outcomes(&extractor.with_limits(limits.limits())).await?;
        }
        Action::Write { out, schema, extractor, origin } => {
            let target = extractor.map(|name| Target::named(&session.root, &name)).transpose()?;
            let given = session.schema(schema.source()).await?;
            let columns =
                Column::all(&target.unwrap_or_default().schema(&session.root, given)?, origin);
            let options =
                Options { destination: Destination::File(out), columns, ..Options::default() };
            let mut sink = trommel_sink::open(&session.root, &options)?;
            for line in io::stdin().lock().lines() {
                sink.add("", &(line? + "\n"))?;
            }
            sink.finish()?;
        }
    }
    Ok(Exit::Done)
}

async fn outcomes(extractor: &SavedExtractor) -> Result<()> {
    writeln!(io::stdout(), "{{}}")?;
    let mut line = String::new();
    while io::stdin().read_line(&mut line)? > 0 {
        let (text, url) = serde_json::from_str(&std::mem::take(&mut line))?;
        for outcome in extractor.outcomes(vec![Item { text, url, ..Item::default() }], 1).await {
            let answer = match outcome {
                (Outcome::Extracted(records), _) => json!({ "records": records }),
                (Outcome::Skipped(_), _) => json!({ "records": [] }),
                (Outcome::Failed, error) => json!({ "error": error }),
            };
            writeln!(io::stdout(), "{answer}")?;
        }
    }
    Ok(())
}
