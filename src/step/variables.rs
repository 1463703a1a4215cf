//! What a step's paths and `${NAME}` variables mean where it runs.

use std::{
    collections::BTreeMap,
    path::{Path, PathBuf},
};

use super::{Step, url::is_url};
use crate::{
    Error, Result,
    error::{Fix, nearest},
    xpath,
};

/// How many variables one text may lead to. This also ends a circle, such as an `A` whose value is `${A}`.
const MAX_VARIABLES: usize = 100;

/// The surroundings of a step.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Context {
    /// Where the step's relative paths start. Empty is the working folder.
    pub folder: PathBuf,
    /// Values for `${NAME}`. They never come from the environment.
    pub variables: BTreeMap<String, String>,
}

impl Step {
    /// Replaces the defaults of variables.
    ///
    /// A name that the step does not know is a typing mistake if it is close to one that keeps its
    /// default: with `YAER` given, the step would silently run with the default of `YEAR`.
    pub(crate) fn set_variables(&mut self, given: Vec<(String, String)>) -> Result<()> {
        // The debug form holds every text in which a variable could be used.
        let all_text = format!("{self:?} {given:?}");
        let given = BTreeMap::from_iter(given);
        let is_known = |name: &str| self.variables.contains_key(name) || all_text.contains(&format!("${{{name}}}"));
        let defaults = self.variables.keys().filter(|name| !given.contains_key(*name)).map(String::as_str);
        if let Some(name) = given.keys().find(|name| !is_known(name))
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

    /// The same for a location or a position. A value that stands in quotes stays one text, whatever it holds.
    ///
    /// With `O'Neill` as the value, `a[b='${NAME}']` becomes `a[b="O'Neill"]`.
    pub(crate) fn expand_xpath(&self, text: &str) -> Result<String> {
        let mut expanded = String::new();
        let mut rest = text;
        while let Some(opening) = rest.find(['\'', '"']) {
            let quote = &rest[opening..=opening];
            let Some((inside, after)) = rest[opening + 1..].split_once(quote) else { break };
            expanded += &self.expand(&rest[..opening])?;
            expanded += &match self.expand(inside)? {
                value if value.contains(quote) => xpath::literal(&value),
                value => format!("{quote}{value}{quote}"),
            };
            rest = after;
        }
        Ok(expanded + &self.expand(rest)?)
    }

    /// The spelling that [`Context::expand`] makes `text` of.
    pub fn literal(text: &str) -> String {
        text.replace("${", "$${")
    }

    fn expand_counting(&self, text: &str, replaced: &mut usize) -> Result<String> {
        let mut expanded = String::new();
        let mut rest = text;
        while let Some((before, inside)) = rest.split_once("${") {
            if before.ends_with('$') {
                // This is `$${`, and `before` ends in the one `$` that stays.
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
            if *replaced > MAX_VARIABLES {
                let problem = format!("${{{name}}} leads back to itself, or to more than {MAX_VARIABLES} variables");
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
