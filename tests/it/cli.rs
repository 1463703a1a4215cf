//! The commands, their flags and their exit statuses.

use std::{
    io::{Read, Write},
    process::Stdio,
};

use crate::folder::Folder;

const KEYS: &str = r#"content: Xml(location: "r/x"), fields: [(name: "n", position: "@n", type: Integer), (name: "v", position: "v")]"#;

fn folder(xml: &str) -> Folder {
    let folder = Folder::new();
    folder.write("a.xml", xml).step(KEYS);
    folder
}

#[test]
fn a_wrong_call_has_status_2() {
    let folder = folder("<r/>");
    let calls: [&[&str]; 7] = [
        &["run"],
        &["convert"],
        &["run", "step.ron", "--nonsense"],
        &["run", "step.ron", "--format", "xls"],
        &["run", "step.ron", "--var", "DAY"],
        &["run", "step.ron", "--threads", "many"],
        &["run", "step.ron", "-o", ""],
    ];
    for call in calls {
        let outcome = folder.call(call);
        assert_eq!((outcome.status, outcome.stdout.as_str()), (2, ""), "{call:?}");
    }
    folder.fails(&["run", "gone.ron"], &["gone.ron"]);
}

#[test]
fn every_command_has_help_with_an_example() {
    for command in ["run", "files", "preview", "discover", "convert", "validate"] {
        assert!(Folder::new().succeeds(&[command, "--help"]).contains(&format!("\n  xmlstep {command} ")));
    }
}

