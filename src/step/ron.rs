//! Reads and writes the step file, which is in RON.

use std::{fs, path::Path};

use ron::{Options, error::SpannedError, extensions::Extensions, ser::PrettyConfig};
use serde::Deserialize;

use super::{Step, VERSION};
use crate::{
    Error, Result,
    error::{Fix, Place, nearest},
};

/// Read before the rest, since a newer step may have keys that this version does not know.
#[derive(Deserialize)]
#[serde(rename = "Step")]
struct Versioned {
    version: u32,
}

fn options() -> Options {
    Options::default().with_default_extension(Extensions::IMPLICIT_SOME | Extensions::UNWRAP_VARIANT_NEWTYPES)
}

impl Step {
    /// Reads a step file.
    pub fn load(path: &Path) -> Result<Step> {
        read_text(path).and_then(|text| Step::from_ron(&text)).map_err(|error| error.in_file(path.display()))
    }

    /// Reads the text of a step file. One of an earlier version is brought up to the newest.
    pub fn from_ron(text: &str) -> Result<Step> {
        match options().from_str(text) {
            Err(_) if text.trim_start().starts_with('<') => {
                Err(Error::new("this is XML, not a step").with_fix(Fix::ReadAsData))
            }
            Ok(Versioned { version: 0 }) => Err(Error::new("there is no step version 0").remedy("Write `version: 2`.")),
            Ok(Versioned { version }) if version > VERSION => {
                let problem = format!("the step has version {version}, and this xmlstep reads up to version {VERSION}");
                Err(Error::new(problem).remedy("Install a newer xmlstep."))
            }
            _ => options().from_str(text).map(Step::migrated).map_err(explain),
        }
    }

    /// The text of the step's file, with defaults and the secrets in URLs left out.
    pub fn to_ron(&self) -> String {
        let layout = PrettyConfig::new().depth_limit(2).new_line("\n");
        let body =
            options().to_string_pretty(&self.without_secrets(), layout).expect("a step holds only what RON can write");
        format!("Step{}\n", unescape_apostrophes(&body))
    }
}

fn read_text(path: &Path) -> Result<String> {
    let bytes = fs::read(path).map_err(|error| Error::from(error).remedy("Check the step's path."))?;
    let (text, _, is_malformed) = encoding_rs::UTF_8.decode(&bytes);
    if is_malformed {
        return Err(Error::new("the step file is not UTF-8").remedy("Save it again as UTF-8."));
    }
    Ok(text.into_owned())
}

/// RON escapes apostrophes needlessly, and predicates are full of them: `[@k=\'v\']` becomes `[@k='v']`.
fn unescape_apostrophes(ron: &str) -> String {
    // Escaped backslashes are set aside first, so that their second half is not taken for the start of an escape.
    let parts: Vec<String> = ron.split(r"\\").map(|part| part.replace(r"\'", "'")).collect();
    parts.join(r"\\")
}

fn explain(error: SpannedError) -> Error {
    let remedy = match &error.code {
        ron::Error::NoSuchStructField { expected, found, .. }
        | ron::Error::NoSuchEnumVariant { expected, found, .. } => {
            nearest(found, expected.iter().copied()).map(|name| format!("Did you mean `{name}`?"))
        }
        ron::Error::InvalidEscape(_) => Some(r"Inside quotes, write each backslash twice (`\\`).".into()),
        _ => None,
    };
    let place = Place { line: error.span.start.line as u64, column: error.span.start.col as u64 };
    Error::new(error.code.to_string()).at(place).remedy(remedy.unwrap_or_else(|| "Correct the step file there.".into()))
}
