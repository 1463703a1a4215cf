//! Java's `SimpleDateFormat` masks, for reading. Names are English.
//!
//! Java takes many masks and texts that give another date than the one meant. Those are refused.

use super::{
    DateProblem, ParsedDate, calendar,
    cursor::{DateCursor, OffsetStyle},
};
use crate::{
    step::Type,
    value::{KeyAndError, MaskChar, bad_mask, mask_characters},
};

const MONTHS: [&str; 12] = [
    "January",
    "February",
    "March",
    "April",
    "May",
    "June",
    "July",
    "August",
    "September",
    "October",
    "November",
    "December",
];
/// From the weekday of 1970-01-01.
const WEEKDAYS: [&str; 7] = ["Thursday", "Friday", "Saturday", "Sunday", "Monday", "Tuesday", "Wednesday"];
/// The zones of RFC 822, which feeds use, and Europe's, in hours east of UTC. The rest are too often ambiguous.
#[rustfmt::skip]
const ZONES: [(&str, i32); 14] = [
    ("EST", -5), ("EDT", -4), ("CST", -6), ("CDT", -5), ("MST", -7), ("MDT", -6), ("PST", -8), ("PDT", -7),
    ("WET", 0), ("WEST", 1), ("CET", 1), ("CEST", 2), ("EET", 2), ("EEST", 3),
];

/// As in Java, a year of two digits lies between 80 years ago and 20 years ahead.
const SHORT_YEARS_AGO: u32 = 80;

/// Stands in [`DateMask::letters`] for a part that the mask does not have.
const NO_LETTER: char = ' ';

/// A compiled date mask.
#[derive(Clone, Debug)]
pub struct DateMask {
    text: String,
    items: Vec<MaskItem>,
    /// The letter that gives each [`DatePart`], or [`NO_LETTER`].
    letters: [char; PART_COUNT],
    /// The first of the hundred years that two digits can mean.
    first_year: u32,
}

#[derive(Clone, Copy, Debug, PartialEq)]
enum DatePart {
    Year,
    Month,
    Day,
    DayOfYear,
    Weekday,
    Hour,
    Minute,
    Second,
    Fraction,
    HalfDay,
    Zone,
}

const PART_COUNT: usize = DatePart::Zone as usize + 1;

/// One thing that a mask expects next. `dd/MM` is a `Number`, a `Byte` and a `Number`.
#[derive(Clone, Copy, Debug, PartialEq)]
enum MaskItem {
    Byte(u8),
    /// One or more spaces, of any kind.
    Space,
    Number {
        part: DatePart,
        min_digits: usize,
        max_digits: usize,
    },
    /// Two digits, or four where no other number touches it.
    ShortYear {
        max_digits: usize,
    },
    Fraction(usize),
    MonthName,
    Weekday,
    HalfDay,
    Offset(OffsetStyle),
    Zone,
}

impl DateMask {
    pub fn new(text: &str) -> Result<DateMask, KeyAndError> {
        let characters = mask_characters(text)?;
        // `dd/MM` has the runs `dd`, `/` and `MM`.
        let runs: Vec<&[MaskChar]> = characters.chunk_by(|a, b| a == b).collect();
        let is_number = |index: usize| runs.get(index).is_some_and(|run| reads_digits(run));
        let this_year = jiff::tz::Offset::UTC.to_datetime(jiff::Timestamp::now()).year() as u32;
        let first_year = this_year - SHORT_YEARS_AGO;
        let mut mask = DateMask { text: text.into(), items: Vec::new(), letters: [NO_LETTER; PART_COUNT], first_year };
        for (index, run) in runs.iter().enumerate() {
            let MaskChar { character, is_quoted } = run[0];
            if character.is_whitespace() {
                mask.items.push(MaskItem::Space);
            } else if is_quoted || !character.is_ascii_alphabetic() {
                mask.items.extend(character.to_string().repeat(run.len()).bytes().map(MaskItem::Byte));
            } else {
                let touches_number = is_number(index + 1) || (index > 0 && is_number(index - 1));
                mask.add_letters(character, run.len(), touches_number)?;
            }
        }
        mask.items.dedup_by(|a, b| a == b && *a == MaskItem::Space);
        mask.check_parts()?;
        Ok(mask)
    }

