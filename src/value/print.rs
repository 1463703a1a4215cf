//! Prints typed cells as text or as JSON.

use std::{fmt::Write, ops::Range};

use arrow_array::{
    Array, BooleanArray, StringArray,
    cast::AsArray,
    types::{Date32Type, Decimal128Type, Float64Type, Int64Type, TimestampMicrosecondType},
};
use arrow_buffer::NullBuffer;
use arrow_schema::{DataType, Field as ArrowField};

use super::{
    date::calendar::{DAY, SECOND, year_month_day},
    length_of, precision_of,
};

/// Prints the cells of one column, as previews, CSV and XML show them.
pub struct Printer<'a> {
    cells: TypedValues<'a>,
    nulls: Option<&'a NullBuffer>,
    length: Option<usize>,
    precision: Option<usize>,
}

/// A column's array, cast to its type once so that no cell needs to ask for it.
enum TypedValues<'a> {
    Text(&'a StringArray),
    Boolean(&'a BooleanArray),
    Integer(&'a [i64]),
    Number(&'a [f64]),
    Decimal {
        unscaled: &'a [i128],
        decimals: usize,
    },
    Date(&'a [i32]),
    Timestamp {
        microseconds: &'a [i64],
        zone: &'static str,
    },
    List {
        offsets: &'a [i32],
        items: Box<Printer<'a>>,
    },
    /// Each member with its key as JSON writes it, the colon included.
    Record(Vec<(String, Printer<'a>)>),
}

impl<'a> Printer<'a> {
    /// # Panics
    ///
    /// If the array's type is none that a field or a nested table can have.
    pub fn new(column: &ArrowField, array: &'a dyn Array) -> Printer<'a> {
        let cells = match array.data_type() {
            DataType::Utf8 => TypedValues::Text(array.as_string()),
            DataType::Boolean => TypedValues::Boolean(array.as_boolean()),
            DataType::Int64 => TypedValues::Integer(array.as_primitive::<Int64Type>().values()),
            DataType::Float64 => TypedValues::Number(array.as_primitive::<Float64Type>().values()),
            &DataType::Decimal128(_, decimals @ 0..) => TypedValues::Decimal {
                unscaled: array.as_primitive::<Decimal128Type>().values(),
                decimals: decimals as usize,
            },
            DataType::Date32 => TypedValues::Date(array.as_primitive::<Date32Type>().values()),
            DataType::Timestamp(_, zone) => TypedValues::Timestamp {
                microseconds: array.as_primitive::<TimestampMicrosecondType>().values(),
                zone: if zone.is_some() { "Z" } else { "" },
            },
            DataType::List(item) => {
                let lists = array.as_list::<i32>();
                TypedValues::List {
                    offsets: lists.value_offsets(),
                    items: Box::new(Printer::new(item, lists.values())),
                }
            }
            DataType::Struct(members) => {
                let member = |(column, array): (&arrow_schema::FieldRef, &'a arrow_array::ArrayRef)| {
                    let mut key = String::new();
                    print_json_string(column.name(), &mut key);
                    (key + ":", Printer::new(column, array))
                };
                TypedValues::Record(members.iter().zip(array.as_struct().columns()).map(member).collect())
            }
            other => unreachable!("no column has the type {other}"),
        };
        Printer { cells, nulls: array.nulls(), length: length_of(column), precision: precision_of(column) }
    }

    /// A printer to which no `length` or `precision` applies, for outputs that keep whole values.
    pub fn whole(array: &'a dyn Array) -> Printer<'a> {
        Printer::new(&ArrowField::new("", DataType::Null, true), array)
    }

    #[inline]
    pub fn is_null(&self, row: usize) -> bool {
        self.nulls.is_some_and(|nulls| nulls.is_null(row))
    }

    /// If a cell is a list of anything but records: the printer for the items, and which of them it has.
    pub fn plain_items(&self, row: usize) -> Option<(&Printer<'a>, Range<usize>)> {
        match &self.cells {
            TypedValues::List { offsets, items }
                if !self.is_null(row) && !matches!(items.cells, TypedValues::Record(_)) =>
            {
                Some((items, offsets[row] as usize..offsets[row + 1] as usize))
            }
            _ => None,
        }
    }

    /// Appends a cell's text, and nothing for a null. Lists and records print as JSON.
    #[inline]
    pub fn print(&self, row: usize, out: &mut String) {
        if self.is_null(row) {
            return;
        }
        match (&self.cells, self.precision, self.length) {
            (TypedValues::Number(values), Some(decimals), _) => print_fixed(values[row], decimals, out),
            (TypedValues::Number(values), None, Some(figures)) => {
                print_number(round_to_figures(values[row], figures), out)
            }
            (TypedValues::Date(_) | TypedValues::Timestamp { .. }, _, Some(length)) => {
                let start = out.len();
                self.print_whole(row, out);
                out.truncate(start.saturating_add(length));
            }
            _ => self.print_whole(row, out),
        }
    }

    /// Appends a cell as a JSON value, whole: `length` and `precision` do not apply.
    #[inline]
    pub fn print_json(&self, row: usize, out: &mut String) {
        match &self.cells {
            _ if self.is_null(row) => out.push_str("null"),
            TypedValues::Text(texts) => print_json_string(texts.value(row), out),
            TypedValues::Date(_) | TypedValues::Timestamp { .. } => {
                out.push('"');
                self.print_whole(row, out);
                out.push('"');
            }
            _ => self.print_whole(row, out),
        }
    }

    fn print_whole(&self, row: usize, out: &mut String) {
        match &self.cells {
            TypedValues::Text(texts) => out.push_str(texts.value(row)),
            TypedValues::Boolean(values) => out.push_str(if values.value(row) { "true" } else { "false" }),
            TypedValues::Integer(values) => out.push_str(itoa::Buffer::new().format(values[row])),
            TypedValues::Number(values) => print_number(values[row], out),
            TypedValues::Decimal { unscaled, decimals } => print_decimal(unscaled[row], *decimals, out),
            TypedValues::Date(days) => print_date(days[row].into(), out),
            TypedValues::Timestamp { microseconds, zone } => {
                print_date(microseconds[row].div_euclid(DAY), out);
                print_time(microseconds[row].rem_euclid(DAY), out);
                out.push_str(zone);
            }
            TypedValues::List { offsets, items } => {
                out.push('[');
                for item in offsets[row]..offsets[row + 1] {
                    if item > offsets[row] {
                        out.push(',');
                    }
                    items.print_json(item as usize, out);
                }
                out.push(']');
            }
            TypedValues::Record(members) => {
                out.push('{');
                for (index, (key, member)) in members.iter().enumerate() {
                    if index > 0 {
                        out.push(',');
                    }
                    out.push_str(key);
                    member.print_json(row, out);
                }
                out.push('}');
            }
        }
    }
}

/// Appends a text in quotes, with JSON's escapes.
pub fn print_json_string(text: &str, out: &mut String) {
    let is_special = |byte: u8| (byte < b' ') | (byte == b'"') | (byte == b'\\');
    out.push('"');
    let mut rest = text;
    while let Some(index) = find_byte(rest, is_special) {
        out.push_str(&rest[..index]);
        match rest.as_bytes()[index] {
            b'"' => out.push_str("\\\""),
            b'\\' => out.push_str("\\\\"),
            b'\n' => out.push_str("\\n"),
            b'\r' => out.push_str("\\r"),
            b'\t' => out.push_str("\\t"),
            control => _ = write!(out, "\\u{control:04x}"),
        }
        rest = &rest[index + 1..];
    }
    out.push_str(rest);
    out.push('"');
}

/// The offset of the first byte that `is_special`, which must not branch if this is to run in vectors.
#[inline(always)]
pub(crate) fn find_byte(text: &str, is_special: impl Fn(u8) -> bool) -> Option<usize> {
    const BLOCK: usize = 16;
    // A fold has no early exit, so the compiler tests a whole block with one vector instruction.
    let has_special = |block: &[u8; BLOCK]| block.iter().fold(false, |any, &byte| any | is_special(byte));
    let bytes = text.as_bytes();
    let clean = BLOCK * bytes.as_chunks().0.iter().take_while(|block| !has_special(block)).count();
    // What is left of a long text lies within its last 16 bytes, which can be tested as a block too.
    if bytes.len() - clean < BLOCK && bytes.last_chunk().is_some_and(|block| !has_special(block)) {
        return None;
    }
    bytes[clean..].iter().position(|&byte| is_special(byte)).map(|at| clean + at)
}

/// The fewest digits that read back as the same number, with an exponent only where JavaScript has one.
fn print_number(value: f64, out: &mut String) {
    let size = value.abs();
    // zmij is the fastest, and within this range it writes no exponent.
    if (1e-4..1e15).contains(&size) || size == 0.0 {
        let mut buffer = zmij::Buffer::new();
        let text = buffer.format_finite(value);
        out.push_str(text.strip_suffix(".0").unwrap_or(text));
    } else if (1e-6..1e21).contains(&size) {
        _ = write!(out, "{value}");
    } else {
        _ = write!(out, "{value:e}");
    }
}

fn print_fixed(value: f64, decimals: usize, out: &mut String) {
    let start = out.len();
    _ = write!(out, "{value:.decimals$}");
    // -0.001 is printed as `0.00`, not as `-0.00`.
    if value.is_sign_negative() && out[start + 1..].bytes().all(|byte| matches!(byte, b'0' | b'.')) {
        out.remove(start);
    }
}

/// The value rounded to so many significant figures. A float has no more than 17.
fn round_to_figures(value: f64, figures: usize) -> f64 {
    let decimals = figures.clamp(1, 17) - 1;
    format!("{value:.decimals$e}").parse().ok().filter(|rounded: &f64| rounded.is_finite()).unwrap_or(value)
}

/// 5 with two decimals is `0.05`.
fn print_decimal(unscaled: i128, decimals: usize, out: &mut String) {
    if unscaled < 0 {
        out.push('-');
    }
    let mut buffer = itoa::Buffer::new();
    // 64 bits are much faster to print than 128.
    let digits = match u64::try_from(unscaled.unsigned_abs()) {
        Ok(short) => buffer.format(short),
        Err(_) => buffer.format(unscaled.unsigned_abs()),
    };
    let (whole, fraction) = digits.split_at(digits.len().saturating_sub(decimals));
    out.push_str(if whole.is_empty() { "0" } else { whole });
    if decimals > 0 {
        out.push('.');
        out.extend(std::iter::repeat_n('0', decimals - fraction.len()));
        out.push_str(fraction);
    }
}

fn print_date(days: i64, out: &mut String) {
    let (year, month, day) = year_month_day(days);
    if (0..=9999).contains(&year) {
        out.push_str(two_digits((year / 100) as u32));
        out.push_str(two_digits(year as u32));
    } else {
        _ = write!(out, "{year}");
    }
    for part in [month, day] {
        out.push('-');
        out.push_str(two_digits(part));
    }
}

fn print_time(microseconds: i64, out: &mut String) {
    let seconds = (microseconds / SECOND) as u32;
    let fraction = (microseconds % SECOND) as u32;
    for (before, part) in [('T', seconds / 3600), (':', seconds / 60 % 60), (':', seconds % 60)] {
        out.push(before);
        out.push_str(two_digits(part));
    }
    if fraction > 0 {
        out.push('.');
        for part in [fraction / 10_000, fraction / 100, fraction] {
            out.push_str(two_digits(part));
        }
        // Whole milliseconds are `.500`, not `.500000`.
        if fraction.is_multiple_of(1000) {
            out.truncate(out.len() - 3);
        }
    }
}

/// A number's last two digits.
#[inline]
fn two_digits(value: u32) -> &'static str {
    const PAIRS: &str = "00010203040506070809101112131415161718192021222324252627282930313233343536373839\
                         40414243444546474849505152535455565758596061626364656667686970717273747576777879\
                         8081828384858687888990919293949596979899";
    let start = 2 * (value % 100) as usize;
    &PAIRS[start..start + 2]
}
