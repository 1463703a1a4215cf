//! With no settings, the window shows the whole document.

use super::{changed_files::assert_fits, window::Window};
use crate::folder::Folder;

const ALL: &str = "100% of values read";

#[test]
fn the_first_row_of_a_sheet_is_switched_between_names_and_data() {
    let folder = Folder::new();
    let xml = "<t><row><c>fig</c><c>red</c></row><row><c>plum</c><c>blue</c></row></t>";
    let mut window = Window::open(folder.write("a.xml", xml), "a.xml");
    assert_eq!(window.shows(ALL).column("fig"), ["plum"]);
    let with_names = window.step().clone();
    assert_eq!(window.click("Take the first row as names").shows(ALL).column("column_1"), ["fig", "plum"]);
    assert!(window.step().expect.is_empty());
    assert_fits(&folder, &window);
    assert_eq!(window.click("Take the first row as names").step(), &with_names);
}

#[test]
fn get_fields_finds_nothing_new_in_a_proposal_or_after_another_table_has_become_the_main_one() {
    let folder = Folder::new();
    let entry = |id| format!("<entry id='{id}' a='b' c='d'><key>kg</key><int>4</int><key>ripe</key><true/></entry>");
    let xml = format!("<books no='B-1'><party id='p' n='1'/><party id='q' n='2'/>{}{}</books>", entry("e"), entry("f"));
    let mut window = Window::open(folder.write("a.xml", xml), "a.xml");
    let proposed = window.shows(ALL).step().clone();
    assert_eq!(window.names(), ["no", "id", "a", "c", "kg", "ripe"]);
    assert_eq!(window.click("Get Fields").shows("There is no new field").step(), &proposed);

    let swapped = window.clicks(&["Table to edit", "party", "Make this the main table"]).step().clone();
    assert_eq!(window.click("Get Fields").shows("There is no new field").step(), &swapped);
    assert_fits(&folder, &window);
}

#[test]
fn better_rows_that_the_scan_finds_late_become_the_main_ones() {
    let folder = Folder::new();
    let parties = format!("<party id='p' about='{}'/>", "x".repeat(500)).repeat(6_000);
    let entries = "<entry day='a' text='b' by='c'/>".repeat(9_000);
    let window = Window::open(folder.write("a.xml", format!("<books>{parties}{entries}</books>")), "a.xml");
    let step = window.step();
    assert_eq!((step.content.location(), &*step.tables[0].location), ("books/entry", "/books/party"));
}
