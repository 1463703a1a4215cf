//! The repairs that lose nothing, which discovery turns on by itself.

use crate::folder::Folder;

/// A damaged document, the repair that it needs, and its table.
const CASES: [(&str, &str, &str); 7] = [
    ("<r><x k='a &#xD83D;&#56832;'/><x k='b'/></r>", "SurrogatePairs", "k\na 😀\nb\n"),
    (
        "<r><x><p:a>one</p:a><n xsi:nil='true'/></x><x><p:a>two</p:a><n>5</n></x></r>",
        "UndeclaredPrefixes",
        "a,n\none,\ntwo,5\n",
    ),
    ("<!DOCTYPE r [<!ELEMENT r ANY <!ELEMENT x EMPTY>]>\n<r><x k='1'/><x k='2'/></r>", "BrokenDtd", "k\n1\n2\n"),
    ("\u{FEFF}\u{FEFF}<r><x k='1'/><x k='2'/></r>", "ByteOrderMarks", "k\n1\n2\n"),
    ("<r><x k='1'/><x k='2'/></r><?xml version='1.0'?><r><x k='3'/></r>", "SeveralDocuments", "k\n1\n2\n3\n"),
    ("<x k='1'/>\n<x k='2'/>\n", "SeveralDocuments", "k\n1\n2\n"),
    ("Export of Monday\n<?xml version='1.0'?><r><x k='1'/><x k='2'/></r>", "Banner", "k\n1\n2\n"),
];

#[test]
fn discovery_turns_a_repair_on_and_warns_of_it() {
    for (xml, repair, table) in CASES {
        let folder = Folder::new();
        let outcome = folder.write("a.xml", xml).call(&["convert", "-q", "a.xml"]);
        assert_eq!(outcome.stdout, table, "{xml}: {}", outcome.stderr);
        assert!(outcome.stderr.contains("warning: a.xml:") && outcome.stderr.contains("loses no value"), "{outcome:?}");
        folder.fails(&["convert", "a.xml", "--strict"], &["loses no value"]);

        folder.succeeds(&["discover", "a.xml", "-o", "step.ron"]);
        let step = folder.read("step.ron");
        assert!(step.contains(repair) && !step.contains("lenient"), "{step}");
        assert_eq!(folder.succeeds(&["run", "step.ron", "--strict"]), table);
    }
}

#[test]
fn nothing_else_forgives_such_damage_unasked() {
    for (xml, repair, _) in CASES {
        let folder = Folder::new();
        folder.write("a.xml", xml).step(r#"content: Xml(location: "//x"), fields: [(name: "x", position: ".")]"#);
        folder.fails(&["run", "step.ron"], &["a.xml:", repair]);
        assert_eq!(folder.call(&["validate", "a.xml"]).status, 1, "{xml}");
        folder.succeeds(&["validate", "a.xml", "--lenient"]);
    }
}

#[test]
fn one_file_may_need_several_repairs() {
    let folder = Folder::new();
    let outcome = folder.write("a.xml", "log\n<x p:k='1'/><x p:k='&#55357;&#56832;'/>").call(&["convert", "a.xml"]);
    assert_eq!(outcome.stdout, "k\n1\n😀\n");
    assert_eq!(outcome.stderr.matches("loses no value").count(), 4, "{}", outcome.stderr);
}

#[test]
fn damage_whose_repair_could_lose_a_value_stays_an_error() {
    for (xml, words) in [
        ("<r><x>&#55357; alone</x></r>", "not allowed"),
        ("<r><x>a&#1;b</x></r>", "lenient"),
        ("<!DOCTYPE r [<!ATTLIST x k CDATA 'd'><!ELEMENT>]><r><x/></r>", "a.xml:1:"),
        ("<!DOCTYPE r [<!ENTITY firm 'Quay'><!ELEMENT>]><r><x>&firm;</x></r>", "&firm;"),
        ("<!DOCTYPE r x><r><x>1</x><x><![CDATA[2]]><y/></x></r>", "a.xml:1:"),
        ("total: 5 <r><x>1</x></r>", "not XML"),
        ("only words\n", "not XML"),
        ("<x>1</x>between<x>2</x>", "after the root"),
    ] {
        Folder::new().write("a.xml", xml).fails(&["convert", "a.xml"], &[words]);
    }
}

#[test]
fn repaired_markup_is_well_formed_by_itself() {
    let folder = Folder::new();
    folder.write("a.xml", "<r q:k='1'><x p:k='&#55357;&#56832;'><q:a/><s:b xmlns:t='urn:t' t:k=''/></x></r>").step(
        r#"content: Xml(location: "r/x", repairs: [SurrogatePairs, UndeclaredPrefixes]),
        fields: [(name: "x", position: ".", type: Xml)]"#,
    );
    let row = folder.succeeds(&["run", "step.ron"]);
    let markup = csv::Reader::from_reader(row.as_bytes()).records().next().unwrap().unwrap()[0].to_owned();
    let document = roxmltree::Document::parse(&markup).unwrap();
    assert_eq!(document.root_element().attribute(("urn:undeclared:p", "k")), Some("😀"));
}
