//! Plays tapes to the validator, and gives one problem for each thing that is wrong.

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
    compile::Compiled,
    declared::Observer,
    names::Expanded,
    tape::{Event, Tape, Word},
    wording::{expectation, problem, spell},
};
use crate::{Error, error::Place};

/// The rule that an element's children must follow its content model.
const CONTENT_MODEL: &str = "cvc-complex-type.2.4";
/// The rule that an element must be declared.
const DECLARED: &str = "cvc-elt.1";

struct Open {
    name: Expanded,
    place: Place,
    kind: Option<TypeKey>,
    content: Option<ContentType>,
    /// Whether it has pushed a scope of its own.
    declares: bool,
    /// Whether a child was out of place, after which the order of the others means nothing.
    derailed: bool,
}

#[derive(Default)]
struct Errors(Vec<ValidationError>);

impl ValidationSink for Errors {
    fn on_error(&mut self, error: ValidationError) {
        self.0.push(error);
    }

    fn on_warning(&mut self, _: ValidationWarning) {}
}

/// Validates documents one after another.
pub struct Player<'a> {
    compiled: &'a Compiled,
    set: &'a SchemaSet,
    run: ValidationRuntime<'a, Errors>,
    /// By [`Word`].
    words: Vec<NameId>,
    open: Vec<Open>,
    scopes: Vec<NamespaceContextSnapshot>,
    /// How deep the tape is inside an element that is out of place.
    skipping: usize,
    base64: HashMap<TypeKey, bool>,
    most_problems: usize,
    /// Those of the document being played.
    pub problems: Vec<Error>,
    /// How many repairs `lenient` made in the last document.
    pub repairs: u64,
    pub observer: Option<Observer<'a>>,
}

