//! The command line. Data goes to standard output and everything else to standard error.

mod allocator;
mod design;
mod discover;
mod generate;
mod kettle;
mod mistakes;
mod preview;
mod report;
mod run;
mod samples;
mod save;
mod signals;
mod step;
mod validate;

use std::{io, path::PathBuf, process::ExitCode};

use clap::{Parser, Subcommand};

use self::report::report_errors;
use crate::{Error, error::Kind};

const EXAMPLES: &str = "\
Examples:
  xmlstep samples                                           # write the files that all examples use
  xmlstep assets/samples/orders.xml                         # open the designer, with rows on screen
  xmlstep convert assets/samples/orders.xml -o orders.xlsx  # make a workbook, with no settings
  xmlstep discover assets/samples/statements -o bank.ron    # write a step that can be edited
  xmlstep run bank.ron -o bank.parquet                      # run it

Exit status: 0 done, 1 a fault in the data or the step, 2 a wrong call.";

/// Turns XML into tables: design a step by pointing and clicking, then run it headless.
#[derive(Parser)]
#[command(version, bin_name = "xmlstep", args_conflicts_with_subcommands = true, after_help = EXAMPLES)]
struct CommandLine {
    /// A step, a data file or a folder to open in the designer
    path: Option<PathBuf>,
    #[command(subcommand)]
    command: Option<Command>,
}

#[derive(Subcommand)]
enum Command {
    Convert(discover::Convert),
    Discover(discover::Discover),
    Run(run::Run),
    Preview(preview::PreviewCommand),
    Files(step::Files),
    Validate(validate::Validate),
    Import(kettle::Import),
    Export(kettle::Export),
    Samples(samples::Samples),
    Generate(generate::Generate),
}

/// Why a command failed.
enum Failure {
    /// The errors to print. There are none when the command has printed them itself.
    Faults(Vec<Error>),
    WrongCall(clap::Error),
}

type Outcome<T = ()> = Result<T, Failure>;

impl From<Error> for Failure {
    fn from(error: Error) -> Failure {
        Failure::Faults(vec![error])
    }
}

impl From<io::Error> for Failure {
    fn from(error: io::Error) -> Failure {
        Error::from(error).into()
    }
}

/// Runs the command that the process was started with.
pub fn main() -> ExitCode {
    allocator::keep_freed_memory();
    match CommandLine::try_parse().map_err(mistakes::explain).and_then(CommandLine::run) {
        Ok(()) => ExitCode::SUCCESS,
        Err(Failure::WrongCall(error)) => error.exit(),
        // Whoever read the output has had enough, as `head` does.
        Err(Failure::Faults(errors)) if errors.iter().any(|error| error.kind == Kind::ClosedPipe) => ExitCode::SUCCESS,
        Err(Failure::Faults(errors)) => {
            report_errors(&errors);
            ExitCode::FAILURE
        }
    }
}

impl CommandLine {
    fn run(self) -> Outcome {
        match self.command {
            None => design::run(self.path),
            Some(Command::Convert(command)) => command.run(),
            Some(Command::Discover(command)) => command.run(),
            Some(Command::Run(command)) => command.run(),
            Some(Command::Preview(command)) => command.run(),
            Some(Command::Files(command)) => command.run(),
            Some(Command::Validate(command)) => command.run(),
            Some(Command::Import(command)) => command.run(),
            Some(Command::Export(command)) => command.run(),
            Some(Command::Samples(command)) => command.run(),
            Some(Command::Generate(command)) => command.run(),
        }
    }
}
