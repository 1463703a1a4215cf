//! A step with several tables: finding one among many, renaming it, switching it off and making it the main one.

use egui::{Key, Rect};
use egui_kittest::kittest::NodeT;
use xmlstep::{
    Step,
    step::{Table, Type},
};

use super::{changed_files::assert_fits, window::Window};
use crate::folder::Folder;

pub const BOOKS: &str = "<books year='2026'><head><firm>Ayr Ltd</firm></head>
  <party id='p1'><town>Ayr</town><town>Oban</town></party><party id='p2'><town>Perth</town></party>
  <entry n='1'><day>2026-03-01</day>
    <lines><line n='1'><tax rate='5'/><tax rate='7'/></line><line n='2'/></lines></entry>
  <entry n='2'><day>2026-03-02</day><lines><line n='1'><tax rate='9'/></line></lines></entry>
</books>";
/// It reads all of [`BOOKS`], into a main table, a child, a grandchild and two tables that stand by themselves.
pub const BOOKS_STEP: &str = r#"Step(version: 2, name: "entries", files: [(path: "books.xml")], unread: Keep,
    content: Xml(location: "books/entry"),
    fields: [(name: "n", position: "@n", type: Integer), (name: "booked", position: "day", type: Date)],
    tables: [
        (name: "parties", location: "/books/party", fields: [(name: "id", position: "@id")],
            tables: [(name: "towns", location: "town", fields: [(name: "town", position: ".")])]),
        (name: "lines", location: "lines/line", fields: [(name: "n", position: "@n", type: Integer)],
            tables: [(name: "taxes", location: "tax", fields: [(name: "rate", position: "@rate")])]),
        (name: "header", location: "/books",
            fields: [(name: "year", position: "@year"), (name: "firm", position: "head/firm")]),
    ],
    outputs: [(path: "out/entries.xlsx")])"#;
const MAKE_MAIN: &str = "Make this the main table";
const SWITCH: &str = "Read the table";
const ADD: &str = "Add a field or table";

/// [`BOOKS_STEP`], with each first text replaced by the second.
pub fn books(changes: &[(&str, &str)]) -> (Folder, Window) {
    let folder = Folder::new();
    let step = changes.iter().fold(BOOKS_STEP.to_owned(), |step, (old, new)| step.replace(old, new));
    let window = Window::open(folder.write("books.xml", BOOKS).write("step.ron", step), "step.ron");
    (folder, window)
}

fn show<'a>(window: &'a mut Window, table: &str) -> &'a mut Window {
    window.clicks(&["Table to edit", table])
}

/// Each table but the main one, with its location and its children: `lines lines/line (taxes tax)`.
fn shape(tables: &[Table]) -> String {
    let shape_of = |table: &Table| match &table.tables[..] {
        [] => format!("{} {}", table.name, table.location),
        children => format!("{} {} ({})", table.name, table.location, shape(children)),
    };
    Vec::from_iter(tables.iter().map(shape_of)).join(", ")
}

fn is_ticked(window: &Window, path: &str) -> bool {
    window.get(&format!("Take {path}")).accesskit_node().toggled() == Some(true.into())
}

