//! Modules depend on each other only as the table in docs/architecture.md says.

use std::{
    collections::{BTreeMap, BTreeSet},
    fs,
    path::Path,
    sync::LazyLock,
};

use regex::Regex;

/// The modules in the first column of the first table under `## Modules`, from the top down.
fn module_order(page: &str) -> Vec<&str> {
    let section = page.lines().skip_while(|line| *line != "## Modules").skip(1);
    let section = section.take_while(|line| !line.starts_with("## "));
    let table = section.skip_while(|line| !line.starts_with('|')).take_while(|line| line.starts_with('|'));
    let first_cells = table.filter_map(|row| row.split('|').nth(1));
    // Every second piece stands between backticks.
    first_cells.flat_map(|cell| cell.split('`').skip(1).step_by(2)).collect()
}

/// The words and signs of some code, without its comments, literals and closing `mod tests`.
fn tokens(code: &str) -> Vec<&str> {
    static TOKEN: LazyLock<Regex> = LazyLock::new(|| {
        let comment = r"//[^\n]*";
        let raw_string = r###"b?r##".*?"##|b?r#".*?"#|b?r"[^"]*""###;
        let string = r#""(?:\\.|[^"\\])*""#;
        let character = r"'(?:\\.|[^'\\])'";
        Regex::new(&format!(r"(?s){comment}|{raw_string}|{string}|{character}|(\w+|::|\S)")).unwrap()
    });
    let mut tokens: Vec<&str> = TOKEN.captures_iter(code).filter_map(|found| Some(found.get(1)?.as_str())).collect();
    if let Some(start) = tokens.windows(3).position(|three| three == ["mod", "tests", "{"]) {
        tokens.truncate(start);
    }
    tokens
}

fn is_word(token: &str) -> bool {
    token.starts_with(|c: char| c.is_alphabetic() || c == '_')
}

/// Takes one path off the front of `rest`, and gives all that it stands for: `a::b` and `a::c` for `a::{b, c}`.
///
/// A path that is renamed ends in `as` and its new name.
fn take_paths<'a>(rest: &mut &[&'a str]) -> Vec<Vec<&'a str>> {
    match **rest {
        ["{", ..] => {
            let mut paths = Vec::new();
            while let ["{" | ",", ..] = **rest {
                *rest = &rest[1..];
                paths.extend(take_paths(rest));
            }
            *rest = &rest[1..];
            paths
        }
        [word, "::", ..] if is_word(word) => {
            *rest = &rest[2..];
            take_paths(rest).into_iter().map(|tail| [vec![word], tail].concat()).collect()
        }
        [word, "as", alias, ..] if is_word(word) => {
            *rest = &rest[3..];
            vec![vec![word, "as", alias]]
        }
        [word, ..] if is_word(word) || word == "*" => {
            *rest = &rest[1..];
            vec![vec![word]]
        }
        // The `<` of `parse::<u8>`, or the `}` after a last comma.
        _ => vec![Vec::new()],
    }
}

/// The module of each name that the crate's root imports: `run` for `Plan`, given `pub use run::Plan`.
fn reexports(root_code: &str) -> BTreeMap<&str, &str> {
    let tokens = tokens(root_code);
    let mut modules = BTreeMap::new();
    for index in (0..tokens.len()).filter(|&index| tokens[index] == "use") {
        for path in take_paths(&mut &tokens[index + 1..]) {
            if let ["crate" | "self", module, .., name] | [module, .., name] = path[..] {
                assert_ne!(name, "*", "the root must name what it takes from `{module}`");
                modules.insert(name, module);
            }
        }
    }
    modules
}

/// The name at the crate's root that a path goes through, if any. `depth` is 2 in the module `a::b`.
fn root_name<'a>(path: &[&'a str], depth: usize) -> Option<&'a str> {
    let path = path.strip_prefix(&["self"]).unwrap_or(path);
    let supers = path.iter().take_while(|part| **part == "super").count();
    match path {
        ["crate", name, ..] => Some(name),
        _ if supers >= depth => path.get(supers).copied(),
        _ => None,
    }
}

