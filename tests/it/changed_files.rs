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

/// A folder with the step that discovery makes of `first`, and with `next` under the same name.
fn discovered(name: &str, first: &str, next: &str) -> Folder {
    let folder = Folder::new();
    folder.write(name, first).succeeds(&["discover", name, "-o", "step.ron"]);
    folder.write(name, next);
    folder
}

#[test]
fn a_quiet_day_is_fine_by_itself_if_the_step_knows_all_its_elements() {
    let first = "<s><head><no>7</no></head><e><id>1</id><sum>2</sum></e><e><id>2</id><sum>3</sum></e></s>";
    let quiet = discovered("a.xml", first, "<s><head><no>8</no></head></s>");
    assert_warns(quiet.call(&["run", "step.ron", "-q", "--strict"]), &[]);
    for next in ["<s><head><no>8</no></head><error/></s>", "<s><head><error/></head></s>"] {
        discovered("a.xml", first, next).fails(&["run", "step.ron"], &["no row was found"]);
    }
}

#[test]
fn texts_around_a_new_child_are_not_glued() {
    let first = "<r><o><id>1</id><a>Elm St</a></o><o><id>2</id><a>Oak St</a></o></r>";
    let next = "<r><o><id>1</id><a>Flat 12<br/><br/>34 Elm St<br/></a></o><o><id>2</id><a>Oak<br/> St<x/>.</a></o></r>";
    let rows = discovered("a.xml", first, next).succeeds(&["run", "step.ron"]);
    assert_eq!(rows, "id,a\n1,Flat 12 34 Elm St\n2,Oak St.\n");

    let keys = NETS.replace(r#"position: "net""#, r#"position: "net/text()", type: Integer"#);
    folder_of(&["<r><items><item><net>10<x/>2</net></item></items></r>"], &keys).fails(&["run", "step.ron"], &["net"]);
}

#[test]
fn a_stray_text_does_not_glue_a_record_together() {
    let folder = Folder::new();
    folder.write("a.xml", "<r><o>Rent<n>1</n><sum>250</sum></o><o>Power<n>12</n><sum>50</sum> guessed</o></r>");
    let rows = folder.succeeds(&["convert", "a.xml"]);
    assert!(rows.contains("12,50") && rows.contains("Power guessed"), "{rows}");
}

const REPORT: &str = "Sales report\nname,qty\nnut,10\nbolt,20\nTotal,30\n";

#[test]
fn a_flat_file_without_its_header_is_reported() {
    let page = discovered("a.csv", REPORT, "<html>502 Bad Gateway</html>\n");
    page.fails(&["run", "step.ron"], &["a.csv", "no header", "allow_empty"]);
    assert_warns(discovered("a.csv", REPORT, "").call(&["run", "step.ron", "-q"]), &["a.csv", "empty"]);
}

#[test]
fn a_flat_file_without_its_footer_is_warned_of() {
    for rows in ["name,qty\nnut,10\nbolt,2", "qty,name\n10,nut\n20,bolt\n30,Total\n", "name,qty\nnut,10\nOut of time\n"]
    {
        let folder = discovered("a.csv", REPORT, &format!("Sales report\n{rows}"));
        assert_warns(folder.call(&["run", "step.ron", "-q"]), &["a.csv", "does not end in a line that `footer` names"]);
    }
}

#[test]
fn a_later_remark_under_a_flat_table_is_no_row() {
    let folder = discovered("a.csv", "name,qty\nnut,10\nbolt,20\n", "name,qty\nNo records found\n");
    folder.succeeds(&["run", "step.ron", "-o", "out.csv"]);
    assert_eq!(folder.read("out.csv"), "name,qty\n");
    assert!(folder.read("out.unread.csv").contains("footer,No records found"));
}
