//! Which types hold every value of a column with nothing lost.
//!
//! Each value can only rule [readings](crate::value::readings) out, so evidence from several threads adds up
//! in any order:
//!
//! ```text
//! value   readings that fit all values so far
//! 7       INTEGER  DECIMAL  NUMBER  GROUPED
//! 2.50             DECIMAL  NUMBER
//! n/a     none, so the column is a String
//! ```

use super::codes::{names_a_code, names_a_date, names_money};
use super::words::last_word_is;
pub use crate::value::readings::{MAX_TYPED_BYTES, THOUSANDS_DIGITS};
use crate::{
    step::{Field, Type},
    value::readings::{self, COMPACT_DATE, DECIMAL, GROUPED, INTEGER, NUMBER, NumberText, Readings},
};

const NUMERIC: Readings = INTEGER | DECIMAL | NUMBER;
/// No value has been seen.
const ANY: Readings = Readings::MAX;

/// The most digits of a Decimal.
const DECIMAL_DIGITS: u8 = 38;
/// The fewest decimals of money, so that a later amount may have cents.
const MONEY_DECIMALS: u8 = 2;
/// The most digits on either side of the point in a version such as `3.10`.
const MAX_VERSION_DIGITS: u8 = 2;

/// What some values have shown.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Evidence {
    /// The readings that fit every value.
    fits: Readings,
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
            text => readings::other_readings(text, self.fits),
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

    /// A field that has only its guessed type, and the mask or precision that goes with it.
    pub fn typed(&self) -> Field {
        let plain = |kind| Field { kind, ..Field::default() };
        let field = match self.fits {
            ANY => plain(Type::String),
            fits if fits & INTEGER != 0 => plain(Type::Integer),
            fits if fits & NUMERIC != 0 => match self.fractional() {
                Type::Decimal => Field { precision: Some(self.max_decimals.into()), ..plain(Type::Decimal) },
                kind => plain(kind),
            },
            // Where two masks fit, day and month cannot be told apart.
            fits => readings::other_field(fits).unwrap_or_default(),
        };
        Field { guessed: field.kind != Type::String, ..field }
    }

    /// The same for a column of this name. A postcode is no number, even if all so far look like one.
    ///
    /// And only the name tells the date `20240131` from a number.
    pub fn typed_for(&self, name: &str) -> Field {
        match self.fits {
            ANY => Field::default(),
            fits if fits & COMPACT_DATE != 0 && names_a_date(name) => Evidence { fits: COMPACT_DATE, ..*self }.typed(),
            fits if fits & NUMERIC != 0 && names_a_code(name) => Field::default(),
            // `5E-1` is a number, but not as an id.
            NUMBER if last_word_is(name, &["id", "key", "code"]) => Field::default(),
            fits if fits & INTEGER == 0 && names_money(name) => self.typed_as_money(),
            _ => self.typed(),
        }
    }

    /// The same for amounts of money, which are exact: `4.5` and `12` are a Decimal with two decimals.
    pub fn typed_as_money(&self) -> Field {
        let typed = self.typed();
        let decimals = self.max_decimals.max(MONEY_DECIMALS);
        let is_exact = self.fits & DECIMAL != 0 && self.whole_digits <= DECIMAL_DIGITS.saturating_sub(decimals);
        // Prices such as `3.1` and `3.10` are no versions.
        let is_number = matches!(typed.kind, Type::Integer | Type::Number | Type::Decimal)
            || self.fits & GROUPED == 0 && self.may_be_versions();
        if !is_exact || !is_number || self.fits == ANY {
            return typed;
        }
        Field { kind: Type::Decimal, precision: Some(decimals.into()), guessed: true, ..Field::default() }
    }

    /// Whether the numbers could be versions. As numbers, `3.1` and `3.10` would be the same.
    fn may_be_versions(&self) -> bool {
        self.has_version_zero
            && self.min_decimals == 1
            && self.max_decimals == MAX_VERSION_DIGITS
            && self.whole_digits <= MAX_VERSION_DIGITS
    }

    /// The type of numbers that are not all Integers.
    fn fractional(&self) -> Type {
        let Evidence { fits, whole_digits, min_decimals, max_decimals, .. } = *self;
        let is_decimal =
            fits & DECIMAL != 0 && max_decimals > 0 && whole_digits <= DECIMAL_DIGITS.saturating_sub(max_decimals);
        // Money has as many decimals in each value: `2.50` and `3.25`.
        let is_fixed = min_decimals == max_decimals && (self.has_trailing_zero || !self.has_whole_number);
        // Beside `980`, `1.250` may well be the greater.
        let may_be_thousands = fits & GROUPED != 0 && self.has_whole_number && max_decimals > 0;
        if self.may_be_versions() || may_be_thousands {
            Type::String
        } else if is_decimal && (is_fixed || self.fits & NUMBER == 0) {
            Type::Decimal
        } else if self.fits & NUMBER != 0 {
            Type::Number
        } else {
            Type::String
        }
    }

    /// Notes a number's shape, and gives the readings that fit it.
    #[inline]
    fn observe_number(&mut self, text: &[u8]) -> Option<Readings> {
        let number = NumberText::parse(text)?;
        match (number.decimals, number.has_exponent) {
            (_, true) => {}
            ([], false) => self.has_whole_number = true,
            (decimals, false) => {
                self.min_decimals = self.min_decimals.min(decimals.len() as u8);
                self.max_decimals = self.max_decimals.max(decimals.len() as u8);
                self.has_trailing_zero |= matches!(decimals, [_, .., b'0']);
                self.has_version_zero |= matches!(decimals, [b'1'..=b'9', b'0']);
            }
        }
        self.whole_digits = self.whole_digits.max(number.whole.len() as u8);
        Some(number.readings(self.fits))
    }
}
