//! Which repeated children are names with values (`<field name="id">7</field>`), and so columns.
//!
//! The *density* of such children is the share of those columns' cells that would be filled. Names recur from
//! one parent to the next and so are dense, which the ids of a list's items seldom are.

use super::{NodeId, Outline, keys::MAX_PAIR_VALUES};

/// Words that say outright that a value is a name.
const NAME_WORDS: [&str; 4] = ["name", "key", "k", "n"];
/// Words for a value that often says what another one is.
const CATEGORY_WORDS: [&str; 8] = ["type", "id", "code", "lang", "language", "label", "tag", "kind"];
const VALUE_WORDS: [&str; 4] = ["value", "val", "v", "content"];
/// A word this short must be the whole name, since many names end in `n` by chance.
const MAX_SHORT_WORD: usize = 2;

/// The density at which keys are columns, if the markup's words say that they are keys.
const WORDED_DENSITY: f64 = 0.5;
/// So few names make columns however sparse they are.
const MAX_SPARSE_KEYS: u64 = 16;
/// And so many do if each stands at least [`MIN_RECURRENCES`] times on average.
const MAX_RECURRING_KEYS: u64 = 64;
const MIN_RECURRENCES: u64 = 2;
/// With more values than this, an element that has a `type` or an `id` is a record.
const MAX_CATEGORY_VALUES: usize = 3;
/// Where no word helps, this many parents must have nearly the same keys.
const MIN_UNWORDED_PARENTS: u64 = 8;
const MIN_UNWORDED_DENSITY: f64 = 0.8;
/// A dictionary with more keys than this may have been cut off between a key and its value, by a sample.
const MAX_EXACT_DICTIONARY_KEYS: u64 = 16;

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
    /// The parts of an element, if it is a name/value child.
    pub(super) fn pair(&self, id: NodeId) -> Option<Pair> {
        let node = &self[id];
        let is_plain = |&child: &NodeId| self[child].max_per_parent == 1 && self[child].children.is_empty();
        let values = self.values_of(id);
        // A survey does not notice a key that stands twice if a cut comes between the two.
        if node.max_per_parent < 2
            || self[node.parent?].may_be_cut
            || node.mixed_texts() > 0
            || !(2..=MAX_PAIR_VALUES).contains(&values.len())
            || !node.children.iter().all(is_plain)
        {
            return None;
        }
        let keys = node.children.iter().filter(|&&key| self[key].parents_named() == node.count);
        let pairs = keys.filter_map(|&key| self.pair_with_key(id, key, &values));
        // The best key is called a name, or else is evident, or else makes the fewest columns.
        pairs.min_by_key(|pair| (!self.is_called(pair.key, &NAME_WORDS), !pair.is_evident, self[pair.key].keys.len()))
    }

    /// An element's children, and then the element itself if it has text.
    pub(super) fn values_of(&self, id: NodeId) -> Vec<NodeId> {
        let mut values = self[id].children.clone();
        if self[id].has_text() {
            values.push(id);
        }
        values
    }

    fn pair_with_key(&self, id: NodeId, key: NodeId, values: &[NodeId]) -> Option<Pair> {
        let node = &self[id];
        let keys = self[key].keys.len() as u64;
        let density = node.count as f64 / (keys * node.parents) as f64;
        let mut others = values.iter().copied().filter(|&value| value != key);
        let evident_value = others.clone().rfind(|&value| value == id || self.is_called(value, &VALUE_WORDS));
        let is_evident = match evident_value {
            Some(_) if self.is_called(key, &NAME_WORDS) => {
                let do_recur = keys <= MAX_RECURRING_KEYS && node.count >= MIN_RECURRENCES * keys;
                density >= WORDED_DENSITY || keys <= MAX_SPARSE_KEYS || do_recur
            }
            Some(_) if self.is_called(key, &CATEGORY_WORDS) => {
                values.len() <= MAX_CATEGORY_VALUES && node.parents > 1 && density > WORDED_DENSITY
            }
            _ => false,
        };
        let is_regular = values.len() == 2 && node.parents >= MIN_UNWORDED_PARENTS && density >= MIN_UNWORDED_DENSITY;
        if !is_evident && !is_regular {
            return None;
        }
        Some(Pair { key, value: evident_value.or(others.next())?, is_evident })
    }

    /// Whether each `key` in an element names the sibling that follows it: `<key>a</key><text>b</text>`.
    pub(super) fn is_dictionary(&self, id: NodeId) -> bool {
        let mut elements = self.elements(id).map(|child| &self[child]);
        let Some(key) = elements.next().filter(|first| first.local.eq_ignore_ascii_case("key")) else { return false };
        let values: u64 = elements.map(|value| value.count).sum();
        let tolerance = u64::from(key.count > MAX_EXACT_DICTIONARY_KEYS);
        key.max_per_parent > 1 && key.children.is_empty() && key.count.abs_diff(values) <= tolerance
    }

    /// Whether a dictionary's values are of several elements, so that only their order tells whose they are.
    pub(super) fn needs_order(&self, id: NodeId) -> bool {
        self.is_dictionary(id) && self.elements(id).count() > 2
    }

    /// Whether a node's name ends in one of these words, as `FieldName` and `field_name` do.
    pub(super) fn is_called(&self, node: NodeId, words: &[&str]) -> bool {
        let name = self[node].local.to_lowercase();
        words.iter().any(|word| if word.len() > MAX_SHORT_WORD { name.ends_with(word) } else { name == *word })
    }
}
