//! Cuts a line at fixed places.

use super::{
    ranges::{ColumnRange, ranges},
    records::{Record, is_blank, line_end},
};
use crate::{Error, Result, step::FixedWidth};

/// The checked columns of a fixed-width step.
#[derive(Clone, Debug)]
pub struct Cutter {
    ranges: Vec<ColumnRange>,
    strict: bool,
    trim: bool,
    /// The characters that a line must have. An open range needs one.
    length: usize,
    /// Whether some range takes the rest of the line, so that no line is too long.
    is_open: bool,
}

impl Cutter {
    pub fn new(settings: &FixedWidth) -> Result<Cutter> {
        let ranges = ranges(&settings.columns)?;
        let length = ranges.iter().map(|range| range.last.unwrap_or(range.first)).max().unwrap_or(0);
        let is_open = ranges.iter().any(|range| range.last.is_none());
        Ok(Cutter { ranges, strict: settings.strict, trim: settings.trim, length, is_open })
    }

    pub fn width(&self) -> usize {
        self.ranges.len()
    }

    /// Cuts out what lies between and after the columns too, as further tokens. Gives their names: `3-4`, `9-`.
    pub fn add_gaps(&mut self) -> Vec<String> {
        let mut sorted = self.ranges.clone();
        sorted.sort_by_key(|range| range.first);
        let mut gaps = Vec::new();
        // The first character that no column so far has.
        let mut next = 1;
        for range in sorted {
            if range.first > next {
                gaps.push(ColumnRange { first: next, last: Some(range.first - 1) });
            }
            next = next.max(range.last.map_or(usize::MAX, |last| last + 1));
        }
        if !self.is_open && !self.strict {
            gaps.push(ColumnRange { first: next, last: None });
        }
        self.ranges.extend(&gaps);
        let name =
            |gap: &ColumnRange| format!("{}-{}", gap.first, gap.last.map_or(String::new(), |last| last.to_string()));
        gaps.iter().map(name).collect()
    }

    /// Reads the first line of `text`, and gives the offset of its line end.
    pub fn cut(&self, text: &str, record: &mut Record) -> usize {
        let line = &text[..line_end(text)];
        record.blank = is_blank(line);
        // Only a line with wide characters needs a table of their offsets.
        let offsets: Vec<usize> =
            if line.is_ascii() { Vec::new() } else { line.char_indices().map(|(offset, _)| offset).collect() };
        let length = if offsets.is_empty() { line.len() } else { offsets.len() };
        // The byte offset of a character. In ASCII, that is its index.
        let offset = |index: usize| if index < length { *offsets.get(index).unwrap_or(&index) } else { line.len() };
        for range in &self.ranges {
            let token = &line[offset(range.first - 1)..offset(range.last.unwrap_or(length))];
            record.push((range.first <= length).then(|| if self.trim { token.trim() } else { token }));
        }
        let is_wrong_length = length < self.length || length > self.length && !self.is_open;
        if self.strict && !record.blank && is_wrong_length {
            let least = if self.is_open { "at least " } else { "" };
            let problem = format!("the line has {length} characters, but the columns need {least}{}", self.length);
            record.fault = Some(Error::new(problem).with_value(line).remedy(
                "Correct `columns`, pass over lines at the top with `skip_lines`, or allow it with `strict: false`.",
            ));
        }
        line.len()
    }
}

#[cfg(test)]
mod tests {
    use proptest::{prelude::*, test_runner::RngSeed};

    use super::*;

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

        #[test]
        fn each_column_is_the_characters_of_its_range(
            columns in "[0-9]{1,2}(-[0-9]{0,2})?(, ?[1-9](-1?[0-9]?)?){0,3}|[-0-9, –é]{0,12}",
            line in "[a-z é😀]{0,20}",
        ) {
            let settings = FixedWidth { columns, trim: false, ..FixedWidth::default() };
            let Ok(cutter) = Cutter::new(&settings) else { return Ok(()) };
            let mut record = Record::default();
            prop_assert_eq!(cutter.cut(&format!("{line}\nnext"), &mut record), line.len());
            for (index, ColumnRange { first, last }) in cutter.ranges.iter().enumerate() {
                let wanted: String = line.chars().take(last.unwrap_or(usize::MAX)).skip(first - 1).collect();
                prop_assert_eq!(record.get(index), Some(wanted.as_str()).filter(|wanted| !wanted.is_empty()));
            }
        }

        #[test]
        fn bare_starts_in_any_order_share_out_the_line(
            starts in prop::sample::subsequence(Vec::from_iter(1..=12), 1..8).prop_shuffle(),
            line in "[a-zé😀]{12,16}",
        ) {
            let columns = starts.iter().map(usize::to_string).collect::<Vec<_>>().join(",");
            let mut record = Record::default();
            Cutter::new(&FixedWidth { columns, ..FixedWidth::default() }).unwrap().cut(&line, &mut record);
            let mut tokens: Vec<_> = starts.iter().zip(record.tokens()).collect();
            tokens.sort();
            let rest: String = line.chars().skip(tokens[0].0 - 1).collect();
            prop_assert_eq!(tokens.into_iter().map(|(_, token)| token).collect::<String>(), rest);
            prop_assert!(record.fault.is_none());
        }
    }
}
