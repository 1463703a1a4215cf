//! Siblings whose names are data, and which are therefore one list with a column for the name.
//!
//! | the names are | example |
//! |---|---|
//! | ids or dates | `<u1001>`, `<u1002>`, or `<d20260105>` |
//! | the subjects of facts | `<Goodwill context="q1" unit="usd">`, `<Cash context="q1" unit="usd">` |
//! | those of records that are alike | `<usd><buy/><sell/></usd>`, `<gbp><buy/><sell/></gbp>` |
//! | keys of a dictionary, of any of these sorts | `<key>1001</key><dict>` |

use foldhash::{HashMap, HashSet};

use super::Role;
use crate::discover::{NodeId, Outline, facts::MAX_SAMPLES, resurvey::Variant};

/// What the members of a family are called.
const MEMBER: &str = "value";
/// A number in a name is an id or a date from so many digits on. Shorter ones count fields: `address2`, `P_13`.
const MIN_ID_DIGITS: usize = 4;
/// Two such values may still be fields, as `ISO3166` and `ISO4217` are. Two records with such names are a list.
const MIN_NUMBERED_VALUES: usize = 3;
/// Where their parent repeats, ids are in few of its elements each. Names that are in most are its columns.
const MAX_ID_FILL: f64 = 0.5;
/// Facts have at least so many subjects, and so many attributes in common.
const MIN_SUBJECTS: usize = 8;
const MIN_FACT_ATTRIBUTES: usize = 2;
/// Fewer records may be alike by chance, as a buyer and a seller are.
const MIN_ALIKE_RECORDS: usize = 4;
/// So many in a hundred must be alike, which leaves room for a header among them.
const MIN_ALIKE_PERCENT: usize = 80;
/// Together they may have so many times the columns of one.
const MAX_WIDENING: usize = 3;
/// And their parent must hold this share of the document.
const MIN_ALIKE_SHARE: f64 = 0.6;

impl Outline {
    /// Makes each family one node, from the outside in. What is in its members is judged once they have merged.
    pub(super) fn with_families(mut self) -> Outline {
        while self.gather_outermost_families() {
            self = self.rebuilt();
        }
        self
    }

    /// Tells whether there were any.
    fn gather_outermost_families(&mut self) -> bool {
        let all_values = self.roots().iter().map(|&root| self.values_in(root)).sum();
        let mut has_any = false;
        let mut waiting = self.roots().to_vec();
        while let Some(parent) = waiting.pop() {
            let elements: Vec<NodeId> = self.elements(parent).collect();
            let entries = elements.iter().filter(|&&child| self[child].variant.is_entry()).count();
            if (1..elements.len()).contains(&entries) {
                // It is a dictionary in some places and a list in others, and no field could tell their values apart.
                self[parent].role = Role::Xml;
            }
            if self.is_prose(parent) {
                continue;
            }
            if self.gather_family(parent, &elements, all_values) {
                has_any = true;
            } else {
                waiting.extend(elements);
            }
        }
        has_any
    }

    /// Gives the members of a family among some `elements` one name, by which they merge.
    fn gather_family(&mut self, parent: NodeId, elements: &[NodeId], all_values: u64) -> bool {
        let is_gathered = |child: NodeId| self[child].label.as_deref() == Some("") && self[child].local == MEMBER;
        if elements.iter().all(|&child| is_gathered(child))
            || elements.iter().any(|&it| is_gathered(it)) && !self[elements[0]].variant.is_entry()
        {
            return false;
        }
        if let Some(&folded) = elements.iter().find(|&&child| self[child].variant == Variant::Numbered) {
            let name = if elements.len() == 1 { "*".into() } else { self[folded].name.clone() };
            self.name_members(&[folded], &name, "element", "name()");
            self[folded].variant = Variant::All;
            return true;
        }
        let has_other_entry = elements.iter().any(|&child| self[child].variant == Variant::OtherEntry);
        let members = (has_other_entry.then(|| elements.to_vec()))
            .or_else(|| self.numbered(parent, elements))
            .or_else(|| self.facts_about_subjects(elements))
            .or_else(|| self.alike_records(parent, elements, all_values));
        let Some(members) = members else { return false };
        // Sheets and tables have columns of their own.
        let is_split = |&node: &NodeId| self[node].variant != Variant::All && !self[node].variant.is_entry();
        if self[members[0]].variant.is_entry() {
            self.gather_entries(elements);
        } else if elements.iter().all(|&it| self[it].has_plain_name())
            && !self.walk(&members, |_| true).iter().any(is_split)
        {
            self.gather(&members, elements);
        } else {
            return false;
        }
        true
    }

    /// The most children whose names differ only in a long number.
    fn numbered(&self, parent: NodeId, elements: &[NodeId]) -> Option<Vec<NodeId>> {
        let mut by_start: HashMap<&str, Vec<NodeId>> = HashMap::default();
        for &child in elements {
            let name = self[child].word();
            if name.chars().filter(char::is_ascii_digit).count() >= MIN_ID_DIGITS {
                by_start.entry(name.split(|c: char| c.is_ascii_digit()).next()?).or_default().push(child);
            }
        }
        let mut members = by_start.into_values().max_by_key(|members| (members.len(), members[0]))?;
        // `u999` belongs with `u1000`.
        let start = self[members[0]].word().split(|c: char| c.is_ascii_digit()).next()?;
        let has_start =
            |name: &str| name.strip_prefix(start).is_some_and(|it| it.starts_with(|c: char| c.is_ascii_digit()));
        let count = members.len();
        members = elements.iter().copied().filter(|&child| has_start(self[child].word())).collect();

        let are_records = members.iter().any(|&member| self[member].children.len() > 1);
        let fill = members.iter().map(|&member| self.fill(member)).sum::<f64>() / members.len() as f64;
        let is_enough = count >= MIN_NUMBERED_VALUES || are_records && count > 1;
        // The names of a table's columns may be numbered from 1 into the thousands.
        let are_ids = self.stands_once(parent) || fill < MAX_ID_FILL && count == members.len();
        (is_enough && are_ids).then_some(members)
    }

