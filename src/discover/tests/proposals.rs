//! The fields and tables that are proposed for some rows.

use super::{DiscoveryOptions, brief, briefly, outline, outline_with, sources, survey};
use crate::{Progress, discover::survey_cells};

/// Checks the proposal for rows `x`, which are given without their root.
#[track_caller]
fn check(rows: &str, wanted: &str) {
    assert_eq!(briefly(&outline(&format!("<r>{rows}</r>")).propose("r/x").unwrap()), wanted);
}

#[test]
fn names_are_as_short_as_is_unique() {
    check(
        "<x><bill><city/><zip/></bill><ship><city/></ship></x>",
        "bill_city=bill/city zip=bill/zip ship_city=ship/city",
    );
    check("<x id='a'><id>b</id><ID>c</ID><id_2/></x>", "attr_id=@id id ID_3=ID id_2");
    check("<x><_row/><a><_parent/></a></x>", "_row_2=_row a__parent=a/_parent");
    check("<x><rows a=''/><rows/><w><a b=''/><a/></w><a/></x>", "a rows_2=rows(a=@a) w_a=w/a(b=@b)");
}

#[test]
fn columns_are_in_document_order() {
    check("<x q=''><c/><e/></x><x p='' q=''><a/><b/><c/><d/><e/><f/></x>", "p=@p q=@q a b c d e f");
    check("<x><a/><b/><a/></x>", "a* b");
}

#[test]
fn what_repeats_is_a_list_or_a_table() {
    check("<x><tags><t>1</t></tags></x><x><tags><t>2</t><t>3</t></tags></x>", "t=tags/t:Integer*");
    check("<x><ls><l n='1'>a</l><l n='2'>b</l></ls></x>", "l=ls/l(n=@n:Integer l=.)");
}

#[test]
fn keys_keep_the_values_that_follow_them() {
    let entries = "<key>a</key><text>b</text><key>c</key><yes/><key>d</key><text>e</text>";
    check(&format!("<x>{entries}</x>"), "x=.:Xml");
    check(&format!("<x><no>a</no><map>{entries}</map></x>"), "no map:Xml");
    check("<x><key>a</key><text>b</text><key>c</key><text>d</text></x>", "key* text*");
    check("<x><key>a</key><key>b</key><p/><q/><s/></x>", "key* p q s");
}

#[test]
fn text_and_markup() {
    check("<x><t>H<sub>2</sub>O</t><p>see <a href='u'>this</a></p></x>", "t p:Xml");
    check("<x><a>\n  wrapped\n</a><b> kept </b></x>", "a~ b");
    check("<x><a>plain</a></x><x><a><b>deep</b></a></x>", "a=a/text()~ b=a/b");
    check("<x>label<a>b</a></x>", "x=text()~ a");
    check("<x><n>1</n><t>2 H<sub>2</sub>O</t><u>10<sup>3</sup></u><v>a <b>1</b>0</v></x>", "n:Integer t u:Xml v:Xml");
    check("<x n='a'>H<sub>2</sub>O</x>", "n=@n x=.");
    check("<x><a>1<![CDATA[2]]>&#51;</a><b>0<!-- -->7</b></x>", "a:Integer b");
}

#[test]
fn name_value_children_become_columns() {
    let fields = "<x><f name='id'>1</f><f name=\"it's\">a</f></x><x><f name='id'>2</f></x>";
    check(fields, "id=f[@name='id']:Integer it's=f[@name=\"it's\"]");
    check(
        "<x><p><value>1</value><key>a</key></p><p><key>b</key></p></x>",
        "a=p[key='a']/value:Integer b=p[key='b']/value",
    );
    check(
        "<x><p k='a' v='1' unit='m'/><p k='b' v='c'/></x>",
        "a=p[@k='a']/@v:Integer a_unit=p[@k='a']/@unit b=p[@k='b']/@v",
    );
}

#[test]
fn other_repeated_children_do_not() {
    check("<x><f name='a'>b</f><f name='a'>c</f></x>", "f=f(name=@name f=.)");
    check("<x><f name='a'>b</f><f>c</f></x>", "f=f(name=@name f=.)");
    check("<x><l sku='a' qty='b'/><l sku='b' qty='b'/></x>", "l=l(sku=@sku qty=@qty)");
    let many: String = (0..300).map(|n| format!("<x><f name='a{n}'>b</f><f name='b'>c</f></x>")).collect();
    check(&many, "f=f(name=@name f=.)");
}

