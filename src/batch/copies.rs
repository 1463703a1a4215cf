//! Columns in which many rows have the same value, as they do for the field `../pdf`.
//!
//! A text of 2 MB on 1,500 rows would take 3 GB. So a *column of copies* holds each text or list once, with
//! an index for each row: it is an Arrow dictionary. It is *expanded* only when its rows leave the engine,
//! a few at a time. A null row has a null index, so `is_null` and `null_count` are right for it.

use std::{ops::Range, sync::Arc};

use arrow_array::{Array, ArrayRef, DictionaryArray, UInt32Array, cast::AsArray, types::UInt32Type};
use arrow_schema::DataType;
use arrow_select::{concat, take};

use crate::Result;

/// How many bytes of copies are expanded at a time. Tests have so few that most of their batches are cut.
const MAX_BYTES: usize = if cfg!(any(test, feature = "fuzz")) { 32 } else { 2 << 20 };
/// What a number or a date takes at most, and what an item of a list is taken to need besides its text.
const ITEM_BYTES: usize = 16;

type Copies = DictionaryArray<UInt32Type>;

/// The values and each row's index into them, if this is a column of copies.
pub fn parts(column: &ArrayRef) -> Option<(&ArrayRef, &UInt32Array)> {
    column.as_dictionary_opt().map(|copies: &Copies| (copies.values(), copies.keys()))
}

/// The cells with these indices. If a text or a list may be taken twice, they are a column of copies.
pub fn take(column: &ArrayRef, indices: &UInt32Array) -> Result<ArrayRef> {
    let may_be_large = matches!(column.data_type(), DataType::Utf8 | DataType::List(_));
    if !may_be_large || indices.values().is_sorted_by(|a, b| a < b) {
        return Ok(take::take(column, indices, None)?);
    }
    let indices = match column.null_count() {
        0 => indices.clone(),
        _ => take::take(&own_indices(column), indices, None)?.as_primitive().clone(),
    };
    Ok(Arc::new(Copies::try_new(indices, column.clone())?))
}

/// The cells of one column and then those of another, with no copy expanded.
pub fn concat(first: &ArrayRef, second: &ArrayRef) -> Result<ArrayRef> {
    if parts(first).is_none() && parts(second).is_none() {
        return Ok(concat::concat(&[first, second])?);
    }
    let [(first_values, first_indices), (second_values, second_indices)] = [first, second].map(|column| {
        parts(column).map_or_else(|| (column, own_indices(column)), |(values, indices)| (values, indices.clone()))
    });
    let shifted = second_indices.iter().map(|index| Some(index? + first_values.len() as u32));
    let indices = first_indices.iter().chain(shifted).collect();
    Ok(Arc::new(Copies::try_new(indices, concat::concat(&[first_values, second_values])?)?))
}

/// 0, 1, 2 and so on, with a null for each null.
fn own_indices(column: &ArrayRef) -> UInt32Array {
    UInt32Array::new((0..column.len() as u32).collect(), column.nulls().cloned())
}

/// A plain column with the same cells.
pub fn expand(column: &ArrayRef) -> Result<ArrayRef> {
    match parts(column) {
        Some((values, indices)) => Ok(take::take(values, indices, None)?),
        None => Ok(column.clone()),
    }
}

/// Whether these columns are sure to be small enough to expand at once. It does not look at each row.
pub fn are_small<'a>(columns: impl IntoIterator<Item = &'a ArrayRef>) -> bool {
    let most_bytes = |(values, indices): (&ArrayRef, &UInt32Array)| {
        let sizes = CellSizes::of(values);
        indices.len() * (0..values.len()).map(|value| sizes.get(value)).max().unwrap_or(0)
    };
    columns.into_iter().filter_map(parts).map(most_bytes).sum::<usize>() <= MAX_BYTES
}

/// How many bytes each of `rows` rows gains when it is expanded.
pub fn bytes_by_row(columns: &[ArrayRef], rows: usize) -> Vec<usize> {
    let sizes: Vec<CellSizes> = columns.iter().filter(|column| parts(column).is_some()).map(CellSizes::of).collect();
    (0..rows).map(|row| sizes.iter().map(|sizes| sizes.get(row)).sum()).collect()
}

/// Cuts rows of these sizes into ranges that are small enough to expand. A row that is too large stands alone.
pub fn small_ranges(bytes_by_row: impl IntoIterator<Item = usize>) -> Vec<Range<usize>> {
    let mut ranges: Vec<Range<usize>> = Vec::new();
    let mut total = 0;
    for (row, bytes) in bytes_by_row.into_iter().enumerate() {
        total += bytes;
        match ranges.last_mut() {
            Some(last) if total <= MAX_BYTES => last.end += 1,
            _ => {
                ranges.push(row..row + 1);
                total = bytes;
            }
        }
    }
    ranges
}

/// Tells about how many bytes each cell of a column takes, whether or not it is a copy.
pub struct CellSizes<'a> {
    column: &'a ArrayRef,
    indices: Option<&'a [u32]>,
    /// Where each list starts among the items.
    lists: Option<&'a [i32]>,
    /// Where each text starts, be it a value or an item.
    texts: Option<&'a [i32]>,
}

impl<'a> CellSizes<'a> {
    pub fn of(column: &'a ArrayRef) -> CellSizes<'a> {
        let values = parts(column).map_or(column, |(values, _)| values);
        let lists = values.as_list_opt::<i32>();
        let items = lists.map_or(values, |lists| lists.values());
        CellSizes {
            column,
            indices: parts(column).map(|(_, indices)| &indices.values()[..]),
            lists: lists.map(|lists| lists.value_offsets()),
            texts: items.as_string_opt::<i32>().map(|texts| texts.value_offsets()),
        }
    }

    /// Whether a cell is null, an empty text or an empty list.
    #[inline]
    pub fn is_empty(&self, row: usize) -> bool {
        self.get(row) == 0
    }

    #[inline]
    fn get(&self, row: usize) -> usize {
        if self.column.is_null(row) {
            return 0;
        }
        let value = self.indices.map_or(row, |indices| indices[row] as usize);
        let text_bytes = |start: usize, end: usize| self.texts.map(|texts| (texts[end] - texts[start]) as usize);
        let Some(lists) = self.lists else { return text_bytes(value, value + 1).unwrap_or(ITEM_BYTES) };
        let (start, end) = (lists[value] as usize, lists[value + 1] as usize);
        ITEM_BYTES * (end - start) + text_bytes(start, end).unwrap_or(0)
    }
}
