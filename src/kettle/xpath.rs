//! Kettle's XPath and ours, as far as import and export treat them alike.
//!
//! Kettle and Hop evaluate XPath with the libraries dom4j and Jaxen.

use crate::{
    Error,
    step::Context,
    xpath::{Expr, Function, Location, NodeTest, Selection},
};

/// A text in quotes, as a regular expression. Whatever rewrites an XPath must pass over those.
pub(super) const LITERAL: &str = r#"'[^']*'|"[^"]*""#;

/// Kettle puts a `/` before a loop path that has none, which breaks `(//a)[2]`. This adds no node, and has one.
pub(super) const EMPTY_BRANCH: &str = "/.. | ";

/// An XPath in the other program's spelling.
pub(super) struct Translation {
    pub text: String,
    /// Whether its variables had to give way to their values.
    pub has_lost_variables: bool,
}

/// Translates an XPath, and keeps its variables unless their values change how it must be written.
pub(super) fn translate(xpath: &str, context: &Context, respell: impl Fn(&str) -> String) -> Translation {
    let text = respell(xpath);
    match context.expand_xpath(xpath).map(|expanded| respell(&expanded)) {
        Ok(right) if xpath.contains("${") && context.expand_xpath(&text).is_ok_and(|found| found != right) => {
            Translation { text: right, has_lost_variables: true }
        }
        _ => Translation { text, has_lost_variables: false },
    }
}

/// Whether all the rows of a location are children of the root, so that XPath counts them as one run.
pub(super) fn has_one_parent(location: &str) -> bool {
    let location = Location::parse(location);
    location.is_ok_and(|location| location.hops.len() == 2 && !location.hops.iter().any(|hop| hop.any_depth))
}

/// Whether an expression, or any part of it at any depth, passes a test.
fn any_part(expr: &Expr, test: &impl Fn(&Expr) -> bool) -> bool {
    let (operands, predicates) = expr.parts();
    test(expr) || operands.iter().chain(predicates).any(|part| any_part(part, test))
}

/// Whether some path in an expression has one of these tests.
pub(super) fn has_node_test(expr: &Expr, tests: &[NodeTest]) -> bool {
    any_part(expr, &|part| matches!(part, Expr::Path(path) if path.steps.iter().any(|it| tests.contains(&it.test))))
}

/// How the same expression can give another value in `program` than here.
pub(super) fn differences(expr: &Expr, program: &str) -> Vec<Error> {
    let is_mixed_union = |part: &Expr| {
        let Selection { elements, attributes, others } = Selection::of(part);
        matches!(part, Expr::Union(_)) && attributes && (elements || others)
    };
    let mut found = Vec::new();
    if has_node_test(expr, &[NodeTest::JoinedText]) {
        found.push(format!("text() is all of an element's own text here, and each piece of it by itself in {program}"));
    }
    if has_node_test(expr, &[NodeTest::Text]) {
        found.push(format!("a CDATA section is one text with its neighbours here, and a text of its own in {program}"));
    }
    if any_part(expr, &is_mixed_union) {
        found.push(format!(
            "in a union, an element's attributes come before its content here, and after it in {program}"
        ));
    }
    if any_part(expr, &|part| matches!(part, Expr::Call(Function::Id, _))) {
        found.push(format!("id() finds elements here, and none in {program}"));
    }
    if has_bare_position(expr) {
        found.push(format!("position() outside a predicate is 1 here, and 0 in {program}"));
    }
    found.into_iter().map(Error::new).collect()
}

fn has_bare_position(expr: &Expr) -> bool {
    matches!(expr, Expr::Call(Function::Position, _)) || expr.parts().0.iter().any(has_bare_position)
}
