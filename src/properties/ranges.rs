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
    // Other lines may be blank, or start with a mark.
    if preview.error.is_some() || !line.first().is_some_and(|first| first.is_alphanumeric()) {
        return;
    }

    let number = |text: &str| text.trim().parse::<usize>().ok();
    let ends = |item| str::split_once(item, ['-', '–']).unwrap_or((item, ""));
    let ranges: Vec<_> =
        columns.split(',').map(ends).map(|(first, last)| (number(first).unwrap(), number(last))).collect();
    let cells = preview.ports[0].1[0].records.columns();
    assert_eq!(cells.len(), ranges.len());
    for (cell, &(first, last)) in cells.iter().zip(&ranges) {
        let next = ranges.iter().map(|range| range.0).filter(|&start| start > first).min();
        let last = last.or(next.map(|next| next - 1)).unwrap_or(usize::MAX);
        let expected: String = line.iter().take(last).skip(first - 1).collect();
        let found = cell.is_valid(0).then(|| cell.as_string::<i32>().value(0));
        assert_eq!(found, (first <= line.len()).then_some(&*expected));
    }
}
