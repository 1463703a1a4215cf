//! The colours, fonts and sizes.

use std::sync::Arc;

use egui::{
    Color32, Context, CornerRadius, FontData, FontDefinitions, FontFamily, FontId, FontTweak, Margin, Shadow, Stroke,
    Style, TextStyle, Theme, Ui, style::ScrollStyle, vec2,
};

pub const LOGO_PNG: &[u8] = include_bytes!("../../../assets/icon.png");

/// The height of a control, and of a row in a list or table.
pub const ROW: f32 = 26.0;
/// The space between a pane's edge and its content.
pub const PADDING: i8 = 14;
pub const CORNER: u8 = 6;

/// Every colour in the window. Each text colour has a contrast of 4.5 or more on each background.
pub struct Colors {
    /// Behind bars and side panes.
    pub chrome: Color32,
    /// Behind what is being edited or read.
    pub surface: Color32,
    pub stripe: Color32,
    pub hover: Color32,
    pub line: Color32,
    /// The edge of a control.
    pub edge: Color32,
    pub text: Color32,
    pub weak: Color32,
    pub accent: Color32,
    pub accent_fill: Color32,
    pub on_accent: Color32,
    pub accent_soft: Color32,
    pub error: Color32,
    pub error_soft: Color32,
    pub warning: Color32,
    pub warning_soft: Color32,
    pub good: Color32,
    pub backdrop: Color32,
}

const fn rgb(hex: u32) -> Color32 {
    Color32::from_rgb((hex >> 16) as u8, (hex >> 8) as u8, hex as u8)
}

const LIGHT: Colors = Colors {
    chrome: rgb(0xF4F5F8),
    surface: rgb(0xFFFFFF),
    stripe: rgb(0xF9FAFC),
    hover: rgb(0xEAECF2),
    line: rgb(0xE3E6EC),
    edge: rgb(0xCDD2DC),
    text: rgb(0x1B2130),
    weak: rgb(0x5E6779),
    accent: rgb(0x3E4FD2),
    accent_fill: rgb(0x4859DE),
    on_accent: rgb(0xFFFFFF),
    accent_soft: rgb(0xE9ECFD),
    error: rgb(0xBE2636),
    error_soft: rgb(0xFDECEE),
    warning: rgb(0x8F5400),
    warning_soft: rgb(0xFFF3DC),
    good: rgb(0x13765A),
    backdrop: Color32::from_black_alpha(70),
};

const DARK: Colors = Colors {
    chrome: rgb(0x14161B),
    surface: rgb(0x1B1E25),
    stripe: rgb(0x1F222A),
    hover: rgb(0x292D38),
    line: rgb(0x2B303B),
    edge: rgb(0x3E4553),
    text: rgb(0xE3E6ED),
    weak: rgb(0x9AA3B5),
    accent: rgb(0x9CA9FF),
    accent_fill: rgb(0x5162E6),
    on_accent: rgb(0xFFFFFF),
    accent_soft: rgb(0x272D50),
    error: rgb(0xFF8C96),
    error_soft: rgb(0x3C2228),
    warning: rgb(0xF0B95F),
    warning_soft: rgb(0x372D1B),
    good: rgb(0x58C7A0),
    backdrop: Color32::from_black_alpha(140),
};

pub fn colors(ui: &Ui) -> &'static Colors {
    if ui.visuals().dark_mode { &DARK } else { &LIGHT }
}

pub fn body() -> FontId {
    FontId::proportional(13.0)
}

pub fn small() -> FontId {
    FontId::proportional(11.5)
}

/// For paths, masks and XML.
pub fn mono() -> FontId {
    FontId::monospace(12.0)
}

pub fn strong() -> FontId {
    title(13.0)
}

pub fn title(size: f32) -> FontId {
    FontId::new(size, FontFamily::Name("strong".into()))
}

pub fn icons() -> FontId {
    FontId::proportional(15.0)
}

/// Gives a context the fonts and both styles.
pub fn install(ctx: &Context) {
    let mut fonts = FontDefinitions::default();
    let mut family = |family: FontFamily, faces: &[&str]| {
        fonts.families.insert(family, faces.iter().map(|&face| face.into()).collect());
    };
    family(FontFamily::Proportional, &["Inter", "Phosphor", "Hack"]);
    family(strong().family, &["Inter SemiBold", "Phosphor", "Hack"]);
    family(FontFamily::Monospace, &["Hack", "Inter", "Phosphor"]);
    for (name, bytes) in [
        ("Inter", &include_bytes!("../../../assets/fonts/Inter-Medium.otf")[..]),
        ("Inter SemiBold", include_bytes!("../../../assets/fonts/Inter-SemiBold.otf")),
        ("Phosphor", include_bytes!("../../../assets/fonts/Phosphor.ttf")),
    ] {
        // Icons stand on the baseline, which leaves them above the middle of a line.
        let tweak = FontTweak { y_offset_factor: if name == "Phosphor" { 0.12 } else { 0.0 }, ..FontTweak::default() };
        fonts.font_data.insert(name.into(), Arc::new(FontData::from_static(bytes).tweak(tweak)));
    }
    ctx.set_fonts(fonts);
    ctx.style_mut_of(Theme::Light, |style| set_style(style, &LIGHT));
    ctx.style_mut_of(Theme::Dark, |style| set_style(style, &DARK));
}

