//! The columns of a fixed-width line, such as `1-3,4-6,7`.

use crate::{Error, Result, error::quote};

/// The characters of one column. They count from 1, and both ends are included.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct ColumnRange {
    pub first: usize,
    /// `None` takes the rest of the line.
    pub last: Option<usize>,
}

/// Reads ranges, in the order written.
///
/// A bare start ends just before the next greater start, and the greatest one is open:
/// `1,5,9` is `1-4,5-8,9-`.
pub fn ranges(text: &str) -> Result<Vec<ColumnRange>> {
    parse(text).map_err(|why| {
        Error::new(format!("the columns {} cannot be read: {why}", quote(text)))
            .remedy("Write each column's start or range, such as `1,4,7` or `1-3,4-6,7`.")
    })
}

fn parse(text: &str) -> Result<Vec<ColumnRange>, String> {
    if text.trim().is_empty() {
        return Err("there are none".into());
    }
    let mut ranges = text.split(',').map(parse_range).collect::<Result<Vec<_>, _>>()?;
    let mut starts: Vec<usize> = ranges.iter().map(|range| range.first).collect();
    starts.sort_unstable();
    for range in ranges.iter_mut().filter(|range| range.last.is_none()) {
        let next = starts.partition_point(|&start| start <= range.first);
        // `starts[next - 1]` is this range's own start.
        if next > 1 && starts[next - 2] == range.first {
            return Err(format!("two of them start at {}", range.first));
        }
        range.last = starts.get(next).map(|start| start - 1);
    }
    Ok(ranges)
}

/// Reads `4-6`, `4-` or `4`.
fn parse_range(text: &str) -> Result<ColumnRange, String> {
    let number = |text: &str| match text.trim().parse::<u32>() {
        Ok(0) => Err("characters count from 1".to_string()),
        Ok(number) => Ok(number as usize),
        Err(_) => Err(format!("{} is no number", quote(text.trim()))),
    };
    // Word processors turn the hyphen into a dash.
    let (first, last) = text.split_once(['-', '–']).unwrap_or((text, ""));
    let first = number(first)?;
    let last = if last.trim().is_empty() { None } else { Some(number(last)?) };
    let range = ColumnRange { first, last };
    if range.last.is_some_and(|last| last < range.first) {
        return Err(format!("{} ends before it starts", quote(text.trim())));
    }
    Ok(range)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn spelt(text: &str) -> String {
        let spell =
            |range: ColumnRange| format!("{}-{}", range.first, range.last.map_or(String::new(), |n| n.to_string()));
        ranges(text).unwrap().into_iter().map(spell).collect::<Vec<_>>().join(",")
    }

    #[test]
    fn a_bare_start_ends_before_the_next_greater_one() {
        assert_eq!(spelt("1,5,9"), "1-4,5-8,9-");
        assert_eq!(spelt("1-4, 5-8, 9-"), "1-4,5-8,9-");
        assert_eq!(spelt("12, 20, 1-8, 21"), "12-19,20-20,1-8,21-");
        assert_eq!(spelt("1-5,1-2,4–6"), "1-5,1-2,4-6");
    }

    #[test]
    fn wrong_ranges_say_why() {
        let cases =
            [("", "none"), ("0,3", "from 1"), ("6-2", "ends before"), ("2,2", "start at 2"), ("1,,4", "number")];
        for (text, why) in cases {
            assert!(ranges(text).unwrap_err().problem.contains(why), "{text}");
        }
    }
}
