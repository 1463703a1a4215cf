//! Writes indented XML in the style of Kettle's own files.

use std::fmt::{Display, Write};

use crate::{Error, Result, xml::write::escape};

pub(super) struct KettleWriter {
    text: String,
    depth: usize,
    /// The error of the first text that XML cannot hold.
    error: Option<Error>,
}

impl KettleWriter {
    pub fn new() -> KettleWriter {
        KettleWriter { text: "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n".into(), depth: 0, error: None }
    }

    pub fn group(&mut self, name: &str, content: impl FnOnce(&mut KettleWriter)) {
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
        for name in names {
            self.value(name, "");
        }
    }

    pub fn finish(self) -> Result<String> {
        match self.error {
            Some(error) => Err(error),
            None => Ok(self.text),
        }
    }

    fn line(&mut self, line: impl Display) {
        _ = writeln!(self.text, "{:indent$}{line}", "", indent = 2 * self.depth);
    }
}
