//! What the editor does in every frame: it keeps each part up to date with the step and with the others.

use super::{
    document::Typing,
    drift::{Drift, TrialRequest},
    editor::Editor,
    fields::FieldOwner,
    merging,
    panes::Tab,
    problems,
    proposing::{self, Finding},
    source::SourceSpot,
    survey::Survey,
    unread,
};
use crate::{
    Result,
    error::Kind,
    gui::words::Tone,
    step::{Content, Unread},
};

impl Editor {
    /// Collects what workers have finished, and starts what the step now calls for.
    pub fn update(&mut self, typing: Option<Typing>) {
        match self.picker.answer(&self.workers) {
            Ok(Some(then)) => then(self),
            Ok(None) => {}
            Err(error) => self.fail(error),
        }
        if self.document.step != **self.document.recorded() {
            self.notice = None;
            self.record(typing);
            self.workers.wake();
        }
        let was_reloaded = self.document.watch(&self.workers);
        if was_reloaded {
            self.say(Tone::Info, "The step was changed on disk, and has been loaded again.");
        }
        self.update_preview();
        self.update_typed_field();
        self.update_drift();
        self.take_late_fields(typing.is_some());
        if self.proposer.is_busy() {
            self.edit_for_user(Editor::update_proposer);
        }
        self.spotlight.update(&self.workers, typing);
        self.update_panes();
        self.update_runner(typing.is_some());
    }

    /// Keeps the files, the scan, the rows and the problems up to date with the step.
    fn update_preview(&mut self) {
        let step = self.document.recorded().clone();
        let context = self.document.context();
        let mut changed = self.preview.set_step(&step);
        if changed {
            self.panes.forget_removed(&step);
        }
        if self.consent.allows_reading(&step, &context) {
            changed |= self.preview.update_files(&self.workers, &context);
        } else {
            self.preview.clear();
            self.survey = Survey::default();
            self.drift = Drift::default();
            self.proposer.cancel();
        }
        changed |= self.neighbours.update(&self.workers, &self.document.folder);
        if let Some(request) = self.read_request() {
            let have_files_changed = self.drift.set_files(&request.files);
            if have_files_changed {
                self.survey.unfollow();
            }
            self.survey.update(&self.workers, &request.files, &request.step, context);
            changed |= self.preview.update_rows(&self.workers, request, self.document.is_blank());
        }
        if changed {
            self.problems = problems::find(&self.document, &self.preview, self.neighbours.steps());
        }
    }

    /// Gives a field whose position has been typed its type, as a part of that edit.
    fn update_typed_field(&mut self) {
        let request = self.read_request();
        let before = self.document.recorded().clone();
        if self.type_proposer.update(&self.workers, request, &mut self.document.step) {
            self.recorder.amend(&mut self.document);
            self.drift.note_edit(&before, self.document.recorded());
            self.update_preview();
        }
    }

    /// Fields that were proposed from the start of the files take what the scan has found in the rest.
    fn take_late_fields(&mut self, is_typing: bool) {
        // New fields would move the one that is being typed in.
        let would_disturb = (is_typing && !self.runner.is_waiting()) || self.type_proposer.is_waiting();
        if !self.survey.is_followed() || self.may_get_fields() || would_disturb {
            return;
        }
        let Some(coverage) = self.survey.coverage() else { return };
        let Some(proposal) = coverage.proposal.clone() else { return };
        let is_unedited =
            self.survey.is_coverage_fresh() && self.survey.proposal_equal_to(&self.document.step).is_some();
        let best = coverage.candidates.first().filter(|_| self.survey.has_chosen_rows && self.survey.is_done());
        if is_unedited && best.is_some_and(|best| best.location != proposal.location) && proposal.is_whole {
            // The start of a large file may have only its lesser lists.
            self.edit_for_user(|editor| editor.take_rows(&coverage.outline, ""));
            self.survey.has_chosen_rows = false;
        } else if is_unedited && !coverage.late.is_empty() {
            self.edit_for_user(|editor| editor.take_again(&coverage));
        } else if !coverage.late.is_empty() {
            self.edit_for_user(|editor| editor.merge(proposal, &coverage.late));
        }
    }

    /// Makes an edit that the user did not make by hand.
    ///
    /// A step that holds only what was proposed for dropped files still counts as saved afterwards. Nobody is asked
    /// before it is discarded, since dropping the files again recreates it.
    fn edit_for_user(&mut self, edit: impl FnOnce(&mut Editor)) {
        if self.document.is_edited() || self.document.path.is_some() {
            self.document.is_only_proposed = false;
        }
        edit(self);
        if self.document.is_only_proposed {
            self.document.count_as_saved();
        }
    }

