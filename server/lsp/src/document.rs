//! An open document: its current revision, and what is kept from earlier ones.

use std::path::PathBuf;
use std::sync::Arc;
use std::time::Instant;

use tower_lsp::lsp_types::{TextDocumentContentChangeEvent, TextDocumentItem, Url};
use wavecheck_check::{EditHistory, Test, Workspace};
use wavecheck_runner::{Priority, Ticket};
use wavecheck_testfile::{Language, TestFile};

use crate::revision::Revision;
use crate::text::{Encoding, Text};
use crate::tokens::SentTokens;

pub(crate) struct Document {
    pub path: PathBuf,
    pub current: Arc<Revision>,
    pub changed_at: Instant,
    /// The latest revision that compiled.
    pub last_good: Option<Arc<Revision>>,
    pub history: EditHistory,
    /// A manual save or formatting has asked for new checks since the last save.
    pub wants_checks: bool,
    pub reviewer: Arc<crate::review::Reviewer>,
    pub tokens: Option<Arc<SentTokens>>,
}

impl Document {
    pub fn open(item: TextDocumentItem, encoding: Encoding, workspace: &Workspace) -> Document {
        let path = path_of(&item.uri, &item.language_id);
        let text = Text::new(&item.text, encoding);
        let file = TestFile::parse(item.text.into(), Language::of_path(&path));
        let test = workspace
            .test(&path, file.clone())
            .map_err(|error| error.to_string());
        let history = EditHistory::new(file.clone());
        let revision = Revision::new(
            item.uri,
            item.version,
            text,
            file,
            test,
            Ticket::new(Priority::Foreground),
        );
        Document {
            path,
            current: Arc::new(revision),
            changed_at: Instant::now(),
            last_good: None,
            reviewer: Arc::default(),
            history,
            wants_checks: false,
            tokens: None,
        }
    }

    pub fn change(&mut self, version: i32, changes: &[TextDocumentContentChangeEvent]) {
        let old = &self.current;
        self.reviewer.stop_proofs();
        let mut text = old.text.clone();
        changes.iter().for_each(|change| text.apply(change));
        let file = old.file.edited(text.to_bytes());
        let test = old
            .test
            .as_ref()
            .map(|test| test.with_file(file.clone()))
            .map_err(Clone::clone);
        // A compile that is under way still serves after an edit to comments or checks.
        let (ticket, turn) = if file.has_same_code(&old.file) {
            (old.ticket.clone(), old.turn.clone())
        } else {
            old.ticket.cancel();
            (Ticket::new(Priority::Cursor), Arc::default())
        };
        let mut next = Revision::new(old.uri.clone(), version, text, file, test, ticket);
        next.turn = turn;
        self.current = Arc::new(next);
        self.changed_at = Instant::now();
    }

    /// Discards the results for the current text, and works with `test` from now on.
    pub fn restart(&mut self, test: Result<Test, String>) {
        let old = &self.current;
        old.ticket.cancel();
        let ticket = Ticket::new(Priority::Foreground);
        self.current = Arc::new(Revision::new(
            old.uri.clone(),
            old.version,
            old.text.clone(),
            old.file.clone(),
            test,
            ticket,
        ));
    }
}

impl Drop for Document {
    fn drop(&mut self) {
        self.current.ticket.cancel();
    }
}

/// What `%s` stands for. `llc` tells MIR from IR by the extension, so a buffer without a file gets a name with one.
fn path_of(uri: &Url, language_id: &str) -> PathBuf {
    let file = (uri.scheme() == "file")
        .then(|| uri.to_file_path().ok())
        .flatten();
    file.filter(|path| path.extension().is_some())
        .unwrap_or_else(|| {
            let is_mir = language_id.contains("mir") || uri.path().ends_with(".mir");
            PathBuf::from(if is_mir {
                "/untitled.mir"
            } else {
                "/untitled.ll"
            })
        })
}