    fn add_letters(&mut self, letter: char, count: usize, touches_number: bool) -> Result<(), KeyAndError> {
        let (part, item) = item(letter, count, touches_number).ok_or_else(|| unknown_letter(&self.text, letter))?;
        if self.has(part) {
            let remedy = if "Mms".contains(letter) { LETTER_CASE_REMEDY } else { "Remove one of them." };
            return Err(bad_mask(&self.text, &format!("has {letter} in two places"), remedy));
        }
        self.letters[part as usize] = letter;
        self.items.push(item);
        Ok(())
    }

    /// Refuses a mask that would give another date than the one meant, as `yyyy-mm-dd` would.
    fn check_parts(&self) -> Result<(), KeyAndError> {
        use DatePart::*;
        let has = |part| self.has(part);
        let refuse = |problem: &str, remedy: &str| Err(bad_mask(&self.text, problem, remedy));
        if self.letters == [NO_LETTER; PART_COUNT] {
            refuse("has no part of a date", "Write it with letters, as in dd/MM/yyyy, or clear it.")
        } else if has(Minute) && !has(Hour) {
            refuse("has minutes (mm) but no hour", "Write MM for the month.")
        } else if has(DayOfYear) && (has(Month) || has(Day)) {
            refuse("has D, which is the day of the year", "Write dd for the day of the month.")
        } else if has(Fraction) && !has(Second) {
            refuse("has S, which is a fraction of a second", "Write ss for seconds.")
        } else if !has(Minute) && (has(Second) || (has(Hour) && has(Month) && !has(Day))) {
            refuse("has a time without minutes", "Write mm for minutes.")
        } else if has(Day) && has(Year) && !has(Month) {
            refuse("has a day but no month", "Write MM for the month, or DDD for the day of the year.")
        } else if "hK".contains(self.letters[Hour as usize]) && !has(HalfDay) {
            refuse(
                "has an hour of the 12-hour clock without AM or PM",
                "Write HH for the hours 0 to 23, or add a for AM and PM.",
            )
        } else if has(HalfDay) && !has(Hour) {
            refuse("has AM or PM (a) but no hour", "Add hh, or put text that is to be taken as it is in quotes.")
        } else {
            Ok(())
        }
    }

    pub fn text(&self) -> &str {
        &self.text
    }

    /// The narrowest type that holds all that the mask reads.
    pub fn kind(&self) -> Type {
        match (self.has(DatePart::Zone), self.has(DatePart::Hour)) {
            (true, _) => Type::Instant,
            (false, true) => Type::Timestamp,
            (false, false) => Type::Date,
        }
    }

    /// Whether the mask demands that the text itself says that it is in UTC.
    pub(super) fn spells_utc(&self) -> bool {
        ["Z'", "UTC'", "GMT'", "+00:00", "+0000"].iter().any(|zone| self.text.contains(zone))
    }

    fn has(&self, part: DatePart) -> bool {
        self.letters[part as usize] != NO_LETTER
    }

