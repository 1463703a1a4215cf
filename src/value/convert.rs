//! Converts the matches of one field to an Arrow column.

use std::{cell::RefCell, sync::Arc};

use arrow_array::{
    Array, ArrayRef, ArrowPrimitiveType, BooleanArray, ListArray, PrimitiveArray, new_null_array,
    types::{Date32Type, Decimal128Type, Float64Type, Int64Type, TimestampMicrosecondType},
};
use arrow_buffer::{BooleanBuffer, NullBuffer, OffsetBuffer};
use arrow_schema::{DataType, TimeUnit};

use super::{
    KeyAndError, Matches, boolean,
    column::column,
    date::{self, DateFormat},
    guess::Guess,
    many::one_per_row,
    null_buffer,
    number::{self, DecimalSize, NumberFormat},
    short_text::ShortText,
};
use crate::{
    Error, Result,
    step::{Field, Many, Trim, Type},
};

/// More decimals than any Number has.
const MAX_DECIMALS: u32 = 340;

/// Turns the matches of one field into a column. It is chosen once, when the step is checked.
#[derive(Clone, Debug)]
pub struct Converter {
    column: arrow_schema::Field,
    parser: ValueParser,
    guess: Option<Guess>,
    many: Many,
    trim: Trim,
}

/// A match that gives no value. The error names the field and the text, but no file or place.
#[derive(Clone, Debug)]
pub struct BadValue {
    pub row: usize,
    /// Where the text stands in its source, as in [`Match::at`](super::Match::at).
    pub at: u64,
    pub error: Error,
}

/// A field's type, with all that is needed to read a text as that type.
#[derive(Clone, Debug)]
enum ValueParser {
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
        let parser = ValueParser::new(field).map_err(|(key, error)| (key, error.in_field(&field.name)))?;
        let data_type = match field.many {
            Many::List => DataType::new_list(parser.data_type(), true),
            _ => parser.data_type(),
        };
        // The other types ignore outer white space by themselves.
        let trim = if matches!(parser, ValueParser::Text) { field.trim } else { Trim::None };
        Ok(Converter {
            column: column(field, data_type),
            parser,
            guess: Guess::of(field),
            many: field.many.clone(),
            trim,
        })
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
            _ if self.trim == Trim::None && matches.has_one_per_row() => self.parse(matches, rows, &mut found),
            _ => self.parse(one_per_row(&matches, &self.many, self.trim, &mut found), rows, &mut found),
        };
        found.sort_by_key(|one| one.row);
        bad.extend(found.into_iter().map(|one| BadValue { error: one.error.in_field(self.column.name()), ..one }));
        cells
    }

    /// Converts matches of which no two share a row.
    fn parse(&self, matches: Matches, rows: usize, bad: &mut Vec<BadValue>) -> ArrayRef {
        match self.guess {
            Some(_) => self.parser.parse::<true>(matches, rows, self.guess, bad),
            None => self.parser.parse::<false>(matches, rows, None, bad),
        }
    }

    /// A list of each row's matches. One bad item makes its whole list a null.
    fn lists(&self, matches: &Matches, item: arrow_schema::FieldRef, rows: usize, bad: &mut Vec<BadValue>) -> ArrayRef {
        let list = matches.list();
        let items = self.parse(one_per_row(matches, &Many::List, self.trim, bad), list.len(), bad);
        let mut lengths = vec![0; rows];
        for one in list {
            lengths[one.row()] += 1;
        }
        // One `xsi:nil` alone stands for no list. Several are a list of nulls.
        let mut valid = matches.presence(rows);
        for (row, &length) in lengths.iter().enumerate() {
            if length > 1 {
                valid.set_bit(row, true);
            }
        }
        for one in bad {
            // Each item was parsed as a row of its own, so `one.row` is the index of its match.
            one.row = list[one.row].row();
            valid.set_bit(one.row, false);
        }
        Arc::new(ListArray::new(item, OffsetBuffer::from_lengths(lengths), items, null_buffer(valid)))
    }
}

impl ValueParser {
    fn new(field: &Field) -> Result<ValueParser, KeyAndError> {
        Ok(match field.kind {
            Type::String | Type::Xml => ValueParser::Text,
            kind if matches!(field.many, Many::Join(_)) => {
                let error = Error::new(format!("Join gives a text, but the type is {kind:?}"));
                return Err(("many", error.remedy("Set `many` to List, or use the type String.")));
            }
            Type::Number if field.precision > Some(MAX_DECIMALS) => {
                let error = Error::new(format!("a Number has at most {MAX_DECIMALS} decimals"));
                return Err(("precision", error.remedy("Lower `precision`.")));
            }
            Type::Boolean => ValueParser::Boolean,
            Type::Integer => ValueParser::Integer(NumberFormat::new(field)?),
            Type::Number => ValueParser::Number(NumberFormat::new(field)?),
            Type::Decimal => ValueParser::Decimal(NumberFormat::new(field)?, DecimalSize::new(field)?),
            Type::Date | Type::Timestamp | Type::Instant => ValueParser::Date(DateFormat::new(field)?),
        })
    }

    fn data_type(&self) -> DataType {
        match self {
            ValueParser::Text => DataType::Utf8,
            ValueParser::Boolean => DataType::Boolean,
            ValueParser::Integer(_) => DataType::Int64,
            ValueParser::Number(_) => DataType::Float64,
            ValueParser::Decimal(_, size) => DataType::Decimal128(size.digits, size.decimals as i8),
            ValueParser::Date(format) => match format.kind() {
                Type::Date => DataType::Date32,
                kind => DataType::Timestamp(TimeUnit::Microsecond, (kind == Type::Instant).then(|| "UTC".into())),
            },
        }
    }

