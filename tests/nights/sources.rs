//! Sources that change from night to night, and write themselves into a project.

use std::fs;
use std::io::Write;

use fastrand::Rng;
use flate2::write::GzEncoder;

use crate::support::Project;

/// The text `id=3 value=7`, and the record that it gives.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Fact {
    pub id: u32,
    pub value: u32,
}

impl Fact {
    /// The first version of the code that can read it.
    pub(super) fn needs_code(self) -> u32 {
        self.value / 1000
    }

    fn text(self) -> String {
        format!("id={} value={}", self.id, self.value)
    }
}

#[derive(Clone, Debug, PartialEq)]
pub(super) struct Input {
    pub name: String,
    /// `None` for a block page.
    pub facts: Option<Vec<Fact>>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Kind {
    Log,
    Table,
    Pages,
    Feed,
}

pub(super) struct Source {
    pub kind: Kind,
    is_keyed: bool,
    /// Lines of a log may be equal, but for its first: a log that is the start of another is its copy.
    has_repeats: bool,
    /// In the order of reading, each with a number that no other has had.
    facts: Vec<(u32, Fact)>,
    count: u32,
    /// How many facts each rotated log has, oldest first, and whether it is compressed.
    rotated: Vec<(usize, bool)>,
    /// The last value lacks its last digit and the line break.
    pub is_half_written: bool,
    blocked_page: Option<usize>,
}

const PAGE_SIZE: usize = 4;

impl Source {
    pub(super) fn new(kind: Kind, is_keyed: bool, has_repeats: bool) -> Self {
        Self {
            kind,
            is_keyed,
            has_repeats,
            facts: Vec::new(),
            count: 0,
            rotated: Vec::new(),
            is_half_written: false,
            blocked_page: None,
        }
    }

    pub(super) fn argument(&self) -> &'static str {
        match self.kind {
            Kind::Log => "'in/app.log*'",
            Kind::Table => "in/rows.csv",
            Kind::Pages => "in",
            Kind::Feed => "in/feed.xml",
        }
    }

    /// Adds facts, and takes none away.
    pub(super) fn grow(&mut self, random: &mut Rng) {
        self.is_half_written = false;
        for _ in 0..random.usize(usize::from(self.facts.is_empty())..5) {
            self.count += 1;
            let fresh = Fact { id: self.count, value: value(random) };
            let fact = match (self.kind, random.choice(&self.facts)) {
                (Kind::Log, Some((_, old)))
                    if self.has_repeats && self.current_lines() > 0 && random.u8(..3) == 0 =>
                {
                    Fact { id: old.id, ..fresh }
                }
                (Kind::Table, Some((_, old))) if !self.is_keyed && random.u8(..5) == 0 => *old,
                _ => fresh,
            };
            self.facts.push((self.count, fact));
        }
    }

    /// Any change, of which some lose what has not been read yet.
    pub(super) fn change(&mut self, project: &Project, random: &mut Rng) {
        self.blocked_page = None;
        let before = self.facts.len();
        self.grow(random);
        let (at, is_log) = (random.usize(..self.facts.len()), self.kind == Kind::Log);
        match random.u8(..8) {
            0..3 if is_log => self.rotate(project, random),
            3 if is_log && self.rotated.len() > 2 => {
                _ = self.facts.drain(..self.rotated.remove(0).0)
            }
            4 if self.facts.len() > before && self.kind == Kind::Table => {
                self.count += 1;
                self.facts
                    .push((self.count, Fact { id: self.count, value: random.u32(100..1000) }));
                self.is_half_written = true;
            }
            _ if is_log => {}
            0 | 1 => self.facts[at].1.value = value(random),
            2 => self.facts.rotate_right(1),
            3 if self.facts.len() > 6 => _ = self.facts.drain(..3),
            5 if self.kind == Kind::Pages && before > 0 => self.blocked_page = Some(at / PAGE_SIZE),
            _ => {}
        }
    }

