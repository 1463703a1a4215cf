//! What a schema says about each path that some documents use: its type, and whether it repeats.

use foldhash::HashMap;
use xsd_schema::{
    ComplexTypeKey, SchemaSet, TypeKey, XmlTypeCode,
    compiler::inspect::{AuthoredKind, AuthoredNode},
    parser::frames::{Compositor, SimpleTypeVariety},
};

use super::{
    compile::CompiledSchema,
    names::{ExpandedName, clark_notation},
};
use crate::{
    step::{Field, Type},
    value::{Converter, Matches},
};

/// An element or attribute of the documents, as the schema declares it.
#[derive(Clone, Debug, PartialEq)]
pub struct Declaration {
    /// The index of the element that holds it, which comes earlier.
    pub parent: Option<usize>,
    pub uri: String,
    pub local: String,
    pub is_attribute: bool,
    /// A field of the declared type, or a String if the values do not all fit one.
    /// `None` where the schema leaves the type open.
    pub typed: Option<Field>,
    pub repeats: bool,
}

/// The most decimals taken from `fractionDigits`, which leaves a Decimal room before its point.
const MAX_DECIMALS: u32 = 19;
/// Paths beyond this many are not followed: discovery refuses such documents.
const MAX_PATHS: usize = 1 << 20;
/// Values are tried together, once there are this many of them or of their bytes.
const MAX_UNTRIED_VALUES: usize = 1024;
const MAX_UNTRIED_BYTES: usize = 64 << 10;
/// How far occurrences are counted: more than once is all that matters.
const MANY: u32 = 2;

/// A path that the documents use.
struct SeenPath {
    declaration: Declaration,
    /// The type of the last node with this path. `xsi:type` can change it.
    schema_type: Option<TypeKey>,
    /// The fields that fit the type and every value tried, the best first. `None` if the type is open.
    fitting: Option<Vec<Field>>,
    untried: Matches,
}

#[derive(PartialEq, Eq, Hash)]
struct PathKey {
    parent: Option<usize>,
    name: ExpandedName,
    is_attribute: bool,
}

/// How often each child may stand, up to [`MANY`], by its name in [`clark_notation`].
type Occurrences = HashMap<String, u32>;

/// Follows a validation, and notes each path that it meets.
pub struct DeclarationCollector<'a> {
    compiled: &'a CompiledSchema,
    paths: Vec<SeenPath>,
    indices: HashMap<PathKey, usize>,
    /// The path of each open element, unless it is beyond [`MAX_PATHS`].
    open: Vec<Option<usize>>,
    /// By the parent's type.
    occurrences: HashMap<ComplexTypeKey, Occurrences>,
}

