//! Numbers, types and errors in the words that the window shows.

use std::time::Duration;

use crate::{
    Error,
    error::{Fix, Span, spans},
    naming,
    rows::BETWEEN_CHILDREN,
    step::{Field, Type},
};

pub const APP_NAME: &str = "xmlstep";

/// How much a message matters.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Tone {
    Info,
    Done,
    Warning,
    Error,
}

/// Each type with its name and what it holds.
pub const TYPES: [(Type, &str, &str); 9] = [
    (Type::String, "String", "text as it is"),
    (Type::Integer, "Integer", "whole numbers"),
    (Type::Number, "Number", "measurements"),
    (Type::Decimal, "Decimal", "exact amounts"),
    (Type::Boolean, "Boolean", "true or false"),
    (Type::Date, "Date", "a day"),
    (Type::Timestamp, "Timestamp", "a day and time"),
    (Type::Instant, "Instant", "a time with a zone"),
    (Type::Xml, "Xml", "the markup"),
];

pub fn kind(kind: Type) -> &'static str {
    TYPES.iter().find(|(known, ..)| *known == kind).map_or("", |(_, name, _)| name)
}

/// `1,234,567`
pub fn number(number: impl ToString) -> String {
    let digits = number.to_string();
    let groups: Vec<_> = digits.as_bytes().rchunks(3).rev().map(String::from_utf8_lossy).collect();
    groups.join(",")
}

/// `1 row`, `2,000 rows`
pub fn count(count: impl ToString, noun: &str) -> String {
    let count = number(count);
    format!("{count} {noun}{}", if count == "1" { "" } else { "s" })
}

/// A share that reads 0% or 100% only when it is exactly that.
pub fn percent(share: f64) -> String {
    let rounded = (share * 100.0).round();
    format!("{}%", if share > 0.0 && share < 1.0 { rounded.clamp(1.0, 99.0) } else { rounded })
}

pub fn bytes(bytes: u64) -> String {
    indicatif::DecimalBytes(bytes).to_string()
}

pub fn duration(duration: Duration) -> String {
    match duration.as_secs() {
        0..10 => format!("{:.1} s", duration.as_secs_f64()),
        seconds @ 10..120 => format!("{seconds} s"),
        seconds => format!("{} min", seconds / 60),
    }
}

/// The first few names, and how many more there are.
pub fn list<S: AsRef<str>>(names: &[S]) -> String {
    let first: Vec<_> = names.iter().take(3).map(S::as_ref).collect();
    match names.len() - first.len() {
        0 => first.join(", "),
        more => format!("{} and {} more", first.join(", "), number(more)),
    }
}

/// At most `most` characters on one line. Characters that have no shape show as a mark.
pub fn shorten(text: &str, most: usize) -> String {
    let visible = |c: char| match c {
        '\n' => '↵',
        '\t' | '\r' => ' ',
        _ if c.is_control() || c == BETWEEN_CHILDREN => '·',
        _ => c,
    };
    let mut characters = text.chars();
    let mut short: String = characters.by_ref().take(most).map(visible).collect();
    if characters.next().is_some() {
        short.push('…');
    }
    short
}

/// What is wrong and what to change, for a place that already shows what it is about.
pub fn explain(error: &Error) -> String {
    let text = format!("{} {}", sentence(&error.problem), error.remedy_worded_by(remedy));
    // The window's fonts have no shape for it.
    let text = text.replace(BETWEEN_CHILDREN, "·");
    let show = |span| match span {
        Span::Words(words) => words.to_owned(),
        Span::Code(code) => format!("“{code}”"),
    };
    spans(text.trim_end()).into_iter().map(show).collect()
}

