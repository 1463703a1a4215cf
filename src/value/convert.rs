//! The matches of one field to an Arrow column.

use std::{cell::RefCell, sync::Arc};

use arrow_array::{
    Array, ArrayRef, ArrowPrimitiveType, BooleanArray, ListArray, PrimitiveArray, new_null_array,
    types::{Date32Type, Decimal128Type, Float64Type, Int64Type, TimestampMicrosecondType},
};
use arrow_buffer::{BooleanBuffer, NullBuffer, OffsetBuffer};
use arrow_schema::{DataType, TimeUnit};

use super::{
    Matches, Refusal, boolean,
    column::column,
    date::{self, DateFormat},
    many::one_per_row,
    number::{self, DecimalSize, NumberFormat},
    short::Short,
};
use crate::{
    Error, Result,
    step::{Field, Many, Trim, Type},
};

/// More decimals than any Number has.
const MOST_DECIMALS: u32 = 340;

/// Turns the matches of one field into a column. It is chosen once, when the step is checked.
#[derive(Clone, Debug)]
pub struct Converter {
    column: arrow_schema::Field,
    parser: Parser,
    many: Many,
    trim: Trim,
}

/// A match that gives no value. The error names the field and the text, but no file or place.
#[derive(Clone, Debug)]
pub struct BadValue {
    pub row: usize,
    /// [`Match::at`](super::Match::at)
    pub at: u64,
    pub error: Error,
}

#[derive(Clone, Debug)]
enum Parser {
    Text,
    Boolean,
    Integer(NumberFormat),
    Number(NumberFormat),
    Decimal(NumberFormat, DecimalSize),
    Date(DateFormat),
}

impl Converter {
    /// Checks a field's type, mask, symbols and sizes. An error comes with the key that it is about.
    pub fn new(field: &Field) -> Result<Converter, (&'static str, Error)> {
        let parser = Parser::new(field).map_err(|(key, error)| (key, error.in_field(&field.name)))?;
        let data_type = match field.many {
            Many::List => DataType::new_list(parser.data_type(), true),
            _ => parser.data_type(),
        };
        // The other types ignore outer white space by themselves.
        let trim = if matches!(parser, Parser::Text) { field.trim } else { Trim::None };
        Ok(Converter { column: column(field, data_type), parser, many: field.many.clone(), trim })
    }

    /// The column's name and type. It is nullable, and its metadata holds what printing needs.
    pub fn column(&self) -> arrow_schema::Field {
        self.column.clone()
    }

    /// Applies `many`, `trim` and the type to give `rows` cells. A bad value leaves a null.
    pub fn convert(&self, mut matches: Matches, rows: usize, bad: &mut Vec<BadValue>) -> ArrayRef {
        matches.keep_rows(rows);
        if matches.list().is_empty() {
            return all_null(self.column.data_type(), rows);
        }
        let mut found = Vec::new();
        let cells = match self.column.data_type() {
            DataType::List(item) => self.lists(&matches, item.clone(), rows, &mut found),
            _ if self.trim == Trim::None && matches.has_one_per_row() => self.parser.parse(matches, rows, &mut found),
            _ => self.parser.parse(one_per_row(&matches, &self.many, self.trim, &mut found), rows, &mut found),
        };
        found.sort_by_key(|one| one.row);
        bad.extend(found.into_iter().map(|one| BadValue { error: one.error.in_field(self.column.name()), ..one }));
        cells
    }

    fn lists(&self, matches: &Matches, item: arrow_schema::FieldRef, rows: usize, bad: &mut Vec<BadValue>) -> ArrayRef {
        let list = matches.list();
        let items = self.parser.parse(one_per_row(matches, &Many::List, self.trim, bad), list.len(), bad);
        let mut lengths = vec![0; rows];
        list.iter().for_each(|one| lengths[one.row()] += 1);
        // One `xsi:nil` alone stands for no list. Several are a list of nulls.
        let mut valid = matches.presence(rows);
        (0..rows).filter(|&row| lengths[row] > 1).for_each(|row| valid.set_bit(row, true));
        for one in bad {
            one.row = list[one.row].row();
            valid.set_bit(one.row, false);
        }
        let nulls = Some(NullBuffer::new(valid.finish())).filter(|nulls| nulls.null_count() > 0);
        Arc::new(ListArray::new(item, OffsetBuffer::from_lengths(lengths), items, nulls))
    }
}

impl Parser {
    fn new(field: &Field) -> Result<Parser, Refusal> {
        Ok(match field.kind {
            Type::String | Type::Xml => Parser::Text,
            kind if matches!(field.many, Many::Join(_)) => {
                let error = Error::new(format!("Join gives a text, but the type is {kind:?}"));
                return Err(("many", error.remedy("Set `many` to List, or use the type String.")));
            }
            Type::Number if field.precision > Some(MOST_DECIMALS) => {
                let error = Error::new(format!("a Number has at most {MOST_DECIMALS} decimals"));
                return Err(("precision", error.remedy("Lower `precision`.")));
            }
            Type::Boolean => Parser::Boolean,
            Type::Integer => Parser::Integer(NumberFormat::new(field)?),
            Type::Number => Parser::Number(NumberFormat::new(field)?),
            Type::Decimal => Parser::Decimal(NumberFormat::new(field)?, DecimalSize::new(field)?),
            Type::Date | Type::Timestamp | Type::Instant => Parser::Date(DateFormat::new(field)?),
        })
    }

