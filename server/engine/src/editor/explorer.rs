//! Checks and updates tests that need not be open, for an editor's test explorer. It uses whole compiles only.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use bytes::Bytes;
use wavecheck_check::Test;
use wavecheck_runner::{Priority, Ticket};

use super::request::Cancellation;
use super::{DocumentId, Editor, Event, Request, TextId};
use crate::disk::{self, Modified};
use crate::error::guarded;
use crate::{Diff, DiffRequest, Error, Judgement, Result, UpdateOptions, check, update};

/// What came of updating a test if it fails.
pub struct Updated {
    pub is_changed: bool,
    /// Why all or part of it is left as it is.
    pub left: Vec<String>,
}

impl Editor {
    /// Checks the document `id` if it is open, and else the file at `path`. The answer has the text that was checked.
    pub fn check(
        &self,
        id: &DocumentId,
        path: Option<PathBuf>,
        reply: impl FnOnce(Result<(Bytes, Judgement)>) + Send + 'static,
    ) -> Request {
        let (judged, engine) = (id.clone(), self.engine());
        let work = move |editor: &Editor, test: &Test, _, ticket: &Ticket| {
            let judgement = check::judge(test, ticket)?;
            editor.note_verdict(&judged, test, engine);
            Ok((test.text().clone(), judgement))
        };
        self.explore(id, path, work, reply)
    }

    /// An open test is edited in the client, and saved only if it had no unsaved edits.
    pub fn update_if_failing(
        &self,
        id: &DocumentId,
        path: Option<PathBuf>,
        reply: impl FnOnce(Result<Updated>) + Send + 'static,
    ) -> Request {
        let work = |editor: &Editor, test: &Test, text: Option<TextId>, ticket: &Ticket| {
            if !editor.is_in_workspace(test.path()) {
                return Err(Error::because("it is outside the workspace"));
            }
            let options = UpdateOptions {
                failing: true,
                ..UpdateOptions::default()
            };
            let update = update::update(test, true, &options, ticket)?;
            if let (Some(new), None) = (&update.text, &text) {
                disk::replace(test.path(), test.text(), new, Modified::Now)?;
            }
            let is_saved = disk::read(test.path()).is_ok_and(|saved| saved == *test.text());
            Ok((update, text, is_saved))
        };
        let editor = self.clone();
        self.explore(id, path, work, move |result| {
            let (update, text, is_saved) = match result {
                Ok(result) => result,
                Err(error) => return reply(Err(error)),
            };
            let updated = Updated {
                is_changed: update.text.is_some(),
                left: update.left.into_iter().map(|left| left.message).collect(),
            };
            let Some(text) = text.filter(|_| updated.is_changed) else {
                return reply(Ok(updated));
            };
            editor
                .clone()
                .apply(&text.clone(), update.edits, move |applied| {
                    if applied.is_ok() && is_saved {
                        editor.emit(Event::Save(text.document));
                    }
                    reply(applied.map(|()| updated));
                });
        })
    }

    /// What changed in git at or below `path`, as the tests are on disk. Paths in the answer are absolute.
    pub fn diff(
        &self,
        path: PathBuf,
        revisions: Option<String>,
        reply: impl FnOnce(Result<Diff>) + Send + 'static,
    ) {
        let request = DiffRequest {
            revisions,
            paths: vec![path],
            ..DiffRequest::default()
        };
        let task = move || {
            reply(guarded(request.paths[0].display(), || {
                crate::diff(&request)
            }))
        };
        self.0.explorer.run(&*self.0.clock, Box::new(task));
    }

    fn explore<T>(
        &self,
        id: &DocumentId,
        path: Option<PathBuf>,
        work: impl FnOnce(&Editor, &Test, Option<TextId>, &Ticket) -> Result<T> + Send + 'static,
        reply: impl FnOnce(Result<T>) + Send + 'static,
    ) -> Request {
        let (editor, id, cancellation) = (self.clone(), id.clone(), Arc::<Cancellation>::default());
        let (open, request) = (
            self.document(&id, |document| document.current.clone()),
            Request::new(&cancellation),
        );
        let task = move || {
            reply(guarded(&id, || {
                let ticket = cancellation.ticket(&Ticket::new(Priority::Foreground))?;
                match (open, path) {
                    (Ok(open), _) => work(&editor, open.test()?, Some(open.text.clone()), &ticket),
                    (_, Some(path)) => work(&editor, &editor.engine().load(&path)?, None, &ticket),
                    _ => Err(Error::Because(format!("{id} is neither open nor a file"))),
                }
            }))
        };
        self.0.explorer.run(&*self.0.clock, Box::new(task));
        request
    }

    fn is_in_workspace(&self, path: &Path) -> bool {
        let real = |path: &Path| path.canonicalize().unwrap_or_else(|_| path.to_owned());
        let folders = self.0.state.lock().folders.clone();
        folders.is_empty()
            || folders
                .iter()
                .any(|folder| real(path).starts_with(real(folder)))
    }
}
