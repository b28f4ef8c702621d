//! Compares a test's output with that of a baseline, and keeps the user's baseline.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use wavecheck_check::{Compiler, Test};
use wavecheck_insight::{Builds, Explanation, Question, Results, ViewError};
use wavecheck_runner::{Baseline, Manifest, Ticket};

use crate::check::judge;
use crate::{Engine, Error, Result};

/// The user's baseline as it is on disk.
pub struct SavedBaseline {
    pub directory: PathBuf,
    pub manifest: Manifest,
}

impl SavedBaseline {
    pub fn read() -> Result<SavedBaseline> {
        let baseline = Baseline::for_user().map_err(Error::because)?;
        Ok(SavedBaseline {
            manifest: baseline.manifest().map_err(Error::because)?,
            directory: baseline.directory().to_owned(),
        })
    }

    /// Whether there was one to remove.
    pub fn clear() -> Result<bool> {
        (Baseline::for_user().and_then(|baseline| baseline.clear())).map_err(Error::because)
    }

    /// Says so if the copy will not survive a rebuild.
    pub fn warning(&self) -> Option<String> {
        let first = self.manifest.borrowed.keys().next()?;
        Some(format!(
            "the baseline still uses {} where it is, and will be refused once that changes; to avoid that, save the directory that holds the real `llc`",
            first.display()
        ))
    }
}

impl Engine {
    /// Keeps a copy of the build that serves `path`, which is a test or a directory.
    pub fn save_baseline(&self, path: &Path) -> Result<SavedBaseline> {
        let baseline = Baseline::for_user().map_err(Error::because)?;
        baseline.save(self.compiler(path)?.runner().toolchain())?;
        SavedBaseline::read()
    }
}

/// In a directory, only what fails is explained.
pub(crate) fn explain(
    test: &Test,
    is_named: bool,
    baseline: &Compiler,
    question: &Question,
    ticket: &Ticket,
) -> Result<Vec<Explanation>> {
    if !is_named && !judge(test, ticket)?.verdict.is_failure() {
        return Ok(Vec::new());
    }
    let question = Question {
        only_failing: !is_named,
        ..question.clone()
    };
    let explained = compare(test, baseline, ticket, |builds| {
        match builds.explain(&question) {
            Err(ViewError::NoSuchFunction(_)) if !is_named => Ok(Vec::new()),
            explained => explained,
        }
    });
    explained.map_err(|error| match error {
        Error::Because(cause) => Error::Because(format!("{}: {cause}", test.path().display())),
        error => error,
    })
}

pub(crate) fn compare<T>(
    test: &Test,
    baseline: &Compiler,
    ticket: &Ticket,
    ask: impl FnOnce(Builds) -> Result<T, ViewError>,
) -> Result<T> {
    let results = |test: Test| {
        let checked = Arc::new(test.check(ticket)?);
        Ok::<_, Error>(Results::new(test, checked))
    };
    let earlier = Test::new(test.path(), test.file().clone(), baseline.clone());
    Ok(ask(Builds {
        current: &results(test.whole())?,
        baseline: &results(earlier)?,
        ticket,
    })?)
}