#[test]
fn a_namespace_is_listed_only_to_tell_names_apart() {
    let xml = "<r xmlns='urn:r' xmlns:a='urn:a' xmlns:b='urn:b'><a:x><link/><a:link/><b:only/></a:x></r>";
    let proposal = outline(xml).propose("r/x").unwrap();
    assert_eq!(briefly(&proposal), "link a_link=a:link only");
    assert_eq!(proposal.namespaces, [("a".into(), "urn:a".into())].into());
    assert_eq!(proposal.location, "r/a:x");
    let exact = outline_with(&[xml], &DiscoveryOptions { exact_names: true, ..DiscoveryOptions::default() })
        .propose("r/x")
        .unwrap();
    assert_eq!(briefly(&exact), "link a_link=a:link only=b:only");
}

#[test]
fn two_versions_of_a_format_are_one() {
    let document = |version| format!("<e><d xmlns='urn:{version}'><x><a>1</a></x><x><a>2</a></x></d></e>");
    let proposal = outline_with(&[document(1), document(2)], &DiscoveryOptions::default()).propose("").unwrap();
    assert_eq!((proposal.location.as_str(), proposal.rows, briefly(&proposal).as_str()), ("e/d/x", 4, "a:Integer"));
}

#[test]
fn groups_come_along_and_the_header_is_offered() {
    let xml = "<r v='a'><head><id>b</id></head><g id='c'><x id='d'/><sum>1</sum><y a='1'/><y/></g><g id='e'/></r>";
    let proposal = outline(xml).propose("r/g/x").unwrap();
    assert_eq!(briefly(&proposal), "g_id=../@id id=@id sum=../sum:Integer");
    assert_eq!(brief(&proposal.headers, &[]), "v=../../@v head_id=../../head/id");
    assert_eq!(proposal.unread, ["r/@v", "r/head/id", "r/g/y/@a", "r/g (1 with no row)"]);
    let many: String = (0..21).map(|number| format!("<h{number}>a</h{number}>")).collect();
    assert_eq!(outline(&format!("<r><head>{many}</head><x/></r>")).propose("r/x").unwrap().unread, ["r/head"]);
}

#[test]
fn files_with_different_roots() {
    let documents = ["<a><n>p</n><x file='q'/><x file='q'/></a>", "<b><x file='r'/><x file='s'/></b>", "<c>t</c>"];
    let proposal = outline_with(&documents, &DiscoveryOptions::default()).propose("*/x").unwrap();
    assert_eq!((briefly(&proposal).as_str(), proposal.filename_field.as_str()), ("n=../n file=@file", "file_2"));
    assert_eq!(proposal.unread, ["c"]);
}

#[test]
fn files_whose_rows_differ_by_letter_case() {
    let documents = ["<r><x a='b' c='d'/><x a='b'/></r>", "<r><X a='c'/></r>"];
    let proposal = outline_with(&documents, &DiscoveryOptions::default()).propose("").unwrap();
    assert_eq!((proposal.location.as_str(), proposal.rows, proposal.ignore_case), ("r/x", 3, true));
}

#[test]
fn a_location_may_mean_several_elements() {
    let outline = outline("<r><a p='q'/><b><a><q/><a/></a></b></r>");
    assert_eq!(briefly(&outline.propose("//a").unwrap()), "p=@p q");
    let outermost = crate::discover::RowPath { location: "//a", outermost: true };
    assert_eq!(briefly(&outline.propose(outermost).unwrap()), "p=@p q a");
    assert_eq!(briefly(&outline.propose("r/*").unwrap()), "element=name() p=@p q=a/q a=a/a");
}

#[test]
fn a_wrong_location_shows_what_the_data_has() {
    let outline = outline("<Rows><Part><Row/></Part></Rows>");
    assert!(outline.propose("rows/Part").unwrap_err().to_string().contains("\"Rows\""));
    assert!(outline.propose("Rows/Row").unwrap_err().to_string().contains("\"Rows/Part/Row\""));
}

#[test]
fn an_empty_export_has_no_rows() {
    for location in ["", "Rows/Row", "//Row"] {
        assert_eq!(outline("<Rows>\n</Rows>").propose(location).unwrap().rows, 0);
    }
}

#[test]
fn options() {
    let xml = ["<r><x><n>count</n></x><X><N>1</N></X></r>"];
    let options =
        DiscoveryOptions { location: "r/x".into(), ignore_case: true, skip: 1, ..DiscoveryOptions::default() };
    assert_eq!(briefly(&outline_with(&xml, &options).propose("r/x").unwrap()), "N:Integer");
    assert_eq!(
        briefly(&outline_with(&xml, &DiscoveryOptions { types: false, ..options }).propose("r/x").unwrap()),
        "N"
    );
}

