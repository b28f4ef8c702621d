//! The processors, features, flags, passes and intrinsics that a toolchain knows.

use std::sync::Arc;

use wavecheck_check::{Subtargets, map_in_parallel};
use wavecheck_navigation::Vocabulary;
use wavecheck_runner::{Cancelled, Job, RunError, Runner, Ticket};
use wavecheck_script::Architecture;

use super::Memo;

impl Memo {
    /// Asks the toolchain the first time. What it cannot tell stays empty.
    pub fn vocabulary(
        &self,
        runner: &Runner,
        ticket: &Ticket,
    ) -> Result<Arc<Vocabulary>, Cancelled> {
        self.vocabularies.get_or_find(runner.identity(), || {
            let subtargets = or_empty(Subtargets::of(runner, ticket))?;
            // `llc` has no list of the passes that `-run-pass` takes, but names those of a pipeline.
            let pipeline_of = |flags: &[&'static str]| {
                let query = ["-debug-pass=Arguments", "-filetype=null"];
                ("llc", [subtargets.probe_flags(), &query, flags].concat())
            };
            let queries = [
                ("llc", vec!["--help-hidden"]),
                pipeline_of(&["-O3"]),
                pipeline_of(&["-O0", "-global-isel"]),
                ("opt", vec!["--print-passes"]),
            ];
            let answers = map_in_parallel(&queries, runner.slots(), |(tool, args)| {
                let job = Job::new(tool, args.iter().copied(), "");
                let output = or_empty(runner.run(&job, ticket))?;
                Ok(String::from_utf8_lossy(&[output.stdout, output.stderr].concat()).into_owned())
            });
            let answers: Vec<String> = answers.into_iter().collect::<Result<_, Cancelled>>()?;
            let (flags, pipelines, passes) = (&answers[0], &answers[1..3], &answers[3]);
            let cpus = [Architecture::Gcn, Architecture::R600].map(|it| subtargets.cpus(it));
            Ok(Vocabulary {
                archs: subtargets.archs().into_iter().collect(),
                cpus: sorted(cpus.into_iter().flatten().map(String::as_str)),
                features: sorted(subtargets.features()),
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