#[test]
fn the_summary_counts_rows_rejects_and_warnings() {
    let folder = folder(r#"<r><x n="1"/><x n="2"/><x n="two"/></r>"#);
    let outcome = folder.call(&["run", "step.ron", "-o", "out.csv", "-o", "rejects=bad.csv"]);
    assert_eq!((outcome.status, outcome.stdout.as_str()), (0, ""));
    for words in ["warning: ", "Read 1 file in ", ": 2 rows, 1 reject, 1 warning.\n", "Wrote out.csv, bad.csv.\n"] {
        assert!(outcome.stderr.contains(words), "{}", outcome.stderr);
    }
    folder.write("a.xml", r#"<r><x n="1"><v/></x></r>"#);
    assert_eq!(folder.call(&["run", "step.ron", "-q"]).stderr, "");
}

#[test]
fn paths_on_the_command_line_start_at_the_working_folder_and_are_literal() {
    let folder = folder(r#"<r><x n="1"/></r>"#);
    let own = r#"files: [(path: "${UNSET}")], outputs: [(path: "${UNSET}.csv")]"#;
    folder.write("steps/s.ron", format!(r#"Step(version: 1, name: "s", {own}, {KEYS})"#));
    folder.succeeds(&["run", "steps/s.ron", "-i", "a.xml", "-o", "${X}.csv", "-o", "./day=1.csv"]);
    assert_eq!([folder.read("${X}.csv"), folder.read("day=1.csv")], ["n,v\n1,\n"; 2]);
}

#[test]
fn the_format_flag_is_for_the_rows_and_for_names_that_say_nothing() {
    let folder = folder(r#"<r><x n="1"/><x n="two"/></r>"#);
    let row = "{\"n\":1,\"v\":null}\n";
    assert_eq!(folder.succeeds(&["run", "step.ron", "--format", "JSONL", "-o", "rejects=bad.csv"]), row);
    assert!(folder.read("bad.csv").starts_with("n,v,"));
    folder.succeeds(&["run", "step.ron", "--format", "jsonl", "-o", "out.csv", "-o", "rejects=bad"]);
    assert!(folder.read("out.csv") == row && folder.read("bad").starts_with('{'));
    folder.fails(&["run", "step.ron", "-o", "out.xls"], &["out.xls", "--format"]);

    folder.step(&format!(r#"{KEYS}, outputs: [(path: "own.csv"), (port: "rejects", path: "")]"#));
    assert!(folder.call(&["run", "step.ron", "--format", "jsonl"]).stderr.contains("Pass `-o` too"));
    assert_eq!(folder.read("own.csv"), "n,v\n1,\n");
}

#[test]
fn a_closed_pipe_ends_quietly() {
    let folder = folder(&format!("<r>{}</r>", r#"<x n="1"><v>some text to fill the pipe</v></x>"#.repeat(30_000)));
    for (format, threads) in [("csv", "1"), ("jsonl", "2"), ("arrow", "2")] {
        let mut command = folder.command(&["run", "step.ron", "--format", format, "--threads", threads]);
        let mut child = command.stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
        child.stdout.take().unwrap().read_exact(&mut [0; 4]).unwrap();
        let output = child.wait_with_output().unwrap();
        assert_eq!((output.status.code(), String::from_utf8(output.stderr).unwrap()), (Some(0), String::new()));
    }
}

#[test]
fn a_closed_pipe_is_an_error_if_it_costs_a_file_of_rows() {
    let folder = folder(&format!("<r>{}</r>", r#"<x n="1"><v>some text to fill the pipe</v></x>"#.repeat(30_000)));
    let mut command = folder.command(&["run", "step.ron", "-o", "out.csv", "-o", "-"]);
    let mut child = command.stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    drop(child.stdout.take());
    let output = child.wait_with_output().unwrap();
    assert!(
        output.status.code() == Some(1) && String::from_utf8(output.stderr).unwrap().contains("no file was written")
    );
}

#[test]
fn a_preview_is_aligned_shows_faults_and_writes_nothing() {
    let folder = folder("<r><x n='100'><v>東京</v></x>\n<x n='1.9'><v>a\tb\nc</v></x><x><v/></x><x n='4'/></r>");
    folder.step(&format!(r#"{KEYS}, rownum_field: "row", outputs: [(path: "out.csv")]"#));
    let outcome = folder.call(&["preview", "step.ron", "-n", "3"]);
    let table = [
        "   n  v        row",
        "----  -------  ---",
        " 100  東京       1",
        r"!1.9  a\tb\nc    2",
        r#"      ""         3"#,
    ];
    assert_eq!((outcome.status, outcome.stdout.lines().collect()), (0, table.to_vec()));
    assert!(outcome.stderr.contains("a.xml:2:") && outcome.stderr.ends_with("The first 3 rows.\n"), "{outcome:?}");
    assert!(!folder.path("out.csv").exists());

    let outcome = folder.write("a.xml", "<r><x n='7'/><x").call(&["preview", "step.ron"]);
    assert!(outcome.status == 1 && outcome.stdout.contains('7') && outcome.stderr.contains("error: a.xml:1:"));
}

#[test]
fn a_discovered_step_runs_as_convert_does() {
    let folder = folder(r#"<r><x n="1"><v>a</v></x><x n="2"><v>b</v></x></r>"#);
    folder.write("found.ron", folder.succeeds(&["discover", "a.xml"]));
    assert_eq!([["run", "found.ron"], ["convert", "a.xml"]].map(|call| folder.succeeds(&call)), ["n,v\n1,a\n2,b\n"; 2]);
}

#[test]
fn convert_reads_standard_input_and_drops_nothing_that_a_sample_would_miss() {
    let folder = Folder::new();
    let mut command = folder.command(&["convert", "-", "--sample", "1", "-q"]);
    let mut child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
    write!(child.stdin.take().unwrap(), "<r>{}<x><v>b</v><w>late</w></x></r>", "<x><v>1</v></x>".repeat(40_000))
        .unwrap();
    let rows = String::from_utf8(child.wait_with_output().unwrap().stdout).unwrap();
    assert!(rows.starts_with("v,w\n1,\n") && rows.ends_with("1,\nb,late\n"));
}

#[test]
fn validate_reports_every_damaged_file() {
    let folder = Folder::new();
    folder.write("in/a.xml", "<r>\n<x></r>").write("in/b.xml", "<r/>").write("in/c.xml", "<r>R&D</r>");
    folder.fails(&["validate", "in"], &["in/a.xml:2:", "in/c.xml:1:", "3 files: 2 with a fault"]);
    let outcome = folder.call(&["validate", "in/b.xml", "in/c.xml", "--lenient"]);
    assert_eq!((outcome.status, outcome.stderr.as_str()), (0, "Checked 2 files: no fault, 1 repair.\n"));
}
