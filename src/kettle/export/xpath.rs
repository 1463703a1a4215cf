//! Writes locations and positions as XPath 1.0, and tells what Kettle will not evaluate alike.

use std::sync::LazyLock;

use regex::{Captures, Regex};

use crate::{
    Error,
    kettle::xpath::{self, EMPTY_BRANCH, LITERAL, has_node_test, has_one_parent},
    step::{Context, Many},
    xpath::{Axis, Expr, Function, NodeTest, Path, Position, ValueType, is_kettle_position},
};

/// The parts of an XPath that may need another spelling, and those in which none must be looked for.
static PART: LazyLock<Regex> = LazyLock::new(|| {
    let variable = r"\$\{[^}]*\}";
    let name = r"[\w&&\D][\w.·-]*";
    let any_prefix = format!(r"\*\s*:\s*(?<local>(?:{name}|{variable})+)");
    let pattern =
        format!(r"{LITERAL}|{variable}|{any_prefix}|(?<row>current\s*\(\s*\))|{name}|(?<dots>\.\.?)\s*\[|\[|\]");
    Regex::new(&pattern).expect("the pattern is valid")
});

/// A path that has only names, perhaps with a number or the test that stands for `skip`.
static ONLY_NAMES: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"^([\w.·@*/-]|:[\w*]|\[(position\(\)>)?\d+\])*$").expect("the pattern is valid"));

pub(super) fn is_only_names(xpath: &str) -> bool {
    ONLY_NAMES.is_match(xpath)
}

/// Respells `*:b`, `.[p]`, `..[p]`, and `current()` outside a predicate.
fn as_xpath_1(text: &str) -> String {
    let mut open_predicates = 0;
    let respell = |found: &Captures| {
        let part = &found[0];
        open_predicates += i32::from(part.ends_with('[')) - i32::from(part == "]");
        match (found.name("local"), found.name("dots")) {
            (Some(local), _) => format!("*[local-name()='{}']", local.as_str()),
            (_, Some(dots)) if dots.as_str() == "." => "self::node()[".into(),
            (_, Some(_)) => "parent::node()[".into(),
            _ if found.name("row").is_some() && open_predicates == 0 => "self::node()".into(),
            _ => part.to_owned(),
        }
    };
    PART.replace_all(text.trim(), respell).into()
}

/// A location as XPath: `r/x` for `r, x`.
pub(super) fn location_xpath(location: &str) -> String {
    let names: Vec<_> = location.split(',').map(str::trim).collect();
    let path = as_xpath_1(&if location.contains(['[', '(']) { location.into() } else { names.join("/") });
    path.strip_suffix('/').filter(|rest| !rest.is_empty()).unwrap_or(&path).into()
}

/// The loop path for a location's XPath, without the first `skip` rows of each file.
pub(super) fn loop_path(path: &str, skip: u64, context: &Context) -> String {
    let expanded = context.expand_xpath(path).unwrap_or_else(|_| path.into());
    let starts_with_value = expanded.strip_prefix("id").unwrap_or(&expanded).trim_start().starts_with('(');
    // Kettle looks for the `/` only after it has replaced the variables.
    let slash = if path.starts_with(['/', '$']) { "" } else { "/" };
    match skip {
        _ if path.is_empty() => String::new(),
        0 if starts_with_value => format!("{EMPTY_BRANCH}{path}"),
        0 => format!("{slash}{path}"),
        _ if has_one_parent(path) && !starts_with_value => format!("{slash}{path}[position()>{skip}]"),
        // Inside the brackets, a path without its `/` starts at the document too.
        _ => format!("{EMPTY_BRANCH}({path})[position()>{skip}]"),
    }
}

/// A position as a field's XPath: `a[2]/@k` for `E=a/2, A=k/1`, and `name(a)` for `a/name()`.
pub(super) fn field_xpath(position: &str, many: &Many) -> String {
    if let Some((path, function)) = split_name_call(position) {
        return format!("{function}({})", field_xpath(path, many));
    }
    let xpath = match Position::parse(position) {
        Ok(listed) if is_kettle_position(position) => listed.to_string(),
        _ => as_xpath_1(position),
    };
    let is_value = Expr::parse_position(position).is_ok_and(|expr| expr.value_type() != ValueType::Nodes);
    if *many == Many::Last && !is_value { format!("({xpath})[last()]") } else { xpath }
}

/// `a` and `name` for `a/name()`, since XPath 1.0 has no function as the last part of a path.
fn split_name_call(position: &str) -> Option<(&str, &str)> {
    let Ok(Expr::Path(Path { steps, .. })) = Expr::parse_position(position) else { return None };
    let (last, before) = steps.split_last().filter(|(last, _)| last.predicates.is_empty())?;
    let function = match last.test {
        NodeTest::AsName => "name",
        NodeTest::AsLocalName => "local-name",
        _ => return None,
    };
    // `node()/name()` passes over texts, which have no name, and `name(node())` does not.
    let has_names = before
        .last()
        .is_none_or(|step| step.axis == Axis::Parent || matches!(step.test, NodeTest::Name(_) | NodeTest::Prefix(_)));
    let (path, _) = position.rsplit_once('/').filter(|(path, _)| has_names && !path.trim().is_empty())?;
    Some((path, function))
}

/// What `program` will not make of `original`, which goes out as `written`.
pub(super) fn differences(original: &Expr, written: &Expr, program: &str) -> Vec<Error> {
    let mut found = xpath::differences(original, program);
    if written.uses_current() {
        found.push(Error::new(format!("{program} has no current(), and fails on it")).remedy(
            "There, read the row's value in an earlier field, turn on \"use token\", and write @_name- for it.",
        ));
    }
    if written.calls(Function::Column) {
        let problem = format!("{program} has no column(), and fails on it");
        found.push(Error::new(problem).remedy("If no cell is left out or merged, write `Cell[3]` for column 3."));
    }
    if has_node_test(written, &[NodeTest::AsName, NodeTest::AsLocalName]) {
        let problem = format!("{program} has no name() or local-name() as a part of a path, and fails on it");
        found.push(Error::new(problem).remedy("Write `name(a)` for the first name, or `a[name()='b']` for a test."));
    }
    found
}
