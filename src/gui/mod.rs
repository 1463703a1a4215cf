//! The designer: a window in which a step is made by pointing and clicking.
//!
//! ```text
//! view -> state -> the library
//!   '---> theme -> words, paths
//! ```

mod paths;
mod state;
mod theme;
mod view;
mod words;

use std::path::{Path, PathBuf};

use self::{
    state::{Designer, Intent},
    words::APP_NAME,
};
use crate::{Error, Result, Step};

/// The key of the recent steps in the window's storage.
const RECENT: &str = "recent";

/// Opens the designer on a step, on data or on its start page, and returns when the window closes.
pub fn run(path: Option<PathBuf>) -> Result<()> {
    let home = eframe::storage_dir(APP_NAME)
        .ok_or_else(|| Error::new("there is no folder for settings").remedy("Set HOME."))?;
    let mut folder = paths::real_folder(Path::new("."))?;
    // Some desktops start a program in the root, where nothing can be written.
    if path.is_none()
        && folder.parent().is_none()
        && let Some(own) = std::env::home_dir()
    {
        folder = paths::real_folder(&own)?;
    }
    let mut viewport = egui::ViewportBuilder::default()
        .with_app_id(APP_NAME)
        .with_inner_size([1440.0, 900.0])
        .with_min_inner_size([900.0, 600.0])
        .with_drag_and_drop(true);
    viewport.icon = eframe::icon_data::from_png_bytes(theme::LOGO_PNG).ok().map(Into::into);
    let options = eframe::NativeOptions { viewport, ..eframe::NativeOptions::default() };
    let create = |context: &eframe::CreationContext| Ok(Box::new(App::new(context, home, folder, path)) as _);
    eframe::run_native(APP_NAME, options, Box::new(create)).map_err(|error| {
        let why = match error {
            eframe::Error::WinitEventLoop(_) => "no display answers".into(),
            other => other.to_string(),
        };
        Error::new(format!("no window can be opened: {why}"))
            .remedy("Without a desktop, use `xmlstep convert` or `xmlstep run`; `xmlstep --help` lists all commands.")
    })
}

/// The designer as eframe, a test or a benchmark drives it.
pub struct App {
    designer: Designer,
    view: view::View,
}

impl App {
    /// Drafts and samples are kept under `home`, and relative paths start at `folder`.
    pub fn new(context: &eframe::CreationContext, home: PathBuf, folder: PathBuf, path: Option<PathBuf>) -> App {
        theme::install(&context.egui_ctx);
        let recent = context.storage.and_then(|storage| eframe::get_value(storage, RECENT)).unwrap_or_default();
        let mut designer = Designer::new(context.egui_ctx.clone(), home, folder, recent);
        if let Some(path) = path {
            designer.request(Intent::Open(vec![paths::resolve(&path, &designer.folder)]));
        }
        App { designer, view: view::View::new(&context.egui_ctx) }
    }

    /// The step being edited.
    pub fn step(&self) -> Option<&Step> {
        self.designer.editor.as_ref().map(|editor| &editor.document.step)
    }

    /// How many rows the preview shows.
    pub fn previewed_rows(&self) -> usize {
        self.designer
            .editor
            .as_ref()
            .and_then(|editor| editor.panes.viewer.shown.as_ref())
            .map_or(0, |shown| shown.lines())
    }

    /// How many jobs the workers have done, unless one is busy.
    pub fn jobs_done(&self) -> Option<usize> {
        self.designer.workers.jobs_done()
    }
}

impl eframe::App for App {
    fn logic(&mut self, ctx: &egui::Context, _: &mut eframe::Frame) {
        if ctx.input(|input| input.viewport().close_requested()) && !self.designer.may_close() {
            ctx.send_viewport_cmd(egui::ViewportCommand::CancelClose);
        }
        self.designer.update();
    }

    fn ui(&mut self, ui: &mut egui::Ui, _: &mut eframe::Frame) {
        // The fonts come into use one pass after they are installed.
        if !ui.fonts(|fonts| fonts.families().contains(&theme::strong().family)) {
            return ui.request_repaint();
        }
        self.view.ui(ui, &mut self.designer);
        self.designer.update();
    }

    fn save(&mut self, storage: &mut dyn eframe::Storage) {
        eframe::set_value(storage, RECENT, &self.designer.recent);
    }
}
