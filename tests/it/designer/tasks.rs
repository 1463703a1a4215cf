//! The everyday tasks of making a step.

use egui::{Event, Key, Modifiers};
use xmlstep::step::{Content, Many, Trim, Type};

use super::window::Window;
use crate::{folder::Folder, saved_steps::examples};

const SHOP: &str = r#"<shop city="Lyon">
  <order id="007">
    <day>03/04/2026</day>
    <total>1.250,50</total>
    <tag>new</tag><tag>gift</tag>
    <line sku="A"><count>2</count></line>
    <line sku="B"><count>10</count></line>
  </order>
  <order id="008">
    <day>05/04/2026</day>
    <total>99,00</total>
    <note/>
    <line sku="C"><count>9</count></line>
  </order>
  <order id="009">
    <day>06/04/2026</day>
    <total>7,25</total>
    <note>=1+1</note>
    <line sku="A"><count>1</count></line>
  </order>
</shop>"#;

fn shop() -> (Folder, Window) {
    let folder = Folder::new();
    let window = Window::open(folder.write("shop.xml", SHOP), "shop.xml");
    (folder, window)
}

/// A step with these fields, on rows that each have an `a` with one of these values.
fn values(values: &[&str], fields: &str) -> (Folder, Window) {
    let rows: String = values.iter().map(|value| format!("<r><a>{value}</a></r>\n")).collect();
    let folder = Folder::new();
    folder
        .write("a.xml", format!("<all>\n{rows}</all>"))
        .step(&format!(r#"content: Xml(location: "all/r"), fields: [{fields}]"#));
    let window = Window::open(&folder, "step.ron");
    (folder, window)
}

#[test]
fn a_step_made_by_clicks_runs_headless_and_gives_the_previewed_rows() {
    let folder = Folder::new();
    folder
        .write("in/a1.xml", "<r><x n='1'/><x n='2'/></r>")
        .write("in/a2.xml", "<r><x n='3'/></r>")
        .write("in/b.xml", "<other/>");
    let mut window = Window::new(&folder);
    window
        .click("New step")
        .fill("File or folder to add", "in")
        .fill("Wildcard to add", r"a\d\.xml")
        .clicks(&["Add", "Show Filenames"]);
    assert!(
        window.find("in/a1.xml").is_some() && window.find("in/a2.xml").is_some() && window.find("in/b.xml").is_none()
    );
    window.clicks(&["Fields", "Select all fields", "Remove the selected fields", "Get Fields"]);
    assert_eq!(window.column("n"), ["1", "2", "3"]);
    window.clicks(&["Type of n", "Number", "All options"]).fill("Precision of n", "2");
    assert_eq!(window.column("n"), ["1.00", "2.00", "3.00"]);

    window.click("Save").fill("Path of the file", "x").key(Key::Enter).shows("Saved x.ron");
    let rows = window.column("n").into_iter().zip(window.column("file")).map(|(n, file)| format!("{n},{file}\n"));
    assert_eq!(folder.succeeds(&["run", "x.ron", "-o", "-"]), format!("n,file\n{}", rows.collect::<String>()));
}

#[test]
fn a_drop_or_a_paste_gives_rows_with_no_click_and_undo_takes_them_back() {
    let folder = Folder::new();
    let mut window = Window::new(folder.write("my shop.xml", SHOP));
    window.drop_file(folder.path("my shop.xml"));
    assert_eq!(window.step().content.location(), "shop/order");
    assert_eq!(window.column("id"), ["007", "008", "009"]);
    window.ctrl(Key::Z);
    assert!(window.step().fields.is_empty() && window.find("Column id").is_none());
    window.keys(Modifiers::COMMAND | Modifiers::SHIFT, Key::Z);

    window.event(Event::Paste("<?xml version='1.0' encoding='ISO-8859-1'?><a><b c='é'/><b c='ü'/></a>".into()));
    assert_eq!(window.column("c"), ["é", "ü"]);
    window.event(Event::Paste(format!("file://{}\n", folder.path("my%20shop.xml").display())));
    assert_eq!(window.step().name, "my shop");
}

#[test]
fn a_run_waits_for_the_scan_and_has_the_fields_that_it_finds_late() {
    let folder = Folder::new();
    let early = format!("<r><n>1</n><text>{}</text></r>\n", "x".repeat(500)).repeat(20_000);
    let mut window = Window::new(folder.write("a.xml", format!("<all>{early}<r><n>1a</n><late>x</late></r></all>")));
    window.harness.event(Event::Paste("a.xml".into()));
    window.until(|window| window.app().step().is_some_and(|step| !step.fields.is_empty()));
    window.ctrl(Key::R).shows("Wrote a.xlsx: 20,001 rows");
    assert_eq!((window.names(), window.field("n").kind), (vec!["n", "text", "late"], Type::String));
    assert!(window.ctrl(Key::W).app().step().is_none());
}

#[test]
fn a_saved_step_is_only_offered_what_is_new() {
    let (folder, mut window) = values(&["1"], r#"(name: "a", position: "a")"#);
    folder.write("a.xml", "<all><r><a>1</a><late>x</late></r></all>");
    assert_eq!(window.key(Key::F5).shows("Field \"late\" is new").names(), ["a"]);
    assert_eq!(window.click("Update the fields").names(), ["a", "late"]);
}

#[test]
fn a_sample_can_be_extended_to_a_full_scan() {
    let folder = Folder::new();
    let early = format!("<r><text>{}</text></r>\n", "x".repeat(500)).repeat(2000);
    folder
        .write("a.xml", format!("<all>{early}<r><late>x</late></r></all>"))
        .step(r#"content: Xml(location: "all/r"), sample: 5"#);
    let mut window = Window::open(&folder, "step.ron");
    assert_eq!(window.click("Get Fields").names(), ["text"]);
    window.click("Scan all").shows("late is new");
    assert_eq!(window.names(), ["text", "late"]);
}

#[test]
fn one_click_makes_another_node_the_row() {
    let (_folder, mut window) = shop();
    assert_eq!(window.value("shop/order/note"), "2 in all · in 67% of order · String");
    window.click("Use shop/order/line as rows");
    assert_eq!(window.step().content.location(), "shop/order/line");
    assert_eq!(window.column("sku"), ["A", "B", "C", "A"]);
    window.clicks(&["Take shop/order", "Row element"]);
    assert_eq!(window.value("order"), "best · 3 rows");
    assert_eq!(window.click("order").column("id").len(), 3);
}

#[test]
fn what_is_outside_the_rows_gets_a_table_and_namesakes_are_told_apart() {
    let folder = Folder::new();
    let fees = "<fee a='1' b='2'/><fee a='3' b='4'/>";
    let line = format!("<line><x>1</x>{fees}</line>").repeat(5);
    let mut window = Window::open(folder.write("a.xml", format!("<bill>{fees}{line}</bill>")), "a.xml");
    window.clicks(&["Row element", "line"]).shows("The rest of the document is in 1 further table.");
    assert_eq!(window.clicks(&["Row element", "fee in bill"]).column("a"), ["1", "3"]);
}

#[test]
fn a_typed_path_loses_its_quotes_and_a_typed_csv_guards_formulas() {
    let (_folder, mut window) = shop();
    let output =
        window.click("Output").shows("A sheet in shop.xlsx.").fill("Path of rows", "\"a b.csv\"").step().outputs[0]
            .clone();
    assert_eq!((&*output.path, output.spreadsheet), ("a b.csv", true));
    window.click("For spreadsheets of rows").fill("Path of rows", "b").type_text(".csv").shows("A file beside b.csv.");
    assert!(!window.step().outputs[0].spreadsheet);
}

#[test]
fn the_file_list_counts_matches_and_explains_what_it_leaves_out() {
    let folder = Folder::new();
    folder.write("in/a.xml", "<r><x n='1'/></r>").write("in/draft.xml", "<r><x n='2'/></r>");
    let mut window = Window::open(&folder, "in");
    window.clicks(&["File", "Show Filenames"]).shows("2 files · 34 B");
    window.fill("Wildcard of entry 1", "*.xml").shows("*.xml works as a plain pattern");
    window.fill("Exclude of entry 1", "draft.*").shows("1 file · 17 B");
    assert_eq!((window.value("in/draft.xml"), window.column("n")), ("excluded".into(), vec!["1".into()]));

    window.fill("File or folder to add", "gone.xml").key(Key::Enter);
    assert_eq!((&*window.value("gone.xml"), &*window.value("File")), ("required, but not found", "1 wrong"));
    window.click("Required of entry 2");
    assert_eq!((&*window.value("gone.xml"), window.step().files[1].required), ("not found, skipped", false));
}

#[test]
fn get_fields_keeps_edits_marks_what_is_new_and_flags_what_has_gone() {
    let folder = Folder::new();
    let mut window = Window::open(folder.write("a.xml", "<all><r n='1' old='x'/><r n='2'/></all>"), "a.xml");
    window.fill("Name of n", "number").clicks(&["Type of number", "String"]);
    folder.write("a.xml", "<all><r n='1' code='007'/><r n='2' code='010'/></all>");
    window.click("Get Fields").shows("1 field added, 1 field not found").shows("code is new").shows("Not in the files");
    assert_eq!((window.names(), window.field("number").kind), (vec!["number", "old", "code"], Type::String));
    assert_eq!(window.column("code"), ["007", "010"]);
}

#[test]
fn a_tick_adds_a_field_and_a_repeated_child_can_be_taken_in_three_ways() {
    let (_folder, mut window) = shop();
    assert_eq!(window.clicks(&["Take shop/@city"; 2]).column("city"), ["Lyon"; 3]);
    window.click("Take shop/@city").click("Add a field or table");
    assert_eq!(window.value("city"), "Lyon");
    assert_eq!(window.click("city").field("city").position, "../@city");

    const TAG: &str = "Take shop/order/tag";
    window.clicks(&[TAG, TAG, "Numbered columns"]);
    let numbered: Vec<_> = window.step().fields.iter().rev().take(2).map(|field| &*field.position).collect();
    assert_eq!(numbered, ["E=tag/2", "E=tag/1"]);
    window.clicks(&[TAG, TAG, "A list"]);
    assert_eq!((&window.field("tag").many, &*window.column("tag")[0]), (&Many::List, r#"["new","gift"]"#));
    window.clicks(&[TAG, TAG, "A child table"]);
    assert_eq!((window.step().tables.len(), window.column("tag")), (2, vec!["new".into(), "gift".into()]));
}

#[test]
fn a_position_completes_from_real_paths() {
    let (_folder, mut window) = shop();
    window.clicks(&["Add a field or table", "Empty field"]);
    assert_eq!((&*window.value("Fields"), window.column("id").len()), ("1 wrong", 3));
    window.fill("Position of field", "tot").shows("1.250,50").key(Key::Enter);
    assert_eq!((&*window.field("field").position, &*window.column("field")[1]), ("total", "99,00"));
}

#[test]
fn a_type_from_the_header_finds_its_symbols_and_asks_when_the_data_is_ambiguous() {
    let (_folder, mut window) = shop();
    window.clicks(&["Change the type of total", "Number"]);
    assert_eq!((&*window.field("total").decimal, &*window.column("total")[0]), (",", "1250.5"));
    assert_eq!(window.ctrl(Key::Z).field("total").kind, Type::String);

    window.clicks(&["Change the type of day", "Date"]).shows("more than one way");
    assert_eq!(window.value("Read as MM/dd/yyyy"), "03/04/2026 is 2026-03-04; reads 3 of 3");
    assert_eq!(window.click("Read as dd/MM/yyyy").column("day"), ["2026-04-03", "2026-04-05", "2026-04-06"]);
}

#[test]
fn a_decimal_gets_the_decimals_that_its_values_need() {
    for (texts, expected) in [(["7", "1.5"], ["7.00", "1.50"]), (["1.234,5 €", "0,125 €"], ["1234.500", "0.125"])] {
        let (_folder, mut window) = values(&texts, r#"(name: "a", position: "a")"#);
        assert_eq!(window.clicks(&["Change the type of a", "Decimal"]).column("a"), expected);
        assert_eq!(window.ctrl(Key::Z).field("a").kind, Type::String);
    }
}

#[test]
fn many_fields_are_edited_moved_and_pasted_at_once() {
    let (_folder, mut window) = shop();
    window.clicks(&["Take shop/@city", "Select day", "Select note", "All options", "Trim of day", "Both"]);
    let trimmed = window.step().fields.iter().filter(|field| field.trim == Trim::Both).map(|field| &*field.name);
    assert_eq!(trimmed.collect::<Vec<_>>(), ["day", "note"]);
    assert_eq!(window.keys(Modifiers::ALT, Key::ArrowUp).names(), ["day", "note", "id", "total", "tag"]);

    let from = window.get("Drag tag").rect().center();
    let to = window.get("Drag day").rect().center_top();
    window.harness.hover_at(from);
    window.harness.drag_at(from);
    window.harness.hover_at(to + egui::vec2(0.0, 30.0));
    window.harness.hover_at(to + egui::vec2(0.0, 3.0));
    window.harness.drop_at(to + egui::vec2(0.0, 3.0));
    assert_eq!(window.wait_until_idle().names(), ["tag", "day", "note", "id", "total"]);

    window.event(Event::Paste("Name\tPosition\tType\r\nnumber\t@id\tinteger\r\n".into()));
    assert_eq!(window.column("number"), ["7", "8", "9"]);
    window.fill("Filter the fields", "@id").clicks(&["Select all fields", "Remove the selected fields"]);
    assert_eq!(window.names(), ["tag", "day", "note", "total"]);
}

#[test]
fn selecting_a_field_scrolls_the_preview_to_its_column() {
    let folder = Folder::new();
    let row = format!("<r {}/>", (0..500).map(|n| format!("c{n}='{n}' ")).collect::<String>());
    let mut window = Window::open(folder.write("a.xml", format!("<all>{row}{row}</all>")), "a.xml");
    assert!(window.find("Column c321").is_none());
    assert_eq!(window.fill("Filter the fields", "c321").click("Select c321").column("c321"), ["321", "321"]);
}

#[test]
fn the_preview_follows_edits_and_keeps_its_rows_while_a_setting_is_wrong() {
    let (_folder, mut window) = shop();
    assert_eq!(window.column("note"), ["null", "", "=1+1"]);
    window.click("Content").fill("Rows to skip", "1").click("Row number column").shows("Preview size");
    assert_eq!([window.column("id"), window.column("row")], [["008", "009"], ["1", "2"]]);
    window.fill("Location", "shop/order[").shows("cannot be read");
    assert_eq!((&*window.value("Content"), window.column("id").len()), ("1 wrong", 2));
    assert_eq!(window.fill("Location", "Shop/order").value("Content"), "1 wrong");
}

#[test]
fn a_column_is_profiled_sorted_filtered_and_copied() {
    let (_folder, mut window) = values(&["9", "x", "10", "", "9"], r#"(name: "a", position: "a", type: Integer)"#);
    assert_eq!(window.value("Profile a"), "3 valid, 1 missing, 1 bad");
    window.click("Profile a");
    assert_eq!(["Distinct", "Lowest", "Highest", "9"].map(|label| window.value(label)), ["2", "9", "10", "2"]);
    assert_eq!(window.click("Only bad values of a").column("a"), ["x"]);
    assert_eq!(
        window.clicks(&["Show all rows", "Column a", "Sort descending"]).column("a"),
        ["10", "9", "9", "x", "null"]
    );
    assert_eq!(window.fill("Filter the rows", "9").column("a"), ["9", "9"]);

    let (_folder, mut window) = shop();
    window.click("note, row 3").event(Event::Copy);
    assert_eq!(window.clipboard, "'=1+1");
    window
        .click("id, row 1")
        .keys(Modifiers::SHIFT, Key::ArrowRight)
        .keys(Modifiers::SHIFT, Key::ArrowDown)
        .event(Event::Copy);
    assert_eq!(window.clipboard, "007\t03/04/2026\n008\t05/04/2026");
}

#[test]
fn a_bad_cell_shows_its_reason_its_source_and_a_fix() {
    let (_folder, mut window) = values(&["12", "1,5"], r#"(name: "a", position: "a", type: Number)"#);
    window.click("a, row 2").shows("\"1,5\"").shows("(a.xml:3)").shows("a.xml, line 3");
    assert_eq!(window.value("Marked source"), "1,5");
    assert_eq!(window.click("Read as decimal “,”").column("a"), ["12", "1.5"]);
    assert_eq!(window.click("a, row 1").value("Marked source"), "12");

    let (_folder, mut window) = values(&["1</a><a>2"], r#"(name: "a", position: "a")"#);
    assert_eq!(window.key(Key::F8).click("Join").column("a"), ["1; 2"]);
}

#[test]
fn broken_xml_keeps_the_rows_before_the_break() {
    let folder = Folder::new();
    let mut window = Window::open(folder.write("a.xml", "<all>\n<r n='1'/>\n<r n='2'/>\n<r n='3'></all>"), "a.xml");
    assert_eq!(window.shows("a.xml:4").column("n"), ["1", "2"]);
    assert_eq!(window.click("Go there").value("Marked source"), "<r n='3'></all>");
}

#[test]
fn a_fault_that_can_be_repaired_offers_that() {
    let folder = Folder::new();
    let mut window = Window::open(folder.write("a.xml", "<all><r n='1'/><r n='2'/><r n='A & B'/></all>"), "a.xml");
    window.click("Read leniently");
    assert_eq!(window.column("n"), ["1", "2", "A & B"]);
}

#[test]
fn a_repair_that_loses_nothing_is_made_at_once_and_can_be_taken_back() {
    let folder = Folder::new();
    let mut window = Window::open(folder.write("a.xml", "<r n='1'/>\n<r n='2'/>\n<r n='3'/>"), "a.xml");
    assert_eq!(window.column("n"), ["1", "2", "3"]);
    window.clicks(&["Content", "Stop repairing"]).shows("a.xml:2");
    assert_eq!(window.click("Repair it").column("n"), ["1", "2", "3"]);
}

#[test]
fn an_operation_previews_up_to_itself_and_undo_reaches_across_tabs() {
    let folder = examples();
    let mut window = Window::open(&folder, "saved_steps/parcels.ron");
    assert_eq!([window.value("1. Validate"), window.value("2. Parse")], ["5 in, 3 out", "3 in, 3 out"]);
    assert_eq!(window.column("destination"), ["Lyon", "Porto", "Utrecht"]);
    assert!(window.click("1. Validate").column("parcel")[0].starts_with("<parcel>"));

    let saved = window.step().clone();
    window.click("Do the operation");
    assert_eq!((&*window.value("1. Validate"), window.column("parcel").len()), ("Switched off", 5));
    assert!(window.step().operations[0].is_off() && window.value("Output") == "2");
    window.click("Do the operation");
    window.click("Remove the operation").click("Content").fill("Limit", "1");
    assert_eq!((window.step().operations.len(), window.step().outputs.len()), (1, 1));
    assert_eq!(window.clicks(&["Undo", "Undo"]).step(), &saved);
}

#[test]
fn a_run_writes_its_outputs_asks_before_replacing_one_and_can_be_automated() {
    let (folder, mut window) = shop();
    folder.write("shop.csv", "earlier");
    window.clicks(&["Output", "Format of rows", "CSV", "Run", "Cancel"]);
    assert_eq!(folder.read("shop.csv"), "earlier");
    window.clicks(&["Run", "Replace"]).shows("Wrote shop.csv, shop.line.csv: 3 rows, 4 in line");
    assert!(folder.read("shop.csv").starts_with("\u{FEFF}_row,city,id,") && folder.read("shop.csv").contains("'=1+1"));

    window.save_as("my steps/shop.ron").click("Copy command");
    let line = window.clipboard.replace('"', "'");
    assert!(line.starts_with("xmlstep run '") && line.ends_with("shop.ron'"), "{line}");
    window.clicks(&["Show step file", "Copy"]);
    assert_eq!(window.clipboard, folder.read("my steps/shop.ron"));
}

#[test]
fn a_cancelled_run_leaves_nothing_and_editing_goes_on_meanwhile() {
    let folder = Folder::new();
    // The one small file is read as many times over as there are members, which makes the run long.
    let mut member = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
    let mut gzip = |text: &str| {
        std::io::Write::write_all(&mut member, text.as_bytes()).unwrap();
        std::mem::replace(&mut member, flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast()))
            .finish()
            .unwrap()
    };
    folder
        .write("a.xml.gz", [gzip("<all>"), gzip(&"<r n='1'/>".repeat(100_000)).repeat(2000), gzip("</all>")].concat());
    folder.step(
        r#"files: [(path: "a.xml.gz")], content: Xml(location: "all/r"), sample: 1,
        fields: [(name: "n", position: "@n")], outputs: [(path: "out/a.csv")]"#,
    );
    folder.write("out/a.csv", "earlier");
    let mut window = Window::open(&folder, "step.ron");
    window.click("Run").get("Replace").click();
    window.until(|window| window.says("MB/s") && window.says(" left")).get("Select n").click();
    window.until(|window| window.says("1 selected")).click("Cancel the run").shows("cancelled");
    assert_eq!((folder.read("out/a.csv"), folder.path("out").read_dir().unwrap().count()), ("earlier".into(), 1));
}

#[test]
fn the_palette_finds_commands_and_fields_without_a_pointer() {
    let (_folder, mut window) = shop();
    window.ctrl(Key::K).type_text("sku").key(Key::Enter).shows("1 selected");
    assert_eq!(window.column("sku").len(), 4);
    assert!(
        window.ctrl(Key::K).type_text("remove sel").key(Key::Enter).step().tables[0]
            .fields
            .iter()
            .all(|it| it.name != "sku")
    );
    window.ctrl(Key::K).type_text("theme").key(Key::Enter);
    assert_eq!(window.harness.ctx.theme(), egui::Theme::Light);
    window.ctrl(Key::Num9).key(Key::End).key(Key::ArrowDown).key(Key::Enter);
    assert_eq!(window.value("Marked source"), "10");
    assert!(matches!(window.ctrl(Key::Num2).shows("Row tag").step().content, Content::Xml(_)));
}

#[test]
fn an_idle_window_asks_for_no_repaint() {
    let (_folder, mut window) = shop();
    window.fill("Name of id", "number").harness.remove_cursor();
    window.wait_until_idle().harness.run();
    assert!(!window.harness.ctx.has_requested_repaint(), "{:?}", window.harness.ctx.repaint_causes());
}
