//! Which files are read, and their bytes.

use std::io::{Cursor, Read, Write};

use xmlstep::{
    Progress,
    error::{Kind, Setting},
    files::{self, Listing, Source},
    step::{Content, Context, FileEntry, Xml},
};

use crate::folder::Folder;

/// What `xmlstep files` shows for these entries.
#[track_caller]
fn shown(folder: &Folder, entries: &str) -> Vec<String> {
    folder.step(&format!("content: Xml(), files: [{entries}]"));
    folder.succeeds(&["files", "step.ron"]).lines().map(String::from).collect()
}

fn holding(names: &[&str]) -> Folder {
    let folder = Folder::new();
    for name in names {
        folder.write(name, "<r/>");
    }
    folder
}

fn listings(folder: &Folder, entries: &[FileEntry]) -> Vec<Listing> {
    files::list(entries, &Content::Xml(Xml::default()), &Context { folder: folder.path(""), ..Context::default() })
}

fn sources(folder: &Folder, path: &str) -> Vec<Source> {
    listings(folder, &[FileEntry::new(path)]).remove(0).sources
}

fn text(source: &Source) -> xmlstep::Result<String> {
    Ok(std::io::read_to_string(source.open(&Progress::default())?)?)
}

fn zipped(members: &[(&str, &[u8])]) -> Vec<u8> {
    let mut archive = zip::ZipWriter::new(Cursor::new(Vec::new()));
    for (name, bytes) in members {
        archive.start_file(*name, zip::write::SimpleFileOptions::default()).unwrap();
        archive.write_all(bytes).unwrap();
    }
    archive.finish().unwrap().into_inner()
}

pub fn packed(ending: &str, text: &str) -> Vec<u8> {
    let text = text.as_bytes();
    let mut packed = Vec::new();
    let mut encoder: Box<dyn Read> = match ending {
        "gz" => Box::new(flate2::read::GzEncoder::new(text, Default::default())),
        "bz2" => Box::new(bzip2::read::BzEncoder::new(text, Default::default())),
        _ => Box::new(zstd::stream::read::Encoder::new(text, 0).unwrap()),
    };
    encoder.read_to_end(&mut packed).unwrap();
    packed
}

