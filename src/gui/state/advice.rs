//! The ways in which a field could read the texts that it finds.

use std::ops::Range;

use super::{
    editor::Editor,
    fields::{Owner, retype},
    reading::Request,
    task::Derived,
    viewer::Topic,
};
use crate::{
    Error, Progress, Result, Step,
    gui::words::Tone,
    step::{Field, Many, Type},
    value::{self, Converter, Matches, Suggestion},
};

/// The most texts that masks are tried on.
const SAMPLES: usize = 1_000;
/// The decimals that are tried for a Decimal: from those of an amount to short of the default.
const DECIMALS: Range<u32> = 2..9;

pub struct Advice {
    /// The field that it is about, as it was.
    pub field: Field,
    pub samples: usize,
    /// How many of the samples the field reads as it is.
    pub parsed: usize,
    pub suggestions: Vec<Suggestion>,
    /// Whether its position matches more than once in some row, and the field does not allow for that.
    pub repeats: bool,
    /// The fewest decimals that the texts need, if it is a Decimal that names none.
    precision: Option<u32>,
}

impl Advice {
    /// The suggestions that read every sample. Several mean that the data is ambiguous.
    pub fn complete(&self) -> &[Suggestion] {
        &self.suggestions[..self.suggestions.partition_point(|suggestion| suggestion.parsed == self.samples)]
    }
}

impl Editor {
    /// Gives fields a type. A single one also gets the mask that its texts need, or the user is asked.
    pub fn set_type(&mut self, owner: &Owner, rows: &[usize], kind: Type) {
        let Some(fields) = owner.fields_mut(&mut self.document.step) else { return };
        rows.iter().for_each(|&row| retype(&mut fields[row], kind));
        if let &[row] = rows {
            self.retyped = Some((owner.clone(), row, fields[row].clone()));
        }
    }

    fn choose_mask(&mut self) {
        let Some((owner, index, retyped)) = self.retyped.take() else { return };
        let Some(advice) = self.advice.value().filter(|advice| advice.field == retyped) else { return };
        // The field may have been edited, moved or removed while the masks were tried.
        let fields = owner.fields_mut(&mut self.document.step);
        let Some(field) = fields.and_then(|it| it.get_mut(index)).filter(|it| **it == retyped) else { return };
        match advice.complete() {
            [] | [_] if advice.parsed == advice.samples => {
                if advice.precision.is_some() {
                    field.precision = advice.precision;
                    self.document.amend();
                }
            }
            [only] => {
                field.clone_from(&only.field);
                self.document.amend();
                self.say(Tone::Done, format!("{} reads {} as {}.", retyped.name, only.raw, only.converted));
            }
            _ => {
                self.viewer.show_port(owner.port(&self.document.step));
                self.viewer.reveal = Some((retyped.name.clone(), false));
                self.viewer.topic = Some((Topic::Format, retyped.name));
            }
        }
    }

    /// Keeps up the advice on the field that has just got a type, or that the preview asks about.
    pub(super) fn follow_advice(&mut self) {
        let asked = match (&self.retyped, &self.viewer.topic, &self.viewer.shown) {
            (Some((owner, index, _)), ..) => Some((owner.clone(), *index)),
            (_, Some((Topic::Format, column)), Some(shown)) => self.field_of(&shown.sheet.name, column),
            _ => None,
        };
        match asked.zip(self.request()) {
            Some(((owner, index), request)) => _ = self.advice.follow(&self.workers, (request, owner, index), advise),
            None if self.viewer.topic.is_none() => self.advice = Derived::default(),
            None => {}
        }
        if self.advice.fresh().is_some() {
            self.choose_mask();
        }
    }
}

fn advise((request, owner, index): (Request, Owner, usize), progress: &Progress) -> Result<Advice> {
    let gone = || Error::new("the field cannot be read");
    let mut step = Step::clone(&request.step);
    step.operations.truncate(owner.stage());
    let fields = owner.fields_mut(&mut step).ok_or_else(gone)?;
    let field = fields.get(index).ok_or_else(gone)?.clone();
    let many = if field.many == Many::List { Many::First } else { field.many.clone() };
    *fields = vec![Field { many, trim: field.trim, kind: Type::String, ..Field::new(&field.name, &field.position) }];

    let stage = request.preview(&step, progress).map_err(|errors| errors.into_iter().next().unwrap_or_else(gone))?;
    let sheet = stage.sheets.iter().find(|sheet| sheet.name == owner.port(&step)).ok_or_else(gone)?;
    let column = sheet.column(&field.name).ok_or_else(gone)?;
    let mut texts = Vec::new();
    sheet.each_value(column, |_, text| texts.extend((!text.trim().is_empty()).then(|| text.to_owned())));
    // Among very many texts, those that fail must still have their say.
    let (good, failing): (Vec<_>, Vec<_>) = texts.iter().zip(reads(&field, &texts)).partition(|(_, reads)| *reads);
    let samples: Vec<_> =
        good.iter().take(SAMPLES).chain(failing.iter().take(SAMPLES)).map(|it| it.0.as_str()).collect();

    let (mut suggestions, mut precision) = (value::suggest(&field, &samples), None);
    if field.kind == Type::Decimal && field.precision.is_none() {
        // Too few for one of the ways would hide that the texts are ambiguous.
        let ways = || suggestions.iter().filter(|it| it.parsed == samples.len()).map(|it| &it.field).chain([&field]);
        let keeps = |way: &Field, precision| reads(&Field { precision, ..way.clone() }, &texts) == reads(way, &texts);
        precision = DECIMALS.map(Some).find(|&precision| ways().all(|way| keeps(way, precision))).flatten();
        if !failing.is_empty() {
            suggestions = value::suggest(&Field { precision, ..field.clone() }, &samples);
        }
    }
    let (parsed, repeats) = (good.len().min(SAMPLES), sheet.columns[column].faults > 0);
    Ok(Advice { field, samples: samples.len(), parsed, suggestions, repeats, precision })
}

/// For each text, whether the field reads it.
fn reads(field: &Field, texts: &[String]) -> Vec<bool> {
    let Ok(converter) = Converter::new(field) else { return vec![false; texts.len()] };
    let (mut matches, mut bad, mut reads) = (Matches::default(), Vec::new(), vec![true; texts.len()]);
    texts.iter().enumerate().for_each(|(row, text)| matches.push(text, row, 0));
    converter.convert(matches, texts.len(), &mut bad);
    bad.iter().for_each(|bad| reads[bad.row] = false);
    reads
}
