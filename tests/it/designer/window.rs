//! A designer without a display, in a scratch folder.

use std::{
    path::{Path, PathBuf},
    sync::Arc,
    thread,
    time::{Duration, Instant},
};

use eframe::App as _;
use egui::{Event, Key, Modifiers, OutputCommand, Role};
use egui_kittest::{
    Harness, Node,
    kittest::{NodeT, Queryable, by},
};
use xmlstep::{Step, gui::App, step::Field};

use crate::folder::Folder;

pub struct Window {
    pub harness: Harness<'static, Option<App>>,
    /// The last text that was copied.
    pub clipboard: String,
}

#[derive(Debug)]
struct Dropped(PathBuf);

impl egui::DroppedFile for Dropped {
    fn path(&self) -> &Path {
        &self.0
    }

    fn bytes(&self) -> Result<Vec<u8>, String> {
        Err("a dropped file is to be streamed from its path".into())
    }
}

impl Window {
    /// As `xmlstep` in `folder`, with its settings in `folder` too.
    pub fn new(folder: &Folder) -> Window {
        Window::start(folder, None)
    }

    /// As `xmlstep PATH`.
    pub fn open(folder: &Folder, path: &str) -> Window {
        Window::start(folder, Some(path.into()))
    }

    fn start(folder: &Folder, path: Option<PathBuf>) -> Window {
        let root = folder.path("").canonicalize().unwrap();
        // The harness has a feature for eframe, but only a build with the designer could turn it on.
        let mut frame = eframe::Frame::_new_kittest();
        let draw = move |ui: &mut egui::Ui, app: &mut Option<App>| {
            let app = app.get_or_insert_with(|| {
                let context = eframe::CreationContext::_new_kittest(ui.ctx().clone());
                App::new(&context, root.join(".settings"), root.clone(), path.clone())
            });
            app.logic(ui, &mut frame);
            app.ui(ui, &mut frame);
        };
        let harness = Harness::builder().with_size([1500.0, 1000.0]).build_ui_state(draw, None);
        let mut window = Window { harness, clipboard: String::new() };
        window.wait_until_idle();
        window
    }

    pub fn app(&self) -> &App {
        self.harness.state().as_ref().expect("the harness draws a first frame")
    }

    pub fn step(&self) -> &Step {
        self.app().step().expect("a step is open")
    }

    pub fn field(&self, name: &str) -> &Field {
        self.step()
            .fields
            .iter()
            .find(|field| field.name == name)
            .unwrap_or_else(|| panic!("no field {name} in {:?}", self.step()))
    }

    pub fn names(&self) -> Vec<&str> {
        self.step().fields.iter().map(|field| &*field.name).collect()
    }

    pub fn frame(&mut self) {
        self.harness.step();
        for command in &self.harness.output().platform_output.commands {
            if let OutputCommand::CopyText(text) = command {
                self.clipboard.clone_from(text);
            }
        }
    }

    /// Draws frames until `done`, which is how a test waits for a worker.
    #[track_caller]
    pub fn until(&mut self, mut done: impl FnMut(&mut Window) -> bool) -> &mut Window {
        let start = Instant::now();
        while !done(self) {
            assert!(start.elapsed() < Duration::from_secs(60), "still waiting, with {}", self.texts().join(" | "));
            self.frame();
            thread::sleep(Duration::from_millis(2));
        }
        self
    }

    /// Waits until nothing is left to do, and checks that every control has a name.
    pub fn wait_until_idle(&mut self) -> &mut Window {
        let mut quiet = 0;
        let mut before = None;
        self.until(|window| {
            // A quick job starts and ends between two frames, and may lead to another.
            let done = window.app().jobs_done();
            quiet = if done.is_some() && done == before { quiet + 1 } else { 0 };
            before = done;
            quiet > 3
        });
        self.harness.check_accessibility();
        self
    }

    /// The topmost control with this label.
    pub fn find<'a>(&'a self, label: &'a str) -> Option<Node<'a>> {
        self.harness.query_all(by().label(label)).rfind(|node| node.accesskit_node().role() != Role::Label)
    }

    #[track_caller]
    pub fn get<'a>(&'a self, label: &'a str) -> Node<'a> {
        self.find(label).unwrap_or_else(|| panic!("no {label:?} among {}", self.texts().join(" | ")))
    }

    #[track_caller]
    pub fn value(&self, label: &str) -> String {
        self.get(label).value().unwrap_or_default()
    }

    fn texts(&self) -> Vec<String> {
        let nodes = self.harness.root().children_recursive().map(|node| node.accesskit_node());
        nodes.filter(|node| node.role() != Role::TextRun).filter_map(|node| node.label().or(node.value())).collect()
    }

    pub fn says(&self, words: &str) -> bool {
        self.texts().iter().any(|text| text.contains(words))
    }

    #[track_caller]
    pub fn shows(&mut self, words: &str) -> &mut Window {
        assert!(self.says(words), "no {words:?} in {}", self.texts().join(" | "));
        self
    }

    /// The previewed cells of a column that are in sight. A null is `null`.
    #[track_caller]
    pub fn column(&self, name: &str) -> Vec<String> {
        self.get(&format!("Column {name}"));
        let cell = |row| self.find(&format!("{name}, row {row}")).map(|cell| cell.value().unwrap_or("null".into()));
        (1..).map_while(cell).collect()
    }

    #[track_caller]
    pub fn click(&mut self, label: &str) -> &mut Window {
        self.get(label).scroll_to_me();
        // Scrolling takes a few frames.
        for _ in 0..4 {
            self.frame();
        }
        self.get(label).click();
        self.wait_until_idle()
    }

    /// Clicks each in turn, such as a menu and then its item.
    #[track_caller]
    pub fn clicks(&mut self, labels: &[&str]) -> &mut Window {
        for label in labels {
            self.click(label);
        }
        self
    }

    /// Replaces the text in a box.
    #[track_caller]
    pub fn fill(&mut self, label: &str, text: &str) -> &mut Window {
        self.get(label).focus();
        self.frame();
        self.harness.key_press_modifiers(Modifiers::COMMAND, Key::A);
        if text.is_empty() { self.key(Key::Backspace) } else { self.type_text(text) }
    }

    pub fn type_text(&mut self, text: &str) -> &mut Window {
        self.harness.event(Event::Text(text.into()));
        self.wait_until_idle()
    }

    pub fn key(&mut self, key: Key) -> &mut Window {
        self.keys(Modifiers::NONE, key)
    }

    pub fn ctrl(&mut self, key: Key) -> &mut Window {
        self.keys(Modifiers::COMMAND, key)
    }

    pub fn keys(&mut self, modifiers: Modifiers, key: Key) -> &mut Window {
        self.harness.key_press_modifiers(modifiers, key);
        self.wait_until_idle()
    }

    pub fn event(&mut self, event: Event) -> &mut Window {
        self.harness.event(event);
        self.wait_until_idle()
    }

    pub fn drop_file(&mut self, path: PathBuf) -> &mut Window {
        self.harness.input_mut().dropped_files.push(Arc::new(Dropped(path)));
        self.wait_until_idle()
    }

    pub fn save_as(&mut self, path: &str) -> &mut Window {
        self.keys(Modifiers::COMMAND | Modifiers::SHIFT, Key::S).fill("Path of the file", path).click("Save step")
    }
}
