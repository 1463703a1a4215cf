//! Edits to the list of operations.

use super::outputs;
use crate::{
    Step,
    gui::words::unused,
    ops::INVALID,
    step::{Check, ExtractPort, Operation},
};

/// One new operation of each kind, for this column of XML.
pub fn new_operations(xml_column: &str) -> [Operation; 4] {
    [
        Operation::Validate { checks: vec![Check { column: xml_column.into(), xsd: String::new() }], off: false },
        Operation::Extract { column: xml_column.into(), ports: Vec::new(), off: false },
        new_parse(xml_column),
        Operation::ToXml { column: "xml".into(), record: String::new(), off: false },
    ]
}

pub fn new_parse(xml_column: &str) -> Operation {
    Operation::Parse {
        column: xml_column.into(),
        location: String::new(),
        outermost: false,
        fields: Vec::new(),
        complete: false,
        left_out: Vec::new(),
        off: false,
    }
}

/// Puts an operation at the end. Its ports get files to write.
pub fn add_operation(step: &mut Step, operation: Operation) {
    let index = step.operations.len();
    step.operations.push(operation);
    match step.operations[index] {
        Operation::Validate { .. } => outputs::propose_if_lacking(step, INVALID),
        Operation::Extract { .. } => add_port(step, index),
        _ => {}
    }
}

/// Removes an operation, and the outputs of ports that only it had.
pub fn remove_operation(step: &mut Step, index: usize) {
    let before = ports(step);
    step.operations.remove(index);
    let after = ports(step);
    step.outputs.retain(|output| !before.contains(&output.port) || after.contains(&output.port));
}

/// The names that the operations' ports may have, whether or not their settings are right.
fn ports(step: &Step) -> Vec<String> {
    let mut names = Vec::new();
    let mut invalid = Vec::new();
    for operation in &step.operations {
        match operation {
            Operation::Extract { ports, .. } => names.extend(ports.iter().map(|port| port.name.clone())),
            Operation::Validate { .. } => {
                invalid.push(unused(INVALID, |name| invalid.iter().any(|other| other == name)))
            }
            _ => {}
        }
    }
    [names, invalid].concat()
}

/// Gives an Extract one more port, with a name that no other has and a file to write.
pub fn add_port(step: &mut Step, index: usize) {
    let taken = ports(step);
    let name = unused("extract", |name| taken.iter().any(|other| other == name));
    outputs::propose_if_lacking(step, &name);
    if let Operation::Extract { ports, .. } = &mut step.operations[index] {
        ports.push(ExtractPort { name, ..ExtractPort::default() });
    }
}
