//! Changes which prefixes the RUN lines enable, and regenerates the checks to suit.

pub(crate) mod gpu;
pub(crate) mod merge;
pub(crate) mod names;
mod new_lines;
mod repair;
mod tags;

use std::cell::OnceCell;
use std::collections::{BTreeMap, BTreeSet};

use bstr::BString;
use bytes::Bytes;
use rustc_hash::{FxHashMap, FxHashSet};
use wavecheck_check::{NotRegenerated, Test};
use wavecheck_generate::{Conflict, Generated, Memo, Options, Output, Plan, Rewrite};
use wavecheck_runner::Ticket;
use wavecheck_script::{Edit, RunIndex};
use wavecheck_testfile::TestFile;

use crate::run_line::{addition, prefixes_of, set_prefixes, whole_lines};

pub(crate) use new_lines::for_new_gpu;
pub use repair::repair_prefixes;

const ALLOW_UNUSED: &str = "--allow-unused-prefixes";

/// The prefixes that some RUN lines are to have.
pub(crate) type Assignment = BTreeMap<RunIndex, Vec<String>>;

type Bodies = BTreeMap<RunIndex, FxHashMap<BString, Bytes>>;

/// What becomes of a prefix that a change leaves without checks, when its generator could list it as unused.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum UnusedPrefix {
    Listed,
    Dropped,
}

/// Regenerates a test under other prefixes. Those do not affect its outputs, so it is compiled only once.
pub(crate) struct Regenerator<'a> {
    test: &'a Test,
    options: Options,
    plan: Plan,
    outputs: Vec<Output>,
    bodies: OnceCell<Bodies>,
    /// The functions that RUN lines may go on without checks for.
    tolerated: BTreeSet<(RunIndex, BString)>,
    memo: Memo,
}

impl<'a> Regenerator<'a> {
    pub fn new(
        test: &'a Test,
        options: &Options,
        ticket: &Ticket,
    ) -> Result<Regenerator<'a>, NotRegenerated> {
        let (plan, outputs) = test.generator_outputs(options, ticket)?;
        let options = Options {
            llvm_major: test.compiler().major_version(),
            ..options.clone()
        };
        Ok(Regenerator {
            test,
            options,
            plan,
            outputs,
            bodies: OnceCell::new(),
            tolerated: BTreeSet::new(),
            memo: Memo::default(),
        })
    }

    /// Each function's body, for each RUN line that has generated checks.
    fn bodies(&self) -> &Bodies {
        self.bodies.get_or_init(|| {
            let bodies = self.plan.bodies(&self.outputs).into_iter();
            bodies
                .map(|bodies| (bodies.run, bodies.functions.into_iter().collect()))
                .collect()
        })
    }

    /// Regenerates `file`, which differs from the test only in checks and FileCheck's flags.
    fn generate(&self, file: &TestFile) -> Option<Generated> {
        let plan = Plan::new(file, &self.options).ok()?;
        let known = |request| {
            self.outputs
                .get(
                    self.plan
                        .requests()
                        .iter()
                        .position(|known| known == request)?,
                )
                .cloned()
        };
        let outputs: Vec<Output> = plan.requests().iter().map(known).collect::<Option<_>>()?;
        Some(plan.generate(&outputs, &self.memo))
    }

    /// Leaves unrepaired the `conflicts` that `earlier`, a version with other RUN lines, had already.
    pub fn tolerate(&mut self, earlier: &TestFile, conflicts: &[Conflict]) {
        let runs = self.test.file().script().runs();
        for conflict in conflicts {
            let old = conflict
                .unchecked
                .iter()
                .map(|run| &earlier.script().runs()[run.0]);
            let same = old.filter_map(|old| runs.iter().find(|run| *run.text == *old.text));
            self.tolerated
                .extend(same.map(|run| (run.index, conflict.function.clone())));
        }
    }

    /// The first RUN line that gives nothing to check, and why.
    pub fn failure(&self) -> Option<(RunIndex, String)> {
        let mut answers = self.plan.requests().iter().zip(&self.outputs);
        let failed = answers.find_map(|(request, output)| {
            Some((request.run, format!("fails: {}", output.as_ref().err()?)))
        });
        failed.or_else(|| {
            let (run, _) = self
                .bodies()
                .iter()
                .find(|(_, functions)| functions.is_empty())?;
            let has_any = self
                .bodies()
                .values()
                .any(|functions| !functions.is_empty());
            has_any.then(|| {
                (
                    *run,
                    "drops every function, as llc does when the GPU lacks a feature that they need"
                        .into(),
                )
            })
        })
    }

    /// The test with other prefixes in its RUN lines, and its checks as they were.
    fn with_prefixes(&self, assignment: &Assignment) -> Option<Rewrite> {
        let original = self.test.file();
        let mut rewrite = Rewrite::new(original);
        let assigned = assignment.iter().map(|(&run, prefixes)| {
            set_prefixes(original.text(), original.script().run(run)?, prefixes)
        });
        rewrite.edit(&assigned.collect::<Option<Vec<_>>>()?.concat());
        Some(rewrite)
    }

    /// The test with other prefixes, regenerated.
    fn assign(&self, assignment: &Assignment, unused: UnusedPrefix) -> Option<Rewrite> {
        // The generator refuses to leave a prefix unused, yet only its result shows which ones are. So a first round
        // allows unused prefixes, and a second one regenerates without them.
        let original = self.test.file();
        let mut rewrite = self.with_prefixes(assignment)?;

        let is_strict = |file: &TestFile, run: usize| {
            file.script().runs()[run]
                .command("FileCheck")
                .is_some_and(|command| command.flag(&ALLOW_UNUSED[2..]).is_none())
        };
        let strict: Vec<usize> = (0..original.script().runs().len())
            .filter(|&run| is_strict(original, run))
            .collect();
        let runs = rewrite.file().script().runs();
        let lenient = strict
            .iter()
            .filter_map(|&run| addition(&runs[run], runs[run].command("FileCheck")?, ALLOW_UNUSED));
        rewrite.edit(&lenient.collect::<Vec<_>>());
        rewrite.regenerate(self.generate(rewrite.file())?);
        let file = rewrite.file();
        let flags = strict.iter().filter_map(|&run| {
            file.script().runs()[run]
                .command("FileCheck")?
                .flag(&ALLOW_UNUSED[2..])
        });
        rewrite.edit(
            &flags
                .map(|flag| Edit::delete_word(file.text(), flag.range))
                .collect::<Vec<_>>(),
        );

        rewrite.edit(&removal_of_unused(original, rewrite.file(), unused)?);
        rewrite.regenerate(self.generate(rewrite.file())?);
        Some(rewrite)
    }
}

