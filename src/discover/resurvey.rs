//! A second survey, for documents in which the data says what an element is.
//!
//! The first survey goes by tags alone, so all the cells of a sheet are one path. Where its outline shows such a
//! shape, the files are read again, and the elements of that path are *split* into variants, each with its own facts:
//!
//! ```text
//! <Row><Cell>Oak</Cell><Cell>7</Cell></Row>     Row/Cell[1] is text, and Row/Cell[2] a number
//! <key>Year</key><integer>2001</integer>        key[.='Year']/following-sibling::*[1] is a number
//! ```

use std::sync::Arc;

use foldhash::HashMap;

use super::{
    NodeId, Outline,
    facts::MAX_KEYS,
    keys::is_fit_for_key,
    paths::DOCUMENT,
    surveyor::{Surveyor, is_nil},
    tally::SurveyChunk,
};
use crate::{
    Error, Result,
    step::Context,
    xml::{self, ChunkListener, CurrentTag, ElementKind, LineIndex, Listener, Tag, TextPiece},
    xpath::{self, Name},
};

/// Groups with more names than this are records, and get no table each.
pub const MAX_NAMED_GROUPS: usize = 256;

/// How the elements of one node of the first outline are told apart.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Split {
    /// By their number among their siblings, up to this one.
    ByPlace(u32),
    /// By their column in a sheet, which may have gaps.
    ByColumn,
    /// By the value of this attribute.
    ByAttribute(NodeId),
    /// This is a key, which names the element after it.
    Key,
    /// By the key before them.
    ByKey,
}

pub type Splits = HashMap<NodeId, Split>;

/// Some of the elements that have one name in one parent.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub enum Variant {
    #[default]
    All,
    Nth(u32),
    /// All but the first so many.
    After(u32),
    /// Those before the one with this number.
    Before(u32),
    Column(u32),
    /// Those whose attribute, as a step spells it, has this value.
    Named {
        attribute: Arc<str>,
        value: Arc<str>,
    },
    /// The element after the key with this text. The path has the name of the keys, as the next two have.
    Entry(Arc<str>),
    /// The same, where that element is `<true/>` or `<false/>`. Its name counts as its text.
    TruthEntry(Arc<str>),
    /// The element after a key that would make no name for a column, or is one too many.
    OtherEntry,
    /// All elements with a digit in their name, where those are too many to tell apart. The path's name is `*`.
    Numbered,
}

impl Variant {
    /// What a step writes after the elements' name to choose these.
    pub fn choice(&self) -> String {
        // A text such as `${home}` is no variable of the step.
        let quoted = |text: &str| Context::literal(&xpath::literal(text));
        match self {
            Variant::All => String::new(),
            Variant::Nth(number) => format!("[{number}]"),
            Variant::After(count) => format!("[position()>{count}]"),
            Variant::Before(number) => format!("[position()<{number}]"),
            Variant::Column(number) => format!("[column()={number}]"),
            Variant::Named { attribute, value } => format!("[{attribute}={}]", quoted(value)),
            Variant::Entry(key) => format!("[.={}]/following-sibling::*[1]", quoted(key)),
            Variant::TruthEntry(key) => {
                format!("[.={}]/following-sibling::*[1][self::true or self::false]/name()", quoted(key))
            }
            Variant::Numbered => "[translate(local-name(), '0123456789', '') != local-name()]".into(),
            Variant::OtherEntry => "/following-sibling::*[1]".into(),
        }
    }

    /// The text in the data that names these elements.
    pub fn label(&self) -> Option<&str> {
        match self {
            Variant::Named { value: text, .. } | Variant::Entry(text) | Variant::TruthEntry(text) => Some(text),
            _ => None,
        }
    }

    pub fn number(&self) -> Option<u32> {
        if let Variant::Nth(number) | Variant::Column(number) = *self { Some(number) } else { None }
    }

    pub fn is_entry(&self) -> bool {
        matches!(self, Variant::Entry(_) | Variant::TruthEntry(_) | Variant::OtherEntry)
    }
}

