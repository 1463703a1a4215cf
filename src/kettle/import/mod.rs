//! Reads `XMLInput` and `getXMLData` steps as steps of our own.

mod fields;
mod files;
mod positions;
mod tag;
mod tokens;
mod variables;
mod xpath;

use std::{cell::LazyCell, fs::File, io::Read, path::Path};

use foldhash::HashMap;
use tag::{Definition, KettleTag};
use variables::Variables;

use super::{Dialect, FILE_COLUMNS, xpath::differences};
use crate::{
    Error, Result, Step,
    error::{Fix, Setting, quote},
    files::{Source, text},
    naming,
    port::REJECTS,
    step::{Content, Context, Output, Xml},
    xml,
    xpath::Expr,
};

/// One step of a Kettle or Hop file.
#[derive(Clone, Debug)]
pub struct Imported {
    /// Its paths start at the folder that it was imported for.
    pub step: Step,
    /// A name for the step's file, which no other step of the same import has.
    pub file_name: String,
    /// What was not carried over, or will behave differently.
    pub report: Vec<Error>,
}

/// The XML steps of a `.ktr` or `.hpl` file, at least one. Their relative paths start at `folder`.
pub fn import(file: &Path, folder: &Path) -> Result<Vec<Imported>> {
    read(file).and_then(|text| steps(&text, file, folder)).map_err(|error| error.in_file(file.display()))
}

fn steps(text: &str, file: &Path, folder: &Path) -> Result<Vec<Imported>> {
    let options = roxmltree::ParsingOptions { allow_dtd: true, ..Default::default() };
    let document = roxmltree::Document::parse_with_options(text.trim_start(), options)
        .map_err(|error| Error::new(error.to_string()))?;
    let mut steps = Vec::new();
    let mut unsupported = Vec::new();
    let mut stems = UniqueNames::default();
    // An exported repository holds many transformations, and copied steps stand under another root.
    for parent in document.descendants().filter(|node| node.is_element()).map(KettleTag::new) {
        for dialect in [Dialect::Kettle, Dialect::Hop] {
            let definition = LazyCell::new(|| Definition::new(parent, dialect));
            for tag in parent.all(dialect.step_tag()) {
                let step_type = match tag.text("type").to_ascii_lowercase().as_str() {
                    "xmlinput" => StepType::XmlInput,
                    "getxmldata" => StepType::GetXmlData,
                    "xmlinputsax" | "xmlinputstream" => {
                        unsupported.push(format!("{} ({})", quote(tag.text("name")), tag.text("type")));
                        continue;
                    }
                    _ => continue,
                };
                let variables = Variables::new(&definition, file, folder);
                let importer =
                    Importer { tag, definition: &definition, step_type, dialect, variables, report: Vec::new() };
                steps.push(importer.finish(&stems.unique(&stem(tag.text("name")))));
            }
        }
    }
    if !unsupported.is_empty() {
        let problem = format!("these XML steps of the file cannot be imported: {}", unsupported.join(", "));
        let error = Error::new(problem).with_fix(Fix::DiscoverInstead);
        match steps.last_mut() {
            Some(last) => last.report.push(error),
            None => return Err(error),
        }
    }
    if steps.is_empty() {
        return Err(Error::new("it has no XMLInput or getXMLData step").remedy(CHOOSE_ANOTHER_FILE));
    }
    Ok(steps)
}

const CHOOSE_ANOTHER_FILE: &str = "Choose a Kettle transformation (.ktr) or a Hop pipeline (.hpl) that reads XML.";

/// Real definitions stay far below this, and it keeps a data file from being loaded whole.
const MAX_BYTES: u64 = 64 << 20;

