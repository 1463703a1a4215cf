//! Which faults of a document the reader puts right.

use crate::step::{Repair, Xml};

/// The repairs that are allowed. The default allows none.
#[derive(Clone, Copy, Default)]
pub struct Leniency {
    /// Whether even those are that guess or drop something, as for a bare `&` or a control character.
    pub is_full: bool,
    /// One bit for each [`Repair`].
    repairs: u8,
}

impl Leniency {
    pub const FULL: Leniency = Leniency { is_full: true, repairs: 0 };

    pub fn of(settings: &Xml) -> Leniency {
        let repairs = settings.repairs.iter().fold(0, |bits, &repair| bits | 1 << repair as u8);
        Leniency { is_full: settings.lenient, repairs }
    }

    pub fn allows(self, repair: Repair) -> bool {
        self.is_full || self.repairs & 1 << repair as u8 != 0
    }
}
