//! Someone who clicks and types at random breaks nothing, can undo all of it, and can save what they have made.
//!
//! `WANDER_WALKS` sets the number of walks and `WANDER_SEED` the first one's seed.

use std::{collections::BTreeSet, env, ops::Range};

use egui::{Event, Key, Modifiers, PointerButton, Pos2, Rect, Role, vec2};
use egui_kittest::kittest::NodeT;
use xmlstep::{Step, step::Unread};

use super::{
    changed_files::unread_paths,
    tables::{BOOKS, BOOKS_STEP},
    window::Window,
};
use crate::{folder::Folder, saved_steps::examples};

const MOVES: usize = 50;
const SIZES: [[f32; 2]; 2] = [[1440.0, 900.0], [900.0, 600.0]];
/// Paths to open, and the start page's samples. Their number is odd, so each meets both sizes.
const STARTS: [&str; 23] = [
    "books.ron",
    "saved_steps/orders.ron",
    "saved_steps/parcels.ron",
    "assets/samples/statements",
    "saved_steps/suppliers.ron",
    "saved_steps/meters.ron",
    "saved_steps/statements.ron",
    "saved_steps/stations.ron",
    "assets/samples/orders.xml",
    "assets/samples/stations.xml",
    "assets/samples/parcels.csv",
    "assets/samples/suppliers.csv",
    "assets/samples/meters.txt",
    "damaged.xml",
    "renamed.ron",
    "books.xml",
    "groups.xml",
    "Orders",
    "Bank statements",
    "Weather stations",
    "Parcels",
    "Supplier profiles",
    "Meter readings",
];
const DAMAGED: &str = "<a xmlns:p='u'><b p:c='é'><d>1</d><d>x</d></b><b><e/></b><b>&</a>";

/// A step for [`GROUPS`] with a field that is gone, so that the banner offers to join another node to it.
const RENAMED: &str = r#"Step(version: 2, name: "renamed", files: [(path: "groups.xml")], unread: Keep,
    content: Xml(location: "//o"), fields: [(name: "id", position: "@id"), (name: "c", position: "h/b/@old")])"#;

/// What steps are made from. The number is odd, so each is also opened again.
const DATA: [&str; 7] = [
    "books.ron",
    "assets/samples/orders.xml",
    "groups.xml",
    "assets/samples/statements",
    "assets/samples/stations.xml",
    "assets/samples/parcels.csv",
    "books.xml",
];
const GROUPS: &str = "<r by='x'><head><day>1</day></head><g name='none'/><g name='some'><note>n</note>
  <o id='1'><p name='a' value='1'/><p name='b' value='2'/><t>H<sub>2</sub>O</t><l n='1'><k>1</k><k>2</k></l><l/></o>
  <o id='2'><p name='a' value='3'/><t>salt</t><h><b c='1'>d</b></h></o><o id='3'/></g></r>";
/// How the labels start of the controls that choose rows and fields.
const CHOOSING: [&str; 13] = [
    "Take ",
    "Use ",
    "Row element",
    "Select ",
    "Remove the",
    "Get Fields",
    "Table to",
    "Read the table",
    "Make this the main",
    "Map of",
    "Type of",
    "Expand ",
    "Add a field or",
];
/// The same for each dialog that those open, by some words that only it has.
const DIALOG_CHOICES: [(&str, &[&str]); 2] = [
    ("Values that are not read", &["Add path ", "Switch on path ", "Done"]),
    ("Click a table", &["Show table ", "Done"]),
];
/// Words of the controls that are seldom on show, or lead to those, and would seldom be taken by chance.
const FLEETING: [&str; 5] = ["fallback", "Table to edit", "Read the table", "Make this the main", "Switch on path"];

