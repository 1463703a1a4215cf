//! Values as cells. One that Excel's numbers or dates cannot hold exactly is written as text.

use std::ops::Range;

use arrow_array::{
    Array,
    cast::AsArray,
    types::{Date32Type, Float64Type, TimestampMicrosecondType},
};
use arrow_schema::{DataType, Field};
use rust_xlsxwriter::{Format, FormatAlign};

use crate::{
    output::exact_number,
    value::{
        Printer,
        date::calendar::{DAY, SECOND},
        length_of, precision_of,
    },
};

/// Excel's number for 1970-01-01.
const EPOCH: i64 = 25_569;
/// From 1900-03-01, before which Excel's calendar has a day that never was, to 9999-12-31.
const DAYS: Range<i64> = 61..2_958_466;
const DATE: &str = "yyyy-mm-dd";
const TIME: &str = "yyyy-mm-dd hh:mm:ss";
const UTC: &str = r#" "UTC""#;
/// The most that a number format may have.
const MOST_DECIMALS: usize = 30;

pub enum Cell<'a> {
    Blank,
    Boolean(bool),
    /// Dates are numbers too, which their column's format shows as dates.
    Number(f64),
    /// A date and time with milliseconds.
    FineTime(f64),
    Text(&'a str),
}

/// The cells of one column.
pub struct Cells<'a> {
    array: &'a dyn Array,
    printer: Printer<'a>,
}

impl<'a> Cells<'a> {
    pub fn new(array: &'a dyn Array) -> Cells<'a> {
        Cells { array, printer: Printer::whole(array) }
    }

    pub fn print<'b>(&self, row: usize, printed: &'b mut String) -> &'b str {
        printed.clear();
        self.printer.print(row, printed);
        printed
    }

    pub fn get<'b>(&'b self, row: usize, printed: &'b mut String) -> Cell<'b> {
        let array = self.array;
        let typed = match array.data_type() {
            _ if self.printer.is_null(row) => Some(Cell::Blank),
            DataType::Utf8 => Some(Cell::Text(array.as_string::<i32>().value(row))),
            DataType::Boolean => Some(Cell::Boolean(array.as_boolean().value(row))),
            DataType::Float64 => Some(Cell::Number(array.as_primitive::<Float64Type>().value(row))),
            DataType::Int64 | DataType::Decimal128(..) => exact_number(self.print(row, printed)).map(Cell::Number),
            DataType::Date32 => date(array.as_primitive::<Date32Type>().value(row).into(), 0),
            DataType::Timestamp(..) => {
                let microseconds = array.as_primitive::<TimestampMicrosecondType>().value(row);
                date(microseconds.div_euclid(DAY), microseconds.rem_euclid(DAY))
            }
            _ => None,
        };
        typed.unwrap_or_else(|| Cell::Text(self.print(row, printed)))
    }
}

fn date(days: i64, microseconds: i64) -> Option<Cell<'static>> {
    let number = (days + EPOCH) as f64 + microseconds as f64 / DAY as f64;
    let exact = DAYS.contains(&(days + EPOCH)) && microseconds % 1000 == 0;
    exact.then_some(if microseconds % SECOND == 0 { Cell::Number(number) } else { Cell::FineTime(number) })
}

/// The number format that shows a column as other outputs print it. Empty for Excel's own.
pub fn column_format(column: &Field) -> String {
    let fixed = |decimals: usize| {
        format!("0{}{}", if decimals > 0 { "." } else { "" }, "0".repeat(decimals.min(MOST_DECIMALS)))
    };
    // Only whole parts of a date can be shown: they end after 4, 7, 10, 13, 16 and 19 characters.
    let cut = |format: &str, length: usize| format[..(length.clamp(4, format.len()) - 1) / 3 * 3 + 1].to_owned();
    match (column.data_type(), precision_of(column), length_of(column)) {
        (DataType::Int64, ..) => fixed(0),
        (&DataType::Decimal128(_, decimals), ..) => fixed(decimals.unsigned_abs().into()),
        (DataType::Float64, Some(decimals), _) => fixed(decimals),
        (DataType::Float64, None, Some(figures)) => fixed(figures.saturating_sub(1)) + "E+00",
        (DataType::Date32, _, length) => cut(DATE, length.unwrap_or(usize::MAX)),
        (DataType::Timestamp(..), _, Some(length)) => cut(TIME, length),
        (DataType::Timestamp(_, zone), _, None) => [TIME, if zone.is_some() { UTC } else { "" }].concat(),
        _ => String::new(),
    }
}

/// The formats of cells that do not take their column's.
pub struct Formats {
    pub header: Format,
    pub literal: Format,
    pub blank: Format,
    fine_times: [Format; 2],
}

impl Formats {
    pub fn new() -> Formats {
        Formats {
            header: Format::new().set_bold().set_num_format("@"),
            literal: Format::new().set_quote_prefix(),
            blank: Format::new().set_align(FormatAlign::Left),
            fine_times: ["", UTC].map(|zone| Format::new().set_num_format(format!("{TIME}.000{zone}"))),
        }
    }

    /// `zone` is what follows the seconds in the column's format.
    pub fn fine_time(&self, zone: &str) -> &Format {
        &self.fine_times[usize::from(zone == UTC)]
    }
}
