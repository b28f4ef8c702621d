//! Removing a flag of `llc`, or one `-mattr` feature, changes no output.
//!
//! Flags get copied from test to test, and then hide the ones that matter. Each is proved by compiling without it,
//! alone and together with the others that are reported. Never reported are flags that choose the target, the passes or true16,
//! flags that exist to verify, and those that tell sibling RUN lines apart. This is a hint.
//!
//! Fix: quick fixes remove one or all. `--fix` never deletes flags.

use std::ops::Range;

use wavecheck_check::name_runs;
use wavecheck_runner::Job;
use wavecheck_script::{Argument, Command, Edit, Run, RunIndex, arguments};
use wavecheck_testfile::TestFile;

use crate::lint::proof::{Prover, Unproved, removable};
use crate::lint::{Finding, Lint, Rule, Subject};
use crate::run_line::{commands, compilers, is_written_in, removal_of_items};

pub(super) const LINT: Lint = Lint {
    code: "unneeded-flag",
    rule: Rule::Proof(prove),
};

/// These say what is tested, even where they repeat a default.
const DEFINING: [&str; 16] = [
    "mtriple",
    "march",
    "mcpu",
    "o",
    "x",
    "filetype",
    "run-pass",
    "passes",
    "global-isel",
    "fast-isel",
    "enable-new-pm",
    "new-reg-bank-select",
    "O0",
    "O1",
    "O2",
    "O3",
];

/// Tests name this either way, as its default changes from one release to the next.
const PINNED_FEATURE: &str = "real-true16";

/// A flag with one of these in its name chooses passes, or shows its effect only when something is wrong or only in a
/// build with assertions.
const EXEMPT_WORDS: [&str; 13] = [
    "start-",
    "stop-",
    "verify",
    "abort",
    "check",
    "debug",
    "remarks",
    "print",
    "stress",
    "stats",
    "require-and-preserve",
    "early-live-intervals",
    "regbankselect",
];

/// A flag, or one feature of `-mattr`.
#[derive(Clone, Debug, PartialEq)]
struct Switch<'a> {
    name: &'a str,
    value: Option<&'a str>,
}

/// A switch that all the RUN lines for one CPU have.
struct Candidate<'a> {
    switch: Switch<'a>,
    uses: Vec<(&'a Run, Range<usize>)>,
}

fn prove(subject: &Subject, prover: &Prover) -> Result<Vec<Finding>, Unproved> {
    let candidates = candidates(subject.file);
    if candidates.is_empty() {
        return Ok(Vec::new());
    }
    let unneeded: Vec<usize> = prover.remembered(LINT.code, || {
        let most = subject
            .file
            .script()
            .runs()
            .iter()
            .map(|run| {
                candidates
                    .iter()
                    .filter(|candidate| candidate.is_in(run.index))
                    .count()
            })
            .max();
        let originals = prover.originals(most.unwrap_or(0) + 1, |run, job| {
            job.tool == "llc" && candidates.iter().any(|candidate| candidate.is_in(run))
        })?;
        removable(&(0..candidates.len()).collect::<Vec<_>>(), |gone| {
            let of_run = |run| {
                gone.iter()
                    .map(|&index| &candidates[index])
                    .filter(move |candidate| candidate.is_in(run))
                    .map(|candidate| &candidate.switch)
            };
            let affected: Vec<_> = originals
                .iter()
                .filter(|original| of_run(original.run).next().is_some())
                .collect();
            let variants = affected.iter().map(|&original| {
                (
                    original,
                    without(&original.job, &of_run(original.run).collect::<Vec<_>>()),
                )
            });
            Ok(!affected.is_empty() && prover.changes_nothing(variants)?)
        })
    })?;

    // One switch may be unneeded for several CPUs.
    let unneeded: Vec<&Candidate> = unneeded
        .iter()
        .filter_map(|&index| candidates.get(index))
        .collect();
    let mut groups: Vec<Vec<&Candidate>> = Vec::new();
    for &candidate in &unneeded {
        match groups
            .iter_mut()
            .find(|group| group[0].switch == candidate.switch)
        {
            Some(group) => group.push(candidate),
            None => groups.push(vec![candidate]),
        }
    }
    let name = |group: &Vec<&Candidate>| {
        let mut runs: Vec<RunIndex> = group
            .iter()
            .flat_map(|candidate| &candidate.uses)
            .map(|(run, ..)| run.index)
            .collect();
        runs.sort_unstable();
        let Switch { name, value } = group[0].switch;
        let value = value.map_or(String::new(), |value| format!("={value}"));
        format!("`-{name}{value}` in {}", name_runs(&runs))
    };
    let each = groups
        .iter()
        .map(|group| (name(group), deletions(subject.file, group)));
    let places = unneeded
        .iter()
        .flat_map(|candidate| &candidate.uses)
        .map(|(.., range)| range.clone());
    Ok(Vec::from_iter(Finding::unneeded(
        LINT.code,
        places,
        "; ",
        each.collect(),
        ("all unneeded flags", deletions(subject.file, &unneeded)),
    )))
}

