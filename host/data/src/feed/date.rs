//! Dates as people spell them: found by their parts, not by a list of formats.

use anyhow::{Result, anyhow};
use jiff::civil::Date;
use jiff::tz::Offset;
use jiff::{SignedDuration, Timestamp};
use trommel_error::{Hint, clip, counted};

use super::calendar;

/// Longer text is not a date.
const MAX_LENGTH: usize = 100;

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
#[derive(Clone, Default)]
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

#[derive(Clone, Copy, PartialEq)]
enum Piece<'a> {
    Digits(&'a str),
    Word(&'a str),
    Mark(char),
}

/// What a spelling holds, before its numbers are told apart.
#[derive(Default)]
struct Parts {
    /// Those outside the time, each with its count of digits.
    numbers: Vec<(i64, usize)>,
    month: Option<i64>,
    has_dots: bool,
    has_words: bool,
    /// Seconds since midnight.
    time: Option<i64>,
    /// Minutes east of UTC.
    offset: Option<i64>,
    has_unknown_zone: bool,
}

impl Dates {
    pub(super) fn note(&mut self, text: &str) {
        if text.is_empty() {
            return;
        }
        if let Some(parts) = Parts::of(text)
            && let [(first, 1..=2), (second, 1..=2), _] = parts.numbers[..]
        {
            self.has_day_first |= first > 12;
            self.has_month_first |= second > 12;
        }
        self.spellings.push(text.to_owned());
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
        let time = parts.on(self.day(&parts)?).ok_or(Problem::Unreadable)?;
        let is_unsure = parts.has_unknown_zone && parts.offset.is_none();
        Ok(Reading { time, doubt: is_unsure.then_some(Problem::UnknownZone) })
    }

    /// The year, month and day.
    fn day(&self, parts: &Parts) -> Result<[i64; 3], Problem> {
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
                if self.is_day_first(first, second, parts)? {
                    [year(last), second, first]
                } else {
                    [year(last), first, second]
                }
            }
            (&[(packed, 8)], None) => [packed / 10_000, packed / 100 % 100, packed % 100],
            (&[(year, 4)], Some(month)) => [year, month, 1],
            (&[(year, 4), (month, 2)], None) if !parts.has_words => [year, month, 1],
            (&[(year, 4)], None) if !parts.has_words => [year, 1, 1],
            _ => return Err(Problem::Unreadable),
        })
    }

    fn is_day_first(&self, first: i64, second: i64, parts: &Parts) -> Result<bool, Problem> {
        if first > 12 || second > 12 || first == second {
            Ok(first > 12)
        } else if self.has_day_first != self.has_month_first {
            Ok(self.has_day_first)
        } else if parts.has_dots {
            Ok(true)
        } else {
            Err(Problem::Ambiguous)
        }
    }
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

impl Parts {
    fn of(text: &str) -> Option<Self> {
        use Piece::{Digits, Mark, Word};
        if text.len() > MAX_LENGTH {
            return None;
        }
        // What is in brackets only repeats the zone.
        let text = text.split(['(', '[']).next()?.to_lowercase().replace(".m.", "m");
        let pieces = pieces(&text);
        let mut parts = Self::default();
        let mut rest = &pieces[..];
        loop {
            let follows_time = parts.time.is_some();
            rest = match *rest {
                [] => return Some(parts),
                [Digits(hour), Mark(':') | Word("h"), Digits(minute), ref rest @ ..]
                    if !follows_time =>
                {
                    parts.read_time(hour, minute, rest)?
                }
                [Mark(sign @ ('+' | '-')), Digits(digits), ref rest @ ..]
                    if parts.expects_offset() =>
                {
                    parts.read_offset(sign, digits, rest)?
                }
                [Digits(digits), ref rest @ ..] => {
                    parts.numbers.push((digits.parse().ok()?, digits.len()));
                    rest
                }
                [Word(word), ref rest @ ..] => {
                    parts.read_word(word);
                    rest
                }
                [Mark(mark), ref rest @ ..] => {
                    parts.has_dots |= mark == '.' && parts.numbers.len() == 1;
                    rest
                }
            };
        }
    }

