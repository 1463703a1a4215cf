//! Which files and which rows are read. Neither changes, nor is anything left out, without a word.

use egui::{Key, Role};
use egui_kittest::kittest::Queryable;

use super::window::Window;
use crate::folder::Folder;

const ROWS: &str = "<r><x n='1'/><x n='2'/></r>";
const DUMP: &str = "<dump>
  <table name='a'><row id='1'><part n='1'/><part n='2'/></row><row id='2'/></table>
  <table name='b'><row id='3'><part n='3'/><part n='4'/></row><row id='4'/></table>
</dump>";

fn pick<'a>(window: &'a mut Window, rows: &str) -> &'a mut Window {
    window.harness.get_by_role_and_label(Role::TreeItem, rows).hover();
    window.wait_until_idle().click(&format!("Use {rows} as rows"))
}

fn dump_at(location: &str) -> (Folder, Window) {
    let folder = Folder::new();
    let mut window = Window::open(folder.write("dump.xml", DUMP), "dump.xml");
    window.clicks(&["Row element", "table", "Content"]).fill("Location", location).key(Key::Enter).ctrl(Key::G);
    (folder, window)
}

#[test]
fn get_fields_at_a_typed_location_replaces_only_fields_that_were_not_edited() {
    let (_folder, mut window) = dump_at("dump/table[@name='b']/row");
    assert_eq!((window.names(), window.step().tables.len()), (vec!["name", "id"], 1));
    assert_eq!(window.column("id"), ["3", "4"]);
    window.click("Fields").fill("Name of id", "key").click("Content").fill("Location", "dump/table").key(Key::Enter);
    assert!(window.ctrl(Key::G).names().contains(&"key"));
}

#[test]
fn get_fields_leaves_a_mistyped_location_to_be_corrected() {
    let (_folder, mut window) = dump_at("dump/table[@name='b']/rwo");
    assert_eq!(window.shows("matches nothing").step().content.location(), "dump/table[@name='b']/rwo");
}

#[test]
fn other_rows_keep_the_predicates_on_their_way() {
    for table in ["dump/table[@name='b']", "//table[@name='b']", "dump/*[2]"] {
        let (_folder, mut window) = dump_at(&format!("{table}/row"));
        assert_eq!(pick(&mut window, "dump/table/row/part").column("n"), ["3", "4"]);
        assert_eq!(window.step().content.location(), format!("{table}/row/part"));
        assert_eq!(pick(&mut window, "dump/table").column("name"), ["b"]);
        assert!(!window.says("no longer applies"));
        pick(&mut window, "dump").shows(&format!("{table} no longer applies"));
    }
}

#[test]
fn the_preview_starts_at_the_rows_own_values_after_a_long_header() {
    let header: String = (0..30).map(|n| format!("<head{n}>the same for every entry</head{n}>")).collect();
    let folder = Folder::new();
    let entry = "<entry><amount>1</amount><text>a</text></entry>";
    let statement = format!("<statement>{header}{}</statement>", entry.repeat(3));
    let mut window = Window::open(folder.write("in/1.xml", &statement).write("in/2.xml", &statement), "in");
    window.clicks(&["Row element", "entry"]);
    assert_eq!((window.names()[0], window.column("amount").len(), window.column("text").len()), ("amount", 6, 6));
}

#[test]
fn what_a_folder_passes_over_is_named_until_it_is_read() {
    let folder = Folder::new();
    folder.write("in/a.xml", ROWS).write("in/b.camt", ROWS).write("in/old/c.xml", ROWS);
    let mut window = Window::open(&folder, "in");
    assert_eq!(window.click("2 passed over").shows("Passed over: in/b.camt, in/old/.").value("in/old/"), "passed over");
    window.click("Subfolders of entry 1").shows("1 passed over").fill("File or folder to add", "in/b.camt");
    assert!(!window.click("Add").says("assed over"));
}

#[test]
fn a_pattern_opens_and_its_files_name_the_step() {
    let folder = Folder::new();
    folder.write("in/2025/bank-1.xml", ROWS).write("in/2026/bank-2.xml", ROWS);
    let mut window = Window::open(&folder, "in/*/*.xml");
    assert_eq!((&*window.step().name, &*window.step().files[0].path), ("bank", "*/*.xml"));
    window.click("Run").shows("Wrote bank.xlsx: 4 rows");
}
