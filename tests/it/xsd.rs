//! Whole files against a schema.

use crate::folder::Folder;

const VALIDATE: &[&str] = &["validate", "--xsd", "s.xsd", "a.xml"];

pub fn schema(content: &str) -> String {
    format!(r#"<xs:schema xmlns:xs="http://www.w3.org/2001/XMLSchema">{content}</xs:schema>"#)
}

/// A root `r` whose type has this content.
fn root(content: &str) -> String {
    schema(&format!(r#"<xs:element name="r"><xs:complexType>{content}</xs:complexType></xs:element>"#))
}

/// A root `r` with rows `x` whose type has this content.
fn rows(content: &str) -> String {
    let row = format!(r#"<xs:element name="x" maxOccurs="unbounded"><xs:complexType>{content}</xs:complexType>"#);
    root(&format!("<xs:sequence>{row}</xs:element></xs:sequence>"))
}

/// Rows with the attribute `on` and the elements `no` and `label`.
fn parts() -> String {
    rows(
        r#"<xs:sequence><xs:element name="no" type="xs:int"/><xs:element name="label" type="xs:string"/></xs:sequence>
        <xs:attribute name="on" type="xs:date"/>"#,
    )
}

fn folder(xsd: impl AsRef<[u8]>, xml: impl AsRef<[u8]>) -> Folder {
    let folder = Folder::new();
    folder.write("s.xsd", xsd).write("a.xml", xml);
    folder
}

#[test]
fn a_problem_has_its_line_its_element_and_what_was_expected() {
    let cases: [(&str, &[&str]); 6] = [
        ("<r>\n<x><no>1</no>\n <lable/></x></r>", &["a.xml:3:2", "<lable> is not expected", "expects <label>"]),
        ("<r>\n<x>\n<no>1</no></x></r>", &["a.xml:2:1", "<x> ends too early", "expects <label>"]),
        ("<r><x>\n<no>one</no><label/></x></r>", &["a.xml:2:1", "<no>", "one"]),
        ("<r>\n<x on='soon'><no>1</no><label/></x></r>", &["a.xml:2:1", "attribute on", "soon"]),
        ("<r xmlns='urn:other'/>", &["a.xml:1:1", "<{urn:other}r>", "expects <r>"]),
        ("<r>\n<x><no>1</no><label/></x>", &["a.xml:2"]),
    ];
    for (xml, words) in cases {
        folder(parts(), xml).fails(VALIDATE, words);
    }
}

#[test]
fn a_problem_far_into_a_file_is_found() {
    let good = "<x><no>1</no><label>a</label></x>\n".repeat(20_000);
    folder(parts(), format!("<r>{good}<x><no>1</no></x></r>")).fails(VALIDATE, &["a.xml:20001:1"]);
}

#[test]
fn a_document_is_read_as_a_run_reads_it() {
    let xml = b"<?xml version='1.0' encoding='ISO-8859-1'?><!DOCTYPE r [<!ENTITY n '4'>]>\
        <r><x><no> &n;<!-- --><![CDATA[2]]> </no><label>\xe9</label></x></r>";
    folder(parts(), xml).succeeds(VALIDATE);
}

#[test]
fn white_space_is_a_value_but_not_between_elements() {
    let xsd = root(
        r#"<xs:sequence><xs:element name="s" maxOccurs="9"><xs:simpleType><xs:restriction base="xs:string">
        <xs:length value="2"/></xs:restriction></xs:simpleType></xs:element></xs:sequence>"#,
    );
    folder(&xsd, "<r>\n <s>  </s>\n <s>  </s>\n <s> <!-- --> </s>\n</r>").succeeds(VALIDATE);
    folder(&xsd, "<r><s>  </s><s> </s></r>").fails(VALIDATE, &["a.xml:1:13"]);
}

#[test]
fn base64_may_be_wrapped() {
    let xsd = root(
        r#"<xs:simpleContent><xs:extension base="xs:base64Binary"><xs:attribute name="key" type="xs:base64Binary"/>
        </xs:extension></xs:simpleContent>"#,
    );
    folder(&xsd, "<r key='eG1s c3Rl'>eG1s\n c3Rl\n cA==</r>").succeeds(VALIDATE);
    folder(&xsd, "<r>eG1s\n c3!l</r>").fails(VALIDATE, &["<r>"]);
    folder(&xsd, "<r key='eG1s c3!l'/>").fails(VALIDATE, &["attribute key"]);
}

#[test]
fn a_pattern_with_alternatives_must_match_whole() {
    let xsd = schema(
        r#"<xs:element name="r"><xs:simpleType><xs:restriction base="xs:string"><xs:pattern value="[a-c]{1}|[a-c]{4}"/>
        </xs:restriction></xs:simpleType></xs:element>"#,
    );
    folder(&xsd, "<r>abca</r>").succeeds(VALIDATE);
    folder(&xsd, "<r>ab</r>").fails(VALIDATE, &["ab"]);
}

#[test]
fn a_reference_is_checked_at_the_end() {
    let xsd = rows(r#"<xs:attribute name="id" type="xs:ID"/><xs:attribute name="to" type="xs:IDREF"/>"#);
    folder(&xsd, "<r><x to='b'/><x id='b'/></r>").succeeds(VALIDATE);
    folder(&xsd, "<r>\n<x to='c'/>\n<x id='b'/></r>").fails(VALIDATE, &["a.xml:2", "'c'"]);
}

#[test]
fn includes_come_from_beside_the_schema() {
    for location in ["types.xsd", "https://example.invalid/v1/types.xsd"] {
        let xsd = schema(&format!(r#"<xs:include schemaLocation="{location}"/><xs:element name="r" type="N"/>"#));
        let folder = folder(xsd, "<r>1</r>");
        folder.fails(VALIDATE, &["types.xsd", "beside the schema"]);
        folder.write("types.xsd", schema(r#"<xs:simpleType name="N"><xs:restriction base="xs:int"/></xs:simpleType>"#));
        folder.succeeds(VALIDATE);
    }
}

#[test]
fn a_missing_include_is_blamed_only_for_names_that_do_not_resolve() {
    let include = r#"<xs:include schemaLocation="types.xsd"/>"#;
    let unresolved = r#"<xs:simpleType name="N"><xs:restriction base="Gone"/></xs:simpleType>"#;
    folder(schema(&format!("{include}{unresolved}")), "<r/>").fails(VALIDATE, &["types.xsd", "beside the schema"]);
    let bad_range = r#"<xs:simpleType name="N"><xs:restriction base="xs:int"><xs:minInclusive value="2"/>
        <xs:maxInclusive value="1"/></xs:restriction></xs:simpleType>"#;
    folder(schema(&format!("{include}{bad_range}")), "<r/>").fails(VALIDATE, &["no valid XSD"]);
}

#[test]
fn a_location_may_be_written_as_editors_write_it() {
    for location in
        ["more/my types.xsd", "more/my%20types.xsd", "file:more/my%20types.xsd", "more\\..\\more\\my types.xsd"]
    {
        let both = [location, "more/my types.xsd"].map(|it| format!(r#"<xs:include schemaLocation="{it}"/>"#));
        let folder = folder(schema(&both.concat()), "<r>1</r>");
        folder.write("more/my types.xsd", schema(r#"<xs:element name="r" type="xs:int"/>"#)).succeeds(VALIDATE);
    }
}

#[test]
fn a_schema_may_have_any_encoding() {
    let xsd = schema(r#"<xs:element name="r" type="xs:string" fixed="é"/>"#);
    let latin1: Vec<u8> =
        format!("<?xml version='1.0' encoding='ISO-8859-1'?>{xsd}").chars().map(|c| c as u8).collect();
    folder(latin1, "<r>é</r>").succeeds(VALIDATE);
}

#[test]
fn a_broken_schema_is_named() {
    folder(schema("\n<xs:element nam='r'/>"), "<r/>").fails(VALIDATE, &["s.xsd:2"]);
    folder(schema("\n<xs:element name='r' type='Gone'/>"), "<r/>").fails(VALIDATE, &["s.xsd:2", "Gone"]);
    folder("<r/>", "<r/>").fails(VALIDATE, &["s.xsd"]);
    Folder::new().write("a.xml", "<r/>").fails(VALIDATE, &["s.xsd", "no such schema"]);
}

#[test]
fn a_run_and_discovery_refuse_an_invalid_file() {
    let folder = folder(parts(), "<r>\n<x><label/></x></r>");
    folder.step(r#"content: Xml(location: "r/x", xsd: "s.xsd"), fields: [(name: "label", position: "label")]"#);
    folder.fails(&["run", "step.ron"], &["a.xml:2", "expects <no>"]);
    folder.fails(&["discover", "a.xml", "--xsd", "s.xsd"], &["a.xml:2", "expects <no>"]);
}

const CONVERT: &[&str] = &["convert", "a.xml", "--xsd", "s.xsd", "--format", "jsonl"];

#[test]
fn declared_types_win_where_every_value_fits() {
    let cases = [
        ("token", "15", r#""15""#),
        ("unsignedByte", "015", "15"),
        ("integer", "123456789012345678901234", "123456789012345678901234"),
        ("decimal", "1.50", "1.50"),
        ("double", "2e1", "20"),
        ("boolean", "1", "true"),
        ("date", "2031-05-06+02:00", r#""2031-05-06+02:00""#),
        ("dateTime", "2031-05-06T10:00:00+02:00", r#""2031-05-06T08:00:00Z""#),
        ("time", "10:00:00", r#""10:00:00""#),
        ("gYear", "2031", r#""2031""#),
    ];
    let attributes = cases.map(|(kind, ..)| format!(r#"<xs:attribute name="{kind}" type="xs:{kind}"/>"#)).concat();
    let row = format!("<x {}/>", cases.map(|(kind, value, _)| format!("{kind}='{value}'")).join(" "));
    let json = format!("{{{}}}\n", cases.map(|(kind, _, json)| format!(r#""{kind}":{json}"#)).join(","));
    assert_eq!(folder(rows(&attributes), format!("<r>{row}{row}</r>")).succeeds(CONVERT), json.repeat(2));
}

#[test]
fn what_may_repeat_is_a_list_although_it_does_not() {
    let xsd = rows(
        r#"<xs:sequence><xs:choice><xs:element name="a" type="xs:int"/><xs:element name="z"/></xs:choice>
        <xs:sequence maxOccurs="3"><xs:element name="b" type="xs:int"/></xs:sequence></xs:sequence>"#,
    );
    let xml = "<r><x><a>1</a><b>2</b></x><x><a>3</a><b>4</b></x></r>";
    assert_eq!(folder(xsd, xml).succeeds(CONVERT), "{\"a\":1,\"b\":[2]}\n{\"a\":3,\"b\":[4]}\n");
}

#[test]
fn the_schemas_names_still_count_after_a_host_of_others() {
    let xsd = root(r#"<xs:sequence><xs:any processContents="lax" maxOccurs="unbounded"/></xs:sequence>"#)
        .replace("</xs:schema>", r#"<xs:element name="late" type="xs:int"/></xs:schema>"#);
    let host: String = (0..4000).map(|n| format!("<e{n} a{n}='' b{n}=''/>")).collect();
    folder(&xsd, format!("<r>{host}<late>1</late></r>")).succeeds(VALIDATE);
    folder(&xsd, format!("<r>{host}<late>one</late></r>")).fails(VALIDATE, &["<late>", "one"]);
}
