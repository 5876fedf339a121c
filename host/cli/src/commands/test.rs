//! `trommel test`

use std::path::PathBuf;
use std::sync::Arc;

use anyhow::Result;
use serde_json::json;
use trommel_error::{clip, counted};
use trommel_extract::{Answers, Host, Settings, Target, Tested};

use crate::context::Context;
use crate::flags::limits::LimitFlags;
use crate::flags::schema::SchemaFlags;
use crate::flags::source::SourceFlags;
use crate::progress::Progress;
use crate::{Exit, journal, terminal};

const MOST_LISTED: usize = 10;

#[derive(clap::Args)]
pub(crate) struct Args {
    /// A folder; with a source, also a source file, a .wasm or a bundled name
    extractor: PathBuf,
    /// Inputs to score it on [default: its saved examples]
    #[arg(value_name = "SOURCE", requires = "expected")]
    sources: Vec<String>,
    /// The right records as JSON Lines: in order, or naming their input by `file` or `_origin`
    #[arg(long, value_name = "FILE", requires = "sources")]
    expected: Option<PathBuf>,
    /// Make what the code gives now the answers of its saved examples
    #[arg(long, conflicts_with = "expected")]
    update: bool,
    #[command(flatten)]
    schema: SchemaFlags,
    #[command(flatten)]
    reading: SourceFlags,
    #[command(flatten)]
    limits: LimitFlags,
}

pub(crate) async fn run(args: Args, context: &Context) -> Result<Exit> {
    let run = journal::start("test").await?;
    let host = context.host(&run, None, Arc::new(Progress::default()))?;
    journal::finish(&run, test(args, context, &host).await, json!(null)).await
}

async fn test(args: Args, context: &Context, host: &Host) -> Result<Exit> {
    let target = Target::named(&args.extractor)?;
    let schema = target.schema(args.schema.schema().await?)?;
    let settings = Settings { limits: args.limits.limits(), ..Settings::default() };
    let tested = match &args.expected {
        Some(path) => {
            let expected = Answers::load(path, &schema)?;
            let sources = (&args.sources[..], args.reading.options(), context.access());
            let tested =
                trommel_extract::score(host, &target, &schema, &settings, sources, &expected)
                    .await?;
            terminal::print(table(&tested))?;
            tested
        }
        None => {
            trommel_extract::test_examples(host, &target, &schema, &settings, args.update).await?
        }
    };
    for line in differences(&tested) {
        terminal::print(line)?;
    }
    let (exact, inputs) = (tested.score.exact, tested.score.inputs);
    terminal::print(format!("{exact} of {} exactly right", counted(inputs, "input")))?;
    if args.update {
        terminal::status("the examples now hold what the code gives");
    }
    Ok(if tested.is_perfect() || args.update { Exit::Done } else { Exit::Failed })
}

fn table(tested: &Tested) -> String {
    let fields = &tested.score.fields;
    let width = fields.iter().map(|field| field.name.chars().count()).fold(5, usize::max);
    let mut lines = vec![format!("{:width$}  precision  recall      F1", "field")];
    lines.extend(fields.iter().map(|field| {
        let (precision, recall, f1) = (field.precision(), field.recall(), field.f1());
        format!("{:width$}  {precision:9.4}  {recall:6.4}  {f1:6.4}", field.name)
    }));
    lines.push(format!("{:width$}  {:25.4}\n", "mean", tested.score.mean_f1()));
    lines.join("\n")
}

fn differences(tested: &Tested) -> impl Iterator<Item = String> {
    let failures = tested
        .failures
        .iter()
        .map(|(origin, error)| format!("{origin}: failed: {}", clip(error, 300)));
    let differences = tested
        .score
        .differences
        .iter()
        .map(|(input, it)| format!("{}: {it}", tested.origins[*input]));
    failures.take(MOST_LISTED).chain(differences.take(MOST_LISTED))
}
