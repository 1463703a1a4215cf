//! `column()`, for the cells of a spreadsheet.

use crate::folder::Folder;

const RUN: [&str; 2] = ["run", "step.ron"];
const SHEET: &str = "<T xmlns:ss='urn:ss'>
<Row><Cell>a</Cell><Cell>b</Cell><Cell>c</Cell><Cell>d</Cell></Row>
<Row><Cell ss:Index='3'>e</Cell><Note/><Cell>f</Cell></Row>
<Row><Cell ss:MergeAcross='2'>g</Cell><ss:Cell>h</ss:Cell></Row>
<Row><Cell Index='2' colspan='2'>i</Cell><Cell>j</Cell></Row>
</T>";
/// The first is followed in the stream, and the others on a tree.
const SPELLINGS: [&str; 3] = ["Cell[column()=N]", "Cell[column() + 0 = N]", "*[column()=N][self::Cell]"];

fn folder(xml: &str, location: &str, positions: &[String]) -> Folder {
    let field = |(index, position): (usize, &String)| format!(r#"(name: "c{index}", position: {position:?}),"#);
    let fields = String::from_iter(positions.iter().enumerate().map(field));
    let step = format!(
        r#"Step(version: 2, name: "t", files: [(path: "a.xml")], content: Xml(location: {location:?}), unread: Fail,
        fields: [{fields}])"#
    );
    let folder = Folder::new();
    folder.write("a.xml", xml).write("step.ron", step);
    folder
}

fn four_columns(xml: &str, spelling: &str) -> Folder {
    folder(xml, "T/Row", &["1", "2", "3", "4"].map(|number| spelling.replace('N', number)))
}

#[test]
fn cells_that_are_left_out_or_merged_move_the_later_ones_and_their_attributes_are_read() {
    for spelling in SPELLINGS {
        let csv = four_columns(SHEET, spelling).succeeds(&RUN);
        assert_eq!(csv, "c0,c1,c2,c3\na,b,c,d\n,,e,f\ng,,,h\n,i,,j\n", "{spelling}");
    }
}

#[test]
fn a_row_that_is_a_cell_has_its_column() {
    let csv = folder(SHEET, "T/Row/Cell", &[".".into(), "column()".into()]).succeeds(&RUN);
    assert_eq!(csv.replace('\n', " "), "c0,c1 a,1 b,2 c,3 d,4 e,3 f,4 g,1 h,4 i,2 j,4 ");
    assert_eq!(folder(SHEET, "T/Row/Cell[column()=4]", &[".".into()]).succeeds(&RUN), "c0\nd\nf\nh\nj\n");
}

#[test]
fn a_bad_index_or_width_damages_the_file() {
    for spelling in SPELLINGS {
        for bad in ["x", "", "0", "-1", "2.5", "99999999999999999999"] {
            let sheet = SHEET.replace("ss:Index='3'", &format!("ss:Index='{bad}'"));
            four_columns(&sheet, spelling).fails(&RUN, &["a.xml", &format!("Index is {bad:?}")]);
        }
        four_columns(&SHEET.replace("colspan='2'", "colspan='0'"), spelling).fails(&RUN, &["colspan", "at least 1"]);
    }
    four_columns(&SHEET.replace("'3'", "'x'"), SPELLINGS[0]).fails(&RUN, &["a.xml:3:"]);
}

#[test]
fn an_export_says_that_kettle_has_no_such_function() {
    let outcome = four_columns(SHEET, SPELLINGS[0]).call(&["export", "step.ron", "-o", "step.ktr"]);
    assert!(outcome.stderr.contains("has no column()"), "{}", outcome.stderr);
}
