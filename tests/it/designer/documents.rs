//! Steps as documents: opening, saving, and not losing work.

use egui::Key;
use xmlstep::Step;

use super::window::Window;
use crate::{folder::Folder, saved_steps::examples};

fn simple() -> Folder {
    let folder = Folder::new();
    folder.write("a.xml", "<all><r n='1'/><r n='2'/></all>");
    folder.step(
        r#"content: Xml(location: "all/r"), fields: [(name: "n", position: "@n")], outputs: [(path: "out.csv")]"#,
    );
    folder
}

#[test]
fn every_sample_opens_from_the_start_page_and_runs() {
    let examples = examples();
    let folder = Folder::new();
    let mut window = Window::new(&folder);
    for entry in examples.path("saved_steps").read_dir().unwrap() {
        let step = Step::load(&entry.unwrap().path()).unwrap();
        assert_eq!(window.click(&step.name).step().fields, step.fields);
        assert!(window.app().previewed_rows() > 0 && window.find("Show the problem").is_none());
        window.click("Run").shows("Wrote ").ctrl(Key::W);
        assert!(folder.path(&step.outputs[0].path).exists());
    }
}

#[test]
fn the_steps_of_a_folder_are_listed_and_a_name_that_two_share_is_marked() {
    let folder = examples();
    let mut window = Window::new(&folder);
    window.clicks(&["orders.ron", "Steps", "stations.ron"]);
    assert_eq!(window.step().name, "Weather stations");
    window.click("File").fill("Step name", "orders").shows("orders.ron in the same folder has this name too");
    assert_eq!(window.value("File"), "1 wrong");
}

#[test]
fn unsaved_work_is_asked_about() {
    let folder = simple();
    let mut window = Window::open(&folder, "step.ron");
    window.fill("Name of n", "number").ctrl(Key::N).shows("Save the changes to step.ron?").click("Cancel");
    assert_eq!(window.names(), ["number"]);
    window.ctrl(Key::W).click("Save changes");
    assert!(window.app().step().is_none() && folder.read("step.ron").contains("number"));
    window.click("step.ron").fill("Name of number", "other").ctrl(Key::N).click("Discard");
    assert!(window.step().files.is_empty() && !folder.read("step.ron").contains("other"));
}

#[test]
fn unsaved_work_is_recovered_after_a_crash_but_not_from_a_living_window() {
    let folder = simple();
    let mut first = Window::open(&folder, "step.ron");
    first.fill("Name of n", "number");
    assert!(Window::new(&folder).find("Recover").is_none());
    drop(first);

    let mut second = Window::new(&folder);
    // Another test's child process may hold the lock for a moment, between its fork and its exec.
    second.until(|window| {
        window.find("Recover").is_some() || {
            *window = Window::new(&folder);
            false
        }
    });
    assert_eq!(second.click("Recover").column("number"), ["1", "2"]);
    second.ctrl(Key::S);
    drop(second);
    assert!(folder.read("step.ron").contains("number") && Window::new(&folder).find("Recover").is_none());
}

#[test]
fn save_as_keeps_paths_leading_to_the_same_files_even_after_an_undo() {
    let folder = simple();
    folder.write("steps/taken.ron", "earlier");
    let mut window = Window::open(&folder, "step.ron");
    window.fill("Name of n", "number").save_as("steps/taken.ron").click("Cancel");
    assert_eq!(folder.read("steps/taken.ron"), "earlier");
    window.save_as("steps/taken.ron").click("Replace");
    folder.succeeds(&["run", "steps/taken.ron"]);
    assert_eq!(folder.read("out.csv"), "number\n1\n2\n");
    assert_eq!(window.ctrl(Key::Z).column("n"), ["1", "2"]);
    assert_eq!(window.step().files[0].path, "../a.xml");
}

