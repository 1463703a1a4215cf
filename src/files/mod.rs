//! Which files a step reads, and their bytes.

pub mod remote;
pub mod text;

mod archive;
mod names;
mod select;
mod source;

pub use names::{EXTENSIONS, Pattern, extension, suits};
pub use select::{Listing, list, select, select_paths, select_paths_in};
pub use source::Source;

/// The path that stands for standard input or standard output.
pub const STANDARD: &str = "-";
