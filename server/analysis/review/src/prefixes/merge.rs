//! Finds the RUN lines that would save the most by sharing a prefix.

use std::collections::{BTreeMap, BTreeSet};

use bstr::ByteSlice;
use serde::{Deserialize, Serialize};
use wavecheck_check::{NotRegenerated, Test, count, name_runs, printable};
use wavecheck_generate::{Options, Rewrite};
use wavecheck_runner::Ticket;
use wavecheck_script::RunIndex;

use super::names::Names;
use super::{Assignment, Regenerator, UnusedPrefix, runs_with};
use crate::run_line::prefixes_of;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Merge {
    runs: Vec<usize>,
    pub prefix: String,
    /// The lines saved, and those that the test has.
    pub saved: usize,
    lines: usize,
    /// The RUN lines agree on every function.
    pub is_total: bool,
}

impl Merge {
    pub fn runs(&self) -> Vec<RunIndex> {
        self.runs.iter().copied().map(RunIndex).collect()
    }

    pub fn title(&self) -> String {
        format!(
            "Share the prefix {} between {}, saving {}",
            printable(self.prefix.as_bytes()),
            name_runs(&self.runs()),
            count(self.saved, "line")
        )
    }
}

/// The best merge, and the test after it.
pub(crate) fn best(
    test: &Test,
    ticket: &Ticket,
) -> Result<Option<(Merge, Rewrite)>, NotRegenerated> {
    // Merging regenerates the whole test, which would accept whatever makes it fail.
    if test.check(ticket)?.verdict().is_failure() {
        return Ok(None);
    }
    best_if(test, ticket, |_| true)
}

/// The best merge, if its RUN lines agree on every function or it saves a quarter of the test.
pub(crate) fn notable(test: &Test, ticket: &Ticket) -> Result<Option<Merge>, NotRegenerated> {
    // Trying a merge costs three regenerations. The real saving is at most twice the estimate, so an estimate under
    // an eighth of the test cannot reach a quarter.
    let lines = test.text().lines().count();
    let merge = best_if(test, ticket, |candidate| {
        candidate.is_total || candidate.estimate * 8 >= lines
    })?;
    Ok((merge.map(|(merge, _)| merge))
        .filter(|merge| merge.is_total || merge.saved * 4 >= merge.lines))
}

fn best_if(
    test: &Test,
    ticket: &Ticket,
    is_worth_trying: impl Fn(&Candidate) -> bool,
) -> Result<Option<(Merge, Rewrite)>, NotRegenerated> {
    let regenerator = Regenerator::new(test, &Options::default(), ticket)?;
    let chosen = choose(&regenerator).filter(is_worth_trying);
    if ticket.is_cancelled() {
        return Err(NotRegenerated::Cancelled);
    }
    Ok(chosen.and_then(|candidate| attempt(&regenerator, candidate)))
}

struct Candidate {
    runs: Runs,
    /// The lines of function bodies that it would save.
    estimate: usize,
    is_total: bool,
}

type Runs = BTreeSet<RunIndex>;

fn choose(regenerator: &Regenerator) -> Option<Candidate> {
    let (file, bodies) = (regenerator.test.file(), regenerator.bodies());
    let sets: Vec<Runs> = file
        .prefixes()
        .iter()
        .map(|prefix| {
            runs_with(file, &prefix.to_str_lossy())
                .into_iter()
                .collect()
        })
        .collect();

    // For each set of RUN lines that agree on some functions, the lines of those functions' bodies.
    let mut classes: BTreeMap<Runs, usize> = BTreeMap::new();
    let functions: BTreeSet<_> = bodies
        .values()
        .flat_map(|functions| functions.keys())
        .collect();
    for function in functions {
        let mut by_body: BTreeMap<&[u8], Runs> = BTreeMap::new();
        for (&run, bodies) in bodies {
            if let Some(body) = bodies.get(function) {
                by_body.entry(body).or_default().insert(run);
            }
        }
        for (body, runs) in by_body {
            *classes.entry(runs).or_default() += body.lines().count() + 1;
        }
    }

    // The scripts check a function twice under prefixes that overlap, so the sets must nest.
    let nests = |runs: &Runs| {
        sets.iter().all(|set| {
            set != runs && (set.is_subset(runs) || set.is_superset(runs) || set.is_disjoint(runs))
        })
    };
    let saving = |runs: &Runs| {
        let inside: Vec<&Runs> = sets.iter().filter(|set| set.is_subset(runs)).collect();
        let widest: BTreeSet<_> = inside
            .iter()
            .filter(|set| {
                !inside
                    .iter()
                    .any(|other| other != *set && other.is_superset(set))
            })
            .collect();
        let is_shared_already = |class: &Runs| {
            sets.iter()
                .any(|set| set.is_superset(runs) && set.is_subset(class))
        };
        let gains = classes
            .iter()
            .filter(|(class, _)| class.is_superset(runs) && !is_shared_already(class));
        gains.map(|(_, lines)| lines).sum::<usize>() * widest.len().saturating_sub(1)
    };
    let candidates = classes.keys().filter(|runs| runs.len() > 1 && nests(runs));
    let (estimate, runs) = candidates
        .map(|runs| (saving(runs), runs))
        .filter(|(saving, _)| *saving > 0)
        .max()?;
    let is_total = classes
        .keys()
        .all(|class| class.is_superset(runs) || class.is_disjoint(runs));
    Some(Candidate {
        runs: runs.clone(),
        estimate,
        is_total,
    })
}

fn attempt(
    regenerator: &Regenerator,
    Candidate { runs, is_total, .. }: Candidate,
) -> Option<(Merge, Rewrite)> {
    let file = regenerator.test.file();
    let members: Vec<RunIndex> = runs.iter().copied().collect();
    let prefix = Names::of(file).together(&members);
    let with_prefix = |run: &RunIndex| {
        // The generator takes the first prefix that fits, so the wider ones go first.
        let mut own = prefixes_of(&file.script().runs()[run.0]);
        let place = own
            .iter()
            .position(|old| runs_with(file, old).iter().all(|run| runs.contains(run)));
        own.insert(place.unwrap_or(own.len()), prefix.clone());
        (*run, own)
    };
    let assignment: Assignment = members.iter().map(with_prefix).collect();
    let (plain, rewrite) = (
        regenerator.generate(file)?,
        regenerator.assign(&assignment, UnusedPrefix::Dropped)?,
    );
    let after = rewrite.reported();
    let lines = plain.apply(file.text()).lines().count();
    let saved = lines.saturating_sub(rewrite.file().text().lines().count());
    let is_better = saved > 0
        && after.left.len() <= plain.left.len()
        && after.conflicts.len() <= plain.conflicts.len();
    let runs = members.iter().map(|run| run.0).collect();
    is_better.then_some((
        Merge {
            runs,
            prefix,
            saved,
            lines,
            is_total,
        },
        rewrite,
    ))
}
