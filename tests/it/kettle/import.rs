//! What an import makes of a definition, and what it reports.

use xmlstep::{Step, kettle};

use super::{assert_has, parameters, tags, transformation};
use crate::folder::Folder;

fn get_xml_data(settings: &str, fields: &[&str]) -> String {
    transformation("getXMLData", &format!("{settings}; loopxpath=r/x; {}", own_file("a.xml")), fields, "")
}

fn own_file(name: &str) -> String {
    format!("file=<name>${{Internal.Entry.Current.Directory}}/{name}</name>")
}

/// Imports `old/t.ktr` to `new`, and gives the step `Read` and the report.
#[track_caller]
fn import(folder: &Folder, definition: &str) -> (Step, String) {
    let outcome = folder.write("old/t.ktr", definition).call(&["import", "old/t.ktr", "-o", "new"]);
    assert_eq!(outcome.status, 0, "{outcome:?}");
    (Step::from_ron(&folder.read("new/read.ron")).unwrap(), outcome.stderr)
}

const RUN: &[&str] = &["run", "new/read.ron"];

#[test]
fn get_xml_data_keeps_its_meaning() {
    let folder = Folder::new();
    folder.write(
        "old/a.xml",
        r#"<r g="G" xmlns:m="urn:m"><x><m:t>no</m:t><t k="7"> a </t><t>b</t><n>1.200,5</n><d>2020/02/03 04:05:06.007</d></x>
           <x><t k="8"/></x><x/></r>"#,
    );
    let fields = [
        "name=t; xpath=t; trim_type=both; repeat=Y",
        "name=t; xPath=t/k; element_type=attribut; type=Integer",
        "name=g; xpath=string(../@g); element_type=Node",
        "name=n; xpath=n; type=Number; format=#,##0.0; decimal=,; group=.; length=-1; precision=0",
        "name=d; xpath=d; type=Date",
        "name=last; xpath=(t)[last()]",
    ];
    let (_, report) =
        import(&folder, &get_xml_data("limit=2; rownum=Y; rownum_field=i; include=N; include_field=f", &fields));
    assert_eq!(folder.succeeds(RUN), "t,t_1,g,n,d,last,i\na,7,G,1200.5,2020-02-03T04:05:06.007,b,1\na,8,G,,,,2\n");
    assert_has(&report, &["field \"t_1\"", "a name of its own"]);
}

#[test]
fn a_loop_may_choose_rows_and_a_field_may_name_an_ancestor() {
    let folder = Folder::new();
    folder.write("old/a.xml", "<r v='1'><g k='a'><x>1</x></g><g k='b'><x n='2'>2</x><x>3</x></g></r>");
    let fields =
        ["name=x; xpath=.", "name=v; xpath=ancestor::r/@v", "name=k; xpath=parent::*/k; element_type=attribut"];
    let settings = format!("loopxpath=/r/g[@k='b']/x[@n=2]; {}", own_file("a.xml"));
    import(&folder, &transformation("getXMLData", &settings, &fields, ""));
    assert_eq!(folder.succeeds(RUN), "x,v,k\n2,1,b\n");
}

