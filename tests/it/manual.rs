//! The commands and steps in the README, the manual and `--help` work as they stand.
#![cfg(unix)]

use std::{env, fs, path::Path, process::Command};

use xmlstep::Step;

use crate::{folder::Folder, saved_steps::examples};

/// What the examples use to make their inputs.
const HELPERS: [&str; 6] = ["cat", "cp", "echo", "gzip", "head", "mkdir"];

fn commands() -> Vec<String> {
    let help = Folder::new().succeeds(&["--help"]);
    let listed = help.lines().skip_while(|line| *line != "Commands:").skip(1).take_while(|line| !line.is_empty());
    listed.filter_map(|line| Some(line.split_whitespace().next()?.into())).collect()
}

/// Runs a line unless it is another program's, opens a window or needs a service. Tells whether it did.
#[track_caller]
fn run(line: &str, folder: &Folder, commands: &[String]) -> bool {
    let is_headless = match line.split_whitespace().collect::<Vec<_>>()[..] {
        ["xmlstep", second, ..] => second.starts_with('-') || commands.iter().any(|command| command == second),
        [first, ..] => HELPERS.contains(&first),
        [] => false,
    };
    if !is_headless || line.contains("://") {
        return false;
    }
    let binaries = Path::new(env!("CARGO_BIN_EXE_xmlstep")).parent().unwrap().display();
    let mut shell = Command::new("bash");
    shell.args(["-o", "pipefail", "-c", line]).current_dir(folder.path("")).env("HOME", folder.path(""));
    let output = shell.env("PATH", format!("{binaries}:{}", env::var("PATH").unwrap())).output().unwrap();
    assert!(output.status.success(), "{line}\n{}", String::from_utf8_lossy(&output.stderr));
    true
}

/// The language and the text of each fenced block.
fn code_blocks(page: &str) -> impl Iterator<Item = (&str, &str)> {
    page.split("```").skip(1).step_by(2).filter_map(|block| block.split_once('\n'))
}

/// Each page has a folder of its own. A step whose first line is `// NAME` is saved there.
#[test]
fn the_pages_commands_run_and_their_steps_open() {
    let (root, commands) = (Path::new(env!("CARGO_MANIFEST_DIR")), commands());
    let pages = fs::read_dir(root.join("docs")).unwrap().map(|entry| entry.unwrap().path());
    let (mut lines, mut steps) = (0, 0);
    for page in pages.filter(|path| path.is_file()).chain([root.join("README.md")]) {
        let (text, folder) = (fs::read_to_string(&page).unwrap(), examples());
        for (language, block) in code_blocks(&text) {
            if language == "sh" {
                lines += block.replace("\\\n", "").lines().filter(|line| run(line.trim(), &folder, &commands)).count();
            } else if language == "ron" && block.lines().any(|line| line.starts_with("Step(")) {
                Step::from_ron(block).unwrap_or_else(|error| panic!("{}: {error}", page.display()));
                block.strip_prefix("// ").and_then(|rest| rest.lines().next()).map(|name| folder.write(name, block));
                steps += 1;
            }
        }
    }
    assert!(lines >= 30 && steps >= 3, "only {lines} lines and {steps} steps were found");
}

#[test]
fn the_architecture_pages_step_gives_its_tables() {
    let page = fs::read_to_string(Path::new(env!("CARGO_MANIFEST_DIR")).join("docs/architecture.md")).unwrap();
    let [document, step, rows, lines] = code_blocks(&page).map(|(_, text)| text).collect::<Vec<_>>()[..] else {
        panic!("the page should have a document, a step and two tables")
    };
    let folder = Folder::new();
    folder.write("shop.xml", document).write("shop.ron", step);
    folder.succeeds(&["run", "shop.ron", "-i", "shop.xml", "-o", "out.csv"]);
    assert_eq!(folder.read("out.csv"), rows);
    assert_eq!(folder.read("out.lines.csv"), lines);
}

#[test]
fn every_command_has_examples_that_run_on_the_samples() {
    let commands = commands();
    for command in commands.iter().filter(|command| *command != "help").map(String::as_str).chain([""]) {
        let folder = Folder::new();
        folder.succeeds(&["samples"]);
        let help = folder.succeeds(&["help", command][..if command.is_empty() { 1 } else { 2 }]);
        let examples = help.lines().skip_while(|line| !line.starts_with("Example"));
        let ran: Vec<_> = examples.filter(|line| run(line, &folder, &commands)).collect();
        assert!(ran.iter().any(|line| line.contains(&format!("xmlstep {command}"))), "{help}");
    }
}

#[test]
fn the_xpath_pages_examples_give_what_it_says() {
    let page = fs::read_to_string(Path::new(env!("CARGO_MANIFEST_DIR")).join("docs/xpath.md")).unwrap();
    let folder = Folder::new();
    folder.write("a.xml", code_blocks(&page).next().unwrap().1);
    let values = |location: &str, position: &str| {
        folder.step(&format!("content: Xml(location: {location:?}), fields: [(name: \"v\", position: {position:?})]"));
        Vec::from_iter(folder.succeeds(&["run", "step.ron"]).lines().skip(1).map(|line| line.replace("\"\"", "")))
    };
    let table_in = |section: &str| {
        let text = page.split("\n## ").find(|text| text.starts_with(section)).unwrap();
        let cells = |line: &str| {
            Vec::from_iter(
                line.replace("\\|", "¦").split('|').map(|cell| cell.trim().replace('`', "").replace('¦', "|")),
            )
        };
        Vec::from_iter(text.lines().filter(|line| line.starts_with("| `")).map(cells))
    };
    let (positions, locations) = (table_in("Positions"), table_in("Locations"));
    assert!(positions.len() > 5 && locations.len() > 2);
    for cells in positions {
        assert_eq!(values("depot/van", &cells[1]), cells[2..4], "{}", cells[1]);
    }
    for cells in locations {
        assert_eq!(values(&cells[1], ".").join(", "), cells[3], "{}", cells[1]);
    }
}
