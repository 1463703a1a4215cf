//! A short seeded run of each check, and some inputs that a random run would not come to.

use proptest::{
    collection::vec,
    prelude::*,
    sample::Index,
    test_runner::{RngSeed, TestError, TestRunner},
};

use super::{
    Check, drift, kettle, masks, operations,
    outcome::{WHOLE, read, simple_step},
    positions, ranges, reference, rows, trees, xml,
};
use crate::{
    Step,
    rows::OnFault,
    step::{Field, Table, Unread},
};

/// `PROPTEST_CASES` and `PROPTEST_RNG_SEED` make a longer or another run.
fn try_out(check: Check, times: u32) {
    let mut config = ProptestConfig { failure_persistence: None, max_shrink_time: 10_000, ..ProptestConfig::default() };
    config.cases *= times;
    if config.rng_seed == RngSeed::Random {
        config.rng_seed = RngSeed::Fixed(1);
    }
    let inputs = if check.samples.is_empty() { vec(any::<u8>(), 1500).boxed() } else { edited(check.samples).boxed() };
    let run = |input: Vec<u8>| {
        (check.run)(&input);
        Ok(())
    };
    if let Err(failure) = TestRunner::new(config).run(&inputs, run) {
        let TestError::Fail(reason, input) = failure else { panic!("{failure}") };
        panic!("{reason}\nfor b\"{}\"", input.escape_ascii());
    }
}

/// A sample in which a few short stretches have given way to stretches of the samples.
fn edited(samples: &'static [&str]) -> impl Strategy<Value = Vec<u8>> {
    let all = samples.concat().into_bytes();
    (any::<Index>(), vec((any::<[Index; 2]>(), 0..4usize, 0..6usize), 0..3)).prop_map(move |(sample, edits)| {
        let mut bytes = sample.get(samples).as_bytes().to_vec();
        for ([at, from], dropped, added) in edits {
            let at = at.index(bytes.len() + 1);
            bytes.splice(at..bytes.len().min(at + dropped), all[from.index(all.len())..].iter().copied().take(added));
        }
        bytes
    })
}

#[test]
fn rows_equal_the_reference() {
    try_out(rows::VALUES, 1);
}

#[test]
fn faults_and_places_do_not_depend_on_blocks_or_threads() {
    try_out(rows::FAULTS, 1);
}

#[test]
fn several_root_tables_are_read_in_one_pass() {
    try_out(rows::ROOTS, 1);
}

#[test]
fn a_table_that_encloses_others_gives_the_same_on_any_threads() {
    try_out(rows::ENCLOSING, 2);
}

#[test]
fn a_file_is_refused_if_an_expected_text_differs() {
    try_out(rows::EXPECTED, 1);
}

#[test]
fn plain_paths_give_the_same_rows_on_a_tree() {
    try_out(trees::PLAIN, 2);
}

#[test]
fn expressions_do_not_depend_on_blocks_threads_or_what_the_tree_keeps() {
    try_out(trees::EXPRESSIONS, 2);
}

#[test]
fn operations_do_what_the_reference_does() {
    try_out(operations::CHECK, 2);
}

#[test]
fn a_discovered_step_loses_no_value_of_a_changed_document() {
    try_out(drift::CHECK, 4);
}

#[test]
fn any_bytes_get_the_verdict_of_the_reference() {
    try_out(xml::CHECK, 4);
}

#[test]
fn any_position_means_what_the_reference_says() {
    try_out(positions::CHECK, 4);
}

#[test]
fn any_mask_keeps_what_it_reads() {
    try_out(masks::CHECK, 16);
}

#[test]
fn any_ranges_cut_the_characters_that_they_name() {
    try_out(ranges::CHECK, 4);
}

#[test]
fn any_kettle_file_gives_steps_or_an_error() {
    try_out(kettle::CHECK, 2);
}

#[test]
fn a_cut_at_any_byte_gives_the_same_rows() {
    let row = "<x k='1'><a>é</a><![CDATA[<x k='2'><a>no</a></x><x>]]><x k='3'/></x><!-- <x k='4'/> <x k='5'/> -->\r\n";
    let document = [format!("<r><g n='1'>{0}</g><g>{0}<n>late</n></g><h><g>{row}</g></h></r>", row.repeat(14))];
    let step = simple_step("r/g/x", &["@k", ".", "../@n", "../n"]);
    let whole = read(&step, &document, OnFault::Stop, 1, WHOLE).unwrap();
    assert_eq!(whole.tables[0], reference::read(&step, &document)[0]);
    assert_eq!(whole.tables[0].len(), 28);
    for block_size in 2..=2 * row.len() {
        assert_eq!(read(&step, &document, OnFault::Stop, 3, block_size).unwrap(), whole, "{block_size}");
    }
}

