//! What every store must do.

use std::io::{Cursor, Write};

use zip::{CompressionMethod, ZipWriter, write::SimpleFileOptions};

use super::{Bench, ROWS, document, table};

/// Makes a test of each case, on the bench that an expression gives.
macro_rules! on_store {
    ($bench:expr $(, $attribute:meta)?) => {
        on_store!(@each [$($attribute)?] $bench; chooses_files_as_on_this_machine reads_large_files_whole
            reads_many_small_files_in_order reads_archives reads_schemas_and_dtds_beside_the_data
            writes_all_or_nothing writes_large_and_empty_files keeps_a_databases_other_tables
            refuses_what_is_in_the_way empties_earlier_unread_values);
    };
    (@each $attributes:tt $bench:expr; $($case:ident)+) => {
        $(on_store!(@one $attributes $bench; $case);)+
    };
    (@one [$($attribute:meta)?] $bench:expr; $case:ident) => {
        #[test]
        $(#[$attribute])?
        fn $case() {
            $crate::remote::suite::$case(&$bench);
        }
    };
}
pub(super) use on_store;

pub fn chooses_files_as_on_this_machine(bench: &Bench) {
    let odd = "in/b +&=%20#é'.xml";
    for (number, name) in
        ["in/a/deep.xml", "in/a.xml", odd, "in/draft.xml", "in/notes.txt", "in/._a.xml"].iter().enumerate()
    {
        bench.put(name, document(number..number + 1));
    }
    bench.put("input.xml", "not in the folder");
    bench.step(&format!(
        r#"files: [(path: "URL/in", wildcard: "*.xml", exclude: "draft*", subfolders: true), (path: "URL/in/a.xml"),
            (path: "URL/none", required: false)], filename_field: "file", {ROWS}"#
    ));
    assert_eq!(bench.succeeds("files step.ron"), format!("URL/in/a/deep.xml\nURL/in/a.xml\nURL/{odd}\n"));
    assert_eq!(bench.succeeds("run step.ron"), format!("v,file\n0,URL/in/a/deep.xml\n1,URL/in/a.xml\n2,URL/{odd}\n"));
    assert_eq!(bench.succeeds("files step.ron -i URL/in/"), format!("URL/in/a.xml\nURL/{odd}\nURL/in/draft.xml\n"));
    assert_eq!(bench.succeeds("files step.ron -i URL/in/**/d*.xml"), "URL/in/a/deep.xml\nURL/in/draft.xml\n");
    assert!(bench.succeeds("discover URL/in").contains(r#"(path: "URL/in")"#));
    bench.fails("run step.ron -i URL/in/none.xml", "URL/in/none.xml: there is no such file or folder");
}

pub fn reads_large_files_whole(bench: &Bench) {
    let mut packed = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
    packed.write_all(document(80_000..80_010).as_bytes()).unwrap();
    bench.put("in/a.xml", document(0..80_000)).put("in/b.xml.gz", packed.finish().unwrap()).step(ROWS);
    assert!(bench.succeeds("run step.ron -i URL/in") == table(0..80_010));
    // Unlike XML, a flat file that is cut short looks whole.
    assert!(bench.put("a.csv", table(0..80_000)).succeeds("convert URL/a.csv") == table(0..80_000));
}

pub fn reads_many_small_files_in_order(bench: &Bench) {
    (0..40).for_each(|number| _ = bench.put(&format!("in/{number:02}.xml"), document(number..number + 1)));
    assert_eq!(bench.step(ROWS).succeeds("run step.ron -i URL/in"), table(0..40));
}

pub fn archive(members: &[(&str, String)]) -> Vec<u8> {
    let mut archive = ZipWriter::new(Cursor::new(Vec::new()));
    for (name, content) in members {
        archive.start_file(*name, SimpleFileOptions::default().compression_method(CompressionMethod::Stored)).unwrap();
        archive.write_all(content.as_bytes()).unwrap();
    }
    archive.finish().unwrap().into_inner()
}

pub fn reads_archives(bench: &Bench) {
    bench
        .put("in/all.zip", archive(&[("b/b.xml", document(50_000..50_002)), ("a.xml", document(0..50_000))]))
        .step(ROWS);
    assert!(bench.succeeds("run step.ron -i URL/in") == table(0..50_002));
    assert_eq!(bench.succeeds("run step.ron -i URL/in/all.zip/b/b.xml"), table(50_000..50_002));
    bench.fails("run step.ron -i URL/in --format csv -o URL/in/all.zip", "the output is also an input");
}

pub fn schema(content: &str) -> String {
    format!(r#"<schema xmlns="http://www.w3.org/2001/XMLSchema">{content}</schema>"#)
}

pub fn reads_schemas_and_dtds_beside_the_data(bench: &Bench) {
    let root =
        r#"<element name="r"><complexType><sequence><element name="x" type="int"/></sequence></complexType></element>"#;
    let elsewhere = format!("{}/elsewhere", bench.server.address);
    bench.put("in/a b.xsd", schema(&format!(r#"<include schemaLocation="{elsewhere}/next.xsd"/>"#)));
    bench.put("in/next.xsd", schema(r#"<include schemaLocation="../common/root.xsd"/>"#));
    bench.put("common/root.xsd", schema(root)).put("in/r.dtd", r#"<!ENTITY n "7">"#).put("bad.xml", "<r><y/></r>");
    bench.put("in/a.xml", format!(r#"<!DOCTYPE r SYSTEM "{elsewhere}/r.dtd"><r><x>&n;</x></r>"#));
    bench.step(&ROWS.replace("Xml(", r#"Xml(xsd: "URL/in/a b.xsd", "#));
    assert_eq!(bench.succeeds("run step.ron -i URL/in"), table(7..8));
    bench.fails("run step.ron -i URL/bad.xml", "URL/bad.xml:1:");
    assert!(!bench.server.calls().iter().any(|call| call.path.contains("elsewhere")));

    // Nor does a remote schema lead to this machine's files.
    let local = bench.local.write("root.xsd", schema(root)).path("root.xsd");
    bench.put("in/next.xsd", schema(&format!(r#"<include schemaLocation="{}"/>"#, local.display())));
    bench.fails("run step.ron -i URL/in", "the schema needs");
}

pub fn writes_all_or_nothing(bench: &Bench) {
    let child = r#"tables: [(name: "again", location: "y", fields: [(name: "w", position: ".")])]"#;
    let outputs = r#"outputs: [(path: "URL/out/a +é.csv"), (path: "local.jsonl")]"#;
    bench.put("out/other.txt", "other").step(&format!("{ROWS}, {child}, {outputs}"));
    let files = || (bench.shelf.names("out"), bench.shelf.get("out/a +é.csv"), bench.local.read("local.jsonl"));
    for numbers in [0..5, 5..7] {
        bench.local.write("a.xml", document(numbers));
        bench.succeeds("run step.ron");
    }
    let before = files();
    assert_eq!(before.0, ["a +é.again.csv", "a +é.csv", "other.txt"]);
    assert_eq!(String::from_utf8_lossy(&before.1).lines().map(|row| &row[row.len() - 1..]).collect::<String>(), "v56");

    bench.local.write("a.xml", "<r><x>8</x><x>nine</x></r>");
    bench.fails("run step.ron", "nine");
    bench.fails("run step.ron --format csv -o URL/out", "the output is a folder");
    assert_eq!(files(), before);
}

pub fn writes_large_and_empty_files(bench: &Bench) {
    // More than two parts for S3, and two fragments for Graph.
    let rows: Vec<String> = (0..22).map(|number| format!("{number:04}").repeat(1 << 18)).collect();
    bench.local.write("a.xml", format!("<r><x>{}</x></r>", rows.join("</x><x>")));
    bench
        .put("out/a.jsonl", "earlier")
        .step(&ROWS.replace(", type: Integer", ""))
        .succeeds("run step.ron -o URL/out/a.csv");
    assert!(bench.shelf.get("out/a.csv") == format!("v\n{}\n", rows.join("\n")).as_bytes());

    bench.local.write("a.xml", "<r><x/></r>");
    bench.step(&format!("skip: 1, {ROWS}")).succeeds("run step.ron -o URL/out/a.jsonl");
    assert_eq!(bench.shelf.get("out/a.jsonl"), b"");
}

pub fn keeps_a_databases_other_tables(bench: &Bench) {
    let (path, open) = (bench.local.path("a.sqlite"), |path| rusqlite::Connection::open(path).unwrap());
    open(&path).execute_batch("CREATE TABLE mine (v); INSERT INTO mine VALUES (100)").unwrap();
    bench.put("day=1.sqlite", std::fs::read(&path).unwrap()).put("a.xml", document(1..4)).step(ROWS);
    bench.succeeds("run step.ron -i URL/a.xml -o URL/day=1.sqlite");
    bench.local.write("a.sqlite", bench.shelf.get("day=1.sqlite"));
    let sum = "SELECT (SELECT v FROM mine) + (SELECT sum(v) FROM test)";
    assert_eq!(open(&path).query_row(sum, [], |row| row.get(0)), Ok(106));
}

pub fn refuses_what_is_in_the_way(bench: &Bench) {
    let path = bench.local.path("a.db");
    rusqlite::Connection::open(&path).unwrap().execute_batch("CREATE TABLE test (customer)").unwrap();
    let mut workbook = rust_xlsxwriter::Workbook::new();
    workbook.add_worksheet().set_name("Budget").unwrap();
    bench.put("out/a.db", std::fs::read(&path).unwrap()).put("out/a.xlsx", workbook.save_to_buffer().unwrap());
    bench.put("out/a.lines.csv", "_parent,n\n1,2\n").step(ROWS).local.write("a.xml", document(1..4));

    let run = "run step.ron -o URL/out/a.csv -o URL/out/a.db -o URL/out/a.xlsx";
    let refusal = bench.call(run).stderr;
    assert!(["a.lines.csv", "customer", "Budget", "--force"].iter().all(|word| refusal.contains(word)), "{refusal}");
    let forced = bench.call(&format!("{run} --force"));
    assert!(forced.status == 0 && forced.stderr.contains("warning: URL/out/a.lines.csv"), "{forced:?}");
    bench.succeeds("run step.ron -o URL/out/a.db -o URL/out/a.xlsx");
}

pub fn empties_earlier_unread_values(bench: &Bench) {
    bench.put("out/other.csv", "").step(&format!("unread: Keep, {ROWS}"));
    let header = "file,line,_row,path,value\n";
    for (attribute, rows) in [("new='2'", "a.xml,1,1,r/x/@new,2\n"), ("", "")] {
        bench.local.write("a.xml", format!("<r><x {attribute}>1</x></r>"));
        bench.succeeds("run step.ron -o URL/out/a.csv");
        assert_eq!(bench.shelf.get("out/a.unread.csv"), [header, rows].concat().as_bytes());
    }
}
