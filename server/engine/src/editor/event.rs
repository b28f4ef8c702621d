//! What an editor tells its client unasked.

use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use wavecheck_check::{Diagnostic, Severity};
use wavecheck_runner::Verdict;
use wavecheck_script::Edit;

/// The client's name for a document.
pub type DocumentId = Arc<str>;

/// One text of one document. Offsets mean nothing in any other, so a client drops what is about an older one.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct TextId {
    pub document: DocumentId,
    serial: u64,
}

impl TextId {
    pub(super) fn new(document: &DocumentId) -> TextId {
        static NEXT: AtomicU64 = AtomicU64::new(0);
        TextId {
            document: document.clone(),
            serial: NEXT.fetch_add(1, Ordering::Relaxed),
        }
    }
}

pub enum Event {
    Diagnostics {
        text: TextId,
        diagnostics: Vec<Diagnostic>,
    },
    Status {
        text: TextId,
        /// `None` while it is being chosen.
        compiler: Option<CompilerStatus>,
        /// `None` while the test is being compiled.
        verdict: Option<Verdict>,
    },
    Notice {
        severity: Severity,
        message: String,
    },
    Question {
        severity: Severity,
        message: String,
        choices: &'static [&'static str],
        answer: Box<dyn FnOnce(Answer) + Send>,
    },
    /// Apply the edits as one step, unless the text has changed, and say whether that was done.
    Apply {
        text: TextId,
        edits: Vec<Edit>,
        done: Box<dyn FnOnce(bool) + Send>,
    },
    /// Save the document, unless the user has typed since the last [`Event::Apply`].
    Save(DocumentId),
    /// Show what regenerating the whole test would change.
    Preview(DocumentId),
    /// How far the reduction of a document has come. `None` ends it.
    Reducing {
        document: DocumentId,
        message: Option<String>,
    },
    /// The compiler that gave the last verdict on these tests is no longer theirs.
    Outdated(Vec<DocumentId>),
}

pub struct CompilerStatus {
    pub label: String,
    /// Why it was chosen.
    pub reason: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Answer {
    Chosen(&'static str),
    Dismissed,
    /// The client cannot ask, so the user has not seen the question.
    NotAsked,
}
