//! Reads Integers, Numbers and Decimals.
//!
//! Every spelling is first taken apart into exact [`Digits`], so only a Number is ever rounded.

mod digits;
mod mask;
mod plain;

pub(super) use digits::Symbols;
use digits::{Digits, Unrepresentable};
use mask::NumberMask;
pub(super) use plain::{has_needless_zero, plain_decimal, plain_float, plain_integer};

use super::KeyAndError;
use crate::{Error, Result, error::quote, step::Field};

/// The decimal and group symbols in common use, the simplest first.
pub(super) const COMMON_SYMBOLS: [Symbols; 9] = [
    Symbols { decimal: '.', group: None },
    Symbols { decimal: ',', group: None },
    Symbols { decimal: '.', group: Some(',') },
    Symbols { decimal: ',', group: Some('.') },
    Symbols { decimal: ',', group: Some(' ') },
    Symbols { decimal: '.', group: Some(' ') },
    Symbols { decimal: '.', group: Some('\'') },
    Symbols { decimal: ',', group: Some('\'') },
    Symbols { decimal: '.', group: Some('_') },
];

/// A longer text beside a number is not taken for a currency's sign or code.
const MAX_CURRENCY_LENGTH: usize = 4;

/// How many digits a Decimal has, and how many of them are decimals.
#[derive(Clone, Copy, Debug)]
pub(super) struct DecimalSize {
    pub digits: u8,
    pub decimals: u8,
}

impl DecimalSize {
    /// What Arrow's `Decimal128` holds.
    const MAX_DIGITS: u32 = 38;
    /// Without a `precision`, half of the digits are decimals, but no more than these.
    const MAX_DEFAULT_DECIMALS: u32 = 9;

    pub(super) fn new(field: &Field) -> Result<DecimalSize, KeyAndError> {
        let digits = field.length.unwrap_or(Self::MAX_DIGITS);
        if !(1..=Self::MAX_DIGITS).contains(&digits) {
            let error = Error::new(format!("a Decimal has 1 to {} digits, not {digits}", Self::MAX_DIGITS));
            return Err(("length", error.remedy("Change `length`, or use the type String to keep longer numbers.")));
        }
        let decimals = field.precision.unwrap_or((digits / 2).min(Self::MAX_DEFAULT_DECIMALS));
        if decimals > digits {
            let error = Error::new(format!("a Decimal of {digits} digits cannot have {decimals} decimals"));
            return Err(("precision", error.remedy("Lower `precision`, or raise `length`.")));
        }
        Ok(DecimalSize { digits: digits as u8, decimals: decimals as u8 })
    }

    #[inline]
    fn holds(self, unscaled: i128) -> bool {
        unscaled.unsigned_abs() < digits::POWERS_OF_TEN[self.digits as usize]
    }
}

/// How a field's numbers are written.
#[derive(Clone, Debug)]
pub(super) struct NumberFormat {
    mask: NumberMask,
    symbols: Symbols,
    currency: String,
}

impl NumberFormat {
    pub fn new(field: &Field) -> Result<NumberFormat, KeyAndError> {
        let decimal = symbol("decimal", &field.decimal)?.unwrap_or('.');
        if decimal.is_whitespace() {
            let error = Error::new("white space cannot be the decimal symbol");
            return Err(("decimal", error.remedy("Use \".\" or \",\"; a space between thousands goes in `group`.")));
        }
        let group = symbol("group", &field.group)?;
        if group == Some(decimal) {
            let error = Error::new(format!("\"{decimal}\" is both the decimal and the group symbol"));
            return Err(("decimal", error.remedy("Set `decimal` to the symbol that stands before the decimals.")));
        }
        let currency = field.currency.trim();
        if currency.contains(|c: char| c.is_ascii_digit()) || currency.starts_with([decimal, '-', '−', '+']) {
            let error = Error::new(format!("the currency {} could be taken for a part of a number", quote(currency)));
            return Err(("currency", error.remedy("Give only the sign or code, such as \"$\" or \"EUR\".")));
        }
        let mask = NumberMask::new(field.format.trim(), currency, decimal)?;
        let group = match group {
            _ if mask.grouping.is_none() => None,
            // The comma of a mask stands for itself unless the field says otherwise.
            None if !mask.text.is_empty() && decimal != ',' => Some(','),
            group => group,
        };
        let symbols = Symbols { decimal, group };
        Ok(NumberFormat { mask, symbols, currency: currency.into() })
    }

    /// The decimal symbol, if digits with nothing but that and a leading minus mean what they say.
    pub fn plain_point(&self) -> Option<u8> {
        (self.mask.is_bare() && self.symbols.decimal.is_ascii()).then_some(self.symbols.decimal as u8)
    }

    pub fn integer(&self, text: &str) -> Result<i64> {
        let whole =
            self.digits(text)?.scaled(0).and_then(|whole| i64::try_from(whole).or(Err(Unrepresentable::TooLarge)));
        whole.map_err(|reason| match reason {
            Unrepresentable::TooFine => Error::new(format!("{} is not a whole number", quote(text)))
                .remedy("Use the type Number or Decimal to keep its decimals."),
            Unrepresentable::TooLarge => Error::new(format!("{} is too large for an Integer", quote(text)))
                .remedy("Use the type Decimal with `precision: 0`, or String if it is an identifier."),
        })
    }

