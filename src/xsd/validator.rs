//! Passes recorded events to the library's validator, and gives one problem for each thing that is wrong.

use std::borrow::Cow;

use foldhash::HashMap;
use xsd_schema::{
    NameId, SchemaSet, TypeKey, XmlTypeCode,
    namespace::{context::NamespaceContextSnapshot, table::well_known},
    parser::location::SourceLocation,
    schema::model::DerivationSet,
    validation::{
        ContentType, ExpectedElement, ValidationError, ValidationRuntime, ValidationSink, ValidationWarning,
        simple::validate_simple_type,
    },
};

use super::{
    compile::CompiledSchema,
    declared::DeclarationCollector,
    defaults::{DefaultsCollector, default_text},
    events::{EventChunk, RecordedName, StringId, XmlEvent},
    names::ExpandedName,
    wording::{element_label, expectation, library_problem},
};
use crate::{Error, error::Place};

/// The rule that an element's children must follow its content model.
const CONTENT_MODEL: &str = "cvc-complex-type.2.4";
/// The rule that an element must be declared.
const DECLARED: &str = "cvc-elt.1";

struct OpenElement {
    name: ExpandedName,
    place: Place,
    schema_type: Option<TypeKey>,
    content: Option<ContentType>,
    /// Whether it has pushed a scope of its own.
    has_scope: bool,
    /// Whether a child was out of place, after which the order of the others means nothing.
    has_misplaced_child: bool,
}

/// A namespace declaration. The default namespace has no prefix, and `xmlns=""` no URI.
struct PrefixDeclaration {
    prefix: Option<NameId>,
    uri: Option<NameId>,
}

struct AttributeValue<'a> {
    name: ExpandedName,
    value: &'a str,
}

/// What the library has reported, and has not been turned into problems yet.
#[derive(Default)]
struct LibraryErrors {
    errors: Vec<ValidationError>,
}

impl ValidationSink for LibraryErrors {
    fn on_error(&mut self, error: ValidationError) {
        self.errors.push(error);
    }

    fn on_warning(&mut self, _: ValidationWarning) {}
}

/// Validates documents one after another.
pub struct DocumentValidator<'a> {
    compiled: &'a CompiledSchema,
    set: &'a SchemaSet,
    runtime: ValidationRuntime<'a, LibraryErrors>,
    /// By [`StringId`].
    strings: Vec<NameId>,
    open: Vec<OpenElement>,
    /// The prefixes above the root, and inside each open element that declares any.
    scopes: Vec<NamespaceContextSnapshot>,
    /// How deep the events are inside an element that is passed over.
    skipped_depth: usize,
    /// For each type that has been met, whether it derives from `xs:base64Binary`.
    is_base64: HashMap<TypeKey, bool>,
    max_problems: usize,
    /// Those of the document being validated.
    pub problems: Vec<Error>,
    /// How many repairs `lenient` made in the last document.
    pub repairs: u64,
    pub collector: Option<DeclarationCollector<'a>>,
    pub defaults: DefaultsCollector,
}

