//! Remedies in Python's terms: the arguments of `read`, where the command line has flags.

use crate::{Error, error::Fix};

/// The whole text of an error or a warning. That of a strict reading has a further line for each warning.
pub fn message(error: &Error) -> String {
    let mut lines = vec![error.clone().remedy(error.remedy_worded_by(remedy)).to_string()];
    lines.extend(error.warnings.iter().map(message));
    lines.join("\n")
}

fn remedy(fix: &Fix) -> String {
    match fix {
        Fix::ReadLeniently { repair } => format!("Correct the file, or set `lenient` to {repair}."),
        Fix::SetEncoding => "Set `encoding` to the one that the file was saved in, such as windows-1252.".into(),
        Fix::SetVariable { name } => {
            format!(r#"Pass `variables={{"{name}": ...}}`, or give it a default in `variables`."#)
        }
        Fix::AddFiles => "Add one to `files`, or pass `path`.".into(),
        Fix::AddFields => "Add some with Get Fields or `read(path).step`.".into(),
        Fix::RunTheStep => "Give it to `read(step=...)`.".into(),
        Fix::ReadAsData => "Read data with `read(path)`, and a Kettle or Hop file with `xmlstep import`.".into(),
        // These name no flag.
        Fix::ReadOrLeaveOut { .. }
        | Fix::SupplyDtd
        | Fix::CorrectEncodingName
        | Fix::SaveAsText
        | Fix::ReadPort { .. } => fix.to_string(),
        // Python neither imports steps nor writes outputs.
        Fix::AddFilesOrParse
        | Fix::DiscoverInstead
        | Fix::Force
        | Fix::GiveOutput { .. }
        | Fix::WriteAllTables { .. }
        | Fix::NameFormat { .. }
        | Fix::WriteToFile { .. } => fix.to_string(),
    }
}
