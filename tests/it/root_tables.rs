//! Tables that stand by themselves, beside the main one.

use xmlstep::{Choice, Plan, Progress, Step, Tap, step::Context};

use crate::folder::Folder;

const BOOKS: &str = "<books><party id='p1'><town>Ayr</town><town>Oban</town></party><entry n='1'/>\
    <party id='p2' new='x'/><entry n='2'/><entry n='3'/></books>";
const TABLES: &str = r#"tables: [(name: "parties", location: "/books/party", fields: [(name: "id", position: "@id")],
    tables: [(name: "towns", location: "town", fields: [(name: "town", position: ".")])])]"#;

fn folder(keys: &str) -> Folder {
    let folder = Folder::new();
    let main = r#"content: Xml(location: "books/entry"), fields: [(name: "n", position: "@n")]"#;
    let step = format!(r#"Step(version: 2, name: "t", files: [(path: "a.xml")], {main}, {keys})"#);
    folder.write("a.xml", BOOKS).write("step.ron", step);
    folder
}

#[test]
fn a_table_whose_location_starts_at_the_document_has_no_parent() {
    let folder = folder(&format!("{TABLES}, limit: 1"));
    folder.succeeds(&["run", "step.ron", "-o", "out.csv"]);
    assert_eq!(folder.read("out.csv"), "n\n1\n");
    assert_eq!(folder.read("out.parties.csv"), "_row,id\n1,p1\n2,p2\n");
    assert_eq!(folder.read("out.towns.csv"), "_parent,town\n1,Ayr\n1,Oban\n");
}

#[test]
fn it_stands_by_itself_wherever_the_step_lists_it() {
    let inner = r#"(name: "towns", location: "//town", fields: [(name: "town", position: ".")])"#;
    let folder =
        folder(&TABLES.replace(r#"(name: "towns", location: "town", fields: [(name: "town", position: ".")])"#, inner));
    folder.succeeds(&["run", "step.ron", "-o", "out.csv"]);
    assert_eq!(folder.read("out.parties.csv"), "id\np1\np2\n");
    assert_eq!(folder.read("out.towns.csv"), "town\nAyr\nOban\n");
}

#[test]
fn a_pipe_gets_the_main_table_and_a_warning_names_the_others() {
    let folder = folder(TABLES);
    let outcome = folder.call(&["run", "step.ron"]);
    assert_eq!((outcome.status, outcome.stdout.as_str()), (0, "n\n1\n2\n3\n"));
    assert!(outcome.stderr.contains(r#"also those of "parties", "towns""#), "{}", outcome.stderr);
    folder.fails(&["run", "step.ron", "--strict"], &["-o parties=FILE"]);
    assert!(!folder.call(&["run", "step.ron", "-o", "parties=p.csv"]).stderr.contains("warning"));
    assert_eq!(folder.read("p.towns.csv"), "_parent,town\n1,Ayr\n1,Oban\n");
}

#[test]
fn a_program_that_names_no_port_is_warned_of_the_others() {
    let folder = folder(TABLES);
    let step = Step::from_ron(&folder.read("step.ron")).unwrap();
    let warnings = |port: Option<&str>| {
        let plan = Plan::open(&step, &Context::new(&step, folder.path(""))).unwrap();
        let tap = Tap::new(plan, Choice { port: port.map(String::from), ..Choice::default() }).unwrap();
        tap.read(&Progress::default(), |_| Ok(())).unwrap().warnings
    };
    assert!(warnings(None)[0].to_string().contains(r#"port="parties""#));
    assert_eq!(warnings(Some("rows")), []);
}

#[test]
fn a_preview_finds_it_after_the_main_rows_but_does_not_search_a_large_file() {
    let folder = folder(TABLES);
    for (entries, parties) in [(100, 1), (400_000, 0)] {
        let xml = format!("<books>{}<party id='p'><town>Ayr</town></party></books>", "<entry n='1'/>".repeat(entries));
        let step = Step::from_ron(&folder.write("a.xml", xml).read("step.ron")).unwrap();
        let preview =
            Plan::open(&step, &Context::new(&step, folder.path(""))).unwrap().preview(10, &Progress::default());
        let rows_in = |port: usize| preview.ports[port].1.iter().map(|batch| batch.records.num_rows()).sum::<usize>();
        assert_eq!([rows_in(0), rows_in(1)], [10, parties]);
        assert!(preview.summary.warnings.is_empty(), "{:?}", preview.summary.warnings);
    }
}

#[test]
fn current_in_quotes_does_not_make_it_a_child() {
    let folder = folder(&TABLES.replace("/books/party", "/books/party[@id != 'current (old)']"));
    folder.succeeds(&["run", "step.ron", "-o", "out.csv"]);
    assert_eq!(folder.read("out.parties.csv"), "_row,id\n1,p1\n2,p2\n");
}
