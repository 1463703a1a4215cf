//! Which children are names with values (`<field name="id">7</field>`), and so columns.
//!
//! | the key is called | example | it makes columns if |
//! |---|---|---|
//! | a name | `<p name="size" value="7"/>` | there is a value, and the names are few or dense |
//! | a language | `<title lang="en">Open</title>` | there are few other values |
//! | a category | `<phone type="home">12</phone>` | there is a value and little else, and the names are dense |
//! | anything | `<p of="size" is="7"/>` | many parents have nearly the same names |
//!
//! The *density* of such children is the share of those columns' cells that would be filled. Names recur from
//! one parent to the next and so are dense, which the ids of a list's items seldom are.

use super::{
    NodeId, Outline,
    facts::PairKey,
    keys::MAX_PAIR_VALUES,
    words::{ends_in, has_word, is_one_of},
};

pub(super) const NAME_WORDS: [&str; 7] = ["name", "key", "k", "n", "nom", "nombre", "наименование"];
/// Words for a name with a value that is a column of its parent, and no setting or tag.
pub(super) const FIELD_WORDS: [&str; 3] = ["field", "column", "attribute"];
const LANGUAGE_WORDS: [&str; 3] = ["lang", "language", "locale"];
/// Words for a value that says what sort of thing another one is. It may be a number from a list of codes.
const CATEGORY_WORDS: [&str; 6] = ["type", "tag", "kind", "role", "qualifier", "scheme"];
/// Words for a value that may say that too, or else may identify a record.
const LABEL_WORDS: [&str; 3] = ["id", "code", "label"];
pub(super) const VALUE_WORDS: [&str; 8] = ["value", "val", "v", "content", "wert", "valeur", "valor", "значение"];
const PAIR_NAMES: [&str; 6] = ["property", "param", "parameter", "setting", "meta", "tag"];
/// Names that say no more than that an element holds a value.
pub(super) const HOLDER_NAMES: [&str; 8] = ["value", "val", "v", "content", "data", "text", "string", "str"];

/// The density at which keys are columns, if the markup's words say that they are keys.
const WORDED_DENSITY: f64 = 0.5;
/// So few names make columns however sparse they are.
const MAX_SPARSE_KEYS: usize = 16;
/// And so many do if each stands at least [`MIN_RECURRENCES`] times on average, or each document has one set of them.
const MAX_RECURRING_KEYS: usize = 64;
const MIN_RECURRENCES: f64 = 2.0;
/// With more values than this, an element that has a `type` or an `id` is a record.
const MAX_CATEGORY_VALUES: usize = 3;
/// Where no word helps, this many parents in a document must have nearly the same keys.
const MIN_UNWORDED_PARENTS: f64 = 8.0;
const MIN_UNWORDED_DENSITY: f64 = 0.8;

/// The parts of a name/value child.
pub(super) struct Pair {
    /// The attribute or child element that holds the name.
    pub key: NodeId,
    /// The node whose column takes that name. It may be the child itself.
    pub value: NodeId,
    /// Whether the words of the markup say so. If not, only the data's regularity does.
    pub is_evident: bool,
}

/// Whether a value with this name may well be a key.
pub(super) fn is_key_word(name: &str) -> bool {
    [&NAME_WORDS[..], &LANGUAGE_WORDS, &CATEGORY_WORDS].iter().any(|words| ends_in(name, words))
}

impl Outline {
    /// The parts of an element, if it is a name/value child.
    pub(super) fn pair(&self, id: NodeId) -> Option<Pair> {
        let pair = self.pair_by_itself(id)?;
        if self[id].max_per_parent > 1 {
            return Some(pair);
        }
        // One that stands once is among others that are named after their types, or is a list of one.
        let has_same_key =
            |other: NodeId| self.pair_by_itself(other).is_some_and(|it| self[it.key].name == self[pair.key].name);
        let is_named = pair.is_evident && self.is_called(pair.key, &NAME_WORDS);
        let has_others = || self.elements(self[id].parent?).find(|&other| other != id && has_same_key(other));
        (is_named && (self.is_sole_member(id) || self.is_called_a_pair(id) || has_others().is_some())).then_some(pair)
    }

    fn pair_by_itself(&self, id: NodeId) -> Option<Pair> {
        let node = &self[id];
        let names_each = |&&key: &&NodeId| self[key].parents_named() == node.count && self.is_plain(key);
        let keys: Vec<NodeId> = node.children.iter().filter(names_each).copied().collect();
        // A survey does not notice a key that stands twice if a cut comes between the two.
        if keys.is_empty() || self[node.parent?].may_be_cut {
            return None;
        }
        let values = self.values_in_pair(id);
        let is_simple = |&inner: &NodeId| {
            let is_list_of_records = inner != id && self[inner].max_per_parent > 1 && self[inner].children.len() > 1;
            // A survey has noted the values under each key only for the nodes that it has met there.
            let is_as_surveyed = (inner == id || self[inner].has_plain_name()) && !self[inner].holds_rows;
            self[inner].mixed_texts() == 0 && !is_list_of_records && is_as_surveyed
        };
        if !(2..=MAX_PAIR_VALUES).contains(&values.len()) || !self.walk(&[id], |_| true).iter().all(is_simple) {
            return None;
        }
        let pairs = keys.into_iter().filter_map(|key| self.pair_with_key(id, key, &values));
        // The best key is called a name, or else a key, or else is evident, or else makes the fewest columns.
        let wording = |key: NodeId| [&NAME_WORDS[..1], &NAME_WORDS].map(|words| !self.is_called(key, words));
        pairs.min_by_key(|pair| (wording(pair.key), !pair.is_evident, self[pair.key].keys.len()))
    }

