//! The step file's promise: a saved step always opens, whole.

use std::{fs, path::Path};

use xmlstep::Step;

use crate::saved_steps::examples;

/// Between them, these use every key of version 1 with a value that is not its default.
const VERSION_1: [&str; 3] = [
    include_str!("../steps/version-1-xml.ron"),
    include_str!("../steps/version-1-delimited.ron"),
    include_str!("../steps/version-1-fixed.ron"),
];

#[test]
fn a_version_1_step_opens_and_saves_with_every_key() {
    let bare = |text: &str| text.replace([' ', '\r', '\n', ','], "");
    for text in VERSION_1 {
        let saved = bare(&Step::from_ron(text).unwrap().to_ron());
        assert_eq!(saved.replace("version:2", "version:1").replace("outermost:true", ""), bare(text));
    }
}

/// Beside each `NAME.ron`, `NAME.txt` has the tables that release 0.1.0 wrote for it.
#[test]
fn a_version_1_step_gives_the_rows_that_it_gave() {
    let steps = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/steps/version-1");
    let folder = examples();
    let files = names_in(&steps);
    for file in &files {
        folder.write(&format!("saved_steps/{file}"), fs::read(steps.join(file)).unwrap());
    }
    let names: Vec<&str> = files.iter().filter_map(|file| file.strip_suffix(".ron")).collect();
    assert_eq!(names.len(), 8);
    for name in names {
        // It goes through a save, as it does in the designer.
        let path = format!("saved_steps/{name}.ron");
        let step = Step::load(&folder.path(&path)).unwrap();
        folder.write(&path, step.to_ron());
        fs::create_dir(folder.path(name)).unwrap();
        let side_ports = step.outputs.iter().map(|output| output.port.as_str()).filter(|&port| port != "rows");
        let outputs: Vec<String> =
            side_ports.chain(["rows"]).map(|port| format!("-o{port}={name}/{port}.csv")).collect();
        folder.succeeds(&[vec!["run", &path], outputs.iter().map(String::as_str).collect()].concat());

        let mut tables = String::new();
        for file in names_in(&folder.path(name)).iter().filter(|file| *file != "rows.unread.csv") {
            tables += &format!("== {file}\n{}", folder.read(&format!("{name}/{file}")));
        }
        assert_eq!(tables, folder.read(&format!("saved_steps/{name}.txt")), "{name}");
    }
}

fn names_in(folder: &Path) -> Vec<String> {
    let entries = fs::read_dir(folder).unwrap();
    let mut names: Vec<String> = entries.map(|entry| entry.unwrap().file_name().into_string().unwrap()).collect();
    names.sort();
    names
}

#[test]
fn the_migration_spells_out_what_version_1_meant() {
    let step = Step::from_ron(include_str!("../steps/version-1/parts.ron")).unwrap();
    assert_eq!(step.version, 2);
    let tables = step.tables.iter().map(|table| (table.location.as_str(), table.outermost));
    assert_eq!(Vec::from_iter(tables), [("./step", false), (".//step", true)]);
    // The location, one table, Parse and the port of Extract.
    assert_eq!(step.to_ron().matches("outermost: true").count(), 4);
    assert_eq!(Step::from_ron(&step.to_ron()).unwrap(), step);
}

#[test]
fn apostrophes_are_saved_as_they_are_typed() {
    let step = Step { name: r"a[@k='v'] \' \\' ".into(), ..Step::default() };
    assert!(step.to_ron().contains("a[@k='v']"));
    assert_eq!(Step::from_ron(&step.to_ron()).unwrap(), step);
}