fn read(file: &Path) -> Result<String> {
    let mut bytes = Vec::new();
    File::open(file)
        .and_then(|file| file.take(MAX_BYTES + 1).read_to_end(&mut bytes))
        .map_err(|error| Error::from(error).remedy(CHOOSE_ANOTHER_FILE))?;
    if bytes.len() as u64 > MAX_BYTES {
        return Err(Error::new(format!("it is larger than the {} MiB that can be imported", MAX_BYTES >> 20))
            .remedy(CHOOSE_ANOTHER_FILE));
    }
    xml::whole_text(&Source::from_bytes(&file.to_string_lossy(), bytes))
}

/// The steps of Kettle that can be imported.
#[derive(Clone, Copy, PartialEq)]
enum StepType {
    XmlInput,
    GetXmlData,
}

/// Reads one step.
struct Importer<'a> {
    tag: KettleTag<'a>,
    definition: &'a Definition<'a>,
    step_type: StepType,
    dialect: Dialect,
    variables: Variables<'a>,
    report: Vec<Error>,
}

impl Importer<'_> {
    fn finish(mut self, stem: &str) -> Imported {
        let files = self.files();
        let (location, skip) = self.location();
        let mut names = UniqueNames::default();
        let fields = self.fields(&location, &mut names);
        let mut added_column = |flag_tag, name_tag, default_name| {
            if !self.tag.flag(flag_tag) {
                return String::new();
            }
            let name = self.tag.exact(name_tag);
            names.unique(if name.is_empty() { default_name } else { name })
        };
        let filename_field = added_column("include", "include_field", "filename");
        let rownum_field = added_column("rownum", "rownum_field", "rownum");
        let content = Xml {
            location,
            ignore_case: self.step_type == StepType::XmlInput,
            exact_names: true,
            encoding: self.encoding(),
            ..Xml::default()
        };
        let mut step = Step {
            name: self.tag.exact("name").into(),
            description: self.tag.text("description").into(),
            files,
            content: Content::Xml(content),
            filename_field,
            rownum_field,
            skip,
            limit: self.count("limit"),
            fields,
            outputs: self.rejects(stem).into_iter().collect(),
            ..Step::default()
        };
        self.report_options(&step);
        step.variables = self.variables.defaults();
        self.report_location(step.content.location(), &Context::new(&step, ""));
        self.report.extend(self.variables.report());
        Imported { step, file_name: format!("{stem}.ron"), report: self.report }
    }

    fn note(&mut self, setting: Setting, problem: impl Into<String>, remedy: &str) {
        self.report.push(Error::new(problem).remedy(remedy).about(setting));
    }

    /// The location, and how many rows of each file to skip.
    fn location(&mut self) -> (String, u64) {
        if self.step_type == StepType::XmlInput {
            let names: Vec<_> = self.tag.all("positions/position").iter().map(|name| name.content().trim()).collect();
            return (names.join(", "), self.count("skip"));
        }
        let path = self.variables.keep(self.tag.text("loopxpath"));
        xpath::location(&path, &self.variables.context_for(&path))
    }

    fn report_location(&mut self, location: &str, context: &Context) {
        let setting = Setting::Content("location");
        match context.expand_xpath(location).map(|location| Expr::parse_location(&location)) {
            _ if location.is_empty() => self.note(setting, "the step has no location", "Choose the row element."),
            Ok(Err(error)) => self.report.push(error.about(setting)),
            Ok(Ok(location)) => {
                let notes = differences(&location, self.dialect.name());
                self.report.extend(notes.into_iter().map(|note| note.about(setting.clone())));
            }
            // A variable without a default has its own item.
            Err(_) => {}
        }
    }

    /// The number in the tag `limit` or `skip`, whose names are also our keys.
    fn count(&mut self, key: &'static str) -> u64 {
        let text = self.variables.replace(self.tag.text(key));
        let count = text.parse::<i64>().ok();
        if count.is_none() && !text.is_empty() {
            self.note(Setting::Step(key), format!("the {key} {} is no number, and is left out", quote(&text)), "");
        }
        count.map_or(0, |count| count.max(0) as u64)
    }

    /// Kettle's dialog fills in UTF-8, so only another encoding was really chosen.
    fn encoding(&mut self) -> String {
        let label = self.variables.replace(self.tag.text("encoding"));
        if label.is_empty() || label.eq_ignore_ascii_case("UTF-8") {
            return String::new();
        }
        if let Err(error) = text::encoding(&label) {
            self.report.push(error.about(Setting::Content("encoding")));
        }
        label
    }

    /// The output that stands for an error hop.
    fn rejects(&mut self, stem: &str) -> Option<Output> {
        let hop = *self.definition.error_hops.get(self.tag.text("name"))?;
        let path = format!("{stem}.rejects.csv");
        let problem = format!("rows that took the error hop go to {path}, with the reason in `errorMessage`");
        self.note(Setting::Output(0, "path"), problem, "");
        if ["max_errors", "max_pct_errors"].iter().any(|limit| !matches!(hop.text(limit), "" | "0")) {
            self.note(Setting::Output(0, "path"), "the error hop's limit on errors is not carried over", "");
        }
        Some(Output { port: REJECTS.into(), path, ..Output::default() })
    }

    fn report_options(&mut self, step: &Step) {
        let tag = self.tag;
        let program = self.dialect.name();
        if !step.filename_field.is_empty() {
            let problem = format!("the file name column has the path as the step spells it, not {program}'s full one");
            self.note(Setting::Step("filename_field"), problem, "");
        }
        let columns: Vec<_> = FILE_COLUMNS.iter().map(|key| tag.text(key)).filter(|name| !name.is_empty()).collect();
        if !columns.is_empty() {
            let problem = format!("the columns about the file are not carried over: {}", columns.join(", "));
            self.note(Setting::Step("filename_field"), problem, "`filename_field` gives the file's path.");
        }
        if tag.flag("validating") {
            self.note(Setting::Content("xsd"), "files are not validated against a DTD", "Set `xsd` to validate them.");
        }
        if tag.flag("IsIgnoreEmptyFile") {
            let remedy = "Give the port `rejects` an output to go on past it.";
            self.note(Setting::Step("files"), "an empty file is an error, and is not passed over", remedy);
        }
        if !tag.text("file_base_uri").is_empty() || tag.flag("ignore_entities") {
            let problem = "the settings for entities are not carried over: a DTD is read only from the file's own \
                           folder, and external entities never";
            self.note(Setting::Step("files"), problem, "");
        }
    }
}

