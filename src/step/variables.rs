//! What a step's paths and `${NAME}` variables mean where it runs.

use std::{
    collections::BTreeMap,
    path::{Path, PathBuf},
};

use super::{Step, path::is_url};
use crate::{
    Error, Result,
    error::{Fix, nearest},
};

/// How many variables one text may lead to.
const MOST_VARIABLES: usize = 100;

/// The surroundings of a step.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Context {
    /// Where the step's relative paths start. Empty is the working folder.
    pub folder: PathBuf,
    /// Values for `${NAME}`. They never come from the environment.
    pub variables: BTreeMap<String, String>,
}

impl Step {
    /// Replaces the defaults of variables. An unknown name is taken for a slip if that leaves a default in force.
    pub(crate) fn set_variables(&mut self, given: Vec<(String, String)>) -> Result<()> {
        let (text, given) = (format!("{self:?} {given:?}"), BTreeMap::from_iter(given));
        let is_unknown =
            |name: &&String| !self.variables.contains_key(*name) && !text.contains(&format!("${{{name}}}"));
        let defaults = self.variables.keys().filter(|name| !given.contains_key(*name)).map(String::as_str);
        if let Some(name) = given.keys().find(is_unknown)
            && let Some(likely) = nearest(name, defaults)
        {
            let error = Error::new(format!("the step has no variable ${{{name}}}"));
            return Err(error.remedy(format!("Did you mean `{likely}`?")));
        }
        self.variables.extend(given);
        Ok(())
    }
}

impl Context {
    /// The context of a step whose file is in `folder`, with the step's own variables.
    pub fn new(step: &Step, folder: impl AsRef<Path>) -> Context {
        Context { folder: folder.as_ref().into(), variables: step.variables.clone() }
    }

    /// Replaces each `${NAME}` with its value, which may have variables too, and `$${` with `${`.
    pub fn expand(&self, text: &str) -> Result<String> {
        self.expand_counting(text, &mut 0)
    }

    /// The spelling that [`Context::expand`] makes `text` of.
    pub fn literal(text: &str) -> String {
        text.replace("${", "$${")
    }

    fn expand_counting(&self, text: &str, replaced: &mut usize) -> Result<String> {
        let (mut expanded, mut rest) = (String::new(), text);
        while let Some((before, inside)) = rest.split_once("${") {
            if before.ends_with('$') {
                expanded.extend([before, "{"]);
                rest = inside;
                continue;
            }
            let Some((name, after)) = inside.split_once('}') else { break };
            let value = self.variables.get(name).ok_or_else(|| {
                Error::new(format!("the variable ${{{name}}} is not set"))
                    .with_fix(Fix::SetVariable { name: name.into() })
            })?;
            *replaced += 1;
            if *replaced > MOST_VARIABLES {
                let problem = format!("${{{name}}} leads back to itself, or to more than {MOST_VARIABLES} variables");
                return Err(Error::new(problem).remedy("Change its value."));
            }
            expanded.extend([before, &self.expand_counting(value, replaced)?]);
            rest = after;
        }
        Ok(expanded + rest)
    }

    /// Where a path that the step spells this way leads.
    pub fn resolve(&self, path: &str) -> Result<PathBuf> {
        Ok(self.locate(&self.expand(path)?))
    }

    /// Where a path without variables leads. A URL stays as it is.
    pub fn locate(&self, path: &str) -> PathBuf {
        if is_url(path) { path.into() } else { self.folder.join(path) }
    }
}
