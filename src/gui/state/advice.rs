//! The ways in which a field could read the texts that it finds.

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

pub struct Advice {
    /// The field that it is about, as it was.
    pub field: Field,
    pub samples: usize,
    /// How many of the samples the field reads as it is.
    pub parsed: usize,
    pub suggestions: Vec<Suggestion>,
    /// Whether its position matches more than once in some row, and the field does not allow for that.
    pub repeats: bool,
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
        match advice.complete() {
            [] | [_] if advice.parsed == advice.samples => {}
            [only] => {
                let fields = owner.fields_mut(&mut self.document.step);
                // The field may have been edited, moved or removed while the masks were tried.
                let Some(field) = fields.and_then(|it| it.get_mut(index)).filter(|it| **it == retyped) else { return };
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
    let (mut texts, mut matches, mut bad) = (Vec::new(), Matches::default(), Vec::new());
    sheet.each_value(column, |_, text| {
        if !text.trim().is_empty() {
            matches.push(text, texts.len(), 0);
            texts.push(text.to_owned());
        }
    });
    let mut reads = vec![true; texts.len()];
    match Converter::new(&field) {
        Ok(converter) => _ = converter.convert(matches, texts.len(), &mut bad),
        Err(_) => reads.fill(false),
    }
    bad.iter().for_each(|bad| reads[bad.row] = false);
    // Among very many texts, those that fail must still have their say.
    let (good, failing): (Vec<_>, Vec<_>) = texts.iter().zip(reads).partition(|(_, reads)| *reads);
    let samples: Vec<_> =
        good.iter().take(SAMPLES).chain(failing.iter().take(SAMPLES)).map(|it| it.0.as_str()).collect();
    Ok(Advice {
        samples: samples.len(),
        parsed: good.len().min(SAMPLES),
        suggestions: value::suggest(&field, &samples),
        repeats: sheet.columns[column].faults > 0,
        field,
    })
}
