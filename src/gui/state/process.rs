//! Edits to the list of operations.

use super::{editor::Editor, library::unused, sheet::Sheet};
use crate::{
    Step,
    step::{Check, ExtractPort, Operation},
};

impl Editor {
    /// Puts an operation at the end, set to the column that most likely holds XML.
    pub fn add_operation(&mut self, mut operation: Operation) {
        let likely = self.last_stage().and_then(|stage| xml_column(stage.sheets.first()?)).unwrap_or_default();
        let step = &mut self.document.step;
        match &mut operation {
            Operation::Validate { checks, .. } => checks.push(Check { column: likely, xsd: String::new() }),
            Operation::Extract { column, ports, .. } => (*column, *ports) = (likely, vec![new_port(step)]),
            Operation::Parse { column, .. } => *column = likely,
            Operation::ToXml { column, .. } => *column = "xml".into(),
        }
        let parses = matches!(&operation, Operation::Parse { column, .. } if !column.is_empty());
        self.operation = step.operations.len();
        step.operations.push(operation);
        if parses {
            self.get_parsed_fields(self.operation);
        }
    }

    /// Removes an operation, and the outputs of ports that only it had.
    pub fn remove_operation(&mut self, index: usize) {
        let ports = |stage: usize| self.stages.get(stage).map(|stage| stage.ports.iter().map(|port| port.name.clone()));
        let before: Vec<String> = ports(index).into_iter().flatten().collect();
        let mut own: Vec<String> =
            ports(index + 1).into_iter().flatten().filter(|port| !before.contains(port)).collect();
        let step = &mut self.document.step;
        let is_validate = |operation: &Operation| matches!(operation, Operation::Validate { .. });
        if is_validate(&step.operations.remove(index)) && step.operations.iter().any(is_validate) {
            own.clear();
        }
        step.outputs.retain(|output| !own.contains(&output.port));
    }
}

fn xml_column(sheet: &Sheet) -> Option<String> {
    Some(sheet.columns.iter().find(|column| column.example.starts_with('<'))?.name.clone())
}

/// An extract port with a name that no other has.
pub fn new_port(step: &Step) -> ExtractPort {
    let has = |operation: &Operation, name: &str| match operation {
        Operation::Extract { ports, .. } => ports.iter().any(|port| port.name == name),
        _ => false,
    };
    let name = unused("extract", |name| step.operations.iter().any(|operation| has(operation, name)));
    ExtractPort { name, ..ExtractPort::default() }
}

/// Keeps a port's outputs with it when it gets another name.
pub fn follow_rename(step: &mut Step, old: &str, new: &str) {
    // While a name is typed it may pass through another port's, whose outputs are not its own.
    if old != crate::batch::ROWS && step.outputs.iter().all(|output| output.port != new) {
        step.outputs.iter_mut().filter(|output| output.port == old).for_each(|output| output.port = new.into());
    }
}
