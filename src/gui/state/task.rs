//! Work on other threads, so that the window never waits for a file.

use std::{
    panic::{AssertUnwindSafe, catch_unwind},
    sync::{
        Arc, LazyLock,
        atomic::{AtomicUsize, Ordering::SeqCst},
        mpsc,
    },
    thread,
    time::{Duration, Instant},
};

use crate::{Error, Progress, Result};

/// How long work waits for the next key while someone is typing.
const TYPING_DELAY: Duration = Duration::from_millis(100);
/// How long work may take before the window says that it is busy.
const SLOW_AFTER: Duration = Duration::from_millis(200);
/// How often the window is drawn again while it shows progress.
const PROGRESS_REFRESH: Duration = Duration::from_millis(100);

/// How many threads may read whole files behind the window. One core is left to the window and the preview.
pub fn background_threads() -> usize {
    static CORES: LazyLock<usize> = LazyLock::new(|| crate::parallel::threads(0));
    CORES.saturating_sub(1).max(1)
}

/// Starts work, and wakes the window when it is done.
#[derive(Clone)]
pub struct Workers {
    window: egui::Context,
    /// How many jobs have started, and how many of those have ended.
    started: Arc<AtomicUsize>,
    ended: Arc<AtomicUsize>,
}

/// Work whose result has not been collected. Dropping it cancels the work.
pub struct Task<T> {
    result: mpsc::Receiver<Result<T>>,
    window: egui::Context,
    pub progress: Progress,
    pub started: Instant,
}

impl Workers {
    pub fn new(window: egui::Context) -> Workers {
        Workers { window, started: Arc::default(), ended: Arc::default() }
    }

    /// How many jobs have been done, unless one is under way.
    pub fn jobs_done(&self) -> Option<usize> {
        let ended = self.ended.load(SeqCst);
        (ended == self.started.load(SeqCst)).then_some(ended)
    }

    /// Has the window drawn again.
    pub fn wake(&self) {
        self.window.request_repaint();
    }

    pub fn has_just_lost_focus(&self) -> bool {
        self.window.input(|input| input.events.contains(&egui::Event::WindowFocused(false)))
    }

    pub fn start<T: Send + 'static>(&self, work: impl FnOnce(&Progress) -> Result<T> + Send + 'static) -> Task<T> {
        self.started.fetch_add(1, SeqCst);
        self.spawn(Some(self.ended.clone()), work)
    }

    /// Starts work that waits for the outside world, and so does not count as being busy.
    pub fn wait<T: Send + 'static>(&self, work: impl FnOnce(&Progress) -> Result<T> + Send + 'static) -> Task<T> {
        self.spawn(None, work)
    }

    fn spawn<T: Send + 'static>(
        &self,
        ended: Option<Arc<AtomicUsize>>,
        work: impl FnOnce(&Progress) -> Result<T> + Send + 'static,
    ) -> Task<T> {
        let (sender, result) = mpsc::channel();
        let task = Task { result, window: self.window.clone(), progress: Progress::default(), started: Instant::now() };
        let window = task.window.clone();
        let progress = task.progress.clone();
        thread::spawn(move || {
            // A bug in one job must not cost the user an unsaved step.
            let result = catch_unwind(AssertUnwindSafe(|| work(&progress)))
                .unwrap_or_else(|_| Err(Error::new("xmlstep met a fault of its own").remedy("Please report it.")));
            if sender.send(result).is_ok() {
                window.request_repaint();
            }
            if let Some(ended) = ended {
                ended.fetch_add(1, SeqCst);
            }
        });
        task
    }
}

impl<T> Task<T> {
    /// Takes the result, once there is one.
    pub fn poll(&self) -> Option<Result<T>> {
        self.result.try_recv().ok()
    }

    /// Takes the result of the task in `slot` once there is one, which empties the slot.
    pub fn finish(slot: &mut Option<Task<T>>) -> Option<Result<T>> {
        let result = slot.as_ref()?.poll()?;
        *slot = None;
        Some(result)
    }

    /// Has the window drawn again soon, for one that shows this work's progress.
    pub fn refresh_soon(&self) {
        self.window.request_repaint_after(PROGRESS_REFRESH);
    }

    /// Whether the work has taken long enough to be shown. Asking keeps the window refreshed, so that it notices.
    pub fn is_slow(&self) -> bool {
        self.refresh_soon();
        self.started.elapsed() > SLOW_AFTER
    }

    /// How much of the input has been read, where its size is known.
    pub fn share(&self) -> Option<f32> {
        let total = self.progress.total_bytes();
        (total > 0).then(|| (self.progress.bytes() as f32 / total as f32).min(1.0))
    }
}

impl<T> Drop for Task<T> {
    fn drop(&mut self) {
        self.progress.cancel();
    }
}

/// A value that a worker computes again whenever its key changes. The old one stays until then.
pub struct Derived<K, T> {
    key: Option<K>,
    task: Option<Task<T>>,
    result: Option<Result<T>>,
}

impl<K, T> Default for Derived<K, T> {
    fn default() -> Self {
        Derived { key: None, task: None, result: None }
    }
}

impl<K: Clone + PartialEq + Send + 'static, T: Send + 'static> Derived<K, T> {
    /// Starts `work` if `key` is new, and tells whether a result has just arrived.
    pub fn update(&mut self, workers: &Workers, key: K, work: fn(K, &Progress) -> Result<T>) -> bool {
        if self.key.as_ref() != Some(&key) {
            self.key = Some(key.clone());
            let typing = workers.window.input(|input| input.events.iter().any(is_typing));
            self.task = Some(workers.start(move |progress| {
                if typing {
                    thread::sleep(TYPING_DELAY);
                }
                progress.check()?;
                work(key, progress)
            }));
        }
        let Some(result) = Task::finish(&mut self.task) else { return false };
        self.result = Some(result);
        true
    }

    /// The latest result, which may be that of an earlier key.
    pub fn result(&self) -> Option<&Result<T>> {
        self.result.as_ref()
    }

    pub fn value(&self) -> Option<&T> {
        self.result.as_ref()?.as_ref().ok()
    }

    /// The result of the present key.
    pub fn fresh(&self) -> Option<&Result<T>> {
        self.result.as_ref().filter(|_| self.task.is_none())
    }

    pub fn task(&self) -> Option<&Task<T>> {
        self.task.as_ref()
    }

    /// Has the value computed again, although its key is the same.
    pub fn expire(&mut self) {
        self.key = None;
    }
}

fn is_typing(event: &egui::Event) -> bool {
    matches!(event, egui::Event::Text(_) | egui::Event::Key { key: egui::Key::Backspace | egui::Key::Delete, .. })
}

/// A shared value that equals only its own clones, which makes a cheap key of a large thing.
pub struct Shared<T>(Arc<T>);

impl<T> Shared<T> {
    pub fn new(value: T) -> Self {
        Shared(Arc::new(value))
    }
}

impl<T> Clone for Shared<T> {
    fn clone(&self) -> Self {
        Shared(self.0.clone())
    }
}

impl<T> PartialEq for Shared<T> {
    fn eq(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.0, &other.0)
    }
}

impl<T> std::ops::Deref for Shared<T> {
    type Target = T;

    fn deref(&self) -> &T {
        &self.0
    }
}
