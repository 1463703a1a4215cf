//! The formats, and which port goes where.

use std::fs::File;

use arrow_array::RecordBatch;
use parquet::arrow::arrow_reader::ParquetRecordBatchReaderBuilder;
use rusqlite::{Connection, types::Value};

use crate::folder::Folder;

const TEXTS: &str =
    r#"content: Xml(location: "r/x"), fields: [(name: "a", position: "a"), (name: "b", position: "b")]"#;

const TYPED_XML: &str = r#"<r><x s="=1+1" i="-42" n="3.14159" d="10.50" b="true" day="2024-01-31" at="2024-01-31T12:00:00"><t>p</t><t>q</t></x>
<x s="007" i="1234567890123456" d="12345678901234567.89" day="1899-12-31" at="2024-01-31T12:00:00.000001"/><x/></r>"#;
const TYPED: &str = r#"content: Xml(location: "r/x"), fields: [(name: "s", position: "@s"), (name: "i", position: "@i", type: Integer),
    (name: "n", position: "@n", type: Number, precision: 2), (name: "d", position: "@d", type: Decimal, precision: 2),
    (name: "b", position: "@b", type: Boolean), (name: "day", position: "@day", type: Date, length: 4),
    (name: "at", position: "@at", type: Timestamp), (name: "t", position: "t", many: List)]"#;

const FAMILY_XML: &str = r#"<r><o id="A"><l s="p"><t v="1"/><t v="2"/></l><l s="q"/></o><o id="B"/><o id="C"><l s="r"><t v="3"/></l></o></r>"#;
const FAMILY: &str = r#"content: Xml(location: "r/o"), fields: [(name: "id", position: "@id")],
    tables: [(name: "lines", location: "l", fields: [(name: "s", position: "@s")],
        tables: [(name: "taxes", location: "t", fields: [(name: "v", position: "@v", type: Integer)])])]"#;

fn folder(xml: &str, keys: &str) -> Folder {
    let folder = Folder::new();
    folder.write("a.xml", xml).step(keys);
    folder
}