#[test]
fn xml_input_is_blind_to_case_and_skips() {
    let folder = Folder::new();
    folder.write("old/a.xml", r#"<R><X>head</X><x id="1"><V>a</V><v>b</v></x></R>"#);
    let settings = format!("positions=<position>r</position><position>x</position>; skip=1; {}", own_file("a.xml"));
    let fields = ["name=v; positions=<position>e=v/2</position>", "name=id; positions=<position>A=id/0</position>"];
    import(&folder, &transformation("XMLInput", &settings, &fields, ""));
    assert_eq!(folder.succeeds(RUN), "v,id\nb,1\n");
}

#[test]
fn xml_input_positions_start_above_a_root_location() {
    let folder = Folder::new();
    folder.write("old/a.xml", r#"<r id="1"><v>a</v></r>"#);
    let settings = format!("positions=<position>r</position>; {}", own_file("a.xml"));
    let field = |name, last| format!("name={name}; positions=<position>E=R/1</position>{last}");
    let fields = [field("id", "<position>A=id/1</position>"), field("v", "<position>E=v</position>"), field("all", "")];
    import(&folder, &transformation("XMLInput", &settings, &fields.each_ref().map(String::as_str), ""));
    assert_eq!(folder.succeeds(RUN), "id,v,all\n1,a,a\n");
}

#[test]
fn repeat_is_on_when_absent_only_in_kettle() {
    for (word, repeats) in [("step", true), ("transform", false)] {
        let definition =
            format!("<p><{word}><NAME>Read</NAME><type>getXMLData</type><fields><field/></fields></{word}></p>");
        assert_eq!(import(&Folder::new(), &definition).0.fields[0].repeat, repeats);
    }
}

#[test]
fn files_wildcards_and_variables_work_from_the_new_folder() {
    let folder = Folder::new();
    for (name, value) in
        [("in/b.xml", 1), ("in/deep/bbb.xml", 2), ("in/bad.xml", 3), ("in/bb.xml", 4), ("other/b.xml", 5)]
    {
        folder.write(&format!("old/{name}"), format!("<r><x>{value}</x></r>"));
    }
    let first = tags(r"name=%%IN%%; filemask=b*.xml; exclude_filemask=bb\.xml; file_required=Y; include_subfolders=Y");
    let settings = format!(r"loopxpath=${{ROW}}; file={first}{}", tags(r"name=C:\gone.xml; file_required=N"));
    let siblings =
        parameters(&[("IN", r"${Internal.Transformation.Filename.Directory}\${SUB}"), ("SUB", "in"), ("ROW", "/r/x")]);
    let (step, _) = import(&folder, &transformation("getXMLData", &settings, &["name=v; xpath=."], &siblings));
    assert_eq!((step.variables["IN"].as_str(), step.files[1].path.as_str()), ("../old/${SUB}", "C:/gone.xml"));
    assert_eq!(folder.succeeds(RUN), "v\n1\n2\n");
    assert_eq!(folder.succeeds(&["run", "new/read.ron", "--var", "SUB=other"]), "v\n5\n");
    folder.fails(&["run", "new/read.ron", "--var", "SUB=${IN}"], &["leads back to itself"]);
}

#[test]
fn file_names_lose_kettles_spelling() {
    let folder = Folder::new();
    folder.write("project-config.json", "{}");
    let names = [
        "file:///data/a.xml",
        "file:///D:/a.xml",
        "zip:file:///a.zip!/b.xml",
        "./a.xml",
        "${PROJECT_HOME}/a.xml",
        "${X}",
        "${Internal.Entry.Current.Folder}/../a.xml",
        "https://host.invalid:81/a@b",
    ];
    let settings = format!("file={}", names.map(|name| tags(&format!("name={name}"))).concat());
    let (step, report) = import(&folder, &transformation("getXMLData", &settings, &[], ""));
    let paths: Vec<_> = step.files.iter().map(|entry| entry.path.as_str()).collect();
    assert_eq!(
        paths,
        [
            "/data/a.xml",
            "D:/a.xml",
            "/a.zip/b.xml",
            "../old/a.xml",
            "${PROJECT_HOME}/a.xml",
            "${X}",
            "../a.xml",
            names[7]
        ]
    );
    assert_eq!(step.variables, [("PROJECT_HOME".into(), "..".into())].into());
    assert_has(&report, &["working folder", "${PROJECT_HOME}", "--var X="]);
}

#[test]
fn secrets_are_not_copied() {
    let folder = Folder::new();
    let names = [
        "sftp://me:hush@1@host.invalid/a.xml",
        "${URL}",
        "${P}://me:${PASS}@host.invalid/${Token}",
        "s3://hush:1/hush@s3/b",
    ];
    let settings = format!("file={}", names.map(|name| tags(&format!("name={name}"))).concat());
    let siblings = parameters(&[
        ("URL", "https://host.invalid/a?day=1&amp;apiKey=hush"),
        ("PASS", "hush"),
        ("Token", "hush"),
        ("apiKey", "hush"),
    ]) + "<connection><password>hush</password></connection>";
    let (step, report) = import(&folder, &transformation("getXMLData", &settings, &[], &siblings));
    assert!(!step.to_ron().contains("hush") && !report.contains("hush"), "{} {report}", step.to_ron());
    assert_eq!(step.files[0].path, "sftp://me@host.invalid/a.xml");
    assert_eq!(step.variables["URL"], "https://host.invalid/a?day=1&apiKey=${apiKey}");
}

#[test]
fn a_key_is_neither_reported_nor_copied_through_another_use_of_its_variable() {
    let names = ["https://host.invalid/a?jwt=hush&amp;passwd=hush", "https://host.invalid/b?jwt=${J}", "/in/${J}.xml"];
    let settings = format!("file={}", names.map(|name| tags(&format!("name={name}"))).concat());
    let definition = transformation("getXMLData", &settings, &[], &parameters(&[("J", "hush")]));
    let (step, report) = import(&Folder::new(), &definition);
    assert!(!step.to_ron().contains("hush") && !report.contains("hush"), "{} {report}", step.to_ron());
    assert_eq!(step.files[0].path, "https://host.invalid/a?jwt=${jwt}&passwd=${passwd}");
}

#[test]
fn urls_that_differ_only_in_their_key_stay_apart() {
    let names = ["x", "y"].map(|key| tags(&format!("name=https://host.invalid/a?sig={key}")));
    let (step, _) = import(&Folder::new(), &transformation("getXMLData", &format!("file={}", names.concat()), &[], ""));
    let paths = Vec::from_iter(step.files.iter().map(|entry| entry.path.as_str()));
    assert_eq!(paths, ["https://host.invalid/a?sig=${sig}", "https://host.invalid/a?sig=${sig_2}"]);
}

#[test]
fn a_key_under_any_name_is_not_reported() {
    let name = tags("name=https://host.invalid/a?id=hush4hush7hush1hush");
    let settings = format!("file={name}{name}");
    let (step, report) = import(&Folder::new(), &transformation("getXMLData", &settings, &[], ""));
    assert!(report.contains("host.invalid/a?id="), "{report}");
    assert!(!step.to_ron().contains("hush") && !report.contains("hush"), "{} {report}", step.to_ron());
}

const PARTS: &str = r#"<r><u id="7" name="Ann"/><u id="8" name="Bo"/>
<x k="1" by="8" no="007"><a>1</a><a>2</a><b id="p">2</b><x k="2" by="7"><b id="q">5</b></x></x><x k="3" by=" 7 "/></r>"#;

/// Imports a step that reads [`PARTS`].
#[track_caller]
fn import_parts(settings: &str, fields: &[&str], variables: &[(&str, &str)]) -> (Folder, Step, String) {
    let folder = Folder::new();
    folder.write("old/a.xml", PARTS);
    let settings = format!("{settings}; {}", own_file("a.xml"));
    let (step, report) = import(&folder, &transformation("getXMLData", &settings, fields, &parameters(variables)));
    (folder, step, report)
}

#[track_caller]
fn assert_no_items(step: &Step, report: &str) {
    assert!(!report.contains("field \"") && !report.contains("location"), "{report}\n{}", step.to_ron());
}

#[test]
fn any_xpath_is_imported_and_rows_nest() {
    let fields = [
        "name=k; xpath=@k",
        "name=count; xpath=count(a); type=Integer",
        "name=first; xpath=a | b",
        "name=before; xpath=preceding::b",
        "name=top; xpath=ancestor::*/@k",
        "name=same; xpath=a=b",
        "name=sum; xpath=string(a[2]); type=Integer",
    ];
    let (folder, step, report) = import_parts("loopxpath=//x", &fields, &[]);
    assert_no_items(&step, &report);
    let rows = "k,count,first,before,top,same,sum\n1,2,1,,,true,2\n2,0,5,2,1,false,\n3,0,,2,,false,\n";
    assert_eq!(folder.succeeds(RUN), rows);
}

#[test]
fn any_loop_path_is_imported() {
    let cases = [
        ("//x[not(a)]", "2\n3\n", 0),
        ("//b/..", "1\n2\n", 0),
        ("r/x[last()] | //x/x", "2\n3\n", 0),
        ("//x[position()>1]", "3\n", 0),
        ("/r/x[position()>1]", "3\n", 1),
        ("/.. | (//x)[position()>1]", "2\n3\n", 1),
    ];
    for (path, rows, skip) in cases {
        let (folder, step, report) = import_parts(&format!("loopxpath={path}"), &["name=k; xpath=@k"], &[]);
        assert_no_items(&step, &report);
        assert_eq!((folder.succeeds(RUN), step.skip), (format!("k\n{rows}"), skip), "{path}");
    }
}

#[test]
fn the_string_of_nothing_is_empty_and_repeats() {
    let fields = ["name=s; xpath=string(a)", "name=n; xpath=name(a)", "name=r; xpath=string(b); repeat=Y"];
    let (folder, ..) = import_parts("loopxpath=/r/x", &fields, &[]);
    let rows = folder.succeeds(&["run", "new/read.ron", "--format", "jsonl"]);
    assert_eq!(rows.lines().last(), Some(r#"{"s":"","n":"","r":"2"}"#));
}

#[test]
fn an_attribute_field_gets_its_at_sign_where_kettle_puts_it() {
    let xpaths = ["k", "b[. > 1]/id", "count(.//b/id)", "k=1", "concat(@k, @by)", "${PATH}", "${NAME}"];
    let fields = xpaths.map(|xpath| format!("name=f; xpath={xpath}; element_type=attribut"));
    let variables = [("PATH", "b/id"), ("NAME", "by")];
    let (folder, step, report) = import_parts("loopxpath=/r/x[1]", &fields.each_ref().map(String::as_str), &variables);
    assert_eq!(folder.succeeds(RUN).lines().last(), Some("1,p,2,true,18,p,8"));
    assert_eq!([&step.fields[5].position, &step.fields[6].position], ["b/@id", "@${NAME}"]);
    assert_has(&report, &["\"${PATH}\" is read depends on its variables"]);
}

#[test]
fn a_variable_in_a_field_stays_one() {
    let fields = ["name=v; xpath=../u[@id='%%ID%%']/@name", "name=w; xpath=count(a[. = '${PASSWORD}'])"];
    let (folder, step, report) = import_parts("loopxpath=/r/x[1]", &fields, &[("ID", "7"), ("PASSWORD", "hush")]);
    assert!(!step.to_ron().contains("hush") && !report.contains("hush"), "{} {report}", step.to_ron());
    assert_eq!(folder.succeeds(&["run", "new/read.ron", "--var", "PASSWORD=1"]), "v,w\nAnn,1\n");
    assert_eq!(folder.succeeds(&["run", "new/read.ron", "--var", "PASSWORD=0", "--var", "ID=8"]), "v,w\nBo,0\n");
}

#[test]
fn a_token_becomes_the_value_of_its_field() {
    let fields = [
        "name=By; xpath=by; element_type=attribut",
        "name=trimmed; xpath=@by; trim_type=both",
        "name=no; xpath=@no; type=Integer",
        "name=a; xpath=//u[@id=@_by-]/name; element_type=attribut",
        "name=b; xpath=//u[@id=@_trimmed-]/@name",
        "name=c; xpath=concat(//u[@id=@_no-]/@name, '-', @_a-)",
    ];
    let (folder, step, report) = import_parts("loopxpath=//x; usetoken=Y", &fields, &[]);
    assert_eq!(step.fields[3].position, "//u[@id=string(current()/@by)]/@name");
    let rows = folder.succeeds(RUN);
    let ends = Vec::from_iter(rows.lines().skip(1).map(|row| row.splitn(4, ',').last().unwrap()));
    assert_eq!(ends, ["Bo,Bo,Ann-Bo", "Ann,Ann,-Ann", ",Ann,-"]);
    assert_has(&report, &["single spaces", "15 digits"]);
}

#[test]
fn a_token_may_stand_for_a_calculation() {
    let fields = [
        "name=n; xpath=count(./preceding-sibling::x[@k > 0] | none) * @k div @k+1; type=Integer",
        "name=user; xpath=../u[number(@_n-)]/@name",
    ];
    let (folder, ..) = import_parts("loopxpath=/r/x; usetoken=Y", &fields, &[]);
    assert_eq!(folder.succeeds(RUN), "n,user\n1,Ann\n2,Bo\n");
}

#[test]
fn a_token_without_a_translation_stops_a_run() {
    let cases = [
        ("name=other; xpath=@by", "b[.=@_f-]", "no earlier field"),
        ("name=f; xpath=lang('en')", "b[.=@_f-]", "cannot be written with current()"),
        ("name=f; xpath=@by; type=Number", "b[.=@_f-]", "changes the text"),
        ("name=f; xpath=@by; repeat=Y", "b[.=@_f-]", "repeats"),
        ("name=f; xpath=@by", "b[.=\"@_f-\"]", "in quotes"),
    ];
    for (named, xpath, reason) in cases {
        let (folder, _, report) =
            import_parts("loopxpath=//x; usetoken=Y", &[named, &format!("name=t; xpath={xpath}")], &[]);
        assert_has(&report, &["field \"t\"", "@_f-", reason, "will not run"]);
        folder.fails(RUN, &["field \"t\"", "replace-this-kettle-token"]);
    }
}

#[test]
fn what_jaxen_reads_otherwise_is_reported() {
    let cases = [
        ("a[text()='1']", "own text"),
        ("text()[2]", "CDATA"),
        ("a | @k", "attributes come before"),
        ("id(@by)", "id() finds"),
        ("position()", "0 in Kettle"),
        ("@k; result_type=singlenode", "name=\"value\""),
        ("ends-with(@k, '1')", "string-length"),
    ];
    for (xpath, words) in cases {
        assert_has(
            &import_parts("loopxpath=//x", &[&format!("name=f; xpath={xpath}")], &[]).2,
            &["field \"f\"", words],
        );
    }
}

#[test]
fn an_error_hop_becomes_rejects() {
    let folder = Folder::new();
    folder.write("old/a.xml", "<r><x>1</x><x>one</x></r>");
    let hop =
        format!("<step_error_handling><error>{}</error></step_error_handling>", tags("source_step=Read; is_enabled=Y"));
    let settings = format!("loopxpath=/r/x; {}", own_file("a.xml"));
    import(&folder, &transformation("getXMLData", &settings, &["name=n; xpath=.; type=Integer"], &hop));
    assert_eq!(folder.succeeds(RUN), "n\n1\n");
    assert_has(&folder.read("new/read.rejects.csv"), &["one", "errorMessage"]);
}

#[test]
fn a_step_that_was_fed_asks_for_files() {
    let folder = Folder::new();
    folder.write("b.xml", "<r><x>1</x></r>");
    let (_, report) = import(&folder, &get_xml_data("IsInFields=Y; IsAFile=Y; XmlField=path", &["name=v; xpath=."]));
    assert_has(&report, &["file names", "\"path\"", "-i PATH"]);
    folder.fails(RUN, &["no files"]);
    assert_eq!(folder.succeeds(&["run", "new/read.ron", "-i", "b.xml"]), "v\n1\n");
}

#[test]
fn differences_are_reported() {
    let fields = [
        "name=a; xpath=a/text(); type=Binary",
        "name=b; xpath=b; type=Date; format=yyyy-mm-dd",
        "name=c; xpath=c; type=Number; precision=2",
        "name=d; xpath=d; type=BigNumber; length=60; precision=4",
    ];
    let (step, report) = import(
        &Folder::new(),
        &get_xml_data("sizeFieldName=bytes; validating=Y; limit=${N}; encoding=Klingon", &fields),
    );
    assert_has(
        &report,
        &["own text", "Binary", "MM for the month", "shorten printed", "BigNumber", "bytes", "DTD", "${N}", "Klingon"],
    );
    assert_eq!((step.fields[3].length, step.fields[3].precision), (None, Some(4)));
    assert_eq!(step.fields[2].precision, None);
}

#[test]
fn every_step_gets_a_file_and_none_is_replaced_unasked() {
    let folder = Folder::new();
    let step = |(name, kind)| tags(&format!("transform={}", tags(&format!("name={name}; type={kind}"))));
    let steps = [("../Read", "getXMLData"), ("READ", "XMLInput"), ("NUL", "getXMLData"), ("Big", "XMLInputStream")];
    folder.write("p.hpl", format!("<pipeline>{}</pipeline>", steps.map(step).concat())).write("read_1.ron", "mine");
    folder.fails(&["import", "p.hpl"], &["read_1.ron", "--force"]);
    assert!(!folder.path("read.ron").exists() && folder.read("read_1.ron") == "mine");
    assert_has(&folder.call(&["import", "p.hpl", "--force"]).stderr, &["XMLInputStream", "no location"]);
    let names = ["read.ron", "read_1.ron", "step-nul.ron"].map(|file| Step::from_ron(&folder.read(file)).unwrap().name);
    assert_eq!(names, ["../Read", "READ", "NUL"]);
}

#[test]
fn a_definition_is_read_in_its_declared_encoding() {
    let folder = Folder::new();
    folder.write(
        "t.ktr",
        b"\n<?xml version='1.0' encoding='ISO-8859-1'?><t><step><name>\xe9</name><type>XMLInput</type></step></t>",
    );
    assert_eq!(kettle::import(&folder.path("t.ktr"), &folder.path("")).unwrap()[0].step.name, "é");
}

#[test]
fn what_is_no_definition_is_refused() {
    let folder = Folder::new();
    folder
        .write("cut.ktr", "<transformation>\n<step>")
        .write("job.kjb", "<job/>")
        .write("deep.ktr", "<a>".repeat(100_000));
    folder.fails(&["import", "cut.ktr"], &["cut.ktr:2"]);
    folder.fails(&["import", "job.kjb"], &["job.kjb", "no XMLInput or getXMLData"]);
    folder.fails(&["import", "deep.ktr"], &["deep.ktr:1"]);
    folder.fails(&["import", "gone.ktr"], &["gone.ktr"]);
}
