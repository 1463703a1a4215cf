//! Discovery: what documents hold, which element is the row, and the step that loses nothing.
//!
//! A *survey* reads the XML, and learns some `facts` about each *path*: an element or attribute with
//! all its ancestors, such as `orders/order/@id`. Everything after that works on the outline.
//!
//! ```text
//! surveyor   counts what one thread reads, and hands it over in chunks (`evidence`, `codes`, `keys`)
//! tally      adds the chunks up, by the numbers that `paths` gives out
//! outline    is the tree of all paths, named as a step must write them (`spelling`, `schema`, `merging`)
//! resurvey   reads the XML again where the data says what an element is, as in a sheet (and so does `embedded`)
//! shapes     rewrites the outline as a *model*, which shows what each element is for (`words`)
//! rows       ranks the elements of the model that could be the main row
//! columns    lays out all that is in a row as fields and child tables (`pairs`, `names`, `nesting`, `optional`)
//! layout     makes tables of the whole model, around the main one
//! proposal   makes those a part of a step, or else only some rows and their groups (`coverage`)
//! reach      says which nodes of an outline an expression selects and reads (`locate`, `targets`)
//! ```
//!
//! The designer also uses `changes`, `picks`, `claims`, `edits` and `share`, for a step that is being edited. Flat
//! files need no outline: `content` tells them from XML, and `flat` finds their fields.

mod changes;
mod claims;
mod codes;
mod columns;
mod content;
mod coverage;
mod edits;
mod embedded;
mod evidence;
mod facts;
mod flat;
mod keys;
mod layout;
mod locate;
mod merging;
mod names;
mod nesting;
mod notes;
mod optional;
mod outline;
mod pairs;
mod paths;
mod picks;
mod proposal;
mod reach;
mod resurvey;
mod rows;
mod schema;
mod shapes;
mod share;
mod spelling;
mod survey;
mod surveyor;
mod tally;
mod targets;
#[cfg(test)]
mod tests;
mod words;

use std::{
    collections::{BTreeMap, HashSet},
    path::{Path, PathBuf},
};

pub use changes::{Change, ChangeKind, copy_type};
pub use content::guess_content;
pub use edits::update_left_out;
pub use embedded::survey_column;
pub use flat::flat_fields;
pub use locate::RowPath;
pub use names::filename_field;
pub use notes::Note;
pub use outline::{NodeId, Outline};
pub use picks::{Addition, RepeatedAs};
pub use proposal::Proposal;
pub use reach::parse_position;
pub use rows::Candidate;
pub use share::{ReadShare, UnreadNode};
pub use survey::{survey, survey_cells};
pub use targets::{type_of_computed, type_of_texts};

use self::content::ContentGuess;
use crate::{
    Progress, Result, Step,
    files::{self, Listing, Source},
    flat::FileStart,
    port::{REJECTS, ROWS},
    step::{Content, Context, FileEntry, Repair, Xml},
    xpath::NameRules,
};

/// The most columns that a proposal has, in all its tables. A spreadsheet holds no more.
const MAX_COLUMNS: usize = 16_384;

/// How to discover.
#[derive(Clone, Debug, PartialEq)]
pub struct DiscoveryOptions {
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
    /// As [`Xml::repairs`]. Discovery adds those that the files need.
    pub repairs: Vec<Repair>,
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

impl Default for DiscoveryOptions {
    fn default() -> DiscoveryOptions {
        DiscoveryOptions {
            location: String::new(),
            sample: 0,
            xsd: String::new(),
            types: true,
            encoding: String::new(),
            lenient: false,
            repairs: Vec::new(),
            namespaces: BTreeMap::new(),
            ignore_case: false,
            exact_names: false,
            skip: 0,
            threads: 0,
            past_damage: false,
        }
    }
}

impl DiscoveryOptions {
    /// The options that read files as `step` does.
    pub fn of(step: &Step, context: &Context) -> DiscoveryOptions {
        let Xml { location, namespaces, ignore_case, exact_names, xsd, encoding, lenient, repairs, outermost: _ } =
            step.content.as_xml().cloned().unwrap_or_default();
        let xsd = match context.resolve(&xsd) {
            Ok(path) if !xsd.is_empty() => path.to_string_lossy().into(),
            _ => xsd,
        };
        DiscoveryOptions {
            location: context.expand_xpath(&location).unwrap_or(location),
            namespaces,
            ignore_case,
            exact_names,
            xsd,
            encoding,
            lenient,
            repairs,
            skip: step.skip,
            past_damage: step.outputs.iter().any(|output| output.port == REJECTS),
            ..DiscoveryOptions::default()
        }
    }

    /// The settings that say how bytes become tags and texts.
    fn reading(&self) -> Xml {
        Xml { encoding: self.encoding.clone(), lenient: self.lenient, repairs: self.repairs.clone(), ..Xml::default() }
    }

