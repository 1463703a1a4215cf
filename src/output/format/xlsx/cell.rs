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
    output::format::exact_float,
    value::{
        Printer,
        date::calendar::{DAY, SECOND},
        length_of, precision_of,
    },
};

/// Excel's number for 1970-01-01.
const DAY_OF_1970: i64 = 25_569;
/// From 1900-03-01, before which Excel's calendar has a day that never was, to 9999-12-31.
const VALID_DAYS: Range<i64> = 61..2_958_466;
const MILLISECOND: i64 = SECOND / 1000;
const DATE_FORMAT: &str = "yyyy-mm-dd";
const TIME_FORMAT: &str = "yyyy-mm-dd hh:mm:ss";
const UTC: &str = r#" "UTC""#;
/// The most that a number format may have.
const MAX_DECIMALS: usize = 30;

pub enum XlsxCell<'a> {
    Blank,
    Boolean(bool),
    /// Dates are numbers too, which their column's format shows as dates.
    Number(f64),
    /// Its column's format would hide the milliseconds, so it gets one of its own.
    TimeWithMilliseconds(f64),
    Text(&'a str),
}

/// One column of a batch.
pub struct XlsxColumn<'a> {
    array: &'a dyn Array,
    printer: Printer<'a>,
}

impl<'a> XlsxColumn<'a> {
    pub fn new(array: &'a dyn Array) -> XlsxColumn<'a> {
        XlsxColumn { array, printer: Printer::whole(array) }
    }

    pub fn print<'b>(&self, row: usize, printed: &'b mut String) -> &'b str {
        printed.clear();
        if !self.print_plain_list(row, printed) {
            printed.clear();
            self.printer.print(row, printed);
        }
        printed
    }

    /// Prints a list as `a; b`, and tells whether that can be taken apart again, and not be taken for JSON.
    fn print_plain_list(&self, row: usize, printed: &mut String) -> bool {
        let Some((items, rows)) = self.printer.plain_items(row) else { return false };
        for item in rows {
            if !printed.is_empty() {
                printed.push_str("; ");
            }
            let start = printed.len();
            items.print(item, printed);
            let text = &printed[start..];
            if text.is_empty() || text.contains(';') || text.trim() != text {
                return false;
            }
        }
        !printed.is_empty() && !printed.starts_with('[')
    }

    /// `printed` is a buffer for the values that are written as text.
    pub fn cell<'b>(&'b self, row: usize, printed: &'b mut String) -> XlsxCell<'b> {
        let array = self.array;
        let typed = match array.data_type() {
            _ if self.printer.is_null(row) => Some(XlsxCell::Blank),
            DataType::Utf8 => Some(XlsxCell::Text(array.as_string::<i32>().value(row))),
            DataType::Boolean => Some(XlsxCell::Boolean(array.as_boolean().value(row))),
            DataType::Float64 => Some(XlsxCell::Number(array.as_primitive::<Float64Type>().value(row))),
            DataType::Int64 | DataType::Decimal128(..) => exact_float(self.print(row, printed)).map(XlsxCell::Number),
            DataType::Date32 => date_cell(array.as_primitive::<Date32Type>().value(row).into(), 0),
            DataType::Timestamp(..) => {
                let microseconds = array.as_primitive::<TimestampMicrosecondType>().value(row);
                date_cell(microseconds.div_euclid(DAY), microseconds.rem_euclid(DAY))
            }
            _ => None,
        };
        typed.unwrap_or_else(|| XlsxCell::Text(self.print(row, printed)))
    }
}

/// The cell for a day since 1970 and a time of that day, if Excel can hold them. It keeps no more than milliseconds.
fn date_cell(days: i64, microseconds: i64) -> Option<XlsxCell<'static>> {
    let day = days + DAY_OF_1970;
    if !VALID_DAYS.contains(&day) || microseconds % MILLISECOND != 0 {
        return None;
    }
    let number = day as f64 + microseconds as f64 / DAY as f64;
    Some(if microseconds % SECOND == 0 { XlsxCell::Number(number) } else { XlsxCell::TimeWithMilliseconds(number) })
}

/// The number format that shows a column as other outputs print it. Empty for Excel's own.
pub fn column_format(column: &Field) -> String {
    match (column.data_type(), precision_of(column), length_of(column)) {
        (DataType::Int64, ..) => fixed_point_format(0),
        // These are most likely money. A Decimal without decimals is more likely a long id.
        (&DataType::Decimal128(_, decimals @ 2..=4), ..) => format!("#,##{}", fixed_point_format(decimals as usize)),
        (&DataType::Decimal128(_, decimals), ..) => fixed_point_format(decimals.unsigned_abs().into()),
        (DataType::Float64, Some(decimals), _) => fixed_point_format(decimals),
        (DataType::Float64, None, Some(figures)) => fixed_point_format(figures.saturating_sub(1)) + "E+00",
        (DataType::Date32, _, Some(length)) => shortened(DATE_FORMAT, length),
        (DataType::Date32, _, None) => DATE_FORMAT.into(),
        (DataType::Timestamp(..), _, Some(length)) => shortened(TIME_FORMAT, length),
        (DataType::Timestamp(_, None), _, None) => TIME_FORMAT.into(),
        (DataType::Timestamp(_, Some(_)), _, None) => [TIME_FORMAT, UTC].concat(),
        _ => String::new(),
    }
}

/// `0` for no decimals, and `0.00` for two.
fn fixed_point_format(decimals: usize) -> String {
    if decimals == 0 { "0".into() } else { format!("0.{}", "0".repeat(decimals.min(MAX_DECIMALS))) }
}

/// The whole parts of a date format that fit in `length` characters, and at least the year: 8 gives `yyyy-mm`.
fn shortened(format: &str, length: usize) -> String {
    const YEAR: usize = "yyyy".len();
    const LATER_PART: usize = "-mm".len();
    let later_parts = (length.clamp(YEAR, format.len()) - YEAR) / LATER_PART;
    format[..YEAR + later_parts * LATER_PART].into()
}

/// The formats of cells that do not take their column's.
pub struct CellFormats {
    pub header: Format,
    /// For a text that looks like a formula.
    pub literal: Format,
    /// Any format will do, but a blank cell without one is not written.
    pub blank: Format,
    local_milliseconds: Format,
    utc_milliseconds: Format,
}

impl CellFormats {
    pub fn new() -> CellFormats {
        CellFormats {
            header: Format::new().set_bold().set_num_format("@"),
            literal: Format::new().set_quote_prefix(),
            blank: Format::new().set_align(FormatAlign::Left),
            local_milliseconds: Format::new().set_num_format(format!("{TIME_FORMAT}.000")),
            utc_milliseconds: Format::new().set_num_format(format!("{TIME_FORMAT}.000{UTC}")),
        }
    }

    /// A column's format with milliseconds added, unless the column does not even show seconds.
    pub fn with_milliseconds(&self, column_format: &str) -> Option<&Format> {
        let (_, zone) = column_format.split_once(":ss")?;
        Some(if zone == UTC { &self.utc_milliseconds } else { &self.local_milliseconds })
    }
}
