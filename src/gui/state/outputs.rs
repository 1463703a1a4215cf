//! Edits to the list of outputs, and the outputs that are proposed.

use crate::{
    Step,
    gui::{paths::file_stem, words::unused},
    output::{Format, is_rows},
    port::ROWS,
    step::Output,
};

pub fn set_path(step: &mut Step, index: usize, path: String) {
    if let Some(output) = step.outputs.get_mut(index) {
        let earlier = format_of(output);
        output.path = path;
        guard_formulas(output, earlier);
    }
}

/// Gives a port a file: a workbook for `rows`, and for others one like that of `rows`.
pub fn propose(step: &mut Step, port: &str) {
    let mut output = Output { port: port.into(), path: proposed_path(step, port), ..Output::default() };
    guard_formulas(&mut output, None);
    step.outputs.push(output);
}

pub fn lacks_output(step: &Step, port: &str) -> bool {
    !step.outputs.iter().any(|output| if port == ROWS { is_rows(output) } else { output.port == port })
}

pub fn propose_if_lacking(step: &mut Step, port: &str) {
    if lacks_output(step, port) {
        propose(step, port);
    }
}

/// If `rows` goes to `out/shop.csv`, the port `rejects` gets `out/shop-rejects.csv`.
fn proposed_path(step: &Step, port: &str) -> String {
    let name = file_stem(&step.name, ROWS);
    let port = file_stem(port, "port");
    let main = step.outputs.iter().find(|output| output.port == ROWS && Format::of_path(&output.path).is_some());
    let (stem, extension) = match main.and_then(|main| main.path.rsplit_once('.')) {
        Some((stem, extension)) => (format!("{stem}-{port}"), extension),
        None if port == ROWS => (name, Format::Xlsx.name()),
        None => (format!("{name}-{port}"), Format::Xlsx.name()),
    };
    let path = |stem: &str| format!("{stem}.{extension}");
    path(&unused(&stem, |stem| step.outputs.iter().any(|output| output.path == path(stem))))
}

pub fn format_of(output: &Output) -> Option<Format> {
    if output.format.is_empty() { Format::of_path(&output.path) } else { output.format.parse().ok() }
}

/// Whoever turns to CSV in a window will most likely open it in a spreadsheet.
pub fn guard_formulas(output: &mut Output, earlier: Option<Format>) {
    if format_of(output) == Some(Format::Csv) && earlier != Some(Format::Csv) {
        output.spreadsheet = true;
    }
}

/// Gives an output another format, and its path the extension of that format.
pub fn reformat(step: &mut Step, index: usize, format: Format) {
    let Output { port, path, description, nest, .. } = std::mem::take(&mut step.outputs[index]);
    let path = if path.is_empty() { proposed_path(step, &port) } else { path };
    let stem = path.rsplit_once('.').filter(|_| Format::of_path(&path).is_some()).map_or(&*path, |(stem, _)| stem);
    let mut path = format!("{stem}.{format}");
    // The output must not replace an input.
    if step.files.iter().any(|entry| entry.path.eq_ignore_ascii_case(&path)) {
        path = format!("{stem}-{}.{format}", file_stem(&port, ROWS));
    }
    step.outputs[index] = Output { port, path, description, nest, ..Output::default() };
    guard_formulas(&mut step.outputs[index], None);
}

/// Keeps a port's outputs with it when it gets another name. A file that was named after it follows.
pub fn follow_rename(step: &mut Step, old: &str, new: &str) {
    // While a name is typed it may pass through another port's, whose outputs are not its own.
    if old == ROWS || step.outputs.iter().any(|output| output.port == new) {
        return;
    }
    let [old_end, new_end] = [old, new].map(|port| format!("-{}.", file_stem(port, "port")));
    for output in step.outputs.iter_mut().filter(|output| output.port == old) {
        output.port = new.into();
        if let Some((stem, extension)) = output.path.rsplit_once(&old_end).filter(|(_, end)| !end.contains(['/', '\\']))
        {
            output.path = [stem, &new_end, extension].concat();
        }
    }
}

/// Renames the files that were named after the step, as `shop.xlsx` and `shop-rejects.csv` are after `shop`.
pub fn follow_step_name(step: &mut Step, old: &str) {
    let [old, new] = [old, &step.name].map(|name| file_stem(name, ROWS));
    for output in &mut step.outputs {
        let (folder, file) = output.path.split_at(output.path.rfind(['/', '\\']).map_or(0, |slash| slash + 1));
        let port_end = format!("-{}.", file_stem(&output.port, "port"));
        let rest = file.strip_prefix(&old).filter(|rest| rest.starts_with('.') || rest.starts_with(&port_end));
        // A database holds the tables of other steps too, so only its table gets the new name.
        if let Some(rest) = rest.filter(|_| format_of(output) != Some(Format::Sqlite)) {
            output.path = [folder, &new, rest].concat();
        }
    }
}
