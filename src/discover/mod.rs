//! Discovery: what documents hold, which element is the row, and the step that loses nothing.
//!
//! ```text
//! surveyor -> tally -> Outline -> rows -> columns -> Proposal -> changes -> Step
//! ```

mod changes;
mod columns;
mod evidence;
mod facts;
mod flat;
mod keys;
mod locate;
mod names;
mod outline;
mod pairs;
mod paths;
mod picks;
mod proposal;
mod rows;
mod schema;
mod spelling;
mod survey;
mod surveyor;
mod tally;
#[cfg(test)]
mod tests;

use std::{
    collections::{BTreeMap, HashSet},
    path::{Path, PathBuf},
};

pub use changes::{Change, ChangeKind};
pub use flat::{delimited, flat_fields};
pub use outline::{NodeId, Outline};
pub use picks::{Addition, Way};
pub use proposal::Proposal;
pub use rows::Candidate;
pub use survey::{survey, survey_cells};

use crate::{
    Progress, Result, Step,
    error::some_of,
    files::{self, Listing, Source},
    port::{REJECTS, ROWS},
    step::{Content, Context, FileEntry, Xml},
};

/// The most columns that a proposal has, in all its tables.
const MOST_COLUMNS: usize = 16_384;
/// How many other row elements, and how many unread paths, the notes name.
const RUNNERS_UP: usize = 3;
const UNREAD_NAMED: usize = 40;

/// How to discover.
#[derive(Clone, Debug, PartialEq)]
pub struct Options {
    /// The rows. When empty, discovery chooses them.
    pub location: String,
    /// Stop after about this many rows; 0 reads everything. A step that is to run at once needs 0.
    pub sample: u64,
    /// The path of a schema, whose types win.
    pub xsd: String,
    /// Whether fields get types. If not, they are Strings. True by default.
    pub types: bool,
    /// As [`Xml::encoding`].
    pub encoding: String,
    /// As [`Xml::lenient`].
    pub lenient: bool,
    /// URIs by prefix that the step lists already.
    pub namespaces: BTreeMap<String, String>,
    /// As [`Xml::ignore_case`].
    pub ignore_case: bool,
    /// As [`Xml::exact_names`].
    pub exact_names: bool,
    /// Rows at the start of each file that have no say in types. It needs `location`.
    pub skip: u64,
    /// 0 is one for each core.
    pub threads: usize,
    /// Whether to go on after a damaged file, as a run does when `rejects` has an output.
    pub past_damage: bool,
}

impl Default for Options {
    fn default() -> Options {
        Options {
            location: String::new(),
            sample: 0,
            xsd: String::new(),
            types: true,
            encoding: String::new(),
            lenient: false,
            namespaces: BTreeMap::new(),
            ignore_case: false,
            exact_names: false,
            skip: 0,
            threads: 0,
            past_damage: false,
        }
    }
}

impl Options {
    /// The options that read files as `step` does.
    pub fn of(step: &Step, context: &Context) -> Options {
        let xml = match &step.content {
            Content::Xml(xml) => xml.clone(),
            _ => Xml::default(),
        };
        let Xml { location, namespaces, ignore_case, exact_names, xsd, encoding, lenient } = xml;
        let xsd = match context.resolve(&xsd) {
            Ok(path) if !xsd.is_empty() => path.to_string_lossy().into(),
            _ => xsd,
        };
        let location = context.expand(&location).unwrap_or(location);
        let past_damage = step.outputs.iter().any(|output| output.port == REJECTS);
        let skip = step.skip;
        Options {
            location,
            namespaces,
            ignore_case,
            exact_names,
            xsd,
            encoding,
            lenient,
            skip,
            past_damage,
            ..Options::default()
        }
    }
}

/// A whole step, and what its author should know.
#[derive(Clone, Debug)]
pub struct Discovery {
    /// It has no outputs, and its paths are spelt as they were given.
    pub step: Step,
    /// What the step reads. Standard input has been kept, so that a run can read it again.
    pub sources: Vec<Source>,
    /// Lines for the summary: the rows chosen, the runners-up and the paths left unread.
    pub notes: Vec<String>,
}

