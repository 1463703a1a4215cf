//! The designer's files import each other in one direction only, and its state knows nothing of the drawing.
//!
//! A module is named by its path from the crate's root, such as `gui::state::editor`.

use std::{
    collections::{BTreeMap, BTreeSet},
    fs,
    path::Path,
};

use regex::Regex;

/// Each module's code, by its name.
type Sources = BTreeMap<String, String>;
/// The modules that each module uses.
type Imports = BTreeMap<String, BTreeSet<String>>;

fn designer_imports() -> Imports {
    let mut sources = Sources::new();
    read_folder(&Path::new(env!("CARGO_MANIFEST_DIR")).join("src/gui"), "gui", &mut sources);
    imports(&sources)
}

fn read_folder(folder: &Path, module: &str, sources: &mut Sources) {
    for entry in fs::read_dir(folder).unwrap() {
        let path = entry.unwrap().path();
        let stem = path.file_stem().unwrap().to_str().unwrap();
        let name = if stem == "mod" { module.to_owned() } else { format!("{module}::{stem}") };
        if path.is_dir() {
            read_folder(&path, &name, sources);
        } else if path.extension().is_some_and(|extension| extension == "rs") {
            sources.insert(name, without_comments_and_tests(&fs::read_to_string(&path).unwrap()));
        }
    }
}

fn without_comments_and_tests(code: &str) -> String {
    let lines = code.lines().take_while(|line| *line != "mod tests {");
    lines.filter(|line| !line.trim().starts_with("//")).collect::<Vec<_>>().join("\n")
}

/// A module uses its own submodules, and whatever its paths from `crate`, `super` or `self` lead to.
fn imports(sources: &Sources) -> Imports {
    let path_start = Regex::new(r"\b(crate|super|self)::").unwrap();
    let mut imports = Imports::new();
    for (module, code) in sources {
        let mut used: BTreeSet<String> = sources.keys().filter(|other| parent(other) == module).cloned().collect();
        let mut end = 0;
        while let Some(start) = path_start.find_at(code, end) {
            let (paths, rest) = expand(&code[start.start()..]);
            used.extend(paths.iter().filter_map(|path| defining_module(sources, module, path)));
            end = code.len() - rest.len();
        }
        used.remove(module);
        imports.insert(module.clone(), used);
    }
    imports
}

fn parent(module: &str) -> &str {
    module.rsplit_once("::").map_or("", |(parent, _)| parent)
}

/// The paths at the start of `code`, and the code after them: `a::{b, c::d}; x` gives `a::b`, `a::c::d` and `; x`.
fn expand(code: &str) -> (Vec<String>, &str) {
    let is_in_path = |c: char| c.is_alphanumeric() || "_:*".contains(c);
    let (start, rest) = code.split_at(code.find(|c| !is_in_path(c)).unwrap_or(code.len()));
    let is_group = start.is_empty() || start.ends_with("::");
    let Some(mut rest) = rest.strip_prefix('{').filter(|_| is_group) else { return (vec![start.into()], rest) };
    let mut paths = Vec::new();
    loop {
        rest = rest.trim_start_matches([',', ' ', '\n']);
        if let Some(after) = rest.strip_prefix('}') {
            return (paths, after);
        }
        let (inner, after) = expand(rest);
        paths.extend(inner.iter().map(|path| format!("{start}{path}")));
        // This passes over an `as name`.
        rest = &after[after.find([',', '}']).unwrap()..];
    }
}

/// The module that a path in the module `from` leads to, if it is one of these.
fn defining_module(sources: &Sources, from: &str, path: &str) -> Option<String> {
    let mut module = from.to_owned();
    for name in path.split("::") {
        let child = if module.is_empty() { name.to_owned() } else { format!("{module}::{name}") };
        match name {
            "crate" => module.clear(),
            "super" => module = parent(&module).into(),
            "self" => {}
            _ if sources.contains_key(&child) => module = child,
            _ => match reexport(sources.get(&module)?, name) {
                Some(original) => return defining_module(sources, &module, &original),
                None => break,
            },
        }
    }
    sources.contains_key(&module).then_some(module)
}

/// The path of the item that a `pub use` in this code offers under `name`.
fn reexport(code: &str, name: &str) -> Option<String> {
    let statements = Regex::new(r"\bpub(\(\w+\))? use ").unwrap();
    let mut paths = statements.find_iter(code).flat_map(|statement| {
        let (paths, _) = expand(&code[statement.end()..]);
        paths
    });
    paths.find(|path| path.ends_with(&format!("::{name}")))
}

/// Modules of which each uses the next, and whose last is the first again.
fn find_circle(imports: &Imports) -> Option<Vec<&str>> {
    // What uses nothing is on no circle. Once all those are gone, each module that is left leads to another.
    let mut left: BTreeSet<&String> = imports.keys().collect();
    while let Some(&leaf) = left.iter().find(|&&module| imports[module].iter().all(|used| !left.contains(used))) {
        left.remove(leaf);
    }
    let mut way = vec![left.first()?.as_str()];
    loop {
        let next = imports[way[way.len() - 1]].iter().find(|used| left.contains(used))?;
        let seen_at = way.iter().position(|module| module == next);
        way.push(next);
        if let Some(start) = seen_at {
            return Some(way.split_off(start));
        }
    }
}

#[test]
fn no_files_import_each_other_in_a_circle() {
    let imports = designer_imports();
    assert!(imports["gui::state::editor"].contains("gui::state::document"), "the sources were not understood");
    assert_eq!(find_circle(&imports), None);
}

#[test]
fn the_state_does_not_use_the_view() {
    for (module, used) in designer_imports().iter().filter(|(module, _)| module.starts_with("gui::state")) {
        let drawing: Vec<_> = used.iter().filter(|used| used.starts_with("gui::view")).collect();
        assert!(drawing.is_empty(), "{module} uses {drawing:?}");
    }
}

#[test]
fn a_circle_is_found_however_the_way_back_is_spelled() {
    let circle = Some(vec!["gui::state::a", "gui::state::b", "gui::state::a"]);
    for (code_of_b, expected) in [
        ("use super::a::A;", &circle),
        ("use super::{c::{self as d, C},\n    a,\n};", &circle),
        ("use crate::{Error, gui::{state::A}};", &circle),
        ("fn f() { super::A::new() }", &circle),
        ("impl crate::gui::state::a::A {}", &circle),
        ("use super::{C, c}; use crate::a::A;", &None),
    ] {
        let files = [
            ("gui", ""),
            ("gui::state", "pub use a::A; pub use self::c::{C, D};"),
            ("gui::state::a", "use super::b::B;"),
            ("gui::state::b", code_of_b),
            ("gui::state::c", ""),
        ];
        let sources = files.iter().map(|&(module, code)| (module.into(), code.into())).collect();
        assert_eq!(&find_circle(&imports(&sources)), expected, "{code_of_b}");
    }
}
