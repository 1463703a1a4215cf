//! ISO 8601, as XML Schema writes it.

use super::{
    Flaw, Moment,
    calendar::{self, DAY},
    cursor::{Cursor, OffsetStyle},
};

/// A date, then perhaps a time, then perhaps an offset. A space may stand for the `T`, and the
/// seconds may be left out.
pub(crate) fn iso(text: &[u8]) -> Result<Moment, Flaw> {
    let (date, rest) = text.split_first_chunk().ok_or(Flaw::Shape)?;
    let (year, month, day) = date_parts(date).ok_or(Flaw::Shape)?;
    let mut rest = Cursor(rest);
    let time = if rest.eat_word("T") || rest.eat(b' ') { Some(time(&mut rest)?) } else { None };
    let offset = if rest.0.is_empty() { None } else { Some(rest.offset(OffsetStyle::Any)?) };
    if !rest.0.is_empty() {
        return Err(Flaw::Shape);
    }
    Ok(Moment { days: calendar::days(year, month, day).ok_or(Flaw::Impossible)?, time, offset })
}

fn time(rest: &mut Cursor) -> Result<i64, Flaw> {
    let hour = rest.number(2, 2)?;
    rest.expect(b':')?;
    let (minute, mut second, mut fraction) = (rest.number(2, 2)?, 0, 0);
    if rest.eat(b':') {
        second = rest.number(2, 2)?;
        if rest.eat(b'.') || rest.eat(b',') {
            fraction = rest.fraction(rest.count_digits(usize::MAX))?;
        }
    }
    match (hour, minute, second, fraction) {
        (24, 0, 0, 0) => Ok(DAY),
        _ => Ok(calendar::time(hour, minute, second).ok_or(Flaw::Impossible)? + fraction),
    }
}

/// A short cut for `2024-01-31`, in days.
#[inline]
pub(crate) fn plain_date(text: &[u8]) -> Option<i32> {
    let (year, month, day) = date_parts(text.try_into().ok()?)?;
    calendar::days(year, month, day)
}

/// A short cut for `2024-01-31T10:11:12` and the same with milliseconds, in microseconds. An instant
/// ends in `Z`.
#[inline]
pub(crate) fn plain_timestamp(text: &[u8], is_instant: bool) -> Option<i64> {
    let text = if is_instant { text.strip_suffix(b"Z")? } else { text };
    let (date, [b'T' | b' ', rest @ ..]) = text.split_at_checked(10)? else { return None };
    let (time, fraction) = rest.split_first_chunk()?;
    let milliseconds = match *fraction {
        [] => 0,
        [b'.', a @ b'0'..=b'9', b @ b'0'..=b'9', c @ b'0'..=b'9'] => {
            i64::from(a & 15) * 100 + i64::from(b & 15) * 10 + i64::from(c & 15)
        }
        _ => return None,
    };
    let (hour, minute, second) = three_pairs(time, b':')?;
    Some(i64::from(plain_date(date)?) * DAY + calendar::time(hour, minute, second)? + milliseconds * 1000)
}

#[inline]
fn date_parts(date: &[u8; 10]) -> Option<(u32, u32, u32)> {
    let [a @ b'0'..=b'9', b @ b'0'..=b'9', rest @ ..] = date else { return None };
    let (year, month, day) = three_pairs(rest, b'-')?;
    Some((u32::from(a & 15) * 1000 + u32::from(b & 15) * 100 + year, month, day))
}

/// Reads `24-01-31` or `10:11:12` as one word.
#[inline]
fn three_pairs(text: &[u8; 8], between: u8) -> Option<(u32, u32, u32)> {
    // This leaves each digit's value, and zero for each separator.
    let word = u64::from_le_bytes(*text) ^ u64::from_le_bytes([b'0', b'0', between, b'0', b'0', between, b'0', b'0']);
    // A byte over its limit (9 or 0) has its top bit set, or gets it by this sum.
    let headroom = u64::from_le_bytes([0x76, 0x76, 0x7f, 0x76, 0x76, 0x7f, 0x76, 0x76]);
    if (word | word.wrapping_add(headroom)) & 0x8080_8080_8080_8080 != 0 {
        return None;
    }
    let pairs = (word * 10 + (word >> 8)).to_le_bytes();
    Some((pairs[0].into(), pairs[3].into(), pairs[6].into()))
}
