//! The step file's promise: a saved step always opens, whole.

use xmlstep::Step;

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

#[test]
fn apostrophes_are_saved_as_they_are_typed() {
    let step = Step { name: r"a[@k='v'] \' \\' ".into(), ..Step::default() };
    assert!(step.to_ron().contains("a[@k='v']"));
    assert_eq!(Step::from_ron(&step.to_ron()).unwrap(), step);
}
