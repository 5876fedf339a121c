//! What an author is asked to write, and how that is put to it.

use std::collections::HashSet;

use serde_json::{Value, json};
use trommel_compile::{Language, Role};
use trommel_error::clip;
use trommel_read::{Item, Kind, split_listing};
use trommel_schema::{FilledBy, Schema};
use trommel_vet::{Focus, Input, choose};

use crate::example::{Example, place, shown_url};
use crate::pipeline::{input, spread};
use crate::reading::Reading;
use crate::sites::Group;
use crate::{Version, prompt};

/// How many inputs of each sort are examined closely: the unusual ones, and a fair sample.
const VETTED: usize = 300;
/// How many message shapes are shown, and how many sites.
const MOST_SHAPES: usize = 160;
const MOST_SITES: usize = 5;
const MOST_LISTING_CHARS: usize = 2500;
const MOST_KNOWN_CHARS: usize = 2000;

pub(crate) struct AuthoringTask {
    pub(crate) schema: Schema,
    pub(crate) kind: Kind,
    pub(crate) language: Language,
    /// The inputs that the code is tried on. Its author is shown only the first few.
    pub(super) inputs: Vec<Item>,
    pub(super) shown: usize,
    /// How many of the first inputs are examined closely. The rest need only give valid records.
    pub(super) vetted: usize,
    /// What the user knows to be right.
    pub(super) known: Vec<Example>,
    pub(crate) revision: Option<Revision>,
    /// The positions of `inputs`, in the order of their source.
    pub(super) source_order: Vec<usize>,
    /// The sites or shapes among `inputs`.
    pub(super) groups: Vec<Group>,
    /// Second readings that were made already, by the text of their inputs.
    pub(crate) readings: Vec<(String, Reading)>,
    /// The code is for one site among several, whose judged fields are settled.
    pub(crate) is_for_one_site: bool,
}

/// A change to an extractor that exists.
pub(crate) struct Revision {
    pub(crate) current: Version,
    pub(crate) component: Vec<u8>,
    /// Completes "it must change, because …".
    pub(crate) reason: String,
    /// Saved examples that the new code must still meet.
    pub(crate) examples: Vec<Example>,
    /// Whether the reason is in the inputs, so that the old profile still holds.
    pub(crate) is_heal: bool,
}

impl AuthoringTask {
    /// The inputs to show are taken from those at `urgent`, if there are any.
    pub(crate) fn new(
        schema: Schema,
        kind: Kind,
        language: Language,
        pool: Vec<Item>,
        urgent: &[usize],
        mut groups: Vec<Group>,
        known: Vec<Example>,
    ) -> Self {
        let all: Vec<Input> = pool.iter().map(|item| input(kind, &item.text)).collect();
        let unusual = choose(&all, VETTED);
        let most_shown = if kind.is_rows() {
            16
        } else if kind.is_document() {
            3
        } else {
            4
        };
        let differing = |among: &[usize], count| {
            let inputs: Vec<Input> = among.iter().map(|&position| all[position]).collect();
            choose(&inputs, count).into_iter().map(|nth| among[nth]).collect::<Vec<_>>()
        };
        // The first input of each group that is to be shown and has none among `shown`.
        let firsts = |shown: &[usize]| {
            let is_wanted = |at: &&usize| urgent.is_empty() || urgent.binary_search(at).is_ok();
            let missing = groups
                .iter()
                .filter(|it| shown.iter().all(|at| it.positions.binary_search(at).is_err()));
            missing
                .filter_map(|it| it.positions.iter().find(is_wanted).copied())
                .collect::<Vec<_>>()
        };
        let mut shown = match urgent {
            _ if kind.is_page() && groups.len() > 2 => differing(&firsts(&[]), MOST_SITES),
            [] => unusual.iter().copied().take(most_shown).collect(),
            _ => differing(urgent, most_shown),
        };
        if groups.len() <= 2 || !kind.is_page() {
            shown.extend(differing(&firsts(&shown), MOST_SHAPES - shown.len()));
        }

        let mut placed = HashSet::new();
        let lasts = groups.iter().filter_map(|it| it.positions.last().copied());
        let close =
            shown.iter().copied().chain(unusual).chain(spread(pool.len(), VETTED)).chain(lasts);
        let mut order: Vec<usize> = close.filter(|&position| placed.insert(position)).collect();
        let vetted = order.len();
        order.extend((0..pool.len()).filter(|position| !placed.contains(position)));
        let mut source_order = vec![0; order.len()];
        order.iter().enumerate().for_each(|(new, &old)| source_order[old] = new);
        for positions in groups.iter_mut().map(|it| &mut it.positions) {
            positions.iter_mut().for_each(|at| *at = source_order[*at]);
            positions.sort_unstable();
        }
        let mut pool = pool;
        let inputs =
            order.into_iter().map(|position| std::mem::take(&mut pool[position])).collect();
        let (shown, readings) = (shown.len(), Vec::new());
        Self {
            schema,
            kind,
            language,
            inputs,
            shown,
            vetted,
            known,
            revision: None,
            source_order,
            groups,
            readings,
            is_for_one_site: false,
        }
    }

