//! Each shape of the model, with the documents that only look like it.

use super::{briefly, outline};

/// Checks the main location, and then the fields and tables.
#[track_caller]
pub fn check(xml: &str, wanted: &str) {
    let proposal = outline(xml).propose("").unwrap();
    assert_eq!(format!("{}: {}", proposal.location, briefly(&proposal)), wanted);
}

#[test]
fn a_header_row_names_the_cells_and_is_expected_from_then_on() {
    let xml = "<t><row><c>Fruit list</c><c/></row><row><c>kind</c><c>kg</c></row><row><c>fig</c><c>4</c></row></t>";
    check(xml, "t/row[position()>2]: kind=c[1] kg=c[2]:Integer title=/t/row[position()<2](title_cells=c*)");
    let expected = outline(xml).propose("").unwrap().expect;
    // The title's table would take a third column of any row, so that it would not be reported.
    let headings =
        [(1, "kind"), (2, "kg"), (3, "")].map(|(number, text)| (format!("t/row[2]/c[{number}]"), text.into()));
    assert_eq!(expected, headings.into());
}

#[test]
fn a_first_row_with_a_number_is_data() {
    check(
        "<t><row><c>fig</c><c>4</c></row><row><c>plum</c><c>5</c></row></t>",
        "t/row: column_1=c[1] column_2=c[2]:Integer",
    );
}

#[test]
fn the_first_row_can_be_taken_either_way() {
    let outline = outline("<t><row><c>fig</c><c>red</c></row><row><c>plum</c><c>blue</c></row></t>");
    let with_names = outline.propose("").unwrap();
    let as_data = outline.propose_whole(&with_names.first_row.as_ref().unwrap().other_location).unwrap();
    assert_eq!((as_data.rows, briefly(&as_data).as_str()), (2, "column_1=c[1] column_2=c[2]"));
    assert_eq!(outline.propose_whole(&as_data.first_row.unwrap().other_location).unwrap(), with_names);
}

#[test]
fn headers_that_differ_name_no_column() {
    let table = |first| format!("<t><row><c>{first}</c><c>kg</c></row><row><c>fig</c><c>4</c></row></t>");
    let proposal = outline(&format!("<r>{}{}</r>", table("kind").repeat(6), table("sort"))).propose_whole("r/t/row");
    assert_eq!(briefly(&proposal.unwrap()), "column_1=c[1] column_2=c[2]");
}

#[test]
fn each_sheet_is_a_table_and_a_cell_stands_in_its_column() {
    let cell = |text, more| format!("<Cell{more}><Data ss:Type='String'>{text}</Data></Cell>");
    let sheet = |name, rows: [String; 2]| {
        format!("<Worksheet ss:Name='{name}'><Table><Row>{}</Row></Table></Worksheet>", rows.join("</Row><Row>"))
    };
    let trees = sheet("Trees", [cell("kind", "") + &cell("age", ""), cell("80", " ss:Index='2'")]);
    let staff = sheet("Staff", [cell("who", ""), cell("Ada", "")]);
    let uri = "urn:schemas-microsoft-com:office:spreadsheet";
    check(
        &format!("<Workbook xmlns='{uri}' xmlns:ss='{uri}'>{trees}{staff}</Workbook>"),
        "Workbook/Worksheet[@Name='Trees']/Table/Row[position()>1]: kind=Cell[column()=1]/Data \
         age=Cell[column()=2]/Data:Integer cells=Cell[@*](column=column() Index=@Index:Integer) \
         Staff=/Workbook/Worksheet[@Name='Staff']/Table/Row[position()>1](who=Cell[column()=1]/Data) \
         header=/Workbook(Name=Worksheet[@Name='Trees']/@Name)",
    );
}

#[test]
fn definitions_name_the_cells() {
    let rows = "<row><v>fig</v><v>4</v></row><row><v>plum</v><v>5</v></row>";
    check(&format!("<r><fields><f name='kind'/><f name='kg'/></fields>{rows}</r>"), "r/row: kind=v[1] kg=v[2]:Integer");
    check(
        &format!("<r><fields><f name='kind'/><f name='mass' unit='kg'/></fields>{rows}</r>"),
        "r/row: kind=v[1] mass=v[2]:Integer f=/r/fields/f(name=@name unit=@unit)",
    );
    check(
        "<t><tr><th>kind</th><th>kg</th></tr><tr><td>fig</td><td>4</td></tr><tr><td>plum</td><td>5</td></tr></t>",
        "t/tr[position()>1]: kind=td[1] kg=td[2]:Integer",
    );
}

