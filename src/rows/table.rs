//! The tables of a step once they have been checked: their columns, and which is whose child.

use std::{
    iter,
    ops::{Index, Range},
    sync::Arc,
};

use arrow_array::{ArrayRef, ListArray, types::UInt64Type};
use arrow_schema::SchemaRef;
use serde::{Deserialize, Serialize};
use typed_index_collections::TiVec;

use super::{Computed, RowRef, TableRows, computed::explain_number};
use crate::{
    Error,
    error::{Place, Setting, quote},
    step::{Field, Many, Unread},
    value::{self, Converter, Matches},
};

/// Which of some [`Tables`] is meant.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct TableId(u32);

/// The main table, which `skip` and `limit` count the rows of.
pub const MAIN: TableId = TableId(0);

impl From<usize> for TableId {
    #[inline(always)]
    fn from(index: usize) -> TableId {
        TableId(index as u32)
    }
}

impl From<TableId> for usize {
    #[inline(always)]
    fn from(id: TableId) -> usize {
        id.0 as usize
    }
}

/// One value for each table.
pub type PerTable<T> = TiVec<TableId, T>;

/// One of the [`Table::columns`] of one table.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct ColumnId {
    pub table: TableId,
    pub index: usize,
}

/// All tables of a step. Each comes after its parent, and any number may have none.
pub struct Tables {
    pub(super) list: PerTable<Table>,
    /// The columns of port `rejects`.
    pub rejects_schema: SchemaRef,
    /// Whether the main table ends with a column for the row's number.
    pub(super) has_rownum: bool,
    /// How many main rows to drop from the start of each document.
    pub(super) skip: u64,
    /// The most main rows to keep.
    pub limit: u64,
    pub unread: Unread,
    /// Whether there is a port `unread`: to keep such values, or for the lines that a flat file has set aside.
    pub has_unread_port: bool,
}

pub struct Table {
    pub name: String,
    /// A table without a parent is a root table.
    pub parent: Option<TableId>,
    pub has_children: bool,
    /// Whether a column for the file's name follows its fields.
    pub(super) has_filename: bool,
    /// Whether it needs no warning if it has no row.
    pub is_optional: bool,
    /// One for each field, and then the filter columns.
    ///
    /// For `order[total='0']` a reader cannot know at the start tag whether the row counts. So it collects
    /// every `order`, with a hidden filter column that has a value if the predicate held. Rows with a null
    /// in a filter column are dropped when rows are numbered.
    pub columns: Vec<Column>,
    pub(super) field_count: usize,
    /// The columns of its port: the keys, the fields, and perhaps the file's name and the row's number.
    pub schema: SchemaRef,
}

pub struct Column {
    pub field: Field,
    pub scope: Scope,
    pub computed: Option<Computed>,
    pub(super) converter: Converter,
    /// Whether its cells say where the field's matches stand, and not what they are.
    pub(super) gives_places: bool,
}

/// What a column's value belongs to.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Scope {
    Row,
    /// The element so many levels above the row. All rows in that element share the value.
    ///
    /// With 0 levels it is the row itself, of a table whose rows may be read in parts by several threads.
    Ancestor {
        levels: usize,
        /// Whether no match can come after the first of those rows, as for `../@id` but not for `../id`.
        is_known_at_start: bool,
    },
    /// The document. All its rows share the value.
    Document,
    /// The row, but the value depends on input that comes after it. The reader hands it over in a later chunk.
    Late,
}

/// What a reader puts between the texts of a typed field's child elements, so that they do not convert.
///
/// `<total><net>10</net><tax>2</tax></total>` would otherwise be 102.
pub const BETWEEN_CHILDREN: char = '␟';

/// The matches of one column, converted.
pub(super) struct Converted {
    pub cells: ArrayRef,
    /// The same as text, if that was asked for.
    pub texts: Option<ArrayRef>,
    /// Each with its row.
    pub errors: Vec<(usize, Error)>,
}

impl Tables {
    pub fn ids(&self) -> impl DoubleEndedIterator<Item = TableId> + Clone + use<> {
        (0..self.list.len()).map(TableId::from)
    }

    pub fn iter(&self) -> impl Iterator<Item = (TableId, &Table)> + Clone {
        self.list.iter_enumerated()
    }

    /// A value for each table.
    pub fn map<T>(&self, value: impl FnMut(&Table) -> T) -> PerTable<T> {
        self.list.iter().map(value).collect()
    }

    pub fn count(&self) -> usize {
        self.list.len()
    }

    /// Whether a row that fails this table's filters may have something inside it that must go with it.
    pub(super) fn filters_contents(&self, table: TableId) -> bool {
        self[table].has_filters() && (self[table].has_children || self.unread != Unread::Ignore)
    }

    pub fn roots(&self) -> impl Iterator<Item = TableId> {
        self.ids().filter(|&table| self[table].parent.is_none())
    }

    /// The root table that a table is, or is a descendant of.
    pub fn root_of(&self, table: TableId) -> TableId {
        self[table].parent.map_or(table, |parent| self.root_of(parent))
    }

