//! Unread values where tables divide groups of one name among them, as those of a database dump do.

use crate::folder::Folder;

const USERS: &str = "<table name='users'><row><f k='id'>1</f><f k='name'>Ada</f></row></table>";
const ORDERS: &str = "<table name='orders'><row><f k='id'>7</f><f k='net'>2.50</f><memo>gift</memo></row></table>";
const STEP: &str = r#"Step(version: 2, name: "t", files: [(path: "a.xml")], unread: Keep,
    content: Xml(location: "dump/table[@name='orders']/row"),
    fields: [(name: "id", position: "f[@k='id']"), (name: "net", position: "f[@k='net']"), (name: "memo", position: "memo")],
    tables: [(name: "users", location: "/dump/table[@name='users']/row",
        fields: [(name: "id", position: "f[@k='id']"), (name: "name", position: "f[@k='name']")])],
    left_out: ["dump/table/row/f[@k='secret']"])"#;

/// The lines of table `unread`, from the column `_row` on.
fn unread_in(groups: &str) -> Vec<String> {
    let folder = Folder::new();
    folder.write("a.xml", format!("<dump>{groups}</dump>")).write("step.ron", STEP);
    let csv = folder.succeeds(&["run", "step.ron", "-o", "out.csv", "-o", "unread=-"]);
    assert_eq!(folder.read("out.csv"), "id,net,memo\n7,2.50,gift\n");
    assert_eq!(folder.read("out.users.csv"), "id,name\n1,Ada\n");
    csv.lines().skip(1).map(|line| line.trim_start_matches("a.xml,1,").into()).collect()
}

fn with(group: &str, child: &str) -> String {
    group.replace("</row>", &format!("{child}</row>"))
}

#[test]
fn what_is_read_or_left_out_is_not_unread() {
    assert_eq!(unread_in(&(with(USERS, "<f k='secret'>x</f>") + ORDERS)), [""; 0]);
}

#[test]
fn a_new_value_is_unread_in_either_table() {
    let groups = with(USERS, "<zip>A1</zip>") + &with(ORDERS, "<zip>B2</zip>");
    assert_eq!(unread_in(&groups), ["1,dump/table/row/zip,A1", "1,dump/table/row/zip,B2"]);
}

#[test]
fn a_value_is_unread_although_the_other_table_has_a_field_for_it() {
    let groups = with(USERS, "<f k='net'>9.99</f>") + ORDERS;
    assert_eq!(unread_in(&groups), ["1,dump/table/row/f/@k,net", "1,dump/table/row/f,9.99"]);
}

#[test]
fn a_group_that_no_table_takes_is_unread() {
    let groups = format!("{USERS}<table name='staff'><row><f k='id'>3</f></row></table>{ORDERS}");
    assert_eq!(unread_in(&groups), [",dump/table/row/f/@k,id", ",dump/table/row/f,3"]);
}

#[test]
fn the_title_of_one_sheet_hides_no_cells_of_others() {
    let row =
        |cells: &[&str]| format!("<Row><Cell><Data>{}</Data></Cell></Row>", cells.join("</Data></Cell><Cell><Data>"));
    let sheet = |name, rows: &[&[&str]]| {
        format!(
            "<Worksheet Name='{name}'><Table>{}</Table></Worksheet>",
            String::from_iter(rows.iter().map(|it| row(it)))
        )
    };
    let book = |more: &str| {
        let stock = sheet("Stock", &[&["Report"], &["item", "count", "bin"], &["nail", "5", "a"], &["bolt", "7", "b"]]);
        let towns = sheet("Towns", &[&["town", "shops"], &["Ayr", "1"], &["Oban", "2"]]);
        format!("<Workbook xmlns='urn:schemas-microsoft-com:office:spreadsheet'>{stock}{towns}{more}</Workbook>")
    };
    let folder = Folder::new();
    folder.write("a.xml", book(""));
    folder.write("step.ron", folder.succeeds(&["discover", "a.xml"]));
    let run = ["run", "step.ron", "-o", "out.csv", "-o", "unread=-"];
    assert_eq!(folder.succeeds(&run).lines().skip(1).count(), 0);
    assert!(folder.read("out.title_cells.csv").contains("Report"));

    folder.write("a.xml", book(&sheet("New", &[&["fresh"]])));
    assert_eq!(
        folder.succeeds(&run),
        "file,line,_row,path,value\na.xml,1,,Workbook/Worksheet/Table/Row/Cell/Data,fresh\n"
    );
}
