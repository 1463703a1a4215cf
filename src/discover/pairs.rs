//! Which repeated children are names with values (`<field name="id">7</field>`), and so columns.

use super::{NodeId, Outline, keys::MOST_VALUES};

/// Words that say outright that a value is a name.
const NAMING: [&str; 4] = ["name", "key", "k", "n"];
/// Words for a value that often says what another one is.
const SORTING: [&str; 8] = ["type", "id", "code", "lang", "language", "label", "tag", "kind"];

/// The parts of a name/value child.
pub(super) struct Pair {
    /// The attribute or child element that holds the name.
    pub key: NodeId,
    /// The node whose column takes that name. It may be the child itself.
    pub value: NodeId,
    /// Whether the words of the markup say so. If not, only the data's regularity does.
    pub is_evident: bool,
}

impl Outline {
    pub(super) fn pair(&self, id: NodeId) -> Option<Pair> {
        let node = &self[id];
        let is_plain = |&child: &NodeId| self[child].most == 1 && self[child].children.is_empty();
        let mut values = node.children.clone();
        values.extend(node.has_text().then_some(id));
        // A survey does not see a name that stands once on each side of a cut.
        if node.most < 2
            || self[node.parent?].is_crowded
            || node.loose_texts() > 0
            || !(2..=MOST_VALUES).contains(&values.len())
            || !node.children.iter().all(is_plain)
        {
            return None;
        }
        let names_each = |&&key: &&NodeId| self[key].named() == node.count;
        let pairs = node.children.iter().filter(names_each).filter_map(|&key| self.pair_by(id, key, &values));
        pairs.min_by_key(|pair| (!self.is_called(pair.key, &NAMING), !pair.is_evident, self[pair.key].keys.len()))
    }

    fn pair_by(&self, id: NodeId, key: NodeId, values: &[NodeId]) -> Option<Pair> {
        let (node, names) = (&self[id], self[key].keys.len() as u64);
        let mut others = values.iter().copied().filter(|&value| value != key);
        let is_value = |&value: &NodeId| value == id || self.is_called(value, &["value", "val", "v", "content"]);
        let value = others.clone().rfind(is_value);
        let density = node.count as f64 / (names * node.parents) as f64;
        // Names recur from one parent to the next, which the ids of a list's items seldom do.
        let is_evident = match value {
            Some(_) if self.is_called(key, &NAMING) => {
                density >= 0.5 || names <= 16 || names <= 64 && node.count >= 2 * names
            }
            Some(_) if self.is_called(key, &SORTING) => values.len() <= 3 && node.parents > 1 && density > 0.5,
            _ => false,
        };
        let is_regular = values.len() == 2 && node.parents >= 8 && density >= 0.8;
        (is_evident || is_regular).then_some(Pair { key, value: value.or(others.next())?, is_evident })
    }

    /// Whether each `key` in an element names the sibling that follows it.
    pub(super) fn is_dictionary(&self, id: NodeId) -> bool {
        let mut elements = self.elements(id).map(|child| &self[child]);
        let Some(key) = elements.next().filter(|first| first.local.eq_ignore_ascii_case("key")) else { return false };
        let values: u64 = elements.map(|value| value.count).sum();
        // A sample may end between a key and its value.
        key.most > 1 && key.children.is_empty() && key.count.abs_diff(values) <= u64::from(key.count > 16)
    }

    /// Whether a dictionary's values are of several elements, so that only their order tells whose they are.
    pub(super) fn needs_order(&self, id: NodeId) -> bool {
        self.is_dictionary(id) && self.elements(id).count() > 2
    }

    /// Whether a node's name ends in one of these words, as `FieldName` and `field_name` do.
    pub(super) fn is_called(&self, node: NodeId, words: &[&str]) -> bool {
        let name = self[node].local.to_lowercase();
        words.iter().any(|word| if word.len() > 2 { name.ends_with(word) } else { name == *word })
    }
}
