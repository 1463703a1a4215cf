//! Remedies as data.
//!
//! Most remedies are a sentence that is right wherever it is shown. A few depend on the face: a variable
//! is set with `--var` on the command line, with `variables=` in Python, and in a box in the designer.
//! The engine names such a remedy with a [`Fix`], and never writes a flag or a command into a sentence.
//!
//! The command line's words stand here, since [`Details::remedy`](super::Details::remedy) holds them.
//! The other faces have theirs in `python/wording.rs` and `gui/words.rs`.

use std::fmt;

use serde::{Deserialize, Serialize};

use super::Repair;

/// A remedy that is carried out differently in each face, or that a face can offer as a button.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Fix {
    /// Set `lenient`. `repair` says what that does here, such as "keep it as text".
    ReadLeniently {
        repair: String,
    },
    /// Add this to `repairs`. `lenient` does it too.
    AllowRepair(Repair),
    /// An entity may be declared in a DTD that was not found. `lenient` helps too.
    SupplyDtd,
    /// The bytes do not fit the encoding that they were read in.
    SetEncoding,
    /// No encoding has the name that was given.
    CorrectEncodingName,
    /// A flat file is not text, or not in the encoding that it was read in.
    SaveAsText,
    SetVariable {
        name: String,
    },
    AddFiles,
    /// An imported step took its XML from a column, which is the job of a Parse.
    AddFilesOrParse,
    AddFields,
    /// A step was given in the place of data.
    RunTheStep,
    /// XML was given in the place of a step.
    ReadAsData,
    /// A Kettle step cannot be imported, but discovery can make a step for its data.
    DiscoverInstead,
    /// The data has a value at this path, and no field reads it.
    ReadOrLeaveOut {
        path: String,
    },
    /// An output would replace or remove something that is not known to be xmlstep's own. The user may allow that.
    Force,
    /// Rows went to a port that has no output.
    GiveOutput {
        port: String,
    },
    /// A pipe has room for only one table, and this is the first of the others.
    WriteAllTables {
        port: String,
    },
    /// Rows went to a port that the program is not reading.
    ReadPort {
        port: String,
    },
    /// A path does not say which of the `formats` to write.
    NameFormat {
        formats: String,
    },
    /// A terminal cannot show this format.
    WriteToFile {
        format: String,
    },
}

impl fmt::Display for Fix {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Fix::ReadLeniently { repair } => write!(f, "Correct the file, or set `lenient` (`--lenient`) to {repair}."),
            Fix::AllowRepair(repair) => {
                write!(
                    f,
                    "Correct the file, or set `repairs: [{repair:?}]` or `lenient` (`--lenient`) to {}.",
                    repair.action()
                )
            }
            Fix::SupplyDtd => write!(f, "Put the .dtd file beside the document, or set `lenient` to keep it as text."),
            Fix::SetEncoding => {
                write!(
                    f,
                    "Set `encoding` (or `--encoding`) to the one that the file was saved in, such as windows-1252."
                )
            }
            Fix::CorrectEncodingName => {
                write!(f, "Set `encoding` to a name such as UTF-8, UTF-16LE, windows-1252 or Shift_JIS.")
            }
            Fix::SaveAsText => write!(f, "Save it as CSV in UTF-8, or set `encoding`."),
            Fix::SetVariable { name } => write!(f, "Pass `--var {name}=...`, or give it a default in `variables`."),
            Fix::AddFiles => write!(f, "Add one to `files`, or pass `-i PATH`."),
            Fix::AddFilesOrParse => {
                write!(f, "Add files to `files` or pass `-i PATH`; for XML in a column, use `Parse`.")
            }
            Fix::AddFields => write!(f, "Add some with Get Fields or `xmlstep discover`."),
            Fix::RunTheStep => write!(f, "Give it to `xmlstep run`."),
            Fix::ReadAsData => {
                write!(f, "Read data with `xmlstep convert`, and a Kettle or Hop file with `xmlstep import`.")
            }
            Fix::DiscoverInstead => write!(f, "Open their data in the designer, or pass it to `xmlstep discover`."),
            Fix::ReadOrLeaveOut { path } => write!(f, "Add a field for it, or add {path:?} to `left_out`."),
            Fix::Force => write!(f, "Write somewhere else, or pass `--force` to give it up."),
            Fix::GiveOutput { port } => {
                write!(f, "Give it one (`-o {port}=FILE`), or an empty path to discard its rows (`-o {port}=`).")
            }
            Fix::WriteAllTables { port } => {
                write!(f, "Write to a file to get them all (`-o out.xlsx`), or give each an output (`-o {port}=FILE`).")
            }
            Fix::ReadPort { port } => {
                write!(f, "Read one port at a time, with `port=\"rows\"` and `port={}`.", super::quote(port))
            }
            Fix::NameFormat { formats } => write!(f, "End it in one of {formats}, or set the format (`--format`)."),
            Fix::WriteToFile { format } => write!(f, "Write to a file, as with `-o out.{format}`."),
        }
    }
}
