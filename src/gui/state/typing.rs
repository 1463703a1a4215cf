//! The type, and the way to take repeats, that a field gets when its position is typed.

use std::collections::HashSet;

use super::{
    advice::{FieldTexts, read_texts, reads},
    fields::FieldOwner,
    reading::PreviewRequest,
    scope::PathScope,
    task::{Derived, Shared, Workers},
};
use crate::{
    Progress, Result, Step,
    discover::{self, copy_type, parse_position},
    step::{Field, Many, Type},
    xpath::{Expr, ValueType},
};

/// Proposes a type for the field whose position was typed last. What the user has chosen stays.
#[derive(Default)]
pub struct TypeProposer {
    typed: Option<TypedField>,
    is_waiting: bool,
    proposal: Derived<(PreviewRequest, TypedField), Field>,
    /// The names of the fields that the user has given a type. A chosen String looks like any other in the step.
    chosen: HashSet<(FieldOwner, String)>,
}

#[derive(Clone, PartialEq)]
struct TypedField {
    scope: PathScope,
    index: usize,
    /// The field before the first key, and now.
    first: Field,
    latest: Field,
    is_type_chosen: bool,
}

impl TypeProposer {
    pub fn note_position(&mut self, scope: PathScope, index: usize, before: &Field, after: &Field) {
        let goes_on = |typed: &TypedField| typed.scope.owner == scope.owner && typed.latest == *before;
        let first = self.typed.take().filter(goes_on).map_or_else(|| before.clone(), |typed| typed.first);
        let is_type_chosen = self.chosen.contains(&(scope.owner.clone(), after.name.clone()));
        self.typed = Some(TypedField { scope, index, first, latest: after.clone(), is_type_chosen });
        self.is_waiting = true;
    }

    pub fn note_choice(&mut self, owner: &FieldOwner, name: &str) {
        self.chosen.insert((owner.clone(), name.into()));
        self.cancel();
    }

    pub fn note_rename(&mut self, owner: &FieldOwner, old: &str, new: &str) {
        if self.chosen.remove(&(owner.clone(), old.into())) {
            self.chosen.insert((owner.clone(), new.into()));
        }
    }

    pub fn cancel(&mut self) {
        self.typed = None;
        self.is_waiting = false;
    }

    pub fn is_waiting(&self) -> bool {
        self.is_waiting
    }

    /// Gives the field its type once that is known, and tells whether that has changed the step.
    pub fn update(&mut self, workers: &Workers, request: Option<PreviewRequest>, step: &mut Step) -> bool {
        let (Some(typed), Some(request), true) = (&mut self.typed, request, self.is_waiting) else {
            self.is_waiting = false;
            return false;
        };
        self.proposal.update(workers, (request, typed.clone()), propose);
        let Some(proposed) = self.proposal.fresh() else { return false };
        self.is_waiting = false;
        let field = typed.scope.owner.fields_mut(step).and_then(|fields| fields.get_mut(typed.index));
        match (field, proposed) {
            // The field may have been edited, moved or removed meanwhile.
            (Some(field), Ok(proposed)) if *field == typed.latest && field != proposed => {
                field.clone_from(proposed);
                typed.latest.clone_from(proposed);
                true
            }
            _ => false,
        }
    }
}

/// The field as it should be. While its position is wrong, that is as it was before the first key.
fn propose((request, typed): (PreviewRequest, TypedField), progress: &Progress) -> Result<Field> {
    let TypedField { scope, index, first, latest, is_type_chosen } = typed;
    let mut field = Field { position: latest.position, all_text: latest.all_text, ..first.clone() };
    let Ok(position) = parse_position(&field.position, &scope.context) else { return Ok(field) };
    let earlier = parse_position(&first.position, &scope.context).ok();
    let previewed = preview(&request, &scope.owner, index, progress);
    progress.check()?;

    // A String, or a schema's type, is the user's choice where another would have been proposed.
    let was_proposed = earlier.as_ref().and_then(|earlier| type_by_outline(&scope, earlier)).unwrap_or_default();
    let is_as_proposed =
        !was_proposed.guessed && (first.kind, &first.format) == (was_proposed.kind, &was_proposed.format);
    if (first.guessed || is_as_proposed) && !is_type_chosen {
        let texts = previewed.as_ref().map_or(&[][..], |previewed| &previewed.texts);
        if let Some(proposed) = type_of(&scope, &position, &field.name, texts) {
            copy_type(&proposed, &mut field);
        }
    }
    let was_list_proposed = first.many == Many::List && earlier.is_some_and(|earlier| can_repeat(&scope, &earlier));
    if first.many == Many::Error || was_list_proposed {
        let repeats = can_repeat(&scope, &position) || previewed.is_some_and(|FieldTexts { repeats, .. }| repeats);
        field.many = if repeats { Many::List } else { Many::Error };
    }
    Ok(field)
}

/// What the field finds in the preview if it allows for no repeats, so that these show.
fn preview(request: &PreviewRequest, owner: &FieldOwner, index: usize, progress: &Progress) -> Option<FieldTexts> {
    let mut step = Step::clone(&request.step);
    owner.fields_mut(&mut step)?.get_mut(index)?.many = Many::Error;
    read_texts(&PreviewRequest { step: Shared::new(step), ..request.clone() }, owner, index, progress).ok()
}

/// `texts` are what the position gives in the preview.
fn type_of(scope: &PathScope, position: &Expr, name: &str, texts: &[String]) -> Option<Field> {
    if position.value_type() == ValueType::Text {
        return Some(discover::type_of_texts(name, texts));
    }
    let proposed = type_by_outline(scope, position)?;
    // A calculation that fails is a fault to be shown, where a String would hide it as `NaN`.
    let is_computed = position.value_type() != ValueType::Nodes;
    let holds_all =
        is_computed || proposed.kind == Type::String || reads(&proposed, texts).into_iter().all(|is_read| is_read);
    Some(if holds_all { proposed } else { Field::default() })
}

fn type_by_outline(scope: &PathScope, position: &Expr) -> Option<Field> {
    discover::type_of_computed(position).or_else(|| scope.outline()?.type_of_matches(scope.rows.as_ref()?, position))
}

fn can_repeat(scope: &PathScope, position: &Expr) -> bool {
    scope.outline().zip(scope.rows.as_ref()).is_some_and(|(outline, rows)| outline.can_repeat(rows, position))
}
