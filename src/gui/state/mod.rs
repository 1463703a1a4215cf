//! What the designer knows and does. Nothing here draws, and only workers touch files.
//!
//! [`Designer`] is the window: the start page, the dialog, opening and saving. It holds at most one
//! [`Editor`](editor::Editor), which is one open step. The editor holds the parts below and passes data between them.
//! A part is given what it needs as arguments and never sees the editor, so no two files import each other.
//!
//! | Part | File | Owns |
//! |---|---|---|
//! | `Document` | `document` | The step, its file and its undo history. |
//! | `Consent` | `consent` | The other machines that may be contacted. |
//! | `Panes` | `panes` | What the user looks at: the tab, the selected fields (`fields`) and cells (`viewer`). |
//! | `LivePreview` | `reading` | The list of files, and their first rows (`sheet`) before and after each operation. |
//! | `Survey` | `survey` | The scan of whole XML files, and which of their nodes the step reads. |
//! | `Drift` | `drift` | How the whole files differ from the step. |
//! | `EditRecorder` | `unread` | The edit that `left_out` is following. |
//! | `Proposer` | `proposing` | A Get Fields that is under way. |
//! | `Adviser` | `advice` | The masks that would read a field's texts. |
//! | `TypeProposer` | `typing` | The type of the field whose position is being typed. |
//! | `Spotlight` | `scope` | The nodes that the location or position being typed matches. |
//! | `ColumnOutline` | `parsing` | What the XML in a previewed column holds. |
//! | `SourcePane` | `source` | The file's text behind a cell or an error. |
//! | `Runner` | `run` | The run that is under way, and the outcome of the last. |
//!
//! Edits that need no state of their own are plain functions, in `merging`, `picking`, `fallback`, `process`,
//! `tables`, `main_table`, `outer_values`, `outputs` and `ruler`. So is the help with a path that is being typed, in
//! `path_text` and `completion`.
//! What the user decides about changed files is in `answers`, and what happens in every frame is in `frame`.
//! All slow work goes through `task`.

pub mod advice;
mod answers;
pub mod command;
pub mod completion;
pub mod connection;
mod consent;
mod designer;
mod dialog;
pub mod document;
pub mod drift;
pub mod editor;
pub mod fallback;
pub mod fields;
mod frame;
pub mod library;
pub mod main_table;
mod merging;
pub mod notice;
pub mod opening;
pub mod outer_values;
pub mod outputs;
pub mod panes;
mod parsing;
pub mod path_text;
pub mod picker;
pub mod picking;
pub mod problems;
pub mod process;
mod proposing;
pub mod reading;
mod recovery;
pub mod ruler;
pub mod run;
mod saving;
pub mod scope;
pub mod sheet;
pub mod source;
pub mod survey;
pub mod tables;
pub mod task;
mod typing;
mod unread;
pub mod viewer;

pub use designer::Designer;
pub use dialog::{Dialog, Intent};
pub use saving::PathPurpose;
