//! Each file is judged by itself, and a schema's defaults are values.

use crate::folder::{Folder, Outcome};

const GOOD: &str = "<r><day>1</day><items><item ok='y'><net>1</net></item><item ok='y'><net>2</net></item></items></r>";
const NETS: &str =
    r#"files: [(path: "in")], content: Xml(location: "r/items/item"), fields: [(name: "net", position: "net")]"#;

fn folder_of(files: &[&str], keys: &str) -> Folder {
    let folder = Folder::new();
    for (index, text) in files.iter().enumerate() {
        folder.write(&format!("in/{index}.xml"), text);
    }
    folder.step(keys);
    folder
}

fn run(files: &[&str], keys: &str) -> Outcome {
    folder_of(files, keys).call(&["run", "step.ron", "-q"])
}

#[track_caller]
fn assert_warns(outcome: Outcome, words: &[&str]) {
    assert_eq!(outcome.status, 0, "{outcome:?}");
    assert_eq!(outcome.stderr.is_empty(), words.is_empty(), "{outcome:?}");
    assert!(words.iter().all(|word| outcome.stderr.contains(word)), "{outcome:?}");
}

#[test]
fn a_file_whose_rows_have_moved_or_that_is_like_no_other_is_damaged() {
    for (bad, words) in [
        ("<r><day>2</day>\n<item/></r>", ["0.xml:2:1", "r/item"]),
        ("<r><items><more><item/></more></items></r>", ["0.xml:1:17", "r/items/more/item"]),
        ("<r><error code='429'/></r>", ["0.xml:1:4", "<error>"]),
    ] {
        let folder = folder_of(&[bad, GOOD], NETS);
        folder.fails(&["run", "step.ron"], &words);
        let outcome = folder.call(&["run", "step.ron", "-o", "rejects=bad.csv"]);
        assert_eq!(outcome.stdout, "net\n1\n2\n");
        assert!(outcome.stderr.contains("Read 2 files") && outcome.stderr.contains("1 reject"), "{outcome:?}");
        assert!(folder.read("bad.csv").contains(words[0]));
        assert_warns(run(&[bad, GOOD], &format!("{NETS}, allow_empty: true")), &[]);
    }
    folder_of(&["<r><items/><old><item/></old></r>"], NETS).fails(&["run", "step.ron"], &["r/old/item"]);
}

#[test]
fn a_quiet_day_is_fine() {
    for quiet in ["<r/>", "<r><day>2</day></r>", "<r><items/></r>", "<r><day>2</day><remark>none</remark></r>"] {
        assert_warns(run(&[quiet, GOOD, quiet], NETS), &[]);
    }
    // The files with rows have an `item` there too, so it has not moved.
    let with_sum = |text: &str| text.replace("<day>1</day>", "<sum><item/></sum>");
    assert_warns(run(&[&with_sum("<r><day>1</day></r>"), &with_sum(GOOD)], NETS), &[]);
}

#[test]
fn strangers_in_the_place_of_the_rows_get_a_warning() {
    assert_warns(run(&[GOOD, "<r><items><fault/></items></r>"], NETS), &["1.xml", "<fault>"]);
    let renamed = "<r><day>2</day><entry/><entry/></r>";
    assert_warns(run(&[GOOD, renamed], NETS), &["1.xml", "<entry>"]);
}

#[test]
fn a_predicate_that_drops_a_whole_file_gets_a_warning() {
    let keys = NETS.replace("items/item", "items/item[@ok='y']");
    assert_warns(run(&[GOOD, &GOOD.replace("ok=", "okay=")], &keys), &["1.xml", "none of this file's 2 rows", "@okay"]);
}

#[test]
fn a_field_that_some_files_never_fill_gets_a_warning() {
    let renamed = &GOOD.replace("net>", "netSum>");
    assert_warns(run(&[GOOD, renamed, GOOD], NETS), &["1.xml", "\"net\"", "netSum"]);
    assert_warns(run(&[renamed, GOOD, renamed], NETS), &["0.xml", "2.xml", "netSum"]);
    assert_warns(run(&[GOOD, renamed], &NETS.replace(r#""net")"#, r#""net", optional: true)"#)), &[]);
    let sometimes = &GOOD.replace("<net>2</net>", "");
    assert_warns(run(&[GOOD, renamed, sometimes], NETS), &[]);

    let in_child = r#"files: [(path: "in")], content: Xml(location: "r"), fields: [(name: "day", position: "day")],
        tables: [(name: "items", location: "items/item", fields: [(name: "net", position: "net")])]"#;
    assert_warns(run(&[GOOD, renamed], in_child), &["1.xml", "netSum"]);
}

#[test]
fn a_schemas_defaults_are_values_in_a_run_and_in_a_preview() {
    let folder = Folder::new();
    folder.write(
        "a.xsd",
        r#"<schema xmlns="http://www.w3.org/2001/XMLSchema"><element name="r"><complexType><sequence>
        <element name="x" maxOccurs="unbounded"><complexType><sequence>
        <element name="rate" type="decimal" default="0.19" minOccurs="0" nillable="true"/></sequence>
        <attribute name="unit" type="string" default="kg"/></complexType></element></sequence>
        <attribute name="site" type="string" fixed="north"/></complexType></element></schema>"#,
    );
    folder.write(
        "a.xml",
        "<r xmlns:i='http://www.w3.org/2001/XMLSchema-instance'><x unit='g'><rate>0.5</rate></x><x><rate/></x>\
        <x unit=''/><x><rate i:nil='true'/></x></r>",
    );
    assert_eq!(folder.succeeds(&["convert", "a.xml", "--xsd", "a.xsd"]), "unit,rate\ng,0.50\nkg,0.19\n,\nkg,\n");
    folder.step(
        r#"content: Xml(location: "r/x[@unit='kg']", xsd: "a.xsd"),
        fields: [(name: "site", position: "../@site"), (name: "rate", position: "rate")]"#,
    );
    assert_eq!(folder.succeeds(&["run", "step.ron"]), "site,rate\nnorth,0.19\nnorth,\n");
    assert!(folder.succeeds(&["preview", "step.ron"]).contains("0.19"));
}
