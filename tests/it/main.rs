//! Tests through the front door, linked as one binary.

mod all_or_nothing;
mod cli;
mod files;
mod flat;
mod folder;
mod kettle;
mod operations;
mod outputs;
mod positions;
mod xml_input;
mod xml_output;
mod xsd;