#[test]
fn a_cut_among_the_rows_of_another_table_does_not_change_what_is_unread() {
    let parties = "<p/>".repeat(20);
    let groups = format!("<g><a>1</a>{parties}</g><g><x/>{parties}<a>2</a></g><ps>{parties}</ps>");
    let document = [format!("<r>{groups}<z>3</z></r>")];
    let list = Table { name: "p".into(), location: "/r/*/p".into(), ..Table::default() };
    let tables = vec![Table { fields: vec![Field::new("p", ".")], ..list }];
    let step = Step { tables, unread: Unread::Keep, ..simple_step("r/g/x", &["../a", "../../z"]) };
    let whole = read(&step, &document, OnFault::Stop, 1, WHOLE).unwrap();
    assert_eq!(whole.tables[2].len(), 1);
    for block_size in 2..40 {
        assert_eq!(read(&step, &document, OnFault::Stop, 3, block_size).unwrap(), whole, "{block_size}");
    }
}

#[test]
fn markup_that_never_repeats_is_read_like_any_other() {
    let rows: String =
        (0..25_000).map(|n| format!("<x a{n}='' k='{n}'><e{n} xmlns='urn:{n}'><a>{n}</a></e{n}></x>")).collect();
    let (step, document) = (simple_step("r/x", &["@k", "*/a"]), [format!("<r>{rows}</r>")]);
    let found = read(&step, &document, OnFault::Stop, 1, WHOLE).unwrap().tables.swap_remove(0);
    let expected: Vec<_> = (0..25_000).map(|n| vec![format!("[\"{n}\"]"); 2]).collect();
    assert_eq!(found, expected);
}

/// The error of a step with one position, or else its number of rows, for a document with so many orders.
fn with_orders(count: usize, position: &str) -> Result<usize, String> {
    let orders = String::from_iter((0..count).map(|n| format!("<o by='{}'><n>{n}</n></o>", n % 100)));
    let customers = String::from_iter((0..100).map(|n| format!("<c id='{n}'/>")));
    let document = format!("<r>{orders}{customers}</r>");
    let outcome = read(&simple_step("r/o", &[position]), &[document], OnFault::Stop, 2, 4096);
    outcome.map(|outcome| outcome.tables[0].len()).map_err(|error| error.to_string())
}

/// Tests have small limits: a tree of 1 MiB, and five million looks at a node.
#[test]
fn a_tree_holds_only_what_can_still_be_reached() {
    assert_eq!(with_orders(30_000, "concat(../@k, n, count(*))"), Ok(30_000));
    let error = with_orders(30_000, "//c[@id = current()/@by]").unwrap_err();
    assert!(error.contains("field \"//c[") && error.contains("limit of 1 GiB"), "{error}");
}

#[test]
fn the_usual_ways_to_look_outside_the_row_are_linear() {
    for position in [
        "//c[@id = current()/@by]/@id",
        "../o[n = current()/@by][1]/@by",
        "../o[current()/@by + 1]/@by",
        "@by = ../o/n",
        "n < ../o/n",
        "n div sum(../o/n)",
        "count(preceding-sibling::o)",
        "sum(preceding-sibling::o/n)",
        "count(preceding::o)",
        "../o[count(current()/preceding::o) + 1]/@by",
        "following-sibling::o[1]/n",
        "following-sibling::*[self::o or self::c][1][self::c]/@id",
        "../o[.='7']/following-sibling::*[1]",
        "column()",
        "preceding-sibling::o[position() <= 3]/n",
        "../o[@gone = current()/@by or n = current()/n]/@by",
        "../o[string(@gone) = string(current()/@gone) and n = current()/n]/@by",
        "boolean(ancestor::r[count(o) > 1])",
    ] {
        assert_eq!(with_orders(5000, position), Ok(5000), "{position}");
    }
    let document = [format!("<r><g><e>E</e>{}</g></r>", "<a/>".repeat(5000))];
    for location in ["r/g[e != 'Z']/a", "r/g[count(a) > 1]/a", "r/g[e = 'E']//a", "r/g/a[ancestor::g[e = 'E']]"] {
        let outcome = read(&simple_step(location, &["."]), &document, OnFault::Stop, 2, 4096);
        assert_eq!(outcome.expect(location).tables[0].len(), 5000);
    }
    let error = with_orders(5000, "count(../o[n < current()/n])").unwrap_err();
    assert!(error.contains("again for each row"), "{error}");
}
