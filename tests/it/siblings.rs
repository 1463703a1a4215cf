//! Siblings that belong together: a key and its value, or a record and its sums.

use crate::folder::Folder;

const PLIST: &str = "<plist><dict><key>Version</key><integer>2</integer><key>Tracks</key><dict>
<key>11</key><dict><key>Name</key><string>Air</string><key>Off</key><true/>
  <key>Items</key><array><dict><key>Name</key><string>a</string></dict><dict><key>Name</key><string>b</string></dict></array>
</dict>
<key>12</key><dict><key>Off</key><false/><key>Name</key><string>Off</string></dict>
<key>13</key><dict/>
</dict></dict></plist>";
const REPORT: &str = "<report><account no='1'/><sums><credit>5</credit></sums><account no='2'/>\
    <account no='3'/><break/><sums><credit>7</credit></sums><account no='4'/></report>";
const CREDIT: &str = r#"fields: [(name: "no", position: "@no"),
    (name: "credit", position: "following-sibling::*[self::account or self::sums][1][self::sums]/credit")]"#;

fn value_of(key: &str) -> String {
    format!("key[.='{key}']/following-sibling::*[1]")
}

fn run(xml: &str, keys: &str) -> Folder {
    let folder = Folder::new();
    let step = format!(r#"Step(version: 2, name: "t", files: [(path: "a.xml")], unread: Keep, {keys})"#);
    folder.write("a.xml", xml).write("step.ron", step).succeeds(&["run", "step.ron", "-o", "out.csv"]);
    folder
}

/// The `_row`, path and value of each unread value.
fn unread(folder: &Folder) -> Vec<String> {
    let csv = if folder.path("out.unread.csv").exists() { folder.read("out.unread.csv") } else { String::new() };
    csv.lines().skip(1).map(|line| line.splitn(3, ',').last().unwrap().into()).collect()
}

fn tracks(xml: &str) -> Folder {
    let [tracks, name, off, version, items] = ["Tracks", "Name", "Off", "Version", "Items"].map(value_of);
    let keys = format!(
        r#"content: Xml(location: "plist/dict/{tracks}/dict"),
        fields: [(name: "id", position: "preceding-sibling::key[1]"), (name: "name", position: "{name}"),
            (name: "off", position: "{off}/name()", type: Boolean), (name: "version", position: "../../{version}")],
        tables: [(name: "items", location: "{items}/dict", fields: [(name: "name", position: "{name}")])]"#
    );
    run(xml, &keys)
}

#[test]
fn a_key_chooses_its_value_and_a_new_key_is_unread() {
    let [name, off] = ["Name", "Off"].map(value_of);
    let keys = format!(
        r#"content: Xml(location: "array/dict"),
        fields: [(name: "name", position: "{name}"), (name: "off", position: "{off}/name()")]"#
    );
    let xml = "<array><dict><key>Name</key><string>Air</string><key>Off</key><true/></dict>\
        <dict><key>Loved</key><true/><key>Year</key><integer>1999</integer></dict></array>";
    let folder = run(xml, &keys);
    assert_eq!(folder.read("out.csv"), "name,off\nAir,true\n,\n");
    assert_eq!(unread(&folder), ["2,array/dict/key,Loved", "2,array/dict/key,Year", "2,array/dict/integer,1999"]);
}

#[test]
fn keys_lead_to_the_rows_their_children_and_the_header() {
    let folder = tracks(PLIST);
    assert_eq!(folder.read("out.csv"), "_row,id,name,off,version\n1,11,Air,true,2\n2,12,Off,false,2\n3,13,,,2\n");
    assert_eq!(folder.read("out.items.csv"), "_parent,name\n1,a\n1,b\n");
    assert_eq!(unread(&folder), [""; 0]);

    let folder = tracks(&PLIST.replace("<false/>", "<false/><key>Year</key><integer>1999</integer>"));
    assert_eq!(unread(&folder), [",plist/dict/dict/dict/key,Year", ",plist/dict/dict/dict/integer,1999"]);
}

#[test]
fn a_record_takes_the_sums_that_follow_it_before_the_next_record() {
    let keys = format!(r#"content: Xml(location: "report/account"), {CREDIT}"#);
    let folder = run(REPORT, &keys);
    assert_eq!(folder.read("out.csv"), "no,credit\n1,5\n2,\n3,7\n4,\n");
    assert_eq!(unread(&folder), [""; 0]);

    let second_sums = REPORT.replace("<account no='2'/>", "<sums><credit>6</credit></sums>");
    assert_eq!(unread(&run(&second_sums, &keys)), [",report/sums/credit,6"]);
}

#[test]
fn so_does_a_record_in_a_child_table() {
    let keys =
        format!(r#"content: Xml(location: "all/report"), tables: [(name: "accounts", location: "account", {CREDIT})]"#);
    let folder = run(&format!("<all>{REPORT}<report><sums><credit>9</credit></sums></report></all>"), &keys);
    assert_eq!(folder.read("out.accounts.csv"), "_parent,no,credit\n1,1,5\n1,2,\n1,3,7\n1,4,\n");
    assert_eq!(unread(&folder), ["2,all/report/sums/credit,9"]);
}
