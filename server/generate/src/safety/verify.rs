//! Matches the regenerated test against the compiler's output, and finds the part to blame for a failure.

use std::{cell::LazyCell, ops::Range};

use bytes::Bytes;
use wavecheck_filecheck::{self as filecheck, DirectiveKind, ErrorKind, Report};
use wavecheck_script::{Command, RunIndex, apply};
use wavecheck_testfile::Language;

use super::part::Part;
use crate::{
    input::Input,
    line::{line_at, lines},
    mc,
    memo::Memo,
    outcome::{LeftAlone, Reason},
};

/// A RUN line that reads the generator's checks, whether or not they are generated from it.
pub(crate) struct FileCheckRun {
    pub run: RunIndex,
    pub options: filecheck::Options,
    /// An index into the plan's requests.
    pub request: usize,
    pub language: Language,
}

impl FileCheckRun {
    /// What FileCheck would read for a version of the test. `outputs` has one entry for each of the plan's requests.
    pub fn output(&self, text: &[u8], outputs: &[Bytes]) -> Bytes {
        match self.language.is_mc() {
            true => mc::with_line_numbers(&outputs[self.request], text, self.language),
            false => outputs[self.request].clone(),
        }
    }

    pub fn check(&self, text: &Bytes, outputs: &[Bytes], memo: &Memo) -> Report {
        filecheck::check(
            &self.options,
            text,
            &self.output(text, outputs),
            &memo.filecheck,
        )
    }

    pub fn matches(&self, text: &Bytes, outputs: &[Bytes], memo: &Memo) -> Vec<filecheck::Match> {
        filecheck::matches(
            &self.options,
            text,
            &self.output(text, outputs),
            0..text.len(),
            &memo.filecheck,
        )
    }

    /// The options of a FileCheck command that matches the test against its standard input.
    pub fn options(command: &Command, llvm_major: Option<u32>) -> Option<filecheck::Options> {
        let args: Vec<&str> = command.args().iter().map(|word| word.as_str()).collect();
        let options = filecheck::Options::parse(&args, None, llvm_major).ok()?;
        let reads_test = options
            .check_file
            .as_deref()
            .is_some_and(|path| path.as_os_str() == "%s");
        (reads_test
            && !options.help
            && options
                .input_file
                .as_deref()
                .is_none_or(|path| path.as_os_str() == "-"))
        .then_some(options)
    }
}

pub(super) enum Verdict {
    /// The regeneration causes no failure. These hand-written checks failed before, too.
    Sound(Vec<LeftAlone>),
    /// These prefixes have no directive, so FileCheck would match nothing.
    Unused(Vec<usize>),
    Unsound(Vec<Blame>),
}

pub(super) struct Blame {
    /// The changed part to leave alone.
    pub part: usize,
    /// The hand-written line at fault.
    pub line: Option<Range<usize>>,
    pub reason: Reason,
    /// The RUN line failed before the update too.
    pub failed_before: bool,
}

#[derive(Clone, Copy)]
enum Fault<'a> {
    Error(&'a filecheck::Error),
    Failure(&'a filecheck::CheckFailure),
}

impl Fault<'_> {
    fn message(self) -> String {
        match self {
            Fault::Error(error) => error.message.clone(),
            Fault::Failure(failure) if failure.directive.kind == DirectiveKind::Label => {
                failure.message()
                    + "; labels must follow the order of the output, where callees come before their callers"
            }
            Fault::Failure(failure) => failure.message(),
        }
    }
}

/// Each with the range of its directive.
fn faults(report: &Report) -> impl Iterator<Item = (Range<usize>, Fault<'_>)> {
    let errors = report
        .errors
        .iter()
        .filter_map(|error| Some((error.range.clone()?, Fault::Error(error))));
    errors.chain(
        report
            .failures
            .iter()
            .map(|failure| (failure.directive.range.clone(), Fault::Failure(failure))),
    )
}

/// What failed in the old test, for one run.
struct Before {
    /// In order.
    directives: Vec<Range<usize>>,
    /// An error, or a label that is not found, hides what else failed.
    is_partial: bool,
}

impl Before {
    fn new(report: &Report) -> Before {
        let mut directives: Vec<Range<usize>> = faults(report).map(|(range, _)| range).collect();
        directives.sort_by_key(|range| range.start);
        let lacks_label = report
            .failures
            .iter()
            .any(|failure| failure.directive.kind == DirectiveKind::Label);
        Before {
            directives,
            is_partial: lacks_label || !report.errors.is_empty(),
        }
    }

    fn failed(&self) -> bool {
        self.is_partial || !self.directives.is_empty()
    }

