//! Writes a step's fields as Kettle's Fields tab, and reports those that will be read differently.

use super::{Exporter, KettleWriter};
use crate::{
    Error,
    error::Setting,
    port::ROWS,
    step::{Field, Many, Type},
    xpath::{Expr, Selection},
};

impl Exporter<'_> {
    pub(super) fn fields(&mut self, out: &mut KettleWriter) {
        for (index, field) in self.step.fields.iter().enumerate() {
            let (xpath, notes) = self.field_xpath(field);
            out.group("field", |out| write(field, &xpath, self.gives_markup(field), out));
            for note in notes {
                self.note_field(index, "position", note);
            }
            self.report_differences(index, field);
        }
    }

    /// Kettle's "single node" fails on a value, and gives an attribute with its name.
    fn gives_markup(&self, field: &Field) -> bool {
        let position = self.context.expand_xpath(&field.position).and_then(|text| Expr::parse_position(&text));
        field.kind == Type::Xml && position.ok().is_none_or(|position| Selection::of(&position).elements)
    }

    fn note_field(&mut self, index: usize, key: &'static str, note: Error) {
        let error = note.in_field(&self.step.fields[index].name);
        self.report.push(error.about(Setting::Field { table: ROWS.into(), index, key }));
    }

    fn report_differences(&mut self, index: usize, field: &Field) {
        let gives_markup = self.gives_markup(field);
        let program = self.dialect.name();
        let mut note = |key, problem: &str, remedy: &str| {
            self.note_field(index, key, Error::new(format!("in {program}, {problem}")).remedy(remedy))
        };
        if field.kind == Type::Xml && !gives_markup {
            note("type", "it is a String, since its position leads to no element", "");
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

fn write(field: &Field, xpath: &str, gives_markup: bool, out: &mut KettleWriter) {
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
    out.value("xpath", xpath);
    // A `node` may be an attribute too, and its path is then left alone.
    out.value("element_type", "node");
    out.value("result_type", if gives_markup { "singlenode" } else { "valueof" });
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
