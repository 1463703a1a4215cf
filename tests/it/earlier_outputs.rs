//! What a run does with the files, sheets and tables that are there already.

use std::{
    fs::{self, File},
    io::Write,
    process::Stdio,
};

use rusqlite::{Connection, types::Value};
use rust_xlsxwriter::{DocProperties, Workbook};

use crate::folder::Folder;

const FILE_FORMATS: [&str; 7] = ["csv", "tsv", "json", "jsonl", "xml", "parquet", "arrow"];

/// `plain.ron` reads an id, and `family.ron` a child table too. `new.xml` has a value that neither reads.
fn shop() -> Folder {
    let step = |more| {
        format!(
            r#"Step(version: 2, name: "shop", files: [(path: "a.xml")], content: Xml(location: "r/o"),
            unread: Keep, fields: [(name: "id", position: "@id")], {more})"#
        )
    };
    let lines = r#"tables: [(name: "lines", location: "l", fields: [(name: "sku", position: "@sku")])]"#;
    let folder = Folder::new();
    folder.write("plain.ron", step(r#"left_out: ["r/o/l/@sku"]"#)).write("family.ron", step(lines));
    folder.write("a.xml", r#"<r><o id="A"><l sku="p"/></o><o id="B"/></r>"#);
    folder.write("new.xml", r#"<r><o id="C" currency="JPY"/></r>"#);
    folder
}

fn words(line: &str) -> Vec<&str> {
    line.split(' ').collect()
}

#[track_caller]
fn run(folder: &Folder, line: &str) -> String {
    folder.succeeds(&words(&format!("run {line}")))
}

#[track_caller]
fn refused(folder: &Folder, line: &str, named: &[&str]) {
    folder.fails(&words(&format!("run {line}")), &[named, &["--force"]].concat());
}

/// The names of the files that start with `out`, and of any hidden ones.
fn outputs(folder: &Folder) -> Vec<String> {
    let names = fs::read_dir(folder.path("")).unwrap().map(|entry| entry.unwrap().file_name().into_string().unwrap());
    let mut names: Vec<String> = names.filter(|name| name.starts_with("out") || name.starts_with('.')).collect();
    names.sort();
    names
}

fn execute(folder: &Folder, sql: &str) {
    Connection::open(folder.path("out.db")).unwrap().execute_batch(sql).unwrap();
}

/// The first column of what `sql` gives, with spaces between the rows.
fn query(folder: &Folder, sql: &str) -> String {
    let shown = |value| match value {
        Value::Text(text) => text,
        Value::Integer(number) => number.to_string(),
        other => format!("{other:?}"),
    };
    let database = Connection::open(folder.path("out.db")).unwrap();
    let mut statement = database.prepare(sql).unwrap();
    let rows = statement.query_map([], |row| row.get(0).map(shown)).unwrap();
    rows.map(Result::unwrap).collect::<Vec<_>>().join(" ")
}

fn tables(folder: &Folder) -> String {
    query(folder, "SELECT name FROM sqlite_schema WHERE type = 'table' ORDER BY name")
}

fn workbook_part(folder: &Folder, name: &str) -> String {
    let mut workbook = zip::ZipArchive::new(File::open(folder.path("out.xlsx")).unwrap()).unwrap();
    std::io::read_to_string(workbook.by_name(name).unwrap()).unwrap()
}

fn sheets(folder: &Folder) -> Vec<String> {
    let workbook = workbook_part(folder, "xl/workbook.xml");
    workbook.split("<sheet name=\"").skip(1).flat_map(|rest| rest.split('"').next()).map(String::from).collect()
}

/// Writes `out.xlsx` as Excel saves it: with shared texts, and with the property that it had. A sheet is `name:a,b`.
fn save_in_excel(folder: &Folder, sheets: &[&str]) {
    let mut workbook = Workbook::new();
    if folder.path("out.xlsx").exists() {
        let properties = workbook_part(folder, "docProps/custom.xml");
        let value = properties.split("lpwstr>").nth(1).unwrap().split('<').next().unwrap();
        workbook.set_properties(&DocProperties::new().set_custom_property("xmlstep", value));
    }
    for (name, columns) in sheets.iter().flat_map(|sheet| sheet.split_once(':')) {
        let sheet = workbook.add_worksheet().set_name(name).unwrap();
        sheet.write_row(0, 0, columns.split(',')).unwrap();
        sheet.write_row(1, 0, columns.split(',').map(|_| "value")).unwrap();
    }
    workbook.save(folder.path("out.xlsx")).unwrap();
}

#[test]
fn the_file_of_unread_values_is_there_only_while_it_has_rows() {
    for format in FILE_FORMATS {
        let folder = shop();
        let [main, unread] = [format!("out.{format}"), format!("out.unread.{format}")];
        for _ in 0..2 {
            run(&folder, &format!("plain.ron -i new.xml -o {main}"));
            assert!(outputs(&folder).contains(&unread));
        }
        run(&folder, &format!("plain.ron -o {main}"));
        assert_eq!(outputs(&folder), [main]);
    }
}

#[test]
fn unread_values_go_where_they_are_sent() {
    let folder = shop();
    assert_eq!(run(&folder, "plain.ron -i new.xml"), "id\nC\n");
    run(&folder, "plain.ron -i new.xml -o out.csv");
    assert_eq!(folder.read("out.unread.csv"), "file,line,_row,path,value\nnew.xml,1,1,r/o/@currency,JPY\n");
    run(&folder, "plain.ron -i new.xml -o out.csv -o unread=");
    assert_eq!(outputs(&folder), ["out.csv"]);
    for own in ["out2.jsonl", "out2.xlsx"] {
        run(&folder, &format!("plain.ron -i new.xml -o out.csv -o unread={own}"));
        assert_eq!(outputs(&folder), ["out.csv", own]);
        run(&folder, &format!("plain.ron -o out.csv -o unread={own}"));
        assert_eq!(outputs(&folder), ["out.csv"]);
    }
    folder.fails(&words("run plain.ron -o unread=missing/x.csv"), &["there is no folder"]);
}

#[test]
fn the_sheet_and_the_table_of_unread_values_are_there_only_while_they_have_rows() {
    let folder = shop();
    run(&folder, "plain.ron -i new.xml -o out.xlsx -o out.db");
    assert_eq!(sheets(&folder), ["shop", "unread", "contents"]);
    assert_eq!(query(&folder, "SELECT value FROM shop_unread"), "JPY");
    run(&folder, "plain.ron -o out.xlsx -o out.db");
    assert_eq!((sheets(&folder), tables(&folder)), (vec!["shop".into()], "shop".into()));

    run(&folder, "plain.ron -i new.xml -o unread=out.db");
    assert_eq!(tables(&folder), "shop shop_unread");
    run(&folder, "plain.ron -o unread=out.db");
    assert_eq!(tables(&folder), "shop");
}

#[test]
fn what_only_has_the_name_of_the_unread_table_stays() {
    let folder = shop();
    folder.write("out.unread.csv", "book,pages\nUlysses,730\n");
    execute(&folder, "CREATE TABLE shop_unread (book)");
    run(&folder, "plain.ron -o out.csv -o out.db --force");
    refused(&folder, "plain.ron -i new.xml -o out.csv -o out.db", &["out.unread.csv", "\"shop_unread\""]);
    assert_eq!(folder.read("out.unread.csv"), "book,pages\nUlysses,730\n");
    assert_eq!(query(&folder, "SELECT name FROM pragma_table_info('shop_unread')"), "book");

    run(&folder, "plain.ron -i new.xml -o out.csv -o out.db --force");
    assert!(folder.read("out.unread.csv").contains("JPY"));
}

#[test]
fn an_earlier_child_file_stops_the_run_until_it_is_forced() {
    for format in FILE_FORMATS {
        let folder = shop();
        run(&folder, &format!("family.ron -o out.{format}"));
        let before = fs::read(folder.path(&format!("out.{format}"))).unwrap();
        refused(&folder, &format!("plain.ron -o out.{format}"), &[&format!("out.lines.{format}")]);
        assert_eq!(fs::read(folder.path(&format!("out.{format}"))).unwrap(), before);
        run(&folder, &format!("plain.ron -o out.{format} --force"));
        assert_eq!(outputs(&folder), [format!("out.{format}")]);
    }
}

#[test]
fn files_that_are_no_earlier_children_stay_even_in_a_forced_run() {
    let folder = shop();
    run(&folder, "family.ron -o out.2025.csv -o out.jsonl");
    folder.write("out.notes.csv", "note\n_parent\n").write("out.input.csv", "_parent,n\n1,2\n");
    let before = outputs(&folder);
    folder.succeeds(&words("convert out.input.csv -o out.csv --force"));
    fs::remove_file(folder.path("out.csv")).unwrap();
    assert_eq!(outputs(&folder), before);
}

#[test]
fn one_error_names_all_that_is_in_the_way_before_the_input_is_read() {
    let folder = shop();
    folder.write("a.xml", "<not well-formed").write("out.old.csv", "_parent;n\n").write("out.unread.csv", "book\n");
    execute(&folder, "CREATE TABLE Shop (customer)");
    save_in_excel(&folder, &["Budget:year"]);
    let named = ["out.old.csv", "out.unread.csv", "table \"Shop\" in out.db", "sheet \"Budget\" in out.xlsx"];
    refused(&folder, "plain.ron -o out.csv -o out.db -o out.xlsx", &named);
}

/// Runs a step on standard input, and makes a `change` once its outputs are open. Gives its error.
fn error_after_change(folder: &Folder, outputs_given: &str, change: impl FnOnce()) -> String {
    let mut command = folder.command(&words(&format!("run plain.ron -i - {outputs_given}")));
    let mut child = command.stdin(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    let mut input = child.stdin.take().unwrap();
    // More than a pipe holds, so this returns only when reading has begun.
    input.write_all(format!("<r>{}", "<o id='1'/>".repeat(30_000)).as_bytes()).unwrap();
    change();
    input.write_all(b"</r>").unwrap();
    drop(input);
    let outcome = child.wait_with_output().unwrap();
    assert_eq!(outcome.status.code(), Some(1));
    String::from_utf8(outcome.stderr).unwrap()
}

#[test]
fn what_comes_into_the_way_during_a_run_is_refused_too() {
    let folder = shop();
    let error = error_after_change(&folder, "-o out.db", || execute(&folder, "CREATE TABLE shop (customer)"));
    assert!(error.contains("customer"), "{error}");
    let error = error_after_change(&folder, "-o out.xlsx", || save_in_excel(&folder, &["Budget:year"]));
    assert!(error.contains("Budget"), "{error}");
    assert_eq!(outputs(&folder), ["out.db", "out.xlsx"]);
}

#[test]
fn a_failed_commit_leaves_the_earlier_child_file() {
    let folder = shop();
    run(&folder, "family.ron -o out.csv");
    fs::create_dir(folder.path("last")).unwrap();
    let remove_hidden_file = || fs::remove_dir_all(folder.path("last")).unwrap();
    error_after_change(&folder, "-o out.csv -o last/a.csv --force", remove_hidden_file);
    assert_eq!(outputs(&folder), ["out.csv", "out.lines.csv"]);
    assert_eq!([folder.read("out.csv"), folder.read("out.lines.csv")], ["_row,id\n1,A\n2,B\n", "_parent,sku\n1,p\n"]);
}

#[test]
fn a_workbook_is_ours_until_someone_adds_a_sheet_or_a_column() {
    let folder = shop();
    run(&folder, "family.ron -o out.xlsx");
    save_in_excel(&folder, &["shop:_row,id", "lines:_parent,sku", "contents:sheet,rows,columns,parent sheet,link"]);
    run(&folder, "plain.ron -o out.xlsx");
    assert_eq!(sheets(&folder), ["shop"]);

    save_in_excel(&folder, &["shop:id", "Pivot:sum"]);
    refused(&folder, "plain.ron -o out.xlsx", &["sheet \"Pivot\""]);
    save_in_excel(&folder, &["shop:id,R&D,"]);
    refused(&folder, "plain.ron -o out.xlsx", &["(\"R&D\", C)"]);
    run(&folder, "plain.ron -o out.xlsx --force");

    folder.write("out.xlsx", "Not a workbook");
    refused(&folder, "plain.ron -o out.xlsx", &["cannot be read as a workbook"]);
}

#[test]
fn our_workbook_is_known_whatever_its_columns_are_called() {
    let folder = shop();
    let odd = folder.read("plain.ron").replace(r#"name: "id""#, r#"name: " <a&b>\r\n\u{1}_x0041_ é""#);
    folder.write("odd.ron", odd.replace("shop", "R&D _x0041_"));
    run(&folder, "odd.ron -o out.xlsx");
    run(&folder, "plain.ron -o out.xlsx");
}

#[test]
fn what_is_about_to_be_written_again_needs_no_record() {
    let folder = shop();
    save_in_excel(&folder, &["shop:id", "lines:_parent,sku"]);
    execute(&folder, "CREATE TABLE SHOP (ID); INSERT INTO shop VALUES ('old')");
    run(&folder, "family.ron -o out.xlsx -o out.db");
    assert_eq!(query(&folder, "SELECT id FROM shop"), "A B");
}

#[test]
fn a_step_drops_only_its_own_earlier_tables() {
    let folder = shop();
    folder.write("other.ron", folder.read("family.ron").replace("\"shop\"", "\"shop_2025\""));
    run(&folder, "other.ron -o out.db");
    run(&folder, "family.ron -o out.db");
    execute(&folder, "ALTER TABLE shop_lines RENAME TO shop_kept; CREATE TABLE shop_copy AS SELECT * FROM shop_kept");
    run(&folder, "family.ron -o out.db");
    run(&folder, "plain.ron -o rejects=out.db");
    assert!(tables(&folder).ends_with("shop_lines shop_rejects"));
    run(&folder, "plain.ron -o out.db");
    assert_eq!(tables(&folder), "shop shop_2025 shop_2025_lines shop_copy shop_kept");
}

#[test]
fn a_table_is_no_longer_ours_when_someone_has_changed_or_remade_it() {
    let folder = shop();
    run(&folder, "family.ron -o out.db");
    execute(&folder, "ALTER TABLE shop_lines ADD COLUMN checked; DROP TABLE shop; CREATE TABLE shop (owner)");
    refused(&folder, "family.ron -o out.db", &["\"checked\"", "\"owner\""]);
    refused(&folder, "plain.ron -o out.db", &["\"shop_lines\"", "\"owner\""]);
    run(&folder, "plain.ron -o out.db --force");
    assert_eq!(tables(&folder), "shop");
}

#[test]
fn an_earlier_child_table_without_a_record_stops_the_run() {
    let folder = shop();
    let child = |name| format!("CREATE TABLE {name} (_parent); CREATE INDEX {name}_by_parent ON {name} (_parent);");
    execute(&folder, &[child("shop_lines"), child("shop_2025_lines"), "CREATE TABLE shop_2025 (_row)".into()].concat());
    refused(&folder, "plain.ron -o out.db", &["\"shop_lines\""]);
    run(&folder, "plain.ron -o out.db --force");
    assert_eq!(tables(&folder), "shop shop_2025 shop_2025_lines");
}

#[test]
fn indexes_triggers_and_views_outlast_a_run() {
    let folder = shop();
    run(&folder, "family.ron -o out.db");
    execute(
        &folder,
        "CREATE UNIQUE INDEX by_id ON shop (id); CREATE VIEW ids AS SELECT id FROM shop; CREATE TABLE log (id);
        CREATE TRIGGER logged AFTER INSERT ON shop BEGIN INSERT INTO log VALUES (new.id); END",
    );
    run(&folder, "plain.ron -i new.xml -o out.db -o unread=");
    assert_eq!(query(&folder, "SELECT name FROM sqlite_schema ORDER BY name"), "by_id ids log logged shop");
    execute(&folder, "INSERT INTO shop VALUES ('D')");
    assert_eq!([query(&folder, "SELECT * FROM ids"), query(&folder, "SELECT * FROM log")], ["C D", "D"]);

    folder.write("twice.xml", r#"<r><o id="E"/><o id="E"/></r>"#);
    refused(&folder, "plain.ron -i twice.xml -o out.db", &["index \"by_id\"", "UNIQUE"]);
    folder.write("renamed.ron", folder.read("plain.ron").replace("\"id\"", "\"key\""));
    refused(&folder, "renamed.ron -o out.db", &["index \"by_id\""]);
    assert_eq!(query(&folder, "SELECT * FROM ids"), "C D");
    run(&folder, "plain.ron -i twice.xml -o out.db --force");
    assert_eq!(query(&folder, "SELECT * FROM ids"), "E E");
}

#[test]
fn a_column_of_decimals_is_all_numbers_or_all_text() {
    let folder = Folder::new();
    folder.step(
        r#"content: Xml(location: "r/x"), tables: [(name: "t", location: "t", fields: [(name: "v", position: ".")])],
        fields: [(name: "n", position: "@n", type: Decimal), (name: "short", position: "@s", type: Decimal)]"#,
    );
    // The long value comes many batches after the first.
    let start = ["5.10", "0.00", "-0.000000001", "1200"].map(|n| format!("<x n='{n}' s='{n}'/>")).concat();
    let middle = "<x s='1'><t>a long way</t></x>".repeat(40_000);
    folder.write("a.xml", format!("<r>{start}{middle}<x n='-12345678901234567.890' s='2'/></r>"));
    let outcome = folder.call(&words("run step.ron -q -o out.db"));
    assert!(outcome.stderr.contains("field \"n\": SQLite would round -12345678901234567.89,"), "{outcome:?}");

    let values = |condition| query(&folder, &format!("SELECT n FROM test WHERE {condition}"));
    assert_eq!(values("n NOT NULL"), "5.1 0 -0.000000001 1200 -12345678901234567.89");
    assert_eq!(values("n < 0"), "-0.000000001 -12345678901234567.89");
    assert_eq!([values("n > 0"), values("n = 0"), values("n = 5.10")], ["5.1 1200", "0", "5.1"]);
    assert_eq!(values("CAST(n AS REAL) > 10"), "1200");
    assert_eq!(query(&folder, "SELECT DISTINCT typeof(short) FROM test"), "real");
    assert_eq!(query(&folder, "SELECT name FROM sqlite_schema WHERE tbl_name = 'test'"), "test test_by_row");
}
