//! What a schema says about each path that some documents use: its type, and whether it repeats.

use foldhash::HashMap;
use xsd_schema::{
    ComplexTypeKey, SchemaSet, TypeKey, XmlTypeCode,
    compiler::inspect::{AuthoredKind, AuthoredNode},
    parser::frames::{Compositor, SimpleTypeVariety},
};

use super::{
    compile::Compiled,
    names::{Expanded, clark},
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
const MOST_DECIMALS: u32 = 19;
/// Paths beyond this many are not followed: discovery refuses such documents.
const MOST_PATHS: usize = 1 << 20;

struct Path {
    declaration: Declaration,
    /// The type of the last node with this path. `xsi:type` can change it.
    kind: Option<TypeKey>,
    /// The fields that fit the type and every value tried, the best first.
    fitting: Option<Vec<Field>>,
    untried: Matches,
}

/// Follows a validation, and notes each path that it meets.
pub struct Observer<'a> {
    compiled: &'a Compiled,
    paths: Vec<Path>,
    /// By parent, name, and whether it is an attribute.
    indices: HashMap<(Option<usize>, Expanded, bool), usize>,
    open: Vec<Option<usize>>,
    /// How often each child may stand in an element of some type, counted up to two.
    occurrences: HashMap<ComplexTypeKey, HashMap<String, u32>>,
}

impl<'a> Observer<'a> {
    pub fn new(compiled: &'a Compiled) -> Observer<'a> {
        let (indices, occurrences) = Default::default();
        Observer { compiled, paths: Vec::new(), indices, open: Vec::new(), occurrences }
    }

    pub fn start(&mut self, name: Expanded, kind: Option<TypeKey>) {
        let index = self.path(name, false, kind);
        self.open.push(index);
    }

    pub fn attribute(&mut self, name: Expanded, kind: Option<TypeKey>, value: &str) {
        if let Some(index) = self.path(name, true, kind) {
            self.paths[index].add(value);
        }
    }

    pub fn text(&mut self, text: &str) {
        if let Some(&Some(index)) = self.open.last() {
            self.paths[index].add(text);
        }
    }

    pub fn end(&mut self) {
        self.open.pop();
    }

    pub fn end_document(&mut self) {
        self.open.clear();
    }

    pub fn declarations(self) -> Vec<Declaration> {
        let declaration = |mut path: Path| {
            path.try_values();
            let typed = path.fitting.map(|fitting| fitting.into_iter().next().unwrap_or_default());
            Declaration { typed, ..path.declaration }
        };
        self.paths.into_iter().map(declaration).collect()
    }

    fn path(&mut self, name: Expanded, attribute: bool, kind: Option<TypeKey>) -> Option<usize> {
        let (set, parent) = (self.compiled.borrow_owner(), self.open.last().map_or(Some(None), |it| it.map(Some))?);
        if let Some(&index) = self.indices.get(&(parent, name, attribute)) {
            let path = &mut self.paths[index];
            if std::mem::replace(&mut path.kind, kind) != kind {
                let types = |fields: &Option<Vec<Field>>| fields.as_ref().map(|it| it.last().map(|field| field.kind));
                if types(&path.fitting) != types(&fields(set, kind)) {
                    path.fitting = None;
                }
            }
            return Some(index);
        } else if self.paths.len() == MOST_PATHS {
            return None;
        }
        let declaration = Declaration {
            parent,
            uri: name.0.map(|uri| set.name_table.resolve(uri)).unwrap_or_default(),
            local: set.name_table.resolve(name.1),
            is_attribute: attribute,
            typed: None,
            repeats: !attribute && parent.is_some_and(|parent| self.repeats(self.paths[parent].kind, name)),
        };
        self.indices.insert((parent, name, attribute), self.paths.len());
        self.paths.push(Path { declaration, kind, fitting: fields(set, kind), untried: Matches::default() });
        Some(self.paths.len() - 1)
    }

    fn repeats(&mut self, parent: Option<TypeKey>, child: Expanded) -> bool {
        let Some(TypeKey::Complex(parent)) = parent else { return false };
        let counts = self.occurrences.entry(parent).or_insert_with(|| {
            let report = self.compiled.borrow_dependent().describe_content_model(parent);
            let sections = report.iter().flat_map(|report| &report.authored.sections);
            combine(sections.filter_map(|section| section.root.as_ref()), |a, b| a + b)
        });
        counts.get(&clark(self.compiled.borrow_owner(), child)).is_some_and(|&count| count > 1)
    }
}

impl Path {
    fn add(&mut self, value: &str) {
        let Some(fitting) = self.fitting.as_mut().filter(|fitting| !fitting.is_empty()) else { return };
        if let [Field { kind: Type::Decimal, precision: Some(decimals), .. }] = fitting.as_mut_slice() {
            let written = value.trim_end().split_once('.').map_or(0, |(_, fraction)| fraction.len());
            *decimals = (*decimals).max(written as u32);
        }
        // A Date would take the day and drop its zone.
        fitting.retain(|field| field.kind != Type::Date || value.trim().len() <= "2024-01-31".len());
        self.untried.push(value, self.untried.list().len(), 0);
        if self.untried.list().len() == 1024 || self.untried.text().len() > 1 << 16 {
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
fn fields(set: &SchemaSet, kind: Option<TypeKey>) -> Option<Vec<Field>> {
    let of = |kind| Field { kind, ..Field::default() };
    let decimal = |decimals| Field { precision: Some(decimals), ..of(Type::Decimal) };
    let (mut kind, mut decimals) = (kind?, None);
    loop {
        kind = match kind {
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
                    (Some(XmlTypeCode::Decimal), _) => vec![decimal(decimals.unwrap_or(0).min(MOST_DECIMALS))],
                    (Some(XmlTypeCode::Float | XmlTypeCode::Double), _) => vec![of(Type::Number)],
                    (Some(XmlTypeCode::Boolean), _) => vec![of(Type::Boolean)],
                    (Some(XmlTypeCode::Date), _) => vec![of(Type::Date)],
                    (Some(XmlTypeCode::DateTime), _) => vec![of(Type::Timestamp), of(Type::Instant)],
                    (Some(_), _) if is_integer(set, key) => vec![of(Type::Integer), decimal(0)],
                    (Some(_), _) | (None, SimpleTypeVariety::List) => Vec::new(),
                    (None, SimpleTypeVariety::Atomic) => {
                        kind = simple.resolved_base_type?;
                        continue;
                    }
                });
            }
        };
    }
}

fn is_integer(set: &SchemaSet, kind: xsd_schema::SimpleTypeKey) -> bool {
    set.get_built_in_simple_type_by_code(XmlTypeCode::Integer).is_some_and(|integer| set.derives_from(kind, integer))
}

/// How often a particle lets each element stand, counted up to two.
fn occurrences(particle: &AuthoredNode) -> HashMap<String, u32> {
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
    counts.values_mut().for_each(|count| *count = count.saturating_mul(particle.max_occurs.unwrap_or(2)).min(2));
    counts
}

fn combine<'p>(particles: impl Iterator<Item = &'p AuthoredNode>, both: fn(u32, u32) -> u32) -> HashMap<String, u32> {
    let mut counts = HashMap::default();
    for (name, count) in particles.flat_map(occurrences) {
        counts.entry(name).and_modify(|sum| *sum = both(*sum, count)).or_insert(count);
    }
    counts
}
