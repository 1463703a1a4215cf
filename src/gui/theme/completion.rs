//! The list of completions under a box.

use egui::{
    CompletionPopup, CompletionQuery, Id, Painter, RectAlign, Suggestion, TextEdit, Ui, text_edit::TextEditOutput,
};

use super::style::{Colors, colors, mono, small};

const MAX_COMPLETIONS: usize = 100;

/// Texts that could be typed, each with a remark.
pub type Completions = Vec<(String, String)>;

#[derive(Clone, Copy)]
pub enum Completer<'a> {
    /// Offers those of these texts that hold what has been typed, in place of all that is in the box.
    Whole(&'a dyn Fn() -> Completions),
    /// Offers what `complete` gives for the text before a word and for that word, in place of the word.
    Word { is_in_word: fn(char) -> bool, complete: &'a dyn Fn(&str, &str) -> Completions },
}

impl Completer<'_> {
    /// Shows a box with its list, and gives the completion that is accepted.
    pub fn show(self, ui: &mut Ui, id: Id, edit: TextEdit) -> (TextEditOutput, Option<String>) {
        // Tab accepts a completion, so none is offered to someone who is only tabbing through.
        let wanted = ui.data(|data| data.get_temp(id.with("wanted"))).unwrap_or(false);
        let c = colors(ui);
        let painter = ui.painter().clone();
        let ends_word = |character| matches!(self, Completer::Word { is_in_word, .. } if !is_in_word(character));
        let popup = CompletionPopup::new(id).word_boundary(ends_word).align(RectAlign::BOTTOM_START);
        let output = popup.show(ui, edit, |query| if wanted { self.offer(&painter, c, query) } else { Vec::new() });
        let response = &output.text_edit.response.response;
        let accepted = output.accepted.map(|accepted| accepted.insert);
        // After `count(` or `../`, something has yet to follow.
        let is_done = accepted.as_ref().is_some_and(|accepted| !accepted.ends_with(['(', '/', ':']));
        let stays = (wanted || response.changed() || response.clicked()) && response.has_focus();
        ui.data_mut(|data| data.insert_temp(id.with("wanted"), stays && !is_done));
        (output.text_edit, accepted)
    }

    /// One that is typed in full comes first, so that Enter keeps it.
    fn offer(self, painter: &Painter, c: &Colors, query: &CompletionQuery) -> Vec<Suggestion> {
        let (typed, mut completions) = match self {
            Completer::Whole(all) => {
                let lower = query.text.to_lowercase();
                (query.text, all().into_iter().filter(|(text, _)| text.to_lowercase().contains(&lower)).collect())
            }
            Completer::Word { is_in_word, complete } => {
                let before = String::from_iter(query.text.chars().take(query.word_range.start.0));
                let is_inside_word = query.text.chars().nth(query.word_range.end.0).is_some_and(is_in_word);
                (query.word, if is_inside_word { Vec::new() } else { complete(&before, query.word) })
            }
        };
        completions.sort_by_key(|(text, _)| text != typed);
        if completions.iter().all(|(text, _)| text == typed) {
            return Vec::new();
        }
        let suggestion = |(text, remark): (String, String)| {
            // Text that is laid out already widens the list, where other text would wrap to the width of the box.
            let remark = painter.layout_no_wrap(remark, small(), c.weak);
            Suggestion::new(&text).content(painter.layout_no_wrap(text, mono(), c.text)).description(remark)
        };
        completions.into_iter().take(MAX_COMPLETIONS).map(suggestion).collect()
    }
}
