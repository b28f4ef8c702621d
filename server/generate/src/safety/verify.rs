//! Matches the regenerated test against the compiler's output, and finds the part to blame for a failure.

use std::{cell::LazyCell, ops::Range};

use bytes::Bytes;
use wavecheck_filecheck::{self as filecheck, DirectiveKind, ErrorKind, Report};
use wavecheck_script::{Command, RunIndex, apply};

use super::Part;
use crate::{
    input::{Input, line_at, lines},
    outcome::Reason,
};

/// A RUN line that reads the generator's checks, whether or not they are generated from it.
pub(crate) struct Witness {
    pub run: RunIndex,
    pub options: filecheck::Options,
    /// An index into the plan's requests.
    pub request: usize,
}

impl Witness {
    /// The options of a FileCheck command that matches the test against its standard input.
    pub fn options(command: &Command, llvm_major: Option<u32>) -> Option<filecheck::Options> {
        let args: Vec<&str> = command.args().iter().map(|word| word.as_str()).collect();
        let options = filecheck::Options::parse(&args, None)
            .ok()?
            .for_llvm(llvm_major);
        let reads_test = options
            .check_file
            .as_deref()
            .is_some_and(|path| path.as_os_str() == "%s");
        (reads_test
            && options
                .input_file
                .as_deref()
                .is_none_or(|path| path.as_os_str() == "-"))
        .then_some(options)
    }
}

pub(super) enum Verdict {
    /// Nothing fails that the regeneration is the cause of.
    Sound,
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
}

/// A failure or an error, at the range of its directive.
struct Fault {
    range: Range<usize>,
    message: String,
}

fn faults(report: &Report) -> impl Iterator<Item = Fault> {
    let errors = report.errors.iter().filter_map(|error| {
        Some(Fault {
            range: error.range.clone()?,
            message: error.message.clone(),
        })
    });
    errors.chain(report.failures.iter().map(|failure| {
        let hint = match failure.directive.kind {
            DirectiveKind::Label => "; labels must come in the order of the output, which has callees before their callers",
            _ => "",
        };
        Fault { range: failure.directive.range.clone(), message: failure.message() + hint }
    }))
}

pub(super) fn verify(
    input: &Input,
    parts: &[Part],
    witnesses: &[Witness],
    outputs: &[Bytes],
) -> Verdict {
    let (old, new) = (input.text, regenerated(input.text, parts));
    let check = |witness: &Witness, text| {
        filecheck::check(
            &witness.options,
            text,
            &outputs[witness.request],
            &input.memo.filecheck,
        )
    };
    let reports: Vec<Report> = witnesses
        .iter()
        .map(|witness| check(witness, &new.text))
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

    let (mut direct, mut indirect) = (Vec::new(), Vec::new());
    for (witness, report) in witnesses.iter().zip(&reports) {
        let before = LazyCell::new(|| check(witness, old));
        for fault in faults(report) {
            let index = new
                .starts
                .partition_point(|&start| start <= fault.range.start)
                - 1;
            let part = &parts[index];
            let mut earlier = std::iter::once(&before)
                .flat_map(|before| faults(before))
                .filter(|earlier| part.section.old.contains(&earlier.range.start));
            let Some(revision) = &part.revision else {
                // An error, or a label that is not found, hides what else failed.
                let hidden = !before.errors.is_empty()
                    || before
                        .failures
                        .iter()
                        .any(|failure| failure.directive.kind == DirectiveKind::Label);
                if !hidden && earlier.next().is_none() {
                    let reason = Reason::WouldFail {
                        run: witness.run,
                        message: fault.message,
                    };
                    indirect.extend(nearest_change(parts, index).map(|part| Blame {
                        part,
                        line: None,
                        reason,
                    }));
                }
                continue;
            };
            let line = line_at(&new.text, fault.range.start).text;
            let is_hand_written = revision.hand_written.iter().any(|kept| kept == line)
                || input.check(line).is_none();
            if is_hand_written
                && earlier.any(|earlier| old[earlier.range] == new.text[fault.range.clone()])
            {
                continue;
            }
            let culprit = if is_hand_written {
                Some(line)
            } else {
                revision.hand_written.first().map(|kept| kept.as_slice())
            };
            let line = culprit.and_then(|culprit| {
                lines(old, part.section.old.clone()).find(|line| line.text == culprit)
            });
            let reason = match line {
                Some(_) => Reason::HandWritten {
                    message: fault.message,
                },
                None => Reason::WouldFail {
                    run: witness.run,
                    message: fault.message,
                },
            };
            direct.push(Blame {
                part: index,
                line: line.map(|line| line.range()),
                reason,
            });
        }
    }
    // A failure elsewhere may be a mere consequence of one in a changed part.
    let blames = if direct.is_empty() { indirect } else { direct };
    if blames.is_empty() {
        Verdict::Sound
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
