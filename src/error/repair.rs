//! The faults of a document that can be put right without losing a value.

use serde::{Deserialize, Serialize};

/// A repair that loses nothing. Discovery turns on those that its files need.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub enum Repair {
    /// `&#55357;&#56832;`, the two halves of a character in UTF-16, is that character.
    SurrogatePairs,
    /// A prefix that is not declared is a namespace of its own. `xsi` is the usual one.
    UndeclaredPrefixes,
    /// A DOCTYPE with a mistake is passed over, unless it gives attributes a default.
    BrokenDtd,
    /// A byte order mark outside the root element is passed over, after the first too.
    ByteOrderMarks,
    /// Several documents, or several elements without a root, are read one after another.
    SeveralDocuments,
    /// A few lines of text before the XML are passed over.
    Banner,
}

impl Repair {
    /// What it does, in words that go on from "to".
    pub(crate) fn action(self) -> &'static str {
        match self {
            Repair::SurrogatePairs => "join the two halves of such a character",
            Repair::UndeclaredPrefixes => "read names whose prefix is not declared",
            Repair::BrokenDtd => "pass over a broken DOCTYPE",
            Repair::ByteOrderMarks => "pass over stray byte order marks",
            Repair::SeveralDocuments => "read several documents in one file",
            Repair::Banner => "pass over the text before the XML",
        }
    }
}
