//! Brings a step of an earlier version up to the newest, so that it gives the rows that it gave.

use super::{Context, Field, Operation, Step, Table};

impl Step {
    /// The same step in the newest version.
    pub(super) fn migrated(mut self) -> Step {
        if self.version == 1 {
            self.migrate_to_version_2();
        }
        self
    }

    /// In version 1, `//` led only to the outermost of elements that nest, a table's location always
    /// started at its parent's row, and a position had no variables.
    fn migrate_to_version_2(&mut self) {
        self.version = 2;
        if let Some(xml) = self.content.as_xml_mut() {
            xml.outermost |= may_search_any_depth(&xml.location);
            migrate_fields(&mut self.fields);
        }
        migrate_tables(&mut self.tables);
        for operation in &mut self.operations {
            match operation {
                Operation::Parse { location, outermost, fields, .. } => {
                    *outermost |= may_search_any_depth(location);
                    migrate_fields(fields);
                }
                Operation::Extract { ports, .. } => {
                    for port in ports {
                        // Of several paths, one may lead into another's node, which the port then got only once.
                        port.outermost |=
                            port.nodes.len() > 1 || port.nodes.iter().any(|node| may_search_any_depth(node));
                    }
                }
                Operation::Validate { .. } | Operation::ToXml { .. } => {}
            }
        }
    }
}

fn migrate_tables(tables: &mut [Table]) {
    for table in tables {
        table.outermost |= may_search_any_depth(&table.location);
        // `/line` becomes `./line`, and `//line` becomes `.//line`.
        if table.location.trim_start().starts_with('/') {
            table.location = format!(".{}", table.location.trim_start());
        }
        migrate_fields(&mut table.fields);
        migrate_tables(&mut table.tables);
    }
}

fn migrate_fields(fields: &mut [Field]) {
    for field in fields {
        field.position = Context::literal(&field.position);
    }
}

/// Whether a location has `//`, or a variable that may bring one.
fn may_search_any_depth(location: &str) -> bool {
    location.contains("//") || location.contains("${")
}
