//! The processors, features, flags, passes and intrinsics that a toolchain knows.

use std::sync::Arc;

use wavecheck_check::{Subtargets, map_in_parallel};
use wavecheck_navigation::Vocabulary;
use wavecheck_runner::{Cancelled, Job, RunError, Runner, Ticket};

use super::Memo;

/// `llc` has no list of the passes that `-run-pass` takes, but names those of a pipeline.
const QUERIES: [(&str, &[&str]); 4] = [
    ("llc", &["--help-hidden"]),
    (
        "llc",
        &[
            "-mtriple=amdgcn",
            "-debug-pass=Arguments",
            "-O3",
            "-filetype=null",
        ],
    ),
    (
        "llc",
        &[
            "-mtriple=amdgcn",
            "-debug-pass=Arguments",
            "-O0",
            "-global-isel",
            "-filetype=null",
        ],
    ),
    ("opt", &["--print-passes"]),
];

impl Memo {
    /// Asks the toolchain the first time. What it cannot tell stays empty.
    pub fn vocabulary(
        &self,
        runner: &Runner,
        ticket: &Ticket,
    ) -> Result<Arc<Vocabulary>, Cancelled> {
        self.vocabularies.get_or_find(runner.identity(), || {
            let answers = map_in_parallel(&QUERIES, runner.slots(), |(tool, args)| {
                let job = Job::new(tool, args.iter().copied(), "");
                let output = or_empty(runner.run(&job, ticket))?;
                Ok(String::from_utf8_lossy(&[output.stdout, output.stderr].concat()).into_owned())
            });
            let answers: Vec<String> = answers.into_iter().collect::<Result<_, Cancelled>>()?;
            let (flags, pipelines, passes) = (&answers[0], &answers[1..3], &answers[3]);
            let (mut cpus, mut features) = (Vec::new(), Vec::new());
            for architecture in Subtargets::ARCHITECTURES {
                let known = or_empty(Subtargets::of(runner, architecture, ticket))?;
                cpus.extend(known.cpus);
                features.extend(known.features);
            }
            Ok(Vocabulary {
                cpus: sorted(cpus.iter().map(String::as_str)),
                features: sorted(features.iter().map(String::as_str)),
                llc_flags: sorted(entries(flags).filter_map(|entry| entry.strip_prefix('-'))),
                passes: sorted(
                    entries(passes).chain(pipelines.iter().flat_map(|log| pipeline(log))),
                ),
                intrinsics: runner.toolchain().intrinsics().unwrap_or_default(),
            })
        })
    }
}

fn or_empty<T: Default>(answer: Result<T, RunError>) -> Result<T, Cancelled> {
    match answer {
        Err(RunError::Cancelled) => Err(Cancelled),
        answer => Ok(answer.unwrap_or_default()),
    }
}

/// The first word of each line that is indented by two spaces, without its value or parameters.
fn entries(help: &str) -> impl Iterator<Item = &str> {
    let lines = help.lines().filter_map(|line| line.strip_prefix("  "));
    lines.filter_map(|line| line.split([' ', '=', '<', '[']).next())
}

fn pipeline(log: &str) -> impl Iterator<Item = &str> {
    log.split_whitespace().filter(|word| word.starts_with('-'))
}

fn sorted<'a>(words: impl Iterator<Item = &'a str>) -> Vec<String> {
    let words = words
        .map(|word| word.trim_start_matches('-'))
        .filter(|word| !word.is_empty());
    let words: std::collections::BTreeSet<&str> = words.collect();
    words.into_iter().map(String::from).collect()
}
