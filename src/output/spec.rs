//! What routing tells a destination or a format about the output that it is to write.

use std::sync::{Arc, atomic::AtomicUsize};

use arrow_schema::SchemaRef;

use crate::{
    Error, Step,
    port::{PortId, Ports, ROWS},
    step::Output,
};

/// All that is needed to open one output.
pub struct OutputSpec<'a> {
    pub settings: &'a Output,
    /// At least one, and more only if the output can hold several. Writers refer to them by their index.
    pub tables: Vec<OutputTable>,
    pub step: &'a Step,
    pub ports: &'a Ports,
    pub budget: &'a Arc<MemoryBudget>,
    /// Whether it may destroy what is not known to be xmlstep's own.
    pub force: bool,
}

/// The rows of one port, as an output gets them.
#[derive(Clone)]
pub struct OutputTable {
    pub port: PortId,
    /// The port's columns and, where child tables are nested, a column for each of them.
    pub schema: SchemaRef,
}

impl OutputTable {
    pub fn column_names(&self) -> Vec<String> {
        self.schema.fields().iter().map(|field| field.name().clone()).collect()
    }
}

/// What the writers of one run hold in memory together, of those that collect many rows before they write any.
#[derive(Default)]
pub struct MemoryBudget {
    pub writers: AtomicUsize,
    pub bytes: AtomicUsize,
}

impl OutputSpec<'_> {
    /// A table's name in a workbook: `Orders` for the main table of step Orders, and `lines` for port `lines`.
    pub fn short_name(&self, table: &OutputTable) -> String {
        if table.port == self.ports.main() { self.step_name().into() } else { self.ports[table.port].name.clone() }
    }

    /// A table's name in a database, which other steps may write to as well: `Orders` and `Orders_lines`.
    pub fn full_name(&self, table: &OutputTable) -> String {
        if table.port == self.ports.main() {
            return self.step_name().into();
        }
        format!("{}_{}", self.step_name(), self.ports[table.port].name)
    }

    /// Whether a table is written only if it has rows.
    pub fn is_optional(&self, table: &OutputTable) -> bool {
        self.ports.unread() == Some(table.port)
    }

    pub fn step_name(&self) -> &str {
        if self.step.name.trim().is_empty() { ROWS } else { &self.step.name }
    }
}

/// An error, with the key of the output that it is about, such as `path` or `delimiter`.
pub struct KeyError {
    pub key: &'static str,
    pub error: Error,
}

impl KeyError {
    pub fn new(key: &'static str, error: Error) -> KeyError {
        KeyError { key, error }
    }
}
