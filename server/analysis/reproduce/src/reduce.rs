//! Shrinks a file while it fails in the same way.

use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::Duration;

use bstr::ByteSlice;
use parking_lot::Mutex;
use regex::bytes::Regex;
use wavecheck_check::{Test, read_failure};
use wavecheck_output::{Failure, FailureKind};
use wavecheck_runner::{Output, Reduction, RunError, Ticket};
use wavecheck_script::RunIndex;
use wavecheck_testfile::Language;

use crate::draft::{Holds, Reproducer};
use crate::recipe::{Command, Recipe, name_of, slice};
use crate::symptom::Symptom;
use crate::{Error, NewTest, Result};

const VERIFY: &str = "-verify-machineinstrs";

/// Each candidate of `llvm-reduce` rests on the one before, so more threads than this mostly guess in vain.
const MOST_THREADS: usize = 8;

#[derive(Clone)]
pub struct Goal {
    /// Without one, the first RUN line that fails.
    pub run: Option<RunIndex>,
    /// What the output or the messages must have, in place of a failure.
    pub pattern: Option<Regex>,
    /// A compile that takes longer is a hang.
    pub timeout: Duration,
}

impl Default for Goal {
    fn default() -> Goal {
        Goal {
            run: None,
            pattern: None,
            timeout: Duration::from_secs(60),
        }
    }
}

pub struct Progress<'a> {
    /// How many texts have been tried.
    pub tries: usize,
    /// The smallest test so far, if that is new.
    pub best: Option<&'a NewTest>,
}

enum Wanted {
    Failure(Symptom),
    Hang,
    Pattern(Regex),
}

impl Wanted {
    fn is_in(&self, result: std::result::Result<Output, RunError>) -> Result<bool> {
        Ok(match (self, result) {
            (Wanted::Failure(symptom), Ok(output)) => {
                Symptom::of(&output).as_ref() == Some(symptom)
            }
            (Wanted::Pattern(pattern), Ok(output)) => {
                pattern.is_match(&output.stdout) || pattern.is_match(&output.stderr)
            }
            (Wanted::Hang, Ok(_)) => false,
            // A loop that allocates may meet either limit first.
            (wanted, Err(RunError::TimeLimit { .. } | RunError::MemoryLimit { .. })) => {
                matches!(wanted, Wanted::Hang)
            }
            (_, Err(RunError::OutputLimit { .. } | RunError::Killed { .. })) => false,
            (_, Err(error)) => return Err(error.into()),
        })
    }
}

/// The failure that is to be kept.
struct Start {
    draft: Reproducer,
    wanted: Wanted,
    failure: Option<Failure>,
}

/// `report` hears of each try, from any thread. If this is cancelled, its last test is the result.
pub fn reduce(
    test: &Test,
    goal: &Goal,
    report: &(dyn Fn(Progress) + Sync),
    ticket: &Ticket,
) -> Result<NewTest> {
    let Start {
        mut draft,
        wanted,
        failure,
    } = start(test, goal, ticket)?;
    let tries = AtomicUsize::new(0);
    let holds = |recipe: &Recipe, text: &[u8]| {
        report(Progress {
            tries: tries.fetch_add(1, Ordering::Relaxed) + 1,
            best: None,
        });
        wanted.is_in(recipe.run(text, ticket))
    };
    let message = failure.as_ref().map(|failure| failure.message.clone());
    let smallest = Mutex::new(usize::MAX);
    let keep = |draft: &Reproducer| {
        let (size, mut smallest) = (draft.file.text().len(), smallest.lock());
        if size < *smallest {
            *smallest = size;
            let best = Some(&draft.finish(message.clone()));
            report(Progress {
                tries: tries.load(Ordering::Relaxed),
                best,
            });
        }
    };

    keep(&draft);
    narrow(
        &mut draft,
        failure.and_then(|failure| failure.function),
        &holds,
        ticket,
    )?;
    keep(&draft);
    draft.name_target(test, &holds, ticket)?;
    let trouble = Mutex::new(None);
    let is_interesting = |text: Vec<u8>| {
        let candidate = draft.with_text(text);
        let holds = candidate
            .holds(&holds)
            .map_err(|error| *trouble.lock() = Some(error));
        holds.is_ok_and(|holds| holds) && (keep(&candidate), true).1
    };
    let reduction = Reduction {
        text: draft.file.text(),
        is_mir: draft.recipe.language == Language::Mir,
        options: &options(&draft),
        is_interesting: &is_interesting,
    };
    let reduced = draft.recipe.runner.reduce(&reduction, ticket);
    trouble.into_inner().map_or(Ok(()), Err)?;
    let caveat = match reduced {
        Err(RunError::Cancelled) => return Err(RunError::Cancelled.into()),
        Err(error @ RunError::MissingTool { .. }) => {
            Some(format!("{error}. This is only the function's slice"))
        }
        Err(error) => Some(format!("{error}. This is as far as it got")),
        Ok(text) => (!draft.adopt(draft.with_text(text), &holds)?)
            .then(|| "the failure comes and goes, so this is only the function's slice".into()),
    };
    draft.tidy(&holds)?;

    let failure = match (&wanted, message) {
        (Wanted::Hang, message) => message,
        _ => {
            let output = draft.recipe.run(draft.file.text(), ticket)?;
            (!output.status.is_success()).then(|| read_failure(&output).message)
        }
    };
    Ok(NewTest {
        caveat,
        ..draft.finish(failure)
    })
}

