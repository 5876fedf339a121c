//! The names of months and time zones.

use std::collections::HashMap;
use std::sync::LazyLock;

/// Each month's names and usual abbreviations in English, German, Dutch, the Scandinavian
/// languages, French, Spanish, Portuguese, Italian and Russian.
const MONTHS: [&str; 12] = [
    "jan january januar januari jän jänner janv janvier ene enero janeiro gen genn gennaio янв январь января",
    "feb febr february februar februari feber fév févr février fev fevr fevrier febrero fevereiro febbraio фев февр февраль февраля",
    "mar march mär märz maerz mrz mrt maa maart mars marts marzo março мар март марта",
    "apr april avr avril abr abril aprile апр апрель апреля",
    "may mai mei maj mayo maio mag magg maggio май мая",
    "jun june juni juin junio junho giu giugno июн июнь июня",
    "jul july juli juil juill juillet julio julho lug luglio июл июль июля",
    "aug august augustus augusti aoû août aou aout ago agosto авг август августа",
    "sep sept september septembre septiembre set sett setiembre setembro settembre сен сент сентябрь сентября",
    "oct october octobre octubre okt oktober out outubro ott ottobre окт октябрь октября",
    "nov november novembre noviembre novembro ноя нояб ноябрь ноября",
    "dec december dez dezember dezembro déc décembre decembre dic diciembre dicembre des desember дек декабрь декабря",
];

/// The month, from 1, that a lower-case word names.
pub(super) fn month(word: &str) -> Option<i64> {
    static BY_NAME: LazyLock<HashMap<&str, i64>> = LazyLock::new(|| {
        let named =
            |(names, month): (&'static str, i64)| names.split(' ').map(move |it| (it, month));
        MONTHS.into_iter().zip(1..).flat_map(named).collect()
    });
    BY_NAME.get(word).copied()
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
