//! Parse: replaces an XML column with fields read from it.

use arrow_schema::SchemaRef;

use super::rows::{Outcome, Rows};
use crate::{Result, step::Field};

pub struct Parse {
    pub columns: SchemaRef,
}

impl Parse {
    pub fn new(column: &str, location: &str, fields: &[Field], rows: &SchemaRef) -> Result<Parse> {
        todo!("{column} {location} {fields:?} {rows}")
    }
}

pub struct Parser<'a>(&'a Parse);

impl<'a> Parser<'a> {
    pub fn new(parse: &'a Parse) -> Parser<'a> {
        Parser(parse)
    }

    pub fn apply(&mut self, rows: &Rows) -> Result<Outcome> {
        todo!("{} {}", rows.count(), self.0.columns)
    }
}
