//! Connections in the window.

use std::{env, process::Command};

use super::{
    Bench, ROWS, Shelf, databricks, document,
    stand_in::{Reply, StandIn},
    table,
};
use crate::{designer::window::Window, folder::Folder};

/// A window runs in the test's own process, so the test is run again in one with a bench's environment.
/// There, this gives the home folder.
fn in_own_process() -> Option<std::path::PathBuf> {
    const MARK: &str = "XMLSTEP_TEST_HOME";
    if let Some(home) = env::var_os(MARK) {
        return Some(home.into());
    }
    let bench = Bench::without_service("").unset("DATABRICKS_HOST");
    let mut test = Command::new(env::current_exe().unwrap());
    test.args(["--exact", std::thread::current().name().unwrap()]).env_clear().envs(&bench.environment);
    let output = test.env(MARK, bench.local.path("")).output().unwrap();
    let report = String::from_utf8_lossy(&output.stdout);
    assert!(report.contains("ok. 1 passed"), "{report}");
    None
}

fn web() -> StandIn {
    StandIn::start(|call| match call.path.as_str() {
        "/a.xsd" => Reply::new(200).text(super::suite::schema(r#"<element name="r"/>"#)),
        _ => Reply::new(200).text(document(0..2)),
    })
}

#[test]
fn a_step_contacts_no_host_until_the_user_agrees() {
    let Some(_) = in_own_process() else { return };
    let folder = Folder::new();
    let data = web();
    let schemas = web();
    let other = web();
    let rows = ROWS.replace("Xml(", &format!(r#"Xml(xsd: "{}/a.xsd", "#, schemas.address));
    let files = format!(r#"variables: {{"AT": "{}"}}, files: [(path: "${{AT}}/a.xml")]"#, data.address);
    let mut window = Window::open(folder.step(&format!(r#"{files}, {rows}, outputs: [(path: "a.csv")]"#)), "step.ron");
    window.shows(&data.address).shows(&schemas.address).clicks(&["Get Fields", "Run"]).shows("Allow");
    assert!(data.calls().is_empty() && schemas.calls().is_empty());

    assert_eq!(window.click("Allow").column("v"), ["0", "1"]);
    window.clicks(&["File"]).fill("Variable AT", &other.address).shows("until you agree");
    assert!(other.calls().is_empty());
}

#[test]
fn a_typed_url_is_read_at_once_and_saved_without_its_key() {
    let Some(_) = in_own_process() else { return };
    let folder = Folder::new();
    let server = web();
    let mut window = Window::open(&folder, &format!("{}/feed?token=url-secret", server.address));
    window.save_as("step.ron").click("File").shows("is not saved");
    assert!(folder.read("step.ron").contains("?token=${TOKEN}") && !folder.read("step.ron").contains("-secret"));
    window.ctrl(egui::Key::S);
    assert!(!window.says("Replace this file?") && !window.says("until you agree"));
    assert_eq!(window.column("x"), ["0", "1"]);
}

#[test]
fn the_form_names_a_missing_credential_browses_and_builds_urls() {
    let Some(home) = in_own_process() else { return };
    let folder = Folder::new();
    let store = databricks::signed_out();
    store.put("in/a.xml", document(0..2)).put("in/b.xml", document(2..4)).put("out/rows.csv", "earlier");
    let mut window = Window::open(folder.step(r#"files: [], content: Xml(location: "")"#), "step.ron");
    window.clicks(&["Connect: Browse a store", "Databricks"]).shows("The catalog is missing");
    window.fill("Catalog", "main").fill("Schema", "sales").fill("Volume", "drop").shows(&store.url);
    window.click("Test and browse").shows("DATABRICKS_HOST is not set");

    let profile = format!("[DEFAULT]\nhost = {}\ntoken = token-secret", store.server.address);
    home.put(".databrickscfg", profile.as_bytes());
    window.clicks(&["Test and browse", "out", "Up one folder", "in"]).shows("Connected: 0 folders and 2 files");
    window.clicks(&["b.xml", "Use this URL"]);
    assert_eq!(window.step().files[0].path, format!("{}/in/b.xml", store.url));
    assert_eq!(window.column("x"), ["2", "3"]);

    window.clicks(&["Output", "Browse a store for the path of rows"]).get("Bucket").focus();
    window.wait_until_idle().event(egui::Event::Paste(format!("{}/out", store.url)));
    window.clicks(&["Test and browse", "rows.csv", "Use this URL", "Run"]).shows("Write over what is there?");
    assert_eq!(store.shelf.get("out/rows.csv"), b"earlier");
    window.click("Replace");
    assert_eq!(store.shelf.get("out/rows.csv"), format!("\u{FEFF}{}", table(2..4).replace('v', "x")).as_bytes());
}
