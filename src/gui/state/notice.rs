//! What the status bar says about the last action.

use crate::gui::words::Tone;

#[derive(Clone)]
#[must_use]
pub struct Notice {
    pub tone: Tone,
    pub text: String,
}

impl Notice {
    pub fn new(tone: Tone, text: impl Into<String>) -> Notice {
        Notice { tone, text: text.into() }
    }
}