    /// A row of a chunk, its parent, and so on upwards. An index one past a table's last row is its open row.
    pub(super) fn lineage<'r>(
        &self,
        table: TableId,
        row: usize,
        rows_of: impl Fn(TableId) -> &'r TableRows,
    ) -> impl Iterator<Item = RowRef> {
        iter::successors(Some(RowRef { table, row }), move |child| {
            let table = self[child.table].parent?;
            // The parent of an open row is open too.
            let row = rows_of(child.table).parents.get(child.row).map_or(rows_of(table).count, |&row| row as usize);
            Some(RowRef { table, row })
        })
    }

    /// Whether any field is `required`. Its error needs to know where the row starts.
    pub fn has_required_field(&self) -> bool {
        self.list.iter().any(|table| table.required_columns().next().is_some())
    }

    /// Makes each cell of a column the list of the [packed](Place::pack) places of its matches.
    ///
    /// The table's schema then no longer fits, so its rows must not be made into batches.
    pub fn give_places_in(&mut self, column: ColumnId) {
        let column = &mut self.list[column.table].columns[column.index];
        column.gives_places = true;
        column.field.repeat = false;
    }
}

impl Index<TableId> for Tables {
    type Output = Table;

    #[inline]
    fn index(&self, table: TableId) -> &Table {
        &self.list[table]
    }
}

impl Index<ColumnId> for Tables {
    type Output = Column;

    fn index(&self, column: ColumnId) -> &Column {
        &self[column.table].columns[column.index]
    }
}

impl Table {
    /// The columns that are not filter columns.
    pub fn fields(&self) -> &[Column] {
        &self.columns[..self.field_count]
    }

    /// How many keys stand before the fields in its schema.
    pub fn key_count(&self) -> usize {
        usize::from(self.has_children) + usize::from(self.parent.is_some())
    }

    pub fn required_columns(&self) -> impl Iterator<Item = usize> {
        (0..self.field_count).filter(|&column| self.columns[column].field.required)
    }

    /// The indices of the filter columns.
    pub fn filters(&self) -> Range<usize> {
        self.field_count..self.columns.len()
    }

    pub fn has_filters(&self) -> bool {
        self.columns.len() > self.field_count
    }
}

impl TableId {
    /// The setting for one of this table's keys. Those of the main table stand in `content`.
    pub fn setting(self, name: &str, key: &'static str) -> Setting {
        if self == MAIN { Setting::Content(key) } else { Setting::Table(name.into(), key) }
    }
}

impl Column {
    pub(super) fn filter(scope: Scope) -> Column {
        let field = Field { many: Many::First, ..Field::default() };
        let converter = Converter::new(&field).expect("a String needs no setting");
        Column { field, scope, computed: None, converter, gives_places: false }
    }

    /// Whether its matches come by way of the [log](super::Chunk::ancestor_log).
    pub fn is_from_ancestor(&self) -> bool {
        matches!(self.scope, Scope::Ancestor { .. } | Scope::Document)
    }

    /// Whether the rows in some element, or in the document, share its value.
    pub fn is_shared(&self) -> bool {
        matches!(self.scope, Scope::Ancestor { levels: 1.., .. } | Scope::Document)
    }

    /// Makes `rows` cells. `place` says where a match stands, which only the reader knows.
    pub(super) fn convert(
        &self,
        matches: Matches,
        rows: usize,
        keep_texts: bool,
        mut place: impl FnMut(u64) -> Place,
    ) -> Converted {
        let texts = keep_texts.then(|| value::raw_text(&matches, rows));
        if self.gives_places {
            return Converted { cells: places_of(&matches, rows, place), texts, errors: Vec::new() };
        }
        let mut bad_values = Vec::new();
        let cells = self.converter.convert(matches, rows, &mut bad_values);
        let explain = if self.computed == Some(Computed::Number) { explain_number } else { explain_children };
        let errors = bad_values.into_iter().map(|bad| (bad.row, explain(bad.error).at(place(bad.at)))).collect();
        Converted { cells, texts, errors }
    }
}

/// The error for a text that did not convert, in other words if it came from several child elements.
fn explain_children(error: Error) -> Error {
    let (Some(text), Some(field)) = (&error.value, &error.field) else { return error };
    let Some((first, rest)) = text.split_once(BETWEEN_CHILDREN) else { return error };
    let second = rest.split(BETWEEN_CHILDREN).next().unwrap_or_default();
    let problem =
        format!("its element holds several texts, such as {} and {}", quote(first.trim()), quote(second.trim()));
    let remedy = "Lead the position to the child element that is meant, or use the type String.";
    Error::new(problem).remedy(remedy).in_field(field).with_value(text)
}

fn places_of(matches: &Matches, rows: usize, mut place: impl FnMut(u64) -> Place) -> ArrayRef {
    let mut lists = vec![Vec::new(); rows];
    for found in matches.list().iter().filter(|found| found.row() < rows) {
        lists[found.row()].push(Some(place(found.at).pack()));
    }
    Arc::new(ListArray::from_iter_primitive::<UInt64Type, _, _>(lists.into_iter().map(Some)))
}
