//! The designer, driven by the labels that a screen reader would find.

mod choosing;
mod documents;
mod scenarios;
mod tasks;
mod wandering;
pub mod window;
