//! A seeded simulation of nightly jobs: the real binary, against an oracle.
//!
//! Each seed is one job, with one kind of source and one sink. `TROMMEL_SEEDS=FROM..TO` picks others.
//! The seed decides everything but the exact moment at which a kill lands.

mod oracle;
mod sources;

use std::collections::BTreeMap;
use std::fs;
use std::process::Stdio;
use std::sync::Mutex;
use std::time::{Duration, Instant};

use fastrand::Rng;
use serde_json::Value;

use self::oracle::Oracle;
use self::sources::{Fact, Kind, Source};
use crate::sinks::query;
use crate::support::Project;
use crate::support::postgres::Postgres;
use crate::support::script::extractor;

const NIGHTS: usize = 20;
const KINDS: [Kind; 4] = [Kind::Log, Kind::Table, Kind::Pages, Kind::Feed];
/// Each output, and whether it has a key.
const SINKS: [(&str, bool); 9] = [
    ("o.jsonl", false),
    ("o.csv", false),
    ("o.db", false),
    ("o.jsonl", true),
    ("o.csv", true),
    ("o.db", true),
    ("-", false),
    (POSTGRES, false),
    (POSTGRES, true),
];
const POSTGRES: &str = "postgres";
/// A job goes through these: the version of its code, and whether its schema has gained a field.
const STAGES: [(u32, bool); 4] = [(0, false), (1, false), (1, true), (2, true)];

/// How often each thing has happened.
type Tally = Mutex<BTreeMap<&'static str, u32>>;

#[test]
fn outputs_agree_with_the_oracle_night_after_night() {
    let seeds =
        std::env::var("TROMMEL_SEEDS").unwrap_or(format!("0..{}", KINDS.len() * SINKS.len()));
    let (from, to) = seeds.split_once("..").expect("the seeds are FROM..TO");
    let seeds = Mutex::new(from.parse::<usize>().unwrap()..to.parse().unwrap());
    let (code, tally, server) = (build_stages(), Tally::default(), Postgres::start());
    let next_seed = || seeds.lock().unwrap().next();
    let failed = Mutex::new(Vec::new());
    std::thread::scope(|scope| {
        for _ in 0..std::thread::available_parallelism().unwrap().get() {
            scope.spawn(|| {
                while let Some(seed) = next_seed() {
                    if std::panic::catch_unwind(|| {
                        Job::new(seed, &code, &tally, &server).simulate()
                    })
                    .is_err()
                    {
                        failed.lock().unwrap().push(seed);
                    }
                }
            });
        }
    });
    println!("{:#?}", tally.lock().unwrap());
    assert_eq!(*failed.lock().unwrap(), [0; 0], "these seeds failed");
}

fn build_stages() -> Project {
    let project = Project::new();
    for (stage, (code, is_wide)) in STAGES.into_iter().enumerate() {
        let sum = if is_wide { r#", "sum": id + value"# } else { "" };
        let body = format!(
            r#"
    let number = |text: &str| text.split(|c: char| !c.is_ascii_digit()).next().unwrap().parse::<u32>();
    for fact in input.text().split("id=").skip(1) {{
        let (id, value) = (number(fact)?, number(fact.split_once("value=").unwrap().1)?);
        if value / 1000 > {code} {{
            bail!("this value needs newer code");
        }}
        out.emit(record! {{ "id": id, "value": value{sum} }})?;
    }}
    Ok(())"#
        );
        project
            .write("code.rs", extractor(&body))
            .run(&format!("build code.rs -o {stage}.wasm"))
            .exits(0);
    }
    project
}

struct Job<'a> {
    project: Project,
    code: &'a Project,
    tally: &'a Tally,
    server: &'a Postgres,
    table: String,
    random: Rng,
    source: Source,
    oracle: Oracle,
    out: &'static str,
    is_keyed: bool,
    /// Not with equal lines in a log that has no key: then a lost journal leaves a doubt.
    may_lose_journal: bool,
    stage: usize,
    /// What has happened, for the message of a failure.
    story: String,
    /// What was printed, if that is the output.
    printed: String,
    last_duration: Duration,
}

