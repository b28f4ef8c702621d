//! The RUN lines that compile a test, each with a short label that tells it from the others.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};

use wavecheck_script::{Flag, Run, RunIndex};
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
    let mut all: Vec<Description> = file
        .script()
        .runs()
        .iter()
        .filter_map(|run| Description::of(file, run))
        .collect();
    all.sort_by(|a, b| a.heading().cmp(&b.heading()));
    let mut runs = Vec::new();
    for siblings in all.chunk_by(|a, b| a.heading() == b.heading()) {
        let distinctions = distinctions(siblings);
        for (description, distinction) in siblings.iter().zip(&distinctions) {
            let flags = distinction.join(", ");
            let mut notes =
                Vec::from_iter(description.global_isel.then(|| "GlobalISel".to_owned()));
            if flags.len() > LONGEST_DISTINCTION
                || distinctions
                    .iter()
                    .filter(|other| *other == distinction)
                    .nth(1)
                    .is_some()
            {
                notes.push(format!("RUN {}", description.run.index.0 + 1));
            } else if !flags.is_empty() {
                notes.push(flags);
            }
            runs.push(CompilingRun {
                run: description.run.index,
                offset: description.run.range.start,
                label: match notes.join(", ").as_str() {
                    "" => description.target.clone(),
                    notes => format!("{} ({notes})", description.target),
                },
                command: description.run.text.trim().to_owned(),
            });
        }
    }
    runs.sort_by_key(|run| run.run);
    runs
}

/// For each of `siblings`, its share of the flags that tell them apart. The rarest flags are preferred, and one that
/// tells nothing new is left out.
fn distinctions<'a>(siblings: &'a [Description]) -> Vec<Vec<&'a str>> {
    let mut holders: BTreeMap<&str, BTreeSet<usize>> = BTreeMap::new();
    for (index, description) in siblings.iter().enumerate() {
        for flag in &description.flags {
            holders.entry(flag).or_default().insert(index);
        }
    }
    let mut flags = Vec::from_iter(holders);
    // On a tie the flag of the later RUN line wins, as tests put their plain case first.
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

struct Description<'a> {
    run: &'a Run,
    target: String,
    global_isel: bool,
    flags: Vec<String>,
}

impl<'a> Description<'a> {
    fn of(file: &'a TestFile, run: &'a Run) -> Option<Description<'a>> {
        let compiler = file.compiler(run)?;
        let (command, _) = run.compilers().last()?;
        let triple = compiler.target.named().map(|triple| triple.0);
        let target = match (compiler.tool, compiler.target.gpu().as_deref().or(triple)) {
            ("opt", Some(target)) => format!("opt {target}"),
            (tool, target) => target.unwrap_or(tool).to_owned(),
        };
        let of_target = triple
            .iter()
            .chain(&compiler.target.features)
            .map(|it| it.to_string());
        let others = command
            .flags()
            .filter(Flag::is_distinctive)
            .map(|flag| flag.to_string());
        Some(Description {
            run,
            target,
            global_isel: compiler.uses_global_isel(),
            flags: of_target.chain(others).collect(),
        })
    }

    /// RUN lines that agree in this are siblings, and need flags in their labels.
    fn heading(&self) -> (&str, bool) {
        (&self.target, self.global_isel)
    }
}
