//! A rejected child row carries the texts of its ancestors.

use crate::folder::Folder;

const STEP: &str = r#"content: Xml(location: "r/o"),
    fields: [(name: "id", position: "id", type: Integer), (name: "day", position: "../day")],
    tables: [
        (name: "l", location: "l", fields: [(name: "sku", position: "sku")],
            tables: [(name: "t", location: "t", fields: [(name: "n", position: "@n", type: Integer)])]),
        (name: "note", location: "note", fields: [(name: "n", position: "@n", type: Integer)]),
    ]"#;

/// The rejects of a document, without their messages.
fn rejects(folder: &Folder, threads: &str) -> Vec<String> {
    folder.succeeds(&["run", "step.ron", "-o", "out.csv", "-o", "rejects=bad.csv", "--threads", threads]);
    let mut reader = csv::Reader::from_path(folder.path("bad.csv")).unwrap();
    assert_eq!(Vec::from_iter(reader.headers().unwrap()), ["id", "day", "l.sku", "t.n", "note.n", "errorMessage"]);
    reader.records().map(|record| Vec::from_iter(record.unwrap().iter().take(5)).join("|")).collect()
}

#[test]
fn the_ancestors_may_end_in_the_same_block_or_in_later_ones() {
    for padding in [String::new(), format!("<pad>{}</pad>", "x".repeat(1 << 20))] {
        let first = format!("<o><l><t n='a'/>{padding}<t n='b'/><sku>P</sku></l><note n='c'/>{padding}<id>01</id></o>");
        let second = format!("<o><l><sku>Q</sku><t n='1'/></l><l><t n='d'/></l>{padding}<id>02</id></o>");
        let folder = Folder::new();
        folder.write("a.xml", format!("<r>{first}{second}{padding}<day>Mon</day></r>")).step(STEP);
        for threads in ["1", "2"] {
            assert_eq!(rejects(&folder, threads), ["01|Mon|P|a|", "01|Mon|P|b|", "01|Mon|||c", "02|Mon||d|"]);
        }
    }
}

#[test]
fn a_file_that_is_cut_inside_the_parent_is_one_reject() {
    let folder = Folder::new();
    folder.write("a.xml", format!("<r><o><note n='a'/><pad>{}</pad>", "x".repeat(1 << 20)));
    folder.write("b.xml", "<r><o><note n='b'/><id>2</id></o></r>");
    folder.step(&format!(r#"files: [(path: "a.xml"), (path: "b.xml")], {STEP}"#));
    assert_eq!(rejects(&folder, "2"), ["||||", "2||||b"]);
}
