//! Tests through the front door, linked as one binary.

mod all_or_nothing;
mod architecture;
mod cli;
mod convert;
#[cfg(feature = "gui")]
mod designer;
mod earlier_outputs;
mod files;
mod flat;
mod folder;
mod kettle;
mod manual;
mod operations;
mod outputs;
mod positions;
#[cfg(feature = "remote")]
mod remote;
mod saved_steps;
mod step_file;
mod tap;
mod warnings;
mod xml_input;
mod xml_output;
mod xsd;
