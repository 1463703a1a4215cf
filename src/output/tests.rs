//! Outputs of a run with two root tables. The ports are made by hand.

use std::{fs, path::Path, sync::Arc};

use arrow_array::{ArrayRef, Int64Array, RecordBatch};
use tempfile::TempDir;

use super::{OutputJob, Outputs, check, taken};
use crate::{
    Progress, Step,
    port::{Ports, Role, XmlPaths},
    step::{Context, Output},
};

/// The ports with one row each. The main table is not the first, so that nothing can rely on its index.
struct Example {
    ports: Ports,
    rows: Vec<RecordBatch>,
}

impl Example {
    fn new() -> Example {
        let mut example = Example { ports: Ports::default(), rows: Vec::new() };
        example.add("customers", Role::Root, &[("_row", 1), ("number", 10)]);
        example.add("phones", Role::Child(example.ports.find("customers").unwrap()), &[("_parent", 1), ("phone", 20)]);
        example.add("rows", Role::Main, &[("_row", 1), ("id", 30)]);
        example.add("lines", Role::Child(example.ports.main()), &[("_parent", 1), ("sku", 40)]);
        example
    }

    fn add(&mut self, name: &str, role: Role, cells: &[(&str, i64)]) {
        let columns = cells.iter().map(|&(name, value)| (name, Arc::new(Int64Array::from(vec![value])) as ArrayRef));
        let row = RecordBatch::try_from_iter(columns).unwrap();
        self.ports.add(name, row.schema(), role, XmlPaths::default());
        self.rows.push(row);
    }

    /// Writes all rows to one output, whose path starts at a new folder.
    fn write(&self, output: Output) -> TempDir {
        let folder = tempfile::tempdir().unwrap();
        let step = Step { name: "shop".into(), ..Step::default() };
        let context = Context::new(&step, folder.path());
        let job = OutputJob {
            step: &step,
            ports: &self.ports,
            outputs: &[output],
            context: &context,
            inputs: &[],
            threads: 1,
            force: false,
        };
        let mut outputs = Outputs::open(&job, &Progress::default()).unwrap();
        // Child rows come before their parents.
        for port in self.ports.ids().rev() {
            assert!(outputs.takes(port));
            outputs.write(port, &self.rows[usize::from(port)]).unwrap();
        }
        outputs.finish().unwrap();
        outputs.commit(&Progress::default()).unwrap();
        folder
    }

    /// The names of the ports whose rows have nowhere to go.
    fn not_taken(&self, outputs: &[Output]) -> Vec<&str> {
        assert_eq!(check(outputs, &self.ports, &Context::default()), []);
        let taken = taken(outputs, &self.ports, &Context::default());
        self.ports.ids().filter(|&port| !taken[port]).map(|port| self.ports[port].name.as_str()).collect()
    }
}

fn output(port: &str, path: &str) -> Output {
    Output { port: port.into(), path: path.into(), ..Output::default() }
}

/// Each file of a folder as `name: text`, in the order of their names.
fn files(folder: &Path) -> Vec<String> {
    let mut files = Vec::new();
    for entry in fs::read_dir(folder).unwrap() {
        let entry = entry.unwrap();
        files.push(format!("{}: {}", entry.file_name().display(), fs::read_to_string(entry.path()).unwrap()));
    }
    files.sort();
    files
}

#[test]
fn a_second_root_table_goes_beside_the_main_file() {
    let folder = Example::new().write(output("rows", "out.csv"));
    let expected = [
        "out.csv: _row,id\n1,30\n",
        "out.customers.csv: _row,number\n1,10\n",
        "out.lines.csv: _parent,sku\n1,40\n",
        "out.phones.csv: _parent,phone\n1,20\n",
    ];
    assert_eq!(files(folder.path()), expected);
}

#[test]
fn a_second_root_table_is_not_nested_but_its_children_are() {
    let folder = Example::new().write(Output { nest: true, ..output("rows", "out.jsonl") });
    let expected = [
        "out.customers.jsonl: {\"number\":10,\"phones\":[{\"phone\":20}]}\n",
        "out.jsonl: {\"id\":30,\"lines\":[{\"sku\":40}]}\n",
    ];
    assert_eq!(files(folder.path()), expected);
}

#[test]
fn a_second_root_table_goes_into_the_same_workbook() {
    for (nest, expected) in
        [(false, &["shop", "customers", "phones", "lines", "contents"][..]), (true, &["shop", "customers", "contents"])]
    {
        let folder = Example::new().write(Output { nest, ..output("rows", "out.xlsx") });
        let mut archive = zip::ZipArchive::new(fs::File::open(folder.path().join("out.xlsx")).unwrap()).unwrap();
        let text = std::io::read_to_string(archive.by_name("xl/workbook.xml").unwrap()).unwrap();
        let workbook = roxmltree::Document::parse(&text).unwrap();
        let sheets = workbook.descendants().filter(|node| node.has_tag_name("sheet"));
        assert_eq!(sheets.filter_map(|sheet| sheet.attribute("name")).collect::<Vec<_>>(), expected);
    }
}

#[test]
fn a_second_root_table_goes_into_the_same_database() {
    let folder = Example::new().write(output("rows", "out.db"));
    let database = rusqlite::Connection::open(folder.path().join("out.db")).unwrap();
    let sum = "SELECT id + sku + number + phone FROM shop, shop_lines, shop_customers, shop_phones";
    assert_eq!(database.query_row(sum, [], |row| row.get(0)), Ok(100));
}

#[test]
fn a_second_root_table_has_nowhere_to_go_on_a_pipe() {
    let example = Example::new();
    assert_eq!(example.not_taken(&[]), ["customers", "phones"]);
    assert_eq!(example.not_taken(&[Output { nest: true, ..output("rows", "-") }]), ["customers", "phones"]);

    assert!(example.not_taken(&[output("customers", "customers.csv")]).is_empty());
    assert!(example.not_taken(&[output("customers", "")]).is_empty());
    assert!(example.not_taken(&[output("rows", "-"), output("rows", "out.csv")]).is_empty());
    assert!(example.not_taken(&[Output { format: "xlsx".into(), ..output("rows", "-") }]).is_empty());
}
