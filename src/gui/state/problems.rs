//! What is wrong with the step's settings.

use super::{document::Document, library::ListedStep, reading::LivePreview};
use crate::{
    Error,
    error::{Setting, quote},
    output,
    port::Role,
};

/// The first problem with a setting.
pub fn about<'a>(problems: &'a [Error], setting: &Setting) -> Option<&'a Error> {
    problems.iter().find(|problem| problem.setting.as_ref() == Some(setting))
}

/// Every wrong setting: of the files, the rows, the outputs and the step's name, in that order.
pub fn find(document: &Document, preview: &LivePreview, neighbours: &[ListedStep]) -> Vec<Error> {
    let mut problems: Vec<Error> = preview.listings().iter().filter_map(|listing| listing.error.clone()).collect();
    // A step that has only just been begun is not wrong.
    if !document.is_blank() {
        problems.extend_from_slice(preview.problems());
    }
    // Some settings prove wrong only once the files are read, as a location does.
    if problems.is_empty()
        && let Some(error) = preview.stages().iter().find_map(|stage| stage.error.as_ref())
        && error.setting.is_some()
    {
        problems.push(error.clone());
    }
    problems.extend(output_problems(document, preview));
    if let Some(other) = step_of_same_name(document, neighbours) {
        let error = Error::new(format!("the step {other} in the same folder has this name too"));
        let error = error.remedy("Choose another, or their tables would replace each other.");
        problems.push(error.about(Setting::Step("name")));
    }
    problems
}

fn output_problems(document: &Document, preview: &LivePreview) -> Vec<Error> {
    let Some(stage) = preview.last_stage(&document.step) else { return Vec::new() };
    let mut problems = output::check(&document.step.outputs, &stage.ports, &document.context());
    for (id, is_taken) in preview.taken_ports(document).into_iter_enumerated() {
        let port = &stage.ports[id];
        if !is_taken && stage.ports.role(id) != Role::Unread && stage.has_rows_in(&port.name) {
            let error = Error::new(format!("port {} gets rows, but has no destination", quote(&port.name)));
            problems.push(error.remedy("Give it one, or discard its rows.").about(Setting::Step("outputs")));
        }
    }
    problems
}

/// The file of another step in the same folder that has this step's name.
fn step_of_same_name(document: &Document, neighbours: &[ListedStep]) -> Option<String> {
    let own_path = document.path.as_ref()?;
    let has_same_name =
        |other: &&ListedStep| other.step.as_ref().is_ok_and(|step| step.name.eq_ignore_ascii_case(&document.step.name));
    let other = neighbours.iter().filter(|other| other.path != *own_path).find(has_same_name)?;
    Some(other.path.file_name()?.to_string_lossy().into())
}
