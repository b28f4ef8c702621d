//! Sees each save through: regenerates the saved text from whole compiles, and corrects the document or the file.

use std::sync::Arc;
use std::time::Duration;

use bytes::Bytes;
use wavecheck_check::{Severity, hidden_byte_order_mark};
use wavecheck_runner::{Priority, Ticket};

use super::revision::Setup;
use super::{DocumentId, Editor, Event};
use crate::disk::Modified;
use crate::error::guarded;
use crate::save::{Correction, RETRY, Saved, Tries, handover};
use crate::{Error, Result};

/// A save that is not yet known to be right on disk.
pub(super) struct FollowUp {
    saved: Arc<Saved>,
    ticket: Ticket,
    /// The correction that the client has, and has not saved yet.
    unsaved: Option<Bytes>,
}

impl Editor {
    pub fn after_save(&self, id: &DocumentId) {
        let mut state = self.0.state.lock();
        let Some(document) = state.documents.get_mut(id) else {
            return;
        };
        let revision = document.current.clone();
        document.unseen_failure = None;
        let intent = document.intent.take().filter(|(text, intent)| {
            let is_undone = *text != revision.text && intent.file.text() == revision.file.text();
            intent.file.has_same_code(&revision.file) && !is_undone
        });
        if let Some((_, intent)) = intent {
            let follow_up = FollowUp {
                saved: Arc::new(Saved {
                    path: revision.setup.path.clone(),
                    text: revision.file.text().clone(),
                    intent,
                }),
                ticket: Ticket::new(Priority::Foreground),
                unsaved: None,
            };
            let (id, setup) = (id.clone(), revision.setup.clone());
            let (saved, ticket) = (follow_up.saved.clone(), follow_up.ticket.clone());
            state
                .follow_ups
                .insert(id.clone(), follow_up)
                .inspect(|older| older.ticket.cancel());
            self.spawn(Duration::ZERO, move |editor| {
                editor.follow_up(id, saved, setup, ticket, Tries::default())
            });
        } else if state
            .follow_ups
            .get(id)
            .is_some_and(|follow_up| follow_up.unsaved.is_some())
        {
            state.follow_ups.remove(id);
        }
        self.spawn(Duration::ZERO, move |editor| {
            if let Some((Ok(analysis), test)) = revision.analysis().zip(revision.known_test())
                && analysis.has_hidden_mark != hidden_byte_order_mark(test).is_some()
            {
                editor.restart(&revision, false);
            }
        });
    }

    /// Passes on what came of the saves that were finished after an earlier editor had quit.
    pub fn report_finished_saves(&self) {
        self.spawn(Duration::ZERO, |editor| {
            let messages = handover::take_messages().unwrap_or_default();
            messages
                .lines()
                .for_each(|message| editor.tell(Severity::Warning, message));
        });
    }

    /// Calls `then` once the compiler has no more to say about any save.
    pub fn when_saved(&self, then: impl FnOnce() + Send + 'static) {
        self.0.state.lock().when_saved.push(Box::new(then));
        self.wake_when_saved();
    }

    /// Closes all documents, and leaves the saves that are not finished to a process that outlives this one.
    /// This blocks.
    pub fn quit(&self) {
        let open = Vec::from_iter(self.0.state.lock().documents.keys().cloned());
        let (settings, follow_ups) = {
            let mut state = self.0.state.lock();
            (
                state.settings.clone(),
                std::mem::take(&mut state.follow_ups),
            )
        };
        open.iter().for_each(|id| self.close(id));
        let mut unfinished = Vec::new();
        for FollowUp {
            saved,
            ticket,
            unsaved,
        } in follow_ups.into_values()
        {
            ticket.cancel();
            match unsaved {
                Some(text) => self.write(&saved, &text, Modified::Now),
                None => unfinished.push(saved),
            }
        }
        if !unfinished.is_empty() {
            let handed = handover::hand_over(&settings, &unfinished).map_err(Error::because);
            for saved in unfinished {
                let path = saved.path.display();
                let message = handed.as_ref().map_or_else(
                    |cause| saved.give_up(cause),
                    |()| format!("The checks of {path} are not final yet. wavecheck finishes them in the background."),
                );
                self.tell(Severity::Warning, message);
            }
        }
    }