/// The top modules that a file uses, when its own module is `depth` below the crate's root.
fn used_modules<'a>(code: &'a str, depth: usize, reexports: &BTreeMap<&str, &'a str>) -> BTreeSet<&'a str> {
    let tokens = tokens(code);
    let mut rest = &tokens[..];
    let mut used = BTreeSet::new();
    // For each open brace, whether it is that of a `mod name {`, in which `super` leads one module less far.
    let mut braces = Vec::new();
    while !rest.is_empty() {
        match rest {
            ["crate" | "super" | "self", "::", ..] => {
                let depth = depth + braces.iter().filter(|&&is_module| is_module).count();
                for name in take_paths(&mut rest).iter().filter_map(|path| root_name(path, depth)) {
                    if name == "*" {
                        used.extend(reexports.values());
                    } else {
                        used.insert(reexports.get(name).copied().unwrap_or(name));
                    }
                }
                continue;
            }
            ["mod", _, "{", ..] => {
                braces.push(true);
                rest = &rest[2..];
            }
            ["{", ..] => braces.push(false),
            ["}", ..] => {
                braces.pop().expect("braces come in pairs");
            }
            _ => {}
        }
        rest = &rest[1..];
    }
    used
}

/// Each file at or below a path that is not one of tests, with the depth of its module.
fn source_files(path: &Path, depth: usize) -> Vec<(Box<Path>, usize)> {
    if path.file_stem().unwrap() == "tests" {
        Vec::new()
    } else if path.is_dir() {
        fs::read_dir(path).unwrap().flat_map(|entry| source_files(&entry.unwrap().path(), depth + 1)).collect()
    } else if path.ends_with("mod.rs") {
        vec![(path.into(), depth - 1)]
    } else if path.extension().is_some_and(|extension| extension == "rs") {
        vec![(path.into(), depth)]
    } else {
        Vec::new()
    }
}

#[test]
fn dependencies_point_down_the_table() {
    let project = Path::new(env!("CARGO_MANIFEST_DIR"));
    let page = fs::read_to_string(project.join("docs/architecture.md")).unwrap();
    let order = module_order(&page);
    let root_code = fs::read_to_string(project.join("src/lib.rs")).unwrap();
    let reexports = reexports(&root_code);

    let mut upward = Vec::new();
    for entry in fs::read_dir(project.join("src")).unwrap() {
        let path = entry.unwrap().path();
        let module = path.file_stem().unwrap().to_str().unwrap();
        if module == "lib" || module == "main" {
            continue;
        }
        let rank = order.iter().position(|other| *other == module).unwrap_or_else(|| panic!("{module} is not listed"));
        for (file, depth) in source_files(&path, 1) {
            let code = fs::read_to_string(&file).unwrap();
            for used in used_modules(&code, depth, &reexports) {
                if order[..rank].contains(&used) {
                    upward.push(format!("{} uses `{used}`", file.display()));
                }
            }
        }
    }
    assert!(upward.is_empty(), "{upward:#?}");
}

/// The modules that a sample uses, with a space between them.
fn used(code: &str, depth: usize) -> String {
    let root = "pub mod step; pub use run::{Plan, Tap}; pub use discover::{Options as Settings, step as discover};";
    Vec::from_iter(used_modules(code, depth, &reexports(root))).join(" ")
}

#[test]
fn each_path_from_the_root_counts() {
    assert_eq!(used("use crate::{a, b::{self, c,}, d::E as F,}; crate::f::g::<u8>(h, i)", 1), "a b d f");
    assert_eq!(used("// crate::a\nf(\"crate::b {\", '\"', r\"\\\", crate::c); mod tests { use crate::d; }", 1), "c");
}

#[test]
fn a_name_that_the_root_exports_counts_as_its_module() {
    assert_eq!(used("use crate::Plan;", 1), "run");
    assert_eq!(used("use crate::{Settings, step::Step};", 1), "discover step");
    assert_eq!(used("let tap = crate::Tap::new();", 1), "run");
    assert_eq!(used("use crate::*;", 1), "discover run");
}

#[test]
fn super_counts_where_it_leaves_the_module() {
    assert_eq!(used("use super::run::Plan;", 1), "run");
    assert_eq!(used("use super::run::Plan;", 2), "");
    assert_eq!(used("use super::super::{Plan, table::Tables};", 2), "run table");
    assert_eq!(used("use super::{own, super::Plan};", 2), "run");
    assert_eq!(used("use super::super::Plan;", 3), "");
    assert_eq!(used("mod inner { use super::*; use super::super::table; } use super::Tap;", 1), "run table");
}

#[test]
fn the_order_is_that_of_the_first_table_under_its_heading() {
    let page = "| `a` |\n## Modules\n\nText.\n\n| Module | Job |\n|---|---|\n| `b`, `c` | `d` |\n| `e` | |\n\n| `f` |";
    assert_eq!(module_order(page), ["b", "c", "e"]);
}
