//! Edits to the list of operations.

use super::{
    editor::{Editor, Tab},
    outputs,
};
use crate::{
    Step,
    gui::words::unused,
    ops::INVALID,
    step::{Check, ExtractPort, Operation},
};

/// One operation of each kind, for this column of XML.
pub fn kinds(xml: &str) -> [Operation; 4] {
    let (column, off) = (|| xml.to_owned(), false);
    [
        Operation::Validate { checks: vec![Check { column: column(), xsd: String::new() }], off },
        Operation::Extract { column: column(), ports: Vec::new(), off },
        Operation::Parse { column: column(), location: String::new(), fields: Vec::new(), off },
        Operation::ToXml { column: "xml".into(), record: String::new(), off },
    ]
}

impl Editor {
    /// The column that a new operation most likely is for.
    pub fn xml_column(&self) -> Option<String> {
        let columns = &self.last_stage()?.sheets.first()?.columns;
        Some(columns.iter().find(|column| column.holds_xml())?.name.clone())
    }

    /// Puts an operation at the end and shows it. Its ports get files to write.
    pub fn add_operation(&mut self, operation: Operation) {
        let step = &mut self.document.step;
        let index = step.operations.len();
        step.operations.push(operation);
        (self.operation, self.tab) = (index, Tab::Process);
        match &step.operations[index] {
            Operation::Validate { .. } => _ = outputs::propose_if_lacking(step, INVALID),
            Operation::Extract { .. } => add_port(step, index),
            Operation::Parse { column, .. } if !column.is_empty() => self.get_parsed_fields(index),
            _ => {}
        }
    }

    /// Removes an operation, and the outputs of ports that only it had.
    pub fn remove_operation(&mut self, index: usize) {
        let step = &mut self.document.step;
        let before = ports(step);
        step.operations.remove(index);
        let after = ports(step);
        step.outputs.retain(|output| !before.contains(&output.port) || after.contains(&output.port));
    }
}

/// The names that the operations' ports may have, whether or not their settings are right.
fn ports(step: &Step) -> Vec<String> {
    let (mut names, mut invalid) = (Vec::new(), Vec::new());
    for operation in &step.operations {
        match operation {
            Operation::Extract { ports, .. } => names.extend(ports.iter().map(|port| port.name.clone())),
            Operation::Validate { .. } => invalid.push(unused(INVALID, |name| invalid.iter().any(|it| it == name))),
            _ => {}
        }
    }
    [names, invalid].concat()
}

/// Gives an Extract one more port, with a name that no other has and a file to write.
pub fn add_port(step: &mut Step, index: usize) {
    let taken = ports(step);
    let name = unused("extract", |name| taken.iter().any(|it| it == name));
    outputs::propose_if_lacking(step, &name);
    if let Operation::Extract { ports, .. } = &mut step.operations[index] {
        ports.push(ExtractPort { name, ..ExtractPort::default() });
    }
}