    fn data_type(&self) -> DataType {
        match self {
            Parser::Text => DataType::Utf8,
            Parser::Boolean => DataType::Boolean,
            Parser::Integer(_) => DataType::Int64,
            Parser::Number(_) => DataType::Float64,
            Parser::Decimal(_, size) => DataType::Decimal128(size.digits, size.decimals as i8),
            Parser::Date(format) => match format.kind() {
                Type::Date => DataType::Date32,
                kind => DataType::Timestamp(TimeUnit::Microsecond, (kind == Type::Instant).then(|| "UTC".into())),
            },
        }
    }

    /// Converts matches of which no two share a row.
    fn parse(&self, matches: Matches, rows: usize, bad: &mut Vec<BadValue>) -> ArrayRef {
        let cells = Cells { matches: &matches, rows, bad, data_type: self.data_type() };
        match self {
            Parser::Text => Arc::new(matches.into_strings(rows)),
            Parser::Boolean => {
                let (values, nulls) = cells.values(|_, short| short?.boolean(), boolean::parse);
                Arc::new(BooleanArray::new(BooleanBuffer::collect_bool(rows, |row| values[row]), nulls))
            }
            Parser::Integer(format) => {
                let point = format.plain_point();
                let plain = |text: &[u8], short| point.and_then(|_| number::plain_integer(text, short));
                cells.array::<Int64Type>(plain, |text| format.integer(text))
            }
            Parser::Number(format) => {
                let point = format.plain_point();
                cells.array::<Float64Type>(
                    |text, short| number::plain_float(text, short, point?),
                    |text| format.float(text),
                )
            }
            Parser::Decimal(format, size) => {
                let point = format.plain_point();
                let plain = |text: &[u8], short| number::plain_decimal(text, short, point?, *size);
                cells.array::<Decimal128Type>(plain, |text| format.decimal(text, *size))
            }
            Parser::Date(format) if format.kind() == Type::Date => {
                let plain = |text: &[u8], _| format.is_iso().then(|| date::plain_date(text))?;
                cells.array::<Date32Type>(plain, |text| format.days(text))
            }
            Parser::Date(format) => {
                let is_instant = format.kind() == Type::Instant;
                let plain = |text: &[u8], _| format.is_iso().then(|| date::plain_timestamp(text, is_instant))?;
                cells.array::<TimestampMicrosecondType>(plain, |text| format.microseconds(text))
            }
        }
    }
}

/// The texts of a column that is not one of text.
struct Cells<'a> {
    matches: &'a Matches,
    rows: usize,
    bad: &'a mut Vec<BadValue>,
    data_type: DataType,
}

impl Cells<'_> {
    fn array<T: ArrowPrimitiveType>(
        self,
        plain: impl Fn(&[u8], Option<Short>) -> Option<T::Native>,
        any: impl Fn(&str) -> Result<T::Native>,
    ) -> ArrayRef {
        let data_type = self.data_type.clone();
        let (values, nulls) = self.values(plain, any);
        Arc::new(PrimitiveArray::<T>::new(values.into(), nulls).with_data_type(data_type))
    }

    /// `plain` is a short cut for the usual spelling. What it passes over goes to `any`, trimmed.
    fn values<T: Copy + Default>(
        self,
        plain: impl Fn(&[u8], Option<Short>) -> Option<T>,
        any: impl Fn(&str) -> Result<T>,
    ) -> (Vec<T>, Option<NullBuffer>) {
        let mut values = vec![T::default(); self.rows];
        let mut valid = self.matches.presence(self.rows);
        let (all, mut start) = (self.matches.text().as_bytes(), 0);
        for (index, one) in self.matches.list().iter().enumerate() {
            let (row, so_far) = (one.row(), &all[..one.end()]);
            let bytes = &so_far[std::mem::replace(&mut start, so_far.len())..];
            if let Some(value) = plain(bytes, Short::ending(so_far, bytes.len())) {
                values[row] = value;
                continue;
            }
            let text = self.matches.get(index);
            match text.trim() {
                "" => valid.set_bit(row, false),
                trimmed => match any(trimmed) {
                    Ok(value) => values[row] = value,
                    Err(error) => {
                        valid.set_bit(row, false);
                        self.bad.push(BadValue { row, at: one.at, error: error.with_value(text) });
                    }
                },
            }
        }
        (values, Some(NullBuffer::new(valid.finish())).filter(|nulls| nulls.null_count() > 0))
    }
}

/// A column of nulls. Wide, sparse tables have hundreds in each batch, so those of a type are shared.
fn all_null(data_type: &DataType, rows: usize) -> ArrayRef {
    thread_local!(static MADE: RefCell<Vec<ArrayRef>> = const { RefCell::new(Vec::new()) });
    MADE.with_borrow_mut(|made| {
        made.retain(|array| array.len() == rows);
        made.iter().find(|array| array.data_type() == data_type).cloned().unwrap_or_else(|| {
            let array = new_null_array(data_type, rows);
            made.push(array.clone());
            array
        })
    })
}
