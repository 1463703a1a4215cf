//! The look: colours, fonts, sizes and the widgets that every pane shares.

mod button;
mod completion;
mod dropdown;
mod grid;
pub mod icon;
mod input;
mod layout;
mod mistake;
mod style;
mod text;

pub use button::{Button, LIST_ROW, TabBadge, TabButton, disclosure, focus_ring, list_row, switch, tick};
pub use dropdown::{Dropdown, indented_menu_item, menu, menu_item, menu_style, menu_title};
pub use grid::{Grid, GridColumn};
pub use input::{TextInput, entered};
pub use layout::{
    banner, banner_with_details, bar, card, empty, form, form_row, note, problem, remark, section, tab_strip, tag,
    toolbar,
};
pub use style::{CORNER, Colors, LOGO_PNG, PADDING, ROW, body, colors, icons, install, mono, small, strong, title};
pub use text::{paint_file, paint_text};
