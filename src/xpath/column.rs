//! The rule behind `column()`, which the stream and the tree both follow.
//!
//! A spreadsheet leaves its empty cells out, so a cell's number among its siblings is not its column:
//!
//! ```text
//! <Cell/>  <Cell MergeAcross="1"/>  <Cell/>  <Cell Index="9"/>  <Cell/>
//! 1        2                        4        9                  10
//! ```

use crate::{Error, Result, error::quote};

/// An attribute that moves a cell or those after it. It may be in any namespace.
#[derive(Clone, Copy)]
pub enum CellAttribute {
    Index,
    MergeAcross,
    Colspan,
}

/// The columns that a cell takes. The default is what stands before the first cell.
#[derive(Clone, Copy, Default)]
pub struct CellSpan {
    pub column: u64,
    /// How many more columns it covers.
    merged: u64,
}

impl CellAttribute {
    pub const ALL: [CellAttribute; 3] = [CellAttribute::Index, CellAttribute::MergeAcross, CellAttribute::Colspan];

    pub fn named(local_name: &str) -> Option<CellAttribute> {
        CellAttribute::ALL.into_iter().find(|attribute| attribute.name() == local_name)
    }

    pub fn name(self) -> &'static str {
        match self {
            CellAttribute::Index => "Index",
            CellAttribute::MergeAcross => "MergeAcross",
            CellAttribute::Colspan => "colspan",
        }
    }

    /// A wrong one is an error, since any guess could put values into other columns than their own.
    fn parse(self, value: &str, least: u32) -> Result<u64> {
        let number = value.trim_ascii().parse::<u32>().ok().filter(|&number| number >= least);
        number.map(u64::from).ok_or_else(|| {
            let problem = format!("the columns cannot be told, since a cell's {} is {}", self.name(), quote(value));
            Error::new(problem).remedy(format!("Correct the file. It must be a whole number, at least {least}."))
        })
    }
}

impl CellSpan {
    /// The span of the next cell, before its attributes are taken into account.
    pub fn next(self) -> CellSpan {
        CellSpan { column: self.column.saturating_add(self.merged + 1), merged: 0 }
    }

    pub fn apply(&mut self, attribute: CellAttribute, value: &str) -> Result<()> {
        match attribute {
            CellAttribute::Index => self.column = attribute.parse(value, 1)?,
            CellAttribute::MergeAcross => self.merged = attribute.parse(value, 0)?,
            CellAttribute::Colspan => self.merged = attribute.parse(value, 1)? - 1,
        }
        Ok(())
    }
}
