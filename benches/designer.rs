//! How long the designer keeps its user waiting: `cargo bench --bench designer`.
//!
//! It draws frames without a display, so the times are the designer's own: layout and tessellation.

use std::{
    fs::File,
    io::{BufWriter, Write},
    path::Path,
    sync::{
        Arc,
        atomic::{AtomicUsize, Ordering::Relaxed},
    },
    thread,
    time::{Duration, Instant},
};

use eframe::App as _;
use egui::{Event, Key, Modifiers, MouseWheelUnit, RawInput, Rect, TouchPhase, pos2, vec2};
use xmlstep::gui::App;

const FRAME: Duration = Duration::from_micros(16_667);
const SCROLLED_FRAMES: usize = 600;

struct Window {
    ctx: egui::Context,
    app: App,
    opened: Instant,
}

impl Window {
    fn open(path: &Path) -> Window {
        let ctx = egui::Context::default();
        let folder = path.with_file_name("");
        let opened = Instant::now();
        let creation = eframe::CreationContext::_new_kittest(ctx.clone());
        Window { app: App::new(&creation, folder.join("settings"), folder, Some(path.into())), ctx, opened }
    }

    /// Draws a frame, waits as a display would, and gives the frame's CPU time where the system tells it.
    fn frame(&mut self, events: Vec<Event>) -> Duration {
        let start = Instant::now();
        let cpu = cpu_time();
        let frame = &mut eframe::Frame::_new_kittest();
        let screen_rect = Some(Rect::from_min_size(pos2(0.0, 0.0), vec2(1440.0, 900.0)));
        let input =
            RawInput { screen_rect, events, time: Some(self.opened.elapsed().as_secs_f64()), ..RawInput::default() };
        let mut output = self.ctx.run_ui(input, |ui| {
            self.app.logic(ui, frame);
            self.app.ui(ui, frame);
        });
        std::hint::black_box(self.ctx.tessellate(std::mem::take(&mut output.shapes), 1.0));
        output.drop_without_applying_deltas();
        let took = start.elapsed();
        thread::sleep(FRAME.saturating_sub(took).max(Duration::from_millis(1)));
        cpu.zip(cpu_time()).map_or(took, |(before, after)| after - before)
    }

    fn until(&mut self, done: impl Fn(&App) -> bool) {
        while !done(&self.app) {
            self.frame(Vec::new());
        }
    }

    fn key(&mut self, modifiers: Modifiers, key: Key) {
        self.frame(vec![Event::Key { key, physical_key: None, pressed: true, repeat: false, modifiers }]);
    }

    fn rest(&mut self) {
        for _ in 0..60 {
            self.until(|app| app.jobs_done().is_some());
            self.frame(Vec::new());
        }
    }
}

/// This thread's time on a processor, as of when it last slept. Only Linux has the file.
fn cpu_time() -> Option<Duration> {
    let figures = std::fs::read_to_string("/proc/thread-self/schedstat").ok()?;
    figures.split(' ').next()?.parse().ok().map(Duration::from_nanos)
}

fn write(path: &Path, rows: usize, row: impl Fn(usize) -> String) -> std::io::Result<()> {
    let mut file = BufWriter::new(File::create(path)?);
    writeln!(file, "<all>")?;
    for number in 0..rows {
        writeln!(file, "{}", row(number))?;
    }
    writeln!(file, "</all>")?;
    file.flush()
}

fn long_file(path: &Path) -> std::io::Result<()> {
    write(path, 6_100_000, |n| {
        let day = n % 28 + 1;
        let cents = n % 100;
        format!(
            "<order id=\"{n}\"><placed>2026-03-{day:02}</placed><customer>Customer {}</customer>\
             <total>{}.{cents:02}</total>\
             <line sku=\"A{cents}\"><count>1</count></line><line sku=\"B{day}\"/></order>",
            n % 977,
            n % 5003
        )
    })?;
    let mut window = Window::open(path);
    window.until(|app| app.previewed_rows() > 0);
    println!("first rows of {} MB: {:.0?}", path.metadata()?.len() / 1_000_000, window.opened.elapsed());
    window.until(|app| app.jobs_done().is_some());
    println!("the scan of the rest: {:.1?}", window.opened.elapsed());

    window.key(Modifiers::COMMAND, Key::Z);
    window.rest();
    let edited = Instant::now();
    window.key(Modifiers::COMMAND, Key::Y);
    window.until(|app| app.previewed_rows() > 0);
    println!("from an edit to its rows: {:.0?}", edited.elapsed());
    Ok(())
}

fn wide_file(path: &Path) -> std::io::Result<()> {
    write(path, 100_000, |n| {
        format!("<r{}/>", String::from_iter((0..500).map(|c| format!(" c{c}=\"{}\"", (n * 31 + c) % 99_991))))
    })?;
    let mut window = Window::open(path);
    window.until(|app| app.previewed_rows() > 0);
    window.rest();
    window.key(Modifiers::COMMAND, Key::K);
    window.rest();
    window.frame(vec![Event::Text("preview 100,000".into())]);
    let asked = Instant::now();
    window.key(Modifiers::NONE, Key::Enter);
    window.until(|app| app.previewed_rows() == 100_000);
    println!("reading 100,000 rows by 500 columns: {:.1?}", asked.elapsed());

    window.frame(vec![Event::PointerMoved(pos2(900.0, 750.0))]);
    window.rest();
    println!("a frame that shows them: {:.1?}", window.frame(Vec::new()));
    // So fast that no cell is seen twice.
    let unit = MouseWheelUnit::Point;
    let delta = vec2(-60.0, -4000.0);
    let wheel = Event::MouseWheel {
        unit,
        delta,
        phase: TouchPhase::Move,
        source: egui::MouseWheelSource::Trackpad,
        modifiers: Modifiers::NONE,
    };
    let mut frames = Vec::from_iter((0..SCROLLED_FRAMES).map(|_| window.frame(vec![wheel.clone()])));
    frames.sort();
    let [median, slow] = [50, 99].map(|percent| frames[SCROLLED_FRAMES * percent / 100]);
    println!("a frame while scrolling them: {median:.1?}, and 99% within {slow:.1?}");

    window.frame(vec![Event::PointerGone]);
    for _ in 0..3 {
        window.rest();
    }
    let repaints = Arc::new(AtomicUsize::new(window.ctx.has_requested_repaint().into()));
    let counter = repaints.clone();
    window.ctx.set_request_repaint_callback(move |_| {
        counter.fetch_add(1, Relaxed);
    });
    thread::sleep(Duration::from_secs(5));
    println!("repaints in 5 idle seconds: {}", repaints.load(Relaxed));
    Ok(())
}

fn main() -> std::io::Result<()> {
    let folder = tempfile::tempdir()?;
    let path = folder.path().join("data.xml");
    long_file(&path)?;
    wide_file(&path)
}