/// What to do at a tag. `name` is an index in [`Resurveyor::names`], and the others count the tag's attributes.
#[derive(Clone, Copy)]
pub enum ResurveyAction {
    Start { name: u32, telling: Option<u32>, span: Option<Span> },
    Attribute { name: u32, index: u32 },
    End,
}

/// The attribute that makes a cell wider, and how many columns its number leaves out.
#[derive(Clone, Copy)]
pub struct Span {
    index: u32,
    uncounted: u32,
}

/// The name of an element or attribute at one node of the first outline.
#[derive(Clone, Default, PartialEq, Eq, Hash)]
struct KnownName {
    /// `None` past the end of a sample.
    node: Option<NodeId>,
    is_attribute: bool,
    qualified: String,
    local: String,
    uri: String,
}

#[derive(Default)]
struct OpenElement {
    /// `None` for a key, which is no node of its own.
    path: Option<usize>,
    /// For each node that is split by place or by column, the last number that it has taken.
    numbers: Vec<(NodeId, u32)>,
    /// Of its text so far.
    checksum: u64,
}

/// Tells a [`Surveyor`] of each element as the variant that it is.
pub struct Resurveyor<'a> {
    first: &'a Outline,
    splits: &'a Splits,
    surveyor: Surveyor<'a>,
    /// An element's kind is its index here.
    names: Vec<KnownName>,
    split_of_name: Vec<Option<Split>>,
    indices: HashMap<KnownName, u32>,
    /// By the parent's path, the name and the variant.
    paths: HashMap<(usize, u32, Variant), usize>,
    /// How many variants that the data names each path has among its children.
    named_children: HashMap<usize, usize>,
    open: Vec<OpenElement>,
    /// The name and the text of the latest key.
    key: (u32, String),
    /// Why the survey cannot go on.
    error: Option<Error>,
}