#[test]
fn cells_are_documents() {
    let proposal =
        survey_cells(["<a><b>1</b></a>", "", "<a c='d'/>"], &DiscoveryOptions::default()).unwrap().propose("").unwrap();
    assert_eq!(
        (briefly(&proposal).as_str(), proposal.rows, proposal.filename_field.as_str()),
        ("c=@c b:Integer", 2, "")
    );
}

#[test]
fn a_damaged_file_leaves_the_outline_up_to_there() {
    let sources = sources(&["<r><x><a>1</a></x><x><a>2", "<r><x><b/></x></r>"]);
    let options = DiscoveryOptions { past_damage: true, ..DiscoveryOptions::default() };
    let outline = survey(&sources, &options, &Progress::default(), |_| {}).unwrap();
    assert_eq!(outline.damage()[0].file.as_deref(), Some("0.xml"));
    assert_eq!(briefly(&outline.propose("r/x").unwrap()), "a:Integer b");
}

#[test]
fn a_long_survey_shows_its_outline_early_and_can_stop_at_a_sample() {
    let sources = sources(&[format!(
        "<r>{}<x><late>c</late></x></r>",
        format!("<x><a>{}</a></x>", "b".repeat(500)).repeat(4000)
    )]);
    let mut seen = Vec::new();
    let watch = |outline: &super::Outline| seen.push(briefly(&outline.propose("").unwrap()));
    let whole = survey(&sources, &DiscoveryOptions::default(), &Progress::default(), watch).unwrap();
    assert_eq!((seen[0].as_str(), briefly(&whole.propose("").unwrap()).as_str()), ("a", "a late"));
    let sample =
        survey(&sources, &DiscoveryOptions { sample: 10, ..DiscoveryOptions::default() }, &Progress::default(), |_| {})
            .unwrap();
    assert_eq!((briefly(&sample.propose("").unwrap()).as_str(), sample.is_complete()), ("a", false));
}

/// A name for each number that does not look like an id.
fn in_letters(number: u32) -> String {
    number.to_string().bytes().map(|digit| char::from(digit - b'0' + b'a')).collect()
}

#[test]
fn more_ids_than_columns_are_rows() {
    let users: String = (0..17_000).map(|n| format!("<u{n}><age>7</age></u{n}>")).collect();
    let proposal = outline(&format!("<r>{users}</r>")).propose("").unwrap();
    assert_eq!((&*proposal.location, proposal.rows), ("r/*", 17_000));
    assert_eq!(briefly(&proposal), "element=name() age:Integer");
}

#[test]
fn too_many_columns_are_refused() {
    let names = |count| (0..count).map(|n| format!("<{}/>", in_letters(n))).collect::<String>();
    let propose = |row: String| {
        survey(&sources(&[format!("<x>{row}</x>")]), &DiscoveryOptions::default(), &Progress::default(), |_| {})?
            .propose("x")
    };
    assert_eq!(propose(names(16_384)).unwrap().fields.len(), 16_384);
    for row in [names(16_385), format!("<a>{0}</a><b>{0}</b>", names(8_193))] {
        assert!(propose(row).unwrap_err().to_string().contains("16,384"));
    }
}

#[test]
fn inline_markup_may_nest_in_endless_ways() {
    let nested = |n: u32| {
        let names = n.to_string().into_bytes().into_iter().rev().map(|digit| char::from(digit - b'0' + b'a'));
        names.fold("t".to_owned(), |text, name| format!("<{name}>{text}</{name}>"))
    };
    let rows: String = (0..110_000).map(|n| format!("<x><p>{} t</p></x>", nested(n))).collect();
    check(&format!("{rows}<x><p><a><z><y href='u'/></z></a></p><late/></x>"), "p:Xml late");
}

#[test]
fn deep_recursion_ends_in_an_xml_field() {
    let xml = format!("{}{}", "<a n='b'>".repeat(999), "</a>".repeat(999));
    let fields = outline(&xml).propose("a").unwrap().fields;
    assert_eq!((fields.len(), fields[33].kind), (34, super::Type::Xml));
}

#[test]
fn too_many_names_end_the_survey_even_past_damage() {
    let names: String = (0..16_385).map(|n| format!("<{}/>", in_letters(n))).collect();
    let sources = sources(&["<x><cut", &format!("<x>{names}</x>"), "<x/>"]);
    let options = DiscoveryOptions { past_damage: true, ..DiscoveryOptions::default() };
    let error = survey(&sources, &options, &Progress::default(), |_| {}).unwrap_err();
    assert_eq!(error.file.as_deref(), Some("1.xml"));
    assert_eq!(error.kind, crate::error::Kind::Fault);
}
