//! The numbers and words of a date, in whatever order and language they come.

use jiff::civil::Date;
use jiff::tz::Offset;
use jiff::{SignedDuration, Timestamp};

use super::calendar;

/// Longer text is not a date.
pub(super) const MAX_LENGTH: usize = 100;

#[derive(Clone, Copy, PartialEq)]
enum Piece<'a> {
    Digits(&'a str),
    Word(&'a str),
    Mark(char),
}

/// What a spelling holds, before its numbers are told apart.
#[derive(Default)]
pub(super) struct Parts {
    /// Those outside the time, each with its count of digits.
    pub(super) numbers: Vec<(i64, usize)>,
    pub(super) month: Option<i64>,
    pub(super) weekday: Option<i8>,
    pub(super) has_dots: bool,
    pub(super) has_words: bool,
    /// Seconds since midnight.
    time: Option<i64>,
    /// Minutes east of UTC.
    pub(super) offset: Option<i64>,
    pub(super) has_unknown_zone: bool,
}

impl Parts {
    pub(super) fn of(text: &str) -> Option<Self> {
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
        self.weekday = self.weekday.or(calendar::weekday(word));
        // The last one counts, because the `mar` before it is a Tuesday.
        if let Some(month) = calendar::month(word) {
            self.month = Some(month);
        } else if let Some(offset) = calendar::zone(word) {
            self.offset.get_or_insert(offset);
        } else {
            self.has_unknown_zone |= self.time.is_some() && !self.numbers.is_empty();
        }
    }

    pub(super) fn on(&self, date: Date) -> Option<Timestamp> {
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