impl<'a> Player<'a> {
    /// A player that looks no further in a document once it has found `most_problems`.
    pub fn new(compiled: &'a Compiled, most_problems: usize) -> Player<'a> {
        Player {
            compiled,
            set: compiled.borrow_owner(),
            run: compiled.borrow_dependent().start_run(Errors::default()),
            words: Vec::new(),
            open: Vec::new(),
            scopes: vec![NamespaceContextSnapshot::default()],
            skipping: 0,
            base64: HashMap::default(),
            most_problems,
            problems: Vec::new(),
            repairs: 0,
            observer: None,
        }
    }

    /// Prepares for another recorder, which numbers its words anew, even in the middle of a document.
    pub fn rewind(&mut self) {
        self.words.clear();
        self.end_document();
    }

    /// Gives `finished` the problems of each document that ends on this tape.
    pub fn play(&mut self, tape: Tape, mut finished: impl FnMut(Vec<Error>)) {
        self.words.extend(tape.words.iter().map(|word| self.set.name_table.add(word)));
        let (mut places, mut declarations, mut attributes) = (tape.places.into_iter(), Vec::new(), Vec::new());
        for event in tape.events {
            let heeded = self.skipping == 0 && self.problems.len() < self.most_problems;
            match event {
                Event::Declaration(words) => declarations.push(words.map(|word| self.unless_empty(word))),
                Event::Attribute(name, value) => attributes.push((self.expand(name), &tape.text[value])),
                Event::Start(name) => {
                    let place = places.next().unwrap_or(Place::START);
                    if heeded {
                        self.start(self.expand(name), place, &declarations, &attributes)
                    } else {
                        self.skipping += 1
                    }
                    declarations.clear();
                    attributes.clear();
                }
                Event::Text(range) if heeded => self.text(&tape.text[range]),
                Event::Text(_) => {}
                Event::End if heeded => self.end(),
                Event::End => self.skipping = self.skipping.saturating_sub(1),
                Event::Finish(outcome) => {
                    self.repairs = *outcome.as_ref().unwrap_or(&0);
                    finished(self.finish(outcome.err()));
                }
            }
        }
    }

    fn unless_empty(&self, word: Word) -> Option<NameId> {
        Some(self.words[word as usize]).filter(|&id| id != well_known::EMPTY)
    }

    fn expand(&self, [uri, local]: [Word; 2]) -> Expanded {
        (self.unless_empty(uri), self.words[local as usize])
    }

    fn start(
        &mut self,
        name: Expanded,
        place: Place,
        declarations: &[[Option<NameId>; 2]],
        attributes: &[(Expanded, &str)],
    ) {
        let declares = !declarations.is_empty();
        if declares {
            self.scopes.push(scope_within(&self.scopes[self.scopes.len() - 1], declarations));
        }
        self.run.set_location(location(place));
        let xsi = |local| attributes.iter().find(|it| it.0 == (Some(well_known::XSI_NAMESPACE), local)).map(|it| it.1);
        let (kind, nil, scope) =
            (xsi(well_known::XSI_TYPE), xsi(well_known::XSI_NIL), &self.scopes[self.scopes.len() - 1]);
        let info = self.run.validate_element_by_id(name.1, name.0, kind, nil, scope);
        let (kind, content) = (info.schema_type, info.content_type);
        self.open.push(Open { name, place, kind, content, declares, derailed: false });
        if self.run.sink.0.first().is_some_and(|error| [CONTENT_MODEL, DECLARED].contains(&error.constraint)) {
            return self.out_of_place(name, place);
        }
        if let Some(observer) = &mut self.observer {
            observer.start(name, kind);
        }
        for &(name, value) in attributes {
            let before = self.run.sink.0.len();
            let kind = self.run.validate_attribute_by_id(name.1, name.0, value).schema_type;
            // An attribute's type is known only once its value has been judged.
            if self.run.sink.0.len() > before
                && let (Some(kind), Cow::Owned(joined)) = (kind, self.unwrapped(kind, value))
                && validate_simple_type(&joined, kind, self.set).is_ok()
            {
                self.run.sink.0.truncate(before);
            }
            if let Some(observer) = &mut self.observer {
                observer.attribute(name, kind, value);
            }
        }
        self.run.validate_end_of_attributes_novalue();
        self.collect();
    }

    /// Reports the element just started as one problem, and passes over it.
    fn out_of_place(&mut self, name: Expanded, place: Place) {
        let undeclared = self.run.sink.0[0].constraint == DECLARED;
        self.run.validate_end_of_attributes_novalue();
        self.run.validate_end_element_novalue();
        self.run.sink.0.clear();
        self.close();
        self.skipping = 1;
        let element = spell(self.set, name);
        let error = match self.open.last_mut() {
            Some(parent) if parent.derailed => return,
            Some(_) if undeclared => Error::new(format!("the schema does not declare the element {element}")),
            Some(parent) => {
                parent.derailed = true;
                let (parent, expected) = (self.set.name_table.resolve(parent.name.1), self.run.get_expected_elements());
                Error::new(format!("the element {element} is not expected here in <{parent}>")).remedy(expectation(
                    self.set,
                    name,
                    expected.iter().map(expanded),
                ))
            }
            None => {
                let namespaces = self.set.namespaces.iter();
                let roots = namespaces.flat_map(|(&uri, table)| table.elements.keys().map(move |&name| (uri, name)));
                Error::new(format!("the schema does not declare the root element {element}"))
                    .remedy(expectation(self.set, name, roots))
            }
        };
        self.problems.push(error.at(place));
    }

    fn text(&mut self, text: &str) {
        let Some(&Open { kind, place, .. }) = self.open.last() else { return };
        self.run.set_location(location(place));
        if text.bytes().all(|byte| byte.is_ascii_whitespace()) {
            self.run.validate_whitespace(text);
        } else {
            let text = self.unwrapped(kind, text);
            self.run.validate_text(&text);
            if let Some(observer) = &mut self.observer {
                observer.text(&text);
            }
        }
        self.collect();
    }

    fn end(&mut self) {
        let Some(&Open { name, place, content, derailed, .. }) = self.open.last() else { return };
        // Once the element has ended, the validator no longer says what it lacks.
        let parental = matches!(content, Some(ContentType::ElementOnly | ContentType::Mixed));
        let expected = if parental { self.run.get_expected_elements() } else { Vec::new() };
        self.run.set_location(location(place));
        self.run.validate_end_element_novalue();
        if parental && let Some(index) = self.run.sink.0.iter().position(|error| error.constraint == CONTENT_MODEL) {
            self.run.sink.0.remove(index);
            if !derailed {
                let error = Error::new(format!("the element {} ends too early", spell(self.set, name)));
                self.problems.push(error.at(place).remedy(expectation(self.set, name, expected.iter().map(expanded))));
            }
        }
        self.collect();
        self.close();
        if let Some(observer) = &mut self.observer {
            observer.end();
        }
    }

    fn close(&mut self) {
        if self.open.pop().is_some_and(|open| open.declares) {
            self.scopes.pop();
        }
    }

    fn finish(&mut self, damage: Option<Error>) -> Vec<Error> {
        if damage.is_none() && self.problems.len() < self.most_problems {
            let failure = self.run.end_validation().err();
            self.run.sink.0.extend(failure);
            self.collect();
        }
        self.problems.truncate(self.most_problems);
        self.problems.extend(damage);
        self.end_document()
    }

    fn end_document(&mut self) -> Vec<Error> {
        self.run = self.compiled.borrow_dependent().start_run(Errors::default());
        self.open.clear();
        self.scopes.truncate(1);
        self.skipping = 0;
        self.observer.iter_mut().for_each(Observer::end_document);
        std::mem::take(&mut self.problems)
    }

    /// Base64 without its white space, which the standard allows and the validator refuses.
    fn unwrapped<'t>(&mut self, kind: Option<TypeKey>, text: &'t str) -> Cow<'t, str> {
        let set = self.set;
        let derives = |&kind: &TypeKey| {
            let base64 = set.get_built_in_simple_type_by_code(XmlTypeCode::Base64Binary).map(TypeKey::Simple);
            base64.is_some_and(|base64| set.is_type_derived_from(kind, base64, DerivationSet::empty()))
        };
        match kind {
            Some(kind) if *self.base64.entry(kind).or_insert_with_key(derives) => {
                Cow::Owned(text.split_ascii_whitespace().collect())
            }
            _ => Cow::Borrowed(text),
        }
    }

    /// Turns what the validator has reported into problems.
    #[inline]
    fn collect(&mut self) {
        if !self.run.sink.0.is_empty() {
            self.problems.extend(self.run.sink.0.drain(..).take(self.most_problems).map(problem));
        }
    }
}

/// The prefixes inside an element that declares these.
fn scope_within(outer: &NamespaceContextSnapshot, declarations: &[[Option<NameId>; 2]]) -> NamespaceContextSnapshot {
    let mut scope = outer.clone();
    for &[prefix, uri] in declarations {
        match prefix {
            Some(prefix) => {
                scope.bindings.retain(|&(bound, _)| bound != prefix);
                scope.bindings.extend(uri.map(|uri| (prefix, uri)));
            }
            None => scope.default_ns = uri,
        }
    }
    scope
}

fn expanded(element: &ExpectedElement) -> Expanded {
    (element.namespace, element.local_name)
}

fn location(place: Place) -> SourceLocation {
    SourceLocation { base_uri: String::new(), line: place.line as usize, column: place.column as usize }
}
