//! Which files a step reads, and their bytes.

pub(crate) mod remote;
pub(crate) mod text;

mod archive;
mod file_url;
mod glob;
mod names;
mod scratch;
mod select;
mod source;

pub(crate) use file_url::path_of_file_url;
pub(crate) use glob::glob_folder;
pub(crate) use names::{EXTENSIONS, Pattern, extension, glob_expression, is_compressed, is_step, is_zip, suits};
pub use select::{Listing, list, select, select_paths};
pub use source::Source;

pub(crate) use crate::step::path::STANDARD;
