//! The example steps run, and give what their descriptions promise.

use std::{collections::HashSet, fs, path::Path};

use xmlstep::Step;

use crate::folder::Folder;

/// A scratch folder with `saved_steps` and the samples, laid out as in the repository.
pub fn examples() -> Folder {
    fn copy(folder: &Folder, name: &str) {
        let path = Path::new(env!("CARGO_MANIFEST_DIR")).join(name);
        match fs::read_dir(&path) {
            Ok(entries) => {
                entries.for_each(|it| copy(folder, &format!("{name}/{}", it.unwrap().file_name().display())))
            }
            Err(_) if name.starts_with("saved_steps") && !name.ends_with(".ron") => {}
            Err(_) => _ = folder.write(name, fs::read(path).unwrap()),
        }
    }
    let folder = Folder::new();
    copy(&folder, "saved_steps");
    copy(&folder, "assets/samples");
    folder
}

#[test]
fn each_runs_has_its_own_name_and_is_saved_as_it_stands() {
    let (folder, mut names) = (examples(), HashSet::new());
    for path in Vec::from_iter(fs::read_dir(folder.path("saved_steps")).unwrap().map(|entry| entry.unwrap().path())) {
        let step = Step::load(&path).unwrap();
        assert_eq!(step.to_ron(), fs::read_to_string(&path).unwrap().replace('\r', ""));
        assert!(names.insert(step.name));
        let outcome = folder.call(&["run", path.to_str().unwrap()]);
        assert!(outcome.status == 0 && !outcome.stderr.contains("warning"), "{outcome:?}");
    }
    assert!(folder.path("saved_steps/orders.xlsx").exists());
    for (file, line) in [
        ("statements.csv", "account,booked,purpose,reference,amount,file,number"),
        ("stations.xml", "<name>Hohenpeißenberg</name>"),
        ("parcels.csv", "2,Porto,0.8"),
        ("parcels-invalid.csv", "heavy"),
        ("companies.csv", "1,<company>Highland Mill</company>"),
        ("suppliers.csv", r#"<supplier><company/><site country=""KE""></site>"#),
        ("meters.csv", "<WATER><meter>W-0317</meter><day>2026-03-01</day><reading>771</reading>"),
    ] {
        let written = folder.read(&format!("saved_steps/{file}"));
        assert!(written.contains(line), "no {line} in {written}");
    }
}