/// As a path, none leads out of the folder.
const TEXTS: [&str; 24] = [
    "",
    " ",
    "x",
    "3",
    "0",
    "rows",
    "invalid",
    "_row",
    "@id",
    "a[",
    "*",
    "${V}",
    "${",
    "dd.MM.yyyy",
    "#,##0.00",
    "1-3,2",
    "99999999999999999999",
    "4294967295",
    "out.csv",
    "out.sqlite",
    "\"'<&>",
    "Ж\u{301}é",
    "=1+1\t2",
    "utf-16",
];
/// Some are unfinished, so that there is something to complete.
const POSITIONS: [&str; 18] = [
    "..",
    "../@x",
    "//line",
    "/orders",
    ".//*",
    "lines/line",
    "E=text/2",
    "* | @*",
    "count(*)",
    "//@*",
    "//text()",
    "*[last()]",
    "following-sibling::*[1]",
    "sum(*[. > 1]/",
    "*[é == ",
    "ancestor::",
    "a",
    "${V}/*[",
];
/// Each is right, and reads something in most rows.
const EXPRESSIONS: [&str; 6] =
    ["count(*)", "string(.)", "@* | *[last()]", "concat(@*, *)", "*[. > 1]", "following-sibling::*[1]/@*"];
const KEYS: [Key; 14] = [
    Key::Escape,
    Key::Enter,
    Key::Tab,
    Key::Delete,
    Key::Backspace,
    Key::ArrowDown,
    Key::ArrowUp,
    Key::ArrowLeft,
    Key::ArrowRight,
    Key::Home,
    Key::End,
    Key::PageDown,
    Key::F5,
    Key::F8,
];
const SHORTCUTS: [Key; 14] = [
    Key::Z,
    Key::Z,
    Key::Y,
    Key::G,
    Key::A,
    Key::K,
    Key::Num1,
    Key::Num2,
    Key::Num3,
    Key::Num4,
    Key::Num5,
    Key::Num6,
    Key::Num7,
    Key::Num9,
];
/// These lead out of the window, to a remote store or away from the step, or write a file.
const AVOIDED: [&str; 13] = [
    "Browse",
    "Connect",
    "Allow",
    "Files…",
    "Folder…",
    "Quit",
    "Close",
    "New",
    "Open",
    ".ron",
    "Save",
    "Export",
    "Run",
];

struct Walker {
    window: Window,
    seed: u64,
}

#[derive(Clone)]
struct Control {
    role: Role,
    label: String,
    rect: Rect,
    is_focused: bool,
}

impl Control {
    fn is_avoided(&self) -> bool {
        let is_harmless = ["Close the pane", "Allow no rows", "New column"].contains(&&*self.label);
        !is_harmless && AVOIDED.iter().any(|word| self.label.contains(word))
    }
}

impl Walker {
    fn below(&mut self, limit: usize) -> usize {
        self.seed = self.seed.wrapping_mul(6364136223846793005).wrapping_add(1442695040888963407);
        (self.seed >> 33) as usize % limit
    }

    fn pick<T: Clone>(&mut self, among: &[T]) -> T {
        among[self.below(among.len())].clone()
    }

    /// Those that may be used, and those that are avoided.
    fn controls(&self) -> (Vec<Control>, Vec<Control>) {
        let controls = self.window.harness.root().children_recursive().filter_map(|node| {
            let role = node.accesskit_node().role();
            let label = node.accesskit_node().label()?;
            let is_control = egui::accessibility::is_input(role) || [Role::Cell, Role::TreeItem].contains(&role);
            is_control.then(|| Control { role, label, rect: node.rect(), is_focused: node.is_focused() })
        });
        controls.partition(|control| !control.is_avoided())
    }

    /// Each kind of control is about as likely as any other, or the many cells would get all the clicks.
    fn choose(&mut self, mut controls: Vec<Control>) -> Control {
        let mut roles = Vec::from_iter(BTreeSet::from_iter(controls.iter().map(|control| control.role)));
        let is_in_menu = roles.contains(&Role::MenuItem) && self.below(8) > 0;
        roles.extend(controls.iter().map(|control| control.role).filter(|&role| role == Role::Button).take(2));
        let role = if is_in_menu { Role::MenuItem } else { self.pick(&roles) };
        controls.retain(|control| control.role == role);
        let first_word = |control: &Control| control.label.split(' ').next().map(String::from);
        let words = Vec::from_iter(BTreeSet::from_iter(controls.iter().map(first_word)));
        let word = self.pick(&words);
        controls.retain(|control| first_word(control) == word);
        self.pick(&controls)
    }

