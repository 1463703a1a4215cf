//! Warnings show in a quiet run, and fail a strict one.

use xmlstep::{Choice, Plan, Progress, Step, Tap, step::Context};

use crate::folder::Folder;

const KEYS: &str = r#"files: [(path: "in")], content: Xml(location: "r/x"), fields: [(name: "v", position: ".")]"#;

fn with_files(others: &[&str]) -> Folder {
    let folder = Folder::new();
    folder.write("in/a.xml", "<r><x>1</x><x>2</x></r>").step(KEYS);
    for name in others {
        folder.write(name, "other");
    }
    folder
}

#[track_caller]
fn said(folder: &Folder, line: &str) -> String {
    let outcome = folder.call(&Vec::from_iter(line.split(' ')));
    assert_eq!(outcome.status, 0, "{outcome:?}");
    outcome.stderr
}

#[test]
fn every_command_warns_once_of_files_that_are_passed_over() {
    let folder = with_files(&["in/b.xml.lz4"]);
    for line in ["run step.ron -q", "convert in -q", "discover in -q", "validate in -q", "preview step.ron"] {
        assert_eq!(said(&folder, line).matches("warning: passed over: in/b.xml.lz4.").count(), 1, "{line}");
    }
}

#[test]
fn a_run_that_fails_still_names_them() {
    let folder = with_files(&["in/b.xml.lz4", "in/c.xml"]);
    folder.fails(&["run", "step.ron", "-q"], &["warning: passed over: in/b.xml.lz4", "error: in/c.xml"]);
}

#[test]
fn a_program_gets_that_warning_too() {
    let folder = with_files(&["in/b.xml.lz4"]);
    let step = Step::load(&folder.path("step.ron")).unwrap();
    let plan = || Plan::open(&step, &Context::new(&step, folder.path(""))).unwrap();
    let read = |strict| {
        Tap::new(plan(), Choice { strict, ..Choice::default() }).unwrap().read(&Progress::default(), |_| Ok(()))
    };
    let warnings = read(false).unwrap().warnings;
    assert_eq!(warnings[0].problem, "passed over: in/b.xml.lz4");
    assert_eq!(read(true).unwrap_err().warnings, warnings);
    assert_eq!(plan().preview(5, &Progress::default()).summary.warnings, warnings);
}

#[test]
fn hidden_files_steps_schemas_and_the_outputs_are_no_news() {
    let folder = with_files(&["in/.lock", "in/copy.ron", "in/a.xsd", "in/out.notes.csv", "in/done/out.db"]);
    for _ in 0..2 {
        assert_eq!(said(&folder, "convert in -q --strict -o ./in/out.csv -o in/done/other.db"), "");
    }
    folder.step(&format!(r#"{KEYS}, outputs: [(path: "in/out.csv"), (path: "in/done/other.db")]"#));
    assert_eq!(said(&folder, "run step.ron -q --strict"), "");
    assert_eq!(said(&folder, "run step.ron -q --strict -i in -o elsewhere.csv"), "");
}

#[test]
fn a_quiet_discovery_warns_that_it_only_sampled() {
    let folder = Folder::new();
    folder.write("a.xml", format!("<r>{}</r>", "<x>1</x>".repeat(300_000)));
    assert!(said(&folder, "discover a.xml -q --sample 5").starts_with("warning: only the first"));
}

#[test]
fn a_strict_run_prints_its_warnings_and_changes_nothing() {
    let folder = with_files(&["in/b.json", "out.csv"]);
    folder.write("in/long.xml", format!("<r><x>{}</x></r>", "x".repeat(40_000)));
    let warnings = ["warning: passed over: in/b.json", "warning: out.xlsx: a cell holds", "has 2 warnings"];
    for start in [["run", "step.ron"], ["convert", "in"]] {
        folder.fails(&[&start[..], &["-q", "--strict", "-o", "out.csv", "-o", "out.xlsx"]].concat(), &warnings);
        assert_eq!((&*folder.read("out.csv"), folder.path("out.xlsx").exists()), ("other", false));
    }
}

#[test]
fn an_output_for_a_side_port_replaces_only_that_ports() {
    let folder = with_files(&[]);
    let keys = KEYS.replace("\"in\"", "\"../in\"");
    folder.step(&format!(
        r#"{keys}, variables: {{"NAME": "out"}}, outputs: [(path: "${{NAME}}.csv"), (port: "rejects", path: "${{UNSET}}")]"#
    ));
    folder.write("steps/step.ron", folder.read("step.ron"));
    said(&folder, "run steps/step.ron -o rejects=bad.csv");
    assert_eq!(folder.read("steps/out.csv"), "v\n1\n2\n");
    assert!(folder.path("bad.csv").exists());
}
