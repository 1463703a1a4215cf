//! Help with the locations and positions that are typed, and fields that read more than one node.

use egui::{Key, Role};
use egui_kittest::kittest::NodeT;
use xmlstep::step::{Content, Many, Operation, Type};

use super::{changed_files::assert_fits, window::Window};
use crate::folder::Folder;

const SHOP: &str = "<shop city='Lyon'>
  <order id='a'><status>paid</status><qty>2</qty><price>1.5</price><day>2026-03-01</day><net>10</net><memo>x</memo>
    <line sku='A'><n>1</n></line><line sku='B'><n>2</n></line></order>
  <order id='b'><status>open</status><qty>3</qty><price>2.25</price><day>2026-04-01</day><total>2.5</total>
    <memo>y</memo><note>late</note><line sku='C'><n>3</n></line></order>
  <order id='c'><status>open</status><qty>1</qty><price>4</price><day>2027-01-05</day><net>30</net><note>gift</note></order>
</shop>";
const TREE: &str =
    "<plan><part id='a'><parts><part id='b'><kg>2</kg><parts><part id='c'/></parts></part></parts></part>
    <part id='d'/></plan>";

fn opened(xml: &str) -> (Folder, Window) {
    let folder = Folder::new();
    let window = Window::open(folder.write("in/1.xml", xml), "in");
    (folder, window)
}

/// The shop with one more field, which is called `field` and has this position.
fn with_field(position: &str) -> (Folder, Window) {
    let (folder, mut window) = opened(SHOP);
    window.clicks(&["Add a field or table", "Empty field"]).fill("Position of field", position);
    (folder, window)
}

/// The nodes that are lit in the outline.
fn lit(window: &Window) -> Vec<String> {
    let labels = window.harness.root().children_recursive().filter_map(|node| node.accesskit_node().label());
    labels.filter_map(|label| label.strip_prefix("Match ").map(String::from)).collect()
}

fn is_ticked(window: &Window, path: &str) -> bool {
    window.get(&format!("Take {path}")).accesskit_node().toggled() == Some(true.into())
}

/// The label of the completion that starts like this.
#[track_caller]
fn completion(window: &Window, start: &str) -> String {
    let nodes = window.harness.root().children_recursive().map(|node| node.accesskit_node());
    let mut labels = nodes.filter(|node| node.role() == Role::Button).filter_map(|node| node.label());
    labels.find(|label| label.starts_with(start)).expect("it is offered")
}

fn is_outermost(window: &Window) -> bool {
    matches!(&window.step().content, Content::Xml(xml) if xml.outermost)
}

#[test]
fn a_mistake_is_marked_at_its_character_with_its_fix() {
    let (_folder, mut window) = with_field("line[n == 1]");
    assert_eq!(window.shows("Write “=”.").value("Mistake in Position of field"), "character 8");
    assert!(window.fill("Position of field", "line[n = 1]/@sku").find("Mistake in Position of field").is_none());
    window.clicks(&["Table to edit", "line"]).fill("Table location", "line]").shows("closes nothing");
    assert_eq!(window.value("Mistake in Table location"), "character 5");

    window
        .click("Content")
        .fill("Location", "${WHERE}[a && b]")
        .click("File")
        .fill("Variable WHERE", "shop/order[@id]");
    assert_eq!(window.click("Content").shows("Write “and”.").value("Mistake in Location"), "character 12");
}

#[test]
fn names_functions_and_axes_complete_at_the_cursor() {
    let (_folder, mut window) = with_field("cou");
    window.shows("How many such nodes there are").key(Key::Tab).type_text("li").key(Key::Enter).type_text("[@s");
    window.key(Key::Enter).type_text(" != 'st").key(Key::Tab);
    assert_eq!(window.field("field").position, "count(line[@sku != 'st");

    for (typed, completed) in [
        ("cit", "../@city"),
        ("sk", "line/@sku"),
        ("../@", "../@city"),
        ("qty*pri", "qty*price"),
        ("line[1]/", "line[1]/@sku"),
        ("line[n = current()/q", "line[n = current()/qty"),
        ("line[../sta", "line[../status"),
        ("qty/following-sibling::p", "qty/following-sibling::price"),
        ("preceding-s", "preceding-sibling::"),
        ("qty o", "qty o"),
        (".", "."),
    ] {
        assert_eq!(window.fill("Position of field", typed).key(Key::Enter).field("field").position, completed);
    }

    window.fill("Position of field", "sum()").key(Key::ArrowLeft).type_text("pr");
    let price = completion(&window, "price");
    assert_eq!(window.click(&price).field("field").position, "sum(price)");
    window.click("Content").fill("Location", "shop/order[sta").key(Key::Enter).type_text(" = 'open']");
    assert_eq!(window.column("id"), ["b", "c"]);
}

