//! Asks the compiler about one function's slice. Every probe is a job of the runner, so its policy and cache apply,
//! and none touches the test's incremental state.

mod annotate;
mod encoding;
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

pub(crate) use encoding::Encoding;
pub use passes::Pass;
pub(crate) use passes::{Dump, Dumps, PassChange, Pipeline, dumping};
pub(crate) use trace::{Step, Trace};

/// What probes have found, by content. It is bounded, and can serve any number of tests and toolchains.
pub struct ProbeCache {
    traces: Lru<Option<Trace>>,
    uniformities: Lru<Option<value::Uniformity>>,
    types: Lru<Option<String>>,
    encodings: Lru<Option<Encoding>>,
    passes: Lru<Result<Vec<PassChange>, String>>,
    vocabularies: Lru<Vocabulary>,
}

impl Default for ProbeCache {
    fn default() -> ProbeCache {
        ProbeCache {
            traces: Lru::new(64),
            uniformities: Lru::new(128),
            types: Lru::new(1024),
            encodings: Lru::new(1024),
            passes: Lru::new(1),
            vocabularies: Lru::new(4),
        }
    }
}

struct Lru<T>(Mutex<LruCache<Key, Arc<T>>>);

impl<T> Lru<T> {
    fn new(entries: usize) -> Lru<T> {
        let entries = NonZeroUsize::new(entries).unwrap_or(NonZeroUsize::MIN);
        Lru(Mutex::new(LruCache::new(entries)))
    }

    /// What `find` gives is not kept if `had_accident` is set by then.
    fn get_or_find<E>(
        &self,
        key: Key,
        had_accident: &AtomicBool,
        find: impl FnOnce() -> Result<T, E>,
    ) -> Result<Arc<T>, E> {
        if let Some(found) = self.0.lock().get(&key) {
            return Ok(found.clone());
        }
        let found = Arc::new(find()?);
        if !had_accident.load(Ordering::Relaxed) {
            self.0.lock().put(key, found.clone());
        }
        Ok(found)
    }
}

/// The probes of one request.
pub struct Probes<'a> {
    cache: &'a ProbeCache,
    ticket: Option<&'a Ticket>,
    missed: AtomicBool,
    /// A tool was killed or could not start, so another try may find more.
    had_accident: AtomicBool,
}

impl<'a> Probes<'a> {
    /// Compiles whatever `cache` lacks.
    pub fn running(cache: &'a ProbeCache, ticket: &'a Ticket) -> Probes<'a> {
        let ticket = Some(ticket);
        Probes {
            ticket,
            ..Probes::cached_only(cache)
        }
    }

    /// Never waits, and does without whatever `cache` lacks.
    pub fn cached_only(cache: &'a ProbeCache) -> Probes<'a> {
        Probes {
            cache,
            ticket: None,
            missed: AtomicBool::new(false),
            had_accident: AtomicBool::new(false),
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
        let result = runner.run(job, self.ticket.ok_or(RunError::Cancelled)?);
        let is_accident =
            (result.as_ref()).map_or_else(RunError::may_be_accident, Output::may_be_accident);
        self.had_accident.fetch_or(is_accident, Ordering::Relaxed);
        result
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
    fn get_or_probe<T>(
        &self,
        lru: &Lru<Option<T>>,
        key: Key,
        find: impl FnOnce() -> Result<Option<T>, RunError>,
    ) -> Option<Arc<Option<T>>> {
        let found = lru.get_or_find(key, &self.had_accident, || {
            match self.ticket.map(|_| find()) {
                None | Some(Err(RunError::Cancelled)) => Err(()),
                Some(found) => Ok(found.unwrap_or(None)),
            }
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
