//! Tells a surveyor of each tag and text that the reader meets.

use super::{Surveyor, is_nil};
use crate::{
    Result,
    discover::resurvey::Variant,
    xml::{CurrentTag, ElementKind, Listener, Tag, TextPiece},
};

/// What to do at a tag. The numbers are those of paths.
#[derive(Clone, Copy)]
pub enum SurveyAction {
    Start(u32),
    Attribute {
        path: u32,
        index: u32,
    },
    Nil(u32),
    End,
    /// These two are planned only if some rows are skipped.
    StartRow,
    EndRow,
}

impl Surveyor<'_> {
    /// Plans a start tag, and gives its path.
    fn plan_tag(&mut self, parent: usize, tag: &Tag, actions: &mut Vec<SurveyAction>) -> Result<usize> {
        let path = self.path_number(parent, &tag.name, false, &Variant::All)?;
        if self.states[path].is_row && self.options.skip > 0 {
            actions.push(SurveyAction::StartRow);
        }
        actions.push(SurveyAction::Start(path as u32));
        for (index, name) in tag.attributes.iter().enumerate() {
            if is_nil(name) {
                actions.push(SurveyAction::Nil(path as u32));
            } else {
                let attribute = self.path_number(path, name, true, &Variant::All)?;
                actions.push(SurveyAction::Attribute { path: attribute as u32, index: index as u32 });
            }
        }
        Ok(path)
    }
}

/// An element's kind is the number of its path.
impl Listener for Surveyor<'_> {
    type TagAction = SurveyAction;
    type TextAction = ();

    fn plan_start(&mut self, parent: ElementKind, tag: &Tag, actions: &mut Vec<SurveyAction>) -> Result<ElementKind> {
        let path = self.plan_tag(parent as usize, tag, actions);
        // The reader adds the file and line to the error, and brings it back to `end`.
        self.is_out_of_paths = path.is_err();
        Ok(path? as ElementKind)
    }

    fn plan_end(&mut self, element: ElementKind, actions: &mut Vec<SurveyAction>) {
        actions.push(SurveyAction::End);
        if self.states[element as usize].is_row && self.options.skip > 0 {
            actions.push(SurveyAction::EndRow);
        }
    }

    fn plan_text(&mut self, _: ElementKind) -> Option<()> {
        Some(())
    }

    fn wants_blanks(&self, _: ElementKind) -> bool {
        false
    }

    #[inline(always)]
    fn on_tag(&mut self, action: SurveyAction, tag: &CurrentTag) {
        match action {
            SurveyAction::Start(path) => self.start_element(path as usize),
            SurveyAction::Attribute { path, index } => {
                self.attribute(path as usize, tag.attribute(index as usize).text());
            }
            SurveyAction::Nil(path) => self.states[path as usize].facts.is_nil = true,
            SurveyAction::End => self.end_element(),
            SurveyAction::StartRow => {
                self.rows = self.rows.saturating_add(1);
                self.finds_types = self.options.types && self.rows > self.options.skip;
            }
            SurveyAction::EndRow => self.finds_types = self.options.types,
        }
    }

    #[inline(always)]
    fn on_text(&mut self, (): (), piece: TextPiece) {
        self.text(piece.text());
    }
}
