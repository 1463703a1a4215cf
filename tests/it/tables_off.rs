//! Tables that are switched off.

use crate::folder::Folder;

const SHOP: &str = "<shop><order id='1'><line sku='a'><tag>new</tag></line></order><clerk name='Ada'/></shop>";
const LINES: &str = r#"name: "lines", location: "line", fields: [(name: "sku", position: "@sku")],
    tables: [(name: "tags", location: "tag", fields: [(name: "tag", position: ".")])]"#;

fn folder(keys: &str) -> Folder {
    let folder = Folder::new();
    let main = r#"content: Xml(location: "shop/order"), fields: [(name: "id", position: "@id")]"#;
    let step = format!(r#"Step(version: 2, name: "t", files: [(path: "a.xml")], {main}, {keys})"#);
    folder.write("a.xml", SHOP).write("step.ron", step);
    folder
}

#[test]
fn outputs_for_it_and_its_children_are_passed_over_and_its_parent_has_no_key() {
    let outputs = r#"[(path: "o.csv"), (port: "lines", path: "l.csv"), (port: "tags", path: "t.csv")]"#;
    let folder = folder(&format!("tables: [({LINES}, off: true)], outputs: {outputs}"));
    folder.succeeds(&["run", "step.ron", "--strict"]);
    assert_eq!(folder.read("o.csv"), "id\n1\n");
    for name in ["l.csv", "t.csv", "o.lines.csv", "o.tags.csv"] {
        assert!(!folder.path(name).exists(), "{name}");
    }
}

#[test]
fn it_is_not_checked_and_its_name_is_free() {
    let unfinished = r#"(name: "lines", location: "/shop/clerk[", off: true)"#;
    let folder = folder(&format!("tables: [{unfinished}, ({LINES})]"));
    folder.succeeds(&["run", "step.ron", "-o", "o.csv", "-o", "lines=l.csv"]);
    assert_eq!(folder.read("l.csv"), "_row,_parent,sku\n1,1,a\n");
}

#[test]
fn its_values_are_unread_unless_they_are_left_out() {
    let left_out = r#"left_out: ["shop/clerk/**", "//tag"]"#;
    let folder = folder(&format!("tables: [({LINES}, off: true)], unread: Keep, {left_out}"));
    folder.succeeds(&["run", "step.ron", "-o", "o.csv"]);
    assert_eq!(folder.read("o.unread.csv"), "file,line,_row,path,value\na.xml,1,1,shop/order/line/@sku,a\n");
}
