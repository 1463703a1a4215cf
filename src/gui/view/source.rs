//! The text of a file around a cell or an error.

use std::ops::Range;

use egui::{
    Align, Align2, Color32, Label, Margin, Rect, Role, ScrollArea, Sense, TextFormat, Ui, WidgetInfo, pos2,
    text::LayoutJob, vec2,
};

use crate::{
    gui::{
        state::{
            editor::Editor,
            source::{SourceSpot, SourceText},
        },
        theme::{self, Colors, colors, icon},
        words,
    },
    read::Excerpt,
};

/// A line of XML with more bytes than this is wrapped.
const LONG_LINE: usize = 400;

pub fn ui(ui: &mut Ui, editor: &mut Editor) {
    let SourceText { spot, excerpt } = match editor.source.text() {
        Some(Ok(found)) => found,
        Some(Err(error)) => return theme::empty(ui, icon::ERROR, "No source", &words::report(error)),
        None if editor.source.task().is_some() => return,
        None => {
            return theme::empty(
                ui,
                icon::CODE,
                "No source yet",
                "Add a file. A click on a cell then shows its text here.",
            );
        }
    };
    theme::toolbar(ui, |ui| {
        let reading = if editor.source.task().is_some_and(|task| task.is_slow()) { " · reading…" } else { "" };
        let line = focus_line(excerpt);
        theme::note(ui, format!("{}, line {}{reading}", words::file_name(&spot.file), words::number(line)));
    });
    ui.add_space(-10.0);
    let scroll = editor.source.needs_scroll;
    let is_xml = editor.document.step.content.as_xml().is_some();
    let area = ScrollArea::both().id_salt("source").auto_shrink(false).animated(false);
    area.content_margin(Margin { right: 8, ..Margin::ZERO }).show(ui, |ui| lines_ui(ui, spot, excerpt, is_xml, scroll));
    editor.source.needs_scroll = false;
}

/// The offset of the first mark or, without one, of the place that was asked for.
fn focus_offset(excerpt: &Excerpt) -> usize {
    excerpt.marks.first().map_or(excerpt.focus, |mark| mark.start)
}

fn focus_line(excerpt: &Excerpt) -> u64 {
    excerpt.first.line + bytecount::count(&excerpt.text.as_bytes()[..focus_offset(excerpt)], b'\n') as u64
}

fn lines_ui(ui: &mut Ui, spot: &SourceSpot, excerpt: &Excerpt, is_xml: bool, scroll: bool) {
    let c = colors(ui);
    let text = excerpt.text.as_str();
    let focus = focus_line(excerpt);
    let (ink, tint) = if spot.is_wrong { (c.error, c.error_soft) } else { (c.accent, c.accent_soft) };
    let gutter = 18.0 + 7.0 * (focus + 100).to_string().len() as f32;
    let width = ui.available_width();
    let mut start = 0;
    let mut syntax = XmlSyntax::Text;
    ui.spacing_mut().item_spacing.y = 0.0;
    for (whole, number) in text.split_inclusive('\n').zip(excerpt.first.line..) {
        let line = whole.trim_end_matches(['\r', '\n']);
        // The pane is narrow, so indentation is drawn at half its width.
        let body = if is_xml { line.trim_start() } else { line };
        let indent = ((line.len() - body.len()) as f32 * 3.5).min(60.0);
        let range = start + line.len() - body.len()..start + line.len();
        start += whole.len();

        let mut job = colored(text, range.clone(), &excerpt.marks, is_xml.then_some(&mut syntax), c, ink);
        let is_focus = number == focus && !spot.is_start();
        // Lines keep their shape, except where that would hide the mark or a file has no line ends.
        if is_xml && (is_focus || body.len() > LONG_LINE) {
            job.wrap.max_width = width - gutter - indent;
            job.wrap.break_anywhere = true;
        }
        let galley = ui.painter().layout_job(job);
        let (rect, _) = ui.allocate_exact_size(
            vec2(width.max(gutter + indent + galley.size().x), galley.size().y.max(15.0) + 3.0),
            Sense::hover(),
        );
        let corner = rect.min + vec2(gutter + indent, 1.5);
        if is_focus {
            let before = text.get(range.start..focus_offset(excerpt)).map_or(0, |before| before.chars().count());
            let at = galley.pos_from_cursor(egui::text::CCursor::new(before)).translate(corner.to_vec2());
            // A file without line ends is one long line, in which only a part is of interest.
            let band = if galley.rows.len() > 4 { Rect::from_x_y_ranges(rect.x_range(), at.y_range()) } else { rect };
            let marked = excerpt.marks.first().map_or(body, |mark| &text[mark.clone()]);
            band_ui(ui, band, tint, marked);
            if scroll {
                ui.scroll_to_rect(band.with_max_x(band.left() + width), Some(Align::Center));
            }
        }
        let ink = if is_focus { ink } else { c.weak };
        ui.painter().text(pos2(rect.left() + gutter - 10.0, corner.y), Align2::RIGHT_TOP, number, theme::small(), ink);
        ui.place(Rect::from_min_size(corner, galley.size()), Label::new(galley).selectable(true));
    }
}

