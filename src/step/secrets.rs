//! Keeps passwords and keys out of a step that is written down.

use std::collections::BTreeMap;

use super::{
    Step,
    path::{with_variables, without_secrets},
};

impl Step {
    /// The step with no password or key in any URL, nor in a variable that a URL uses as one.
    pub fn without_secrets(&self) -> Step {
        let mut step = self.clone();
        let texts = step.texts();
        let is_used =
            |name: &str| self.variables.contains_key(name) || texts.iter().any(|it| it.contains(&spelt(name)));
        // Two keys that shared a variable would make two URLs one.
        let mut keys = BTreeMap::new();
        let mut choose = |usual: String, key: &str| {
            let names = [usual.clone()].into_iter().chain((2u64..).map(|number| format!("{usual}_{number}")));
            let mut unused = names.filter(|name| !is_used(name));
            unused.find(|name| keys.entry(name.clone()).or_insert_with(|| key.to_owned()) == key).unwrap_or_default()
        };
        step.paths_mut().for_each(|path| *path = with_variables(path, &mut choose));
        step.variables.values_mut().for_each(|value| *value = with_variables(value, &mut choose));

        let texts = step.texts();
        step.variables.retain(|name, value| {
            texts.iter().map(|text| text.replace(&spelt(name), value)).all(|filled| without_secrets(&filled) == filled)
        });
        step
    }

    /// All that may be a URL.
    fn texts(&mut self) -> Vec<String> {
        let values: Vec<_> = self.variables.values().cloned().collect();
        self.paths_mut().map(|path| path.clone()).chain(values).collect()
    }
}

fn spelt(variable: &str) -> String {
    format!("${{{variable}}}")
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::step::FileEntry;

    fn step(paths: &[&str], variables: &[(&str, &str)]) -> Step {
        let variables = variables.iter().map(|&(name, value)| (name.into(), value.into())).collect();
        Step { files: paths.iter().map(|&path| FileEntry::new(path)).collect(), variables, ..Step::default() }
    }

    #[test]
    fn each_key_has_a_variable_of_its_own() {
        let paths = ["https://h/a?sig=x", "https://h/a?sig=y", "https://h/b?sig=x&key=z", "https://h/c?sig=${SIG_2}"];
        let hidden = [
            "https://h/a?sig=${SIG}",
            "https://h/a?sig=${SIG_3}",
            "https://h/b?sig=${SIG}&key=${KEY_2}",
            "https://h/c?sig=${SIG_2}",
        ];
        assert_eq!(step(&paths, &[("KEY", "other")]).without_secrets(), step(&hidden, &[("KEY", "other")]));
    }

    #[test]
    fn a_variable_that_holds_a_key_is_not_written() {
        let paths = ["https://h/${YEAR}?page=${PAGE}&token=${A}", "https://h/b?${B}", "${SITE}/c?sig=${C}"];
        let plain = [("YEAR", "2026"), ("PAGE", "2"), ("SITE", "https://h")];
        let all = [&plain[..], &[("A", "x"), ("B", "v=1&sig=y"), ("C", "z")]].concat();
        assert_eq!(Step::from_ron(&step(&paths, &all).to_ron()).unwrap(), step(&paths, &plain));
    }
}
