//! Locations, positions, child tables and rejects.

use crate::folder::Folder;

const RUN: [&str; 2] = ["run", "step.ron"];

/// The CSV rows, without the header, that some positions give.
#[track_caller]
fn rows(xml: &str, location: &str, positions: &[&str]) -> String {
    let fields: String =
        positions.iter().zip(0..).map(|(at, n)| format!("(name: \"f{n}\", position: {at:?}),")).collect();
    let folder = Folder::new();
    folder.write("a.xml", xml).step(&format!("content: Xml(location: {location:?}), fields: [{fields}]"));
    folder.succeeds(&RUN).split_once('\n').unwrap().1.into()
}

#[test]
fn kettle_and_xpath_spell_the_same_positions() {
    let xml = "<log><day n='1'>calm<t u='C'>4</t><t u='F'>39</t></day></log>";
    assert_eq!(rows(xml, "log, day", &["A=n/1", "E=t/2", "e=t/2, a=u/1", "E=t", "R="]), "1,39,F,4,calm439\n");
    assert_eq!(rows(xml, "/log/day/", &["@n", "t[2]", "t[last()]/@u", "t[@u=\"C\"]", "."]), "1,39,F,4,calm439\n");
    assert_eq!(
        rows(xml, "//day", &["text()", "name()", "../day/@n", "*[@u='F' and text()='39']/name()"]),
        "calm,day,1,t\n"
    );
}

#[test]
fn a_locations_predicates_choose_rows() {
    let xml = "<dump><table name='a'><row><id>1</id></row></table>\
        <table name='b'><row on='y'><id>2</id></row><row><id>03</id></row><note>late</note></table></dump>";
    for (location, expected) in [
        ("dump/table[@name='b']/row", "2\n03\n"),
        ("dump/table[1]/row", "1\n"),
        ("dump/table[note='late']/row[2]", "03\n"),
        ("//row[@on]", "2\n"),
        ("//table[@name='b']/row[id=3]", "03\n"),
    ] {
        assert_eq!(rows(xml, location, &["id"]), expected, "{location}");
    }
}

#[test]
fn rows_that_a_predicate_leaves_out_have_no_faults_and_do_not_count() {
    let folder = Folder::new();
    folder.write("a.xml", "<r><x k='' n='1'/><x n='oops'/><x k='' n='2'/><x n='9'/><x k=''/><x k='' n='4'/></r>").step(
        r#"content: Xml(location: "r/x[@k]"), skip: 1, limit: 2, rownum_field: "row",
        fields: [(name: "n", position: "@n", type: Integer, repeat: true)]"#,
    );
    assert_eq!(folder.succeeds(&RUN), "n,row\n2,1\n2,2\n");
}

