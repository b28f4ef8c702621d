//! Asks the compiler about one function's slice. Every probe is a job of the runner, so its policy and cache apply,
//! and none touches the test's incremental state.

mod annotate;
mod passes;
mod recover;
mod trace;
mod value;
mod vocabulary;

use std::num::NonZeroUsize;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use lru::LruCache;
use parking_lot::Mutex;
use wavecheck_navigation::Vocabulary;
use wavecheck_runner::{Blob, Job, Key, Output, RunError, Runner, Ticket};
use wavecheck_script::{Argument, arguments};

use crate::results::Compile;

pub use passes::Pass;
pub(crate) use passes::{Dump, PassChange, Pipeline, dumping};
pub(crate) use trace::{Step, Trace};

/// What probes have found, by content. It is bounded, and can serve any number of tests and toolchains.
pub struct Memo {
    traces: Recent<Option<Trace>>,
    uniformities: Recent<Option<value::Uniformity>>,
    types: Recent<Option<String>>,
    passes: Recent<Result<Vec<PassChange>, String>>,
    vocabularies: Recent<Vocabulary>,
}

impl Default for Memo {
    fn default() -> Memo {
        Memo {
            traces: Recent::new(64),
            uniformities: Recent::new(128),
            types: Recent::new(1024),
            passes: Recent::new(1),
            vocabularies: Recent::new(4),
        }
    }
}

struct Recent<T>(Mutex<LruCache<Key, Arc<T>>>);

impl<T> Recent<T> {
    fn new(entries: usize) -> Recent<T> {
        let entries = NonZeroUsize::new(entries).unwrap_or(NonZeroUsize::MIN);
        Recent(Mutex::new(LruCache::new(entries)))
    }

    fn get(&self, key: Key) -> Option<Arc<T>> {
        self.0.lock().get(&key).cloned()
    }

    fn get_or_find<E>(&self, key: Key, find: impl FnOnce() -> Result<T, E>) -> Result<Arc<T>, E> {
        if let Some(found) = self.get(key) {
            return Ok(found);
        }
        let found = Arc::new(find()?);
        self.0.lock().put(key, found.clone());
        Ok(found)
    }
}

/// The probes of one request.
pub struct Probes<'a> {
    memo: &'a Memo,
    ticket: Option<&'a Ticket>,
    missed: AtomicBool,
}

impl<'a> Probes<'a> {
    /// Compiles whatever `memo` lacks.
    pub fn running(memo: &'a Memo, ticket: &'a Ticket) -> Probes<'a> {
        let ticket = Some(ticket);
        Probes {
            ticket,
            ..Probes::at_hand(memo)
        }
    }

    /// Never waits, and does without whatever `memo` lacks.
    pub fn at_hand(memo: &'a Memo) -> Probes<'a> {
        Probes {
            memo,
            ticket: None,
            missed: AtomicBool::new(false),
        }
    }

    /// Whether an answer did without a probe that it could have used.
    pub fn missed(&self) -> bool {
        self.missed.load(Ordering::Relaxed)
    }

    pub(crate) fn may_wait(&self) -> bool {
        self.ticket.is_some()
    }

    /// Runs a job, unless this request may not wait.
    pub(crate) fn run(&self, runner: &Runner, job: &Job) -> Result<Output, RunError> {
        runner.run(job, self.ticket.ok_or(RunError::Cancelled)?)
    }

    /// Runs `job`, a [`variant`] of `compile`'s, with its source put through any `opt` that comes first.
    fn compile(&self, runner: &Runner, compile: &Compile, job: &Job) -> Result<Output, RunError> {
        let Some(front) = &compile.front else {
            return self.run(runner, job);
        };
        match self.run(runner, &variant(front, job.stdin.clone(), &[]))? {
            output if output.status.is_success() => {
                self.run(runner, &job.with_source(output.stdout))
            }
            failed => Ok(failed),
        }
    }

    /// What `find` gives, or gave before. A probe is a nicety, so one that cannot run is no error.
    fn recall<T>(
        &self,
        recent: &Recent<Option<T>>,
        key: Key,
        find: impl FnOnce() -> Result<Option<T>, RunError>,
    ) -> Option<Arc<Option<T>>> {
        let found = recent.get_or_find(key, || match self.ticket.map(|_| find()) {
            None | Some(Err(RunError::Cancelled)) => Err(()),
            Some(found) => Ok(found.unwrap_or(None)),
        });
        self.missed.fetch_or(found.is_err(), Ordering::Relaxed);
        found.ok()
    }
}

/// What [`Probes::compile`] gives for `job` depends on this alone.
fn key_of(runner: &Runner, compile: &Compile, job: &Job, function: &[u8]) -> Key {
    let front = compile.front.as_ref().map(|front| &front.args);
    Key::of(&(runner.identity(), front, job, function))
}

/// The command of `job` on `source`, printing text to standard output, with `flags` in place of any of their names.
pub(crate) fn variant(job: &Job, source: Blob, flags: &[&str]) -> Job {
    let is_replaced = |name: &str| {
        let mut new = flags
            .iter()
            .filter_map(|flag| wavecheck_script::split_flag(flag));
        ["o", "filetype", "S", "disable-output"].contains(&name) || new.any(|(new, _)| new == name)
    };
    let kept = arguments(&job.args).flat_map(|argument| match argument {
        Argument::Option { name, .. } if is_replaced(name) => &[],
        Argument::Option { index, last, .. } => &job.args[index..=last],
        Argument::Operand { index, .. } => &job.args[index..=index],
    });
    let output: &[&str] = if job.tool == "opt" {
        &["-S", "-o", "-"]
    } else {
        &["-o", "-"]
    };
    Job {
        args: kept
            .cloned()
            .chain(flags.iter().chain(output).map(|flag| (*flag).to_owned()))
            .collect(),
        merge_stderr: false,
        ..job.with_source(source)
    }
}
