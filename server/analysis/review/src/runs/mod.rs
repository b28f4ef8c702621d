//! Adds, splits and removes RUN lines, with their prefixes and checks. One function serves a whole suite on the command
//! line and one RUN line in an editor.

mod copies;

use serde::{Deserialize, Serialize};
use wavecheck_check::{NotRegenerated, Subtargets, Test, describe_left};
use wavecheck_generate::{Generated, Generator, Options, Rewrite};
use wavecheck_runner::{Ticket, Verdict};
use wavecheck_script::{Architecture, Edit, Run, RunIndex};
use wavecheck_testfile::TestFile;

use crate::NotRefactored;
use crate::prefixes::gpu::Gpu;
use crate::prefixes::{Assignment, Regenerator, UnusedPrefix, for_new_gpu};
use crate::run_line::{removal_of_directives, whole_lines};
use copies::Lines;

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum RunsEdit {
    /// Copies the lines for the GPU `like`, or else those for the nearest GPU that the test has.
    Add {
        cpu: String,
        like: Option<String>,
    },
    /// Makes each line for GFX11 or later a pair, with and without `real-true16`.
    SplitTrue16,
    /// Gives each line for SelectionDAG a twin for GlobalISel.
    SplitGlobalIsel,
    Remove {
        cpu: String,
    },
}

impl RunsEdit {
    /// The edits that are worth offering on `run`, each with its title. Nothing is compiled but the compiler's lists.
    pub(crate) fn offers(test: &Test, run: &Run, ticket: &Ticket) -> Vec<(String, RunsEdit)> {
        let Ok(subtargets) = Subtargets::of(test.runner(), ticket) else {
            return Vec::new();
        };
        let lines = Lines::new(test, &subtargets, Some(run.index), ticket);
        let mut offers = vec![
            (
                "Add a RUN line for GlobalISel".to_owned(),
                RunsEdit::SplitGlobalIsel,
            ),
            (
                "Split this RUN line into true16 and fake16".into(),
                RunsEdit::SplitTrue16,
            ),
        ];
        // The first GPU of each family since GFX9 that the test lacks.
        let mut families: Vec<String> = test
            .file()
            .script()
            .runs()
            .iter()
            .filter_map(|run| Some(Gpu::new(&lines.cpu(run)?).family()))
            .collect();
        let mut cpus: Vec<&String> = subtargets
            .cpus(Architecture::Gcn)
            .iter()
            .filter(|cpu| !cpu.contains('-'))
            .collect();
        cpus.sort_by_key(|cpu| Gpu::new(cpu));
        for cpu in cpus {
            let gpu = Gpu::new(cpu);
            if gpu.generation > Some(8) && !families.contains(&gpu.family()) {
                families.push(gpu.family());
                offers.push((
                    format!("Add a RUN line for {cpu}"),
                    RunsEdit::Add {
                        cpu: cpu.clone(),
                        like: None,
                    },
                ));
            }
        }
        offers.extend(lines.cpu(run).map(|cpu| {
            (
                format!("Remove the RUN lines for {cpu}"),
                RunsEdit::Remove { cpu },
            )
        }));
        offers.retain(|(_, edit)| {
            edit.of_run_lines(&lines)
                .is_ok_and(|edits| !edits.is_empty())
        });
        offers
    }

    /// The whole change, with its checks. `only` confines it to one RUN line. `None` if the test has no line to which it
    /// applies. The engine puts the result through the gate.
    pub fn apply(
        &self,
        test: &Test,
        only: Option<RunIndex>,
        ticket: &Ticket,
    ) -> Result<Option<Generated>, NotRefactored> {
        let subtargets = Subtargets::of(test.runner(), ticket)
            .map_err(|error| NotRefactored::Incomplete(error.to_string()))?;
        let edits = self.of_run_lines(&Lines::new(test, &subtargets, only, ticket))?;
        if edits.is_empty() {
            return Ok(None);
        }
        // Regenerating would accept whatever makes the test fail, which is for `update` to do and for the user to review.
        match test.check(ticket).map_err(NotRegenerated::from)?.verdict() {
            Verdict::Pass => {}
            verdict => return Err(NotRefactored::DoesNotPass(verdict)),
        }
        let mut rewrite = Rewrite::new(test.file());
        rewrite.edit(&edits);
        rewrite.edit(&removal_of_orphans(test.file(), rewrite.file()));
        if !Generator::of_notes(test.text())
            .map_err(NotRegenerated::from)?
            .is_empty()
        {
            rewrite.regenerate(self.checks(test, rewrite.file(), ticket)?);
        }
        if let Some(left) = rewrite.reported().left.first() {
            return Err(NotRefactored::Incomplete(format!(
                "with the new lines, {}",
                describe_left(left)
            )));
        }
        Ok(Some(rewrite.finish()))
    }

