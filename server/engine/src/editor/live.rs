//! Analyzes each new revision and tells the client what came of it. In the next pause a whole compile confirms it.

use std::sync::atomic::Ordering;
use std::sync::{Arc, Weak};
use std::time::Duration;

use wavecheck_check::{Diagnostic, Severity};
use wavecheck_review::Effort;
use wavecheck_runner::{Priority, Ticket, Verdict};
use wavecheck_testfile::line_at;

use super::revision::Revision;
use super::{CompilerStatus, Document, DocumentId, Editor, Event, Snapshot};
use crate::error::guarded;
use crate::{Error, Result};

/// Edits closer together than this are one burst of typing, and only the first and the last are compiled.
/// A request that needs results does not wait for it.
pub(super) const TYPING_PAUSE: Duration = Duration::from_millis(40);

/// Work that ends sooner is not announced, as that would only flicker.
const NOTICEABLE: Duration = Duration::from_millis(300);

/// Whole compiles and proofs start once the user has not typed for this long.
const PAUSE: Duration = Duration::from_millis(500);

/// The compiler time that one proof may take. With a debug build, few are within it.
const PROOF_BUDGET: Duration = Duration::from_secs(5);

/// How often an analysis starts over, unseen, because a tool was killed or could not start.
const MOST_RETRIES: usize = 2;

impl Editor {
    /// Analyzes the current revision after `delay`, if it is still the current one then.
    pub(super) fn analyze_after(&self, id: &DocumentId, delay: Duration) {
        if let Ok(revision) = self.document(id, |document| document.current.clone()) {
            self.while_current(&revision, delay, |editor, revision| {
                editor.analyze(&revision.text.document)
            });
        }
    }

    /// Runs `task` after `delay`, if `revision` is still the current one. One that is overtaken is not kept alive.
    fn while_current(
        &self,
        revision: &Arc<Revision>,
        delay: Duration,
        task: impl FnOnce(&Editor, &Arc<Revision>) + Send + 'static,
    ) {
        let revision = Arc::downgrade(revision);
        self.spawn(delay, move |editor| {
            if let Some(revision) = Weak::upgrade(&revision)
                .filter(|revision| editor.if_current(revision, |_| ()).is_ok())
            {
                task(editor, &revision);
            }
        });
    }

    pub(super) fn if_current<T>(
        &self,
        revision: &Arc<Revision>,
        use_it: impl FnOnce(&mut Document) -> T,
    ) -> Result<T> {
        let is_current = |document: &Document| Arc::ptr_eq(&document.current, revision);
        let result = self.document_at(&revision.text, |document| {
            is_current(document).then(|| use_it(document))
        });
        result?.ok_or(Error::Outdated)
    }

    /// However many revisions share a slow compile, only one task waits for it, and then goes on to the latest.
    fn analyze(&self, id: &DocumentId) {
        let take_turn = |document: &mut Document| {
            let is_due =
                !document.is_settled && !document.is_analyzing.swap(true, Ordering::Relaxed);
            is_due.then(|| (document.current.clone(), document.is_analyzing.clone()))
        };
        let mut retries = 0..MOST_RETRIES;
        while let Ok(Some((revision, is_analyzing))) = self.document(id, take_turn) {
            self.while_current(&revision, NOTICEABLE, Editor::announce_work);
            let _ = revision.test().map(|test| self.introduce_compiler(test));
            let _ = revision.analyze();
            let accident = revision
                .known_test()
                .and_then(|test| test.provenance().accident());
            if accident.is_some_and(|accident| accident.is_interruption) && retries.next().is_some()
            {
                let engine = revision.setup.is_outdated(false).then(|| self.engine());
                if self
                    .if_current(&revision, |document| document.restart(engine))
                    .is_ok()
                {
                    continue;
                }
            }
            self.settle(&revision);
            is_analyzing.store(false, Ordering::Relaxed);
            if revision.ticket.is_cancelled() {
                return;
            }
        }
    }

    fn announce_work(&self, revision: &Arc<Revision>) {
        let known = revision
            .known_test()
            .filter(|test| test.runner().toolchain().is_version_known());
        let event = Event::Status {
            text: revision.text.clone(),
            compiler: known.map(|_| compiler_status(revision)),
            verdict: None,
        };
        let _ = self.if_current(revision, |document| {
            (!document.is_settled).then(|| self.emit(event))
        });
    }

    /// Gives the client the results of `revision`, if that is the current one, and lets the waiting requests go on.
    fn settle(&self, revision: &Arc<Revision>) {
        let Ok(diagnostics) = self.diagnostics(revision) else {
            return;
        };
        let checked = revision.analyze().map(|analysis| &analysis.checked);
        let status = Event::Status {
            text: revision.text.clone(),
            compiler: Some(compiler_status(revision)),
            verdict: Some(
                checked
                    .as_ref()
                    .map_or(Verdict::Unresolved, |checked| checked.verdict()),
            ),
        };
        if let Some(test) = revision.known_test() {
            self.note_verdict(&revision.text.document, test, revision.setup.engine.clone());
        }
        let waiting = self.if_current(revision, |document| {
            document.remember(revision);
            (document.is_settled, document.is_named_as_slow) = (true, false);
            document.forget_seen_failure();
            self.publish(revision, diagnostics);
            self.emit(status);
            std::mem::take(&mut document.waiting)
        });
        waiting.into_iter().flatten().for_each(|request| request());
        self.plan_pause(revision);
    }

