//! Reads locations and positions: XPath 1.0, and Kettle's `E=a/1, A=b/1`.

mod grammar;
mod kettle;
mod mistake;

pub use self::kettle::is_kettle_position;
use self::mistake::Mistake;
use super::{Expr, Origin, Path, ValueType};
use crate::{Error, Result, error::quote};

impl Expr {
    pub fn parse_position(text: &str) -> Result<Expr> {
        let parsed = if is_kettle_position(text) { kettle::position(text) } else { grammar::parse(text) };
        let mut position = parsed.map_err(|mistake| explain("position", text, mistake, "`a/b`, `@x` or `../@x`"))?;
        grammar::join_texts(&mut position);
        Ok(position)
    }

    /// The location of a table besides the main one, as `written` and with its variables `expanded`.
    ///
    /// A variable does not change which table is whose child. So a `/` that one brings starts at the parent's row.
    pub fn parse_table_location(written: &str, expanded: &str) -> Result<Expr> {
        let mut location = Expr::parse_location(expanded)?;
        if let Expr::Path(Path { origin: origin @ Origin::Document, .. }) = &mut location
            && written.trim_start().starts_with('$')
        {
            *origin = Origin::Context;
        }
        Ok(location)
    }

    /// The result is nodes.
    pub fn parse_location(text: &str) -> Result<Expr> {
        // Kettle lists the names with commas. One inside brackets is none of those.
        let path = if text.contains(['[', '(']) { text.into() } else { text.replace(',', "/") };
        let path = path.trim_end();
        let path = path.strip_suffix('/').filter(|rest| !rest.trim().is_empty()).unwrap_or(path);
        let examples = "`Rows/Row`, or `//Row` for any depth";
        match grammar::parse(path) {
            Ok(location) if location.value_type() == ValueType::Nodes => Ok(location),
            Ok(_) => {
                Err(explain("location", text, Mistake::new(0, "it gives a value, and selects no nodes"), examples))
            }
            Err(mistake) => Err(explain("location", text, mistake, examples)),
        }
    }
}

/// `examples` serve as the remedy for a mistake that has no likely fix.
fn explain(what: &str, text: &str, Mistake { at, problem, fix }: Mistake, examples: &str) -> Error {
    let (before, rest) = text.split_at(at);
    let character = before.chars().count() + 1;
    let spot = match rest.trim_end() {
        _ if before.trim().is_empty() => String::new(),
        "" => " at its end".into(),
        rest => format!(" from character {character} on, {}", quote(&String::from_iter(rest.chars().take(20)))),
    };
    Error::new(format!("the {what} {} cannot be read{spot}: {problem}", quote(text)))
        .remedy(fix.unwrap_or_else(|| format!("Write a path such as {examples}.")))
        .at_character(character)
}