    /// Reads all of a text. What the mask lacks is taken from 1970-01-01 00:00:00.
    pub fn parse(&self, text: &str) -> Result<ParsedDate, DateProblem> {
        // One for each `DatePart`, in their order.
        let mut values: [u32; PART_COUNT] = [1970, 1, 1, 1, 0, 0, 0, 0, 0, 0, 0];
        let mut rest = DateCursor { bytes: text.as_bytes() };
        let mut offset = None;
        for &item in &self.items {
            let (part, value) = match item {
                MaskItem::Number { part, min_digits, max_digits } => (part, rest.number(min_digits, max_digits)?),
                MaskItem::ShortYear { max_digits: 4 } if rest.count_digits(4) == 4 => {
                    (DatePart::Year, rest.number(4, 4)?)
                }
                MaskItem::ShortYear { .. } => (DatePart::Year, self.full_year(rest.number(2, 2)?)),
                // Java writes milliseconds whatever the count of S.
                MaskItem::Fraction(_) if rest.count_digits(4) == 3 => (DatePart::Fraction, rest.fraction(3)? as u32),
                MaskItem::Fraction(count) => (DatePart::Fraction, rest.fraction(count)? as u32),
                MaskItem::MonthName => (DatePart::Month, 1 + read_name(&mut rest, &MONTHS)?),
                MaskItem::Weekday => (DatePart::Weekday, read_name(&mut rest, &WEEKDAYS)?),
                MaskItem::HalfDay => (DatePart::HalfDay, read_half_day(&mut rest)?),
                MaskItem::Byte(byte) => {
                    rest.expect(byte)?;
                    continue;
                }
                MaskItem::Space => {
                    read_spaces(&mut rest)?;
                    continue;
                }
                MaskItem::Offset(style) => {
                    offset = Some(rest.offset(style)?);
                    continue;
                }
                MaskItem::Zone => {
                    offset = Some(read_zone(&mut rest)?);
                    continue;
                }
            };
            values[part as usize] = value;
        }
        if !rest.bytes.is_empty() {
            return Err(DateProblem::Shape);
        }
        let days = self.days(&values).ok_or(DateProblem::Impossible)?;
        let is_whole_date = self.has(DatePart::Year) && (self.has(DatePart::Day) || self.has(DatePart::DayOfYear));
        if self.has(DatePart::Weekday)
            && is_whole_date
            && days.rem_euclid(7) as u32 != values[DatePart::Weekday as usize]
        {
            return Err(DateProblem::WrongWeekday);
        }
        let time =
            if self.has(DatePart::Hour) { Some(self.time(&values).ok_or(DateProblem::Impossible)?) } else { None };
        Ok(ParsedDate { days, time, offset })
    }

    /// If the first year is 1946, then 46 is 1946 and 45 is 2045.
    fn full_year(&self, two_digits: u32) -> u32 {
        self.first_year + (two_digits + 100 - self.first_year % 100) % 100
    }

    fn days(&self, values: &[u32; PART_COUNT]) -> Option<i32> {
        let [year, month, day, day_of_year, ..] = *values;
        let days = calendar::days(year, month, day)? + day_of_year as i32 - 1;
        // Day 366 of a year that has 365 must not pass for the first of the next.
        (day_of_year == 1 || calendar::year_month_day(days.into()).0 == i64::from(year)).then_some(days)
    }

    fn time(&self, values: &[u32; PART_COUNT]) -> Option<i64> {
        let [.., hour, minute, second, fraction, half_day, _] = *values;
        let hour = match (self.letters[DatePart::Hour as usize], hour) {
            ('h', 1..=12) | ('K', 0..=11) => hour % 12 + half_day,
            ('H', 0..=23) | ('k', 1..=24) => hour % 24,
            _ => return None,
        };
        // `13:00 AM` contradicts itself.
        if self.has(DatePart::HalfDay) && hour / 12 * 12 != half_day {
            return None;
        }
        Some(calendar::time(hour, minute, second)? + i64::from(fraction))
    }
}

const LETTER_CASE_REMEDY: &str = "Write MM for the month, mm for minutes, ss for seconds and SSS for milliseconds.";

/// Whether a run of one character reads a number: `MM` does, and `MMM` reads a name.
fn reads_digits(run: &[MaskChar]) -> bool {
    run[0].is_any_of("ydDHkKhmsS") || (run[0].is_any_of("ML") && run.len() < 3)
}

