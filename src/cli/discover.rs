//! `xmlstep discover` and `xmlstep convert`.

use std::{
    io::{self, Write},
    time::Instant,
};

use clap::Args;

use super::{
    Faults, Outcome,
    report::{say, watch},
    run::{Manner, OutputArgs},
};
use crate::{
    Plan,
    discover::{self, Discovery, Options},
    step::Context,
};

const DISCOVER_EXAMPLES: &str = "\
Examples:
  xmlstep discover orders.xml > orders.ron
  xmlstep discover dump.xml.gz --location //row --sample 10000";

const CONVERT_EXAMPLES: &str = "\
Examples:
  xmlstep convert orders.xml -o orders.xlsx
  xmlstep convert invoices/ -o invoices.sqlite -o rejects=damaged.csv
  xmlstep convert feed.xml --location rss/channel/item --format jsonl";

/// Find the rows, fields and types of some files, and print a step that reads them
#[derive(Args)]
#[command(after_help = DISCOVER_EXAMPLES)]
pub struct Discover {
    /// Files, folders or archives; - is standard input
    #[arg(value_name = "PATH", required = true)]
    paths: Vec<String>,
    /// The path to the row element, such as orders/order or //order [default: the likeliest]
    #[arg(long)]
    location: Option<String>,
    /// Look at only this many rows; 0 is all. `convert` always looks at all, so that it drops nothing
    #[arg(long, value_name = "N", default_value_t = 0)]
    sample: u64,
    /// Validate against this schema, and take its types
    #[arg(long, value_name = "FILE")]
    xsd: Option<String>,
    /// Make every field a String
    #[arg(long)]
    no_types: bool,
    #[command(flatten)]
    reading: Reading,
    #[command(flatten)]
    manner: Manner,
}

/// How to read files that no step describes.
#[derive(Args)]
pub struct Reading {
    /// The files' encoding, such as windows-1252, where they declare none or a wrong one
    #[arg(long, value_name = "NAME", default_value = "", hide_default_value = true)]
    pub encoding: String,
    /// Repair control characters, a bare & and several documents in one file
    #[arg(long)]
    pub lenient: bool,
}

/// Discover, then run: files to tables with no step
#[derive(Args)]
#[command(after_help = CONVERT_EXAMPLES)]
pub struct Convert {
    #[command(flatten)]
    outputs: OutputArgs,
    #[command(flatten)]
    discover: Discover,
}

impl Discover {
    pub fn run(self) -> Outcome {
        let discovery = self.discover(self.sample, false)?;
        if discovery.step.without_secrets() != discovery.step {
            say("The step has a ${VARIABLE} for each key in a URL: give its value with --var.");
        }
        Ok(io::stdout().write_all(discovery.step.to_ron().as_bytes())?)
    }

    fn discover(&self, sample: u64, past_damage: bool) -> Outcome<Discovery> {
        let options = Options {
            location: self.location.clone().unwrap_or_default(),
            sample,
            xsd: self.xsd.clone().unwrap_or_default(),
            types: !self.no_types,
            encoding: self.reading.encoding.clone(),
            lenient: self.reading.lenient,
            threads: self.manner.threads(),
            past_damage,
            ..Options::default()
        };
        let discovery =
            watch("Discovering", !self.manner.quiet, |progress| discover::step(&self.paths, &options, progress))?;
        if !self.manner.quiet {
            discovery.notes.iter().for_each(say);
        }
        Ok(discovery)
    }
}

impl Convert {
    pub fn run(self) -> Outcome {
        let started = Instant::now();
        let Discovery { step, sources, .. } = self.discover.discover(0, self.outputs.takes_rejects())?;
        let context = Context::new(&step, "");
        let plan = Plan::new(&step, &context, sources).map_err(Faults)?;
        self.outputs.run(&plan, Vec::new(), context, &self.discover.manner, started)
    }
}
