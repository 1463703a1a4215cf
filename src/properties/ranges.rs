//! Any fixed-width columns on any line: each cell holds the characters that its range names.

use arrow_array::{Array, cast::AsArray};

use super::{Check, parts};
use crate::{
    Plan, Progress, Step,
    files::Source,
    step::{Content, Context, FixedWidth},
};

pub const CHECK: Check = Check {
    name: "ranges",
    run,
    samples: &["1-3,4-6,7\nabcdefghi", "9, 1, 4–5, 2-2\né東京😀 ab\r\nshort\n", "3-,1-4000000000\n\u{FEFF}a\tb \n\n"],
};

fn run(input: &[u8]) {
    let Some([columns, text]) = parts(input) else { return };
    let content = FixedWidth { columns: columns.into(), strict: false, trim: false, ..FixedWidth::default() };
    let step = Step { content: Content::FixedWidth(content), ..Step::default() };
    let Ok(plan) = Plan::new(&step, &Context::default(), vec![Source::from_bytes("a.txt", text.as_bytes())]) else {
        return;
    };
    let preview = plan.preview(10, &Progress::default());
    let line: Vec<char> = text.chars().take_while(|c| !matches!(c, '\r' | '\n')).collect();
    // Other lines may be blank, or start with a byte order mark.
    if preview.error.is_some() || !line.first().is_some_and(|first| first.is_alphanumeric()) {
        return;
    }

    let ranges: Vec<WrittenRange> = columns.split(',').map(WrittenRange::parse).collect();
    let (_, batches) = &preview.ports[0];
    let cells = batches[0].records.columns();
    assert_eq!(cells.len(), ranges.len());
    for (cell, &WrittenRange { first, last }) in cells.iter().zip(&ranges) {
        // A range without an end goes up to the next one, or else to the end of the line.
        let next_first = ranges.iter().map(|range| range.first).filter(|&other| other > first).min();
        let last = last.or(next_first.map(|next| next - 1)).unwrap_or(usize::MAX);
        let expected: String = line.iter().take(last).skip(first - 1).collect();
        let found = cell.is_valid(0).then(|| cell.as_string::<i32>().value(0));
        assert_eq!(found, (first <= line.len()).then_some(&*expected));
    }
}

/// `4-6`, `4-` or `4`, counted from 1.
struct WrittenRange {
    first: usize,
    last: Option<usize>,
}

impl WrittenRange {
    fn parse(text: &str) -> WrittenRange {
        let (first, last) = text.split_once(['-', '–']).unwrap_or((text, ""));
        WrittenRange { first: first.trim().parse().unwrap(), last: last.trim().parse().ok() }
    }
}