    fn name_rules(&self) -> NameRules {
        NameRules { namespaces: self.namespaces.clone(), ignore_case: self.ignore_case, exact_names: self.exact_names }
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

/// A [`Discovery`] whose notes are still data, for a face to put in its own words.
pub struct Findings {
    pub step: Step,
    pub sources: Vec<Source>,
    pub notes: Vec<Note>,
}

/// Makes the step that reads these files, folders or URLs; `-` is standard input.
pub fn step(paths: &[String], options: &DiscoveryOptions, progress: &Progress) -> Result<Discovery> {
    let Findings { step, sources, notes } = findings(paths, options, progress)?;
    Ok(Discovery { step, sources, notes: notes.iter().filter(|note| !note.is_empty()).map(Note::to_string).collect() })
}

/// The same as [`step`], with the notes as data.
pub fn findings(paths: &[String], options: &DiscoveryOptions, progress: &Progress) -> Result<Findings> {
    let DiscoveryOptions { xsd, ignore_case, exact_names, skip, .. } = options.clone();
    let must_be_xml = !options.location.is_empty() || !xsd.is_empty();
    let xsd = Context::literal(&xsd);
    let content = Content::Xml(Xml { xsd, ignore_case, exact_names, ..options.reading() });
    let path_bufs: Vec<PathBuf> = paths.iter().map(PathBuf::from).collect();
    let listing = Listing::of_paths(&path_bufs, must_be_xml.then_some(&content))?;
    let passed_over = Some(listing.unread_names()).filter(|names| !names.is_empty()).map(Note::FilesPassedOver);
    let sources = listing.sources.into_iter().map(Source::rereadable).collect::<Result<Vec<_>>>()?;
    let files = paths.iter().map(|path| FileEntry::literal(path)).collect();
    let mut step = Step { name: step_name(paths, &sources), files, content, skip, ..Step::default() };

    let mut notes = match sources.first() {
        Some(first) if !must_be_xml => {
            let start = FileStart::new(first);
            match ContentGuess::from_start(&start, &options.encoding).into_result()? {
                Content::Delimited(settings) => {
                    flat::complete_step(&mut step, settings, &start, &sources, options, progress)?
                }
                Content::Xml(_) => complete_xml_step(&mut step, &sources, options, progress)?,
                Content::FixedWidth(_) => unreachable!("such a guess always has a problem, which is an error here"),
            }
        }
        _ => complete_xml_step(&mut step, &sources, options, progress)?,
    };
    notes.extend(passed_over);
    Ok(Findings { step, sources, notes })
}

/// Gives `step` the rows, fields and tables of XML files.
fn complete_xml_step(
    step: &mut Step,
    sources: &[Source],
    options: &DiscoveryOptions,
    progress: &Progress,
) -> Result<Vec<Note>> {
    let outline = outline_of_sound_files(sources, options, progress)?;
    let proposal = outline.propose(&outline.in_every_namespace(&options.location))?;
    proposal.apply(step);

    let mut notes =
        Vec::from_iter(outline.repaired.iter().map(|(repair, damage)| Note::Repaired(*repair, damage.clone())));
    if options.location.trim().is_empty() {
        notes.push(Note::Rows { location: proposal.location.clone() });
        notes.push(Note::Candidates(outline.candidates()));
        let descriptions = outline.description_kinds();
        if !descriptions.is_empty() {
            notes.push(Note::Descriptions(descriptions));
        }
    }
    if step.operations.is_empty() {
        notes.extend(outline.columns_with_xml(&proposal).into_iter().map(|column| Note::XmlInValue { column }));
    }
    if !proposal.unread.is_empty() {
        notes.push(Note::UnreadPaths(proposal.unread));
    }
    if !outline.is_complete() && outline.damage().is_empty() {
        notes.push(Note::OnlySampled { rows: proposal.rows });
    }
    Ok(notes)
}

/// The outline of the files that are not damaged. Damage is an error unless the options allow it and some file is left.
fn outline_of_sound_files(sources: &[Source], options: &DiscoveryOptions, progress: &Progress) -> Result<Outline> {
    let outline = survey::survey_files(sources, options, progress, None)?;
    let damage = outline.damage();
    let Some(first_error) = damage.first() else { return Ok(outline) };
    if !options.past_damage || damage.len() == sources.len() {
        return Err(first_error.clone());
    }
    // A damaged file gives no rows, so what stood before the damage must not shape the step.
    let damaged: HashSet<&str> = damage.iter().filter_map(|error| error.file.as_deref()).collect();
    let sound: Vec<Source> = sources.iter().filter(|source| !damaged.contains(&*source.name)).cloned().collect();
    let mut outline = survey::survey_files(&sound, options, progress, None)?;
    outline.files = sources.len();
    Ok(outline)
}

/// A name for the step that reads these paths.
///
/// Several files are not named after the first, since next month's run would then write other tables.
///
/// | paths | name |
/// |---|---|
/// | `in/orders.xml.gz` | `orders` |
/// | `in/bill-01.xml`, `in/bill-02.xml` | `bill` |
/// | `in/bill-01.xml`, `in/7.xml` | `in` |
pub(crate) fn step_name(paths: &[String], sources: &[Source]) -> String {
    let name = match (paths, sources) {
        ([path], _) if files::glob_folder(path).is_none() => stem(path),
        (_, [first, others @ ..]) => name_before_number(first)
            .filter(|&name| others.iter().all(|other| name_before_number(other) == Some(name)))
            .or_else(|| stem(Path::new(&*first.name).parent()?.to_str()?))
            .or_else(|| stem(&first.name)),
        _ => None,
    };
    name.unwrap_or(ROWS).into()
}

/// The last part of a path without its extensions. Standard input has none.
fn stem(path: &str) -> Option<&str> {
    Path::new(files::remote::without_query(path)).file_prefix()?.to_str().filter(|&name| name != files::STANDARD)
}

fn name_before_number(source: &Source) -> Option<&str> {
    let start = stem(&source.name)?.split(|c: char| c.is_ascii_digit()).next()?;
    Some(start.trim_end_matches(|c: char| !c.is_alphabetic())).filter(|start| !start.is_empty())
}
