//! Translates Kettle's loop paths and positions to ours. Nearly all stay as they are written.

use crate::{
    kettle::xpath::{EMPTY_BRANCH, has_one_parent},
    step::{Context, Many},
    xpath::{Expr, is_kettle_position},
};

/// A loop path as a location, and how many rows of each file it skips.
///
/// `/r/x[position()>2]` is the location `/r/x`, of which 2 rows are skipped. So it is for `(/r/x)[position()>2]`.
pub(super) fn location(path: &str, context: &Context) -> (String, u64) {
    let path = path.strip_prefix(EMPTY_BRANCH).unwrap_or(path);
    let (location, skip) = split_skip(path, context).unwrap_or((path, 0));
    (location.into(), skip)
}

fn split_skip<'a>(path: &'a str, context: &Context) -> Option<(&'a str, u64)> {
    let (rows, comparison) = path.strip_suffix(']')?.rsplit_once("[position()")?;
    let count = comparison.trim_start().strip_prefix('>')?.trim().parse().ok()?;
    let location = in_brackets(rows, context).or(has_one_parent(rows).then_some(rows))?;
    Some((location, count))
}

/// What stands in one pair of brackets: `a | b` for `(a | b)`, but nothing for `(a) | (b)`.
fn in_brackets<'a>(text: &'a str, context: &Context) -> Option<&'a str> {
    let inside = text.strip_prefix('(')?.strip_suffix(')')?;
    Expr::parse_location(&context.expand_xpath(inside).ok()?).is_ok().then_some(inside)
}

/// The XPath of a field whose element type is Attribute: `a/@k` for `a/k`.
///
/// Kettle puts the `@` after the last `/`, whatever stands there. Hop mostly adds none. So where it makes
/// no sense, as in `@count(a)`, the XPath can only have run without it.
pub(super) fn with_at_sign(xpath: &str) -> String {
    let (path, name) = xpath.split_at(xpath.rfind('/').map_or(0, |slash| slash + 1));
    let marked = format!("{path}@{name}");
    let is_broken_by_it = Expr::parse_position(xpath).is_ok() && Expr::parse_position(&marked).is_err();
    if name.is_empty() || name.starts_with('@') || is_broken_by_it { xpath.into() } else { marked }
}

/// Puts a comparison such as `a=b` in brackets, so that it is not read as the position of an attribute `b`.
pub(super) fn unambiguous(xpath: &str) -> String {
    if is_kettle_position(xpath) { format!("({xpath})") } else { xpath.into() }
}

/// A position, and which of its matches counts. `(a)[last()]` is `a` with `many: Last`, which needs no tree.
pub(super) fn split_many(xpath: &str, context: &Context) -> (String, Many) {
    // Without the brackets, `text()` would join an element's texts.
    let path = xpath.strip_suffix("[last()]").and_then(|rest| in_brackets(rest, context));
    match path.filter(|path| !path.contains("text()")) {
        Some(path) => (path.into(), Many::Last),
        None => (xpath.into(), Many::First),
    }
}

/// The items of an `XMLInput` position, with the numbers that Kettle takes them to have: `E=a/1` for `e=a/0`.
pub(super) fn listed<'a>(items: impl Iterator<Item = &'a str>) -> Vec<String> {
    let item = |item: &str| {
        let Some((key, rest)) = item.split_once('=') else { return item.to_owned() };
        let (name, number) = rest.split_once('/').unwrap_or((rest, ""));
        let number = number.trim().parse::<u32>().unwrap_or(1).max(1);
        format!("{}={}/{number}", key.trim().to_uppercase(), name.trim())
    };
    items.map(str::trim).filter(|item| !item.is_empty()).map(item).collect()
}
