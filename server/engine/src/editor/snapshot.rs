//! A document at one moment, and the questions that it answers.

use std::cell::LazyCell;
use std::ops::Range;
use std::sync::Arc;
use std::time::Duration;

use wavecheck_changes::{Difference, Trend};
use wavecheck_check::{CompilingRun, Diagnostic};
use wavecheck_insight::{self as insight, Insight, Lens, ProbeCache, Probes, Results};
use wavecheck_navigation::{
    self as navigation, Completions, DocumentSymbol, Fold, Occurrence, RenameError, SemanticToken,
    Vocabulary,
};
use wavecheck_review::{Finding, Linter, Selection};
use wavecheck_runner::{Priority, Ticket};
use wavecheck_script::Edit;
use wavecheck_testfile::TestFile;

use super::actions::{GENERATE, lacks_checks};
use super::revision::{Analysis, Revision};
use crate::tables::Tables;
use crate::{Error, Result};

pub struct Snapshot {
    pub(super) revision: Arc<Revision>,
    pub(super) is_settled: bool,
    pub(super) last_good: Option<Arc<Revision>>,
    pub(super) whole_time: Duration,
    pub(super) linter: Arc<Linter>,
    pub(super) selection: Selection,
    pub(super) probes: Arc<ProbeCache>,
    pub(super) ticket: Ticket,
}

/// What needs no results, for [`super::Editor::read`].
impl Snapshot {
    pub fn file(&self) -> &TestFile {
        &self.revision.file
    }

    pub fn definition(&self, offset: usize) -> Vec<Range<usize>> {
        navigation::definition(self.file(), offset)
    }

    pub fn references(&self, offset: usize) -> Vec<Occurrence> {
        navigation::references(self.file(), offset)
    }

    pub fn symbols(&self) -> Vec<DocumentSymbol> {
        navigation::document_symbols(self.file())
    }

    pub fn folds(&self) -> Vec<Fold> {
        navigation::folds(self.file())
    }

    pub fn tokens(&self, span: Range<usize>) -> Vec<SemanticToken> {
        navigation::semantic_tokens(self.file(), span)
    }

    pub fn runs(&self) -> Vec<CompilingRun> {
        let is_bare = self.file().script().runs().is_empty();
        let implied = is_bare
            .then(|| self.revision.test().ok()?.implied(&self.ticket))
            .flatten();
        wavecheck_check::compiling_runs(implied.as_ref().map_or(self.file(), |it| it.test.file()))
    }

    pub fn prepare_rename(&self, offset: usize) -> Result<Option<Range<usize>>> {
        if_named(navigation::prepare_rename(self.file(), offset))
    }

    pub fn completions(&self, offset: usize) -> Completions {
        let vocabulary = LazyCell::new(|| {
            // The next keystroke must not cancel it, or it would never be there for someone who is typing.
            let ticket = Ticket::new(Priority::Foreground);
            let test = self.revision.test().ok();
            let known = test.and_then(|test| self.probes.vocabulary(test.runner(), &ticket).ok());
            Vocabulary::clone(&known.unwrap_or_default())
        });
        navigation::machine_completions(self.file(), offset, Tables::of(self.file()))
            .unwrap_or_else(|| navigation::completions(self.file(), offset, vocabulary))
    }
}

/// What needs results, for [`super::Editor::request`].
impl Snapshot {
    pub fn rename(&self, offset: usize, name: &str) -> Result<Option<Vec<Edit>>> {
        let edits = if_named(navigation::rename(self.file(), offset, name))?;
        if let (Some(edits), Ok(test)) = (&edits, self.revision.test())
            && let Err(harm) = test.sliced().admit(edits, &self.ticket)?
        {
            return Err(Error::Because(format!("not renamed, as {harm}")));
        }
        Ok(edits)
    }

    pub fn lenses(&self) -> Result<Vec<Lens>> {
        if !self.has_compiler()? {
            return Ok(Vec::new());
        }
        let good = self.latest(Probes::cached_only(&self.probes))?.results;
        let generated = self.revision.regeneration()?.as_ref().ok();
        let mut lenses = insight::lenses(&self.analysis()?.results, good, generated);
        for lens in &mut lenses {
            if let insight::Action::Regenerate { .. } = lens.action
                && let Some(change) =
                    generated.and_then(|generated| generated.change_at(lens.range.start))
            {
                lens.title += &figures(wavecheck_changes::differences(change, &[self.file()]));
            }
        }
        Ok(lenses)
    }

    /// [`Error::Outdated`] until it is there.
    pub(super) fn analysis(&self) -> Result<&Analysis> {
        self.revision.analysis().unwrap_or(Err(Error::Outdated))
    }

    /// [`Error::Outdated`] until the analysis has ended.
    pub(super) fn has_compiler(&self) -> Result<bool> {
        self.revision
            .analysis()
            .ok_or(Error::Outdated)
            .map(|_| self.revision.test().is_ok())
    }

    pub(super) fn findings(&self) -> Result<Arc<[Finding]>> {
        self.revision.findings(&self.linter, &self.selection)
    }

    pub(super) fn diagnostics(&self) -> Result<Vec<Diagnostic>> {
        let mut all = wavecheck_review::combine(&self.analysis()?.diagnostics, &self.findings()?);
        if all.iter().any(lacks_checks) && self.first_checks()?.is_some() {
            for diagnostic in all.iter_mut().filter(|it| lacks_checks(it)) {
                diagnostic.message += &format!("; the quick fix \"{GENERATE}\" writes them");
            }
        }
        Ok(all)
    }

    /// The current results or, while the code is broken, the last good ones.
    pub(super) fn latest<'a>(&'a self, probes: Probes<'a>) -> Result<Insight<'a>> {
        let current = &self.analysis()?.results;
        let good = self.last_good().filter(|_| !current.compiled());
        Ok(Insight {
            file: self.file(),
            results: good.unwrap_or(current),
            is_stale: good.is_some(),
            probes,
        })
    }

    pub(super) fn last_good(&self) -> Option<&Results> {
        Some(&self.last_good.as_ref()?.analysis()?.ok()?.results)
    }
}

fn if_named<T>(result: Result<T, RenameError>) -> Result<Option<T>> {
    match result {
        Err(RenameError::NoName) => Ok(None),
        result => result.map(Some).map_err(Error::because),
    }
}

/// What regenerating would do to a function's figures, for the end of a lens's title.
fn figures(mut differences: Vec<Difference>) -> String {
    differences.retain(|difference| {
        difference.old != difference.new
            || difference.trend == Trend::Renumbered
            || !difference.attention.is_empty()
    });
    match differences.as_slice() {
        [] => String::new(),
        [only] => format!(" ({}: {only})", only.prefix),
        [worst, others @ ..] => format!(" ({}: {worst}; {} more)", worst.prefix, others.len()),
    }
}
