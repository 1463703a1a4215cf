//! The ways in which a field could read the texts that it finds.

use std::ops::Range;

use super::{
    document::Document,
    fields::{FieldOwner, field_of, retype},
    notice::Notice,
    reading::PreviewRequest,
    task::{Derived, Workers},
    viewer::{Topic, Viewer},
};
use crate::{
    Error, Progress, Result, Step,
    gui::words::Tone,
    step::{Field, Many, Type},
    value::{self, Converter, Matches, Suggestion},
};

/// Masks are tried on at most this many texts that the field reads, and as many that it does not.
const MAX_SAMPLES: usize = 1_000;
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

/// Keeps up the advice on one field: the one that has just got a type, or the one that the preview asks about.
#[derive(Default)]
pub struct Adviser {
    advice: Derived<(PreviewRequest, FieldOwner, usize), Advice>,
    retyped: Option<RetypedField>,
}

/// A field whose type has just been changed, and which may need a mask.
struct RetypedField {
    owner: FieldOwner,
    index: usize,
    field: Field,
}

impl Adviser {
    /// The latest advice, which may be on another field than was last asked about.
    pub fn advice(&self) -> Option<&Advice> {
        self.advice.value()
    }

    /// Gives fields a type. A single one later gets the mask that its texts need, in [`Adviser::choose_mask`].
    pub fn set_type(&mut self, step: &mut Step, owner: &FieldOwner, rows: &[usize], kind: Type) {
        let Some(fields) = owner.fields_mut(step) else { return };
        for &row in rows {
            retype(&mut fields[row], kind);
        }
        if let &[index] = rows {
            self.retyped = Some(RetypedField { owner: owner.clone(), index, field: fields[index].clone() });
        }
    }

    pub fn cancel_mask_choice(&mut self) {
        self.retyped = None;
    }

    /// `stage` is how many operations the rows in the viewer have been through.
    pub fn update(
        &mut self,
        workers: &Workers,
        request: Option<PreviewRequest>,
        step: &Step,
        stage: Option<usize>,
        viewer: &Viewer,
    ) {
        if let Some((owner, index)) = self.subject(step, stage, viewer)
            && let Some(request) = request
        {
            self.advice.update(workers, (request, owner, index), advise);
        } else if viewer.topic.is_none() {
            self.advice = Derived::default();
        }
    }

    /// The field that advice is needed on.
    fn subject(&self, step: &Step, stage: Option<usize>, viewer: &Viewer) -> Option<(FieldOwner, usize)> {
        if let Some(retyped) = &self.retyped {
            return Some((retyped.owner.clone(), retyped.index));
        }
        let Some((Topic::Format, column)) = &viewer.topic else { return None };
        field_of(step, stage?, &viewer.shown.as_ref()?.sheet.name, column)
    }

    /// Once the advice on a retyped field has come, gives it the one mask that reads its texts, or asks the user.
    pub fn choose_mask(&mut self, document: &mut Document, viewer: &mut Viewer) -> Option<Notice> {
        let advice = self.advice.fresh()?;
        let RetypedField { owner, index, field: retyped } = self.retyped.take()?;
        let advice = advice.as_ref().ok()?;
        let field = owner.fields_mut(&mut document.step)?.get_mut(index)?;
        // The field may have been edited, moved or removed while the masks were tried.
        if advice.field != retyped || *field != retyped {
            return None;
        }
        match advice.complete() {
            [] | [_] if advice.parsed == advice.samples => {
                if advice.precision.is_some() {
                    field.precision = advice.precision;
                    document.amend();
                }
                None
            }
            [mask] => {
                field.clone_from(&mask.field);
                document.amend();
                Some(Notice::new(Tone::Done, format!("{} reads {} as {}.", retyped.name, mask.raw, mask.converted)))
            }
            _ => {
                viewer.show_port(owner.port(&document.step));
                viewer.reveal_field(Some(&retyped));
                viewer.topic = Some((Topic::Format, retyped.name));
                None
            }
        }
    }
}

fn advise((request, owner, index): (PreviewRequest, FieldOwner, usize), progress: &Progress) -> Result<Advice> {
    let FieldTexts { field, texts, repeats } = read_texts(&request, &owner, index, progress)?;
    // The failing texts are sampled apart, or a few among very many good ones would be missed.
    let mut good = Vec::new();
    let mut failing = Vec::new();
    for (text, is_read) in texts.iter().zip(reads(&field, &texts)) {
        let group = if is_read { &mut good } else { &mut failing };
        if group.len() < MAX_SAMPLES {
            group.push(text.as_str());
        }
    }
    let samples = [good.as_slice(), failing.as_slice()].concat();

    let mut suggestions = value::suggest(&field, &samples);
    let mut precision = None;
    if field.kind == Type::Decimal && field.precision.is_none() {
        // `1,234` needs no decimals if the comma groups digits, and three if it is the decimal sign. Too few for one
        // of the ways would hide that the texts are ambiguous.
        let complete = suggestions.iter().filter(|suggestion| suggestion.parsed == samples.len());
        let ways: Vec<&Field> = complete.map(|suggestion| &suggestion.field).chain([&field]).collect();
        precision = fewest_decimals(&ways, &texts);
        if !failing.is_empty() {
            suggestions = value::suggest(&Field { precision, ..field.clone() }, &samples);
        }
    }
    Ok(Advice { field, samples: samples.len(), parsed: good.len(), suggestions, repeats, precision })
}

/// What a field finds in the previewed rows, before it is converted.
pub struct FieldTexts {
    field: Field,
    /// Those that are not blank.
    pub texts: Vec<String>,
    pub repeats: bool,
}

/// Previews the step with only this field, as a String.
pub fn read_texts(
    request: &PreviewRequest,
    owner: &FieldOwner,
    index: usize,
    progress: &Progress,
) -> Result<FieldTexts> {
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
    sheet.each_value(column, |_, text| {
        if !text.trim().is_empty() {
            texts.push(text.to_owned());
        }
    });
    // Any text is a good String, so a fault can only be a second match.
    let repeats = sheet.columns[column].faults > 0;
    Ok(FieldTexts { field, texts, repeats })
}

/// The fewest decimals with which each of these ways still reads the texts that it reads without a limit.
fn fewest_decimals(ways: &[&Field], texts: &[String]) -> Option<u32> {
    let suffices =
        |way: &Field, decimals| reads(&Field { precision: Some(decimals), ..way.clone() }, texts) == reads(way, texts);
    DECIMALS.into_iter().find(|&decimals| ways.iter().all(|way| suffices(way, decimals)))
}

/// For each text, whether the field reads it.
pub fn reads(field: &Field, texts: &[String]) -> Vec<bool> {
    let Ok(converter) = Converter::new(field) else { return vec![false; texts.len()] };
    let mut matches = Matches::default();
    for (row, text) in texts.iter().enumerate() {
        matches.push(text, row, 0);
    }
    let mut faults = Vec::new();
    converter.convert(matches, texts.len(), &mut faults);
    let mut reads = vec![true; texts.len()];
    for fault in &faults {
        reads[fault.row] = false;
    }
    reads
}
