//! Holds the fast reader equal to a plain one, at any block size and on any number of threads.

mod generate;
mod reference;

use proptest::{collection::vec, prelude::*, test_runner::RngSeed};

use self::generate::Tape;
use super::{Faults, Options, Tables};
use crate::{
    Progress, Result, Step,
    files::Source,
    parallel::Flow,
    step::{Content, Context, Field, Many, Type, Xml},
    value::Printer,
};

/// What reading gives: each table's rows and then the rejects, and with each row where it starts.
#[derive(Debug, PartialEq)]
struct Outcome {
    tables: reference::Tables,
    places: Vec<Vec<String>>,
}

fn read(
    step: &Step,
    documents: &[impl AsRef<[u8]>],
    faults: Faults,
    threads: usize,
    block_size: usize,
) -> Result<Outcome> {
    let source = |(index, text): (usize, &dyn AsRef<[u8]>)| Source::from_bytes(&format!("{index}.xml"), text.as_ref());
    let sources: Vec<Source> = documents.iter().map(|text| text as _).enumerate().map(source).collect();
    let tables = Tables::new(step, &Context::default(), &sources).unwrap();
    let count = tables.ports.len();
    let mut outcome = Outcome { tables: vec![Vec::new(); count + 1], places: vec![Vec::new(); count] };
    let progress = Progress::default();
    let options = Options { faults, origins: true, block_size, ..Options::new(threads, &progress) };
    tables.read(&sources, options, &mut |slice| {
        let all = slice.tables.iter().map(|batch| &batch.records).chain(slice.rejects.iter().map(|it| &it.records));
        for (rows, records) in outcome.tables.iter_mut().zip(all) {
            let columns = records.schema_ref().fields().iter().zip(records.columns());
            let printers: Vec<Printer> = columns.map(|(column, array)| Printer::new(column, array)).collect();
            for row in 0..records.num_rows() {
                let mut cells = vec![String::new(); printers.len()];
                printers.iter().zip(&mut cells).for_each(|(printer, cell)| printer.print_json(row, cell));
                rows.push(cells);
            }
        }
        for (places, batch) in outcome.places.iter_mut().zip(&slice.tables) {
            places.extend(batch.origins.iter().map(|origin| format!("{origin:?}")));
        }
        Ok(Flow::Continue(()))
    })?;
    Ok(outcome)
}

fn simple_step(location: &str, positions: &[&str]) -> Step {
    let field = |position: &&str| Field { many: Many::List, ..Field::new(*position, *position) };
    let content = Content::Xml(Xml { location: location.into(), ..Xml::default() });
    Step { content, fields: positions.iter().map(field).collect(), allow_empty: true, ..Step::default() }
}

/// `PROPTEST_CASES` and `PROPTEST_RNG_SEED` make a longer or another run.
fn config() -> ProptestConfig {
    let config = ProptestConfig { failure_persistence: None, max_shrink_time: 10_000, ..ProptestConfig::default() };
    if config.rng_seed == RngSeed::Random { ProptestConfig { rng_seed: RngSeed::Fixed(1), ..config } } else { config }
}

/// A failing test shows the step and the documents, which say more than their choices would.
struct Choices(Vec<u8>);

impl std::fmt::Debug for Choices {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        f.write_str("Choices")
    }
}

fn tape() -> impl Strategy<Value = Choices> {
    vec(any::<u8>(), 1500).prop_map(Choices)
}

