//! The names of months and time zones.

/// How each month's name starts in English, German, Dutch, the Scandinavian languages, French,
/// Spanish, Portuguese, Italian and Russian.
const MONTHS: [&[&str]; 12] = [
    &["jan", "jän", "ene", "gen", "янв"],
    &["feb", "fév", "fev", "фев"],
    &["mar", "mär", "mrz", "mrt", "maa", "мар"],
    &["apr", "avr", "abr", "апр"],
    &["may", "mai", "mei", "maj", "mag", "мая", "май"],
    &["jun", "juin", "giu", "июн"],
    &["jul", "juil", "lug", "июл"],
    &["aug", "aoû", "aou", "ago", "авг"],
    &["sep", "set", "сен"],
    &["oct", "okt", "out", "ott", "окт"],
    &["nov", "ноя"],
    &["dec", "dez", "déc", "dic", "des", "дек"],
];

/// The month, from 1, that a lower-case word names.
pub(super) fn month(word: &str) -> Option<i64> {
    let is_named = |starts: &&[&str]| starts.iter().any(|start| word.starts_with(start));
    MONTHS.iter().position(is_named).map(|index| index as i64 + 1)
}

/// The weekday, from 1 for Monday, that a lower-case English word names.
pub(super) fn weekday(word: &str) -> Option<i8> {
    let names = ["monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday"];
    let index = names.iter().position(|name| word.len() >= 3 && name.starts_with(word))?;
    Some(index as i8 + 1)
}

/// Minutes east of UTC. `cst` is North American, as in RFC 822; `ist` has too many meanings.
pub(super) fn zone(word: &str) -> Option<i64> {
    let hours = match word {
        "hst" => -10,
        "akst" => -9,
        "pst" | "akdt" => -8,
        "mst" | "pdt" => -7,
        "cst" | "mdt" => -6,
        "est" | "cdt" => -5,
        "edt" | "ast" => -4,
        "adt" | "brt" | "art" => -3,
        "z" | "ut" | "utc" | "gmt" | "wet" => 0,
        "cet" | "mez" | "met" | "bst" | "west" | "wat" => 1,
        "cest" | "mesz" | "mest" | "eet" | "sast" => 2,
        "eest" | "msk" | "eat" => 3,
        "pkt" => 5,
        "wib" | "ict" => 7,
        "hkt" | "sgt" | "awst" | "pht" => 8,
        "jst" | "kst" => 9,
        "aest" => 10,
        "aedt" => 11,
        "nzst" => 12,
        "nzdt" => 13,
        "acst" => return Some(9 * 60 + 30),
        "acdt" => return Some(10 * 60 + 30),
        _ => return None,
    };
    Some(hours * 60)
}
