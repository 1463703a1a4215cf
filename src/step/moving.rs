//! Keeps a step's relative paths leading to the same files when the step moves to another folder.

use std::path::{Component, Path};

use super::{Context, Operation, STANDARD, Step};

impl Step {
    /// The step as it must be in the folder `to`, having been in `from`. Both are absolute and without links.
    pub fn moved(&self, from: &Path, to: &Path) -> Step {
        let mut step = self.clone();
        if from == to {
            return step;
        }
        let context = Context::new(self, from);
        for path in step.paths_mut() {
            if starts_at_step_folder(path, &context) {
                *path = moved(path, from, to);
            }
        }
        step
    }

    /// The paths of its files and schemas.
    pub fn read_paths(&self) -> impl Iterator<Item = &String> {
        let xsd = self.content.as_xml().map(|xml| &xml.xsd);
        let checks = self.operations.iter().flat_map(|operation| match operation {
            Operation::Validate { checks, .. } => checks.as_slice(),
            _ => &[],
        });
        self.files.iter().map(|entry| &entry.path).chain(xsd).chain(checks.map(|check| &check.xsd))
    }

    /// The paths of its files, schemas and outputs.
    pub(super) fn paths_mut(&mut self) -> impl Iterator<Item = &mut String> {
        let xsd = self.content.as_xml_mut().map(|xml| &mut xml.xsd);
        let checks = self.operations.iter_mut().flat_map(|operation| match operation {
            Operation::Validate { checks, .. } => checks.as_mut_slice(),
            _ => &mut [],
        });
        let files = self.files.iter_mut().map(|entry| &mut entry.path);
        let outputs = self.outputs.iter_mut().map(|output| &mut output.path);
        files.chain(xsd).chain(checks.map(|check| &mut check.xsd)).chain(outputs)
    }
}

fn starts_at_step_folder(path: &str, context: &Context) -> bool {
    if path.is_empty() || path == STANDARD {
        return false;
    }
    match context.expand(path) {
        Ok(expanded) => is_relative(&expanded),
        // A leading variable with no default may well stand for an absolute path.
        Err(_) => !path.starts_with("${") && is_relative(path),
    }
}

/// `in/a.xml` becomes `../old/in/a.xml` on a move from `/steps/old` to `/steps/new`.
fn moved(path: &str, from: &Path, to: &Path) -> String {
    let mut target = from.to_owned();
    let mut parts = Path::new(path).components().peekable();
    // Only a leading `..` is worked out: a later one may follow a link or a variable.
    while let Some(part) = parts.next_if(|part| matches!(part, Component::CurDir | Component::ParentDir)) {
        if part == Component::ParentDir {
            target.pop();
        }
    }
    target.extend(parts);
    relative_path(to, &target)
}

/// The relative path from one absolute path to another, with `/` between its parts.
pub(crate) fn relative_path(from: &Path, to: &Path) -> String {
    let shared = from.components().zip(to.components()).take_while(|(a, b)| a == b).count();
    if shared == 0 {
        // Windows has no relative way to another drive.
        return to.to_string_lossy().trim_start_matches(r"\\?\").replace('\\', "/");
    }
    let ups = from.components().skip(shared).map(|_| "..".into());
    let downs = to.components().skip(shared).map(|part| part.as_os_str().to_string_lossy());
    let parts: Vec<_> = ups.chain(downs).collect();
    if parts.is_empty() { ".".into() } else { parts.join("/") }
}

/// Whether a path is relative on every system: it starts with no root, drive or URL scheme.
pub(crate) fn is_relative(path: &str) -> bool {
    !path.starts_with(['/', '\\']) && !path.split(['/', '\\']).next().is_some_and(|first| first.contains(':'))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::step::FileEntry;

    #[test]
    fn only_relative_paths_change() {
        for (path, expected) in [
            ("in/a.xml", "../old/in/a.xml"),
            (".", "../old"),
            ("../new/a.xml", "a.xml"),
            ("link/../a.xml", "../old/link/../a.xml"),
            ("${YEAR}/a.xml", "../old/${YEAR}/a.xml"),
            ("${DATA}/a.xml", "${DATA}/a.xml"),
            ("${UNSET}/a.xml", "${UNSET}/a.xml"),
            ("/data/a.xml", "/data/a.xml"),
            ("s3://bucket/a.xml", "s3://bucket/a.xml"),
            ("-", "-"),
            ("", ""),
        ] {
            let variables = [("YEAR", "2026"), ("DATA", "/data")].map(|(name, value)| (name.into(), value.into()));
            let step = Step { files: vec![FileEntry::new(path)], variables: variables.into(), ..Step::default() };
            assert_eq!(step.moved(Path::new("/steps/old"), Path::new("/steps/new")).files[0].path, expected);
        }
    }
}
