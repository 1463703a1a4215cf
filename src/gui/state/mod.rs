//! What the designer knows and does. Nothing here draws, and only workers touch files.

pub mod advice;
pub mod command;
pub mod connection;
mod consent;
mod designer;
pub mod document;
pub mod editor;
pub mod fields;
pub mod library;
pub mod opening;
pub mod outputs;
mod parsing;
pub mod picker;
pub mod picking;
pub mod problems;
pub mod process;
mod proposing;
mod reading;
mod recovery;
pub mod ruler;
pub mod run;
mod saving;
pub mod sheet;
pub mod source;
pub mod survey;
pub mod task;
pub mod viewer;

pub use designer::{Designer, Dialog, Intent, Purpose};
