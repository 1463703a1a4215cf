//! Child tables as columns of their parent.
//!
//! A row's child rows arrive before it and keys never fall, so only the child rows of the next
//! batch are held.

use std::{collections::VecDeque, sync::Arc};

use arrow_array::{
    ArrayRef, ListArray, RecordBatch, RecordBatchOptions, StructArray, UInt32Array, cast::AsArray, types::Int64Type,
};
use arrow_buffer::OffsetBuffer;
use arrow_schema::{DataType, Field, FieldRef, Fields, Schema, SchemaRef};
use arrow_select::{concat::concat_batches, take::take};

use crate::{
    Error, Result,
    batch::{PARENT_KEY, ROW_KEY},
    error::quote,
    port::{PortId, Ports},
};

/// One table with those that are nested in it.
pub struct Nest {
    port: PortId,
    /// The port's columns that stay. A child's first is its parent's key.
    kept: Vec<usize>,
    children: Vec<Child>,
    schema: SchemaRef,
}

struct Child {
    nest: Nest,
    /// Its columns without the parent's key.
    record: Fields,
    item: FieldRef,
    /// Rows whose parents are yet to come. No batch is empty.
    waiting: VecDeque<RecordBatch>,
}

type Choice<'a> = &'a dyn Fn(PortId) -> bool;

impl Nest {
    /// Nests the child ports that are `nested`. A row keeps its key only for those that are `keyed`.
    pub fn new(port: PortId, ports: &Ports, nested: Choice, keyed: Choice) -> Result<Nest> {
        let own = &ports[port].schema;
        let below = || ports.children(port);
        let key = own.index_of(ROW_KEY).ok().filter(|_| below().next().is_some());
        let dropped = key.filter(|_| !below().any(keyed));
        let kept: Vec<usize> = (0..own.fields().len()).filter(|&column| Some(column) != dropped).collect();
        let mut fields: Vec<FieldRef> = kept.iter().map(|&column| own.fields()[column].clone()).collect();
        let mut children = Vec::new();
        for child in below().filter(|&child| nested(child)) {
            let name = &ports[child].name;
            let refuse =
                |reason, remedy| Error::new(format!("table {} cannot be nested: {reason}", quote(name))).remedy(remedy);
            if key.is_none() {
                return Err(refuse("an operation removes its parent's key", "Write it to a file of its own."));
            }
            if fields.iter().any(|field| field.name() == name) {
                return Err(refuse("its parent has a column of that name", "Rename one of the two."));
            }
            let nest = Nest::new(child, ports, nested, keyed)?;
            let record: Fields =
                nest.schema.fields().iter().filter(|field| field.name() != PARENT_KEY).cloned().collect();
            let item = Arc::new(Field::new_list_field(DataType::Struct(record.clone()), true));
            fields.push(Arc::new(Field::new(name, DataType::List(item.clone()), true)));
            children.push(Child { nest, record, item, waiting: VecDeque::new() });
        }
        Ok(Nest { port, kept, children, schema: Arc::new(Schema::new(fields)) })
    }

    pub fn schema(&self) -> SchemaRef {
        self.schema.clone()
    }

    /// Its port and all those nested in it.
    pub fn ports(&self) -> Vec<PortId> {
        std::iter::once(self.port).chain(self.children.iter().flat_map(|child| child.nest.ports())).collect()
    }

    /// Takes some rows, at least one, of any port. Those of its own come back whole.
    pub fn push(&mut self, port: PortId, records: &RecordBatch) -> Result<Option<RecordBatch>> {
        if port != self.port {
            for child in &mut self.children {
                child.waiting.extend(child.nest.push(port, records)?);
            }
            return Ok(None);
        }
        let mut columns: Vec<ArrayRef> = self.kept.iter().map(|&column| records.column(column).clone()).collect();
        for child in &mut self.children {
            columns.push(child.lists(keys(records, ROW_KEY))?);
        }
        let options = RecordBatchOptions::new().with_row_count(Some(records.num_rows()));
        Ok(Some(RecordBatch::try_new_with_options(self.schema(), columns, &options)?))
    }
}

impl Child {
    /// The list of child rows for each of `parents`.
    fn lists(&mut self, parents: &[i64]) -> Result<ArrayRef> {
        let rows = self.take_up_to(parents[parents.len() - 1])?;
        let owners = keys(&rows, PARENT_KEY);
        let (mut start, mut picked, mut lengths) = (0, Vec::new(), Vec::with_capacity(parents.len()));
        for &parent in parents {
            start += owners[start..].iter().take_while(|&&owner| owner < parent).count();
            let length = owners[start..].iter().take_while(|&&owner| owner == parent).count();
            picked.extend(start as u32..(start + length) as u32);
            lengths.push(length);
        }
        let count = picked.len();
        let in_order = picked.iter().zip(0..).all(|(&row, place)| row == place);
        let picked = UInt32Array::from(picked);
        let pick = |column: &ArrayRef| if in_order { Ok(column.slice(0, count)) } else { take(column, &picked, None) };
        let columns = rows.columns()[1..].iter().map(pick).collect::<Result<_, _>>()?;
        let records = StructArray::try_new_with_length(self.record.clone(), columns, None, count)?;
        Ok(Arc::new(ListArray::try_new(
            self.item.clone(),
            OffsetBuffer::from_lengths(lengths),
            Arc::new(records),
            None,
        )?))
    }

    /// The waiting rows of parents up to `last`. Those of `last` also stay, since its key may come again.
    fn take_up_to(&mut self, last: i64) -> Result<RecordBatch> {
        let mut taken = Vec::new();
        for batch in self.waiting.iter_mut().take_while(|batch| keys(batch, PARENT_KEY)[0] <= last) {
            let owners = keys(batch, PARENT_KEY);
            let (before, through) =
                (owners.partition_point(|&key| key < last), owners.partition_point(|&key| key <= last));
            taken.push(batch.slice(0, through));
            *batch = batch.slice(before, batch.num_rows() - before);
        }
        while self.waiting.pop_front_if(|batch| batch.num_rows() == 0).is_some() {}
        Ok(concat_batches(&self.nest.schema, &taken)?)
    }
}

fn keys<'a>(records: &'a RecordBatch, key: &str) -> &'a [i64] {
    records[key].as_primitive::<Int64Type>().values()
}
