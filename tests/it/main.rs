//! Tests through the front door, linked as one binary.

mod folder;
mod kettle;
