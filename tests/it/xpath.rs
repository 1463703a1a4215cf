//! Locations and positions that are no plain paths, and rows that nest.

use crate::folder::Folder;

const RUN: [&str; 2] = ["run", "step.ron"];

const DEPOT: &str = r#"<depot town="Ayr" xml:lang="en-GB">
<van plate="B1" by="d2"><stop kg="4">Mill</stop><stop kg="1.5">Quay</stop><!--late--><fuel>30</fuel></van>
<shift>night</shift>
<van plate="B2" by="d9"><stop kg="10">Farm</stop><charge>7</charge><?check tyres?></van>
<driver xml:id="d1" no="1"><name>Ada</name></driver><driver xml:id="d2" no="02"><name>Bo</name></driver>
</depot>"#;

const PARTS: &str = "<m><part id='car'><part id='axle'><part id='bolt'><kg>1</kg></part><kg>60</kg></part>\
    <kg>900</kg><part id='seat' soft=''><kg>20</kg></part></part><part id='cart' soft=''><kg>300</kg></part></m>";

fn folder(xml: &str, keys: &str) -> Folder {
    let folder = Folder::new();
    let step = format!(r#"Step(version: 2, name: "t", files: [(path: "a.xml")], {keys})"#);
    folder.write("a.xml", xml).write("step.ron", step);
    folder
}

fn keys(location: &str, position: &str) -> String {
    format!(r#"content: Xml(location: {location:?}), fields: [(name: "v", position: {position:?}, many: Join("+"))]"#)
}

/// The one column's cells, with `;` between them.
#[track_caller]
fn cells(xml: &str, location: &str, position: &str) -> String {
    let csv = folder(xml, &keys(location, position)).succeeds(&RUN);
    csv.lines().skip(1).map(|cell| cell.trim_matches('"')).collect::<Vec<_>>().join(";")
}

#[test]
fn a_position_is_any_expression() {
    for (position, expected) in [
        ("fuel | charge", "30;7"),
        ("stop[@kg > 2]", "Mill;Farm"),
        ("stop[position() > 1]", "Quay;"),
        ("*[not(self::stop)]/name()", "fuel;charge"),
        ("@*/name()", "plate+by;plate+by"),
        ("count(stop)", "2;1"),
        ("sum(stop/@kg) div 2", "2.75;5"),
        ("fuel > 10 or not(stop)", "true;false"),
        ("concat(../@town, '-', @plate)", "Ayr-B1;Ayr-B2"),
        ("ancestor::depot/@town", "Ayr;Ayr"),
        ("preceding-sibling::shift[1]", ";night"),
        ("following-sibling::*[1]/name()", "shift;driver"),
        ("count(preceding-sibling::van) + 1", "1;2"),
        ("sum(preceding-sibling::van/stop/@kg)", "0;5.5"),
        ("count(../van)", "2;2"),
        ("//driver[@xml:id = current()/@by]/name", "Bo;"),
        ("//driver[@no = count(current()/stop)]/name", "Bo;Ada"),
        ("../driver[count(current()/stop)]/name", "Bo;Ada"),
        ("id(@by)/name", "Bo;"),
        ("comment() | processing-instruction('check')", "late;tyres"),
        ("lang('en')", "true;true"),
        ("namespace::*/name()", "xml;xml"),
        ("fuel * 2", "60;NaN"),
        ("-1 div 0", "-Infinity;-Infinity"),
        ("1000000 * 1000000 * 1000000 * 1000", "1000000000000000000000;1000000000000000000000"),
    ] {
        assert_eq!(cells(DEPOT, "depot/van", position), expected, "{position}");
    }
}

#[test]
fn a_location_is_any_expression_that_selects_nodes() {
    for (location, expected) in [
        ("//stop[@kg != 4]", "Quay;Farm"),
        ("depot/van/stop[last()]", "Quay;Farm"),
        ("depot/van[last()]/stop", "Farm"),
        ("(//stop)[2]", "Quay"),
        ("depot/van[@plate='B1']//stop", "Mill;Quay"),
        ("depot/shift | //name", "night;Ada;Bo"),
        ("//*[self::fuel or self::charge]", "30;7"),
        ("depot/van[@by = //driver/@xml:id]/fuel", "30"),
        ("depot/van/stop/following-sibling::*[1]", "Quay;30;7"),
        ("//van/@plate", "B1;B2"),
        ("//comment()", "late"),
    ] {
        assert_eq!(cells(DEPOT, location, "."), expected, "{location}");
    }
    assert_eq!(cells(DEPOT, "depot/van/@*", "concat(../@plate, ':', name())"), "B1:plate;B1:by;B2:plate;B2:by");
    assert_eq!(cells(DEPOT, "/", "count(//stop)"), "3");
}

#[test]
fn text_is_joined_only_where_it_is_the_value() {
    let xml = "<r><p>a<b/>c<!---->d</p></r>";
    assert_eq!(cells(xml, "r/p", "text() | nothing/x[1][last()]"), "acd");
    assert_eq!(cells(xml, "r/p", "text() = 'acd'"), "true");
    assert_eq!(cells(xml, "r/p", "text()[2]"), "c");
    assert_eq!(cells(xml, "r/p", "count(text())"), "3");
}

#[test]
fn names_follow_the_steps_rules_in_any_expression() {
    let xml = "<r xmlns='urn:d' xmlns:p='urn:p'><x><p:a>1</p:a><A>2</A><p:b>3</p:b></x></r>";
    assert_eq!(cells(xml, "r/x", "sum(a)"), "1");
    assert_eq!(cells(xml, "r/x", "sum(p:*)"), "4");
    let content = r#"content: Xml(location: "r/x", ignore_case: true, namespaces: {"q": "urn:p"})"#;
    let fields = r#"fields: [(name: "bare", position: "sum(a)"), (name: "listed", position: "sum(q:*)")]"#;
    assert_eq!(folder(xml, &format!("{content}, {fields}")).succeeds(&RUN), "bare,listed\n2,4\n");
}

#[test]
fn comments_outside_the_root_and_ids_of_a_dtd_are_found() {
    let xml = "<!--first--><!DOCTYPE r [<!ATTLIST x key ID #IMPLIED>]><r><x key='a' to='b'>1</x><x key='b'>2</x></r><?end now?>";
    assert_eq!(cells(xml, "r/x", "id(@to)"), "2;");
    assert_eq!(cells(xml, "r", "/comment() | /processing-instruction()"), "first+now");
}

#[test]
fn each_document_of_a_lenient_file_is_searched_by_itself() {
    let step = r#"content: Xml(location: "r/x", lenient: true), fields: [(name: "n", position: "count(//x)")]"#;
    assert_eq!(folder("<r><x/><x/></r><r><x/></r>", step).succeeds(&RUN), "n\n2\n2\n1\n");
}

#[test]
fn nodes_from_a_tree_convert_as_those_of_a_plain_path_do() {
    let xml = "<r xmlns:i='http://www.w3.org/2001/XMLSchema-instance'>\n<x><a i:nil='true'/></x>\n<x><a k='1'><b>1</b> <b>2</b></a></x></r>";
    let step =
        |rest| format!(r#"content: Xml(location: "r/x"), fields: [(name: "v", position: "*[not(self::z)]", {rest})]"#);
    assert_eq!(folder(xml, &step("type: Xml")).succeeds(&RUN), "v\n\"\"\n<a k='1'><b>1</b> <b>2</b></a>\n");
    folder(xml, &step("type: Integer")).fails(&RUN, &["a.xml:3:16", "several texts"]);
    folder("<r><x><a/>\n<b>2</b></x></r>", &step("")).fails(&RUN, &["a.xml:2:4", "many"]);
}

#[test]
fn arithmetic_on_a_missing_value_is_null_and_on_a_wrong_one_a_fault() {
    let step = r#"content: Xml(location: "r/g/x"), fields: [
        (name: "k", position: "@k"), (name: "v", position: "n * sum(../rate)", type: Number)]"#;
    let good = "<g><rate>2</rate><x k='1'><n>3</n></x><x k='2'/><x k='3'><n> </n></x><x k='4'><n>3,5</n></x></g>";
    let bad = "<g><rate>two</rate><x k='5'><n>1</n></x><x k='6'><n>1</n></x></g>";
    let folder = folder(&format!("<r>{good}{bad}</r>"), step);
    assert_eq!(folder.succeeds(&["run", "step.ron", "-o", "rejects=bad.csv"]), "k,v\n1,6\n2,\n3,\n");
    assert_eq!(
        Vec::from_iter(folder.read("bad.csv").lines().skip(1).map(|line| &line[..5])),
        ["4,NaN", "5,NaN", "6,NaN"]
    );
}

#[test]
fn a_computed_number_is_right_or_its_fault_names_the_cause() {
    let xml = "<r><o><a>9</a><b>8</b><v>1</v><v/><c>1,5</c><z>0</z><n>9007199254740993</n></o></r>";
    let run = |position: &str, keys: &str| {
        let step = format!(r#"content: Xml(location: "r/o"), fields: [(name: "v", position: {position:?}, {keys})]"#);
        let outcome = folder(xml, &step).call(&RUN);
        outcome.stdout + &outcome.stderr
    };
    for (position, keys, expected) in [
        ("a div b", r#"type: Number, decimal: ",", group: ".""#, "`decimal` does not apply"),
        ("translate(c, ',.', '.') * 2", "type: Number", "v\n3\n"),
        ("sum(c)", "type: Number", "a text that is no plain number"),
        ("sum(v)", "type: Number", "adds up an empty one"),
        ("sum(v[. != ''])", "type: Number", "v\n1\n"),
        ("a div z", "type: Number", "divides by zero"),
        ("sum(n)", "type: Integer", "more digits than XPath keeps"),
        ("n - 9007199254740000", "type: Number", "v\n992\n"),
        ("0.1 + 0.2", "type: Number, guessed: true", "v\n0.30000000000000004\n"),
        ("gone * 2", "required: true", "required"),
    ] {
        let printed = run(position, keys);
        assert!(printed.contains(expected), "{position}: {printed}");
    }
}

#[test]
fn a_sum_that_is_zero_in_only_one_file_gets_a_warning() {
    let step = r#"content: Xml(location: "r/o"), fields: [(name: "v", position: "sum(x)", type: Integer)]"#;
    let folder = folder("<r><o><x>1</x></o><o><x>2</x></o></r>", step);
    folder.write("b.xml", "<r><o><xx>1</xx></o><o><xx>2</xx></o></r>");
    let warnings = folder.call(&["run", "step.ron", "-i", "a.xml", "-i", "b.xml"]).stderr;
    assert!(warnings.contains("b.xml") && warnings.contains("always null, 0 or empty"), "{warnings}");
}

#[test]
fn damage_is_reported_although_no_row_before_it_passes() {
    let folder = folder("<r><o k='1'/><o k='1'/><o", &keys("r/o[@k > 1]", "@k"));
    let message = folder.call(&["run", "step.ron", "-o", "rejects=bad.csv"]).stderr;
    assert!(message.contains("everything was rejected"), "{message}");
}

#[test]
fn a_child_table_may_search_the_document() {
    for location in ["(//c)", "(/r/c[@id = current()/@c])", "//c[@id = current ()/@c]"] {
        let step = format!(
            r#"content: Xml(location: "r/o"), fields: [(name: "c", position: "@c")],
            tables: [(name: "c", location: {location:?}, fields: [(name: "name", position: ".")])]"#
        );
        let folder = folder("<r><o c='a'/><c id='a'>N</c></r>", &step);
        folder.succeeds(&["run", "step.ron", "-o", "out.csv"]);
        assert_eq!(folder.read("out.c.csv"), "_parent,name\n1,N\n", "{location}");
    }
}

#[test]
fn a_value_that_one_field_reads_is_not_unread_for_another() {
    let step = r#"content: Xml(location: "//x"), unread: Keep,
        fields: [(name: "outer", position: "../p[@k='a']"), (name: "own", position: "p[@k='a']")]"#;
    let folder = folder("<r><g><p k='a'>1</p><x><p k='a'>2</p></x></g><g><p k='a'>3</p></g></r>", step);
    folder.succeeds(&["run", "step.ron", "-o", "out.csv"]);
    assert_eq!(folder.read("out.csv"), "outer,own\n1,2\n");
    assert_eq!(folder.read("out.unread.csv"), "file,line,_row,path,value\na.xml,1,,r/g/p[@k='a'],3\n");
}

#[test]
fn a_value_that_comes_after_its_row_can_reject_it() {
    let xml = "<r><x to='a'/><x to='b'/><n k='a'>1</n>\n<n k='b'>two</n></r>";
    let step = r#"content: Xml(location: "r/x"),
        fields: [(name: "to", position: "@to"), (name: "n", position: "../n[@k = current()/@to]", type: Integer)]"#;
    let folder = folder(xml, step);
    assert_eq!(folder.succeeds(&["run", "step.ron", "-o", "rejects=bad.csv"]), "to,n\na,1\n");
    let rejects = folder.read("bad.csv");
    assert!(rejects.contains("b,two,") && rejects.contains("a.xml:2:10"), "{rejects}");
}

#[test]
fn a_schemas_defaults_are_in_the_tree() {
    let step = r#"content: Xml(location: "r/x", xsd: "a.xsd"), fields: [(name: "v", position: "@n * .")]"#;
    let folder = folder("<r><x/><x n='3'>4</x></r>", step);
    folder.write(
        "a.xsd",
        r#"<schema xmlns="http://www.w3.org/2001/XMLSchema"><element name="r"><complexType><sequence>
        <element name="x" default="5" maxOccurs="9"><complexType><simpleContent><extension base="int">
        <attribute name="n" type="int" default="2"/></extension></simpleContent></complexType></element>
        </sequence></complexType></element></schema>"#,
    );
    assert_eq!(folder.succeeds(&RUN), "v\n10\n12\n");
}

#[test]
fn a_variable_in_quotes_stays_one_text() {
    let xml = r#"<r><x><a by="O'Neill">1</a><a by="' or &quot;'='">2</a><a by="${WHO}">3</a></x></r>"#;
    let named = folder(xml, &keys("r/x", "a[@by='${WHO}']"));
    assert_eq!(named.succeeds(&["run", "step.ron", "--var", "WHO=O'Neill"]), "v\n1\n");
    assert_eq!(named.succeeds(&["run", "step.ron", "--var", "WHO=' or \"'='"]), "v\n2\n");
    named.fails(&RUN, &["${WHO}", "not set"]);
    // A position of version 1 had no variables.
    named.step(&keys("r/x", "a[@by='${WHO}']"));
    assert_eq!(named.succeeds(&RUN), "v\n3\n");
}

#[test]
fn rows_that_nest_come_in_the_order_in_which_they_start() {
    assert_eq!(cells(PARTS, "//part", "@id | kg"), "car+900;axle+60;bolt+1;seat+20;cart+300");
    assert_eq!(cells(PARTS, "//part", "../kg"), ";900;60;900;");
    assert_eq!(cells(PARTS, "//part", "sum(.//kg)"), "981;61;1;20;300");
    assert_eq!(cells(PARTS, "//part", "count(../part)"), "2;2;1;2;2");
    assert_eq!(cells(PARTS, "//part", "count(preceding::part)"), "0;0;0;2;4");
    assert_eq!(cells(PARTS, "//part[kg < 100]", "@id"), "axle;bolt;seat");
    assert_eq!(cells(PARTS, "//part//part", "@id"), "axle;bolt;seat");
}

#[test]
fn outermost_takes_the_outermost_rows_that_pass() {
    for (location, expected) in [
        ("//part", "car\ncart\n"),
        ("//part[@soft]", "seat\ncart\n"),
        ("//part[kg < 100]", "axle\nseat\n"),
        ("//part[kg < ../kg]", "axle\nseat\n"),
    ] {
        let step = format!(
            r#"content: Xml(location: {location:?}, outermost: true), fields: [(name: "id", position: "@id")]"#
        );
        assert_eq!(folder(PARTS, &step).succeeds(&RUN), format!("id\n{expected}"), "{location}");
    }
}

#[test]
fn each_row_that_nests_has_its_own_child_rows_and_unread_values() {
    let step = r#"content: Xml(location: "//part"), unread: Keep, fields: [(name: "id", position: "@id")],
        tables: [(name: "weights", location: ".//kg", fields: [(name: "kg", position: ".")])]"#;
    let folder = folder(&PARTS.replace("soft=''", "soft='y'"), step);
    folder.succeeds(&["run", "step.ron", "-o", "out.csv"]);
    assert_eq!(folder.read("out.csv"), "_row,id\n1,car\n2,axle\n3,bolt\n4,seat\n5,cart\n");
    assert_eq!(folder.read("out.weights.csv"), "_parent,kg\n1,1\n1,60\n1,900\n1,20\n2,1\n2,60\n3,1\n4,20\n5,300\n");
    assert_eq!(
        folder.read("out.unread.csv"),
        "file,line,_row,path,value\na.xml,1,4,m/part/part/@soft,y\na.xml,1,5,m/part/@soft,y\n"
    );
}

#[test]
fn a_child_tables_rows_may_stand_anywhere() {
    let step = r#"content: Xml(location: "depot/van"), fields: [(name: "plate", position: "@plate")], tables: [
        (name: "tags", location: "@*", fields: [(name: "name", position: "name()")]),
        (name: "drivers", location: "../driver[@xml:id = current()/@by]", fields: [(name: "name", position: "name")]),
    ]"#;
    let folder = folder(DEPOT, step);
    folder.succeeds(&["run", "step.ron", "-o", "out.csv"]);
    assert_eq!(folder.read("out.tags.csv"), "_parent,name\n1,plate\n1,by\n2,plate\n2,by\n");
    assert_eq!(folder.read("out.drivers.csv"), "_parent,name\n1,Bo\n");
}

#[test]
fn a_value_is_unread_unless_an_expression_has_taken_it() {
    let step = r#"content: Xml(location: "r/x"), unread: Keep,
        fields: [(name: "phone", position: "*[starts-with(name(), 'tel')]"), (name: "kg", position: "sum(l/@kg)")]"#;
    let folder =
        folder("<r><x><tel1>5</tel1><l kg='2'/></x>\n<x><tel2>6</tel2><fax>7</fax><l kg='3' new='n'/></x></r>", step);
    folder.succeeds(&["run", "step.ron", "-o", "out.csv"]);
    assert_eq!(folder.read("out.csv"), "phone,kg\n5,2\n6,3\n");
    assert_eq!(
        folder.read("out.unread.csv"),
        "file,line,_row,path,value\na.xml,2,2,r/x/l/@new,n\na.xml,2,2,r/x/fax,7\n"
    );
}

#[test]
fn a_misspelt_name_gets_a_warning_although_the_expression_has_a_value() {
    let warnings = |position| folder(DEPOT, &keys("depot/van", position)).call(&RUN).stderr;
    let misspelt = warnings("count(stpo)");
    assert!(misspelt.contains(r#""stpo" in the position "count(stpo)" matched nothing"#), "{misspelt}");
    assert!(misspelt.contains(r#"nearest in the data is "stop""#), "{misspelt}");
    assert!(warnings("stop[@kgg > 1]").contains(r#"nearest in the data is "stop/@kg""#));
    for position in ["string(fuel | charge | gas)", "stop[not(@gone)]", "count(stop)"] {
        assert!(!warnings(position).contains("warning"), "{position}");
    }
}

#[test]
fn a_mistake_is_named_at_its_character_with_the_likely_fix() {
    for (position, spot, fix) in [
        ("a[b == 1]", "character 5", "Write `=`."),
        ("a[b && c]", "character 5", "Write `and`."),
        ("a[b AND c]", "character 5", "Write `and`."),
        ("a[b <> 1]", "character 5", "Write `!=`."),
        ("é[b=‘x’]", "character 5", "Write `'`."),
        ("a\\b", "character 2", "Write `/`."),
        ("a[b='x]", "character 5", "End the text with `'`."),
        ("count(a[1)", "character 8", "Add a `]`."),
        ("a/", "at its end", "a name or a value is missing"),
        ("a@b", "character 2", "`a/@x`"),
        ("a/count(b)", "character 3", "`count(a/b)`"),
        ("a / 2", "character 5", "`div`"),
        ("1 + cuont(a)", "character 5", "Did you mean `count`?"),
        ("a/folowing-sibling::b", "character 3", "Did you mean `following-sibling::`?"),
        ("a[ends-with(., 'x')]", "character 3", "`substring("),
        ("not(contains(a))", "character 5", "`contains(note, 'gift')`"),
        ("-count('a')", "character 2", "needs a path"),
        ("a | 'none'", "character 5", "only paths"),
        ("a[@k = $key]", "character 8", "`${key}`"),
        ("E=a/1, E=b/0", "character 8", "from 1"),
    ] {
        folder("<r/>", &keys("r", position)).fails(&RUN, &[spot, fix]);
    }
    folder("<r/>", &keys("count(r)", ".")).fails(&RUN, &["location", "no nodes"]);
}

#[test]
fn an_expression_past_a_limit_is_refused() {
    for position in ["(".repeat(5000), "-".repeat(5000), "a[".repeat(5000), "1+".repeat(5000)] {
        folder("<r/>", &keys("r", &position)).fails(&RUN, &["limit of 64"]);
    }
    folder("<r/>", &keys("r", &"a/".repeat(60_000))).fails(&RUN, &["limit of 100,000"]);
    folder("<r/>", &keys("r", &"a/".repeat(3000))).fails(&RUN, &["limit of 2,000"]);
    for (before, after) in [("ancestor::a[", "]/b"), ("//a[@k = ", " and current()]"), ("(", "//a)[current()]")] {
        assert_eq!(cells("<r/>", "r", &format!("{}.{}", before.repeat(15), after.repeat(15))), "");
    }
    let deepest = format!("{}1{}", "a[not(".repeat(31), ")]".repeat(31));
    assert_eq!(cells("<r><a>x</a></r>", "r", &deepest), "x");
    assert_eq!(cells("<r><a>x</a></r>", "r", &format!("a[{}true()]", "@k = 1 or ".repeat(2000))), "x");
}

#[test]
fn an_error_page_gets_a_warning_although_the_location_accepts_any_root() {
    let folder = folder("<r><o>1</o></r>", &keys("//o", "."));
    let warnings = |xml| folder.write("b.xml", xml).call(&["run", "step.ron", "-i", "a.xml", "-i", "b.xml"]).stderr;
    assert!(warnings("<error>503</error>").contains("no file with rows has the root <error>"));
    assert!(!warnings("<r/>").contains("warning"));
}
