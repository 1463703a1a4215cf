//! Ending on request without leaving unfinished files behind.

use super::report::say;
use crate::output;

/// What shells report for a command that Ctrl-C ended.
const INTERRUPTED: i32 = 130;

/// Handles Ctrl-C and requests to terminate on a thread of their own, since a run may be waiting for input.
pub fn clean_up_when_stopped() {
    #[cfg(unix)]
    let under_nohup = {
        // Past a quota on file size, a write then fails as it does on a full disk.
        ignore(libc::SIGXFSZ);
        ignore(libc::SIGHUP)
    };
    if let Err(error) = ctrlc::set_handler(|| output::abandon(INTERRUPTED)) {
        say(format_args!("warning: an interruption would leave temporary files: {error}"));
    }
    // The handler takes hang-ups too, which `nohup` had asked to be ignored.
    #[cfg(unix)]
    if under_nohup {
        ignore(libc::SIGHUP);
    }
}

/// Ignores a signal, and says whether it was ignored already.
#[cfg(unix)]
#[expect(unsafe_code)]
fn ignore(signal: libc::c_int) -> bool {
    // SAFETY: no handler is installed, so no code of ours runs because of this call.
    unsafe { libc::signal(signal, libc::SIG_IGN) == libc::SIG_IGN }
}