impl<'a> DeclarationCollector<'a> {
    pub fn new(compiled: &'a CompiledSchema) -> DeclarationCollector<'a> {
        DeclarationCollector {
            compiled,
            paths: Vec::new(),
            indices: HashMap::default(),
            open: Vec::new(),
            occurrences: HashMap::default(),
        }
    }

    pub fn start(&mut self, name: ExpandedName, schema_type: Option<TypeKey>) {
        let index = self.path_index(name, false, schema_type);
        self.open.push(index);
    }

    pub fn attribute(&mut self, name: ExpandedName, schema_type: Option<TypeKey>, value: &str) {
        if let Some(index) = self.path_index(name, true, schema_type) {
            self.paths[index].add_value(value);
        }
    }

    pub fn text(&mut self, text: &str) {
        if let Some(&Some(index)) = self.open.last() {
            self.paths[index].add_value(text);
        }
    }

    pub fn end(&mut self) {
        self.open.pop();
    }

    pub fn end_document(&mut self) {
        self.open.clear();
    }

    pub fn declarations(self) -> Vec<Declaration> {
        let declaration = |mut path: SeenPath| {
            path.try_values();
            // If no field is left, the default one is a String.
            let typed = path.fitting.map(|fitting| fitting.into_iter().next().unwrap_or_default());
            Declaration { typed, ..path.declaration }
        };
        self.paths.into_iter().map(declaration).collect()
    }

    /// The index of the path of a node in the innermost open element, if that path is followed.
    fn path_index(&mut self, name: ExpandedName, is_attribute: bool, schema_type: Option<TypeKey>) -> Option<usize> {
        let set = self.compiled.borrow_owner();
        let parent = match self.open.last() {
            None => None,
            Some(Some(parent)) => Some(*parent),
            Some(None) => return None,
        };
        let key = PathKey { parent, name, is_attribute };
        if let Some(&index) = self.indices.get(&key) {
            self.paths[index].set_type(set, schema_type);
            return Some(index);
        }
        if self.paths.len() == MAX_PATHS {
            return None;
        }
        let declaration = Declaration {
            parent,
            uri: name.uri.map(|uri| set.name_table.resolve(uri)).unwrap_or_default(),
            local: set.name_table.resolve(name.local),
            is_attribute,
            typed: None,
            repeats: !is_attribute && parent.is_some_and(|parent| self.repeats(self.paths[parent].schema_type, name)),
        };
        let index = self.paths.len();
        let fitting = candidate_fields(set, schema_type);
        self.indices.insert(key, index);
        self.paths.push(SeenPath { declaration, schema_type, fitting, untried: Matches::default() });
        Some(index)
    }

    /// Whether `child` may stand more than once in an element of the type `parent`.
    fn repeats(&mut self, parent: Option<TypeKey>, child: ExpandedName) -> bool {
        let Some(TypeKey::Complex(parent)) = parent else { return false };
        let counts = self.occurrences.entry(parent).or_insert_with(|| {
            let report = self.compiled.borrow_dependent().describe_content_model(parent);
            let sections = report.iter().flat_map(|report| &report.authored.sections);
            combine(sections.filter_map(|section| section.root.as_ref()), |a, b| a + b)
        });
        counts.get(&clark_notation(self.compiled.borrow_owner(), child)).is_some_and(|&count| count > 1)
    }
}

impl SeenPath {
    /// Notes the type of another node with this path. If that calls for another kind of field, the type is open.
    fn set_type(&mut self, set: &SchemaSet, schema_type: Option<TypeKey>) {
        if self.schema_type == schema_type {
            return;
        }
        self.schema_type = schema_type;
        let widest = |fields: &Option<Vec<Field>>| fields.as_ref().map(|fields| fields.last().map(|field| field.kind));
        if widest(&self.fitting) != widest(&candidate_fields(set, schema_type)) {
            self.fitting = None;
        }
    }

    fn add_value(&mut self, value: &str) {
        let Some(fitting) = self.fitting.as_mut().filter(|fitting| !fitting.is_empty()) else { return };
        // A Decimal gets as many decimals as the longest fraction has.
        if let [Field { kind: Type::Decimal, precision: Some(decimals), .. }] = fitting.as_mut_slice() {
            let written = value.trim_end().split_once('.').map_or(0, |(_, fraction)| fraction.len());
            *decimals = (*decimals).max(written as u32);
        }
        // A Date would take the day and drop its zone.
        fitting.retain(|field| field.kind != Type::Date || value.trim().len() <= "2024-01-31".len());
        self.untried.push(value, self.untried.list().len(), 0);
        if self.untried.list().len() == MAX_UNTRIED_VALUES || self.untried.text().len() > MAX_UNTRIED_BYTES {
            self.try_values();
        }
    }

