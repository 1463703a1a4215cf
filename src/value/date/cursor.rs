//! Reads the pieces that ISO 8601 and masks have in common.

use super::DateProblem;

/// The decimals of a second that a value keeps.
const MICROSECOND_DIGITS: usize = 6;

/// As in Java.
const MAX_OFFSET_HOURS: u32 = 18;

/// Reads a text from its start. A method that fails may leave it anywhere.
pub(super) struct DateCursor<'a> {
    /// What has not been read yet.
    pub bytes: &'a [u8],
}

/// How much of an offset is written.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum OffsetStyle {
    /// `+01`
    Hours,
    /// `+0100`
    Compact,
    /// `+01:00`
    Colon,
    Any,
}

impl DateCursor<'_> {
    /// Passes over this byte if it comes next.
    #[inline]
    pub fn eat(&mut self, byte: u8) -> bool {
        let Some(rest) = self.bytes.strip_prefix(&[byte]) else { return false };
        self.bytes = rest;
        true
    }

    #[inline]
    pub fn expect(&mut self, byte: u8) -> Result<(), DateProblem> {
        if self.eat(byte) { Ok(()) } else { Err(DateProblem::Shape) }
    }

    /// Passes over this word, in any letter case, if it comes next.
    #[inline]
    pub fn eat_word(&mut self, word: &str) -> bool {
        match self.bytes.split_at_checked(word.len()) {
            Some((start, rest)) if start.eq_ignore_ascii_case(word.as_bytes()) => {
                self.bytes = rest;
                true
            }
            _ => false,
        }
    }

    /// How many digits come next, up to `max_digits`.
    #[inline]
    pub fn count_digits(&self, max_digits: usize) -> usize {
        self.bytes.iter().take(max_digits).take_while(|byte| byte.is_ascii_digit()).count()
    }

    /// A number of `min_digits` to `max_digits` digits.
    #[inline]
    pub fn number(&mut self, min_digits: usize, max_digits: usize) -> Result<u32, DateProblem> {
        let mut value = 0;
        let mut count = 0;
        while count < max_digits
            && let Some(digit @ b'0'..=b'9') = self.bytes.get(count)
        {
            value = value * 10 + u32::from(digit - b'0');
            count += 1;
        }
        self.bytes = &self.bytes[count..];
        if count < min_digits { Err(DateProblem::Shape) } else { Ok(value) }
    }

    /// The microseconds in `count` decimals of a second: 500,000 for `5`. Those past the sixth must be zeros.
    pub fn fraction(&mut self, count: usize) -> Result<i64, DateProblem> {
        let kept = count.clamp(1, MICROSECOND_DIGITS);
        let microseconds = self.number(kept, kept)? * 10u32.pow((MICROSECOND_DIGITS - kept) as u32);
        for _ in kept..count {
            if self.number(1, 1)? != 0 {
                return Err(DateProblem::TooFine);
            }
        }
        Ok(microseconds.into())
    }

    /// `Z` or a signed offset, in seconds east of UTC.
    pub fn offset(&mut self, style: OffsetStyle) -> Result<i32, DateProblem> {
        if self.eat_word("Z") {
            return Ok(0);
        }
        let sign = if self.eat(b'-') {
            -1
        } else {
            self.expect(b'+')?;
            1
        };
        let hours = self.number(2, 2)?;
        let has_minutes = match style {
            OffsetStyle::Hours => false,
            OffsetStyle::Compact => true,
            OffsetStyle::Colon => {
                self.expect(b':')?;
                true
            }
            OffsetStyle::Any => self.eat(b':') || self.count_digits(1) > 0,
        };
        let minutes = if has_minutes { self.number(2, 2)? } else { 0 };
        if hours > MAX_OFFSET_HOURS || minutes > 59 {
            return Err(DateProblem::Impossible);
        }
        Ok(sign * (hours * 3600 + minutes * 60) as i32)
    }
}
