//! Jobs with schemas, flat files and operations, built wholly by clicks.

use egui::Key;
use xmlstep::step::{Content, Operation, Type};

use super::window::Window;
use crate::saved_steps::examples;

#[test]
fn the_tutorial_gives_the_rows_that_it_shows() {
    let folder = examples();
    let mut window = Window::open(&folder, "assets/samples/statements");
    window.clicks(&[
        "Change the type of amount",
        "Decimal",
        "All options",
        "Repeat of booked",
        "Trim of purpose",
        "Both",
    ]);
    window.click("Run").shows("Wrote statements.xlsx: 20 rows").ctrl(Key::S).key(Key::Enter);
    let rows = folder.succeeds(&["run", "assets/samples/statements.ron", "-o", "-"]);
    let shown = rows.lines().take(3).collect::<Vec<_>>().join("\n");
    assert!(include_str!("../../../docs/tutorial.md").replace('\r', "").contains(&shown), "{shown}");
}

#[test]
fn a_validated_source_is_written_as_xml() {
    let folder = examples();
    let mut window = Window::open(&folder, "assets/samples/stations.xml");
    window.click("Content").fill("Description", "In service").fill("Row tag", "station").fill("Sampling limit", "3");
    window.click("Enable XSD validation").fill("XSD file", "stations.xsd").ctrl(Key::G);
    let step = window.step();
    assert_eq!((step.content.location(), step.sample, &*step.description), ("//station", 3, "In service"));
    assert_eq!(window.field("latitude").kind, Type::Number);

    window.clicks(&["Output", "Format of rows", "XML"]);
    window.fill("Root tag of rows", "all").fill("Row tag of rows", "one").click("Run");
    let written = folder.read("assets/samples/stations-rows.xml");
    assert!(written.contains("<all>") && written.contains(r#"<one code="005">"#), "{written}");

    let name = "assets/samples/stations.xml";
    folder.write(name, folder.read(name).replacen("<elevation>4</elevation>", "<height>4</height>", 1));
    window.ctrl(Key::G).shows("stations.xml:7").shows("elevation");
    assert_eq!(window.value("Marked source"), "<height>4</height>");
}

#[test]
fn nodes_are_extracted_to_two_ports() {
    let folder = examples();
    let mut window = Window::open(&folder, "assets/samples/suppliers.csv");
    window.clicks(&[
        "Process",
        "Add Extract",
        "Extract supplier/company to port 1",
        "Keep tags of port 1",
        "Add a port",
    ]);
    window.fill("Name of port 2", "towns").click("Extract supplier/site/town to port 2");
    let rest = r#"<supplier><company/><site country="KE"></site><terms days="30">net</terms></supplier>"#;
    assert_eq!(window.column("profile")[0], rest);
    assert_eq!(window.click("towns").column("profile")[0], "<town>Nyeri</town>");

    window.clicks(&["Output", "Format of extract", "JSON Lines"]);
    assert_eq!(window.value("Path of towns"), "suppliers-towns.xlsx");
    assert_eq!(window.click("Remove the output of towns").value("Output"), "1 wrong");
    window.clicks(&["Discard towns", "Run"]);
    assert!(folder.read("assets/samples/suppliers-extract.jsonl").contains("<company>Filter Works</company>"));
}

#[test]
fn a_column_is_validated_and_then_parsed() {
    let folder = examples();
    let mut window = Window::open(&folder, "assets/samples/parcels.csv");
    window.clicks(&["Process", "Add Validate"]).fill("XSD file of check 1", "parcel.xsd");
    assert_eq!(window.value("1. Validate"), "5 in, 3 out");
    assert_eq!(window.value("Output"), "2");
    window.clicks(&["Add an operation", "Add Parse"]);
    assert_eq!(window.column("kilograms"), ["2.4", "0.8", "11.0"]);
    window.click("Edit the fields").fill("Name of destination", "to");

    window.clicks(&["Output", "Format of rows", "CSV"]).fill("Path of rows", "valid.csv");
    window.clicks(&[
        "For spreadsheets of rows",
        "Remove the output of invalid",
        "Write invalid to a file",
        "Header of invalid",
        "Run",
    ]);
    assert_eq!(folder.read("assets/samples/valid.csv"), "id,to,kilograms\n1,Lyon,2.4\n2,Porto,0.8\n4,Utrecht,11.0\n");
    let invalid = folder.read("assets/samples/valid-invalid.csv");
    assert!(invalid.starts_with("\u{FEFF}3,") && invalid.contains("heavy"), "{invalid}");
}

#[test]
fn a_parse_gets_the_fields_of_all_rows_under_free_names_and_other_rows_replace_them() {
    let folder = examples();
    let early = "1,<o><id>7</id><i><n>1</n></i><i><n>2</n></i></o>\n".repeat(1500);
    let mut window = Window::open(folder.write("a.csv", format!("id,doc\n{early}2,<o><late>x</late></o>\n")), "a.csv");
    let names = |window: &Window| match &window.step().operations[0] {
        Operation::Parse { fields, .. } => Vec::from_iter(fields.iter().map(|field| field.name.clone())).join(" "),
        other => panic!("{other:?}"),
    };
    assert_eq!(names(window.clicks(&["Column doc", "Parse its XML"])), "doc_id late i");
    let typed = names(window.fill("Location in the cell", "o/i").key(Key::Enter).click("Get Fields"));
    assert!(typed.split(' ').all(|name| name != "i") && typed.split(' ').any(|name| name == "n"), "{typed}");
    assert_eq!(names(window.clicks(&["Row element", "o"])), "doc_id late i");
    assert_eq!(window.clicks(&["Row element", "i"]).column("n")[..2], ["1", "2"]);
}

#[test]
fn fixed_width_lines_are_cut_with_the_ruler_and_become_xml() {
    let folder = examples();
    let mut window = Window::open(&folder, "assets/samples/meters.txt");
    window.click("Content").click("Fixed-width text");
    for at in [7, 15, 20, 26, 20, 34] {
        window.click(&format!("Column starts at {at}"));
    }
    assert!(matches!(&window.step().content, Content::FixedWidth(it) if it.columns == "1-6,7-14,15-25,26-33,34"));
    window.fill("Column names", "RECORD_TYPE,meter,day,reading,place").clicks(&["Process", "Add To XML"]);
    assert!(window.column("xml")[1].starts_with("<POWER><meter>E-2210</meter><day>2026-03-01</day>"));
    window.save_as("meters.ron");
    let rows = folder.succeeds(&["run", "assets/samples/meters.ron", "-o", "-"]);
    assert!(rows.contains("<place>Kitchen, estimated</place></WATER>"), "{rows}");
}

#[test]
fn a_delimited_file_gets_its_settings_and_types_from_the_window() {
    let folder = examples();
    folder.write("a.csv", "a;1\nb;2\n").step(r#"files: [(path: "a.csv")], content: Delimited()"#);
    let mut window = Window::open(&folder, "step.ron");
    window.clicks(&["Content", "Delimiter", "Semicolon"]).fill("Column names", "letter,number");
    window.clicks(&["Change the type of number", "Integer"]);
    assert_eq!((window.names(), window.field("number").kind), (vec!["letter", "number"], Type::Integer));
    assert_eq!(window.column("letter"), ["a", "b"]);
}

#[test]
fn a_totals_row_is_named_and_a_dash_as_the_footer_reads_it() {
    let folder = examples();
    let lines = "item,n\napple,1\npear,2\nplum,3\nTotal,6\n";
    let mut window = Window::open(folder.write("in/a.csv", lines).write("in/b.csv", lines), "in");
    assert_eq!(window.shows("the footer “Total”").column("file")[2..4], ["in/a.csv", "in/b.csv"]);
    assert_eq!(window.click("Content").fill("Footer", "-").column("item")[3], "Total");
}