    /// Whether this is the general extractor of several sites, each of which can be mended apart.
    pub(super) fn is_across_sites(&self) -> bool {
        self.kind.is_page() && self.groups.len() > 1
    }

    pub(super) fn focus(&self) -> Focus {
        Focus::of(self.schema.json())
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.inputs.is_empty()
    }

    /// The properties that are left to a model before the author has said anything.
    pub(super) fn judged(&self) -> Vec<String> {
        let before = self.revision.as_ref().map(|revision| &revision.current.manifest.judged[..]);
        judged_fields(&self.schema, before.unwrap_or_default())
    }

    /// The properties that the author may hand to a model. A heal cannot start spending tokens.
    pub(super) fn undecided(&self) -> Vec<&str> {
        let may_choose = !self.is_for_one_site
            && !self.revision.as_ref().is_some_and(|revision| revision.is_heal);
        let fields = self.schema.fields().iter().filter(|field| field.by == FilledBy::Unmarked);
        fields.filter(|_| may_choose).map(|field| field.name.as_str()).collect()
    }

    pub(super) fn system_prompt(&self) -> String {
        let guide = self.language.guide(Role::Extractor).trim();
        prompt::render("author-system", json!({ "language": self.language, "guide": guide }))
    }

    /// `evidence` says what is wrong with the current version, if this is a revision.
    pub(super) fn brief(&self, evidence: &str) -> String {
        let budget = if self.kind.is_document() { 48_000 } else { 16_000.max(self.shown * 300) };
        let budget = if self.is_across_sites() { 12_000 * (self.shown + 1) } else { budget };
        let shown = &self.inputs[..self.shown];
        let parts = |text| if self.kind.is_page() { split_listing(text) } else { (text, None) };
        let inputs: Vec<Input> =
            shown.iter().map(|it| input(self.kind, parts(&it.text).0)).collect();
        let samples = shown.iter().zip(self.focus().samples(&inputs, budget)).map(|(item, text)| {
            let known = self.known.iter().find(|example| example.input == item.text);
            let records = known.map(|known| {
                clip(&json!(known.records).to_string(), MOST_KNOWN_CHARS).into_owned()
            });
            let url = shown_url(item, self.kind);
            let listing = parts(&item.text).1.map(|entry| clip(entry, MOST_LISTING_CHARS));
            json!({ "origin": place(item), "url": url, "text": text, "listing": listing, "records": records })
        });
        let revision = self.revision.as_ref().map(|revision| {
            json!({
                "code": revision.current.source.trim(),
                "reason": revision.reason,
                "evidence": evidence,
                "may_decline": revision.is_heal,
            })
        });
        let values = json!({
            "schema": format!("{:#}", self.schema.json()),
            "judged": self.judged(),
            "undecided": self.undecided(),
            "kind": self.kind,
            "converted": shown.iter().any(|item| trommel_vet::is_converted(&item.text)),
            "language": self.language,
            "total": self.inputs.len(),
            "groups": self.groups.len(),
            "samples": samples.collect::<Value>(),
            "revision": revision,
        });
        prompt::render("author-brief", values)
    }
}

/// The properties that a model fills: those marked so, and the unmarked ones among `chosen`.
pub(crate) fn judged_fields(schema: &Schema, chosen: &[String]) -> Vec<String> {
    let judged = schema.fields().iter().filter(|field| match field.by {
        FilledBy::Model => true,
        FilledBy::Unmarked => chosen.contains(&field.name),
        FilledBy::Code => false,
    });
    judged.map(|field| field.name.clone()).collect()
}

/// The schema of what the code emits.
pub(crate) fn code_part(schema: &Schema, judged: &[String]) -> anyhow::Result<Schema> {
    if judged.is_empty() { Ok(schema.clone()) } else { schema.without(judged) }
}