impl Candidate<'_> {
    fn is_in(&self, run: RunIndex) -> bool {
        self.uses.iter().any(|(own, ..)| own.index == run)
    }
}

impl Switch<'_> {
    /// What it sets, whatever the value.
    fn subject(&self) -> &str {
        match self.value {
            Some(feature) if self.name == "mattr" => feature
                .trim_start_matches(['+', '-'])
                .trim_end_matches(char::is_numeric),
            _ => self.name,
        }
    }
}

fn switches(llc: &Command) -> Vec<(Switch<'_>, Range<usize>)> {
    let mut switches = Vec::new();
    for flag in llc.flags() {
        match flag.name {
            "mattr" => switches.extend(
                flag.items()
                    .filter(|(feature, _)| !feature.ends_with(PINNED_FEATURE))
                    .map(|(feature, range)| {
                        (
                            Switch {
                                name: flag.name,
                                value: Some(feature),
                            },
                            range,
                        )
                    }),
            ),
            name if DEFINING.contains(&name)
                || EXEMPT_WORDS.iter().any(|word| name.contains(word)) => {}
            name => switches.push((
                Switch {
                    name,
                    value: flag.value,
                },
                flag.range,
            )),
        }
    }
    switches
}

fn candidates<'a>(file: &'a TestFile) -> Vec<Candidate<'a>> {
    let lines: Vec<_> = compilers(file)
        .filter(|(.., compiler)| compiler.tool == "llc")
        .map(|(run, llc, compiler)| (run, compiler.target.gpu(), switches(llc)))
        .collect();
    let mut candidates: Vec<Candidate> = Vec::new();
    for (run, cpu, own) in &lines {
        for (switch, _) in own {
            if candidates
                .iter()
                .any(|known| known.switch == *switch && known.is_in(run.index))
            {
                continue;
            }
            let has_contrast = lines
                .iter()
                .flat_map(|(.., switches)| switches)
                .any(|(other, _)| other != switch && other.subject() == switch.subject());
            let use_in = |(run, _, switches): &(&'a Run, _, Vec<(Switch, Range<usize>)>)| {
                let mut same = switches.iter().filter(|(other, _)| other == switch);
                let (_, range) = same
                    .next()
                    .filter(|(_, range)| same.next().is_none() && is_written_in(run, range))?;
                Some((*run, range.clone()))
            };
            let uses: Option<Vec<_>> = lines
                .iter()
                .filter(|(_, other, _)| other == cpu)
                .map(use_in)
                .collect();
            candidates.extend(uses.filter(|_| !has_contrast).map(|uses| Candidate {
                switch: switch.clone(),
                uses,
            }));
        }
    }
    candidates
}

fn without(job: &Job, gone: &[&Switch]) -> Job {
    let mut args = Vec::new();
    for argument in arguments(&job.args) {
        match argument {
            Argument::Option {
                name: name @ "mattr",
                value: Some(features),
                ..
            } => {
                let kept: Vec<&str> = features
                    .split(',')
                    .filter(|&feature| {
                        !gone.contains(&&Switch {
                            name,
                            value: Some(feature),
                        })
                    })
                    .collect();
                args.extend((!kept.is_empty()).then(|| format!("-mattr={}", kept.join(","))));
            }
            // The job has its substitutions made, so only the name is sure to be as written.
            Argument::Option { name, .. } if gone.iter().any(|switch| switch.name == name) => {}
            Argument::Option { index, last, .. } => args.extend_from_slice(&job.args[index..=last]),
            Argument::Operand { text, .. } => args.push(text.to_owned()),
        }
    }
    Job {
        args,
        ..job.clone()
    }
}

fn deletions(file: &TestFile, gone: &[&Candidate]) -> Vec<Edit> {
    let mut edits = Vec::new();
    for (run, llc) in commands(file, &["llc"]) {
        let is_gone = |name: &str, value: Option<&str>| {
            gone.iter().any(|candidate| {
                candidate.switch.name == name
                    && candidate.switch.value == value
                    && candidate.is_in(run.index)
            })
        };
        edits.extend(llc.flags().filter_map(|flag| match flag.name {
            "mattr" => removal_of_items(file.text(), &flag, |_, feature| {
                is_gone(flag.name, Some(feature))
            }),
            name => is_gone(name, flag.value).then(|| Edit::delete_word(file.text(), flag.range)),
        }));
    }
    edits
}