    /// Has the step tried on the whole files, and leaves out what it is to know of them.
    fn update_drift(&mut self) {
        let Some(reading) = self.read_request().filter(|_| self.may_start_trial()) else { return };
        let step = self.document.recorded().clone();
        let is_learning = self.is_learning();
        let request = TrialRequest::new(reading, self.document.keeps_rejects(), is_learning);
        let paths = self.drift.update(&self.workers, &step, request);
        if paths.is_empty() {
            return;
        }
        self.edit_for_user(|editor| {
            let mut notice = unread::leave_out(&mut editor.document.step, &paths);
            if let Some(earlier) = editor.notice.take().filter(|earlier| earlier.tone == Tone::Done) {
                notice.text = format!("{} {}", earlier.text, notice.text);
            }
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
        // A trial reads on where a stopped scan has ended, and nobody has seen what it finds there.
        let is_scan_stopped = self.survey.has_only_sampled() && self.document.step.sample == 0;
        (self.drift.is_learning() || self.survey.is_followed()) && !is_scan_stopped
    }

    /// Whether paths may yet be left out without a further click.
    pub fn may_leave_out_more(&self) -> bool {
        self.document.step.unread != Unread::Ignore
            && self.is_learning()
            && self.drift.awaits_trial(self.document.recorded())
            && self.read_request().is_some()
    }

    fn update_proposer(&mut self) {
        if let Err(error) = self.take_finding() {
            self.runner.stop_waiting();
            self.show_problem(&error);
            self.fail(error);
        }
    }

    /// Puts what Get Fields has found in the step, once there is something.
    fn take_finding(&mut self) -> Result<()> {
        let request = self.read_request();
        let step = &mut self.document.step;
        let notice = match self.proposer.poll(&self.workers, step, &self.preview, &self.survey, request)? {
            None => return Ok(()),
            Some(Finding::Content { content, name }) => {
                self.take_content(content, name);
                return Ok(());
            }
            Some(Finding::Columns(fields)) => {
                proposing::add_file_column(step, self.preview.file_count(), &fields);
                merging::merge_columns(step, &mut self.panes.selection, fields)
            }
            Some(Finding::Outline(outline)) => {
                self.drift.learn();
                merging::merge_outline(&mut self.document, &mut self.panes, &mut self.survey, &outline)?
            }
            Some(Finding::Parsed { operation, input }) => {
                let Some(found) = input.propose_fields(step, operation)? else { return Ok(()) };
                merging::merge_fields(step, &mut self.panes.selection, FieldOwner::Parse(operation), found)
            }
        };
        self.show_notice(notice);
        Ok(())
    }

    fn take_content(&mut self, content: Content, name: String) {
        merging::take_content(&mut self.document.step, content, name);
        self.document.amend();
        if let Content::FixedWidth(_) = self.document.step.content {
            // Only a person can say where the columns are.
            self.panes.tab = Tab::Content;
        } else {
            self.proposer.find_fields();
        }
    }

    /// Keeps the preview's grid, the source pane and the advice up to date with the rows.
    fn update_panes(&mut self) {
        let stage = self.stage_index();
        self.panes.viewer.update(&self.workers, self.preview.sheets(stage));
        let request = self.read_request();
        if let Some(request) = &request {
            let step = &self.document.step;
            let typed = self.spotlight.typed.as_ref().and_then(|typed| {
                let sheet = self.preview.sheet_of(step, &typed.scope.owner)?;
                SourceSpot::of_field(&sheet, &typed.field, &self.panes.viewer)
            });
            self.source.update(&self.workers, request, step, &self.panes, typed);
        }
        self.adviser.update(&self.workers, request, &self.document.step, stage, &self.panes.viewer);
        if let Some(notice) = self.adviser.choose_mask(&mut self.document, &mut self.panes.viewer) {
            self.show_notice(notice);
        }
    }

    fn update_runner(&mut self, is_typing: bool) {
        // A run without the fields that are still being looked for would drop their values.
        let may_change = || self.may_get_fields() || self.may_leave_out_more() || self.type_proposer.is_waiting();
        if self.runner.is_waiting() && !may_change() {
            if self.unapproved_origins().is_empty() {
                self.runner.start(&self.workers, &self.document);
            } else {
                self.runner.stop_waiting();
            }
        }
        if let Some(error) = self.runner.take_launch_error() {
            self.fail(error);
        }
        match self.runner.poll() {
            None => {}
            Some(Ok(notice)) => {
                if let Some(Ok(summary)) = self.runner.last() {
                    self.drift.take_run(summary, &self.document.step);
                }
                self.show_notice(notice);
                if !is_typing {
                    self.panes.tab = Tab::Output;
                }
            }
            Some(Err(error)) if error.kind == Kind::Cancelled => {
                self.say(Tone::Info, "The run was cancelled, and wrote nothing.");
            }
            Some(Err(error)) => {
                self.panes.tab = Tab::Output;
                self.show_problem(&error);
                self.fail(error);
            }
        }
    }
}
