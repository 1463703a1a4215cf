//! The Fields tab.

use super::{Dialect, Importer, Kind, Names, Tag, xpath};
use crate::{
    Error,
    error::{Setting, quote},
    port::ROWS,
    step::{Field, Many, Trim, Type},
    value::Converter,
    xpath::Position,
};

/// What to report about a field, each with the key that it is about.
type Notes = Vec<(&'static str, Error)>;

impl Importer<'_> {
    pub(super) fn fields(&mut self, location: &str, names: &mut Names) -> Vec<Field> {
        let tags = self.tag.all("fields/field");
        let field = |(index, tag): (usize, Tag)| {
            let (mut notes, name) = (Notes::new(), tag.exact("name"));
            let mut field = Field {
                name: names.unique(if name.trim().is_empty() { "field" } else { name }),
                format: tag.text("format").into(),
                currency: tag.exact("currency").into(),
                trim: match tag.text("trim_type").to_ascii_lowercase().as_str() {
                    "left" => Trim::Left,
                    "right" => Trim::Right,
                    "both" => Trim::Both,
                    _ => Trim::None,
                },
                repeat: match self.dialect {
                    Dialect::Kettle => !tag.text("repeat").eq_ignore_ascii_case("N"),
                    Dialect::Hop => tag.flag("repeat"),
                },
                ..Field::default()
            };
            if field.name != name {
                notes.push(("name", Error::new(format!("it was named {}, but needs a name of its own", quote(name)))));
            }
            (field.position, field.many) = match self.kind {
                Kind::XmlInput => (listed_position(tag, location, &mut notes), Many::Error),
                Kind::GetXmlData => self.xpath_position(tag, location, &mut notes),
            };
            set_type(&mut field, tag, &mut notes);
            set_symbols(&mut field, tag, &mut notes);
            set_sizes(&mut field, tag, &mut notes);
            notes.extend(Position::parse(&field.position).err().map(|error| ("position", stops_a_run(error))));
            notes.extend(Converter::new(&field).err());
            self.report.extend(notes.into_iter().map(|(key, note)| {
                note.in_field(&field.name).about(Setting::Field { table: ROWS.into(), index, key })
            }));
            field
        };
        tags.into_iter().enumerate().map(field).collect()
    }

    fn xpath_position(&self, tag: Tag, location: &str, notes: &mut Notes) -> (String, Many) {
        let (written, xpath) = (tag.text("xpath"), self.variables.replace(tag.text("xpath")));
        if xpath != written && !xpath.contains("${") {
            let problem = format!("a position has no variables, so {} now has their defaults", quote(written));
            notes.push(("position", Error::new(problem)));
        }
        if xpath.ends_with("text()") {
            let problem = "text() gives all of an element's own text, not only the piece before its first child";
            notes.push(("position", Error::new(problem)));
        }
        let is_attribute = tag.text("element_type").to_ascii_lowercase().starts_with("attribut");
        xpath::position(&xpath, location, is_attribute, self.tag.flag("usetoken"))
    }
}

fn stops_a_run(error: Error) -> Error {
    error.remedy("The step will not run until this position is changed or the field removed.")
}

/// Where the location is the root alone, `XMLInput` starts its positions above the root.
fn listed_position(tag: Tag, location: &str, notes: &mut Notes) -> String {
    let mut items = xpath::listed(tag.all("positions/position").iter().map(|item| item.content()));
    if let Some(first) = items.first().filter(|_| !location.is_empty() && !location.contains(',')) {
        if first.to_lowercase() != format!("e={}/1", location.to_lowercase()) {
            let problem = "its position did not start at the root and found nothing; now it starts inside the root";
            notes.push(("position", Error::new(problem)));
        } else if items.len() == 1 {
            return "R=".into();
        } else {
            items.remove(0);
        }
    }
    items.join(", ")
}

fn set_type(field: &mut Field, tag: Tag, notes: &mut Notes) {
    let mut note = |problem: String| notes.push(("type", Error::new(problem)));
    let default_mask;
    (field.kind, default_mask) = match tag.text("type").to_ascii_lowercase().as_str() {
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
    if field.format.is_empty() {
        field.format = default_mask.into();
    }
}

/// Kettle takes each symbol's first character, and one that is not set from the machine.
fn set_symbols(field: &mut Field, tag: Tag, notes: &mut Notes) {
    [field.decimal, field.group] = ["decimal", "group"].map(|key| tag.exact(key).chars().take(1).collect());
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
fn set_sizes(field: &mut Field, tag: Tag, notes: &mut Notes) {
    let length = tag.text("length").parse().ok().filter(|&length| length > 0);
    // An empty cell of Kettle's dialog can be saved as 0.
    let precision = tag
        .text("precision")
        .parse()
        .ok()
        .filter(|&precision| precision > 0 || length.is_some() || field.kind == Type::Decimal);
    let (problem, remedy) = match field.kind {
        Type::Decimal => {
            field.length = length.filter(|&length| length <= 38);
            field.precision = precision.filter(|&precision| precision <= field.length.unwrap_or(38));
            let problem = "a BigNumber is a Decimal, and a value that does not fit its size is an error";
            (problem, "Check `length` (38 digits when not set) and `precision` (9 decimals).")
        }
        Type::Number | Type::Date | Type::Timestamp if length.or(precision).is_some() => (
            "its length and precision are left out, since here they shorten printed values",
            "Set them if you want that.",
        ),
        _ => {
            (field.length, field.precision) = (length, precision);
            return;
        }
    };
    notes.push(("length", Error::new(problem).remedy(remedy)));
}
