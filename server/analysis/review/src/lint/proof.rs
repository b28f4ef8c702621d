//! Proves that things are unneeded by compiling without them.
//!
//! Jobs go straight to the runner, so a document's incremental state never sees a variant.

use std::cell::{Cell, OnceCell};
use std::hash::Hash;
use std::time::Duration;

use serde::Serialize;
use serde::de::DeserializeOwned;
use wavecheck_check::{Checked, Test};
use wavecheck_runner::{Dependency, Job, Key, Output, Ticket};
use wavecheck_script::{RunIndex, Word};
use wavecheck_testfile::{Item, TestFile};

/// How much compiling proofs may take.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Effort {
    /// None. Earlier proofs still count while the code, the RUN lines and the compiler are the same.
    Remembered,
    /// A proof that would take longer is skipped.
    Within(Duration),
    Unlimited,
    /// As much as the lints with safe fixes need, and none for the others.
    ForFixes,
}

/// There is no answer: the proof was not attempted, was cancelled, or the test does not compile.
pub(super) struct Unproved;

pub(super) struct Prover<'a> {
    test: &'a Test,
    given: Option<&'a Checked>,
    checked: OnceCell<Option<Checked>>,
    code: OnceCell<Key>,
    /// A compile was killed or ran short of something, so what follows from it holds only for now.
    has_seen_accident: Cell<bool>,
    effort: Effort,
    ticket: &'a Ticket,
}

/// A compile of the test as it is.
pub(super) struct Original {
    pub run: RunIndex,
    pub job: Job,
    output: Output,
}

