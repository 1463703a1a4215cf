//! Translates Kettle's variables and file names to ours.
//!
//! Only the parameters that a step uses are copied, since the others may be passwords.

use std::{
    collections::{BTreeMap, BTreeSet},
    path::Path,
    sync::LazyLock,
};

use regex::{Captures, Regex};

use super::Definition;
use crate::{
    Error,
    error::{Fix, Setting, quote},
    files::path_of_file_url,
    kettle::paths::{folder_of, is_relative, join, leading_variable, relative, resolved},
    step::{
        Context,
        secrets::{KeyVariables, is_secret_variable, without_imported_secrets, without_secrets},
    },
};

/// The variables for the folder of the file that holds the step.
const OWN_FOLDER: [&str; 4] = [
    "Internal.Entry.Current.Directory",
    "Internal.Entry.Current.Folder",
    "Internal.Transformation.Filename.Directory",
    "Internal.Pipeline.Filename.Directory",
];
/// Those for the folder of whichever job calls it, which is most often the same.
const CALLERS_FOLDER: [&str; 3] =
    ["Internal.Job.Filename.Directory", "Internal.Workflow.Filename.Folder", "Internal.Workflow.Filename.Directory"];

/// How Kettle starts a password that it has scrambled.
const ENCRYPTED: &str = "Encrypted ";

/// `${NAME}` or `%%NAME%%`.
static VARIABLE: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"\$\{([^{}]+)\}|%%([^%]+)%%").expect("the pattern is valid"));

fn variable_name<'a>(found: &Captures<'a>) -> &'a str {
    let (_, [name]) = found.extract();
    name
}

/// What a variable's value is part of, which decides how its default is rewritten.
///
/// In `${IN}/${YEAR}/a.xml`, the default of `IN` is a path that must be rebased, and that of `YEAR` is not.
#[derive(Clone, Copy, PartialEq)]
enum Usage {
    StartOfPath,
    RestOfPath,
    Other,
}

/// Rewrites the texts of one step, and keeps track of the variables in them.
pub(super) struct Variables<'a> {
    definition: &'a Definition<'a>,
    file: &'a Path,
    /// Where the step will be saved.
    folder: &'a Path,
    /// Those that the step uses, with their defaults.
    used: BTreeMap<String, Option<String>>,
    /// Used, but not yet looked up.
    pending: Vec<(String, Usage)>,
    /// Those that stand for a key in some URL. They get no default, wherever else they are used.
    keys: BTreeSet<String>,
    key_variables: KeyVariables,
    report: Vec<Error>,
}

