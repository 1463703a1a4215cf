//! Type inference.

use proptest::{prelude::*, test_runner::RngSeed};

use crate::{
    discover::evidence::Evidence,
    step::{Field, Type},
    value::{Converter, Matches, Printer, readings::NumberText},
};

fn typed<'a>(values: impl IntoIterator<Item = &'a str>) -> Field {
    let mut evidence = Evidence::default();
    values.into_iter().for_each(|value| evidence.observe(value));
    evidence.typed()
}

/// The values are separated by `|`.
#[track_caller]
fn check(wanted: &str, columns: &[&str]) {
    for column in columns {
        let Field { kind, format, precision, .. } = typed(column.split('|'));
        let precision = precision.map_or(String::new(), |decimals| decimals.to_string());
        assert_eq!(format!("{kind:?} {format}{precision}").trim(), wanted, "{column}");
    }
}

#[test]
fn numbers() {
    check("Integer", &["0|1", "-5| 7\n||12", "9223372036854775807|-9223372036854775808"]);
    check("Decimal 2", &["10.50|3.00", "1.25|-3.75", "0|12.50"]);
    check("Number", &["1.5|2.25", "1|2.5", "1.5E-3|2", "1e-05", "0.30000000000000004|1.5", "45.120|45.1", ".5|1.25"]);
    check("Decimal 20", &["0.12345678901234567891|1.5"]);
}

#[test]
fn what_only_looks_like_a_number_stays_text() {
    check("String", &["007|8", "+4930123", "2e4|1e5", "12345678901234567890", "9223372036854775808", "1.10|1.2.3"]);
    check("String", &["3.9|3.10", "1.250|750", "1,5", "1.", "-", "1.0e999", "NaN|1.5", "0x10", "1|true", "| ", "1 2"]);
}

#[test]
fn dates_and_booleans() {
    check("Boolean", &["true|False"]);
    check("Date", &["2024-02-29"]);
    check("Timestamp", &["2024-01-31T10:11:12.123456|2024-01-31 10:11:12"]);
    check("Instant", &["2024-01-31T10:11:12Z|2024-01-31T10:11:12+00:00"]);
    check("Date dd/MM/yyyy", &["03/04/2024|13/4/2024"]);
    check("Date MM/dd/yyyy", &["03/04/2024|04/13/2024"]);
    check("Timestamp dd.MM.yyyy HH:mm", &["31.01.2024 10:11"]);
    check("String", &["03/04/2024", "03.04.2024", "13/04/2024|04/13/2024", "13/04/24", "2023-02-29", "Y|N"]);
    check("String", &["2024-01-31T10:11:12+01:00", "2024-01-31T10:11:12.1234567", "2024-01-31|2024-01-31T10:11:12"]);
    check("String", &["2024-01-31+02:00", "2024-01-31T10:11:12|2024-01-31T10:11:12Z", "31.01.2024 24:00"]);
}

#[test]
fn dates_with_the_name_of_the_month() {
    check("Date MMMM d, yyyy", &["November 3, 1999|May 21, 2001|Feb 29, 2024"]);
    check("Date d MMMM yyyy", &["23 March 2011|1 Apr 2011"]);
    check("Date dd-MMM-yyyy", &["03-NOV-1999"]);
    check("Instant EEE, dd MMM yyyy HH:mm:ss Z", &["Sun, 04 Jan 2026 09:00:00 GMT|Sat, 7 Feb 2026 10:30:00 +0000"]);
    check("String", &["Sun, 04 Jan 2026 09:00:00 +0100", "Mon, 04 Jan 2026 09:00:00 GMT", "3 May 99", "May 2001"]);
    check("String", &["February 30, 2024", "3 May 2001|May 3, 2001", "3 May 2001 or later"]);
}

#[test]
fn eight_digits_are_a_date_only_under_the_name_of_one() {
    let kind = |name, texts: &str| {
        let mut evidence = Evidence::default();
        texts.split('|').for_each(|text| evidence.observe(text));
        evidence.typed_for(name).kind
    };
    for name in ["postedDate", "date_of_birth", "DTPOSTED", "Buchungsdatum", "ValDt", "birthday"] {
        assert_eq!(kind(name, "20260104|19991231"), Type::Date, "{name}");
    }
    for name in ["no", "mandate", "date_id", "days"] {
        assert_eq!(kind(name, "20260104"), Type::Integer, "{name}");
    }
    for texts in ["20260104|20269999", "20260230", "31012026", "202601"] {
        assert_eq!(kind("date", texts), Type::Integer, "{texts}");
    }
}

#[test]
fn digits_under_the_name_of_a_code_stay_text() {
    let kind = |name, text| {
        let mut evidence = Evidence::default();
        evidence.observe(text);
        evidence.typed_for(name).kind
    };
    let codes = "zip|ZIPCode|billingZip|Postal Code|PLZ|code_postal|phone2|phone_home|TelNr|Telefonnummer|\
                 numero_de_cuenta|Account No.|accountnumber|ACCTID|Kontonummer";
    for name in codes.split('|') {
        assert_eq!(kind(name, "12345"), Type::String, "{name}");
    }
    for name in "account_balance|phone_count|accounts|hotel|total_per_account|zip_size|number|Kontostand".split('|') {
        assert_eq!(kind(name, "12345"), Type::Integer, "{name}");
    }
    assert_eq!(kind("mobile", "true"), Type::Boolean);
}

