//! Files to tables with no step.

use crate::folder::Folder;

#[track_caller]
fn converted(xml: &str) -> String {
    Folder::new().write("a.xml", xml).succeeds(&["convert", "a.xml"])
}

#[test]
fn a_line_break_in_running_text_is_kept() {
    let xml = "<r><o><a>x<br/>y</a><b>H<sub>2</sub>O</b></o><o><a>z</a></o></r>";
    assert_eq!(converted(xml), "a,b\n<a>x<br/>y</a>,H2O\n<a>z</a>,\n");
}

#[test]
fn rows_in_two_versions_of_a_namespace_are_all_read() {
    let xml = "<r><o xmlns='v1'><a>1</a></o><o xmlns='v1'><a>2</a></o><o xmlns='v2'><a>3</a></o></r>";
    assert_eq!(converted(xml), "a\n1\n2\n3\n");
}

#[test]
fn records_with_names_of_their_own_keep_them() {
    let xml = "<r><a x='1' y='2'/><b x='3' y='4'/><c x='5' y='6'/><d x='7' y='8'/></r>";
    assert_eq!(converted(xml), "element,x,y\na,1,2\nb,3,4\nc,5,6\nd,7,8\n");
}

#[test]
fn a_rejected_file_has_no_say_in_the_columns() {
    let folder = Folder::new();
    folder.write("a.xml", "<r><x>1</x><x>2</x></r>").write("b.xml", "<r><x>one</x><y>2</y><x");
    assert_eq!(folder.succeeds(&["convert", "a.xml", "b.xml", "-o", "rejects="]), "x,file\n1,a.xml\n2,a.xml\n");
}

#[test]
fn the_summary_names_each_value_outside_the_chosen_rows() {
    let folder = Folder::new();
    folder.write("a.xml", "<r><head v='1'><id>7</id></head><o a='1' b='2'/><o a='3' b='4'/></r>");
    assert!(folder.call(&["convert", "a.xml", "--location", "r/o"]).stderr.contains("not read: r/head/@v, r/head/id."));
}

#[test]
fn several_files_name_the_step_together() {
    let folder = Folder::new();
    for name in ["in/bill-01.xml", "in/bill-02.xml", "in/7.xml"] {
        folder.write(name, "<r><x>1</x><x>2</x></r>");
    }
    for (paths, name) in [("in/bill-01.xml in/bill-02.xml", "bill"), ("in/b*.xml", "bill"), ("in/*.xml", "in")] {
        let step = folder.succeeds(&["discover"].into_iter().chain(paths.split(' ')).collect::<Vec<_>>());
        assert!(step.contains(&format!("\n    name: \"{name}\"")), "{step}");
    }
}

