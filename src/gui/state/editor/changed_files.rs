//! What the editor does about files that differ from the step.

use super::Editor;
use crate::{
    discover::{Change, ChangeKind},
    gui::state::{drift::TrialRequest, unread},
    step::Unread,
};

impl Editor {
    /// Has the step tried on the whole files, and leaves out what it is to know of them.
    pub(super) fn update_drift(&mut self) {
        let Some(mut reading) = self.read_request().filter(|_| self.may_start_trial()) else { return };
        let step = self.document.recorded().clone();
        let is_learning = self.is_learning();
        // What stands beyond the sample has not been seen, and must not be left out.
        reading.rows = if is_learning { step.sample } else { 0 };
        let request = TrialRequest { reading, keeps_rejects: self.document.keeps_rejects(), is_learning };
        let paths = self.drift.update(&self.workers, &step, request);
        if paths.is_empty() {
            return;
        }
        self.edit_for_user(|editor| {
            let notice = unread::leave_out(&mut editor.document.step, &paths);
            // One undo takes these back with the edit that called for them.
            if editor.document.can_undo() {
                editor.document.amend();
            }
            editor.show_notice(notice);
        });
    }

    /// A trial must not find what is about to get a field, and need not compete with the scan.
    fn may_start_trial(&self) -> bool {
        let has_late_fields = self.survey.coverage().is_some_and(|coverage| !coverage.late.is_empty());
        let will_get_fields = self.may_get_fields() || (self.survey.is_followed() && has_late_fields);
        !will_get_fields && self.survey.task().is_none()
    }

    /// Whether the step is being made from these very files, so that nothing in them is new to it.
    fn is_learning(&self) -> bool {
        self.drift.is_learning() || self.survey.is_followed()
    }

    /// Whether paths may yet be left out without a further click.
    pub fn may_leave_out_more(&self) -> bool {
        self.document.step.unread != Unread::Ignore
            && self.is_learning()
            && self.drift.awaits_trial(self.document.recorded())
            && self.read_request().is_some()
    }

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

    pub fn leave_out(&mut self, paths: &[String]) {
        let notice = unread::leave_out(&mut self.document.step, paths);
        self.drift.forget(paths);
        self.show_notice(notice);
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
