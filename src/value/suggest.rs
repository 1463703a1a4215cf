//! Masks and symbols that would read a field's texts, for a person to choose from.

use std::cmp::Reverse;

use super::{
    Converter, Matches, Printer,
    number::{SYMBOLS, currency_in, mask_for},
};
use crate::step::{Field, Many, Type};

/// Number masks in common use.
pub const NUMBER_MASKS: &[&str] = &[
    "0",
    "0.00",
    "#,##0",
    "#,##0.00",
    "#,##,##0.00",
    "#,##0.00;(#,##0.00)",
    "#,##0.00;#,##0.00-",
    "¤#,##0.00",
    "#,##0.00 ¤",
    "#,##0.##%",
    "0.###E0",
];

/// Date masks in common use. ISO 8601 needs none.
#[rustfmt::skip]
pub const DATE_MASKS: &[&str] = &[
    "dd/MM/yyyy", "MM/dd/yyyy", "dd.MM.yyyy", "dd-MM-yyyy", "MM-dd-yyyy", "yyyy/MM/dd", "yyyy.MM.dd", "yyyy-MM-dd",
    "yyyyMMdd", "ddMMyyyy", "MMddyyyy",
    "dd/MM/yy", "MM/dd/yy", "dd.MM.yy", "dd-MM-yy", "MM-dd-yy", "yy/MM/dd", "yy-MM-dd", "yyMMdd", "ddMMyy",
    "dd-MMM-yyyy", "dd-MMM-yy", "d MMMM yyyy", "MMMM d, yyyy", "EEEE, MMMM d, yyyy", "MMMM yyyy",
    "yyyy-MM", "MM/yyyy", "yyyyMM", "yyyy",
    "dd/MM/yyyy HH:mm", "dd/MM/yyyy HH:mm:ss", "dd/MM/yyyy hh:mm a", "dd/MM/yyyy hh:mm:ss a",
    "MM/dd/yyyy HH:mm", "MM/dd/yyyy HH:mm:ss", "MM/dd/yyyy hh:mm a", "MM/dd/yyyy hh:mm:ss a",
    "dd.MM.yyyy HH:mm", "dd.MM.yyyy HH:mm:ss", "dd-MM-yyyy HH:mm:ss", "MM-dd-yyyy HH:mm:ss", "dd-MMM-yyyy HH:mm:ss",
    "yyyy/MM/dd HH:mm", "yyyy/MM/dd HH:mm:ss", "yyyy/MM/dd HH:mm:ss.SSS", "yyyy-MM-dd hh:mm:ss a",
    "yyyyMMddHHmm", "yyyyMMddHHmmss", "yyyyMMdd'T'HHmmss", "HH:mm:ss", "HH:mm",
    "yyyyMMdd'T'HHmmssZ", "yyyyMMddHHmmssZ", "yyyyMMddHHmmss Z", "yyyy-MM-dd HH:mm:ss Z",
    "EEE, dd MMM yyyy HH:mm:ss Z", "EEE, dd MMM yyyy HH:mm Z", "dd MMM yyyy HH:mm:ss Z", "EEE MMM dd HH:mm:ss z yyyy",
];

/// Another way to read a field's texts.
#[derive(Clone, Debug, PartialEq)]
pub struct Suggestion {
    /// The field with other `format`, `decimal`, `group` or `currency`, or another of the date types.
    pub field: Field,
    /// How many of the samples it reads. Blank ones never count.
    pub parsed: usize,
    /// A sample, if possible one that another suggestion reads differently.
    pub raw: String,
    /// That sample's value, printed.
    pub converted: String,
}

/// A candidate with the value that it gives each sample.
struct Reading {
    field: Field,
    values: Vec<Option<String>>,
}

