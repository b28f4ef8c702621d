//! Remembers verdicts, so that a test that has not changed costs one read and one hash.

use std::sync::LazyLock;

use wavecheck_runner::{Cancelled, Dependency, Key, Ticket, Verdict};

use crate::{Checked, Test};

/// Another build of wavecheck may judge differently.
static THIS_BUILD: LazyLock<Key> = LazyLock::new(|| Key::of_metadata(["/proc/self/exe"]));

impl Test {
    /// The verdict, from the cache if it is there.
    pub fn verdict(&self, ticket: &Ticket) -> Result<Verdict, Cancelled> {
        if let Some(verdict) = self.known_verdict() {
            return Ok(verdict);
        }
        let checked = self.check(ticket)?;
        self.remember_verdict(&checked);
        Ok(checked.verdict())
    }

    /// Never a failure: one of those needs its diagnostics, so it is checked again.
    pub fn known_verdict(&self) -> Option<Verdict> {
        let record = self.runner().config().cache.get(self.verdict_key())?;
        let (verdict, dependencies): (Verdict, Vec<Dependency>) =
            serde_json::from_slice(&record).ok()?;
        dependencies
            .iter()
            .all(Dependency::is_current)
            .then_some(verdict)
    }

    pub fn remember_verdict(&self, checked: &Checked) {
        let outcome = &checked.outcome;
        if outcome.is_repeatable
            && !outcome.verdict.is_failure()
            && let Ok(record) = serde_json::to_vec(&(outcome.verdict, &outcome.dependencies))
        {
            self.runner().config().cache.put(self.verdict_key(), record);
        }
    }

    fn verdict_key(&self) -> Key {
        let runner = self.runner();
        Key::of(&(
            "verdict",
            *THIS_BUILD,
            runner.identity(),
            &runner.config().tools,
            self.source.path(),
            self.source.text(),
        ))
    }
}
