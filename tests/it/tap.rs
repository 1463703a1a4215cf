//! A program takes the rows of a `Tap` from an iterator.

use std::{thread, time::Duration};

use arrow_array::{RecordBatch, cast::AsArray, types::Int64Type};
use xmlstep::{Choice, Plan, Step, Tap, error::Kind, files::Source, step::Context};

/// Enough rows for many batches.
const ROWS: i64 = 2_000_000;

fn tap(items: &str) -> Tap {
    let step = Step::from_ron(
        r#"Step(version: 1, name: "s", content: Xml(location: "r/i"), fields: [
            (name: "n", position: "@n", type: Integer),
            (name: "missing", position: "@m", type: Decimal),
        ])"#,
    );
    let source = Source::from_bytes("a.xml", format!("<r>{items}</r>").into_bytes());
    Tap::new(Plan::new(&step.unwrap(), &Context::default(), vec![source]).unwrap(), Choice::default()).unwrap()
}

fn numbers(batch: &RecordBatch) -> Vec<i64> {
    batch["n"].as_primitive::<Int64Type>().values().to_vec()
}

#[test]
fn each_iterator_gives_all_rows_in_order_and_then_the_summary() {
    let count = 200_000;
    let tap = tap(&(0..count).map(|n| format!("<i n='{n}'/>")).collect::<String>());
    let mut batches = tap.batches();
    assert!(batches.summary().is_none());
    let found: Vec<_> = batches.by_ref().map(|batch| numbers(&batch.unwrap())).collect();
    assert!(found.len() > 1);
    assert_eq!(found.concat(), Vec::from_iter(0..count));
    assert!(batches.next().is_none());
    assert_eq!(batches.summary().unwrap().warnings[0].field.as_deref(), Some("missing"));

    let rows_again: usize = (&tap).into_iter().map(|batch| batch.unwrap().num_rows()).sum();
    assert_eq!(rows_again as i64, count);
}

#[test]
fn an_error_is_the_last_item() {
    let mut batches = tap("<i n='1'/><i n='x'/>").batches();
    assert_eq!(batches.next().unwrap().unwrap_err().value.as_deref(), Some("x"));
    assert!(batches.next().is_none());
    assert!(batches.summary().is_none());
}

#[test]
fn a_run_starts_late_and_ends_when_it_is_cancelled_or_dropped() {
    let tap = tap(&"<i n='1'/>".repeat(ROWS as usize));
    let mut batches = tap.batches();
    thread::sleep(Duration::from_millis(20));
    assert_eq!(batches.progress().bytes(), 0);
    batches.next().unwrap().unwrap();
    batches.progress().cancel();
    assert_eq!(batches.last().unwrap().unwrap_err().kind, Kind::Cancelled);

    let mut batches = tap.batches();
    batches.next().unwrap().unwrap();
    let progress = batches.progress().clone();
    drop(batches);
    assert_eq!(progress.check().unwrap_err().kind, Kind::Cancelled);
}
