//! xmlstep turns XML into tables.
//!
//! A [`Step`] is plain data that may be unfinished. A [`Plan`] is a step that has been checked and
//! can run. The command line, the designer and the Python package are thin faces on these two.
//!
//! ```text
//! step -> files -> xml | flat -> value -> ops -> output
//! ```

pub mod batch;
pub mod cli;
pub mod discover;
pub mod error;
pub mod files;
pub mod flat;
#[cfg(feature = "gui")]
pub mod gui;
pub mod kettle;
pub mod markup;
pub mod ops;
pub mod output;
mod parallel;
pub mod progress;
#[cfg(feature = "python")]
mod python;
pub mod run;
pub mod step;
pub mod table;
pub mod value;
pub mod xml;
pub mod xsd;

pub use error::{Error, Result};
pub use progress::Progress;
pub use run::Plan;
pub use step::Step;
