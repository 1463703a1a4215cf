//! Random operations on random documents, against the same work done on a tree or without an operation.

use std::collections::HashSet;

use roxmltree::{Document, Node};

use super::{
    Check,
    outcome::{WHOLE, json_rows, plan, read},
    reference::{self, JsonRow, JsonTables},
    tape::Tape,
};
use crate::{
    Preview, Progress, Step,
    rows::OnFault,
    step::{Content, ExtractPort, Field, Many, Operation, Type, Xml},
    xpath::NameRules,
};

pub const CHECK: Check = Check { name: "operations", run, samples: &[] };

fn run(choices: &[u8]) {
    let mut tape = Tape(choices.iter());
    match tape.below(5) {
        0 => parse_reads_a_cell_as_a_step_reads_a_file(&mut tape),
        1 => extract_moves_each_node_and_leaves_the_rest(&mut tape),
        2 => extract_gives_the_same_on_a_tree(&mut tape),
        3 => a_row_that_fails_takes_its_descendants_along(&mut tape),
        _ => each_stage_of_a_preview_is_the_preview_of_a_shorter_step(&mut tape),
    }
}

fn xml_field() -> Field {
    Field { kind: Type::Xml, ..Field::new("xml", ".") }
}

/// A step with one row for each document, which has the whole document in its one column.
fn whole_documents(operation: Operation) -> Step {
    let content = Content::Xml(Xml { location: "r".into(), ..Xml::default() });
    Step { content, fields: vec![xml_field()], operations: vec![operation], ..Step::default() }
}

fn parse(location: &str, outermost: bool, fields: Vec<Field>) -> Operation {
    Operation::Parse {
        column: "xml".into(),
        location: location.into(),
        outermost,
        fields,
        complete: false,
        left_out: Vec::new(),
        off: false,
    }
}

fn extract(node: &str, outermost: bool) -> Operation {
    let nodes = vec![node.into()];
    extract_to(vec![ExtractPort { name: "nodes".into(), nodes, outermost, keep_namespace: true, keep_tags: false }])
}

fn extract_to(ports: Vec<ExtractPort>) -> Operation {
    Operation::Extract { column: "xml".into(), ports, off: false }
}

/// It fails on each row whose attribute `k` is no whole number.
fn fragile_parse() -> Operation {
    parse("*", false, vec![Field { kind: Type::Integer, ..Field::new("k", "@k") }])
}

fn parse_reads_a_cell_as_a_step_reads_a_file(tape: &mut Tape) {
    let (threads, block_size) = tape.cut();
    let mut direct = Step { tables: Vec::new(), skip: 0, limit: 0, ..tape.step() };
    direct.content.as_xml_mut().unwrap().namespaces.clear();
    let documents = [tape.document(), tape.document(), tape.document()];

    let mut expected = Vec::new();
    for document in documents.chunks(1) {
        let rows = reference::read(&direct, document).swap_remove(0);
        if rows.is_empty() {
            expected.push(vec!["null".to_owned(); direct.fields.len()]);
        }
        expected.extend(rows);
    }
    let xml = direct.content.as_xml().unwrap();
    let step = whole_documents(parse(&xml.location, xml.outermost, direct.fields.clone()));
    let found = read(&step, &documents, OnFault::Stop, threads, block_size).unwrap().tables;
    assert_eq!(found[0], expected, "{}\n{documents:#?}", step.to_ron());
}

fn extract_moves_each_node_and_leaves_the_rest(tape: &mut Tape) {
    let node = tape.pick(&["r/x", "//a", "r/*/b", "r//x", "//g/*", "r/p:a", "r//a[@k='1']", "r/*[2]", "//x[a]"]);
    let outermost = tape.pick(&[false, true]);
    let text = tape.document();
    let document = Document::parse(&text).unwrap();
    let nodes = reference::rows(&NameRules::default(), document.root(), node, outermost);

    let found = read(&whole_documents(extract(node, outermost)), &[&text], OnFault::Stop, 1, WHOLE).unwrap().tables;
    let describe_cell = |row: &JsonRow| {
        // These cells have no character whose escape RON would read differently from JSON.
        let markup: String = ron::from_str(&row[0]).unwrap();
        describe(Document::parse(&markup).unwrap().root_element(), &[])
    };
    let expected_nodes: Vec<String> = nodes.iter().map(|&node| describe(node, &[])).collect();
    assert_eq!(Vec::from_iter(found[1].iter().map(describe_cell)), expected_nodes, "{node}\n{text}");
    assert_eq!(describe_cell(&found[0][0]), describe(document.root_element(), &nodes), "{node}\n{text}");
}

fn extract_gives_the_same_on_a_tree(tape: &mut Tape) {
    let paths = ["r/x", "//a", "r/*/b", "//x//*", "//*", "r/p:a", "r", "r/x/@k", "//*/@*", "//x//a/@p:w"];
    let any_port = |number| ExtractPort {
        name: format!("port{number}"),
        nodes: (0..=tape.below(3)).map(|_| tape.pick(&paths).into()).collect(),
        outermost: tape.pick(&[false, true]),
        keep_tags: tape.pick(&[false, true]),
        keep_namespace: tape.pick(&[false, true]),
    };
    let streamed = Vec::from_iter((0..3).map(any_port));
    let mut on_tree = streamed.clone();
    for node in on_tree.iter_mut().flat_map(|port| &mut port.nodes) {
        *node = tape.pick(&["{}[true()]", "{}", "{} | {}", "({})[last() > 0]", "{}"]).replace("{}", node);
    }
    let documents = [tape.document(), tape.document(), tape.document()];

    let [streamed, on_tree] = [streamed, on_tree].map(|ports| whole_documents(extract_to(ports)));
    let rows = |step| read(step, &documents, OnFault::Stop, 1, WHOLE).unwrap();
    assert_eq!(rows(&on_tree), rows(&streamed), "{}\n{documents:#?}", on_tree.to_ron());
}

