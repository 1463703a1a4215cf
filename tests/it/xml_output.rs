//! The XML output: always well-formed, and reading it gives the rows that were written.

use proptest::{
    collection::vec,
    option,
    prelude::*,
    sample::{select, subsequence},
    test_runner::RngSeed,
};

use crate::folder::Folder;

const NIL: &str = r#"xmlns:xsi="http://www.w3.org/2001/XMLSchema-instance" xsi:nil="true""#;

/// The row elements that a step with these fields writes for one row `x`.
#[track_caller]
fn written(row: &str, fields: &str) -> String {
    let folder = Folder::new();
    folder.write("a.xml", format!(r#"<r k="up">{row}</r>"#));
    folder.step(&format!(r#"content: Xml(location: "r/x"), fields: [{fields}]"#));
    let text = folder.succeeds(&["run", "step.ron", "--format", "xml"]);
    roxmltree::Document::parse(&text).unwrap();
    let rows = text.strip_prefix("<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<rows>\n").unwrap();
    rows.strip_suffix("</rows>\n").unwrap().trim().into()
}

#[test]
fn a_field_is_at_its_plain_position_and_else_under_its_name() {
    let row = r#"<x id="1" xmlns:p="urn:p"><c><n>a</n></c><e>b</e><e>c</e><p:t>d</p:t></x>"#;
    let fields = r#"(name: "key", position: "A=id/1"), (name: "n", position: "E=c/1, E=n/1"), (name: "up", position: "../@k"),
        (name: "second", position: "e[2]"), (name: "t", position: "p:t"), (name: "none", position: "gone/deep")"#;
    assert_eq!(written(row, fields), r#"<row id="1"><c><n>a</n></c><up>up</up><second>c</second><t>d</t></row>"#);
}

#[test]
fn fields_that_would_spoil_each_other_go_under_their_names() {
    let row = "<x><a>1<b>2</b></a><c>3</c></x>";
    for (fields, expected) in [
        (r#"(name: "p", position: "a"), (name: "q", position: "a/b")"#, "<a>12</a><q>2</q>"),
        (r#"(name: "p", position: "a/b"), (name: "q", position: "a")"#, "<a><b>2</b></a><q>12</q>"),
        (r#"(name: "p", position: "a/text()"), (name: "q", position: "a/b")"#, "<a>1<b>2</b></a>"),
        (r#"(name: "p", position: "c"), (name: "q", position: "c")"#, "<c>3</c><q>3</q>"),
        (r#"(name: "p", position: "."), (name: "q", position: "c")"#, "<p>123</p><q>3</q>"),
        (
            r#"(name: "a", position: "c"), (name: "p", position: "a"), (name: "c", position: "../@k")"#,
            "<a>3</a><p>12</p><c>up</c>",
        ),
    ] {
        assert_eq!(written(row, fields), format!("<row>{expected}</row>"), "{fields}");
    }
}

#[test]
fn xml_is_markup_only_in_an_xml_column_that_is_well_formed() {
    let fields = r#"(name: "p", position: "a", type: Xml), (name: "q", position: "s")"#;
    assert_eq!(
        written("<x><a k='1'><b/></a><s>&lt;b/></s></x>", fields),
        "<row><a k='1'><b/></a><s>&lt;b/&gt;</s></row>"
    );

    let folder = Folder::new();
    folder.write("a.csv", "<a/>\n<a>\n</doc><b>\n");
    folder.step(r#"files: [(path: "a.csv")], content: Delimited(), fields: [(name: "doc", position: "1", type: Xml)]"#);
    let text = folder.succeeds(&["run", "step.ron", "--format", "xml"]);
    assert!(text.contains("<doc><a/></doc>") && text.contains("<doc>&lt;/doc&gt;&lt;b&gt;</doc>"), "{text}");
}

#[test]
fn any_column_name_makes_an_element() {
    let folder = Folder::new();
    folder.write("a.csv", "First Name,First_Name,x:y,2 < 3 or\na,b,c,4\n");
    let row = "<First_Name_1>a</First_Name_1><First_Name>b</First_Name><x_y>c</x_y><_2___3_or>4</_2___3_or>";
    let xml = folder.succeeds(&["convert", "a.csv", "--format", "xml"]);
    assert!(xml.contains(row), "{xml}");
}

#[test]
fn what_xml_cannot_hold_is_refused() {
    let folder = Folder::new();
    folder.write("a.csv", "fine\nbell\u{7}\n");
    for (names, output, words) in
        [("a", "", ["out.xml", "row 2", "U+0007"]), ("a", r#"root: "r><x""#, ["out.xml", "r><x", "XML element"])]
    {
        let keys = format!(r#"content: Delimited(names: "{names}"), outputs: [(path: "out.xml", {output})]"#);
        folder.step(&format!(r#"files: [(path: "a.csv")], {keys}"#)).fails(&["run", "step.ron"], &words);
    }
    assert!(!folder.path("out.xml").exists());
}

const FIELDS: [&str; 11] = [
    r#"(name: "f0", position: "@k")"#,
    r#"(name: "f1", position: "a")"#,
    r#"(name: "f2", position: "E=a/1, A=k/1")"#,
    r#"(name: "f3", position: "g/b")"#,
    r#"(name: "f4", position: "g/@k")"#,
    r#"(name: "f5", position: "g/t", many: List)"#,
    r#"(name: "f6", position: "u/@k", many: List)"#,
    r#"(name: "f7", position: "m", type: Xml)"#,
    r#"(name: "f8", position: "n", type: Number)"#,
    r#"(name: "f9", position: "n/@at", type: Instant)"#,
    r#"(name: "f10", position: "g/m:b")"#,
];

/// Markup that gives any text, with characters that need care.
fn text() -> impl Strategy<Value = String> {
    let pieces = [
        "a", " ", "&lt;", "&amp;", "&quot;", "'", "]]&gt;", "&#13;", "&#10;", "&#9;", "é", "😀", "\u{FFFD}", "&amp;lt;",
    ];
    vec(select(pieces.to_vec()), 0..5).prop_map(|pieces| pieces.concat())
}

fn attribute() -> impl Strategy<Value = String> {
    option::of(text()).prop_map(|text| text.map(|text| format!(r#" k="{text}""#)).unwrap_or_default())
}

/// Up to `max_count` elements, each of them nil or with a text.
fn elements(name: &'static str, max_count: usize) -> impl Strategy<Value = String> {
    let element = (attribute(), option::of(text())).prop_map(move |(attribute, text)| match text {
        Some(text) => format!("<{name}{attribute}>{text}</{name}>"),
        None => format!("<{name}{attribute} {NIL}/>"),
    });
    vec(element, 0..=max_count).prop_map(|elements| elements.concat())
}

fn row() -> impl Strategy<Value = String> {
    let group = (attribute(), elements("b", 1), elements("t", 3), elements("p:b", 1));
    let number = (any::<i64>(), -30..30, 0..1_000_000).prop_map(|(digits, power, fraction)| {
        format!(r#"<n at="2024-01-31T00:30:00.{fraction}+01:00">{digits}e{power}</n>"#)
    });
    let line = (attribute(), elements("a", 1)).prop_map(|(k, a)| format!("<l{k}>{a}</l>"));
    let parts =
        (attribute(), elements("a", 1), group, elements("u", 3), elements("i", 2), option::of(number), vec(line, 0..3));
    parts.prop_map(|(k, a, (gk, b, t, pb), u, i, n, lines)| {
        format!("<x{k}>{a}<g{gk}>{b}{t}{pb}</g>{u}<m>{i}</m>{}<ls>{}</ls></x>", n.unwrap_or_default(), lines.concat())
    })
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 40, rng_seed: RngSeed::Fixed(5), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn reading_what_was_written_gives_the_same_rows(
        rows in vec(row(), 0..8),
        fields in subsequence(FIELDS.to_vec(), 1..=FIELDS.len()).prop_shuffle(),
    ) {
        let folder = Folder::new();
        folder.write("a.xml", format!(r#"<r xmlns:p="urn:m">{}</r>"#, rows.concat())).step(&format!(
            r#"content: Xml(location: "r/x", namespaces: {{"m": "urn:m"}}), fields: [{}],
            tables: [(name: "lines", location: "ls/l", fields: [{}, {}])],
            outputs: [(path: "out.xml", root: "r", row: "x", nest: true), (path: "-", format: "jsonl")]"#,
            fields.join(", "), FIELDS[0], FIELDS[1],
        ));
        let written = folder.succeeds(&["run", "step.ron"]);
        prop_assert_eq!(written.lines().count(), rows.len());
        prop_assert_eq!(folder.succeeds(&["run", "step.ron", "-i", "out.xml", "-o", "-", "--format", "jsonl"]), written);
    }
}
