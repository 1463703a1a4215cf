//! Header and group tables, whose rows hold the rows of other tables.

use crate::folder::Folder;

const RUN: [&str; 4] = ["run", "step.ron", "-o", "out.csv"];
const BANK: &str = "<r no='7'>\n<stmt id='a'><p k='x' v='1' w='2'/><entry n='1'/><end>5</end></stmt>\n\
    <stmt id='b'><p k='x' v='3' w='4'/><end>6</end></stmt>\n<stmt/><stmt><entry n='2'/></stmt><sum>11</sum></r>";
const HEADER: &str = r#"(name: "head", location: "/r",
    fields: [(name: "no", position: "@no"), (name: "sum", position: "sum", type: Integer)])"#;
const GROUP: &str = r#"(name: "stmts", location: "/r/stmt", fields: [(name: "id", position: "@id"),
    (name: "v", position: "p[@k='x']/@v"), (name: "w", position: "p[@k='x']/@w"), (name: "end", position: "end")])"#;

fn folder(xml: &str) -> Folder {
    let step = format!(
        r#"Step(version: 2, name: "t", files: [(path: "a.xml")], content: Xml(location: "r/stmt/entry"), unread: Keep,
        fields: [(name: "n", position: "@n"), (name: "no", position: "../../@no"), (name: "id", position: "../@id"),
            (name: "v", position: "../p[@k='x']/@v"), (name: "w", position: "../p[@k='x']/@w")],
        tables: [{HEADER}, {GROUP}])"#
    );
    let folder = Folder::new();
    folder.write("a.xml", xml).write("step.ron", step);
    folder
}

#[test]
fn what_they_read_is_not_unread_even_in_a_group_without_main_rows() {
    let folder = folder(BANK);
    folder.succeeds(&[&RUN[..], &["--strict"]].concat());
    assert_eq!(folder.read("out.csv"), "n,no,id,v,w\n1,7,a,1,2\n2,7,,,\n");
    assert_eq!(folder.read("out.head.csv"), "no,sum\n7,11\n");
    assert_eq!(folder.read("out.stmts.csv"), "id,v,w,end\na,1,2,5\nb,3,4,6\n,,,\n,,,\n");
}

#[test]
fn a_new_value_in_them_is_unread_and_in_no_row() {
    let folder = folder(&BANK.replace("<end>6", "<fee>9</fee><end>6"));
    folder.succeeds(&RUN);
    assert_eq!(folder.read("out.unread.csv"), "file,line,_row,path,value\na.xml,3,,r/stmt/fee,9\n");
}

#[test]
fn a_fault_rejects_only_their_own_row() {
    let folder = folder(&BANK.replace("<end>5", "<end>4</end><end>5"));
    folder.fails(&RUN, &["a.xml:2", "field \"end\""]);
    folder.succeeds(&[&RUN[..], &["-o", "rejects=bad.csv"]].concat());
    assert_eq!(folder.read("out.csv").lines().count(), 3);
    assert_eq!(folder.read("out.stmts.csv"), "id,v,w,end\nb,3,4,6\n,,,\n,,,\n");
}

#[test]
fn a_file_whose_main_rows_have_moved_is_still_damaged() {
    let folder = folder(BANK);
    folder.write("b.xml", "<r no='8'><entry n='3'/><sum>0</sum></r>");
    folder.fails(&[&RUN[..], &["-i", "a.xml", "-i", "b.xml"]].concat(), &["b.xml", "entry"]);
}

#[test]
fn a_field_that_matches_nothing_is_told_the_nearest_path() {
    let outcome = folder(&BANK.replace("sum>", "sums>")).call(&RUN);
    assert!(outcome.stderr.contains(r#"The nearest in the data is "r/sums""#), "{}", outcome.stderr);
}

#[test]
fn a_field_with_a_wildcard_still_has_the_unread_values_that_a_group_table_does_not_read() {
    let step = r#"Step(version: 2, name: "t", files: [(path: "a.xml")], content: Xml(location: "r/g/x"), unread: Keep,
        fields: [(name: "all", position: "../*/@k", many: List)],
        tables: [(name: "groups", location: "/r/g", fields: [(name: "a", position: "a/@k")])])"#;
    let folder = Folder::new();
    folder.write("a.xml", "<r><g><x/></g><g><a k='1'/><b k='2'/></g></r>").write("step.ron", step).succeeds(&RUN);
    assert_eq!(folder.read("out.unread.csv"), "file,line,_row,path,value\na.xml,1,,r/g/*/@k,2\n");
}
