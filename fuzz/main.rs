//! Gives libFuzzer's inputs to the check that `CHECK` names. `fuzz/run` builds and starts it.

#![no_main]

use std::{env, fs, path::PathBuf, sync::LazyLock};

use xmlstep::properties::{ALL, Check};

static CHECK: LazyLock<&Check> = LazyLock::new(|| {
    let name = env::var("CHECK").unwrap_or_default();
    let names = ALL.map(|check| check.name).join(", ");
    ALL.iter().find(|check| check.name == name).unwrap_or_else(|| panic!("the checks are {names}"))
});

libfuzzer_sys::fuzz_target!(init: write_samples(), |input: &[u8]| (CHECK.run)(input));

fn write_samples() {
    let Some(corpus) = env::var_os("CORPUS").map(PathBuf::from) else { return };
    for (index, sample) in CHECK.samples.iter().enumerate() {
        fs::write(corpus.join(format!("sample-{index}")), sample).expect("the corpus is a folder");
    }
}