impl<'a> Resurveyor<'a> {
    pub fn new(first: &'a Outline, splits: &'a Splits, surveyor: Surveyor<'a>) -> Resurveyor<'a> {
        Resurveyor {
            first,
            splits,
            surveyor,
            names: vec![KnownName::default()],
            split_of_name: vec![None],
            indices: HashMap::default(),
            paths: HashMap::default(),
            named_children: HashMap::default(),
            open: Vec::new(),
            key: Default::default(),
            error: None,
        }
    }

    /// The index of a name among the children of an element.
    fn index_of(&mut self, parent: ElementKind, name: &Name, is_attribute: bool) -> u32 {
        let first = self.first;
        let siblings = match self.names[parent as usize].node {
            Some(parent) => &first[parent].children,
            None if parent == xml::DOCUMENT => first.roots(),
            None => &[],
        };
        let is_namesake = |&node: &NodeId| {
            first.rules.are_namesakes(&first[node].local, name.local) && first[node].is_attribute() == is_attribute
        };
        let node = siblings.iter().copied().filter(is_namesake).min_by_key(|&node| first[node].uri != name.uri);
        let Name { qualified, local, uri } = *name;
        let known = KnownName { node, is_attribute, qualified: qualified.into(), local: local.into(), uri: uri.into() };
        *self.indices.entry(known).or_insert_with_key(|known| {
            self.names.push(known.clone());
            self.split_of_name.push(node.and_then(|node| self.splits.get(&node).copied()));
            self.names.len() as u32 - 1
        })
    }

    fn start(&mut self, mut name: u32, telling: Option<&str>, width: u32) -> Result<()> {
        let Some(parent) = self.open_path() else {
            self.open.push(OpenElement::default());
            return Ok(());
        };
        let mut truth = None;
        let variant = match self.split_of_name[name as usize] {
            None => Variant::All,
            Some(Split::ByPlace(last)) => match self.take_number(name, None, 1) {
                number if number <= last => Variant::Nth(number),
                _ => Variant::After(last),
            },
            Some(Split::ByColumn) => Variant::Column(self.take_number(name, telling, width)),
            Some(Split::ByAttribute(attribute)) => self.named_variant(parent, name, attribute, telling)?,
            Some(Split::Key) => {
                self.key = (name, String::new());
                self.open.push(OpenElement::default());
                return Ok(());
            }
            Some(Split::ByKey) => {
                truth = ["true", "false"].into_iter().find(|&truth| truth == self.names[name as usize].local);
                name = self.key.0;
                self.entry_variant(parent, truth.is_some())
            }
        };
        let path = self.path(parent, name, variant)?;
        self.surveyor.start_element(path);
        if let Some(truth) = truth {
            self.surveyor.text(truth);
        }
        self.open.push(OpenElement { path: Some(path), ..OpenElement::default() });
        Ok(())
    }

    fn open_path(&self) -> Option<usize> {
        self.open.last().map_or(Some(DOCUMENT), |element| element.path)
    }

    /// The number of an element that is so many columns wide: the one that it states, or else the next.
    fn take_number(&mut self, name: u32, stated: Option<&str>, width: u32) -> u32 {
        let (Some(node), Some(parent)) = (self.names[name as usize].node, self.open.last_mut()) else { return 1 };
        let index = parent.numbers.iter().position(|&(other, _)| other == node).unwrap_or_else(|| {
            parent.numbers.push((node, 0));
            parent.numbers.len() - 1
        });
        let last = &mut parent.numbers[index].1;
        let number = stated.and_then(|text| text.trim().parse().ok()).unwrap_or(last.saturating_add(1));
        *last = number.saturating_add(width.saturating_sub(1));
        number
    }

    fn named_variant(&mut self, parent: usize, name: u32, attribute: NodeId, value: Option<&str>) -> Result<Variant> {
        let attribute = self.first[attribute].name.as_str().into();
        let variant =
            value.filter(|value| is_fit_for_key(value)).map(|it| Variant::Named { attribute, value: it.into() });
        let variant = variant.filter(|variant| self.admits(parent, name, variant, MAX_NAMED_GROUPS));
        variant.ok_or_else(|| Error::new("the groups cannot be told apart by their names"))
    }

    fn entry_variant(&mut self, parent: usize, is_truth: bool) -> Variant {
        let (name, text) = &self.key;
        if !is_fit_for_key(text) || !text.contains(char::is_alphabetic) {
            return Variant::OtherEntry;
        }
        let variant = if is_truth { Variant::TruthEntry } else { Variant::Entry }(text.as_str().into());
        if self.admits(parent, *name, &variant, MAX_KEYS) { variant } else { Variant::OtherEntry }
    }

    /// Whether a variant that the data names is known, or its parent has room for it.
    fn admits(&mut self, parent: usize, name: u32, variant: &Variant, most: usize) -> bool {
        if self.paths.contains_key(&(parent, name, variant.clone())) {
            return true;
        }
        let count = self.named_children.entry(parent).or_default();
        *count += 1;
        *count <= most
    }

    fn path(&mut self, parent: usize, name: u32, variant: Variant) -> Result<usize> {
        let key = (parent, name, variant);
        if let Some(&path) = self.paths.get(&key) {
            return Ok(path);
        }
        let KnownName { qualified, local, uri, is_attribute, .. } = &self.names[name as usize];
        let path = self.surveyor.path_number(parent, &Name { qualified, local, uri }, *is_attribute, &key.2)?;
        self.paths.insert(key, path);
        Ok(path)
    }

    fn carry_out(&mut self, action: ResurveyAction, tag: &CurrentTag) -> Result<()> {
        let value = |index: u32| tag.attribute(index as usize).text();
        match action {
            ResurveyAction::Start { name, telling, span } => {
                let width = |span: Span| value(span.index).trim().parse::<u32>().ok()?.checked_add(span.uncounted);
                self.start(name, telling.map(value), span.and_then(width).unwrap_or(1))?;
            }
            ResurveyAction::Attribute { name, index } => {
                if let Some(element) = self.open_path() {
                    let path = self.path(element, name, Variant::All)?;
                    self.surveyor.attribute(path, value(index));
                    self.surveyor.note_checksum(path, checksum(0, value(index)));
                }
            }
            ResurveyAction::End => {
                if let Some(OpenElement { path: Some(path), checksum, .. }) = self.open.pop() {
                    self.surveyor.note_checksum(path, checksum);
                    self.surveyor.end_element();
                }
            }
        }
        Ok(())
    }
}

impl Listener for Resurveyor<'_> {
    type TagAction = ResurveyAction;
    type TextAction = ();

