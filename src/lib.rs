//! xmlstep turns XML into tables.
//!
//! A [`Step`] is plain data that may be unfinished. A [`Plan`] is a step that has been checked and
//! can run. The command line, the designer and the Python package are thin faces on these two.
//!
//! # Running a saved step
//!
//! ```
//! use xmlstep::{Plan, Progress, Step, step::{Context, Output}};
//!
//! # let folder = tempfile::tempdir()?;
//! # let path = folder.path().join("orders.parquet").display().to_string();
//! let step = Step::load("saved_steps/orders.ron".as_ref())?;
//! let context = Context::new(&step, "saved_steps");
//! let outputs = [Output { path, ..Output::default() }];
//! let summary = Plan::open(&step, &context)?.run(&outputs, &context, 0, &Progress::default())?;
//! assert_eq!(summary.files_written.len(), 2, "the orders, and their lines");
//! # Ok::<(), xmlstep::Error>(())
//! ```
//!
//! # Taking rows as Arrow batches
//!
//! ```
//! use xmlstep::{Choice, Plan, Step, Tap, files::Source, step::Context};
//!
//! let step = Step::from_ron(r#"Step(
//!     version: 2,
//!     name: "Stock",
//!     content: Xml(location: "stock/item"),
//!     fields: [(name: "count", position: "@count", type: Integer)],
//! )"#)?;
//! let source = Source::from_bytes("stock.xml", *b"<stock><item count='3'/><item count='4'/></stock>");
//! let plan = Plan::new(&step, &Context::default(), vec![source]).expect("the step is right");
//!
//! let mut rows = 0;
//! for batch in Tap::new(plan, Choice::default())?.batches() {
//!     rows += batch?.num_rows();
//! }
//! assert_eq!(rows, 2);
//! # Ok::<(), xmlstep::Error>(())
//! ```
//!
//! # Discovering a step
//!
//! ```
//! use xmlstep::{DiscoveryOptions, Progress};
//!
//! let paths = ["assets/samples/orders.xml".into()];
//! let found = xmlstep::discover(&paths, &DiscoveryOptions::default(), &Progress::default())?;
//! assert!(found.step.content.location().ends_with("/order"));
//! println!("{}", found.step.to_ron());
//! # Ok::<(), xmlstep::Error>(())
//! ```

#![warn(missing_docs)]
// Some of the engine serves only one face, so what is unused shows only when all are built.
#![cfg_attr(not(all(feature = "gui", feature = "python", feature = "remote")), allow(dead_code, unused_imports))]

pub mod error;
pub mod files;
pub mod kettle;
pub mod step;

// The faces. They are public only for the binary, its tests and its benchmarks.
#[doc(hidden)]
pub mod cli;
#[cfg(feature = "gui")]
#[doc(hidden)]
pub mod gui;
#[cfg(feature = "python")]
mod python;

#[cfg(any(test, feature = "fuzz"))]
#[doc(hidden)]
pub mod properties;

mod background;
mod batch;
mod discover;
mod flat;
mod naming;
mod ops;
mod output;
mod parallel;
mod port;
mod progress;
mod read;
mod rows;
mod run;
mod samples;
mod value;
mod xml;
mod xpath;
mod xsd;

pub use batch::{Batch, Fault, Origin};
pub use discover::{Discovery, DiscoveryOptions, step as discover};
pub use error::{Error, Result};
pub use port::Port;
pub use progress::Progress;
pub use rows::UnreadPath;
pub use run::{Batches, Choice, Plan, Preview, RunOptions, Summary, Tap};
pub use step::Step;
