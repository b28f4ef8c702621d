//! Gives RUN lines that disagree under a shared prefix the prefixes that they lack.

use std::collections::{BTreeMap, BTreeSet};

use bstr::BString;
use wavecheck_check::{NotRegenerated, Regeneration, Test};
use wavecheck_generate::{Conflict, Options, Rewrite};
use wavecheck_runner::Ticket;
use wavecheck_script::RunIndex;
use wavecheck_testfile::TestFile;

use super::gpu::Gpu;
use super::names::Names;
use super::{Assignment, Bodies, Regenerator, UnusedPrefix, runs_with};

use crate::run_line::{prefixes_of, set_prefixes};

/// A new prefix can take a function away from an old one, which may leave another RUN line in need.
const ROUNDS: usize = 4;

/// Regenerates the test, with new prefixes where that gives more functions their checks.
///
/// Each RUN line that lacks checks gains one prefix, which is the least that can mend it. No other line gains any.
pub fn repair_prefixes(test: &Test, options: &Options, ticket: &Ticket) -> Regeneration {
    test.without_conflicts(options, |test, options| {
        let plain = test.regenerate(options, ticket)?;
        if plain.conflicts.is_empty() {
            return Ok(plain);
        }
        let regenerator = Regenerator::new(test, options, ticket)?;
        let start = regenerator.without_misnomers(&plain.conflicts);
        let repaired = match start.is_empty() {
            true => regenerator.repair(&start, &plain.conflicts, UnusedPrefix::Listed),
            false => regenerator.assign_and_repair(&start, UnusedPrefix::Listed),
        };
        let Some(rewrite) = repaired else {
            return Ok(plain);
        };
        match test.admit_regeneration(rewrite.finish(), ticket) {
            Err(NotRegenerated::Harmful(_)) => Ok(plain),
            repaired => repaired,
        }
    })
}

/// The functions for which each RUN line gets no checks.
type Needs = BTreeMap<RunIndex, BTreeSet<BString>>;

impl Regenerator<'_> {
    /// The test regenerated with the prefixes of `start`, and with any more that it then needs.
    pub(crate) fn assign_and_repair(
        &self,
        start: &Assignment,
        unused: UnusedPrefix,
    ) -> Option<Rewrite> {
        let rewrite = self.assign(start, unused)?;
        self.repair(start, &rewrite.reported().conflicts, unused)
            .or(Some(rewrite))
    }

    /// `None` unless more prefixes mend some of the `conflicts` that those of `start` leave.
    fn repair(
        &self,
        start: &Assignment,
        conflicts: &[Conflict],
        unused: UnusedPrefix,
    ) -> Option<Rewrite> {
        let gaps_in = |conflicts: &[Conflict]| -> Vec<(RunIndex, BString)> {
            let all = conflicts.iter().flat_map(|conflict| {
                conflict
                    .unchecked
                    .iter()
                    .map(|run| (*run, conflict.function.clone()))
            });
            all.filter(|gap| !self.tolerated.contains(gap)).collect()
        };
        let (mut needs, mut gaps) = (Needs::new(), gaps_in(conflicts));
        let (mut best, mut fewest) = (None, gaps.len());
        let started = self.with_prefixes(start)?;
        for round in 0..ROUNDS {
            if gaps.is_empty() {
                break;
            }
            for (run, function) in gaps {
                needs.entry(run).or_default().insert(function);
            }
            let mut all = start.clone();
            all.extend(assignment(
                started.file(),
                self.bodies(),
                &needs,
                round == 0,
            ));
            let rewrite = self.assign(&all, unused)?;
            gaps = gaps_in(&rewrite.reported().conflicts);
            if gaps.len() < fewest {
                (best, fewest) = (Some(rewrite), gaps.len());
            }
        }
        best
    }

    /// Renames the prefix of a line that was copied for another GPU, as `GFX9` on a line for gfx1100. It must be the
    /// cause of a conflict, and no function may have checks that the line shares through it.
    fn without_misnomers(&self, conflicts: &[Conflict]) -> Assignment {
        let (file, bodies) = (self.test.file(), self.bodies());
        let (mut names, mut renamed) = (Names::of(file), BTreeMap::new());
        let unchecked: BTreeSet<RunIndex> = conflicts
            .iter()
            .flat_map(|conflict| conflict.unchecked.clone())
            .collect();
        let mut assignment = Assignment::new();
        for run in unchecked {
            let old = prefixes_of(&file.script().runs()[run.0]);
            let mut new = old.clone();
            for at in 0..old.len() {
                let is_excluded = |run: RunIndex| {
                    names
                        .gpu(run)
                        .is_some_and(|gpu| gpu.is_excluded_by(&old[at]))
                };
                let owner = runs_with(file, &old[at])
                    .into_iter()
                    .find(|other| !is_excluded(*other));
                let shares_checks = |owner: RunIndex| {
                    let wider: Vec<RunIndex> = old[..at]
                        .last()
                        .map_or(Vec::new(), |wider| runs_with(file, wider));
                    bodies
                        .get(&run)
                        .into_iter()
                        .flatten()
                        .any(|(function, body)| {
                            let agrees = |other: &RunIndex| {
                                bodies.get(other).and_then(|it| it.get(function)) == Some(body)
                            };
                            agrees(&owner) && (wider.is_empty() || !wider.iter().all(agrees))
                        })
                };
                if is_excluded(run) && owner.is_some_and(|owner| !shares_checks(owner)) {
                    let name = names.for_gpu_of(&old[at], run);
                    let claimed = renamed
                        .entry(name.clone())
                        .or_insert_with(|| names.claim([name.clone()].into_iter(), &name));
                    new[at] = claimed.clone();
                }
            }
            if new != old && set_prefixes(file.text(), &file.script().runs()[run.0], &new).is_some()
            {
                assignment.insert(run, new);
            }
        }
        assignment
    }
}

fn assignment(file: &TestFile, bodies: &Bodies, needs: &Needs, may_share: bool) -> Assignment {
    let mut names = Names::of(file);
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
    let families: Vec<Option<String>> = (file.script().runs().iter())
        .map(|run| names.gpu(run.index).map(Gpu::family))
        .collect();
    let twin = |run: RunIndex| {
        let (own, output) = (prefixes(run), bodies.get(&run)?);
        let is_twin = |other: &RunIndex| {
            !needs.contains_key(other)
                && prefixes(*other).starts_with(&own)
                && bodies[other] == *output
                && families[other.0] == families[run.0]
        };
        bodies
            .keys()
            .copied()
            .filter(|_| may_share)
            .find(is_twin)
            .map(prefixes)
            .filter(|theirs| theirs.len() == own.len() + 1)
    };

    let mut assignment = Assignment::new();
    groups.reverse();
    while let Some(group) = groups.pop() {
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
        if group.len() > 1 && !names.can_tell(&group, &others) {
            // No name would say why these lines agree, so they are split: by GPU if they have several, and else singly.
            let gpu = |run: &RunIndex| names.gpu(*run);
            let (first, rest): (Vec<RunIndex>, Vec<RunIndex>) =
                group.iter().partition(|run| gpu(run) == gpu(&group[0]));
            match rest.is_empty() {
                true => groups.extend(first.into_iter().rev().map(|run| vec![run])),
                false => groups.extend([rest, first]),
            }
        // Lines that have a prefix to themselves would gain nothing by another.
        } else if !others.is_empty() {
            own.push(names.apart(narrowest, &group, &others));
            assignment.extend(group.iter().map(|&run| (run, own.clone())));
        }
    }
    assignment
}
