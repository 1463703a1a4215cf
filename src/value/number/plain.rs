//! The fast path for numbers as programs write them. `None` only means that the general path must decide.

use super::{DecimalSize, digits::POWERS_OF_TEN};
use crate::value::{
    readings::NumberText,
    short_text::{ShortNumber, ShortText},
};

/// An `i64` holds any number of so many digits.
const MAX_DIGITS: usize = 18;

/// `-12.5` has the digits -125, of which 1 is a decimal.
struct FixedPoint {
    digits: i64,
    decimals: usize,
}

/// Up to 18 digits with an optional minus.
#[inline]
pub(in crate::value) fn plain_integer(text: &[u8], short: Option<ShortText>) -> Option<i64> {
    let FixedPoint { digits, decimals } = fixed_point(text, short, b'.')?;
    (decimals == 0).then_some(digits)
}

/// The same with an optional `point`, as a count of the Decimal's smallest unit: `1.5` is 150 with two decimals.
#[inline]
pub(in crate::value) fn plain_decimal(
    text: &[u8],
    short: Option<ShortText>,
    point: u8,
    size: DecimalSize,
) -> Option<i128> {
    let FixedPoint { digits, decimals } = fixed_point(text, short, point)?;
    let missing = usize::from(size.decimals).checked_sub(decimals).filter(|&missing| missing <= MAX_DIGITS)?;
    let unscaled = i128::from(digits) * i128::from(POWERS_OF_TEN[missing] as i64);
    size.holds(unscaled).then_some(unscaled)
}

/// A number with an optional minus, `point` and exponent that is neither too large nor too small.
///
/// If `EXACT`, the float must also print with the digits of the text.
#[inline]
pub(in crate::value) fn plain_float<const EXACT: bool>(
    text: &[u8],
    short: Option<ShortText>,
    point: u8,
) -> Option<f64> {
    if let Some(ShortNumber { negative, digits, decimals }) = short.and_then(|short| short.number(point)) {
        // Both sides are exact, so the quotient is rounded once. The `% 8` only spares a bounds check.
        let size = f64::from(digits) / [1.0, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7][decimals % 8];
        // The sign is the top bit, and setting it needs no branch.
        return Some(f64::from_bits(size.to_bits() | u64::from(negative) << 63));
    }
    if point != b'.' || text.first() == Some(&b'+') {
        return None;
    }
    let value = fast_float2::parse(text).ok().filter(|value: &f64| value.is_normal())?;
    (!EXACT || NumberText::parse(text)?.is_kept_by(value)).then_some(value)
}

/// Whether a number starts like `007` or `-05`, or is `-0`.
#[inline]
pub(in crate::value) fn has_needless_zero(text: &[u8], short: Option<ShortText>) -> bool {
    let start = match short {
        Some(short) => short.bytes(),
        None => text.iter().take(3).rev().fold(0, |word, &byte| word << 8 | u64::from(byte)),
    };
    // There is no branch, since the processor cannot predict which numbers start with a minus or with `0.`.
    let negative = start as u8 == b'-';
    let [first, second, ..] = (start >> (8 * u32::from(negative))).to_le_bytes();
    (first == b'0') & (second.is_ascii_digit() | (negative & (second == 0)))
}

/// Reads digits with an optional minus and `point`.
#[inline]
fn fixed_point(text: &[u8], short: Option<ShortText>, point: u8) -> Option<FixedPoint> {
    // A product and not an `if`, since the processor cannot predict the signs in a column.
    let signed = |negative: bool, digits: i64| digits * (1 - 2 * i64::from(negative));
    if let Some(short) = short {
        let ShortNumber { negative, digits, decimals } = short.number(point)?;
        return Some(FixedPoint { digits: signed(negative, digits.into()), decimals });
    }
    let unsigned = text.strip_prefix(b"-").unwrap_or(text);
    if unsigned.len() > MAX_DIGITS || !unsigned.last()?.is_ascii_digit() {
        return None;
    }
    let mut digits = 0;
    let mut decimals = 0;
    for (index, &byte) in unsigned.iter().enumerate() {
        match byte {
            b'0'..=b'9' => digits = digits * 10 + i64::from(byte & 15),
            _ if byte == point && decimals == 0 => decimals = unsigned.len() - index - 1,
            _ => return None,
        }
    }
    let negative = unsigned.len() < text.len();
    Some(FixedPoint { digits: signed(negative, digits), decimals })
}