    /// A valid value may still not fit: an `xs:integer` has no limit, and an `xs:dateTime` may be finer than ours.
    fn try_values(&mut self) {
        let values = std::mem::take(&mut self.untried);
        let converts = |converter: Converter| {
            let mut bad = Vec::new();
            converter.convert(values.clone(), values.list().len(), &mut bad);
            bad.is_empty()
        };
        if let Some(fitting) = &mut self.fitting {
            fitting.retain(|field| Converter::new(field).is_ok_and(converts));
        }
    }
}

/// The fields other than a String that may hold a type's values, or `None` if the type leaves that open.
fn candidate_fields(set: &SchemaSet, schema_type: Option<TypeKey>) -> Option<Vec<Field>> {
    let of = |kind| Field { kind, ..Field::default() };
    let decimal = |decimals| Field { precision: Some(decimals), ..of(Type::Decimal) };
    let mut schema_type = schema_type?;
    let mut decimals = None;
    // It goes from each type to its base, as far as one that is built in. The first `fractionDigits` counts.
    loop {
        schema_type = match schema_type {
            TypeKey::Complex(key) if set.is_any_type(TypeKey::Complex(key)) => return None,
            TypeKey::Complex(key) => {
                let complex = &set.arenas.complex_types[key];
                complex.resolved_simple_content_type.or(complex.resolved_base_type)?
            }
            TypeKey::Simple(key) => {
                let simple = &set.arenas.simple_types[key];
                decimals = decimals.or(simple.facets.fraction_digits.as_ref().map(|facet| facet.value));
                return Some(match (set.get_type_code(key), simple.variety) {
                    (Some(XmlTypeCode::AnySimpleType), _) | (None, SimpleTypeVariety::Union) => return None,
                    (Some(XmlTypeCode::Decimal), _) => vec![decimal(decimals.unwrap_or(0).min(MAX_DECIMALS))],
                    (Some(XmlTypeCode::Float | XmlTypeCode::Double), _) => vec![of(Type::Number)],
                    (Some(XmlTypeCode::Boolean), _) => vec![of(Type::Boolean)],
                    (Some(XmlTypeCode::Date), _) => vec![of(Type::Date)],
                    (Some(XmlTypeCode::DateTime), _) => vec![of(Type::Timestamp), of(Type::Instant)],
                    (Some(_), _) if is_integer(set, key) => vec![of(Type::Integer), decimal(0)],
                    (Some(_), _) | (None, SimpleTypeVariety::List) => Vec::new(),
                    (None, SimpleTypeVariety::Atomic) => {
                        schema_type = simple.resolved_base_type?;
                        continue;
                    }
                });
            }
        };
    }
}

fn is_integer(set: &SchemaSet, schema_type: xsd_schema::SimpleTypeKey) -> bool {
    set.get_built_in_simple_type_by_code(XmlTypeCode::Integer)
        .is_some_and(|integer| set.derives_from(schema_type, integer))
}

/// How often a particle lets each element stand. A particle is an element, a sequence or a choice.
///
/// A sequence adds up its children and a choice takes their greatest:
/// `a` repeats in `(a, b, a)` but not in `(a | (b, a))`.
fn occurrences(particle: &AuthoredNode) -> Occurrences {
    let mut counts = match &particle.kind {
        AuthoredKind::Element(element) => {
            element.substitutable.iter().chain([&element.name]).map(|name| (name.clone(), 1)).collect()
        }
        AuthoredKind::Choice => combine(particle.children.iter(), u32::max),
        AuthoredKind::GroupRef(group) if group.compositor == Some(Compositor::Choice) => {
            combine(particle.children.iter(), u32::max)
        }
        _ => combine(particle.children.iter(), |a, b| a + b),
    };
    let times = particle.max_occurs.unwrap_or(MANY);
    for count in counts.values_mut() {
        *count = count.saturating_mul(times).min(MANY);
    }
    counts
}

/// The occurrences of several particles, where `both` joins two counts of one name.
fn combine<'p>(particles: impl Iterator<Item = &'p AuthoredNode>, both: fn(u32, u32) -> u32) -> Occurrences {
    let mut counts = HashMap::default();
    for (name, count) in particles.flat_map(occurrences) {
        counts.entry(name).and_modify(|sum| *sum = both(*sum, count)).or_insert(count);
    }
    counts
}
