//! Gives RUN lines that disagree under a shared prefix the prefixes that they lack.

use std::collections::{BTreeMap, BTreeSet};

use bstr::BString;
use wavecheck_check::{Regeneration, Test};
use wavecheck_generate::{Conflict, Generated, Options};
use wavecheck_runner::Ticket;
use wavecheck_script::RunIndex;

use super::names::{Names, family};
use super::{Assignment, Regenerator, UnusedPrefix, runs_with};
use crate::draft::Draft;
use crate::merge_conflicts::resolving;
use crate::run_line::prefixes_of;

/// A new prefix can take a function away from an old one, which may leave another RUN line in need.
const ROUNDS: usize = 4;

/// Regenerates the test, with new prefixes where that gives more functions their checks.
///
/// Each RUN line that lacks checks gains one prefix, which is the least that can mend it. No other line gains any.
pub fn repair_prefixes(test: &Test, options: &Options, ticket: &Ticket) -> Regeneration {
    resolving(test, options, |test, options| {
        let plain = test.regenerate(options, ticket)?;
        if plain.conflicts.is_empty() {
            return Ok(plain);
        }
        let Some(draft) = repaired(&Regenerator::new(test, options, ticket)?, &plain) else {
            return Ok(plain);
        };
        let fails = |text: Vec<u8>| {
            test.edited(text)
                .check(ticket)
                .map(|checked| checked.verdict().is_failure())
        };
        let does_harm = fails(draft.file().text().to_vec())? && !fails(plain.apply(test.text()))?;
        Ok(if does_harm { plain } else { draft.finish() })
    })
}

/// The functions for which each RUN line gets no checks.
type Needs = BTreeMap<RunIndex, BTreeSet<BString>>;

fn repaired(outputs: &Regenerator, plain: &Generated) -> Option<Draft> {
    let gaps = |conflicts: &[Conflict]| {
        conflicts
            .iter()
            .map(|conflict| conflict.unchecked.len())
            .sum::<usize>()
    };
    let (mut needs, mut conflicts) = (Needs::new(), plain.conflicts.clone());
    let (mut best, mut fewest) = (None, gaps(&conflicts));
    for round in 0..ROUNDS {
        for conflict in &conflicts {
            for run in &conflict.unchecked {
                needs
                    .entry(*run)
                    .or_default()
                    .insert(conflict.function.clone());
            }
        }
        let draft = outputs.assign(
            &assignment(outputs, &needs, round == 0),
            UnusedPrefix::Listed,
        )?;
        conflicts = draft.reported().conflicts.clone();
        if gaps(&conflicts) < fewest {
            (best, fewest) = (Some(draft), gaps(&conflicts));
        }
        if conflicts.is_empty() {
            break;
        }
    }
    best
}

fn assignment(outputs: &Regenerator, needs: &Needs, may_share: bool) -> Assignment {
    let (file, bodies) = (outputs.test.file(), outputs.bodies());
    let prefixes = |run: RunIndex| prefixes_of(&file.script().runs()[run.0]);
    // Lines with different prefixes never share a new one, as overlapping prefixes could check a function twice.
    let can_share = |a: RunIndex, b: RunIndex| {
        let body = |run, function| bodies.get(&run).and_then(|bodies| bodies.get(function));
        may_share
            && prefixes(a) == prefixes(b)
            && needs[&a]
                .union(&needs[&b])
                .all(|function| body(a, function) == body(b, function))
    };
    let mut groups: Vec<Vec<RunIndex>> = Vec::new();
    for &run in needs.keys() {
        match groups
            .iter_mut()
            .find(|group| group.iter().all(|&other| can_share(run, other)))
        {
            Some(group) => group.push(run),
            None => groups.push(vec![run]),
        }
    }

    // If another line gives the same output and has one more prefix, that prefix already has the missing checks.
    // It is borrowed only within a family of GPUs, as its name would mislead elsewhere.
    let family_of = |run: RunIndex| {
        Some(family(
            &file.compiler(file.script().run(run)?)?.target.gpu()?,
        ))
    };
    let twin = |run: RunIndex| {
        let (own, output) = (prefixes(run), bodies.get(&run)?);
        let is_twin = |other: &RunIndex| {
            !needs.contains_key(other)
                && prefixes(*other).starts_with(&own)
                && bodies[other] == *output
                && family_of(*other) == family_of(run)
        };
        bodies
            .keys()
            .copied()
            .filter(|_| may_share)
            .find(is_twin)
            .map(prefixes)
            .filter(|theirs| theirs.len() == own.len() + 1)
    };

    let (mut names, mut assignment) = (Names::of(file), Assignment::new());
    for group in groups {
        if let Some(twins) = group
            .iter()
            .map(|&run| Some((run, twin(run)?)))
            .collect::<Option<Vec<_>>>()
        {
            assignment.extend(twins);
            continue;
        }
        let mut own = prefixes(group[0]);
        let Some(narrowest) = own
            .iter()
            .rev()
            .min_by_key(|prefix| runs_with(file, prefix).len())
        else {
            continue;
        };
        let mut others = runs_with(file, narrowest);
        others.retain(|run| !group.contains(run));
        // Lines that have a prefix to themselves would gain nothing by another.
        if !others.is_empty() {
            own.push(names.apart(narrowest, &group, &others));
            assignment.extend(group.iter().map(|&run| (run, own.clone())));
        }
    }
    assignment
}
