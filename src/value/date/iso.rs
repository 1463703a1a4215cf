//! Reads ISO 8601, as XML Schema writes it.

use super::{
    DateProblem, ParsedDate,
    calendar::{self, DAY},
    cursor::{DateCursor, OffsetStyle},
};

/// A date, then perhaps a time, then perhaps an offset. A space may stand for the `T`, and the
/// seconds may be left out.
pub(crate) fn parse_iso(text: &[u8]) -> Result<ParsedDate, DateProblem> {
    let (date, rest) = text.split_first_chunk().ok_or(DateProblem::Shape)?;
    let (year, month, day) = date_parts(date).ok_or(DateProblem::Shape)?;
    let mut rest = DateCursor { bytes: rest };
    let time = if rest.eat_word("T") || rest.eat(b' ') { Some(time(&mut rest)?) } else { None };
    let offset = if rest.bytes.is_empty() { None } else { Some(rest.offset(OffsetStyle::Any)?) };
    if !rest.bytes.is_empty() {
        return Err(DateProblem::Shape);
    }
    Ok(ParsedDate { days: calendar::days(year, month, day).ok_or(DateProblem::Impossible)?, time, offset })
}

fn time(rest: &mut DateCursor) -> Result<i64, DateProblem> {
    let hour = rest.number(2, 2)?;
    rest.expect(b':')?;
    let minute = rest.number(2, 2)?;
    let mut second = 0;
    let mut fraction = 0;
    if rest.eat(b':') {
        second = rest.number(2, 2)?;
        if rest.eat(b'.') || rest.eat(b',') {
            fraction = rest.fraction(rest.count_digits(usize::MAX))?;
        }
    }
    match (hour, minute, second, fraction) {
        // XML Schema allows `24:00:00` for the end of the day.
        (24, 0, 0, 0) => Ok(DAY),
        _ => Ok(calendar::time(hour, minute, second).ok_or(DateProblem::Impossible)? + fraction),
    }
}

/// The fast path for `2024-01-31`, in days.
#[inline]
pub(crate) fn plain_date(text: &[u8]) -> Option<i32> {
    let (year, month, day) = date_parts(text.try_into().ok()?)?;
    calendar::days(year, month, day)
}

/// The fast path for `2024-01-31T10:11:12` and the same with milliseconds, in microseconds. An instant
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

/// The year, month and day of `2024-01-31`, which is read as `20` and `24-01-31`.
#[inline]
fn date_parts(date: &[u8; 10]) -> Option<(u32, u32, u32)> {
    let [a @ b'0'..=b'9', b @ b'0'..=b'9', rest @ ..] = date else { return None };
    let (year, month, day) = three_pairs(rest, b'-')?;
    Some((u32::from(a & 15) * 1000 + u32::from(b & 15) * 100 + year, month, day))
}

/// The three numbers of `24-01-31` or `10:11:12`. All eight bytes are checked and converted at once.
#[inline]
fn three_pairs(text: &[u8; 8], between: u8) -> Option<(u32, u32, u32)> {
    // This leaves each digit's value, and zero for each separator: `10:11:12` becomes 1 0 0 1 1 0 1 2.
    let word = u64::from_le_bytes(*text) ^ u64::from_le_bytes([b'0', b'0', between, b'0', b'0', between, b'0', b'0']);
    // A byte over its limit (9 or 0) has its top bit set, or gets it by this sum.
    let headroom = u64::from_le_bytes([0x76, 0x76, 0x7f, 0x76, 0x76, 0x7f, 0x76, 0x76]);
    if (word | word.wrapping_add(headroom)) & 0x8080_8080_8080_8080 != 0 {
        return None;
    }
    // Each byte becomes ten times itself plus the next, so bytes 0, 3 and 6 hold 10, 11 and 12.
    let pairs = (word * 10 + (word >> 8)).to_le_bytes();
    Some((pairs[0].into(), pairs[3].into(), pairs[6].into()))
}
