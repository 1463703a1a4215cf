//! A number's digits, exactly as they were written.

/// The powers of ten that an `i128` holds.
pub(super) const POWERS: [u128; 39] = {
    let (mut powers, mut exponent) = ([1; 39], 1);
    while exponent < powers.len() {
        powers[exponent] = powers[exponent - 1] * 10;
        exponent += 1;
    }
    powers
};

/// What the data has between its digits.
#[derive(Clone, Copy, Debug)]
pub(super) struct Symbols {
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
pub(super) enum Misfit {
    TooLarge,
    TooFine,
}

/// The digits of `text`, read as one integer, times ten to the `exponent`.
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
        let (mut groups, mut size) = (0, whole);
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
        if whole + decimals == 0 || groups > 0 && size != grouping.last {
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

    /// The number times ten to the `decimals`, which must be whole.
    pub fn scaled(self, decimals: u8) -> Result<i128, Misfit> {
        let shift = self.exponent + i64::from(decimals);
        let dropped = usize::try_from(-shift).unwrap_or(0);
        if self.iter().rev().take(dropped).any(|digit| digit != 0) {
            return Err(Misfit::TooFine);
        }
        let mut kept = self.iter().take(self.iter().count().saturating_sub(dropped));
        let value = kept.try_fold(0, |value, digit| (value < POWERS[37]).then(|| value * 10 + u128::from(digit)));
        let value = match value {
            Some(1..) if shift > 0 => value.zip(POWERS.get(shift as usize)).and_then(|(a, b)| a.checked_mul(*b)),
            other => other,
        };
        let value = value.and_then(|value| i128::try_from(value).ok()).ok_or(Misfit::TooLarge)?;
        Ok(if self.negative { -value } else { value })
    }

    /// The nearest float.
    pub fn float(self) -> Result<f64, Misfit> {
        let short = self.iter().try_fold(0, |value, digit| (value < 1 << 49).then(|| value * 10 + u64::from(digit)));
        let value = match (short, self.exponent) {
            (Some(0), _) => 0.0,
            // Both sides are exact as floats, so the quotient is rounded once.
            (Some(digits), -18..=0) => digits as f64 / POWERS[-self.exponent as usize] as u64 as f64,
            _ => {
                let digits: String = self.text.chars().filter(char::is_ascii_digit).collect();
                match format!("{digits}e{}", self.exponent).parse() {
                    Ok(0.0) => return Err(Misfit::TooFine),
                    Ok(value) if value < f64::INFINITY => value,
                    _ => return Err(Misfit::TooLarge),
                }
            }
        };
        Ok(if self.negative { -value } else { value })
    }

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