    fn within(&self, range: &Range<usize>) -> &[Range<usize>] {
        let index = |offset| {
            self.directives
                .partition_point(|directive| directive.start < offset)
        };
        &self.directives[index(range.start)..index(range.end)]
    }
}

pub(super) fn verify(
    input: &Input,
    parts: &[Part],
    filecheck_runs: &[FileCheckRun],
    outputs: &[Bytes],
) -> Verdict {
    let (old, new) = (input.text, regenerated(input.text, parts));
    let check = |run: &FileCheckRun, text| run.check(text, outputs, input.memo);
    let reports: Vec<Report> = filecheck_runs
        .iter()
        .map(|run| check(run, &new.text))
        .collect();

    let unused = reports
        .iter()
        .flat_map(|report| &report.errors)
        .filter_map(|error| match &error.kind {
            ErrorKind::UnusedPrefix(name) => {
                input.prefixes.iter().position(|prefix| prefix == name)
            }
            _ => None,
        });
    let unused: Vec<usize> = unused.collect();
    if !unused.is_empty() {
        return Verdict::Unused(unused);
    }

    let (mut direct, mut indirect): (Vec<Blame>, Vec<Blame>) = Default::default();
    let mut still_failing: Vec<LeftAlone> = Vec::new();
    for (run, report) in filecheck_runs.iter().zip(&reports) {
        let before = LazyCell::new(|| Before::new(&check(run, old)));
        for (range, fault) in faults(report) {
            let index = new.starts.partition_point(|&start| start <= range.start) - 1;
            let Part {
                section, revision, ..
            } = &parts[index];
            let would_fail = || Reason::WouldFail {
                run: run.run,
                message: fault.message(),
            };
            let Some(revision) = revision else {
                if !before.is_partial && before.within(&section.old).is_empty() {
                    indirect.extend(nearest_change(parts, index).map(|part| Blame {
                        part,
                        line: None,
                        reason: would_fail(),
                        failed_before: before.failed(),
                    }));
                }
                continue;
            };
            if direct.last().is_some_and(|blame| blame.part == index) {
                continue;
            }
            let line = line_at(&new.text, range.start).text;
            let is_hand_written = revision.hand_written.iter().any(|kept| kept == line)
                || input.check(line).is_none();
            let is_same =
                |earlier: &&Range<usize>| old[(*earlier).clone()] == new.text[range.clone()];
            if let Some(earlier) = is_hand_written
                .then(|| before.within(&section.old).iter().find(is_same))
                .flatten()
            {
                let range = line_at(old, earlier.start).range();
                if still_failing.iter().all(|left| left.range != range) {
                    let reason = Reason::StillFails {
                        message: fault.message(),
                    };
                    still_failing.push(LeftAlone {
                        function: section.function.clone(),
                        range,
                        reason,
                    });
                }
                continue;
            }
            let culprit = if is_hand_written {
                Some(line)
            } else {
                revision.hand_written.first().map(|kept| kept.as_slice())
            };
            let line = culprit.and_then(|culprit| {
                lines(old, section.old.clone()).find(|line| line.text == culprit)
            });
            let reason = line.map_or_else(would_fail, |_| Reason::HandWritten {
                message: fault.message(),
            });
            direct.push(Blame {
                part: index,
                line: line.map(|line| line.range()),
                reason,
                failed_before: before.failed(),
            });
        }
    }
    // A failure elsewhere may be a mere consequence of one in a changed part.
    let blames = if direct.is_empty() { indirect } else { direct };
    if blames.is_empty() {
        Verdict::Sound(still_failing)
    } else {
        Verdict::Unsound(blames)
    }
}

/// The last part before `index` whose checks change, or else the first after it.
fn nearest_change(parts: &[Part], index: usize) -> Option<usize> {
    let changes_checks = |&at: &usize| {
        parts[at]
            .revision
            .as_ref()
            .is_some_and(|revision| !revision.change.stale.is_empty())
    };
    (0..index)
        .rfind(changes_checks)
        .or_else(|| (index..parts.len()).find(changes_checks))
}

struct Regenerated {
    text: Bytes,
    /// Where each part starts.
    starts: Vec<usize>,
}

fn regenerated(old: &[u8], parts: &[Part]) -> Regenerated {
    let mut text = Vec::with_capacity(old.len() + old.len() / 16);
    let mut starts = Vec::with_capacity(parts.len());
    for part in parts {
        starts.push(text.len());
        let lines = &old[part.section.old.clone()];
        match &part.revision {
            Some(revision) => text.append(&mut apply(lines, &revision.change.edits)),
            None => text.extend_from_slice(lines),
        }
    }
    Regenerated {
        text: text.into(),
        starts,
    }
}
