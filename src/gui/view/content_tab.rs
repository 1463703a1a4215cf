//! The Content tab: what the files hold, what a row is, and which rows are read.

use egui::{Id, Ui};

use super::{
    browse::browse_ui,
    left_out,
    path_box::{PathBox, outermost_ui},
    ruler,
};
use crate::{
    Error,
    error::Setting,
    gui::{
        state::{editor::Editor, fields::FieldOwner, path_text::PathKind, picker::PickerKind, problems::about, survey},
        theme::{self, Button, Dropdown, TextInput, form_row, icon, switch},
        words::unused,
    },
    step::{Content, Delimited, FixedWidth, Xml},
};

/// The width from which the form has two columns.
const WIDE: f32 = 980.0;
const ENCODINGS: [&str; 9] = [
    "UTF-8",
    "UTF-16LE",
    "UTF-16BE",
    "windows-1252",
    "windows-1250",
    "windows-1251",
    "ISO-8859-15",
    "Shift_JIS",
    "GBK",
];

pub fn ui(ui: &mut Ui, editor: &mut Editor) {
    theme::form(ui, "content", |ui| {
        kind_ui(ui, editor);
        if let Content::FixedWidth(_) = editor.document.step.content {
            ruler::ui(ui, editor);
        }
        if ui.available_width() < WIDE {
            reading_ui(ui, editor);
            rows_ui(ui, editor);
        } else {
            let gap = std::mem::replace(&mut ui.spacing_mut().item_spacing.x, 40.0);
            ui.columns(2, |columns| {
                for (ui, part) in columns.iter_mut().zip([reading_ui, rows_ui]) {
                    ui.spacing_mut().item_spacing.x = gap;
                    ui.vertical(|ui| part(ui, editor));
                }
            });
        }
    });
}

fn kind_ui(ui: &mut Ui, editor: &mut Editor) {
    let step = &mut editor.document.step;
    form_row(ui, "The files hold", "The kind of data in the files.", |ui| {
        ui.spacing_mut().item_spacing.x = 2.0;
        for blank in Content::each_kind() {
            let label = match blank {
                Content::Xml(_) => "XML",
                Content::Delimited(_) => "Delimited text",
                Content::FixedWidth(_) => "Fixed-width text",
            };
            let chosen = step.content.blank() == blank;
            if Button::new(label).selected(chosen).clicked(ui) && !chosen {
                // Positions in one kind of content mean nothing in another.
                step.content = blank;
                step.fields.clear();
                step.tables.clear();
            }
        }
    });
}

/// A text of the content, as its form shows it.
struct TextSetting {
    key: &'static str,
    label: &'static str,
    hint: &'static str,
    tip: &'static str,
    width: f32,
}

const NAMES: TextSetting = TextSetting {
    key: "names",
    label: "Column names",
    hint: "Optional, such as id,name",
    tip: "The columns' names, with commas between them.",
    width: 420.0,
};
const QUOTE: TextSetting = TextSetting {
    key: "quote",
    label: "Quote",
    hint: "\"",
    tip: "The character around values that hold a delimiter.",
    width: 56.0,
};
const FOOTER: TextSetting = TextSetting {
    key: "footer",
    label: "Footer",
    hint: "Optional, such as Total",
    tip: "Labels, with commas between them. A file's last rows are set aside if their first value is one. \
          With -, every line is a row.",
    width: 420.0,
};
const COLUMNS: TextSetting = TextSetting {
    key: "columns",
    label: "Columns",
    hint: "Such as 1-3,4-6,7",
    tip: "Each column's start or range of characters. A bare last start takes the rest of the line.",
    width: 420.0,
};

/// A labelled text of the content, marked when it is wrong.
fn text_row(ui: &mut Ui, problems: &[Error], setting: TextSetting, text: &mut String) {
    let TextSetting { key, label, hint, tip, width } = setting;
    let problem = about(problems, &Setting::Content(key));
    form_row(ui, label, tip, |ui| {
        TextInput::new(label, width).mono().hint(hint).problem(problem).text(ui, text);
    });
    theme::problem(ui, problem);
}

fn switch_row(ui: &mut Ui, label: &str, tip: &str, on: &mut bool) {
    form_row(ui, label, tip, |ui| {
        switch(ui, on, label);
    });
}

fn count_row(ui: &mut Ui, label: &str, hint: &str, tip: &str, count: &mut u64) {
    form_row(ui, label, tip, |ui| {
        TextInput::new(label, 110.0).hint(hint).count(ui, count);
    });
}

fn skip_lines_row(ui: &mut Ui, count: &mut u64) {
    count_row(ui, "Lines to skip", "None", "Lines to pass over at the top of each file, such as a title.", count);
}

