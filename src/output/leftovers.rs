//! What earlier runs, or people, have left in the files that a run writes and beside them.
//!
//! A file is judged by its columns, and never by its name alone. For a run that writes only `out.csv`:
//!
//! | File | Its columns | What becomes of it |
//! |---|---|---|
//! | `out.unread.csv` | are those of `unread` | It is removed. |
//! | `out.unread.csv` | are others | It stays, and is a [`Loss`] if the run has unread values. |
//! | `out.lines.csv` | include `_parent` | It is a loss, since it would be joined with the wrong rows. |
//! | `out.2025.lines.csv`, beside `out.2025.csv` | any | It stays. |
//! | An input of the run | any | It stays. |
//!
//! A database is looked into by its own destination, which can lock it.

use std::path::PathBuf;

use super::{
    OutputJob,
    destination::{ByteTarget, Capacity, Target},
    loss::Loss,
    open::OpenOutput,
};
use crate::{
    Error, Result,
    batch::{PARENT_KEY, ROW_KEY},
    port::{Role, UNREAD},
    rows::unread_schema,
    step::Output,
};

#[derive(Default)]
pub struct Leftovers {
    pub losses: Vec<Loss>,
    /// The files on this machine that the commit removes. Some are among the `losses`.
    pub to_remove: Vec<PathBuf>,
    /// About those that should be removed too, but are in a remote store.
    pub warnings: Vec<Error>,
}

impl Leftovers {
    /// Looks at those files of the `outputs` for which `is_wanted` holds.
    pub fn find(outputs: &[OpenOutput], job: &OutputJob, is_wanted: fn(&ByteTarget) -> bool) -> Result<Leftovers> {
        let mut search = Search { outputs, job, found: Leftovers::default() };
        for output in outputs {
            if let Some(file) = output.route.target.as_file().filter(|file| is_wanted(file)) {
                search.look_at(output, file).map_err(|error| error.in_file(&output.name))?;
            }
        }
        Ok(search.found)
    }
}

struct Search<'a> {
    outputs: &'a [OpenOutput],
    job: &'a OutputJob<'a>,
    found: Leftovers,
}

impl Search<'_> {
    fn look_at(&mut self, output: &OpenOutput, file: &ByteTarget) -> Result<()> {
        let route = &output.route;
        let mut losses = file.workbook_losses(&output.spec(self.job))?;
        if route.is_optional {
            let columns = file.earlier_columns(&route.settings)?;
            let is_ours = columns.as_deref().is_some_and(are_unread_columns);
            if route.is_beside && !is_ours && columns != Some(Vec::new()) {
                losses.push(Loss::new(format!("{}, which is not a table of unread values", file.name())));
            }
            // One that stands beside the main file is found from there.
            if is_ours && !route.is_beside && !output.is_open() && !file.is_input(self.job.inputs) {
                self.remove(file);
            }
        }
        for mut loss in losses {
            loss.needs_unread = !output.is_open();
            self.found.losses.push(loss);
        }

        let role = self.job.ports.role(route.tables[0].table.port);
        if role.is_table() && !route.is_beside && file.capacity() == Capacity::FilePerTable {
            self.look_beside(file, role, &route.settings)?;
        }
        Ok(())
    }

    fn look_beside(&mut self, own_file: &ByteTarget, role: Role, settings: &Output) -> Result<()> {
        let tables = own_file.tables_beside()?;
        for table in &tables {
            let Some(file) = own_file.file_beside(table) else { continue };
            if self.is_written(&file) || file.is_input(self.job.inputs) {
                continue;
            }
            let columns = file.earlier_columns(settings)?.unwrap_or_default();
            if role == Role::Main && table == UNREAD && are_unread_columns(&columns) {
                self.remove(&file);
            } else if has_parent_key(&columns) && !has_other_main_file(own_file, table, &tables, settings)? {
                let mut what = format!("{}, an earlier child table that it does not write", file.name());
                if file.local_path().is_none() {
                    what = format!("the keys of {what} and cannot remove");
                }
                self.found.losses.push(Loss::new(what));
                self.remove(&file);
            }
        }
        Ok(())
    }

    fn is_written(&self, file: &ByteTarget) -> bool {
        self.outputs.iter().any(|output| output.is_open() && output.route.target.identity() == file.identity())
    }

    fn remove(&mut self, file: &ByteTarget) {
        match file.local_path() {
            Some(path) if self.found.to_remove.iter().any(|other| other == path) => {}
            Some(path) => self.found.to_remove.push(path.into()),
            None => {
                let warning = Error::new("this table is of an earlier run, and xmlstep cannot remove a remote file");
                self.found.warnings.push(warning.remedy("Remove it in the store.").in_file(file.name()));
            }
        }
    }
}

/// Whether the file of `table` goes with another than `own_file`, as `out.2025.lines.csv` goes with `out.2025.csv`.
fn has_other_main_file(own_file: &ByteTarget, table: &str, tables: &[String], settings: &Output) -> Result<bool> {
    for (dot, _) in table.match_indices('.') {
        let start = &table[..dot];
        if tables.iter().any(|other| other == start)
            && let Some(other_file) = own_file.file_beside(start)
            && !has_parent_key(&other_file.earlier_columns(settings)?.unwrap_or_default())
        {
            return Ok(true);
        }
    }
    Ok(false)
}

fn has_parent_key(columns: &[String]) -> bool {
    columns.iter().any(|column| column == PARENT_KEY)
}

/// The key is not compared, since XML leaves it out where it is null.
pub fn are_unread_columns(columns: &[String]) -> bool {
    let schema = unread_schema();
    let expected = schema.fields().iter().map(|field| field.name());
    let is_no_key = |name: &&String| *name != ROW_KEY;
    columns.iter().filter(is_no_key).eq(expected.filter(is_no_key))
}