    pub fn float(&self, text: &str) -> Result<f64> {
        self.digits(text)?.float().map_err(|reason| {
            let size = if reason == Unrepresentable::TooLarge { "large" } else { "small" };
            Error::new(format!("{} is too {size} for a Number", quote(text))).remedy("Use the type String to keep it.")
        })
    }

    pub fn decimal(&self, text: &str, size: DecimalSize) -> Result<i128> {
        let DecimalSize { digits, decimals } = size;
        match self.digits(text)?.scaled(decimals) {
            Ok(unscaled) if size.holds(unscaled) => Ok(unscaled),
            Err(Unrepresentable::TooFine) => {
                Err(Error::new(format!("{} has more than the {decimals} decimals of this Decimal", quote(text)))
                    .remedy("Raise `precision`, or use the type Number: a Decimal is never rounded."))
            }
            _ => {
                let whole_digits = digits - decimals;
                Err(Error::new(format!(
                    "{} has more than the {whole_digits} whole digits of this Decimal",
                    quote(text)
                ))
                .remedy("Raise `length` (38 at most), lower `precision`, or use the type Number."))
            }
        }
    }

    fn digits<'a>(&self, text: &'a str) -> Result<Digits<'a>> {
        self.mask.read(text, self.symbols, &self.currency).ok_or_else(|| self.explain(text))
    }

    #[cold]
    fn explain(&self, text: &str) -> Error {
        let problem = match self.mask.text.as_str() {
            "" => format!("{} is not a number", quote(text)),
            mask => format!("{} does not fit the mask {}", quote(text), quote(mask)),
        };
        Error::new(problem).remedy(self.remedy(text))
    }

    /// Names the settings with which the text would be a number.
    fn remedy(&self, text: &str) -> String {
        let grouped = self.mask.with_grouping();
        let mut fits =
            COMMON_SYMBOLS.into_iter().filter(|&symbols| grouped.read(text, symbols, &self.currency).is_some());
        let Some(Symbols { decimal, group }) = fits.next() else { return self.remedy_beyond_symbols(text) };
        let in_mask = if self.mask.grouping.is_none() { " and put a comma in the mask (#,##0.00)" } else { "" };
        if let Some(group) = group {
            format!("Set `decimal` to \"{decimal}\" and `group` to \"{group}\"{in_mask}.")
        } else if fits.any(|other| other.group == Some(decimal)) {
            // `1,000` may be one or a thousand.
            format!(
                "If \"{decimal}\" stands before the decimals, set `decimal` to it. \
                 If it separates thousands, set `group` to it{in_mask}."
            )
        } else if self.symbols.group == Some(decimal) {
            format!("Set `decimal` to \"{decimal}\", and `group` to another symbol or none.")
        } else {
            format!("Set `decimal` to \"{decimal}\".")
        }
    }

    /// The remedy for a text that no common symbols would make a number of.
    fn remedy_beyond_symbols(&self, text: &str) -> String {
        if !self.mask.text.is_empty() {
            "Change or clear `format`, or use the type String.".into()
        } else if let Some(mask) = mask_for(text) {
            format!("Set `format` to \"{mask}\", or use the type String.")
        } else if let Some(sign) = currency_in(text) {
            format!("Set `currency` to {}, or use the type String.", quote(sign))
        } else {
            "Set `format`, `decimal` and `group` to suit it, or use the type String.".into()
        }
    }
}

/// The character that the setting `decimal` or `group` holds, if it is set.
fn symbol(key: &'static str, text: &str) -> Result<Option<char>, KeyAndError> {
    match text.parse::<char>() {
        _ if text.is_empty() => Ok(None),
        Ok(symbol) if !symbol.is_ascii_alphanumeric() && !matches!(symbol, '+' | '-') => Ok(Some(symbol)),
        _ => Err((
            key,
            Error::new(format!("{} cannot be the {key} symbol", quote(text)))
                .remedy("Use one character that is no digit, letter or sign, such as \".\" or \",\"."),
        )),
    }
}

/// The mask that a text's outermost characters call for.
pub(super) fn mask_for(text: &str) -> Option<&'static str> {
    match text.as_bytes() {
        [b'(', .., b')'] => Some("#,##0.00;(#,##0.00)"),
        [.., b'0'..=b'9', b'-'] => Some("#,##0.00;#,##0.00-"),
        [.., b'0'..=b'9', b'%'] => Some("#,##0.##%"),
        [_, .., b'%'] => Some("#,##0.## %"),
        _ => None,
    }
}

/// What stands on one side of a text's digits, if it could be a currency's sign or code.
pub(super) fn currency_in(text: &str) -> Option<&str> {
    let first = text.find(|c: char| c.is_ascii_digit())?;
    let last = text.rfind(|c: char| c.is_ascii_digit())?;
    let is_filler = |c: char| c.is_whitespace() || "+-−()%".contains(c);
    let before = text[..first].trim_matches(is_filler);
    let after = text[last + 1..].trim_matches(is_filler);
    let sign = match (before, after) {
        (sign, "") | ("", sign) => sign,
        _ => return None,
    };
    let is_currency = (1..=MAX_CURRENCY_LENGTH).contains(&sign.chars().count()) && !matches!(sign, "." | ",");
    is_currency.then_some(sign)
}