    fn read_time<'a>(
        &mut self,
        hour: &str,
        minute: &str,
        rest: &'a [Piece<'a>],
    ) -> Option<&'a [Piece<'a>]> {
        use Piece::{Digits, Mark, Word};
        let (second, rest) = match *rest {
            [Mark(':'), Digits(second), Mark('.'), Digits(_), ref rest @ ..]
            | [Mark(':'), Digits(second), ref rest @ ..] => (second, rest),
            _ => ("0", rest),
        };
        let below =
            |digits: &str, limit| digits.parse::<i64>().ok().filter(|number| *number < limit);
        let (hour, rest) = match (below(hour, 25)?, rest) {
            (12, [Word("am"), rest @ ..]) => (0, rest),
            (hour @ ..12, [Word("pm"), rest @ ..]) => (hour + 12, rest),
            (hour, [Word("am" | "pm" | "h" | "uhr"), rest @ ..]) | (hour, rest) => (hour, rest),
        };
        self.time = Some(hour * 3600 + below(minute, 60)? * 60 + below(second, 61)?.min(59));
        Some(rest)
    }

    /// A dash is a sign only after the time, and not inside a date that follows the time.
    fn expects_offset(&self) -> bool {
        let has_day = self.numbers.len() + usize::from(self.month.is_some()) >= 3;
        let is_like_ctime = self.month.is_some() && self.numbers.len() == 1;
        has_day || (self.time.is_some() && (is_like_ctime || self.numbers.is_empty()))
    }

    fn read_offset<'a>(
        &mut self,
        sign: char,
        digits: &str,
        rest: &'a [Piece<'a>],
    ) -> Option<&'a [Piece<'a>]> {
        let number = digits.parse::<i64>().ok()?;
        let (hours, minutes, rest) = match *rest {
            // `31/03/2025 - 18:00`: this dash only leads to the time.
            [Piece::Mark(':'), Piece::Digits(minute), ref rest @ ..]
                if self.time.is_none() && sign == '-' =>
            {
                return self.read_time(digits, minute, rest);
            }
            [Piece::Mark(':'), Piece::Digits(minutes), ref rest @ ..] => {
                (number, minutes.parse().ok()?, rest)
            }
            _ if digits.len() > 2 => (number / 100, number % 100, rest),
            _ => (number, 0, rest),
        };
        let minutes = (hours < 24 && minutes < 60).then(|| hours * 60 + minutes)?;
        self.offset = Some(if sign == '-' { -minutes } else { minutes });
        Some(rest)
    }

    fn read_word(&mut self, word: &str) {
        self.has_words = true;
        // The last one counts, because the `mar` before it is a Tuesday.
        if let Some(month) = calendar::month(word) {
            self.month = Some(month);
        } else if let Some(offset) = calendar::zone(word) {
            self.offset.get_or_insert(offset);
        } else {
            self.has_unknown_zone |= self.time.is_some() && !self.numbers.is_empty();
        }
    }

    fn on(&self, [year, month, day]: [i64; 3]) -> Option<Timestamp> {
        // Generators write the year 1 for no date at all.
        let year = i16::try_from(year).ok().filter(|year| *year >= 1000)?;
        let date = Date::new(year, month.try_into().ok()?, day.try_into().ok()?).ok()?;
        let seconds = self.time.unwrap_or(0) - self.offset.unwrap_or(0) * 60;
        let midnight = Offset::UTC.to_timestamp(date.into()).ok()?;
        midnight.checked_add(SignedDuration::from_secs(seconds)).ok()
    }
}

fn pieces(text: &str) -> Vec<Piece<'_>> {
    let mut pieces = Vec::new();
    let mut rest = text.trim_start();
    while let Some(first) = rest.chars().next() {
        let run =
            |is_part: fn(char) -> bool| &rest[..rest.find(|c| !is_part(c)).unwrap_or(rest.len())];
        let (digits, word) = (run(|c| c.is_ascii_digit()), run(char::is_alphabetic));
        pieces.push(match (digits, word) {
            ("", "") => Piece::Mark(first),
            ("", word) => Piece::Word(word),
            (digits, _) => Piece::Digits(digits),
        });
        rest = rest[first.len_utf8().max(digits.len()).max(word.len())..].trim_start();
    }
    pieces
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
