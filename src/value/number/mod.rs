//! Integers, Numbers and Decimals.
//!
//! Every spelling is first taken apart into exact [`Digits`], so only a Number is ever rounded.

mod digits;
mod mask;
mod plain;

use digits::{Digits, Misfit, Symbols};
use mask::NumberMask;
pub(super) use plain::{plain_decimal, plain_float, plain_integer};

use super::Refusal;
use crate::{Error, Result, error::quote, step::Field};

/// The decimal and group symbols in common use, the simplest first.
pub(super) const SYMBOLS: [(char, Option<char>); 9] = [
    ('.', None),
    (',', None),
    ('.', Some(',')),
    (',', Some('.')),
    (',', Some(' ')),
    ('.', Some(' ')),
    ('.', Some('\'')),
    (',', Some('\'')),
    ('.', Some('_')),
];

/// How many digits a Decimal has, and how many of them are decimals.
#[derive(Clone, Copy, Debug)]
pub(super) struct DecimalSize {
    pub digits: u8,
    pub decimals: u8,
}

impl DecimalSize {
    const MOST_DIGITS: u32 = 38;

    pub(super) fn new(field: &Field) -> Result<DecimalSize, Refusal> {
        let digits = field.length.unwrap_or(Self::MOST_DIGITS);
        if !(1..=Self::MOST_DIGITS).contains(&digits) {
            let error = Error::new(format!("a Decimal has 1 to {} digits, not {digits}", Self::MOST_DIGITS));
            return Err(("length", error.remedy("Change `length`, or use the type String to keep longer numbers.")));
        }
        let decimals = field.precision.unwrap_or((digits / 2).min(9));
        if decimals > digits {
            let error = Error::new(format!("a Decimal of {digits} digits cannot have {decimals} decimals"));
            return Err(("precision", error.remedy("Lower `precision`, or raise `length`.")));
        }
        Ok(DecimalSize { digits: digits as u8, decimals: decimals as u8 })
    }

    #[inline]
    fn holds(self, unscaled: i128) -> bool {
        unscaled.unsigned_abs() < digits::POWERS[self.digits as usize]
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
    pub fn new(field: &Field) -> Result<NumberFormat, Refusal> {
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
        // The comma of a mask stands for itself unless the field says otherwise.
        let group = group.or((!mask.text.is_empty() && decimal != ',').then_some(','));
        let symbols = Symbols { decimal, group: group.filter(|_| mask.grouping.is_some()) };
        Ok(NumberFormat { mask, symbols, currency: currency.into() })
    }

    /// The decimal symbol, if digits with nothing but that and a leading minus mean what they say.
    pub fn plain_point(&self) -> Option<u8> {
        (self.mask.is_bare() && self.symbols.decimal.is_ascii()).then_some(self.symbols.decimal as u8)
    }

    pub fn integer(&self, text: &str) -> Result<i64> {
        let whole = self.digits(text)?.scaled(0).and_then(|whole| i64::try_from(whole).or(Err(Misfit::TooLarge)));
        whole.map_err(|misfit| match misfit {
            Misfit::TooFine => Error::new(format!("{} is not a whole number", quote(text)))
                .remedy("Use the type Number or Decimal to keep its decimals."),
            Misfit::TooLarge => Error::new(format!("{} is too large for an Integer", quote(text)))
                .remedy("Use the type Decimal with `precision: 0`, or String if it is an identifier."),
        })
    }

    pub fn float(&self, text: &str) -> Result<f64> {
        self.digits(text)?.float().map_err(|misfit| {
            let size = if misfit == Misfit::TooLarge { "large" } else { "small" };
            Error::new(format!("{} is too {size} for a Number", quote(text))).remedy("Use the type String to keep it.")
        })
    }

    pub fn decimal(&self, text: &str, size: DecimalSize) -> Result<i128> {
        let DecimalSize { digits, decimals } = size;
        match self.digits(text)?.scaled(decimals) {
            Ok(unscaled) if size.holds(unscaled) => Ok(unscaled),
            Err(Misfit::TooFine) => {
                Err(Error::new(format!("{} has more than the {decimals} decimals of this Decimal", quote(text)))
                    .remedy("Raise `precision`, or use the type Number: a Decimal is never rounded."))
            }
            _ => {
                let room = digits - decimals;
                Err(Error::new(format!("{} has more than the {room} whole digits of this Decimal", quote(text)))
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
        let mut fits = SYMBOLS
            .iter()
            .map(|&(decimal, group)| Symbols { decimal, group })
            .filter(|&symbols| grouped.read(text, symbols, &self.currency).is_some());
        let Some(Symbols { decimal, group }) = fits.next() else {
            return match (self.mask.text.is_empty(), mask_for(text), currency_in(text)) {
                (true, Some(mask), _) => format!("Set `format` to \"{mask}\", or use the type String."),
                (true, _, Some(sign)) => format!("Set `currency` to {}, or use the type String.", quote(sign)),
                (true, ..) => "Set `format`, `decimal` and `group` to suit it, or use the type String.".into(),
                (false, ..) => "Change or clear `format`, or use the type String.".into(),
            };
        };
        let in_mask = if self.mask.grouping.is_none() { " and put a comma in the mask (#,##0.00)" } else { "" };
        match (group, fits.find(|other| other.group == Some(decimal))) {
            (Some(group), _) => format!("Set `decimal` to \"{decimal}\" and `group` to \"{group}\"{in_mask}."),
            (None, Some(_)) => format!(
                "If \"{decimal}\" stands before the decimals, set `decimal` to it. \
                 If it separates thousands, set `group` to it{in_mask}."
            ),
            (None, None) if self.symbols.group == Some(decimal) => {
                format!("Set `decimal` to \"{decimal}\", and `group` to another symbol or none.")
            }
            (None, None) => format!("Set `decimal` to \"{decimal}\"."),
        }
    }
}

fn symbol(key: &'static str, text: &str) -> Result<Option<char>, Refusal> {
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
    let (first, last) = (text.find(|c: char| c.is_ascii_digit())?, text.rfind(|c: char| c.is_ascii_digit())?);
    let is_filler = |c: char| c.is_whitespace() || "+-−()%".contains(c);
    match [&text[..first], &text[last + 1..]].map(|side| side.trim_matches(is_filler)) {
        [sign, ""] | ["", sign] if (1..=4).contains(&sign.chars().count()) && !matches!(sign, "." | ",") => Some(sign),
        _ => None,
    }
}
