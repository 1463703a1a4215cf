//! Validate, Extract, Parse and ToXml.

use crate::{folder::Folder, xsd::schema};

const RUN: &[&str] = &["run", "step.ron"];

/// A step on columns `id` and `doc`. With `^` as the quote, XML needs no quoting, in or out.
fn folder(lines: &str, operations: &str, ports: &[&str]) -> Folder {
    let outputs: String = ports.iter().map(|port| format!(r#"(port: "{port}", path: "{port}.csv"),"#)).collect();
    let folder = Folder::new();
    folder.write("a.csv", lines).write("n.xsd", schema(r#"<xs:element name="n" type="xs:int"/>"#)).step(&format!(
        r#"files: [(path: "a.csv")], content: Delimited(delimiter: "|", quote: "^", names: "id,doc"),
        variables: {{"WHO": "O'Neill"}}, operations: [{operations}], outputs: [{outputs}]"#
    ));
    set_version(&folder, 2);
    folder
}

fn set_version(folder: &Folder, version: u32) {
    let step = folder.read("step.ron");
    folder.write("step.ron", format!("Step(version: {version},{}", step.split_once(',').unwrap().1));
}

/// The rows of a port, with `|` between their cells.
fn rows(folder: &Folder, port: &str) -> Vec<String> {
    let mut reader = csv::Reader::from_path(folder.path(&format!("{port}.csv"))).unwrap();
    reader.records().map(|record| record.unwrap().iter().collect::<Vec<_>>().join("|")).collect()
}

const VALIDATE: &str = r#"Validate(checks: [(column: "doc", xsd: "n.xsd")])"#;

#[test]
fn validate_sends_each_row_one_way() {
    let lines = "1|<n>1</n>\n2|^\n<n>x</n>^\n3|<n>\n4|<?xml version='1.0' encoding='utf-16'?><n>4</n>\n5|\n6\n7|<m/>\n";
    let folder = folder(lines, VALIDATE, &["rows", "invalid"]);
    folder.succeeds(RUN);
    assert_eq!(rows(&folder, "rows").iter().map(|row| &row[..1]).collect::<String>(), "14");
    let words = ["doc: line 2, column 1: the element <n>", "doc: line 1", "doc: there is no XML", "no XML", "<m>"];
    let invalid = rows(&folder, "invalid");
    assert!(invalid.len() == 5 && invalid.iter().zip(words).all(|(row, word)| row.contains(word)), "{invalid:?}");
}

#[test]
fn an_operation_that_is_off_is_not_checked_and_passes_every_row() {
    let operations = r#"Validate(checks: [(column: "doc", xsd: "gone.xsd")], off: true), Parse(off: true),
        Extract(column: "doc", ports: [(name: "out", nodes: ["m/n"])], off: true), ToXml(column: "x", off: true)"#;
    let folder = folder("1|<m><n/></m>\n2|<\n", operations, &["rows", "invalid", "out"]);
    folder.succeeds(RUN);
    assert_eq!(rows(&folder, "rows"), ["1|<m><n/></m>", "2|<"]);
    assert_eq!([folder.read("invalid.csv"), folder.read("out.csv")], ["id,doc,errorMessage\n", "id,doc\n"]);
}

#[test]
fn validate_lists_each_problem_once_and_only_so_many() {
    let cell = |inner: &str| format!("1|<l>{inner}</l>\n");
    let lines = cell("<n>a</n><m><n/></m><m/><n>b</n>") + &cell(&"<n>c</n>".repeat(50));
    let folder = folder(&lines, VALIDATE, &["invalid"]);
    let list = r#"<xs:element name="l"><xs:complexType><xs:sequence><xs:element name="n" type="xs:int" minOccurs="3"
        maxOccurs="unbounded"/></xs:sequence></xs:complexType></xs:element>"#;
    folder.write("n.xsd", schema(list)).succeeds(RUN);
    assert_eq!(rows(&folder, "invalid").iter().map(|row| row.lines().count()).collect::<Vec<_>>(), [3, 10]);
}

#[test]
fn validates_share_their_port_in_the_order_of_the_input() {
    let both = format!(r#"{VALIDATE}, Validate(checks: [(column: "id", xsd: "n.xsd")])"#);
    let folder = folder("a|<n>1</n>\n<n>2</n>|b\n<n>3</n>|<n>3</n>\n", &both, &["rows", "invalid"]);
    folder.succeeds(RUN);
    assert_eq!(rows(&folder, "rows"), ["<n>3</n>|<n>3</n>"]);
    let invalid = rows(&folder, "invalid");
    assert!(invalid[0].starts_with("a|<n>1</n>|id: ") && invalid[1].starts_with("<n>2</n>|b|doc: "), "{invalid:?}");
}

#[track_caller]
fn extracts(document: &str, port: &str, fragments: &[&str], rest: &str) {
    let extract = format!(r#"Extract(column: "doc", ports: [(name: "out", {port})])"#);
    // The second row is read from markup that the first has taught the reader.
    let folder = folder(&format!("|^{document}^\n").repeat(2), &extract, &["rest", "out"]);
    folder.succeeds(RUN);
    let documents = |port| rows(&folder, port).iter().map(|row| row[1..].to_string()).collect::<Vec<_>>();
    assert_eq!(documents("out"), fragments.repeat(2));
    assert_eq!(documents("rest"), [rest; 2]);
}

#[test]
fn extract_leaves_all_else_as_written() {
    let document =
        "\n<?xml version='1.0'?><!-- é --><r  k = 'v' >\r\n <a x='>'>&#49;<![CDATA[&z;]]></a >\t<a/><b>&lt;</b></r> ";
    let rest = |kept: [&str; 2]| {
        format!("\n<?xml version='1.0'?><!-- é --><r  k = 'v' >\r\n {}\t{}<b>&lt;</b></r> ", kept[0], kept[1])
    };
    let fragments = ["<a x='>'>&#49;<![CDATA[&z;]]></a >", "<a/>"];
    extracts(document, r#"nodes: ["r/a"]"#, &fragments, &rest(["", ""]));
    extracts(document, r#"nodes: ["r/a"], keep_tags: true"#, &fragments, &rest(["<a x='>'/>", "<a/>"]));
}

#[test]
fn nodes_that_nest_are_all_taken_unless_only_the_outermost_are_wanted() {
    let document = "<r><a k='1'><a>x</a></a><b><a/></b></r>";
    let outer = "<a k='1'><a>x</a></a>";
    for path in ["//a", "//a[true()]"] {
        let nodes = format!(r#"nodes: ["r/a/@k", "{path}", "r/a/a"]"#);
        extracts(document, &nodes, &[outer, "1", "<a>x</a>", "<a/>"], "<r><b></b></r>");
        extracts(document, &format!("{nodes}, outermost: true"), &[outer, "<a/>"], "<r><b></b></r>");
    }
}

#[test]
fn a_step_of_version_1_gets_only_the_outermost() {
    for nodes in [r#""//a""#, r#""r/a", "r/a/a", "r/a/@k""#] {
        let extract = format!(r#"Extract(column: "doc", ports: [(name: "out", nodes: [{nodes}])])"#);
        let folder = folder("1|<r><a k='1'><a/></a></r>\n", &extract, &["rest", "out"]);
        set_version(&folder, 1);
        folder.succeeds(RUN);
        assert_eq!(rows(&folder, "out"), ["1|<a k='1'><a/></a>"]);
    }
}

#[test]
fn extract_takes_predicates_unions_axes_and_variables() {
    let parts = ["<a k = '1' />", "<b xml:id='i'>O'Neill</b>", "<a k='2'><!--x--><p:c/></a>"];
    let whole = |parts: [&str; 3]| format!("<r xmlns:p='urn:p'>{}</r>", parts.join(" "));
    let takes = |path: &str, wanted: &[usize]| {
        let fragments = Vec::from_iter(wanted.iter().map(|&index| match index {
            2 => r#"<a xmlns:p="urn:p" k='2'><!--x--><p:c/></a>"#,
            _ => parts[index],
        }));
        let rest = whole([0, 1, 2].map(|index| if wanted.contains(&index) { "" } else { parts[index] }));
        extracts(&whole(parts), &format!(r#"nodes: ["{path}"]"#), &fragments, &rest);
    };
    takes("r/a[@k > 1]", &[2]);
    takes("r/*[last()] | r/a[1]", &[0, 2]);
    takes("//b/preceding-sibling::*", &[0]);
    takes("//comment()/..", &[2]);
    takes("r/*[. = '${WHO}']", &[1]);
    takes("id('i')", &[1]);
    takes("r/b[namespace::p]", &[1]);
    takes("r/..", &[]);

    let document = "<r><a k='1'>x</a><a k='2'>y</a></r>";
    extracts(document, r#"nodes: ["//@k[. = 2]"]"#, &["2"], "<r><a k='1'>x</a><a>y</a></r>");
    extracts(document, r#"nodes: ["r/a[1]"], keep_tags: true"#, &["<a k='1'>x</a>"], "<r><a k='1'/><a k='2'>y</a></r>");
}

#[test]
fn a_predicate_sees_what_the_doctype_adds() {
    let doctype = "<!DOCTYPE r [<!ENTITY m '<b/>'><!ATTLIST a k CDATA 'd'>]>";
    let document = format!("{doctype}<r>&m;<a/><a k='e'/></r>");
    let port = r#"nodes: ["r/b/following::a[@k='d']"]"#;
    extracts(&document, port, &["<a/>"], &format!("{doctype}<r>&m;<a k='e'/></r>"));

    let extract = r#"Extract(column: "doc", ports: [(name: "out", nodes: ["r/*[1]"])])"#;
    let folder = folder(&format!("1|{document}\n2|<r><a>\n3|<r><c/></r>\n"), extract, &["rest", "out", "rejects"]);
    folder.succeeds(RUN);
    assert_eq!(rows(&folder, "out"), ["3|<c/>"]);
    assert_eq!(rows(&folder, "rejects").len(), 2);
}

#[test]
fn the_root_can_be_extracted() {
    extracts("<r><a/></r>", r#"nodes: ["r"]"#, &["<r><a/></r>"], "");
    extracts("<r><a/></r>", r#"nodes: ["r"], keep_tags: true"#, &["<r><a/></r>"], "<r/>");
}

#[test]
fn an_attribute_gives_its_value() {
    let document = "<r j='1'\n k = \"a&amp;'b\" l='2'/>";
    extracts(document, r#"nodes: ["r/@k"]"#, &["a&'b"], "<r j='1' l='2'/>");
    extracts(document, r#"nodes: ["r/@k"], keep_tags: true"#, &["a&'b"], "<r j='1'\n k = \"\" l='2'/>");
    let default = "<!DOCTYPE r [<!ATTLIST r k CDATA 'd'>]><r j='1'/>";
    extracts(default, r#"nodes: ["r/@k"]"#, &["d"], default);
}

#[test]
fn a_fragment_declares_the_prefixes_that_it_uses() {
    let root = r#"<r xmlns="urn:d" xmlns:p="urn:p" xmlns:q="urn:q&amp;" xmlns:u="urn:u">"#;
    let (document, rest) = (format!(r#"{root}<a q:k="1"><p:b/></a></r>"#), format!("{root}</r>"));
    let fragment = r#"<a xmlns:p="urn:p" xmlns:q="urn:q&amp;" q:k="1"><p:b/></a>"#;
    extracts(&document, r#"nodes: ["r/a"]"#, &[fragment], &rest);
    let kept = fragment.replace("<a", r#"<a xmlns="urn:d""#);
    extracts(&document, r#"nodes: ["r/a"], keep_namespace: true"#, &[&kept], &rest);

    let declarations = r#"xmlns:i="http://www.w3.org/2001/XMLSchema-instance" xmlns:t="urn:t""#;
    let (document, rest) = (format!("<r {declarations}><a i:type='t:T'/></r>"), format!("<r {declarations}></r>"));
    extracts(&document, r#"nodes: ["r/a"]"#, &[&format!("<a {declarations} i:type='t:T'/>")], &rest);
}

#[test]
fn each_port_gets_its_node_whole() {
    let extract = r#"Extract(column: "doc", ports: [(name: "outer", nodes: ["r/a"], keep_tags: true),
        (name: "inner", nodes: ["r/a/b"])])"#;
    let folder = folder("1|<r><a><b>x</b></a></r>\n2\n", extract, &["rest", "outer", "inner"]);
    folder.succeeds(RUN);
    assert_eq!(rows(&folder, "outer"), ["1|<a><b>x</b></a>"]);
    assert_eq!(rows(&folder, "inner"), ["1|<b>x</b>"]);
    assert_eq!(rows(&folder, "rest"), ["1|<r><a/></r>", "2|"]);
}

const EXTRACT: &str = r#"Extract(column: "doc", ports: [(name: "out", nodes: ["r/a"])])"#;

#[test]
fn a_fragment_stands_alone_or_is_refused() {
    let doctype = "<!DOCTYPE r [<!ENTITY e 'x'><!ENTITY m '<a/>'>]>";
    extracts(&format!("{doctype}<r><a>&e;</a></r>"), r#"nodes: ["r/a"]"#, &["<a>x</a>"], &format!("{doctype}<r></r>"));
    folder(&format!("1|{doctype}<r>&m;</r>\n"), EXTRACT, &["out"]).fails(RUN, &["a.csv:1", "entity"]);
    folder("1|<r/>\n2|<r><a></r>\n", EXTRACT, &["out"]).fails(RUN, &["a.csv:2", "\"doc\""]);
}

const PARSE: &str = r#"Parse(column: "doc", location: "r/b", fields: [(name: "n", position: ".", type: Integer),
    (name: "k", position: "../@k")])"#;

#[test]
fn parse_gives_a_row_for_each_match_or_one_of_nulls() {
    let folder = folder("A|<r k='x'><b>1</b><b>02</b></r>\nB|<r/>\nC\nD|<r><b>3</b></r>\n", PARSE, &["rows"]);
    folder.succeeds(RUN);
    assert_eq!(folder.read("rows.csv"), "id,n,k\nA,1,x\nA,2,x\nB,,\nC,,\nD,3,\n");
}

#[test]
fn extract_warns_of_what_matched_nothing() {
    let extract = r#"Extract(column: "doc", ports: [(name: "p", nodes: ["r/itme", "r/item/@nr", "//item"])])"#;
    let warnings = folder("A|<r><head/></r>\nB|<r><item no='1'/></r>\n", extract, &["p"]).call(RUN).stderr;
    for words in ["\"r/itme\" matched nothing", "the data is \"item\"", "\"r/item/@nr\" matched nothing"] {
        assert!(warnings.contains(words), "{warnings}");
    }
    assert!(!warnings.contains("//item"), "{warnings}");
}

#[test]
fn extract_warns_of_an_expression_that_matched_nothing() {
    let extract =
        r#"Extract(column: "doc", ports: [(name: "p", nodes: ["r/itme[1]", "r/item[@no=2]", "//item[@no]"])])"#;
    let warnings = folder("A|<r><head/></r>\nB|<r><item no='1'/></r>\n", extract, &["p"]).call(RUN).stderr;
    for words in ["\"r/itme[1]\" matched nothing", "the data is \"item\"", "[@no=2]\" matched nothing", "predicates"] {
        assert!(warnings.contains(words), "{warnings}");
    }
    assert!(!warnings.contains("//item"), "{warnings}");
}

const NESTED_PARTS: &str = r#"<r><u id="1">Ann</u><u id="2">O'Neill</u><p by="2"><p by="1"/></p><p by="3"/></r>"#;

#[test]
fn parse_takes_any_expression() {
    let fields = r#"fields: [(name: "who", position: "//u[@id = current()/@by]"),
        (name: "depth", position: "count(ancestor::p)", type: Integer)]"#;
    let cases = [
        (r#""//p""#, &["O'Neill|0", "Ann|1", "|0"][..]),
        (r#""//p", outermost: true"#, &["O'Neill|0", "|0"]),
        (r#""//p[@by = //u[. = '${WHO}']/@id] | r/p[last()]""#, &["O'Neill|0", "|0"]),
    ];
    // The second cell has other names under the same keys, so nothing may be remembered from the first.
    let lines = format!("A|{NESTED_PARTS}\nB|{}\n", NESTED_PARTS.replace("Ann", "Bo"));
    for (location, expected) in cases {
        let folder = folder(&lines, &format!(r#"Parse(column: "doc", location: {location}, {fields})"#), &["rows"]);
        folder.succeeds(RUN);
        let first = expected.iter().map(|row| format!("A|{row}"));
        let second = expected.iter().map(|row| format!("B|{}", row.replace("Ann", "Bo")));
        assert_eq!(rows(&folder, "rows"), Vec::from_iter(first.chain(second)), "{location}");
    }
}

#[test]
fn a_column_without_a_plain_path_becomes_an_element_of_its_name() {
    let parse = r#"Parse(column: "doc", location: "r/p[1]", fields: [(name: "by", position: "@by"),
        (name: "p", position: "count(p)"), (name: "inner", position: "p/@by"),
        (name: "users", position: "../u[. = '${WHO}'] | //u[1]", many: Join(";"))])"#;
    let lines = format!("A|{NESTED_PARTS}\n");
    let to_xml = folder(&lines, &format!(r#"{parse}, ToXml(column: "xml")"#), &["rows"]);
    to_xml.succeeds(RUN);
    let rest = "<p>1</p><inner>1</inner><users>Ann;O'Neill</users>";
    assert_eq!(rows(&to_xml, "rows"), [format!("<record><id>A</id><by>2</by>{rest}</record>")]);

    let written = folder(&lines, parse, &[]).succeeds(&["run", "step.ron", "--format", "xml"]);
    let written: String = written.lines().map(str::trim).collect();
    assert!(written.contains(&format!(r#" by="2"><id>A</id>{rest}</"#)), "{written}");
}

#[test]
fn parse_warns_of_what_matched_nothing() {
    assert!(folder("A|<r><c/></r>\nB|\n", PARSE, &[]).call(RUN).stderr.contains("the nearest name is <c>"));
    let warning = folder("A|<r K=''><b>1</b></r>\n", PARSE, &[]).call(RUN).stderr;
    assert!(warning.contains("field \"k\"") && warning.contains("nearest in the data is \"r/@K\""), "{warning}");
    assert_eq!(folder("A|\nB\n", PARSE, &[]).succeeds(RUN), "id,n,k\nA,,\nB,,\n");
}

#[test]
fn parse_names_the_row_the_field_and_the_value() {
    folder("A|<r/>\nB|<r><b>1.5</b></r>\n", PARSE, &[]).fails(RUN, &["a.csv:2", "field \"n\"", "1.5"]);
    folder("A|<q><b>1</b></q>\n", PARSE, &[]).fails(RUN, &["a.csv:1", "q"]);
}

#[test]
fn a_rejected_row_is_on_no_other_port() {
    let lines = "A|<r><a/><b>1</b><b>x</b></r>\nB|<r><a/><b>2</b></r>\nC|<r><a/>\n";
    let folder = folder(lines, &format!("{EXTRACT}, {PARSE}"), &["rows", "out", "rejects"]);
    folder.succeeds(RUN);
    assert_eq!(rows(&folder, "rows"), ["B|2|"]);
    assert_eq!(rows(&folder, "out"), ["B|<a/>"]);
    assert_eq!(rows(&folder, "rejects").iter().map(|row| &row[..1]).collect::<String>(), "AC");
}

#[test]
fn rows_keep_their_order_on_several_threads() {
    let lines: String = (0..30_000).map(|n| format!("{n}|<r><a/><b>{n}</b></r>\n")).collect();
    let folder = folder(&lines, &format!("{EXTRACT}, {PARSE}"), &["rows", "out"]);
    folder.succeeds(&["run", "step.ron", "--threads", "3"]);
    assert!(rows(&folder, "rows").into_iter().eq((0..30_000).map(|n| format!("{n}|{n}|"))));
    assert!(rows(&folder, "out").into_iter().eq((0..30_000).map(|n| format!("{n}|<a/>"))));
}

fn records(names: &str, lines: &str, to_xml: &str) -> Folder {
    let folder = Folder::new();
    folder.write("a.csv", lines).step(&format!(
        r#"files: [(path: "a.csv")], content: Delimited(names: "{names}"), operations: [ToXml({to_xml})],
        outputs: [(path: "rows.csv")]"#
    ));
    folder
}

#[test]
fn to_xml_makes_an_element_of_each_row() {
    let folder = records("p,q", "1<2,\nx\n", r#"column: "xml", record: "part""#);
    folder.succeeds(RUN);
    assert_eq!(rows(&folder, "rows"), ["<part><p>1&lt;2</p><q/></part>", "<part><p>x</p></part>"]);
}

#[test]
fn record_type_names_the_element() {
    for name in ["RECORD_TYPE", "*RECORD_TYPE*"] {
        let folder = records(&format!("p,{name}"), "a, Top \nb,9x\n", r#"column: "xml""#);
        folder.succeeds(RUN);
        assert_eq!(rows(&folder, "rows"), ["<Top><p>a</p></Top>", "<_9x><p>b</p></_9x>"]);
    }
    for value in ["x y", "x:y", "x/y", ""] {
        records("RECORD_TYPE,p", &format!("ok,1\n{value},2\n"), r#"column: "xml""#).fails(RUN, &["a.csv:2", value]);
    }
    records("p", "\u{1}\n", r#"column: "xml""#).fails(RUN, &["a.csv:1"]);
}

#[test]
fn wrong_operations_fail_before_the_first_row() {
    let cases = [
        (r#"Validate(checks: [(column: "dok", xsd: "n.xsd")])"#, "The nearest is \"doc\""),
        (r#"Validate(checks: [(column: "doc", xsd: "gone.xsd")])"#, "gone.xsd"),
        (r#"Extract(column: "doc", ports: [(name: "rest", nodes: ["r"])])"#, "\"rest\" is taken"),
        (r#"Extract(column: "doc", ports: [(name: "out", nodes: ["r/a[@k="])])"#, "cannot be read"),
        (r#"Extract(column: "doc", ports: [(name: "out", nodes: ["count(r/a)"])])"#, "gives a value"),
        (r#"Extract(column: "doc", ports: [(name: "out", nodes: ["r/a | r/text()"])])"#, "neither an element nor"),
        (r#"Extract(column: "doc", ports: [(name: "out", nodes: ["(//comment())[1]"])])"#, "neither an element nor"),
        (r#"Extract(column: "doc", ports: [(name: "out", nodes: ["r/*/name()"])])"#, "neither an element nor"),
        (r#"Parse(column: "doc", location: "r", fields: [(name: "id", position: ".")])"#, "\"id\""),
        (r#"ToXml(column: "xml", record: "a b")"#, "\"a b\""),
    ];
    for (operation, word) in cases {
        folder("", operation, &[]).fails(RUN, &[word]);
    }
    records("RECORD_TYPE,*RECORD_TYPE*", "", r#"column: "xml""#).fails(RUN, &["RECORD_TYPE"]);
    records("unit price", "", r#"column: "xml""#).fails(RUN, &["\"unit price\""]);
}

#[test]
fn a_complete_parse_fails_the_row_whose_cell_has_an_unread_value() {
    let parse = r#"Parse(column: "doc", location: "p/i", fields: [(name: "n", position: "@n")],
        complete: true, left_out: ["p/@no"])"#;
    let lines = "1|<p no='7'><i n='a'/></p>\n2|<p><i n='b' kg='5'/></p>\n";
    folder(lines, parse, &["rows"]).fails(RUN, &["a.csv:2", "no field reads p/i/@kg", r#""5""#, "`complete`"]);

    let folder = folder(lines, parse, &["rows", "rejects"]);
    folder.succeeds(RUN);
    assert_eq!(rows(&folder, "rows"), ["1|a"]);
    assert!(folder.read("rejects.csv").contains("<i n='b' kg='5'/>"));
}

#[test]
fn a_discovered_parse_does_not_drop_a_new_value() {
    let reply =
        |more| format!("<reply><![CDATA[<list><item sku='p' n='1'/><item sku='q' n='2'{more}/></list>]]></reply>");
    let folder = Folder::new();
    folder.write("a.xml", reply(""));
    folder.write("step.ron", folder.succeeds(&["discover", "a.xml"]));
    assert_eq!(folder.succeeds(RUN), "sku,n\np,1\nq,2\n");
    folder.write("a.xml", reply(" kg='5'")).fails(RUN, &["no field reads list/item/@kg"]);
}
