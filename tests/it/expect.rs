//! The key `expect`, which guards the columns that are read by their place.

use crate::folder::Folder;

const RUN: [&str; 2] = ["run", "step.ron"];
const STOCK: &str = "<Book><Sheet Name='Stock'>
<Row><Cell><Data>item</Data></Cell><Cell><Data> count </Data></Cell></Row>
<Row><Cell><Data>nail</Data></Cell><Cell><Data>5</Data></Cell></Row>
<Row><Cell><Data>bolt</Data></Cell><Cell><Data>7</Data></Cell></Row>
</Sheet><Sheet Name='Notes'><Row><Cell/><Cell><Data>other</Data></Cell></Row></Sheet></Book>";
const KEYS: &str = r#"variables: {"SHEET": "Stock"}, content: Xml(location: "Book/Sheet[@Name='Stock']/Row[position()>1]"),
    fields: [(name: "item", position: "Cell[1]/Data"), (name: "count", position: "Cell[2]/Data", type: Integer)],
    expect: {"Book/Sheet[@Name='${SHEET}']/Row[1]/Cell[2]/Data": "count", "Book/gone": "x"}"#;

fn folder(xml: &str, keys: &str) -> Folder {
    let folder = Folder::new();
    let step = format!(r#"Step(version: 2, name: "t", files: [(path: "a.xml")], {keys})"#);
    folder.write("a.xml", xml).write("step.ron", step);
    folder
}

fn moved() -> String {
    STOCK.replace(" count ", "colour").replace(">7<", ">red<")
}

#[test]
fn a_file_with_the_text_or_without_a_match_is_read_as_ever() {
    assert_eq!(folder(STOCK, &format!("{KEYS}, unread: Fail")).succeeds(&RUN), "item,count\nnail,5\nbolt,7\n");
}

#[test]
fn another_text_is_reported_before_any_row_that_it_spoils() {
    let words = ["a.xml:2:", r#"expects "count""#, r#"has "colour""#, "The columns have moved"];
    folder(&moved(), KEYS).fails(&RUN, &words);
    folder(&moved(), &format!("{KEYS}, limit: 1")).fails(&RUN, &words);
    folder(&moved(), KEYS).fails(&["preview", "step.ron", "-n", "1"], &words);
}

#[test]
fn such_a_file_is_one_reject() {
    let folder = folder(STOCK, KEYS);
    folder.write("b.xml", moved());
    let csv = folder.succeeds(&["run", "step.ron", "-i", "b.xml", "-i", "a.xml", "-o", "rejects=bad.csv"]);
    assert_eq!(csv, "item,count\nnail,5\nbolt,7\n");
    let rejects = folder.read("bad.csv");
    assert!(rejects.lines().count() == 2 && rejects.contains("b.xml:2:"), "{rejects}");
}

#[test]
fn every_match_must_equal_and_only_those_count_as_read() {
    let keys = r#"content: Xml(location: "r/x"), fields: [(name: "v", position: ".")], unread: Keep,
        expect: {"r/col[1]/@name": "a", "/r/head[1]/th[2]": "b", "r/x/@unit": "kg"}"#;
    let xml = "<r><col name='a'/><col name='new'/><head><th>1</th><th>b</th></head><x unit='kg'/><x unit='kg'/></r>";
    let folder = folder(xml, keys);
    folder.succeeds(&["run", "step.ron", "-o", "out.csv"]);
    let unread = "file,line,_row,path,value\na.xml,1,,r/col/@name,new\na.xml,1,,r/head/th,1\n";
    assert_eq!(folder.read("out.unread.csv"), unread);
    folder.write("a.xml", xml.replace("'kg'/></r>", "'g'/></r>")).fails(&RUN, &[r#"has "g""#]);
}

#[test]
fn it_takes_only_plain_paths_into_xml() {
    for path in ["../a", "count(a)", "a[b > 1]", ""] {
        let keys = KEYS.replace("Book/gone", path);
        folder(STOCK, &keys).fails(&RUN, &["in `expect` is no plain path"]);
    }
    folder("a,b\n1,2\n", r#"content: Delimited(header: true), expect: {"a": "b"}"#).fails(&RUN, &["only for XML"]);
}
