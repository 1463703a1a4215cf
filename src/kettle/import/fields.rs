//! Reads Kettle's Fields tab as a step's fields.

use super::{Dialect, Importer, KettleTag, StepType, UniqueNames, positions::listed_position};
use crate::{
    Error,
    error::{Setting, quote},
    port::ROWS,
    step::{Field, Many, Trim, Type},
    value::Converter,
};

/// The most digits of a Decimal. Kettle's BigNumber has no such limit.
const MAX_DECIMAL_DIGITS: u32 = 38;

/// What to report about a field, each with the key that it is about.
type Notes = Vec<(&'static str, Error)>;

impl Importer<'_> {
    pub(super) fn fields(&mut self, location: &str, names: &mut UniqueNames) -> Vec<Field> {
        let mut fields = Vec::new();
        for (index, tag) in self.tag.all("fields/field").into_iter().enumerate() {
            let mut notes = Notes::new();
            let field = self.field(tag, location, &fields, names, &mut notes);
            for (key, note) in notes {
                self.report.push(note.in_field(&field.name).about(Setting::Field { table: ROWS.into(), index, key }));
            }
            fields.push(field);
        }
        fields
    }

    fn field(
        &mut self,
        tag: KettleTag,
        location: &str,
        earlier: &[Field],
        names: &mut UniqueNames,
        notes: &mut Notes,
    ) -> Field {
        let written_name = tag.exact("name");
        let name = names.unique(if written_name.trim().is_empty() { "field" } else { written_name });
        if name != written_name {
            let problem = format!("it was named {}, but needs a name of its own", quote(written_name));
            notes.push(("name", Error::new(problem)));
        }
        let mut position_notes = Vec::new();
        let (position, many) = match self.step_type {
            StepType::XmlInput => (listed_position(tag, location, &mut position_notes), Many::Error),
            StepType::GetXmlData => self.xpath_position(tag, earlier, &mut position_notes),
        };
        let trim = match tag.text("trim_type").to_ascii_lowercase().as_str() {
            "left" => Trim::Left,
            "right" => Trim::Right,
            "both" => Trim::Both,
            _ => Trim::None,
        };
        // Where the tag is absent, Kettle repeats and Hop does not.
        let repeat = match self.dialect {
            Dialect::Kettle => !tag.text("repeat").eq_ignore_ascii_case("N"),
            Dialect::Hop => tag.flag("repeat"),
        };
        let format = tag.text("format").into();
        let currency = tag.exact("currency").into();
        let mut field = Field { name, position, many, trim, repeat, format, currency, ..Field::default() };
        set_type(&mut field, tag, notes);
        set_symbols(&mut field, tag, notes);
        set_sizes(&mut field, tag, notes);

        self.check_position(&mut field, &mut position_notes);
        notes.extend(position_notes.into_iter().map(|note| ("position", note)));
        if let Err(refused) = Converter::new(&field) {
            notes.push(refused);
        }
        field
    }
}

fn set_type(field: &mut Field, tag: KettleTag, notes: &mut Notes) {
    let mut note = |problem: String| notes.push(("type", Error::new(problem)));
    let (kind, default_mask) = match tag.text("type").to_ascii_lowercase().as_str() {
        _ if tag.text("result_type").replace([' ', '_'], "").eq_ignore_ascii_case("singlenode") => (Type::Xml, ""),
        "integer" => (Type::Integer, ""),
        "number" => (Type::Number, ""),
        "bignumber" => (Type::Decimal, ""),
        "date" => (Type::Date, "yyyy/MM/dd HH:mm:ss.SSS"),
        "timestamp" => (Type::Timestamp, "yyyy/MM/dd HH:mm:ss.SSSSSSSSS"),
        "boolean" => {
            note("text other than true, false, yes, no, Y, N, 1 and 0 is an error, where it was false".into());
            (Type::Boolean, "")
        }
        "binary" | "internet address" | "serializable" => {
            note(format!("there is no type {}, so it is a String", tag.text("type")));
            (Type::String, "")
        }
        _ => (Type::String, ""),
    };
    field.kind = kind;
    if field.format.is_empty() {
        field.format = default_mask.into();
    }
}

/// Kettle takes each symbol's first character, and one that is not set from the machine.
fn set_symbols(field: &mut Field, tag: KettleTag, notes: &mut Notes) {
    field.decimal = tag.exact("decimal").chars().take(1).collect();
    field.group = tag.exact("group").chars().take(1).collect();
    if field.decimal == field.group {
        field.group.clear();
    } else if field.decimal.is_empty() && field.group == "." {
        field.decimal = ",".into();
        if matches!(field.kind, Type::Integer | Type::Number | Type::Decimal) {
            let problem =
                "its decimal symbol came from the machine, and is taken to be \",\" since the group symbol is \".\"";
            notes.push(("decimal", Error::new(problem)));
        }
    }
}

/// In Kettle these never change a value, and -1 is "not set".
fn set_sizes(field: &mut Field, tag: KettleTag, notes: &mut Notes) {
    let length = tag.text("length").parse().ok().filter(|&length| length > 0);
    // An empty cell of Kettle's dialog can be saved as 0.
    let means_zero = length.is_some() || field.kind == Type::Decimal;
    let precision = tag.text("precision").parse().ok().filter(|&precision| precision > 0 || means_zero);
    let mut note = |problem: &str, remedy: &str| notes.push(("length", Error::new(problem).remedy(remedy)));
    match field.kind {
        Type::Decimal => {
            field.length = length.filter(|&length| length <= MAX_DECIMAL_DIGITS);
            field.precision = precision.filter(|&precision| precision <= field.length.unwrap_or(MAX_DECIMAL_DIGITS));
            note(
                "a BigNumber is a Decimal, and a value that does not fit its size is an error",
                "Check `length` (38 digits when not set) and `precision` (9 decimals).",
            );
        }
        Type::Number | Type::Date | Type::Timestamp if length.is_some() || precision.is_some() => note(
            "its length and precision are left out, since here they shorten printed values",
            "Set them if you want that.",
        ),
        _ => {
            field.length = length;
            field.precision = precision;
        }
    }
}
