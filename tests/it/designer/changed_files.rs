//! A step knows what it leaves out, and says what is new or gone when it meets other files.

use egui::Key;
use xmlstep::{
    Plan, Progress, Step,
    step::{Context, Type, Unread},
};

use super::window::Window;
use crate::folder::Folder;

const SHOP: &str = "<shop city='Lyon'>
  <order id='a'><net>1</net><memo>x</memo><tag>p</tag><tag>q</tag>
    <p name='size' value='S'/><p name='colour' value='red'/>
    <line sku='A'><n>1</n></line><line sku='B'><n>2</n></line></order>
  <order id='b'><net>2</net><memo>y</memo>
    <p name='size' value='M'/><p name='colour' value='blue'/>
    <line sku='C'><n>3</n></line></order>
  <order id='c'><net>3</net></order>
</shop>";
const NEXT: &str = "<shop city='Oslo'>
  <order id='d' currency='NOK'><net>4</net><memo>z</memo><p name='size' value='L'/><p name='weight' value='7'/>
    <line sku='D'><n>4</n><gift>yes</gift></line><refund to='A' sum='1'/><refund to='B' sum='2'/></order>
</shop>";
const BANNER: &str = "The files differ from the step";

/// The paths that a run of the window's step would report, if the step is right. Its paths start at `start`.
pub fn unread_paths(step: &Step, start: &std::path::Path) -> Option<Vec<String>> {
    let preview = Plan::open(step, &Context::new(step, start)).ok()?.preview(1_000_000, &Progress::default());
    let values = preview.summary.unread.into_iter().filter(|unread| !unread.is_set_aside);
    preview.error.is_none().then(|| values.map(|unread| unread.path).collect())
}

#[track_caller]
pub fn assert_fits(folder: &Folder, window: &Window) {
    assert_eq!(unread_paths(window.step(), &folder.path("")), Some(Vec::new()), "{}", window.step().to_ron());
    assert!(!window.says(BANNER));
}

fn shop() -> (Folder, Window) {
    let folder = Folder::new();
    let window = Window::open(folder.write("in/1.xml", SHOP), "in");
    (folder, window)
}

/// A saved step for the shop that leaves the memo out, opened after another file has arrived.
fn shop_next_month() -> (Folder, Window) {
    let (folder, mut window) = shop();
    window.click("Take shop/order/memo").save_as("step.ron");
    let window = Window::open(folder.write("in/2.xml", NEXT), "step.ron");
    (folder, window)
}

fn opened(xml: &str, settings: &str) -> (Folder, Window) {
    let folder = Folder::new();
    folder.write("a.xml", xml).step(settings);
    let window = Window::open(&folder, "step.ron");
    (folder, window)
}

#[test]
fn a_tick_and_its_undo_move_a_path_in_and_out_of_the_list() {
    let (folder, mut window) = shop();
    assert_eq!((window.step().unread, window.step().left_out.len()), (Unread::Keep, 0));
    assert_eq!(
        window.clicks(&["Take shop/@city", "Take shop/order/memo"]).step().left_out,
        ["shop/@city", "shop/order/memo"]
    );
    assert_eq!(window.click("Take shop/@city").step().left_out, ["shop/order/memo"]);
    assert_fits(&folder, &window);
    assert_eq!(window.ctrl(Key::Z).ctrl(Key::Z).step().left_out, ["shop/@city"]);
}

#[test]
fn a_removed_key_or_table_is_left_out_and_get_fields_does_not_bring_it_back() {
    let (folder, mut window) = shop();
    window.clicks(&["Select colour", "Remove the selected fields", "Take shop/order/line"]);
    let expected = ["shop/order/p[@name='colour']/@value", "shop/order/line/@sku", "shop/order/line/n"];
    assert_eq!(window.step().left_out, expected);
    let before = window.step().clone();
    assert_eq!(window.click("Get Fields").shows("There is no new field").step(), &before);
    assert_fits(&folder, &window);
}

