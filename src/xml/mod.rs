//! The streaming XML reader: a conforming XML 1.0 processor that learns a document's markup.
//!
//! ```text
//! blocks -> reader -> scanner <-> automaton      a Listener plans and acts
//!                        |  on a miss
//!                      tags, references, dtd
//! ```
//!
//! [`gather`] runs readers on several threads.

mod around;
mod automaton;
mod blocks;
mod check;
mod damage;
mod dtd;
mod fragment;
mod gather;
mod junction;
mod listener;
mod names;
mod places;
mod prolog;
mod reader;
mod references;
mod scanner;
mod stops;
mod tags;
mod tree;

pub(crate) use around::text_around;
pub(crate) use blocks::text_of;
pub use check::check;
pub(crate) use check::whole_text;
pub(crate) use damage::{MAX_VALUE, too_long};
pub(crate) use gather::Gathering;
pub use gather::gather;
pub use listener::{Context, DOCUMENT, Gatherer, Listener, Name, Scene, Tag, Value, XSI};
pub use names::NameRules;
pub(crate) use names::is_same;
pub use places::Places;
pub(crate) use reader::BLOCK;
pub use reader::Reader;