/// Tints the line in focus, and tells a screen reader what is marked in it.
fn band_ui(ui: &Ui, band: Rect, tint: Color32, marked: &str) {
    ui.painter().rect_filled(band.with_max_x(ui.clip_rect().right()), 0, tint);
    ui.interact(band, ui.scope_id().with("mark"), Sense::hover()).widget_info(|| WidgetInfo {
        current_text_value: Some(marked.into()),
        ..WidgetInfo::labeled(Role::Mark, true, "Marked source")
    });
}

/// What a character of XML is a part of. It decides only a colour, so a rough guess will do.
#[derive(Clone, Copy, PartialEq)]
enum XmlSyntax {
    Text,
    Name,
    Attributes,
    Value(char),
}

impl XmlSyntax {
    /// Moves past a character, and gives its colour.
    fn pass(&mut self, character: char, c: &Colors) -> Color32 {
        let (next, color) = match (*self, character) {
            (XmlSyntax::Value(quote), _) if character == quote => (XmlSyntax::Attributes, c.weak),
            (XmlSyntax::Text | XmlSyntax::Value(_), '<') => (XmlSyntax::Name, c.weak),
            (same @ (XmlSyntax::Text | XmlSyntax::Value(_)), _) => (same, c.text),
            (_, '>') => (XmlSyntax::Text, c.weak),
            (_, '"' | '\'') => (XmlSyntax::Value(character), c.weak),
            (same, '/' | '=' | '?') => (same, c.weak),
            (XmlSyntax::Name, _) if !character.is_whitespace() => (XmlSyntax::Name, c.accent),
            _ => (XmlSyntax::Attributes, c.good),
        };
        *self = next;
        color
    }
}

/// Lays out a range of `text`. Characters that follow each other with the same colour and marking make one run.
fn colored(
    text: &str,
    range: Range<usize>,
    marks: &[Range<usize>],
    mut syntax: Option<&mut XmlSyntax>,
    c: &Colors,
    ink: Color32,
) -> LayoutJob {
    let mut job = LayoutJob::default();
    let mut run = String::new();
    let mut look = None;
    let mut flush = |run: &mut String, look: Option<(Color32, bool)>| {
        if let Some((color, marked)) = look {
            let background = if marked { ink.gamma_multiply(0.2) } else { Color32::TRANSPARENT };
            job.append(
                &std::mem::take(run),
                0.0,
                TextFormat { background, ..TextFormat::simple(theme::mono(), color) },
            );
        }
    };
    for (offset, character) in text[range.clone()].char_indices() {
        let color = syntax.as_mut().map_or(c.text, |syntax| syntax.pass(character, c));
        let next = Some((color, marks.iter().any(|mark| mark.contains(&(range.start + offset)))));
        if next != look {
            flush(&mut run, look);
            look = next;
        }
        run.push(if character.is_control() && character != '\t' { '·' } else { character });
    }
    flush(&mut run, look);
    job
}