    fn plan_pause(&self, revision: &Arc<Revision>) {
        // Compilers that load would slow the answers to what an editor asks right after new results.
        self.while_current(revision, TYPING_PAUSE, |editor, revision| {
            drop(editor.prepare_for_edits(revision))
        });
        self.while_current(revision, PAUSE, |editor, revision| {
            drop(editor.use_pause(revision))
        });
    }

    /// All that is to be shown for `revision`, with the findings so far.
    fn diagnostics(&self, revision: &Arc<Revision>) -> Result<Vec<Diagnostic>> {
        let snapshot = self.snapshot_of(revision)?;
        match guarded(revision.setup.path.display(), || snapshot.diagnostics()) {
            Err(Error::Because(cause)) => {
                let first_line = line_at(revision.file.text(), 0);
                Ok(vec![Diagnostic::new(
                    Severity::Error,
                    "not-checked",
                    first_line,
                    cause,
                )])
            }
            result => result,
        }
    }

    fn snapshot_of(&self, revision: &Arc<Revision>) -> Result<Snapshot> {
        let snapshot = self.snapshot(&revision.text, None)?;
        Arc::ptr_eq(&snapshot.revision, revision)
            .then_some(snapshot)
            .ok_or(Error::Outdated)
    }

    fn publish(&self, revision: &Revision, diagnostics: Vec<Diagnostic>) {
        self.emit(Event::Diagnostics {
            text: revision.text.clone(),
            diagnostics,
        });
    }

    /// Does ahead of time what the next edit would otherwise wait for.
    fn prepare_for_edits(&self, revision: &Arc<Revision>) -> Result<()> {
        let (test, analysis) = (revision.test()?, revision.analyze()?);
        test.runner().toolchain().warm();
        test.incremental().prepare(test.file());
        // Only a test whose code has been edited has this priority. One that is just read needs no compilers waiting.
        if self.if_current(revision, |document| document.ticket.priority())? == Priority::Cursor {
            test.runner()
                .stand_by(analysis.checked.compiles().map(|(_, stage)| &stage.job));
        }
        Ok(())
    }

    fn use_pause(&self, revision: &Arc<Revision>) -> Result<()> {
        let pause = self.if_current(revision, |document| document.pause.clone())?;
        if revision.analyze()?.is_spliced {
            // The proofs get their turn in the pause of the revision that takes this one's place.
            return self.confirm(revision, &pause).map(drop);
        }
        let snapshot = self.snapshot_of(revision)?;
        let known = snapshot.findings()?;
        if revision.lint(
            &snapshot.linter,
            &snapshot.selection,
            Effort::Within(PROOF_BUDGET),
            &pause,
        )? != known
        {
            let diagnostics = self.diagnostics(revision)?;
            self.if_current(revision, |_| self.publish(revision, diagnostics))?;
        }
        Ok(())
    }

    /// The revision whose results come from whole compiles. It takes the place of a spliced one.
    pub(super) fn confirm(
        &self,
        revision: &Arc<Revision>,
        ticket: &Ticket,
    ) -> Result<Arc<Revision>> {
        let spliced = revision.analyze()?;
        if !spliced.is_spliced {
            return Ok(revision.clone());
        }
        let test = revision.test()?;
        // A guard that fails ends slicing by itself, and the whole compile below corrects the results.
        let _ = test.incremental().run_guards(test.runner(), ticket);
        let is_sound = |whole: &Revision| {
            whole
                .test()
                .is_ok_and(|test| test.provenance().accident().is_none())
        };
        let mut whole = revision.whole(ticket);
        for _ in 0..MOST_RETRIES {
            whole.analyze()?;
            if !is_sound(&whole) {
                whole = revision.whole(ticket);
            }
        }
        let exact = whole.analyze()?;
        let edits =
            |revision: &Revision| Some(revision.regeneration().ok()?.as_ref().ok()?.edits());
        let agrees = exact.checked.verdict() == spliced.checked.verdict()
            && exact.diagnostics == spliced.diagnostics
            && edits(&whole) == edits(revision);
        // A slice of broken code stops at its own first error, which says nothing against slices.
        if !agrees && is_sound(&whole) && (exact.checked.compiled() || spliced.checked.compiled()) {
            tracing::warn!(
                "{}: a whole compile contradicts the slices, so it is compiled whole from now on",
                test.name()
            );
            test.incremental().distrust();
        }
        let adopted = self.if_current(revision, |document| {
            document.current = whole.clone();
            document.remember(&whole);
            document.is_settled
        });
        match adopted {
            Ok(true) if agrees => self.plan_pause(&whole),
            Ok(_) => self.settle(&whole),
            Err(_) => {}
        }
        Ok(whole)
    }
}

fn compiler_status(revision: &Revision) -> CompilerStatus {
    let (label, reason) = match revision.test() {
        Ok(test) => (test.compiler().label(), test.compiler().reason()),
        Err(cause) => ("no compiler".to_owned(), cause.to_string()),
    };
    CompilerStatus { label, reason }
}