#[test]
fn the_matches_of_what_is_typed_light_up_in_the_outline_and_the_source() {
    let (_folder, mut window) = with_field("total | net");
    assert_eq!(lit(&window), ["shop/order/net", "shop/order/total"]);
    assert_eq!(
        lit(window.click("Collapse shop/order/line").fill("Position of field", "sum(.//n)")),
        ["shop/order/line/n"]
    );
    assert_eq!(lit(window.click("Content")), [""; 0]);
    assert_eq!(lit(window.fill("Location", "//line")), ["shop/order/line"]);

    window.fill("Location", "shop/order").clicks(&["Fields", "Source"]);
    assert_eq!(window.fill("Position of field", "note[. != 'late']").value("Marked source"), "gift");
    assert_eq!(window.fill("Position of field", "line[2]/@sku").value("Marked source"), "B");
}

#[test]
fn a_typed_position_gets_its_type_and_one_undo_takes_both_back() {
    let (folder, mut window) = with_field("");
    for (position, kind, many, first) in [
        ("count(line)", Type::Integer, Many::Error, "2"),
        ("qty * price", Type::Number, Many::Error, "3"),
        ("not(note)", Type::Boolean, Many::Error, "true"),
        ("substring(day, 1, 4)", Type::Integer, Many::Error, "2026"),
        ("net * 2", Type::Number, Many::Error, "20"),
        ("line[n > 0]/n", Type::Integer, Many::List, "[1,2]"),
        ("net | total", Type::Decimal, Many::Error, "10.00"),
        ("line/@sku", Type::String, Many::List, "[\"A\",\"B\"]"),
        ("day", Type::Date, Many::Error, "2026-03-01"),
    ] {
        let field = window.fill("Position of field", position).field("field").clone();
        assert_eq!((field.kind, &field.many, &*window.column("field")[0]), (kind, &many, first), "{position}");
    }
    assert_eq!(window.step().left_out, [""; 0]);
    assert_fits(&folder, &window);

    let before = window.click("Select qty").step().clone();
    assert_eq!(window.fill("Position of qty", "day").field("qty").kind, Type::Date);
    assert_eq!(window.click("Undo").step(), &before);
}

#[test]
fn a_chosen_type_stays_when_a_position_is_typed() {
    let (_folder, mut window) = with_field("");
    window.clicks(&["Type of field", "String"]).fill("Name of field", "lines").fill("Position of lines", "count(line)");
    window.clicks(&["Type of qty", "Number"]).fill("Position of qty", "count(line)");
    assert_eq!(["lines", "qty"].map(|name| window.field(name).kind), [Type::String, Type::Number]);
}

#[test]
fn what_an_expression_reads_is_ticked_and_not_offered_or_left_out() {
    let (folder, mut window) = opened(SHOP);
    window.clicks(&["Take shop/order/qty", "Take shop/order/total"]).fill("Position of net", "net | total");
    window.clicks(&["Add a field or table", "Empty field"]).fill("Position of field", "qty * price");
    window.clicks(&["Add a field or table", "Empty field"]).fill("Position of field2", "count(line)");
    assert_eq!(window.step().left_out, [""; 0]);
    assert!(is_ticked(&window, "shop/order/qty") && is_ticked(&window, "shop/order/total"));
    assert!(!window.click("Get Fields").shows("There is no new field").says("Not in the files"));

    window.clicks(&["Select all fields", "Select all fields", "Select field", "Remove the selected fields"]);
    assert_eq!(window.step().left_out, ["shop/order/qty"]);
    assert_eq!(window.click("Take shop/order/total").field("net").position, "net");
    assert_fits(&folder, &window);
}

#[test]
fn a_ticked_node_can_be_the_fallback_of_a_field() {
    let (folder, mut window) = opened(SHOP);
    assert!(!window.says("fallback"));
    window.clicks(&["Take shop/order/total", "Take shop/order/total"]);
    assert!(window.names().contains(&"total"));
    assert_eq!(window.clicks(&["Use as a fallback for…", "net"]).field("net").position, "net | total");
    assert_eq!(window.column("net"), ["10.00", "2.50", "30.00"]);
    assert!(!window.names().contains(&"total") && !window.says("fallback"));
    assert_fits(&folder, &window);
}

#[test]
fn a_fields_own_node_wins_where_a_row_has_its_fallback_too() {
    let (folder, mut window) = opened(SHOP);
    window.get("shop/order/memo").click_secondary();
    window.wait_until_idle().click("note");
    assert_eq!(window.field("note").position, "note | memo[not(current()/note)]");
    assert_eq!(window.column("note"), ["x", "late", "gift"]);
    assert_fits(&folder, &window);
    assert_eq!(window.click("Take shop/order/note").column("note"), ["x", "y", "null"]);
}

