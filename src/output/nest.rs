//! Child tables as columns of their parent.
//!
//! ```text
//! rows          lines            nested
//! _row id       _parent sku      id  lines
//! 1    A        1       p        A   [{sku: p}, {sku: q}]
//! 2    B        1       q        B   []
//! ```
//!
//! A row's child rows arrive before it and keys never fall, so only the child rows of the next
//! batch are held.

use std::{collections::VecDeque, sync::Arc};

use arrow_array::{ArrayRef, ListArray, RecordBatch, StructArray, UInt32Array};
use arrow_buffer::OffsetBuffer;
use arrow_schema::{DataType, Field, FieldRef, Fields, Schema, SchemaRef};
use arrow_select::{concat::concat_batches, take::take};

use super::stored_size;
use crate::{
    Error, Result,
    batch::{self, PARENT_KEY, ROW_KEY, keys},
    error::quote,
    port::{PortId, Ports},
};

/// A row must fit in one Arrow array, which holds 2 GiB of text.
const MAX_WAITING_BYTES: usize = 1 << 30;

/// One table with those that are nested in it.
pub struct Nest {
    port: PortId,
    /// The indices of the port's columns that stay.
    kept_columns: Vec<usize>,
    children: Vec<NestedChild>,
    schema: SchemaRef,
}

struct NestedChild {
    nest: Nest,
    /// Its columns without the parent's key.
    members: Fields,
    /// An item of the list in the parent's column: a struct of the `members`.
    item: FieldRef,
    /// Rows whose parents are yet to come. No batch is empty.
    waiting: VecDeque<RecordBatch>,
    /// About how many bytes they take.
    waiting_bytes: usize,
}

type PortFilter<'a> = &'a dyn Fn(PortId) -> bool;

impl Nest {
    /// Nests the child tables for which `is_nested` holds, at any depth.
    ///
    /// A row keeps its key only if `needs_key` holds for one of its child tables.
    pub fn new(port: PortId, ports: &Ports, is_nested: PortFilter, needs_key: PortFilter) -> Result<Nest> {
        let own_schema = &ports[port].schema;
        let child_ports: Vec<PortId> = ports.children(port).collect();
        let key_column = own_schema.index_of(ROW_KEY).ok();
        let drops_key = !child_ports.is_empty() && !child_ports.iter().any(|&child| needs_key(child));
        let mut kept_columns: Vec<usize> = (0..own_schema.fields().len()).collect();
        if drops_key && let Some(key_column) = key_column {
            kept_columns.remove(key_column);
        }

        let mut fields: Vec<FieldRef> =
            kept_columns.iter().map(|&column| own_schema.fields()[column].clone()).collect();
        let mut children = Vec::new();
        for child_port in child_ports.into_iter().filter(|&child| is_nested(child)) {
            let name = &ports[child_port].name;
            let refuse =
                |reason, remedy| Error::new(format!("table {} cannot be nested: {reason}", quote(name))).remedy(remedy);
            if key_column.is_none() {
                return Err(refuse("an operation removes its parent's key", "Write it to a file of its own."));
            }
            if fields.iter().any(|field| field.name() == name) {
                return Err(refuse("its parent has a column of that name", "Rename one of the two."));
            }
            let child = NestedChild::new(Nest::new(child_port, ports, is_nested, needs_key)?);
            fields.push(Arc::new(Field::new(name, DataType::List(child.item.clone()), true)));
            children.push(child);
        }
        Ok(Nest { port, kept_columns, children, schema: Arc::new(Schema::new(fields)) })
    }

    pub fn schema(&self) -> SchemaRef {
        self.schema.clone()
    }

    /// Its port and all those nested in it.
    pub fn ports(&self) -> Vec<PortId> {
        let mut ports = vec![self.port];
        for child in &self.children {
            ports.extend(child.nest.ports());
        }
        ports
    }