    fn plan_start(&mut self, parent: ElementKind, tag: &Tag, actions: &mut Vec<ResurveyAction>) -> Result<ElementKind> {
        let name = self.index_of(parent, &tag.name, false);
        let find = |local: &str| tag.attributes.iter().position(|name| name.local == local).map(|index| index as u32);
        let (telling, span) = match self.split_of_name[name as usize] {
            Some(Split::ByAttribute(attribute)) => {
                let wanted = &self.first[attribute];
                let is_wanted = |name: &Name| name.local == wanted.local && name.uri == wanted.uri;
                (tag.attributes.iter().position(is_wanted).map(|index| index as u32), None)
            }
            Some(Split::ByColumn) => {
                let span = |local, uncounted| find(local).map(|index| Span { index, uncounted });
                (find("Index"), span("MergeAcross", 1).or(span("colspan", 0)))
            }
            _ => (None, None),
        };
        actions.push(ResurveyAction::Start { name, telling, span });
        for (index, attribute) in (0..).zip(tag.attributes).filter(|(_, attribute)| !is_nil(attribute)) {
            actions.push(ResurveyAction::Attribute { name: self.index_of(name, attribute, true), index });
        }
        Ok(name)
    }

    fn plan_end(&mut self, _: ElementKind, actions: &mut Vec<ResurveyAction>) {
        actions.push(ResurveyAction::End);
    }

    fn plan_text(&mut self, _: ElementKind) -> Option<()> {
        Some(())
    }

    fn wants_blanks(&self, _: ElementKind) -> bool {
        false
    }

    fn on_tag(&mut self, action: ResurveyAction, tag: &CurrentTag) {
        if self.error.is_none() {
            self.error = self.carry_out(action, tag).err();
        }
    }

    fn on_text(&mut self, (): (), piece: TextPiece) {
        let Some(element) = self.open.last_mut().filter(|_| self.error.is_none()) else { return };
        if element.path.is_some() {
            element.checksum = checksum(element.checksum, piece.text());
            self.surveyor.text(piece.text());
        } else {
            self.key.1.push_str(piece.text());
        }
    }
}

/// Goes on with the checksum of a text, which is the same however the text was cut into pieces or indented.
fn checksum(so_far: u64, text: &str) -> u64 {
    const FNV_PRIME: u64 = 0x100_0000_01b3;
    let visible = text.bytes().filter(|byte| !byte.is_ascii_whitespace());
    visible.fold(so_far, |sum, byte| (sum ^ u64::from(byte)).wrapping_mul(FNV_PRIME))
}

impl ChunkListener for Resurveyor<'_> {
    type Chunk = SurveyChunk;

    fn begin(&mut self, document: usize, _: &[ElementKind]) {
        self.open.clear();
        self.surveyor.begin(document, &[]);
    }

    fn end(&mut self, outcome: Result<u64>, lines: &mut LineIndex) {
        self.surveyor.end(outcome, lines);
    }

    fn take(&mut self, lines: &mut LineIndex) -> SurveyChunk {
        let chunk = self.surveyor.take(lines);
        SurveyChunk { fatal: self.error.clone().or(chunk.fatal), ..chunk }
    }

    /// What an element is depends on the siblings before it.
    fn may_cut_before(&self, _: ElementKind) -> bool {
        false
    }
}
