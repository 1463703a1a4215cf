//! XML as the standard defines it and as people save it, and the limits on it.

use crate::folder::Folder;

const STEP: &str =
    r#"content: Xml(location: "r/x"), fields: [(name: "k", position: "@k"), (name: "v", position: ".")]"#;
const RUN: [&str; 4] = ["run", "step.ron", "--format", "jsonl"];

/// A folder with this document and [`STEP`].
fn folder_with(xml: impl AsRef<[u8]>) -> Folder {
    let folder = Folder::new();
    folder.write("a.xml", xml).step(STEP);
    folder
}

/// Asserts that the run gives these values of `k` and `v`.
#[track_caller]
fn reads(folder: &Folder, rows: &[(&str, &str)]) {
    let expected: String = rows.iter().map(|(k, v)| format!("{{\"k\":{k:?},\"v\":{v:?}}}\n")).collect();
    assert_eq!(folder.succeeds(&RUN), expected);
}

#[test]
fn encodings_come_from_the_mark_the_key_or_the_declaration() {
    let text = |encoding| format!("<?xml version='1.0' encoding='{encoding}'?><r><x k='ü'>Køge €</x></r>");
    let utf_16 = |text: String, order: fn(u16) -> [u8; 2]| text.encode_utf16().flat_map(order).collect::<Vec<u8>>();
    let ansi = |text: String| encoding_rs::WINDOWS_1252.encode(&text).0.into_owned();
    for bytes in [
        utf_16(format!("\u{FEFF}{}", text("UTF-8")), u16::to_le_bytes),
        utf_16(text("UTF-16"), u16::to_be_bytes),
        format!("\u{FEFF}\r\n{}", text("ISO-8859-1")).into(),
        text("utf-16").into(),
        text("US-ASCII").into(),
        ansi(text("windows-1252")),
    ] {
        reads(&folder_with(bytes), &[("ü", "Køge €")]);
    }
    let mislabelled = folder_with(ansi(text("UTF-8")));
    mislabelled.fails(&RUN, &["a.xml:1:48", "`encoding`"]);
    reads(mislabelled.step(&STEP.replace("Xml(", "Xml(encoding: \"cp1252\", ")), &[("ü", "Køge €")]);
    folder_with(text("EBCDIC")).fails(&RUN, &["EBCDIC"]);
    folder_with(b"<?xml version='1.0' encoding='Shift_JIS'?><r>\n<x>\x81</x></r>")
        .fails(&RUN, &["a.xml:2:4", "Shift_JIS"]);
}

#[test]
fn the_internal_dtd_gives_entities_defaults_and_tokens() {
    let dtd = r#"<!DOCTYPE r [<!ENTITY % names "<!ENTITY port 'Oslo &#38;amp; Moss'>"> %names;
        <!ENTITY row "<x>&port;</x>"><!ATTLIST x k NMTOKENS "one  two">]>"#;
    let folder = folder_with(format!("{dtd}<r>&row;&row;<x k=' a\n b '>c</x><x k='d  e'/></r>"));
    reads(&folder, &[("one two", "Oslo & Moss"), ("one two", "Oslo & Moss"), ("a b", "c"), ("d e", "")]);
}

#[test]
fn only_a_dtd_beside_the_document_is_read() {
    let folder = folder_with("<!DOCTYPE r SYSTEM 'https://example.org/dtds/r.dtd'><r><x>&firm; &eacute;</x></r>");
    folder.fails(&RUN, &["&firm;", "beside"]);
    folder.write(
        "r.dtd",
        r#"<!ENTITY % attributes "k CDATA 'kg'"><!ENTITY % draft "IGNORE"><!ENTITY % latin SYSTEM "latin.ent">%latin;
        <![%draft;[<!ENTITY firm "draft">]]><![INCLUDE[<!ENTITY firm "Quay">]]><!ATTLIST x %attributes;>"#,
    );
    reads(&folder, &[("kg", "Quay é")]);
    folder.write("r.dtd", "\n<!ENTITY firm Quay>").fails(&RUN, &["r.dtd:2:1"]);
    folder_with("<!DOCTYPE r [<!ENTITY s SYSTEM 'step.ron'>]><r><x>&s;</x></r>").fails(&RUN, &["&s;", "never read"]);
}

#[test]
fn damage_is_found_in_markup_that_has_been_learnt() {
    let good = "<x k='1' j='2'>a</x>\n".repeat(50);
    for (damaged, column, problem) in [
        ("<x k='1' k='2'>a</x>", 1, "twice"),
        ("<x k='<' j='2'>a</x>", 7, "`<`"),
        ("<x k='1'j='2'>a</x>", 9, "space"),
        ("<x k='1' p:j='2'>a</x>", 1, "not declared"),
        ("<x k='&' j='2'>a</x>", 7, "lenient"),
        ("<x k='1' j='2'>é]]></x>", 17, "]]&gt;"),
        ("<x k='1' j='2'>\u{7}</x>", 16, "U+0007"),
        ("<x k='1' j='2'>&#1;</x>", 16, "lenient"),
        ("<x k='1' j='2'>a</y>", 17, "</x>"),
        ("<x k='1' j='2'><!-- a -- b --></x>", 23, "comment"),
        ("<x k='1' j='2'><![CDATA[a</x>", 16, "not closed"),
        ("</r>text<r>", 5, "after the root"),
    ] {
        folder_with(format!("<r>{good}{damaged}{good}</r>")).fails(&RUN, &[&format!("a.xml:51:{column}:"), problem]);
    }
}