    fn is_called_a_pair(&self, id: NodeId) -> bool {
        [&PAIR_NAMES[..], &FIELD_WORDS, &HOLDER_NAMES].iter().any(|names| is_one_of(&self[id].local, names))
    }

    fn is_plain(&self, node: NodeId) -> bool {
        self[node].max_per_parent == 1 && self[node].children.is_empty()
    }

    /// The values at any depth inside an element, and then the element itself if it has text.
    pub(super) fn values_in_pair(&self, id: NodeId) -> Vec<NodeId> {
        let mut values = self.walk(&self[id].children, |_| true);
        values.retain(|&node| self[node].has_value());
        if self[id].has_text() {
            values.push(id);
        }
        values
    }

    fn pair_with_key(&self, id: NodeId, key: NodeId, values: &[NodeId]) -> Option<Pair> {
        let node = &self[id];
        let keys = &self[key].keys;
        let repeating = keys.iter().filter(|key| key.repeats).count();
        // The lists of a name that repeats would not line up if it had several values.
        if repeating > 0 && (2 * repeating > keys.len() || values.len() > 2) {
            return None;
        }
        let density = node.count as f64 / (keys.len() as u64 * node.parents) as f64;
        let mut others = values.iter().copied().filter(|&value| value != key);
        let evident_value = others.clone().rfind(|&value| value == id || self.is_called_value(id, value));
        let are_words = keys.iter().all(|key| key.name.contains(char::is_alphabetic));
        let is_small = values.len() <= MAX_CATEGORY_VALUES;
        let parents = self.per_document(node.parents);
        let is_evident = match evident_value {
            _ if self.is_language(key) => is_small,
            Some(_) if self.is_called(key, &NAME_WORDS) => {
                let do_recur = self.per_document(node.count) >= MIN_RECURRENCES * keys.len() as f64 || parents <= 1.0;
                let may_be_sparse = keys.len() <= MAX_SPARSE_KEYS || keys.len() <= MAX_RECURRING_KEYS && do_recur;
                are_words && (density >= WORDED_DENSITY || may_be_sparse)
            }
            Some(_) if self.is_called(key, &CATEGORY_WORDS) || self.is_called(key, &LABEL_WORDS) => {
                // One parent cannot show that its names recur, so its words must say that they are no ids.
                let is_worded = self.is_called_a_pair(id) || self.is_called(key, &CATEGORY_WORDS);
                is_small && density > WORDED_DENSITY && (parents > 1.0 || is_worded && keys.len() <= MAX_SPARSE_KEYS)
            }
            _ => false,
        };
        // The one child may be named after its type: `<binding name="age"><literal>7</literal></binding>`.
        let has_typed_child = self[key].is_attribute()
            && self.is_called(key, &NAME_WORDS)
            && self.elements(id).count() > 1
            && self.holds_one_at_most(id)
            && parents > 1.0
            && density >= WORDED_DENSITY;
        let is_evident = is_evident || has_typed_child;
        let is_regular = values.len() == 2
            && are_words
            && repeating == 0
            && parents >= MIN_UNWORDED_PARENTS
            && density >= MIN_UNWORDED_DENSITY;
        if !is_evident && !is_regular {
            return None;
        }
        Some(Pair { key, value: evident_value.or(others.next())?, is_evident })
    }

    /// The value whose column takes the name of this key. The values of other keys may stand in other elements.
    pub(super) fn value_under(&self, id: NodeId, pair: &Pair, key: &PairKey) -> NodeId {
        let is_there = |value: &NodeId| key.values.iter().any(|known| known.path == value.0);
        let is_other_text = |&value: &NodeId| value != pair.key && !self[value].is_attribute() && is_there(&value);
        let texts: Vec<NodeId> = self.values_in_pair(id).into_iter().filter(is_other_text).collect();
        match texts[..] {
            [only]
                if !is_there(&pair.value)
                    && !self[pair.value].is_attribute()
                    && self.are_alternatives(only, pair.value) =>
            {
                only
            }
            _ => pair.value,
        }
    }

    fn are_alternatives(&self, one: NodeId, other: NodeId) -> bool {
        self[one].parent == self[other].parent && self[one].parent.is_some_and(|parent| self.holds_one_at_most(parent))
    }

    /// Whether a node in a pair is called its value, or stands in an element that is: `value/string`.
    fn is_called_value(&self, pair: NodeId, value: NodeId) -> bool {
        let is_called = |node: NodeId| {
            let name = &self[node].local;
            self.is_called(node, &VALUE_WORDS) || is_one_of(name, &HOLDER_NAMES) || has_word(name, &["value"])
        };
        let is_about_value = self[value].is_attribute() && self[value].parent != Some(pair) && !is_called(value);
        !is_about_value && self.lineage(value).take_while(|&node| node != pair).any(is_called)
    }

    pub(super) fn is_language(&self, key: NodeId) -> bool {
        self.is_called(key, &LANGUAGE_WORDS)
    }

    /// Whether a node's name ends in one of these words.
    pub(super) fn is_called(&self, node: NodeId, words: &[&str]) -> bool {
        ends_in(&self[node].local, words)
    }
}