fn start(test: &Test, goal: &Goal, ticket: &Ticket) -> Result<Start> {
    let (test, runs) = Recipe::runs(test, goal.run, ticket)?;
    let mut drafts = Vec::new();
    for &run in &runs {
        match Recipe::of(&test, run, ticket) {
            Ok((recipe, file)) => drafts.push(Reproducer {
                recipe: recipe.limited_to(goal.timeout),
                file,
            }),
            Err(Error::NotACompile(_)) if runs.len() > 1 => {}
            Err(error) => return Err(error),
        }
    }
    // Bad machine code often goes unnoticed, and reviewers ask that tests not have the flag that finds it.
    let unverified = drafts.iter().filter(|draft| {
        let Command { tool, flags } = draft.recipe.last();
        tool == "llc" && !flags.iter().any(|flag| name_of(flag) == name_of(VERIFY))
    });
    let verified = unverified.map(|draft| Reproducer {
        recipe: draft.recipe.replacing(&[], &[VERIFY.into()]),
        ..draft.clone()
    });
    for draft in drafts.iter().cloned().chain(verified) {
        let result = draft.recipe.run(draft.file.text(), ticket);
        let failed = result
            .as_ref()
            .ok()
            .filter(|output| !output.status.is_success());
        let (symptom, mut failure) = (failed.and_then(Symptom::of), failed.map(read_failure));
        let wanted = match (&goal.pattern, symptom) {
            (Some(pattern), _) => Wanted::Pattern(pattern.clone()),
            (None, Some(symptom)) => Wanted::Failure(symptom),
            (None, None) => Wanted::Hang,
        };
        if let Some(failure) = failure.as_ref().filter(|failure| is_of_input(failure)) {
            let message = &failure.message;
            return Err(Error::NothingToReduce(format!(
                "the compiler rejects the file or its command, so there is no fault of its own to keep: {message}"
            )));
        }
        if let Err(error) = &result {
            failure = Some(Failure {
                message: error.to_string(),
                ..Failure::default()
            });
        }
        if wanted.is_in(result)? {
            return Ok(Start {
                draft,
                wanted,
                failure,
            });
        }
    }
    Err(Error::NothingToReduce(match &goal.pattern {
        Some(pattern) => format!("the compiler prints nothing that matches `{pattern}`"),
        None => "the compiler does not crash, hang or report an error on this file; to keep a piece of its output, give a pattern".into(),
    }))
}

/// Whether a compile failed in a way that can be reduced.
pub fn is_compilers_fault(output: &Output) -> bool {
    !output.status.is_success() && !is_of_input(&read_failure(output))
}

/// `llvm-reduce` cannot read what `llc` cannot.
fn is_of_input(failure: &Failure) -> bool {
    match failure.kind {
        FailureKind::Syntax => failure.function.is_none(),
        FailureKind::Verifier => failure.message.starts_with("invalid IR"),
        FailureKind::Flag | FailureKind::UnknownPass | FailureKind::UnknownTriple => true,
        FailureKind::Crash | FailureKind::Other => false,
    }
}

/// Makes the large cuts that need no search: to one function, to one command, and to code without debug information.
fn narrow(
    draft: &mut Reproducer,
    blamed: Option<String>,
    holds: Holds,
    ticket: &Ticket,
) -> Result<()> {
    let file = draft.file.clone();
    let names = file
        .functions()
        .map(|function| function.name().into_owned());
    for name in blamed.map(String::into_bytes).into_iter().chain(names) {
        if let Ok(own) = slice(&file, &name)
            && draft.adopt(draft.with_text(own.text().clone()), holds)?
        {
            break;
        }
    }
    if draft.recipe.commands.len() > 1
        && let Ok((recipe, output)) = draft.recipe.last_alone(draft.file.text(), ticket)
        && output.status.is_success()
    {
        let file = recipe.parse(output.stdout);
        draft.adopt(Reproducer { recipe, file }, holds)?;
    }
    // This also writes the data layout, without which `llvm-reduce` would give the code other alignments than `llc`.
    if draft.recipe.language == Language::Ir {
        let target = draft.recipe.commands[0].typed().target.flags();
        let triple: Vec<String> = target
            .into_iter()
            .filter(|flag| name_of(flag) == "mtriple")
            .collect();
        for flags in [[&triple[..], &["-strip-debug".into()]].concat(), triple] {
            let commands = vec![Command {
                tool: "opt".into(),
                flags,
            }];
            let opt = Recipe {
                commands,
                ..draft.recipe.clone()
            };
            if let Ok(output) = opt.run(draft.file.text(), ticket)
                && output.stdout.contains_str("define ")
                && draft.adopt(draft.with_text(output.stdout), holds)?
            {
                break;
            }
        }
    }
    Ok(())
}

fn options(draft: &Reproducer) -> Vec<String> {
    let mut options = vec!["--skip-verify-interesting-after-counting-chunks".to_owned()];
    match draft.recipe.language {
        // It cannot read MIR without a target, and cannot hand it to another thread.
        Language::Mir => options.extend(draft.recipe.last().typed().target.flags()),
        _ => options.push(format!(
            "-j={}",
            (draft.recipe.runner.slots() / 2).clamp(1, MOST_THREADS)
        )),
    }
    options
}
