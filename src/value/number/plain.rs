//! Short cuts for numbers as programs write them. `None` only means "take the long way".

use super::{DecimalSize, digits::POWERS};

/// `-?[0-9]{1,18}`
#[inline]
pub(crate) fn plain_integer(text: &[u8]) -> Option<i64> {
    let (sign, digits) = split_sign(text);
    if !(1..=18).contains(&digits.len()) {
        return None;
    }
    digits
        .iter()
        .try_fold(0, |value, &byte| byte.is_ascii_digit().then(|| value * 10 + i64::from(byte & 15)))
        .map(|value| sign * value)
}

/// Up to 18 digits with an optional minus and point, as a count of the Decimal's smallest unit.
#[inline]
pub(crate) fn plain_decimal(text: &[u8], size: DecimalSize) -> Option<i128> {
    let (sign, text) = split_sign(text);
    let (digits, decimals) = pointed(text)?;
    let missing = usize::from(size.decimals).checked_sub(decimals).filter(|&missing| missing <= 18)?;
    let unscaled = i128::from(sign * digits) * i128::from(POWERS[missing] as i64);
    size.holds(unscaled).then_some(unscaled)
}

/// A number with an optional minus, point and exponent that is neither too large nor too small.
#[inline]
pub(crate) fn plain_float(text: &[u8]) -> Option<f64> {
    let value: f64 = fast_float2::parse(text).ok()?;
    // The shortest number that underflows to zero is `1e-999`.
    (text[0] != b'+' && (value.is_normal() || value == 0.0 && text.len() < 6)).then_some(value)
}

#[inline]
fn split_sign(text: &[u8]) -> (i64, &[u8]) {
    let negative = text.first() == Some(&b'-');
    (1 - 2 * i64::from(negative), &text[usize::from(negative)..])
}

/// The digits as one integer, and how many of them follow a point.
#[inline]
fn pointed(text: &[u8]) -> Option<(i64, usize)> {
    if text.len() > 18 || !text.last()?.is_ascii_digit() {
        return None;
    }
    let (mut digits, mut decimals) = (0, 0);
    for (index, &byte) in text.iter().enumerate() {
        match byte {
            b'0'..=b'9' => digits = digits * 10 + i64::from(byte & 15),
            b'.' if decimals == 0 => decimals = text.len() - index - 1,
            _ => return None,
        }
    }
    Some((digits, decimals))
}
