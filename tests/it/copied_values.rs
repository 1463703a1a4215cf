//! A large value that many rows share leaves the engine in small batches.

use arrow_array::{Array, RecordBatch, cast::AsArray, types::Int64Type};
use xmlstep::{Choice, Plan, Progress, Step, Tap, files::Source, step::Context};

use crate::folder::Folder;

/// The copies of one invoice's PDF take 40 MB.
const PDF_BYTES: usize = 500_000;
const LINES: usize = 80;
const MAX_BATCH_BYTES: usize = 20_000_000;

const NUMBER: &str = r#"(name: "n", position: "@n", type: Integer)"#;
const INVOICES: &str = r#"content: Xml(location: "r/i"),
    fields: [(name: "pdf", position: "pdf"), (name: "doc", position: ".", type: Xml)]"#;

/// Invoices `a` and `b`. `layout` gets the element `pdf`, which is all that letter, and the lines.
fn invoices(layout: impl Fn(String, String) -> String) -> String {
    let lines: String = (0..LINES).map(|n| format!("<l n='{n}'/>")).collect();
    let invoice = |letter: &str| layout(format!("<pdf>{}</pdf>", letter.repeat(PDF_BYTES)), lines.clone());
    format!("<r><i>{}</i><i>{}</i></r>", invoice("a"), invoice("b"))
}

fn pdf_first() -> String {
    invoices(|pdf, lines| pdf + &lines)
}

fn plan(document: &str, keys: &str) -> Plan {
    let step = Step::from_ron(&format!(r#"Step(version: 2, name: "s", {keys})"#)).unwrap();
    Plan::new(&step, &Context::default(), vec![Source::from_bytes("a.xml", document.as_bytes())]).unwrap()
}

/// What `describe` says of each row of a port. It must be the same on one and two threads, with or without rejects.
fn read(document: &str, keys: &str, port: &str, describe: fn(&RecordBatch, usize) -> String) -> Vec<String> {
    let [first, second] = [(1, false), (2, true)].map(|(threads, rejects)| {
        let choice = Choice { port: Some(port.into()), nest: port == "rows", threads, rejects, strict: false };
        let mut rows = Vec::new();
        for batch in &Tap::new(plan(document, keys), choice).unwrap() {
            let batch = batch.unwrap();
            let bytes: usize = batch.columns().iter().map(|it| it.to_data().get_slice_memory_size().unwrap()).sum();
            assert!(bytes < MAX_BATCH_BYTES, "{bytes}");
            rows.extend((0..batch.num_rows()).map(|row| describe(&batch, row)));
        }
        rows
    });
    assert_eq!(first, second);
    first
}

fn text<'a>(batch: &'a RecordBatch, column: &str, row: usize) -> &'a str {
    batch[column].as_string::<i32>().value(row)
}

fn letter(pdf: &str) -> &str {
    assert_eq!(pdf, pdf[..1].repeat(PDF_BYTES));
    &pdf[..1]
}

fn letter_and_number(batch: &RecordBatch, row: usize) -> String {
    format!("{}{}", letter(text(batch, "pdf", row)), batch["n"].as_primitive::<Int64Type>().value(row))
}

/// `a0`, `a1` and so on, and then `b0`.
fn all_lines() -> Vec<String> {
    ["a", "b"].iter().flat_map(|letter| (0..LINES).map(move |n| format!("{letter}{n}"))).collect()
}

