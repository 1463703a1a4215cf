//! Any type, mask and symbols on any text: a value keeps all its digits, and reads back as it prints.

use arrow_array::{Array, ArrayRef};

use super::{Check, parts};
use crate::{
    step::{Field, Type},
    value::{Converter, Matches, Printer},
};

/// The lines are the type's letter, `format`, `decimal`, `group`, `currency` and the text.
pub const CHECK: Check = Check {
    name: "masks",
    run,
    samples: &[
        "I\n\n\n\n\n-1234567",
        "I\n#,##,##0' km'\n\n\n\n12,50,000 km",
        "N\n\n\n\n$\n-$1.5e-3",
        "N\n0.#%\n,\n\n\n7,5%",
        "E\n¤#,##0.00;(¤#,##0.00)\n,\n.\n€\n(€1.250,75)",
        "E\n\n\n\n\n123456789012.125",
        "D\nEEE, d MMM yy\n\n\n\nThu, 29 Feb 24",
        "T\nyyyyDDD hh:mm:ss.SSS a\n\n\n\n2024060 11:59:58.125 PM",
        "T\n\n\n\n\n2024-01-31T10:11:12.500",
        "Z\ndd.MM.yyyy'T'HH:mm z\n\n\n\n31.12.1999T23:30 GMT-01:00",
        "Z\n\n\n\n\n2024-01-31 24:00:00+0530",
    ],
};

fn run(input: &[u8]) {
    let Some([letter, format, decimal, group, currency, text]) = parts(input) else { return };
    let kind = match letter {
        "I" => Type::Integer,
        "N" => Type::Number,
        "E" => Type::Decimal,
        "D" => Type::Date,
        "T" => Type::Timestamp,
        _ => Type::Instant,
    };
    let [format, decimal, group, currency] = [format, decimal, group, currency].map(String::from);
    let field = Field { kind, format, decimal, group, currency, ..Field::default() };
    let Ok(converter) = Converter::new(&field) else { return };
    let value = convert(&converter, text);
    // A space keeps a text off the fast paths.
    assert_eq!(value, convert(&converter, &format!(" {text}")));
    let Some(value) = value.filter(|value| value.is_valid(0)) else { return };

    let column = converter.column();
    let mut printed = String::new();
    Printer::new(&column, &value).print(0, &mut printed);
    let is_exact = matches!(kind, Type::Integer | Type::Decimal) && !text.contains(['e', 'E']);
    if is_exact && !field.format.contains(['\'', '1', '2', '3', '4', '5', '6', '7', '8', '9']) {
        assert_eq!(significant(&printed), significant(text));
    }
    // An offset can move an Instant out of the years that are read.
    if !printed.starts_with("0000-") && !printed.contains("10000-") {
        let plain = Field { kind: crate::value::type_of(&column), ..Field::default() };
        assert_eq!(convert(&Converter::new(&plain).unwrap(), &printed), Some(value), "{printed}");
    }
}

/// The one cell that a text gives, unless it is refused.
fn convert(converter: &Converter, text: &str) -> Option<ArrayRef> {
    let mut matches = Matches::default();
    let mut bad = Vec::new();
    // The fast paths look at the bytes before a text too.
    matches.push("        ", 0, 0);
    matches.push(text, 1, 0);
    let cells = converter.convert(matches, 2, &mut bad);
    bad.is_empty().then(|| cells.slice(1, 1))
}

/// The digits from the first to the last that is not zero: `125` for `0,012.50`.
fn significant(text: &str) -> String {
    text.chars().filter(char::is_ascii_digit).collect::<String>().trim_matches('0').into()
}
