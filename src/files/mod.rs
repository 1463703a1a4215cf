//! Which files a step reads, and their bytes.
//!
//! [`select`] turns a step's file entries into a list of [`Source`]s. A source gives the same
//! decompressed bytes whether it is a local file, a member of an archive, a pipe or a remote file.

pub(crate) mod remote;
pub(crate) mod text;

mod archive;
mod file_url;
mod glob;
mod local;
mod names;
mod scratch;
mod select;
mod source;

pub(crate) use file_url::path_of_file_url;
pub(crate) use glob::glob_folder;
pub(crate) use names::{
    Pattern, XML_EXTENSIONS, extension, glob_expression, has_usual_extension, is_compressed, is_step, is_zip,
};
pub use select::{Listing, list, select, select_paths};
pub use source::Source;

pub(crate) use crate::step::STANDARD;