    /// The writer may go on in the old file for a moment, so the lines just added are in it.
    fn rotate(&mut self, project: &Project, random: &mut Rng) {
        let current = self.current_lines();
        if current > 0 {
            self.rotated.push((current, random.bool()));
            // Otherwise it keeps its inode, as with `copytruncate`.
            if random.bool() {
                let _ = fs::rename(project.path("in/app.log"), project.path("in/app.log.1"));
            }
            self.grow(random);
        }
    }

    fn current_lines(&self) -> usize {
        self.facts.len() - self.rotated.iter().map(|it| it.0).sum::<usize>()
    }

    fn visible(&self) -> Vec<(u32, Fact)> {
        let mut facts = self.facts.clone();
        facts
            .last_mut()
            .filter(|_| self.is_half_written)
            .into_iter()
            .for_each(|it| it.1.value /= 10);
        facts
    }

    pub(super) fn inputs(&self) -> Vec<Input> {
        let facts = self.visible();
        if self.kind == Kind::Pages {
            let page = |(at, facts): (usize, &[(u32, Fact)])| Input {
                name: at.to_string(),
                facts: (self.blocked_page != Some(at))
                    .then(|| facts.iter().map(|it| it.1).collect()),
            };
            return facts.chunks(PAGE_SIZE).enumerate().map(page).collect();
        }
        let input = |(at, &(number, fact)): (usize, &(u32, Fact))| {
            let copies = facts[..at].iter().filter(|it| it.1 == fact).count();
            let name = if self.kind == Kind::Table {
                format!("{fact:?} {copies}")
            } else {
                number.to_string()
            };
            Input { name, facts: Some(vec![fact]) }
        };
        facts.iter().enumerate().map(input).collect()
    }

    pub(super) fn write(&self, project: &Project) {
        for old in fs::read_dir(project.path("in")).into_iter().flatten().flatten() {
            if old.file_name() != "app.log" {
                fs::remove_file(old.path()).unwrap();
            }
        }
        let facts = self.visible();
        let lines = |facts: &[(u32, Fact)]| -> String {
            facts.iter().map(|it| it.1.text() + "\n").collect()
        };
        match self.kind {
            Kind::Log => {
                let mut rest = &facts[..];
                for (age, &(count, is_compressed)) in
                    (1..=self.rotated.len()).rev().zip(&self.rotated)
                {
                    let text = lines(rest.split_off(..count).unwrap());
                    match is_compressed {
                        true => project.write(&format!("in/app.log.{age}.gz"), gzip(&text)),
                        false => project.write(&format!("in/app.log.{age}"), text),
                    };
                }
                project.write("in/app.log", lines(rest));
            }
            Kind::Table => {
                let text = format!("kind,text\n{}", lines(&facts).replace("id=", "row,id="));
                project
                    .write("in/rows.csv", &text[..text.len() - usize::from(self.is_half_written)]);
            }
            Kind::Pages => {
                for Input { name, facts } in self.inputs() {
                    let items = facts
                        .map(|it| it.iter().map(|it| format!("<li>{}</li>", it.text())).collect());
                    let body: String = items.unwrap_or("<h1>Access denied</h1>".into());
                    project.write(
                        &format!("in/{name}.html"),
                        format!("<html><body>{body}</body></html>"),
                    );
                }
            }
            Kind::Feed => {
                let item = |(number, fact): &(u32, Fact)| {
                    format!("<item><guid>{number}</guid><title>{}</title></item>", fact.text())
                };
                let items: String = facts.iter().map(item).collect();
                project.write("in/feed.xml", format!("<rss><channel>{items}</channel></rss>"));
            }
        }
    }
}

/// One of few, so that values come back. Some need newer code.
fn value(random: &mut Rng) -> u32 {
    random.u32(1..4) + if random.u8(..10) == 0 { random.u32(1..3) * 1000 } else { 0 }
}

fn gzip(text: &str) -> Vec<u8> {
    let mut encoder = GzEncoder::new(Vec::new(), flate2::Compression::fast());
    encoder.write_all(text.as_bytes()).unwrap();
    encoder.finish().unwrap()
}