#[test]
fn one_click_joins_a_renamed_element_to_its_old_column() {
    let (folder, mut window) = opened("<r><o><id>1</id><total>5</total></o><o><id>2</id><total>6</total></o></r>");
    window.save_as("step.ron");
    folder.write("in/2.xml", "<r><o><id>3</id><net>7.5</net></o><o><id>4</id><net>8</net></o></r>");
    let mut window = Window::open(&folder, "step.ron");
    assert_eq!(window.click("Join r/o/net to total").field("total").position, "total | net");
    assert_eq!(window.column("total"), ["5.00", "6.00", "7.50", "8.00"]);
    assert_fits(&folder, &window);
}

#[test]
fn a_typed_location_takes_every_part_of_a_tree_unless_only_the_outermost_are_wanted() {
    let (folder, mut window) = opened(TREE);
    assert!(window.click("Content").fill("Location", "plan/part").find("Outermost rows only").is_none());
    window.fill("Location", "//part").key(Key::Escape).ctrl(Key::G);
    assert_eq!(window.names(), ["id", "kg", "parent_id"]);
    assert!(window.step().tables.is_empty() && !is_outermost(&window));
    assert_eq!(window.column("id"), ["a", "b", "c", "d"]);
    assert_fits(&folder, &window);
    assert_eq!(window.click("Outermost rows only").ctrl(Key::G).column("id"), ["a", "d"]);
    assert!(is_outermost(&window) && window.step().to_ron().contains("parts/part/kg"));
}

#[test]
fn child_tables_parse_and_extract_have_the_choice_of_outermost() {
    let folder = Folder::new();
    folder.write("a.xml", TREE).step(
        r#"content: Xml(location: "plan"), fields: [(name: "xml", position: ".", type: Xml)],
        tables: [(name: "parts", location: ".//part", fields: [(name: "id", position: "@id")])],
        operations: [
            Extract(column: "xml", ports: [(name: "kg", nodes: ["//kg"])]),
            Parse(column: "xml", location: "//part", fields: [(name: "id", position: "@id")]),
        ]"#,
    );
    let mut window = Window::open(&folder, "step.ron");
    assert_eq!(window.click("Outermost rows in the cell only").column("id"), ["a", "b", "c", "d"]);
    window.clicks(&["1. Extract", "Outermost nodes of port 1 only"]);
    assert!(matches!(&window.step().operations[0], Operation::Extract { ports, .. } if !ports[0].outermost));
    window.clicks(&["Fields", "Table to edit", "parts", "Outermost rows of the table only"]);
    assert_eq!(window.column("id"), ["a", "b", "c", "d"]);
}

#[test]
fn a_table_without_a_parent_has_its_ticks_and_paths_too() {
    let (folder, mut window) = opened("<r><staff><clerk id='7'/></staff><o a='1' b='2'/><o a='3' b='4'/></r>");
    window.clicks(&["Select id", "Remove the selected fields"]);
    window.clicks(&["Add a field or table", "Empty child table"]).fill("Table location", "/r/staff/cl").key(Key::Enter);
    assert_eq!(window.clicks(&["Expand r/staff/clerk", "Take r/staff/clerk/@id"]).column("id"), ["7"]);
    assert_eq!(window.step().left_out, [""; 0]);
    assert_fits(&folder, &window);
}

#[test]
fn any_predicate_stays_when_other_rows_are_picked() {
    let (folder, mut window) = opened(SHOP);
    window.click("Content").fill("Location", "//order[status != 'paid']").ctrl(Key::G);
    assert_eq!(window.column("id"), ["b", "c"]);
    assert_eq!(window.click("Use shop/order/line as rows").step().content.location(), "//order[status != 'paid']/line");
    assert_eq!(window.column("sku"), ["C"]);
    assert_fits(&folder, &window);
}

#[test]
fn a_key_that_looks_like_a_variable_is_read_and_left_out_as_it_is() {
    let row = "<t><p name='${home}' value='h'/><p name='user' value='u'/></t>";
    let (folder, mut window) = opened(&format!("<r>{}</r>", row.repeat(3)));
    let name = window.names()[0].to_owned();
    assert_eq!((&*window.field(&name).position, &*window.column(&name)[0]), ("p[@name='$${home}']/@value", "h"));
    window.clicks(&[&format!("Select {name}"), "Remove the selected fields", "Get Fields"]);
    assert_eq!(window.names(), ["user"]);
    assert_eq!(window.step().left_out, ["r/t/p[@name='$${home}']/@value"]);
    assert_fits(&folder, &window);
}