#[test]
fn cells_that_may_have_moved_stay_a_list() {
    check("<t><row n='1'><c>a</c><c>b</c></row><row n='2'><c>c</c></row></t>", "t/row: n=@n:Integer c*");
}

#[test]
fn a_row_set_has_its_real_names() {
    let uris = "xmlns:s='uuid:BDC6E3F0-6DA3-11d1-A2A3-00AA00C14882' xmlns:rs='urn:schemas-microsoft-com:rowset' \
                xmlns:z='#RowsetSchema'";
    let schema = "<s:Schema><s:AttributeType name='c0' rs:name='Tree kind'/><s:AttributeType name='kg'/></s:Schema>";
    check(
        &format!("<xml {uris}>{schema}<rs:data><z:row c0='fig' kg='4'/><z:row c0='plum' kg='5'/></rs:data></xml>"),
        "xml/rs:data/row: Tree kind=@c0 kg=@kg:Integer AttributeType=/xml/Schema/AttributeType(name=@name \
         rs_name=@rs:name)",
    );
    check(
        "<set><t><Tree_x0020_kind>fig</Tree_x0020_kind><a_xis/></t><t><Tree_x0020_kind/><a_xis/></t></set>",
        "set/t: Tree kind=Tree_x0020_kind a_xis",
    );
}

#[test]
fn the_tables_of_a_dump_have_their_own_columns() {
    let row = |a, b| format!("<row><field name='{a}'>x</field><field name='{b}'>y</field></row>");
    let [trees, staff] = [row("kind", "plot").repeat(3), row("who", "role").repeat(2)];
    check(
        &format!("<db><data name='trees'>{trees}</data><data name='staff'>{staff}</data></db>"),
        "db/data[@name='trees']/row: name=../@name kind=field[@name='kind'] plot=field[@name='plot'] \
         staff=/db/data[@name='staff']/row(who=field[@name='who'] role=field[@name='role'])",
    );
}

#[test]
fn a_key_names_the_element_after_it() {
    let entry = |more| format!("<dict><key>kg</key><integer>4</integer>{more}</dict>");
    check(
        &format!("<array>{}{}</array>", entry("<key>ripe</key><true/>"), entry("<key>ripe</key><false/>")),
        "array/dict: kg=key[.='kg']/following-sibling::*[1]:Integer \
         ripe=key[.='ripe']/following-sibling::*[1][self::true or self::false]/name():Boolean",
    );
    let record = entry("<key>kind</key><string>fig</string>");
    check(
        &format!("<dict><key>17</key>{record}<key>18</key>{record}</dict>"),
        "dict/key/following-sibling::*[1]: key=preceding-sibling::key[1] \
         kg=key[.='kg']/following-sibling::*[1]:Integer kind=key[.='kind']/following-sibling::*[1]",
    );
    check("<x><key>a</key><key>b</key><p>c</p><q>d</q></x>", "x/key: key=. p=../p q=../q");
}

#[test]
fn siblings_that_take_turns_are_one_record() {
    check(
        "<r><by>me</by><a>p</a><b>q</b><c>r</c><a>s</a><c>t</c><a>u</a><b>v</b><c>w</c><sum>3</sum></r>",
        "r/a: by=../by a=. b=following-sibling::*[1][self::b] c=following-sibling::*[self::a or \
         self::c][1][self::c] sum=../sum:Integer",
    );
    check(
        "<r><sale id='a' kg='1'/><refund id='b'/><sale id='c' kg='2'/><refund id='d'/></r>",
        "r/sale: id=@id kg=@kg:Integer refund=/r/refund(id=@id)",
    );
}

#[test]
fn a_heading_holds_for_the_records_after_it() {
    check(
        "<r><bed>north</bed><tree k='a' v='1'/><tree k='b' v='2'/><bed>south</bed><tree k='c' v='3'/></r>",
        "r/tree: k=@k v=@v:Integer bed=preceding-sibling::bed[1] header=/r(bed*)",
    );
}

#[test]
fn names_that_are_data_are_a_column() {
    check(
        "<r><by>me</by><t999><a>p</a><b/></t999><t1000><a>q</a><b/></t1000><t1001><a>r</a><b/></t1001></r>",
        "r/*[not(self::by)]: by=../by element=name() a b",
    );
    let facts: String = "abcdefgha".chars().map(|name| format!("<{name} at='q1' unit='kg'>7</{name}>")).collect();
    check(
        &format!("<r>{facts}<period id='q1'/></r>"),
        "r/*[@at]: element=name() at=@at unit=@unit value=.:Integer id=../period/@id",
    );
    check(
        "<r><x><y2024>1</y2024><y2025>2</y2025><y2026>3</y2026></x><x><y2024/><y2025/><y2026/></x></r>",
        "r/x: y2024:Integer y2025:Integer y2026:Integer",
    );
}

