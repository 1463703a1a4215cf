//! Modules depend on each other only as the table in docs/architecture.md says.

use std::{fs, path::Path};

use regex::Regex;

/// The code in a module's file and folder, without comments and tests.
fn code(path: &Path) -> String {
    let own = fs::read_to_string(path.with_extension("rs")).unwrap_or_default();
    let lines = own.lines().take_while(|line| *line != "mod tests {").filter(|line| !line.trim().starts_with("//"));
    let inner = fs::read_dir(path).into_iter().flatten().map(|entry| entry.unwrap().path());
    lines
        .map(String::from)
        .chain(inner.filter(|path| path.file_stem().unwrap() != "tests").map(|it| code(&it)))
        .collect()
}

/// The first part of each path that starts at the crate's root.
fn used(code: &str) -> Vec<&str> {
    let mut names = Vec::new();
    for rest in code.split("crate::").skip(1) {
        let mut depth = 0;
        for piece in rest.split_inclusive(['{', '}', ',']) {
            names.extend(piece.trim().split(|c: char| !c.is_alphanumeric()).next().filter(|_| depth <= 1));
            depth += i32::from(piece.ends_with('{')) - i32::from(piece.ends_with('}'));
            if depth == 0 || !rest.starts_with('{') {
                break;
            }
        }
    }
    names
}

#[test]
fn dependencies_point_down_the_table() {
    let root = Path::new(env!("CARGO_MANIFEST_DIR"));
    let page = fs::read_to_string(root.join("docs/architecture.md")).unwrap();
    let cells = page.lines().take_while(|line| !line.starts_with("## ")).filter_map(|line| line.split('|').nth(1));
    let name = Regex::new("`([a-z]+)`").unwrap();
    let order: Vec<&str> =
        cells.flat_map(|cell| name.captures_iter(cell)).map(|it| it.get(1).unwrap().as_str()).collect();

    let files = fs::read_dir(root.join("src")).unwrap().map(|entry| entry.unwrap().path());
    for path in files.filter(|path| !path.ends_with("lib.rs") && !path.ends_with("main.rs")) {
        let module = path.file_stem().unwrap().to_str().unwrap();
        let rank = order.iter().position(|other| *other == module).unwrap_or_else(|| panic!("{module} is not listed"));
        let code = code(&path);
        let above: Vec<_> = used(&code).into_iter().filter(|used| order[..rank].contains(used)).collect();
        assert!(above.is_empty(), "{module} uses {above:?}");
    }
    assert_eq!(used("use crate::{A, b::{self, c}, d::E}; crate::f::g(h, i)"), ["", "A", "b", "", "d", "f"]);
}