    pub(super) fn after_close(&self, id: &DocumentId, unseen_failure: Option<String>) {
        unseen_failure
            .into_iter()
            .for_each(|failure| self.tell(Severity::Warning, failure));
        let state = self.0.state.lock();
        if let Some(FollowUp {
            saved,
            unsaved: Some(text),
            ..
        }) = state.follow_ups.get(id)
        {
            let (id, saved, text) = (id.clone(), saved.clone(), text.clone());
            self.spawn(Duration::ZERO, move |editor| {
                editor.correct_file(&id, &saved, &text)
            });
        }
    }

    fn follow_up(
        &self,
        id: DocumentId,
        saved: Arc<Saved>,
        setup: Arc<Setup>,
        ticket: Ticket,
        mut tries: Tries,
    ) {
        let known = setup.first.get().and_then(|test| test.as_ref().ok());
        let result = guarded(saved.path.display(), || {
            saved.try_to_correct(&self.engine(), known, &mut tries, &ticket)
        });
        match result {
            _ if ticket.is_cancelled() => {}
            Ok(None) => self.spawn(RETRY, move |editor| {
                editor.follow_up(id, saved, setup, ticket, tries)
            }),
            Ok(Some(correction)) => self.deliver(id, saved, correction),
            Err(cause) => {
                self.tell(Severity::Warning, saved.give_up(&cause));
                self.end_follow_up(&id, &saved);
            }
        }
    }

    fn deliver(&self, id: DocumentId, saved: Arc<Saved>, correction: Correction) {
        let Correction {
            regenerated,
            text,
            failure,
        } = correction;
        let open = self.document(&id, |document| {
            document.unseen_failure = failure
                .clone()
                .map(|failure| (saved.intent.file.clone(), failure));
            document.forget_seen_failure();
            (*document.current.file.text() == saved.text).then(|| document.current.text.clone())
        });
        for message in failure
            .filter(|_| open.is_err())
            .into_iter()
            .chain(regenerated.warning_of_unedited())
        {
            self.tell(Severity::Warning, message);
        }
        let Some(current) = open.ok().flatten().filter(|_| text != saved.text) else {
            return self.correct_file(&id, &saved, &text);
        };
        let editor = self.clone();
        self.apply(
            &current,
            regenerated.generated.edits(),
            move |applied: Result<()>| {
                let mut state = editor.0.state.lock();
                let is_shown = applied.is_ok() && state.documents.contains_key(&id);
                match state
                    .follow_ups
                    .get_mut(&id)
                    .filter(|follow_up| Arc::ptr_eq(&follow_up.saved, &saved))
                {
                    Some(follow_up) if is_shown => {
                        follow_up.unsaved = Some(text);
                        editor.emit(Event::Save(id));
                        drop(state);
                        editor.wake_when_saved();
                    }
                    Some(_) => editor.spawn(Duration::ZERO, move |editor| {
                        editor.correct_file(&id, &saved, &text)
                    }),
                    None => {}
                }
            },
        );
    }

    fn correct_file(&self, id: &DocumentId, saved: &Arc<Saved>, text: &[u8]) {
        let has_edits = self.document(id, |document| *document.current.file.text() != saved.text);
        self.write(
            saved,
            text,
            if has_edits == Ok(true) {
                Modified::AsBefore
            } else {
                Modified::Now
            },
        );
        self.end_follow_up(id, saved);
    }

    fn write(&self, saved: &Saved, text: &[u8], time: Modified) {
        if let Err(cause) = saved.write(text, time) {
            self.tell(Severity::Warning, saved.give_up(&cause));
        }
    }

    fn end_follow_up(&self, id: &DocumentId, saved: &Arc<Saved>) {
        let is_another = |key: &DocumentId, follow_up: &mut FollowUp| {
            key != id || !Arc::ptr_eq(&follow_up.saved, saved)
        };
        self.0.state.lock().follow_ups.retain(is_another);
        self.wake_when_saved();
    }

    fn wake_when_saved(&self) {
        let mut state = self.0.state.lock();
        if state
            .follow_ups
            .values()
            .all(|follow_up| follow_up.unsaved.is_some())
        {
            let waiting = std::mem::take(&mut state.when_saved);
            drop(state);
            waiting.into_iter().for_each(|then| then());
        }
    }
}