impl<'a> Job<'a> {
    fn new(seed: usize, code: &'a Project, tally: &'a Tally, server: &'a Postgres) -> Self {
        let (kind, (out, is_keyed)) =
            (KINDS[seed % KINDS.len()], SINKS[seed / KINDS.len() % SINKS.len()]);
        let mut random = Rng::with_seed(seed as u64);
        let has_repeats = kind == Kind::Log && (is_keyed || random.bool());
        Self {
            project: Project::new(),
            code,
            tally,
            server,
            table: format!("seed_{seed}"),
            random,
            source: Source::new(kind, is_keyed, has_repeats),
            oracle: Oracle::new(kind, is_keyed, matches!(out, "o.db" | POSTGRES)),
            out,
            is_keyed,
            may_lose_journal: out != "-" && (is_keyed || !has_repeats),
            stage: 0,
            story: format!("seed {seed}: {kind:?} to {out}, keyed: {is_keyed}"),
            printed: String::new(),
            last_duration: Duration::ZERO,
        }
    }

    fn simulate(mut self) {
        for night in 0..NIGHTS {
            self.note("nights");
            self.night(night == 0);
        }
    }

    fn night(&mut self, is_first: bool) {
        // Stdout cannot be looked at again or taken back, so it may repeat what a file must not.
        let is_file = self.out != "-";
        let half_row = self.source.inputs().pop().filter(|_| self.source.is_half_written);
        match &half_row {
            Some(half_row) => {
                self.note("half rows completed");
                self.oracle.retract(half_row);
                self.source.grow(&mut self.random);
            }
            None => self.source.change(&self.project, &mut self.random),
        }
        self.source.is_half_written &= is_file;
        if !is_first && self.happens(12) {
            self.fail_sources();
        }
        self.source.write(&self.project);

        let was_wide = STAGES[self.stage].1;
        if self.stage + 1 < STAGES.len() && (is_file || self.stage == 0) && self.happens(6) {
            self.note("changes of code or schema");
            self.stage += 1;
        }
        let is_lost = self.may_lose_journal && !is_first && half_row.is_none() && self.happens(12);
        if is_lost {
            self.note("lost journals");
            fs::remove_dir_all(self.project.path(".trommel")).unwrap();
            self.oracle.lose_journal();
        }
        let redo = is_file && self.happens(8);
        while is_file && self.happens(4) {
            self.kill(redo);
        }
        let may_warn =
            STAGES[self.stage].1 != was_wide || (is_lost && self.source.kind == Kind::Log);
        self.run(redo, may_warn);
    }

    fn fail_sources(&mut self) {
        self.note("failed sources");
        let before = self.rows();
        fs::rename(self.project.path("in"), self.project.path("away")).unwrap();
        let ran = self.project.run(&self.arguments(false));
        fs::rename(self.project.path("away"), self.project.path("in")).unwrap();
        assert!(ran.code == Some(1) && self.rows() == before, "{}\n{ran}", self.story);
    }

    fn kill(&mut self, redo: bool) {
        let mut command = self.project.command(&self.arguments(redo));
        let mut child = command.stdout(Stdio::null()).stderr(Stdio::null()).spawn().unwrap();
        std::thread::sleep(self.last_duration.mul_f64(self.random.f64()));
        child.kill().unwrap();
        let has_ended = child.wait().unwrap().code().is_some();
        self.note(if has_ended { "kills that came too late" } else { "kills" });
    }

