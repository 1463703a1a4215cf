//! Reads the positions of Kettle's XML Input step: `E=element/2, A=attribute/1` and `R=`.

use super::mistake::Mistake;
use crate::{
    error::quote,
    xpath::{Axis, AxisStep, Expr, NameTest, NodeTest, is_name},
};

/// Whether a position has Kettle's spelling. XPath could read `A=b` as a comparison, and `(A=b)` is one.
pub fn is_kettle_position(text: &str) -> bool {
    let Some((key, rest)) = text.split_once('=') else { return false };
    match key.trim() {
        // A slip in the usual spelling must not make a comparison of it.
        "E" | "A" if key.ends_with(['E', 'A']) && rest.starts_with(char::is_alphabetic) => true,
        "E" | "e" | "A" | "a" => position(text).is_ok(),
        "R" | "r" => !rest.contains(['\'', '"', '@', '(']),
        _ => false,
    }
}

pub fn position(text: &str) -> Result<Expr, Mistake> {
    let mut steps = Vec::new();
    let mut has_ended = false;
    for item in text.split(',').map(str::trim).filter(|item| !item.is_empty()) {
        let mistake = |problem: String| {
            let at = item.as_ptr().addr() - text.as_ptr().addr();
            Mistake::new(at, problem).fix("Write it like `E=b/1, A=x/1`.")
        };
        if has_ended {
            return Err(mistake("nothing can follow `A=` or `R=`".into()));
        }
        let (key, rest) = item.split_once('=').ok_or_else(|| mistake(format!("{} has no `=`", quote(item))))?;
        let (name, number) = rest.split_once('/').unwrap_or((rest, "1"));
        let test = match name.trim() {
            name if is_name(name) => Ok(NodeTest::Name(NameTest::Named(name.into()))),
            other => Err(mistake(format!("{} is no XML name", quote(other)))),
        };
        match key.trim() {
            "E" | "e" => {
                let number = number.trim().parse::<u32>().ok().filter(|&number| number > 0);
                let number =
                    number.ok_or_else(|| mistake(format!("{} needs a number from 1 after `/`", quote(item))))?;
                steps.push(AxisStep { axis: Axis::Child, test: test?, predicates: vec![Expr::Number(number.into())] });
            }
            "A" | "a" => {
                steps.push(AxisStep::new(Axis::Attribute, test?));
                has_ended = true;
            }
            "R" | "r" => has_ended = true,
            other => return Err(mistake(format!("`{other}=` is none of `E=`, `A=` and `R=`"))),
        }
    }
    Ok(Expr::path(steps))
}
