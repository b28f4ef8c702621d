//! Decides how much of a generator's draft is written: what does no harm, or all of it if the update is unguarded.

pub(crate) mod authorship;
mod misreading;
mod narrow;
mod part;
mod reasons;
mod restore;
mod revision;
mod verify;

use std::{cell::LazyCell, collections::BTreeSet, ops::Range, sync::Arc};

use bstr::{BString, ByteSlice};
use bytes::Bytes;

pub(crate) use self::verify::FileCheckRun;
use self::{
    part::Part,
    reasons::{conflict, left_alone, loss},
    revision::Revision,
    verify::Verdict,
};
use crate::{
    draft::{Draft, Section},
    frame::{self, Frame, Mode},
    input::Input,
    line::{line_at, lines},
    outcome::{Conflict, Generated, LeftAlone, Reason},
    run::Format,
};

/// What a draft is judged by.
#[derive(Clone, Copy)]
pub(crate) struct Guard<'a> {
    pub mode: &'a Mode,
    pub frame: &'a Frame,
    /// The functions to regenerate, if not all.
    pub only: Option<&'a BTreeSet<BString>>,
    pub filecheck_runs: &'a [FileCheckRun],
    /// One for each of the plan's requests.
    pub outputs: &'a [Bytes],
}

/// The parts of one test, from the notes to the list of unused prefixes, as they are being decided.
struct Review<'a> {
    input: &'a Input<'a>,
    guard: Guard<'a>,
    parts: Vec<Part>,
    left: Vec<LeftAlone>,
    conflicts: Vec<Conflict>,
}

/// The result of one generator's turn.
pub(crate) struct Step {
    pub generated: Generated,
    /// A second turn might change more. Whether a part is left alone depends on how the test fared
    /// before, and where a hand-written check belongs depends on the lines around it.
    pub may_go_on: bool,
}

pub(crate) fn settle(input: &Input, guard: Guard, draft: Draft) -> Step {
    let Guard {
        mode,
        frame,
        only,
        filecheck_runs,
        outputs,
    } = guard;
    let conflicts = draft
        .sections
        .iter()
        .filter_map(|section| conflict(input, section))
        .collect();
    let mut review = Review {
        input,
        guard,
        parts: Vec::new(),
        left: Vec::new(),
        conflicts,
    };
    if let Some((range, reason)) = draft.stop {
        let section = draft
            .sections
            .iter()
            .find(|section| section.old == range)
            .cloned()
            .unwrap_or_default();
        review.left.push(left_alone(input, &section, reason));
        return review.without_changes();
    }

    review.push_plain(
        0..frame.range.start,
        (only.is_none() || frame.is_new).then_some(&frame.notes),
    );
    let without_functions = prefixes_without_functions(input, &draft.sections);
    let whole_draft = only.map(|_| draft.sections.clone());
    let mut sections = draft.sections;
    let stale = only.map_or_else(Vec::new, |only| narrow::narrow(input, only, &mut sections));
    for (index, section) in sections.into_iter().enumerate() {
        review.push_drafted(section, stale.get(index) == Some(&true), &without_functions);
    }
    if only.is_some() && review.parts[1..].iter().all(|part| part.revision.is_none()) {
        return review.without_changes();
    }
    // The stale checks of other functions can make right checks fail, as when they define a variable that those use.
    // In a test that fails anyway, a part is therefore written if regenerating everything would write it.
    let written_with_all = LazyCell::new(|| {
        let Some(sections) = whole_draft else {
            return Vec::new();
        };
        let all = settle(
            input,
            Guard {
                only: None,
                ..guard
            },
            Draft {
                sections,
                stop: None,
            },
        );
        all.generated
            .changes
            .iter()
            .map(|change| change.range.start)
            .collect()
    });

    // Prefixes that FileCheck has found unused, although the script would not list them.
    let mut rejected: Vec<usize> = Vec::new();
    let unused = loop {
        let unused = review.unused_prefixes(&rejected);
        review.push_unused_list(frame.range.end, &unused);
        if !mode.is_guarded || review.parts.iter().all(|part| part.revision.is_none()) {
            return review.finish();
        }
        match verify::verify(input, &review.parts, filecheck_runs, outputs) {
            Verdict::Unused(prefixes)
                if !prefixes.iter().all(|prefix| rejected.contains(prefix)) =>
            {
                rejected.extend(prefixes)
            }
            Verdict::Unused(_) => break unused,
            Verdict::Sound(mut still_failing) => {
                review.left.append(&mut still_failing);
                break unused;
            }
            Verdict::Unsound(mut blames) => {
                blames.retain(|blame| {
                    !(blame.failed_before
                        && written_with_all.contains(&review.parts[blame.part].section.old.start))
                });
                if blames.is_empty() {
                    break unused;
                }
                let last = review.parts.len() - 1;
                let is_hopeless = blames
                    .iter()
                    .any(|blame| blame.part == 0 || blame.part == last);
                blames
                    .into_iter()
                    .for_each(|blame| review.withhold(blame.part, blame.line, blame.reason));
                if is_hopeless {
                    return review.without_changes();
                }
                rejected.clear();
            }
        }
        review.parts.pop();
    };
    if review.checks_nothing() || review.lets_an_unchecked_run_pass(&unused) {
        review.abandon()
    } else {
        review.finish()
    }
}