#[test]
fn a_folder_gives_the_files_that_suit_in_name_order() {
    let folder =
        holding(&["in/b.XML", "in/a.xml.gz", "in/c.rss", "in/notes.txt", "in/s.xsd", "in/._a.xml", "in/x.xml/d.xml"]);
    assert_eq!(shown(&folder, r#"(path: "in/")"#), ["in/a.xml.gz", "in/b.XML", "in/c.rss"]);
    assert_eq!(shown(&folder, r#"(path: "in", wildcard: "*.xml", subfolders: true)"#), ["in/x.xml/d.xml"]);
    folder.step(r#"content: Delimited(), files: [(path: "in")]"#);
    assert_eq!(folder.succeeds(&["files", "step.ron"]), "in/notes.txt\n");
}

#[test]
fn entries_keep_their_order_and_spelling_and_each_file_comes_once() {
    let folder = holding(&["in/a.xml", "in/b.xml", "in/b-old.xml"]);
    let entries = r#"(path: "./in/../in/b.xml"), (path: "gone", required: false), (path: "in", exclude: "*-old*"),
        (path: "in/a.xml"), (path: "-"), (path: "-")"#;
    assert_eq!(shown(&folder, entries), ["./in/../in/b.xml", "in/a.xml", "-"]);
}

#[test]
fn variables_apply_to_the_step_but_not_to_the_command_line() {
    let folder = holding(&["mon/a1.xml", "tue/a2.xml", "tue/b.xml", "${DAY}.xml"]);
    let keys = r#"content: Xml(), variables: {"DAY": "mon"}, files: [(path: "../${DAY}", wildcard: "${START}*")]"#;
    folder.write("steps/s.ron", format!(r#"Step(version: 1, name: "s", {keys})"#));
    folder.fails(&["files", "steps/s.ron"], &["s.ron", "--var START="]);
    assert_eq!(folder.succeeds(&["files", "steps/s.ron", "--var", "START=a"]), "../mon/a1.xml\n");
    assert_eq!(folder.succeeds(&["files", "steps/s.ron", "--var", "START=a", "--var", "DAY=tue"]), "../tue/a2.xml\n");
    assert_eq!(folder.succeeds(&["files", "steps/s.ron", "-i", "${DAY}.xml", "-i", "mon"]), "${DAY}.xml\nmon/a1.xml\n");
}

#[test]
fn a_pattern_that_no_shell_expanded_gives_what_a_shell_would() {
    let folder =
        holding(&["a.xml", "in/.b.xml", "in/b.XML", "in/c.camt", "in/d1/e.xml", "in/d1/f/g.xml", "in/[x]/h.xml"]);
    folder.write("z.zip", zipped(&[("i.xml", b""), ("j/k.xml", b"")])).step("content: Xml()");
    for (pattern, names) in [
        ("*.xml", "a.xml"),
        ("in/*.xml", "in/b.XML"),
        ("./in/?.*", "./in/b.XML ./in/c.camt"),
        ("in/.*", "in/.b.xml"),
        ("in/d*", "in/d1/e.xml"),
        ("in/[x]/*", "in/[x]/h.xml"),
        ("*/*/e.xml", "in/d1/e.xml"),
        ("in/**/*.xml", "in/[x]/h.xml in/b.XML in/d1/e.xml in/d1/f/g.xml"),
        ("*.zip", "z.zip/i.xml z.zip/j/k.xml"),
        ("z.zip/*/*.xml", "z.zip/j/k.xml"),
    ] {
        assert_eq!(folder.succeeds(&["files", "step.ron", "-i", pattern]), names.replace(' ', "\n") + "\n");
    }
    assert_eq!(shown(&folder, r#"(path: "in/d*", subfolders: true, exclude: "e*")"#), ["in/d1/f/g.xml"]);
}

#[test]
fn what_a_folder_holds_and_nobody_chose_to_leave_out_is_named() {
    let folder = Folder::new();
    for name in ["a.xml", "b.camt", "c.XML", "old/d.xml", "e.xsd", ".f"] {
        folder.write(&format!("in/{name}"), "<r><x>1</x><x>2</x></r>");
    }
    let said = |call: &[&str]| folder.call(call).stderr;
    assert!(said(&["convert", "in"]).contains("passed over: in/b.camt, in/old/. "));
    assert!(!said(&["validate", "in", "in/b.camt", "in/old"]).contains("passed over"));
    folder.step(r#"files: [(path: "in", wildcard: "*.xml")], content: Xml()"#);
    assert!(said(&["files", "step.ron"]).contains("passed over: in/c.XML. "));
}

#[test]
fn finding_nothing_says_why() {
    let folder = holding(&["in/orders.xml", "other/a.json"]);
    for (entry, words) in [
        (r#"(path: "gone.xml")"#, ["gone.xml", "no such file"]),
        (r#"(path: "in/*.gpx")"#, ["in/*.gpx: no file matches", "orders.xml"]),
        (r#"(path: "in", wildcard: "orders")"#, ["whole name", "orders.xml"]),
        (r#"(path: "in", exclude: ".*")"#, ["excluded", "`exclude`"]),
        (r#"(path: "other")"#, [".xml", "a.json"]),
        (r#"(path: "in", wildcard: "(a", required: false)"#, ["(a", "regular expression"]),
        (r#"(path: "")"#, ["step.ron", "no path"]),
        ("", ["no files", "-i"]),
    ] {
        folder.step(&format!("content: Xml(), files: [{entry}]")).fails(&["files", "step.ron"], &words);
    }
}

#[test]
fn a_listing_tells_the_designer_about_each_entry() {
    let folder = holding(&["in/a.xml", "in/b.xml", "in/draft.xml"]);
    let patterns = FileEntry { wildcard: "*.xml".into(), exclude: "draft.*".into(), ..FileEntry::new("in") };
    let optional = FileEntry { required: false, ..FileEntry::new("gone") };
    let wrong = FileEntry { exclude: "[".into(), ..FileEntry::new("in") };
    let all = listings(&folder, &[FileEntry::new("in/b.xml"), patterns, optional, wrong]);
    assert_eq!((all[1].bytes(), all[1].repeated, &all[1].excluded[..]), (4, 1, &["in/draft.xml".to_owned()][..]));
    assert!(all[1].wildcard_is_glob && !all[1].exclude_is_glob && !all[1].missing);
    assert!(all[2].missing && all[2].error.is_none());
    assert_eq!(all[3].error.as_ref().unwrap().setting, Some(Setting::File(3, "exclude")));
}

#[test]
fn unknown_content_prefers_xml_and_else_takes_flat_files() {
    let folder = holding(&["both/a.csv", "both/b.xml", "flat/a.csv"]);
    for (path, name) in [("both", "b.xml"), ("flat", "a.csv")] {
        let found = files::select_paths(&[folder.path(path)], None).unwrap();
        assert!(matches!(&found[..], [one] if one.name.ends_with(name)), "{found:?}");
    }
}

#[cfg(unix)]
#[test]
fn links_are_followed_once_and_a_broken_one_is_a_damaged_file() {
    let folder = holding(&["in/a.xml", "elsewhere/c.xml"]);
    for (link, target) in [("in/b.xml", "a.xml"), ("in/loop", "."), ("in/more", "../elsewhere"), ("in/z.xml", "gone")] {
        std::os::unix::fs::symlink(target, folder.path(link)).unwrap();
    }
    assert_eq!(shown(&folder, r#"(path: "in", subfolders: true)"#), ["in/a.xml", "in/more/c.xml", "in/z.xml"]);
    assert_eq!(text(&sources(&folder, "in")[1]).unwrap_err().file.as_deref(), Some("in/z.xml"));
}

#[test]
fn compressed_files_are_read_to_their_last_member_and_damage_shows() {
    for ending in ["gz", "bz2", "zst"] {
        let folder = Folder::new();
        let name = format!("a.xml.{ending}");
        let bytes = [packed(ending, "<r>one"), packed(ending, "two</r>")].concat();
        let source = sources(folder.write(&name, &bytes), &name).remove(0);
        let progress = Progress::default();
        assert_eq!(std::io::read_to_string(source.open(&progress).unwrap()).unwrap(), "<r>onetwo</r>");
        assert_eq!(progress.bytes(), bytes.len() as u64);

        progress.cancel();
        let cancelled = std::io::read_to_string(source.open(&progress).unwrap()).unwrap_err();
        assert_eq!(xmlstep::Error::from(cancelled).kind, Kind::Cancelled);

        for damaged in [&bytes[..bytes.len() - 3], b"<r>not packed</r>"] {
            folder.write(&name, damaged);
            assert!(text(&source).unwrap_err().problem.contains("damaged"), "{ending}");
        }
    }
}

#[test]
fn an_archive_is_like_a_folder() {
    let folder = Folder::new();
    let inner = packed("gz", "<b/>");
    let members: [(&str, &[u8]); 6] = [
        ("export/data.xml", b"<a/>"),
        ("__MACOSX/export/data.xml", b"junk"),
        ("export/._data.xml", b"junk"),
        ("export/names.dtd", b"names"),
        ("readme.txt", b"hello"),
        (r"deep\b.xml.gz", &inner),
    ];
    folder.write("in/c.zip", zipped(&members));
    assert_eq!(shown(&folder, r#"(path: "in")"#), ["in/c.zip/deep/b.xml.gz", "in/c.zip/export/data.xml"]);
    assert_eq!(shown(&folder, r#"(path: "in/c.zip", wildcard: "*.txt")"#), ["in/c.zip/readme.txt"]);
    let named = r#"(path: "in/c.zip/export/data.xml"), (path: "in", wildcard: "*.zip", exclude: "b*")"#;
    assert_eq!(shown(&folder, named), ["in/c.zip/export/data.xml"]);

    let all = sources(&folder, "in");
    assert_eq!(all.iter().map(|source| text(source).unwrap()).collect::<Vec<_>>(), ["<b/>", "<a/>"]);
    let dtd = all[1].beside("names.dtd").unwrap();
    assert_eq!((&*dtd.name, text(&dtd).unwrap().as_str()), ("in/c.zip/export/names.dtd", "names"));
    assert!(all[0].beside("names.dtd").is_none());
}

/// Windows packs files over 2 GB this way. For a short text it differs from Deflate only in its number.
#[test]
fn deflate64_is_read() {
    let folder = Folder::new();
    let mut bytes = zipped(&[("a.xml", b"<a/>")]);
    let directory = bytes.windows(4).position(|bytes| bytes == b"PK\x01\x02").unwrap();
    (bytes[8], bytes[directory + 10]) = (9, 9);
    assert_eq!(text(&sources(folder.write("c.zip", bytes), "c.zip")[0]).unwrap(), "<a/>");
}

#[test]
fn an_archive_that_cannot_be_read_is_a_damaged_file() {
    let whole = zipped(&[("a.xml", b"<a>some text</a>")]);
    let mut wrong_sum = whole.clone();
    let directory = whole.windows(4).position(|bytes| bytes == b"PK\x01\x02").unwrap();
    wrong_sum[directory + 16] ^= 1;
    let nested = zipped(&[("inner.zip", &whole)]);
    for (bytes, word) in [(&whole[..40], "damaged"), (&wrong_sum, "damaged"), (&nested, "inside an archive")] {
        let folder = Folder::new();
        let error = text(&sources(folder.write("in/c.zip", bytes), "in")[0]).unwrap_err();
        assert!(error.problem.contains(word), "{error}");
    }
}

#[test]
fn only_a_bare_name_is_beside_a_file() {
    let folder = holding(&["in/a.xml", "in/a.dtd", "private.dtd"]);
    let source = sources(&folder, "in").remove(0);
    assert_eq!(&*source.beside("a.dtd").unwrap().name, "in/a.dtd");
    let absolute = folder.path("private.dtd").display().to_string();
    assert!(["../private.dtd", &absolute, "..", "", "gone.dtd"].iter().all(|name| source.beside(name).is_none()));
}

#[cfg(not(feature = "remote"))]
#[test]
fn a_url_needs_a_build_with_connections() {
    Folder::new().fails(&["convert", "s3://bucket/a.xml"], &["s3://bucket/a.xml", "--features remote"]);
}
