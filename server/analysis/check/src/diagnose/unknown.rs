//! Advice for a triple, pass or flag that the compiler does not know.

use wavecheck_output::Failure;
use wavecheck_runner::{Job, Priority, Ticket};
use wavecheck_script::Triple;

use crate::{Subtargets, Test, flag_names, nearest, pass_names};

/// Whether a later LLVM may take `triple`, which this one rejects. If not, the triple is simply wrong.
pub(super) fn needs_newer_llvm(test: &Test, triple: Triple) -> bool {
    let generation = |triple: Triple| -> Option<(u32, String)> {
        let subarch = triple.subarch()?;
        let (major, minor) = subarch.split_once('.').unwrap_or((subarch, ""));
        Some((major.parse().ok()?, minor.to_owned()))
    };
    if triple.arch() != "amdgpu" && generation(triple).is_none() {
        return false;
    }
    let Ok(known) = Subtargets::of(test.runner(), &Ticket::new(Priority::Foreground)) else {
        return false;
    };
    let newest = known
        .archs()
        .iter()
        .filter_map(|arch| generation(Triple(arch)))
        .max();
    !known.has_subarchs || generation(triple) > newest
}

/// LLVM's own guess is of no use: it offers a flag however far off that is, and in LLVM 24 not from all of them.
pub(super) fn intended_flag(test: &Test, tool: &str, failure: &Failure) -> Option<String> {
    let names = flag_names(test.runner(), tool, &Ticket::new(Priority::Foreground)).ok()?;
    let wanted = failure
        .argument
        .as_deref()
        .filter(|wanted| !names.contains(*wanted))?;
    closest(wanted, names.iter().map(String::as_str))
}

pub(super) fn intended_pass(test: &Test, job: &Job, failure: &Failure) -> Option<String> {
    let (runner, ticket) = (test.runner(), &Ticket::new(Priority::Foreground));
    let (wanted, mut names) = (
        failure.argument.as_deref()?,
        pass_names(runner, ticket).ok()?,
    );
    names.remove(wanted);
    let name = closest(wanted, names.iter().map(String::as_str))?;
    // The two pass managers know some passes by different names, so the command itself is asked.
    let args = job
        .args
        .iter()
        .map(|arg| arg.replace(wanted, &name))
        .collect();
    let output = runner
        .run(
            &Job {
                args,
                ..job.with_source("")
            },
            ticket,
        )
        .ok()?;
    (super::failure(&output).argument.as_ref() != Some(&name)).then_some(name)
}

/// Passes and flags are often renamed by no more than their hyphens.
fn closest<'a>(word: &str, known: impl IntoIterator<Item = &'a str>) -> Option<String> {
    let bare = |word: &str| word.replace(['-', '_'], "");
    let known: Vec<(String, &str)> = known.into_iter().map(|name| (bare(name), name)).collect();
    let word = bare(word);
    let found = nearest(
        &word,
        known.iter().map(|(bare, _)| bare.as_str()),
        (word.len() / 6).clamp(1, 3),
    )?;
    known
        .iter()
        .find(|(bare, _)| bare == found)
        .map(|(_, name)| (*name).to_owned())
}
