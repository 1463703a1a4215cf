//! The user's answers to files that differ from the step: in the banner, and in the Content tab.

use super::{
    editor::Editor,
    fallback::{self, Fallback},
    survey::Coverage,
    unread,
};
use crate::{
    Error,
    discover::{Change, ChangeKind},
    step::Unread,
};

impl Editor {
    /// What the scan has found since the fields were proposed, unless they are about to take it by themselves.
    pub fn late_changes(&self) -> Vec<Change> {
        let Some(coverage) = self.survey.coverage().filter(|_| !self.may_get_fields()) else { return Vec::new() };
        // A trial tells more about new values, but finds none in a step that ignores them.
        let ignores_unread = self.document.step.unread == Unread::Ignore;
        let is_wanted = |change: &&Change| ignores_unread || matches!(change.kind, ChangeKind::Widened(_));
        coverage.late.iter().filter(is_wanted).cloned().collect()
    }

    /// Makes the [late changes](Editor::late_changes).
    pub fn update_fields(&mut self, changes: &[Change]) {
        if let Some(proposal) = self.survey.coverage().and_then(|coverage| coverage.proposal.clone()) {
            self.merge(proposal, changes);
            // Any other difference still waits for its answer.
            self.survey.unfollow();
        }
    }

    pub fn add_fields_for(&mut self, paths: &[String]) {
        let coverage = self.survey.coverage();
        let step = &mut self.document.step;
        let notice = unread::add_fields_for(step, &mut self.panes.selection, coverage.as_deref(), paths);
        if self.document.step != **self.document.recorded() {
            self.drift.forget(paths);
        }
        self.show_notice(notice);
    }

    /// Has a field read a second node, such as the one that its own has been renamed to.
    pub fn add_fallback(&mut self, coverage: &Coverage, fallback: &Fallback) {
        let notice = fallback::add(&mut self.document.step, coverage, fallback);
        self.panes.selection.rows.clear();
        if let Some(notice) = notice {
            self.show_notice(notice);
        }
    }

    pub fn leave_out(&mut self, paths: &[String]) {
        let notice = unread::leave_out(&mut self.document.step, paths);
        self.drift.forget(paths);
        self.show_notice(notice);
    }

    /// Goes to the setting that a trial has warned of. It may have been removed since.
    pub fn show_gone(&mut self, warning: &Error) {
        self.show_problem(warning);
        self.panes.forget_removed(&self.document.step);
    }

    /// Takes the path with this index out of `left_out`.
    pub fn report_again(&mut self, index: usize) {
        self.document.step.left_out.remove(index);
        self.survey.unfollow();
        self.drift.stop_learning();
        self.drift.expire();
    }

    /// A step that stops ignoring unread values keeps its rows, and leaves out what the files hold today.
    pub fn set_unread(&mut self, choice: Unread) {
        let step = &mut self.document.step;
        let was_ignoring = step.unread == Unread::Ignore;
        step.unread = choice;
        if was_ignoring && choice != Unread::Ignore {
            if let Some(coverage) = self.survey.coverage() {
                unread::keep_child_texts(step, &coverage);
            }
            self.drift.learn();
        }
    }

    /// Ends the reading of whole files. What it has not come to is neither added nor left out.
    pub fn stop_scan(&mut self) {
        self.survey.stop();
        self.survey.unfollow();
        self.drift.stop();
    }
}
