//! The command line.

/// Runs the command that the process was started with.
pub fn main() -> std::process::ExitCode {
    todo!()
}
