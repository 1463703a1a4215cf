//! Keys that each name the element after them, as in a property list:
//! `<key>Year</key><integer>2001</integer><key>Off</key><true/>`.

use crate::discover::{
    NodeId, Outline,
    pairs::HOLDER_NAMES,
    resurvey::{Split, Splits},
    words::is_one_of,
};

/// A dictionary with more keys than this may have been cut off between a key and its value, by a sample.
const MAX_EXACT_DICTIONARY_KEYS: u64 = 16;
/// An element with such a name is a dictionary even if it has only one key.
const DICTIONARY_NAMES: [&str; 2] = ["dict", "dictionary"];

impl Outline {
    pub(super) fn split_dictionaries(&self, splits: &mut Splits) {
        for id in self.outside_prose().into_iter().filter(|&id| self.is_dictionary(id)) {
            let mut elements = self.elements(id);
            splits.extend(elements.next().map(|key| (key, Split::Key)));
            splits.extend(elements.map(|value| (value, Split::ByKey)));
        }
    }

    /// Whether keys and values take turns in an element.
    pub(in crate::discover) fn is_dictionary(&self, id: NodeId) -> bool {
        let mut elements = self.elements(id).map(|child| &self[child]);
        let Some(key) = elements.next().filter(|first| first.children.is_empty()) else { return false };
        let is_key = is_one_of(&key.local, &["key"])
            || is_one_of(&key.local, &["name"]) && elements.clone().all(|it| is_one_of(&it.local, &HOLDER_NAMES));
        let has_several = key.max_per_parent > 1 || is_one_of(&self[id].local, &DICTIONARY_NAMES);
        let tolerance = u64::from(key.count > MAX_EXACT_DICTIONARY_KEYS);
        is_key
            && has_several
            && key.count.abs_diff(elements.clone().map(|value| value.count).sum()) <= tolerance
            && elements.all(|value| value.follows == [key.name.as_str()])
    }

    /// Whether a dictionary's values are of several elements, so that only their order tells whose they are.
    pub(in crate::discover) fn needs_order(&self, id: NodeId) -> bool {
        self.is_dictionary(id) && self.elements(id).count() > 2
    }
}
