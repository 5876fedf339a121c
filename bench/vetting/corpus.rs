//! Measures vetting on a labelled corpus, taking the labels as a right extractor's output.
//!
//! `cargo test --workspace --bench corpus -- CORPUS`; docs/accuracy.md says what the figures mean.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::io::Read as _;
use std::path::{Path, PathBuf};

use anyhow::{Context as _, Result};
use serde_json::Value;
use trommel_vet::{
    Case, Counts, Focus, Format, Input, Outcome, Profile, Trial, choose, obstacle, site_of,
};

const SAMPLES_BUDGET: usize = 24_000;
const CONTENT_BUDGET: usize = 16_000;
const GROUPS: [(&str, Format); 5] = [
    ("logs", Format::Text),
    ("pages", Format::Html),
    ("hard/events", Format::Text),
    ("hard/pages", Format::Html),
    ("hard/sites", Format::Html),
];
const TRIED: usize = 300;
/// About this many windows of each size are held against each profile.
const WINDOWS: usize = 50;

struct Task {
    name: String,
    format: Format,
    schema: Value,
    texts: Vec<String>,
    outcomes: Vec<Outcome>,
}

fn main() -> Result<()> {
    let corpus = PathBuf::from(std::env::args().nth(1).context("expected the corpus's folder")?);
    for (kind, format) in GROUPS {
        let mut folders =
            fs::read_dir(corpus.join(kind))?.map(|e| Ok(e?.path())).collect::<Result<Vec<_>>>()?;
        folders.sort();
        for folder in &folders {
            for suffix in ["", "-after"] {
                if folder.join(format!("expected{suffix}.jsonl")).exists() {
                    Task::read(folder, suffix, format)?.report();
                }
            }
        }
    }
    Ok(())
}

impl Task {
    fn read(folder: &Path, suffix: &str, format: Format) -> Result<Self> {
        let expected = fs::read_to_string(folder.join(format!("expected{suffix}.jsonl")))?;
        let rows = expected.lines().map(serde_json::from_str).collect::<Result<Vec<Value>, _>>()?;
        let (texts, records): (Vec<String>, Vec<Vec<Value>>) = if format == Format::Text {
            let log = fs::read_to_string(folder.join("input.log"))?;
            let flags = fs::read_to_string(folder.join("flags.txt")).unwrap_or_default();
            let starts = regex::Regex::new(flags.split('\'').nth(1).unwrap_or_default())?;
            let lines: Vec<_> = log.lines().skip_while(|it| !starts.is_match(it)).collect();
            lines
                .chunk_by(|_, next| !starts.is_match(next))
                .map(|it| it.join("\n"))
                .zip(rows.into_iter().map(|row| vec![row]))
                .unzip()
        } else {
            let mut by_file: BTreeMap<String, Vec<Value>> = BTreeMap::new();
            for mut row in rows {
                if folder.parent().is_some_and(|it| it.ends_with("sites")) {
                    row.as_object_mut().map(|row| row.shift_remove("url"));
                }
                let file = row.as_object_mut().and_then(|row| row.shift_remove("file"));
                by_file
                    .entry(serde_json::from_value(file.context("no `file`")?)?)
                    .or_default()
                    .push(row);
            }
            let mut pages = pages(&folder.join(format!("input{suffix}")))?;
            by_file
                .into_iter()
                .filter_map(|(file, rows)| Some((pages.remove(&file)?, rows)))
                .unzip()
        };
        Ok(Self {
            name: format!("{}{suffix}", folder.file_name().unwrap_or_default().display()),
            format,
            schema: serde_json::from_str(&fs::read_to_string(folder.join("schema.json"))?)?,
            texts,
            outcomes: records.into_iter().map(Outcome::Extracted).collect(),
        })
    }

