//! Tests through the front door, linked as one binary.

mod all_or_nothing;
mod architecture;
mod cell_columns;
mod changed_files;
mod changing_values;
mod cli;
mod convert;
mod copied_values;
#[cfg(feature = "gui")]
mod designer;
mod divided_groups;
mod earlier_outputs;
mod enclosing_tables;
mod expect;
mod file_column;
mod files;
mod flat;
mod folder;
mod kettle;
mod manual;
mod operations;
mod outputs;
mod positions;
mod rejected_children;
#[cfg(feature = "remote")]
mod remote;
mod repairs;
mod required;
mod root_tables;
mod saved_steps;
mod siblings;
mod step_file;
mod tables_off;
mod tap;
mod unread;
mod warnings;
mod xml_input;
mod xml_output;
mod xpath;
mod xsd;
