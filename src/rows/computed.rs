//! The cells that a position works out, as `sum(line/price)` does, and that do not stand in the data as they are.

use crate::{
    Error,
    error::quote,
    step::{Field, Type},
    value::Converter,
};

/// What a reader puts before a number that may have lost digits, so that it does not convert.
const INEXACT: &str = "≈";
/// Floating-point numbers skip whole numbers from here on. It is 2 to the power of 53.
const FIRST_INEXACT: f64 = 9_007_199_254_740_992.0;

/// What a position works out.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Computed {
    /// It is written with a decimal point and nothing else, whatever the data has.
    Number,
    /// Or a Boolean.
    Text,
}

/// What must stand before a computed number in a field of this type.
#[inline]
pub fn mark_if_inexact(number: &str, kind: Type) -> &'static str {
    let may_be_inexact = matches!(kind, Type::Integer | Type::Decimal) && number.len() > 15;
    let is_too_large = |number: f64| number.is_finite() && number.abs() >= FIRST_INEXACT;
    if may_be_inexact && number.parse().is_ok_and(is_too_large) { INEXACT } else { "" }
}

/// The converter for a computed number. An error comes with the key that it is about.
pub(super) fn number_converter(field: &Field) -> Result<Converter, (&'static str, Error)> {
    // With these, 9 div 8 would be read as 1125, and an operand `1.000` as one.
    let has_other_decimal = !matches!(&*field.decimal, "" | ".");
    if has_other_decimal || field.group == "." {
        let key = if has_other_decimal { "decimal" } else { "group" };
        let error = Error::new(format!("`{key}` does not apply to a position that calculates")).remedy(
            "Remove `decimal` and `group`. In the position, `translate(a, ',.', '.')` makes a number of `1.234,5`.",
        );
        return Err((key, error.in_field(&field.name)));
    }
    // A guess is about how values are written in the data.
    Converter::new(&Field { guessed: false, ..field.clone() })
}

/// The error for a computed number that did not convert, in other words if the calculation is the cause.
pub(super) fn explain_number(error: Error) -> Error {
    let (Some(text), Some(field)) = (&error.value, &error.field) else { return error };
    let (problem, remedy) = match (text.as_str(), text.strip_prefix(INEXACT)) {
        ("NaN", _) => (
            "its position calculates with a text that is no plain number, or adds up an empty one".into(),
            "Write `translate(a, ',', '.')` for a decimal comma, or `sum(a[. != ''])` to pass over empty values.",
        ),
        ("Infinity" | "-Infinity", _) => {
            ("its position divides by zero".into(), "Write `a div b[. != 0]` to get a null there.")
        }
        (_, Some(number)) => (
            format!("its position gives about {}, which has more digits than XPath keeps", quote(number)),
            "Read the value without calculating, or use the type Number.",
        ),
        _ => return error,
    };
    Error::new(problem).remedy(remedy).in_field(field).with_value(text)
}
