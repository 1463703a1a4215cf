//! The pieces that ISO 8601 and masks have in common.

use super::Flaw;

/// What is left of a text. A method that fails may leave it anywhere.
pub(super) struct Cursor<'a>(pub &'a [u8]);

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

impl Cursor<'_> {
    /// Passes over this byte if it comes next.
    #[inline]
    pub fn eat(&mut self, byte: u8) -> bool {
        self.0.strip_prefix(&[byte]).map(|rest| self.0 = rest).is_some()
    }

    #[inline]
    pub fn expect(&mut self, byte: u8) -> Result<(), Flaw> {
        if self.eat(byte) { Ok(()) } else { Err(Flaw::Shape) }
    }

    /// Passes over this word, in any letter case, if it comes next.
    #[inline]
    pub fn eat_word(&mut self, word: &str) -> bool {
        let found =
            self.0.split_at_checked(word.len()).filter(|(start, _)| start.eq_ignore_ascii_case(word.as_bytes()));
        found.map(|(_, rest)| self.0 = rest).is_some()
    }

    /// How many digits come next, up to `most`.
    #[inline]
    pub fn count_digits(&self, most: usize) -> usize {
        self.0.iter().take(most).take_while(|byte| byte.is_ascii_digit()).count()
    }

    /// A number of `least` to `most` digits.
    #[inline]
    pub fn number(&mut self, least: usize, most: usize) -> Result<u32, Flaw> {
        let (mut value, mut count) = (0, 0);
        while count < most
            && let Some(digit @ b'0'..=b'9') = self.0.get(count)
        {
            value = value * 10 + u32::from(digit & 15);
            count += 1;
        }
        self.0 = &self.0[count..];
        if count < least { Err(Flaw::Shape) } else { Ok(value) }
    }

    /// The microseconds in `count` decimals of a second.
    pub fn fraction(&mut self, count: usize) -> Result<i64, Flaw> {
        let kept = count.clamp(1, 6);
        let microseconds = self.number(kept, kept)? * 10u32.pow(6 - kept as u32);
        for _ in kept..count {
            if self.number(1, 1)? != 0 {
                return Err(Flaw::TooFine);
            }
        }
        Ok(microseconds.into())
    }

    /// `Z` or a signed offset, in seconds east of UTC.
    pub fn offset(&mut self, style: OffsetStyle) -> Result<i32, Flaw> {
        if self.eat_word("Z") {
            return Ok(0);
        }
        let sign = if self.eat(b'-') { -1 } else { self.expect(b'+').map(|()| 1)? };
        let hours = self.number(2, 2)?;
        let minutes = match style {
            OffsetStyle::Hours => 0,
            OffsetStyle::Colon => self.expect(b':').and_then(|()| self.number(2, 2))?,
            OffsetStyle::Any if !self.eat(b':') && self.count_digits(1) == 0 => 0,
            OffsetStyle::Compact | OffsetStyle::Any => self.number(2, 2)?,
        };
        if hours > 18 || minutes > 59 { Err(Flaw::Impossible) } else { Ok(sign * (hours * 3600 + minutes * 60) as i32) }
    }
}
