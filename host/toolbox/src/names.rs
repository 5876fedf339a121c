//! Tool names that every provider of models accepts, and that no two tools share.

use std::collections::{BTreeMap, HashSet};

use serde::{Deserialize, Serialize};

use crate::Origin;

const MAX_LENGTH: usize = 64;
/// The first release had no such tools, so a plugin that was installed then may have their names.
const LATER_BUNDLED: [&str; 2] = ["read_observation", "write_file"];

/// The names that tools have been given, so that no newcomer changes them.
#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Held {
    names: BTreeMap<String, Owner>,
}

#[derive(Clone, PartialEq, Serialize, Deserialize)]
struct Owner {
    /// `None` for trommel itself.
    plugin: Option<String>,
    tool: String,
}

impl Held {
    /// Frees the names of the plugins that are gone.
    pub(crate) fn retain(&mut self, is_there: impl Fn(&str) -> bool) {
        self.names.retain(|_, owner| owner.plugin.as_deref().is_none_or(&is_there));
    }
}

/// A tool's wish for a name.
#[derive(Debug)]
pub(crate) struct Claim<'a> {
    pub(crate) plugin: &'a str,
    pub(crate) tool: &'a str,
    pub(crate) origin: Origin,
}

impl Claim<'_> {
    /// Of those that want a free name, the lowest gets it.
    fn rank(&self) -> u8 {
        match self.origin {
            Origin::Bundled if !LATER_BUNDLED.contains(&self.tool) => 0,
            Origin::Installed | Origin::Mcp => 1,
            Origin::Bundled => 2,
            Origin::Temporary => 3,
        }
    }

    /// `None` if its name need not be remembered.
    fn owner(&self) -> Option<Owner> {
        let plugin = self.origin.is_added().then(|| self.plugin.into());
        matches!(self.rank(), 1 | 2).then(|| Owner { plugin, tool: self.tool.into() })
    }
}

/// The nearest name that starts with a letter or `_` and goes on with those, digits or `-`.
pub(crate) fn valid(name: &str) -> String {
    let allowed = |c: char| if c.is_ascii_alphanumeric() || c == '-' { c } else { '_' };
    let lead = (!name.starts_with(|c| allowed(c) == '_' || c.is_ascii_alphabetic())).then_some('_');
    lead.into_iter().chain(name.chars().map(allowed)).take(MAX_LENGTH).collect()
}

/// A name for each claim, and a warning for each name that is not the one asked for.
///
/// A name that is `held` stays. Newcomers that want the same name all lose it, as nothing says
/// which of them the calls are meant for.
pub(crate) fn assign(claims: &[Claim], held: &mut Held) -> (Vec<String>, Vec<String>) {
    let mut rivals = BTreeMap::<String, Vec<usize>>::new();
    for (index, claim) in claims.iter().enumerate() {
        rivals.entry(valid(claim.tool)).or_default().push(index);
    }
    let owners: Vec<_> = claims.iter().map(Claim::owner).collect();
    let mut names = vec![String::new(); claims.len()];
    for (name, owner) in &held.names {
        let is_bundled =
            rivals.get(name).is_some_and(|all| all.iter().any(|&it| claims[it].rank() == 0));
        if let Some(index) = owners.iter().position(|it| it.as_ref() == Some(owner) && !is_bundled)
        {
            names[index].clone_from(name);
        }
    }
    let mut taken: HashSet<String> = rivals.keys().chain(held.names.keys()).cloned().collect();
    let mut warnings = Vec::new();
    for (wanted, rivals) in rivals {
        let unnamed: Vec<_> = rivals.iter().copied().filter(|&it| names[it].is_empty()).collect();
        for &index in &unnamed {
            let rank = claims[index].rank();
            let wins = (rank == 0 || !held.names.contains_key(&wanted))
                && unnamed.iter().all(|&other| other == index || rank < claims[other].rank());
            names[index] = if wins { wanted.clone() } else { qualify(&claims[index], &mut taken) };
        }
        warnings.extend(warning(&wanted, &rivals, claims, &names));
    }
    for (owner, name) in owners.into_iter().zip(&names) {
        // A bundled tool that only one command has does not rename a plugin's for the others.
        if let Some(owner) = owner.filter(|owner| !held.names.values().any(|it| it == owner)) {
            held.names.insert(name.clone(), owner);
        }
    }
    (names, warnings)
}

fn warning(wanted: &str, rivals: &[usize], claims: &[Claim], names: &[String]) -> Option<String> {
    // Servers often share names, and adding one has said what its tools are called.
    let is_noteworthy =
        |&it: &usize| claims[it].origin != Origin::Mcp && names[it] != claims[it].tool;
    let first = rivals.iter().copied().find(is_noteworthy)?;
    if rivals.len() > 1 {
        let each = rivals.iter().map(|&it| format!("`{}` from `{}`", names[it], claims[it].plugin));
        let each = each.collect::<Vec<_>>().join(", ");
        return Some(format!("several tools want the name `{wanted}`, so they are {each}"));
    }
    let Claim { plugin, tool, .. } = claims[first];
    let (clipped, name) = (trommel_error::clip(tool, 2 * MAX_LENGTH), &names[first]);
    (tool != wanted)
        .then(|| format!("`{clipped}` from `{plugin}` is not a valid name, so it is `{name}`"))
}

fn qualify(claim: &Claim, taken: &mut HashSet<String>) -> String {
    let plugin = if claim.origin == Origin::Bundled { "trommel" } else { claim.plugin };
    let qualified = valid(&format!("{plugin}_{}", claim.tool));
    let mut name = qualified.clone();
    let mut number = 1;
    while !taken.insert(name.clone()) {
        number += 1;
        let suffix = format!("_{number}");
        name = format!("{}{suffix}", &qualified[..qualified.len().min(MAX_LENGTH - suffix.len())]);
    }
    name
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn names_are_valid_and_distinct_whatever_is_asked_for() {
        let long = "x".repeat(70);
        let words = ["a", "a_a", "a a", "", "1", "-", "é", "a_a_2", &long];
        let pairs = words.iter().flat_map(|plugin| words.iter().map(move |tool| (plugin, tool)));
        let claims: Vec<_> =
            pairs.map(|(plugin, tool)| Claim { plugin, tool, origin: Origin::Installed }).collect();
        let (names, _) = assign(&claims, &mut Held::default());
        assert_eq!(names.iter().collect::<HashSet<_>>().len(), claims.len());
        for name in names {
            assert!(name.len() <= MAX_LENGTH, "{name}");
            assert!(name.starts_with(|c: char| c.is_ascii_alphabetic() || c == '_'), "{name}");
            assert!(name.chars().all(|c| c.is_ascii_alphanumeric() || "_-".contains(c)), "{name}");
        }
    }

    #[test]
    fn no_newcomer_changes_a_name_in_any_order_of_arrival() {
        let words = ["a", "b", "a_a", "a_b", "b_a", "a_a_2"];
        for start in 0..words.len().pow(2) {
            let (mut claims, mut held, mut before) = (Vec::new(), Held::default(), Vec::new());
            // 7 has no factor in common with 36, so each pair comes once.
            for pair in (0..36).map(|step| (start + 7 * step) % 36) {
                claims.push(Claim {
                    plugin: words[pair / 6],
                    tool: words[pair % 6],
                    origin: Origin::Installed,
                });
                let (names, _) = assign(&claims, &mut held);
                assert_eq!(names[..before.len()], before);
                assert_eq!(names.iter().collect::<HashSet<_>>().len(), names.len());
                before = names;
            }
        }
    }
}
