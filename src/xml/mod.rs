//! The streaming XML reader: a conforming XML 1.0 processor that remembers a document's markup.
//!
//! In a document of many rows, the markup between the values is the same again and again. The reader
//! parses such markup once, and from then on only compares bytes with it.
//!
//! The modules, in the order in which the data meets them:
//!
//! | Module | Job |
//! |---|---|
//! | `threads`, `split_point` | Share files, or the blocks of one large file, among threads. |
//! | `blocks` | Decodes a file and cuts it into blocks. |
//! | `reader` | Takes one document's blocks, and reads what stands outside the root (`prolog`, `dtd`). |
//! | `stops` | Marks each byte of a block at which a value may end. |
//! | `scanner` | Inside the root, follows the markup that `automaton` knows. |
//! | `tags` | Parses all other markup, and adds it to `automaton` and `tree`. |
//! | `references` | Resolves `&amp;`, entities and line ends in values. |
//! | `listener` | What the rest of the crate implements to get the content. |
//!
//! To use the reader, start at [`Listener`] and [`read_files`].

mod automaton;
mod blocks;
mod check;
mod damage;
mod dtd;
mod fragment;
mod leniency;
mod line_index;
mod listener;
mod nearby_text;
mod prolog;
mod reader;
mod references;
mod scanner;
mod split_point;
mod stops;
mod tags;
mod threads;
mod tree;
mod undeclared;
pub mod write;

pub(crate) use blocks::text_of;
pub use check::check;
pub(crate) use check::whole_text;
pub(crate) use damage::{MAX_VALUE, too_long};
pub use leniency::Leniency;
pub use line_index::LineIndex;
pub use listener::{ChunkListener, CurrentTag, DOCUMENT, ElementKind, Listener, Remark, Tag, TextPiece, XSI};
pub(crate) use nearby_text::text_around;
pub(crate) use reader::BLOCK;
pub use reader::Reader;
pub(crate) use threads::ParallelRead;
pub use threads::read_files;
