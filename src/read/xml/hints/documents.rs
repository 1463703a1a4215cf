//! Judges each file without rows by itself, so that an error page does not hide behind a good file.
//!
//! With the location `reply/items/item`, and beside a file `<reply><day/><items><item/></items></reply>`:
//!
//! ```text
//! <reply><day/><items/></reply>               fine       a day without items
//! <reply><day/><item/></reply>                damaged    the row's element stands at another place
//! <reply><error/></reply>                     damaged    no file with rows has any of its elements
//! <reply><items><error/></items></reply>      a warning  nor any of those that stand where the rows would
//! ```

use std::{collections::BTreeMap, sync::Arc};

use foldhash::HashSet;

use super::MAY_BE_EMPTY;
use crate::{
    Error,
    error::{Place, Setting, nearest, quote},
    xml::{ElementKind, LineIndex},
    xpath::Hop,
};

/// A kind of element outside the rows that says something about a file without any.
pub struct Landmark {
    /// The names from the root on, without their prefixes.
    pub path: String,
    /// The root has 1.
    pub depth: u32,
    /// How many hops of the location were left at its parent, if that is on the way to the rows.
    pub hops_left: Option<usize>,
    /// Whether it is on that way itself.
    pub is_on_the_way: bool,
    /// Whether it has the name of the rows, and the step does not know it at this place.
    pub is_namesake: bool,
}

/// How often a landmark has stood in a document, and where first.
pub struct Sighting {
    landmark: Arc<Landmark>,
    count: u64,
    /// It is not worked out where the document has rows.
    place: Option<Place>,
}

/// The sightings in the share that one document has of a chunk.
pub struct SpanSightings {
    pub document: usize,
    pub sightings: Vec<Sighting>,
    pub has_rows: bool,
    /// Whether the document ends here, and if so, whether it is sound.
    pub ending: Option<bool>,
}

/// Counts the landmarks that one reader meets.
#[derive(Default)]
pub struct SightingCounter {
    /// By [`ElementKind`].
    counts: Vec<u64>,
    /// The kinds that have a count, each with the end of its first tag.
    met: Vec<(ElementKind, u64)>,
}

impl SightingCounter {
    #[inline]
    pub fn add(&mut self, element: ElementKind, at: u64) {
        if self.counts.len() <= element as usize {
            self.counts.resize(element as usize + 1, 0);
        }
        if self.counts[element as usize] == 0 {
            self.met.push((element, at));
        }
        self.counts[element as usize] += 1;
    }

    /// What has been met since the last call. Places are worked out only if there are `lines`.
    pub fn take(
        &mut self,
        landmark_of: impl Fn(ElementKind) -> Arc<Landmark>,
        mut lines: Option<&mut LineIndex>,
    ) -> Vec<Sighting> {
        let sighting = |(element, at): (ElementKind, u64)| Sighting {
            landmark: landmark_of(element),
            count: std::mem::take(&mut self.counts[element as usize]),
            place: lines.as_mut().map(|lines| lines.of_tag(at)),
        };
        self.met.drain(..).map(sighting).collect()
    }
}

/// What is wrong with a file that has no rows.
pub enum Judgement {
    Damaged(Error),
    Doubtful(Error),
}

/// Adds up the sightings of a run, in the order of the input.
#[derive(Default)]
pub struct DocumentJudge {
    /// The sightings in the current document, unless it has had a row.
    current: BTreeMap<String, Sighting>,
    /// Those after its first row, which count only once it has proved sound.
    current_paths: HashSet<String>,
    current_has_rows: bool,
    /// The paths of the landmarks in sound files with rows.
    known: HashSet<String>,
    has_file_with_rows: bool,
    /// The files without rows that have a landmark which was not known when they ended.
    rowless: Vec<(usize, Vec<Sighting>)>,
}

