//! What to say to the wrong calls that people really make.

use std::{env, fmt::Display, path::Path};

use clap::{
    CommandFactory,
    error::{ContextKind, ContextValue, ErrorKind},
};

use super::{CommandLine, Failure};
use crate::{
    error::{nearest, quote},
    files::is_step,
};

pub fn wrong_call(problem: impl Display) -> Failure {
    Failure::WrongCall(CommandLine::command().error(ErrorKind::InvalidSubcommand, problem))
}

/// The failure for a word that is no path, and so was meant as a command.
pub fn mistyped_command(path: &Path) -> Option<Failure> {
    let word = path.to_str()?;
    if !word.chars().all(|c| c.is_ascii_alphabetic()) || path.exists() {
        return None;
    }
    let call = CommandLine::command();
    let likely = nearest(word, call.get_subcommands().map(|command| command.get_name()).chain(["--version"]))?;
    Some(wrong_call(format!("{} is no command, and no file or folder. Did you mean `{likely}`?", quote(word))))
}

/// Gives clap's refusal a tip that knows the commands.
pub fn explain(mut error: clap::Error) -> Failure {
    let first = env::args_os().nth(1).unwrap_or_default();
    let path = Path::new(&first);
    let first = first.to_string_lossy();
    // In `xmlstep a.xml -o a.csv`, the command was left out.
    if error.use_stderr() && !first.starts_with('-') && CommandLine::command().find_subcommand(&*first).is_none() {
        let command = if is_step(path) { "run" } else { "convert" };
        return mistyped_command(path).unwrap_or_else(|| {
            wrong_call(format!(
                "the designer takes one path and nothing else. Put a command first, such as `{command}`."
            ))
        });
    }
    let argument = error.get(ContextKind::InvalidArg).map(ToString::to_string).unwrap_or_default();
    let tip = match (error.kind(), &*first, argument.as_str()) {
        (ErrorKind::UnknownArgument, "convert" | "discover" | "validate" | "import", "-i" | "--input") => {
            Some("write the paths by themselves, without a flag")
        }
        (ErrorKind::UnknownArgument, "run" | "preview" | "files", argument) if !argument.starts_with('-') => {
            Some("only the step stands by itself: data follows '-i', and an output '-o'")
        }
        (ErrorKind::MissingRequiredArgument, "convert" | "discover" | "validate", _) => {
            Some("to read standard input, write '-'")
        }
        _ => None,
    };
    // Its own tip is on how to pass an unknown flag as a path, which is seldom meant.
    error.remove(ContextKind::Suggested);
    if let Some(tip) = tip {
        error.insert(ContextKind::Suggested, ContextValue::StyledStrs(vec![tip.into()]));
    }
    Failure::WrongCall(error)
}