    fn of_run_lines(&self, lines: &Lines) -> Result<Vec<Edit>, NotRefactored> {
        match self {
            RunsEdit::Add { cpu, like } => lines.add(cpu, like.as_deref()),
            RunsEdit::SplitTrue16 => lines.split_true16(),
            RunsEdit::SplitGlobalIsel => lines.split_global_isel(),
            RunsEdit::Remove { cpu } => {
                let (file, gone) = (lines.file(), lines.for_cpu(cpu));
                let mut others = file
                    .script()
                    .runs()
                    .iter()
                    .filter(|run| gone.iter().all(|it| it.index != run.index));
                if !gone.is_empty() && !others.any(|run| run.compiler().is_some()) {
                    return Err(NotRefactored::Incomplete(format!(
                        "all its RUN lines are for {cpu}; delete it, or add another GPU first"
                    )));
                }
                Ok(gone
                    .iter()
                    .map(|run| Edit::delete(whole_lines(file.text(), &run.range)))
                    .collect())
            }
        }
    }

    /// Prefixes and checks for `edited`, which is `test` with its new RUN lines.
    fn checks(
        &self,
        test: &Test,
        edited: &TestFile,
        ticket: &Ticket,
    ) -> Result<Generated, NotRefactored> {
        let variant = test.variant(edited.text().clone());
        let mut regenerator = Regenerator::new(&variant, &Options::default(), ticket)?;
        if let Some((run, cause)) = regenerator.failure() {
            let command = edited.script().runs()[run.0]
                .text
                .split('|')
                .next()
                .unwrap_or_default()
                .trim();
            return Err(NotRefactored::Incomplete(format!("`{command}` {cause}")));
        }
        regenerator.tolerate(
            test.file(),
            &test.regenerate(&Options::default(), ticket)?.conflicts,
        );
        let rewrite = match self {
            RunsEdit::Add { .. } => {
                let is_new = |run: &&Run| {
                    test.file()
                        .script()
                        .runs()
                        .iter()
                        .all(|old| *old.text != *run.text)
                };
                let copies: Vec<RunIndex> = edited
                    .script()
                    .runs()
                    .iter()
                    .filter(is_new)
                    .map(|run| run.index)
                    .collect();
                for_new_gpu(&regenerator, &copies)
            }
            RunsEdit::Remove { .. } => {
                regenerator.assign_and_repair(&Assignment::new(), UnusedPrefix::Dropped)
            }
            _ => regenerator.assign_and_repair(&Assignment::new(), UnusedPrefix::Listed),
        };
        Ok(rewrite.ok_or(NotRefactored::Unmendable)?.finish())
    }
}

/// Deletes the directives whose prefixes `old` enabled and `new` does not.
fn removal_of_orphans(old: &TestFile, new: &TestFile) -> Vec<Edit> {
    let text = new.text();
    let gone: Vec<&Vec<u8>> = old
        .prefixes()
        .iter()
        .filter(|prefix| !new.prefixes().contains(prefix))
        .collect();
    let directives = new.directives(0..if gone.is_empty() { 0 } else { text.len() });
    let orphans = directives.filter(|directive| {
        gone.iter()
            .any(|prefix| **prefix == text[directive.prefix.clone()])
    });
    orphans
        .map(|directive| removal_of_directives(text, directive.range))
        .collect()
}
