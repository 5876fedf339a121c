//! What an output must hold, by the rules of `docs/runs.md`.

use std::collections::BTreeMap;

use super::sources::{Fact, Input, Kind};

pub(super) struct Oracle {
    kind: Kind,
    is_keyed: bool,
    is_database: bool,
    /// By what a row is known by, with the time at which it was read.
    rows: BTreeMap<String, (Vec<Fact>, u32)>,
    read: BTreeMap<String, Input>,
    /// With the time at which each was read.
    quarantine: BTreeMap<String, (Input, u32)>,
    time: u32,
}

impl Oracle {
    pub(super) fn new(kind: Kind, is_keyed: bool, is_database: bool) -> Self {
        let (rows, read, quarantine) = Default::default();
        Self { kind, is_keyed, is_database, rows, read, quarantine, time: 0 }
    }

    pub(super) fn run(&mut self, inputs: &[Input], code: u32, redo: bool) {
        for input in inputs {
            if self.read.insert(input.name.clone(), input.clone()).as_ref() != Some(input) || redo {
                self.time += 1;
                self.extract(input.clone(), self.time, code);
            }
        }
        if self.is_keyed && self.kind == Kind::Table {
            self.read
                .retain(|_, old| inputs.contains(old) || self.quarantine.contains_key(&old.name));
        }
        for (input, time) in self.quarantine.clone().into_values().filter(|_| !redo) {
            self.extract(input, time, code);
        }
    }

    fn extract(&mut self, input: Input, time: u32, code: u32) {
        let Some(facts) =
            input.facts.clone().filter(|it| it.iter().all(|it| it.needs_code() <= code))
        else {
            self.quarantine.insert(input.name.clone(), (input, time));
            return;
        };
        self.quarantine.remove(&input.name);
        if !self.is_keyed && (self.is_database || matches!(self.kind, Kind::Log | Kind::Table)) {
            self.rows.insert(input.name, (facts, time));
            return;
        }
        for fact in facts {
            let identity = if self.is_keyed { fact.id.to_string() } else { format!("{fact:?}") };
            if self.rows.get(&identity).is_none_or(|(_, written)| *written <= time) {
                self.rows.insert(identity, (vec![fact], time));
            }
        }
    }

    /// The input has turned out to be half of a row.
    pub(super) fn retract(&mut self, input: &Input) {
        self.rows.remove(&input.name);
        self.read.remove(&input.name);
    }

    pub(super) fn lose_journal(&mut self) {
        self.read.clear();
        self.quarantine.clear();
    }

    pub(super) fn has_quarantine(&self) -> bool {
        !self.quarantine.is_empty()
    }

    /// Sorted.
    pub(super) fn facts(&self) -> Vec<Fact> {
        let mut facts: Vec<_> = self.rows.values().flat_map(|(facts, _)| facts).copied().collect();
        facts.sort();
        facts
    }
}
