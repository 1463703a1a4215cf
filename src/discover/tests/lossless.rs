//! On generated documents, the proposed step runs and loses nothing, however the survey was shared out.

use proptest::{prelude::*, sample::select, test_runner::RngSeed};

use super::{DiscoveryOptions, outline_with, sources};
use crate::{
    Plan, Progress, Step,
    discover::{Outline, survey::Survey, surveyor::Surveyor, tally::SharedTally},
    step::{Context, Unread, Xml},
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

/// Markup with the shapes that discovery recognises, whole or nearly so, inside each other and among other contents.
fn shapes() -> impl Strategy<Value = String> {
    #[rustfmt::skip]
    const PIECES: &[&str] = &[
        "<row><c>%</c><c>#</c></row>", "<row><c>%</c><c s='%'>%</c></row>", "<row><c Index='2'><Data>#</Data></c></row>",
        "<cols><col name='%'/><col name='%' unit='%'/></cols>", "<tr><th>%</th><th>%</th></tr>", "<tr><td>%</td><td>#</td></tr>",
        "<sku>%</sku><qty>#</qty>", "<sku>%</sku><memo>%</memo><qty unit='%'>#</qty>", "<sku>%</sku>",
        "<u1001><n>%</n><m>#</m></u1001>", "<u1002><n>%</n><m/></u1002>", "<u2003>%</u2003>",
        "<t xml:lang='en'>%</t><t xml:lang='de'>%</t>", "<p name='a'><value>%</value><value>%</value></p>",
        "<p name='b'><value><int>#</int></value></p>", "<int key='k' value='#'/>", "<date key='j' value='%'/>",
        "<h>%</h><dish no='#'>%</dish><dish no='#'/>", "<flag/>", "<Id>same</Id><Id>same</Id>", "<Id>%</Id><Id>%</Id>",
        "<id>%</id>", "<pin><name>%</name><at>#</at></pin>",
    ];
    #[rustfmt::skip]
    const FRAMES: &[&str] = &[
        "<x>_</x>", "<x id='%'>_</x>", "<x id='%'>_</x><x id='%'>_</x>", "<group><title>%</title>_</group>",
        "<items><item no='#'>_</item></items>", "<table name='%'>_</table><table name='%'>_</table>",
        "<part id='%'>_<part id='%'><part id='%'/></part><part id='%'/></part>",
        "<dict><key>a</key><string>%</string><key>b</key><array>_</array><key>c</key><true/></dict>",
        "<dict><key>%</key><dict>_</dict><key>%</key><array>_</array></dict>",
        "<dict><key>#</key><dict>_</dict><key>#</key><string>%</string></dict>",
        "<head>%</head><body>_</body><head>%</head><body>_</body>",
    ];
    let run = (select(PIECES), 1..4usize).prop_map(|(piece, times)| piece.repeat(times));
    let runs = prop::collection::vec(prop_oneof![6 => run, 1 => contents()], 1..4).prop_map(|runs| runs.concat());
    runs.prop_recursive(3, 12, 3, |inner| {
        let framed = (select(FRAMES), inner.clone()).prop_map(|(frame, inside)| frame.replace('_', &inside));
        prop::collection::vec(prop_oneof![3 => framed, 1 => inner], 1..3).prop_map(|parts| parts.concat())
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
    for (port, batch) in preview.ports.iter().flat_map(|(port, batches)| batches.iter().map(move |it| (port, it))) {
        // The name of a sheet lands in that of its table.
        cells += &port.name;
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
        location in select(&["*/x", "//x", "//x | //a", "//*", "*", "*/*"][..]),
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
        let lost = values.iter().find(|&value| !cells.contains(value));
        prop_assert!(lost.is_none(), "{lost:?} is lost\n{}\n{documents:?}", step.to_ron());
    }

    #[test]
    fn with_no_settings_every_value_lands_in_a_table(
        files in prop::collection::vec((select(&["r", "r", "r", "s"][..]), shapes()), 1..3),
    ) {
        let mut values = Vec::new();
        let document = |(root, body): &(&str, String)| filled(&format!("<{root} {PREFIXES}>{body}</{root}>"), &mut values);
        let documents: Vec<String> = files.iter().map(document).collect();
        let outline = outline_with(&documents, &DiscoveryOptions::default());
        let proposal = outline.propose("").unwrap();
        // The table `unread` does not count, so a value that would go there stops the run.
        let mut step = Step { name: "test".into(), unread: Unread::Fail, allow_empty: true, ..Step::default() };
        proposal.apply(&mut step);
        let cells = cells(&step, &documents)?;
        let lost = values.iter().find(|&value| !cells.contains(value));
        prop_assert!(lost.is_none(), "{lost:?} is lost\n{}\n{documents:?}", step.to_ron());
        // The designer asks again for the step's own rows, and must find nothing to change.
        let outline = if proposal.ignore_case { outline.ignoring_case() } else { outline };
        let again = outline.propose_whole(proposal.row_path()).unwrap();
        prop_assert!(again == proposal, "{again:?}\n{}\n{documents:?}", step.to_ron());
        prop_assert_eq!(outline.changes(&proposal, &step, None), [], "{}\n{:?}", step.to_ron(), documents);
    }

    #[test]
    fn with_xml_inside_a_value_every_value_lands_in_a_cell(body in shapes()) {
        let mut values = Vec::new();
        let inner = filled(&format!("<r {PREFIXES}>{body}</r>"), &mut values);
        let documents = [format!("<reply>{}</reply>", inner.replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;"))];
        let mut step = Step { name: "test".into(), ..Step::default() };
        outline_with(&documents, &DiscoveryOptions::default()).propose("").unwrap().apply(&mut step);
        let cells = cells(&step, &documents)?;
        let lost = values.iter().find(|&value| !cells.contains(value));
        prop_assert!(lost.is_none(), "{lost:?} is lost\n{}\n{inner}", step.to_ron());
    }

    #[test]
    fn one_file_gives_the_tables_of_two(body in shapes()) {
        let document = filled(&format!("<r {PREFIXES}>{body}</r>"), &mut Vec::new());
        let [one, two] = [1, 2].map(|files| {
            let proposal = outline_with(&vec![&document; files], &DiscoveryOptions::default()).propose("").unwrap();
            let mut step = Step::default();
            proposal.apply(&mut step);
            Step { filename_field: String::new(), ..step }.to_ron()
        });
        prop_assert!(one == two, "{one}\n{two}\n{document}");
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
