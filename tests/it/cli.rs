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
fn a_common_slip_gets_the_right_advice() {
    let folder = folder("<r><x n='1'/></r>");
    folder.write("a.csv", "n\n1\n").write("in/a.xml", "<r/>");
    for (call, status, advice) in [
        ("conver a.xml", 2, "Did you mean `convert`?"),
        ("version", 2, "Did you mean `--version`?"),
        ("a.xml -o b.csv", 2, "such as `convert`"),
        ("step.ron run", 2, "such as `run`"),
        ("convert", 2, "write '-'"),
        ("convert -i a.xml", 2, "without a flag"),
        ("run step.ron a.xml", 2, "data follows '-i'"),
        ("run -i a.xml", 2, "there is no step"),
        ("discover a.xml -o b.csv", 2, "use `convert`"),
        ("discover a.xml -o step.ron", 1, "--force"),
        ("discover a.xml -o s3://bucket/a.ron", 1, "a path on this machine"),
        ("samples -o s3://bucket/a", 1, "a path on this machine"),
        ("convert a.xml b.csv", 1, "put `-o` before it"),
        ("convert step.ron", 1, "`xmlstep run`"),
        ("run a.csv", 1, "`xmlstep convert`"),
        ("preview in", 1, "`xmlstep convert`"),
        // These come before the data is looked at.
        ("convert gone.xml -o gone/b.csv", 1, "there is no folder"),
        ("convert gone.xml -o b", 1, "which format"),
        ("convert gone.xml -o in", 1, "is a folder"),
        ("convert gone.xml -o new/ --format csv", 1, "is a folder"),
        ("convert gone.xml -o b.csv.gz --format csv", 1, "cannot be compressed"),
    ] {
        let outcome = folder.call(&call.split(' ').collect::<Vec<_>>());
        assert!(outcome.status == status && outcome.stderr.contains(advice), "{call}: {outcome:?}");
    }
}

#[cfg(not(feature = "gui"))]
#[test]
fn a_build_without_the_designer_says_so() {
    assert!(folder("<r/>").call(&["a.xml"]).stderr.contains("built without the designer"));
}

#[test]
fn inputs_may_be_many_and_stand_before_the_step() {
    let folder = folder("<r/>");
    folder.write("b.xml", "<r/>").write("c.xml", "<r/>");
    let call = ["files", "-i", "c.xml", "a.xml", "step.ron", "-i", "b.xml"];
    assert_eq!(folder.succeeds(&call), "c.xml\na.xml\nb.xml\n");
}

#[test]
fn a_misspelt_variable_does_not_leave_its_default_in_force() {
    let folder = folder("<r/>");
    folder.step(r#"variables: {"NAME": "a"}, files: [(path: "${NAME}.xml")], content: Xml()"#);
    folder.fails(&["files", "step.ron", "--var", "name=b"], &["no variable ${name}", "Did you mean `NAME`?"]);
    assert_eq!(folder.succeeds(&["files", "step.ron", "--var", "NAME=a", "--var", "OTHER=b"]), "a.xml\n");
    assert_eq!(folder.succeeds(&["files", "step.ron"]), "a.xml\n");
}

#[test]
fn the_samples_replace_no_edited_file() {
    let folder = Folder::new();
    (0..2).for_each(|_| _ = folder.succeeds(&["samples"]));
    folder.write("saved_steps/orders.ron", "mine").fails(&["samples"], &["orders.ron", "--force"]);
    assert_eq!(folder.read("saved_steps/orders.ron"), "mine");
}

#[test]
fn completions_and_the_man_page_know_every_flag() {
    for what in ["bash", "zsh", "fish", "powershell", "man"] {
        let text = Folder::new().succeeds(&["generate", what]).replace("\\-", "-");
        assert!(text.contains("convert") && text.contains("no-types"), "{what}");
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

    folder.write("steps/other.ron", "").succeeds(&["discover", "*.xml", "-o", "steps/found.ron"]);
    assert_eq!(folder.succeeds(&["files", "steps/found.ron"]), "../a.xml\n");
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