/// Takes the prefixes that have lost their checks out of the RUN lines.
fn removal_of_unused(
    original: &TestFile,
    file: &TestFile,
    unused: UnusedPrefix,
) -> Option<Vec<Edit>> {
    let text = file.text();
    let (used_before, _) = usage(original);
    let (used, listed) = usage(file);
    let is_rejected = |prefix: &str| {
        let commands = file.script().runs().iter().flat_map(|run| run.commands());
        let mut enabling =
            commands.filter(|command| command.prefixes().iter().any(|own| own.name == prefix));
        enabling.any(|command| !command.is_on("allow-unused-prefixes"))
    };
    let is_gone = |prefix: &str| match listed.get(prefix.as_bytes()) {
        _ if used.contains(prefix.as_bytes()) => false,
        Some(_) if unused == UnusedPrefix::Listed => false,
        _ => {
            used_before.contains(prefix.as_bytes())
                || !listed.contains_key(prefix.as_bytes()) && is_rejected(prefix)
                || !original
                    .prefixes()
                    .iter()
                    .any(|old| old == prefix.as_bytes())
        }
    };
    let mut edits = Vec::new();
    for run in file.script().runs() {
        let kept: Vec<String> = prefixes_of(run)
            .into_iter()
            .filter(|prefix| !is_gone(prefix))
            .collect();
        if kept.is_empty() && !run.prefixes.is_empty() {
            return None;
        }
        if kept.len() < run.prefixes.len() {
            // A prefix in a `DEFINE:` cannot be taken from just this line.
            let allowance = || {
                Some(vec![addition(
                    run,
                    run.command("FileCheck")?,
                    ALLOW_UNUSED,
                )?])
            };
            edits.extend(set_prefixes(text, run, &kept).or_else(allowance)?);
        }
    }
    let entries = listed
        .iter()
        .filter(|(prefix, _)| is_gone(&String::from_utf8_lossy(prefix)));
    edits.extend(entries.map(|(_, &offset)| Edit::delete(whole_lines(text, &(offset..offset)))));
    Some(edits)
}

/// The prefixes that check something, and where the others stand in the generator's list of unused ones.
fn usage(file: &TestFile) -> (FxHashSet<&[u8]>, FxHashMap<&[u8], usize>) {
    let text = file.text();
    let (mut used, mut listed) = (FxHashSet::default(), FxHashMap::default());
    for directive in file
        .directives(0..text.len())
        .filter(|directive| directive.enabled)
    {
        if &text[directive.suffix_range.start..directive.range.end] == b": {{.*}}" {
            listed.insert(&text[directive.prefix], directive.range.start);
        } else {
            used.insert(&text[directive.prefix]);
        }
    }
    (used, listed)
}

/// The RUN lines that enable `prefix`.
fn runs_with(file: &TestFile, prefix: &str) -> Vec<RunIndex> {
    let runs = file.script().runs().iter();
    runs.filter(|run| run.prefixes.iter().any(|own| own.name == prefix))
        .map(|run| run.index)
        .collect()
}
