//! Dates as people spell them: found by their parts, not by a list of formats.

mod calendar;
mod parts;

use anyhow::{Result, anyhow};
use jiff::Timestamp;
use jiff::civil::Date;
use trommel_error::{Hint, clip, counted};

use self::parts::{MAX_LENGTH, Parts};

/// A year, a month and a day, not yet checked.
type Day = [i64; 3];

/// Reads a date as it would be read in a feed. Without a zone it is in UTC.
pub fn parse_date(text: &str) -> Result<Timestamp> {
    let problem = match Dates::default().read(text) {
        Ok(Reading { time, doubt: None }) => return Ok(time),
        Ok(Reading { doubt: Some(problem), .. }) | Err(problem) => problem,
    };
    Err(anyhow!("the date `{text}` {}", problem.fault()))
        .hint("write it as `2025-03-31` or `2025-03-31T18:00:00+02:00`")
}

/// The dates of one feed, which between them may show whether `03/04` is in March or April.
#[derive(Default)]
pub(super) struct Dates {
    spellings: Vec<String>,
    has_day_first: bool,
    has_month_first: bool,
}

struct Reading {
    time: Timestamp,
    doubt: Option<Problem>,
}

#[derive(Clone, Copy, PartialEq)]
enum Problem {
    Unreadable,
    Ambiguous,
    UnknownZone,
}

impl Dates {
    /// Gives `text` as [`Self::time`] will know it.
    pub(super) fn note(&mut self, text: Option<String>) -> Option<String> {
        let text = text?;
        let text = super::text::line(&super::text::without_controls(&text));
        if let Some(parts) = Parts::of(&text)
            && let [(first, 1..=2), (second, 1..=2), _] = parts.numbers[..]
        {
            self.has_day_first |= first > 12;
            self.has_month_first |= second > 12;
        }
        self.spellings.push(text.clone());
        Some(text)
    }

    pub(super) fn time(&self, text: &str) -> Option<Timestamp> {
        self.read(text).ok().map(|reading| reading.time)
    }

    /// A line for each kind of trouble with the dates noted.
    pub(super) fn warnings(&self) -> Vec<String> {
        let problem = |text| self.read(text).map_or_else(Some, |reading| reading.doubt);
        let problems: Vec<_> =
            self.spellings.iter().filter_map(|text| Some((problem(text)?, text))).collect();
        let warn = |kind: Problem| {
            let mut texts = problems.iter().filter(|(problem, _)| *problem == kind);
            let example = clip(texts.next()?.1, MAX_LENGTH);
            let outcome = if kind == Problem::UnknownZone { "read as UTC" } else { "left null" };
            let dates = counted(texts.count() + 1, "date");
            Some(format!("{dates} {outcome}: `{example}` {}", kind.fault()))
        };
        [Problem::Unreadable, Problem::Ambiguous, Problem::UnknownZone]
            .into_iter()
            .filter_map(warn)
            .collect()
    }

    fn read(&self, text: &str) -> Result<Reading, Problem> {
        let text = text.trim();
        if let Some(time) = standard(text) {
            return Ok(Reading { time, doubt: None });
        }
        let parts = Parts::of(text).ok_or(Problem::Unreadable)?;
        let time =
            date(self.day(&parts)?).and_then(|date| parts.on(date)).ok_or(Problem::Unreadable)?;
        let is_unsure = parts.has_unknown_zone && parts.offset.is_none();
        Ok(Reading { time, doubt: is_unsure.then_some(Problem::UnknownZone) })
    }

    fn day(&self, parts: &Parts) -> Result<Day, Problem> {
        let year = |(year, digits)| match (year, digits) {
            (..70, 2) => 2000 + year,
            (_, 2) => 1900 + year,
            _ => year,
        };
        Ok(match (&parts.numbers[..], parts.month) {
            (&[(year, 4), (month, _), (day, _)], _) | (&[(year, 4), (day, _)], Some(month)) => {
                [year, month, day]
            }
            (&[(day, 1..=2), last], Some(month)) => [year(last), month, day],
            (&[(first, 1..=2), (second, 1..=2), last], _) => {
                self.choose([year(last), second, first], [year(last), first, second], parts)?
            }
            (&[(packed, 8)], None) => [packed / 10_000, packed / 100 % 100, packed % 100],
            (&[(year, 4)], Some(month)) => [year, month, 1],
            (&[(year, 4), (month, 2)], None) if !parts.has_words => [year, month, 1],
            (&[(year, 4)], None) if !parts.has_words => [year, 1, 1],
            _ => return Err(Problem::Unreadable),
        })
    }

    /// Which of two readings of `03/04/2025` is meant.
    fn choose(&self, day_first: Day, month_first: Day, parts: &Parts) -> Result<Day, Problem> {
        let is_on_weekday = |day| {
            date(day)
                .is_some_and(|date| Some(date.weekday().to_monday_one_offset()) == parts.weekday)
        };
        let clues = [
            (date(day_first).is_some(), date(month_first).is_some()),
            (parts.has_dots || day_first == month_first, false),
            (is_on_weekday(day_first), is_on_weekday(month_first)),
            (self.has_day_first, self.has_month_first),
        ];
        match clues.into_iter().find(|(for_day, for_month)| for_day != for_month) {
            Some((true, _)) => Ok(day_first),
            Some(_) => Ok(month_first),
            None if date(day_first).is_none() => Err(Problem::Unreadable),
            None => Err(Problem::Ambiguous),
        }
    }
}

fn date([year, month, day]: Day) -> Option<Date> {
    // Generators write the year 1 for no date at all.
    let year = i16::try_from(year).ok().filter(|year| *year >= 1000)?;
    Date::new(year, month.try_into().ok()?, day.try_into().ok()?).ok()
}

/// ISO 8601 with an offset, or seconds or milliseconds since 1970.
fn standard(text: &str) -> Option<Timestamp> {
    let time = match (text.parse::<i64>(), text.len()) {
        (Ok(seconds), 9 | 10) => Timestamp::from_second(seconds),
        (Ok(milliseconds), 13) => Timestamp::from_millisecond(milliseconds),
        _ => text.parse(),
    };
    const YEAR_1000: i64 = -30_610_224_000;
    time.ok().filter(|time| time.as_second() >= YEAR_1000)
}

impl Problem {
    fn fault(self) -> &'static str {
        match self {
            Self::Unreadable => "cannot be read",
            Self::Ambiguous => "could have the day or the month first",
            Self::UnknownZone => "has an unknown time zone",
        }
    }
}