fn thirty_tables() -> (Folder, Window) {
    let lists: String = (1..30).map(|n| format!("<list{n} a='x' b='{n}'/><list{n} a='y' b='0'/>")).collect();
    let table = |n| format!(r#"(name: "list{n}", location: "list{n}", fields: [(name: "b", position: "@b")]),"#);
    let tables: String = (1..30).map(table).collect();
    let folder = Folder::new();
    folder.write("a.xml", format!("<r><o>{lists}</o></r>"));
    folder.step(&format!(r#"content: Xml(location: "r/o"), tables: [{tables}]"#));
    let mut window = Window::open(&folder, "step.ron");
    window.harness.set_size([1024.0, 700.0].into());
    window.wait_until_idle();
    (folder, window)
}

#[test]
fn one_table_needs_no_list_map_or_name() {
    let folder = Folder::new();
    let window = Window::open(folder.write("a.xml", "<r><o a='1'/><o a='2'/></r>"), "a.xml");
    for label in ["Table to edit", "Table to preview", "Map of the tables", "Table name"] {
        assert!(window.find(label).is_none(), "{label}");
    }
    assert_eq!(window.value("rows"), "2");
}

#[test]
fn both_lists_have_children_under_their_parents_with_their_rows() {
    let (_folder, mut window) = books(&[]);
    for list in ["Table to edit", "Table to preview"] {
        window.click(list);
        let names = ["entries", "lines", "taxes", "parties", "towns", "header"];
        assert!(names.map(|name| window.get(name).rect().top()).is_sorted());
        assert_eq!(names.map(|name| window.value(name)), ["2 rows", "3 rows", "3 rows", "2 rows", "3 rows", "1 row"]);
        window.key(Key::Escape);
    }
}

#[test]
fn the_last_of_thirty_tables_is_reached_from_either_list_and_the_other_follows() {
    let (_folder, mut window) = thirty_tables();
    assert_eq!(show(&mut window, "list29").column("b"), ["29", "0"]);
    assert_eq!(window.value("Table to preview"), "list29");
    assert!(window.click("Table to preview").get("list29").rect().bottom() < 700.0);
    assert_eq!(window.click("list1").column("b"), ["1", "0"]);
    assert_eq!(window.value("Table to edit"), "list1");
}

#[test]
fn the_map_has_sizes_and_links_and_a_click_shows_a_table() {
    let (_folder, mut window) = books(&[]);
    window.click("Map of the tables");
    assert_eq!(window.value("Show table entries"), "2 rows · 3 columns · main table");
    assert_eq!(window.value("Show table taxes"), "3 rows · 2 columns · child of lines");
    assert_eq!(window.value("Show table header"), "1 row · 2 columns · stands by itself");
    assert_eq!(window.click("Show table towns").column("town"), ["Ayr", "Oban", "Perth"]);
    assert_eq!((&*window.value("Table name"), window.says("Click a table")), ("towns", false));
}

#[test]
fn the_map_of_thirty_tables_fits_a_small_window() {
    let (_folder, mut window) = thirty_tables();
    window.click("Map of the tables");
    let cards = Vec::from_iter((1..30).map(|n| window.get(&format!("Show table list{n}")).rect()));
    let room = Rect::from_x_y_ranges(0.0..=1024.0, 0.0..=window.get("Done").rect().top());
    for (index, card) in cards.iter().enumerate() {
        assert!(room.contains_rect(*card) && cards[..index].iter().all(|other| !other.intersects(*card)));
    }
}

#[test]
fn outputs_follow_the_name_of_any_table() {
    let outputs = r#"(path: "out/entries.csv"), (port: "lines", path: "entries-lines.csv"),
        (port: "parties", path: "entries.sqlite"), (port: "header", path: "entries2.csv")"#;
    let (_folder, mut window) = books(&[(r#"(path: "out/entries.xlsx")"#, outputs)]);
    window.fill("Table name", "").type_text("journal");
    let step = show(&mut window, "lines").fill("Table name", "items").step();
    assert_eq!((&*step.name, &*step.outputs[1].port), ("journal", "items"));
    let paths = Vec::from_iter(step.outputs.iter().map(|output| &*output.path));
    assert_eq!(paths, ["out/journal.csv", "journal-items.csv", "entries.sqlite", "entries2.csv"]);
    assert_eq!(window.column("n"), ["1", "2", "1"]);
}

#[test]
fn a_table_that_is_off_is_left_out_and_not_offered_again() {
    let (folder, mut window) = books(&[]);
    let first = window.step().clone();
    let off = show(&mut window, "lines").click(SWITCH).shows("lines is switched off").step().clone();
    assert_eq!(off.left_out, ["books/entry/lines/line/@n", "books/entry/lines/line/tax/@rate"]);
    assert!(!is_ticked(&window, "books/entry/lines/line") && !is_ticked(&window, "books/entry/lines/line/@n"));
    assert_fits(&folder, &window);
    assert_eq!(window.click("Table to edit").value("taxes"), "switched off");
    assert_eq!(window.key(Key::Escape).ctrl(Key::G).step().tables, off.tables);

    assert_eq!(window.click(SWITCH).step(), &first);
    assert!(is_ticked(&window, "books/entry/lines/line"));
    assert_eq!(window.ctrl(Key::Z).step(), &off);
}

#[test]
fn a_tick_in_the_outline_switches_a_table_on_with_its_parents() {
    let (_folder, mut window) = books(&[]);
    let first = window.step().clone();
    show(&mut window, "lines").click(SWITCH);
    assert_eq!(window.click("Take books/entry/lines/line/tax").step(), &first);
}

#[test]
fn a_table_without_a_parent_swaps_with_the_main_one() {
    let (folder, mut window) = books(&[]);
    let first = window.step().clone();
    let step = show(&mut window, "parties").click(MAKE_MAIN).shows("parties is the main table").step();
    assert_eq!((&*step.name, step.content.location()), ("parties", "books/party"));
    assert_eq!(shape(&step.tables), "towns town, entries /books/entry (lines lines/line (taxes tax)), header /books");
    assert_eq!(
        (&step.tables[1].fields, &step.outputs, &step.left_out),
        (&first.fields, &first.outputs, &first.left_out)
    );
    assert_eq!(window.column("id"), ["p1", "p2"]);
    assert_fits(&folder, &window);

    let back = show(&mut window, "entries").click(MAKE_MAIN).step().clone();
    assert_eq!(Step { tables: first.tables.clone(), ..back }, first);
    assert_eq!(window.ctrl(Key::Z).ctrl(Key::Z).step(), &first);
}

#[test]
fn a_child_that_becomes_the_main_table_keeps_its_rows_children_and_output() {
    let outputs = (r#"xlsx")"#, r#"xlsx"), (port: "lines", path: "lines.csv")"#);
    let (folder, mut window) = books(&[("\"books/entry\"", "\"books/entry[@n = 1]\""), outputs]);
    let step = show(&mut window, "lines").click(MAKE_MAIN).shows("no longer linked to entries").step();
    assert_eq!(step.content.location(), "books/entry[@n = 1]/lines/line");
    assert_eq!(
        shape(&step.tables),
        "taxes tax, entries /books/entry[@n = 1], parties /books/party (towns town), header /books"
    );
    assert_eq!([&step.outputs[0].port, &step.outputs[1].port], ["entries", "rows"]);
    assert_eq!((window.field("n").kind, window.column("n")), (Type::Integer, vec!["1".into(), "2".into()]));
    assert_eq!(window.clicks(&[ADD, "day"]).column("day"), ["2026-03-01"; 2]);
    assert_fits(&folder, &window);
}

#[test]
fn a_grandchild_that_becomes_the_main_table_leaves_the_other_links() {
    let (folder, mut window) =
        books(&[("\"books/entry\"", "\"//entry\""), ("unread:", "rownum_field: \"rate\", unread:")]);
    let step = show(&mut window, "taxes").click(MAKE_MAIN).step();
    assert_eq!((step.content.location(), &*step.rownum_field), ("//entry/lines/line/tax", "rate2"));
    assert!(shape(&step.tables).starts_with("entries //entry (lines lines/line), "));
    assert_eq!(window.column("rate"), ["5", "7", "9"]);
    assert_fits(&folder, &window);
}

#[test]
fn another_main_table_leaves_no_table_without_a_destination() {
    let (_folder, mut window) = books(&[("out/", ""), (r#"xlsx")"#, r#"xlsx"), (port: "parties", path: "")"#)]);
    show(&mut window, "parties").click(MAKE_MAIN).click("Run").shows("Wrote entries.xlsx");

    let (_folder, mut window) = books(&[(r#"(path: "out/entries.xlsx")"#, "")]);
    show(&mut window, "parties").click(MAKE_MAIN).click("Output").shows("Goes where the main table goes");
    assert!(!window.says("nowhere to go"));
}

#[test]
fn a_table_that_cannot_become_the_main_one_says_why() {
    for (change, reason) in [
        (("unread:", "limit: 1, unread:"), "skips or limits"),
        (("unread:", "skip: 1, unread:"), "skips or limits"),
        (("unread:", r#"operations: [Parse(column: "n", off: true)], unread:"#), "The operations"),
        (("\"lines/line\"", "\"../party\""), "cannot be found by one path"),
        (("\"lines/line\"", "\"lines/line[@n = current()/@n]\""), "cannot be found by one path"),
        (("\"books/entry\"", "\"//entry\", outermost: true"), "cannot be found by one path"),
        (("\"books/entry\"", "\"(//entry)[1]\""), "today's main table cannot be found"),
        (("\"lines/line\"", "\"lines/line\", off: true"), "Switch it on first"),
    ] {
        let (_folder, mut window) = books(&[change]);
        let button = show(window.click("Fields"), "lines").get(MAKE_MAIN);
        assert!(button.accesskit_node().is_disabled(), "{change:?}");
        button.hover();
        window.until(|window| window.says(reason));
    }
}

#[test]
fn one_click_puts_a_parents_column_into_a_child() {
    let (folder, mut window) = books(&[]);
    show(&mut window, "lines").click(ADD).shows("Columns of entries").clicks(&["booked", ADD, "n"]);
    let fields = &window.step().tables[1].fields[1..];
    let added = Vec::from_iter(fields.iter().map(|field| (&*field.name, &*field.position, field.kind)));
    assert_eq!(added, [("booked", "../../day", Type::Date), ("entries_n", "../../@n", Type::Integer)]);
    assert_eq!(window.column("entries_n"), ["1", "1", "2"]);
    assert!(!window.click(ADD).says("Columns of"));
    assert_eq!(show(window.key(Key::Escape), "taxes").clicks(&[ADD, "entries_n"]).column("entries_n"), ["1", "1", "2"]);
    assert_fits(&folder, &window);
}

#[test]
fn a_parents_position_is_moved_in_any_spelling_unless_it_is_computed() {
    for (position, moved) in [
        ("E=day/1", Some("../../day[1]")),
        ("day | date", Some("../../day | ../../date")),
        ("/books/@year", Some("/books/@year")),
        ("name()", Some("../../name()")),
        (".", Some("../..")),
        (".//day", Some("../..//day")),
        ("count(day)", None),
        ("day | date = 1", None),
    ] {
        let (_folder, mut window) = books(&[(r#""day", type: Date"#, &format!("{position:?}"))]);
        let step = show(&mut window, "lines").clicks(&[ADD, "booked"]).step();
        assert_eq!(step.tables[1].fields.get(1).map(|field| &*field.position), moved);
    }
}

#[test]
fn a_table_without_a_parent_is_offered_the_values_around_its_rows() {
    let (folder, mut window) = books(&[]);
    show(&mut window, "parties").click(ADD).shows("Values from outside the rows");
    assert!(window.find("day").is_none());
    assert_eq!(window.click("firm").column("firm"), ["Ayr Ltd"; 2]);
    assert_eq!(window.step().tables[0].fields[1].position, "../head/firm");
    assert_fits(&folder, &window);
}
