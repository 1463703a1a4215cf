//! The types that hold a text with nothing lost.
//!
//! A *reading* is one way to understand a text, such as an Integer or a date in `dd/MM/yyyy`. Each has a bit.
//! Discovery guesses a type whose reading fits every value, and a guessed field asks the same of each later one.

use super::date::{ParsedDate, calendar, parse_iso, plain_date, plain_timestamp};
use crate::step::{Field, Type};

/// A text of this many bytes is a String, so no more of it need be kept.
pub const MAX_TYPED_BYTES: usize = 256;
/// The digits after a separator of thousands.
pub const THOUSANDS_DIGITS: u8 = 3;

pub const INTEGER: u32 = 1;
pub const DECIMAL: u32 = 1 << 1;
pub const NUMBER: u32 = 1 << 2;
/// Each point may separate thousands, as in `1.250`.
pub const GROUPED: u32 = 1 << 3;
const BOOLEAN: u32 = 1 << 4;
const DATE: u32 = 1 << 5;
const TIMESTAMP: u32 = 1 << 6;
const INSTANT: u32 = 1 << 7;
/// From this bit on there is one for each date mask with the first time mask, then for each with the second, and so on.
const FIRST_MASK_BIT: u32 = 8;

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
    pub fn readings(&self, possible: u32) -> u32 {
        let exact = match self.decimals {
            _ if self.has_exponent => 0,
            [] => DECIMAL | GROUPED | if self.is_integer() { INTEGER } else { 0 },
            _ => DECIMAL | if self.may_be_grouped() { GROUPED } else { 0 },
        };
        let is_float = possible & NUMBER != 0
            && (self.is_short() || fast_float2::parse(self.text).is_ok_and(|float| self.is_kept_by(float)));
        possible & (exact | if is_float { NUMBER } else { 0 })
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
pub fn other_field(reading: u32) -> Option<Field> {
    let (kind, format) = match reading {
        BOOLEAN => (Type::Boolean, String::new()),
        DATE => (Type::Date, String::new()),
        TIMESTAMP => (Type::Timestamp, String::new()),
        INSTANT => (Type::Instant, String::new()),
        _ if reading.is_power_of_two() => {
            let index = reading.ilog2().checked_sub(FIRST_MASK_BIT)? as usize;
            let date = DATE_MASKS[index % DATE_MASKS.len()].mask;
            let time = TIME_MASKS.get(index / DATE_MASKS.len())?;
            (if time.is_empty() { Type::Date } else { Type::Timestamp }, format!("{date}{time}"))
        }
        _ => return None,
    };
    Some(Field { kind, format, ..Field::default() })
}

/// Those of the `possible` readings that fit a text that is no number.
pub fn other_readings(text: &[u8], possible: u32) -> u32 {
    if possible & BOOLEAN != 0 && (text.eq_ignore_ascii_case(b"true") || text.eq_ignore_ascii_case(b"false")) {
        return BOOLEAN;
    }
    // Once a column has only one reading left, a quicker parser tests it.
    if possible == DATE {
        return plain_date(text).map_or(0, |_| DATE);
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
        Err(_) => mask_readings(text, possible).unwrap_or(0),
    }
}

/// Those of the `possible` masks that fit a text such as `31.01.2030 17:05`.
fn mask_readings(text: &[u8], possible: u32) -> Option<u32> {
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
        let bit = 1 << (FIRST_MASK_BIT as usize + time * DATE_MASKS.len() + index);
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