#[test]
fn a_list_of_one_is_a_table() {
    let order = "<order no='a' to='b' by='c'><taxes><tax kind='d' rate='7'/></taxes></order>";
    check(
        &format!("<r>{order}{}</r>", order.replace("'a'", "'e'")),
        "r/order: no=@no to=@to by=@by tax=taxes/tax(order_no=../../@no kind=@kind rate=@rate:Integer)",
    );
}

#[test]
fn large_unlike_records_get_a_table_each() {
    let record = |name: &str| {
        format!("<e><{name}>{}</{name}></e>", String::from_iter((0..16).map(|n| format!("<{name}{n}>x</{name}{n}>"))))
    };
    let proposal = outline(&format!("<r>{}{}</r>", record("ship"), record("van"))).propose("").unwrap();
    let tables: Vec<_> = proposal.tables.iter().map(|table| (&*table.name, table.fields.len())).collect();
    assert_eq!((&*proposal.fields[0].position, tables), ("*/name()", vec![("ship", 16), ("van", 16)]));
}

#[test]
fn flags_doubles_markup_and_wrappers() {
    check("<r><x n='a'><ripe/><memo/></x><x n='b'><memo/></x></r>", "r/x: n=@n ripe=boolean(ripe):Boolean memo");
    check(
        "<r><x><id>a</id><id>a</id><n>1</n></x><x><id>b</id><id>b</id><n>2</n></x></r>",
        "r/x: id=id[not(. = preceding-sibling::id)] n:Integer",
    );
    let text = "<div xmlns='http://www.w3.org/1999/xhtml'><p>a</p><p>b</p></div>";
    check(&format!("<r><x n='a' m='b'>{text}</x><x n='c' m='d'/></r>"), "r/x: n=@n m=@m div");
    check(
        &format!(
            "<r>{}</r>",
            "<x><city><value>a</value></city><DueDt><Dt>b</Dt></DueDt><Ownr><Nm>c</Nm></Ownr></x>".repeat(2)
        ),
        "r/x: city=city/value DueDt=DueDt/Dt Ownr_Nm=Ownr/Nm",
    );
}

#[test]
fn pairs_in_any_wrapper() {
    let rows = |row: &str| format!("<r><x>{row}</x><x>{row}</x></r>");
    check(
        &rows("<int key='kg' value='4'/><text key='kind' value='fig'/>"),
        "r/x: kg=int[@key='kg']/@value:Integer kind=text[@key='kind']/@value",
    );
    check(&rows("<t xml:lang='en'>fig</t><t xml:lang='de'>Feige</t>"), "r/x: t_en=t[@lang='en'] t_de=t[@lang='de']");
    check(
        &rows("<m><name>kg</name><value><int>4</int></value></m><m><name>kind</name><value><s>fig</s></value></m>"),
        "r/x: kg=m[name='kg']/value/int:Integer kind=m[name='kind']/value/s",
    );
    check(
        &rows("<f name='kind'>fig</f><f name='tag'>a</f><f name='tag'>b</f>"),
        "r/x: kind=f[@name='kind'] tag=f[@name='tag']*",
    );
    check(
        &rows("<f name='kind'><data>fig</data></f><f name='tag'><data>a</data><data>b</data></f>"),
        "r/x: kind=f[@name='kind']/data tag=f[@name='tag']/data*",
    );
    check(
        &rows("<Ref><Type>01</Type><Value>a</Value></Ref><Ref><Type>15</Type><Value>b</Value></Ref>"),
        "r/x: Ref_01=Ref[Type='01']/Value Ref_15=Ref[Type='15']/Value",
    );
}

#[test]
fn only_descriptions_are_left_out() {
    let uris = "xmlns:xs='http://www.w3.org/2001/XMLSchema' xmlns:i='http://www.w3.org/2001/XMLSchema-instance'";
    let row = "<x i:type='Tree'><kg i:type='int'>4</kg><kind>fig</kind></x>";
    let proposal = outline(&format!("<r {uris}><xs:schema id='s'/>{row}{row}</r>")).propose("").unwrap();
    assert_eq!(briefly(&proposal), "type=@type kg:Integer kind");
    assert_eq!(proposal.left_out, ["r/schema/**", "r/x/kg/@type"]);
}