/// What a run of one letter reads.
///
/// A number that touches another must have all its digits: `dd/MM` reads `1/2`, but `ddMM` needs `0102`.
fn item(letter: char, count: usize, touches_number: bool) -> Option<(DatePart, MaskItem)> {
    let number = |part, max_digits| {
        (part, MaskItem::Number { part, min_digits: if touches_number { max_digits } else { 1 }, max_digits })
    };
    Some(match (letter, count) {
        ('y', 2) => (DatePart::Year, MaskItem::ShortYear { max_digits: if touches_number { 2 } else { 4 } }),
        ('y', 1) if !touches_number => (DatePart::Year, MaskItem::ShortYear { max_digits: 4 }),
        ('y', _) => (DatePart::Year, MaskItem::Number { part: DatePart::Year, min_digits: 4, max_digits: 4 }),
        ('M' | 'L', 3..) => (DatePart::Month, MaskItem::MonthName),
        ('M' | 'L', _) => number(DatePart::Month, 2),
        ('d', _) => number(DatePart::Day, 2),
        ('D', _) => number(DatePart::DayOfYear, 3),
        ('E', _) => (DatePart::Weekday, MaskItem::Weekday),
        ('H' | 'k' | 'K' | 'h', _) => number(DatePart::Hour, 2),
        ('m', _) => number(DatePart::Minute, 2),
        ('s', _) => number(DatePart::Second, 2),
        ('S', _) => (DatePart::Fraction, MaskItem::Fraction(count)),
        ('a', _) => (DatePart::HalfDay, MaskItem::HalfDay),
        ('X', 1) => (DatePart::Zone, MaskItem::Offset(OffsetStyle::Hours)),
        ('X', 2) => (DatePart::Zone, MaskItem::Offset(OffsetStyle::Compact)),
        ('X', _) => (DatePart::Zone, MaskItem::Offset(OffsetStyle::Colon)),
        ('z' | 'Z', _) => (DatePart::Zone, MaskItem::Zone),
        _ => return None,
    })
}

fn unknown_letter(mask: &str, letter: char) -> KeyAndError {
    match letter {
        'Y' => bad_mask(mask, "has Y, which is the year that a week belongs to", "Write yyyy for the year."),
        'u' => bad_mask(mask, "has u, which is the number of a weekday", "Write yyyy for the year."),
        'f' => bad_mask(mask, "has the unknown letter f", "Write SSS for a fraction of a second."),
        't' | 'A' => bad_mask(mask, &format!("has the unknown letter {letter}"), "Write a for AM and PM."),
        _ => bad_mask(
            mask,
            &format!("has the letter {letter}, which is not one of y M d D E H h k K m s S a X Z z"),
            format!("Put text that is to be taken as it is in quotes: '{letter}'."),
        ),
    }
}

/// The index of the name that comes next, whole or as its first three letters.
fn read_name(rest: &mut DateCursor, names: &[&str]) -> Result<u32, DateProblem> {
    for (index, &name) in names.iter().enumerate() {
        let (start, end) = name.split_at(3);
        if rest.eat_word(start) {
            let is_whole = rest.eat_word(end);
            // British English shortens September to Sept.
            if !is_whole && name == "September" {
                rest.eat_word("t");
            }
            return Ok(index as u32);
        }
    }
    Err(DateProblem::Shape)
}

/// The hours that `AM` or `PM` adds.
fn read_half_day(rest: &mut DateCursor) -> Result<u32, DateProblem> {
    if rest.eat_word("AM") {
        Ok(0)
    } else if rest.eat_word("PM") {
        Ok(12)
    } else {
        Err(DateProblem::Shape)
    }
}

fn read_spaces(rest: &mut DateCursor) -> Result<(), DateProblem> {
    let before = rest.bytes.len();
    while rest.eat(b' ') || rest.eat(b'\t') || rest.eat(b'\n') || rest.eat_word("\u{a0}") || rest.eat_word("\u{202f}") {
    }
    if rest.bytes.len() < before { Ok(()) } else { Err(DateProblem::Shape) }
}

/// An offset, a zone's short name, or `GMT` with an offset, in seconds east of UTC.
fn read_zone(rest: &mut DateCursor) -> Result<i32, DateProblem> {
    let is_utc = rest.eat_word("GMT") || rest.eat_word("UTC") || rest.eat_word("UT");
    if let Some(b'+' | b'-') = rest.bytes.first() {
        return rest.offset(OffsetStyle::Any);
    }
    if is_utc || rest.eat_word("Z") {
        return Ok(0);
    }
    for (name, hours) in &ZONES {
        if rest.eat_word(name) {
            return Ok(hours * 3600);
        }
    }
    Err(DateProblem::Shape)
}