    fn make_a_move(&mut self) {
        let (controls, avoided) = self.controls();
        // A click lands on whatever is on top, and Enter on what has the focus or is first in the palette.
        let is_clear = |point: Pos2| avoided.iter().all(|control| !control.rect.expand(8.0).contains(point));
        let may_enter =
            avoided.iter().all(|control| !control.is_focused) && self.window.find("Command or field").is_none();
        let clear = controls.into_iter().filter(|control| is_clear(control.rect.center())).collect();
        let Control { role, label, rect, .. } = self.choose(clear);
        let kind = self.below(24);
        println!("move {kind} on {label}");
        match kind {
            0..3 => {
                let key = self.pick(&KEYS);
                let modifiers = self.pick(&[Modifiers::NONE, Modifiers::SHIFT, Modifiers::ALT]);
                self.window
                    .harness
                    .key_press_modifiers(modifiers, if key != Key::Enter || may_enter { key } else { Key::F8 });
            }
            // The second comes while the workers are busy with the first.
            3..5 => {
                for _ in 0..1 + self.below(2) {
                    let key = self.pick(&SHORTCUTS);
                    self.window.harness.key_press_modifiers(Modifiers::COMMAND, key);
                }
            }
            5 => {
                let to = rect.center() + vec2(self.below(300) as f32 - 150.0, self.below(300) as f32 - 150.0);
                let harness = &self.window.harness;
                harness.hover_at(rect.center());
                harness.drag_at(rect.center());
                harness.hover_at(to);
                harness.drop_at(if is_clear(to) { to } else { rect.center() });
            }
            6 => self.window.get(&label).scroll_down(),
            7 => self.click(rect.center(), PointerButton::Secondary),
            8 => match self.below(4) {
                0 => self.window.harness.event(Event::Copy),
                1 => self.window.harness.event(Event::Paste("a\t@id\tdate\tyy\nb\t*".into())),
                _ => self.run(),
            },
            _ if role == Role::TextInput => {
                let is_position = label.starts_with("Position") || label.to_lowercase().contains("location");
                let text =
                    if is_position && !kind.is_multiple_of(5) { self.pick(&POSITIONS) } else { self.pick(&TEXTS) };
                self.window.fill(&label, text);
                if is_position && kind.is_multiple_of(3) {
                    self.window.key(Key::Tab);
                }
            }
            _ => self.click(rect.center(), PointerButton::Primary),
        }
        assert!(!self.window.wait_until_idle().says("a fault of its own"));
    }

    fn click(&self, pos: Pos2, button: PointerButton) {
        self.window.harness.hover_at(pos);
        for pressed in [true, false] {
            self.window.harness.event(Event::PointerButton { pos, button, pressed, modifiers: Modifiers::NONE });
        }
    }

    /// Runs the step if all that it writes has a plain name in its own folder.
    fn run(&mut self) {
        let is_plain = |path: &str| !path.contains(['/', '\\', ':', '$']) && path != "-";
        if self.window.step().outputs.iter().all(|output| is_plain(&output.path))
            && self.window.ctrl(Key::R).says("Write over what is there?")
        {
            self.window.click("Replace");
        }
    }

    /// Goes as far as Undo or Redo will, and counts the steps.
    fn exhaust(&mut self, button: &str, key: Key) -> usize {
        let mut steps = 0;
        while !self.window.get(button).accesskit_node().is_disabled() {
            self.window.ctrl(key);
            steps += 1;
            assert!(steps <= 2 * MOVES, "{button} never ends");
        }
        steps
    }
}

fn examples_and_more() -> Folder {
    let folder = examples();
    folder.write("damaged.xml", DAMAGED).write("groups.xml", GROUPS).write("renamed.ron", RENAMED);
    folder.write("books.xml", BOOKS).write("books.ron", BOOKS_STEP);
    folder
}

