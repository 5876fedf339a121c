//! `trommel test`

mod tool;

use std::path::PathBuf;

use anyhow::Result;
use serde_json::json;
use trommel_error::{clip, counted};
use trommel_extract::{Answers, Host, Settings, Target, Tested};
use trommel_session::{Session, finish_run};

pub(super) use self::tool::EXAMPLES;
use crate::flags::grants::GrantFlags;
use crate::flags::limits::LimitFlags;
use crate::flags::schema::SchemaFlags;
use crate::flags::source::SourceFlags;
use crate::{Exit, terminal};

const MOST_LISTED: usize = 10;

#[derive(clap::Args)]
pub(crate) struct Args {
    /// A folder or a tool; with a source, also a source file, a .wasm or a bundled name
    #[arg(value_name = "EXTRACTOR|TOOL")]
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
    #[command(flatten)]
    grants: GrantFlags,
}

pub(crate) async fn run(args: Args, session: &Session) -> Result<Exit> {
    if args.expected.is_none() && tool::is_at(&args.extractor) {
        return tool::test(&args, session).await;
    }
    let run = session.start_run("test").await?;
    let host = session.host(&run, None)?;
    finish_run(&run, test(args, session, &host).await, json!(null)).await
}

async fn test(args: Args, session: &Session, host: &Host) -> Result<Exit> {
    let target = Target::named(&session.root, &args.extractor)?;
    let schema = target.schema(&session.root, session.schema(args.schema.source()).await?)?;
    let settings = Settings { limits: args.limits.limits(), ..Settings::default() };
    let tested = match &args.expected {
        Some(path) => {
            let expected = Answers::load(path, &schema)?;
            let readers = session.readers(args.reading.reader.as_deref(), settings.limits).await?;
            let sources =
                session.sources(args.sources, args.reading.options(&session.root)?, readers);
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
