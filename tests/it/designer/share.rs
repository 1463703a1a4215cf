//! The status bar says how much of the files is read, and leads to the rest.

use egui::Key;

use super::{changed_files::assert_fits, tables::books, window::Window};
use crate::folder::Folder;

const ALL: &str = "100% of values read";
const UNSURE: &str = "Some values may not be read";
const PAIRS: &str = "<r><o><f name='id'>1</f><f name='size'>S</f></o><o><f name='id'>2</f><f name='size'>M</f></o></r>";

/// A step with the rows `r/o` and these keys.
fn opened(xml: &str, keys: &str) -> (Folder, Window) {
    let folder = Folder::new();
    let content = if keys.contains("content:") { "" } else { r#"content: Xml(location: "r/o"), "# };
    folder.write("a.xml", xml).step(&format!("{content}unread: Keep, {keys}"));
    let window = Window::open(&folder, "step.ron");
    (folder, window)
}

/// The same, with a field for each position. Other keys of the field may follow it after a `;`.
fn reading(xml: &str, positions: &[&str]) -> (Folder, Window) {
    let field = |(index, position): (usize, &&str)| {
        let (position, keys) = position.split_once(';').unwrap_or((position, ""));
        format!(r#"(name: "f{index}", position: "{position}", {keys}),"#)
    };
    opened(xml, &format!("fields: [{}]", String::from_iter(positions.iter().enumerate().map(field))))
}

#[test]
fn the_share_counts_attributes_and_texts_but_no_signature() {
    let signature = "<s:Signature xmlns:s='http://www.w3.org/2000/09/xmldsig#' id='s'><s:v>1</s:v></s:Signature>";
    let xml = format!("<r><o a='1'><b>x</b><c> </c></o><o a='2'><b>y</b></o>{signature}</r>");
    reading(&xml, &["@a"]).1.shows("50% of values read");
    reading(&xml, &["@a", "b"]).1.shows(ALL);
}

#[test]
fn one_unread_value_in_thousands_is_not_rounded_away() {
    reading(&format!("<r by='x'>{}</r>", "<o a='1'/>".repeat(5000)), &["@a"]).1.shows("99% of values read");
}

#[test]
fn keys_count_as_read_with_their_values() {
    reading(PAIRS, &["f[@name='id']", "f[@name='size']"]).1.shows(ALL);
    let (_folder, mut window) = reading(PAIRS, &["f[@name='id']"]);
    window.click("50% of values read").shows("2 of 4 values").click("Add path r/o/f");
    assert_eq!(window.shows(ALL).field("size").position, "f[@name='size']");
}

#[test]
fn what_is_inside_a_field_counts_as_far_as_the_field_holds_it() {
    let xml = "<r><o><t>H<sub k='1'>2</sub>O</t></o></r>";
    reading(xml, &["t; type: Xml"]).1.shows(ALL);
    reading(xml, &["t; all_text: true"]).1.shows("75% of values read");
    reading(xml, &["t"]).1.shows("50% of values read");
}

#[test]
fn values_that_only_the_data_can_tell_of_are_never_called_read() {
    let xml = "<r><o><t>1</t><t>2</t></o><o><t>3</t></o></r>";
    for positions in [&["t[1]", "t[2]"][..], &["t; many: List"], &["sum(t)"]] {
        reading(xml, positions).1.shows(ALL);
    }
    for position in ["t[1]", "t; many: First", "t[. > 2]"] {
        reading(xml, &[position]).1.shows(UNSURE);
    }
    for keys in ["limit: 1", "skip: 1", r#"content: Xml(location: "r/o[t = 3]")"#] {
        opened(xml, &format!(r#"{keys}, fields: [(name: "t", position: "t", many: List)]"#)).1.shows(UNSURE);
    }
    let groups = "<r by='x'><g n='none'/><g n='some'><o a='1'/></g></r>";
    let fields = r#"fields: [(name: "a", position: "@a"), (name: "n", position: "../@n")]"#;
    let (_folder, mut window) = opened(groups, &format!(r#"content: Xml(location: "r/g/o"), {fields}"#));
    window.click("Up to 75% of values read").shows("maybe some of 2 values");
}

#[test]
fn a_sample_says_nothing_of_the_whole_files() {
    let xml = format!("<r>{}<o b='2'/></r>", "<o a='1'/>".repeat(300_000));
    let (_folder, mut window) = opened(&xml, r#"sample: 10, fields: [(name: "a", position: "@a")]"#);
    window.shows("All scanned values read").click("Scan all").shows("99% of values read");
}

#[test]
fn a_path_that_is_left_out_is_added_from_the_list_of_the_rest() {
    let xml = "<r by='x'><p id='1' town='Ayr'/><p id='2' town='Oban'/><o a='1'><b>x</b></o><o a='2'><b>y</b></o></r>";
    let keys = r#"fields: [(name: "a", position: "@a")], left_out: ["r/@by", "r/p/@id", "r/p/@town", "r/o/b"]"#;
    let (folder, mut window) = opened(xml, keys);
    window.click("22% of values read").shows("2 values").click("Add path r/o/b").shows("44% of values read");
    window.clicks(&["Add path r/@by", "Add path r/p/@id"]).shows(ALL).click("Done");
    let step = window.step();
    assert_eq!((window.names(), step.left_out.len()), (vec!["a", "b", "by"], 0));
    assert_eq!((step.tables.len(), &*step.tables[0].location, step.tables[0].fields.len()), (1, "/r/p", 2));
    assert_fits(&folder, &window);
    window.ctrl(Key::Z).shows("56% of values read");
}

#[test]
fn a_table_that_is_off_is_switched_on_from_the_list_of_the_rest() {
    let (_folder, mut window) = books(&[]);
    let first = window.shows(ALL).step().clone();
    window.clicks(&["Table to edit", "parties", "Read the table", "71% of values read"]);
    assert_eq!(window.click("Switch on path books/party/town").shows(ALL).step(), &first);
}