#[test]
fn mistaken_paths_and_names_get_the_right_remedy() {
    let folder = Folder::new();
    folder.write("a.xml", "<r><x>1</x></r>");
    folder.step(r#"content: Xml(location: "r"), fields: [(name: "x", position: "x", type: Int)]"#);
    folder.fails(&["run", "step.ron"], &["Did you mean `Integer`?"]);
    folder.fails(&["run", "a.xml"], &["not a step", "xmlstep convert"]);
    folder.fails(&["convert", "a.xml", "-o", "a.xml/out.csv"], &["Correct the path"]);
}

#[test]
fn a_file_name_may_look_like_a_variable() {
    let folder = Folder::new();
    folder.write("$${a}${b.xml", "<r><x>1</x><x>2</x></r>");
    folder.write("step.ron", folder.succeeds(&["discover", "$${a}${b.xml"]));
    assert_eq!(folder.succeeds(&["run", "step.ron"]), "x\n1\n2\n");
}

#[test]
fn rows_are_read_in_every_namespace() {
    let cases = [
        ("<x n='1'/><x n='2'/><x xmlns='urn:b' n='3'/>", "n\n1\n2\n3\n"),
        ("<x>1</x><x>2</x><b:x>3</b:x>", "element,value\nx,1\nx,2\nb:x,3\n"),
        ("<b:x><n>1</n></b:x><b:x><n>2</n></b:x><x><n>3</n></x>", "element,n\nb:x,1\nb:x,2\nx,3\n"),
    ];
    for (rows, csv) in cases {
        let folder = Folder::new();
        folder.write("a.xml", format!("<r xmlns='urn:a' xmlns:b='urn:b'>{rows}</r>"));
        assert_eq!(folder.succeeds(&["convert", "a.xml"]), csv);
        assert_eq!(folder.succeeds(&["convert", "a.xml", "--location", "r/x"]), csv);
    }
}

#[track_caller]
fn converted_at(xml: &str, location: &str) -> String {
    Folder::new().write("a.xml", xml).succeeds(&["convert", "a.xml", "--strict", "--location", location])
}

#[test]
fn any_location_gets_its_fields() {
    let xml = "<r><x no='1'><s>paid</s></x><x no='2'><s>open</s></x><y no='3'><t>4</t></y></r>";
    for (location, csv) in [
        ("//x[s != 'paid']", "no,s\n2,open\n"),
        ("r/x | r/y", "element,no,s,t\nx,1,paid,\nx,2,open,\ny,3,,4\n"),
        ("//*[self::x or self::y]", "element,no,s,t\nx,1,paid,\nx,2,open,\ny,3,,4\n"),
        ("//*[@no]", "element,no,s,t\nx,1,paid,\nx,2,open,\ny,3,,4\n"),
        ("r/x[last()]", "no,s\n2,open\n"),
        ("//x/@no", "no,s\n1,paid\n2,open\n"),
        ("//@no", "no,s,t\n1,paid,\n2,open,\n3,,4\n"),
        ("r/x/s/text()", "value\npaid\nopen\n"),
    ] {
        assert_eq!(converted_at(xml, location), csv, "{location}");
    }
}

#[test]
fn rows_may_be_the_siblings_of_other_elements() {
    let folder = Folder::new();
    folder.write("a.xml", "<r><key>a</key><text>one</text><key>b</key><count>2</count></r>");
    let rows = folder.succeeds(&["convert", "a.xml", "--location", "r/key/following-sibling::*[1]"]);
    assert_eq!(rows, "element,value\ntext,one\ncount,2\n");
    assert_eq!(converted_at("<r><a><n>1</n></a><b><c/></b></r>", "//n/.."), "n\n1\n");
    folder.fails(&["convert", "a.xml", "--location", "r/kye[. != 'a']"], &["no \"kye\" is there", "\"r/key\""]);
}

#[test]
fn every_part_of_a_tree_is_a_row_with_its_own_values_and_its_parent() {
    let xml = "<plan><part id='a'>top<parts><part id='b'><kg>2</kg><part id='c'><by>Ann</by><parts/></part></part>
        <part id='d'/></parts></part></plan>";
    assert_eq!(converted_at(xml, "//part"), "id,part,kg,by,parent_id\na,top,,,\nb,,2,,a\nc,,,Ann,b\nd,,,,a\n");
}

#[test]
fn a_key_may_look_like_a_variable() {
    let row = "<t><p name='${home}' value='h'/><p name='user' value='u'/></t>";
    assert_eq!(converted(&format!("<r>{row}{row}</r>")), "${home},user\nh,u\nh,u\n");
}

#[test]
fn the_whole_document_is_written_and_the_summary_says_what_is_no_data() {
    let folder = Folder::new();
    let signature = "<Signature xmlns='http://www.w3.org/2000/09/xmldsig#'><Value>x</Value></Signature>";
    let lines = "<line sku='a' kg='1'/><line sku='b' kg='2'/>";
    folder
        .write("a.xml", format!("<bill no='B-1'><fee for='c' is='3'/><fee for='d' is='4'/>{lines}{signature}</bill>"));
    let stderr = folder.call(&["convert", "a.xml", "-o", "out.csv"]).stderr;
    assert!(stderr.contains("Left out, as no data: a signature.") && !stderr.contains("warning"), "{stderr}");
    assert_eq!(folder.read("out.csv"), "no,sku,kg\nB-1,a,1\nB-1,b,2\n");
    assert_eq!(folder.read("out.fee.csv"), "bill_no,for,is\nB-1,c,3\nB-1,d,4\n");
}

#[test]
fn explain_gives_each_candidate_its_score_and_reasons() {
    let folder = Folder::new();
    let rates = "<rate to='a' is='1'/>".repeat(90);
    folder.write("a.xml", format!("<r>{rates}{}</r>", "<trade a='1' b='2' c='3' d='4' e='5'/>".repeat(2)));
    let stderr = folder.call(&["discover", "a.xml", "--explain"]).stderr;
    assert!(stderr.contains("r/trade: 2 rows, score 67\n  It holds 5% of the values in 5 columns."), "{stderr}");
    assert!(stderr.contains("It is called reference data, which counts less."), "{stderr}");
}

#[test]
fn a_discovered_sheet_is_not_read_wrongly_once_its_columns_change() {
    let row = |cells: &[&str]| format!("<row><c>{}</c></row>", cells.join("</c><c>"));
    let sheet =
        |names: &[&str], values: &[&str]| format!("<t>{}{}{}</t>", row(&["Stock", ""]), row(names), row(values));
    let folder = Folder::new();
    folder.write("a.xml", sheet(&["kind", "kg"], &["fig", "4"])).call(&["discover", "a.xml", "-o", "s.ron"]);
    for (names, cause) in [(&["kg", "kind"][..], "the file has \"kg\""), (&["kind", "kg", "by"], "the file has \"by\"")]
    {
        let stderr =
            folder.write("a.xml", sheet(names, &["fig", "4", "Ada"])).call(&["run", "s.ron", "-o", "out.csv"]).stderr;
        assert!(stderr.contains(cause) && !folder.path("out.csv").exists(), "{stderr}");
    }
}
