//! Gives a step's location and positions as Kettle needs them, and reports what it will read differently.

use super::{Exporter, xpath};
use crate::{
    Error, Result,
    error::Setting,
    kettle::xpath::translate,
    step::Field,
    xpath::{Expr, Location},
};

impl Exporter<'_> {
    pub(super) fn loop_path(&mut self) -> String {
        let location = &self.content.location;
        let mut notes = Vec::new();
        let path = self.translated(location, xpath::location_xpath, &mut notes);
        let path = xpath::loop_path(&path, self.step.skip, &self.context);
        notes.extend(self.differences(location, &path, Expr::parse_location));
        self.report.extend(notes.into_iter().map(|note| note.about(Setting::Content("location"))));

        let plain = self.context.expand_xpath(location).and_then(|location| Location::parse(&location));
        let has_one_depth = plain.is_ok_and(|plain| !plain.hops.iter().any(|hop| hop.any_depth));
        if self.content.outermost && !has_one_depth {
            let problem = format!("in {}, where rows nest, the inner ones are rows too", self.dialect.name());
            self.note(Setting::Content("outermost"), problem, "Add a test such as [not(ancestor::part)] there.");
        }
        path
    }

    /// A field's XPath, and what to report about it.
    pub(super) fn field_xpath(&self, field: &Field) -> (String, Vec<Error>) {
        let mut notes = Vec::new();
        let xpath = self.translated(&field.position, |position| xpath::field_xpath(position, &field.many), &mut notes);
        notes.extend(self.differences(&field.position, &xpath, Expr::parse_position));
        (xpath, notes)
    }

    fn translated(&self, text: &str, respell: impl Fn(&str) -> String, notes: &mut Vec<Error>) -> String {
        let program = self.dialect.name();
        let translation = translate(text, &self.context, respell);
        if translation.has_lost_variables {
            notes.push(Error::new(format!(
                "{program} needs another spelling, so its variables have become their values"
            )));
        } else if self.context.expand(text) != self.context.expand_xpath(text) {
            let problem = format!("in {program}, the quote in a variable's value ends the text that it stands in");
            notes.push(Error::new(problem).remedy("Put the variable in the other kind of quotes."));
        }
        if text.contains("$${") {
            notes.push(Error::new(format!("{program} finds a variable in it")).remedy("Change the XPath there."));
        }
        translation.text
    }

    /// What Kettle will not make of `original`, which goes out as `written`.
    fn differences(&self, original: &str, written: &str, parse: fn(&str) -> Result<Expr>) -> Vec<Error> {
        let program = self.dialect.name();
        let [original, written] =
            [original, written].map(|text| self.context.expand_xpath(text).unwrap_or_else(|_| text.into()));
        let mut notes = match (parse(&original), parse(&written)) {
            (Ok(original), Ok(written)) => xpath::differences(&original, &written, program),
            _ => Vec::new(),
        };
        // For a default namespace, Kettle puts a prefix before each part of a path without parsing it.
        if !xpath::is_only_names(&written) {
            let problem =
                format!("in {program}, all but a path of names may fail in a file that has a default namespace");
            let remedy = "There, turn off \"namespace aware\" and write each name as *[name()='a'].";
            notes.push(Error::new(problem).remedy(remedy));
        }
        notes
    }
}