fn start(folder: &Folder, name: &str) -> Window {
    if folder.path(name).exists() {
        return Window::open(folder, name);
    }
    let mut window = Window::new(folder);
    window.click(name);
    window
}

fn walk(seed: u64) {
    let name = STARTS[seed as usize % STARTS.len()];
    let size = SIZES[seed as usize % SIZES.len()];
    println!("WANDER_SEED={seed}: {name} at {size:?}");
    let folder = examples_and_more();
    let mut walker = Walker { window: start(&folder, name), seed };
    walker.window.harness.set_size(size.into());
    walker.exhaust("Undo", Key::Z);
    let first = walker.window.step().clone();
    walker.exhaust("Redo", Key::Y);

    for _ in 0..MOVES {
        walker.make_a_move();
    }

    let last = walker.window.key(Key::Escape).key(Key::Escape).key(Key::Escape).step().clone();
    let edits = walker.exhaust("Undo", Key::Z);
    println!("undid {edits} edits");
    assert_eq!(walker.window.step(), &first);
    for _ in 0..edits {
        walker.window.ctrl(Key::Y);
    }
    assert_eq!(walker.window.step(), &last);
    walker.window.save_as(&folder.path("wandered.ron").to_string_lossy());
    assert_eq!(&Step::load(&folder.path("wandered.ron")).unwrap(), walker.window.step());
}

/// Only chooses rows and fields, by clicks and expressions. Every other time, the step has been saved and opened again.
fn choose_fields(seed: u64) {
    let name = DATA[seed as usize % DATA.len()];
    println!("WANDER_SEED={seed}: {name}");
    let folder = examples_and_more();
    let mut window = Window::open(&folder, name);
    window.save_as(&folder.path("chosen.ron").to_string_lossy());
    if seed % 2 == 1 {
        window = Window::open(&folder, "chosen.ron");
    }
    let mut walker = Walker { window, seed };
    for _ in 0..MOVES / 2 {
        let (mut controls, _) = walker.controls();
        let is_in_menu = controls.iter().any(|control| control.role == Role::MenuItem);
        let position = controls.iter().rfind(|control| control.label.starts_with("Position of"));
        if let Some(position) = position.filter(|_| !is_in_menu && !name.ends_with(".csv") && walker.below(5) == 0) {
            let expression = walker.pick(&EXPRESSIONS);
            println!("type {expression} in {}", position.label);
            walker.window.fill(&position.label, expression).key(Key::Escape);
            (controls, _) = walker.controls();
        }
        let in_dialog = DIALOG_CHOICES.iter().find(|(title, _)| walker.window.says(title));
        let starts = in_dialog.map_or(&CHOOSING[..], |(_, starts)| starts);
        let chooses = |control: &Control| {
            let is_share = in_dialog.is_none() && control.label.ends_with(" read");
            is_share || starts.iter().any(|start| control.label.starts_with(start))
        };
        controls.retain(|control| if is_in_menu { control.role == Role::MenuItem } else { chooses(control) });
        let is_fleeting = |control: &&Control| FLEETING.iter().any(|words| control.label.contains(words));
        let fleeting = Vec::from_iter(controls.iter().filter(is_fleeting).cloned());
        let among = if !fleeting.is_empty() && walker.below(2) == 0 { fleeting } else { controls };
        let label = walker.choose(among).label;
        println!("click on {label}");
        let step = walker.window.click(&label).step();
        assert_eq!(step.unread, Unread::Keep);
        assert_eq!(unread_paths(step, &folder.path("")).unwrap_or_default(), [""; 0], "{}", step.to_ron());
    }
}

fn seeds() -> Range<u64> {
    let number = |name, default| env::var(name).map_or(default, |text| text.parse().unwrap());
    let first = number("WANDER_SEED", 0);
    first..first + number("WANDER_WALKS", 4)
}

#[test]
fn random_moves_break_nothing_and_can_be_undone() {
    seeds().for_each(walk);
}

#[test]
fn a_step_made_by_any_clicks_finds_nothing_new_in_its_own_files() {
    seeds().for_each(choose_fields);
}