impl DocumentJudge {
    pub fn add(&mut self, span: SpanSightings) {
        self.current_has_rows |= span.has_rows;
        for sighting in span.sightings {
            let path = &sighting.landmark.path;
            if self.current_has_rows {
                if !self.known.contains(path) {
                    self.current_paths.insert(path.clone());
                }
            } else if let Some(earlier) = self.current.get_mut(path) {
                earlier.count += sighting.count;
            } else {
                self.current.insert(path.clone(), sighting);
            }
        }
        if let Some(is_sound) = span.ending {
            self.end_document(span.document, is_sound);
        }
    }

    fn end_document(&mut self, document: usize, is_sound: bool) {
        let sightings = std::mem::take(&mut self.current);
        let has_rows = std::mem::take(&mut self.current_has_rows);
        if is_sound && has_rows {
            self.has_file_with_rows = true;
            self.known.extend(sightings.into_keys().chain(self.current_paths.drain()));
        } else if is_sound && !sightings.keys().all(|path| self.known.contains(path)) {
            self.rowless.push((document, sightings.into_values().collect()));
        }
        self.current_paths.clear();
    }

    /// Judges the files without rows, once all have been read.
    pub fn judgements(&self, location: &[Hop]) -> impl Iterator<Item = (usize, Judgement)> {
        self.rowless.iter().filter_map(|(document, sightings)| Some((*document, self.judge(sightings, location)?)))
    }

    fn judge(&self, sightings: &[Sighting], location: &[Hop]) -> Option<Judgement> {
        let is_new = |sighting: &Sighting| !self.known.contains(&sighting.landmark.path);
        if let Some(moved) = sightings.iter().find(|it| it.landmark.is_namesake && is_new(it)) {
            let problem = format!("no row was found, but the row's element stands at {}", moved.landmark.path);
            return Some(Judgement::Damaged(error_at(moved, problem)));
        }
        if !self.has_file_with_rows {
            return None;
        }
        // A location that starts with `//` or `*` accepts any root.
        if let [root] = sightings
            && root.landmark.depth == 1
            && is_new(root)
        {
            let problem = format!("no row was found, and no file with rows has the root <{}>", root.landmark.name());
            return Some(Judgement::Doubtful(error_at(root, problem)));
        }

        // The location got stuck at the hop for which the fewest were left.
        let hops_left_inside = |it: &Sighting| Some(it.landmark.hops_left? - usize::from(it.landmark.is_on_the_way));
        let hops_left = sightings.iter().filter_map(hops_left_inside).min()?.max(1);
        let wanted = location[location.len() - hops_left].name.name();
        let instead_of = |others: &[&Sighting]| {
            let name = nearest(wanted, others.iter().map(|other| other.landmark.name()))?;
            let other = others.iter().find(|other| other.landmark.name() == name)?;
            let problem = format!(
                "no row was found: where the location has {}, the file has <{name}>, as no file with rows does",
                quote(wanted)
            );
            Some(error_at(other, problem))
        };

        let in_place: Vec<&Sighting> = sightings.iter().filter(|it| it.landmark.hops_left == Some(hops_left)).collect();
        let below_root: Vec<&Sighting> = sightings.iter().filter(|it| it.landmark.depth == 2).collect();
        if below_root.iter().all(|it| is_new(it) && !it.landmark.is_on_the_way) {
            return instead_of(&below_root).map(Judgement::Damaged);
        }
        if in_place.iter().all(|it| is_new(it)) {
            return instead_of(&in_place).map(Judgement::Doubtful);
        }
        // An element that repeats may well be the row under a new name.
        let lists: Vec<&Sighting> = in_place.into_iter().filter(|it| it.count > 1 && is_new(it)).collect();
        instead_of(&lists).map(Judgement::Doubtful)
    }
}

impl Landmark {
    fn name(&self) -> &str {
        self.path.rsplit('/').next().unwrap_or_default()
    }
}

fn error_at(sighting: &Sighting, problem: String) -> Error {
    let error = Error::new(problem).remedy(MAY_BE_EMPTY).about(Setting::Content("location"));
    match sighting.place {
        Some(place) => error.at(place),
        None => error,
    }
}
