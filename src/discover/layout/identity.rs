//! The one or two values that identify a record, and which the tables inside it therefore carry.

use super::{
    Draft,
    records::{Records, Tables},
};
use crate::{
    discover::{
        NodeId, Outline,
        codes::names_a_code,
        columns::{UnnamedField, UnnamedTable},
        outline::CURRENCY_WORDS,
        shapes::Role,
        words::{ends_in, has_word, words_of},
    },
    step::{Field, Many, Type},
};

const ID_WORDS: [&str; 11] = ["id", "identifier", "identity", "uid", "oid", "uuid", "guid", "key", "ид", "sku", "isbn"];
#[rustfmt::skip]
const NUMBER_WORDS: [&str; 14] = [
    "no", "nr", "num", "number", "nb", "code", "ref", "reference", "serial", "nummer", "numero", "numéro", "numer",
    "номер",
];
/// Some languages join these to the word before.
const JOINED_NUMBER_WORDS: [&str; 3] = ["nummer", "number", "num"];
#[rustfmt::skip]
const NAME_WORDS: [&str; 15] = [
    "name", "nm", "title", "label", "nom", "nome", "nombre", "naam", "nazwa", "navn", "namn", "denominazione",
    "bezeichnung", "наименование", "название",
];
const ACCOUNT_WORDS: [&str; 8] = ["iban", "bic", "bicfi", "account", "acct", "acctid", "konto", "compte"];
/// Words for how a file was made or how much is in it (`NumberOfEntries`), which says nothing about its subject.
#[rustfmt::skip]
const TECHNICAL_WORDS: [&str; 20] = [
    "software", "status", "realm", "formula", "count", "revision", "error", "page", "href", "schema", "scheme",
    "generator", "encoding", "profile", "customization", "namespace", "lang", "format", "checksum", "mime",
];

const VERSION_STARTS: [&str; 4] = ["versi", "versao", "wersj", "верси"];

/// What each finding adds to a value's score as an identifier. Each element between the record and the value takes 1.
const WORDED: i32 = 4;
const LOOKS_LIKE_CODE: i32 = 2;
const DISTINCT: i32 = 4;
const ALWAYS_THERE: i32 = 4;
/// A second identifier must be all three, and be the record's own or stand in one wrapper.
const MIN_SECOND_SCORE: i32 = WORDED + DISTINCT + ALWAYS_THERE - 2;

/// What a value's name or samples say that it is.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum Meaning {
    Id,
    Number,
    Name,
    Account,
    Currency,
    Date,
    Money,
    /// It has capitals and digits, as `INV-0042` has.
    Code,
    Technical,
    Unknown,
}

impl Outline {
    pub(super) fn meaning_of(&self, unnamed: &UnnamedField) -> Meaning {
        let name = unnamed.last_word();
        let samples = self.own_samples(unnamed);
        let all = |test: fn(&str) -> bool| !samples.is_empty() && samples.iter().all(|sample| test(sample));
        let is_name_of_element = self[unnamed.node].role == Role::Computed && !samples.is_empty();
        match unnamed.field.kind {
            _ if unnamed.words.iter().rev().take(2).any(|word| is_technical(word)) || all(is_address) => {
                Meaning::Technical
            }
            Type::Date | Type::Timestamp | Type::Instant => Meaning::Date,
            Type::Decimal => Meaning::Money,
            Type::Number | Type::Boolean | Type::Xml => Meaning::Unknown,
            _ if ends_in(name, &CURRENCY_WORDS) || all(is_currency) => Meaning::Currency,
            _ if has_word(name, &ACCOUNT_WORDS) => Meaning::Account,
            _ if names_a_code(name) => Meaning::Unknown,
            _ if ends_in(name, &ID_WORDS) || name.ends_with("ID") => Meaning::Id,
            _ if has_word(name, &["total", "sum"]) => Meaning::Money,
            _ if has_word(name, &NUMBER_WORDS) || ends_in(name, &JOINED_NUMBER_WORDS) || name.ends_with("NR") => {
                Meaning::Number
            }
            _ if ends_in(name, &NAME_WORDS) || is_name_of_element => Meaning::Name,
            Type::String if all(is_code) => Meaning::Code,
            _ => Meaning::Unknown,
        }
    }

    /// A field's samples from the first document. One of several name/value columns has none of its own.
    fn own_samples(&self, unnamed: &UnnamedField) -> &[String] {
        let is_keyed = self.lineage(unnamed.node).any(|node| self[node].parent.is_some() && self.pair(node).is_some());
        if is_keyed { &[] } else { &self[unnamed.node].first_samples }
    }

    /// Whether a value is small enough to stand on the rows of another table too.
    pub(super) fn may_be_copied(&self, UnnamedField { node, field, .. }: &UnnamedField) -> bool {
        let is_whole = field.kind == Type::Xml || field.all_text;
        let is_in_schema = self.lineage(*node).any(|above| self.is_metadata(above));
        let is_small = !is_whole && !self[*node].is_long && field.many == Many::Error;
        is_small && !is_in_schema && matches!(self[*node].role, Role::Plain | Role::Computed)
    }

