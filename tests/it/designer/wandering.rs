//! Someone who clicks and types at random breaks nothing, and can still save what they have made.

use egui::{Key, Role};
use egui_kittest::kittest::NodeT;
use xmlstep::Step;

use super::window::Window;
use crate::saved_steps::examples;

const MOVES: usize = 40;
const TEXTS: [&str; 9] = ["", "x", "3", "rows", "@id", "a[", "${V}", "dd.MM.yyyy", "99999999999999999999"];
const KEYS: [Key; 6] = [Key::Escape, Key::Enter, Key::F8, Key::Delete, Key::ArrowDown, Key::End];
/// These lead out of the window, to a remote store, or away from the step.
const AVOIDED: [&str; 12] =
    ["Browse", "Connect", "Allow", "Files…", "Folder…", "Quit", "Close", "New", "Open", ".ron", "Save", "Export"];

fn wander(step: &str, mut seed: u64) {
    let mut below = |limit: usize| {
        seed = seed.wrapping_mul(6364136223846793005).wrapping_add(1442695040888963407);
        (seed >> 33) as usize % limit
    };
    let folder = examples();
    let mut window = Window::open(&folder, step);
    for _ in 0..MOVES {
        let nodes = window.harness.root().children_recursive().map(|node| node.accesskit_node());
        let inputs = nodes.filter(|node| egui::accessibility::is_input(node.role()) || node.role() == Role::Cell);
        let mut controls: Vec<_> = inputs.filter_map(|node| Some((node.role(), node.label()?))).collect();
        // Each kind of control is as likely as any other, or the many cells would get all the clicks.
        controls.retain(|(_, label)| !AVOIDED.iter().any(|word| label.contains(word)));
        let mut roles: Vec<_> = controls.iter().map(|(role, _)| *role).collect();
        roles.sort();
        roles.dedup();
        let role = if roles.contains(&Role::MenuItem) { Role::MenuItem } else { roles[below(roles.len())] };
        controls.retain(|control| control.0 == role || role == Role::Splitter && control.0 == Role::Button);
        let (_, label) = &controls[below(controls.len())];
        println!("{label}");
        match below(10) {
            0 => window.key(KEYS[below(KEYS.len())]),
            1 => window.ctrl([Key::Z, Key::Y, Key::G][below(3)]),
            _ if role == Role::TextInput => window.fill(label, TEXTS[below(TEXTS.len())]),
            _ => {
                window.get(label).click();
                window.settle()
            }
        };
        assert!(!window.says("a fault of its own"));
    }
    window.key(Key::Escape).key(Key::Escape).ctrl(Key::S);
    assert_eq!(&Step::load(&folder.path(step)).unwrap(), window.step());
}

#[test]
fn through_tables() {
    wander("saved_steps/orders.ron", 1);
}

#[test]
fn through_operations() {
    wander("saved_steps/parcels.ron", 2);
}
