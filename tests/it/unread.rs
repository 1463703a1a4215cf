//! The values of XML files that no field reads.

use crate::folder::Folder;

/// The rows of port `unread`, without their file, for a step with these keys that keeps them.
#[track_caller]
fn unread(xml: &str, keys: &str) -> Vec<String> {
    let folder = Folder::new();
    folder.write("a.xml", xml).step(&format!("unread: Keep, {keys}"));
    let table = folder.succeeds(&["run", "step.ron", "-o", "rows=out.csv", "-o", "unread=-", "-o", "rejects=bad.csv"]);
    table.lines().skip(1).map(|line| line.replace("a.xml,", "")).collect()
}

const IDS: &str = r#"content: Xml(location: "r/x"), fields: [(name: "id", position: "@id", type: Integer)]"#;

#[test]
fn a_discovered_step_keeps_what_is_new_and_says_nothing_about_the_rest() {
    let folder = Folder::new();
    folder.write("a.xml", "<r by='Ann'><x id='1'><n>2</n><rare>a</rare></x><x id='2'><n>3</n></x></r>");
    folder.write("b.xml", "<r by='Bob'><x id='3'><n>4</n></x></r>");
    folder.write("c.xml", "<r>\n<x id='4' unit='kg'><n>5</n></x>\n<more><x id='5'/></more></r>");
    folder.succeeds(&["discover", "a.xml", "-o", "step.ron"]);
    for file in ["a.xml", "b.xml"] {
        assert_eq!(folder.call(&["run", "step.ron", "-i", file, "-o", "out.csv", "-q"]).stderr, "");
    }
    let warnings = folder.call(&["run", "step.ron", "-i", "c.xml", "-o", "out.csv", "-q"]).stderr;
    assert!(warnings.contains("c.xml:2:") && warnings.contains("no field reads r/x/@unit"), "{warnings}");
    assert_eq!(
        folder.read("out.unread.csv"),
        "file,line,_row,path,value\nc.xml,2,1,r/x/@unit,kg\nc.xml,3,,r/more/x/@id,5\n"
    );
}

#[test]
fn a_text_is_one_value_however_it_is_written() {
    let xml = "<r><x id='1'><a>b &amp; <![CDATA[c]]><!-- d --> e</a><a>f</a><empty k=''> </empty>stray</x></r>";
    assert_eq!(unread(xml, IDS), ["1,1,r/x/a,b & c e", "1,1,r/x/a,f", "1,1,r/x,stray"]);
}