    fn inputs(&self) -> Vec<Input<'_>> {
        self.texts.iter().map(|text| Input { format: self.format, text }).collect()
    }

    fn is_across_sites(&self) -> bool {
        let sites = self.texts.iter().filter_map(|page| site_of(None, page));
        sites.collect::<BTreeSet<_>>().len() > 2
    }

    fn report(&self) {
        println!("{}", self.name);
        if self.format == Format::Html {
            self.report_survival();
            let taken = self.texts.iter().filter(|page| obstacle(page).is_some()).count();
            println!("  taken for obstacles: {taken} of {}", self.texts.len());
        }
        self.report_findings();
        if !self.is_across_sites() {
            self.report_drift();
        }
    }

    /// Each page in turn is shown first, with the next two after it.
    fn report_survival(&self) {
        let inputs = self.inputs();
        let (focus, mut kept) = (Focus::of(&self.schema), [0; 3]);
        let mut all = 0;
        for (index, outcome) in self.outcomes.iter().enumerate() {
            let three = |from: usize| [0, 1, 2].map(|step| inputs[(from + step) % inputs.len()]);
            let views = [
                focus.samples(&three(index), SAMPLES_BUDGET).swap_remove(0),
                focus.samples(&three(index + inputs.len() - 1), SAMPLES_BUDGET).swap_remove(1),
                focus.content(inputs[index], CONTENT_BUDGET).text.replace(['<', '>'], ""),
            ];
            let views = views.map(|view| letters(&view));
            let page = letters(inputs[index].text);
            for field in
                self.schema["properties"].as_object().into_iter().flat_map(|fields| fields.keys())
            {
                let values = outcome.records().iter().flat_map(|record| match &record[field] {
                    Value::Array(items) => items.as_slice(),
                    single => std::slice::from_ref(single),
                });
                // Addresses are in attributes, and normalised dates are not on the page at all.
                let mut values: Vec<_> =
                    values.filter_map(written).map(|it| letters(&it)).collect();
                values.retain(|value| page.contains(value));
                if !values.is_empty() {
                    all += 1;
                    kept[0] += usize::from(values.iter().any(|value| views[0].contains(value)));
                    kept[1] += usize::from(values.iter().any(|value| views[1].contains(value)));
                    kept[2] += usize::from(values.iter().all(|value| views[2].contains(value)));
                }
            }
        }
        println!("  of {all} fields, kept as first sample, as later sample, for reading: {kept:?}");
    }

    fn report_findings(&self) {
        let inputs = self.inputs();
        let cases: Vec<Case> = (choose(&inputs, TRIED).into_iter().enumerate())
            .map(|(rank, at)| Case {
                input: inputs[at],
                outcome: self.outcomes[at].clone(),
                shown: rank < 3,
            })
            .collect();
        let findings =
            Trial::new(&self.schema, &cases).across_sites(self.is_across_sites()).findings("");
        println!("  findings: {}", findings.len());
        findings.iter().for_each(|finding| println!("    {}: {}", finding.id, finding.message));
    }

    /// Profiles a stretch of the inputs, and holds every window outside it against that.
    fn report_drift(&self) {
        let (stretches, sizes): (&[usize], &[usize]) = match self.format {
            Format::Html => (&[2, 3, 5, 10, 20], &[1, 2, 3, 5, 10, 20]),
            _ => (&[50, 200, 1000], &[3, 20, 100, 500, 1000]),
        };
        let (inputs, total) = (self.inputs(), self.texts.len());
        let mut tallies: BTreeMap<&str, (usize, usize)> = BTreeMap::new();
        for &stretch in stretches.iter().filter(|&&stretch| stretch < total) {
            for start in (0..=total - stretch).step_by(stretch.max(total / 5)) {
                let mut tried = choose(&inputs[start..start + stretch], TRIED);
                tried.sort_unstable();
                let profile = Profile::of(tried.iter().map(|at| &self.outcomes[start + at]));
                let sides = [&self.outcomes[..start], &self.outcomes[start + stretch..]];
                let windows = sizes.iter().flat_map(|&size| {
                    let all = sides.iter().flat_map(move |side| side.chunks_exact(size));
                    all.step_by((total / size / WINDOWS).max(1))
                });
                for (index, window) in windows.enumerate() {
                    let step = window.len().div_ceil(200);
                    let sample: Vec<Outcome> = window.iter().step_by(step).cloned().collect();
                    let counts = Counts {
                        inputs: window.len() as u64,
                        is_log: self.format == Format::Text,
                        ..Counts::default()
                    };
                    let mut count = |change, sample: &[Outcome]| {
                        let (alarms, windows) = tallies.entry(change).or_default();
                        *alarms += usize::from(!profile.drift(counts, sample).is_empty());
                        *windows += 1;
                    };
                    count("unchanged", &sample);
                    if stretch >= 3
                        && window.len() >= if self.format == Format::Html { 3 } else { 100 }
                    {
                        count("one field null", &damaged(&sample, index, |a, _| *a = Value::Null));
                        count("two fields swapped", &damaged(&sample, index, std::mem::swap));
                    }
                }
            }
        }
        for (change, (alarms, windows)) in tallies {
            println!("  drift, {change}: {alarms} of {windows} windows");
        }
    }
}

/// `sample` with two neighbouring fields of each record changed. `turn` picks the two.
fn damaged(sample: &[Outcome], turn: usize, change: fn(&mut Value, &mut Value)) -> Vec<Outcome> {
    let damage = |mut record: Value| {
        let mut fields: Vec<_> =
            record.as_object_mut().into_iter().flat_map(|r| r.values_mut()).collect();
        let first = turn % fields.len();
        fields.rotate_left(first);
        if let [a, b, ..] = fields.as_mut_slice() {
            change(a, b);
        }
        record
    };
    sample
        .iter()
        .map(|outcome| Outcome::Extracted(outcome.records().iter().cloned().map(damage).collect()))
        .collect()
}

/// A string, or a number that is too long to be in a page by chance.
fn written(value: &Value) -> Option<String> {
    let number = value.as_f64().map(|it| it.to_string()).filter(|it| it.len() > 2);
    value.as_str().map(String::from).or(number)
}

/// The letters and digits of `markup`, without its tags.
fn letters(markup: &str) -> String {
    let between_tags =
        markup.split('<').map(|part| part.split_once('>').map_or(part, |(_, text)| text));
    let text: String = between_tags.collect();
    html_escape::decode_html_entities(&text).chars().filter(|c| c.is_alphanumeric()).collect()
}

/// The pages in `folder`, or in the archive of that name, by file name.
fn pages(folder: &Path) -> Result<BTreeMap<String, String>> {
    let name = |path: &Path| path.file_name().unwrap_or_default().display().to_string();
    let mut pages = BTreeMap::new();
    if folder.exists() {
        for entry in fs::read_dir(folder)? {
            let path = entry?.path();
            pages.insert(name(&path), fs::read_to_string(&path)?);
        }
        return Ok(pages);
    }
    let archive = flate2::read::GzDecoder::new(fs::File::open(folder.with_extension("tar.gz"))?);
    for entry in tar::Archive::new(archive).entries()? {
        let mut entry = entry?;
        let page = pages.entry(name(&entry.path()?)).or_default();
        entry.read_to_string(page)?;
    }
    Ok(pages)
}
