//! The one list of commands that feeds the menus, the shortcuts and the palette.

use egui::{Key, KeyboardShortcut, Modifiers, ThemePreference};

use super::{
    panes::{Side, Tab},
    viewer::LIMITS,
};

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Command {
    New,
    Open,
    Save,
    SaveAs,
    Export,
    Run,
    CopyLine,
    ShowRon,
    ShowMap,
    ShowUnread,
    Close,
    Quit,
    Undo,
    Redo,
    GetFields,
    AddField,
    RemoveFields,
    MoveUp,
    MoveDown,
    Palette,
    Show(Tab),
    ShowSide(Side),
    GoToPreview,
    NextProblem,
    Refresh,
    PreviewRows(u64),
    Theme(ThemePreference),
    Shortcuts,
}

/// A command as it is shown.
pub struct MenuEntry {
    pub command: Command,
    pub label: &'static str,
    pub shortcut: Option<KeyboardShortcut>,
}

const CTRL: Modifiers = Modifiers::COMMAND;
const CTRL_SHIFT: Modifiers = CTRL.plus(Modifiers::SHIFT);

const fn keyed(command: Command, label: &'static str, modifiers: Modifiers, key: Key) -> MenuEntry {
    MenuEntry { command, label, shortcut: Some(KeyboardShortcut::new(modifiers, key)) }
}

const fn plain(command: Command, label: &'static str) -> MenuEntry {
    MenuEntry { command, label, shortcut: None }
}

/// Each menu's name and its groups of commands.
pub const MENUS: [(&str, &[&[MenuEntry]]); 4] = [
    (
        "Step",
        &[
            &[keyed(Command::New, "New", CTRL, Key::N), keyed(Command::Open, "Open…", CTRL, Key::O)],
            &[
                keyed(Command::Save, "Save", CTRL, Key::S),
                keyed(Command::SaveAs, "Save As…", CTRL_SHIFT, Key::S),
                plain(Command::Export, "Export to Kettle or Hop…"),
            ],
            &[
                keyed(Command::Run, "Run", CTRL, Key::R),
                plain(Command::CopyLine, "Copy command"),
                plain(Command::ShowRon, "Show step file"),
            ],
            &[keyed(Command::Close, "Close", CTRL, Key::W), keyed(Command::Quit, "Quit", CTRL, Key::Q)],
        ],
    ),
    (
        "Edit",
        &[
            &[keyed(Command::Undo, "Undo", CTRL, Key::Z), keyed(Command::Redo, "Redo", CTRL_SHIFT, Key::Z)],
            &[
                keyed(Command::GetFields, "Get Fields", CTRL, Key::G),
                plain(Command::AddField, "Add field"),
                plain(Command::RemoveFields, "Remove selected fields"),
                keyed(Command::MoveUp, "Move fields up", Modifiers::ALT, Key::ArrowUp),
                keyed(Command::MoveDown, "Move fields down", Modifiers::ALT, Key::ArrowDown),
            ],
        ],
    ),
    (
        "View",
        &[
            &[
                keyed(Command::Show(Tab::File), "File tab", CTRL, Key::Num1),
                keyed(Command::Show(Tab::Content), "Content tab", CTRL, Key::Num2),
                keyed(Command::Show(Tab::Fields), "Fields tab", CTRL, Key::Num3),
                keyed(Command::Show(Tab::Process), "Process tab", CTRL, Key::Num4),
                keyed(Command::Show(Tab::Output), "Output tab", CTRL, Key::Num5),
            ],
            &[
                keyed(Command::ShowSide(Side::Outline), "Outline pane", CTRL, Key::Num6),
                keyed(Command::ShowSide(Side::Source), "Source pane", CTRL, Key::Num7),
                keyed(Command::ShowSide(Side::Steps), "Steps pane", CTRL, Key::Num8),
                keyed(Command::GoToPreview, "Go to the preview", CTRL, Key::Num9),
            ],
            &[
                keyed(Command::NextProblem, "Next problem", Modifiers::NONE, Key::F8),
                keyed(Command::Refresh, "Read the files again", Modifiers::NONE, Key::F5),
            ],
            &[
                plain(Command::PreviewRows(LIMITS[0]), "Preview 1,000 rows"),
                plain(Command::PreviewRows(LIMITS[1]), "Preview 10,000 rows"),
                plain(Command::PreviewRows(LIMITS[2]), "Preview 100,000 rows"),
            ],
            &[
                plain(Command::Theme(ThemePreference::Light), "Light theme"),
                plain(Command::Theme(ThemePreference::Dark), "Dark theme"),
                plain(Command::Theme(ThemePreference::System), "System theme"),
            ],
        ],
    ),
    (
        "Help",
        &[&[
            keyed(Command::Palette, "Find a command or field…", CTRL, Key::K),
            keyed(Command::Shortcuts, "Keyboard shortcuts", Modifiers::NONE, Key::F1),
        ]],
    ),
];

pub fn entries() -> impl Iterator<Item = &'static MenuEntry> {
    MENUS.iter().flat_map(|(_, groups)| groups.iter().copied().flatten())
}

/// Takes a shortcut out of this frame's input.
pub fn pressed(ctx: &egui::Context) -> Option<Command> {
    let mut shortcuts: Vec<_> = entries().filter_map(|entry| Some((entry.shortcut?, entry.command))).collect();
    shortcuts.push((KeyboardShortcut::new(CTRL, Key::Y), Command::Redo));
    // egui lets Ctrl+Shift+S pass for Ctrl+S, so the longer one is asked for first.
    shortcuts.sort_by_key(|(shortcut, _)| !shortcut.modifiers.shift);
    // It lets Ctrl+Alt+Q pass for Ctrl+Q too, though on Windows that types a character on many keyboards.
    let alt = ctx.input(|input| input.modifiers.alt);
    shortcuts.retain(|(shortcut, _)| shortcut.modifiers.alt == alt);
    for (shortcut, command) in shortcuts {
        let was_pressed = ctx.input_mut(|input| input.consume_shortcut(&shortcut));
        if was_pressed {
            return Some(command);
        }
    }
    None
}
