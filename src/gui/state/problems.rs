//! What is wrong with the step or its data, and the way to each problem.

use super::{
    editor::{Editor, Side, Tab},
    fields::Owner,
    source::Spot,
    viewer::Topic,
};
use crate::{
    Error,
    error::{Setting, quote},
    output,
    port::{REJECTS, ROWS},
    step::Content,
};

/// The tab on which a setting stands.
pub fn tab_of(setting: &Setting) -> Tab {
    match setting {
        Setting::File(..) | Setting::Step("name" | "files" | "variables") => Tab::File,
        Setting::Field { .. } | Setting::Table(..) | Setting::Step("fields" | "tables") => Tab::Fields,
        Setting::Operation(_) | Setting::Step("operations") => Tab::Process,
        Setting::Output(..) | Setting::Step("outputs") => Tab::Output,
        Setting::Content(_) | Setting::Step(_) => Tab::Content,
    }
}

/// The first problem with a setting.
pub fn about<'a>(problems: &'a [Error], setting: &Setting) -> Option<&'a Error> {
    problems.iter().find(|problem| problem.setting.as_ref() == Some(setting))
}

impl Editor {
    pub(super) fn find_problems(&self) -> Vec<Error> {
        let listings = self.files.value().into_iter().flat_map(|files| &files.listings);
        let mut problems: Vec<Error> = listings.filter_map(|listing| listing.error.clone()).collect();
        match self.reading.result() {
            // A step that has only just been begun is not wrong.
            _ if self.is_blank() => {}
            Some(Ok(reading)) => problems.extend(reading.problems.iter().cloned()),
            Some(Err(error)) => problems.push(error.clone()),
            None => {}
        }
        let step = &self.document.step;
        if problems.is_empty() {
            // Some settings prove wrong only once the files are read, as a location does.
            let errors = self.stages.iter().filter_map(|stage| stage.error.clone());
            problems.extend(errors.take(1).filter(|error| error.setting.is_some()));
        }
        if let Some(stage) = self.last_stage() {
            problems.extend(output::check(&step.outputs, &stage.ports, &self.document.context()));
            for (port, _) in stage.ports.as_slice().iter().zip(self.taken_ports()).filter(|(_, taken)| !taken) {
                if stage.sheets.iter().any(|sheet| sheet.name == port.name && sheet.rows > 0) {
                    let error = Error::new(format!("port {} gets rows, but has no destination", quote(&port.name)));
                    problems.push(error.remedy("Give it one, or discard its rows.").about(Setting::Step("outputs")));
                }
            }
        }
        if let Some(other) = self.namesake(&step.name) {
            let error = Error::new(format!("the step {other} in the same folder has this name too"));
            problems.push(
                error.remedy("Choose another, or their tables would replace each other.").about(Setting::Step("name")),
            );
        }
        problems
    }

    /// The file of another step in the same folder that has this name.
    fn namesake(&self, name: &str) -> Option<String> {
        let own = self.document.path.as_ref()?;
        let mut others = self.neighbours.value()?.iter().filter(|other| other.path != *own);
        let other = others.find(|other| other.step.as_ref().is_ok_and(|step| step.name.eq_ignore_ascii_case(name)))?;
        Some(other.path.file_name()?.to_string_lossy().into())
    }

    /// What would stop a run in the data itself: in the previewed rows, or where the scan has come.
    pub fn data_error(&self) -> Option<&Error> {
        self.stage().and_then(|stage| self.stages[stage].error.as_ref()).or(self.survey.error.as_ref())
    }

    /// Whether rows that do not convert have somewhere to go.
    pub fn keeps_rejects(&self) -> bool {
        self.document.step.outputs.iter().any(|output| output.port == REJECTS)
    }

    /// Has common faults in the XML repaired. What was hidden behind them may then bring its fields.
    pub fn read_leniently(&mut self) {
        if let Content::Xml(xml) = &mut self.document.step.content {
            xml.lenient = true;
        }
        if self.is_blank() {
            self.get_fields();
        }
    }

    /// Goes to the setting and to the line that an error is about.
    pub fn show_problem(&mut self, error: &Error) {
        if let Some(setting) = &error.setting {
            self.tab = tab_of(setting);
            let table = |name: &str| Owner::of_port(&self.document.step, name).unwrap_or_default();
            match setting {
                Setting::Field { table: name, index, key } => {
                    let owner = table(name);
                    self.selection.all_options |= !["name", "position", "type", "format"].contains(key);
                    self.show_field(owner, *index);
                }
                Setting::Table(name, _) => self.selection.show(table(name)),
                Setting::Step("fields") => self.selection.show(table(ROWS)),
                Setting::Operation(index) => self.operation = *index,
                _ => {}
            }
        }
        if let Some(spot) = Spot::of(error) {
            (self.side, self.viewer.cursor) = (Side::Source, None);
            self.source.show(spot);
        }
    }

    /// Goes to the first wrong setting or, if there is none, to the next bad cell or the break in the data.
    pub fn next_problem(&mut self) {
        if let Some(problem) = self.problems.first().cloned() {
            return self.show_problem(&problem);
        }
        let stages = self.stages.clone();
        let sheets = self.stage().map_or(&[][..], |stage| &stages[stage].sheets);
        let faults = || {
            sheets.iter().enumerate().flat_map(|(at, it)| it.faults().map(move |(row, column, _)| (at, row, column)))
        };
        let here =
            self.viewer.cell().and_then(|(it, row, column)| Some((sheets.iter().position(|s| s == it)?, row, column)));
        if let Some((sheet, row, column)) = faults().find(|&fault| Some(fault) > here).or_else(|| faults().next()) {
            self.viewer.go_to(&sheets[sheet], (row, column));
            self.explain_cell();
        } else if let Some(error) = self.data_error().cloned() {
            self.show_problem(&error);
        }
    }

    /// Shows why the cell under the cursor has no value, and where it stands in its file.
    pub fn explain_cell(&mut self) {
        if let Some((sheet, _, column)) = self.viewer.cell() {
            self.viewer.topic = Some((Topic::Format, sheet.columns[column].name.clone()));
            self.side = Side::Source;
        }
    }
}
