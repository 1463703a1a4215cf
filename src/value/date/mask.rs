//! Java's `SimpleDateFormat` masks, for reading. Names are English.
//!
//! Java takes many masks and texts that give another date than the one meant. Those are refused.

use super::{
    Flaw, Moment, calendar,
    cursor::{Cursor, OffsetStyle},
};
use crate::{
    step::Type,
    value::{Refusal, bad_mask, mask_characters},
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
/// The zones of RFC 822, which feeds use, and Europe's. The rest are too often ambiguous.
#[rustfmt::skip]
const ZONES: [(&str, i32); 14] = [
    ("EST", -5), ("EDT", -4), ("CST", -6), ("CDT", -5), ("MST", -7), ("MDT", -6), ("PST", -8), ("PDT", -7),
    ("WET", 0), ("WEST", 1), ("CET", 1), ("CEST", 2), ("EET", 2), ("EEST", 3),
];

/// A compiled date mask.
#[derive(Clone, Debug)]
pub(super) struct DateMask {
    text: String,
    items: Vec<Item>,
    /// The letter that gives each [`Part`], or a space.
    letters: [char; PARTS],
    /// The first of the hundred years that two digits can mean.
    first_year: u32,
}

#[derive(Clone, Copy, Debug, PartialEq)]
enum Part {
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

const PARTS: usize = Part::Zone as usize + 1;

#[derive(Clone, Copy, Debug, PartialEq)]
enum Item {
    Byte(u8),
    /// One or more, of any kind.
    Space,
    Number {
        part: Part,
        least: usize,
        most: usize,
    },
    /// Two digits, or four where no other number touches it.
    ShortYear {
        most: usize,
    },
    Fraction(usize),
    MonthName,
    Weekday,
    HalfDay,
    Offset(OffsetStyle),
    Zone,
}

impl DateMask {
    pub fn new(text: &str) -> Result<DateMask, Refusal> {
        let characters = mask_characters(text)?;
        let runs: Vec<_> = characters.chunk_by(|a, b| a == b).map(|run| (run[0].0, run[0].1, run.len())).collect();
        let is_number = |index: usize| match runs.get(index) {
            Some(&(letter, false, count)) => "ydDHkKhmsS".contains(letter) || "ML".contains(letter) && count < 3,
            _ => false,
        };
        // As in Java: from 80 years ago to 20 years ahead.
        let first_year = jiff::tz::Offset::UTC.to_datetime(jiff::Timestamp::now()).year() as u32 - 80;
        let mut mask = DateMask { text: text.into(), items: Vec::new(), letters: [' '; PARTS], first_year };
        for (index, &(letter, quoted, count)) in runs.iter().enumerate() {
            if letter.is_whitespace() {
                mask.items.push(Item::Space);
            } else if quoted || !letter.is_ascii_alphabetic() {
                mask.items.extend(letter.to_string().repeat(count).bytes().map(Item::Byte));
            } else {
                let touches = is_number(index + 1) || is_number(index.wrapping_sub(1));
                let (part, item) = item(letter, count, touches).ok_or_else(|| unknown_letter(text, letter))?;
                if std::mem::replace(&mut mask.letters[part as usize], letter) != ' ' {
                    let remedy = if "Mms".contains(letter) { CASES } else { "Remove one of them." };
                    return Err(bad_mask(text, &format!("has {letter} in two places"), remedy));
                }
                mask.items.push(item);
            }
        }
        mask.items.dedup_by(|a, b| a == b && *a == Item::Space);
        mask.loss().map_or(Ok(mask), |(problem, remedy)| Err(bad_mask(text, problem, remedy)))
    }

    /// How the mask would give another date than the one meant, and what to change.
    fn loss(&self) -> Option<(&'static str, &'static str)> {
        use Part::*;
        let has = |part| self.has(part);
        Some(if self.letters == [' '; PARTS] {
            ("has no part of a date", "Write it with letters, as in dd/MM/yyyy, or clear it.")
        } else if has(Minute) && !has(Hour) {
            ("has minutes (mm) but no hour", "Write MM for the month.")
        } else if has(DayOfYear) && (has(Month) || has(Day)) {
            ("has D, which is the day of the year", "Write dd for the day of the month.")
        } else if has(Fraction) && !has(Second) {
            ("has S, which is a fraction of a second", "Write ss for seconds.")
        } else if !has(Minute) && (has(Second) || has(Hour) && has(Month) && !has(Day)) {
            ("has a time without minutes", "Write mm for minutes.")
        } else if has(Day) && has(Year) && !has(Month) {
            ("has a day but no month", "Write MM for the month, or DDD for the day of the year.")
        } else if "hK".contains(self.letters[Hour as usize]) && !has(HalfDay) {
            (
                "has an hour of the 12-hour clock without AM or PM",
                "Write HH for the hours 0 to 23, or add a for AM and PM.",
            )
        } else if has(HalfDay) && !has(Hour) {
            ("has AM or PM (a) but no hour", "Add hh, or put text that is to be taken as it is in quotes.")
        } else {
            return None;
        })
    }

    pub fn text(&self) -> &str {
        &self.text
    }

    /// The narrowest type that holds all that the mask reads.
    pub fn kind(&self) -> Type {
        match (self.has(Part::Zone), self.has(Part::Hour)) {
            (true, _) => Type::Instant,
            (false, true) => Type::Timestamp,
            (false, false) => Type::Date,
        }
    }

    /// Whether the mask demands that the text itself says that it is in UTC.
    pub(super) fn spells_utc(&self) -> bool {
        ["Z'", "UTC'", "GMT'", "+00:00", "+0000"].iter().any(|zone| self.text.contains(zone))
    }

    fn has(&self, part: Part) -> bool {
        self.letters[part as usize] != ' '
    }

    /// Reads all of a text. What the mask lacks is taken from 1970-01-01 00:00:00.
    pub fn parse(&self, text: &str) -> Result<Moment, Flaw> {
        let mut values: [u32; PARTS] = [1970, 1, 1, 1, 0, 0, 0, 0, 0, 0, 0];
        let (mut rest, mut offset) = (Cursor(text.as_bytes()), None);
        for &item in &self.items {
            let (part, value) = match item {
                Item::Number { part, least, most } => (part, rest.number(least, most)?),
                Item::ShortYear { most: 4 } if rest.count_digits(4) == 4 => (Part::Year, rest.number(4, 4)?),
                Item::ShortYear { .. } => {
                    (Part::Year, self.first_year + (rest.number(2, 2)? + 100 - self.first_year % 100) % 100)
                }
                // Java writes milliseconds whatever the count of S.
                Item::Fraction(_) if rest.count_digits(4) == 3 => (Part::Fraction, rest.fraction(3)? as u32),
                Item::Fraction(count) => (Part::Fraction, rest.fraction(count)? as u32),
                Item::MonthName => (Part::Month, 1 + name(&mut rest, &MONTHS)?),
                Item::Weekday => (Part::Weekday, name(&mut rest, &WEEKDAYS)?),
                Item::HalfDay if rest.eat_word("AM") => (Part::HalfDay, 0),
                Item::HalfDay if rest.eat_word("PM") => (Part::HalfDay, 12),
                Item::Byte(byte) if rest.eat(byte) => continue,
                Item::Space if spaces(&mut rest) => continue,
                Item::HalfDay | Item::Byte(_) | Item::Space => return Err(Flaw::Shape),
                Item::Offset(style) => {
                    offset = Some(rest.offset(style)?);
                    continue;
                }
                Item::Zone => {
                    offset = Some(zone(&mut rest)?);
                    continue;
                }
            };
            values[part as usize] = value;
        }
        if !rest.0.is_empty() {
            return Err(Flaw::Shape);
        }
        let days = self.days(&values).ok_or(Flaw::Impossible)?;
        let is_whole_date = self.has(Part::Year) && (self.has(Part::Day) || self.has(Part::DayOfYear));
        if self.has(Part::Weekday) && is_whole_date && days.rem_euclid(7) as u32 != values[Part::Weekday as usize] {
            return Err(Flaw::WrongWeekday);
        }
        let time = if self.has(Part::Hour) { Some(self.time(&values).ok_or(Flaw::Impossible)?) } else { None };
        Ok(Moment { days, time, offset })
    }

    fn days(&self, values: &[u32; PARTS]) -> Option<i32> {
        let [year, month, day, day_of_year, ..] = *values;
        let days = calendar::days(year, month, day)? + day_of_year as i32 - 1;
        (day_of_year == 1 || calendar::civil(days.into()).0 == i64::from(year)).then_some(days)
    }

    fn time(&self, values: &[u32; PARTS]) -> Option<i64> {
        let [.., hour, minute, second, fraction, half_day, _] = *values;
        let hour = match (self.letters[Part::Hour as usize], hour) {
            ('h', 1..=12) | ('K', 0..=11) => hour % 12 + half_day,
            ('H', 0..=23) | ('k', 1..=24) => hour % 24,
            _ => return None,
        };
        let agrees = !self.has(Part::HalfDay) || hour / 12 * 12 == half_day;
        Some(calendar::time(hour, minute, second).filter(|_| agrees)? + i64::from(fraction))
    }
}

const CASES: &str = "Write MM for the month, mm for minutes, ss for seconds and SSS for milliseconds.";

/// What a run of one letter reads. A number that touches another must have all its digits.
fn item(letter: char, count: usize, touches: bool) -> Option<(Part, Item)> {
    let number = |part, most| (part, Item::Number { part, least: if touches { most } else { 1 }, most });
    Some(match (letter, count) {
        ('y', 2) => (Part::Year, Item::ShortYear { most: if touches { 2 } else { 4 } }),
        ('y', 1) if !touches => (Part::Year, Item::ShortYear { most: 4 }),
        ('y', _) => (Part::Year, Item::Number { part: Part::Year, least: 4, most: 4 }),
        ('M' | 'L', 3..) => (Part::Month, Item::MonthName),
        ('M' | 'L', _) => number(Part::Month, 2),
        ('d', _) => number(Part::Day, 2),
        ('D', _) => number(Part::DayOfYear, 3),
        ('E', _) => (Part::Weekday, Item::Weekday),
        ('H' | 'k' | 'K' | 'h', _) => number(Part::Hour, 2),
        ('m', _) => number(Part::Minute, 2),
        ('s', _) => number(Part::Second, 2),
        ('S', _) => (Part::Fraction, Item::Fraction(count)),
        ('a', _) => (Part::HalfDay, Item::HalfDay),
        ('X', 1) => (Part::Zone, Item::Offset(OffsetStyle::Hours)),
        ('X', 2) => (Part::Zone, Item::Offset(OffsetStyle::Compact)),
        ('X', _) => (Part::Zone, Item::Offset(OffsetStyle::Colon)),
        ('z' | 'Z', _) => (Part::Zone, Item::Zone),
        _ => return None,
    })
}

fn unknown_letter(mask: &str, letter: char) -> Refusal {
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
fn name(rest: &mut Cursor, names: &[&str]) -> Result<u32, Flaw> {
    let index = names.iter().position(|name| rest.eat_word(&name[..3])).ok_or(Flaw::Shape)?;
    // British English shortens September to Sept.
    _ = rest.eat_word(&names[index][3..]) || names[index] == "September" && rest.eat_word("t");
    Ok(index as u32)
}

fn spaces(rest: &mut Cursor) -> bool {
    let before = rest.0.len();
    while rest.eat(b' ') || ["\t", "\n", "\u{a0}", "\u{202f}"].iter().any(|space| rest.eat_word(space)) {}
    rest.0.len() < before
}

/// An offset, a zone's short name, or `GMT` with an offset.
fn zone(rest: &mut Cursor) -> Result<i32, Flaw> {
    let is_utc = rest.eat_word("GMT") || rest.eat_word("UTC") || rest.eat_word("UT");
    match rest.0.first() {
        Some(b'+' | b'-') => rest.offset(OffsetStyle::Any),
        _ if is_utc || rest.eat_word("Z") => Ok(0),
        _ => ZONES.iter().find(|(name, _)| rest.eat_word(name)).map(|(_, hours)| hours * 3600).ok_or(Flaw::Shape),
    }
}
