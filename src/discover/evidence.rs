//! Which types hold every value of a column with nothing lost.
//!
//! A *reading* is one way to understand a text, such as an Integer or a date in `dd/MM/yyyy`. Each has a bit.
//! Each value can only rule readings out, so evidence from several threads adds up in any order:
//!
//! ```text
//! value   readings that fit all values so far
//! 7       INTEGER  DECIMAL  NUMBER  GROUPED
//! 2.50             DECIMAL  NUMBER
//! n/a     none, so the column is a String
//! ```

use crate::{
    step::{Field, Type},
    value::date::{ParsedDate, calendar, parse_iso, plain_date, plain_timestamp},
};

/// A text of this many bytes is a String, so no more of it need be kept.
pub const MAX_TYPED_BYTES: usize = 256;
/// The digits after a separator of thousands.
pub const THOUSANDS_DIGITS: u8 = 3;

const INTEGER: u32 = 1;
const DECIMAL: u32 = 1 << 1;
const NUMBER: u32 = 1 << 2;
/// Each point may separate thousands, as in `1.250`.
const GROUPED: u32 = 1 << 3;
const BOOLEAN: u32 = 1 << 4;
const DATE: u32 = 1 << 5;
const TIMESTAMP: u32 = 1 << 6;
const INSTANT: u32 = 1 << 7;
/// From this bit on there is one for each date mask with the first time mask, then for each with the second, and so on.
const FIRST_MASK_BIT: u32 = 8;
const NUMERIC: u32 = INTEGER | DECIMAL | NUMBER;
/// No value has been seen.
const ANY: u32 = u32::MAX;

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

/// A float keeps any number of this many digits, and so do an Integer and a Decimal of these many.
const FLOAT_DIGITS: usize = 15;
const INTEGER_DIGITS: usize = 18;
const DECIMAL_DIGITS: u8 = 38;
/// The most digits on either side of the point in a version such as `3.10`.
const MAX_VERSION_DIGITS: u8 = 2;

/// What some values have shown.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Evidence {
    /// The readings that fit every value.
    fits: u32,
    /// The most digits before the point.
    whole_digits: u8,
    /// The fewest and the most decimals of the values that have a point.
    min_decimals: u8,
    max_decimals: u8,
    /// Whether some number has no point.
    has_whole_number: bool,
    /// Whether some number's decimals end in a zero that a float would not print, as in `2.50`.
    has_trailing_zero: bool,
    /// Whether that zero could be part of a count, as in version `3.10`.
    has_version_zero: bool,
}

impl Default for Evidence {
    fn default() -> Evidence {
        Evidence {
            fits: ANY,
            whole_digits: 0,
            min_decimals: u8::MAX,
            max_decimals: 0,
            has_whole_number: false,
            has_trailing_zero: false,
            has_version_zero: false,
        }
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
            _ if text.len() >= MAX_TYPED_BYTES => 0,
            [] => return,
            text if self.fits & NUMERIC != 0
                && let Some(fits) = self.observe_number(text) =>
            {
                fits
            }
            text => other_readings(text, self.fits),
        };
    }

    pub fn add(&mut self, other: &Evidence) {
        self.fits &= other.fits;
        self.whole_digits = self.whole_digits.max(other.whole_digits);
        self.min_decimals = self.min_decimals.min(other.min_decimals);
        self.max_decimals = self.max_decimals.max(other.max_decimals);
        self.has_whole_number |= other.has_whole_number;
        self.has_trailing_zero |= other.has_trailing_zero;
        self.has_version_zero |= other.has_version_zero;
    }

    /// A field that has only its type, and the mask or precision that goes with it.
    pub fn typed(&self) -> Field {
        let plain = |kind| Field { kind, ..Field::default() };
        match self.fits {
            ANY => plain(Type::String),
            fits if fits & INTEGER != 0 => plain(Type::Integer),
            fits if fits & NUMERIC != 0 => match self.fractional() {
                Type::Decimal => Field { precision: Some(self.max_decimals.into()), ..plain(Type::Decimal) },
                kind => plain(kind),
            },
            BOOLEAN => plain(Type::Boolean),
            DATE => plain(Type::Date),
            TIMESTAMP => plain(Type::Timestamp),
            INSTANT => plain(Type::Instant),
            // Where two masks fit, day and month cannot be told apart.
            fits if fits.is_power_of_two() && fits.ilog2() >= FIRST_MASK_BIT => {
                let mask = (fits.ilog2() - FIRST_MASK_BIT) as usize;
                let date = DATE_MASKS[mask % DATE_MASKS.len()].mask;
                let time = TIME_MASKS[mask / DATE_MASKS.len()];
                let kind = if time.is_empty() { Type::Date } else { Type::Timestamp };
                Field { format: format!("{date}{time}"), ..plain(kind) }
            }
            _ => plain(Type::String),
        }
    }

    /// The type of numbers that are not all Integers.
    fn fractional(&self) -> Type {
        let Evidence { fits, whole_digits, min_decimals, max_decimals, .. } = *self;
        let is_decimal =
            fits & DECIMAL != 0 && max_decimals > 0 && whole_digits <= DECIMAL_DIGITS.saturating_sub(max_decimals);
        // Money has as many decimals in each value: `2.50` and `3.25`.
        let is_fixed = min_decimals == max_decimals && (self.has_trailing_zero || !self.has_whole_number);
        // As numbers, `3.1` and `3.10` would be the same.
        let may_be_versions = self.has_version_zero
            && min_decimals == 1
            && max_decimals == MAX_VERSION_DIGITS
            && whole_digits <= MAX_VERSION_DIGITS;
        // Beside `980`, `1.250` may well be the greater.
        let may_be_thousands = fits & GROUPED != 0 && self.has_whole_number && max_decimals > 0;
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

    /// Notes a number's shape, and gives the readings that fit it. `+49` and `007` are no numbers, since
    /// they would not print the same again.
    #[inline]
    fn observe_number(&mut self, text: &[u8]) -> Option<u32> {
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
        // The readings that are not floats.
        let exact = match (decimals, exponent) {
            ([], []) => {
                self.has_whole_number = true;
                let is_integer =
                    whole.len() <= INTEGER_DIGITS || str::from_utf8(text).is_ok_and(|text| text.parse::<i64>().is_ok());
                DECIMAL | GROUPED | if is_integer && text != b"-0" { INTEGER } else { 0 }
            }
            (_, []) => {
                let count = decimals.len() as u8;
                self.min_decimals = self.min_decimals.min(count);
                self.max_decimals = self.max_decimals.max(count);
                self.has_trailing_zero |= matches!(decimals, [_, .., b'0']);
                self.has_version_zero |= matches!(decimals, [b'1'..=b'9', b'0']);
                let may_be_grouped = count == THOUSANDS_DIGITS
                    && whole.len() <= THOUSANDS_DIGITS.into()
                    && matches!(whole, [b'1'..=b'9', ..]);
                DECIMAL | if may_be_grouped { GROUPED } else { 0 }
            }
            // With neither a point nor a sign, `2e4` is more likely a code.
            ([_, ..], [b'e' | b'E', ..]) | ([], [b'e' | b'E', b'+' | b'-', ..]) => 0,
            _ => return None,
        };
        self.whole_digits = self.whole_digits.max(whole.len() as u8);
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
    /// The significant digits: `1`, `2` and `5` for `-0.012500e3`.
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

/// Those of the `possible` readings that fit a text that is no number.
fn other_readings(text: &[u8], possible: u32) -> u32 {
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
