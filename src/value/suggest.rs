//! Masks and symbols that would read a field's texts, for a person to choose from.

use std::cmp::Reverse;

use super::{
    Converter, Matches, Printer,
    number::{COMMON_SYMBOLS, Symbols, currency_in, mask_for},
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
    /// The field with other `format`, `decimal`, `group` or `currency`. It is never `guessed`.
    ///
    /// A Date or a Timestamp keeps its type, and is `local`. An Instant may become a Timestamp.
    pub field: Field,
    /// How many of the samples it reads. Blank ones never count.
    pub parsed: usize,
    /// A sample, if possible one that another suggestion reads differently.
    pub raw: String,
    /// That sample's value, printed.
    pub converted: String,
}

/// A field's settings, with the printed value that they give each sample.
struct TrialField {
    field: Field,
    values: Vec<Option<String>>,
}

/// The ways to read the samples as the field's type, those that read the most first.
///
/// Of two ways that agree, only the better or simpler one is given. So two suggestions with the same
/// count mean that the data is ambiguous, as `03/04/2024` and `1.000` are.
pub fn suggest(field: &Field, samples: &[&str]) -> Vec<Suggestion> {
    let mut matches = Matches::default();
    for (row, sample) in samples.iter().enumerate() {
        matches.push(sample, row, 0);
    }
    let others = candidate_fields(field, samples).into_iter().filter(|other| other != field);
    let mut candidates: Vec<_> = others.filter_map(|other| TrialField::new(other, &matches)).collect();
    candidates.sort_by_cached_key(|candidate| Reverse(candidate.parsed()));
    let mut distinct: Vec<TrialField> = Vec::new();
    for candidate in candidates {
        if !distinct.iter().any(|better| better.covers(&candidate)) {
            distinct.push(candidate);
        }
    }
    let current = TrialField::new(field.clone(), &matches);
    distinct.iter().filter_map(|candidate| candidate.suggestion(samples, &distinct, current.as_ref())).collect()
}

impl TrialField {
    /// There is none if the settings are refused.
    fn new(field: Field, samples: &Matches) -> Option<TrialField> {
        let converter = Converter::new(&Field { many: Many::Error, ..field.clone() }).ok()?;
        let cells = converter.convert(samples.clone(), samples.list().len(), &mut Vec::new());
        let printer = Printer::whole(&cells);
        let value = |row| {
            let mut text = String::new();
            printer.print(row, &mut text);
            (!text.is_empty()).then_some(text)
        };
        Some(TrialField { values: (0..cells.len()).map(value).collect(), field })
    }

    /// There is none if it reads no sample.
    ///
    /// Its example is at best one that a rival reads differently, and next one that the `current` settings refuse.
    fn suggestion(&self, samples: &[&str], rivals: &[TrialField], current: Option<&TrialField>) -> Option<Suggestion> {
        let is_disputed = |row: usize, value| rivals.iter().flat_map(|it| &it.values[row]).any(|other| other != value);
        let is_read_already = |row: usize| current.is_some_and(|current| current.values[row].is_some());
        let values = self.values.iter().enumerate().filter_map(|(row, value)| Some((row, value.as_ref()?)));
        let (row, converted) = values.min_by_key(|&(row, value)| (!is_disputed(row, value), is_read_already(row)))?;
        Some(Suggestion {
            field: self.field.clone(),
            parsed: self.parsed(),
            raw: samples[row].to_owned(),
            converted: converted.clone(),
        })
    }

    /// How many samples it reads.
    fn parsed(&self) -> usize {
        self.values.iter().flatten().count()
    }

    /// Whether this gives every value that the other gives.
    fn covers(&self, other: &TrialField) -> bool {
        let same = |a: &str, b: &str| a.trim_end_matches("T00:00:00") == b.trim_end_matches("T00:00:00");
        self.values.iter().zip(&other.values).all(|pair| match pair {
            (Some(own), Some(other)) => same(own, other),
            (_, other) => other.is_none(),
        })
    }
}

/// The field with each setting that is worth trying, the simplest first.
fn candidate_fields(field: &Field, samples: &[&str]) -> Vec<Field> {
    // Whoever takes a suggestion has chosen the type.
    let field = &Field { guessed: false, ..field.clone() };
    match field.kind {
        Type::Date | Type::Timestamp | Type::Instant => date_fields(field),
        Type::Integer | Type::Number | Type::Decimal => number_fields(field, samples),
        Type::String | Type::Boolean | Type::Xml => Vec::new(),
    }
}

fn date_fields(field: &Field) -> Vec<Field> {
    // As an Instant, 22:05 on 31 August at -03:00 would be in September.
    let field = Field { local: field.kind != Type::Instant, ..field.clone() };
    let mut fields = vec![Field { format: String::new(), ..field.clone() }];
    if field.kind == Type::Instant {
        fields.push(Field { kind: Type::Timestamp, format: String::new(), ..field.clone() });
    }
    fields.push(field.clone());
    for &mask in DATE_MASKS {
        fields.push(Field { format: mask.into(), ..field.clone() });
    }
    fields
}

fn number_fields(field: &Field, samples: &[&str]) -> Vec<Field> {
    // Groups of thousands need no mask, but India's do.
    let mut masks = vec!["", field.format.as_str(), "#,##,##0.00"];
    masks.extend(samples.iter().filter_map(|sample| mask_for(sample.trim())));
    masks.sort_by_key(|&mask| (mask.len(), mask));
    masks.dedup();
    let mut currencies = vec![field.currency.as_str()];
    if let Some(found) = samples.iter().find_map(|sample| currency_in(sample)) {
        currencies.push(found);
    }

    let mut fields = Vec::new();
    for currency in currencies {
        for &mask in &masks {
            for Symbols { decimal, group } in COMMON_SYMBOLS {
                fields.push(Field {
                    format: mask.into(),
                    currency: currency.into(),
                    decimal: if decimal == '.' { String::new() } else { decimal.into() },
                    group: group.map(String::from).unwrap_or_default(),
                    ..field.clone()
                });
            }
        }
    }
    fields
}
