//! `xmlstep validate`.

use std::path::{Path, PathBuf};

use clap::Args;

use super::{
    Failure, Outcome,
    discover::ReadingArgs,
    report::{count, report_errors, say, warn, with_progress_bar},
    run::RunSettings,
};
use crate::{
    Result,
    files::{Listing, Source},
    run::PassedOver,
    step::{Content, Xml},
    xml::check,
    xsd::Schema,
};

const EXAMPLES: &str = "\
Examples:
  xmlstep validate assets/samples/statements
  xmlstep validate --xsd assets/samples/stations.xsd assets/samples/stations.xml";

/// Check that files are well-formed XML and, with a schema, valid
#[derive(Args)]
#[command(after_help = EXAMPLES)]
pub struct Validate {
    /// Files, folders, archives, patterns or URLs; - is standard input
    #[arg(value_name = "PATH", required = true)]
    paths: Vec<PathBuf>,
    /// A schema that each file must fit
    #[arg(long, value_name = "FILE")]
    xsd: Option<PathBuf>,
    #[command(flatten)]
    reading: ReadingArgs,
    #[command(flatten)]
    run_settings: RunSettings,
}

impl Validate {
    pub fn run(self) -> Outcome {
        let settings = Xml { encoding: self.reading.encoding, lenient: self.reading.lenient, ..Xml::default() };
        let listing = Listing::of_paths(&self.paths, Some(&Content::Xml(settings.clone())))?;
        PassedOver::new(listing.unread_names(), Path::new("")).warning().iter().for_each(warn);
        let sources = listing.sources;
        let schema = self.xsd.map(Schema::load).transpose()?;
        let mut errors = Vec::new();
        let mut repairs = 0;
        let report = |_: &Source, outcome: Result<u64>| match outcome {
            Ok(made) => repairs += made,
            Err(error) => errors.push(error),
        };
        with_progress_bar("Checking", !self.run_settings.quiet, |progress| match &schema {
            Some(schema) => {
                schema.check_all(&sources, &settings, self.run_settings.threads(), progress, report).map(drop)
            }
            None => check(&sources, &settings, self.run_settings.threads(), progress, report),
        })?;

        report_errors(&errors);
        if !self.run_settings.quiet {
            let verdict = if errors.is_empty() { "no fault".into() } else { format!("{} with a fault", errors.len()) };
            let repairs = if repairs == 0 { String::new() } else { format!(", {}", count(repairs, "repair")) };
            say(format_args!("Checked {}: {verdict}{repairs}.", count(sources.len() as u64, "file")));
        }
        if errors.is_empty() { Ok(()) } else { Err(Failure::Faults(Vec::new())) }
    }
}