/// The names given out so far.
#[derive(Default)]
struct UniqueNames {
    /// The last number added to each name, so that a thousand fields of one name do not each count from 1.
    last_numbers: HashMap<String, usize>,
}

impl UniqueNames {
    /// The name or, if it is taken, the name with a number as Kettle adds it: `a`, `a_1`, `a_2`.
    fn unique(&mut self, name: &str) -> String {
        let mut number = self.last_numbers.get(name).copied().unwrap_or(0);
        let next = |_| {
            number += 1;
            format!("{name}_{number}")
        };
        let unique = naming::unique(name, next, |candidate| self.last_numbers.contains_key(candidate));
        self.last_numbers.insert(name.into(), number);
        self.last_numbers.insert(unique.clone(), 0);
        unique
    }
}

/// The most characters of a step's name that go into its file's name.
const MAX_STEM_LENGTH: usize = 50;

/// A step's name as the start of a file name that every system takes: `read-orders` for `Read orders!`.
fn stem(name: &str) -> String {
    let words: Vec<_> = name.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty()).collect();
    let stem: String = words.join("-").to_lowercase().chars().take(MAX_STEM_LENGTH).collect();
    // Windows keeps some short names for devices.
    match stem.trim_end_matches(|c: char| c.is_ascii_digit()) {
        "" | "con" | "prn" | "aux" | "nul" | "com" | "lpt" => format!("step-{stem}").trim_end_matches('-').into(),
        _ => stem.trim_end_matches('-').into(),
    }
}
