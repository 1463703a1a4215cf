//! The paths in a step's `left_out`.

use super::{Leaf, Position, Start};
use crate::{Error, Result, error::quote};

/// What follows an element's path to mean all that is in it.
pub const AND_ALL_INSIDE: &str = "/**";

/// A path from the document to values that are known and not wanted.
#[derive(Clone, Debug, PartialEq)]
pub struct LeftOutPath {
    /// An element stands for its own text, and not for its attributes or children.
    pub position: Position,
    /// Whether it ends in [`AND_ALL_INSIDE`].
    pub is_whole: bool,
}

impl LeftOutPath {
    pub fn parse(text: &str) -> Result<LeftOutPath> {
        let whole = text.trim().strip_suffix(AND_ALL_INSIDE);
        let position = Position::parse(whole.unwrap_or(text)).ok().filter(|position| {
            let is_value = position.leaf == Leaf::Element
                || (whole.is_none() && matches!(position.leaf, Leaf::OwnText | Leaf::Attribute(_)));
            is_value && !position.hops.is_empty() && !matches!(position.start, Start::Up(1..))
        });
        let Some(position) = position else {
            return Err(Error::new(format!("{} in `left_out` is no path from the root to a value", quote(text)))
                .remedy("Write a path such as `shop/order/memo`, `shop/order/@id` or `shop/head/**`."));
        };
        Ok(LeftOutPath { position: Position { start: Start::Document, ..position }, is_whole: whole.is_some() })
    }
}
