//! `xmlstep [PATH]`: the way into the designer.

use std::path::PathBuf;

use super::{Outcome, mistakes};

pub fn run(path: Option<PathBuf>) -> Outcome {
    // A mistyped command is better answered where it was typed than in a window.
    if let Some(failure) = path.as_deref().and_then(mistakes::mistyped_command) {
        return Err(failure);
    }
    open(path)
}

#[cfg(feature = "gui")]
fn open(path: Option<PathBuf>) -> Outcome {
    #[cfg(windows)]
    close_own_console();
    Ok(crate::gui::run(path)?)
}

#[cfg(not(feature = "gui"))]
fn open(_: Option<PathBuf>) -> Outcome {
    Err(mistakes::wrong_call(
        "this xmlstep was built without the designer. Use a command such as `convert` or `run`, or build it with \
         `--features gui`.",
    ))
}

/// Windows gives a program that was started by a click a console of its own.
///
/// The binary is a console program all the same, so that cmd and PowerShell wait for its commands.
#[cfg(all(feature = "gui", windows))]
#[expect(unsafe_code)]
fn close_own_console() {
    use windows_sys::Win32::System::Console::{FreeConsole, GetConsoleProcessList};
    // SAFETY: the list has room for the one id that is asked for, and nothing is writing to the console.
    unsafe {
        if GetConsoleProcessList([0].as_mut_ptr(), 1) == 1 {
            FreeConsole();
        }
    }
}