#[test]
fn what_repeats_is_no_longer_left_out_in_whichever_way_it_is_taken() {
    let (folder, mut window) = shop();
    for way in ["Numbered columns", "A list", "A child table"] {
        window.clicks(&["Take shop/order/tag", "Take shop/order/tag", way]);
        assert_eq!(window.step().left_out, [""; 0], "{way}");
    }
    window.clicks(&["Take shop/order/p/@value", "Take shop/order/p/@value", "A list"]);
    assert_eq!(window.step().left_out, ["shop/order/p/@name"]);
    assert_fits(&folder, &window);
}

#[test]
fn a_typed_position_leaves_out_only_the_one_that_it_replaces() {
    let (folder, mut window) = shop();
    window.fill("Position of net", "m").type_text("e").type_text("mo");
    assert_eq!(window.step().left_out, ["shop/order/net"]);
    assert_fits(&folder, &window);
}

#[test]
fn a_step_that_is_ticked_together_at_a_typed_location_leaves_out_all_else() {
    let (folder, mut window) = shop();
    window.ctrl(Key::Z).click("Content").fill("Row tag", "line").key(Key::Enter).click("Take shop/order/line/@sku");
    assert_eq!(window.names(), ["sku"]);
    assert!(matches!(&window.step().content, xmlstep::step::Content::Xml(xml) if xml.outermost));
    assert_fits(&folder, &window);
}

#[test]
fn the_value_of_a_group_without_rows_stays_left_out_when_it_is_ticked() {
    let (folder, mut window) = shop();
    window.clicks(&["Use shop/order/line as rows", "Table to edit", "order", "Remove the table"]);
    window.clicks(&["Take shop/order/net", "Take shop/order/net"]);
    assert!(window.names().contains(&"net"));
    assert_fits(&folder, &window);
}

#[test]
fn what_the_scan_finds_late_outside_the_rows_is_taken_before_a_run() {
    let folder = Folder::new();
    let early = format!("<r><text>{}</text></r>\n", "x".repeat(500)).repeat(10_000);
    let mut window = Window::new(folder.write("a.xml", format!("<all>{early}<end>x</end></all>")));
    window.harness.event(egui::Event::Paste("a.xml".into()));
    window.until(|window| window.app().step().is_some_and(|step| !step.fields.is_empty()));
    assert!(!window.ctrl(Key::R).shows("Wrote a.xlsx: 10,000 rows").says("warning"));
    assert_eq!((window.names(), window.step().left_out.len()), (vec!["text", "end"], 0));
}

#[test]
fn the_banner_names_what_is_new_and_one_click_adds_it_or_leaves_it_out() {
    let (folder, mut window) = shop_next_month();
    window.shows(BANNER).shows("In 2.xml: 1 value, \"NOK\"");
    assert!(window.find("Leave out shop/order/memo").is_none());
    assert_eq!(window.click("Add a field for shop/order/@currency").column("currency")[3], "NOK");
    assert!(window.click("Leave out shop/order/line/gift").step().left_out.contains(&"shop/order/line/gift".into()));
    window.ctrl(Key::Z).click("Add all");
    let step = window.step();
    assert_eq!(window.field("weight").position, "p[@name='weight']/@value");
    assert_eq!((&*step.tables[0].fields[3].name, &*step.tables[1].name), ("gift", "refund"));
    assert!(!window.names().contains(&"memo"));
    assert_eq!(unread_paths(step, &folder.path("")), Some(Vec::new()));
    assert_eq!(unread_paths(window.ctrl(Key::Z).click("Leave all out").step(), &folder.path("")), Some(Vec::new()));
}

#[test]
fn an_edit_does_not_hide_what_is_new_and_get_fields_marks_only_that() {
    let (_folder, mut window) = shop_next_month();
    window.click("Take shop/order/net").get("Leave out shop/order/@currency");
    window.click("Get Fields").shows("currency is new");
    assert_eq!(window.names(), ["city", "id", "tag", "size", "colour", "currency", "weight"]);
}

