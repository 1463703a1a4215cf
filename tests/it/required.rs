//! A field with `required: true` faults where it has no value.

use crate::folder::Folder;

const RUN: &[&str] = &["run", "step.ron", "-o", "out.csv"];
const RUN_WITH_REJECTS: &[&str] = &["run", "step.ron", "-o", "out.csv", "-o", "rejects=bad.csv"];

/// The rows `r/x`, from line 2 on, with the fields `id` and `v`. `v` is required and has these further keys.
fn folder(rows: &[&str], keys: &str) -> Folder {
    let folder = Folder::new();
    let root = "<r xmlns:xsi='http://www.w3.org/2001/XMLSchema-instance'>";
    folder.write("a.xml", format!("{root}\n{}\n</r>", rows.join("\n"))).step(&format!(
        r#"content: Xml(location: "r/x"),
        fields: [(name: "id", position: "@id"), (name: "v", position: "v", required: true, {keys})]"#
    ));
    folder
}

/// The first cell of each rejected row.
fn rejected(folder: &Folder) -> Vec<String> {
    folder.read("bad.csv").lines().skip(1).map(|line| line.split(',').next().unwrap().into()).collect()
}

#[test]
fn the_error_names_the_field_and_the_row() {
    for (cell, keys) in [
        ("", ""),
        ("<v xsi:nil='true'/>", ""),
        ("<v/>", ""),
        ("<v> </v>", "trim: Both"),
        ("<v> </v>", "type: Integer"),
        ("", "many: List"),
    ] {
        let folder = folder(&["<x id='a'><v>0</v></x>", &format!("  <x id='b'>{cell}</x>")], keys);
        folder.fails(RUN, &["a.xml:3:3: field \"v\"", "required"]);
        folder.succeeds(RUN_WITH_REJECTS);
        assert_eq!(folder.read("out.csv").lines().count(), 2);
        assert_eq!(rejected(&folder), ["b"]);
    }
}

#[test]
fn a_text_that_does_not_convert_keeps_its_own_error() {
    let folder = folder(&["<x><v>?</v></x>", "<x/>"], "type: Integer");
    folder.fails(RUN, &["a.xml:2", "not a number"]);
    let warnings = folder.call(&["preview", "step.ron"]).stderr;
    assert_eq!((warnings.matches("not a number").count(), warnings.matches("one is required").count()), (1, 1));
}

#[test]
fn repeat_has_its_chance_within_a_file() {
    let folder = folder(&["<x id='a'/>", "<x id='b'><v>1</v></x>", "<x id='c'/>"], "repeat: true");
    folder.write("b.xml", "<r><x id='d'/></r>");
    folder.succeeds(&[RUN_WITH_REJECTS, &["-i", "a.xml", "b.xml"]].concat());
    assert_eq!(folder.read("out.csv"), "id,v\nb,1\nc,1\n");
    assert_eq!(rejected(&folder), ["a", "d"]);
}

#[test]
fn rows_that_are_dropped_need_no_value_and_give_none() {
    let folder = Folder::new();
    let step = |keys| {
        folder.step(&format!(
            r#"content: Xml(location: "r/x[@on]"), fields: [(name: "v", position: "@v", required: true, repeat: true)],
            {keys}"#
        ))
    };
    step("skip: 1, limit: 1").write("a.xml", "<r><x on=''/><x/><x on='' v='1'/><x on=''/></r>").succeeds(RUN);
    assert_eq!(folder.read("out.csv"), "v\n1\n");
    step("skip: 1").write("a.xml", "<r><x on='' v='1'/><x v='2'/>\n<x on=''/></r>").fails(RUN, &["a.xml:2:1"]);
}

#[test]
fn a_value_from_an_ancestor_may_come_after_its_rows() {
    let folder = Folder::new();
    folder.write("a.xml", "<r><g><x id='a'/><day>Mon</day></g>\n<g><x id='b'/><x id='c'/></g></r>").step(
        r#"content: Xml(location: "r/g/x"),
        fields: [(name: "id", position: "@id"), (name: "day", position: "../day", required: true)]"#,
    );
    folder.fails(RUN, &["a.xml:2:4: field \"day\""]);
    folder.succeeds(RUN_WITH_REJECTS);
    assert_eq!(folder.read("out.csv"), "id,day\na,Mon\n");
    assert_eq!(rejected(&folder), ["b", "c"]);
}

#[test]
fn a_parent_without_its_value_takes_its_child_rows_along_from_an_earlier_block() {
    let padding = format!("<pad>{}</pad>", "x".repeat(1 << 20));
    let order = |id, day| format!("<o id='{id}'><l n='{id}'/><l/>{padding}{day}</o>");
    let folder = Folder::new();
    folder.write("a.xml", format!("<r>{}{}{}</r>", order("a", ""), order("b", "<day>Mon</day>"), order("c", ""))).step(
        r#"content: Xml(location: "r/o"),
        fields: [(name: "id", position: "@id"), (name: "day", position: "day", required: true, repeat: true)],
        tables: [(name: "l", location: "l", fields: [(name: "n", position: "@n", required: true)])]"#,
    );
    folder.succeeds(RUN_WITH_REJECTS);
    assert_eq!(folder.read("out.csv"), "_row,id,day\n1,b,Mon\n2,c,Mon\n");
    assert_eq!(folder.read("out.l.csv"), "_parent,n\n1,b\n2,c\n");
    assert_eq!(rejected(&folder), ["a", "b", "c"]);
}

#[test]
fn an_empty_cell_of_a_flat_file_has_no_value() {
    let folder = Folder::new();
    folder.write("a.csv", "id,v\na,1\nb,\nc,\"\"\nd,4\n").step(
        r#"files: [(path: "a.csv")], content: Delimited(delimiter: ",", header: true),
        fields: [(name: "id", position: "id"), (name: "v", position: "v", required: true)]"#,
    );
    folder.fails(RUN, &["a.csv:3", "field \"v\""]);
    folder.succeeds(RUN_WITH_REJECTS);
    assert_eq!(folder.read("out.csv"), "id,v\na,1\nd,4\n");
    assert_eq!(rejected(&folder), ["b", "c"]);
}

#[test]
fn parse_needs_the_value_in_each_match_and_at_least_one_match() {
    let folder = Folder::new();
    let rows = "<x id='a'><d><l v='1'/></d></x>\n<x id='b'><d><l v='2'/><l/></d></x><x id='c'><d/></x><x id='d'/>";
    folder.write("a.xml", format!("<r>{rows}</r>")).step(
        r#"content: Xml(location: "r/x"), fields: [(name: "id", position: "@id"), (name: "d", position: "d", type: Xml)],
        operations: [Parse(column: "d", location: "d/l", fields: [(name: "v", position: "@v", required: true)])]"#,
    );
    folder.fails(RUN, &["a.xml:2:1: field \"v\"", "line 1, column 14"]);
    folder.succeeds(RUN_WITH_REJECTS);
    assert_eq!(folder.read("out.csv"), "id,v\na,1\n");
    assert_eq!(rejected(&folder), ["b", "c", "d"]);
}
