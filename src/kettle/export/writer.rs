//! Indented XML.

use std::fmt::{Display, Write};

use crate::{Error, Result, xml::write::escape};

pub(super) struct Writer {
    text: String,
    depth: usize,
    /// The first text that XML cannot hold.
    error: Option<Error>,
}

impl Writer {
    pub fn new() -> Writer {
        Writer { text: "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n".into(), depth: 0, error: None }
    }

    pub fn group(&mut self, name: &str, content: impl FnOnce(&mut Writer)) {
        self.line(format_args!("<{name}>"));
        self.depth += 1;
        content(self);
        self.depth -= 1;
        self.line(format_args!("</{name}>"));
    }

    pub fn value(&mut self, name: &str, value: impl Display) {
        let mut text = String::new();
        if let Err(error) = escape(&value.to_string(), false, &mut text) {
            self.error.get_or_insert(error.remedy("Remove it from the step."));
        }
        match text.as_str() {
            "" => self.line(format_args!("<{name}/>")),
            text => self.line(format_args!("<{name}>{text}</{name}>")),
        }
    }

    pub fn flag(&mut self, name: &str, value: bool) {
        self.value(name, if value { "Y" } else { "N" });
    }

    pub fn empty(&mut self, names: &[&str]) {
        names.iter().for_each(|name| self.value(name, ""));
    }

    pub fn finish(self) -> Result<String> {
        self.error.map_or(Ok(self.text), Err)
    }

    fn line(&mut self, line: impl Display) {
        _ = writeln!(self.text, "{:indent$}{line}", "", indent = 2 * self.depth);
    }
}
