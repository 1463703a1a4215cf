//! Random steps on random documents, at any block size and on any number of threads.

use super::{
    Check,
    outcome::{WHOLE, read},
    reference,
    tape::Tape,
};
use crate::{
    step::{Many, Type},
    table::Faults,
};

/// The rows equal those of the reference.
pub const VALUES: Check = Check { name: "rows", run: values, samples: &[] };

/// Faults, rejects and places are the same however the input is cut.
pub const FAULTS: Check = Check { name: "faults", run: faults, samples: &[] };

fn values(choices: &[u8]) {
    let mut tape = Tape(choices.iter());
    let (cut, step, documents) = (tape.cut(), tape.step(), [tape.document(), tape.document()]);
    let mut expected = reference::read(&step, &documents);
    expected.push(Vec::new());
    for (threads, block_size) in [(1, WHOLE), cut] {
        let found = read(&step, &documents, Faults::Stop, threads, block_size).unwrap().tables;
        assert_eq!(found, expected, "{}\n{documents:#?}", step.to_ron());
    }
}

fn faults(choices: &[u8]) {
    let mut tape = Tape(choices.iter());
    let ((threads, block_size), mut step) = (tape.cut(), tape.step());
    for field in step.fields.iter_mut().chain(step.tables.iter_mut().flat_map(|table| &mut table.fields)) {
        match tape.below(10) {
            0 => field.kind = Type::Integer,
            1 => field.many = Many::Error,
            2 => field.kind = Type::Xml,
            3 => field.repeat = true,
            _ => {}
        }
    }
    let mut documents = [tape.document(), tape.document(), tape.document()].map(String::into_bytes);
    if tape.below(2) == 1 {
        let at = tape.below(256) * documents[1].len() / 256;
        documents[1][at] = b"<&\"\xFF\x01>"[tape.below(6)];
    }

    for faults in [Faults::Stop, Faults::Reject] {
        assert_eq!(
            read(&step, &documents, faults, 1, WHOLE),
            read(&step, &documents, faults, threads, block_size),
            "{}\n{:#?}",
            step.to_ron(),
            documents.each_ref().map(|bytes| String::from_utf8_lossy(bytes))
        );
    }
}
