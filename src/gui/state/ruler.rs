//! Column boundaries of fixed-width lines, set by clicks.

use crate::{
    flat::{ColumnRange, ranges},
    gui::words::unused,
    step::FixedWidth,
};

/// Splits the column that holds this character or, if a column starts there, joins it to the one before.
///
/// At character 3, `1-6,7-9` becomes `1-2,3-6,7-9`, and a second click there takes that back.
pub fn toggle_boundary(content: &mut FixedWidth, at: usize) {
    let mut columns = ranges(&content.columns).unwrap_or(vec![ColumnRange { first: 1, last: None }]);
    let mut names: Vec<String> = content.names.split(',').map(|name| name.trim().into()).collect();
    let has_names = names.len() == columns.len() && !content.names.trim().is_empty();
    names.resize(columns.len(), String::new());

    let starting = columns.iter().position(|column| column.first == at);
    let before =
        (0..columns.len()).filter(|&index| columns[index].first < at).max_by_key(|&index| columns[index].first);
    match (starting, before) {
        (Some(_), None) => return,
        (Some(index), Some(before)) => {
            columns[before].last = columns[index].last;
            columns.remove(index);
            names.remove(index);
        }
        (None, before) => {
            let next = columns.iter().map(|column| column.first).filter(|&first| first > at).min();
            let last = match before.map(|before| &mut columns[before].last) {
                // The column before reaches this far, so it is cut short and the new one takes its end.
                Some(last) if last.is_none_or(|last| last >= at) => last.replace(at - 1),
                // The click is in a gap, which the new column fills up to the next.
                _ => next.map(|next| next - 1),
            };
            let index = before.map_or(0, |before| before + 1);
            columns.insert(index, ColumnRange { first: at, last });
            names.insert(index, unused("column", |name| names.iter().any(|other| other == name)));
        }
    }
    let spell =
        |column: &ColumnRange| column.last.map_or(column.first.to_string(), |last| format!("{}-{last}", column.first));
    content.columns = columns.iter().map(spell).collect::<Vec<_>>().join(",");
    if has_names {
        content.names = names.join(",");
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_click_splits_or_joins_and_the_names_follow() {
        for (columns, names, at, expected) in [
            ("", "", 4, ("1-3,4", "")),
            ("1,4,7", "a,b,c", 4, ("1-6,7", "a,c")),
            ("1-6,7-9", "a,b", 3, ("1-2,3-6,7-9", "a,column,b")),
            ("1-2,8", "", 5, ("1-2,5-7,8", "")),
            ("1,4", "a,b", 1, ("1,4", "a,b")),
        ] {
            let mut content = FixedWidth { columns: columns.into(), names: names.into(), ..FixedWidth::default() };
            toggle_boundary(&mut content, at);
            assert_eq!((&*content.columns, &*content.names), expected);
        }
    }
}