impl<'a> Prover<'a> {
    pub fn new(
        test: &'a Test,
        given: Option<&'a Checked>,
        effort: Effort,
        ticket: &'a Ticket,
    ) -> Prover<'a> {
        Prover {
            test,
            given,
            checked: OnceCell::new(),
            code: OnceCell::new(),
            has_seen_accident: Cell::new(false),
            effort,
            ticket,
        }
    }

    /// The result of `prove`, which depends on the test's code and RUN lines, the files and tools that those use,
    /// and `question`.
    pub fn remembered<T: Serialize + DeserializeOwned>(
        &self,
        question: impl Hash,
        prove: impl FnOnce() -> Result<T, Unproved>,
    ) -> Result<T, Unproved> {
        let (file, runner) = (self.test.file(), self.test.runner());
        let code = self.code.get_or_init(|| {
            let code = match only_compilers_read(file) {
                true => {
                    let lines = file.items().iter().flat_map(Item::code);
                    Key::of(&lines.map(|line| &file.text()[line]).collect::<Vec<_>>())
                }
                // A tool such as `sed` can turn a comment into code.
                false => Key::of_bytes(file.text()),
            };
            let tools = (runner.identity(), &runner.config().tools);
            Key::of(&(
                Key::of_this_build(),
                tools,
                self.test.path(),
                file.script().run_lines(),
                code,
            ))
        });
        let (key, cache) = (Key::of(&("proof", code, question)), &runner.config().cache);
        let record = cache.get(key);
        if let Some((known, dependencies)) =
            record.and_then(|record| serde_json::from_slice::<(T, Vec<Dependency>)>(&record).ok())
            && dependencies.iter().all(Dependency::is_current)
        {
            return Ok(known);
        }
        if self.effort == Effort::Remembered {
            return Err(Unproved);
        }
        let result = prove()?;
        let outcome = self
            .given
            .or_else(|| self.checked.get()?.as_ref())
            .map(|checked| &checked.outcome);
        if !self.has_seen_accident.get() && outcome.is_none_or(|outcome| outcome.is_repeatable) {
            let dependencies = outcome.map_or(&[][..], |outcome| &outcome.dependencies);
            cache.put(
                key,
                serde_json::to_vec(&(&result, dependencies)).map_err(|_| Unproved)?,
            );
        }
        Ok(result)
    }

    /// What came of running the test, provided that every RUN line ran and no compiler failed unexpectedly.
    /// Otherwise anything in it may be needed, or be the very thing that shows a fault.
    pub fn compiled(&self) -> Result<&Checked, Unproved> {
        let own = || {
            let check = || {
                (self.effort != Effort::Remembered).then(|| self.test.check(self.ticket).ok())?
            };
            self.checked.get_or_init(check).as_ref()
        };
        let checked = self.given.or_else(own).ok_or(Unproved)?;
        let all_ran = checked.outcome.runs.iter().all(|run| run.result.is_ok());
        let all_passed = checked.compiles().all(|(_, stage)| stage.passed);
        (all_ran && all_passed && checked.compiled())
            .then_some(checked)
            .ok_or(Unproved)
    }

    /// The compiles that `is_wanted` picks, quickest first, if repeating each `repeats` times is affordable.
    pub fn originals(
        &self,
        repeats: usize,
        is_wanted: impl Fn(RunIndex, &Job) -> bool,
    ) -> Result<Vec<Original>, Unproved> {
        let checked = self.compiled()?;
        // What does not run here, or is meant to stop with an error, may need anything.
        let runs = self.test.file().script().runs();
        if runs.iter().any(|run| run.text.contains("%if"))
            || checked.compiles().any(|(_, stage)| stage.negated)
        {
            return Err(Unproved);
        }
        let afford = |time: Duration| match self.effort {
            Effort::Within(budget) if time * repeats as u32 > budget => Err(Unproved),
            _ => Ok(()),
        };
        let wanted = || {
            checked
                .compiles()
                .filter(|(run, stage)| is_wanted(run.index, &stage.job))
        };
        afford(wanted().map(|(_, stage)| stage.output.time).sum())?;
        let mut originals: Vec<Original> = Vec::new();
        for (run, stage) in wanted() {
            // The stage's own output may be spliced, and then lacks what lies outside the functions.
            originals.push(Original {
                run: run.index,
                job: stage.job.clone(),
                output: self.run(&stage.job)?,
            });
            afford(originals.iter().map(|original| original.output.time).sum())?;
        }
        originals.sort_by_key(|original| original.output.time);
        Ok(originals)
    }

    /// Whether each variant of a job gives just what its original gave.
    pub fn changes_nothing<'b>(
        &self,
        variants: impl Iterator<Item = (&'b Original, Job)>,
    ) -> Result<bool, Unproved> {
        for (Original { output: old, .. }, job) in variants {
            let new = self.run(&job)?;
            if (old.status, &old.stdout, &old.stderr, &old.files)
                != (new.status, &new.stdout, &new.stderr, &new.files)
            {
                return Ok(false);
            }
        }
        Ok(true)
    }

    /// Takes note of a variant of the test that a proof has run.
    pub fn note(&self, checked: &Checked) {
        if checked.outcome.may_be_accident() {
            self.has_seen_accident.set(true);
        }
    }

    fn run(&self, job: &Job) -> Result<Output, Unproved> {
        let output = self
            .test
            .runner()
            .run(job, self.ticket)
            .map_err(|_| Unproved)?;
        if output.may_be_accident() {
            self.has_seen_accident.set(true);
        }
        Ok(output)
    }
}

/// Whether the test's code reaches FileCheck only through `llc` and `opt`, whose jobs are the ones compared.
pub(super) fn only_compilers_read(file: &TestFile) -> bool {
    let commands = file.script().runs().iter().flat_map(|run| run.commands());
    commands
        .filter(|command| {
            !["llc", "opt", "FileCheck"]
                .iter()
                .any(|tool| command.runs(tool))
        })
        .all(|command| {
            let mut words = command
                .words
                .iter()
                .chain(command.redirects.iter().map(|redirect| &redirect.target));
            !words.any(|word: &Word| word.as_str().contains("%s"))
        })
}

/// The candidates that can go, each alone and all together. If either of two can go but not both, the first goes.
pub(super) fn removable<T: Clone>(
    candidates: &[T],
    can_go: impl Fn(&[T]) -> Result<bool, Unproved>,
) -> Result<Vec<T>, Unproved> {
    let mut alone = Vec::new();
    for candidate in candidates {
        if can_go(std::slice::from_ref(candidate))? {
            alone.push(candidate.clone());
        }
    }
    if alone.len() < 2 || can_go(&alone)? {
        return Ok(alone);
    }
    let mut together = Vec::new();
    for candidate in alone {
        together.push(candidate);
        if !can_go(&together)? {
            together.pop();
        }
    }
    Ok(together)
}
