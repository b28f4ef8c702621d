//! Proves that things are unneeded by compiling without them.
//!
//! Jobs go straight to the runner, so a document's incremental state never sees a variant.

use std::cell::OnceCell;
use std::hash::Hash;
use std::sync::LazyLock;
use std::time::Duration;

use serde::Serialize;
use serde::de::DeserializeOwned;
use wavecheck_check::{Checked, Test};
use wavecheck_runner::{Job, Key, Output, Ticket};
use wavecheck_script::RunIndex;
use wavecheck_testfile::Item;

/// Another build of wavecheck may try other things.
static THIS_BUILD: LazyLock<Key> = LazyLock::new(|| Key::of_metadata(["/proc/self/exe"]));

/// How much compiling proofs may take.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Effort {
    /// None. Earlier proofs still count while the code, the RUN lines and the compiler are the same.
    Remembered,
    /// A proof that would take longer is skipped.
    Within(Duration),
    Unlimited,
}

/// There is no answer: the proof was not attempted, was cancelled, or the test does not compile.
pub(super) struct Unproved;

pub(super) struct Prover<'a> {
    test: &'a Test,
    given: Option<&'a Checked>,
    checked: OnceCell<Option<Checked>>,
    code: OnceCell<Key>,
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
            effort,
            ticket,
        }
    }

    /// The result of `prove`, which depends on the test's code and RUN lines, the compiler, and `question`.
    pub fn remembered<T: Serialize + DeserializeOwned>(
        &self,
        question: impl Hash,
        prove: impl FnOnce() -> Result<T, Unproved>,
    ) -> Result<T, Unproved> {
        let (file, runner) = (self.test.file(), self.test.runner());
        let code = self.code.get_or_init(|| {
            let runs = file.script().run_lines();
            let items: Vec<u128> = file.items().iter().map(Item::fingerprint).collect();
            Key::of(&(
                *THIS_BUILD,
                runner.identity(),
                self.test.path(),
                runs,
                items,
            ))
        });
        let (key, cache) = (Key::of(&("proof", code, question)), &runner.config().cache);
        if let Some(known) = cache
            .get(key)
            .and_then(|record| serde_json::from_slice(&record).ok())
        {
            return Ok(known);
        }
        if self.effort == Effort::Remembered {
            return Err(Unproved);
        }
        let result = prove()?;
        cache.put(key, serde_json::to_vec(&result).map_err(|_| Unproved)?);
        Ok(result)
    }

    /// The compiles that `is_wanted` picks, quickest first, if repeating each `repeats` times is affordable.
    pub fn originals(
        &self,
        repeats: usize,
        is_wanted: impl Fn(RunIndex, &Job) -> bool,
    ) -> Result<Vec<Original>, Unproved> {
        let own = || {
            self.checked
                .get_or_init(|| self.test.check(self.ticket).ok())
                .as_ref()
        };
        let checked = self.given.or_else(own).ok_or(Unproved)?;
        // What does not run here, or stops with an error, may need anything.
        let is_conditional = self
            .test
            .file()
            .script()
            .runs()
            .iter()
            .any(|run| run.text.contains("%if"));
        let all_compile = checked.outcome.runs.iter().all(|run| run.result.is_ok())
            && checked
                .compiles()
                .all(|(_, stage)| stage.output.status.is_success());
        if is_conditional || !all_compile || !checked.compiled() {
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

    fn run(&self, job: &Job) -> Result<Output, Unproved> {
        self.test
            .runner()
            .run(job, self.ticket)
            .map_err(|_| Unproved)
    }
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
