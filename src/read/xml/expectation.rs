//! An entry of a step's `expect`: a text that shows that the columns still stand where the step reads them.

use crate::{
    Error, Result,
    error::quote,
    xpath::{Position, Start},
};

pub struct Expectation {
    /// From the document.
    pub position: Position,
    text: String,
}

impl Expectation {
    pub fn new(path: &str, text: &str) -> Result<Expectation> {
        let starts_at_document = |it: &Position| !it.hops.is_empty() && !matches!(it.start, Start::Up(1..));
        let Some(position) = Position::parse(path).ok().filter(starts_at_document) else {
            return Err(Error::new(format!("{} in `expect` is no plain path from the root", quote(path)))
                .remedy("Write a path such as `table/tr[1]/th[3]` or `report/column[2]/@name`."));
        };
        Ok(Expectation { position: Position { start: Start::Document, ..position }, text: text.trim().into() })
    }

    /// Takes a text that the path has matched.
    pub fn check(&self, found: &str) -> Result<()> {
        let found = found.trim();
        if found == self.text {
            return Ok(());
        }
        let Expectation { position, text } = self;
        let problem = format!("the step expects {} at {position}, but the file has {}", quote(text), quote(found));
        Err(Error::new(problem)
            .remedy("The columns have moved. Discover the step again, or correct its positions and `expect`."))
    }
}