#[test]
fn a_path_that_is_left_out_means_only_its_own_value() {
    let xml = "<r><h a='1'><i>2</i></h><x id='1'><m k='3'>4<n>5</n></m><p k='a'>6</p><p k='b'>7</p></x></r>";
    let keys = format!(r#"{IDS}, left_out: ["r/h/**", "r/x/m", "r/x/p[@k='a']"]"#);
    assert_eq!(unread(xml, &keys), ["1,1,r/x/m/@k,3", "1,1,r/x/m/n,5", "1,1,r/x/p/@k,b", "1,1,r/x/p,7"]);
    assert_eq!(unread(xml, &format!(r#"{IDS}, left_out: ["//*", "//*/@*"]"#)), [""; 0]);
    Folder::new()
        .write("a.xml", xml)
        .step(&format!(r#"{IDS}, left_out: ["../a"]"#))
        .fails(&["run", "step.ron"], &["left_out", "../a"]);
}

#[test]
fn what_no_predicate_takes_is_unread() {
    let xml = "<r><x><p k='a' v='1'/><p k='b' v='2'/><n>3</n><n>4</n></x></r>";
    let keys = r#"content: Xml(location: "r/x"), fields: [(name: "a", position: "p[@k='a']/@v"), (name: "n", position: "n[1]")]"#;
    assert_eq!(unread(xml, keys), ["1,1,r/x/p/@k,b", "1,1,r/x/p/@v,2", "1,1,r/x/n,4"]);
    let with_list = keys.replace("fields: [", r#"fields: [(name: "all", position: "p/@v", many: List), "#);
    assert_eq!(unread(xml, &with_list), ["1,1,r/x/p/@k,b", "1,1,r/x/n,4"]);
}

#[test]
fn a_value_goes_with_a_skipped_row_and_outlives_a_rejected_one() {
    let rows = [("1", "y", "a"), ("2", "n", "b"), ("?", "y", "c"), ("4", "y", "d"), ("5", "y", "e")];
    let rows = rows.map(|(id, ok, new)| format!("<x id='{id}' new='{new}'><ok>{ok}</ok></x>")).concat();
    let keys = IDS.replace("r/x", "r/x[ok='y']") + ", skip: 1, limit: 1";
    assert_eq!(
        unread(&format!("<r a='f'>{rows}<end>g</end></r>"), &keys),
        ["1,,r/@a,f", "1,,r/x/@new,c", "1,1,r/x/@new,d"]
    );
}

#[test]
fn the_values_of_a_group_without_rows_are_unread_unless_the_file_has_none() {
    let keys = r#"content: Xml(location: "r/g/x"), fields: [(name: "g", position: "../@name")]"#;
    assert_eq!(
        unread("<r><g name='a'/><g name='b'><x/></g><g name='c'/></r>", keys),
        ["1,,r/g/@name,a", "1,,r/g/@name,c"]
    );
    assert_eq!(unread("<r><g name='a'/></r>", keys), [""; 0]);
}

#[test]
fn an_element_inside_a_text_is_unread_unless_the_field_takes_all_text() {
    let folder = Folder::new();
    folder.write("a.xml", "<r><x>H<sub>2</sub>O</x></r>");
    for (keys, expected) in [("", "t\nH O\n"), (", all_text: true", "t\nH2O\n")] {
        folder.step(&format!(
            r#"content: Xml(location: "r/x"), unread: Keep, fields: [(name: "t", position: "."{keys})]"#
        ));
        let outcome = folder.call(&["run", "step.ron"]);
        assert_eq!(outcome.stdout, expected);
        assert_eq!(outcome.stderr.contains("no field reads r/x/sub"), keys.is_empty());
    }
}

#[test]
fn each_of_thousands_of_names_keeps_its_path() {
    let elements: String = (0..3000).map(|n| format!("<e{n}><v>{n}</v></e{n}>")).collect();
    let expected: Vec<String> = (0..3000).map(|n| format!("1,1,r/x/e{n}/v,{n}")).collect();
    assert_eq!(unread(&format!("<r><x id='1'>{elements}</x></r>"), IDS), expected);
}

#[test]
fn fail_stops_at_the_first_even_before_a_limit() {
    let folder = Folder::new();
    folder
        .write("a.xml", "<r><x id='1'/>\n<x id='2'><tip>3</tip></x></r>")
        .step(&format!("{IDS}, unread: Fail, limit: 2"));
    folder
        .fails(&["run", "step.ron", "-o", "out.csv", "-o", "rejects=bad.csv"], &["a.xml:2:16", "r/x/tip", "left_out"]);
    assert!(!folder.path("out.csv").exists());
    assert_eq!(folder.step(&format!("{IDS}, unread: Fail, limit: 1")).succeeds(&["run", "step.ron"]), "id\n1\n");
}

#[test]
fn no_number_or_date_is_glued_from_several_texts() {
    let folder = Folder::new();
    let step = |keys| format!(r#"content: Xml(location: "r/x"), fields: [(name: "v", position: ".", {keys})]"#);
    for (keys, content) in [
        ("type: Integer", "<a>10</a><b>2</b>"),
        (r#"type: Integer, group: " ""#, "<a>10</a> <b>200</b>"),
        ("type: Integer", "12<sup>99</sup>"),
        ("type: Integer", "<a><b>1</b></a>0"),
        ("type: Timestamp", "<d>2030-01-31</d> <t>10:00:00</t>"),
    ] {
        folder.write("a.xml", format!("<r><x>{content}</x></r>")).step(&step(keys));
        folder.fails(&["run", "step.ron"], &["several texts", "child element"]);
    }
    folder.write("a.xml", "<r><x>\n <a>10</a>\n <b/>\n</x><x><a/></x></r>").step(&step("type: Integer"));
    assert_eq!(folder.succeeds(&["run", "step.ron", "--format", "jsonl"]), "{\"v\":10}\n{\"v\":null}\n");
}
