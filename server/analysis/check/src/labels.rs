//! The RUN lines that compile a test, each with a short label that tells it from the others.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};

use wavecheck_script::{Command, Run, RunIndex};
use wavecheck_testfile::TestFile;

/// More than this, and a RUN line's number is the better label.
const LONGEST_DISTINCTION: usize = 60;
/// Bounds the work on a test with thousands of RUN lines.
const MOST_FLAGS: usize = 64;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct CompilingRun {
    pub run: RunIndex,
    /// Where the RUN line starts.
    pub offset: usize,
    /// Such as `gfx900` or `gfx1100 (GlobalISel, +real-true16)`.
    pub label: String,
    /// As written.
    pub command: String,
}

pub fn compiling_runs(file: &TestFile) -> Vec<CompilingRun> {
    let mut all: Vec<Traits> = file.script().runs().iter().filter_map(Traits::of).collect();
    all.sort_by(|a, b| a.kin().cmp(&b.kin()));
    let mut runs = Vec::new();
    for siblings in all.chunk_by(|a, b| a.kin() == b.kin()) {
        let distinctions = distinctions(siblings);
        for (traits, distinction) in siblings.iter().zip(&distinctions) {
            let flags = distinction.join(", ");
            let mut notes = Vec::from_iter(traits.global_isel.then(|| "GlobalISel".to_owned()));
            if flags.len() > LONGEST_DISTINCTION
                || distinctions
                    .iter()
                    .filter(|other| *other == distinction)
                    .nth(1)
                    .is_some()
            {
                notes.push(format!("RUN {}", traits.run.index.0 + 1));
            } else if !flags.is_empty() {
                notes.push(flags);
            }
            runs.push(CompilingRun {
                run: traits.run.index,
                offset: traits.run.range.start,
                label: match notes.join(", ").as_str() {
                    "" => traits.target.clone(),
                    notes => format!("{} ({notes})", traits.target),
                },
                command: traits.run.text.trim().to_owned(),
            });
        }
    }
    runs.sort_by_key(|run| run.run);
    runs
}

/// For each of `siblings`, its share of the flags that tell them apart. The rarest flags are preferred, and one that
/// tells nothing new is left out.
fn distinctions<'a>(siblings: &'a [Traits]) -> Vec<Vec<&'a str>> {
    let mut holders: BTreeMap<&str, BTreeSet<usize>> = BTreeMap::new();
    for (index, traits) in siblings.iter().enumerate() {
        for flag in &traits.flags {
            holders.entry(flag).or_default().insert(index);
        }
    }
    let mut flags = Vec::from_iter(holders);
    // Of two flags that are as rare, a later RUN line's is the departure from the usual.
    flags.sort_by_key(|(_, holders)| (holders.len(), Reverse(holders.first().copied())));

    let mut distinctions = vec![Vec::new(); siblings.len()];
    for (flag, holders) in flags.into_iter().take(MOST_FLAGS) {
        let with: BTreeSet<_> = holders.iter().map(|&index| &distinctions[index]).collect();
        let mut without = (0..siblings.len()).filter(|index| !holders.contains(index));
        if without.any(|index| with.contains(&distinctions[index])) {
            holders
                .into_iter()
                .for_each(|index| distinctions[index].push(flag));
        }
    }
    distinctions
}

struct Traits<'a> {
    run: &'a Run,
    target: String,
    global_isel: bool,
    flags: Vec<String>,
}

impl<'a> Traits<'a> {
    fn of(run: &'a Run) -> Option<Traits<'a>> {
        let compiles = |command: &&Command| command.runs("llc") || command.runs("opt");
        let command = run.commands().filter(compiles).last()?;
        // `llc` may take its target from the IR that `opt` has written.
        let value = |name| {
            run.commands()
                .filter(compiles)
                .filter_map(|command| command.flag(name)?.value)
                .last()
        };
        let triple = value("mtriple").or_else(|| value("march"));
        let target = match (command.runs("opt"), value("mcpu").or(triple)) {
            (true, Some(target)) => format!("opt {target}"),
            (true, None) => "opt".to_owned(),
            (false, target) => target.unwrap_or("llc").to_owned(),
        };
        let mut flags = Vec::new();
        for flag in command.flags() {
            match (flag.name, flag.value) {
                ("mcpu" | "global-isel" | "o" | "S" | "verify-machineinstrs", _) => {}
                ("mattr" | "mtriple" | "march", _) => {
                    flags.extend(flag.items().map(|(item, _)| item.to_owned()));
                }
                (name, Some(value)) => flags.push(format!("-{name}={value}")),
                (name, None) => flags.push(format!("-{name}")),
            }
        }
        Some(Traits {
            run,
            target,
            global_isel: command.is_on("global-isel"),
            flags,
        })
    }

    /// RUN lines that agree in this are siblings, and need flags in their labels.
    fn kin(&self) -> (&str, bool) {
        (&self.target, self.global_isel)
    }
}
