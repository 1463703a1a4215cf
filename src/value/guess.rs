//! Holds a field whose type was guessed to the texts that the guess would have taken.

use super::readings::{self, DECIMAL, INTEGER, NUMBER, NumberText, Readings};
use crate::{
    Error, Result,
    error::quote,
    step::{Field, Type},
};

/// The reading that each text of a guessed field must fit.
#[derive(Clone, Copy, Debug)]
pub(super) struct Guess {
    kind: Type,
    reading: Readings,
    has_decimal_comma: bool,
    /// The most decimals that may be written. `1.250` is no 1.25 among prices, where it may be thousands.
    max_decimals: usize,
}

impl Guess {
    /// There is none for a field with a setting that discovery never writes, since a person has chosen that.
    pub fn of(field: &Field) -> Option<Guess> {
        let has_own_symbols =
            !field.group.is_empty() || !field.currency.is_empty() || !matches!(&*field.decimal, "" | "." | ",");
        if !field.guessed || field.local || has_own_symbols {
            return None;
        }
        let is_of_field = |reading: &Readings| {
            readings::other_field(*reading).is_some_and(|it| it.kind == field.kind && it.format == field.format)
        };
        let reading = match (field.kind, field.format.as_str()) {
            (Type::Integer, "") => INTEGER,
            (Type::Decimal, "") => DECIMAL,
            (Type::Number, "") => NUMBER,
            _ => (0..Readings::BITS).map(|bit| 1 << bit).find(is_of_field)?,
        };
        let max_decimals = match field.precision {
            Some(precision) if field.kind == Type::Decimal => precision as usize,
            _ => usize::MAX,
        };
        Some(Guess { kind: field.kind, reading, has_decimal_comma: field.decimal == ",", max_decimals })
    }

    /// Checks a trimmed text that converts.
    pub fn check(&self, text: &str) -> Result<()> {
        let fits = match self.reading {
            INTEGER | DECIMAL | NUMBER if self.has_decimal_comma => self.fits_number(&text.replace(',', ".")),
            INTEGER | DECIMAL | NUMBER => self.fits_number(text),
            reading => readings::other_readings(text.as_bytes(), reading) & reading != 0,
        };
        if fits { Ok(()) } else { Err(self.explain(text)) }
    }

    fn fits_number(&self, text: &str) -> bool {
        NumberText::parse(text.as_bytes())
            .is_some_and(|number| number.readings(self.reading) != 0 && number.decimals.len() <= self.max_decimals)
    }

    #[cold]
    fn explain(&self, text: &str) -> Error {
        const AS_STRING: &str = "Use the type String to keep it as it is";
        let is_number = NumberText::parse(text.replace(',', ".").as_bytes()).is_some_and(|it| !it.has_exponent);
        let (problem, to_keep) = match self.kind {
            Type::Number if is_number => ("would lose digits as", "Use the type Decimal or String to keep them"),
            Type::Decimal if is_number => ("has more decimals than", "Raise `precision` if they are decimals"),
            Type::Integer | Type::Number | Type::Decimal => ("would not be written the same as", AS_STRING),
            Type::Boolean => ("is neither true nor false, and may not be meant as", AS_STRING),
            Type::Instant => ("would lose its offset as", "Use the type Timestamp with `local: true` to keep its time"),
            _ => ("is not written like the values of", AS_STRING),
        };
        Error::new(format!("{} {problem} the {:?} that was guessed", quote(text), self.kind))
            .remedy(format!("{to_keep}, or remove `guessed` to convert it all the same."))
    }
}