/// What a text says, however it is spelt: its sign and significant digits, or a date's parts.
fn meaning(text: &str, kind: Type) -> Vec<String> {
    let text = text.trim().to_lowercase();
    match kind {
        Type::Integer | Type::Number | Type::Decimal if !text.is_empty() => {
            let digits = text.split('e').next().unwrap().replace(['-', '.'], "");
            vec![digits.trim_matches('0').into(), format!("{:e}", text.parse::<f64>().unwrap() + 0.0)]
        }
        Type::Date | Type::Timestamp | Type::Instant => {
            let parts = text.split(|c: char| !c.is_ascii_digit()).map(|part| part.trim_matches('0').to_owned());
            let mut parts: Vec<String> = parts.filter(|part| !part.is_empty()).collect();
            parts.sort();
            parts
        }
        _ => vec![text],
    }
}

const ODD_TEXT: &str = "[-+]?0?[0-9]{1,3}(\\.0{0,3})?(E[0-9])?|[01YN]|2024-01-31(Z|\\+01:00|T00:00:00)?";

fn column() -> impl Strategy<Value = Vec<String>> {
    let shapes = [
        "-?[0-9]{1,21}",
        " ?-?[0-9]{0,3}(\\.[0-9]{1,3})? ?",
        "-?[1-9][0-9]{0,24}\\.[0-9]{1,20}",
        "-?[0-9](\\.[0-9]{1,17})?[eE][-+]?[0-9]{1,3}",
        "[012]0[0-9]{2}-[01][0-9]-[0-3][0-9]",
        "20[0-9]{2}-0[1-9]-[012][1-8][T ][012][0-3]:[0-6][0-9](:[0-6]0(\\.[0-9]{1,8})?)?(Z|\\+0[01]:00)?",
        "[0-3]?[0-9]/[01]?[0-9]/[12][05]0[0-9]( [012][0-9]:[0-6]0(:[0-6]0)?)?",
        "[0-3][0-9][.-][01][0-9][.-]20[0-9]{2}",
        "20[0-9]{2}/[01]?[0-9]/[0-3]?[0-9]",
        "true|FALSE|",
    ];
    prop::sample::select(shapes.to_vec()).prop_flat_map(|shape| prop::collection::vec(shape, 1..4))
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 3000, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn a_guessed_type_takes_a_later_text_only_as_discovery_would(values in column(), later in column(), odd in ODD_TEXT) {
        let field = typed(values.iter().map(String::as_str));
        prop_assert_eq!(field.guessed, field.kind != Type::String);
        for text in later.iter().chain([&odd]).filter(|_| field.guessed) {
            let (converter, mut matches, mut bad) = (Converter::new(&field).unwrap(), Matches::default(), Vec::new());
            // With rows before it, a short text is read as one word.
            values.iter().chain([text]).enumerate().for_each(|(row, value)| matches.push(value, row, 0));
            let cells = converter.convert(matches, values.len() + 1, &mut bad);
            let with_it = typed(values.iter().chain([text]).map(String::as_str));
            prop_assert!(bad.is_empty() || with_it != field, "{bad:?}");
            if bad.is_empty() {
                let mut printed = String::new();
                Printer::new(&converter.column(), &cells).print(values.len(), &mut printed);
                prop_assert_eq!(meaning(&printed, field.kind), meaning(text, field.kind), "{:?}", field);
                // A number's type also depends on how the values differ, which one text does not show.
                let is_number = matches!(field.kind, Type::Number | Type::Decimal);
                let is_plain = text.trim().is_empty() || NumberText::parse(text.trim().as_bytes()).is_some();
                prop_assert!(if is_number { is_plain } else { with_it == field }, "{text:?} as {field:?}");
            }
        }
    }

    #[test]
    fn a_chosen_type_loses_nothing(values in column()) {
        let field = typed(values.iter().map(String::as_str));
        let (converter, mut matches, mut bad) = (Converter::new(&field).unwrap(), Matches::default(), Vec::new());
        values.iter().enumerate().for_each(|(row, value)| matches.push(value, row, 0));
        let cells = converter.convert(matches, values.len(), &mut bad);
        prop_assert!(bad.is_empty(), "{bad:?}");
        for (row, value) in values.iter().enumerate() {
            let mut printed = String::new();
            Printer::new(&converter.column(), &cells).print(row, &mut printed);
            prop_assert_eq!(meaning(&printed, field.kind), meaning(value, field.kind), "{:?}", field);
        }

        let mut sum = Evidence::default();
        for value in values.iter().rev() {
            let mut one = Evidence::default();
            one.observe(value);
            sum.add(&one);
        }
        prop_assert_eq!(sum.typed(), field);
    }
}
