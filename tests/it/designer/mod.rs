//! The designer, driven by the labels that a screen reader would find.

mod documents;
mod scenarios;
mod tasks;
pub mod window;
mod wandering;
mod window;
