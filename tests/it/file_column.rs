//! The column of `filename_field` in a step with several tables.

use crate::folder::Folder;

#[test]
fn each_table_without_a_parent_gets_it_unless_a_field_has_its_name() {
    let step = r#"Step(version: 2, name: "t", files: [(path: "a.xml"), (path: "b.xml")], filename_field: "file",
        content: Xml(location: "r/x"), fields: [(name: "n", position: "@n")], tables: [
            (name: "parties", location: "/r/p", fields: [(name: "id", position: "@id")],
                tables: [(name: "towns", location: "town", fields: [(name: "town", position: ".")])]),
            (name: "scans", location: "/r/scan", fields: [(name: "file", position: ".")]),
        ])"#;
    let folder = Folder::new();
    folder.write("a.xml", "<r><x n='1'/><p id='p1'><town>Ayr</town></p><scan>1.pdf</scan></r>");
    folder.write("b.xml", "<r><x n='2'/><p id='p2'/></r>").write("step.ron", step);
    folder.succeeds(&["run", "step.ron", "-o", "out.csv"]);
    assert_eq!(folder.read("out.csv"), "n,file\n1,a.xml\n2,b.xml\n");
    assert_eq!(folder.read("out.parties.csv"), "_row,id,file\n1,p1,a.xml\n2,p2,b.xml\n");
    assert_eq!(folder.read("out.towns.csv"), "_parent,town\n1,Ayr\n");
    assert_eq!(folder.read("out.scans.csv"), "file\n1.pdf\n");
}
