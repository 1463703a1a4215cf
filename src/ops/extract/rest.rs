//! What is left of a document once its nodes are cut out.
//!
//! ```text
//! node     document                    rest                 rest with `keep_tags`
//! o/n      <o k="1"><n>text</n></o>    <o k="1"></o>        <o k="1"><n/></o>
//! o/@k     <o k="1"><n>text</n></o>    <o><n>text</n></o>   <o k=""><n>text</n></o>
//! ```

use std::ops::Range;

use super::finder::{Extent, FoundNode};
use crate::step::ExtractPort;

/// Its fields are kept for their memory.
#[derive(Default)]
pub struct RestWriter {
    cuts: Vec<Cut>,
    text: String,
}

/// A part of a document that the rest does not have, and what stands in its place.
struct Cut {
    range: Range<usize>,
    replacement: &'static str,
}

impl RestWriter {
    /// The document without its `nodes`, or `None` if its root has gone. Their offsets count from `base`.
    pub fn rest_of(&mut self, document: &str, base: u64, nodes: &[FoundNode], ports: &[ExtractPort]) -> Option<&str> {
        self.cuts.clear();
        for node in nodes {
            let keep_tags = ports[node.port].keep_tags;
            if !keep_tags && matches!(node.extent, Extent::Element { is_root: true, .. }) {
                return None;
            }
            self.cuts.extend(cut_for(node, document, base, keep_tags));
        }
        // The outermost node decides. Where two ports have the same one, it goes unless both keep it.
        self.cuts.sort_by_key(|cut| cut.range.start);
        self.text.clear();
        let mut copied = 0;
        for Cut { range, replacement } in &self.cuts {
            if range.start >= copied {
                self.text.push_str(&document[copied..range.start]);
                self.text.push_str(replacement);
                copied = range.end;
            }
        }
        self.text.push_str(&document[copied..]);
        Some(&self.text)
    }
}

/// There is none if the node leaves the text as it is.
fn cut_for(node: &FoundNode, document: &str, base: u64, keep_tags: bool) -> Option<Cut> {
    let offset = |at: u64| (at - base) as usize;
    match node.extent {
        Extent::Element { end, .. } if !keep_tags => {
            Some(Cut { range: offset(node.start)..offset(end), replacement: "" })
        }
        Extent::Element { start_tag_end, end, .. } if start_tag_end < end => {
            Some(Cut { range: offset(start_tag_end) - ">".len()..offset(end), replacement: "/>" })
        }
        Extent::Element { .. } | Extent::Attribute { is_written: false } => None,
        Extent::Attribute { is_written: true } => {
            Some(Cut { range: attribute_range(document, offset(node.start), keep_tags)?, replacement: "" })
        }
    }
}

/// The value that starts at `value_start` or, unless `only_value`, all of ` name = "value"`.
fn attribute_range(document: &str, value_start: usize, only_value: bool) -> Option<Range<usize>> {
    let (before_value, from_value) = document.split_at_checked(value_start)?;
    let (before_quote, quote) = before_value.split_at_checked(value_start.checked_sub(1)?)?;
    let value_end = value_start + from_value.find(quote)?;
    let up_to_name = before_quote.trim_ascii_end().strip_suffix('=')?.trim_ascii_end();
    let before_name = up_to_name.trim_end_matches(|c: char| !c.is_ascii_whitespace()).trim_ascii_end();
    Some(if only_value { value_start..value_end } else { before_name.len()..value_end + quote.len() })
}
