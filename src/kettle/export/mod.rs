//! Writes a step as a transformation or pipeline that holds one `getXMLData` step.

mod fields;
mod files;
mod positions;
mod writer;
mod xpath;

use std::path::Path;

use writer::KettleWriter;

use super::{
    Dialect, FILE_COLUMNS,
    paths::{folder_of, join, relative},
};
use crate::{
    Error, Result, Step,
    error::Setting,
    step::{Context, Unread, Xml},
};

/// The text of a `.ktr` or `.hpl` file.
#[derive(Clone, Debug)]
pub struct Exported {
    /// The whole file.
    pub text: String,
    /// What was not carried over, or will behave differently.
    pub report: Vec<Error>,
}

/// A step, whose relative paths start at `folder`, as the text for `file`. Its extension picks the dialect.
pub fn export(step: &Step, folder: &Path, file: &Path) -> Result<Exported> {
    let dialect = Dialect::of(file).ok_or_else(|| {
        Error::new("the name ends in neither .ktr nor .hpl")
            .remedy("Use .ktr for Kettle or .hpl for Hop.")
            .in_file(file.display())
    })?;
    let Some(content) = step.content.as_xml() else {
        return Err(Error::new("only a step that reads XML can be exported"));
    };
    let own_folder = match dialect {
        Dialect::Kettle => "${Internal.Entry.Current.Directory}",
        Dialect::Hop => "${Internal.Entry.Current.Folder}",
    };
    let base = join(own_folder, &relative(folder_of(file), folder));
    let mut exporter =
        Exporter { step, content, dialect, context: Context::new(step, folder), base, report: Vec::new() };
    exporter.report_losses();
    let mut out = KettleWriter::new();
    exporter.definition(&mut out, &file.file_stem().unwrap_or_default().to_string_lossy());
    Ok(Exported { text: out.finish()?, report: exporter.report })
}

struct Exporter<'a> {
    step: &'a Step,
    content: &'a Xml,
    dialect: Dialect,
    context: Context,
    /// The step's folder, as the exported file names it.
    base: String,
    report: Vec<Error>,
}

impl Exporter<'_> {
    fn definition(&mut self, out: &mut KettleWriter, name: &str) {
        let (root, kind) = match self.dialect {
            Dialect::Kettle => ("transformation", "trans_type"),
            Dialect::Hop => ("pipeline", "pipeline_type"),
        };
        out.group(root, |out| {
            out.group("info", |out| {
                out.value("name", name);
                out.empty(&["description", "extended_description"]);
                out.value(kind, "Normal");
                if self.dialect == Dialect::Kettle {
                    out.value("directory", "/");
                }
                out.group("parameters", |out| self.parameters(out));
            });
            out.empty(&["notepads", "order"]);
            out.group(self.dialect.step_tag(), |out| self.get_xml_data(out));
            out.empty(&[&format!("{}_error_handling", self.dialect.step_tag())]);
        });
    }

    fn get_xml_data(&mut self, out: &mut KettleWriter) {
        let step = self.step;
        out.value("name", if step.name.is_empty() { "Get data from XML" } else { &step.name });
        out.value("type", "getXMLData");
        out.value("description", &step.description);
        out.flag("distribute", true);
        out.empty(&["custom_distribution"]);
        out.value("copies", 1);
        out.group("partitioning", |out| {
            out.value("method", "none");
            out.empty(&["schema_name"]);
        });
        out.flag("include", !step.filename_field.is_empty());
        out.value("include_field", &step.filename_field);
        out.flag("rownum", !step.rownum_field.is_empty());
        out.value("rownum_field", &step.rownum_field);
        // This lets a bare name match in a default namespace, as it does here.
        out.flag("namespaceaware", true);
        out.flag("doNotFailIfNoFile", true);
        for off in ["addresultfile", "ignorecomments", "readurl", "validating", "usetoken", "IsIgnoreEmptyFile"] {
            out.flag(off, false);
        }
        out.value("encoding", if self.content.encoding.is_empty() { "UTF-8" } else { &self.content.encoding });
        self.files(out);
        out.group("fields", |out| self.fields(out));
        out.value("limit", step.limit);
        out.value("loopxpath", self.loop_path());
        out.flag("IsInFields", false);
        out.flag("IsAFile", false);
        out.empty(&["XmlField", "prunePath"]);
        out.empty(&FILE_COLUMNS);
        out.empty(&["attributes"]);
        out.group("GUI", |out| {
            out.value("xloc", 160);
            out.value("yloc", 128);
            if self.dialect == Dialect::Kettle {
                out.flag("draw", true);
            }
        });
    }

    fn note(&mut self, setting: Setting, problem: impl Into<String>, remedy: &str) {
        self.report.push(Error::new(problem).remedy(remedy).about(setting));
    }

    fn report_losses(&mut self) {
        let Exporter { step, content, dialect, .. } = *self;
        for table in step.tables.iter().filter(|table| !table.off) {
            let problem = format!("the child table `{}` is not carried over", table.name);
            self.note(
                Setting::Table(table.name.clone(), "name"),
                problem,
                "Export a step with its rows as the location.",
            );
        }
        let mut lose = |setting, problem: &str| self.note(setting, format!("in {}, {problem}", dialect.name()), "");
        if !step.operations.is_empty() {
            lose(Setting::Operation(0), "the operations are not carried over");
        }
        if !step.outputs.is_empty() {
            lose(Setting::Output(0, "path"), "the outputs are not carried over");
        }
        if !content.xsd.is_empty() {
            lose(Setting::Content("xsd"), "files are not validated against the schema");
        }
        if !step.expect.is_empty() {
            lose(Setting::Step("expect"), "a file is read even if it has other texts than `expect` lists");
        }
        if step.unread == Unread::Fail {
            lose(Setting::Step("unread"), "a value that no field reads does not stop the run");
        }
        if step.fields.iter().any(|field| field.guessed) {
            lose(Setting::Step("fields"), "a guessed type takes any text that converts, so 01067 becomes 1067");
        }
        if content.lenient || !content.repairs.is_empty() {
            lose(
                Setting::Content(if content.lenient { "lenient" } else { "repairs" }),
                "damaged files are not repaired",
            );
        }
        if content.ignore_case {
            lose(Setting::Content("ignore_case"), "names match only in their own letter case");
        }
        if !content.namespaces.is_empty() {
            lose(
                Setting::Content("namespaces"),
                "a prefix means what the file declares it to, not what `namespaces` lists",
            );
        }
        if !content.exact_names {
            lose(
                Setting::Content("exact_names"),
                "a name without a prefix does not match one that has a prefix in the file",
            );
        }
    }
}
