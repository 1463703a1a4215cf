//! How the files differ from the step: what they hold that it does not know, and what it looks for in vain.
//!
//! A *trial* finds that out. It is a run over all the files that writes nothing, so it says what a run would say.
//! Like the scan, it ends after the step's `sample`.

use std::sync::Arc;

use super::{
    reading::{ListedFiles, PreviewRequest},
    task::{Derived, Shared, Task, Workers, background_threads},
};
use crate::{
    Error, Progress, Result, Step,
    error::{Kind, Setting},
    read::ReadOptions,
    rows::{OnFault, UnreadPath},
    run::Summary,
    step::Unread,
};

#[derive(Clone, Default)]
pub struct Differences {
    /// The paths that are neither read nor left out.
    pub new: Vec<UnreadPath>,
    /// The warnings about fields and rows that some or all files lack.
    pub gone: Vec<Error>,
}

impl Differences {
    fn of(summary: &Summary) -> Differences {
        let gone = summary.warnings.iter().filter(|warning| is_about_something_gone(warning));
        Differences { new: summary.unread.clone(), gone: gone.cloned().collect() }
    }

    pub fn is_empty(&self) -> bool {
        self.new.is_empty() && self.gone.is_empty()
    }
}

#[derive(Default)]
pub struct Drift {
    /// What the latest trial has found. It outlasts an edit that makes the step wrong.
    pub differences: Differences,
    /// Whether the user has closed the banner for these files.
    pub is_dismissed: bool,
    files: Option<Arc<ListedFiles>>,
    trial: Derived<TrialRequest, Differences>,
    /// The step that the latest trial has ended for, whether well or not.
    tried: Option<Shared<Step>>,
    /// A step that is known to have no differences, and so needs no trial.
    fitting: Option<Shared<Step>>,
    is_learning: bool,
    is_stopped: bool,
}

/// All that a trial depends on.
#[derive(Clone, PartialEq)]
pub struct TrialRequest {
    reading: PreviewRequest,
    keeps_rejects: bool,
    /// Whether what is found is to be left out, and not reported.
    is_learning: bool,
}

impl TrialRequest {
    pub fn new(reading: PreviewRequest, keeps_rejects: bool, is_learning: bool) -> TrialRequest {
        // The size of the preview makes no difference.
        TrialRequest { reading: PreviewRequest { rows: 0, ..reading }, keeps_rejects, is_learning }
    }
}

impl Drift {
    /// Starts anew if the files are not those of last time, and tells whether it has.
    pub fn set_files(&mut self, files: &Arc<ListedFiles>) -> bool {
        let have_changed = self.files.as_ref().is_some_and(|earlier| earlier != files);
        if have_changed {
            *self = Drift::default();
        }
        self.files = Some(files.clone());
        have_changed
    }

    /// Has `step` tried unless it is known to fit. Gives the paths that it is to leave out, once they are known.
    pub fn update(&mut self, workers: &Workers, step: &Shared<Step>, request: TrialRequest) -> Vec<String> {
        if self.is_stopped || self.fitting.as_ref() == Some(step) {
            self.trial = Derived::default();
            return Vec::new();
        }
        let is_learning = request.is_learning;
        let has_arrived = self.trial.update(workers, request, try_step);
        let Some(result) = self.trial.fresh() else { return Vec::new() };
        self.tried = Some(step.clone());
        let Some(found) = result.as_ref().ok().filter(|_| has_arrived) else { return Vec::new() };

        self.differences = found.clone();
        let mut learnt = Vec::new();
        if is_learning {
            let is_known_now = |new: &mut UnreadPath| !new.is_set_aside && !step.left_out.contains(&new.path);
            learnt.extend(self.differences.new.extract_if(.., is_known_now).map(|new| new.path));
            self.differences.gone.clear();
        }
        // A trial names only so many paths, so another follows until none is left.
        if learnt.is_empty() {
            self.is_learning = false;
            self.fitting = self.differences.is_empty().then(|| step.clone());
        }
        learnt
    }

    /// Takes what a run has found, if trials have not read as far.
    pub fn take_run(&mut self, summary: &Summary, step: &Step) {
        if self.is_stopped || step.sample > 0 {
            self.differences = Differences::of(summary);
            self.is_stopped = true;
        }
    }

    /// Notes an edit. One to the fields alone keeps a step fitting, since `left_out` has followed it.
    pub fn note_edit(&mut self, before: &Shared<Step>, after: &Shared<Step>) {
        let reads_same_rows = before.content == after.content
            && (before.skip, before.sample, before.unread) == (after.skip, after.sample, after.unread);
        if reads_same_rows && self.fitting.as_ref() == Some(before) {
            self.fitting = Some(after.clone());
        }
    }

    /// Drops paths that the user has dealt with, without waiting for the next trial.
    pub fn forget(&mut self, paths: &[String]) {
        self.differences.new.retain(|new| !paths.contains(&new.path));
    }

    /// Has all that the files hold now, and that no field reads, left out.
    pub fn learn(&mut self) {
        self.expire();
        self.is_learning = true;
    }

    pub fn is_learning(&self) -> bool {
        self.is_learning
    }

    pub fn stop_learning(&mut self) {
        self.is_learning = false;
    }

    /// Whether a trial of this step is under way, or is yet to start.
    pub fn awaits_trial(&self, step: &Shared<Step>) -> bool {
        !self.is_stopped && self.tried.as_ref() != Some(step) && self.fitting.as_ref() != Some(step)
    }

    pub fn task(&self) -> Option<&Task<Differences>> {
        self.trial.task()
    }

    /// Ends the trial, and starts no other for these files until [`Drift::expire`].
    pub fn stop(&mut self) {
        self.is_stopped = true;
        self.is_learning = false;
    }

    /// Has the step tried again, and shows what is found.
    pub fn expire(&mut self) {
        *self = Drift {
            differences: std::mem::take(&mut self.differences),
            files: self.files.take(),
            is_learning: self.is_learning,
            ..Drift::default()
        };
    }
}

fn try_step(request: TrialRequest, progress: &Progress) -> Result<Differences> {
    let TrialRequest { reading, keeps_rejects, .. } = request;
    let mut step = Step { operations: Vec::new(), limit: reading.step.sample, ..Step::clone(&reading.step) };
    if step.unread == Unread::Fail {
        // It would stop at the first new value.
        step.unread = Unread::Keep;
    }
    let plan = reading.plan(&step).map_err(Error::first)?;
    let on_fault = if keeps_rejects { OnFault::Reject } else { OnFault::Show };
    let options = ReadOptions::new(on_fault, background_threads(), progress);
    let ending = plan.stream(options, &mut |_, _| Ok(()));
    if let Some(error) = ending.error.filter(|error| error.kind != Kind::AllRejected) {
        return Err(error);
    }
    let mut differences = Differences::of(&ending.summary);
    if ending.stopped_early {
        // The rest of the files may still hold it.
        differences.gone.clear();
    }
    Ok(differences)
}

fn is_about_something_gone(warning: &Error) -> bool {
    matches!(warning.setting, Some(Setting::Field { .. } | Setting::Table(..) | Setting::Content("location")))
}
