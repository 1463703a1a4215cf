//! Which types hold every value of a column with nothing lost.
//!
//! Each value can only rule types out, so evidence from several threads adds up in any order.

use crate::{
    step::{Field, Type},
    value::date::{Moment, calendar, iso, plain_date, plain_timestamp},
};

/// A text of this many bytes is a String, so no more of it need be kept.
pub const LONGEST: usize = 256;

const INTEGER: u32 = 1;
const DECIMAL: u32 = 1 << 1;
const NUMBER: u32 = 1 << 2;
/// Each point may separate thousands, as in `1.250`.
const GROUPED: u32 = 1 << 3;
const BOOLEAN: u32 = 1 << 4;
const DATE: u32 = 1 << 5;
const TIMESTAMP: u32 = 1 << 6;
const INSTANT: u32 = 1 << 7;
const FIRST_MASK: u32 = 8;
const NUMERIC: u32 = INTEGER | DECIMAL | NUMBER;
const ANY: u32 = u32::MAX;

/// Each with its separator and the places of its year, month and day.
const DATE_MASKS: [(&str, u8, [usize; 3]); 7] = [
    ("dd/MM/yyyy", b'/', [2, 1, 0]),
    ("MM/dd/yyyy", b'/', [2, 0, 1]),
    ("yyyy/MM/dd", b'/', [0, 1, 2]),
    ("dd-MM-yyyy", b'-', [2, 1, 0]),
    ("MM-dd-yyyy", b'-', [2, 0, 1]),
    ("dd.MM.yyyy", b'.', [2, 1, 0]),
    ("MM.dd.yyyy", b'.', [2, 0, 1]),
];
const TIME_MASKS: [&str; 3] = ["", " HH:mm", " HH:mm:ss"];

/// A float keeps any number of this many digits.
const FLOAT_DIGITS: usize = 15;
const DECIMAL_DIGITS: u8 = 38;

/// What some values have shown.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Evidence {
    /// The readings that fit every value.
    fits: u32,
    /// The most digits before the point.
    whole: u8,
    /// The fewest and the most decimals of the values that have a point.
    decimals: (u8, u8),
    /// Whether a number has no point.
    pointless: bool,
    /// Whether a number's decimals end in a zero that a float would not print, as in `2.50`.
    padded: bool,
    /// Whether that zero could be part of a count, as in version `3.10`.
    tenth: bool,
}

impl Default for Evidence {
    fn default() -> Evidence {
        Evidence { fits: ANY, whole: 0, decimals: (u8::MAX, 0), pointless: false, padded: false, tenth: false }
    }
}

impl Evidence {
    /// Whether only a String fits, so that no further value can matter.
    #[inline]
    pub fn is_text(&self) -> bool {
        self.fits == 0
    }

    #[inline]
    pub fn observe(&mut self, text: &str) {
        if self.is_text() {
            return;
        }
        self.fits &= match text.trim_ascii().as_bytes() {
            _ if text.len() >= LONGEST => 0,
            [] => return,
            text if self.fits & NUMERIC != 0
                && let Some(fits) = self.number(text) =>
            {
                fits
            }
            text => other(text, self.fits),
        };
    }

    pub fn add(&mut self, other: &Evidence) {
        self.fits &= other.fits;
        self.whole = self.whole.max(other.whole);
        self.decimals = (self.decimals.0.min(other.decimals.0), self.decimals.1.max(other.decimals.1));
        self.pointless |= other.pointless;
        self.padded |= other.padded;
        self.tenth |= other.tenth;
    }

    /// A field that has only its type, and the mask or precision that goes with it.
    pub fn typed(&self) -> Field {
        let plain = |kind| Field { kind, ..Field::default() };
        match self.fits {
            ANY => plain(Type::String),
            fits if fits & INTEGER != 0 => plain(Type::Integer),
            fits if fits & NUMERIC != 0 => match self.fractional() {
                Type::Decimal => Field { precision: Some(self.decimals.1.into()), ..plain(Type::Decimal) },
                kind => plain(kind),
            },
            BOOLEAN => plain(Type::Boolean),
            DATE => plain(Type::Date),
            TIMESTAMP => plain(Type::Timestamp),
            INSTANT => plain(Type::Instant),
            // Where two masks fit, day and month cannot be told apart.
            fits if fits.is_power_of_two() && fits.ilog2() >= FIRST_MASK => {
                let mask = (fits.ilog2() - FIRST_MASK) as usize;
                let (date, time) = (DATE_MASKS[mask % DATE_MASKS.len()].0, TIME_MASKS[mask / DATE_MASKS.len()]);
                let kind = if time.is_empty() { Type::Date } else { Type::Timestamp };
                Field { format: format!("{date}{time}"), ..plain(kind) }
            }
            _ => plain(Type::String),
        }
    }

    /// The type of numbers that are not all Integers.
    fn fractional(&self) -> Type {
        let (fewest, most) = self.decimals;
        let is_decimal = self.fits & DECIMAL != 0 && most > 0 && self.whole <= DECIMAL_DIGITS.saturating_sub(most);
        let is_fixed = fewest == most && (self.padded || !self.pointless);
        let may_be_versions = self.tenth && (fewest, most) == (1, 2) && self.whole <= 2;
        let may_be_thousands = self.fits & GROUPED != 0 && self.pointless && most > 0;
        if may_be_versions || may_be_thousands {
            Type::String
        } else if is_decimal && (is_fixed || self.fits & NUMBER == 0) {
            Type::Decimal
        } else if self.fits & NUMBER != 0 {
            Type::Number
        } else {
            Type::String
        }
    }

