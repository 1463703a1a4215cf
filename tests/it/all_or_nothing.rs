//! Earlier files stand until a run has succeeded, whatever ends it.
#![cfg(unix)]

use std::{
    collections::BTreeMap,
    fs,
    io::Write,
    os::unix::fs::{FileTypeExt, PermissionsExt, symlink},
    process::{Child, Command, Stdio},
    time::Duration,
};

use crate::folder::Folder;

const FORMATS: [&str; 9] = ["xlsx", "csv", "tsv", "parquet", "arrow", "json", "jsonl", "sqlite", "xml"];
const KEYS: &str = r#"content: Xml(location: "r/x"), fields: [(name: "v", position: ".", type: Integer)]"#;

/// A folder whose step has written every format into `out`.
fn after_a_run() -> Folder {
    let folder = Folder::new();
    let outputs = FORMATS.map(|format| format!(r#"(path: "out/a.{format}")"#)).join(", ");
    fs::create_dir(folder.path("out")).unwrap();
    folder
        .write("a.xml", "<r><x>1</x></r>")
        .step(&format!("{KEYS}, outputs: [{outputs}]"))
        .succeeds(&["run", "step.ron"]);
    folder
}

/// The bytes of each file in `out`, by its name.
fn outputs(folder: &Folder) -> BTreeMap<String, Vec<u8>> {
    let file = |entry: fs::DirEntry| (entry.file_name().into_string().unwrap(), fs::read(entry.path()).unwrap());
    fs::read_dir(folder.path("out")).unwrap().map(|entry| file(entry.unwrap())).collect()
}

/// More than a pipe holds, in values that do not compress well.
fn many_rows() -> String {
    (1..20_000_u64).map(|n| format!("<x>{}</x>", n.wrapping_mul(0x9E37_79B9_7F4A_7C15) >> 16)).collect()
}

/// The binary, started by a shell after `setup`.
fn in_shell(setup: &str, folder: &Folder, args: &[&str]) -> Command {
    let mut command = Command::new("sh");
    command.args(["-c", &format!(r#"{setup}; exec "$0" "$@""#), env!("CARGO_BIN_EXE_xmlstep")]);
    command.args(args).current_dir(folder.path(""));
    command
}

/// A run that has opened its outputs and waits for the rest of its input.
fn waiting_run(setup: &str, folder: &Folder) -> Child {
    let mut child =
        in_shell(setup, folder, &["run", "step.ron", "-i", "-", "-q"]).stdin(Stdio::piped()).spawn().unwrap();
    write!(child.stdin.as_ref().unwrap(), "<r>{}", many_rows()).unwrap();
    assert_eq!(child.try_wait().unwrap(), None);
    // Each earlier file has a hidden one beside it.
    assert_eq!(fs::read_dir(folder.path("out")).unwrap().count(), 2 * FORMATS.len());
    child
}

fn signal(name: &str, child: &Child) {
    assert!(Command::new("sh").args(["-c", &format!("kill -{name} {}", child.id())]).status().unwrap().success());
}

#[test]
fn an_error_changes_nothing() {
    let folder = after_a_run();
    let before = outputs(&folder);
    folder.write("a.xml", format!("<r>{}<x>last</x></r>", many_rows())).fails(&["run", "step.ron"], &["last"]);
    folder.write("a.xml", "<r><x>2</x></r>");
    folder.fails(&["run", "step.ron", "-o", "out/a.csv", "-o", "gone/b.csv"], &["gone/b.csv", "no folder"]);
    folder.fails(&["run", "step.ron", "-o", "out/a.csv", "-o", "out", "--format", "csv"], &["is a folder"]);
    assert!(outputs(&folder) == before);
}

#[test]
fn a_signal_changes_nothing_and_only_a_kill_leaves_hidden_files() {
    let folder = after_a_run();
    let before = outputs(&folder);
    for name in ["INT", "TERM", "KILL"] {
        let mut child = waiting_run(":", &folder);
        let _open = child.stdin.take();
        signal(name, &child);
        assert_eq!(child.wait().unwrap().code(), (name != "KILL").then_some(130));
        let mut now = outputs(&folder);
        now.retain(|file, _| name != "KILL" || !file.starts_with(".xmlstep-"));
        assert!(now == before, "after {name}: {:?}", now.keys());
    }
}

#[test]
fn a_signal_ends_the_wait_for_a_database() {
    let folder = after_a_run();
    let run = ["run", "step.ron", "-q", "-o", "out/a.sqlite", "-o", "out/busy.sqlite"];
    folder.succeeds(&run);
    let before = outputs(&folder);
    let [first, busy] =
        ["out/a.sqlite", "out/busy.sqlite"].map(|name| rusqlite::Connection::open(folder.path(name)).unwrap());
    busy.execute_batch("BEGIN IMMEDIATE").unwrap();
    first.busy_timeout(Duration::ZERO).unwrap();
    let mut child = folder.write("a.xml", "<r><x>2</x></r>").command(&run).stderr(Stdio::piped()).spawn().unwrap();
    // The run has come to the busy database once it holds the first.
    while first.execute_batch("SELECT count(*) FROM sqlite_schema").is_ok() && child.try_wait().unwrap().is_none() {
        std::thread::sleep(Duration::from_millis(5));
    }
    assert!(!folder.path("out/a.sqlite-journal").exists(), "it has begun to write, and so cannot be interrupted");
    signal("INT", &child);
    let ended = child.wait_with_output().unwrap();
    assert_eq!((ended.status.code(), String::from_utf8(ended.stderr).unwrap()), (Some(130), String::new()));
    assert!(outputs(&folder) == before);
}

#[test]
fn files_are_put_back_if_a_later_one_cannot_take_its_place() {
    let folder = after_a_run();
    let before = outputs(&folder);
    fs::create_dir(folder.path("last")).unwrap();
    let outputs_given = ["-o", "out/a.sqlite", "-o", "out/a.csv", "-o", "out/new.csv", "-o", "last/a.csv"];
    let mut command = folder.command(&[&["run", "step.ron", "-i", "-"], &outputs_given[..]].concat());
    let mut child = command.stdin(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    write!(child.stdin.as_ref().unwrap(), "<r>{}", many_rows()).unwrap();
    fs::remove_dir_all(folder.path("last")).unwrap();
    write!(child.stdin.take().unwrap(), "</r>").unwrap();
    let message = String::from_utf8(child.wait_with_output().unwrap().stderr).unwrap();
    assert!(message.starts_with("error: last/a.csv: the file cannot be replaced"), "{message}");
    assert!(outputs(&folder) == before && !message.contains("are new"));
}

#[test]
fn runs_at_once_share_a_new_database_and_never_mix_their_files() {
    let folder = Folder::new();
    let table = r#"tables: [(name: "t", location: "y", fields: [(name: "w", position: ".")])]"#;
    let start = |n: usize| {
        let data = format!("{n}.xml");
        let step = format!("{n}.ron");
        folder.write(&data, format!("<r><x><y>{n}</y></x></r>"));
        folder.write(&step, format!(r#"Step(version: 1, name: "s{n}", {KEYS}, {table})"#));
        let mut command = folder.command(&["run", &step, "-q", "-i", "-", "-o", "a.csv", "-o", "a.db"]);
        let child = command.stdin(Stdio::piped()).spawn().unwrap();
        child.stdin.as_ref().unwrap().write_all(folder.read(&data).as_bytes()).unwrap();
        child
    };
    let mut runs: Vec<_> = (0..8).map(start).collect();
    // Their inputs all end at once, so their commits meet.
    for run in &mut runs {
        drop(run.stdin.take());
    }
    for run in &mut runs {
        assert!(run.wait().unwrap().success());
    }
    let last = |name| folder.read(name).trim_end().chars().last();
    assert_eq!(last("a.csv"), last("a.t.csv"));
    let database = rusqlite::Connection::open(folder.path("a.db")).unwrap();
    assert_eq!(
        database.query_row("SELECT count(*) FROM sqlite_schema WHERE type = 'table'", [], |row| row.get(0)),
        Ok(16)
    );
}

#[test]
fn a_run_under_nohup_outlives_its_terminal() {
    let folder = after_a_run();
    let mut child = waiting_run("trap '' HUP", &folder);
    signal("HUP", &child);
    write!(child.stdin.take().unwrap(), "</r>").unwrap();
    assert!(child.wait().unwrap().success());
    assert_eq!(folder.read("out/a.csv").lines().count(), 20_000);
}

/// A limit on the size of files makes writes fail as a full disk does, and needs no privileges.
#[test]
fn a_full_disk_changes_nothing() {
    let folder = after_a_run();
    let before = outputs(&folder);
    folder.write("a.xml", format!("<r>{}</r>", many_rows()));
    for (format, threads) in FORMATS.into_iter().flat_map(|format| [(format, "1"), (format, "2")]) {
        let path = format!("out/a.{format}");
        let output = in_shell("ulimit -f 64", &folder, &["run", "step.ron", "-o", &path, "--threads", threads])
            .output()
            .unwrap();
        let message = String::from_utf8(output.stderr).unwrap();
        assert!(output.status.code() == Some(1) && message.starts_with(&format!("error: {path}: ")), "{message}");
        assert!(outputs(&folder) == before, "{format}");
    }
}

#[test]
fn an_output_is_no_input_under_any_name() {
    let folder = after_a_run();
    symlink("a.xml", folder.path("soft.csv")).unwrap();
    fs::hard_link(folder.path("a.xml"), folder.path("hard.csv")).unwrap();
    for path in ["out/../a.xml", "soft.csv", "hard.csv"] {
        folder.fails(&["run", "step.ron", "-o", path], &[path, "also an input"]);
    }
    let mut piped = folder.command(&["run", "step.ron", "-i", "-", "-o", "a.xml"]);
    assert_eq!(piped.stdin(fs::File::open(folder.path("a.xml")).unwrap()).output().unwrap().status.code(), Some(1));
    assert_eq!(in_shell("exec >> a.xml", &folder, &["convert", "a.xml"]).output().unwrap().status.code(), Some(1));
    assert_eq!(folder.read("a.xml"), "<r><x>1</x></r>");
}

#[test]
fn permissions_and_links_are_kept() {
    let folder = after_a_run();
    folder.write("private.csv", "old");
    fs::set_permissions(folder.path("private.csv"), fs::Permissions::from_mode(0o604)).unwrap();
    symlink("../private.csv", folder.path("out/link.csv")).unwrap();
    symlink("new.csv", folder.path("ahead.csv")).unwrap();
    let run = ["run", "step.ron", "-q", "-o", "out/link.csv", "-o", "ahead.csv"];
    assert!(in_shell("umask 027", &folder, &run).status().unwrap().success());
    for (link, file, mode) in [("out/link.csv", "private.csv", 0o604), ("ahead.csv", "new.csv", 0o640)] {
        assert!(folder.path(link).is_symlink());
        assert_eq!(folder.read(file), "v\n1\n");
        assert_eq!(fs::metadata(folder.path(file)).unwrap().permissions().mode() & 0o777, mode);
    }
}

#[test]
fn devices_and_pipes_are_written_and_not_replaced() {
    let folder = after_a_run();
    assert!(Command::new("mkfifo").arg(folder.path("pipe")).status().unwrap().success());
    let pipe = folder.path("pipe");
    let reader = std::thread::spawn(|| fs::read_to_string(pipe).unwrap());
    let run = ["run", "step.ron", "-o", "pipe", "-o", "/dev/stdout", "-o", "/dev/null", "-o", "rejects=/dev/null"];
    assert_eq!([folder.succeeds(&run), reader.join().unwrap()], ["v\n1\n"; 2]);
    assert!(fs::metadata(folder.path("pipe")).unwrap().file_type().is_fifo());
}