proptest! {
    #![proptest_config(config())]

    #[test]
    fn rows_equal_the_reference(tape in tape(), threads in 1..4usize, block_size in 2..200usize) {
        let mut tape = Tape(tape.0.iter());
        let (step, documents) = (tape.step(), [tape.document(), tape.document()]);
        let mut expected = reference::read(&step, &documents);
        expected.push(Vec::new());
        for (threads, block_size) in [(1, 1 << 16), (threads, block_size)] {
            let found = read(&step, &documents, Faults::Stop, threads, block_size).unwrap().tables;
            prop_assert_eq!(&found, &expected, "{}\n{:#?}", step.to_ron(), documents);
        }
    }

    #[test]
    fn faults_and_places_do_not_depend_on_blocks_or_threads(tape in tape(), threads in 1..4usize, block_size in 2..200usize) {
        let mut tape = Tape(tape.0.iter());
        let mut step = tape.step();
        for field in step.fields.iter_mut().chain(step.tables.iter_mut().flat_map(|table| &mut table.fields)) {
            match tape.below(10) {
                0 => field.kind = Type::Integer,
                1 => field.many = Many::Error,
                2 => field.kind = Type::Xml,
                3 => field.repeat = true,
                _ => {}
            }
        }
        let mut documents = [tape.document(), tape.document(), tape.document()].map(String::into_bytes);
        if tape.below(2) == 1 {
            let at = tape.below(256) * documents[1].len() / 256;
            documents[1][at] = b"<&\"\xFF\x01>"[tape.below(6)];
        }
        for faults in [Faults::Stop, Faults::Reject] {
            let (whole, cut) = (read(&step, &documents, faults, 1, 1 << 16), read(&step, &documents, faults, threads, block_size));
            prop_assert_eq!(whole, cut, "{}\n{:#?}", step.to_ron(), documents.iter().map(|it| String::from_utf8_lossy(it)).collect::<Vec<_>>());
        }
    }

    #[test]
    fn a_changed_byte_gives_the_verdict_of_the_reference(tape in tape(), at: proptest::sample::Index, byte: u8, block_size in 2..200usize) {
        let mut bytes = Tape(tape.0.iter()).document().into_bytes();
        let at = at.index(bytes.len());
        bytes[at] = if byte % 2 == 0 { byte } else { b"<>&\"'/=;] -!?x#"[usize::from(byte) % 15] };
        let text = String::from_utf8_lossy(&bytes);
        let is_whole = str::from_utf8(&bytes).is_ok_and(|text| roxmltree::Document::parse(text).is_ok());
        let outcome = read(&simple_step("//x", &["@k", "a"]), &[&bytes], Faults::Stop, 2, block_size);
        // roxmltree is laxer than the standard about instructions, characters given by number, and `:name`.
        let is_lax = |problem: &str| ["declaration", "instruction", "the character &#", "\":"].iter().any(|it| problem.contains(it));
        prop_assume!(!outcome.as_ref().is_err_and(|error| is_lax(&error.problem) || error.problem.contains("letter case")));
        prop_assert_eq!(outcome.is_ok(), is_whole, "{:?}\n{}", outcome.err(), text);
    }
}

#[test]
fn a_cut_at_any_byte_gives_the_same_rows() {
    let row = "<x k='1'><a>é</a><![CDATA[<x k='2'><a>no</a></x><x>]]><x k='3'/></x><!-- <x k='4'/> <x k='5'/> -->\r\n";
    let document = [format!("<r><g n='1'>{0}</g><g>{0}<n>late</n></g><h><g>{row}</g></h></r>", row.repeat(14))];
    let step = simple_step("r/g/x", &["@k", ".", "../@n", "../n"]);
    let whole = read(&step, &document, Faults::Stop, 1, 1 << 16).unwrap();
    assert_eq!(whole.tables[0], reference::read(&step, &document)[0]);
    assert_eq!(whole.tables[0].len(), 28);
    for block_size in 2..=2 * row.len() {
        assert_eq!(read(&step, &document, Faults::Stop, 3, block_size).unwrap(), whole, "{block_size}");
    }
}

#[test]
fn markup_that_never_repeats_is_read_like_any_other() {
    let rows: String =
        (0..25_000).map(|n| format!("<x a{n}='' k='{n}'><e{n} xmlns='urn:{n}'><a>{n}</a></e{n}></x>")).collect();
    let (step, document) = (simple_step("r/x", &["@k", "*/a"]), [format!("<r>{rows}</r>")]);
    let found = read(&step, &document, Faults::Stop, 1, 1 << 16).unwrap().tables.swap_remove(0);
    let expected: Vec<_> = (0..25_000).map(|n| vec![format!("[\"{n}\"]"); 2]).collect();
    assert_eq!(found, expected);
}