/// It stands here because only this build has a limit that is soon reached.
#[test]
fn a_path_of_extract_that_passes_the_limit_fails_only_its_row() {
    let step = whole_documents(extract("r/a[count(following::*[. != current()]) = 0]", false));
    let documents = [format!("<r>{}</r>", "<a>1</a>".repeat(4000)), "<r><a>2</a></r>".into()];
    let error = read(&step, &documents, OnFault::Stop, 1, WHOLE).unwrap_err().to_string();
    assert!(error.contains("0.xml") && error.contains("cannot be evaluated") && error.contains("limit"), "{error}");
    let tables = read(&step, &documents, OnFault::Reject, 1, WHOLE).unwrap().tables;
    assert_eq!(tables[1], [[r#""<a>2</a>""#]]);
    assert_eq!(tables[2].len(), 1);
}

/// The names, attributes and texts of an element, without those of the elements in `left_out`.
fn describe(node: Node, left_out: &[Node]) -> String {
    if node.is_text() {
        return node.text().unwrap().into();
    }
    if !node.is_element() || left_out.contains(&node) {
        return String::new();
    }
    let attributes: Vec<_> = node.attributes().map(|it| (it.namespace(), it.name(), it.value())).collect();
    let content: String = node.children().map(|child| describe(child, left_out)).collect();
    format!("({:?} {attributes:?} {content})", node.tag_name())
}

fn a_row_that_fails_takes_its_descendants_along(tape: &mut Tape) {
    let (threads, block_size) = tape.cut();
    let field = |name, position| Field { many: Many::First, ..Field::new(name, position) };
    let mut step = Step { fields: vec![field("text", "."), field("k", "@k")], ..tape.step() };
    let documents = [tape.document(), tape.document()];
    let mut expected = reference::read(&step, &documents);
    let fails = |row: &JsonRow| {
        let [.., text, k] = &row[..] else { unreachable!() };
        // A row with `xsi:nil` has no XML to parse, and a blank `k` is a null.
        text != "null" && !matches!(k.trim_matches('"'), "null" | "" | r"\n" | "1" | "2")
    };
    let failures = expected[0].iter().filter(|row| fails(row)).count();
    expected[0].retain(|row| !fails(row));
    drop_orphans(&step, &mut expected);

    step.fields = vec![xml_field()];
    step.operations = vec![fragile_parse()];
    let mut found = read(&step, &documents, OnFault::Reject, threads, block_size).unwrap().tables;
    let context = format!("{}\n{documents:#?}", step.to_ron());
    assert_eq!(found.pop().unwrap().len(), failures, "{context}");
    assert_eq!(found[0].len(), expected[0].len(), "{context}");
    assert_eq!(found[1..], expected[1..], "{context}");
}

/// Removes the child rows whose parent is not there. A parent's first cell is its key.
fn drop_orphans(step: &Step, tables: &mut JsonTables) {
    let plan = plan(step, &[""; 0]);
    for (table, port) in plan.ports().iter().enumerate() {
        let Some(parent) = port.parent else { continue };
        let parent_keys: HashSet<String> = tables[parent].iter().map(|row| row[0].clone()).collect();
        let column = port.schema.index_of("_parent").unwrap();
        tables[table].retain(|row| parent_keys.contains(&row[column]));
    }
}

fn each_stage_of_a_preview_is_the_preview_of_a_shorter_step(tape: &mut Tape) {
    let to_xml = Operation::ToXml { column: "record".into(), record: String::new(), off: false };
    let operations = vec![extract(tape.pick(&["//a", "*/b", "//*/@v"]), true), fragile_parse(), to_xml];
    let step = Step { fields: vec![xml_field()], operations, ..tape.step() };
    let rows = tape.pick(&[1, 3, 100]);
    let documents = [tape.document(), tape.document()];

    let whole_plan = plan(&step, &documents);
    let stages = whole_plan.preview_stages(rows, &Progress::default());
    assert_eq!(stages.len(), step.operations.len() + 1);
    for (count, (ports, found)) in stages.into_iter().enumerate() {
        let shorter = Step { operations: step.operations[..count].into(), ..step.clone() };
        let plan = plan(&shorter, &documents);
        let expected = plan.preview(rows, &Progress::default());
        assert_eq!(ports.as_slice(), plan.ports());
        assert_eq!(shown(&found), shown(&expected), "{}\n{documents:#?}", shorter.to_ron());
    }
}

/// All that the designer shows of a preview.
fn shown(preview: &Preview) -> String {
    let batches = preview.ports.iter().flat_map(|(port, batches)| batches.iter().map(move |batch| (port, batch)));
    let rows: Vec<_> = batches.map(|(port, batch)| (&port.name, json_rows(&batch.records), &batch.origins)).collect();
    format!("{rows:?} {:?} {} {:?}", preview.error, preview.complete, preview.summary)
}