impl<'a> DocumentValidator<'a> {
    /// A validator that looks no further in a document once it has found `max_problems`.
    pub fn new(compiled: &'a CompiledSchema, max_problems: usize) -> DocumentValidator<'a> {
        DocumentValidator {
            compiled,
            set: compiled.borrow_owner(),
            runtime: compiled.borrow_dependent().start_run(LibraryErrors::default()),
            strings: Vec::new(),
            open: Vec::new(),
            scopes: vec![NamespaceContextSnapshot::default()],
            skipped_depth: 0,
            is_base64: HashMap::default(),
            max_problems,
            problems: Vec::new(),
            repairs: 0,
            collector: None,
            defaults: DefaultsCollector::default(),
        }
    }

    /// Prepares for another recorder, which numbers its strings anew, even in the middle of a document.
    pub fn reset(&mut self) {
        self.strings.clear();
        self.end_document();
    }

    /// Gives `finished` the problems of each document that ends in this chunk.
    pub fn validate(&mut self, chunk: EventChunk, mut finished: impl FnMut(Vec<Error>)) {
        self.strings.extend(chunk.new_strings.iter().map(|text| self.set.name_table.add(text)));
        let mut places = chunk.places.into_iter();
        // Those of the start tag that comes next.
        let mut declarations = Vec::new();
        let mut attributes = Vec::new();
        for event in chunk.events {
            let is_validating = self.skipped_depth == 0 && self.problems.len() < self.max_problems;
            match event {
                XmlEvent::Declaration(binding) => {
                    let prefix = self.unless_empty(binding.prefix);
                    declarations.push(PrefixDeclaration { prefix, uri: self.unless_empty(binding.uri) });
                }
                XmlEvent::Attribute { name, value } => {
                    attributes.push(AttributeValue { name: self.expand(name), value: &chunk.text[value] });
                }
                XmlEvent::Start(name) => {
                    let place = places.next().unwrap_or(Place::START);
                    if is_validating {
                        self.start(self.expand(name), place, &declarations, &attributes);
                    } else {
                        self.skipped_depth += 1;
                    }
                    declarations.clear();
                    attributes.clear();
                }
                XmlEvent::Text(range) if is_validating => self.text(&chunk.text[range]),
                XmlEvent::Text(_) => {}
                XmlEvent::End if is_validating => self.end(),
                XmlEvent::End => self.skipped_depth = self.skipped_depth.saturating_sub(1),
                XmlEvent::Finish(outcome) => {
                    self.repairs = *outcome.as_ref().unwrap_or(&0);
                    finished(self.finish(outcome.err()));
                }
            }
        }
    }

    fn unless_empty(&self, string: StringId) -> Option<NameId> {
        let id = self.strings[string as usize];
        if id == well_known::EMPTY { None } else { Some(id) }
    }

    fn expand(&self, name: RecordedName) -> ExpandedName {
        ExpandedName { uri: self.unless_empty(name.uri), local: self.strings[name.local as usize] }
    }

    fn start(
        &mut self,
        name: ExpandedName,
        place: Place,
        declarations: &[PrefixDeclaration],
        attributes: &[AttributeValue],
    ) {
        let has_scope = !declarations.is_empty();
        if has_scope {
            self.scopes.push(scope_within(&self.scopes[self.scopes.len() - 1], declarations));
        }
        self.runtime.set_location(location(place));
        let xsi_type = xsi_value(attributes, well_known::XSI_TYPE);
        let xsi_nil = xsi_value(attributes, well_known::XSI_NIL);
        let scope = &self.scopes[self.scopes.len() - 1];
        let info = self.runtime.validate_element_by_id(name.local, name.uri, xsi_type, xsi_nil, scope);
        let schema_type = info.schema_type;
        let content = info.content_type;
        self.open.push(OpenElement { name, place, schema_type, content, has_scope, has_misplaced_child: false });
        if self.runtime.sink.errors.first().is_some_and(|error| [CONTENT_MODEL, DECLARED].contains(&error.constraint)) {
            return self.out_of_place(name, place);
        }
        // Before any attribute has been seen, the library takes all of them to be absent.
        let default_attributes = || self.runtime.get_default_attributes();
        self.defaults.start(self.set, name, info.element_decl.zip(schema_type), default_attributes);
        if let Some(collector) = &mut self.collector {
            collector.start(name, schema_type);
            // A column's type must hold its defaults too.
            for default in default_attributes() {
                let name = ExpandedName { uri: default.namespace, local: default.local_name };
                collector.attribute(name, default.type_key, &default.value);
            }
            if let Some(text) = info.element_decl.and_then(|declaration| default_text(self.set, declaration)) {
                collector.text(text);
            }
        }
        for attribute in attributes {
            self.attribute(attribute);
        }
        self.runtime.validate_end_of_attributes_novalue();
        self.collect_problems();
    }

    fn attribute(&mut self, &AttributeValue { name, value }: &AttributeValue) {
        let errors_before = self.runtime.sink.errors.len();
        let schema_type = self.runtime.validate_attribute_by_id(name.local, name.uri, value).schema_type;
        // An attribute's type is known only once its value has been judged. So base64 that was refused
        // is tried again without its white space, and then the errors are taken back.
        if self.runtime.sink.errors.len() > errors_before
            && let Some(schema_type) = schema_type
            && self.is_base64(schema_type)
            && validate_simple_type(&without_blanks(value), schema_type, self.set).is_ok()
        {
            self.runtime.sink.errors.truncate(errors_before);
        }
        if let Some(collector) = &mut self.collector {
            collector.attribute(name, schema_type, value);
        }
    }

    /// Reports the element just started as one problem, and passes over it.
    fn out_of_place(&mut self, name: ExpandedName, place: Place) {
        let undeclared = self.runtime.sink.errors[0].constraint == DECLARED;
        self.runtime.validate_end_of_attributes_novalue();
        self.runtime.validate_end_element_novalue();
        self.runtime.sink.errors.clear();
        self.close();
        self.skipped_depth = 1;
        let element = element_label(self.set, name);
        let error = match self.open.last_mut() {
            Some(parent) if parent.has_misplaced_child => return,
            Some(_) if undeclared => Error::new(format!("the schema does not declare the element {element}")),
            Some(parent) => {
                parent.has_misplaced_child = true;
                let parent = self.set.name_table.resolve(parent.name.local);
                let expected = self.runtime.get_expected_elements();
                let remedy = expectation(self.set, name, expected.iter().map(name_of));
                Error::new(format!("the element {element} is not expected here in <{parent}>")).remedy(remedy)
            }
            None => {
                let namespaces = self.set.namespaces.iter();
                let roots = namespaces
                    .flat_map(|(&uri, table)| table.elements.keys().map(move |&local| ExpandedName { uri, local }));
                Error::new(format!("the schema does not declare the root element {element}"))
                    .remedy(expectation(self.set, name, roots))
            }
        };
        self.problems.push(error.at(place));
    }

    fn text(&mut self, text: &str) {
        let Some(&OpenElement { schema_type, place, .. }) = self.open.last() else { return };
        self.runtime.set_location(location(place));
        if text.bytes().all(|byte| byte.is_ascii_whitespace()) {
            self.runtime.validate_whitespace(text);
        } else {
            let is_base64 = schema_type.is_some_and(|schema_type| self.is_base64(schema_type));
            let text = if is_base64 { Cow::Owned(without_blanks(text)) } else { Cow::Borrowed(text) };
            self.runtime.validate_text(&text);
            if let Some(collector) = &mut self.collector {
                collector.text(&text);
            }
        }
        self.collect_problems();
    }

    fn end(&mut self) {
        let Some(&OpenElement { name, place, content, has_misplaced_child, .. }) = self.open.last() else { return };
        // Once the element has ended, the library no longer says what it lacks.
        let may_have_children = matches!(content, Some(ContentType::ElementOnly | ContentType::Mixed));
        let expected = if may_have_children { self.runtime.get_expected_elements() } else { Vec::new() };
        self.runtime.set_location(location(place));
        self.runtime.validate_end_element_novalue();
        if may_have_children
            && let Some(index) = self.runtime.sink.errors.iter().position(|error| error.constraint == CONTENT_MODEL)
        {
            self.runtime.sink.errors.remove(index);
            if !has_misplaced_child {
                let error = Error::new(format!("the element {} ends too early", element_label(self.set, name)));
                self.problems.push(error.at(place).remedy(expectation(self.set, name, expected.iter().map(name_of))));
            }
        }
        self.collect_problems();
        self.close();
        self.defaults.end();
        if let Some(collector) = &mut self.collector {
            collector.end();
        }
    }

    fn close(&mut self) {
        if let Some(closed) = self.open.pop()
            && closed.has_scope
        {
            self.scopes.pop();
        }
    }

    /// Makes the checks that need the whole document, such as those of IDs, and gives all its problems.
    fn finish(&mut self, damage: Option<Error>) -> Vec<Error> {
        if damage.is_none() && self.problems.len() < self.max_problems {
            let failure = self.runtime.end_validation().err();
            self.runtime.sink.errors.extend(failure);
            self.collect_problems();
        }
        self.problems.truncate(self.max_problems);
        self.problems.extend(damage);
        self.end_document()
    }

    /// Prepares for the next document, and gives the problems of this one.
    fn end_document(&mut self) -> Vec<Error> {
        self.runtime = self.compiled.borrow_dependent().start_run(LibraryErrors::default());
        self.open.clear();
        self.scopes.truncate(1);
        self.skipped_depth = 0;
        self.defaults.end_document();
        if let Some(collector) = &mut self.collector {
            collector.end_document();
        }
        std::mem::take(&mut self.problems)
    }

    fn is_base64(&mut self, schema_type: TypeKey) -> bool {
        let set = self.set;
        *self.is_base64.entry(schema_type).or_insert_with(|| {
            let base64 = set.get_built_in_simple_type_by_code(XmlTypeCode::Base64Binary).map(TypeKey::Simple);
            base64.is_some_and(|base64| set.is_type_derived_from(schema_type, base64, DerivationSet::empty()))
        })
    }

    /// Turns what the library has reported into problems.
    #[inline]
    fn collect_problems(&mut self) {
        if !self.runtime.sink.errors.is_empty() {
            self.problems.extend(self.runtime.sink.errors.drain(..).take(self.max_problems).map(library_problem));
        }
    }
}

/// Base64 without its white space, which the standard allows and the library refuses.
fn without_blanks(base64: &str) -> String {
    base64.split_ascii_whitespace().collect()
}

/// The value of the attribute `xsi:local`.
fn xsi_value<'a>(attributes: &[AttributeValue<'a>], local: NameId) -> Option<&'a str> {
    let name = ExpandedName { uri: Some(well_known::XSI_NAMESPACE), local };
    attributes.iter().find(|attribute| attribute.name == name).map(|attribute| attribute.value)
}

/// The prefixes inside an element that declares these.
fn scope_within(outer: &NamespaceContextSnapshot, declarations: &[PrefixDeclaration]) -> NamespaceContextSnapshot {
    let mut scope = outer.clone();
    for &PrefixDeclaration { prefix, uri } in declarations {
        match prefix {
            Some(prefix) => {
                scope.bindings.retain(|&(bound, _)| bound != prefix);
                if let Some(uri) = uri {
                    scope.bindings.push((prefix, uri));
                }
            }
            None => scope.default_ns = uri,
        }
    }
    scope
}

fn name_of(element: &ExpectedElement) -> ExpandedName {
    ExpandedName { uri: element.namespace, local: element.local_name }
}

fn location(place: Place) -> SourceLocation {
    SourceLocation { base_uri: String::new(), line: place.line as usize, column: place.column as usize }
}