    /// Takes some rows, at least one, of any port. Those of its own port come back, with their child rows in them.
    pub fn push(&mut self, port: PortId, records: &RecordBatch) -> Result<Option<RecordBatch>> {
        if port != self.port {
            for child in &mut self.children {
                if let Some(child_rows) = child.nest.push(port, records)? {
                    child.hold(child_rows)?;
                }
            }
            return Ok(None);
        }
        let mut columns: Vec<ArrayRef> =
            self.kept_columns.iter().map(|&column| records.column(column).clone()).collect();
        for child in &mut self.children {
            columns.push(child.lists(keys(records, ROW_KEY))?);
        }
        Ok(Some(batch::records(self.schema(), columns, records.num_rows())?))
    }
}

impl NestedChild {
    fn new(nest: Nest) -> NestedChild {
        let members: Fields = nest.schema.fields().iter().filter(|field| field.name() != PARENT_KEY).cloned().collect();
        let item = Arc::new(Field::new_list_field(DataType::Struct(members.clone()), true));
        NestedChild { nest, members, item, waiting: VecDeque::new(), waiting_bytes: 0 }
    }

    fn hold(&mut self, rows: RecordBatch) -> Result<()> {
        self.waiting_bytes += stored_size(&rows);
        if self.waiting_bytes > MAX_WAITING_BYTES {
            return Err(Error::new("the child rows that are nested in one row pass the limit of 1 GiB")
                .remedy("Write the child table to a file of its own, without `nest`."));
        }
        self.waiting.push_back(rows);
        Ok(())
    }

    /// The list of child rows for each of the keys in `parents`.
    ///
    /// Operations may repeat a parent or remove it. For parents 1, 1, 3 and child rows whose `_parent`
    /// is 1, 2, 3, 3, the lists hold the child rows `[0]`, `[0]` and `[2, 3]`.
    fn lists(&mut self, parents: &[i64]) -> Result<ArrayRef> {
        let rows = self.take_up_to(parents[parents.len() - 1])?;
        let parent_of_row = keys(&rows, PARENT_KEY);
        let mut start = 0;
        let mut picked = Vec::new();
        let mut lengths = Vec::with_capacity(parents.len());
        for &parent in parents {
            start += parent_of_row[start..].iter().take_while(|&&key| key < parent).count();
            let length = parent_of_row[start..].iter().take_while(|&&key| key == parent).count();
            picked.extend(start as u32..(start + length) as u32);
            lengths.push(length);
        }
        let items = Arc::new(self.items(&rows, picked)?);
        Ok(Arc::new(ListArray::try_new(self.item.clone(), OffsetBuffer::from_lengths(lengths), items, None)?))
    }

    /// The `picked` ones of `rows`, without the parent's key.
    fn items(&self, rows: &RecordBatch, picked: Vec<u32>) -> Result<StructArray> {
        let count = picked.len();
        // Mostly they are just the first rows, and need no copy.
        let is_prefix = picked.iter().zip(0..).all(|(&row, index)| row == index);
        let picked = UInt32Array::from(picked);
        let pick = |column: &ArrayRef| if is_prefix { Ok(column.slice(0, count)) } else { take(column, &picked, None) };
        let columns = self.members.iter().map(|member| pick(&rows[member.name()])).collect::<Result<_, _>>()?;
        Ok(StructArray::try_new_with_length(self.members.clone(), columns, None, count)?)
    }

    /// The waiting rows of parents up to `last`. Those of `last` also stay, since its key may come again.
    fn take_up_to(&mut self, last: i64) -> Result<RecordBatch> {
        let mut taken = Vec::new();
        for batch in self.waiting.iter_mut().take_while(|batch| keys(batch, PARENT_KEY)[0] <= last) {
            let parent_of_row = keys(batch, PARENT_KEY);
            let start_of_last = parent_of_row.partition_point(|&key| key < last);
            let end_of_last = parent_of_row.partition_point(|&key| key <= last);
            taken.push(batch.slice(0, end_of_last));
            *batch = batch.slice(start_of_last, batch.num_rows() - start_of_last);
        }
        while self.waiting.front().is_some_and(|batch| batch.num_rows() == 0) {
            self.waiting.pop_front();
        }
        self.waiting_bytes = self.waiting.iter().map(stored_size).sum();
        Ok(concat_batches(&self.nest.schema, &taken)?)
    }
}
