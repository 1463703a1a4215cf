//! The streaming XML reader: a conforming XML 1.0 processor that learns a document's markup.
//!
//! ```text
//! blocks -> reader -> scanner <-> automaton      a Listener plans and acts
//!                        |  on a miss
//!                      tags, references, dtd
//! ```
//!
//! [`read_files`] runs readers on several threads.

mod around;
mod automaton;
mod blocks;
mod check;
mod damage;
mod dtd;
mod fragment;
mod junction;
mod line_index;
mod listener;
mod prolog;
mod reader;
mod references;
mod scanner;
mod stops;
mod tags;
mod threads;
mod tree;
pub mod write;

pub(crate) use around::text_around;
pub(crate) use blocks::text_of;
pub use check::check;
pub(crate) use check::whole_text;
pub(crate) use damage::{MAX_VALUE, too_long};
pub use line_index::LineIndex;
pub use listener::{ChunkListener, CurrentTag, DOCUMENT, ElementKind, Listener, Tag, TextPiece, XSI};
pub(crate) use reader::BLOCK;
pub use reader::Reader;
pub(crate) use threads::ParallelRead;
pub use threads::read_files;
