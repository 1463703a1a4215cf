//! `xmlstep preview`: the first rows as aligned tables.

use std::io::{self, BufWriter, Write};

use clap::Args;
use unicode_width::UnicodeWidthStr;

use super::{
    Outcome,
    report::{count, say, warn, with_progress_bar},
    step::StepArgs,
};
use crate::{batch::Batch, port::Port, value::Printer};

/// The most characters of a cell that are shown.
const MAX_CELL_WIDTH: usize = 40;

/// Show a step's first rows as a table, and write no file
#[derive(Args)]
#[command(override_usage = "xmlstep preview [OPTIONS] <STEP.ron>")]
#[command(after_help = "Example:\n  xmlstep preview saved_steps/orders.ron -n 5")]
pub struct PreviewCommand {
    #[command(flatten)]
    step: StepArgs,
    /// How many rows to show
    #[arg(short = 'n', long, value_name = "N", default_value_t = 20, value_parser = clap::value_parser!(u64).range(1..))]
    rows: u64,
}

impl PreviewCommand {
    pub fn run(self) -> Outcome {
        let mut loaded = self.step.load()?;
        loaded.step.outputs.clear();
        let plan = loaded.plan()?;
        let preview = with_progress_bar("Reading", true, |progress| plan.preview(self.rows, progress));

        let mut out = BufWriter::new(io::stdout().lock());
        for (index, (port, batches)) in preview.ports.iter().enumerate() {
            if preview.ports.len() > 1 {
                writeln!(out, "{}{}:", if index == 0 { "" } else { "\n" }, shown(&port.name))?;
            }
            write_table(port, batches, &mut out)?;
        }
        out.flush()?;

        let batches = preview.ports.iter().flat_map(|(_, batches)| batches);
        for fault in batches.flat_map(|batch| &batch.faults) {
            warn(&fault.error);
        }
        for warning in &preview.summary.warnings {
            warn(warning);
        }
        if let Some(error) = preview.error {
            return Err(error.into());
        }
        let main = preview.ports.first().into_iter().flat_map(|(_, batches)| batches);
        let rows = count(main.map(|batch| batch.records.num_rows() as u64).sum(), "row");
        say(if preview.complete { format!("{rows}.") } else { format!("The first {rows}.") });
        Ok(())
    }
}

/// Writes a port's rows under the names of its columns. Numbers are aligned to the right.
fn write_table(port: &Port, batches: &[Batch], out: &mut impl Write) -> io::Result<()> {
    let fields = port.schema.fields();
    let mut columns: Vec<Vec<String>> = fields.iter().map(|field| vec![shown(field.name())]).collect();
    for batch in batches {
        add_cells(batch, fields, &mut columns);
    }
    let mut widths = Vec::new();
    for cells in &mut columns {
        let width = cells.iter().map(|cell| cell.width()).fold(1, usize::max);
        cells.insert(1, "-".repeat(width));
        widths.push(width);
    }
    for row in 0..columns.first().map_or(0, Vec::len) {
        let mut line = String::new();
        for ((cells, width), field) in columns.iter().zip(&widths).zip(fields) {
            let cell = cells[row].as_str();
            let padding = " ".repeat(width - cell.width());
            line.extend(if field.data_type().is_numeric() { [&padding, cell] } else { [cell, &padding] });
            line.push_str("  ");
        }
        writeln!(out, "{}", line.trim_end())?;
    }
    Ok(())
}

/// A null is blank, an empty text is `""`, and a text that did not convert follows a `!`.
fn add_cells(batch: &Batch, fields: &arrow_schema::Fields, columns: &mut [Vec<String>]) {
    let first_row = columns.first().map_or(0, Vec::len);
    for ((cells, field), array) in columns.iter_mut().zip(fields).zip(batch.records.columns()) {
        let printer = Printer::new(field, array);
        for row in 0..batch.records.num_rows() {
            let mut text = String::new();
            printer.print(row, &mut text);
            cells.push(if text.is_empty() && !printer.is_null(row) { "\"\"".into() } else { shown(&text) });
        }
    }
    for fault in &batch.faults {
        let text = fault.error.value.as_deref().unwrap_or_default();
        columns[fault.column][first_row + fault.row] = format!("!{}", shown(text));
    }
}

/// A text shortened, and with nothing in it that a terminal would act on.
fn shown(text: &str) -> String {
    let mut shown = String::new();
    for (index, character) in text.chars().enumerate() {
        if index == MAX_CELL_WIDTH {
            shown.push('…');
            break;
        } else if character.is_control() {
            shown.extend(character.escape_debug());
        } else {
            shown.push(character);
        }
    }
    shown
}