    /// The values that all have the same attributes, if some stand several times. Fields would stand once.
    fn facts_about_subjects(&self, elements: &[NodeId]) -> Option<Vec<NodeId>> {
        let mut values = elements.to_vec();
        values.retain(|&child| !self.has_elements(child) && self[child].children.len() >= MIN_FACT_ATTRIBUTES);
        let attribute = self.commonest_attribute(&values)?;
        let members: Vec<NodeId> = elements.iter().copied().filter(|&it| self.always_has(it, attribute)).collect();
        let do_repeat = values.iter().any(|&it| self[it].max_per_parent > 1 && self[it].has_text());
        let are_values = members.iter().all(|&member| !self.has_elements(member));
        (values.len() >= MIN_SUBJECTS && members.len() >= MIN_SUBJECTS && do_repeat && are_values).then_some(members)
    }

    /// The records that have the same children, if they are most of the document.
    fn alike_records(&self, parent: NodeId, elements: &[NodeId], all_values: u64) -> Option<Vec<NodeId>> {
        if elements.len() < MIN_ALIKE_RECORDS || !self.stands_once(parent) {
            return None;
        }
        let usual = elements[elements.len() / 2];
        let is_alike = |&child: &NodeId| self[child].children.len() > 1 && self.are_alike(child, usual);
        let members: Vec<NodeId> = elements.iter().copied().filter(is_alike).collect();
        let columns: HashSet<&str> =
            members.iter().flat_map(|&it| &self[it].children).map(|&it| &*self[it].name).collect();
        let is_list = members.len() >= MIN_ALIKE_RECORDS
            && columns.len() <= MAX_WIDENING * self[usual].children.len()
            && members.len() * 100 >= elements.len() * MIN_ALIKE_PERCENT
            && members.iter().all(|&member| self[member].max_per_parent == 1)
            && self.values_in(parent) as f64 >= MIN_ALIKE_SHARE * all_values as f64;
        is_list.then_some(members)
    }

    /// Of the attributes that the most of these elements always have, the first.
    fn commonest_attribute(&self, elements: &[NodeId]) -> Option<&str> {
        let names = self.attributes(*elements.get(elements.len() / 2)?).map(|attribute| self[attribute].name.as_str());
        names.min_by_key(|name| elements.iter().filter(|&&element| !self.always_has(element, name)).count())
    }

    fn always_has(&self, element: NodeId, attribute: &str) -> bool {
        self.attributes(element).any(|it| self[it].name == attribute && self[it].count == self[element].count)
    }

    fn gather(&mut self, members: &[NodeId], elements: &[NodeId]) {
        let mut sorted = members.to_vec();
        sorted.sort();
        let others: Vec<NodeId> = elements.iter().copied().filter(|it| sorted.binary_search(it).is_err()).collect();
        let is_telling = |&attribute: &&str| {
            let has = |&other: &NodeId| self.attributes(other).any(|it| self[it].name == attribute);
            members.iter().all(|&member| self.always_has(member, attribute)) && !others.iter().any(has)
        };
        let name = match self.attributes(members[0]).map(|it| self[it].name.as_str()).find(is_telling) {
            _ if others.is_empty() => "*".into(),
            Some(attribute) => format!("*[{attribute}]"),
            None => {
                let tests: Vec<String> = others.iter().map(|&other| format!("self::{}", self[other].name)).collect();
                format!("*[not({})]", tests.join(" or "))
            }
        };
        self.name_members(members, &name, "element", "name()");
    }

    fn gather_entries(&mut self, entries: &[NodeId]) {
        let key = self[entries[0]].plain_name().to_owned();
        let has_truths = entries.iter().any(|&entry| self.may_be_truth(entry));
        self.name_members(
            entries,
            &(key.clone() + &Variant::OtherEntry.choice()),
            "key",
            &format!("preceding-sibling::{key}[1]"),
        );
        for &entry in entries {
            self[entry].variant = Variant::OtherEntry;
            // `<true/>` says what it does by its name.
            if has_truths {
                self.add_computed(entry, "type", "name()", Vec::new());
            }
        }
    }

    fn may_be_truth(&self, entry: NodeId) -> bool {
        let node = &self[entry];
        matches!(node.variant, Variant::TruthEntry(_)) || node.variant == Variant::OtherEntry && node.has_text()
    }

    /// Gives each member the name `name`, and a value that says what it was called.
    fn name_members(&mut self, members: &[NodeId], name: &str, label: &str, position: &str) {
        let samples: Vec<String> = members.iter().take(MAX_SAMPLES).map(|&it| self[it].word().into()).collect();
        for &member in members {
            self.add_computed(member, label, position, samples.clone());
            let node = &mut self[member];
            node.name = name.into();
            node.local = MEMBER.into();
            node.label = Some(String::new());
        }
    }
}