#[test]
fn a_change_on_disk_is_taken_over_unless_it_would_cost_an_edit() {
    let folder = simple();
    let mut window = Window::open(&folder, "step.ron");
    folder.write("step.ron", folder.read("step.ron").replace(r#""n""#, r#""theirs""#));
    window.until(|window| window.names() == ["theirs"]).wait_until_idle().fill("Name of theirs", "mine");
    folder.write("step.ron", folder.read("step.ron").replace("theirs", "again"));
    window.until(|window| window.find("Load it").is_some()).ctrl(Key::S).shows("Replace this file?").click("Cancel");
    assert_eq!(window.click("Load it").names(), ["again"]);
    assert_eq!(window.ctrl(Key::Z).names(), ["mine"]);
}

#[test]
fn saving_asks_before_it_drops_comments() {
    let folder = simple();
    folder.write("step.ron", folder.read("step.ron").replace("all/r", "//r"));
    assert!(!Window::open(&folder, "step.ron").fill("Name of n", "m").ctrl(Key::S).says("Replace"));
    folder.write("step.ron", format!("// Why it is so\n{}", folder.read("step.ron")));
    Window::open(&folder, "step.ron").fill("Name of m", "o").ctrl(Key::S).shows("It has comments").click("Cancel");
    assert!(folder.read("step.ron").starts_with("// Why"));
}

#[test]
fn an_output_that_has_been_worked_on_since_the_last_run_is_asked_about() {
    let folder = simple();
    let mut window = Window::open(&folder, "step.ron");
    assert!(window.clicks(&["Run", "Run"]).find("Open its folder: out.csv").is_some() && !window.says("Write over"));
    let file = std::fs::File::options().write(true).open(folder.write("out.csv", "mine").path("out.csv")).unwrap();
    file.set_modified(std::time::UNIX_EPOCH).unwrap();
    window.click("Run").shows("Write over").click("Cancel");
    assert_eq!(folder.read("out.csv"), "mine");
}

#[test]
fn what_cannot_be_opened_or_saved_says_why_and_costs_nothing() {
    let folder = simple();
    folder.write("bad.ron", "Step(version: 1,\n nme: 3)");
    let mut window = Window::open(&folder, "missing.xml");
    window.shows("no such file").fill("Path", "step.ron").key(Key::Enter);
    window.drop_file(folder.path("bad.ron")).shows("bad.ron:2").shows("Did you mean “name”?");
    window.fill("Format of n", "'").save_as("a.xml/inside.ron");
    assert!(window.find("Save step").is_some() && window.field("n").format == "'");
}

#[test]
fn a_step_goes_out_to_hop_and_comes_back_with_a_choice_and_a_report() {
    let folder = simple();
    let mut window = Window::open(&folder, "step.ron");
    window.clicks(&["Step", "Export to Kettle or Hop…"]).fill("Path of the file", "out.hpl").click("Export step");
    window.shows("Exported to out.hpl").shows("output").click("Done");

    let exported = folder.read("out.hpl");
    let one = &exported[exported.find("<transform>").unwrap()..exported.find("</transform>").unwrap()];
    let other = one.replace("<name>test</name>", "<name>second</name>").replace("@n", "max(r)");
    folder.write("two.hpl", exported.replace(one, &format!("{one}</transform>{other}")));
    window.drop_file(folder.path("two.hpl")).click("second").shows("Imported second").shows("max(r)").key(Key::Enter);
    assert_eq!(window.value("Fields"), "1 wrong");
    window.drop_file(folder.path("out.hpl")).click("Discard").shows("with all its settings");
    assert_eq!(window.step().outputs[0].path, "test.xlsx");
    assert_eq!(window.column("n"), ["1", "2"]);
}

#[test]
fn a_step_is_not_saved_in_a_folder_named_after_a_url() {
    let folder = Folder::new();
    let mut window = Window::open(folder.write("a.xml", "<a><b/><b/></a>"), "a.xml");
    window.save_as("s3://bucket/a.ron").shows("Only rows can be written to a URL");
}
