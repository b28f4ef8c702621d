//! The changes to a test that need the compiler: new prefixes, new RUN lines, and first checks.

use std::ops::Range;

use serde::{Deserialize, Serialize};
use wavecheck_check::{NotRegenerated, Test, describe_left};
use wavecheck_generate::{Generated, Generator, Options, Plan, Refusal};
use wavecheck_runner::{Ticket, Verdict};
use wavecheck_script::RunIndex;

use crate::RunsEdit;
use crate::prefixes::{merge, repair_prefixes};

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum Refactor {
    RepairPrefixes,
    MergePrefixes,
    /// That edit, starting from the RUN line of this index.
    Runs {
        edit: RunsEdit,
        run: usize,
    },
    Generate,
    Convert,
}

#[derive(Debug, thiserror::Error)]
pub enum NotRefactored {
    #[error(transparent)]
    NotRegenerated(#[from] NotRegenerated),
    #[error("the test is left as it is, as {0}")]
    Incomplete(String),
    #[error(
        "no new prefix gives those functions checks; the RUN lines may choose their prefixes with `%if`, or have checks that they do not generate"
    )]
    Unmendable,
    #[error("no shared prefix would make the test shorter")]
    NothingToMerge,
    #[error(
        "the RUN line cannot be copied, as it is not a plain `llc | FileCheck` that stands alone and spells out its target; write the new one by hand"
    )]
    NotCopyable,
    #[error("this compiler knows no GPU `{0}`; `llc -mcpu=help` lists those that it knows")]
    UnknownCpu(String),
    #[error(
        "its verdict is {0}, and only a test that passes is changed{advice}", advice = if *.0 == Verdict::Fail { "; if its checks are out of date, update them first" } else { "" }
    )]
    DoesNotPass(Verdict),
}

/// The refactors to offer for the lines of `span`, each with its title.
pub fn refactors_at(test: &Test, span: &Range<usize>, ticket: &Ticket) -> Vec<(String, Refactor)> {
    let file = test.file();
    let run = file
        .script()
        .runs()
        .iter()
        .find(|run| run.range.start <= span.end && span.start <= run.range.end);
    if test.compiler().foreign_notice().is_some() {
        return Vec::new();
    }
    if Generator::of_notes(file.text()).is_ok_and(|generators| generators.is_empty()) {
        return match Plan::new(file, &Options::default()) {
            Ok(_) => vec![("Generate checks".into(), Refactor::Generate)],
            Err(Refusal::HandWritten) if run.is_some() => vec![(
                "Convert to generated checks, removing the hand-written ones".into(),
                Refactor::Convert,
            )],
            Err(_) => Vec::new(),
        };
    }
    let Some(run) = run else { return Vec::new() };

    let merge = merge::best(test, ticket).ok().flatten();
    let mut offers: Vec<_> = merge
        .map(|(merge, _)| (merge.title(), Refactor::MergePrefixes))
        .into_iter()
        .collect();
    let edits = RunsEdit::offers(test, run, ticket).into_iter();
    offers.extend(edits.map(|(title, edit)| {
        (
            title,
            Refactor::Runs {
                edit,
                run: run.index.0,
            },
        )
    }));
    offers
}

impl Refactor {
    /// The whole change, with its checks.
    pub fn apply(&self, test: &Test, ticket: &Ticket) -> Result<Generated, NotRefactored> {
        let options = Options::default();
        let generated = match self {
            Refactor::RepairPrefixes => {
                let repaired = repair_prefixes(test, &options, ticket)?;
                let is_mended = repaired.conflicts.is_empty()
                    || repaired != test.regenerate(&options, ticket)?;
                Some(repaired)
                    .filter(|_| is_mended)
                    .ok_or(NotRefactored::Unmendable)?
            }
            Refactor::MergePrefixes => merge::best(test, ticket)?
                .ok_or(NotRefactored::NothingToMerge)?
                .1
                .finish(),
            Refactor::Runs { edit, run } => edit
                .apply(test, Some(RunIndex(*run)), ticket)?
                .ok_or(NotRefactored::NotCopyable)?,
            Refactor::Generate => repair_prefixes(test, &options, ticket)?,
            Refactor::Convert => repair_prefixes(
                test,
                &Options {
                    convert: true,
                    ..options
                },
                ticket,
            )?,
        };
        match generated.left.first() {
            Some(left) if generated.changes.is_empty() => {
                Err(NotRefactored::Incomplete(describe_left(left)))
            }
            _ => Ok(generated),
        }
    }
}