    fn run(&mut self, redo: bool, may_warn: bool) {
        if redo {
            self.note("redone runs");
        }
        let (inputs, (code, is_wide)) = (self.source.inputs(), STAGES[self.stage]);
        self.oracle.run(&inputs, code, redo);
        let started = Instant::now();
        let ran = self.project.run(&self.arguments(redo));
        self.last_duration = started.elapsed();
        self.printed += &ran.stdout;

        let (rows, expected) = (self.rows(), self.oracle.facts());
        let facts: Vec<_> = rows.iter().map(|(fact, _)| *fact).collect();
        let count = |facts: &[Fact], fact: &Fact| facts.iter().filter(|it| *it == fact).count();
        let missing: Vec<_> =
            expected.iter().filter(|it| count(&expected, it) > count(&facts, it)).collect();
        let surplus: Vec<_> =
            facts.iter().filter(|it| count(&expected, it) < count(&facts, it)).collect();
        let story = &self.story;
        assert!(facts == expected, "{story}\nmissing: {missing:?}\nsurplus: {surplus:?}\n{ran}");

        let exits: &[i32] = match (self.oracle.has_quarantine(), may_warn) {
            (true, _) => &[3],
            (false, true) => &[0, 3],
            (false, false) => &[0],
        };
        assert!(ran.code.is_some_and(|code| exits.contains(&code)), "{story}\n{ran}");
        let held =
            inputs.iter().filter_map(|input| input.facts.as_ref()).filter(|_| redo && is_wide);
        for fact in held.filter(|facts| facts.iter().all(|it| it.needs_code() <= code)).flatten() {
            assert!(
                !facts.contains(fact) || rows.contains(&(*fact, true)),
                "{story}\n{fact:?} lacks the new field\n{ran}"
            );
        }
    }

    fn arguments(&self, redo: bool) -> String {
        let code = self.code.path(&format!("{}.wasm", self.stage));
        let out = match self.out {
            POSTGRES => format!("{} --table {}", self.server.url(), self.table),
            file => file.into(),
        };
        format!(
            "extract {} --extractor {} --fields id:int,value:int{} --out {out} --incremental{}{}",
            self.source.argument(),
            code.display(),
            if STAGES[self.stage].1 { ",sum:int" } else { "" },
            if self.is_keyed { " --key id" } else { "" },
            if redo { " --redo" } else { "" },
        )
    }

    /// The output's facts, sorted, each with whether its row has the new field.
    fn rows(&self) -> Vec<(Fact, bool)> {
        let cells = |record: Value| ["id", "value", "sum"].map(|name| record[name].clone()).into();
        let lines = |text: &str| text.lines().map(|line| cells(line.parse().unwrap())).collect();
        let table: Vec<Value> = match self.out {
            "-" => lines(&self.printed),
            "o.jsonl" => lines(&self.project.read(self.out)),
            POSTGRES => self.server.rows(&self.table).into_iter().map(cells).collect(),
            "o.csv" => {
                let row = |line: &str| {
                    line.split(',').map(|it| it.parse().unwrap_or(Value::Null)).collect()
                };
                self.project.read(self.out).lines().skip(1).map(row).collect()
            }
            _ => {
                let has_sum =
                    query(&self.project, self.out, "SELECT name FROM pragma_table_info('records')");
                let sum = if has_sum.to_string().contains("sum") { "sum" } else { "NULL" };
                let rows = query(
                    &self.project,
                    self.out,
                    &format!("SELECT id, value, {sum} FROM records"),
                );
                serde_json::from_value(rows).unwrap()
            }
        };
        let number = |cell: &Value| cell.as_u64().unwrap() as u32;
        let row =
            |row: &Value| (Fact { id: number(&row[0]), value: number(&row[1]) }, !row[2].is_null());
        let mut rows: Vec<_> = table.iter().map(row).collect();
        rows.sort();
        rows
    }

    /// True once in `times`.
    fn happens(&mut self, times: u8) -> bool {
        self.random.u8(..times) == 0
    }

    fn note(&mut self, what: &'static str) {
        *self.tally.lock().unwrap().entry(what).or_default() += 1;
        self.story += &if what == "nights" { " |".into() } else { format!(" {what},") };
    }
}
