//! A number's digits, exactly as they were written.

/// The powers of ten that an `i128` holds.
pub(super) const POWERS_OF_TEN: [u128; 39] = {
    let mut powers = [1; 39];
    let mut exponent = 1;
    while exponent < powers.len() {
        powers[exponent] = powers[exponent - 1] * 10;
        exponent += 1;
    }
    powers
};

/// A value below this can take one more digit and still be exact as a float, which has 53 bits.
const MAX_BEFORE_LAST_DIGIT: u64 = 1 << 49;

/// What the data has between its digits.
#[derive(Clone, Copy, Debug)]
pub(in crate::value) struct Symbols {
    pub decimal: char,
    pub group: Option<char>,
}

/// Where group symbols may stand. Anywhere else they are more likely a decimal symbol.
#[derive(Clone, Copy, Debug)]
pub(super) struct Grouping {
    /// Digits in the group that ends at the decimal symbol.
    pub last: usize,
    /// Digits in the groups before it: 2 in India.
    pub others: usize,
    /// Whether the first group may start with a zero.
    pub padded: bool,
}

impl Grouping {
    pub const THOUSANDS: Grouping = Grouping { last: 3, others: 3, padded: false };
}

/// Why a number has no value in some type.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Unrepresentable {
    TooLarge,
    /// It has more decimals than the type keeps.
    TooFine,
}

/// The digits of `text`, read as one integer, times ten to the `exponent`: `1,250.75` is 125075 and -2.
#[derive(Clone, Copy, Debug)]
pub(super) struct Digits<'a> {
    negative: bool,
    /// Still has its symbols.
    text: &'a str,
    exponent: i64,
}

impl<'a> Digits<'a> {
    /// Reads all of an unsigned number.
    pub fn read(text: &'a str, symbols: Symbols, grouping: Grouping) -> Option<Digits<'a>> {
        let (whole, mut rest) = leading_digits(text);
        let mut groups = 0;
        // The digits of the group that was read last.
        let mut size = whole;
        while let Some(after) = symbols.group.and_then(|group| rest.strip_prefix(|c| is_like(group, c))) {
            let fits = match groups {
                0 => (1..=grouping.others).contains(&size) && (grouping.padded || !text.starts_with('0')),
                _ => size == grouping.others,
            };
            if !fits {
                return None;
            }
            (size, rest) = leading_digits(after);
            groups += 1;
        }
        let (decimals, rest) = rest.strip_prefix(symbols.decimal).map_or((0, rest), leading_digits);
        if whole + decimals == 0 || (groups > 0 && size != grouping.last) {
            return None;
        }
        let exponent = if rest.is_empty() { 0 } else { rest.strip_prefix(['e', 'E'])?.parse::<i32>().ok()? };
        let text = &text[..text.len() - rest.len()];
        Some(Digits { negative: false, text, exponent: i64::from(exponent) - decimals as i64 })
    }

    /// With the sign and the power of ten that stood around the digits.
    pub fn signed(self, negative: bool, exponent: i64) -> Digits<'a> {
        Digits { negative, exponent: self.exponent + exponent, ..self }
    }

    /// The number times ten to the `decimals`, which must be whole: `1.5` with 2 decimals is 150.
    pub fn scaled(self, decimals: u8) -> Result<i128, Unrepresentable> {
        let shift = self.exponent + i64::from(decimals);
        let dropped = usize::try_from(-shift).unwrap_or(0);
        if self.iter().rev().take(dropped).any(|digit| digit != 0) {
            return Err(Unrepresentable::TooFine);
        }
        let kept = self.iter().count().saturating_sub(dropped);
        let mut value = 0;
        for digit in self.iter().take(kept) {
            // One more digit would be the 39th.
            if value >= POWERS_OF_TEN[37] {
                return Err(Unrepresentable::TooLarge);
            }
            value = value * 10 + u128::from(digit);
        }
        if shift > 0 && value > 0 {
            let power = POWERS_OF_TEN.get(shift as usize).ok_or(Unrepresentable::TooLarge)?;
            value = value.checked_mul(*power).ok_or(Unrepresentable::TooLarge)?;
        }
        let value = i128::try_from(value).map_err(|_| Unrepresentable::TooLarge)?;
        Ok(if self.negative { -value } else { value })
    }

    /// The nearest float.
    pub fn float(self) -> Result<f64, Unrepresentable> {
        let value = match (self.exact_as_float(), self.exponent) {
            (Some(0), _) => 0.0,
            // Both sides are exact as floats, so the quotient is rounded once.
            (Some(digits), -18..=0) => digits as f64 / POWERS_OF_TEN[-self.exponent as usize] as u64 as f64,
            _ => {
                let digits: String = self.text.chars().filter(char::is_ascii_digit).collect();
                match format!("{digits}e{}", self.exponent).parse() {
                    Ok(0.0) => return Err(Unrepresentable::TooFine),
                    Ok(value) if value < f64::INFINITY => value,
                    _ => return Err(Unrepresentable::TooLarge),
                }
            }
        };
        Ok(if self.negative { -value } else { value })
    }

    /// The digits as one integer, if a float holds that exactly.
    fn exact_as_float(self) -> Option<u64> {
        let mut value = 0;
        for digit in self.iter() {
            if value >= MAX_BEFORE_LAST_DIGIT {
                return None;
            }
            value = value * 10 + u64::from(digit);
        }
        Some(value)
    }

    /// The value of each digit.
    fn iter(self) -> impl DoubleEndedIterator<Item = u8> {
        self.text.bytes().filter(u8::is_ascii_digit).map(|byte| byte & 15)
    }
}

/// Whether a person would take `found` for `wanted`: spaces and apostrophes come in several kinds.
pub(super) fn is_like(wanted: char, found: char) -> bool {
    let plain = |character| match character {
        '\u{a0}' | '\u{2009}' | '\u{202f}' => ' ',
        '’' => '\'',
        '−' => '-',
        other => other,
    };
    plain(wanted) == plain(found)
}

/// How many digits a text starts with, and what follows them.
fn leading_digits(text: &str) -> (usize, &str) {
    let count = text.bytes().take_while(u8::is_ascii_digit).count();
    (count, &text[count..])
}
