//! What a run would destroy that is not known to be xmlstep's own, and the error that refuses it.

use crate::{Error, Result, error::Fix};

/// Something that only a forced run may replace or remove.
#[derive(Clone, Debug)]
pub struct Loss {
    /// With its file, as in `sheet "Notes" in out.xlsx`.
    what: String,
    /// Whether it is lost only if the run finds unread values.
    pub needs_unread: bool,
}

impl Loss {
    pub fn new(what: String) -> Loss {
        Loss { what, needs_unread: false }
    }
}

/// Fails if there are any losses. One error names them all, since one answer gives them all up.
pub fn refuse(losses: &[Loss]) -> Result<()> {
    if losses.is_empty() {
        return Ok(());
    }
    let names: Vec<&str> = losses.iter().map(|loss| loss.what.as_str()).collect();
    Err(Error::new(format!("this run would destroy {}", names.join("; "))).with_fix(Fix::Force))
}

/// A short text that changes if any of the names does. It is saved in outputs, so it must stay the same in every version.
pub fn fingerprint(names: impl IntoIterator<Item = impl AsRef<str>>) -> String {
    let mut checksum = flate2::Crc::new();
    for name in names {
        checksum.update(name.as_ref().as_bytes());
        checksum.update(b"\0");
    }
    format!("{:08x}", checksum.sum())
}
