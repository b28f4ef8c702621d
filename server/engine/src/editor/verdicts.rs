//! Knows which compiler gave each verdict that the client has, so as to say when those no longer hold.

use std::collections::HashSet;
use std::sync::Arc;

use wavecheck_check::{Compiler, Test};

use super::{DocumentId, Editor, Event};
use crate::Engine;

/// The tests that one compiler has judged, open or not.
pub(super) struct Judged {
    engine: Arc<Engine>,
    compiler: Arc<Compiler>,
    tests: HashSet<DocumentId>,
}

impl Editor {
    pub(super) fn note_verdict(&self, id: &DocumentId, test: &Test, engine: Arc<Engine>) {
        let compiler = test.compiler();
        // A compiler's identity is found once, here, and so not under the lock.
        let name = |compiler: &Compiler| (compiler.runner().identity(), compiler.reason());
        let ours = name(compiler);
        let all = &mut self.0.state.lock().judged;
        all.retain_mut(|judged| !judged.tests.remove(id) || !judged.tests.is_empty());
        let is_same = |judged: &&mut Judged| {
            Arc::ptr_eq(&judged.engine, &engine) && name(&judged.compiler) == ours
        };
        match all.iter_mut().find(is_same) {
            Some(judged) => drop(judged.tests.insert(id.clone())),
            None => all.push(Judged {
                engine,
                compiler: Arc::new(compiler.clone()),
                tests: [id.clone()].into(),
            }),
        }
    }

    /// `probes` also runs an `llc` that is a script.
    pub(super) fn expire_verdicts(&self, probes: bool) {
        let compilers = |all: &[Judged]| Vec::from_iter(all.iter().map(|it| it.compiler.clone()));
        let mut changed = compilers(&self.0.state.lock().judged);
        changed.retain(|compiler| match probes {
            true => !compiler.probe_is_current(),
            false => !compiler.is_current(),
        });
        let state = &mut *self.0.state.lock();
        let expired = state.judged.extract_if(.., |judged| {
            !Arc::ptr_eq(&judged.engine, &state.engine)
                || changed.iter().any(|it| Arc::ptr_eq(it, &judged.compiler))
        });
        let tests = Vec::from_iter(expired.flat_map(|judged| judged.tests));
        if !tests.is_empty() {
            self.emit(Event::Outdated(tests));
        }
    }
}
