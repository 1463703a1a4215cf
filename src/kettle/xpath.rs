//! Translates Kettle's locations and positions to ours, and back. One that we do not support is kept as it is.

use crate::{
    step::Many,
    xpath::{Leaf, Location, Position},
};

/// A loop path as a location, and how many rows of each file it skips.
///
/// `/r/x[position()>2]` is the location `/r/x`, of which 2 rows are skipped.
pub(super) fn location(path: &str) -> (String, u64) {
    let path = from_root(path);
    match split_skip(&path) {
        Some((location, skip)) if has_one_parent(location) => (location.into(), skip),
        _ => (path, 0),
    }
}

fn split_skip(path: &str) -> Option<(&str, u64)> {
    let (location, comparison) = path.strip_suffix(']')?.rsplit_once("[position()")?;
    let count = comparison.trim_start().strip_prefix('>')?;
    Some((location, count.trim().parse().ok()?))
}

/// A location as a loop path: `/r/x` for `r, x`.
pub(super) fn loop_path(location: &str) -> String {
    let names: Vec<_> = location.split(',').map(str::trim).collect();
    let path = if location.contains('[') { location.trim().into() } else { names.join("/") };
    from_root(path.trim_end_matches('/'))
}

/// The loop path without the first rows of each file, if XPath can say that.
pub(super) fn skipping(path: &str, skip: u64) -> Option<String> {
    has_one_parent(path).then(|| format!("{path}[position()>{skip}]"))
}

fn from_root(path: &str) -> String {
    if path.is_empty() || path.starts_with(['/', '$']) { path.into() } else { format!("/{path}") }
}

/// Whether all the rows of a location are children of the root, so that XPath counts them as one run.
fn has_one_parent(location: &str) -> bool {
    let location = Location::parse(location);
    location.is_ok_and(|location| location.hops.len() == 2 && !location.hops.iter().any(|hop| hop.any_depth))
}

/// A field's XPath as a position, and which of its matches counts.
pub(super) fn position(xpath: &str, location: &str, is_attribute: bool, has_tokens: bool) -> (String, Many) {
    // Kettle lets the attribute `a/@k` be written `a/k`.
    let last = xpath.rfind('/').map_or(0, |slash| slash + 1);
    let xpath = match xpath.split_at(last) {
        (path, name) if is_attribute && !name.is_empty() && !name.starts_with('@') => format!("{path}@{name}"),
        _ => xpath.into(),
    };
    let (position, many) = split_wrapper(&xpath);
    let position = axis_as_dots(&position, location).unwrap_or(position);
    match Position::parse(&position) {
        // We would read `a=b` as Kettle's older spelling, and the token `@_id-` as an attribute.
        Ok(_) if is_listed(&position) || (has_tokens && position.contains("@_")) => {
            (format!("unsupported({xpath})"), Many::First)
        }
        Ok(_) => (position, many),
        Err(_) => (xpath, Many::First),
    }
}

/// `ancestor::order/@id` as `../../@id`, where the location says how far up that is.
fn axis_as_dots(position: &str, location: &str) -> Option<String> {
    let (first, rest) = position.split_at(position.find('/').unwrap_or(position.len()));
    let (axis, name) = first.split_once("::")?;
    let hops = Location::parse(location).ok()?.hops;
    // The way up is known as far as the last `//`.
    let above = &hops[hops.iter().rposition(|hop| hop.any_depth).unwrap_or(0)..hops.len() - 1];
    let mut levels = (1..).zip(above.iter().rev()).filter(|(_, hop)| hop.name.name() == name);
    let level = match (axis, levels.next(), levels.next()) {
        ("parent", ..) if matches!(name, "*" | "node()") => 1,
        ("parent", Some((1, _)), _) => 1,
        ("ancestor", Some((level, _)), None) if name != "*" => level,
        _ => return None,
    };
    Some(vec![".."; level].join("/") + rest)
}

/// Takes off what XPath writes around a path, and we write in `many` or at the path's end.
///
/// `name((a/*)[last()])` is `a/*/name()` with `many: Last`.
fn split_wrapper(xpath: &str) -> (String, Many) {
    fn between<'a>(text: &'a str, before: &str, after: &str) -> Option<&'a str> {
        text.strip_prefix(before)?.strip_suffix(after).filter(|inner| !inner.is_empty())
    }
    let functions = [("string(", ""), ("name(", "/name()"), ("local-name(", "/local-name()")];
    let call = functions.into_iter().find_map(|(call, end)| Some((between(xpath, call, ")")?, end)));
    let (path, end) = call.unwrap_or((xpath, ""));
    match between(path, "(", ")[last()]") {
        Some(path) => (format!("{path}{end}"), Many::Last),
        None => (format!("{}{end}", between(path, "(", ")[1]").unwrap_or(path)), Many::First),
    }
}

/// A position as a field's XPath: `a[2]/@k` for `E=a/2, A=k/1`, and `name(a)` for `a/name()`.
pub(super) fn xpath(position: &str, many: &Many) -> String {
    let xpath = match Position::parse(position) {
        Ok(listed) if is_listed(position) => listed.to_string(),
        // XPath 1.0 has no function as the last part of a path.
        Ok(Position { leaf: Leaf::Name | Leaf::LocalName, .. }) => {
            let Some((path, call)) = position.trim().rsplit_once('/') else { return position.into() };
            let function = call.split('(').next().unwrap_or_default().trim();
            return format!("{function}({})", xpath(path, many));
        }
        _ => position.trim().to_owned(),
    };
    if *many == Many::Last { format!("({xpath})[last()]") } else { xpath }
}

/// Whether a position is spelt `E=a/1, A=b/1`.
fn is_listed(position: &str) -> bool {
    position.split_once('=').is_some_and(|(key, _)| key.trim().chars().count() == 1)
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
