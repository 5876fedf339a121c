//! Tool names that every provider of models accepts, and that no two tools share.

use std::collections::{BTreeMap, HashSet};

use crate::Origin;

const MAX_LENGTH: usize = 64;

/// A tool's wish for a name.
#[derive(Debug)]
pub(crate) struct Claim<'a> {
    pub(crate) plugin: &'a str,
    pub(crate) tool: &'a str,
    pub(crate) origin: Origin,
}

/// The nearest name that starts with a letter or `_` and goes on with those, digits or `-`.
pub(crate) fn valid(name: &str) -> String {
    let allowed = |c: char| if c.is_ascii_alphanumeric() || c == '-' { c } else { '_' };
    let lead = (!name.starts_with(|c| allowed(c) == '_' || c.is_ascii_alphabetic())).then_some('_');
    lead.into_iter().chain(name.chars().map(allowed)).take(MAX_LENGTH).collect()
}

/// A name for each claim, and a warning for each name that is not the one asked for.
///
/// Plugins of one origin that want the same name all lose it. Were one to win, dropping in a file
/// could quietly redirect the calls meant for another.
pub(crate) fn assign(claims: &[Claim]) -> (Vec<String>, Vec<String>) {
    let mut rivals = BTreeMap::<String, Vec<usize>>::new();
    for (index, claim) in claims.iter().enumerate() {
        rivals.entry(valid(claim.tool)).or_default().push(index);
    }
    let mut taken: HashSet<String> = rivals.keys().cloned().collect();
    let mut names = vec![String::new(); claims.len()];
    let mut warnings = Vec::new();
    for (wanted, rivals) in rivals {
        let origin = |index: usize| claims[index].origin;
        for &index in &rivals {
            let wins = rivals.iter().all(|&other| other == index || origin(index) < origin(other));
            names[index] = if wins { wanted.clone() } else { qualify(&claims[index], &mut taken) };
        }
        let Claim { plugin, tool, .. } = claims[rivals[0]];
        if rivals.len() > 1 {
            let each =
                rivals.iter().map(|&it| format!("`{}` from `{}`", names[it], claims[it].plugin));
            let each = each.collect::<Vec<_>>().join(", ");
            warnings.push(format!("several tools want the name `{wanted}`, so they are {each}"));
        } else if tool != wanted {
            let tool = trommel_error::clip(tool, 2 * MAX_LENGTH);
            warnings
                .push(format!("`{tool}` from `{plugin}` is not a valid name, so it is `{wanted}`"));
        }
    }
    (names, warnings)
}

fn qualify(claim: &Claim, taken: &mut HashSet<String>) -> String {
    let qualified = valid(&format!("{}_{}", claim.plugin, claim.tool));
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
        let (names, _) = assign(&claims);
        assert_eq!(names.iter().collect::<HashSet<_>>().len(), claims.len());
        for name in names {
            assert!(name.len() <= MAX_LENGTH, "{name}");
            assert!(name.starts_with(|c: char| c.is_ascii_alphabetic() || c == '_'), "{name}");
            assert!(name.chars().all(|c| c.is_ascii_alphanumeric() || "_-".contains(c)), "{name}");
        }
    }
}
