//! The command line. Data goes to standard output and everything else to standard error.

mod allocator;
mod discover;
mod kettle;
mod preview;
mod report;
mod run;
mod signals;
mod step;
mod validate;

use std::{io, path::PathBuf, process::ExitCode};

use clap::{Parser, Subcommand};

use self::report::say;
use crate::{Error, error::Kind};

const EXAMPLES: &str = "\
Examples:
  xmlstep orders.xml                           Open the designer, with rows on screen
  xmlstep convert orders.xml -o orders.xlsx    Make a workbook, with no settings
  xmlstep discover exports/ > orders.ron       Write a step that can be edited
  xmlstep run orders.ron -o orders.parquet     Run it

Exit status: 0 done, 1 a fault in the data or the step, 2 a wrong call.";

/// Turns XML into tables: design a step by pointing and clicking, then run it headless.
#[derive(Parser)]
#[command(version, args_conflicts_with_subcommands = true, after_help = EXAMPLES)]
struct Call {
    /// A step, a data file or a folder to open in the designer
    path: Option<PathBuf>,
    #[command(subcommand)]
    command: Option<Command>,
}

#[derive(Subcommand)]
enum Command {
    Run(run::Run),
    Files(step::Files),
    Preview(preview::Preview),
    Discover(discover::Discover),
    Convert(discover::Convert),
    Validate(validate::Validate),
    Import(kettle::Import),
    Export(kettle::Export),
}

/// Why a command failed. It is empty when the command has said so itself.
struct Faults(Vec<Error>);

type Outcome<T = ()> = Result<T, Faults>;

impl From<Error> for Faults {
    fn from(error: Error) -> Faults {
        Faults(vec![error])
    }
}

impl From<io::Error> for Faults {
    fn from(error: io::Error) -> Faults {
        Error::from(error).into()
    }
}

/// Runs the command that the process was started with.
pub fn main() -> ExitCode {
    allocator::keep_freed_memory();
    let call = Call::parse();
    let outcome = match call.command {
        None => design(call.path),
        Some(Command::Run(command)) => command.run(),
        Some(Command::Files(command)) => command.run(),
        Some(Command::Preview(command)) => command.run(),
        Some(Command::Discover(command)) => command.run(),
        Some(Command::Convert(command)) => command.run(),
        Some(Command::Validate(command)) => command.run(),
        Some(Command::Import(command)) => command.run(),
        Some(Command::Export(command)) => command.run(),
    };
    match outcome {
        Ok(()) => ExitCode::SUCCESS,
        Err(Faults(errors)) if errors.iter().any(|error| error.kind == Kind::ClosedPipe) => ExitCode::SUCCESS,
        Err(Faults(errors)) => {
            errors.iter().for_each(|error| say(format_args!("error: {error}")));
            ExitCode::FAILURE
        }
    }
}

#[cfg(feature = "gui")]
fn design(path: Option<PathBuf>) -> Outcome {
    use std::path::Path;
    // A mistyped command is better answered where it was typed than in a window.
    let is_mistyped = |word: &&str| word.chars().all(|c| c.is_ascii_lowercase()) && !Path::new(word).exists();
    if let Some(word) = path.as_deref().and_then(Path::to_str).filter(is_mistyped) {
        let problem = format!("{} is no command, and no file or folder", crate::error::quote(word));
        <Call as clap::CommandFactory>::command().error(clap::error::ErrorKind::InvalidSubcommand, problem).exit()
    }
    Ok(crate::gui::run(path)?)
}

#[cfg(not(feature = "gui"))]
fn design(path: Option<PathBuf>) -> Outcome {
    use clap::CommandFactory;
    let start = path.map(|path| format!("{} is no command, and ", crate::error::quote(&path.to_string_lossy())));
    let problem = format!(
        "{}this build has no designer. Use a command such as `run` or `convert`, or build with the `gui` feature.",
        start.unwrap_or_default()
    );
    Call::command().error(clap::error::ErrorKind::MissingSubcommand, problem).exit()
}
