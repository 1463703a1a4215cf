//! Kettle's variables and file names to ours.
//!
//! Only the parameters that a step uses are copied, since the others may be passwords.

use std::{collections::BTreeMap, path::Path, sync::LazyLock};

use regex::{Captures, Regex};

use super::Definition;
use crate::{
    Error,
    error::{Fix, Setting, quote},
    files::path_of_file_url,
    kettle::paths::{folder_of, is_relative, join, leading_variable, relative, resolved},
    step::Context,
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

fn pattern(text: &str) -> Regex {
    Regex::new(text).expect("the pattern is sound")
}

static VARIABLE: LazyLock<Regex> = LazyLock::new(|| pattern(r"\$\{([^{}]+)\}|%%([^%]+)%%"));
/// The user and password of a URL. Digits and a slash after the colon are a port, but S3 has none.
static LOGIN: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"(?s)(s3\w?)://([^/:]*):.*@|([\w}]+)://([^/:]*):\d*(?:[^\d/].*)?@"));
static SECRET_QUERY: LazyLock<Regex> = LazyLock::new(|| {
    pattern(r"(?i)([?&])([\w-]*(?:key|token|pass|password|pwd|secret|sig|signature|auth|credentials?))=[^&#]*")
});
static SECRET_NAME: LazyLock<Regex> = LazyLock::new(|| pattern("(?i)passw|pwd|secret|token|credential"));

/// What a variable's value is part of.
#[derive(Clone, Copy, PartialEq)]
enum Role {
    StartOfPath,
    RestOfPath,
    Other,
}

pub(super) struct Variables<'a> {
    definition: &'a Definition<'a>,
    file: &'a Path,
    /// Where the step will be saved.
    folder: &'a Path,
    /// Those that the step uses, with their defaults.
    used: BTreeMap<String, Option<String>>,
    /// Used, but not yet looked up.
    pending: Vec<(String, Role)>,
    report: Vec<Error>,
}

impl<'a> Variables<'a> {
    pub fn new(definition: &'a Definition<'a>, file: &'a Path, folder: &'a Path) -> Variables<'a> {
        Variables { definition, file, folder, used: BTreeMap::new(), pending: Vec::new(), report: Vec::new() }
    }

    /// A text that may keep its variables.
    pub fn keep(&mut self, text: &str) -> String {
        let text = self.respell(text);
        self.note_uses(&text, Role::Other);
        text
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
        let path = self.without_secrets(&self.respell(text).replace('\\', "/"));
        // Kettle reads archives through URLs, and we by their names.
        let path = match path.split_once(':') {
            Some(("zip" | "jar", inner)) => inner.trim_end_matches(['!', '/']).replace("!/", "/"),
            Some(("gz" | "bz2", inner)) => inner.split('!').next().unwrap_or_default().into(),
            _ => path,
        };
        let path = path_of_file_url(&path).unwrap_or(path);
        let own_folder = || relative(self.folder, folder_of(self.file));
        let path = match (leading_variable(&path), path.split_once("://")) {
            (Some((name, rest)), _) if OWN_FOLDER.contains(&name) => join(&own_folder(), rest),
            (Some(_), _) => path,
            (None, Some(_)) => {
                self.note(format!("{} is a URL, and Kettle's connections are not carried over", quote(&path)), URL);
                path
            }
            _ if is_relative(&path) => {
                let rebased = join(&own_folder(), &path);
                let problem = format!("{} started at the working folder, and now at the imported file's", quote(&path));
                self.note(problem, "");
                rebased
            }
            _ => path,
        };
        self.note_uses(&path, Role::StartOfPath);
        path
    }

    /// The defaults of the variables that are used, by the step or by another default.
    pub fn defaults(&mut self) -> BTreeMap<String, String> {
        while let Some((name, role)) = self.pending.pop() {
            if !self.used.contains_key(&name) {
                // It is entered first, since its default may name it again.
                self.used.insert(name.clone(), None);
                let default = self.default(&name, role);
                self.used.insert(name, default);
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

    fn default(&mut self, name: &str, role: Role) -> Option<String> {
        let own_folder = resolved(folder_of(self.file));
        let guess = match (self.definition.parameters.get(name).copied(), role) {
            (Some(default), _) if SECRET_NAME.is_match(name) || default.starts_with("Encrypted ") => return None,
            (Some(default), Role::StartOfPath) => return Some(self.path(default)),
            (Some(default), Role::Other) => return Some(self.keep(default)),
            (Some(default), Role::RestOfPath) => {
                let default = self.without_secrets(&self.respell(default).replace('\\', "/"));
                self.note_uses(&default, role);
                return Some(default);
            }
            (None, _) if name == "PROJECT_HOME" => {
                own_folder.ancestors().find(|above| above.join("project-config.json").is_file()).unwrap_or(&own_folder)
            }
            (None, _) if CALLERS_FOLDER.contains(&name) || OWN_FOLDER.contains(&name) => &own_folder,
            (None, _) => return None,
        };
        let guess = relative(self.folder, guess);
        let error =
            Error::new(format!("the file does not say what ${{{name}}} is, so it is taken to be {}", quote(&guess)));
        self.report.push(error.remedy("Change it in `variables` if that is wrong.").about(Setting::Step("variables")));
        Some(guess)
    }

    /// Writes `%%NAME%%` as `${NAME}`, and fills in the names that Kettle knows by itself.
    fn respell(&self, text: &str) -> String {
        let respell = |found: &Captures| match found.extract().1 {
            ["Internal.Transformation.Filename.Name" | "Internal.Pipeline.Filename.Name"] => {
                self.file.file_name().unwrap_or_default().to_string_lossy().into()
            }
            ["Internal.Transformation.Name" | "Internal.Pipeline.Name"] => self.definition.name.into(),
            [name] => format!("${{{name}}}"),
        };
        VARIABLE.replace_all(text, respell).into()
    }

    fn note_uses(&mut self, text: &str, role: Role) {
        for found in VARIABLE.captures_iter(text) {
            let is_later = role == Role::StartOfPath && found.get_match().start() > 0;
            self.pending.push((found.extract::<1>().1[0].into(), if is_later { Role::RestOfPath } else { role }));
        }
    }

    fn without_secrets(&mut self, url: &str) -> String {
        // S3's user is a key.
        let login = |found: &Captures| match found.extract().1 {
            [scheme, _] if scheme.starts_with("s3") => format!("{scheme}://"),
            [scheme, user] => format!("{scheme}://{user}@"),
        };
        let cleaned = LOGIN.replace_all(url, login);
        let cleaned = SECRET_QUERY.replace_all(&cleaned, |found: &Captures| {
            // The variable that takes the secret's place must not get it back as its default.
            self.used.insert(found[2].into(), None);
            format!("{}{}=${{{}}}", &found[1], &found[2], &found[2])
        });
        if cleaned != url {
            self.note(format!("the password or key in {} is not copied", quote(&cleaned)), "");
        }
        cleaned.into()
    }

    fn note(&mut self, problem: String, remedy: &str) {
        self.report.push(Error::new(problem).remedy(remedy).about(Setting::Step("files")));
    }
}

const URL: &str = "Check that xmlstep reads it, or give the path of a local copy.";
