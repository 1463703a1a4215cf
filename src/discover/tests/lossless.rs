//! On generated documents, the proposed step runs and loses nothing, however the survey was shared out.

use proptest::{prelude::*, sample::select, test_runner::RngSeed};

use super::{DiscoveryOptions, outline_with, sources};
use crate::{
    Plan, Progress, Step,
    discover::{Outline, survey::Survey, surveyor::Surveyor, tally::SharedTally},
    step::{Context, Xml},
    value::Printer,
    xml::ParallelRead,
};

/// Names that clash by case, by namespace, with each other's joined names and with the step's own.
const ELEMENTS: &[&str] =
    &["a", "a", "b", "b", "A", "x", "p:a", "q:a", "o:a", "a_b", "_row", "_parent", "file", "rows", "rejects", "text"];
const ATTRIBUTES: &[&str] = &["a", "A", "p:a", "name", "value", "xml:lang", "_row", "file"];
const PREFIXES: &str = "xmlns:p='urn:p' xmlns:o='urn:p' xmlns:q='urn:q'";

/// Markup in which each `%` stands for a word of its own, and each `#` for a number.
fn contents() -> impl Strategy<Value = String> {
    let text =
        select(&["%", "%", "#", "#.5", "", "", "\n  ", "\n  %\n", "<![CDATA[%]]>", "%&amp;%", "<!-- <x> -->"][..]);
    let pair = (select(&["id", "ID", "a", "it's", "_row"][..]), select(&["%", "#", ""][..]), 0..3);
    let pair = pair.prop_map(|(key, value, form)| match form {
        0 => format!("<f name=\"{key}\">{value}</f>"),
        1 => format!("<g k=\"{key}\" v='{value}'/>"),
        _ => format!("<h><value>{value}</value><key>{key}</key></h>"),
    });
    let pairs = prop::collection::vec(pair, 1..5).prop_map(|pairs| pairs.concat());
    prop_oneof![6 => text.prop_map(String::from), 1 => pairs].prop_recursive(5, 40, 4, |inner| {
        let attributes = prop::collection::btree_map(select(ATTRIBUTES), select(&["%", "#", ""][..]), 0..3);
        let element =
            (select(ELEMENTS), attributes, inner.clone(), 0..12).prop_map(|(name, attributes, inside, dice)| {
                let attributes: String = attributes.iter().map(|(name, value)| format!(" {name}='{value}'")).collect();
                let default = if dice == 0 { " xmlns='urn:q'" } else { "" };
                format!("<{name}{default}{attributes}>{inside}</{name}>")
            });
        prop::collection::vec(prop_oneof![5 => element, 1 => inner], 1..4).prop_map(|parts| parts.concat())
    })
}

/// Gives each `%` and `#` a value that is no part of any other, and notes it.
fn filled(markup: &str, values: &mut Vec<String>) -> String {
    let fill = |c: char| {
        let number = 7_000_001 + 10 * values.len();
        match c {
            '%' => values.push(format!("w{number}")),
            '#' => values.push(number.to_string()),
            _ => return c.to_string(),
        }
        values[values.len() - 1].clone()
    };
    markup.chars().map(fill).collect()
}

/// All that a step's tables hold, printed.
fn cells(step: &Step, documents: &[String]) -> Result<String, TestCaseError> {
    let fail = |fault: String| TestCaseError::fail(format!("{fault}\n{}\n{documents:?}", step.to_ron()));
    let plan =
        Plan::new(step, &Context::default(), sources(documents)).map_err(|errors| fail(format!("{errors:?}")))?;
    let preview = plan.preview(10_000, &Progress::default());
    if let Some(error) = preview.error {
        return Err(fail(error.to_string()));
    }
    let mut cells = String::new();
    for batch in preview.ports.iter().flat_map(|(_, batches)| batches) {
        if let Some(fault) = batch.faults.first() {
            return Err(fail(fault.error.to_string()));
        }
        for (column, array) in batch.records.schema().fields().iter().zip(batch.records.columns()) {
            // The name of a name/value child lands in the header.
            cells += column.name();
            let printer = Printer::new(column, array);
            for row in 0..array.len() {
                printer.print(row, &mut cells);
            }
        }
    }
    Ok(cells)
}

fn outline_in_blocks(documents: &[String], threads: usize, block_size: usize) -> Outline {
    let options = &DiscoveryOptions::default();
    let sources = &sources(documents);
    let tally = SharedTally::new(options);
    let mut survey = Survey::new(&tally, options, sources.len());
    let reading =
        ParallelRead { sources, settings: &Xml::default(), threads, progress: &Progress::default(), block_size };
    _ = reading.run(|| Surveyor::new(&tally, options), |chunk| survey.add(chunk)).unwrap();
    survey.outline()
}

fn config(cases: u32) -> ProptestConfig {
    ProptestConfig { cases, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() }
}

proptest! {
    #![proptest_config(config(300))]

    #[test]
    fn every_value_in_a_row_lands_in_a_cell(
        files in prop::collection::vec((select(&["r", "r", "r", "s"][..]), prop::collection::vec(contents(), 1..4)), 1..3),
        location in select(&["*/x", "//x", "//x | //a", "//*", "*", "*/*", ""][..]),
    ) {
        let mut values = Vec::new();
        let document = |(root, rows): &(&str, Vec<String>)| {
            filled(&format!("<{root} {PREFIXES}><x>{}</x></{root}>", rows.join("</x><x>")), &mut values)
        };
        let documents: Vec<String> = files.iter().map(document).collect();
        let proposal = outline_with(&documents, &DiscoveryOptions::default()).propose(location).unwrap();
        let mut step = Step { name: "test".into(), ..Step::default() };
        proposal.apply(&mut step);
        let cells = cells(&step, &documents)?;
        // What rows of discovery's own choosing leave out, it must own up to. Where it has merged
        // spellings, it cannot tell which groups have no row.
        let lost = values.iter().find(|&value| !cells.contains(value));
        let is_owned_up = location.is_empty() && (proposal.ignore_case || !proposal.unread.is_empty());
        prop_assert!(lost.is_none() || is_owned_up, "{lost:?} is lost\n{}\n{documents:?}", step.to_ron());
    }
}

proptest! {
    #![proptest_config(config(12))]

    #[test]
    fn the_outline_is_the_same_however_it_was_cut(
        rows in prop::collection::vec(contents(), 1..6),
        runs in prop::collection::vec((0..6usize, select(&[1, 3, 150, 300][..]), any::<bool>()), 2..7),
        block_size in 64..2000usize,
    ) {
        let run = |&(row, count, ends_group): &(usize, usize, bool)| {
            format!("<x>{}</x>", rows[row % rows.len()]).repeat(count) + if ends_group { "<n/></g><g><n/>" } else { "" }
        };
        let markup = format!("<r {PREFIXES}><g>{}</g></r>", runs.iter().map(run).collect::<String>());
        let documents = [filled(&markup, &mut Vec::new()), "<r><g><x/></g></r>".into()];
        let [whole, cut] = [(1, 1 << 24), (3, block_size)].map(|(threads, size)| outline_in_blocks(&documents, threads, size));
        let facts = |outline: &Outline| {
            let facts = |id| {
                let node = &outline[id];
                (outline.location(id), node.count, node.max_per_parent, node.parents, node.samples.clone(), outline.kind(id))
            };
            outline.ids().map(facts).collect::<Vec<_>>()
        };
        prop_assert_eq!(facts(&whole), facts(&cut));
        prop_assert_eq!(whole.propose("r/g/x"), cut.propose("r/g/x"));
        prop_assert_eq!(whole.candidates(), cut.candidates());
    }
}