#[test]
fn what_is_not_xml_is_called_so() {
    for bytes in [&b"\x1F\x8B\x08<"[..], b"PK\x03\x04", b"id,name\n"] {
        folder_with(bytes).fails(&RUN, &["a.xml:1:1", "not XML"]);
    }
}

#[test]
fn a_namespace_listed_without_a_prefix_is_that_of_bare_names() {
    let folder = folder_with("<r xmlns='urn:d'><x k='1'>a</x></r>");
    reads(folder.step(&STEP.replace("Xml(", r#"Xml(namespaces: {"": "urn:d", "d": "urn:d"}, "#)), &[("1", "a")]);
}

#[test]
fn lenient_repairs_and_counts() {
    let folder = folder_with(
        "\u{FEFF}\u{FEFF}<r><x k='R&D'>a\u{1}&#2;b&nbsp;</x></r>\n<?xml version='1.0'?><r><x k=''>&c;</x></r>",
    );
    folder.fails(&RUN, &["a.xml:1:1", "lenient"]);
    folder.step(&STEP.replace("Xml(", "Xml(lenient: true, "));
    let outcome = folder.call(&RUN);
    assert_eq!(outcome.stdout, "{\"k\":\"R&D\",\"v\":\"ab\u{A0}\"}\n{\"k\":\"\",\"v\":\"&c;\"}\n");
    assert!(outcome.stderr.contains("7 repairs"), "{}", outcome.stderr);
}

#[cfg(target_os = "linux")]
mod limits {
    use std::{
        fs::File,
        io::{BufWriter, Write},
        process::Command,
    };

    use super::*;

    /// The status and messages of a call that has 2 GB of memory.
    fn call_with_memory_limit(folder: &Folder, args: &str) -> (Option<i32>, String) {
        let script = format!("ulimit -v 2000000; exec \"$0\" {args} --threads 2 >/dev/null");
        let output = Command::new("sh")
            .args(["-c", &script, env!("CARGO_BIN_EXE_xmlstep")])
            .current_dir(folder.path(""))
            .output();
        let output = output.unwrap();
        (output.status.code(), String::from_utf8_lossy(&output.stderr).into())
    }

    #[track_caller]
    fn refused(folder: &Folder, args: &str, limit: &str) {
        let (status, message) = call_with_memory_limit(folder, args);
        assert!(status == Some(1) && message.contains(limit), "{status:?}: {message}");
    }

    /// A document that has `piece` so many times between `head` and `tail`.
    fn long_document(head: &str, piece: &str, count: usize, tail: &str) -> Folder {
        let folder = folder_with("");
        let mut file = BufWriter::new(File::create(folder.path("a.xml")).unwrap());
        file.write_all(head.as_bytes()).unwrap();
        for _ in 0..count {
            file.write_all(piece.as_bytes()).unwrap();
        }
        file.write_all(tail.as_bytes()).unwrap();
        file.flush().unwrap();
        folder
    }

    #[test]
    fn nesting() {
        let nested = |depth: usize| {
            folder_with(format!("<r><x>{}{}</x></r>", "<a>".repeat(depth - 2), "</a>".repeat(depth - 2)))
        };
        assert_eq!(call_with_memory_limit(&nested(1000), "run step.ron").0, Some(0));
        for command in ["run step.ron", "discover a.xml", "validate a.xml"] {
            refused(&nested(1001), command, "1,000");
        }
    }

    #[test]
    fn entities() {
        let entity = |level| format!("<!ENTITY e{level} '{}'>", format!("&e{};", level - 1).repeat(10));
        let dtd =
            format!("<!DOCTYPE r [<!ENTITY e0 '{}'>{}]>", "ha".repeat(100), (1..12).map(entity).collect::<String>());
        for body in ["<r><x>&e11;</x></r>", "<r><x k='&e11;'/></r>"] {
            refused(&folder_with(format!("{dtd}{body}")), "run step.ron", "10 MiB");
        }
        assert_eq!(call_with_memory_limit(&folder_with(format!("{dtd}<r><x>&e4;</x></r>")), "run step.ron").0, Some(0));
        refused(&folder_with("<!DOCTYPE r [<!ENTITY a '&b;'><!ENTITY b '&a;'>]><r>&a;</r>"), "run step.ron", "itself");
    }

    #[test]
    fn columns() {
        let row: String = (0..16_385).map(|column| format!("<c{column}>1</c{column}>")).collect();
        refused(&folder_with(format!("<r><x>{row}</x><x/></r>")), "discover a.xml --location r/x", "16,384");
    }

    #[test]
    fn the_length_of_a_value() {
        let megabyte = "a".repeat(1 << 20);
        refused(&long_document("<r><x k='", &megabyte, 258, "'/></r>"), "run step.ron", "256 MiB");
        let folder = long_document("<r><x>", &megabyte, 100, "</x></r>");
        assert_eq!(call_with_memory_limit(&folder, "run step.ron -o out.arrow").0, Some(0));
        let length = folder.path("out.arrow").metadata().unwrap().len();
        assert!((100 << 20..101 << 20).contains(&length), "{length}");
    }
}