impl Review<'_> {
    fn push_plain(&mut self, old: Range<usize>, new: Option<&Vec<u8>>) {
        let revision =
            new.map(|new| Revision::plain(self.input, &self.input.text[old.clone()], new));
        let revision = revision
            .filter(|revision| !revision.change.edits.is_empty())
            .map(Arc::new);
        self.parts.push(Part {
            section: Section {
                old,
                ..Section::default()
            },
            revision,
            is_withheld: false,
        });
    }

    fn push_drafted(
        &mut self,
        mut section: Section,
        is_withheld: bool,
        without_functions: &[usize],
    ) {
        let obstacle = section.obstacle.take();
        let revision = section
            .new
            .as_ref()
            .map(|new| match self.guard.mode.is_guarded {
                true => Revision::guarded(
                    self.input,
                    self.guard.mode.generator,
                    &section,
                    new,
                    without_functions,
                ),
                false => Arc::new(Revision::plain(
                    self.input,
                    &self.input.text[section.old.clone()],
                    new,
                )),
            });
        let losing = revision
            .as_ref()
            .filter(|revision| !revision.runs_losing_checks.is_empty());
        let misread = revision
            .as_ref()
            .and_then(|revision| revision.misread.clone());
        let looks_generated = revision.as_ref().and_then(|revision| {
            let text = revision
                .looks_generated
                .as_ref()
                .filter(|_| !revision.change.edits.is_empty())?;
            lines(self.input.text, section.old.clone()).find(|line| line.text == text)
        });
        let reason = obstacle
            .or_else(|| {
                losing.map(|revision| loss(self.input, &section, &revision.runs_losing_checks))
            })
            .or(misread.map(|word| Reason::Misread { word }));

        self.parts.push(Part {
            section,
            revision: revision.filter(|revision| !revision.change.edits.is_empty()),
            is_withheld,
        });
        if let Some(reason) = reason {
            self.withhold(self.parts.len() - 1, None, reason);
        } else if let Some(line) = looks_generated {
            self.withhold(
                self.parts.len() - 1,
                Some(line.range()),
                Reason::LooksGenerated,
            );
        }
    }

    fn withhold(&mut self, index: usize, line: Option<Range<usize>>, reason: Reason) {
        let part = &mut self.parts[index];
        if !std::mem::replace(&mut part.is_withheld, true) {
            part.revision = None;
            let left = left_alone(self.input, &part.section, reason);
            self.left.push(LeftAlone {
                range: line.unwrap_or(left.range),
                ..left
            });
        }
    }

    fn unused_prefixes(&self, rejected: &[usize]) -> Vec<usize> {
        let input = self.input;
        let mut is_listed = vec![false; input.prefixes.len()];
        if self.guard.mode.owns_unused_list() && input.args_at(input.range.end).list_unused_prefixes
        {
            let runs = input.runs.iter().filter(|run| run.format != Format::Mir);
            runs.flat_map(|run| &run.prefixes)
                .for_each(|&prefix| is_listed[prefix] = true);
        }
        for part in &self.parts {
            if !part.is_withheld {
                part.section
                    .coverage
                    .written
                    .iter()
                    .for_each(|&prefix| is_listed[prefix] = false);
            } else if is_listed.contains(&true) {
                input
                    .lines(part.section.old.clone())
                    .filter_map(|line| input.check(line.text))
                    .for_each(|check| is_listed[check.prefix] = false);
            }
        }
        (0..is_listed.len())
            .filter(|prefix| is_listed[*prefix] || rejected.contains(prefix))
            .collect()
    }

    fn push_unused_list(&mut self, start: usize, unused: &[usize]) {
        let (mode, text) = (self.guard.mode, self.input.text);
        let extends_a_list =
            !unused.is_empty() && !mode.owns_unused_list() && text.contains_str(frame::UNUSED);
        let names = unused
            .iter()
            .map(|&prefix| self.input.prefixes[prefix].as_str())
            .collect();
        let mut list = frame::unused_list(mode, names, !extends_a_list);
        let last = self.parts.iter().rfind(|part| !part.section.old.is_empty());
        if !list.is_empty()
            && !text[..start].ends_with(b"\n")
            && last.is_some_and(|part| part.revision.is_none())
        {
            list.insert(0, b'\n');
        }
        self.push_plain(start..text.len(), Some(&list));
    }

    fn checks_nothing(&self) -> bool {
        let input = self.input;
        let has_checks = |part: &Part| {
            let is_check =
                |line: &[u8]| input.check(line).is_some() && !frame::is_unused_entry(line);
            match &part.revision {
                Some(revision) => wavecheck_script::apply(
                    &input.text[part.section.old.clone()],
                    &revision.change.edits,
                )
                .lines()
                .any(is_check),
                None => lines(input.text, part.section.old.clone()).any(|line| is_check(line.text)),
            }
        };
        !self.parts.iter().any(has_checks)
    }

    /// Whether conflicts leave some run with no checks at all, which the new list of unused prefixes would hide.
    fn lets_an_unchecked_run_pass(&self, unused: &[usize]) -> bool {
        let listed: &[_] = self
            .parts
            .last()
            .and_then(|list| list.revision.as_ref())
            .map_or(&[], |list| &list.change.stale);
        let is_new = |prefix: &usize| {
            listed
                .iter()
                .any(|stale| stale.prefix == self.input.prefixes[*prefix] && stale.old.is_empty())
        };
        let unchecked = self
            .parts
            .iter()
            .flat_map(|part| &part.section.coverage.unchecked);
        unchecked
            .map(|&run| &self.input.runs[run].prefixes)
            .any(|prefixes| {
                prefixes.iter().all(|prefix| unused.contains(prefix)) && prefixes.iter().any(is_new)
            })
    }

    fn abandon(mut self) -> Step {
        for conflict in &self.conflicts {
            if !self
                .left
                .iter()
                .any(|left| left.function.as_ref() == Some(&conflict.function))
            {
                self.left.push(conflict.left_alone());
            }
        }
        if self.left.is_empty() {
            self.left.push(LeftAlone {
                function: None,
                range: line_at(self.input.text, 0).range(),
                reason: Reason::NothingChecked,
            });
        }
        self.without_changes()
    }

    fn without_changes(mut self) -> Step {
        self.parts.clear();
        self.finish()
    }

    fn finish(mut self) -> Step {
        let mut revisions = self.parts.iter().filter_map(|part| part.revision.as_ref());
        let may_go_on = self.guard.mode.is_guarded
            && revisions.any(|revision| !self.left.is_empty() || !revision.hand_written.is_empty());
        self.left.sort_by_key(|left| left.range.start);
        let change = |part: Part| {
            Some(
                part.revision?
                    .change
                    .clone()
                    .at(part.section.old.start, part.section.function),
            )
        };
        let generated = Generated {
            changes: self.parts.into_iter().filter_map(change).collect(),
            left: self.left,
            conflicts: self.conflicts,
        };
        Step {
            generated,
            may_go_on,
        }
    }
}

/// The prefixes of runs that print no function, such as one that tests a diagnostic.
fn prefixes_without_functions(input: &Input, sections: &[Section]) -> Vec<usize> {
    let mut prints_functions = vec![false; input.prefixes.len()];
    let mut is_written = prints_functions.clone();
    let mut is_unchecked = vec![false; input.runs.len()];
    for coverage in sections.iter().map(|section| &section.coverage) {
        coverage
            .written
            .iter()
            .for_each(|&prefix| is_written[prefix] = true);
        coverage
            .unchecked
            .iter()
            .for_each(|&run| is_unchecked[run] = true);
    }
    for (run, is_unchecked) in input.runs.iter().zip(is_unchecked) {
        if is_unchecked || run.prefixes.iter().any(|&prefix| is_written[prefix]) {
            run.prefixes
                .iter()
                .for_each(|&prefix| prints_functions[prefix] = true);
        }
    }
    // If no run prints any, the functions have gone missing, and their checks were generated all the same.
    (0..prints_functions.len())
        .filter(|&prefix| !prints_functions[prefix] && prints_functions.contains(&true))
        .collect()
}
