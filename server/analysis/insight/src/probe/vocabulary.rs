//! The processors, features, flags, passes and intrinsics that a toolchain knows.

use std::sync::Arc;

use wavecheck_navigation::Vocabulary;
use wavecheck_runner::{Cancelled, Job, RunError, Runner, Ticket};
use wavecheck_session::map_in_parallel;

use super::Memo;

/// `llc` has no list of the passes that `-run-pass` takes, but names those of a pipeline.
const QUERIES: [(&str, &[&str]); 6] = [
    ("llc", &["-mtriple=amdgcn", "-mcpu=help"]),
    ("llc", &["-mtriple=r600", "-mcpu=help"]),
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
                match runner.run(&Job::new(tool, args.iter().copied(), ""), ticket) {
                    Ok(output) => Ok(String::from_utf8_lossy(
                        &[output.stdout, output.stderr].concat(),
                    )
                    .into_owned()),
                    Err(RunError::Cancelled) => Err(Cancelled),
                    Err(_) => Ok(String::new()),
                }
            });
            let answers = answers.into_iter().collect::<Result<Vec<_>, _>>()?;
            let (targets, flags, pipelines, passes) =
                (&answers[..2], &answers[2], &answers[3..5], &answers[5]);
            let listed = |heading| targets.iter().flat_map(move |help| section(help, heading));
            Ok(Vocabulary {
                cpus: sorted(listed("Available CPUs")),
                features: sorted(listed("Available features")),
                llc_flags: sorted(entries(flags).filter_map(|entry| entry.strip_prefix('-'))),
                passes: sorted(
                    entries(passes).chain(pipelines.iter().flat_map(|log| pipeline(log))),
                ),
                intrinsics: runner.toolchain().intrinsics().unwrap_or_default(),
            })
        })
    }
}

/// The first word of each line that is indented by two spaces, without its value or parameters.
fn entries(help: &str) -> impl Iterator<Item = &str> {
    let lines = help.lines().filter_map(|line| line.strip_prefix("  "));
    lines.filter_map(|line| line.split([' ', '=', '<', '[']).next())
}

fn section<'a>(help: &'a str, heading: &str) -> impl Iterator<Item = &'a str> + use<'a> {
    let rest = help.split_once(heading).map_or("", |(_, rest)| rest);
    entries(rest.split_once("Available ").map_or(rest, |(list, _)| list))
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
