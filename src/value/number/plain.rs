//! Short cuts for numbers as programs write them. `None` only means "take the long way".

use super::{DecimalSize, digits::POWERS};
use crate::value::short::Short;

/// Up to 18 digits with an optional minus.
#[inline]
pub(in crate::value) fn plain_integer(text: &[u8], short: Option<Short>) -> Option<i64> {
    pointed(text, short, b'.').and_then(|(digits, decimals)| (decimals == 0).then_some(digits))
}

/// The same with an optional `point`, as a count of the Decimal's smallest unit.
#[inline]
pub(in crate::value) fn plain_decimal(text: &[u8], short: Option<Short>, point: u8, size: DecimalSize) -> Option<i128> {
    let (digits, decimals) = pointed(text, short, point)?;
    let missing = usize::from(size.decimals).checked_sub(decimals).filter(|&missing| missing <= 18)?;
    let unscaled = i128::from(digits) * i128::from(POWERS[missing] as i64);
    size.holds(unscaled).then_some(unscaled)
}

/// A number with an optional minus, `point` and exponent that is neither too large nor too small.
#[inline]
pub(in crate::value) fn plain_float(text: &[u8], short: Option<Short>, point: u8) -> Option<f64> {
    if let Some((negative, digits, decimals)) = short.and_then(|short| short.number(point)) {
        // Both sides are exact, so the quotient is rounded once.
        let size = f64::from(digits) / [1.0, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7][decimals % 8];
        return Some(f64::from_bits(size.to_bits() | u64::from(negative) << 63));
    }
    let is_plain = point == b'.' && text.first() != Some(&b'+');
    is_plain.then(|| fast_float2::parse(text).ok()).flatten().filter(|value: &f64| value.is_normal())
}

/// The digits as one integer, and how many of them follow the point.
#[inline]
fn pointed(text: &[u8], short: Option<Short>, point: u8) -> Option<(i64, usize)> {
    let signed = |negative: bool, digits: i64| digits * (1 - 2 * i64::from(negative));
    if let Some(short) = short {
        return short.number(point).map(|(negative, digits, decimals)| (signed(negative, digits.into()), decimals));
    }
    let unsigned = text.strip_prefix(b"-").unwrap_or(text);
    if unsigned.len() > 18 || !unsigned.last()?.is_ascii_digit() {
        return None;
    }
    let (mut digits, mut decimals) = (0, 0);
    for (index, &byte) in unsigned.iter().enumerate() {
        match byte {
            b'0'..=b'9' => digits = digits * 10 + i64::from(byte & 15),
            _ if byte == point && decimals == 0 => decimals = unsigned.len() - index - 1,
            _ => return None,
        }
    }
    Some((signed(unsigned.len() < text.len(), digits), decimals))
}