/// The ways to read the samples as the field's type, those that read the most first.
///
/// Of two ways that agree, only the better or simpler one is given. So two suggestions with the same
/// count mean that the data is ambiguous, as `03/04/2024` and `1.000` are.
pub fn suggest(field: &Field, samples: &[&str]) -> Vec<Suggestion> {
    let mut matches = Matches::default();
    samples.iter().enumerate().for_each(|(row, sample)| matches.push(sample, row, 0));
    let others = candidates(field, samples).into_iter().filter(|other| other != field);
    let mut readings: Vec<_> = others.filter_map(|other| Reading::new(other, &matches)).collect();
    readings.sort_by_cached_key(|reading| Reverse(reading.parsed()));
    let mut distinct: Vec<Reading> = Vec::new();
    for reading in readings {
        if !distinct.iter().any(|better| better.covers(&reading)) {
            distinct.push(reading);
        }
    }
    let present = Reading::new(field.clone(), &matches);
    let suggestion = |reading: &Reading| {
        let is_disputed = |row: usize, value| distinct.iter().flat_map(|other| &other.values[row]).any(|v| v != value);
        let is_known = |row: usize| present.as_ref().is_some_and(|present| present.values[row].is_some());
        let parsed = reading.values.iter().enumerate().filter_map(|(row, value)| Some((row, value.as_ref()?)));
        let (row, converted) = parsed.min_by_key(|&(row, value)| (!is_disputed(row, value), is_known(row)))?;
        let (raw, converted) = (samples[row].to_owned(), converted.clone());
        Some(Suggestion { field: reading.field.clone(), parsed: reading.parsed(), raw, converted })
    };
    distinct.iter().filter_map(suggestion).collect()
}

impl Reading {
    fn new(field: Field, samples: &Matches) -> Option<Reading> {
        let converter = Converter::new(&Field { many: Many::Error, ..field.clone() }).ok()?;
        let cells = converter.convert(samples.clone(), samples.list().len(), &mut Vec::new());
        // Without its metadata, a column prints whole values.
        let printer = Printer::new(&arrow_schema::Field::new("", cells.data_type().clone(), true), &cells);
        let value = |row| {
            let mut text = String::new();
            printer.print(row, &mut text);
            (!text.is_empty()).then_some(text)
        };
        Some(Reading { values: (0..cells.len()).map(value).collect(), field })
    }

    fn parsed(&self) -> usize {
        self.values.iter().flatten().count()
    }

    /// Whether this gives every value that the other gives.
    fn covers(&self, other: &Reading) -> bool {
        let same = |a: &str, b: &str| a.trim_end_matches("T00:00:00") == b.trim_end_matches("T00:00:00");
        self.values.iter().zip(&other.values).all(|pair| match pair {
            (Some(own), Some(other)) => same(own, other),
            (_, other) => other.is_none(),
        })
    }
}

/// The simplest first.
fn candidates(field: &Field, samples: &[&str]) -> Vec<Field> {
    match field.kind {
        Type::Date | Type::Timestamp | Type::Instant => {
            let iso = [field.kind, Type::Timestamp, Type::Instant].map(|kind| (kind, ""));
            let masks = DATE_MASKS.iter().map(|&mask| (field.kind, mask));
            iso.into_iter()
                .chain(masks)
                .map(|(kind, mask)| Field { kind, format: mask.into(), ..field.clone() })
                .collect()
        }
        Type::Integer | Type::Number | Type::Decimal => {
            let mut masks = vec!["", field.format.as_str(), "#,##,##0.00"];
            masks.extend(samples.iter().filter_map(|sample| mask_for(sample.trim())));
            masks.sort_by_key(|&mask| (mask.len(), mask));
            masks.dedup();
            let found = samples.iter().find_map(|sample| currency_in(sample));
            let currencies = [field.currency.as_str()].into_iter().chain(found);
            let settings = currencies.flat_map(|currency| masks.iter().map(move |&mask| (currency, mask)));
            settings
                .flat_map(|(currency, mask)| {
                    SYMBOLS.map(|(decimal, group)| Field {
                        format: mask.into(),
                        currency: currency.into(),
                        decimal: if decimal == '.' { String::new() } else { decimal.into() },
                        group: group.map(String::from).unwrap_or_default(),
                        ..field.clone()
                    })
                })
                .collect()
        }
        Type::String | Type::Boolean | Type::Xml => Vec::new(),
    }
}
