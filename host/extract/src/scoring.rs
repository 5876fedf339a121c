//! Testing an extractor against answers.

use std::collections::HashSet;

use anyhow::{Context, Result, anyhow, ensure};
use serde_json::Value;
use trommel_error::{counted, hinted};
use trommel_read::{Event, Kind, Status};
use trommel_schema::Schema;
use trommel_source::Sources;
use trommel_vet::Score;

use crate::author::code_part;
use crate::example::{Example, by_code, narrowed};
use crate::inputs::Inputs;
use crate::pipeline::{BatchRunner, Row};
use crate::route::{Loaded, load};
use crate::scheduler::Scheduler;
use crate::{Answers, Host, SavedExtractor, Settings, Target};

/// How an extractor's records compare with the right ones.
#[derive(Default)]
pub struct Tested {
    pub score: Score,
    /// The origin of each input that the score counts.
    pub origins: Vec<String>,
    /// The origin and the error of each input that failed.
    pub failures: Vec<(String, String)>,
}

impl Tested {
    pub fn is_perfect(&self) -> bool {
        self.score.exact == self.score.inputs && self.failures.is_empty()
    }

    fn add(&mut self, row: Row<'_>, expected: &[Value], actual: &[Value]) {
        self.score.add(expected, actual);
        self.origins.push(row.origin().to_string());
        self.failures.extend(row.fault().map(|it| (row.origin().to_string(), it.message.clone())));
    }
}

async fn prepare(host: &Host, target: &Target, schema: &Schema) -> Result<Loaded> {
    let name = target.name().unwrap_or_default();
    load(host, target, schema).await?.with_context(|| format!("there is no extractor in `{name}`"))
}

async fn runner(
    host: &Host,
    loaded: &Loaded,
    schema: &Schema,
    kind: Kind,
    settings: &Settings,
) -> Result<BatchRunner> {
    let extractor = host.sandbox.load_extractor(&loaded.component).await?;
    Ok(BatchRunner::new(
        Some(extractor),
        code_part(schema, &loaded.judged(schema))?,
        kind,
        settings.limits,
    ))
}

/// Runs a folder's saved examples. With `update`, what the code gives now becomes the answer.
pub async fn test_examples(
    host: &Host,
    target: &Target,
    schema: &Schema,
    settings: &Settings,
    update: bool,
) -> Result<Tested> {
    let mut loaded = prepare(host, target, schema).await?;
    let saved = loaded.version.as_ref().filter(|version| !version.examples.is_empty());
    let (Some(saved), Target::Folder(path)) = (saved, target) else {
        let error = anyhow!("`{}` has no saved examples", target.name().unwrap_or_default());
        return Err(hinted(
            error,
            "a folder gets them on its first run; or pass a source and `--expected FILE`",
        ));
    };
    let kind = saved.manifest.kind.unwrap_or_default();
    let runner = runner(host, &loaded, schema, kind, settings).await?;
    let results =
        runner.run_items(saved.examples.iter().map(Example::item).collect(), settings.jobs).await;
    let mut tested = Tested::default();
    for (example, row) in saved.examples.iter().zip(results.rows()) {
        tested.add(row, &example.records, &row.records());
    }
    if let Some(version) = loaded.version.as_mut().filter(|_| update) {
        ensure!(
            tested.failures.is_empty(),
            "the examples are not updated, as {} failed",
            tested.failures.len()
        );
        for (example, row) in version.examples.iter_mut().zip(results.rows()) {
            example.records = row.records();
        }
        version.manifest.profile = None;
        host.folder(path).put(version, &loaded.component)?;
    }
    Ok(tested)
}

/// Runs an extractor over `sources`, and holds its records against `expected`.
pub async fn score(
    host: &Host,
    target: &Target,
    schema: &Schema,
    settings: &Settings,
    mut sources: Sources,
    expected: &Answers,
) -> Result<Tested> {
    let loaded = prepare(host, target, schema).await?;
    sources.options.expected_kind = target.kind(&host.root)?;
    let is_limited = sources.options.limit.is_some();
    let inputs = Inputs::new(trommel_source::open(sources).await?, None);
    let runner = runner(host, &loaded, schema, inputs.kind, settings).await?;
    let judged = loaded.judged(schema);
    let mut scorer =
        Scorer { expected, judged, tested: Tested::default(), met: HashSet::new(), position: 0 };

    let mut scheduler = Scheduler::new(inputs, &runner, settings.jobs);
    let folder = if let Target::Folder(path) = target { Some(host.folder(path)) } else { None };
    let sites = SavedExtractor::around(runner.clone(), folder.as_ref(), &host.sandbox)?;
    while let Some(mut delivery) = scheduler.next(&runner).await? {
        sites.amend(&mut delivery.window, settings.jobs).await?;
        for event in delivery.news {
            if let Event::Finished(trommel_read::Finished {
                status: Status::Failed(error), ..
            }) = event
            {
                return Err(error);
            }
        }
        delivery.window.rows().for_each(|row| scorer.add(row));
    }
    ensure!(
        !scorer.tested.origins.is_empty(),
        "none of the expected records names one of these inputs"
    );
    if !is_limited {
        scorer.add_missing();
    }
    Ok(scorer.tested)
}

struct Scorer<'a> {
    expected: &'a Answers,
    judged: Vec<String>,
    tested: Tested,
    /// The names and the texts of the answers whose input has come.
    met: HashSet<&'a str>,
    /// How many of the answers that follow the inputs' order are used up.
    position: usize,
}

impl Scorer<'_> {
    fn add(&mut self, row: Row<'_>) {
        let actual = row.records();
        let answers = self.expected;
        let records = if let Some(example) = answers.whole.iter().find(|it| it.input == row.text())
        {
            self.met.insert(&example.input);
            &example.records[..]
        } else if let Some(name) = answers.name_of(&row.origin()) {
            self.met.insert(name);
            answers.of(&row.origin(), 0).unwrap_or_default()
        } else if answers.in_order.is_empty() {
            return;
        } else {
            // A skipped input has no row; one that failed is taken to have one.
            let count = if row.fault().is_some() { 1 } else { actual.len() };
            let rest = &answers.in_order[self.position..];
            self.position += count.min(rest.len());
            &rest[..count.min(rest.len())]
        };
        let records = self.by_code(records);
        self.tested.add(row, &records, &narrowed(&actual, &records));
    }

    /// Answers whose input never came count as missed.
    fn add_missing(&mut self) {
        let whole = self.expected.whole.iter().filter(|it| !self.met.contains(&*it.input));
        let named = self.expected.named().filter(|(name, _)| !self.met.contains(name));
        let rest = &self.expected.in_order[self.position..];
        let beyond = format!("{} beyond the last input", counted(rest.len(), "answer"));
        let missing = whole.map(|it| (&*it.origin, &it.records[..])).chain(named);
        for (origin, records) in missing.chain(rest.chunks(1).map(|record| (&*beyond, record))) {
            self.tested.score.add(&self.by_code(records), &[]);
            self.tested.origins.push(origin.to_owned());
        }
    }

    fn by_code(&self, records: &[Value]) -> Vec<Value> {
        by_code(records, &self.judged)
    }
}
