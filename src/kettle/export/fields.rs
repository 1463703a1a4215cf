//! Writes a step's fields as Kettle's Fields tab, and reports those that will be read differently.

use super::{Exporter, KettleWriter, xpath};
use crate::{
    Error,
    error::Setting,
    port::ROWS,
    step::{Field, Many, Type},
};

impl Exporter<'_> {
    pub(super) fn fields(&mut self, out: &mut KettleWriter) {
        for (index, field) in self.step.fields.iter().enumerate() {
            out.group("field", |out| write(field, out));
            self.report_differences(index, field);
        }
    }

    fn report_differences(&mut self, index: usize, field: &Field) {
        let mut note = |key, problem: &str, remedy: &str| {
            let error = Error::new(format!("in {}, {problem}", self.dialect.name())).remedy(remedy);
            self.report.push(error.in_field(&field.name).about(Setting::Field { table: ROWS.into(), index, key }));
        };
        let xpath = xpath::xpath(&field.position, &field.many);
        let has_predicate = xpath.split('[').skip(1).any(|inside| !inside.starts_with(|c: char| c.is_ascii_digit()));
        // For a default namespace, Kettle puts a prefix before each part of a path without parsing it.
        if has_predicate || xpath.contains('(') {
            note(
                "position",
                "a test or a function may fail in a file that has a default namespace",
                "There, turn off \"namespace aware\" and write each name as *[name()='a'].",
            );
        }
        if matches!(field.many, Many::List | Many::Join(_)) {
            note("many", "only the first match is read", "");
        }
        if matches!(field.kind, Type::Timestamp | Type::Instant) && field.format.is_empty() {
            note(
                "format",
                "it is read with a mask that has no fraction of a second",
                "Add .SSS to the mask if the data has one.",
            );
        }
        if field.kind == Type::Instant && field.format.contains("'Z'") {
            note("format", "the mask's 'Z' does not mean UTC", "Write X in its place.");
        }
        if field.local && matches!(field.kind, Type::Date | Type::Timestamp) {
            note(
                "local",
                "a mask that reads the offset moves the time to the machine's zone",
                "Read it as a String, and cut the offset off in a later step.",
            );
        }
        if field.required {
            note("required", "a missing value is no error", "Check for it in a later step.");
        }
        if is_number(field) && !field.currency.is_empty() && !field.format.contains('¤') {
            note("currency", "the currency is read only where the mask has ¤", "Put it in the mask.");
        }
    }
}

fn write(field: &Field, out: &mut KettleWriter) {
    let (kind, iso_mask) = match field.kind {
        Type::String | Type::Xml => ("String", ""),
        Type::Integer => ("Integer", ""),
        Type::Number => ("Number", ""),
        Type::Decimal => ("BigNumber", ""),
        Type::Boolean => ("Boolean", ""),
        Type::Date => ("Date", "yyyy-MM-dd"),
        Type::Timestamp => ("Timestamp", "yyyy-MM-dd'T'HH:mm:ss"),
        Type::Instant => ("Date", "yyyy-MM-dd'T'HH:mm:ssXXX"),
    };
    out.value("name", &field.name);
    out.value("xpath", xpath::xpath(&field.position, &field.many));
    // A `node` may be an attribute too, and its path is then left alone.
    out.value("element_type", "node");
    out.value("result_type", if field.kind == Type::Xml { "singlenode" } else { "valueof" });
    out.value("type", kind);
    out.value("format", if field.format.is_empty() { iso_mask } else { &field.format });
    out.value("currency", &field.currency);
    // Kettle would take a symbol that is not set from the machine.
    let is_grouped_by_default = field.format.contains(',') && field.decimal != ",";
    let or_default = |symbol: &str, default: &str| {
        if symbol.is_empty() && is_number(field) { default.into() } else { symbol.to_owned() }
    };
    out.value("decimal", or_default(&field.decimal, "."));
    out.value("group", or_default(&field.group, if is_grouped_by_default { "," } else { "" }));
    out.value("length", field.length.map_or(-1, i64::from));
    out.value("precision", field.precision.map_or(-1, i64::from));
    out.value("trim_type", format!("{:?}", field.trim).to_lowercase());
    out.flag("repeat", field.repeat);
}

fn is_number(field: &Field) -> bool {
    matches!(field.kind, Type::Integer | Type::Number | Type::Decimal)
}
