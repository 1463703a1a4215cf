use std::sync::Arc;

use arrow_array::{Array, ArrayRef, Int64Array, ListArray, StringArray, StructArray, cast::AsArray};
use arrow_buffer::OffsetBuffer;
use arrow_schema::{DataType, Field as ArrowField};
use proptest::{prelude::*, test_runner::RngSeed};

use super::*;
use crate::{
    Result, Step,
    step::{Field, Type},
};

/// A field with these keys, as a step file spells them.
fn field(keys: &str) -> Field {
    let step = format!(r#"Step(version: 1, name: "", content: Xml(), fields: [(name: "f", {keys})])"#);
    Step::from_ron(&step).unwrap().fields.remove(0)
}

/// The rows as JSON values. Each row lists its matches, and `NIL` is a null one.
fn column(keys: &str, rows: &[&[&str]]) -> (String, Vec<BadValue>) {
    let mut matches = Matches::default();
    let mut bad = Vec::new();
    for (at, (row, text)) in
        rows.iter().enumerate().flat_map(|(row, all)| all.iter().map(move |&t| (row, t))).enumerate()
    {
        if text == "NIL" { matches.close_nil(row, at as u64) } else { matches.push(text, row, at as u64) }
    }
    let converter = Converter::new(&field(keys)).unwrap();
    let cells = converter.convert(matches, rows.len(), &mut bad);
    assert_eq!(cells.data_type(), converter.column().data_type());
    cells.to_data().validate_full().unwrap();
    (json(&converter.column(), &cells), bad)
}

fn json(column: &ArrowField, cells: &ArrayRef) -> String {
    let printer = Printer::new(column, cells);
    let mut out = String::new();
    for row in 0..cells.len() {
        printer.print_json(row, &mut out);
        out.push(' ');
    }
    out.trim_end().into()
}

/// One text, converted and printed.
fn value(field: &Field, text: &str) -> Result<String> {
    let converter = Converter::new(field).map_err(|(_, error)| error)?;
    let mut matches = Matches::default();
    let mut bad = Vec::new();
    let mut out = String::new();
    // With a row before it, a short text is read as one word.
    matches.push("1-2.3,4true", 0, 0);
    matches.push(text, 1, 0);
    Printer::new(&converter.column(), &converter.convert(matches, 2, &mut bad)).print(1, &mut out);
    match bad.pop() {
        Some(bad) if bad.row == 1 => Err(bad.error),
        _ => Ok(out),
    }
}

/// Each case is a text and its printed value, or `!` and some words of its error.
#[track_caller]
fn check(keys: &str, cases: &[(&str, &str)]) {
    for (text, expected) in cases {
        match (value(&field(keys), text), expected.strip_prefix('!')) {
            (Err(error), Some(words)) => assert!(error.to_string().contains(words), "{text:?} with {keys}: {error}"),
            (got, _) => assert_eq!(got.as_deref(), Ok(*expected), "{text:?} with {keys}"),
        }
    }
}

#[test]
fn integers_are_whole_and_fit() {
    check(
        "type: Integer",
        &[(" -17\n", "-17"), ("+08", "8"), ("6.00", "6"), ("2.5e2", "250"), ("\u{a0}3", "3"), (" ", "")],
    );
    check("type: Integer", &[("-9223372036854775808", "-9223372036854775808"), ("9223372036854775808", "!too large")]);
    check(
        "type: Integer",
        &[("2.7", "!Number or Decimal"), ("1e99", "!too large"), ("0e99", "0"), ("-", "!not a number")],
    );
}

#[test]
fn numbers_stay_finite_and_print_plainly() {
    check(
        "type: Number",
        &[("2.5e3", "2500"), ("+.25", "0.25"), ("1e-5", "0.00001"), ("1e20", "100000000000000000000")],
    );
    check("type: Number", &[("1e21", "1e21"), ("4.9e-324", "5e-324"), ("0.000000", "0"), ("−2", "-2")]);
    check(
        "type: Number",
        &[("1e309", "!too large"), ("1e-999", "!too small"), ("INF", "!not a number"), ("NaN", "!not")],
    );
    check("type: Number, precision: 2", &[("2.718", "2.72"), ("7", "7.00"), ("-0.001", "0.00")]);
    check("type: Number, length: 3", &[("2.718", "2.72"), ("98765", "98800"), ("0.5", "0.5")]);
    assert_eq!(column("type: Number, precision: 1", &[&["2.718"]]).0, "2.718");
}

#[test]
fn decimals_are_never_rounded() {
    let money = "type: Decimal, length: 5, precision: 2";
    check(money, &[("7.5", "7.50"), ("-0.05", "-0.05"), ("999.990", "999.99"), ("1e2", "100.00"), (".5", "0.50")]);
    check(money, &[("0.125", "!`precision`"), ("1000", "!`length`"), ("1.2.3", "!not a number")]);
    let nines = "9".repeat(38);
    check("type: Decimal, precision: 0", &[(&nines, &nines), (&format!("{nines}9"), "!38 whole digits")]);
    check("type: Decimal", &[("1.5", "1.500000000"), (&format!("1.{}", "0".repeat(60)), "1.000000000")]);
    check("type: Decimal, length: 39", &[("1", "!1 to 38")]);
    check("type: Decimal, length: 2, precision: 3", &[("1", "!cannot have 3")]);
}

#[test]
fn symbols_are_never_guessed() {
    check("type: Number", &[("2,5", r#"!Set `decimal` to ",""#), ("2,500", "!If it separates thousands")]);
    check("type: Number", &[("2.500,75", r#"!`decimal` to "," and `group` to ".""#), ("£4", r#"!`currency` to "£""#)]);
    check("type: Number", &[("(4.50)", "!;(#,##0.00)"), ("4%", "!%\"")]);
    check(r#"type: Number, group: ",""#, &[("2,500.5", "2500.5"), ("2,5", "!`decimal`"), ("0,125", "!`decimal`")]);
    check(
        r#"type: Integer, decimal: ",", group: ".""#,
        &[("2.000", "2000"), ("2.0", "!not a number"), ("20.00.000", "!")],
    );
    check(r#"type: Number, decimal: ",", group: " ""#, &[("7\u{202f}000\u{a0}000,5", "7000000.5"), ("7.5", "!")]);
    check(
        r#"type: Number, currency: "kr""#,
        &[("kr 8", "8"), ("-kr8", "-8"), ("kr-8", "-8"), ("-8 kr", "-8"), ("8", "8")],
    );
    check(r#"type: Number, currency: "kr""#, &[("-kr-8", "!not a number"), ("kr8kr", "!not a number")]);
    check(r#"type: Number, group: ".""#, &[("1", "!both")]);
    check(r#"type: Number, decimal: "comma""#, &[("1", "!one character")]);
}

#[test]
fn number_masks_say_what_stands_around_the_digits() {
    let masked = |mask: &str, cases| check(&format!(r#"type: Number, format: "{mask}", currency: "£""#), cases);
    masked("#,##0.0;(#,##0.0)", &[("(7,000.25)", "-7000.25"), ("7000", "7000"), ("-7", "!does not fit")]);
    masked("0.0", &[("7,000.5", "!comma in the mask"), ("7.25", "7.25")]);
    masked("¤ 0", &[("£\u{a0}3", "3"), ("-£ 3", "-3"), ("3", "!does not fit")]);
    masked("0%", &[("7%", "0.07"), ("7", "!does not fit")]);
    masked("0‰", &[("7‰", "0.007")]);
    masked("0' #''s'", &[("7 #'s", "7")]);
    masked(" #;-#", &[("7", "7"), ("-7", "-7")]);
    masked("#,##,##0", &[("12,34,567", "1234567"), ("1,234,567", "!does not fit")]);
    for wrong in ["#.##0,00", "0,00", "# ##0.00"] {
        masked(wrong, &[("1", "!set `decimal` and `group`")]);
    }
    masked("0.00-", &[("1-", "!after a semicolon")]);
    masked("dd/MM", &[("1", "!no digits")]);
    check(r#"type: Number, format: "0,00", decimal: ",""#, &[("3,25", "3.25")]);
    check(r#"type: Number, format: "¤0""#, &[("1", "!`currency`")]);
}

#[test]
fn booleans_know_their_words() {
    check("type: Boolean", &[("true", "true"), (" Yes ", "true"), ("y", "true"), ("0", "false"), ("NO", "false")]);
    check("type: Boolean", &[("", ""), ("maybe", "!not a Boolean"), ("2", "!not a Boolean")]);
}

#[test]
fn iso_dates_lose_nothing() {
    check(
        "type: Date",
        &[("2020-02-29", "2020-02-29"), ("2020-02-29-05:00", "2020-02-29"), ("2021-02-29", "!no real")],
    );
    check("type: Date", &[("2020-02-29T00:00:00", "2020-02-29"), ("2020-02-29T08:00:00", "!type Timestamp")]);
    check("type: Date", &[("2020-02-29T00:00:00+02:00", "!type Instant"), ("29.02.2020", r#"!"dd.MM.yyyy""#)]);
    check("type: Date", &[("05/06/2020", r#"!"dd/MM/yyyy" or "MM/dd/yyyy""#), ("0000-01-01", "!no real")]);
    check("type: Date, length: 7", &[("2020-02-29", "2020-02")]);
    let stamp = |text, expected| check("type: Timestamp", &[(text, expected)]);
    stamp("1969-12-31 23:59:59.5", "1969-12-31T23:59:59.500");
    stamp("9999-12-31T23:59:59.9999990", "9999-12-31T23:59:59.999999");
    stamp("2020-12-31T24:00:00", "2021-01-01T00:00:00");
    stamp("2020-12-31T08:15", "2020-12-31T08:15:00");
    stamp("2020-12-31T08:15:00.0000001", "!finer");
    stamp("2020-12-31T08:15:00Z", "!type Instant");
    check(
        "type: Instant",
        &[("2021-01-01T01:00:00+0230", "2020-12-31T22:30:00Z"), ("2021-01-01T01:00:00", "!Timestamp")],
    );
}

#[test]
fn date_masks_read_whole_texts() {
    let masked = |mask: &str, text, expected| check(&format!(r#"type: Date, format: "{mask}""#), &[(text, expected)]);
    masked("d.M.yyyy", "3.04.2021", "2021-04-03");
    masked("d.M.yyyy", "3.04.21", "!does not fit");
    masked("d.M.yyyy", "2021-04-03", "!Clear `format`");
    masked("MM/dd/yyyy", "25/04/2021", r#"!"dd/MM/yyyy""#);
    masked("yyMMdd", "210403", "2021-04-03");
    masked("yyyyMMdd", "2021043", "!does not fit");
    masked("yyyy-DDD", "2020-366", "2020-12-31");
    masked("yyyy-DDD", "2021-366", "!no real");
    masked("yyyy年M月d日", "2021年4月3日", "2021-04-03");
    masked("MMM d yyyy h:mm a", "SEPT  3 2021 12:05\u{202f}am", "2021-09-03T00:05:00");
    masked("HH:mm:ss.SSSSSS", "01:02:03.004", "1970-01-01T01:02:03.004");
    masked("HH:mm a", "01:00 PM", "!no real");
    masked("HH:mm:ss.SSSSSS", "01:02:03.000004", "1970-01-01T01:02:03.000004");
    masked("EEE, d MMM yyyy HH:mm z", "Sat, 3 Apr 2021 22:00 PDT", "2021-04-04T05:00:00Z");
    masked("EEE, d MMM yyyy HH:mm z", "Sat, 3 Apr 2021 22:00 GMT+01:00", "2021-04-03T21:00:00Z");
    masked("EEE, d MMM yyyy HH:mm z", "Sun, 3 Apr 2021 22:00 UT", "!weekday");
    check(r#"type: Instant, format: "yyyyMMdd'T'HH'Z'""#, &[("20210403T05Z", "2021-04-03T05:00:00Z")]);
    check(r#"type: Instant, format: "yyyyMMdd""#, &[("20210403", "!no offset")]);
}

#[test]
fn date_masks_that_would_lose_data_are_refused_with_the_fix() {
    for (mask, fix) in [
        ("dd/mm/yyyy", "MM for the month"),
        ("dd/MM/yyyy HH:MM", "mm for minutes"),
        ("HH:MM", "mm for minutes"),
        ("dd/MM/YYYY", "yyyy"),
        ("DD/MM/yyyy", "dd"),
        ("HH:mm:SS", "ss"),
        ("hh:mm", "HH"),
        ("yyyy-MM-ddTHH", "'T'"),
        ("yyyy'", "Close"),
        ("0.00", "dd/MM/yyyy"),
    ] {
        let (key, error) = Converter::new(&field(&format!(r#"type: Date, format: "{mask}""#))).unwrap_err();
        assert!(key == "format" && error.remedy.contains(fix), "{mask}: {error}");
    }
}

#[test]
fn symbols_that_would_change_a_number_are_refused() {
    for (key, symbol) in [("currency", "2"), ("currency", "."), ("currency", "-"), ("currency", "R1"), ("decimal", " ")]
    {
        let refusal = Converter::new(&field(&format!(r#"type: Number, {key}: "{symbol}""#))).unwrap_err();
        assert_eq!(refusal.0, key, "{symbol}");
    }
}

#[test]
fn the_listed_masks_are_valid() {
    for (kind, masks) in [(Type::Date, DATE_MASKS), (Type::Number, NUMBER_MASKS)] {
        for &mask in masks {
            Converter::new(&Field { kind, format: mask.into(), currency: "$".into(), ..Field::default() }).unwrap();
        }
    }
}

#[test]
fn many_chooses_among_matches() {
    let rows: &[&[&str]] = &[&[" a ", "NIL", "é "], &[], &["NIL"], &[""], &[]];
    assert_eq!(column("many: First", rows).0, r#"" a " null null "" null"#);
    assert_eq!(column("many: Last, trim: Right", rows).0, r#""é" null null "" null"#);
    assert_eq!(column(r#"many: Join("|"), trim: Both"#, rows).0, r#""a|é" null null "" null"#);
    assert_eq!(column("many: List, trim: Left", rows).0, r#"["a ",null,"é "] null null [""] null"#);
    let (cells, bad) = column("", rows);
    assert_eq!((cells.as_str(), bad.len(), bad[0].at), (r#"null null null "" null"#, 1, 1));
    assert!(bad[0].error.to_string().contains("`many`"));
    check(r#"type: Integer, many: Join(",")"#, &[("1", "!List")]);
}

#[test]
fn bad_values_leave_nulls_and_come_in_row_order() {
    let rows: &[&[&str]] = &[&["x"], &["1", "2"], &["3", "y"], &["NIL"], &["4"]];
    let places = |bad: Vec<BadValue>| bad.iter().map(|one| (one.row, one.at)).collect::<Vec<_>>();
    let (cells, bad) = column("type: Integer", rows);
    assert_eq!((bad[0].error.field.as_deref(), bad[0].error.value.as_deref()), (Some("f"), Some("x")));
    assert_eq!((cells.as_str(), places(bad)), ("null null null null 4", vec![(0, 0), (1, 2), (2, 4)]));
    let (cells, bad) = column("type: Integer, many: List", rows);
    assert_eq!((cells.as_str(), places(bad)), ("null [1,2] null null [4]", vec![(0, 0), (2, 4)]));
}

#[test]
fn columns_without_matches_are_null() {
    assert_eq!(column("type: Date", &[&[], &[]]).0, "null null");
    assert_eq!(column("type: Date", &[&[]]).0, "null");
    assert_eq!(column("many: List", &[&[]]).0, "null");
}

#[test]
fn text_goes_to_arrow_without_a_copy() {
    let mut matches = Matches::default();
    matches.push("one", 1, 0);
    matches.push("two", 3, 0);
    assert_eq!(
        raw_text(&matches, 4).as_string::<i32>().iter().collect::<Vec<_>>(),
        [None, Some("one"), None, Some("two")]
    );
    let address = matches.text().as_ptr();
    let cells = Converter::new(&field("")).unwrap().convert(matches, 5, &mut Vec::new());
    assert_eq!(cells.as_string::<i32>().value(1).as_ptr(), address);
}

#[test]
fn a_column_remembers_its_field() {
    let column = |keys| Converter::new(&field(keys)).unwrap().column();
    assert_eq!(type_of(&column("type: Xml, many: List")), Type::Xml);
    assert_eq!(type_of(&column(r#"type: Date, format: "yyyyMMddHH""#)), Type::Timestamp);
    assert_eq!(position_of(&column(r#"position: "a/@b""#)), Some("a/@b"));
}

#[test]
fn nested_tables_print_as_json() {
    let texts: ArrayRef = Arc::new(StringArray::from(vec![Some("\"\\\n\u{1}é"), None]));
    let numbers: ArrayRef = Arc::new(Int64Array::from(vec![1, 2]));
    let records = StructArray::try_from(vec![("a\"", texts), ("n", numbers)]).unwrap();
    let item = Arc::new(ArrowField::new("item", records.data_type().clone(), true));
    let lists: ArrayRef =
        Arc::new(ListArray::new(item.clone(), OffsetBuffer::from_lengths([2, 0]), Arc::new(records), None));
    let printed = json(&ArrowField::new("t", DataType::List(item), true), &lists);
    assert_eq!(printed, r#"[{"a\"":"\"\\\n\u0001é","n":1},{"a\"":null,"n":2}] []"#);
}

#[test]
fn a_local_date_or_timestamp_is_taken_as_written() {
    let (iso, masked) = ("2021-08-31T22:05:23-03:00", "31.08.2021 22:05 -0300");
    let read = |keys: &str, text| value(&field(keys), text).map_err(|error| error.remedy.clone());
    assert_eq!(read("type: Date, local: true", iso).unwrap(), "2021-08-31");
    assert_eq!(read("type: Date, local: true", "2021-08-31T22:05:23.1234567-03:00").unwrap(), "2021-08-31");
    assert_eq!(read("type: Timestamp, local: true", iso).unwrap(), "2021-08-31T22:05:23");
    assert_eq!(read("type: Timestamp, local: true", "2021-08-31T22:05:23Z").unwrap(), "2021-08-31T22:05:23");
    assert_eq!(read("type: Instant, local: true", iso).unwrap(), "2021-09-01T01:05:23Z");
    let mask = r#"local: true, format: "dd.MM.yyyy HH:mm Z""#;
    assert_eq!(read(&format!("type: Date, {mask}"), masked).unwrap(), "2021-08-31");
    assert_eq!(read(&format!("type: Timestamp, {mask}"), masked).unwrap(), "2021-08-31T22:05:00");
    for keys in ["type: Date", "type: Timestamp", "type: Date, guessed: true"] {
        assert!(read(keys, iso).unwrap_err().contains("`local: true`"), "{keys}");
    }
}

#[test]
fn a_date_or_timestamp_is_suggested_as_local() {
    for text in ["2021-08-31T22:05:23-03:00", "Tue, 31 Aug 2021 22:05:23 -0300"] {
        for (kind, converted) in [(Type::Date, "2021-08-31"), (Type::Timestamp, "2021-08-31T22:05:23")] {
            let suggestions = suggest(&Field { kind, guessed: true, ..Field::default() }, &[text]);
            let [only] = &suggestions[..] else { panic!("{suggestions:?}") };
            assert_eq!((only.field.kind, only.field.local, only.field.guessed), (kind, true, false));
            assert_eq!(only.converted, converted);
        }
    }
}

#[test]
fn a_guessed_type_refuses_what_only_a_chosen_one_converts() {
    let cases: [(&str, &[&str]); 9] = [
        ("type: Integer", &["01067", "-05", "+49301", "12E3", "1.000", "-0", "000000000012"]),
        ("type: Number", &["01067", "+1.5", "12E3", "5.", "12345678901234567.89", "9007199254740993", "00.50000000"]),
        (r#"type: Number, decimal: ",""#, &["01,5", "12345678901234567,89"]),
        ("type: Decimal, precision: 2", &["01.50", "1.250", "1.5e1"]),
        ("type: Boolean", &["1", "0", "Y", "no"]),
        ("type: Date", &["2024-01-31+02:00", "2024-01-31T00:00:00"]),
        ("type: Timestamp", &["2024-01-31"]),
        ("type: Instant", &["2024-01-31T23:00:00-03:00"]),
        (r#"type: Date, format: "dd/MM/yyyy""#, &["31/01/0024"]),
    ];
    for (keys, texts) in cases {
        for text in texts {
            assert!(value(&field(keys), text).is_ok(), "{text}");
            let error = value(&field(&format!("{keys}, guessed: true")), text).unwrap_err();
            assert!(error.problem.contains(text) && error.remedy.contains("`guessed`"), "{error}");
        }
    }
}

#[test]
fn a_setting_that_discovery_never_writes_ends_the_guess() {
    assert_eq!(value(&field(r#"type: Integer, guessed: true, group: ",""#), "1,250").unwrap(), "1250");
    assert_eq!(value(&field("type: Date, guessed: true, local: true"), "2024-01-31T23:00Z").unwrap(), "2024-01-31");
}

#[test]
fn suggestions_show_ambiguity() {
    let suggested = |keys, samples: &[&str]| -> Vec<String> {
        let describe = |Suggestion { field: f, parsed, raw, converted }| {
            format!("{}|{}|{}|{}|{parsed}|{raw}|{converted}", f.format, f.decimal, f.group, f.currency)
        };
        suggest(&field(keys), samples).into_iter().map(describe).collect()
    };
    let both = ["dd/MM/yyyy||||2|05/06/2020|2020-06-05", "MM/dd/yyyy||||2|05/06/2020|2020-05-06"];
    assert_eq!(suggested("type: Date", &["01/01/2020", "05/06/2020"]), both);
    assert_eq!(suggested("type: Date", &["05/06/2020", "05/26/2020", ""])[0], "MM/dd/yyyy||||2|05/06/2020|2020-05-06");
    assert_eq!(suggested("type: Number", &["7", "1.000"]), ["||,||2|1.000|1", "|,|.||2|1.000|1000"]);
    assert_eq!(suggested("type: Number", &["7 €", "1.000,5 €"]), ["|,|.|€|2|7 €|7"]);
    assert_eq!(suggested("type: Number", &["7", "(2.5)"]), ["#,##0.00;(#,##0.00)||||2|(2.5)|-2.5"]);
    assert_eq!(suggested("type: Date", &["soon"]), [""; 0]);
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::with_cases(1000) })]

    /// A leading space sends a text the long way.
    #[test]
    fn short_cuts_agree_with_the_long_way(
        number in "[-+]?[0-9]{0,20}(\\.[0-9]{0,12})?([eE]-?[0-9]{1,3})?|-?[0-9]{0,6}[-.,/:é]?[0-9]{0,3}|[-0-9.,]{0,8}|t?(true|false|0|1)",
        decimal in "[.,]",
        guessed: bool,
        date in "[0-9]{4}-[01][0-9]-[0-3][0-9:/]([T ][0-2][0-9]:[0-6][0-9][:;][0-6][0-9](\\.[0-9]{2,4})?Z?)?",
    ) {
        use Type::*;
        let numbers = [Integer, Number, Decimal, Boolean].map(|kind| (kind, &number));
        for (kind, text) in numbers.into_iter().chain([Date, Timestamp, Instant].map(|kind| (kind, &date))) {
            let field = Field { kind, guessed, decimal: decimal.clone(), ..Field::default() };
            prop_assert_eq!(value(&field, text).ok(), value(&field, &format!(" {text}")).ok());
        }
    }

    #[test]
    fn numbers_read_back_as_they_print(number in proptest::num::f64::NORMAL, small in -1e9..1e9f64) {
        for number in [number, small] {
            let printed = value(&Field { kind: Type::Number, ..Field::default() }, &format!(" {number:e}")).unwrap();
            prop_assert_eq!(printed.parse(), Ok(number));
        }
    }

    #[test]
    fn the_calendar_agrees_with_jiff(year in 1..=9999i16, month in 0..14i8, day in 0..33i8) {
        let text = format!("{year:04}-{month:02}-{day:02}");
        let since_epoch = |date: jiff::civil::Date| date.duration_since(jiff::civil::date(1970, 1, 1)).as_hours() as i32 / 24;
        let days = jiff::civil::Date::new(year, month, day).ok().map(since_epoch);
        prop_assert_eq!(date::plain_date(text.as_bytes()), days);
        prop_assert_eq!(value(&Field { kind: Type::Date, ..Field::default() }, &text).ok(), days.map(|_| text));
    }

    #[test]
    fn any_mask_gives_a_value_or_an_error(mask in "[yMdDHhmsSaEXz#0,.;%¤' é-]{0,8}", text in "[0-9,.%é +:ZaM-]{0,12}") {
        for kind in [Type::Date, Type::Decimal] {
            let field = Field { kind, format: mask.clone(), currency: "é".into(), ..Field::default() };
            match value(&field, &text) {
                Ok(printed) => prop_assert_eq!(printed.is_empty(), text.trim().is_empty()),
                Err(error) => prop_assert!(!error.remedy.is_empty()),
            }
        }
    }
}