    /// If `GUESSED`, the fast paths leave each text that the `guess` might refuse to the general one.
    fn parse<const GUESSED: bool>(
        &self,
        matches: Matches,
        rows: usize,
        guess: Option<Guess>,
        bad: &mut Vec<BadValue>,
    ) -> ArrayRef {
        let texts = TextsToParse { matches: &matches, rows, guess, bad, data_type: self.data_type() };
        let is_sure = |text: &[u8], short| !GUESSED || !number::has_needless_zero(text, short);
        match self {
            ValueParser::Text => Arc::new(matches.into_strings(rows)),
            ValueParser::Boolean => {
                let fast =
                    |text: &[u8], short: Option<ShortText>| short?.boolean().filter(|_| !GUESSED || text.len() > 1);
                let (values, nulls) = texts.values(fast, boolean::parse);
                Arc::new(BooleanArray::new(BooleanBuffer::collect_bool(rows, |row| values[row]), nulls))
            }
            ValueParser::Integer(format) => {
                let point = format.plain_point();
                let fast = |text: &[u8], short| {
                    point.and_then(|_| number::plain_integer(text, short)).filter(|_| is_sure(text, short))
                };
                texts.array::<Int64Type>(fast, |text| format.integer(text))
            }
            ValueParser::Number(format) => {
                let point = format.plain_point();
                let fast = |text: &[u8], short| {
                    number::plain_float::<GUESSED>(text, short, point?).filter(|_| is_sure(text, short))
                };
                texts.array::<Float64Type>(fast, |text| format.float(text))
            }
            ValueParser::Decimal(format, size) => {
                let point = format.plain_point();
                let fast = |text: &[u8], short| {
                    number::plain_decimal(text, short, point?, *size).filter(|_| is_sure(text, short))
                };
                texts.array::<Decimal128Type>(fast, |text| format.decimal(text, *size))
            }
            ValueParser::Date(format) if format.kind() == Type::Date => {
                let fast = |text: &[u8], _| if format.is_iso() { date::plain_date(text) } else { None };
                texts.array::<Date32Type>(fast, |text| format.days(text))
            }
            ValueParser::Date(format) => {
                let is_instant = format.kind() == Type::Instant;
                let fast =
                    |text: &[u8], _| if format.is_iso() { date::plain_timestamp(text, is_instant) } else { None };
                texts.array::<TimestampMicrosecondType>(fast, |text| format.microseconds(text))
            }
        }
    }
}

/// The texts of a column of numbers, dates or Booleans, on their way to values.
struct TextsToParse<'a> {
    matches: &'a Matches,
    rows: usize,
    guess: Option<Guess>,
    bad: &'a mut Vec<BadValue>,
    data_type: DataType,
}

impl TextsToParse<'_> {
    fn array<T: ArrowPrimitiveType>(
        self,
        fast: impl Fn(&[u8], Option<ShortText>) -> Option<T::Native>,
        general: impl Fn(&str) -> Result<T::Native>,
    ) -> ArrayRef {
        let data_type = self.data_type.clone();
        let (values, nulls) = self.values(fast, general);
        Arc::new(PrimitiveArray::<T>::new(values.into(), nulls).with_data_type(data_type))
    }

    /// `fast` reads only the usual spelling. A text for which it gives `None` goes to `general`, trimmed.
    fn values<T: Copy + Default>(
        self,
        fast: impl Fn(&[u8], Option<ShortText>) -> Option<T>,
        general: impl Fn(&str) -> Result<T>,
    ) -> (Vec<T>, Option<NullBuffer>) {
        let mut values = vec![T::default(); self.rows];
        let mut valid = self.matches.presence(self.rows);
        let all_text = self.matches.text().as_bytes();
        let checked = |text: &str| {
            let value = general(text)?;
            self.guess.map_or(Ok(()), |guess| guess.check(text)).map(|()| value)
        };
        let mut start = 0;
        for (index, one) in self.matches.list().iter().enumerate() {
            let row = one.row();
            // A short text is loaded as one word together with the bytes before it, so those are kept at hand.
            let up_to_end = &all_text[..one.end()];
            let bytes = &up_to_end[start..];
            start = up_to_end.len();
            if let Some(value) = fast(bytes, ShortText::ending(up_to_end, bytes.len())) {
                values[row] = value;
                continue;
            }
            let text = self.matches.get(index);
            match text.trim() {
                "" => valid.set_bit(row, false),
                trimmed => match checked(trimmed) {
                    Ok(value) => values[row] = value,
                    Err(error) => {
                        valid.set_bit(row, false);
                        self.bad.push(BadValue { row, at: one.at, error: error.with_value(text) });
                    }
                },
            }
        }
        (values, null_buffer(valid))
    }
}

/// A column of nulls. Wide, sparse tables have hundreds in each batch, so those of a type are shared.
fn all_null(data_type: &DataType, rows: usize) -> ArrayRef {
    thread_local!(static CACHE: RefCell<Vec<ArrayRef>> = const { RefCell::new(Vec::new()) });
    CACHE.with_borrow_mut(|cache| {
        cache.retain(|array| array.len() == rows);
        if let Some(array) = cache.iter().find(|array| array.data_type() == data_type) {
            return array.clone();
        }
        let array = new_null_array(data_type, rows);
        cache.push(array.clone());
        array
    })
}
