//! Values, flat files and bytes that differ from those that a step was made for.

use std::{
    fs,
    io::{Read, Write},
    time::{Duration, SystemTime},
};

use xmlstep::{
    DiscoveryOptions, Plan, Progress, Step,
    error::Kind,
    files::{self, Source},
    step::{Context, Output},
};

use crate::folder::Folder;

const RUN: &[&str] = &["run", "step.ron", "-o", "out.csv", "-q"];

/// A folder with the step that discovery makes of `first`, and with `later` in that file's place.
fn discovered(name: &str, first: &str, later: &str) -> Folder {
    let folder = Folder::new();
    folder.write(name, first).succeeds(&["discover", name, "-o", "step.ron"]);
    folder.write(name, later);
    folder
}

fn flat(keys: &str, text: &str) -> Folder {
    let folder = Folder::new();
    folder.write("a.csv", text).step(&format!(r#"files: [(path: "a.csv")], {keys}"#));
    folder
}

/// The line, path and value of each unread value of a run.
#[track_caller]
fn unread(folder: &Folder) -> Vec<String> {
    folder.succeeds(RUN);
    let Ok(mut table) = csv::Reader::from_path(folder.path("out.unread.csv")) else { return Vec::new() };
    table.records().map(Result::unwrap).map(|row| format!("{} {} {}", &row[1], &row[3], &row[4])).collect()
}

#[test]
fn every_kind_of_discovery_guards_its_guess() {
    let pairs = r#"<r><x><p name="n">12</p><p name="m">a</p></x><x><p name="n">345</p><p name="m">b</p></x></r>"#;
    for (name, first) in
        [("a.xml", "<r><x n='12'/><x n='345'/></r>"), ("a.xml", pairs), ("a.csv", "n,m\n12,a\n345,b\n")]
    {
        discovered(name, first, &first.replace("345", "01067")).fails(RUN, &["\"01067\"", "String", "`guessed`"]);
    }
}

#[test]
fn a_postcode_or_a_phone_is_proposed_as_a_string() {
    let folder = Folder::new();
    folder.write("a.csv", "zip,phone_count\n10115,2\n");
    folder.write("a.xml", "<r><x zip='10115'><phone><number>5550100</number></phone></x></r>");
    assert_eq!(folder.succeeds(&["convert", "a.csv", "--format", "jsonl"]), "{\"zip\":\"10115\",\"phone_count\":2}\n");
    let row = folder.succeeds(&["convert", "a.xml", "--location", "r/x", "--format", "jsonl"]);
    assert_eq!(row, "{\"zip\":\"10115\",\"number\":\"5550100\"}\n");
}

#[test]
fn lines_that_are_set_aside_are_kept_unless_they_are_left_out() {
    let content = r#"content: Delimited(delimiter: ";", header: true, skip_lines: 4, footer: "Sum")"#;
    let text = "sep=;\nStock;\n;\n\npart;n\nnut;1\n\"Sum;\";1\n";
    let both = ["2 title Stock;", "7 footer \"Sum;\";1"];
    assert_eq!(unread(&flat(content, text)), both);
    assert_eq!(unread(&flat(&format!("{content}, unread: Fail"), text)), both);
    assert_eq!(unread(&flat(&format!(r#"{content}, left_out: ["title"]"#), text)), both[1..]);
    let quiet = flat(&format!(r#"{content}, left_out: ["title", "footer"]"#), text);
    assert_eq!(quiet.call(RUN).stderr, "");
    assert_eq!(quiet.read("out.csv"), "part,n\nnut,1\n");
}

#[test]
fn a_saved_footer_does_not_take_a_row_that_is_called_total() {
    let folder = discovered("a.csv", "firm,tons\nAral,30\nEsso,50\nTotal,80\n", "firm,tons\nAral,30\nTotal,45\n");
    let warning = folder.call(RUN).stderr;
    assert!(warning.contains("a.csv:3") && warning.contains("not the sum"), "{warning}");
    assert_eq!(folder.read("out.csv"), "firm,tons\nAral,30\nTotal,45\n");
}

#[test]
fn a_total_that_only_a_later_file_has_is_no_row() {
    let (first, later) = ("firm,tons\nAral,30\nEsso,50\n", "firm,tons\nAral,-3\nEsso,5\nTotal,2\n");
    let folder = discovered("a.csv", first, later);
    assert_eq!(unread(&folder), ["4 footer Total,2"]);
    assert_eq!(folder.read("out.csv"), "firm,tons\nAral,-3\nEsso,5\n");
    let whole = flat(r#"content: Delimited(header: true, footer: "-"), unread: Keep"#, later);
    assert_eq!(whole.succeeds(&["run", "step.ron"]), later);
    folder.write("in/1.csv", first).write("in/2.csv", later).write("in/3.csv", later);
    assert!(folder.succeeds(&["discover", "in"]).contains("footer: \"Total\""));
}

#[test]
fn a_new_column_is_unread() {
    let later = "id,unit,n\n1,kg,5\n2,,6\n";
    assert_eq!(unread(&discovered("a.csv", "id,n\n1,5\n", later)), ["2 unit kg"]);
    assert_eq!(unread(&discovered("a.csv", "1,5\n2,6\n", "1,5\n2,6,,x\n")), ["2 column4 x"]);
    let keys = r#"content: Delimited(header: true), fields: [(name: "id", position: "id")]"#;
    assert_eq!(unread(&flat(keys, later)), [""; 0]);
    assert_eq!(unread(&flat(&format!(r#"{keys}, unread: Keep, skip: 1, left_out: ["gone"]"#), later)), ["3 n 6"]);
    flat(&format!(r#"{keys}, unread: Fail, left_out: ["N"]"#), later).fails(RUN, &["a.csv:2", "unit", "kg"]);
}

#[test]
fn text_outside_the_fixed_columns_is_unread() {
    let keys = r#"content: FixedWidth(columns: "4-5,1-2", strict: false), unread: Keep"#;
    let folder = flat(keys, "ab 12\ncd-34 EUR\n");
    assert_eq!(unread(&folder), ["2 3-3 -", "2 6- EUR"]);
    assert_eq!(folder.read("out.csv"), "column1,column2\n12,ab\n34,cd\n");
    assert_eq!(unread(&flat(&format!(r#"{keys}, left_out: ["3-3"]"#), "cd-34\n")), [""; 0]);
}

/// Writes a file as of an hour ago, so that any change shows however coarse the clock is.
fn old_file(folder: &Folder, name: &str, bytes: impl AsRef<[u8]>) -> Source {
    let file = fs::File::options().write(true).open(folder.write(name, bytes).path(name)).unwrap();
    file.set_modified(SystemTime::now() - Duration::from_secs(3600)).unwrap();
    files::select_paths(&[folder.path(name)], None).unwrap().remove(0)
}

fn zipped(text: &str) -> Vec<u8> {
    let mut archive = zip::ZipWriter::new(std::io::Cursor::new(Vec::new()));
    let stored = zip::write::SimpleFileOptions::default().compression_method(zip::CompressionMethod::Stored);
    archive.start_file("a.xml", stored).unwrap();
    archive.write_all(text.as_bytes()).unwrap();
    archive.finish().unwrap().into_inner()
}

#[test]
fn a_file_that_changes_while_it_is_read_is_an_error() {
    let text = "<x/>".repeat(100_000);
    let changes: [fn(&mut fs::File); 3] = [
        |file| file.set_len(10).unwrap(),
        |file| file.set_len(1_000_000).unwrap(),
        |file| file.write_all(b"<y/>").unwrap(),
    ];
    for change in changes {
        for (name, bytes) in [("a.xml", text.clone().into_bytes()), ("a.zip", zipped(&text))] {
            let folder = Folder::new();
            let mut reader = old_file(&folder, name, bytes).open(&Progress::default()).unwrap();
            reader.read_exact(&mut [0; 10]).unwrap();
            change(&mut fs::File::options().write(true).open(folder.path(name)).unwrap());
            let error = xmlstep::Error::from(reader.read_to_end(&mut Vec::new()).unwrap_err());
            assert_eq!(error.kind, Kind::Changed, "{name}: {error}");
        }
    }
}

#[cfg(unix)]
#[test]
fn an_open_file_may_be_replaced_by_a_rename() {
    let folder = Folder::new();
    let mut reader = old_file(&folder, "a.xml", "<old/>").open(&Progress::default()).unwrap();
    fs::rename(folder.write("new", "<newer/>").path("new"), folder.path("a.xml")).unwrap();
    assert_eq!(std::io::read_to_string(&mut reader).unwrap(), "<old/>");
}

#[test]
fn a_change_between_two_passes_is_no_reject() {
    let xml = "<r><x>1</x><x>2</x></r>";
    for (name, bytes) in [("a.xml", xml.into()), ("a.csv", b"p,q\n1,2\n".to_vec()), ("a.zip", zipped(xml))] {
        let folder = Folder::new();
        old_file(&folder, name, &bytes);
        let paths = [folder.path(name).display().to_string()];
        let found = xmlstep::discover(&paths, &DiscoveryOptions::default(), &Progress::default()).unwrap();
        folder.write(name, &bytes);
        let error = run_with_rejects(&folder, &found.step, found.sources);
        assert_eq!((error.kind, error.file.as_ref().is_some_and(|file| file.contains(name))), (Kind::Changed, true));
        assert!(!folder.path("out.csv").exists());
    }
}

fn run_with_rejects(folder: &Folder, step: &Step, sources: Vec<Source>) -> xmlstep::Error {
    let context = Context::new(step, folder.path(""));
    let output = |port: &str, path: &str| Output { port: port.into(), path: path.into(), ..Output::default() };
    let outputs = [output("rows", "out.csv"), output("rejects", "bad.csv")];
    Plan::new(step, &context, sources).unwrap().run(&outputs, &context, 0, &Progress::default()).unwrap_err()
}

#[test]
fn kettle_is_told_of_the_keys_that_it_lacks() {
    let folder = Folder::new();
    folder.step(
        r#"content: Xml(location: "//x"), unread: Fail, fields: [
            (name: "d", position: "d", type: Date, local: true, required: true),
            (name: "n", position: "n", type: Integer, guessed: true)]"#,
    );
    let report = folder.call(&["export", "step.ron", "-o", "a.ktr"]).stderr;
    for words in ["inner ones are rows", "does not stop the run", "01067", "machine's zone", "missing value"] {
        assert!(report.contains(words), "no {words:?} in: {report}");
    }
    let imported = xmlstep::kettle::import(&folder.path("a.ktr"), &folder.path("")).unwrap();
    assert!(!imported[0].step.to_ron().contains("outermost"));
}
