//! Which tables a whole document gets, and which values go on the rows of another.

use super::{DiscoveryOptions, briefly, outline, outline_with, shapes::check};
use crate::step::Operation;

const LINES: &str = "<line sku='a' kg='1'/><line sku='b' kg='2'/>";

#[test]
fn a_short_header_is_on_each_row() {
    check(
        &format!("<bill no='B-1'><to>Ada</to>{LINES}<sum>3</sum></bill>"),
        "bill/line: no=../@no to=../to sku=@sku kg=@kg:Integer sum=../sum:Integer",
    );
}

#[test]
fn a_long_header_is_a_table_and_only_what_identifies_is_on_the_rows() {
    let filler: String = ('a'..='x').map(|name| format!("<{name}>text</{name}>")).collect();
    let head = format!("<no>B-1</no><day>2026-01-05</day><p3>EUR</p3><buyer><name>Ada</name></buyer>{filler}");
    let proposal = outline(&format!("<bill version='2'>{head}{LINES}</bill>")).propose("").unwrap();
    let names: Vec<&str> = proposal.fields.iter().map(|field| &*field.name).collect();
    assert_eq!(names, ["no", "day", "p3", "name", "sku", "kg"]);
    let header = &proposal.tables[0];
    assert_eq!((&*header.name, &*header.location, header.fields.len()), ("header", "/bill", 29));
}

#[test]
fn a_long_value_is_never_copied() {
    check(
        &format!("<bill no='B-1'><terms>{}</terms>{LINES}</bill>", "long ".repeat(30)),
        "bill/line: no=../@no sku=@sku kg=@kg:Integer header=/bill(no=@no terms)",
    );
}

#[test]
fn many_rows_do_not_wait_for_a_value_after_them() {
    check(
        &format!("<bill no='B-1'>{}<sum>3</sum></bill>", LINES.repeat(50_001)),
        "bill/line: no=../@no sku=@sku kg=@kg:Integer header=/bill(no=@no sum:Integer)",
    );
}

#[test]
fn a_group_without_rows_has_a_table() {
    check(
        &format!("<r><van id='v1'>{}</van><van id='v2'/></r>", LINES.repeat(12)),
        "r/van/line: id=../@id sku=@sku kg=@kg:Integer van=/r/van(id=@id)",
    );
}

#[test]
fn other_lists_carry_the_number_of_their_document() {
    check(
        &format!("<bill no='B-1'><tax rate='7' of='x'/><tax rate='19' of='y'/>{LINES}</bill>"),
        "bill/line: no=../@no sku=@sku kg=@kg:Integer tax=/bill/tax(bill_no=../@no rate=@rate:Integer of=@of)",
    );
}

#[test]
fn a_child_carries_what_identifies_its_parent() {
    let bill = |no, name| format!("<bill state='open' no='{no}' name='{name}' to='x' by='y'>{LINES}</bill>");
    check(
        &format!("<r>{}{}{}</r>", bill("B-1", "Ada"), bill("B-2", "Bo"), bill("B-3", "Cy")),
        "r/bill: state=@state no=@no name=@name to=@to by=@by line=line(bill_no=../@no bill_name=../@name \
         sku=@sku kg=@kg:Integer)",
    );
}

#[test]
fn a_record_is_one_table_wherever_it_stands() {
    check(
        &format!("<r><sent>{LINES}</sent><lost><line sku='c' kg='3'/></lost></r>"),
        "//line: place=../name() sku=@sku kg=@kg:Integer",
    );
    check(
        &format!("<r>{LINES}<box name='n'>{LINES}<box name='m'>{LINES}</box></box></r>"),
        "//line: box_name=ancestor::box[1]/@name sku=@sku kg=@kg:Integer box=//box(name=@name \
         parent_name=ancestor::box[1]/@name)",
    );
    check(
        "<r><p id='a'><p id='b'><p id='c'/></p><p id='d'/></p><p id='e'/></r>",
        "//p: id=@id parent_id=ancestor::p[1]/@id",
    );
}

#[test]
fn namesakes_that_are_unlike_are_not() {
    check(
        "<r><c day='a'><c of='b' is='1'/><c of='c' is='2'/><c of='d' is='3'/></c></r>",
        "r/c/c: day=../@day of=@of is=@is:Integer",
    );
}

