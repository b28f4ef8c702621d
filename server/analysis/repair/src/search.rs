//! Mends failures from the top of a test down, matching after each mend. It compiles nothing.

use std::collections::VecDeque;
use std::path::Path;

use bstr::ByteSlice;
use wavecheck_check::{Matching, Test};
use wavecheck_filecheck::{self as filecheck, CheckFailure};
use wavecheck_generate::Rewrite;
use wavecheck_runner::{Cancelled, SCRATCH, Ticket};
use wavecheck_script::OffsetMap;
use wavecheck_testfile::TestFile;

use crate::mends::{Mend, mends};

/// A mend may turn out wrong only at the next few failures. The search goes back that far, and this often.
const FURTHEST_BACK: usize = 4;
const MOST_DEAD_ENDS: usize = 24;

/// A version of the test on the way to its repair.
#[derive(Clone)]
pub(crate) struct Attempt {
    pub rewrite: Rewrite,
    pub summaries: Vec<String>,
    /// For each matching, its topmost failure.
    firsts: Vec<Option<CheckFailure>>,
    failures: usize,
}

pub(crate) struct Search<'a> {
    pub test: &'a Test,
    pub matchings: &'a [&'a Matching],
    pub ticket: &'a Ticket,
}

impl Search<'_> {
    /// A version that every matching passes, or else the one that got furthest.
    pub fn run(&self, rewrite: Rewrite, summaries: Vec<String>) -> Result<Attempt, Cancelled> {
        let mut furthest = Attempt {
            rewrite,
            summaries,
            firsts: Vec::new(),
            failures: 0,
        };
        let mut choices = VecDeque::from([Vec::from_iter(self.matched(furthest.clone()))]);
        let mut dead_ends = 0;
        while let Some(untried) = choices.back_mut().filter(|_| dead_ends < MOST_DEAD_ENDS) {
            let Some(attempt) = untried.pop() else {
                choices.pop_back();
                dead_ends += 1;
                continue;
            };
            if attempt.failures == 0 {
                return Ok(attempt);
            }
            choices.push_back(self.successors(&attempt)?);
            if choices.len() > FURTHEST_BACK {
                choices.pop_front();
            }
            if attempt.summaries.len() > furthest.summaries.len() {
                furthest = attempt;
            }
        }
        Ok(furthest)
    }

    /// The versions that get past the topmost failure, the most promising last.
    fn successors(&self, attempt: &Attempt) -> Result<Vec<Attempt>, Cancelled> {
        let failing = (attempt.firsts.iter().enumerate())
            .filter_map(|(index, first)| Some((index, first.as_ref()?)));
        let Some((index, failure)) = failing.min_by_key(|(_, failure)| start(failure)) else {
            return Ok(Vec::new());
        };
        let mut successors = Vec::new();
        for mend in mends(attempt.rewrite.file(), self.matchings[index], failure) {
            if self.ticket.is_cancelled() {
                return Err(Cancelled);
            }
            let mut next = attempt.clone();
            next.rewrite.edit(&mend.edits);
            if !self.is_portable(&mend, next.rewrite.file()) {
                continue;
            }
            let next = self.matched(next);
            if let Some(mut next) = next.filter(|next| is_progress(attempt, next, index, &mend)) {
                next.summaries.push(mend.summary);
                successors.push(((next.failures, mend.cost), next));
            }
        }
        successors.sort_by_key(|(rank, _)| *rank);
        Ok(successors.into_iter().rev().map(|(_, it)| it).collect())
    }

    /// Output may hold this machine's paths, which no other has, or words that lit would take for its own.
    fn is_portable(&self, mend: &Mend, mended: &TestFile) -> bool {
        let directory = std::path::absolute(self.test.path()).unwrap_or_default();
        let directory = directory.parent().filter(|it| it.parent().is_some());
        let places = directory.into_iter().chain([Path::new(SCRATCH)]);
        let mut places = places.map(|it| it.as_os_str().as_encoded_bytes());
        !places.any(|place| mend.edits.iter().any(|edit| edit.text.contains_str(place)))
            && mended.script().run_lines() == self.test.file().script().run_lines()
    }

    /// `None` if FileCheck rejects the checks.
    fn matched(&self, mut attempt: Attempt) -> Option<Attempt> {
        let (text, memo) = (attempt.rewrite.file().text(), self.test.filecheck_memo());
        (attempt.firsts, attempt.failures) = (Vec::new(), 0);
        for Matching { options, input, .. } in self.matchings {
            let report = Some(filecheck::check(options, text, input, memo));
            let failures = report.filter(|it| it.errors.is_empty())?.failures;
            attempt.failures += failures.len();
            attempt.firsts.push(failures.into_iter().min_by_key(start));
        }
        Some(attempt)
    }
}

fn start(failure: &CheckFailure) -> usize {
    failure.directive.range.start
}

/// Whether the matching `mended` gets further, and no other fails sooner than it did.
fn is_progress(before: &Attempt, after: &Attempt, mended: usize, mend: &Mend) -> bool {
    let offsets = OffsetMap::new(&mend.edits);
    let place = before.firsts[mended].as_ref().map(start);
    let mut pairs = before.firsts.iter().zip(&after.firsts).enumerate();
    pairs.all(|(index, pair)| match pair {
        (_, None) => true,
        (None, Some(_)) => false,
        (_, Some(new)) if index == mended => start(new) >= mend.reach,
        (Some(old), Some(new)) if Some(start(old)) == place => start(new) >= start(old),
        (Some(old), Some(new)) => start(new) >= offsets.forward(start(old)),
    })
}
