//! What the author of a discovered step should know, as data.
//!
//! A note prints in the command line's words, since [`Discovery::notes`](super::Discovery::notes) holds those.
//! Only [`Note::Candidates`] names a flag, and Python has its own words for it.

use std::fmt;

use super::Candidate;
use crate::{
    Error,
    error::{Repair, quote, some_of},
};

/// How many unread paths a note names.
const MAX_UNREAD_NAMED: usize = 40;
/// How many other row elements a note names.
const MAX_OTHER_ROWS: usize = 3;

#[derive(Clone, Debug)]
pub enum Note {
    /// The rows that discovery chose by itself.
    Rows { location: String },
    /// All the choices that it has weighed, the best first.
    Candidates(Vec<Candidate>),
    /// What is left out of the whole document, such as "a signature".
    Descriptions(Vec<&'static str>),
    /// The texts of this column are XML.
    XmlInValue { column: String },
    /// See [`Proposal::unread`](super::Proposal::unread).
    UnreadPaths(Vec<String>),
    /// The survey stopped after so many rows.
    OnlySampled { rows: u64 },
    /// This damage has made discovery turn this repair on.
    Repaired(Repair, Error),
    /// How a delimited file is read.
    Delimiter { delimiter: String, header: bool },
    /// The lines above a table are set aside.
    Title { skip_lines: u64 },
    /// The rows with these labels under a table are set aside.
    Footer { labels: String },
    /// One value alone keeps a column from having a type.
    StaysText { column: String, value: String, file: String, line: u64 },
    /// The files of a folder that are not read.
    FilesPassedOver(Vec<String>),
}

impl Note {
    /// The warning, if it is about a repair.
    pub fn repair_warning(&self) -> Option<Error> {
        if let Note::Repaired(repair, damage) = self { Some(with_repair(damage, *repair)) } else { None }
    }

    /// Whether it has nothing to add to a summary.
    pub fn is_empty(&self) -> bool {
        matches!(self, Note::Candidates(all) if all.len() < 2)
    }

    /// The next best locations, each with its number of rows: `shop/item (12), shop (1)`.
    pub fn list_other_rows(candidates: &[Candidate]) -> String {
        let others = candidates.iter().skip(1).take(MAX_OTHER_ROWS);
        let items: Vec<String> = others.map(|it| format!("{} ({})", it.location, it.rows)).collect();
        items.join(", ")
    }
}

impl fmt::Display for Note {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Note::Rows { location } => write!(f, "The rows are {location}."),
            Note::Candidates(all) => write!(f, "For other rows, pass --location: {}.", Note::list_other_rows(all)),
            Note::Descriptions(kinds) => write!(f, "Left out, as no data: {}.", kinds.join(", ")),
            Note::XmlInValue { column } => {
                write!(f, "The column {} holds XML, of which the operation Parse can make columns.", quote(column))
            }
            Note::UnreadPaths(paths) => {
                write!(f, "Outside the rows, and not read: {}.", some_of(paths, MAX_UNREAD_NAMED))
            }
            Note::OnlySampled { rows } => {
                write!(f, "Only the first {rows} rows were looked at: later ones may hold more.")
            }
            Note::Repaired(repair, damage) => write!(f, "{}", with_repair(damage, *repair)),
            Note::Delimiter { delimiter, header } => {
                let first_row = if *header { "names the columns" } else { "is data" };
                write!(f, "The delimiter is {delimiter:?}, and the first row {first_row}.")
            }
            Note::Title { skip_lines } => {
                write!(f, "Above the table, and set aside: all before line {}.", skip_lines + 1)
            }
            Note::Footer { labels } => write!(f, "Under the table, and set aside: {}.", quote(labels)),
            Note::StaysText { column, value, file, line } => {
                write!(f, "The column {} stays text because of {} at {file}:{line}.", quote(column), quote(value))
            }
            Note::FilesPassedOver(names) => write!(f, "Passed over: {}.", some_of(names, MAX_UNREAD_NAMED)),
        }
    }
}

fn with_repair(damage: &Error, repair: Repair) -> Error {
    damage.clone().remedy(format!("The step will {}, which loses no value.", repair.action()))
}
