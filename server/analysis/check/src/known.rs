//! The passes and flags that a compiler knows.

use std::collections::BTreeSet;

use wavecheck_runner::{Job, RunError, Runner, Ticket};

use crate::Subtargets;

/// Those of `opt`, and of `llc`'s usual pipelines.
pub fn pass_names(runner: &Runner, ticket: &Ticket) -> Result<BTreeSet<String>, RunError> {
    let listed = ask(runner, "opt", &["--print-passes"], ticket)?;
    let mut names: BTreeSet<String> = entries(&listed).map(String::from).collect();
    // `llc` has no list of the passes that `-run-pass` takes, but names those of a pipeline.
    let query = [
        Subtargets::of(runner, ticket)?.probe_flags(),
        &["-debug-pass=Arguments", "-filetype=null"],
    ]
    .concat();
    for flags in [&["-O3"][..], &["-O0", "-global-isel"]] {
        names.extend(undashed(
            ask(runner, "llc", &[&query, flags].concat(), ticket)?.split_whitespace(),
        ));
    }
    Ok(names)
}

/// Without their dashes.
pub fn flag_names(
    runner: &Runner,
    tool: &str,
    ticket: &Ticket,
) -> Result<BTreeSet<String>, RunError> {
    Ok(undashed(entries(&ask(runner, tool, &["--help-hidden"], ticket)?)).collect())
}

/// All that the tool prints. One that is missing prints nothing.
fn ask(runner: &Runner, tool: &str, args: &[&str], ticket: &Ticket) -> Result<String, RunError> {
    match runner.run(&Job::new(tool, args.iter().copied(), ""), ticket) {
        Ok(output) if output.may_be_accident() => Err(RunError::Io {
            action: format!("ask `{tool}` what it knows"),
            cause: output.status.to_string(),
        }),
        Ok(output) => {
            Ok(String::from_utf8_lossy(&[output.stdout, output.stderr].concat()).into_owned())
        }
        Err(RunError::MissingTool { .. } | RunError::NotEmbedded(_)) => Ok(String::new()),
        Err(error) => Err(error),
    }
}

/// The first word of each line that is indented by two spaces, without its value or parameters.
fn entries(help: &str) -> impl Iterator<Item = &str> {
    let lines = help.lines().filter_map(|line| line.strip_prefix("  "));
    lines.filter_map(|line| {
        line.split([' ', '=', '<', '['])
            .next()
            .filter(|word| !word.is_empty())
    })
}

fn undashed<'a>(words: impl Iterator<Item = &'a str>) -> impl Iterator<Item = String> {
    let names = words.filter_map(|word| Some(word.strip_prefix('-')?.trim_start_matches('-')));
    names.filter(|name| !name.is_empty()).map(String::from)
}