fn reading_ui(ui: &mut Ui, editor: &mut Editor) {
    match &mut editor.document.step.content {
        Content::Xml(_) => xml_ui(ui, editor),
        Content::Delimited(delimited) => delimited_ui(ui, &editor.problems, delimited),
        Content::FixedWidth(fixed) => fixed_width_ui(ui, &editor.problems, fixed),
    }
    let problem = about(&editor.problems, &Setting::Content("encoding"));
    form_row(ui, "Encoding", "Needed only when a file does not say how its text is stored, and is not UTF-8.", |ui| {
        let known = || ENCODINGS.map(|name| (name.to_owned(), String::new())).into();
        let input = TextInput::new("Encoding", 200.0).hint("As the file says").problem(problem).complete(&known);
        input.text(ui, editor.document.step.content.encoding_mut());
    });
    theme::problem(ui, problem);
    form_row(ui, "Description", "What this step is for. It has no effect on the rows.", |ui| {
        TextInput::new("Description", 420.0).text(ui, &mut editor.document.step.description);
    });
    left_out::ui(ui, editor);
}

fn delimited_ui(ui: &mut Ui, problems: &[Error], content: &mut Delimited) {
    delimiter_ui(ui, problems, &mut content.delimiter);
    switch_row(ui, "Header line", "Whether the first line names the columns.", &mut content.header);
    text_row(ui, problems, NAMES, &mut content.names);
    text_row(ui, problems, QUOTE, &mut content.quote);
    skip_lines_row(ui, &mut content.skip_lines);
    text_row(ui, problems, FOOTER, &mut content.footer);
}

fn fixed_width_ui(ui: &mut Ui, problems: &[Error], content: &mut FixedWidth) {
    text_row(ui, problems, COLUMNS, &mut content.columns);
    text_row(ui, problems, NAMES, &mut content.names);
    switch_row(ui, "Strict", "Whether a line that is too short or too long is an error.", &mut content.strict);
    switch_row(ui, "Trim", "Whether values lose the spaces around them.", &mut content.trim);
    skip_lines_row(ui, &mut content.skip_lines);
}

fn delimiter_ui(ui: &mut Ui, problems: &[Error], delimiter: &mut String) {
    const USUAL: [(&str, &str); 4] = [("", "Comma"), (";", "Semicolon"), ("\t", "Tab"), ("|", "Bar")];
    let problem = about(problems, &Setting::Content("delimiter"));
    form_row(ui, "Delimiter", "What stands between the values of a line.", |ui| {
        let usual = USUAL.iter().find(|(sign, _)| sign == delimiter || sign.is_empty() && delimiter == ",");
        let options = USUAL.map(|(sign, name)| (sign.to_owned(), name));
        Dropdown::new("Delimiter", usual.map_or("Other", |(_, name)| name), 130.0).of(ui, delimiter, options);
        TextInput::new("Other delimiter", 56.0).mono().hint(",").problem(problem).text(ui, delimiter);
    });
    theme::problem(ui, problem);
}

fn xml_ui(ui: &mut Ui, editor: &mut Editor) {
    let scope = &editor.scope(&FieldOwner::default(), PathKind::Location);
    let Content::Xml(xml) = &mut editor.document.step.content else { return };
    let problem = about(&editor.problems, &Setting::Content("location"));
    form_row(
        ui,
        "Location",
        "The path to the element that makes a row, such as Rows/Row. The root alone gives one row.",
        |ui| {
            let input = TextInput::new("Location", 420.0).hint("Such as Rows/Row").problem(problem);
            PathBox { scope, spotlight: &mut editor.spotlight }.location(
                ui,
                input,
                &mut xml.location,
                &mut xml.outermost,
            );
        },
    );
    theme::problem(ui, problem);
    form_row(ui, "Row tag", "Instead of a location: a name that makes a row at whatever depth it stands.", |ui| {
        let mut tag = xml.location.strip_prefix("//").unwrap_or_default().to_owned();
        let names = || scope.outline().map(survey::element_names).unwrap_or_default();
        if TextInput::new("Row tag", 200.0).mono().hint("At any depth").complete(&names).text(ui, &mut tag).changed() {
            xml.outermost = !tag.is_empty();
            xml.location = if tag.is_empty() { tag } else { format!("//{tag}") };
        }
        outermost_ui(ui, "Outermost rows only", &[&xml.location], &mut xml.outermost);
    });
    let tip = "How many rows Get Fields looks at to find fields and their types. A run always reads them all.";
    count_row(ui, "Sampling limit", "All rows", tip, &mut editor.document.step.sample);
    xsd_ui(ui, editor);
}

