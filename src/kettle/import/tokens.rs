//! Translates the tokens of `getXMLData`. Kettle replaces `@_ref-` in an XPath by the value of the field `ref`.
//!
//! ```text
//! field    Kettle                     here
//! ref      @ref                       @ref
//! buyer    //user[@id=@_ref-]/name    //user[@id=string(current()/@ref)]/name
//! ```

use std::sync::LazyLock;

use regex::{Captures, Regex};

use crate::{
    Error,
    error::quote,
    kettle::xpath::LITERAL,
    step::{Field, Many, Trim, Type},
    xpath::{Expr, Origin, Path, literal},
};

pub(super) const START: &str = "@_";

/// It stands for a token that has no translation. There is no such function, so the step does not run.
pub(super) const PLACEHOLDER: &str = "replace-this-kettle-token";

/// The longest position that a token may stand for, in bytes. Tokens of tokens could double it again and again.
const MAX_POSITION_LENGTH: usize = 1000;

/// A token, or a text in quotes.
static TOKEN: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(&format!("{START}([^-]*)-|{LITERAL}")).expect("the pattern is valid"));

/// An XPath without its tokens, and what to report about them. The `earlier` fields come with their names.
pub(super) fn replace(xpath: &str, earlier: &[(&str, &Field)]) -> (String, Vec<Error>) {
    let mut report = Vec::new();
    let replaced = TOKEN.replace_all(xpath, |found: &Captures| {
        let written = &found[0];
        let translation = match found.get(1) {
            Some(name) => value_of(name.as_str(), earlier),
            None if written.split_once(START).is_some_and(|(_, rest)| rest.contains('-')) => Err("it stands in quotes"),
            None => return written.to_owned(),
        };
        match translation {
            Ok((value, difference)) => {
                let explain =
                    |difference| format!("the token {} is now {}, {difference}", quote(written), quote(&value));
                report.extend(difference.map(explain).map(Error::new));
                value
            }
            Err(reason) => {
                let problem = format!("the token {} is not carried over, since {reason}", quote(written));
                report.push(Error::new(problem).remedy(format!(
                    "The step will not run until `{PLACEHOLDER}(...)` is replaced by an XPath for the value, \
                     such as `current()/@id`."
                )));
                format!("{PLACEHOLDER}({})", literal(written))
            }
        }
    });
    (replaced.into(), report)
}

/// The expression for a field's value and how it differs from Kettle's, or else why there is none.
fn value_of(name: &str, earlier: &[(&str, &Field)]) -> Result<(String, Option<&'static str>), &'static str> {
    let field = earlier.iter().rfind(|(own_name, _)| own_name.to_lowercase() == name.to_lowercase());
    let (_, field) = field.ok_or("no earlier field has that name")?;
    let path = from_row(&field.position).ok_or("its field's XPath cannot be written with current()")?;
    let path = if field.many == Many::Last { format!("({path})[last()]") } else { path };
    let has_plain_digits = field.format.chars().all(|c| matches!(c, '#' | '0')) && !field.format.starts_with("00");
    match (field.kind, field.trim) {
        _ if field.repeat => Err("its field repeats the values of earlier rows"),
        (Type::String, Trim::None) => Ok((format!("string({path})"), None)),
        (Type::String, Trim::Both) => {
            Ok((format!("normalize-space({path})"), Some("which also makes single spaces inside the value")))
        }
        (Type::Integer, _) if has_plain_digits => {
            Ok((format!("string(number({path}))"), Some("which reads no group symbol, and is exact up to 15 digits")))
        }
        _ => Err("its field's type, format or trim changes the text"),
    }
}

/// A position that means the same inside any predicate: `count(current()/a) + 1` for `count(a) + 1`.
fn from_row(position: &str) -> Option<String> {
    if position.len() > MAX_POSITION_LENGTH {
        return None;
    }
    let mut text = position.to_owned();
    let mut expr = Expr::parse_position(&text).ok()?;
    // The parser knows where a path starts. From the end, no offset moves before its turn.
    for (at, _) in position.char_indices().rev() {
        let trial = format!("{}current()/{}", &text[..at], &text[at..]);
        if let Ok(changed) = Expr::parse_position(&trial)
            && relative_path_count(&changed) < relative_path_count(&expr)
        {
            (text, expr) = (trial, changed);
        }
    }
    (!expr.uses_context()).then_some(text)
}

/// Those in predicates do not count, since they start at the node that is being tested.
fn relative_path_count(expr: &Expr) -> usize {
    let is_relative = matches!(expr, Expr::Path(Path { origin: Origin::Context, .. }));
    usize::from(is_relative) + expr.parts().0.iter().map(relative_path_count).sum::<usize>()
}
