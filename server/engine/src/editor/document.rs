//! An open document: its current revision, and what is kept from earlier ones.

use std::collections::BTreeSet;
use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::AtomicBool;
use std::time::{Duration, Instant};

use bstr::BString;
use bytes::Bytes;
use wavecheck_review::Linter;
use wavecheck_runner::{Priority, Ticket};
use wavecheck_testfile::{Language, TestFile};

use super::revision::{Revision, Setup};
use super::{DocumentId, Lane, Task, TextId};
use crate::Engine;
use crate::save::{History, Intent};

/// How many of a document's requests may wait for the compiler on a thread.
const REQUESTS_AT_ONCE: usize = 8;

pub(super) struct Document {
    pub current: Arc<Revision>,
    pub changed_at: Instant,
    /// Cancelled once the compiles under way are of no use to a later revision.
    pub ticket: Ticket,
    /// Whether a task is analyzing under that ticket.
    pub is_analyzing: Arc<AtomicBool>,
    /// For what is done in a pause. Any edit cancels it.
    pub pause: Ticket,
    /// The client has the results of the current revision.
    pub is_settled: bool,
    /// The requests to try again when it has, or when the text changes.
    pub waiting: Vec<Task>,
    pub requests: Lane,
    /// The latest revision that compiled.
    pub last_good: Option<Arc<Revision>>,
    /// How long the compiles of the latest good revision took that was not spliced, given the slots.
    pub whole_time: Duration,
    pub linter: Arc<Linter>,
    pub history: History,
    /// The latest request for checks that no save has followed yet.
    pub intent: Option<(TextId, Arc<Intent>)>,
    /// The failing functions that a save has left alone, as the user last heard of them.
    pub withheld: Option<BTreeSet<BString>>,
    /// The saved test and why it fails, until diagnostics have shown that.
    pub unseen_failure: Option<(TestFile, String)>,
    pub is_named_as_slow: bool,
}

impl Document {
    pub fn open(
        id: &DocumentId,
        path: PathBuf,
        text: Bytes,
        engine: Arc<Engine>,
        now: Instant,
    ) -> Document {
        let file = TestFile::parse(text, Language::of_path(&path));
        let ticket = Ticket::new(Priority::Foreground);
        Document {
            history: History::new(file.clone()),
            current: Revision::new(TextId::new(id), file, Setup::new(engine, path), &ticket),
            changed_at: now,
            pause: ticket.child(Priority::Background),
            ticket,
            is_analyzing: Arc::default(),
            is_settled: false,
            waiting: Vec::new(),
            requests: Lane::new(REQUESTS_AT_ONCE),
            last_good: None,
            whole_time: Duration::ZERO,
            linter: Arc::default(),
            intent: None,
            withheld: None,
            unseen_failure: None,
            is_named_as_slow: false,
        }
    }

    /// Returns the requests that waited for the old text.
    pub fn change(&mut self, text: Bytes, now: Instant) -> Vec<Task> {
        let old = self.current.clone();
        let file = old.file.edited(text);
        // A compile that is under way still serves after an edit to comments or checks.
        if !file.has_same_code(&old.file) {
            self.cancel(Priority::Cursor);
        }
        self.advance(TextId::new(&old.text.document), file, old.setup.clone());
        self.changed_at = now;
        std::mem::take(&mut self.waiting)
    }

    /// Discards the results for the current text. With an `engine`, the compiler is chosen anew.
    pub fn restart(&mut self, engine: Option<Arc<Engine>>) {
        let old = self.current.clone();
        let setup = engine.map_or(old.setup.clone(), |engine| {
            Setup::new(engine, old.setup.path.clone())
        });
        self.cancel(Priority::Foreground);
        self.advance(old.text.clone(), old.file.clone(), setup);
    }

    pub fn forget_seen_failure(&mut self) {
        let (is_settled, file) = (self.is_settled, &self.current.file);
        self.unseen_failure
            .take_if(|(saved, _)| is_settled && file.has_same_code(saved));
    }

    /// Takes note of a revision whose analysis has ended.
    pub fn remember(&mut self, revision: &Arc<Revision>) {
        if let Some((Ok(analysis), test)) = revision.analysis().zip(revision.known_test())
            && analysis.checked.compiled()
        {
            self.last_good = Some(revision.clone());
            if !analysis.is_spliced {
                let times = || {
                    analysis
                        .checked
                        .compiles()
                        .map(|(_, stage)| stage.output.time)
                };
                let shared = times().sum::<Duration>() / test.runner().slots() as u32;
                self.whole_time = times().fold(shared, Duration::max);
            }
        }
    }

    fn cancel(&mut self, next: Priority) {
        std::mem::replace(&mut self.ticket, Ticket::new(next)).cancel();
        self.is_analyzing = Arc::default();
    }

    fn advance(&mut self, text: TextId, file: TestFile, setup: Arc<Setup>) {
        std::mem::replace(&mut self.pause, self.ticket.child(Priority::Background)).cancel();
        self.current = Revision::new(text, file, setup, &self.ticket);
        self.is_settled = false;
    }
}