/// Makes the step that reads these files, folders or URLs; `-` is standard input.
pub fn step(paths: &[String], options: &Options, progress: &Progress) -> Result<Discovery> {
    let Options { encoding, xsd, lenient, ignore_case, exact_names, skip, .. } = options.clone();
    let is_xml = !options.location.is_empty() || !xsd.is_empty();
    let xsd = Context::literal(&xsd);
    let content = Content::Xml(Xml { encoding, xsd, lenient, ignore_case, exact_names, ..Xml::default() });
    let listing = Listing::of_paths(&paths.iter().map(PathBuf::from).collect::<Vec<_>>(), is_xml.then_some(&content))?;
    let passed_over = listing.note();
    let sources = listing.sources.into_iter().map(Source::rereadable).collect::<Result<Vec<_>>>()?;
    let files = paths.iter().map(|path| FileEntry::literal(path)).collect();
    let mut step = Step { name: step_name(paths, &sources), files, content, skip, ..Step::default() };
    if let Some(first) = sources.first().filter(|_| !is_xml)
        && let Some(settings) = flat::table_in(first, &options.encoding)?
    {
        let mut found = flat::step(step, settings, sources, options, progress)?;
        found.notes.extend(passed_over);
        return Ok(found);
    }
    let mut outline = survey::survey_for(None, &sources, options, progress)?;
    let damage = outline.damage();
    if let Some(error) = damage.first().filter(|_| !options.past_damage || damage.len() == sources.len()) {
        return Err(error.clone());
    }
    if !damage.is_empty() {
        // A damaged file gives no rows, so what stood before the damage must not shape the step.
        let damaged: HashSet<&str> = damage.iter().filter_map(|error| error.file.as_deref()).collect();
        let sound: Vec<Source> = sources.iter().filter(|source| !damaged.contains(&*source.name)).cloned().collect();
        outline = survey::survey_for(None, &sound, options, progress)?;
        outline.files = sources.len();
    }
    let proposal = outline.propose(&outline.in_every_namespace(&options.location))?;
    proposal.apply(&mut step);
    Ok(Discovery { step, sources, notes: notes(&outline, &proposal, options).into_iter().chain(passed_over).collect() })
}

/// One path's name without its extensions. For several, or a pattern: what the names have before their numbers, or
/// else their folder's, since the first file's would make next month's run write other tables.
pub(crate) fn step_name(paths: &[String], sources: &[Source]) -> String {
    fn stem(path: &str) -> Option<&str> {
        Path::new(files::remote::without_query(path)).file_prefix()?.to_str().filter(|&name| name != files::STANDARD)
    }
    fn series(source: &Source) -> Option<&str> {
        let start = stem(&source.name)?.split(|c: char| c.is_ascii_digit()).next()?;
        Some(start.trim_end_matches(|c: char| !c.is_alphabetic())).filter(|start| !start.is_empty())
    }
    let name = match (paths, sources) {
        ([path], _) if files::glob_folder(path).is_none() => stem(path),
        (_, [first, others @ ..]) => series(first)
            .filter(|&name| others.iter().all(|other| series(other) == Some(name)))
            .or_else(|| stem(Path::new(&*first.name).parent()?.to_str()?))
            .or_else(|| stem(&first.name)),
        _ => None,
    };
    name.unwrap_or(ROWS).into()
}

fn notes(outline: &Outline, proposal: &Proposal, options: &Options) -> Vec<String> {
    let mut notes = Vec::new();
    if options.location.trim().is_empty() {
        notes.push(format!("The rows are {}.", proposal.location));
        let others = outline.candidates().into_iter().skip(1).take(RUNNERS_UP);
        let others: Vec<String> = others.map(|other| format!("{} ({})", other.location, other.rows)).collect();
        if !others.is_empty() {
            notes.push(format!("For other rows, pass --location: {}.", others.join(", ")));
        }
    }
    if !proposal.unread.is_empty() {
        notes.push(format!("Outside the rows, and not read: {}.", some_of(&proposal.unread, UNREAD_NAMED)));
    }
    if !outline.is_complete() && outline.damage().is_empty() {
        notes.push(format!("Only the first {} rows were looked at: later ones may hold more.", proposal.rows));
    }
    notes
}
