//! What an export writes, and what it reports.

use xmlstep::{
    Step, kettle,
    step::{Content, Field, Many, Type, Xml},
};

use super::{assert_has, tags};
use crate::folder::Folder;

/// The loop path and the XPath of the one field that an export writes, and its report.
fn export_one(location: &str, skip: u64, field: Field) -> (String, String, String) {
    let step = Step {
        content: Content::Xml(Xml { location: location.into(), outermost: true, exact_names: true, ..Xml::default() }),
        variables: [("N", "b"), ("LISTED", "E=a/2"), ("WHO", "O'Neill")].map(|(a, b)| (a.into(), b.into())).into(),
        fields: vec![field],
        skip,
        ..Step::default()
    };
    let exported = kettle::export(&step, "".as_ref(), "t.ktr".as_ref()).unwrap();
    let document = roxmltree::Document::parse(&exported.text).unwrap();
    let text = |name| document.descendants().find(|node| node.has_tag_name(name)).unwrap().text().unwrap().into();
    (text("loopxpath"), text("xpath"), exported.report.iter().map(|item| format!("{item}\n")).collect())
}

#[test]
fn export_writes_a_position_as_xpath_1() {
    let cases = [
        ("*:b/@*:k", Many::First, "*[local-name()='b']/@*[local-name()='k']"),
        ("*:${N}[. = '*:b .[']", Many::First, "*[local-name()='${N}'][. = '*:b .[']"),
        (".[@k]/..[a.[1]]", Many::First, "self::node()[@k]/parent::node()[a.[1]]"),
        ("a[1] + current()/@k", Many::Last, "a[1] + self::node()/@k"),
        ("a | b", Many::Last, "(a | b)[last()]"),
        ("following::*[a/b]/local-name()", Many::Last, "local-name((following::*[a/b])[last()])"),
        ("a = 'b'", Many::First, "a = 'b'"),
    ];
    for (position, many, expected) in cases {
        let (_, xpath, report) = export_one("r/x", 0, Field { many, ..Field::new("f", position) });
        assert_eq!(xpath, expected);
        assert!(report.lines().all(|item| !item.contains("field") || item.contains("default namespace")), "{report}");
    }
}

#[test]
fn export_writes_a_location_that_survives_kettles_slash() {
    let cases = [
        ("r/${N}", 0, "/r/${N}"),
        ("r/a | r/*:b", 0, "/r/a | r/*[local-name()='b']"),
        ("(//x)[2]", 0, "/.. | (//x)[2]"),
        ("r, x", 2, "/r/x[position()>2]"),
        ("r/g/${N}", 2, "/.. | (r/g/${N})[position()>2]"),
    ];
    for (location, skip, expected) in cases {
        assert_eq!(export_one(location, skip, Field::new("f", "a")).0, expected);
    }
    assert_eq!(export_one("r/x", 0, Field::new("f", "a[2]/@k")).2, "");
}

#[test]
fn export_says_what_kettle_cannot_evaluate() {
    let cases = [
        ("r/x", "//u[@id = current()/@by]", "no current()"),
        ("r/x[@k = current()/r/@k]", "a", "no current()"),
        ("r/x", "a/name() | b", "as a part of a path"),
        ("r/x", "node()/name()", "as a part of a path"),
        ("r/x", "a/text()", "each piece"),
        ("r/x", "${LISTED}", "have become their values"),
        ("r/x", "a[. = '${WHO}']", "other kind of quotes"),
        ("r/x", "a[. = '$${N}']", "finds a variable"),
        ("//x", "a", "the inner ones are rows too"),
        ("r/x | r/x/x", "a", "the inner ones are rows too"),
    ];
    for (location, position, words) in cases {
        assert_has(&export_one(location, 0, Field::new("f", position)).2, &[words]);
    }
    assert_has(&export_one("r/x", 0, Field { kind: Type::Xml, ..Field::new("f", "@k") }).2, &["it is a String"]);
}

#[test]
fn export_writes_what_kettle_reads_and_reports_the_rest() {
    let folder = Folder::new();
    folder.write("in/a.xml", "<r/>").step(
        r#"files: [(path: "in"), (path: "${D}", wildcard: "a*.xml")], variables: {"D": "in"}, skip: 1,
        content: Xml(location: "r, g, x", lenient: true), tables: [(name: "lines", location: "l")],
        fields: [(name: "<a&b>", position: "E=a/2, A=b/1", type: Date), (name: "tags", position: "../name()", many: List)]"#,
    );
    let report = folder.call(&["export", "step.ron", "-o", "in/t.ktr"]).stderr;
    assert_has(&report, &["`lines`", "repaired", "field \"tags\"", "first match", "default namespace"]);
    let expected = tags(
        r"type=getXMLData; loopxpath=/.. | (r/g/x)[position()&gt;1]; name=&lt;a&amp;b&gt;; xpath=a[2]/@b; format=yyyy-MM-dd; xpath=name(..); filemask=a.*\.xml; name=${D}; default_value=${Internal.Entry.Current.Directory}/../in",
    );
    let written = folder.read("in/t.ktr");
    for tag in expected.replace("><", ">\n<").lines() {
        assert_has(&written, &[tag]);
    }
    assert_has(&written, &[r"(?i).*\.(xml|"]);
    folder.fails(&["export", "step.ron", "-o", "in/t.ktr"], &["--force"]);
    assert_eq!(folder.call(&["export", "step.ron", "-o", "t.xml"]).status, 2);
    folder.step("content: Delimited()").fails(&["export", "step.ron", "-o", "t.hpl"], &["step.ron", "reads XML"]);
}

#[test]
fn export_makes_a_wildcard_of_a_pattern_in_a_path_or_says_that_it_cannot() {
    let folder = Folder::new();
    folder.write("in/a1.XML", "<r>1</r>").write("in/b.xml", "<r>2</r>").write("c.xml", "<r>3</r>");
    let rest = r#"content: Xml(location: "r"), fields: [(name: "v", position: ".")]"#;
    folder.step(&format!(r#"files: [(path: "in/a*.xml"), (path: "?.xml")], {rest}"#));
    folder.succeeds(&["export", "step.ron", "-o", "t.ktr"]);
    assert_has(&folder.read("t.ktr"), &[r"<filemask>(?i)a.*\.xml</filemask>"]);
    folder.write("back.ron", kettle::import(&folder.path("t.ktr"), &folder.path("")).unwrap()[0].step.to_ron());
    assert_eq!(folder.succeeds(&["run", "back.ron"]), "v\n1\n3\n");

    folder.step(&format!(r#"files: [(path: "*/b.xml"), (path: "$${{c}}.xml")], {rest}"#));
    let report = folder.call(&["export", "step.ron", "-o", "t.hpl"]).stderr;
    assert_has(&report, &["wildcards in \"*/b.xml\"", "finds a variable"]);
}