#[test]
fn a_value_from_an_ancestor_may_stand_before_or_after_its_rows() {
    let step = format!(r#"content: Xml(location: "r/i/l"), fields: [{NUMBER}, (name: "pdf", position: "../pdf")]"#);
    for document in [pdf_first(), invoices(|pdf, lines| format!("{lines}<pad>{pdf}{pdf}</pad>{pdf}"))] {
        assert_eq!(read(&document, &step, "rows", letter_and_number), all_lines());
    }
}

#[test]
fn a_list_counts_the_bytes_of_its_items() {
    let step = r#"content: Xml(location: "r/i/l"), fields: [(name: "pdf", position: "../pdf", many: List)]"#;
    let describe = |batch: &RecordBatch, row| {
        letter(batch["pdf"].as_list::<i32>().value(row).as_string::<i32>().value(0)).to_owned()
    };
    assert_eq!(read(&pdf_first(), step, "rows", describe).concat(), "a".repeat(LINES) + &"b".repeat(LINES));
}

#[test]
fn a_value_that_repeats() {
    let document = invoices(|pdf, lines| lines.replacen("/>", &format!(">{pdf}</l>"), 1));
    let step =
        format!(r#"content: Xml(location: "r/i/l"), fields: [{NUMBER}, (name: "pdf", position: "pdf", repeat: true)]"#);
    assert_eq!(read(&document, &step, "rows", letter_and_number), all_lines());
}

#[test]
fn child_rows_are_nested_a_few_parents_at_a_time() {
    let parents: String = (0..LINES).map(|n| format!("<i n='{n}'><l/></i>")).collect();
    let document = format!("<r><pdf>{}</pdf>{parents}</r>", "a".repeat(PDF_BYTES));
    let step = format!(
        r#"content: Xml(location: "r/i"), fields: [{NUMBER}],
        tables: [(name: "lines", location: "l", fields: [(name: "pdf", position: "../../pdf")])]"#
    );
    let describe = |batch: &RecordBatch, row| {
        let lines = batch["lines"].as_list::<i32>().value(row);
        assert_eq!(lines.len(), 1);
        let pdf = lines.as_struct()["pdf"].as_string::<i32>().value(0);
        format!("{}{}", letter(pdf), batch["n"].as_primitive::<Int64Type>().value(row))
    };
    assert_eq!(read(&document, &step, "rows", describe), all_lines()[..LINES]);
}

#[test]
fn the_texts_of_rejected_rows() {
    let document = pdf_first().replace("n='", "n='?");
    let from_ancestor =
        format!(r#"content: Xml(location: "r/i/l"), fields: [(name: "pdf", position: "../pdf"), {NUMBER}]"#);
    let from_parent = format!(
        r#"content: Xml(location: "r/i"), fields: [(name: "pdf", position: "pdf")],
        tables: [(name: "lines", location: "l", fields: [{NUMBER}])]"#
    );
    let describe = |batch: &RecordBatch, row| {
        format!("{}{}", letter(text(batch, "pdf", row)), &batch.column(1).as_string::<i32>().value(row)[1..])
    };
    for step in [from_ancestor, from_parent] {
        assert_eq!(read(&document, &step, "rejects", describe), all_lines());
    }
}

#[test]
fn parse_and_extract_copy_the_other_columns() {
    let parse = format!(r#"{INVOICES}, operations: [Parse(column: "doc", location: "i/l", fields: [{NUMBER}])]"#);
    assert_eq!(read(&pdf_first(), &parse, "rows", letter_and_number), all_lines());

    let extract =
        format!(r#"{INVOICES}, operations: [Extract(column: "doc", ports: [(name: "n", nodes: ["i/l/@n"])])]"#);
    let describe = |batch: &RecordBatch, row| format!("{}{}", letter(text(batch, "pdf", row)), text(batch, "doc", row));
    assert_eq!(read(&pdf_first(), &extract, "n", describe), all_lines());
}

#[test]
fn an_operation_gives_each_copy_of_a_cell_its_result() {
    let folder = Folder::new();
    let invoice = |head, lines| format!("<i><h>{head}</h>{lines}</i>");
    let invoices = [
        invoice("<k>1</k><k>2</k><m>x</m>", "<l n='1'/><l n='2'/>"),
        invoice("<k>?</k>", "<l n='3'/><l n='4'/>"),
        invoice("", "<l n='5'/>"),
    ];
    folder.write("a.xml", format!("<r>{}</r>", invoices.concat())).step(&format!(
        r#"content: Xml(location: "r/i/l"), fields: [{NUMBER}, (name: "h", position: "../h", type: Xml)],
        operations: [Extract(column: "h", ports: [(name: "m", nodes: ["h/m"])]),
            Parse(column: "h", location: "h/k", fields: [(name: "k", position: ".", type: Integer)])]"#
    ));
    folder.succeeds(&["run", "step.ron", "-o", "out.csv", "-o", "m=m.csv", "-o", "rejects=bad.csv"]);
    assert_eq!(folder.read("out.csv"), "n,k\n1,1\n1,2\n2,1\n2,2\n5,\n");
    assert_eq!(folder.read("m.csv"), "n,h\n1,<m>x</m>\n2,<m>x</m>\n");
    assert_eq!(folder.read("bad.csv").lines().skip(1).map(|line| &line[..1]).collect::<String>(), "34");
}

fn parse_and_to_xml(then: &str) -> String {
    format!(
        r#"{INVOICES}, operations: [Parse(column: "doc", location: "i/l", fields: [(name: "n", position: "@n")]),
            ToXml(column: "x"), {then}]"#
    )
}

#[test]
fn to_xml_writes_a_few_copies_at_a_time() {
    let describe = |batch: &RecordBatch, row| {
        let element = text(batch, "x", row).strip_prefix("<record><pdf>").unwrap();
        let (pdf, number) = element.strip_suffix("</n></record>").unwrap().split_once("</pdf><n>").unwrap();
        format!("{}{number}", letter(pdf))
    };
    assert_eq!(read(&pdf_first(), &parse_and_to_xml(""), "rows", describe), all_lines());
}

#[test]
fn a_row_that_fails_on_its_last_copy_gives_none_of_its_rows() {
    let invoice = |id, last| {
        let pdf = "a".repeat(PDF_BYTES);
        format!("<i><pdf>{pdf}</pdf><c>{id}</c>{}<l n='{last}'/></i>", "<l n='1'/>".repeat(9))
    };
    let operations = parse_and_to_xml(
        r#"Extract(column: "x", ports: [(name: "pdfs", nodes: ["record/pdf"])]),
        Parse(column: "x", location: "record", fields: [(name: "n", position: "n", type: Integer)])"#,
    );
    let folder = Folder::new();
    folder.write("a.xml", format!("<r>{}{}</r>", invoice("A", "?"), invoice("B", "2")));
    folder
        .step(&format!(r#"{operations}, tables: [(name: "c", location: "c", fields: [(name: "c", position: ".")])]"#));
    folder.succeeds(&["run", "step.ron", "-o", "out.csv", "-o", "pdfs=pdfs.csv", "-o", "rejects=bad.csv"]);
    assert_eq!(folder.read("out.csv"), format!("_row,n\n{}2,2\n", "2,1\n".repeat(9)));
    assert_eq!(folder.read("out.c.csv"), "_parent,c\n2,B\n");
    assert_eq!(folder.read("pdfs.csv").lines().skip(1).map(|line| &line[..1]).collect::<String>(), "2".repeat(10));
    assert_eq!(folder.read("bad.csv").lines().count(), 2);
}

#[test]
fn a_preview_keeps_fewer_rows_if_they_are_large() {
    let step = format!(r#"content: Xml(location: "r/i/l"), fields: [{NUMBER}, (name: "pdf", position: "../pdf")]"#);
    let preview = plan(&pdf_first(), &step).preview(1000, &Progress::default());
    let batches = preview.ports[0].1.iter().map(|batch| &batch.records);
    let rows: Vec<String> =
        batches.flat_map(|batch| (0..batch.num_rows()).map(|row| letter_and_number(batch, row))).collect();
    assert!(!preview.complete && (20..LINES).contains(&rows.len()), "{}", rows.len());
    assert_eq!(rows, all_lines()[..rows.len()]);
}

#[test]
fn each_copy_of_a_fault_has_only_the_start_of_its_text() {
    let step = r#"content: Xml(location: "r/i/l"), fields: [(name: "pdf", position: "../pdf", type: Integer)]"#;
    let preview = plan(&pdf_first(), step).preview(1000, &Progress::default());
    let faults = preview.ports[0].1.iter().flat_map(|batch| &batch.faults);
    let texts: Vec<String> = faults.map(|fault| fault.error.value.clone().unwrap()).collect();
    assert_eq!(texts, ["a", "b"].map(|letter| vec![letter.repeat(256) + "…"; LINES]).concat());
}
