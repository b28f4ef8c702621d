//! Keeps open documents checked, and answers for them.
//!
//! No method of an [`Editor`] waits: each changes its state and leaves the work to tasks, which the [`Clock`] runs.
//! Results come as [`Event`]s and through callbacks. No task holds the lock while it runs a program or reads a file.

mod actions;
mod anchor;
mod commands;
mod compilers;
mod document;
mod event;
mod explorer;
mod follow_up;
mod hover;
mod lane;
mod live;
mod reproduce;
mod request;
mod revision;
mod saving;
mod snapshot;
mod triage;
mod verdicts;
mod views;

use std::collections::{HashMap, HashSet};
use std::path::PathBuf;
use std::sync::Arc;
use std::time::{Duration, Instant};

use bytes::Bytes;
use parking_lot::Mutex;
use wavecheck_check::Severity;

use crate::error::guarded;
use crate::{Engine, Error, Result, Settings};
pub use actions::{Action, ActionKind, Effect};
pub use anchor::Anchor;
use document::Document;
pub use event::{Answer, CompilerStatus, DocumentId, Event, TextId};
pub use explorer::Updated;
use follow_up::FollowUp;
use lane::Lane;
pub use reproduce::Errand;
pub use request::Request;
pub use snapshot::Snapshot;
pub use views::{HeldView, ViewKind, ViewRequest};

pub type Task = Box<dyn FnOnce() + Send>;

/// The editor's time and threads.
pub trait Clock: Send + Sync {
    fn now(&self) -> Instant;

    /// Runs `task` after `delay`, where it may block. It must not run within this call.
    fn after(&self, delay: Duration, task: Task);
}

/// Cheap to clone.
#[derive(Clone)]
pub struct Editor(Arc<Shared>);

struct Shared {
    clock: Box<dyn Clock>,
    /// Called under the lock too, so that events keep their order. It must not call the editor.
    events: Box<dyn Fn(Event) + Send + Sync>,
    state: Mutex<State>,
    probes: Arc<wavecheck_insight::ProbeCache>,
    /// For the tests that a test explorer runs.
    explorer: Lane,
}

struct State {
    engine: Arc<Engine>,
    /// The engine's own are those that it was made with. These may differ in what needs no new one.
    settings: Arc<Settings>,
    /// The workspace's folders.
    folders: Vec<PathBuf>,
    documents: HashMap<DocumentId, Document>,
    follow_ups: HashMap<DocumentId, FollowUp>,
    /// Called once no save is being followed up.
    when_saved: Vec<Task>,
    judged: Vec<verdicts::Judged>,
    /// The builds and the notices that the user has heard of.
    told: HashSet<String>,
    reductions: HashMap<DocumentId, wavecheck_runner::Ticket>,
    launches: Vec<Arc<crate::Launch>>,
}

impl Editor {
    pub fn new(
        settings: Settings,
        clock: impl Clock + 'static,
        events: impl Fn(Event) + Send + Sync + 'static,
    ) -> Editor {
        let engine = Engine::for_editor(settings.clone());
        Editor(Arc::new(Shared {
            clock: Box::new(clock),
            events: Box::new(events),
            probes: Arc::default(),
            // Wider than the slots, so that a few tests that hang do not hold up the rest.
            explorer: Lane::new(2 * engine.jobs() + 8),
            state: Mutex::new(State {
                engine: Arc::new(engine),
                settings: Arc::new(settings),
                folders: Vec::new(),
                documents: HashMap::new(),
                follow_ups: HashMap::new(),
                when_saved: Vec::new(),
                judged: Vec::new(),
                told: HashSet::new(),
                reductions: HashMap::new(),
                launches: Vec::new(),
            }),
        }))
    }

    /// Starts to watch for rebuilds, and for compiles that hang.
    pub fn start(&self) {
        self.spawn(Duration::ZERO, |editor| editor.watch(0));
    }

    /// Files outside `folders` are not rewritten unless the user asks for each. Without any, there is no outside.
    pub fn set_folders(&self, folders: Vec<PathBuf>) {
        self.0.state.lock().folders = folders;
    }

    /// `path` is what `%s` stands for.
    pub fn open(&self, id: &DocumentId, path: PathBuf, text: Bytes) -> TextId {
        self.close(id);
        let document = Document::open(id, path, text, self.engine(), self.0.clock.now());
        let text = document.current.text.clone();
        self.0.state.lock().documents.insert(id.clone(), document);
        self.analyze_after(id, Duration::ZERO);
        text
    }

    /// Gives the document the text that `edit` makes. If that panics, the text is unknown, so the document is closed.
    pub fn change(&self, id: &DocumentId, edit: impl FnOnce() -> Bytes) -> Result<TextId> {
        let now = self.0.clock.now();
        let changed = guarded(id, || {
            let text = edit();
            self.document(id, |document| {
                let is_typing = now.duration_since(document.changed_at) < live::TYPING_PAUSE;
                (
                    is_typing,
                    document.change(text, now),
                    document.current.text.clone(),
                )
            })
        });
        let (is_typing, waiting, text) = changed.inspect_err(|error| {
            self.close(id);
            self.tell(
                Severity::Error,
                format!("{error}. Close the test and open it again."),
            );
        })?;
        waiting.into_iter().for_each(|request| request());
        self.analyze_after(
            id,
            if is_typing {
                live::TYPING_PAUSE
            } else {
                Duration::ZERO
            },
        );
        Ok(text)
    }

    pub fn close(&self, id: &DocumentId) {
        let Some(mut document) = self.0.state.lock().documents.remove(id) else {
            return;
        };
        document.ticket.cancel();
        std::mem::take(&mut document.waiting)
            .into_iter()
            .for_each(|request| request());
        self.after_close(id, document.unseen_failure.map(|(_, failure)| failure));
    }

    fn engine(&self) -> Arc<Engine> {
        self.0.state.lock().engine.clone()
    }

    fn document<T>(&self, id: &DocumentId, use_it: impl FnOnce(&mut Document) -> T) -> Result<T> {
        let result = self.0.state.lock().documents.get_mut(id).map(use_it);
        result.ok_or_else(|| Error::Because(format!("{id} is not open")))
    }

    /// The document, if it still has this text.
    fn document_at<T>(&self, text: &TextId, use_it: impl FnOnce(&mut Document) -> T) -> Result<T> {
        let result = self.document(&text.document, |document| {
            (document.current.text == *text).then(|| use_it(document))
        });
        result.ok().flatten().ok_or(Error::Outdated)
    }

    fn spawn(&self, delay: Duration, task: impl FnOnce(&Editor) + Send + 'static) {
        let editor = self.clone();
        self.0.clock.after(delay, Box::new(move || task(&editor)));
    }

    fn emit(&self, event: Event) {
        (self.0.events)(event);
    }

    fn tell(&self, severity: Severity, message: impl Into<String>) {
        self.emit(Event::Notice {
            severity,
            message: message.into(),
        });
    }
}
