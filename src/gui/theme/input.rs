//! Boxes to type in.

use egui::{
    Align2, Color32, Frame, Margin, Response, RichText, Shape, Stroke, StrokeKind, TextBuffer, TextEdit, Ui,
    epaint::RectShape,
    text::{CCursor, CCursorRange, LayoutJob, TextWrapping},
    vec2,
};

use super::{
    button::with_tip,
    completion::{Completer, Completions},
    mistake,
    style::{CORNER, ROW, body, colors, mono},
};
use crate::{
    Error,
    gui::{paths, words},
};

/// A box for one line of text.
#[must_use]
pub struct TextInput<'a> {
    name: &'a str,
    hint: &'a str,
    tip: &'a str,
    icon: &'a str,
    /// A grid's cell has no width of its own.
    width: Option<f32>,
    mono: bool,
    problem: Option<&'a Error>,
    mistake: Option<&'a Error>,
    completer: Option<Completer<'a>>,
}

impl<'a> TextInput<'a> {
    pub fn new(name: &'a str, width: f32) -> Self {
        TextInput { width: Some(width), ..TextInput::cell(name) }
    }

    /// A box that fills a grid's cell, and looks like text until it is pointed at.
    pub fn cell(name: &'a str) -> Self {
        TextInput {
            name,
            hint: "",
            tip: "",
            icon: "",
            width: None,
            mono: false,
            problem: None,
            mistake: None,
            completer: None,
        }
    }

    pub fn hint(self, hint: &'a str) -> Self {
        TextInput { hint, ..self }
    }

    pub fn tip(self, tip: &'a str) -> Self {
        TextInput { tip, ..self }
    }

    pub fn icon(self, icon: &'a str) -> Self {
        TextInput { icon, ..self }
    }

    pub fn mono(self) -> Self {
        TextInput { mono: true, ..self }
    }

    pub fn problem(self, problem: Option<&'a Error>) -> Self {
        TextInput { problem, ..self }
    }

    /// A problem with one character of the text.
    pub fn mistake(self, mistake: Option<&'a Error>) -> Self {
        TextInput { mistake, problem: mistake.or(self.problem), ..self }
    }

    /// Offers those of these texts, each with a remark, that hold what has been typed.
    pub fn complete(self, completions: &'a dyn Fn() -> Completions) -> Self {
        TextInput { completer: Some(Completer::Whole(completions)), ..self }
    }

    /// Offers what `complete` gives for the word at the cursor. It gets the text before that word, and the word.
    pub fn complete_word(self, is_in_word: fn(char) -> bool, complete: &'a dyn Fn(&str, &str) -> Completions) -> Self {
        TextInput { completer: Some(Completer::Word { is_in_word, complete }), ..self }
    }

    pub fn text(self, ui: &mut Ui, text: &mut String) -> Response {
        let c = colors(ui);
        let id = ui.auto_id_with("input");
        let width = self.width.map_or(ui.available_width(), |width| width.min(ui.available_width()));
        let background = ui.painter().add(Shape::Noop);
        let font = if self.mono { mono() } else { body() };
        let focused = ui.memory(|memory| memory.has_focus(id));
        let mut is_cut = false;
        // Text that is not being edited ends in an ellipsis where it does not fit.
        let mut layouter = |ui: &Ui, text: &dyn TextBuffer, _| {
            let mut job = LayoutJob::simple_singleline(text.as_str().into(), font.clone(), c.text);
            if !focused {
                job.wrap = TextWrapping::truncate_at_width(width - if self.icon.is_empty() { 16.0 } else { 34.0 });
            }
            let galley = ui.painter().layout_job(job);
            is_cut = galley.elided;
            galley
        };
        let mut edit = TextEdit::singleline(text)
            .id(id)
            .font(font.clone())
            .layouter(&mut layouter)
            .hint_text(RichText::new(self.hint).font(body()))
            .frame(Frame::new().inner_margin(Margin::symmetric(8, 0)))
            .align(Align2::LEFT_CENTER)
            .desired_width(width)
            .min_size(vec2(width, ROW));
        if !self.icon.is_empty() {
            edit = edit.prefix(RichText::new(self.icon).font(body()).weak());
        }
        let (shown, accepted) = match self.completer {
            None => (edit.show(ui), None),
            Some(completer) => completer.show(ui, id, edit),
        };
        let mut response = shown.response.response.clone();
        if let Some(accepted) = accepted {
            // The list itself replaces only what stands before the cursor.
            if let Some(Completer::Whole(_)) = self.completer {
                *text = accepted;
            }
            response.mark_changed();
        }
        if let Some(found) = self.mistake.filter(|_| !response.changed()) {
            mistake::mark(ui, &shown, self.name, found.character.unwrap_or(1));
        }
        // A form has room for the problem under the box.
        if let Some(found) = self.mistake.filter(|_| self.width.is_none() && response.has_focus()) {
            mistake::note(&response, found);
        }
        let edge = match self.problem {
            Some(_) => c.error,
            None if response.has_focus() => c.accent,
            None if self.width.is_some() || response.hovered() => c.edge,
            None => Color32::TRANSPARENT,
        };
        if edge != Color32::TRANSPARENT {
            let stroke = Stroke::new(if response.has_focus() { 1.5 } else { 1.0 }, edge);
            ui.painter().set(background, RectShape::new(response.rect, CORNER, c.surface, stroke, StrokeKind::Inside));
        }
        let tip = if is_cut { text.as_str() } else { self.tip };
        with_tip(response.accessible_name(self.name), &self.problem.map_or(tip.into(), words::explain))
    }

    /// A path. What a shell or a file manager has put around it goes, so that the step holds a true one.
    pub fn path(self, ui: &mut Ui, path: &mut String) -> Response {
        let response = self.mono().text(ui, path);
        if !response.changed() {
            return response;
        }
        let plain = paths::plain(path);
        if plain != *path {
            let mut state = TextEdit::load_state(ui, response.id).unwrap_or_default();
            state.cursor.set_char_range(Some(CCursorRange::one(CCursor::new(plain.chars().count()))));
            state.store(ui, response.id);
            *path = plain;
        }
        response
    }

    /// A whole number that may be left out.
    pub fn number<N: ToString + std::str::FromStr>(self, ui: &mut Ui, number: &mut Option<N>) -> Response {
        let mut text = number.as_ref().map(N::to_string).unwrap_or_default();
        let response = self.text(ui, &mut text);
        if response.changed() && (text.trim().is_empty() || text.trim().parse::<N>().is_ok()) {
            *number = text.trim().parse().ok();
        }
        response
    }

    /// A count, of which 0 shows as the hint.
    pub fn count(self, ui: &mut Ui, count: &mut u64) -> Response {
        let mut number = Some(*count).filter(|&count| count > 0);
        let response = self.number(ui, &mut number);
        *count = number.unwrap_or(0);
        response
    }
}

/// Whether Enter has just been pressed in a box.
pub fn entered(typed: &Response) -> bool {
    typed.lost_focus() && typed.ctx.input(|input| input.key_pressed(egui::Key::Enter))
}
