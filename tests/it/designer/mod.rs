//! The designer, driven by the labels that a screen reader would find.

mod changed_files;
mod choosing;
mod documents;
mod expressions;
mod imports;
mod scenarios;
mod share;
mod tables;
mod tasks;
mod wandering;
mod whole;
pub mod window;
