//! Delimited and fixed-width files.

use arrow_array::cast::AsArray;
use proptest::prelude::*;
use xmlstep::{
    Choice, Plan, Progress, Step, Tap,
    files::Source,
    step::{Content, Context, Delimited},
};

use crate::{files::packed, folder::Folder};

const RUN: &[&str] = &["run", "step.ron"];

fn folder(content: &str, text: impl AsRef<[u8]>) -> Folder {
    let folder = Folder::new();
    folder.write("a.csv", text).step(&format!(r#"files: [(path: "a.csv")], content: {content}"#));
    folder
}

#[track_caller]
fn reads(content: &str, text: impl AsRef<[u8]>, csv: &str) {
    assert_eq!(folder(content, text).succeeds(RUN), csv);
}

#[track_caller]
fn refuses(content: &str, text: impl AsRef<[u8]>, words: &[&str]) {
    folder(content, text).fails(RUN, words);
}

const HEADER: &str = "Delimited(header: true)";

#[test]
fn a_file_reads_alike_however_it_was_saved() {
    let saved = [
        "part,size\nbolt,\"3,5\"\nnut,8",
        "\u{feff}part,size\r\nbolt,\"3,5\"\r\nnut,8\r\n",
        "part,size\rbolt,\"3,5\"\rnut,8\r",
        "\npart,size\n\nbolt,\"3,5\"\n,\n  \nnut,8\n\x1a",
        "\"part\" , size \n\"bolt\", \"3,5\" \n\"nut\",\"8\"\n",
        "part, size\nbolt,\"3,5\"\nnut, 8\n",
        "part,size,,\nbolt,\"3,5\",,\nnut,8,,\n,,,\n",
    ];
    for text in saved {
        reads(HEADER, text, "part,size\nbolt,\"3,5\"\nnut,8\n");
    }
}

#[test]
fn delimiters_and_quotes_can_be_set() {
    reads(r#"Delimited(delimiter: "\\t")"#, "a\tb,c\n", "column1,column2\na,\"b,c\"\n");
    reads(r#"Delimited(delimiter: "||", names: "p,q,r")"#, "a|b||\"c||d\"|||e\n", "p,q,r\na|b,c||d,|e\n");
    reads(r#"Delimited(delimiter: "§", quote: "'", names: "p,q")"#, "£1§'it''s'\n", "p,q\n£1,it's\n");
    reads(r#"Delimited(names: "p,q", encoding: "latin1")"#, b"\xe9,\xfc\n", "p,q\né,ü\n");
}

#[test]
fn a_quote_inside_a_bare_value_is_text() {
    reads(r#"Delimited(names: "p,q")"#, "5\" nail,\"Old\" Mill\n", "p,q\n\"5\"\" nail\",\"\"\"Old\"\" Mill\"\n");
}

#[test]
fn a_stray_quote_never_merges_rows() {
    refuses(HEADER, "p,q\n1,\"open\n2,b\n", &["a.csv:2", "never closed"]);
    refuses(HEADER, "p,q\n1,\"open\n2,\"b\"\n", &["a.csv:2", "quote is missing"]);
}

#[test]
fn lines_are_counted_through_blank_ones_and_quoted_line_ends() {
    for end in ["\n", "\r\n", "\r"] {
        refuses(HEADER, "p,q\n\n1,\"x\ny\"\n\n1,2,3\n".replace('\n', end), &["a.csv:6", "3 values", "names 2"]);
    }
}

#[test]
fn a_title_is_refused_until_the_step_passes_over_it() {
    for title in ["Stock", "Stock,,"] {
        let text = format!("{title}\n\np,q,r\n1,2,3\n");
        refuses(HEADER, &text, &["a.csv:3", "skip_lines"]);
        reads("Delimited(header: true, skip_lines: 1)", &text, "p,q,r\n1,2,3\n");
    }
}

#[test]
fn a_row_of_group_names_is_no_header() {
    let text = "Part,,,,Stock\np,q,r,s,t\n1,2,3,4,5\n";
    refuses(HEADER, text, &["a.csv:1", "cells are empty", "skip_lines"]);
    assert_eq!(converted("a.csv", text), "{\"p\":1,\"q\":2,\"r\":3,\"s\":4,\"t\":5}\n");
}

#[test]
fn bytes_in_another_encoding_are_placed() {
    refuses(HEADER, b"p,q\n1,2\n3,\xe9\n", &["a.csv:3:3", "`encoding`"]);
}

#[test]
fn a_row_past_the_limit_is_refused() {
    refuses(HEADER, "a,".repeat(20_000), &["a.csv:1", "16,384"]);
}

#[test]
fn another_delimiter_is_named() {
    refuses(HEADER, "p;q\n1;2\n", &["a.csv:1", "Set `delimiter` to \";\""]);
    refuses(r#"Delimited(names: "p,q")"#, "1\t2\n", &["a.csv:1", "`delimiter`"]);
}

#[test]
fn a_repeated_header_is_no_row() {
    refuses(HEADER, "p,q\n1,2\np,q\n3,4\n", &["a.csv:3", "repeats the header"]);
}

#[test]
fn a_header_gives_each_column_a_name_of_its_own() {
    reads(HEADER, ",a,A\n1,2,3\n", "column1,a,A_3\n1,2,3\n");
    reads(r#"Delimited(header: true, names: "x,y")"#, "a,b\n1,2\n", "x,y\n1,2\n");
}

#[test]
fn columns_are_found_by_name_in_each_file() {
    let folder = Folder::new();
    folder.write("in/1.csv", "p,q\n1,2\n").write("in/2.csv", "Q,p\n4,3\n");
    folder.step(r#"files: [(path: "in")], content: Delimited(header: true)"#);
    assert_eq!(folder.succeeds(RUN), "p,q\n1,2\n3,4\n");
    folder.write("in/3.csv", "p,q,extra\n5,6,7\n").fails(RUN, &["3.csv", "\"extra\""]);
    folder.write("in/3.csv", "p,Q.\n5,6\n").fails(RUN, &["3.csv:1", "no column \"q\"", "nearest"]);
}

#[test]
fn without_names_a_longer_row_is_not_cut() {
    refuses("Delimited()", "1,2\n3,4,5\n", &["a.csv:2", "3 values"]);
    reads(r#"Delimited(), fields: [(name: "n", position: "3", type: Integer)]"#, "1,2,7\n3,4,5,6\n", "n\n7\n5\n");
}

#[test]
fn fixed_columns_count_characters() {
    reads(r#"FixedWidth(columns: "6,1-2,3-5", names: "c,a,b")"#, "😀é 42rest \r\n\n", "c,a,b\nrest,😀é,42\n");
    reads(r#"FixedWidth(columns: "1,3", trim: false)"#, "a  b\n", "column1,column2\na , b\n");
}

#[test]
fn strict_holds_lines_to_their_length() {
    refuses(r#"FixedWidth(columns: "1-2,3-4")"#, "abcd\nabcde\n", &["a.csv:2", "5 characters", "need 4"]);
    refuses(r#"FixedWidth(columns: "1,3")"#, "ab\n", &["a.csv:1", "at least 3"]);
    let loose = folder(r#"FixedWidth(columns: "1-2,3-4", names: "p,q", strict: false)"#, "a\nabcde\n");
    let rows = loose.succeeds(&["run", "step.ron", "--format", "jsonl"]);
    assert!(rows.ends_with("{\"p\":\"ab\",\"q\":\"cd\"}\n") && !rows.contains("\"q\":\"\""), "{rows}");
}

#[test]
fn wrong_settings_fail_before_the_first_row() {
    refuses(r#"FixedWidth(columns: "1,3,5", names: "p,q")"#, "", &["3 columns", "names for 2"]);
    refuses(r#"Delimited(names: "p,p")"#, "", &["named \"p\""]);
    refuses(r#"Delimited(delimiter: "\"")"#, "", &["holds the quote"]);
}

#[test]
fn a_wrong_row_can_be_rejected() {
    let folder = folder(HEADER, "p,q\n1,2\n3,4,5\n6,7\n");
    assert_eq!(folder.succeeds(&["run", "step.ron", "-o", "rejects=bad.csv"]), "p,q\n1,2\n6,7\n");
    assert!(folder.read("bad.csv").contains("a.csv:3"));
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 12,
        rng_seed: proptest::test_runner::RngSeed::Fixed(5),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    /// The rows are repeated until they cross the reader's blocks, at a different place in each case.
    #[test]
    fn what_a_csv_writer_wrote_is_read_back(rows in prop::collection::vec(["x[aé\u{feff},\" \r\n]{0,40}"; 2], 1..9)) {
        let mut writer = csv::WriterBuilder::new().terminator(csv::Terminator::CRLF).from_writer(Vec::new());
        let rows: Vec<_> = rows.iter().cycle().take(12_000).collect();
        for &row in &rows {
            writer.write_record(row).unwrap();
        }
        let source = Source::from_bytes("a.csv", writer.into_inner().unwrap());
        let step = Step { content: Content::Delimited(Delimited::default()), ..Step::default() };
        let plan = Plan::new(&step, &Context::default(), vec![source]).unwrap();
        let mut expected = rows.iter();
        let read = Tap::new(plan, Choice::default()).unwrap().read(&Progress::default(), |batch| {
            for row in 0..batch.num_rows() {
                let cell = |column| batch.column(column).as_string::<i32>().value(row);
                assert_eq!(expected.next().unwrap()[..], [cell(0), cell(1)]);
            }
            Ok(())
        });
        prop_assert!(read.is_ok() && expected.next().is_none());
    }
}

/// What `convert` makes of a file, as JSON Lines.
#[track_caller]
fn converted(name: &str, text: &str) -> String {
    Folder::new().write(name, text).succeeds(&["convert", name, "--format", "jsonl"])
}

#[test]
fn convert_finds_the_table_as_spreadsheets_save_it() {
    let saved = [
        "part,code,price\nbolt,007,1.50\nnut,12,20.25\n",
        "\u{feff}part;code;price\r\nbolt;007;1,50\r\n;;\r\nnut;12;20,25\r\n",
        "Stock list\t\t\n\t\t\npart\tcode\tprice\nbolt\t007\t1.50\nnut\t12\t20.25\n",
        "sep=|\npart|code|price\nbolt|007|1.50\nnut|12|20.25\n",
        "Stock list\n\npart, code, price\nbolt, 007, 1.50\nnut, 12, 20.25\n",
    ];
    let rows = r#"{"part":"bolt","code":"007","price":1.50} {"part":"nut","code":"12","price":20.25} "#;
    for text in saved {
        assert_eq!(converted("a.csv", text), rows.replace(' ', "\n"), "{text}");
        assert_eq!(converted("a.txt", text), rows.replace(' ', "\n"), "{text}");
    }
}

#[test]
fn a_header_is_told_from_data() {
    let cases = [
        ("name,town\nAda,Bath\n", r#"{"name":"Ada","town":"Bath"}"#),
        ("town,2030,2031\nBath,5,6\n", r#"{"town":"Bath","2030":5,"2031":6}"#),
        ("full name\nAda King\n", r#"{"full name":"Ada King"}"#),
        ("1,Ada,none\n2,Bob,5\n", r#"{"column1":1,"column2":"Ada","column3":"none"}"#),
        ("A100,B200\n1,2\n3,4\n", r#"{"A100":1,"B200":2}"#),
        ("id,id,\n1,2,3\n", r#"{"id":1,"id_2":2,"column3":3}"#),
        (",n\n0,5\n", r#"{"column1":0,"n":5}"#),
        ("town,2030-01,2030-02\nBath,5,6\n", r#"{"town":"Bath","2030-01":5,"2030-02":6}"#),
        ("Ada,12A\nBob,41\n", r#"{"column1":"Ada","column2":"12A"}"#),
        ("Ada,36\nBob,41\n", r#"{"column1":"Ada","column2":36}"#),
        ("x;<a>b</a>\ny;<a>c</a>\n", r#"{"column1":"x","column2":"<a>b</a>"}"#),
        ("name,age,\nAda,36,note\n", r#"{"name":"Ada","age":36,"column3":"note"}"#),
    ];
    for (text, first) in cases {
        assert_eq!(converted("a.csv", text).lines().next(), Some(first), "{text}");
    }
}

#[test]
fn convert_passes_over_a_footer_and_says_so() {
    let body = "1,bolt,2.50\n2,nut,1.25\n";
    for footer in
        ["Total,,SUM\n", ",Grand total:,SUM\n,Mean,1.9", "Printed 1.2.2031\n", "Total,,SUM\n\n,End of list,\n"]
    {
        for count in [1, 9000] {
            let folder = Folder::new();
            let footer = footer.replace("SUM", &(3.75 * count as f64).to_string());
            folder.write("a.csv", format!("no,part,price\n{}{footer}", body.repeat(count)));
            let outcome = folder.call(&["convert", "a.csv", "--format", "jsonl"]);
            let rows = r#"{"no":1,"part":"bolt","price":2.50} {"no":2,"part":"nut","price":1.25} "#;
            assert!(outcome.stdout == rows.replace(' ', "\n").repeat(count), "{footer}");
            assert!(outcome.stderr.contains("Under the table"), "{}", outcome.stderr);
        }
    }
}

#[test]
fn a_compressed_file_has_the_same_footer() {
    let folder = Folder::new();
    for ending in ["gz", "bz2", "zst"] {
        let name = format!("a.csv.{ending}");
        folder.write(&name, packed(ending, "part,n\nnut,1\nbolt,2\npin,4\nTotal,7\n"));
        assert_eq!(folder.succeeds(&["convert", &name]), "part,n\nnut,1\nbolt,2\npin,4\n");
    }
}

#[test]
fn a_footer_is_found_wherever_a_block_ends() {
    // The reader's first block ends before, in and after the footer.
    let row = format!("{},1\n", "a".repeat(253));
    for count in [1022, 1023, 1024] {
        let folder = Folder::new();
        folder.write("a.csv", format!("part,n\n{}Total,{count}\nEnd of{}list\n", row.repeat(count), " ".repeat(300)));
        for sample in ["0", "3"] {
            let step = folder.succeeds(&["discover", "a.csv", "--sample", sample]);
            assert!(step.contains("Total, End of list") && step.contains("Integer"), "{count} rows: {step}");
        }
    }
}

#[test]
fn what_may_be_data_is_no_footer() {
    for last in [
        "Cy,,",
        "Cy",
        "Total,Paris,9",
        "Total Oil,,9",
        "Total,,3\nCy,Rome,4\nTotal,,4",
        "Total,,9",
        "Total,,3\nCy,,4",
        ",,X4",
        "not assigned,,",
        "Total,,",
        "Total,-,-",
    ] {
        let text = format!("name,town,n\nAda,Bath,1\nBob,York,2\n{last}\n");
        assert_eq!(converted("a.csv", &text).lines().count(), text.lines().count() - 1, "{last}");
    }
}

#[test]
fn a_full_row_called_total_is_a_footer_only_if_it_adds_up() {
    let rows = |last| converted("a.csv", &format!("firm,sales\nAral,30\nEsso,50\nTotal,{last}\n")).lines().count();
    assert_eq!([rows(80), rows(60), rows(95)], [2, 3, 3]);
    assert_eq!(converted("a.csv", "part,weight\nnut,3 kg\nbolt,5 kg\nTotal,8 kg\n").lines().count(), 2);
    assert_eq!(converted("a.csv", "p;q\na;1.200,50 €\nb;900,00 €\nSumme;2.100,50 €\n").lines().count(), 2);
}

#[test]
fn a_row_with_gaps_after_an_empty_line_is_no_footer() {
    assert_eq!(converted("a.csv", "name,town\nAda Lee,Bath\nBob,York\n\nCy Orr,\n").lines().count(), 3);
}

#[test]
fn what_one_file_shows_misreads_no_other() {
    let folder = Folder::new();
    folder.write("in/a.csv", "p,q,\n1,2,3\n").write("in/b.csv", "q,p,\n5,4,6\n");
    assert_eq!(folder.succeeds(&["convert", "in"]), "p,q,column3,file\n1,2,3,in/a.csv\n4,5,6,in/b.csv\n");
    folder.write("in/b.csv", "p,q\n4,5\n");
    assert!(folder.succeeds(&["convert", "in"]).ends_with("\n4,5,,in/b.csv\n"));
    for first in ["Report\np,q,r,\n1,2,3,4\n", "sep=,\n1,2,3,4\n"] {
        folder.write("in/a.csv", first).write("in/b.csv", "5,6,7,8\n5,6,7,8\n5,6,7,8\n");
        folder.fails(&["convert", "in"], &["b.csv"]);
    }
}

#[test]
fn a_mail_address_is_no_column_name() {
    assert_eq!(converted("a.csv", "Ada,ada@example.org\nBob,bob@example.org\n").lines().count(), 2);
}

#[test]
fn a_footer_is_passed_over_only_at_the_end() {
    let content = r#"Delimited(header: true, footer: "Sum, Printed on")"#;
    reads(content, "p,q\nSum,1\na,2\nSUM:,3\nPrinted on 1.2.2031\n", "p,q\nSum,1\na,2\n");
    reads(content, "p,q\na,2\n", "p,q\na,2\n");
    reads(content, "p,q\na,2\nSum,1\nSum,3\n", "p,q\na,2\nSum,1\n");
    reads(content, "p,q\nLee,Ada\nSum,Bob\n", "p,q\nLee,Ada\nSum,Bob\n");
    reads(content, "p,q,r\na,b,c\nPrinted on,1 May\n", "p,q,r\na,b,c\n");
}

#[test]
fn the_summary_counts_footer_rows() {
    let folder = Folder::new();
    folder.write("in/a.csv", "p,q\na,2\nSum,2\nEnd\n").write("in/b.csv", "p,q\nEnd\n");
    folder.step(r#"files: [(path: "in")], content: Delimited(header: true, footer: "Sum, End")"#);
    let summary = folder.call(&["run", "step.ron"]).stderr;
    assert!(summary.contains("3 footer rows set aside"), "{summary}");
}

#[test]
fn the_one_value_that_keeps_a_column_text_is_named() {
    let outcome = Folder::new().write("a.csv", "p,q\n1,5\n2,n/a\n3,n/a\n4,6\n").call(&["convert", "a.csv"]);
    assert!(outcome.stderr.contains("\"q\" stays text because of \"n/a\" at a.csv:3"), "{}", outcome.stderr);
}

#[test]
fn a_short_first_row_of_data_is_no_title() {
    assert_eq!(converted("a.csv", "01\nD,1,2,3\nD,4,5,6\nD,7,8,9\n").lines().count(), 4);
}

#[test]
fn a_number_that_may_have_thousands_stays_text() {
    assert_eq!(converted("a.csv", "p;q\n1.250;2,500\n"), "{\"p\":\"1.250\",\"q\":\"2,500\"}\n");
}

#[test]
fn text_that_is_no_table_is_refused() {
    Folder::new().write("a.txt", "0001ABC\n0002DEF\n").fails(&["convert", "a.txt"], &["a.txt", "FixedWidth"]);
    Folder::new().write("a.csv", "").fails(&["convert", "a.csv"], &["a.csv", "no line"]);
}

#[test]
fn an_empty_file_needs_the_step_to_name_its_columns() {
    let folder = Folder::new();
    folder.write("a.csv", "").step(r#"files: [(path: "a.csv")], content: Delimited(header: true)"#);
    folder.fails(&["run", "step.ron"], &["a.csv", "empty", "`names`"]);
    folder.step(r#"files: [(path: "a.csv")], content: Delimited(header: true, names: "a,b")"#);
    assert_eq!(folder.succeeds(&["run", "step.ron"]), "a,b\n");
}