/// A remedy in the window's terms, which have no flags and no commands.
fn remedy(fix: &Fix) -> String {
    match fix {
        Fix::AllowRepair(repair) => format!("Correct the file, or let the step {}.", repair.action()),
        Fix::ReadLeniently { repair } => format!("Correct the file, or set `lenient` to {repair}."),
        Fix::SetEncoding => "Set `encoding` to the one that the file was saved in, such as windows-1252.".into(),
        Fix::SetVariable { .. } => "Give it a default in `variables`.".into(),
        Fix::AddFiles => "Add one to `files`.".into(),
        Fix::AddFilesOrParse => "Add files to `files`; for XML in a column, use `Parse`.".into(),
        Fix::AddFields => "Add some with Get Fields.".into(),
        Fix::RunTheStep => "Open it as a step.".into(),
        Fix::ReadAsData => "Open it as data.".into(),
        Fix::DiscoverInstead => "Open their data in the designer.".into(),
        Fix::GiveOutput { .. } | Fix::ReadPort { .. } => "Give it one, or an empty path to discard its rows.".into(),
        Fix::WriteAllTables { .. } => "Write to a file to get them all.".into(),
        Fix::NameFormat { formats } => format!("End it in one of {formats}, or set the format."),
        Fix::ReadOrLeaveOut { .. } => "Add a field for it, or leave it out.".into(),
        Fix::Force => "Write somewhere else, or agree to replace it.".into(),
        Fix::WriteToFile { .. } => "Write to a file.".into(),
        Fix::SupplyDtd | Fix::CorrectEncodingName | Fix::SaveAsText => fix.to_string(),
    }
}

/// Those of a field's symbols that are set.
pub fn symbols(field: &Field) -> impl Iterator<Item = String> {
    let symbols = [("decimal", &field.decimal), ("group", &field.group), ("currency", &field.currency)];
    symbols.into_iter().filter(|(_, sign)| !sign.is_empty()).map(|(name, sign)| format!("{name} “{sign}”"))
}

/// With a capital and a full stop.
pub fn sentence(clause: &str) -> String {
    let mut rest = clause.chars();
    let capital: String = rest.next().into_iter().flat_map(char::to_uppercase).collect();
    format!("{capital}{}.", rest.as_str())
}

/// `orders.xml:19`
pub fn place(error: &Error) -> Option<String> {
    let file = file_name(error.file.as_deref()?);
    Some(error.place.map_or(file.into(), |place| format!("{file}:{}", place.line)))
}

/// An error with its file and field.
pub fn report(error: &Error) -> String {
    let about: Vec<_> = error.field.iter().map(|field| format!("Field {field}")).chain(place(error)).collect();
    if about.is_empty() { explain(error) } else { format!("{}: {}", about.join(" in "), explain(error)) }
}

/// A name that can be seen, and read aloud, even if it is blank.
pub fn visible(name: &str) -> &str {
    if name.trim().is_empty() { "(blank)" } else { name }
}

/// `name`, or the first of `name2`, `name3` and so on that is not taken.
pub fn unused(name: &str, is_taken: impl Fn(&str) -> bool) -> String {
    naming::unique(name, |number| format!("{name}{number}"), is_taken)
}

/// The last part of a path or URL.
pub fn file_name(path: &str) -> &str {
    let path = crate::files::remote::without_query(path);
    path.rsplit(['/', '\\']).find(|part| !part.is_empty()).unwrap_or(path)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_share_is_never_rounded_to_all_or_nothing() {
        assert_eq!([0.0, 0.001, 0.5, 0.999, 1.0].map(percent), ["0%", "1%", "50%", "99%", "100%"]);
    }

    #[test]
    fn a_message_loses_what_is_meant_for_a_terminal() {
        let error = Error::new(r#""a`b`" has a bare `&`"#).with_fix(Fix::ReadLeniently { repair: "take it".into() });
        assert_eq!(explain(&error), r#""a`b`" has a bare “&”. Correct the file, or set “lenient” to take it."#);
    }

    #[test]
    fn counts_are_grouped_and_agree_with_their_noun() {
        assert_eq!([0, 1, 1_234_567].map(|n| count(n, "row")), ["0 rows", "1 row", "1,234,567 rows"]);
    }
}