#[test]
fn a_tree_in_a_record_is_one_child_table() {
    let item = |id| {
        format!("<item id='{id}' a='b' c='d' e='f' g='h'><kinds><k no='1'><k no='2'/><k no='3'/></k></kinds></item>")
    };
    check(
        &format!("<r>{}{}</r>", item("i1"), item("i2")),
        "r/item: id=@id a=@a c=@c e=@e g=@g k=kinds/descendant::k(item_id=ancestor::kinds[1]/../@id \
         no=@no:Integer parent_no=ancestor::k[1]/@no:Integer)",
    );
}

#[test]
fn one_record_beside_a_list_of_its_like_is_no_header() {
    let values = "<title>a</title><by>b</by><year>c</year>";
    check(
        &format!("<r><book>{values}</book><paper>{values}</paper><paper>{values}</paper></r>"),
        "r/paper: title by year book=/r/book(title by year)",
    );
}

#[test]
fn rows_that_a_predicate_chooses_get_no_further_tables() {
    let proposal = outline(&format!("<r><t a='1'/><t a='2'/>{LINES}</r>")).propose_whole("r/line[@kg=1]").unwrap();
    assert_eq!((briefly(&proposal).as_str(), proposal.is_whole), ("sku=@sku kg=@kg:Integer", false));
}

#[test]
fn xml_that_is_all_of_a_document_is_parsed() {
    let answer = |more| format!("<reply><text><![CDATA[<bill no='B-1'>{LINES}</bill>]]></text>{more}</reply>");
    let operations = |xml: String| outline_with(&[xml], &DiscoveryOptions::default()).propose("").unwrap().operations;
    let [Operation::Parse { column, location, fields, .. }] = &operations(answer(""))[..] else { panic!("no Parse") };
    assert_eq!((&**column, &**location, fields.len()), ("text", "bill/line", 3));
    assert_eq!(operations(answer("<state>ok</state>")), []);
    assert_eq!(operations("<reply>&lt;b is less</reply>".into()), []);
}

#[test]
fn a_group_around_some_of_the_rows_names_only_those() {
    check(
        &format!("<r>{LINES}<box name='n'>{LINES}</box></r>"),
        "//line: sku=@sku kg=@kg:Integer name=ancestor::box[1]/@name box=/r/box(name=@name)",
    );
}

#[test]
fn a_lone_record_is_no_header() {
    let sales = "<sale id='1' kg='2'/><sale id='2' kg='3'/>";
    check(
        &format!("<db>{sales}<van id='7' by='Ada'/></db>"),
        "db/sale: id=@id:Integer kg=@kg:Integer van=/db/van(id=@id:Integer by=@by)",
    );
}

#[test]
fn a_document_with_one_line_has_the_tables_of_one_with_more() {
    let parties = "<party role='a' name='b' town='c' zip='d'/>".repeat(3);
    let tables = |lines: usize| {
        let items = "<ItemOut sku='e' kg='1' price='2.50' unit='f' text='g'/>".repeat(lines);
        let proposal = outline(&format!("<order no='O-1'>{parties}{items}</order>")).propose("").unwrap();
        (proposal.location, proposal.fields, proposal.tables)
    };
    assert_eq!(tables(1), tables(3));
}

#[test]
fn a_file_may_have_other_records_instead_of_the_main_ones() {
    let bill = format!("<bill>{}</bill>", LINES.repeat(2));
    let allows_empty =
        |other: &str| outline_with(&[&bill, other], &DiscoveryOptions::default()).propose("").unwrap().allow_empty;
    assert!(allows_empty("<credit><back of='x' sum='1'/><back of='y' sum='2'/></credit>"));
    assert!(!allows_empty("<html><p>Not found</p><p>Try later</p></html>"));
}

#[test]
fn a_long_header_whose_names_are_codes_is_copied_as_far_as_it_may_be() {
    let head: String = ('a'..='z').map(|name| format!("<{name}1>text</{name}1>")).collect();
    let proposal = outline(&format!("<r>{head}{LINES}</r>")).propose("").unwrap();
    assert_eq!((proposal.fields.len(), proposal.tables[0].fields.len()), (2 + 24, 26));
}