    /// The fields that identify the rows of a table, the surest first.
    fn identifiers<'f>(&self, row: NodeId, fields: impl Iterator<Item = &'f UnnamedField>) -> Vec<&'f UnnamedField> {
        let is_single = |it: &&UnnamedField| self.may_be_copied(it) && self[it.node].has_text();
        let scored = |it: &'f UnnamedField| Some((self.score_as_identifier(row, it)?, self.meaning_of(it), it));
        let mut ranked: Vec<_> = fields.filter(is_single).filter_map(scored).collect();
        ranked.sort_by_key(|&(score, ..)| -score);
        let Some(&(_, first_meaning, first)) = ranked.first() else { return Vec::new() };
        let second = ranked.iter().find(|&&(score, meaning, _)| meaning != first_meaning && score >= MIN_SECOND_SCORE);
        [first].into_iter().chain(second.map(|&(.., second)| second)).collect()
    }

    fn score_as_identifier(&self, row: NodeId, unnamed: &UnnamedField) -> Option<i32> {
        let samples = self.own_samples(unnamed);
        let is_distinct = samples.is_empty() || self[unnamed.node].are_distinct();
        let meaning = match self.meaning_of(unnamed) {
            Meaning::Id | Meaning::Number | Meaning::Name | Meaning::Account => WORDED,
            Meaning::Code => LOOKS_LIKE_CODE,
            Meaning::Date | Meaning::Unknown
                if is_distinct && samples.len() > 1 && unnamed.field.kind != Type::Number =>
            {
                0
            }
            _ => return None,
        };
        let distance = self.distance(row, unnamed.node);
        Some(meaning + i32::from(is_distinct) * DISTINCT + i32::from(!unnamed.field.optional) * ALWAYS_THERE - distance)
    }

    /// How many nodes lead from a row to a value. An only child does not count, and nor does an element that holds
    /// other tables' rows: an invoice's number is as near as its lines.
    pub(super) fn distance(&self, row: NodeId, value: NodeId) -> i32 {
        let way = self.lineage(value).take_while(|&node| node != row);
        let is_choice = |&node: &NodeId| self[node].parent.is_some_and(|parent| self[parent].children.len() > 1);
        way.filter(|&node| !self[node].holds_rows).filter(is_choice).count().max(1) as i32
    }

    /// Gives each child table of `table` its identifiers. `inherited` are those that it has from its own parent.
    pub(super) fn carry_identifiers(&self, row: NodeId, table: &mut UnnamedTable, inherited: &[UnnamedField]) {
        let own = self.identifiers(row, table.fields.iter()).into_iter().map(|it| prefixed(it, self.name_for(row)));
        let own: Vec<UnnamedField> = own.collect();
        let identifiers = if own.is_empty() { inherited } else { &own };
        for child in &mut table.children {
            let carried: Vec<UnnamedField> = identifiers.iter().map(|it| seen_from(&child.path.back, it)).collect();
            let Some(child_row) = child.path.end else { continue };
            self.carry_identifiers(child_row, &mut child.table, &carried);
            if let Role::TreeNode { name, .. } = &self[child_row].role {
                self.add_link_to_parent(child_row, &mut child.table, &format!("ancestor::{name}[1]"));
            }
            child.table.fields.splice(..0, carried);
        }
    }

    /// Adds the identifier of the record around each row of a tree: `parent_id`.
    pub(super) fn add_link_to_parent(&self, row: NodeId, table: &mut UnnamedTable, way_up: &str) {
        let identifier = self
            .identifiers(row, table.fields.iter())
            .first()
            .map(|&it| UnnamedField { words: vec![format!("parent_{}", it.last_word())], ..it.clone() });
        table.fields.extend(identifier.map(|it| optional(seen_from(way_up, &it))));
    }

    /// Gives a table without a parent what says where each of its rows stood.
    pub(super) fn add_identifiers(
        &self,
        table: &mut UnnamedTable,
        records: &Records,
        tables: &Tables,
        holders: &[Draft],
    ) {
        let mut carried = Vec::new();
        for (holder, draft) in tables.holders.iter().zip(holders).filter(|&(holder, _)| holder != records) {
            if let Some(way) = self.way_up(records, holder) {
                let of_main_rows = self.way_to_main_rows_only(records, holder, tables);
                let is_shared =
                    |it: &UnnamedField| of_main_rows.as_ref().is_none_or(|way| !it.field.position.starts_with(way));
                carried.extend(self.identifiers_of(holder, draft, is_shared).iter().map(|it| way.to(it)));
            }
        }
        carried.extend(self.place_of(records, tables));
        carried.retain(|new| table.fields.iter().all(|own| own.field.position != new.field.position));
        table.fields.splice(..0, carried);
    }

    /// The path from a holder to the element that has the main rows and not these. Its values are not about these:
    /// the number of a journal is not that of the customers beside it.
    fn way_to_main_rows_only(&self, records: &Records, holder: &Records, tables: &Tables) -> Option<String> {
        let mut way: Vec<NodeId> =
            self.lineage(tables.main.nodes[0]).take_while(|it| !holder.nodes.contains(it)).collect();
        way.reverse();
        let parting = way.iter().position(|&node| self.lineage(records.nodes[0]).all(|above| above != node))?;
        Some(way[..=parting].iter().map(|&node| format!("{}/", self[node].name)).collect())
    }

    /// What identifies a group or the document, among those of its values that `fit`, named for another table.
    pub(super) fn identifiers_of(
        &self,
        holder: &Records,
        draft: &Draft,
        fit: impl Fn(&UnnamedField) -> bool,
    ) -> Vec<UnnamedField> {
        let outline = &draft.outline;
        let row = outline.roots()[0];
        let is_document = self[holder.nodes[0]].parent.is_none();
        // The file tells documents apart already, so only a number that people know them by is worth a column.
        let is_number = |it: &&UnnamedField| {
            let is_in_sheet = outline.named_group(it.node).is_some();
            !it.field.optional
                && !is_in_sheet
                && matches!(outline.meaning_of(it), Meaning::Id | Meaning::Number | Meaning::Account)
        };
        let identifiers =
            outline.identifiers(row, draft.values().filter(|it| fit(it) && (!is_document || is_number(it))));
        let most = if is_document { 1 } else { identifiers.len() };
        identifiers.into_iter().take(most).map(|it| prefixed(it, outline.name_for(row))).collect()
    }

    /// For rows in several places, a field with the name of the nearest ancestor that tells them apart.
    /// There is none where they differ only in the groups or rows that they are in, which they name already.
    pub(super) fn place_of(&self, records: &Records, tables: &Tables) -> Option<UnnamedField> {
        let tops = self.outermost(records.nodes.clone());
        let is_group =
            |node: NodeId| tables.holders.iter().any(|it| it.nodes.contains(&node)) && self[node].parent.is_some();
        let way = |row: NodeId| {
            self.lineage(row).skip(1).filter(|&it| !is_group(it)).map(|it| &self[it].name).collect::<Vec<_>>()
        };
        let is_folder_way = |&row: &NodeId| {
            way(row).iter().all(|name| way(tops[0]).contains(name))
                && way(tops[0]).iter().all(|name| way(row).contains(name))
        };
        if tops.iter().all(is_folder_way) {
            return None;
        }
        let names_at = |level: usize| {
            let names = tops.iter().map(|&row| self.lineage(row).nth(level).map(|above| &self[above].name));
            names.collect::<foldhash::HashSet<_>>().len()
        };
        let level = (1..self.depth(tops[0])).rev().max_by_key(|&level| names_at(level))?;
        Some(optional(UnnamedField::computed(tops[0], "place", &format!("{}name()", "../".repeat(level)))))
    }
}

