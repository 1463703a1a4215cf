//! Which files a step reads, and their bytes.

pub(crate) mod remote;
pub(crate) mod text;

mod archive;
mod names;
mod select;
mod source;

pub(crate) use names::{EXTENSIONS, Pattern, extension, suits};
pub(crate) use select::select_paths_in;
pub use select::{Listing, list, select, select_paths};
pub use source::Source;

/// The path that stands for standard input or standard output.
pub(crate) const STANDARD: &str = "-";
