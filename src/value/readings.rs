//! The types that hold a text with nothing lost.
//!
//! A *reading* is one way to understand a text, such as an Integer or a date in `dd/MM/yyyy`. Each has a bit.
//! Discovery guesses a type whose reading fits every value, and a guessed field asks the same of each later one.

use std::sync::LazyLock;

use super::date::{DateMask, ParsedDate, calendar, parse_iso, plain_date, plain_timestamp};
use crate::step::{Field, Type};

/// A text of this many bytes is a String, so no more of it need be kept.
pub const MAX_TYPED_BYTES: usize = 256;
/// The digits after a separator of thousands.
pub const THOUSANDS_DIGITS: u8 = 3;

/// Some readings, a bit for each.
pub type Readings = u64;

pub const INTEGER: Readings = 1;
pub const DECIMAL: Readings = 1 << 1;
pub const NUMBER: Readings = 1 << 2;
/// Each point may separate thousands, as in `1.250`.
pub const GROUPED: Readings = 1 << 3;
const BOOLEAN: Readings = 1 << 4;
const DATE: Readings = 1 << 5;
const TIMESTAMP: Readings = 1 << 6;
const INSTANT: Readings = 1 << 7;
/// `20240131`, which is an Integer too.
pub const COMPACT_DATE: Readings = 1 << 8;
/// From this bit on there is one for each date mask with the first time mask, then for each with the second, and so on.
const FIRST_MASK_BIT: usize = 9;
/// From this bit on there is one for each of [`WORDED_MASKS`].
const FIRST_WORDED_BIT: usize = FIRST_MASK_BIT + DATE_MASKS.len() * TIME_MASKS.len();

struct UsualMask {
    mask: &'static str,
    separator: u8,
    /// Which of the three numbers are the year, the month and the day.
    year_month_day: [usize; 3],
}

const DATE_MASKS: [UsualMask; 7] = [
    UsualMask { mask: "dd/MM/yyyy", separator: b'/', year_month_day: [2, 1, 0] },
    UsualMask { mask: "MM/dd/yyyy", separator: b'/', year_month_day: [2, 0, 1] },
    UsualMask { mask: "yyyy/MM/dd", separator: b'/', year_month_day: [0, 1, 2] },
    UsualMask { mask: "dd-MM-yyyy", separator: b'-', year_month_day: [2, 1, 0] },
    UsualMask { mask: "MM-dd-yyyy", separator: b'-', year_month_day: [2, 0, 1] },
    UsualMask { mask: "dd.MM.yyyy", separator: b'.', year_month_day: [2, 1, 0] },
    UsualMask { mask: "MM.dd.yyyy", separator: b'.', year_month_day: [2, 0, 1] },
];
const TIME_MASKS: [&str; 3] = ["", " HH:mm", " HH:mm:ss"];
/// Those with the month's name. No text fits two, and each reads the name in full or in short.
const WORDED_MASKS: [&str; 6] = [
    "MMMM d, yyyy",
    "d MMMM yyyy",
    "dd-MMM-yyyy",
    "EEEE, MMMM d, yyyy",
    "EEE, dd MMM yyyy HH:mm:ss Z",
    "EEE MMM dd HH:mm:ss z yyyy",
];
static WORDED: LazyLock<[DateMask; WORDED_MASKS.len()]> =
    LazyLock::new(|| WORDED_MASKS.map(|mask| DateMask::new(mask).expect("these masks are right")));

/// A float keeps any number of this many digits, and so does an Integer of these many.
const FLOAT_DIGITS: usize = 15;
const INTEGER_DIGITS: usize = 18;

/// A text that is written as programs write numbers.
pub struct NumberText<'a> {
    text: &'a [u8],
    /// The digits before the point.
    pub whole: &'a [u8],
    pub decimals: &'a [u8],
    pub has_exponent: bool,
}