    /// The readings that fit a number with no plus sign and no leading zero.
    #[inline]
    fn number(&mut self, text: &[u8]) -> Option<u32> {
        let unsigned = text.strip_prefix(b"-").unwrap_or(text);
        let (whole, rest) = split_digits(unsigned);
        if let [b'0', _, ..] = whole {
            return None;
        }
        let (decimals, exponent) = match rest {
            [b'.', rest @ ..] => Some(split_digits(rest)).filter(|(decimals, _)| !decimals.is_empty())?,
            _ if whole.is_empty() => return None,
            _ => (&[][..], rest),
        };
        let exact = match (decimals, exponent) {
            ([], []) => {
                self.pointless = true;
                let is_integer = whole.len() < 19 || str::from_utf8(text).is_ok_and(|text| text.parse::<i64>().is_ok());
                DECIMAL | GROUPED | if is_integer && text != b"-0" { INTEGER } else { 0 }
            }
            (_, []) => {
                let count = decimals.len() as u8;
                self.decimals = (self.decimals.0.min(count), self.decimals.1.max(count));
                self.padded |= matches!(decimals, [_, .., b'0']);
                self.tenth |= matches!(decimals, [b'1'..=b'9', b'0']);
                DECIMAL | if count == 3 && whole.len() <= 3 && matches!(whole, [b'1'..=b'9', ..]) { GROUPED } else { 0 }
            }
            // With neither a point nor a sign, `2e4` is more likely a code.
            ([_, ..], [b'e' | b'E', ..]) | ([], [b'e' | b'E', b'+' | b'-', ..]) => 0,
            _ => return None,
        };
        self.whole = self.whole.max(whole.len() as u8);
        let is_short = exponent.is_empty() && whole.len() + decimals.len() <= FLOAT_DIGITS;
        let is_float = is_short || self.fits & NUMBER != 0 && survives_as_float(text);
        Some(exact | if is_float { NUMBER } else { 0 })
    }
}

#[inline]
fn split_digits(text: &[u8]) -> (&[u8], &[u8]) {
    text.split_at(text.iter().position(|byte| !byte.is_ascii_digit()).unwrap_or(text.len()))
}

/// Whether the nearest float prints with the same digits.
fn survives_as_float(text: &[u8]) -> bool {
    fn digits(text: &[u8]) -> impl Iterator<Item = &u8> {
        let mantissa = text.split(|byte| byte.eq_ignore_ascii_case(&b'e')).next().unwrap_or(text);
        let is_significant = |byte: &u8| matches!(byte, b'1'..=b'9');
        let end = mantissa.iter().rposition(is_significant).map_or(0, |last| last + 1);
        mantissa[..end].iter().skip_while(move |byte| !is_significant(byte)).filter(|byte| byte.is_ascii_digit())
    }
    fast_float2::parse(text).is_ok_and(|float: f64| {
        let mut buffer = zmij::Buffer::new();
        let printed = buffer.format(float).as_bytes();
        float.is_finite() && (printed == text || digits(text).eq(digits(printed)))
    })
}

/// Those of the `open` readings that fit a text that is no number.
fn other(text: &[u8], open: u32) -> u32 {
    if open & BOOLEAN != 0 && (text.eq_ignore_ascii_case(b"true") || text.eq_ignore_ascii_case(b"false")) {
        return BOOLEAN;
    } else if open == DATE {
        return plain_date(text).map_or(0, |_| DATE);
    } else if matches!(open, TIMESTAMP | INSTANT) && plain_timestamp(text, open == INSTANT).is_some() {
        return open;
    }
    match iso(text) {
        Ok(Moment { time: None, offset: None, .. }) => DATE,
        Ok(Moment { time: Some(_), offset: None, .. }) => TIMESTAMP,
        // Any other offset would be lost, and the local date could move.
        Ok(Moment { time: Some(_), offset: Some(0), .. }) => INSTANT,
        Ok(_) => 0,
        Err(_) => masks(text, open).unwrap_or(0),
    }
}

fn masks(text: &[u8], open: u32) -> Option<u32> {
    let (first, [separator, rest @ ..]) = split_digits(text) else { return None };
    let (second, rest) = split_digits(rest);
    let (third, time) = split_digits(rest.strip_prefix(&[*separator])?);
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
    let parts = [first, second, third];
    let bit = |index| 1u32 << (FIRST_MASK as usize + time * DATE_MASKS.len() + index);
    let fits = |&(index, (_, wanted, order)): &(usize, &(&str, u8, [usize; 3]))| {
        let [year, month, day] = order.map(|place| parts[place]);
        open & bit(index) != 0
            && wanted == separator
            && matches!((year, month.len(), day.len()), ([b'1'..=b'9', _, _, _], 1..=2, 1..=2))
            && calendar::days(value(year), value(month), value(day)).is_some()
    };
    Some(DATE_MASKS.iter().enumerate().filter(fits).map(|(index, _)| bit(index)).sum())
}

fn is_below(digits: &[u8], limit: u32) -> bool {
    digits.iter().all(u8::is_ascii_digit) && value(digits) < limit
}

fn value(digits: &[u8]) -> u32 {
    digits.iter().fold(0, |value, digit| value * 10 + u32::from(digit - b'0'))
}