#[test]
fn the_banner_covers_more_than_the_preview_and_names_what_is_gone() {
    let xml = format!("<all>{}<r><a>1</a><late>x</late></r></all>", "<r><a>1</a></r>".repeat(100_000));
    let fields = r#"fields: [(name: "a", position: "a"), (name: "net", position: "net")]"#;
    let (_folder, mut window) = opened(&xml, &format!(r#"content: Xml(location: "all/r"), unread: Fail, {fields}"#));
    window.shows("1 new, 1 gone").shows("all/r/late").click("Go to net").shows("1 selected");
    assert!(!window.click("Dismiss the differences").says(BANNER));
}

#[test]
fn files_that_change_under_a_new_step_are_not_taken_for_granted() {
    let (folder, mut window) = shop();
    let before = window.step().clone();
    folder.write("in/2.xml", NEXT);
    assert_eq!(window.key(Key::F5).shows(BANNER).step(), &before);
}

#[test]
fn an_opened_step_ignores_until_it_is_told_to_keep_and_then_gives_the_same_rows() {
    let xml = "<all by='me'><r><t>H<sub>2</sub>O</t><memo>x</memo></r><r/></all>";
    let (folder, mut window) = opened(xml, r#"content: Xml(location: "all/r"), fields: [(name: "t", position: "t")]"#);
    window.clicks(&["Row element", "r"]);
    assert_eq!((window.step().unread, window.step().left_out.len()), (Unread::Ignore, 0));

    window.ctrl(Key::Z).clicks(&["Content", "New values", "Keep them and warn"]);
    assert_eq!(window.step().left_out, ["all/@by", "all/r/memo"]);
    assert_eq!(window.column("t")[0], "H2O");
    assert_fits(&folder, &window);
    window.click("Report all/@by again").shows(BANNER).fill("Path to leave out", "all/@*").key(Key::Enter);
    assert_fits(&folder, &window);
    window.key(Key::Escape).ctrl(Key::Z).ctrl(Key::Z).ctrl(Key::Z);
    assert_eq!((window.step().unread, window.step().left_out.len()), (Unread::Ignore, 0));
}

#[test]
fn a_removed_column_of_a_flat_file_is_left_out() {
    let folder = Folder::new();
    let mut window = Window::open(folder.write("a.csv", "id,name,city\n1,Ann,Oslo\n2,Bob,Rome\n"), "a.csv");
    window.clicks(&["Select city", "Remove the selected fields", "Get Fields"]);
    assert_eq!((window.step().unread, window.names()), (Unread::Keep, vec!["id", "name"]));
    assert_eq!(window.step().left_out, ["city"]);
}

#[test]
fn a_run_with_warnings_shows_them_and_no_green_tick() {
    let (_folder, mut window) = shop();
    window.click("Run").shows("Success mark").shows("Values that no field reads, if there are any. A sheet in");
    let (_folder, mut window) = shop_next_month();
    window.click("Run").shows("warnings.").shows("No field reads shop/order/@currency");
    assert!(!window.says("Success mark"));
}

#[test]
fn the_columns_of_the_unread_table_are_no_fields() {
    let fields = r#"fields: [(name: "value", position: "@a")]"#;
    let (_folder, mut window) =
        opened("<all><r a='1' b='2'/></all>", &format!(r#"content: Xml(location: "all/r"), unread: Keep, {fields}"#));
    assert_eq!(window.click("unread").column("value"), ["2"]);
    assert!(window.clicks(&["Source", "value, row 1", "Column value"]).find("Remove the field").is_none());
    assert!(!window.key(Key::Escape).says("has no destination"));
    assert_eq!(window.click("Leave out all/r/@b").column("value"), ["1"]);
}

#[test]
fn a_chosen_date_is_local_and_a_chosen_type_is_no_guess() {
    let fields = r#"(name: "a", position: "@a", type: Instant, guessed: true),
        (name: "b", position: "@a"), (name: "n", position: "@n", type: Integer, guessed: true)"#;
    let xml = "<all><r a='2021-08-31T22:05:23-03:00' n='1'/></all>";
    let (_folder, mut window) = opened(xml, &format!(r#"content: Xml(location: "all/r"), fields: [{fields}]"#));
    window.clicks(&["Select a", "Select b", "Type of a", "Date"]).fill("Format of n", "0");
    let chosen = |name| (window.field(name).kind, window.field(name).local, window.field(name).guessed);
    assert_eq!(
        ["a", "b", "n"].map(chosen),
        [(Type::Date, true, false), (Type::Date, true, false), (Type::Integer, false, false)]
    );
}

#[test]
fn the_inspector_offers_the_switches_that_apply() {
    let (_folder, mut window) = shop();
    window.clicks(&["Column memo", "Ways to read it", "Every row must have a value"]);
    assert!(window.field("memo").required && !window.says("as written") && !window.says("inner elements"));
    assert!(window.fill("Position of memo", "line").field("memo").all_text);
    assert!(!window.key(Key::Escape).click("Include the text of inner elements").field("memo").all_text);
}

#[test]
fn choosing_date_for_a_text_with_an_offset_gives_the_day_as_written() {
    let xml = "<all><r a='2021-08-31T22:05:23-03:00'/></all>";
    let (_folder, mut window) =
        opened(xml, r#"content: Xml(location: "all/r"), fields: [(name: "a", position: "@a")]"#);
    assert_eq!(window.clicks(&["Change the type of a", "Date"]).column("a"), ["2021-08-31"]);
    assert_eq!(window.clicks(&["Change the type of a", "Timestamp"]).column("a"), ["2021-08-31T22:05:23"]);
}

#[test]
fn a_run_tells_the_banner_what_stands_beyond_the_sample() {
    let xml = format!("<all>{}<r><a>1</a><late>x</late></r></all>", "<r><a>1</a></r>".repeat(100_000));
    let settings = r#"content: Xml(location: "all/r"), unread: Keep, sample: 5,
        fields: [(name: "a", position: "a")], outputs: [(path: "out.csv")]"#;
    let (_folder, mut window) = opened(&xml, settings);
    assert!(!window.says(BANNER));
    assert_eq!(window.clicks(&["Run", "Leave out all/r/late"]).step().left_out, ["all/r/late"]);
}

#[test]
fn a_new_column_of_a_flat_file_gets_a_field() {
    let folder = Folder::new();
    let mut window = Window::open(folder.write("a.csv", "id,name\n1,Ann\n2,Bob\n"), "a.csv");
    folder.write("a.csv", "id,name,city\n1,Ann,Oslo\n2,Bob,Rome\n");
    assert_eq!(window.key(Key::F5).click("Add a field for city").column("city"), ["Oslo", "Rome"]);
    assert!(!window.says(BANNER));
}

#[test]
fn a_field_that_one_file_has_renamed_is_gone_there_and_new_by_its_new_name() {
    let (folder, mut window) = shop();
    folder.write("in/2.xml", SHOP.replace("net>", "netAmount>"));
    window.key(Key::F5).shows("1 new, 1 gone").shows("In 2.xml: It is always null").get("Go to net");
}

#[test]
fn one_question_covers_a_file_in_the_way_and_what_needs_force() {
    let settings = r#"content: Xml(location: "all/r"), fields: [(name: "a", position: "@a")],
        outputs: [(path: "out.csv"), (path: "out.xlsx")]"#;
    let (folder, mut window) = opened("<all><r a='1'/></all>", settings);
    folder.write("out.xlsx", "not a workbook").write("out.lines.csv", "_parent,n\n1,2\n");
    window.click("Run").shows("Write over").shows("out.lines.csv").click("Cancel");
    assert_eq!((&*folder.read("out.xlsx"), folder.path("out.csv").exists()), ("not a workbook", false));
    window.clicks(&["Run", "Replace"]).shows("Wrote out.csv, out.xlsx");
    assert!(!folder.path("out.lines.csv").exists());

    // A yes holds for one run.
    folder.write("out.lines.csv", "_parent,n\n1,2\n");
    window.click("Run").shows("Write over").click("Replace").shows("Wrote out.csv, out.xlsx");
}

#[test]
fn a_database_is_asked_about_only_if_a_table_would_be_lost() {
    let settings = r#"content: Xml(location: "all/r"), fields: [(name: "a", position: "@a")],
        outputs: [(path: "out.sqlite")]"#;
    let (folder, mut window) = opened("<all><r a='1'/></all>", settings);
    let database = rusqlite::Connection::open(folder.path("out.sqlite")).unwrap();
    database.execute_batch("CREATE TABLE debts (customer, owed)").unwrap();
    window.click("Run").shows("Wrote out.sqlite").click("File").fill("Step name", "debts");
    window.click("Run").shows("Write over").shows("owed").click("Replace").shows("Wrote out.sqlite");
}