impl<'a> NumberText<'a> {
    /// `+49` and `007` are no numbers, since they would not print the same again.
    #[inline]
    pub fn parse(text: &'a [u8]) -> Option<NumberText<'a>> {
        let (whole, rest) = split_digits(text.strip_prefix(b"-").unwrap_or(text));
        if let [b'0', _, ..] = whole {
            return None;
        }
        let (decimals, exponent) = match rest {
            [b'.', rest @ ..] => Some(split_digits(rest)).filter(|(decimals, _)| !decimals.is_empty())?,
            _ if whole.is_empty() => return None,
            _ => (&[][..], rest),
        };
        // With neither a point nor a sign, `2e4` is more likely a code.
        let is_number = matches!(
            (decimals, exponent),
            (_, []) | ([_, ..], [b'e' | b'E', ..]) | ([], [b'e' | b'E', b'+' | b'-', ..])
        );
        is_number.then_some(NumberText { text, whole, decimals, has_exponent: !exponent.is_empty() })
    }

    /// Those of the `possible` readings that fit it.
    #[inline]
    pub fn readings(&self, possible: Readings) -> Readings {
        let exact = match self.decimals {
            _ if self.has_exponent => 0,
            [] => DECIMAL | GROUPED | if self.is_integer() { INTEGER } else { 0 },
            _ => DECIMAL | if self.may_be_grouped() { GROUPED } else { 0 },
        };
        let is_float = possible & NUMBER != 0
            && (self.is_short() || fast_float2::parse(self.text).is_ok_and(|float| self.is_kept_by(float)));
        let is_date = possible & COMPACT_DATE != 0 && is_compact_date(self.text);
        possible & (exact | if is_float { NUMBER } else { 0 } | if is_date { COMPACT_DATE } else { 0 })
    }

    #[inline]
    fn is_integer(&self) -> bool {
        let fits = self.whole.len() <= INTEGER_DIGITS
            || str::from_utf8(self.text).is_ok_and(|text| text.parse::<i64>().is_ok());
        fits && self.text != b"-0"
    }

    #[inline]
    fn may_be_grouped(&self) -> bool {
        self.decimals.len() == usize::from(THOUSANDS_DIGITS)
            && self.whole.len() <= usize::from(THOUSANDS_DIGITS)
            && matches!(self.whole, [b'1'..=b'9', ..])
    }

    #[inline]
    fn is_short(&self) -> bool {
        !self.has_exponent && self.whole.len() + self.decimals.len() <= FLOAT_DIGITS
    }

    /// Whether its nearest `float` prints with the same digits.
    #[inline]
    pub(super) fn is_kept_by(&self, float: f64) -> bool {
        self.is_short() || prints_as(float, self.text)
    }
}

#[inline]
fn split_digits(text: &[u8]) -> (&[u8], &[u8]) {
    text.split_at(text.iter().position(|byte| !byte.is_ascii_digit()).unwrap_or(text.len()))
}

fn prints_as(float: f64, text: &[u8]) -> bool {
    let mut buffer = zmij::Buffer::new();
    let printed = buffer.format(float).as_bytes();
    float.is_finite() && (printed == text || significant_digits(text).eq(significant_digits(printed)))
}

/// `1`, `2` and `5` for `-0.012500e3`.
fn significant_digits(text: &[u8]) -> impl Iterator<Item = &u8> {
    let mantissa = text.split(|byte| byte.eq_ignore_ascii_case(&b'e')).next().unwrap_or(text);
    let is_significant = |byte: &u8| matches!(byte, b'1'..=b'9');
    let end = mantissa.iter().rposition(is_significant).map_or(0, |last| last + 1);
    mantissa[..end].iter().skip_while(move |byte| !is_significant(byte)).filter(|byte| byte.is_ascii_digit())
}

/// The type and mask of one reading that is no number. Several readings have none.
pub fn other_field(reading: Readings) -> Option<Field> {
    let (kind, format) = match reading {
        BOOLEAN => (Type::Boolean, String::new()),
        DATE => (Type::Date, String::new()),
        TIMESTAMP => (Type::Timestamp, String::new()),
        INSTANT => (Type::Instant, String::new()),
        COMPACT_DATE => (Type::Date, "yyyyMMdd".into()),
        _ if reading.is_power_of_two() && reading >= 1 << FIRST_WORDED_BIT => {
            let mask = WORDED.get(reading.ilog2() as usize - FIRST_WORDED_BIT)?;
            (mask.kind(), mask.text().into())
        }
        _ if reading.is_power_of_two() => {
            let index = (reading.ilog2() as usize).checked_sub(FIRST_MASK_BIT)?;
            let date = DATE_MASKS[index % DATE_MASKS.len()].mask;
            let time = TIME_MASKS.get(index / DATE_MASKS.len())?;
            (if time.is_empty() { Type::Date } else { Type::Timestamp }, format!("{date}{time}"))
        }
        _ => return None,
    };
    Some(Field { kind, format, ..Field::default() })
}

/// Those of the `possible` readings that fit a text that is no number.
pub fn other_readings(text: &[u8], possible: Readings) -> Readings {
    if possible & BOOLEAN != 0 && (text.eq_ignore_ascii_case(b"true") || text.eq_ignore_ascii_case(b"false")) {
        return BOOLEAN;
    }
    // Once a column has only one reading left, a quicker parser tests it.
    if possible == DATE {
        return plain_date(text).map_or(0, |_| DATE);
    }
    if possible == COMPACT_DATE {
        return if is_compact_date(text) { COMPACT_DATE } else { 0 };
    }
    if matches!(possible, TIMESTAMP | INSTANT) && plain_timestamp(text, possible == INSTANT).is_some() {
        return possible;
    }
    match parse_iso(text) {
        Ok(ParsedDate { time: None, offset: None, .. }) => DATE,
        Ok(ParsedDate { time: Some(_), offset: None, .. }) => TIMESTAMP,
        // Any other offset would be lost, and the local date could move.
        Ok(ParsedDate { time: Some(_), offset: Some(0), .. }) => INSTANT,
        Ok(_) => 0,
        Err(_) => mask_readings(text, possible).or_else(|| worded_reading(text, possible)).unwrap_or(0),
    }
}

/// Only years from 1800 to 2199 count, since other eight digits are more likely a number.
fn is_compact_date(text: &[u8]) -> bool {
    matches!(text, [b'1', b'8' | b'9', ..] | [b'2', b'0' | b'1', ..])
        && text.len() == "yyyyMMdd".len()
        && text.iter().all(u8::is_ascii_digit)
        && calendar::days(value(&text[..4]), value(&text[4..6]), value(&text[6..])).is_some()
}

/// The one of the `possible` masks that fits a text such as `3 May 2030`. As in ISO 8601, an offset must be zero.
fn worded_reading(text: &[u8], possible: Readings) -> Option<Readings> {
    let text = str::from_utf8(text).ok()?;
    let is_year = |digits: &str| digits.len() == 4 && !digits.starts_with('0');
    // A mask also reads `3 May 30`, as the year 30.
    text.split(|c: char| !c.is_ascii_digit()).find(|digits| is_year(digits))?;
    let readings = WORDED.iter().enumerate().map(|(index, mask)| (1 << (FIRST_WORDED_BIT + index), mask));
    let fits = |mask: &DateMask| mask.parse(text).is_ok_and(|date| matches!(date.offset, None | Some(0)));
    readings.filter(|&(bit, mask)| possible & bit != 0 && fits(mask)).map(|(bit, _)| bit).next()
}

/// Those of the `possible` masks that fit a text such as `31.01.2030 17:05`.
fn mask_readings(text: &[u8], possible: Readings) -> Option<Readings> {
    let (first, [separator, rest @ ..]) = split_digits(text) else { return None };
    let (second, rest) = split_digits(rest);
    let (third, time) = split_digits(rest.strip_prefix(&[*separator])?);
    // An index into `TIME_MASKS`.
    let time = match time {
        [] => 0,
        [b' ', a, b, b':', c, d] if is_below(&[*a, *b], 24) && is_below(&[*c, *d], 60) => 1,
        [b' ', a, b, b':', c, d, b':', e, f]
            if is_below(&[*a, *b], 24) && is_below(&[*c, *d], 60) && is_below(&[*e, *f], 60) =>
        {
            2
        }
        _ => return None,
    };
    let numbers = [first, second, third];
    let mut fits = 0;
    for (index, mask) in DATE_MASKS.iter().enumerate() {
        let bit = 1 << (FIRST_MASK_BIT + time * DATE_MASKS.len() + index);
        let [year, month, day] = mask.year_month_day.map(|place| numbers[place]);
        if possible & bit != 0
            && mask.separator == *separator
            && matches!((year, month.len(), day.len()), ([b'1'..=b'9', _, _, _], 1..=2, 1..=2))
            && calendar::days(value(year), value(month), value(day)).is_some()
        {
            fits |= bit;
        }
    }
    Some(fits)
}

fn is_below(digits: &[u8], limit: u32) -> bool {
    digits.iter().all(u8::is_ascii_digit) && value(digits) < limit
}

fn value(digits: &[u8]) -> u32 {
    digits.iter().fold(0, |value, digit| value * 10 + u32::from(digit - b'0'))
}
