//! Keeps each document on the right compiler as settings, consent and the user's build change.

use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use wavecheck_check::{Severity, Test};
use wavecheck_runner::Consent;

use super::revision::Revision;
use super::{Answer, Editor, Event, Snapshot};
use crate::{Engine, Offer, Settings, slow};

const USE_BUILD: &str = "Use this build";

/// An `llc` that is a script is run at one poll in this many, to see whether it has switched builds.
const POLLS_FOR_A_PROBE: u32 = 3;

impl Editor {
    pub fn configure(&self, settings: Settings) {
        let mut state = self.0.state.lock();
        let old = std::mem::replace(&mut state.settings, Arc::new(settings.clone()));
        if (&old.llvm_bin, &old.folders, &old.tools)
            != (&settings.llvm_bin, &settings.folders, &settings.tools)
        {
            state.engine = Arc::new(Engine::for_editor(settings));
        } else if old.disabled_lints == settings.disabled_lints {
            return;
        }
        drop(state);
        self.revisions()
            .iter()
            .for_each(|revision| self.restart(revision, true));
    }

    /// The compilers that could serve the document.
    pub fn offers(&self, snapshot: &Snapshot) -> Vec<Offer> {
        self.engine().offers(&snapshot.revision.setup.path)
    }

    fn revisions(&self) -> Vec<Arc<Revision>> {
        let state = self.0.state.lock();
        state
            .documents
            .values()
            .map(|document| document.current.clone())
            .collect()
    }

    /// Checks a document again, and if `chooses`, with the compiler that would be chosen now.
    pub(super) fn restart(&self, revision: &Revision, chooses: bool) {
        let (id, engine) = (&revision.text.document, chooses.then(|| self.engine()));
        let _ = self.document(id, |document| document.restart(engine));
        self.analyze_after(id, Duration::ZERO);
    }

    /// Checks a document again when its compiler, or a file that it reads, has changed. Names compiles that hang.
    pub(super) fn watch(&self, polls: u32) {
        for (path, message) in slow::jobs(&self.engine()) {
            let mut state = self.0.state.lock();
            let mut documents = state
                .documents
                .values_mut()
                .filter(|document| document.current.setup.path == path);
            if documents.any(|document| {
                !document.is_settled && !std::mem::replace(&mut document.is_named_as_slow, true)
            }) {
                self.tell(Severity::Warning, message);
            }
        }
        let probes = polls.is_multiple_of(POLLS_FOR_A_PROBE);
        self.expire_verdicts(probes);
        for revision in self.revisions() {
            if revision.setup.is_outdated(probes) || revision.has_changed_inputs() {
                self.restart(&revision, true);
            }
        }
        self.spawn(slow::POLL, move |editor| {
            editor.watch(polls.wrapping_add(1))
        });
    }

    /// Asks for consent to a build that was found, or says why nothing will be rewritten. Each happens once.
    pub(super) fn introduce_compiler(&self, test: &Test) {
        let is_news = |message: &String| self.0.state.lock().told.insert(message.clone());
        let Some(build) = test.compiler().awaiting_consent().map(PathBuf::from) else {
            let notice = test.compiler().foreign_notice().filter(is_news);
            return notice
                .into_iter()
                .for_each(|notice| self.tell(Severity::Warning, notice));
        };
        let message = format!(
            "Check this checkout's tests with its LLVM build? wavecheck would run the programs in {build:?}."
        );
        if is_news(&message) {
            let editor = self.clone();
            self.emit(Event::Question {
                severity: Severity::Information,
                message,
                choices: &[USE_BUILD, "Never"],
                answer: Box::new(move |answer| {
                    editor.spawn(Duration::ZERO, move |editor| {
                        editor.take_consent(build, answer)
                    })
                }),
            });
        }
    }

    fn take_consent(&self, build: PathBuf, answer: Answer) {
        let Answer::Chosen(choice) = answer else {
            let advice = format!(
                "To check this checkout's tests with its own build, set llvmBin to {build:?}."
            );
            return self.tell(Severity::Information, advice);
        };
        if let Err(error) = Consent::for_user().remember(&build, choice == USE_BUILD) {
            self.tell(
                Severity::Error,
                format!("wavecheck cannot store your answer: {error}"),
            );
        }
        for revision in self.revisions() {
            if revision
                .test()
                .is_ok_and(|test| test.compiler().awaiting_consent().is_some())
            {
                self.restart(&revision, true);
            }
        }
    }
}