/// What a step with these `keys` prints for `xml`, with the keys in `output` set on its output.
#[track_caller]
fn printed(xml: &str, keys: &str, output: &str) -> String {
    folder(xml, &format!(r#"{keys}, outputs: [(path: "-", {output})]"#)).succeeds(&["run", "step.ron"])
}

/// All rows of an Arrow or Parquet file.
fn typed_table(folder: &Folder, name: &str) -> RecordBatch {
    let file = File::open(folder.path(name)).unwrap();
    let reader: Box<dyn arrow_array::RecordBatchReader> = if name.ends_with("arrow") {
        Box::new(arrow_ipc::reader::FileReader::try_new(file, None).unwrap())
    } else {
        Box::new(ParquetRecordBatchReaderBuilder::try_new(file).unwrap().build().unwrap())
    };
    let schema = reader.schema();
    arrow_select::concat::concat_batches(&schema, &reader.map(Result::unwrap).collect::<Vec<_>>()).unwrap()
}

/// One of the XML files inside `out.xlsx`.
fn workbook_part(folder: &Folder, name: &str) -> String {
    let mut workbook = zip::ZipArchive::new(File::open(folder.path("out.xlsx")).unwrap()).unwrap();
    std::io::read_to_string(workbook.by_name(&format!("xl/{name}.xml")).unwrap()).unwrap()
}

/// The cells of a sheet, each as its type (`n`, `b` or `s`) and value.
fn sheet(folder: &Folder, number: usize) -> Vec<Vec<String>> {
    let text = workbook_part(folder, &format!("worksheets/sheet{number}"));
    let cell = |cell: roxmltree::Node| {
        assert!(!cell.children().any(|child| child.has_tag_name("f")), "a formula in {text}");
        let value = cell.descendants().find(|node| node.is_text())?.text()?;
        Some(format!("{}:{value}", cell.attribute("t").unwrap_or("n").replace("inlineStr", "s")))
    };
    let document = roxmltree::Document::parse(&text).unwrap();
    document
        .descendants()
        .filter(|node| node.has_tag_name("row"))
        .map(|row| row.children().filter_map(cell).collect())
        .collect()
}

/// The rows that `sql` gives in `out.db`, each as one line.
fn query(folder: &Folder, sql: &str) -> Vec<String> {
    let database = Connection::open(folder.path("out.db")).unwrap();
    let mut statement = database.prepare(sql).unwrap();
    let columns = statement.column_count();
    let cell = |value| match value {
        Value::Text(text) => format!("'{text}'"),
        other => format!("{other:?}"),
    };
    let row = |row: &rusqlite::Row| Ok((0..columns).map(|at| cell(row.get_unwrap(at))).collect::<Vec<_>>().join(" "));
    statement.query_map([], row).unwrap().map(Result::unwrap).collect()
}

#[test]
fn csv_is_quoted_only_where_needed() {
    let xml = "<r><x><a>1,2</a><b> x;y </b></x><x><a>plain</a><b>c&#13;r</b></x><x><a>\"q\"</a><b/></x><x><a>l\nf</a><b>t\tb</b></x></r>";
    assert_eq!(printed(xml, TEXTS, ""), "a,b\n\"1,2\", x;y \nplain,\"c\rr\"\n\"\"\"q\"\"\",\n\"l\nf\",t\tb\n");
    assert!(printed(xml, TEXTS, r#"delimiter: ";", header: false"#).starts_with("1,2;\" x;y \"\n"));
    assert!(printed(xml, TEXTS, r#"format: "tsv""#).ends_with("\"l\nf\"\t\"t\tb\"\n"));
    assert!(printed(TYPED_XML, TYPED, r#"delimiter: ".""#).contains(r#"-42."3.14"."10.50".true"#));
    folder(xml, &format!(r#"{TEXTS}, outputs: [(path: "-", delimiter: "\"")]"#))
        .fails(&["run", "step.ron"], &["`delimiter`"]);
}

#[test]
fn csv_has_no_empty_lines() {
    let keys = r#"content: Xml(location: "r/x"), fields: [(name: "a", position: "a")]"#;
    assert_eq!(printed("<r><x/><x><a>1</a></x></r>", keys, ""), "a\n\"\"\n1\n");
}

#[test]
fn csv_for_spreadsheets_guards_text_but_not_numbers() {
    let exact = printed(TYPED_XML, TYPED, "");
    assert_eq!(exact.lines().nth(1).unwrap(), r#"=1+1,-42,3.14,10.50,true,2024,2024-01-31T12:00:00,"[""p"",""q""]""#);
    assert_eq!(printed(TYPED_XML, TYPED, "spreadsheet: true"), format!("\u{FEFF}{}", exact.replace('=', "'=")));
    let keys = r#"content: Xml(location: "r/x"), fields: [(name: "@a", position: ".")]"#;
    assert_eq!(printed("<r><x>-1,2</x></r>", keys, "spreadsheet: true"), "\u{FEFF}'@a\n\"'-1,2\"\n");
}

#[test]
fn json_keeps_null_and_empty_apart() {
    let xml = r#"<r><x><a/></x><x><a>"\</a><b>é</b></x></r>"#;
    let rows = [r#"{"a":"","b":null}"#, r#"{"a":"\"\\","b":"é"}"#];
    assert_eq!(printed(xml, TEXTS, r#"format: "jsonl""#), rows.join("\n") + "\n");
    assert_eq!(printed(xml, TEXTS, r#"format: "json""#), format!("[\n{}\n]\n", rows.join(",\n")));
    assert_eq!(printed("<r/>", TEXTS, r#"format: "json""#), "[\n]\n");
}

#[test]
fn arrow_and_parquet_hold_the_same_typed_table() {
    let nested = format!(r#"{FAMILY}, outputs: [(path: "out.arrow", nest: true), (path: "out.parquet", nest: true)]"#);
    let typed = format!(r#"{TYPED}, outputs: [(path: "out.arrow"), (path: "out.parquet")]"#);
    for (xml, keys, shape) in [(TYPED_XML, &typed, (3, 8)), ("<r/>", &typed, (0, 8)), (FAMILY_XML, &nested, (3, 2))] {
        let folder = folder(xml, keys);
        folder.succeeds(&["run", "step.ron"]);
        let table = typed_table(&folder, "out.arrow");
        assert_eq!((table.num_rows(), table.num_columns()), shape);
        assert_eq!(table.columns(), typed_table(&folder, "out.parquet").columns());
    }
}

#[test]
fn many_batches_give_the_same_files_on_any_number_of_threads() {
    let row = |n: usize| format!(r#"<o id="{n},">{}</o>"#, format!(r#"<l s="{n}"><t v="{n}"/></l>"#).repeat(n % 3));
    let folder = folder(&format!("<r>{}</r>", (0..20_000).map(row).collect::<String>()), FAMILY);
    let run = |threads| {
        let outputs = ["-o", "out.json", "-o", "out.parquet", "-o", "out.arrow", "-o", "-", "--threads", threads];
        let nested = folder.succeeds(&[&["run", "step.ron"], &outputs[..]].concat());
        let lines = typed_table(&folder, "out.lines.parquet");
        assert_eq!(lines.columns(), typed_table(&folder, "out.lines.arrow").columns());
        (nested, folder.read("out.json"), lines)
    };
    let (nested, json, lines) = run("1");
    for (n, line) in nested.lines().skip(1).enumerate() {
        let item = format!(r#"{{""s"":""{n}"",""taxes"":[{{""v"":{n}}}]}}"#);
        let list = if n % 3 == 0 { "[]".into() } else { format!("\"[{}]\"", vec![item; n % 3].join(",")) };
        assert_eq!(line, format!("\"{n},\",{list}"));
    }
    assert_eq!((nested.lines().count(), json.matches("},\n").count(), lines.num_rows()), (20_001, 19_999, 19_999));
    assert!(run("4") == (nested, json, lines));
}

#[test]
fn child_tables_go_beside_their_parent_unless_they_have_an_output() {
    let folder = folder(FAMILY_XML, FAMILY);
    folder.succeeds(&["run", "step.ron", "-o", "rest=out.csv"]);
    let tables = ["_row,id\n1,A\n2,B\n3,C\n", "_row,_parent,s\n1,1,p\n2,1,q\n3,3,r\n", "_parent,v\n1,1\n1,2\n3,3\n"];
    assert_eq!(["out.csv", "out.lines.csv", "out.taxes.csv"].map(|name| folder.read(name)), tables);

    let rows = folder.succeeds(&["run", "step.ron", "-o", "lines=l.csv"]);
    assert_eq!([rows, folder.read("l.csv"), folder.read("l.taxes.csv")], tables);
    assert_eq!(folder.succeeds(&["run", "step.ron", "-o", "lines="]), "id\nA\nB\nC\n");
}

#[test]
fn a_nested_row_keeps_its_own_key_for_a_child_table_that_is_written_apart() {
    let folder = folder(FAMILY_XML, FAMILY);
    let nested = folder.succeeds(&["run", "step.ron", "--format", "jsonl", "-o", "taxes=taxes.jsonl"]);
    let expected = [
        r#"{"id":"A","lines":[{"_row":1,"s":"p"},{"_row":2,"s":"q"}]}"#,
        r#"{"id":"B","lines":[]}"#,
        r#"{"id":"C","lines":[{"_row":3,"s":"r"}]}"#,
    ];
    assert_eq!(Vec::from_iter(nested.lines()), expected);
    assert_eq!(folder.read("taxes.jsonl").lines().last(), Some(r#"{"_parent":3,"v":3}"#));
}

#[test]
fn nested_rows_follow_a_parent_that_is_repeated_or_rejected() {
    let xml = r#"<r><o n="1"><d><i>a</i><i>b</i></d><l s="p"/></o><o n="x"><d/><l s="q"/></o><o n="3"><d/><l s="r"/></o></r>"#;
    let keys = r#"content: Xml(location: "r/o"), fields: [(name: "n", position: "@n", type: Integer), (name: "d", position: "d", type: Xml)],
        tables: [(name: "lines", location: "l", fields: [(name: "s", position: "@s")])],
        operations: [Parse(column: "d", location: "d/i", fields: [(name: "i", position: ".")])]"#;
    let rows = folder(xml, keys).succeeds(&["run", "step.ron", "--format", "jsonl", "-o", "rejects="]);
    let expected = [(1, r#""a""#, "p"), (1, r#""b""#, "p"), (3, "null", "r")];
    assert_eq!(
        rows,
        expected.map(|(n, i, s)| format!("{{\"n\":{n},\"i\":{i},\"lines\":[{{\"s\":\"{s}\"}}]}}\n")).concat()
    );
}

#[test]
fn two_ports_never_share_a_file_by_accident() {
    let folder = folder(FAMILY_XML, FAMILY);
    std::fs::create_dir(folder.path("sub")).unwrap();
    for second in ["rejects=sub/../out.csv", "rejects=out.lines.csv", "rest=out.csv"] {
        folder.fails(&["run", "step.ron", "-o", "out.csv", "-o", second], &["its own path"]);
    }
    folder.fails(&["run", "step.ron", "-o", "rejects=-"], &["standard output"]);
    folder.fails(&["run", "step.ron", "-o", "line=l.csv"], &["`lines`"]);
    assert!(!folder.path("out.csv").exists());
}

#[test]
fn a_workbook_has_typed_cells_and_text_stays_text() {
    let folder = folder(TYPED_XML, TYPED);
    folder.succeeds(&["run", "step.ron", "-o", "out.xlsx"]);
    let rows = sheet(&folder, 1);
    assert_eq!(rows[1], ["s:=1+1", "n:-42", "n:3.14159", "n:10.5", "b:1", "n:45322", "n:45322.5", "s:p; q"]);
    let past_limits =
        ["s:007", "s:1234567890123456", "s:12345678901234567.89", "s:1899-12-31", "s:2024-01-31T12:00:00.000001"];
    assert_eq!((&rows[2][..5], rows.len()), (&past_limits.map(String::from)[..], 4));
    assert!(workbook_part(&folder, "worksheets/sheet1").contains(r#"state="frozen""#));
    assert!(workbook_part(&folder, "styles").contains(r#"formatCode="yyyy""#));
}

#[test]
fn a_workbook_has_a_sheet_for_each_port_and_keeps_long_texts() {
    let long = "0123456789😀".repeat(4000);
    let folder = folder(&FAMILY_XML.replace("\"B\"", &format!("\"{long}\"")), FAMILY);
    let outcome = folder.call(&["run", "step.ron", "-o", "out.xlsx", "-o", "rejects=./out.xlsx"]);
    assert!(outcome.status == 0 && outcome.stderr.contains("32767"), "{outcome:?}");
    let workbook = workbook_part(&folder, "workbook");
    let names: Vec<_> = workbook.split("<sheet name=\"").skip(1).flat_map(|rest| rest.split('"').next()).collect();
    assert_eq!(names, ["test", "lines", "taxes", "rejects", "long texts", "contents"]);
    assert_eq!(sheet(&folder, 6)[3], ["s:taxes", "n:3", "n:2", "s:lines", "s:_parent is the _row of lines"]);
    assert_eq!(sheet(&folder, 3)[3], ["n:3", "n:3"]);
    assert!(sheet(&folder, 1)[2][1].ends_with("on sheet \"long texts\"]"));
    let parts = sheet(&folder, 5);
    assert_eq!(parts[2][..3], ["s:test", "s:B3", "n:2"]);
    assert_eq!(parts[1..].iter().map(|row| &row[3][2..]).collect::<String>(), long);
}

#[test]
fn a_workbook_is_ready_to_be_filtered_and_starts_with_the_main_sheet() {
    let step =
        r#"content: Xml(location: "r/x"), fields: [(name: "sum", position: "@sum", type: Decimal, precision: 2)]"#;
    let folder = folder("<r><x sum='1250.5'/><x sum='3'/></r>", step);
    folder.succeeds(&["run", "step.ron", "-o", "rejects=out.xlsx", "-o", "out.xlsx"]);
    assert_eq!(sheet(&folder, 1), [["s:sum"], ["n:1250.5"], ["n:3"]]);
    assert!(workbook_part(&folder, "worksheets/sheet1").contains(r#"<autoFilter ref="A1:A3""#));
    assert!(workbook_part(&folder, "worksheets/sheet3").contains(r#"location="'rejects'!A1""#));
    let styles = workbook_part(&folder, "styles");
    assert!(styles.contains(r##"formatCode="#,##0.00""##) || styles.contains(r#"numFmtId="4""#), "{styles}");
}

#[test]
fn a_workbook_writes_a_list_plainly_where_that_is_unambiguous() {
    let xml = "<r><x><a>p</a><a>q r</a></x><x><a>p; q</a></x><x><a>[1]</a></x><x><a/><a>p</a></x><x><a> p</a></x></r>";
    let folder = folder(xml, r#"content: Xml(location: "r/x"), fields: [(name: "a", position: "a", many: List)]"#);
    folder.succeeds(&["run", "step.ron", "-o", "out.xlsx"]);
    assert_eq!(
        sheet(&folder, 1).concat()[1..],
        ["s:p; q r", r#"s:["p; q"]"#, r#"s:["[1]"]"#, r#"s:["","p"]"#, r#"s:[" p"]"#]
    );
}

#[test]
fn a_database_keeps_whole_values() {
    let folder = folder(TYPED_XML, TYPED);
    folder.succeeds(&["run", "step.ron", "-o", "out.db"]);
    let rows = query(&folder, "SELECT * FROM test");
    assert_eq!(
        rows[0],
        r#"'=1+1' Integer(-42) Real(3.14159) '10.5' Integer(1) '2024-01-31' '2024-01-31T12:00:00' '["p","q"]'"#
    );
    assert!(rows[1].starts_with("'007' Integer(1234567890123456) Null '12345678901234567.89' Null"), "{rows:?}");
}

#[test]
fn a_run_replaces_its_own_tables_in_a_database_and_keeps_the_others() {
    let folder = folder(FAMILY_XML, &FAMILY.replace(r#"name: "id""#, r#"name: "a\"); DROP TABLE mine; --""#));
    let earlier = "CREATE TABLE test (k INTEGER PRIMARY KEY); INSERT INTO test VALUES (9);
        CREATE TABLE mine (k REFERENCES test ON DELETE CASCADE); INSERT INTO mine VALUES (9);
        CREATE INDEX test_by_row ON mine (k)";
    Connection::open(folder.path("out.db")).unwrap().execute_batch(earlier).unwrap();
    for _ in 0..2 {
        folder.succeeds(&["run", "step.ron", "-o", "out.db", "--force"]);
        assert_eq!(query(&folder, "SELECT * FROM mine"), ["Integer(9)"]);
        assert_eq!(query(&folder, "SELECT * FROM test"), ["Integer(1) 'A'", "Integer(2) 'B'", "Integer(3) 'C'"]);
        let indexed = query(&folder, "SELECT tbl_name FROM sqlite_schema WHERE type = 'index' ORDER BY 1");
        assert_eq!(indexed, ["'mine'", "'test'", "'test_lines'", "'test_lines'", "'test_taxes'"]);
    }
    folder.write("notes.db", "These are notes, and no database.");
    folder.fails(&["run", "step.ron", "-o", "notes.db"], &["notes.db", "not a database"]);
    folder.fails(&["run", "step.ron", "--format", "sqlite"], &["only be written to a file"]);
}

#[test]
fn parquet_rows_stay_in_order_across_row_groups() {
    let cell = |n: usize| format!("{n:05}").repeat(2000);
    let rows: String = (0..4000).map(|n| format!("{n},{}\n", cell(n))).collect();
    let folder = Folder::new();
    folder.write("a.csv", rows).step(r#"files: [(path: "a.csv")], content: Delimited(names: "n,text")"#);
    folder.succeeds(&["run", "step.ron", "-o", "out.parquet", "-o", "out.arrow", "--threads", "3"]);
    let file = ParquetRecordBatchReaderBuilder::try_new(File::open(folder.path("out.parquet")).unwrap()).unwrap();
    assert!(file.metadata().num_row_groups() > 1);
    assert!(typed_table(&folder, "out.parquet").columns() == typed_table(&folder, "out.arrow").columns());
}