/// The field under a name that says whose it is: `invoice_no` or `Contact_Name`, but `InvoiceNumber` as it stands.
fn prefixed(unnamed: &UnnamedField, row: &str) -> UnnamedField {
    let name = unnamed.last_word();
    let owner = unnamed.words.iter().rev().nth(1).map_or(row, String::as_str);
    let says_whose = words_of(name).len() > 1 || name == owner;
    let word = if says_whose { name.into() } else { format!("{owner}_{name}") };
    UnnamedField { words: vec![row.into(), word], is_outside: true, ..unnamed.clone() }
}

/// The field as another table reads it, from whose rows this path leads to the field's row.
pub(super) fn seen_from(way_up: &str, unnamed: &UnnamedField) -> UnnamedField {
    let position = match unnamed.field.position.as_str() {
        // `..` would be all that is in the element, and so the rows too.
        "." => format!("{way_up}/text()"),
        position => format!("{way_up}/{position}"),
    };
    UnnamedField { field: Field { position, ..unnamed.field.clone() }, ..unnamed.clone() }
}

pub(super) fn optional(mut unnamed: UnnamedField) -> UnnamedField {
    unnamed.field.optional = true;
    unnamed
}

fn is_technical(name: &str) -> bool {
    let is_count = ["numberof", "nbof"].iter().any(|start| name.to_lowercase().starts_with(start));
    let is_version = |word: &String| VERSION_STARTS.iter().any(|start| word.starts_with(start));
    has_word(name, &TECHNICAL_WORDS) || is_count || words_of(name).iter().any(is_version)
}

fn is_address(text: &str) -> bool {
    ["http:", "https:", "urn:"].iter().any(|scheme| text.starts_with(scheme))
}

/// The currencies that most documents have. For the others, the name must say it.
fn is_currency(text: &str) -> bool {
    const USUAL: &str =
        "EUR USD GBP CHF JPY CNY CAD AUD NZD SEK NOK DKK PLN CZK HUF RON RUB TRY INR BRL MXN ZAR SGD HKD KRW";
    USUAL.split(' ').any(|code| code == text)
}

fn is_code(text: &str) -> bool {
    const MIN_CODE_LENGTH: usize = 4;
    let has = |test: fn(&u8) -> bool| text.as_bytes().iter().any(test);
    text.len() >= MIN_CODE_LENGTH && !text.contains(' ') && has(u8::is_ascii_digit) && has(u8::is_ascii_uppercase)
}