impl<'a> Variables<'a> {
    pub fn new(definition: &'a Definition<'a>, file: &'a Path, folder: &'a Path) -> Variables<'a> {
        Variables {
            definition,
            file,
            folder,
            used: BTreeMap::new(),
            pending: Vec::new(),
            keys: BTreeSet::new(),
            key_variables: KeyVariables::default(),
            report: Vec::new(),
        }
    }

    /// A text that may keep its variables.
    pub fn keep(&mut self, text: &str) -> String {
        let text = self.respell(text);
        self.note_uses(&text, Usage::Other);
        text
    }

    /// What gives the variables in a kept text their defaults. It has no secret.
    pub fn context_for(&mut self, text: &str) -> Context {
        let variables = if text.contains("${") { self.defaults() } else { BTreeMap::new() };
        Context { variables, ..Context::default() }
    }

    /// A text that cannot have variables, with their defaults in their place if all have one.
    pub fn replace(&self, text: &str) -> String {
        let text = self.respell(text);
        if !text.contains("${") {
            return text;
        }
        let variables =
            self.definition.parameters.iter().map(|(&name, default)| (name.into(), self.respell(default))).collect();
        Context { variables, ..Context::default() }.expand(&text).unwrap_or(text)
    }

    /// A file name as a path that starts where the step will be saved.
    pub fn path(&mut self, text: &str) -> String {
        let path = without_archive_scheme(self.clean_path(text));
        let path = path_of_file_url(&path).unwrap_or(path);
        let own_folder = || relative(self.folder, folder_of(self.file));
        let path = match (leading_variable(&path), path.split_once("://")) {
            (Some((name, rest)), _) if OWN_FOLDER.contains(&name) => join(&own_folder(), rest),
            (Some(_), _) => path,
            (None, Some(_)) => {
                let problem = format!("{} is a URL, and Kettle's connections are not carried over", quote_path(&path));
                self.note(problem, "Check that xmlstep reads it, or give the path of a local copy.");
                path
            }
            _ if is_relative(&path) => {
                let rebased = join(&own_folder(), &path);
                let problem =
                    format!("{} started at the working folder, and now at the imported file's", quote_path(&path));
                self.note(problem, "");
                rebased
            }
            _ => path,
        };
        self.note_uses(&path, Usage::StartOfPath);
        path
    }

    /// The defaults of the variables that are used, by the step or by another default.
    pub fn defaults(&mut self) -> BTreeMap<String, String> {
        while let Some((name, usage)) = self.pending.pop() {
            if !self.used.contains_key(&name) {
                // It is entered first, since its default may name it again.
                self.used.insert(name.clone(), None);
                let default = self.default(&name, usage);
                self.used.insert(name, default);
            }
        }
        for (name, default) in &mut self.used {
            if self.keys.contains(name) {
                *default = None;
            }
        }
        self.used.iter().filter_map(|(name, default)| Some((name.clone(), default.clone()?))).collect()
    }

    pub fn report(self) -> impl Iterator<Item = Error> {
        let unset = self.used.into_iter().filter(|(_, default)| default.is_none()).map(|(name, _)| {
            let error = Error::new(format!("the variable ${{{name}}} has no default"));
            error.with_fix(Fix::SetVariable { name }).about(Setting::Step("variables"))
        });
        self.report.into_iter().chain(unset)
    }

    fn default(&mut self, name: &str, usage: Usage) -> Option<String> {
        let Some(&default) = self.definition.parameters.get(name) else { return self.guess_folder(name) };
        if is_secret_variable(name) || default.starts_with(ENCRYPTED) {
            return None;
        }
        Some(match usage {
            Usage::StartOfPath => self.path(default),
            Usage::RestOfPath => {
                let default = self.clean_path(default);
                self.note_uses(&default, usage);
                default
            }
            Usage::Other => self.keep(default),
        })
    }

    /// The likely value of a variable that Kettle or Hop sets to a folder when it runs.
    fn guess_folder(&mut self, name: &str) -> Option<String> {
        let own_folder = resolved(folder_of(self.file));
        let guess = if name == "PROJECT_HOME" {
            project_folder(&own_folder)
        } else if CALLERS_FOLDER.contains(&name) || OWN_FOLDER.contains(&name) {
            &own_folder
        } else {
            return None;
        };
        let guess = relative(self.folder, guess);
        let error =
            Error::new(format!("the file does not say what ${{{name}}} is, so it is taken to be {}", quote(&guess)));
        self.report.push(error.remedy("Change it in `variables` if that is wrong.").about(Setting::Step("variables")));
        Some(guess)
    }

    /// Writes `%%NAME%%` as `${NAME}`, and fills in the names that Kettle knows by itself.
    fn respell(&self, text: &str) -> String {
        let respell = |found: &Captures| match variable_name(found) {
            "Internal.Transformation.Filename.Name" | "Internal.Pipeline.Filename.Name" => {
                self.file.file_name().unwrap_or_default().to_string_lossy().into()
            }
            "Internal.Transformation.Name" | "Internal.Pipeline.Name" => self.definition.name.into(),
            name => format!("${{{name}}}"),
        };
        VARIABLE.replace_all(text, respell).into()
    }

    fn note_uses(&mut self, text: &str, usage: Usage) {
        for found in VARIABLE.captures_iter(text) {
            let is_later = usage == Usage::StartOfPath && found.get_match().start() > 0;
            let usage = if is_later { Usage::RestOfPath } else { usage };
            self.pending.push((variable_name(&found).into(), usage));
        }
    }

    /// A path, or a part of one, with our spelling of variables, with forward slashes and without secrets.
    fn clean_path(&mut self, text: &str) -> String {
        let path = self.respell(text).replace('\\', "/");
        let cleaned = without_imported_secrets(&path, |parameter, key| {
            let variable = self.key_variables.name(parameter, key, |_| false);
            // The variable that takes the key's place must not get it back as its default.
            self.used.insert(variable.clone(), None);
            self.keys.extend(VARIABLE.captures_iter(key).map(|found| variable_name(&found).to_owned()));
            variable
        });
        if cleaned != path {
            self.note(format!("the password or key in {} is not copied", quote_path(&cleaned)), "");
        }
        cleaned
    }

    fn note(&mut self, problem: String, remedy: &str) {
        self.report.push(Error::new(problem).remedy(remedy).about(Setting::Step("files")));
    }
}

/// A path for the report. It may still hold a key that only its look gives away, which goes when the step is saved.
pub(super) fn quote_path(path: &str) -> String {
    quote(&without_secrets(path))
}

/// Kettle reads archives through URLs, and we by their names: `zip:a.zip!/b.xml` becomes `a.zip/b.xml`.
fn without_archive_scheme(path: String) -> String {
    match path.split_once(':') {
        Some(("zip" | "jar", inner)) => inner.trim_end_matches(['!', '/']).replace("!/", "/"),
        Some(("gz" | "bz2", inner)) => inner.split('!').next().unwrap_or_default().into(),
        _ => path,
    }
}

/// The folder of the Hop project that holds `folder`, or else `folder` itself.
fn project_folder(folder: &Path) -> &Path {
    for above in folder.ancestors() {
        if above.join("project-config.json").is_file() {
            return above;
        }
    }
    folder
}
