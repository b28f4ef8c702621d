//! Answers a save or formatting with new checks, and says what it has left alone.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use wavecheck_check::{NotRegenerated, Severity};
use wavecheck_script::Edit;

use super::request::Reply;
use super::revision::Revision;
use super::{Answer, DocumentId, Editor, Event, Request, Snapshot, TextId};
use crate::save::{Intent, Regenerated};
use crate::{Error, Result, UpdateOnSave};

/// Neovim waits 1 s for `willSaveWaitUntil`, and VS Code stops asking a server that is late four times.
const SAVE_BUDGET: Duration = Duration::from_millis(650);

/// A save waits for whole compiles that are expected to take less than this.
const QUICK_COMPILE: Duration = Duration::from_millis(300);

const PREVIEW: &str = "Preview";
const REGENERATE: &str = "Regenerate";

impl Editor {
    /// The edits for a manual save. If they take too long, there are none, and they follow the save.
    pub fn before_save(
        &self,
        text: &TextId,
        reply: impl FnOnce(Vec<Edit>) + Send + 'static,
    ) -> Request {
        // An error would count against the server, and could hold up the save.
        let reply = Reply::new(|edits: Result<_>| reply(edits.unwrap_or_default()));
        let late = reply.clone();
        self.spawn(SAVE_BUDGET, move |_| late.send(Ok(Vec::new())));
        self.ask_for_checks(text, true, move |edits| reply.send(edits))
    }

    /// An automatic save neither regenerates, nor completes an earlier request to.
    pub fn before_automatic_save(&self, id: &DocumentId) {
        let _ = self.document(id, |document| document.intent = None);
    }

    /// The edits that a save would make, as soon as slices give them.
    pub fn format(
        &self,
        text: &TextId,
        reply: impl FnOnce(Result<Vec<Edit>>) + Send + 'static,
    ) -> Request {
        self.ask_for_checks(text, false, reply)
    }

    /// `None` if saves regenerate nothing.
    pub(super) fn intent(&self, text: &TextId) -> Option<Arc<Intent>> {
        let policy = Some(self.0.state.lock().settings.update_on_save)
            .filter(|&policy| policy != UpdateOnSave::Off)?;
        let intent = self.document_at(text, |document| {
            let revision = &document.current;
            Intent::new(
                revision.setup.path.clone(),
                revision.file.clone(),
                document.history.clone(),
                policy,
            )
        });
        intent.ok().map(Arc::new)
    }

    fn ask_for_checks(
        &self,
        text: &TextId,
        prefers_whole: bool,
        reply: impl FnOnce(Result<Vec<Edit>>) + Send + 'static,
    ) -> Request {
        let intent = self.intent(text);
        let _ = self.document_at(text, |document| {
            document.intent = intent.clone().map(|intent| (text.clone(), intent))
        });
        let (editor, has_looked) = (self.clone(), AtomicBool::new(false));
        let work = move |snapshot: &Snapshot| {
            let mut revision = snapshot.revision.clone();
            // What a killed compile or another build gave must not be written, and deserves another try.
            if !has_looked.swap(true, Ordering::Relaxed) {
                let is_outdated = revision.setup.is_outdated(true) || revision.has_changed_inputs();
                if is_outdated || revision.may_be_accident() {
                    editor.restart(&revision, is_outdated);
                    return Err(Error::Outdated);
                }
            }
            let Some(intent) = &intent else {
                return Ok(Vec::new());
            };
            intent.prepare();
            if prefers_whole && snapshot.whole_time < QUICK_COMPILE && revision.test().is_ok() {
                revision = editor.confirm(
                    &revision,
                    &editor.document_at(&revision.text, |document| document.ticket.clone())?,
                )?;
            }
            let regenerated = plan(&revision, intent)?;
            // Once the save has gone through without them, these edits are nobody's.
            if let Some(warning) = regenerated
                .warning_of_unedited()
                .filter(|_| !snapshot.ticket.is_cancelled())
            {
                editor.tell(Severity::Warning, warning);
            }
            let (edits, intent) = (regenerated.generated.edits(), intent.clone());
            editor.spawn(Duration::ZERO, move |editor| {
                drop(editor.report_withheld(&revision, &intent, &regenerated))
            });
            Ok(edits)
        };
        self.request(text, work, reply)
    }

    /// One notice for the failing functions that a save has left alone, unless the last save left the same.
    fn report_withheld(
        &self,
        revision: &Revision,
        intent: &Intent,
        regenerated: &Regenerated,
    ) -> Result<()> {
        let withheld = regenerated.failing_withheld(revision.test()?, &revision.analyze()?.checked);
        let (id, names) = (
            revision.text.document.clone(),
            withheld.as_ref().map(|withheld| withheld.names.clone()),
        );
        let is_known = self.document(&id, |document| {
            std::mem::replace(&mut document.withheld, names.clone()) == names
        })?;
        intent
            .is_reported
            .store(withheld.is_some(), Ordering::Relaxed);
        let Some(message) = withheld
            .filter(|_| !is_known)
            .map(|withheld| withheld.message)
        else {
            return Ok(());
        };
        let editor = self.clone();
        self.emit(Event::Question {
            severity: Severity::Warning,
            message: message.clone(),
            choices: &[PREVIEW, REGENERATE],
            answer: Box::new(move |answer| match answer {
                Answer::Chosen(PREVIEW) => editor.emit(Event::Preview(id)),
                Answer::Chosen(_) => editor.regenerate_unasked(&id),
                Answer::Dismissed => {}
                Answer::NotAsked => editor.tell(
                    Severity::Warning,
                    message + " The action \"Regenerate all checks\" accepts the change.",
                ),
            }),
        });
        Ok(())
    }

    /// [`Editor::regenerate`] with no request to answer.
    fn regenerate_unasked(&self, id: &DocumentId) {
        let editor = self.clone();
        let complain = move |result: Result<()>| {
            if let Err(cause) = result {
                editor.tell(Severity::Warning, format!("Not regenerated: {cause}"));
            }
        };
        match self.document(id, |document| document.current.text.clone()) {
            Ok(text) => self.regenerate(&text, None, complain).detach(),
            Err(cause) => complain(Err(cause)),
        }
    }
}

/// What a save changes in `revision`. Where that is nothing because of an error, the diagnostics give the reason.
pub(super) fn plan(revision: &Revision, intent: &Intent) -> Result<Regenerated> {
    let (Ok(test), Ok(all)) = (revision.test(), revision.regeneration()) else {
        return Ok(Regenerated::default());
    };
    match all
        .as_ref()
        .map_err(Clone::clone)
        .and_then(|all| intent.scope(all).regenerate(test, all, &revision.ticket))
    {
        Err(NotRegenerated::Cancelled) => Err(Error::Outdated),
        result => Ok(result.unwrap_or_default()),
    }
}