fn xsd_ui(ui: &mut Ui, editor: &mut Editor) {
    const LABEL: &str = "Enable XSD validation";
    let problem = about(&editor.problems, &Setting::Content("xsd")).cloned();
    form_row(ui, LABEL, "Each file must fit this schema, whose types then shape the fields.", |ui| {
        let Content::Xml(xml) = &mut editor.document.step.content else { return };
        // The switch is on before there is a path to keep it so.
        let asked = Id::unique("asked for a schema");
        let mut on = !xml.xsd.is_empty() || ui.data(|data| data.get_temp(asked)).unwrap_or(false);
        if switch(ui, &mut on, LABEL).changed() {
            ui.data_mut(|data| data.insert_temp(asked, on));
            xml.xsd.clear();
        }
        if on {
            let input = TextInput::new("XSD file", (ui.available_width() - 34.0).min(346.0)).hint("The schema's path");
            if input.problem(problem.as_ref()).path(ui, &mut xml.xsd).changed() {
                ui.data_mut(|data| data.insert_temp(asked, true));
            }
            browse_ui(ui, editor, "Browse for the schema", PickerKind::File, |editor, path| {
                if let Content::Xml(xml) = &mut editor.document.step.content {
                    xml.xsd = path;
                }
            });
        }
    });
    theme::problem(ui, problem.as_ref());
}

fn rows_ui(ui: &mut Ui, editor: &mut Editor) {
    let step = &mut editor.document.step;
    for (key, label, default, tip, name) in [
        (
            "filename_field",
            "File name column",
            "file",
            "Adds a column with the name of each row's file.",
            &mut step.filename_field,
        ),
        (
            "rownum_field",
            "Row number column",
            "row",
            "Adds a column that counts the rows from 1.",
            &mut step.rownum_field,
        ),
    ] {
        let problem = about(&editor.problems, &Setting::Step(key));
        form_row(ui, label, tip, |ui| {
            if switch(ui, &mut !name.is_empty(), label).changed() {
                let taken = |name: &str| step.fields.iter().any(|field| field.name.eq_ignore_ascii_case(name));
                *name = if name.is_empty() { unused(default, taken) } else { String::new() };
            }
            TextInput::new(&format!("Name of the {}", label.to_lowercase()), 160.0)
                .hint("Its name")
                .problem(problem)
                .text(ui, name);
        });
        theme::problem(ui, problem);
    }
    count_row(ui, "Rows to skip", "None", "How many rows to drop from the start of each file.", &mut step.skip);
    count_row(ui, "Limit", "All rows", "The most rows to read, across all files.", &mut step.limit);
    let Content::Xml(xml) = &mut step.content else { return };
    let tip = "Takes a bare & as text, drops forbidden characters, and reads several documents in one file.";
    switch_row(ui, "Lenient", tip, &mut xml.lenient);
    if !xml.repairs.is_empty() {
        form_row(ui, "Repairs", "The files are not quite XML. These repairs lose no value.", |ui| {
            let actions = Vec::from_iter(xml.repairs.iter().map(|repair| repair.action()));
            theme::note(ui, format!("The step will {}.", actions.join(", and ")));
            if Button::new("Stop repairing").link().clicked(ui) {
                xml.repairs.clear();
            }
        });
    }
    switch_row(ui, "Ignore letter case", "Whether element names match in any letter case.", &mut xml.ignore_case);
    let tip = "Whether a name without a prefix matches only where the file has none either, as in Kettle.";
    switch_row(ui, "Exact names", tip, &mut xml.exact_names);
    let tip = "Whether a run may find no row although other elements stand in their place.";
    switch_row(ui, "Allow no rows", tip, &mut step.allow_empty);
    namespaces_ui(ui, xml);
    theme::problem(ui, about(&editor.problems, &Setting::Content("namespaces")));
}

fn namespaces_ui(ui: &mut Ui, xml: &mut Xml) {
    const TIP: &str = "A listed prefix matches by its URI, however a file spells it. Most steps need none.";
    let draft = Id::unique("new prefix");
    form_row(ui, "Namespaces", TIP, |ui| {
        let mut prefix: String = ui.data(|data| data.get_temp(draft)).unwrap_or_default();
        TextInput::new("Prefix to add", 110.0).mono().hint("Prefix").text(ui, &mut prefix);
        let why_not = prefix.trim().is_empty().then_some("Type a prefix first.");
        if Button::symbol(icon::ADD, "Add the prefix").unless(why_not).clicked(ui) {
            xml.namespaces.entry(std::mem::take(&mut prefix).trim().into()).or_default();
        }
        ui.data_mut(|data| data.insert_temp(draft, prefix));
    });
    xml.namespaces.retain(|prefix, uri| {
        let mut kept = true;
        form_row(ui, &format!("    {prefix}"), TIP, |ui| {
            let name = format!("URI of {prefix}");
            TextInput::new(&name, (ui.available_width() - 34.0).min(386.0)).mono().hint("Its URI").text(ui, uri);
            kept = !Button::symbol(icon::REMOVE, &format!("Remove prefix {prefix}")).clicked(ui);
        });
        kept
    });
}