fn set_style(style: &mut Style, colors: &Colors) {
    style.text_styles = [
        (TextStyle::Small, small()),
        (TextStyle::Body, body()),
        (TextStyle::Button, body()),
        (TextStyle::Monospace, mono()),
        (TextStyle::Heading, title(17.0)),
    ]
    .into();
    style.interaction.selectable_labels = false;
    // Rows of a scrolled list take each other's places by design.
    #[cfg(debug_assertions)]
    (style.debug.warn_if_rect_changes_id = false);

    let spacing = &mut style.spacing;
    spacing.item_spacing = vec2(8.0, 6.0);
    spacing.button_padding = vec2(8.0, 4.0);
    spacing.interact_size = vec2(ROW, ROW);
    spacing.menu_margin = Margin::same(6);
    spacing.tooltip_width = 380.0;
    spacing.scroll = ScrollStyle { floating_width: 4.0, dormant_handle_opacity: 0.25, ..ScrollStyle::floating() };
    spacing.scroll.dormant_background_opacity = 0.0;
    spacing.scroll.active_background_opacity = 0.0;
    spacing.scroll.active_handle_opacity = 0.35;
    spacing.scroll.handle_min_length = 28.0;
    spacing.scroll.fade.strength = 0.0;

    let line = Stroke::new(1.0, colors.line);
    let visuals = &mut style.visuals;
    visuals.panel_fill = colors.chrome;
    visuals.window_fill = colors.surface;
    visuals.window_stroke = Stroke::new(1.0, colors.edge);
    visuals.extreme_bg_color = colors.surface;
    visuals.faint_bg_color = colors.stripe;
    visuals.weak_text_color = Some(colors.weak);
    visuals.selection.bg_fill = colors.accent_fill.gamma_multiply(0.25);
    visuals.selection.stroke = Stroke::new(1.0, colors.text);
    visuals.text_cursor.stroke = Stroke::new(1.5, colors.accent);
    // A blinking cursor would repaint an idle window.
    visuals.text_cursor.blink = false;
    visuals.menu_corner_radius = CornerRadius::same(8);
    visuals.popup_shadow = Shadow { offset: [0, 6], blur: 20, spread: 0, color: colors.backdrop.gamma_multiply(0.5) };
    visuals.table.striped = false;
    visuals.table.cell_margin = Margin::symmetric(2, 1);
    visuals.table.header_stroke = line;
    visuals.table.row_stroke = Stroke::new(1.0, colors.line.gamma_multiply(0.6));
    visuals.table.selected_row_fill = Some(colors.accent_soft);
    visuals.table.hovered_row_fill = Some(Color32::TRANSPARENT);

    let widgets = &mut visuals.widgets;
    for (state, fill, stroke) in [
        (&mut widgets.noninteractive, colors.surface, line),
        (&mut widgets.inactive, colors.hover, Stroke::NONE),
        (&mut widgets.hovered, colors.hover, Stroke::NONE),
        (&mut widgets.active, colors.hover, Stroke::NONE),
        (&mut widgets.open, colors.hover, Stroke::NONE),
    ] {
        state.bg_fill = fill;
        state.weak_bg_fill = fill;
        state.bg_stroke = stroke;
        state.fg_stroke = Stroke::new(1.0, colors.text);
        state.corner_radius = CornerRadius::same(CORNER);
        state.expansion = 0.0;
    }
}

#[cfg(test)]
mod tests {
    use egui::Rgba;

    use super::*;

    fn contrast(a: Color32, b: Color32) -> f32 {
        let light = |color| {
            let color = Rgba::from(color);
            0.2126 * color.r() + 0.7152 * color.g() + 0.0722 * color.b() + 0.05
        };
        (light(a) / light(b)).max(light(b) / light(a))
    }

    #[test]
    fn text_stands_out_from_every_background() {
        for c in [LIGHT, DARK] {
            for text in [c.text, c.weak, c.accent, c.error, c.warning, c.good] {
                for fill in [c.chrome, c.surface, c.stripe, c.hover, c.accent_soft, c.error_soft, c.warning_soft] {
                    assert!(contrast(text, fill) >= 4.5, "{text:?} on {fill:?}");
                }
            }
            assert!(contrast(c.on_accent, c.accent_fill) >= 4.5);
        }
    }
}