#[test]
fn a_predicate_never_loses_rows_silently() {
    let folder = Folder::new();
    folder.write("a.xml", "<r><x k='1'><x k='2'/></x><x k='1'/></r>");
    for (location, words) in [
        ("r/x[@k='3']", ["none of 2", "allow_empty"]),
        ("r/x[@k > 2]", ["none of 2", "allow_empty"]),
        ("//*[@k='1']/x", ["a.xml:1:", "which is the outermost"]),
        ("r/x/@kk", ["selects nothing", "allow_empty"]),
    ] {
        folder.step(&format!(r#"content: Xml(location: {location:?}), fields: [(name: "k", position: "@k")]"#));
        folder.fails(&RUN, &words);
    }
}

#[test]
fn predicates_choose_rows_in_discovery_and_in_cells() {
    let folder = Folder::new();
    folder.write("a.xml", "<r><x k='1'><n>5</n></x><x k='2'><n>6</n></x></r>");
    assert_eq!(folder.succeeds(&["convert", "a.xml", "--location", "r/x[@k='2']"]), "k,n\n2,6\n");
    folder.step(
        r#"content: Xml(location: "r/x"), fields: [(name: "x", position: ".", type: Xml)],
        operations: [Parse(column: "x", location: "x[@k=2]/n", fields: [(name: "n", position: "."), (name: "k", position: "../@k")])]"#,
    );
    assert_eq!(folder.succeeds(&RUN), "n,k\n,\n6,2\n");
}

#[test]
fn values_outside_the_row_may_come_before_or_after_it() {
    let xml = "<fleet><ship id='A'><leg>1</leg><flag>NO</flag><leg>2</leg></ship><ship><leg>3</leg></ship><by>me</by></fleet>";
    let positions = [".", "../@id", "../flag", "/fleet/by", "../../../../none"];
    assert_eq!(rows(xml, "//leg", &positions), "1,A,NO,me,\n2,A,NO,me,\n3,,,me,\n");
}

#[test]
fn a_second_value_outside_the_row_is_an_error_even_after_the_rows() {
    let folder = Folder::new();
    folder.write("a.xml", "<r><by>a</by><x/>\n<by>b</by></r>");
    folder.step(r#"content: Xml(location: "r/x"), fields: [(name: "by", position: "../by")]"#);
    folder.fails(&RUN, &["a.xml:2:5", "many"]);
}

#[test]
fn type_xml_is_well_formed_by_itself() {
    let folder = Folder::new();
    let dtd = r#"<!DOCTYPE r [<!ENTITY bold "<b>&#38;amp;</b>"><!ENTITY q '"'>]>"#;
    folder.write("a.xml", format!("{dtd}<r xmlns='urn:d' xmlns:p='urn:p' xmlns:no='urn:no'><x p:k=\"&q;\">&bold;\r\n<![CDATA[&bold;]]></x></r>"));
    folder.step(r#"content: Xml(location: "r/x"), fields: [(name: "v", position: ".", type: Xml)]"#);
    let expected =
        r#"{"v":"<x xmlns=\"urn:d\" xmlns:p=\"urn:p\" p:k=\"&quot;\"><b>&amp;</b>\n<![CDATA[&bold;]]></x>"}"#;
    assert_eq!(folder.succeeds(&["run", "step.ron", "--format", "jsonl"]).trim_end(), expected);
}

#[test]
fn a_location_that_cannot_be_right_shows_what_the_file_has() {
    let folder = Folder::new();
    folder.step(r#"files: [(path: "in")], content: Xml(location: "r/g/x"), fields: [(name: "v", position: ".")]"#);
    folder
        .write("in/a.xml", "<r><g><x>1</x></g></r>")
        .write("in/b.xml", "<other/>")
        .fails(&RUN, &["b.xml:1:1", "<other>"]);
    folder.write("in/b.xml", "<r>\n<g><X/></g></r>").fails(&RUN, &["b.xml:2:4", "<X>", "ignore_case"]);
    assert_eq!(folder.write("in/b.xml", "<r><g><y/></g></r>").succeeds(&RUN), "v\n1\n");
    folder.write("in/a.xml", "<r/>").fails(&RUN, &["<y>", "allow_empty"]);
    // A header beside an empty group is an empty export.
    assert_eq!(folder.write("in/b.xml", "<r><head/><g/></r>").succeeds(&RUN), "v\n");
}

#[test]
fn a_position_that_matches_nothing_names_the_nearest_path() {
    let folder = Folder::new();
    folder.write("a.xml", "<r><x id='1'><to><town>Bergen</town></to></x></r>");
    folder
        .step(r#"content: Xml(location: "r/x"), fields: [(name: "a", position: "town"), (name: "b", position: "id")]"#);
    let warnings = folder.call(&RUN).stderr;
    assert!(warnings.contains("\"to/town\"") && warnings.contains("\"@id\""), "{warnings}");
}

const FAMILY: &str = r#"content: Xml(location: "r/o"), rownum_field: "n",
    fields: [(name: "id", position: "@id", type: Integer)],
    tables: [(name: "l", location: "l", fields: [(name: "q", position: "@q", type: Integer)],
              tables: [(name: "t", location: "t", fields: [(name: "v", position: "."), (name: "o", position: "../../@id")])])]"#;

#[test]
fn a_rejected_row_takes_its_children_and_no_number() {
    let folder = Folder::new();
    let order = |id, q| format!("<o id='{id}'><l q='{q}'><t>{id}{q}</t></l><l q='9'/></o>\n");
    folder.write("a.xml", format!("<r>{}{}{}</r>", order("1", "1"), order("bad", "2"), order("03", "x"))).step(FAMILY);
    folder.succeeds(&["run", "step.ron", "-o", "out.csv", "-o", "rejects=bad.csv"]);
    assert_eq!(folder.read("out.csv"), "_row,id,n\n1,1,1\n2,3,2\n");
    assert_eq!(folder.read("out.l.csv"), "_row,_parent,q\n1,1,1\n2,1,9\n3,2,9\n");
    assert_eq!(folder.read("out.t.csv"), "_parent,v,o\n1,11,1\n");
    let rejects = folder.read("bad.csv");
    let starts = ["id,l.q,t.v,t.o,errorMessage", "bad,,,,\"a.xml:2:8: ", "03,x,,,\"a.xml:3:18: "];
    assert!(
        rejects.lines().count() == 3 && rejects.lines().zip(starts).all(|(line, start)| line.starts_with(start)),
        "{rejects}"
    );
}

#[test]
fn skip_and_limit_drop_child_rows_and_faults_with_their_rows() {
    let folder = Folder::new();
    folder.write("a.xml", "<r><o id='head'><l q='head'/></o><o id='2'><l q='2'/></o><o id='bad'><l q='3'/></o><cut");
    folder.step(&format!("skip: 1, limit: 1, {FAMILY}")).succeeds(&["run", "step.ron", "-o", "out.csv"]);
    assert_eq!(folder.read("out.csv"), "_row,id,n\n1,2,1\n");
    assert_eq!(folder.read("out.l.csv"), "_row,_parent,q\n1,1,2\n");
}

#[test]
fn an_invalid_row_takes_children_that_were_read_long_before_it() {
    let folder = Folder::new();
    let order = |qty, lines| format!("<o><qty>{qty}</qty>{}</o>", format!("<l q='{qty}'><t>x</t></l>").repeat(lines));
    folder.write("a.xml", format!("<r>{}{}{}</r>", order("1", 1), order("no", 30_000), order("3", 20_000)));
    folder.write(
        "s.xsd",
        r#"<schema xmlns="http://www.w3.org/2001/XMLSchema"><element name="qty" type="int"/></schema>"#,
    );
    folder.step(
        r#"content: Xml(location: "r/o"), fields: [(name: "qty", position: "qty", type: Xml)],
        tables: [(name: "l", location: "l", fields: [(name: "q", position: "@q")],
                  tables: [(name: "t", location: "t", fields: [(name: "v", position: ".")])])],
        operations: [Validate(checks: [(column: "qty", xsd: "s.xsd")])]"#,
    );
    folder.succeeds(&["run", "step.ron", "-o", "out.csv", "-o", "invalid="]);
    assert!(!folder.read("out.l.csv").contains("no"));
    assert_eq!([folder.read("out.l.csv").lines().count(), folder.read("out.t.csv").lines().count()], [20_002; 2]);
}

#[test]
fn a_file_that_does_not_fit_the_schema_stops_the_run_or_is_one_reject() {
    let folder = Folder::new();
    folder.write("in/1.xml", "<qty>x</qty>").write("in/2.xml", "<qty>2</qty>");
    folder.write(
        "s.xsd",
        r#"<schema xmlns="http://www.w3.org/2001/XMLSchema"><element name="qty" type="int"/></schema>"#,
    );
    folder.step(
        r#"files: [(path: "in")], content: Xml(location: "qty", xsd: "s.xsd"), fields: [(name: "v", position: ".")]"#,
    );
    folder.fails(&RUN, &["1.xml:1"]);
    assert_eq!(folder.succeeds(&["run", "step.ron", "-o", "rejects=bad.csv"]), "v\n2\n");
    assert!(folder.read("bad.csv").contains("1.xml:1"));
}

#[test]
fn a_wrong_step_file_is_explained() {
    let folder = Folder::new();
    folder.write("step.ron", "Step(version: 3, novelty: Shiny(1))").fails(&RUN, &["version 3", "newer"]);
    folder.step(r#"content: Xml(locaton: "r")"#).fails(&RUN, &["step.ron:1:", "`location`"]);
    folder.write("a.xml", "<r/>");
    folder.step(r#"content: Xml(location: "r"), rownum_field: "v", fields: [(name: "v", position: ".")]"#);
    folder.fails(&RUN, &["duplicate", "\"v\""]);
}

#[test]
fn repeat_takes_from_a_rejected_row_and_not_from_a_skipped_one() {
    let folder = Folder::new();
    folder.write("a.xml", "<r><o k='title'/><o n='1'/><o k='a' n='2'/><o k='b' n='x'/><o n='4'/></r>").step(
        r#"content: Xml(location: "r/o"), skip: 1,
        fields: [(name: "k", position: "@k", repeat: true), (name: "n", position: "@n", type: Integer)]"#,
    );
    assert_eq!(folder.succeeds(&["run", "step.ron", "-o", "-", "-o", "rejects="]), "k,n\n,1\na,2\nb,4\n");
}

#[test]
fn a_child_tables_location_in_the_wrong_letter_case_is_an_error() {
    let folder = Folder::new();
    folder.write("a.xml", "<r><o id='1'><lines><line>a</line></lines></o></r>").step(
        r#"content: Xml(location: "r/o"), fields: [(name: "id", position: "@id")],
        tables: [(name: "l", location: "lines/Line", fields: [(name: "v", position: ".")])]"#,
    );
    folder.fails(&RUN, &["lines/Line", "lines/line", "ignore_case"]);
}

#[test]
fn a_bare_name_in_a_listed_namespace_is_told_to_take_the_prefix() {
    for location in ["r/d:o", "d:r/o"] {
        let folder = Folder::new();
        folder.write("a.xml", "<r xmlns='urn:d'><o>1</o></r>").step(&format!(
            r#"content: Xml(location: "{location}", namespaces: {{"d": "urn:d"}}), fields: [(name: "v", position: ".")]"#
        ));
        folder.fails(&RUN, &["Write the prefix that `namespaces` lists"]);
    }
}
